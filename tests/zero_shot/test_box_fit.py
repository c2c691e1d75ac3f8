"""Fitting boxes and their weights, on clouds that are made by hand."""

import itertools
import json

import numpy as np
import pytest

from benchmarks import zero_shot_tuning as tuning
from scout_gym.agents.zero_shot import weights
from scout_gym.agents.zero_shot.box_fit import FaceSweep
from scout_gym.agents.zero_shot.candidates import StereoCandidate, join, merged
from scout_gym.agents.zero_shot.choosing import Chooser
from scout_gym.agents.zero_shot.sightings import StereoSighting
from scout_gym.agents.zero_shot.stereo import StereoView
from scout_gym.agents.zero_shot.typical import Typical
from scout_gym.mapping.pilot import Capture
from scout_gym.world.camera import Intrinsics, Pose

LENS = Intrinsics(512, 512)
CARTON_M = np.array([[0.0, 0.0, 0.0], [0.12, 0.08, 0.2]])
NEIGHBOUR_M = CARTON_M + np.array([0, 0.12, 0])
TABLE_M = np.random.default_rng(0).uniform((-0.3, -0.3, 0), (0.4, 0.4, 0), (3000, 3))


class Home:
    """With no points of its own, and a floor far below."""

    floor_m = -0.8

    def points_in(self, box_m):
        return np.empty((0, 3))


def edges_m(box_m):
    corners = np.array(list(itertools.product(*box_m.T)))
    pairs = [(a, b) for a, b in itertools.combinations(corners, 2) if (a != b).sum() == 1]
    return np.vstack([np.linspace(a, b, 60) for a, b in pairs])


def view_from(eye_m, points_m):
    pose = Pose.looking_at(eye_m, CARTON_M.mean(axis=0))
    ahead_m = pose.to_camera(points_m)
    return StereoView(
        Capture({}, None, pose), LENS, LENS.project(ahead_m), ahead_m[:, 0], np.ones(len(ahead_m))
    )


SCENE_M = np.vstack([edges_m(CARTON_M), edges_m(NEIGHBOUR_M), TABLE_M])
VIEWS = [view_from(eye_m, SCENE_M) for eye_m in [(-0.5, -0.3, 0.4), (0.5, -0.4, 0.4), (0.3, 0.6, 0.5)]]


def sighting(view, box_m, scores=(0.3, 0.01)):
    return StereoSighting(view, view.box_of(edges_m(box_m)), np.array(scores), edges_m(box_m))


def carton(shift_m=(0.03, 0.02, 0.05)):
    candidate = StereoCandidate([sighting(view, CARTON_M) for view in VIEWS[:2]], list(VIEWS))
    candidate.box_m = CARTON_M + shift_m
    return candidate


@pytest.mark.parametrize("shift_m", [(0.03, 0.02, 0.05), (-0.03, 0.03, -0.04), (0.02, -0.02, 0.0)])
def test_a_box_finds_its_object_and_takes_in_neither_the_table_nor_the_neighbour(shift_m):
    candidate = carton(shift_m)
    candidate.fit(Home(), None, 3)
    np.testing.assert_allclose(candidate.box_m, CARTON_M, atol=0.008)
    assert candidate.stage == "fitted" and candidate.doubt < 0.2


def test_a_back_that_no_camera_saw_goes_by_the_typical_size():
    front_m = edges_m(CARTON_M * (0.02, 1, 1))
    view, depths_m = view_from((-0.6, 0.04, 0.1), front_m), []
    for depth_m in (0.01, 0.08):
        candidate = StereoCandidate([sighting(view, CARTON_M * (0.02, 1, 1))], [view])
        candidate.fit(Home(), Typical(0.08, depth_m, 0.2, "raised"), 3)
        depths_m.append(np.ptp(candidate.box_m[:, 0]))
    assert depths_m[1] > 2 * depths_m[0]


def test_a_bottom_never_goes_through_the_floor():
    home, candidate = Home(), carton((0, 0, 0.06))
    home.floor_m = 0.05
    candidate.fit(home, None, 2)
    assert candidate.box_m[0, 2] > 0.04


def test_sightings_of_one_object_join_and_those_of_its_neighbour_do_not():
    sightings = [sighting(view, box_m) for view in VIEWS for box_m in (CARTON_M, NEIGHBOUR_M)]
    assert [candidate.sightings for candidate in join(sightings, 1)] == [sightings[::2], sightings[1::2]]


def test_a_fitted_candidate_takes_in_its_repeats_with_their_evidence():
    first, repeat = (StereoCandidate([sighting(view, CARTON_M)], doubt=0.1) for view in VIEWS[:2])
    rough, other = (
        StereoCandidate([sighting(VIEWS[2], CARTON_M)]),
        StereoCandidate([sighting(VIEWS[2], NEIGHBOUR_M)]),
    )
    repeat.logits.append(np.zeros(2))
    assert merged([first, repeat, rough, other], [first]) == [first, other]
    assert {seen.view for seen in first.sightings} == set(VIEWS) and first.stage == "labelled"


def test_looks_go_to_the_name_that_is_still_open():
    def fitted(x_m, scores, logits=()):
        return StereoCandidate(
            [sighting(VIEWS[0], CARTON_M + np.array([x_m, 0, 0]), scores)], [], list(logits), doubt=0.05
        )

    candidates = [
        fitted(0, (0.4, 0.01), [np.array([0.0, -15])]),
        fitted(0.3, (0.3, 0.01)),
        fitted(0.6, (0.01, 0.05)),
    ]
    chooser = Chooser(["milk carton", "spray bottle"], [1, 1], Home.floor_m, 5.0)
    assert chooser.promising(candidates, "fitted", 1)[0][:2] == (2, 1)
    chooser.radius_m = 0.4
    assert (chooser.merits(candidates).max(axis=1) > 0).tolist() == [True, True, False]


def test_each_cue_of_a_face_has_a_weight():
    sweep = FaceSweep(carton().evidence(Home(), None), CARTON_M, 0, 0)
    faces = [cues.keys() for kind, cues in weights.cue_weights().items() if " " in kind]
    assert faces == [sweep.cues.keys()] * 8


def test_tuning_from_no_weights_learns_to_place_and_to_name(tmp_path, monkeypatch):
    for kind, cues in weights.cue_weights().items():
        monkeypatch.setitem(weights.cue_weights(), kind, dict.fromkeys(cues, 0.0))
    chooser, homes = Chooser(["milk carton", "apple"], [1, 1], Home.floor_m, 5.0), []
    for shift_m in np.random.default_rng(0).uniform(-0.02, 0.02, (6, 3)):
        rough, labelled = carton(shift_m), carton(shift_m / 4)
        labelled.doubt, labelled.logits = 0.1, [np.array([0.0, -9])]
        homes.append(
            tuning.Played(Home(), chooser, [[rough], [labelled], [labelled]], ["milk carton"], CARTON_M[None])
        )

    def error_m():
        candidate = carton()
        candidate.fit(Home(), None, 2)
        return np.abs(candidate.box_m - CARTON_M).max()

    before_m = error_m()
    tuning.tune(homes, tmp_path / "weights.json")
    assert error_m() < 0.015 < before_m
    ((right, wrong),) = chooser.merits([labelled])
    assert right > 0.5 > 0.2 > wrong
    assert json.loads((tmp_path / "weights.json").read_text()) == weights.cue_weights()
