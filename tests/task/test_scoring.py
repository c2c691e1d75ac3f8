import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_gym.task.scoring import Answer, all_mean_iou, box_iou, figures, tally
from tests.support import cube, scene_of

cell_boxes = st.lists(st.integers(0, 8), min_size=6, max_size=6).map(
    lambda n: np.sort(np.reshape(n, (2, 3)), 0)
)


@given(cell_boxes, cell_boxes)
def test_iou_equals_counted_voxels(a, b):
    cells = np.indices((8, 8, 8)).reshape(3, -1).T
    in_a, in_b = (((box[0] <= cells) & (cells < box[1])).all(axis=1) for box in (a, b))
    assert box_iou(a * 0.1, b * 0.1) == pytest.approx((in_a & in_b).sum() / max((in_a | in_b).sum(), 1))


def crowd(seed):
    rng = np.random.default_rng(seed)
    targets = [
        cube(str(n), rng.uniform(0, 0.6, 3), rng.uniform(0.5, 1, 3), group="ab"[n // 4]) for n in range(5)
    ]
    scene = scene_of(*targets, start=(1, 2, 3, rng.uniform(-180, 180), -12))
    return scene, {t.id: t.centre + rng.normal(0, 0.1, 3) for t in targets if rng.random() < 0.8}


def scored(scene, world_centres):
    answer, submissions = (
        Answer.of(scene),
        {i: scene.camera_start.to_camera(c) for i, c in world_centres.items()},
    )
    result = figures(tally(answer, submissions))
    assert all_mean_iou(answer, submissions) == result["all_mean_iou"]
    return result


@given(st.integers(0, 2**32))
def test_each_figure_is_the_best_over_all_matchings(seed):
    scene, centres = crowd(seed)
    sent, best = [t for t in scene.targets if t.id in centres], {}
    for chosen in itertools.permutations(scene.targets, len(sent)):
        pairs = list(zip(sent, chosen, strict=True))
        if all(own.group == true.group for own, true in pairs):
            ious = np.array(
                [box_iou(own.box + centres[own.id] - own.centre, true.box) for own, true in pairs]
            )
            totals = {
                "all_mean_iou": ious.sum(),
                "all_gt50": (ious > 0.5).sum(),
                "id_blind_mean_iou": sum(box_iou(t.box + centres[o.id] - t.centre, t.box) for o, t in pairs),
                "error": -sum(np.linalg.norm(centres[own.id] - true.centre) for own, true in pairs),
            }
            best = {key: max(total, best.get(key, -np.inf)) for key, total in totals.items()}
    result = scored(scene, centres)
    assert (result["mean_centre_error_m"] or 0) * len(sent) == pytest.approx(-best.pop("error"))
    assert {key: result[key] * 5 for key in best} == pytest.approx(best)


def test_swapped_twins_of_unequal_size_lose_iou_but_not_id_blind_iou():
    scene = scene_of(cube("small", (0, 3, 0), 1, group="g"), cube("large", (0, -3, 0), 2, group="g"))
    result = scored(scene, {"small": (0, -3, 0), "large": (0, 3, 0)})
    assert (result["all_mean_iou"], result["id_blind_mean_iou"]) == pytest.approx((1 / 8, 1))


@pytest.mark.parametrize(
    ("count", "error_m", "success"), [(9, 0.19, True), (8, 0, False), (10, 0.21, False), (0, 0, False)]
)
def test_success_needs_coverage_and_accuracy(count, error_m, success):
    scene = scene_of(*(cube(str(n), (n, 0, 0)) for n in range(10)))
    result = scored(scene, {str(n): (n, error_m, 0) for n in range(count)})
    assert result["success"] is success
    assert result["mean_centre_error_m"] == (pytest.approx(error_m) if count else None)
