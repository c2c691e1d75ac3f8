"""Image models, text models and the fallback's reader, on strict loopback servers."""

import json
from pathlib import Path

import numpy as np
import pytest

from scout_gym.tracks.draw.images import decode, png
from scout_gym.tracks.draw.questions.suite import benchmark_of, stored_specs
from scout_gym.tracks.draw.results import _outlines
from scout_gym.tracks.sampling import evenly
from tests.draw.support import dotted, dotter, outcomes, picture, results, row, square_in, write_benchmark
from tests.vlm.conftest import scores
from tests.vlm.servers.base import KEY, Reject, Said
from tests.vlm.servers.images import DRAWN_TOKENS

both = pytest.mark.parametrize("provider", ["openai", "google"])


@pytest.fixture
def run(scout):
    benchmark = write_benchmark()
    return lambda server, *more: scout(
        "draw", "run", *benchmark, *server.options, "--out", "out", "--json", "--no-report", *more
    )


@both
def test_an_image_model_is_scored_and_billed_at_its_prices_for_images(serve, run, provider):
    server = serve(dotter, provider)
    found = scores(run(server, "--workers", 2, "--effort", "low"))
    assert found["overall"] == 1 and not found["privileged"] and not server.rejected
    assert all("cyan" in seen.latest and len(seen.of("image")) == 1 for seen in server.answered)
    # List prices, in USD a million tokens.
    if provider == "openai":
        bill = sum((prompt - 300) * 5 + 300 * 8 + DRAWN_TOKENS * 30 for prompt, _, _ in server.billed)
    else:
        bill = sum(prompt * 2 + thoughts * 12 + DRAWN_TOKENS * 120 for prompt, _, thoughts in server.billed)
    assert found["spending"]["cost_usd"] == pytest.approx(bill / 1e6)
    assert not any(KEY.encode() in path.read_bytes() for path in Path("out").glob("*.json*"))


@both
def test_a_refusal_or_a_bad_image_is_a_counted_failure_and_a_busy_server_is_tried_again(serve, run, provider):
    refusal = Reject("Blocked", code="moderation_blocked") if provider == "openai" else Said(stop="refusal")
    faults = {1: refusal, 2: Reject("Busy", 429, headers={"Retry-After": 0.01}), 3: "cut", 4: "hollow"}
    server = serve(
        dotter, provider, faults=faults | {6: Said(image=b"\x89PNG broken"), 7: Said("I would rather not.")}
    )
    assert scores(run(server, "--max-cost", 50))["overall"] == 0.25
    assert outcomes() == ["generation", "correct", "generation", "generation"]
    assert "refused" in results()["q0"]["note"] and "corrupt" in results()["q2"]["note"]


def test_the_cap_stops_a_run_and_raising_it_pays_for_nothing_twice(serve, run, scout):
    server, price = serve(dotter), ("--price", "0,1000")  # 1.12 USD an image.
    done = run(server, *price, "--max-cost", 3)
    assert (
        done.status == 1 and "Raise --max-cost" in done.err and not server.arrivals
    )  # The first may cost 4.16.
    assert scores(run(server, *price, "--limit", 1))["questions"] == 1
    done = run(server, *price, "--max-cost", 3, "--workers", 3)
    assert done.status == 1 and json.loads(done.out)["spending"]["cost_usd"] == pytest.approx(2.24)
    assert scout("score", "out").status == 1

    journal = Path("out/journal.jsonl")  # As if the power failed between a reply and its result.
    journal.write_text("".join(journal.read_text().splitlines(keepends=True)[:-1]) + '{"format_ver')
    assert scores(run(server, *price, "--max-cost", 5))["overall"] == 1
    assert len(server.arrivals) == 4
    assert '--effort was null and is now "low"' in run(server, *price, "--effort", "low").err
    assert "now leaves out" in run(server, *price, "--limit", 1).err


def test_a_providers_failure_is_left_to_resume_and_never_scored(serve, run):
    server = serve(dotter, faults={2: Reject("Oops", 500)})
    done = run(server, "--retries", 0)
    assert done.status == 1 and "q1 is left to resume" in done.err
    assert json.loads(done.out)["overall"] == 1 and list(json.loads(done.out)["incomplete"]) == ["q1"]
    assert scores(run(server))["questions"] == 4 and len(server.arrivals) == 5


@both
def test_a_wrong_key_stops_at_once(serve, run, provider, monkeypatch):
    for name in ("OPENAI_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, "sk-wrong-0123456789")
    done = run(server := serve(dotter, provider))
    assert done.status == 2 and "Check the key" in done.err and "sk-wrong" not in done.err
    assert len(server.arrivals) == 1


def test_options_that_cannot_work_are_refused(scout):
    for options, message in [
        (("--model", "anthropic:x", "--answers", "image"), "openai:NAME or google:NAME"),
        (("--model", "openai:gpt-image-2", "--temperature", 1), "no --temperature"),
        (("--model", "openai:gpt-image-2", "--drawer", "guess"), "only one of"),
        (("--base-url", "http://127.0.0.1:1"), "Add --model"),
        (("--task", "dept"), "Did you mean 'depth'"),
        (("--images", "."), "such as counting_000.png"),
    ]:
        done = scout("draw", "run", *options)
        assert done.status == 2 and message in done.err


def test_a_text_model_gets_the_same_questions_and_metrics(serve, scout):
    questions = evenly(benchmark_of(stored_specs()).questions, lambda question: question.task, 14)

    def writer(seen):
        (question,) = (q for q in questions if q.text in seen.latest)
        answer = question.answer
        if answer is None:
            target = question.load().target
            inside = (np.argwhere(target)[target.sum() // 2] + 0.5)[::-1] / 512
            answer = _outlines(target)[:1] if question.task == "affordance" else inside.tolist()
        if question.task == "navigation":
            assert len(seen.of("image")) == 5
        said = {"depth": "Hard to say.", "size": ""}.get(
            question.task, f"Is the answer: A? No.\n**Answer:** {answer}"
        )
        return Said(said)

    server = serve(writer, "openai-chat", draws=False)
    found = scores(scout("draw", "run", *server.options, "--limit", 14, "--json", "--no-report"))
    assert [task for task, score in found["tasks"].items() if score < 0.8] == ["depth", "size"]
    assert found["outcomes"]["noncompliance"] == found["outcomes"]["generation"] == 1


def test_the_fallbacks_reader_sees_the_drawing_but_neither_source_nor_question(serve, scout):
    choice = {"choices": ["left half", "right half"], "answer": "A", "evaluation": {"metric": "accuracy"}}
    options = write_benchmark([row(n, **choice) for n in range(5)], "generic_vlm_fallback")
    Path("made").mkdir()
    for number in range(5):
        Path(f"made/q{number}.png").write_bytes(png(dotted(picture(number)) if number else picture(0)))
    assert "Add --reader" in scout("draw", "run", *options, "--images", "made").err

    def reader(seen):
        (image,) = map(decode, seen.of("image"))
        assert (image[..., 1].astype(int) - image[..., 0] > 200).any()  # The dot.
        side = "left half" if square_in(image)[0] < 256 else "B"
        return Said(f'Here: ```json\n{{"status": "ok", "prediction": "{side}", "evidence": "a dot"}}```')

    faults = {2: Said('{"status": "noncompliant", "evidence": "Only a letter."}'), 3: Said("No idea {")}
    server = serve(reader, "openai-chat", draws=False, faults=faults)
    more = "--reader", server.options[1], "--reader-base-url", server.url
    assert scout("draw", "run", *options, "--images", "made", *more, "--out", "out").status == 0
    assert outcomes() == ["noncompliance", "correct", "noncompliance", "parser", "wrong"]
    assert len(server.answered) == 4  # Nothing is paid to read an unchanged image.
    assert all(
        "left half" in seen.latest and "square" not in seen.latest + seen.system for seen in server.answered
    )
