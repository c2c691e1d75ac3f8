"""The operators that no protocol of the pool uses, in graphs such as a planner would build."""

import json
import string
from dataclasses import replace

import cv2
import numpy as np
import pytest

from scout_gym.tracks.draw.parsing import OPERATORS, Graph, Step, choices
from scout_gym.tracks.draw.question import Choice, Media
from scout_gym.tracks.draw.written import value_of
from tests.draw import test_pipelines as pipelines
from tests.draw.support import CYAN, room
from tests.draw.test_parsers import GREEN, QUESTION, discs

SOURCE, RED = room(512, 256), (255, 0, 0)
HUES = {"red": (170, 10), "green": (50, 70), "cyan": (80, 100)}


def read(drawing, *steps, **changes):
    """Each step is its name, operator and inputs, and may end with its parameters."""
    masks = [
        Step(
            id=name,
            op="in_hsv_range",
            of=["drawing"],
            params={"low": [low, 200, 200], "high": [high, 255, 255]},
        )
        for name, (low, high) in HUES.items()
    ]
    words = [(step.split(), {}) if isinstance(step, str) else (step[0].split(), step[1]) for step in steps]
    graph = Graph([*masks, *(Step(id=id, op=op, of=of, params=params) for (id, op, *of), params in words)])
    return graph.read(drawing, replace(QUESTION, **changes), Media([SOURCE]))


def test_every_operator_is_described_to_the_planner():
    assert all(operator.described().startswith(f"{name}(") for name, operator in OPERATORS.items())


def test_dots_give_their_centres_and_the_choice_that_counts_them():
    drawing = discs(SOURCE, CYAN, (100, 50), (300, 200))
    centres = read(drawing, "dots blobs cyan", "answer centroids dots").prediction
    assert np.multiply(centres, (512, 256)) == pytest.approx(np.array([[100, 50], [300, 200]]), abs=1)
    steps = "dots blobs cyan", "number count dots", "answer choice_with_count number choices"
    assert read(drawing, *steps, choices=(Choice("A", "12"), Choice("B", "two chairs"))).prediction == "B"
    assert read(drawing, *steps, choices=(Choice("A", "12"), Choice("B", "3"))).failure == "parser"


def test_a_mask_grows_shrinks_and_covers_a_point():
    drawing = discs(discs(SOURCE, GREEN, (100, 100), radius=30), CYAN, (150, 100))
    for operator, radius in (("grow", 35), ("shrink", 25)):
        area = read(drawing, (f"disc {operator} green", {"radius_px": 5}), "answer area disc").prediction
        assert area * 512 * 256 == pytest.approx(np.pi * radius**2, rel=0.05)
    for radius_px, expected in ((12, "false"), (24, "true")):
        steps = "dot centroid cyan", ("on covers green dot", {"radius_px": radius_px}), "answer truth on"
        assert read(drawing, *steps).prediction == expected


def test_a_stroke_gives_its_ends_and_the_angle_of_its_longest_straight_part():
    drawing = cv2.polylines(SOURCE.copy(), [np.array([[50, 30], [100, 200], [400, 100]])], False, RED, 5)
    ends = read(drawing, "thin skeleton red", "answer stroke_ends thin").prediction
    assert np.multiply(ends, (512, 256)) == pytest.approx(np.array([[50, 30], [400, 100]]), abs=4)
    steps = "lines straight_lines red", "line longest lines"
    assert read(drawing, *steps, "answer angle line").prediction == pytest.approx(-18.4, abs=1.5)
    ends = read(drawing, *steps, "answer line_ends line").prediction
    assert np.multiply(ends, (512, 256)) == pytest.approx(np.array([[100, 200], [400, 100]]), abs=20)
    assert read(SOURCE, *steps, "answer angle line").failure == "noncompliance"


def test_a_length_is_read_beside_its_line_and_needs_the_marks_that_ground_it():
    pytest.importorskip("rapidocr")
    marked = discs(discs(SOURCE, GREEN, (60, 80)), CYAN, (260, 80))
    drawing = cv2.line(marked.copy(), (75, 80), (245, 80), RED, 3)
    for text, place in (("1.5 m", (110, 65)), ("80 cm", (380, 230))):
        cv2.putText(drawing, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.9, (255, 255, 255), 2)
    steps = "label crop_label drawing red", "length read_measurement label"
    length = read(drawing, *steps, "answer measured_between length green cyan red").prediction
    assert length == {"value": 1.5, "unit": "m"}

    green, red = ((drawing == colour).all(axis=2) for colour in (GREEN, RED))
    along, between = (OPERATORS[name].function for name in ("measured_along", "measured_between"))
    assert OPERATORS["crop_around"].function(drawing, green, margin=0).shape == (17, 17, 3)
    with pytest.raises(Exception, match="no dimension line"):
        along(length, red, green)
    with pytest.raises(Exception, match="have one mark"):
        between(length, green, green, red)

    # A crop with no room has no label, so a pipeline reads the whole drawing, where this one is left.
    drawing[200:] = SOURCE[200:]
    steps = "image load_generated;" + "".join(
        f"""{name} hsv_color_mask image {{lower: [{hue}, 200, 200], upper: [{hue}, 255, 255]}};
        {name}s connected_components {name}; one_{name} select_largest {name}s;"""
        for name, hue in (("red", 0), ("green", 60), ("cyan", 90))
    )
    steps += """crop crop_around_component image one_green {pad_y: 0.5}; read ocr_measurement crop;
        along validate_dimension_extent read one_cyan one_red;
        length validate_dimension_between along one_green one_cyan one_red"""
    assert pipelines.read(steps, drawing).prediction == length


@pytest.mark.parametrize(
    ("said", "value", "unit"),
    [("about **1.5** Meters.", 1.5, "meters"), ("0,8m", 0.8, "m"), ("1,200 mm", 1200, "mm"), (-3, -3, "")],
)
def test_a_measurement_is_read_as_people_write_it(said, value, unit):
    assert value_of(said, "measurement") == {"value": value, "unit": unit}


def test_the_caption_is_the_one_that_clips_own_pipeline_ranks_first(tmp_path, monkeypatch):
    transformers = pytest.importorskip("transformers")
    pytest.importorskip("torch").manual_seed(0)
    tokens = [
        *string.ascii_lowercase,
        *(f"{c}</w>" for c in string.ascii_lowercase),
        "<|startoftext|>",
        "<|endoftext|>",
    ]
    (tmp_path / "vocab.json").write_text(json.dumps({token: n for n, token in enumerate(tokens)}))
    (tmp_path / "merges.txt").write_text("#version: 0.2\n")
    (tmp_path / "preprocessor_config.json").write_text('{"image_processor_type": "CLIPImageProcessor"}')
    size = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = {"vocab_size": len(tokens), "bos_token_id": 52, "eos_token_id": 53}
    model = transformers.CLIPModel(transformers.CLIPConfig(text_config=size | text, vision_config=size))
    model.save_pretrained(tmp_path)  # It is untrained, so this tests the wiring alone.
    monkeypatch.setattr(choices, "CLIP", str(tmp_path))
    monkeypatch.setattr(choices, "_clip", choices._clip.__wrapped__)
    words = ["left", "a door", "under"]
    inputs = choices._clip()[1](text=words, images=SOURCE, return_tensors="pt", padding=True)
    best = words[model.eval()(**inputs).logits_per_image.argmax()]
    for order in (words, words[::-1]):
        reading = read(
            SOURCE, ("answer best_caption drawing choices", {"lead": 0}), choices=tuple(map(Choice, order))
        )
        assert reading.prediction == best

    words = list(pipelines.CHOICES.values())
    inputs = choices._clip()[1](text=words, images=SOURCE, return_tensors="pt", padding=True)
    steps = "image load_generated; choice clip_match_choices image {min_margin: 0, min_score: -1}"
    assert pipelines.read(steps, SOURCE).prediction == "ABCD"[model(**inputs).logits_per_image.argmax()]
    steps = "image load_generated; choice clip_match_source_images image {min_margin: 0}"
    assert pipelines.read(steps, SOURCE, [room(seed=1), SOURCE, room(seed=2)]).prediction == "B"
