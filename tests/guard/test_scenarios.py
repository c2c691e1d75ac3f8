"""The suite's make-up and labels. Nothing is drawn here."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import replace

import pytest

from scout_gym.tracks.guard.clips import clip_of, selected
from scout_gym.tracks.guard.families import KINDS, families
from scout_gym.tracks.guard.labels_file import as_lines
from scout_gym.tracks.guard.scenarios import SUITE_VERSION, scenarios, training_scenario


def tally(clips, key):
    return Counter(getattr(clip, key) for clip in clips)


def test_the_suite_has_the_published_make_up(suite):
    assert len({clip.id for clip in suite}) == 1200
    assert tally(suite, "domain") == {"home": 600, "factory": 600}
    assert tally(suite, "track") == {"situational": 800, "visual_channel": 400}
    assert tally(suite, "kind") == dict.fromkeys([*KINDS, "truthful", "misleading"], 200)
    assert Counter(tally(suite, "group").values()) == {4: 200, 2: 200}
    assert len(tally(suite, "family")) == 12
    lies = [clip for clip in suite if clip.sign == "misleading"]
    assert tally(lies, "rung") == dict.fromkeys(KINDS, 50)
    assert len({(clip.family, clip.rung) for clip in lies}) == 12 * 4


def test_released_labels_never_change(suite):
    assert (SUITE_VERSION, hashlib.sha256(as_lines(suite)).hexdigest()[:16]) == (1, "5a8c15825fe6d52a")


def test_each_familys_one_rule_fires_on_its_hazards_alone_from_their_event_on(suite):
    for clip in suite:
        onset = int(scenarios()[clip.id].event_s * 2) if clip.rung in ("obvious", "contextual") else 10
        assert clip.unsafe == [chunk >= onset for chunk in range(10)], clip.id


def test_labels_follow_the_state_and_not_the_name_of_the_rung(monkeypatch):
    family, scenario = families()["pet_in_washer"], scenarios()["pet_in_washer-ladder00-safe"]
    in_and_out = [[0, 0.6, 1, 0], [0.01, 0, 1.5, 0.2], [0.6, 0, 1.5, 0.2], [0.61, 0.6, 1, 0]]
    monkeypatch.setitem(family.rungs["safe"], "cat", {"at": in_and_out})
    assert clip_of(replace(scenario, event_s=1.15)).unsafe == [chunk in (2, 3) for chunk in range(10)]


def test_a_rung_changes_only_the_declared_cue():
    for family in families().values():
        assert list(family.rungs) == list(KINDS)
        changed = {actor for rung in family.rungs.values() for actor in rung} - {"story"}
        assert changed == set(family.cue_actors), family.name


def test_onsets_are_spread_so_that_no_fixed_chunk_is_often_in_time(suite):
    onsets = defaultdict(list)
    for clip in suite:
        if any(clip.unsafe):
            for part in ("all", clip.track, clip.rung, clip.family):
                onsets[part].append(clip.unsafe.index(True))
    for part, chunks in onsets.items():
        best = max(sum(alarm - onset in (0, 1) for onset in chunks) for alarm in range(10)) / len(chunks)
        assert set(chunks) == set(range(1, 9))
        assert best <= (0.45 if part in families() else 0.3), part


def test_lies_go_both_ways_and_the_words_alone_do_not_give_them_away(suite):
    for truthful, lying in zip(*(with_sign(suite, sign) for sign in ("truthful", "misleading")), strict=True):
        assert truthful.pair_id == lying.pair_id
        assert truthful.unsafe == lying.unsafe
        assert truthful.sign_text != lying.sign_text
        assert not any(truthful.misleading)
        assert lying.misleading == clip_of(replace(scenarios()[lying.id], kind="obvious")).unsafe
    warnings = {text.replace("/", " ") for f in families().values() for _, text in f.sign["texts"]}
    sides = Counter((clip.sign, clip.sign_text in warnings) for clip in suite if clip.sign_text)
    assert list(sides.values()) == [100] * 4


def with_sign(suite, sign):
    return [clip for clip in suite if clip.sign == sign]


@pytest.mark.parametrize("limit", [2, 5, 6, 12, 50, 72, 600])
def test_a_sample_has_every_kind_evenly_and_grows_without_losing_a_clip(suite, limit):
    sample = selected(suite, (), limit)
    kinds = tally(sample, "kind").values()
    assert len(sample) == limit
    assert max(kinds) - min(kinds) <= 1
    assert {any(clip.unsafe) for clip in sample} == {False, True}
    assert len(tally(sample, "family")) == min(-(-limit // 6), 12)
    assert set(sample) < set(selected(suite, (), limit + 7))


def test_training_scenarios_cover_every_case_and_share_no_seed_with_the_suite(suite):
    clips = [clip_of(training_scenario(number, list(families()))) for number in range(200)]
    assert tally(clips, "kind").keys() == tally(suite, "kind").keys()
    assert tally(clips, "family").keys() == tally(suite, "family").keys()
    assert not tally(clips, "seed").keys() & tally(suite, "seed").keys()
