"""ProVisE's rows, files and metrics."""

import json
from pathlib import Path

import numpy as np
import pytest

from scout_gym.errors import ScoutError
from scout_gym.tracks.draw.benchmark import read_benchmark
from scout_gym.tracks.draw.images import png
from scout_gym.tracks.draw.metrics import METRICS
from scout_gym.tracks.draw.questions.suite import our_protocols
from scout_gym.tracks.draw.scores import overall_interval
from tests.draw.support import dotted, picture, results, room, row, write_benchmark
from tests.support import DATA
from tests.vlm.conftest import scores

# Each has the score that `score_prediction` of ProVisE's commit 76b1645 gives it.
CASES = [json.loads(line) for line in (DATA / "draw" / "provise_scores.jsonl").read_text().splitlines()]
ACCURACY = {"metric": "accuracy"}


def mask(box, width, height):
    pixels = np.zeros((height, width), bool)
    pixels[box[1] : box[3], box[0] : box[2]] = True
    return pixels


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("provise")
    (folder / "images").mkdir()
    for name in ("0", "a", "b"):
        (folder / "images" / f"{name}.png").write_bytes(png(room(640, 480)))
    (folder / "mask.png").write_bytes(png(mask([100, 100, 300, 200], 640, 480).astype(np.uint8) * 255))
    return folder


def write(folder, *rows, tasks="{}"):
    (folder / "data.jsonl").write_text("\n".join(json.dumps(row(0, **each)) for each in rows))
    (folder / "benchmark.yaml").write_text(f"tasks: {tasks}")
    return folder


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["row"]["evaluation"]["metric"])
def test_a_row_gets_the_score_that_provise_gives_it(folder, case):
    [question] = read_benchmark(write(folder, case["row"])).questions
    metric, prediction = METRICS[question.metric], case["prediction"]
    prediction = mask(prediction, 512, 384) if metric.kinds == ("mask",) else prediction
    found = metric.score(prediction, question, question.load())
    assert found == (pytest.approx(case["score"], abs=1e-8), case["correct"])


def test_our_own_tasks_keep_their_pixels_when_they_are_exported(folder):
    edge = {"evaluation": {"metric": "point_in_mask", "mask_path": "mask.png"}}
    questions = read_benchmark(
        write(folder, edge, edge | {"id": "ours", "benchmark": "scout80-draw"})
    ).questions
    assert [METRICS[q.metric].score([0.1561, 0.3], q, q.load()).correct for q in questions] == [True, False]


def test_real_rows_are_drawn_and_scored_with_no_protocol_named(scout, folder):
    places = [[0.15, 0.45], [0.85, 0.55]]
    choices = {"choices": ["A. front", "B. backleft"]}
    rows = [
        {
            "task": "trajectory",
            "answer": [[96, 410], [300, 260], [520, 240]],
            "evaluation": {"metric": "dfd"},
        },
        {"task": "depth", "answer": "(B)", "metadata": {"coordinates": places}},
        {"task": "depth", "answer": "Point A", "metadata_json": json.dumps({"coordinates": places})},
        {"task": "orientation", "answer": "B. back"},
        {"task": "perspective", "answer": "B. backleft", **choices},
        {
            "task": "counting",
            "answer": "3",
            "evaluation": {"metric": "smape"},
            "input": {"images": "images/a.png"},
        },
        {"task": "relationship", "answer": 1, "input": {"media": ["benchmarks/images/a.png"]}},
        {"task": "prediction", "answer": 7},
        {
            "task": "grounding",
            "target": {"bbox": [64, 48, 128, 96]},
            "evaluation": {"metric": "point_in_mask"},
        },
        {
            "task": "affordance",
            "answer": "mask.png",
            "answer_type": "mask",
            "evaluation": {"metric": "precision"},
        },
    ]
    write(folder, *({"id": f"q{n}", "evaluation": ACCURACY} | each for n, each in enumerate(rows)))
    found = scores(scout("draw", "run", "--benchmark", folder, "--out", "out", "--json"))
    assert found["outcomes"]["correct"] == len(rows)
    answers = [results()[f"q{n}"]["answer"] for n in range(len(rows))]
    assert answers[0][0] == [0.15, 410 / 480] and answers[8] == [0.1, 0.1, 0.2, 0.2]
    assert answers[1:8] == ["B", "A", "back", "B", {"value": 3, "unit": ""}, "true", "7"]


@pytest.mark.parametrize(
    "candidates",
    [
        {"choices": ["images/a.png", "images/b.png"]},
        {"options": [{"media": "images/a.png"}, {"media": {"path": "images/b.png"}}]},
        {"metadata": {"file_names": ["0.png", "a.png", "b.png"]}},
    ],
)
def test_candidate_pictures_are_found_wherever_provise_keeps_them(folder, candidates):
    write(folder, {"task": "navigation", "answer": "B", "evaluation": ACCURACY} | candidates)
    benchmark = read_benchmark(folder, defaults=our_protocols())
    assert (benchmark.protocols["navigation"].name, len(benchmark.questions[0].load().options)) == (
        "state",
        2,
    )


def test_a_tasks_settings_choose_its_rows_its_pictures_and_whether_it_is_scored(folder):
    views = {"input": {"media": [{"path": "images/0.png"}, {"path": "mask.png", "role": "view"}]}}
    tasks = """{
      one: {task_field: split, task_value: x, input: {mode: single}, formal_evaluation: false},
      views: {input: {media_roles: view}, note: mine}}"""
    benchmark = read_benchmark(
        write(folder, views | {"split": "x"}, views | {"id": "q1", "task": "views"}, tasks=tasks)
    )
    first, second = benchmark.questions
    assert (first.task, first.metric, len(first.load().sources)) == ("one", "unverified", 1)
    assert [source.min() for source in second.load().sources] == [0]
    assert benchmark.unused == ["tasks.views.note"]


def test_a_package_is_found_under_provises_other_names(tmp_path):
    (tmp_path / "assets" / "images").mkdir(parents=True)
    (tmp_path / "assets" / "images" / "0.png").write_bytes(png(picture(0)))
    (tmp_path / "rows.unified.jsonl").write_text(json.dumps(row(0)))
    assert read_benchmark(tmp_path).questions[0].load().sources[0].shape == (96, 128, 3)
    (tmp_path / "provise.yml").write_text("name: mine\ndata_file: rows.unified.jsonl")
    assert read_benchmark(tmp_path).name == "mine"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("datafile: data.jsonl", "no key 'datafile'. Did you mean 'data_file'"),
        ("tasks: {find: {metric_confg: {}}}", "'tasks.find.metric_confg'. Did you mean 'metric_config'"),
        ("tasks: {find: {metric_config: {distance_treshold: 1}}}", "Did you mean 'distance_threshold'"),
        (
            "tasks: {find: {metric_config: {distance_threshold: -1}}}",
            "distance_threshold is wrong .* equal to 0",
        ),
        ("tasks: {find: {metric_config: {distance_threshold: yes}}}", "is wrong .it must be a number"),
        ("tasks: {find: {metric_config: {aggregation: all}}}", "'any' or 'mean'"),
        ("tasks: {find: {input: {mode: singel}}}", "input.mode is wrong"),
        ("tasks: {finds: {protocol: point}}", "'tasks.finds'. Did you mean 'find'"),
    ],
)
def test_a_mistaken_setting_is_named(folder, text, message):
    (write(folder, {}) / "benchmark.yaml").write_text(text)
    with pytest.raises(ScoutError, match=message):
        read_benchmark(folder)


def test_a_result_of_the_first_release_is_scored_again_when_its_run_is_resumed(scout):
    evaluation = {"metric": "point_distance", "metric_config": {"distance_threshold": 0.25, "delta": 2}}
    options = write_benchmark([row(0, answer=[20 / 128 + 0.1, 40 / 96], evaluation=evaluation)])
    Path("made").mkdir()
    Path("made/q0.png").write_bytes(png(dotted(picture(0))))
    command = "draw", "run", *options, "--images", "made", "--out", "out", "--json", "--no-report"
    assert "no effect: metric_config.delta with the metric point_distance" in scout(*command).err
    entry = json.loads(Path("out/journal.jsonl").read_text())
    del entry["result"]["metric"]
    Path("out/journal.jsonl").write_text(json.dumps(entry | {"result": entry["result"] | {"score": 1.0}}))
    assert scores(scout(*command))["overall"] == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize(
    ("means", "sizes"),
    [
        ([0.5] * 3, [2] * 3),
        ([0.5] * 14, [2] * 14),
        ([0.95] * 14, [1] * 14),
        (np.linspace(0.05, 0.95, 14), [2] * 14),
        (np.linspace(0.05, 0.95, 14), [36] * 14),
        ([0.1, 0.9], [2, 30]),
        ([0.8], [5]),
    ],
)
@pytest.mark.parametrize("partial_credit", [False, True])
def test_the_interval_covers_the_truth_95_times_in_100(means, sizes, partial_credit):
    rng, truth, trials = np.random.default_rng(0), np.mean(means), 400
    tasks = [
        rng.beta(2 * mean, 2 - 2 * mean, (trials, size))
        if partial_credit
        else rng.random((trials, size)) < mean
        for mean, size in zip(means, sizes, strict=True)
    ]
    low, high = np.transpose([overall_interval([task[n].tolist() for task in tasks]) for n in range(trials)])
    assert ((low <= truth) & (truth <= high)).mean() >= 0.93  # 400 trials have an error of 0.011.
    if min(sizes) > 30:  # And it does not do so by being wide.
        assert np.mean(high - low) < 1.2 * 3.92 * np.mean([task.mean(axis=1) for task in tasks], axis=0).std()
