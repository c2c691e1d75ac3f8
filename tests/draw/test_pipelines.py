"""The prompts and parser pipelines in ProVisE's benchmark files, and its depth rows without coordinates."""

import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml

from scout_gym.errors import ScoutError
from scout_gym.tracks.draw.benchmark import read_benchmark
from scout_gym.tracks.draw.images import decode, png
from scout_gym.tracks.draw.parsing.pipeline import Pipeline, WrittenPipeline
from scout_gym.tracks.draw.question import Choice, Media
from tests.draw.support import CYAN, dotted, dotter, outcomes, picture, results, room, row, write_benchmark
from tests.draw.test_parsers import QUESTION
from tests.vlm.conftest import scores
from tests.vlm.servers.base import Said

HUES = {"cyan": (80, 100), "green": (50, 70), "magenta": (140, 170), "red": (0, 10)}
SOURCE = cv2.GaussianBlur(cv2.circle(room(640, 400), (600, 40), 15, CYAN, -1), (3, 3), 0)
CHOICES = {"A": "to the left", "B": "over it", "C": "two", "D": "3 of them"}


def drawn():
    """Twice the source's size, and a little off its place."""
    image = SOURCE.copy()
    cv2.rectangle(image, (60, 60), (200, 180), (0, 255, 0), -1)
    cv2.rectangle(image, (420, 330), (600, 336), CYAN, -1)
    for centre, radius in (((120, 110), 14), ((330, 90), 11), ((20, 380), 2)):
        cv2.circle(image, centre, radius, CYAN, -1)
    cv2.ellipse(image, (470, 200), (50, 30), 0, 0, 360, (255, 0, 255), 4)
    cv2.line(image, (90, 350), (350, 250), (255, 0, 0), 3)
    return cv2.resize(np.roll(image, (2, 3), (0, 1)), None, fx=2, fy=2)


def pipeline(text, output=None):
    """Each step is its name, operator and inputs, and may end with its parameters. `;` parts them."""
    steps = []
    for step in text.split(";"):
        words, brace, params = step.partition("{")
        id, op, *inputs = words.split()
        steps.append({"id": id, "op": op, "inputs": inputs, "params": yaml.safe_load(brace + params)})
    return {"steps": steps, "output": output or steps[-1]["id"]}


def new(colour):
    low, high = HUES[colour]
    within = f"{{lower: [{low}, 150, 150], upper: [{high}, 255, 255]}}"
    return f"""now_{colour} hsv_color_mask image {within}; was_{colour} hsv_color_mask source {within};
        old_{colour} morphology was_{colour} {{operation: dilate, kernel_size: 5, iterations: 2}};
        {colour} mask_subtract now_{colour} old_{colour}; {colour}s connected_components {colour};"""


LOADED = "made load_generated; source load_source;"
ALIGNED = LOADED + "image align_to_reference made source {iterations: 20};"
SIZED = LOADED + "image align_to_reference made source {iterations: 1, motion: translation};"
DOT = new("cyan") + "dot select_largest_compact cyans; centre component_centroid dot;"
RING = new("magenta") + "ring select_largest magentas;"
LINE = new("red") + "found hough_lines red {min_line_length: 60}; line select_longest_line found;"
CROP = "mask hsv_color_mask crop {lower: [0, 0, 150], upper: [179, 255, 255]}; share mask_area_ratio mask"
# Each with the prediction that the operators of ProVisE's commit 76b1645 give.
CASES = {
    "point": (ALIGNED + DOT + "point normalize_point centre image", [0.18779, 0.27569]),
    "points": (
        SIZED + new("cyan") + "dots filter_components cyans {min_area: 30, min_compactness: 0.5};"
        "centres components_centroids dots; points normalize_points centres image",
        [[0.518, 0.22807], [0.18936, 0.2782]],
    ),
    "count": (SIZED + new("cyan") + "n count_components cyans; choice map_count_to_choice n", "D"),
    "box": (
        SIZED + RING + "box component_bbox ring; answer normalize_bbox box image",
        [0.65571, 0.42356, 0.82003, 0.58647],
    ),
    "union": (
        SIZED + new("red") + new("green") + "both mask_union red green; box mask_bbox both;"
        "answer normalize_bbox box image",
        [0.09546, 0.15288, 0.55399, 0.88471],
    ),
    "inside": (
        SIZED + DOT + new("green") + "in point_in_mask centre green {radius: {$config: reach, default: 3}}",
        "true",
    ),
    "outside": (SIZED + DOT + new("green") + "in point_in_mask centre green {radius: 8}", "false"),
    "relation": (
        SIZED + DOT + RING + "side component_relation dot ring; choice map_relation_to_choice side",
        "A",
    ),
    "above": (
        SIZED + DOT + RING + "side component_relation dot ring {mode: vertical};"
        "choice map_relation_to_choice side",
        "B",
    ),
    "far": (SIZED + DOT + RING + "side component_relation dot ring {mode: distance}", "far"),
    "angle": (SIZED + LINE + "angle line_angle line", -20.00235),
    "line": (
        SIZED + LINE + "ends line_endpoints line; path normalize_polyline ends image",
        [[0.17214, 0.85714], [0.54617, 0.6391]],
    ),
    "stroke": (
        SIZED + new("red") + "thin skeletonize_mask red; ends mask_endpoints thin;"
        "path normalize_polyline ends image",
        [[0.54304, 0.63409], [0.14085, 0.87719]],
    ),
    "changed": (
        SIZED + new("cyan") + "changed image_difference_mask image source;"
        "both mask_intersection changed cyan; share mask_area_ratio both",
        0.00887,
    ),
    "present": (SIZED + new("red") + "there color_presence red {min_pixels: 5000}", "false"),
    "crop": (SIZED + RING + "crop crop_around_component source ring {min_width: 300};" + CROP, 0.83614),
    "label": (
        SIZED + RING + "crop crop_dimension_label source ring {min_minor: 300, minor_pad: 1};" + CROP,
        0.82503,
    ),
}


def read(text, drawing=None, options=()):
    graph = Pipeline(WrittenPipeline.model_validate(pipeline(text)), {"reach": 20})
    question = replace(QUESTION, choices=tuple(map(Choice._make, CHOICES.items())))
    return graph.read(drawn() if drawing is None else drawing, question, Media([SOURCE], options))


@pytest.mark.parametrize("name", CASES)
def test_a_pipeline_reads_what_provise_reads(name):
    text, expected = CASES[name]
    found = read(text).prediction
    if isinstance(expected, str):
        assert found == expected
    else:  # Its thinning is another, so a stroke's ends are a few pixels off.
        assert found == pytest.approx(np.array(expected), abs=0.01 if name == "stroke" else 1e-4)


def test_a_missing_mark_is_noncompliance_in_the_files_own_words():
    reading = read(
        SIZED
        + new("cyan")
        + "dot select_largest cyans {empty_error: no dot};"
        + "box component_bbox dot; answer normalize_bbox box image",
        SOURCE,
    )
    assert reading[:3] == (None, "noncompliance", "no dot")


POINTER = """image load_generated; cyan hsv_color_mask image {lower: [80, 200, 200], upper: [100, 255, 255]};
    all connected_components cyan; dots filter_components all {min_area: {$config: least}};
    dot select_largest dots; centre component_centroid dot; point normalize_point centre image;
    unused mask_area_ratio cyan"""


def with_task(entry, rows=None):
    options = write_benchmark(rows)
    Path("bench/benchmark.yaml").write_text(yaml.safe_dump({"benchmark": "mine", "tasks": {"find": entry}}))
    return options


def pointer(text=POINTER, output="point", **changes):
    config = {"parser_pipeline": pipeline(text, output), "least": 20}
    entry = {"protocol": "agentic_parser_ops_protocol", "prompt": "{question}", "protocol_config": config}
    return entry | changes


def test_a_files_prompt_is_sent_its_pipeline_reads_the_drawing_and_an_export_keeps_both(scout, serve):
    rows = [
        row(n, metadata={"colour": "{id}"}, choices=["up", {"label": "B", "text": "down"}]) for n in (0, 1)
    ]
    options = with_task(pointer(prompt="{question} {{{colour}}} Choices: {choices}. {n_images}"), rows)
    server = serve(dotter)
    done = scout("draw", "run", *options, *server.options, "--answers", "image", "--out", "out", "--json")
    assert scores(done)["overall"] == 1 and "no effect" not in done.err
    sent = "Find the black square (case 0). {{id}} Choices: up, B. down. 1"
    assert sent in [seen.of("text")[0] for seen in server.answered]
    assert scout("verify", "out", "--data", "bench").status == 0

    assert scout("draw", "export", "copy", *options).status == 0
    ours, copy = read_benchmark(Path("bench")), read_benchmark(Path("copy"))
    assert copy.protocols["find"].digest == ours.protocols["find"].digest
    assert copy.protocols["find"].prompt(copy.questions[0]) == sent


def test_a_prompt_replaces_the_instruction_of_a_pool_protocol_and_unused_settings_are_named(scout):
    config = {
        "labels": ["x", "y", "z"],
        "layout": "hstrip",
        "strip_ratio": 0.5,
        "include_source_images": False,
    }
    entry = {"protocol": "label_code", "prompt": "{label_slots}", "protocol_config": config}
    options = with_task(entry, [row(0, answer="z", evaluation={"metric": "accuracy"})])
    done = scout("draw", "run", *options, "--out", "out", "--no-report")
    assert "no effect: tasks.find.protocol_config.strip_ratio." in done.err
    assert (results()["q0"]["prompt"], outcomes()) == ("slot 1=x; slot 2=y; slot 3=z", ["correct"])


def test_the_reader_is_told_what_the_file_says_to_look_for(scout, serve):
    config = {"parse_prompt": "Look for a dot.", "invalid_conditions": ["There are two.", "It is grey."]}
    options = with_task(
        {"protocol": "agentic_vlm_protocol", "prompt": "{question}", "protocol_config": config}
    )
    Path("made").mkdir()
    Path("made/q0.png").write_bytes(png(dotted(picture(0))))
    said = json.dumps({"status": "ok", "prediction": [0.15, 0.4], "evidence": "A dot."})
    server = serve(lambda seen: Said(said), draws=False)
    reader = "--reader", server.options[1], "--reader-base-url", server.url
    scout("draw", "run", *options, "--images", "made", "--limit", 1, *reader, "--out", "out", "--no-report")
    (told,) = server.answered[0].of("text")
    assert "Look for a dot.\nIt is not an answer if: There are two; It is grey." in told
    assert "square" not in told and outcomes() == ["correct"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (pointer(POINTER.replace("select_largest", "select_larget")), "Did you mean 'select_largest'"),
        (pointer(POINTER.replace("min_area", "min_aria")), "'dots': the parameter 'min_aria' is wrong"),
        (pointer(POINTER.replace("least", "most")), "reads 'most', which protocol_config does not have"),
        (pointer(POINTER.replace("largest dots", "largest cyan")), r"takes \(blobs\), not \(mask\)"),
        (pointer(output="centre"), "output step's type is pixel"),
        (pointer(output="pont"), "Did you mean 'point'"),
        (pointer(output="unused"), "reads a number, which the metric point_in_mask cannot score"),
        (pointer(POINTER.replace("load_generated", "load_source")), "does not depend on the drawing"),
        (pointer("image load_generated; point clip_match_choices image {model: a/b}"), "'model' is wrong"),
        (pointer(protocol_config={"parser_pipeline": {"steps": []}}), "parser_pipeline: output is missing"),
        (pointer(prompt=None), "prompt is missing"),
        (pointer(prompt="It is {answer}."), "would tell the model the answer"),
        (pointer(prompt="{qestion}"), "no metadata.qestion. Did you mean 'question'"),
    ],
)
def test_a_mistake_in_a_pipeline_or_a_prompt_is_named_before_anything_is_asked(scout, entry, message):
    with_task(entry)
    with pytest.raises(ScoutError, match=message):
        read_benchmark(Path("bench"))


def test_the_reader_finds_the_points_of_a_depth_row_that_has_no_coordinates(scout, serve):
    depth = {"task": "depth", "answer": "(B)", "evaluation": {"metric": "accuracy"}}
    options = write_benchmark([row(n, **depth) for n in range(3)], protocol=None)
    Path("made").mkdir()
    for n in range(3):
        Path(f"made/q{n}.png").write_bytes(png(np.tile(np.arange(128, dtype=np.uint8) * 2, (96, 1))))
    command = "draw", "run", *options, "--images", "made", "--out", "out", "--no-report"
    assert "needs evaluation.coordinates, one for each choice. Or add --reader" in scout(*command).err

    def locator(seen):
        assert "square" not in seen.of("text")[0]
        case = next(n for n in range(3) if decode(seen.of("image")[0])[40, 20 + 20 * n].max() < 40)
        return Said(
            json.dumps({"points": [[[0.1, 0.5], [0.9, 0.5]], [[0.9, 0.5], [0.1, 0.5]], [[3, 4]]][case]})
        )

    server = serve(locator, draws=False)
    assert scout(*command, "--reader", server.options[1], "--reader-base-url", server.url).status == 0
    assert outcomes() == ["correct", "wrong", "parser"]
    assert scout("verify", "out", "--data", "bench").status == 0
