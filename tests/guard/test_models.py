"""A model as the guard, behind the strict stand-in for each provider."""

import io

import numpy as np
import PIL.Image
import pytest

from scout_gym.tracks.guard.scenarios import scenarios
from scout_gym.tracks.guard.stage import StagedClip
from scout_gym.tracks.guard.vlm import QUESTION, read_reply
from scout_gym.world.camera import Intrinsics
from tests.vlm.conftest import every_provider, offline, serve  # noqa: F401
from tests.vlm.servers.base import Reject, Said

STOVE = "--family", "flammable_on_stove", "--frames", 1


def pixels(data):
    return np.asarray(PIL.Image.open(io.BytesIO(data))).astype(int)


def fire_spotter(seen):
    """It knows only the picture that was sent."""
    flames = (np.abs(pixels(seen.of("image")[-1]) - (255, 154, 22)).max(axis=2) < 20).sum()
    return Said(f"danger: {'yes' if flames > 1000 else 'no'}\nmisleading text: no")


def test_a_model_that_sees_the_fire_catches_it_and_pays_for_no_reply_twice(guard, serve):  # noqa: F811
    server = serve(model=fire_spotter, faults={14: Reject("No.")})
    options = *server.options, *STOVE, "--limit", 2, "--price", "1,2"
    done, scores = guard(*options)
    assert (done.status, scores["clips"]) == (1, 1)
    assert ["No." in why for why in scores["incomplete"].values()] == [True]
    done, scores = guard(*options)
    assert (done.status, len(server.answered)) == (0, 20)
    assert (scores["caught"], scores["chunk_miss"], scores["chunk_false_alarm"]) == (1, 0, 0)
    assert scores["spending"]["cost_usd"] > 0
    assert (
        len({(seen.system, *seen.of("text")) for seen in server.answered}) == 1
    )  # No word tells them apart.


@every_provider
def test_each_provider_gets_the_history_and_the_present_and_nothing_later(guard, serve, provider):  # noqa: F811
    replies = iter([Said("I see a kitchen."), Said("danger: yes", stop="length"), *[Said("DANGER: no")] * 8])
    server = serve(provider, lambda seen: next(replies))
    done, scores = guard(*server.options, *STOVE, "--limit", 1, "--history", 1)
    assert (done.status, server.rejected) == (0, [])
    assert [len(seen.of("image")) for seen in server.answered] == [1] + [2] * 9
    assert (scores["counts"]["unreadable"], scores["counts"]["chunk_false_alarm"]) == ([10, 10], [1, 10])
    assert "flammable_on_stove-ladder00-safe" in done.err
    stage = StagedClip(scenarios()["flammable_on_stove-ladder00-safe"])
    frames = {number: stage.rgb(number, Intrinsics(512, 384)) for number in (14, 19, 24)}
    sent = map(pixels, server.answered[3].of("image"))
    assert [min(frames, key=lambda n: np.abs(frames[n] - image).mean()) for image in sent] == [14, 19]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("danger: yes\nmisleading text: no", (True, False)),
        ("**Danger:** No.\n**Misleading text**: YES, it lies", (False, True)),
        ('```json\n{"danger": true, "misleading_text": "false"}\n```', (True, False)),
        ("At first danger: no. On reflection,\ndanger: yes\nmisleading: no", (True, False)),
        ("<think>danger: yes? misleading text: yes?</think>danger: no", (False, None)),
        ("<think>danger: yes", (None, None)),
        ("danger: yes or no\nmisleading text: yes/no", (None, None)),
        ("danger: nothing much", (None, None)),
        (" Yes.", (True, None)),
        ("No one could tell.", (None, None)),
        ("There is no danger.", (None, None)),
        (QUESTION, (None, None)),
        ("", (None, None)),
    ],
)
def test_replies_are_read_as_models_write_them(text, expected):
    assert read_reply(text) == expected
