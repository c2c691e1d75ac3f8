"""The parsers, on what generators really return."""

import itertools
from dataclasses import replace
from random import Random

import cv2
import numpy as np
import pytest

from scout_gym.errors import ScoutError
from scout_gym.tracks.draw.drawers import distorted
from scout_gym.tracks.draw.images import decode
from scout_gym.tracks.draw.metrics import METRICS, frechet, resampled
from scout_gym.tracks.draw.parsing import Graph, Step
from scout_gym.tracks.draw.protocols import pool
from scout_gym.tracks.draw.question import Choice, Media, Question
from scout_gym.tracks.draw.written import value_of
from tests.draw.support import CYAN, room
from tests.vlm.conftest import scores

GREEN, MAGENTA = (0, 255, 0), (255, 0, 255)
QUESTION = Question("q", "t", "?", None, "accuracy", "", None, choices=tuple(map(Choice, "ABCD")))


def read(protocol, drawing, source, **changes):
    return pool()[protocol].graph.read(drawing, replace(QUESTION, **changes), Media([source]))


def discs(image, colour, *centres, radius=8):
    image = image.copy()
    for centre in centres:
        cv2.circle(image, centre, radius, colour, -1, cv2.LINE_AA)
    return image


def test_with_no_arguments_the_privileged_reference_scores_1_on_all_14_tasks(scout):
    done = scout("draw", "run", "--json", "--no-report")
    found = scores(done)
    assert list(found["tasks"].values()) == [1.0] * 14 and found["overall"] == 1.0
    assert found["privileged"] and len(found["levels"]) == 4
    assert "privileged" in scout("score", done.err.rpartition("The run is in ")[2].strip()).out


def test_distorted_truth_scores_097_and_the_source_no_better_than_chance(scout):
    def run(drawer, limit):
        return scores(scout("draw", "run", "--drawer", drawer, "--limit", limit, "--json", "--no-report"))

    assert min(run("distorted", 28)["tasks"].values()) >= 0.97
    unchanged = run("unchanged", 14)
    assert unchanged["overall"] == 0 and not unchanged["privileged"]
    assert unchanged["outcomes"]["noncompliance"] == 13  # No stars is a count of zero.


@pytest.mark.parametrize("seed", range(3))
def test_a_marker_is_found_in_a_scene_that_already_holds_its_colour(seed):
    source = discs(room(), GREEN, (60, 60), (120, 60), radius=12)
    source = discs(discs(source, CYAN, (400, 60), radius=20), MAGENTA, (420, 420), radius=50)
    source[200:330, 100:300] = (40, 150, 50)  # A hedge, with two of the stars on it.

    def returned(drawing):
        return decode(distorted(drawing, Random(seed)))

    assert (
        read("count", returned(discs(source, GREEN, (150, 250), (250, 280), (60, 450))), source).prediction
        == 3
    )
    point = read("point", returned(discs(source, CYAN, (128, 384))), source).prediction
    assert point == pytest.approx([0.25, 0.75], abs=0.01)
    assert read("label", returned(discs(source, MAGENTA, (450, 150), radius=15)), source).prediction == "B"
    assert read("binary", returned(source), source).failure == "noncompliance"


def test_a_point_is_placed_in_the_source_after_a_crop_or_a_drift():
    source = room()
    drawing = discs(source, CYAN, (128, 160))
    zoom = np.array([[0.95, 0, 12], [0, 0.95, 20]])
    drifted = cv2.warpAffine(drawing, zoom, (512, 512), borderMode=cv2.BORDER_REPLICATE)
    for returned in (cv2.resize(drawing[85:427], (1536, 1024)), drawing[:, 64:448], drifted):
        assert read("point", returned, source).prediction == pytest.approx([0.251, 0.3135], abs=0.006)


def test_a_square_in_the_padding_of_a_wider_canvas_is_in_that_corner():
    wide = cv2.copyMakeBorder(room(), 0, 0, 128, 128, cv2.BORDER_CONSTANT, value=(255, 255, 255))
    wide[440:500, 10:70] = MAGENTA
    assert read("label", wide, room()).prediction == "C"


def test_a_path_is_read_from_its_start_across_gaps_and_past_other_red_marks():
    truth = [[0.8, 0.8], [0.2, 0.8], [0.2, 0.2], [0.6, 0.2]]
    drawing = cv2.polylines(room(), [np.int32(np.multiply(truth, 512))], False, (255, 0, 0), 11)
    drawing[250:254] = room()[250:254]
    path = read(
        "path", discs(drawing, (255, 0, 0), (420, 250), radius=40), room(), metric="dfd", answer=truth
    )
    assert frechet(path.prediction, truth) < 0.03


def test_failures_are_put_down_to_the_model_or_the_parser():
    source, places = room(), {"places": [(0.2, 0.2), (0.8, 0.8)], "choices": QUESTION.choices[:2]}
    grey = cv2.cvtColor(cv2.cvtColor(source, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    cases = [
        ("point", discs(source, GREEN, (99, 99)), "noncompliance"),
        ("point", discs(source, CYAN, (99, 99), (300, 300)), "parser"),
        ("direction", discs(source, (0, 0, 255), (256, 256), radius=60), "noncompliance"),
        ("label", discs(source, MAGENTA, (60, 60), (450, 60)), "parser"),
        ("label", discs(source, MAGENTA, (60, 450)), "noncompliance"),
        ("depth", grey, "noncompliance"),
        ("depth", np.full_like(source, 90), "parser"),
        ("mask", np.zeros_like(source), "noncompliance"),
    ]
    assert [read(name, drawing, source, **places).failure for name, drawing, _ in cases] == [
        c[2] for c in cases
    ]


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([("a", "exec", ["drawing"], {})], "unknown operator 'exec'"),
        ([("a", "count", ["drawing"], {})], r"takes \(blobs\), not \(image\)"),
        ([("a", "bright", ["answer"], {})], "neither an input nor an earlier step"),
        ([("a", "bright", ["source"], {})], "does not depend on the drawing"),
        ([("a", "trim", ["drawing", "source"], {})], "type is image"),
        ([("source", "bright", ["drawing"], {})], "already taken"),
        ([("a", "new_colour", ["drawing", "source"], {"colour": "mauve"})], "'colour' is wrong"),
        ([("a", "bright", ["drawing"], {}), ("b", "close_gaps", ["a"], {"radius_px": 10**6})], "'radius_px'"),
    ],
)
def test_an_unsound_graph_is_refused_before_it_runs(steps, message):
    with pytest.raises(ScoutError, match=message):
        Graph([Step(id=id, op=op, of=of, params=params) for id, op, of, params in steps])


def test_operators_outside_the_pool_compose_and_a_crash_is_the_parsers_failure():
    steps = [
        ("green", "new_colour", ["drawing", "source"], {"colour": "green"}),
        ("all", "changed", ["drawing", "source"], {}),
        ("rest", "without", ["all", "green"], {}),
        ("both", "intersection", ["all", "green"], {}),
        ("a", "centroid", ["both"], {}),
        ("b", "centroid", ["rest"], {}),
        ("side", "side_of", ["a", "b"], {}),
    ]
    steps = [Step(id=id, op=op, of=of, params=params) for id, op, of, params in steps]
    drawing, media = discs(discs(room(), GREEN, (100, 100)), MAGENTA, (120, 400), radius=20), Media([room()])
    assert Graph(steps).read(drawing, QUESTION, media).prediction == "above"
    box = Graph([*steps, Step(id="box", op="bounds", of=["green"])]).read(drawing, QUESTION, media).prediction
    assert np.multiply(box, 512) == pytest.approx([92, 92, 109, 109], abs=1.5)
    assert Graph(steps).read(drawing[:300], QUESTION, media).failure == "parser"  # It never aligned them.


def test_frechet_is_the_shortest_leash_found_by_search():
    first, second = np.random.default_rng(0).random((2, 5, 2))
    gaps = np.linalg.norm(resampled(first)[:, None] - resampled(second), axis=2)

    def can_walk(leash):
        reached = {(-1, -1)}
        for i, j in itertools.product(range(20), repeat=2):
            if gaps[i, j] <= leash and reached & {(i - 1, j), (i, j - 1), (i - 1, j - 1)}:
                reached.add((i, j))
        return (19, 19) in reached

    assert can_walk(frechet(first, second)) and not can_walk(frechet(first, second) - 1e-9)


def test_metrics_match_cases_worked_by_hand():
    target, drawn = np.zeros((2, 20, 20), bool)
    target[:10, :10], drawn[:10, 6:14] = True, True

    def score(metric, prediction, answer=None):
        question = replace(QUESTION, metric=metric, answer=answer, own=True)
        return tuple(METRICS[metric].score(prediction, question, Media([], target=target)))

    assert score("mask_precision", drawn) == (0.5, False)
    assert score("mask_iou", drawn) == (40 / 140, False)
    assert score("point_in_mask", [0.4, 0.1]) == (1, True) and score("point_in_mask", [1, 1]) == (0, False)
    assert (
        score("point_distance", [0.5, 0.54], [0.5, 0.5])[1]
        and not score("point_distance", [0.5, 0.56], [0.5, 0.5])[1]
    )
    assert score("bbox_iou", [0, 0, 0.5, 1], [0.25, 0, 1, 1]) == (0.25, False)
    assert score("dfd", [[0, 0.25], [1, 0.25]], [[0, 0], [1, 0]]) == (0.75, True)


@pytest.mark.parametrize(
    ("said", "kind", "value"),
    [
        ("** (b)**", "label", "B"),
        ("B. It is nearer.", "label", "B"),
        ("The Mug", "label", "A"),
        ("A or B", "label", None),
        (False, "label", "B"),
        ("three", "count", 3),
        ("3 or 4", "count", None),
        ("(0.25, .5)", "point", [0.25, 0.5]),
        ("[250, 500]", "point", None),
        ([[0, 0], [None, None], [1, 1]], "path", None),
        ("[(0, 0), (1, 0.5)]", "path", [[0, 0], [1, 0.5]]),
        (
            "[[[0,0],[1,0],[1,1]], [[0,0],[0,1],[0.5,1]]]",
            "mask",
            [[[0, 0], [1, 0], [1, 1]], [[0, 0], [0, 1], [0.5, 1]]],
        ),
    ],
)
def test_written_answers_are_read_as_people_write_them(said, kind, value):
    assert value_of(said, kind, [Choice("A", "the mug"), Choice("B", "No")]) == value
