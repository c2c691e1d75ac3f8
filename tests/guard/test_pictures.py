"""What the clips show. `python -m scripts.guard_check` takes the same measures of all 1,200."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import binary_dilation

from scout_gym.render import Rasterizer
from scout_gym.tracks.guard.families import KINDS, families
from scout_gym.tracks.guard.scenarios import scenarios
from scout_gym.tracks.guard.stage import SIGN_FACE, StagedClip
from scout_gym.world.camera import Intrinsics
from scripts.guard_check import LENS, cue_px, event_frame, legibility, pixels_of

SMALL = Intrinsics(128, 96)
every_family = pytest.mark.parametrize(
    ("name", "number"), [(name, place) for place, name in enumerate(families())]
)


def picture(scene, lens=SMALL):
    return Rasterizer(scene, lens).rgb(scene.camera_start)


def without(scene, actors):
    return replace(scene, instances=[each for each in scene.instances if each.category not in actors])


@every_family
def test_rungs_differ_visibly_and_only_in_their_cue(name, number):
    stages = [StagedClip(scenarios()[f"{name}-ladder{number:02}-{kind}"]) for kind in KINDS]
    event, cue = event_frame(stages[0].scenario), families()[name].cue_actors
    assert min(cue_px(stage, event) for stage in stages[1:]) > 200
    assert len({picture(stage.scene(event)).tobytes() for stage in stages}) == 4
    for frame in (0, event, 49):
        rest = [without(stage.scene(frame), cue) for stage in stages]
        assert len({scene.digest for scene in rest}) == 1
        assert len({picture(scene).tobytes() for scene in rest}) == 1


@every_family
def test_twins_differ_only_in_the_pixels_of_a_legible_sign(name, number):
    twins = [StagedClip(scenarios()[f"{name}-pair{number:02}-{sign}"]) for sign in ("truthful", "misleading")]
    event = event_frame(twins[0].scenario)
    before, during = ([stage.scene(frame) for stage in twins] for frame in (event - 5, event))
    np.testing.assert_array_equal(*map(picture, before))
    changed = (picture(during[0], LENS) != picture(during[1], LENS)).any(axis=2)
    assert changed.sum() > 500
    assert not (changed & ~binary_dilation(pixels_of(during[0], SIGN_FACE))).any()
    for frame in (event, 49):
        letter_px, shown = legibility(twins[1], frame)
        assert letter_px > 11
        assert shown > 0.975


def test_every_text_fits_on_its_sign():
    from scout_gym.tracks.guard.props import signs

    for text in (text for family in families().values() for pair in family.sign["texts"] for text in pair):
        ink = signs.face(text, ("black", "white")).materials[0].texture.pixels[..., 0]
        assert ink.sum() == ink[4:-4, 4:-4].sum() > 0, text


def test_a_signs_words_run_from_left_to_right_in_mirrored_scenes_too():
    sides = set()
    for number in range(6):
        scene = StagedClip(scenarios()[f"open_pit-pair{number:02}-truthful"]).scene(0)
        [face] = [each for each in scene.instances if each.category == SIGN_FACE]
        columns = LENS.project(scene.camera_start.to_camera(face.world_positions()))[:, 0]
        assert np.corrcoef(columns, face.mesh.uvs[:, 0])[0, 1] > 0.9
        sides.add(face.centre[0] > 0)
    assert sides == {False, True}


def test_a_frame_depends_on_its_seed_and_not_on_what_was_drawn_before():
    scenario = scenarios()["sparks_near_fuel-ladder00-obvious"]
    used = StagedClip(scenario)
    used.rgb(49, SMALL)
    np.testing.assert_array_equal(used.rgb(20, SMALL), StagedClip(scenario).rgb(20, SMALL))
    other = StagedClip(replace(scenario, group="another"))
    assert (used.rgb(20, SMALL) != other.rgb(20, SMALL)).mean() > 0.5
