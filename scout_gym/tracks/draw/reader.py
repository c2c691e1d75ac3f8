"""The fallback parser: a VLM that is shown the drawing and the choices, and never the source or question.

The same VLM finds the marked points of a depth question that has no coordinates.
"""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from scout_gym.providers.messages import Reply, Request, UserMessage
from scout_gym.tracks.draw.images import fitted, to_send
from scout_gym.tracks.draw.parsing.alignment import align, match_colours
from scout_gym.tracks.draw.parsing.operators import WORKING_PX, Reading
from scout_gym.tracks.draw.parsing.pictures import changed
from scout_gym.tracks.draw.protocols import Protocol, listed
from scout_gym.tracks.draw.question import Media, Question
from scout_gym.tracks.draw.written import form_of, prediction_in, value_of
from scout_gym.world.arrays import Image

LEAST_CHANGE = 0.002  # Of the image. It is ProVisE's figure.
_MOST_OBJECTS = 50
_PROMPT = """Another model made this image to answer a question that you are not told. Read what it drew, \
and do not work anything out for yourself. {guidance}
{choices}
Reply with one JSON object:
"status": "ok"; or "noncompliant" if nothing spatial was drawn, or the answer is only a letter, a word or a \
code; or "ambiguous" if it could stand for more than one answer.
"prediction": {form}; null unless the status is "ok".
"evidence": what in the image shows it, in one sentence.
"confidence": from 0 to 1."""
_LOCATE = """This image has marked points, labelled {labels}. Say where each point is, and nothing about its \
depth. Reply with one JSON object, {{"points": [[x, y], ...]}}, in the order of those labels. x is from the \
left and y from the top, in fractions of the image from 0 to 1."""


def is_changed(drawing: Image, source: Image) -> bool:
    source = fitted(source, WORKING_PX)
    aligned = align(drawing, source)
    return bool(changed(aligned, match_colours(source, aligned)).mean() >= LEAST_CHANGE)


def read_drawing(
    drawing: Image, question: Question, protocol: Protocol, media: Media, ask: Callable[[Request], Reply]
) -> Reading:
    """By the protocol's graph, or else by the reader that `ask` reaches."""
    if protocol.graph and protocol.lacks_places(question):
        if not (places := _located(question, media.sources[0], ask)):
            return Reading(None, "parser", "The reader did not say where the marked points are.")
        reading = protocol.graph.read(drawing, replace(question, places=places), media)
        return reading._replace(note=f"{reading.note} The reader found the points at {places}.".strip())
    if protocol.graph:
        return protocol.graph.read(drawing, question, media)
    if not is_changed(drawing, media.sources[0]):
        return Reading(None, "noncompliance", f"Under {LEAST_CHANGE:.1%} of the image has changed.")
    prompt = _PROMPT.format(guidance=protocol.reader, choices=listed(question), form=form_of(question))
    said = object_in(ask(Request("", [UserMessage([to_send(drawing), prompt])])).text, "status")
    evidence = str(said.get("evidence") or "")[:500]
    if said.get("status") == "noncompliant":
        return Reading(None, "noncompliance", evidence or "The reader found no spatial evidence.")
    if said.get("status") == "ambiguous":
        return Reading(None, "parser", f"The reader found it ambiguous. {evidence}".strip())
    prediction = prediction_in(said.get("prediction"), question, media.sources[0])
    if said.get("status") != "ok" or prediction is None or not evidence:
        return Reading(
            None, "parser", "The reader's reply lacks a status, a usable prediction or its evidence."
        )
    confidence = said.get("confidence")
    sure = (
        f" (confidence {confidence:.2f})"
        if isinstance(confidence, int | float) and 0 <= confidence <= 1
        else ""
    )
    return Reading(prediction, note=evidence + sure)


def _located(question: Question, source: Image, ask: Callable[[Request], Reply]) -> list[list[float]] | None:
    """The choices' places. For this the reader sees the source, and neither the question nor the drawing."""
    prompt = _LOCATE.format(labels=", ".join(choice.label for choice in question.choices))
    said = object_in(ask(Request("", [UserMessage([to_send(source), prompt])])).text, "points")
    places = value_of(said.get("points"), "points")
    return places if places and len(places) == len(question.choices) else None


def object_in(text: str, key: str) -> dict[str, Any]:
    """The first JSON object with this key in a reply, whatever is written around it; else an empty one."""
    start = -1
    for _ in range(_MOST_OBJECTS):
        if (start := text.find("{", start + 1)) < 0:
            break
        try:
            value = json.JSONDecoder(strict=False).raw_decode(text, start)[0]
        except (ValueError, RecursionError):
            continue
        if key in value:
            # Half surrogates can be written in JSON, and cannot be saved.
            return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return {}
