"""Answers in words: asking for one, and reading it into the form that a drawn one has."""

import json
import re
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from scout_gym.providers.messages import Picture, Reply, Request, UserMessage
from scout_gym.tracks.draw.images import fitted, to_send
from scout_gym.tracks.draw.measurements import measurement_in
from scout_gym.tracks.draw.metrics import kinds_for
from scout_gym.tracks.draw.parsing.operators import WORKING_PX, Reading
from scout_gym.tracks.draw.protocols import listed
from scout_gym.tracks.draw.question import NUMBER, Choice, Media, Question, canonical, count_in
from scout_gym.world.arrays import Image

FORMS = {
    "label": "a word or a few",
    "count": "a whole number",
    "point": "a point [x, y], in fractions from 0 to 1",
    "points": "a list of points [[x, y], ...], in fractions from 0 to 1",
    "measurement": "a number, with its unit if it has one",
    "box": "a box [left, top, right, bottom], in fractions from 0 to 1",
    "path": "a list of points [[x, y], ...] from start to end, in fractions from 0 to 1",
    "mask": "a list of outlines [[[x, y], ...], ...], in fractions from 0 to 1",
}
_AXES = " of the first image, with x from its left and y from its top"
_ANSWER = re.compile(r"\banswer(?: is\b|\W{0,3}:)", re.IGNORECASE)
_LONGEST = 20_000  # Characters. Only so much of the end of a reply is searched for its answer.


def form_of(question: Question) -> str:
    kind = kinds_for(question)[0]
    if kind == "label" and question.choices:
        return f"one of {', '.join(choice.label for choice in question.choices)}"
    return FORMS[kind] + _AXES * (kind not in ("label", "count", "measurement"))


def request_for(question: Question, media: Media) -> Request:
    content: list[str | Picture] = list(map(to_send, media.sources))
    for choice, option in zip(question.choices, media.options, strict=False):
        content += [f"Choice {choice.label}:", to_send(option)]
    places = zip(question.choices, question.places, strict=False)
    lines = [
        question.text,
        listed(question),
        *(f"{choice.label} is at [{x:.3f}, {y:.3f}]." for choice, (x, y) in places),
        f"It begins at [{question.start[0]:.3f}, {question.start[1]:.3f}]." if question.start else "",
        f'End your reply with "Answer:" and then {form_of(question)}.',
    ]
    return Request("", [UserMessage([*content, "\n".join(filter(None, lines))])])


def read_reply(reply: Reply, question: Question, media: Media) -> Reading:
    if reply.stop == "refusal" or not reply.text.strip():
        why = {"refusal": "The model refused.", "length": "The reply ran out of tokens."}
        return Reading(None, "generation", why.get(reply.stop, "The reply is empty."))
    prediction = prediction_in(_ANSWER.split(reply.text[-_LONGEST:])[-1], question, media.sources[0])
    if prediction is None:
        return Reading(None, "noncompliance", f"The reply does not end with {form_of(question)}.")
    return Reading(prediction, marks=prediction if isinstance(prediction, np.ndarray) else None)


def prediction_in(said: Any, question: Question, source: Image) -> Any:
    """None if it is not in the form that the question needs."""
    kind = kinds_for(question)[0]
    value = value_of(said, kind, question.choices)
    if kind != "mask" or value is None:
        return value
    mask = np.zeros(fitted(source, WORKING_PX).shape[:2], np.uint8)
    for outline in value:
        cv2.fillPoly(mask, [np.rint(np.array(outline) * mask.shape[::-1] - 0.5).astype(np.int32)], 1)
    return mask > 0


def value_of(said: Any, kind: str, choices: Sequence[Choice] = ()) -> Any:
    """From text or JSON. A mask is a list of outlines."""
    if said is None or (kind == "label" and isinstance(said, list | dict)):
        return None
    if kind == "label":
        return _label(said, choices)
    if kind == "measurement":
        return measurement_in(said)
    text = said if isinstance(said, str) else json.dumps(said)
    if kind == "count":
        return count_in(text)
    if not numbers_in(text):
        return None
    groups = re.split(r"[\])]\s*[\])]", text) if kind == "mask" else [text]
    shapes = [numbers for group in groups if (numbers := numbers_in(group))]
    if not shapes or any(len(shape) % 2 or not 0 <= min(shape) <= max(shape) <= 1 for shape in shapes):
        return None
    first, points = shapes[0], [np.reshape(shape, (-1, 2)).tolist() for shape in shapes]
    if kind == "point":
        return first if len(first) == 2 else None
    if kind == "points":
        return points[0]
    if kind == "box":
        return first if len(first) == 4 and first[0] < first[2] and first[1] < first[3] else None
    if kind == "path":
        return points[0] if len(first) >= 4 else None
    return points if all(len(outline) >= 3 for outline in points) else None


def numbers_in(said: Any) -> list[float]:
    """From text or JSON. There are none if one is missing from among them."""
    text = said if isinstance(said, str) else json.dumps(said)
    return [] if re.search(r"\b(null|NaN|Infinity)\b", text) else list(map(float, NUMBER.findall(text)))


def _label(said: Any, choices: Sequence[Choice]) -> str | None:
    if not isinstance(said, str):
        said = canonical(said)
    line = (said.strip(" *:\n\r\t").splitlines() or [""])[0]
    if not choices:
        return canonical(line) or None
    # The whole line, or what comes before a remark, as in "B. It is nearer" or "yes, it fits".
    candidates = line, re.split(r"(?<=\w)[.,:;)(]| \(| - ", line)[0]
    labels = [choice.label for choice in choices]
    return next((label for each in candidates if (label := canonical(each, choices)) in labels), None)
