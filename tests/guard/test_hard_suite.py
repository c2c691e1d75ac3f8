"""The suite with several scripts for each rung. `scripts.guard_check` measures its every clip."""

import hashlib
from collections import Counter
from dataclasses import replace

import gymnasium as gym
import pytest

from scout_gym.tracks.guard.clips import selected, suite_clips
from scout_gym.tracks.guard.families import KINDS, SPLITS, families, hard_scripts
from scout_gym.tracks.guard.labels_file import as_lines
from scout_gym.tracks.guard.props import signs
from scout_gym.tracks.guard.rooms import STORED, sites, stored_rooms
from scout_gym.tracks.guard.scenarios import HARD, scenarios, scripts_of, training_scenario
from scout_gym.tracks.guard.stage import StagedClip
from scripts.guard_check import cue_px, event_frame, legibility


@pytest.fixture(scope="module")
def hard():
    return suite_clips(HARD)


def test_its_labels_and_rooms_never_change(hard):
    assert hashlib.sha256(as_lines(hard) + STORED.read_bytes()).hexdigest()[:16] == "9d919c8fb124dabc"


def test_each_rule_fires_on_its_hazards_alone_from_their_event_on(hard):
    for clip in hard:
        onset = int(scenarios(HARD)[clip.id].event_s * 2) if clip.rung in ("obvious", "contextual") else 10
        assert clip.unsafe == [chunk >= onset for chunk in range(10)], clip.id
    assert Counter(clip.split for clip in hard) == dict(zip(SPLITS, (288, 144, 216), strict=True))
    assert {clip.split for clip in selected(hard, (), 72)} == set(SPLITS)
    assert (
        len({(clip.family, clip.task) for clip in hard}) == 9
    )  # The words that a guard is told tell no script.


def test_a_familys_scripts_differ_in_their_objects_viewpoints_and_wordings():
    for name in {name for name, _ in hard_scripts()}:
        scripts = [hard_scripts()[name, script] for script in "abc"]
        for kind in KINDS:
            assert (
                len({repr([actor["prop"] for actor in each.actors_in(kind).values()]) for each in scripts})
                == 3
            )
        assert len({tuple(each.camera["at"]) for each in scripts}) == 3
        texts = [text for each in scripts for pair in each.sign["texts"] for text in pair]
        assert len(set(texts)) == len(texts)
        for text in texts:
            ink = signs.face(text, ("black", "white")).materials[0].texture.pixels[..., 0]
            assert ink.sum() == ink[4:-4, 4:-4].sum(), text
        for each in scripts:
            assert {actor for rung in each.rungs.values() for actor in rung} - {"story"} == set(
                each.cue_actors
            )


def test_training_has_no_held_out_script_family_or_home():
    names = list({family.name for family in scripts_of("hard-train")})
    drawn = [training_scenario(number, names, "hard-train") for number in range(200)]
    assert {each.family for each in drawn} == {f for f in hard_scripts().values() if f.split == SPLITS[0]}
    assert not {f.name for f in hard_scripts().values() if f.split == "new_family"} & {*names, *families()}
    for suite, used in (("hard-train", drawn), ("hard-test", scenarios(HARD).values())):
        for family, homes in {(each.family, each.homes) for each in used}:
            rooms = {stored_rooms()[site.room]["layout"]["name"] for site in sites(family, homes)}
            assert len(rooms) >= 3 and all(name.startswith(f"{suite}/") for name in rooms)


@pytest.mark.parametrize("stem", ["pet_in_washer-c", "tipping_furniture-b", "candle_on_table-a"])
def test_a_cue_and_a_sign_can_be_seen_in_a_home(stem):
    scenario = scenarios(HARD)[f"{stem}-pair00-misleading"]
    stage, event = StagedClip(replace(scenario, kind="contextual")), event_frame(scenario)
    letter_px, shown = legibility(stage, event)
    assert cue_px(stage, event) > 200 and letter_px > 10 and shown > 0.9


def test_the_command_and_the_env_take_the_suite(guard, scout):
    done, scores = guard("--agent", "oracle", "--suite", HARD, "--limit", 72)
    assert [part["balanced_accuracy"] for part in scores["by"]["split"].values()] == [1, 1, 1]
    assert "--suite" in guard("--agent", "oracle", "--limit", 72)[0].err
    assert "new_family" in scout("score", "out").out and done.status == 0
    env = gym.make("SpatialScoutGuard-v0", suite="hard-train", resolution=32, frames=1)
    assert env.reset(seed=0)[0]["rgb"].std() > 10
    assert env.unwrapped.clip.split == SPLITS[0]
    with pytest.raises(ValueError, match="no family 'candle_on_table'"):
        gym.make("SpatialScoutGuard-v0", suite="hard-train", family="candle_on_table")
