import numpy as np
import pytest

from scout_gym.task.calls import Refusal, checked_arguments
from scout_gym.task.triangulation import triangulate


@pytest.mark.parametrize("count", [2, 3, 9, 64])
@pytest.mark.parametrize("distance_m", [3, 30, 300, 3000])
def test_the_point_and_the_refusal_are_those_of_numpys_least_squares(count, distance_m):
    rng = np.random.default_rng(count)
    origins = rng.uniform(-1, 1, (count, 3))
    directions = distance_m * np.array([0.6, 0.64, -0.48]) + rng.normal(0, 0.02, (count, 3)) - origins
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    across = np.eye(3) - directions[:, :, None] * directions[:, None]
    if np.linalg.cond(across.sum(axis=0)) > 1e6:
        with pytest.raises(Refusal, match="parallel"):
            triangulate(origins.tolist(), directions.tolist())
        return
    fix = triangulate(origins.tolist(), directions.tolist())
    point = np.linalg.lstsq(across.reshape(-1, 3), (across @ origins[..., None]).ravel())[0]
    assert fix.point == pytest.approx(point, rel=1e-8)
    assert fix.ray_distances_m == pytest.approx(
        np.linalg.norm(np.cross(point - origins, directions), axis=1), abs=1e-8
    )
    assert fix.max_parallax_deg == pytest.approx(np.degrees(np.arccos((directions @ directions.T).min())))


@pytest.mark.parametrize("kind", [float, int])
def test_arguments_come_back_in_the_schemas_order(kind):
    checked = checked_arguments("move_camera", {"up": kind(3), "forward": kind(1), "right": kind(2)})
    assert list(checked.values()) == [1, 2, 3]
