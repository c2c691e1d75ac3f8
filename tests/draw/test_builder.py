"""`scout draw build`, with a scripted planner and an image model on strict loopback servers."""

import json
import shutil
from pathlib import Path

import pytest

from scout_gym.errors import ScoutError
from scout_gym.tracks.draw.benchmark import read_benchmark
from scout_gym.tracks.draw.builder.planner import Proposal, protocol_of
from scout_gym.tracks.draw.images import decode, png
from tests.draw.support import dotted, dotter, row, write_benchmark
from tests.support import DATA
from tests.vlm.conftest import scores
from tests.vlm.servers.base import Reject, Said

REUSE = {"decision": "reuse", "protocol": "point", "reason": "It asks for a place."}
STEPS = [
    {"id": "aligned", "op": "align", "of": ["drawing", "source"]},
    {"id": "red", "op": "new_colour", "of": ["aligned", "source"], "params": {"colour": "red"}},
    {"id": "middle", "op": "centroid", "of": ["red"]},
]
BUILD = {"decision": "build", "instruction": "{question} Put a red dot on it.", "steps": STEPS}


def red_dotter(seen):
    return Said(image=png(dotted(decode(seen.of("image")[0]), (255, 0, 0))))


@pytest.fixture
def build(scout, serve):
    def start(proposals, drawer, reading="?", rows=None, faults=None):
        def planner(seen):
            return Said(json.dumps(proposals[seen.turn - 1]) if seen.system else reading)

        write_benchmark(rows, protocol=None)
        thinker, artist = serve(planner, "openai-chat", draws=False), serve(drawer, faults=faults)
        options = "--planner", thinker.options[1], "--planner-base-url", thinker.url, *artist.options
        return (lambda: scout("draw", "build", "bench", *options, "--retries", 0, "--json")), thinker, artist

    return start


def test_a_built_graph_is_smoke_tested_frozen_and_then_used(build, scout):
    command, planner, artist = build([REUSE, BUILD], red_dotter)
    built = scores(command())["find"]
    assert built["decision"] == "build" and [attempt["passed"] for attempt in built["attempts"]] == [
        False,
        True,
    ]
    assert "evidence 0%" in planner.answered[1].latest and len(artist.answered) == 6
    assert len(planner.answered[0].of("image")) == 3
    assert not any(str(row(n)["answer"][0]) in str(planner.answered[1].of("text")) for n in range(4))

    run = "draw", "run", "--benchmark", "bench", *artist.options, "--json"
    assert scores(scout(*run))["overall"] == 1
    frozen = Path("bench/protocols.json")
    text = frozen.read_text()
    assert command().status == 0 and frozen.read_text() == text and len(planner.answered) == 2
    frozen.write_text(text.replace("a red dot", "a large red dot"))
    assert "has changed since it was frozen" in scout(*run).err


def test_the_smoke_test_is_blind_to_correctness(build):
    command, _, _ = build([REUSE], dotter, rows=[row(n, answer=[0.9, 0.9, 1, 1]) for n in range(3)])
    assert scores(command())["find"]["decision"] == "reuse"


def test_after_one_revision_the_fallback_is_tried(build):
    code = BUILD | {"steps": [{"id": "a", "op": "python", "of": [], "params": {"code": "print(1)"}}]}
    reading = json.dumps({"status": "ok", "prediction": [0.2, 0.4], "evidence": "A dot.", "confidence": 0.9})
    command, planner, _ = build([code, "no idea"], dotter, reading)
    built = scores(command())["find"]
    assert built["decision"] == "fallback" and built["protocol"]["reader"]
    assert "unknown operator 'python'" in planner.answered[1].latest
    assert len(planner.answered) == 2 + 3 * 2  # Each sample is read twice.


def test_a_task_that_nothing_can_read_is_disabled_and_left_out_of_runs(build, scout):
    command, _, artist = build([BUILD, BUILD], dotter)
    assert scores(command())["find"]["decision"] == "unsupported"
    done = scout("draw", "run", "--benchmark", "bench", *artist.options)
    assert done.status == 2 and "found no protocol" in done.err


def test_a_providers_failure_defers_a_task_and_the_build_resumes(build):
    rows = [row(0), row(1), row(2, task="later"), row(3, task="later")]
    command, planner, artist = build([REUSE], dotter, rows=rows, faults={4: Reject("Oops", 503)})
    assert command().status == 1 and list(read_benchmark(Path("bench")).protocols) == ["find"]
    assert command().status == 0 and len(read_benchmark(Path("bench")).protocols) == 2
    assert len(planner.answered) == 2 and len(artist.answered) == 4


@pytest.mark.parametrize(
    ("proposal", "message"),
    [
        ({"decision": "reuse", "protocol": "label"}, "only encodes a choice"),
        ({"decision": "reuse", "protocol": "mask"}, "metric accuracy cannot score"),
        ({"decision": "reuse", "protocol": "direction"}, "choices must be among"),
        ({"decision": "reuse", "protocol": "depth"}, "needs evaluation.coordinates"),
        ({"decision": "fallback", "instruction": "{question} Draw {answer}."}, "uses {answer}"),
        ({"decision": "fallback", "instruction": "{question} The answer is B."}, "states an answer"),
        ({"decision": "fallback", "instruction": "Draw."}, "must contain {question}"),
        ({"decision": "fallback", "instruction": "{question}", "reader": row(0)["question"]}, "not be told"),
    ],
)
def test_leaks_answer_codes_and_mismatches_are_refused(tmp_path, proposal, message):
    rows = [row(0, choices=["mug", "cup"], answer="A", evaluation={"metric": "accuracy"})]
    questions = read_benchmark(write_benchmark(rows, None, tmp_path)[1]).questions
    with pytest.raises(ScoutError, match=message):
        protocol_of(Proposal(**proposal), questions)


def test_protocols_frozen_in_the_first_format_still_load(tmp_path):
    write_benchmark(protocol=None, folder=tmp_path)
    shutil.copy(DATA / "draw" / "protocols_v1.json", tmp_path / "protocols.json")
    assert read_benchmark(tmp_path).protocols["find"].graph.kind == "point"
