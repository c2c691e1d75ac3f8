import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scout_gym.errors import ScoutError
from scout_gym.mapping import Detection, Mapper
from scout_gym.world.camera import Pose
from tests.mapping.rooms import START, Shoot, twins
from tests.support import cube

MIDDLE = (2, 0, 0.8)


@pytest.mark.parametrize(("resolution", "within_m"), [(64, 0.03), (256, 0.01), ((200, 120), 0.02)])
@pytest.mark.parametrize("refine", [False, True])
def test_a_box_is_recovered_along_the_worlds_axes(resolution, within_m, refine):
    shoot = Shoot(cube("desk", MIDDLE, (0.6, 1.4, 0.8)), resolution=resolution)
    shoot.circle(MIDDLE, 10)
    assert shoot.errors_m(refine).max() < within_m
    estimates = shoot.mapper.estimates(refine)
    world_axes = np.abs(Pose(*START).camera_to_world @ estimates.axes)
    assert world_axes.max(axis=0) == pytest.approx(1, abs=0.003)
    assert world_axes @ estimates.sizes_m[0] == pytest.approx((0.6, 1.4, 0.8), abs=0.1)


def test_a_box_that_no_frame_holds_whole_is_still_centred():
    shoot = Shoot(cube("counter", MIDDLE, (0.6, 3.0, 0.8)))
    for y in (-1.6, -1.0, 0.0, 0.6, 1.0, 1.3, 1.7):
        for x, z in ((0.2, 1.5), (3.7, 0.7)):
            capture, detections = shoot.capture((x, 0.7 * y, z), (2, y, 0.8))
            assert detections[0].box[0] == 0 or detections[0].box[2] == 256
            shoot.mapper.add(capture, detections)
    assert shoot.errors_m(refine=True)[0] < 0.03


def test_something_in_front_does_not_drag_the_centre():
    screen = cube("screen", (1.3, 0.35, 0.8), (0.05, 0.7, 3), role="structure")
    shoot = Shoot(cube("chest", MIDDLE, 0.6), screen)
    for y in (-0.1, 0.0, 0.1):
        shoot.look((-0.5, y, 1.2), MIDDLE)
    shoot.circle(MIDDLE, 6)
    assert shoot.errors_m(refine=True)[0] < 0.015


def test_twins_in_a_row_come_apart_after_a_misleading_start():
    """From two places on a line beside the row, any mug could be any other."""
    shoot = Shoot(*twins())
    for y in (-0.4, 0.0):
        shoot.look((0, y, 0.8), (2, y - 0.5, 0.8), lambda detections: detections[:2])
    shoot.circle(MIDDLE, 5)
    assert shoot.errors_m().max() < 0.01


def test_noisy_missing_and_false_boxes_are_tolerated():
    rng = np.random.default_rng(0)

    def spoil(detections):
        kept = [
            Detection(d.category, d.box + rng.normal(0, 1.5, 4), None, 0.8)
            for d in detections
            if rng.random() < 0.7
        ]
        corners = rng.uniform(0, 230, (2, 2))
        return kept + [Detection("mug", (*corner, *corner + 20), None, 0.6) for corner in corners]

    shoot = Shoot(*twins(), noise_px=2)
    shoot.circle(MIDDLE, 16, spoil=spoil)
    assert shoot.errors_m().max() < 0.03


def test_doubt_says_what_is_missing_and_what_is_poorly_fixed():
    shoot = Shoot(cube("often", MIDDLE, 0.3), cube("once", (0, 0, 12), 0.3), cube("never", (0, 0, -9), 0.3))
    shoot.circle(MIDDLE)
    shoot.look((-2, 0, 12), (0, 0, 12))
    estimates = shoot.mapper.estimates()
    assert estimates.views.tolist() == [8, 1, 0]
    assert estimates.doubts[0] < 0.2 < 0.8 < estimates.doubts[1] < estimates.doubts[2] == 1
    assert [shoot.mapper.frames_of(entity) for entity in range(3)] == [list(range(8)), [8], []]


def test_a_pickled_mapper_goes_on_identically_through_a_long_episode():
    shoot = Shoot(*twins(), resolution=64)
    shoot.circle(MIDDLE, 4)
    copy = pickle.loads(pickle.dumps(shoot.mapper))
    for step in range(150):
        frame = shoot.capture((0.2, np.sin(step), 1.3 + 0.5 * np.cos(3 * step)), MIDDLE)
        shoot.mapper.add(*frame)
        copy.add(*frame)
    assert np.array_equal(copy.estimates().centres_m, shoot.mapper.estimates().centres_m)
    assert shoot.errors_m().max() < 0.03


@pytest.mark.parametrize(
    "bad",
    [
        Detection("mug", (0, 0, np.nan, 5)),
        Detection("mug", (0, 0, 5)),
        Detection("mug", (0, 0, 5, 5), np.zeros((0, 2))),
        Detection("mug", (0, 0, 5, 5), np.zeros((4, 3))),
        Detection("mug", (0, 0, 5, 5), np.full((4, 2), np.inf)),
    ],
)
def test_a_malformed_detection_is_refused_and_changes_nothing(bad):
    shoot = Shoot(*twins())
    shoot.circle(MIDDLE, 3)
    before = shoot.mapper.estimates().centres_m
    with pytest.raises(ScoutError, match=r"frame_0004\.png cannot be used"):
        shoot.look((0, 0, 1), MIDDLE, lambda detections: [*detections, bad])
    assert len(shoot.mapper.captures) == 3
    assert np.array_equal(shoot.mapper.estimates().centres_m, before)


@pytest.mark.parametrize("up", [(0, 0, 0), (0, 1, 0), (np.nan, 0, 1)])
def test_an_impossible_vertical_is_refused(up):
    with pytest.raises(ScoutError, match="vertical"):
        Mapper({"entities": [], "target_radius_m": 1}, {"width": 64, "height": 64, "fx": 58}, up)


PIXELS = st.floats(-20, 90) | st.sampled_from([0, 32, 64, 1e12])
BOXES = st.builds(
    Detection, st.sampled_from(["mug", "unlisted"]), st.tuples(*[PIXELS] * 4), st.none(), st.floats(0, 2)
)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.floats(-1, 1), st.lists(BOXES, max_size=4)), max_size=8))
def test_any_boxes_give_finite_estimates(frames):
    shoot = Shoot(*twins(2), resolution=64)
    for y, boxes in frames:
        shoot.mapper.add(shoot.capture((0, y, 1), MIDDLE)[0], boxes)
    for refine in (False, True):
        estimates = shoot.mapper.estimates(refine)
        assert all(np.isfinite(part).all() for part in (*estimates, estimates.doubts))
