"""The other places and shapes in which ProVisE accepts the parts of a row, brought to one form."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from scout_gym._files import field_at
from scout_gym.tracks.draw.images import SUFFIXES
from scout_gym.tracks.draw.measurements import measurement_in
from scout_gym.tracks.draw.question import Choice, Question, canonical
from scout_gym.tracks.draw.written import form_of, numbers_in, value_of
from scout_gym.tracks.folder import Json

_LETTER = re.compile(r"\(?([A-Z])[).:]\s+(?=\S)")
_BEYOND = 0.5  # Of the picture. A place may be a little outside it; one farther off is in other units.
_GEOMETRY = {
    "box": ("evaluation.bbox target.bbox", "bbox box value"),
    "point": ("evaluation.point", "points point value"),
    "path": ("evaluation.trajectory", "points path polyline trajectory value"),
}
"""By kind: the places in a row that come before `answer`, and the keys that an object may have it under."""


def first_of(row: Any, places: str) -> Any:
    """The first of these dotted paths that has a value."""
    values = (field_at(row, *place.split(".")) for place in places.split())
    return next((value for value in values if value not in (None, "", [])), None)


def standard(row: Any, protocol: str | None) -> Any:
    """With `input.media`, `choices` and `evaluation.mask_path` in the form of the schema's examples."""
    if not isinstance(row, dict):
        return row
    row = dict(row)
    if media := first_of(row, "input.media input.images image_path"):
        files = [_file(each) for each in (media if isinstance(media, list) else [media])]
        row["input"] = {"type": field_at(row, "input", "type") or "image", "media": files}
    if isinstance(choices := first_of(row, "choices options"), list):
        row["choices"] = [_choice(choice, protocol) for choice in choices]
    if protocol == "state" and media:
        files += _candidates_beside(row, files)
    if isinstance(row.get("evaluation"), dict) and not row["evaluation"].get("mask_path"):
        elsewhere = "evaluation.target_path target.mask_path" + " metadata.mask" * (protocol == "mask")
        if mask := first_of(row, elsewhere + " answer" * (row.get("answer_type") == "mask")):
            row["evaluation"] = row["evaluation"] | {"mask_path": field_at(mask, "path") or mask}
    return row


def _file(given: Any) -> Any:
    if isinstance(given, dict) and isinstance(given.get("media"), dict) and "path" not in given:
        return given | given["media"]
    return {"path": given} if isinstance(given, str) else given


def _candidates_beside(row: Json, files: Sequence[Any]) -> list[Json]:
    """`metadata.file_names` lists a source, and then its candidates, all in one folder."""
    names, source = field_at(row, "metadata", "file_names"), field_at(files[0], "path")
    pictured = isinstance(row.get("choices"), list) and any(
        field_at(each, "media") for each in row["choices"]
    )
    if pictured or len(files) > 1 or not isinstance(names, list):
        return []
    return [
        {"path": str(PurePosixPath(str(source)).parent / str(name)), "role": "option"} for name in names[1:]
    ]


def _choice(given: Any, protocol: str | None) -> Any:
    if isinstance(given, dict):
        media = {"media": _file(given["media"])} if given.get("media") else {}
        return {"text": given.get("value")} | given | media
    if isinstance(given, str) and protocol == "state" and given.lower().endswith(SUFFIXES):
        return {"media": {"path": given}}
    if isinstance(given, str) and (letter := _LETTER.match(given)):
        return {"label": letter[1], "text": given[letter.end() :]}
    return given


def coordinates_of(row: Json) -> Any:
    """Those that a row keeps among its metadata, which may itself be JSON in a string."""
    for holder in (row.get("metadata"), row.get("metadata_json"), field_at(row, "metadata", "metadata_json")):
        with suppress(ValueError):
            if found := field_at(json.loads(holder) if isinstance(holder, str) else holder, "coordinates"):
                return found
    return None


def prompt_fields(row: Json, question: Question, pictures: int) -> dict[str, str]:
    """What a `prompt` may name, in ProVisE's spelling of each. The row's metadata comes first."""
    given, choices, start = first_of(row, "choices options") or [], question.choices, question.start
    listed = ", ".join(
        each if isinstance(each, str) else ". ".join(filter(None, (field_at(each, "label") and label, text)))
        for each, (label, text) in zip(given, choices, strict=False)
    )
    metadata = row.get("metadata") or {}
    fields = {
        **dict.fromkeys(("question", "human_instruction_text", "caption"), question.text),
        **dict.fromkeys(("choices", "choices_text"), listed),
        **dict.fromkeys(("subj", "obj"), ""),
        "id": question.id,
        "category": metadata.get("category_name", "object"),
        "n_images": pictures,
        "start_point": f"({start[0]:.3f}, {start[1]:.3f})" if start else "",
        "label_count": len(choices),
        "label_list": ", ".join(choice.label for choice in choices),
        "label_slots": "; ".join(f"slot {number}={choice}" for number, choice in enumerate(choices, 1)),
        "answer_format": form_of(question),
    }
    return {name: str(value) for name, value in (fields | metadata).items()}


def label_of(answer: Any, choices: Sequence[Choice]) -> str | None:
    """A choice by its label, its text or its place from 0; without choices, the words themselves."""
    answer = first_of(answer, "label value prediction") if isinstance(answer, dict) else answer
    words = (
        answer[letter.end() :] if isinstance(answer, str) and (letter := _LETTER.match(answer)) else answer
    )
    if not choices:
        return value_of(words, "label")
    labels = [choice.label for choice in choices]
    if found := value_of(answer, "label", choices) or value_of(words, "label", choices):
        return found
    if str(answer) in ("0", "1") and set(map(canonical, labels)) == {"true", "false"}:
        return canonical(str(answer) == "1", choices)
    if type(answer) is int and 0 <= answer < len(labels):
        return labels[answer]
    named = set(re.findall(r"\b[A-Z]\b", str(answer))) & set(labels)  # As in "Point B".
    return named.pop() if len(named) == 1 else None


def geometry_of(row: Json, kind: str, picture_size: Callable[[], Sequence[int]]) -> Any:
    """A point, a box or a path, in fractions. It is in pixels if any of its numbers is over 1."""
    places, keys = _GEOMETRY[kind]
    given = first_of(row, f"{places} answer")
    numbers = numbers_in(first_of(given, keys) if isinstance(given, dict) else given)
    if not numbers or len(numbers) % 2 or (kind == "box" and len(numbers) != 4):
        return None
    points = np.reshape(numbers, (-1, 2))
    if points.max() > 1:
        sides = (f"metadata.{side} evaluation.{side} metadata.image_{side}" for side in ("width", "height"))
        size = numbers_in([first_of(row, places) for places in sides]) if kind != "path" else []
        points = points / (size if len(size) == 2 and min(size) > 0 else picture_size())
    if not -_BEYOND <= points.min() <= points.max() <= 1 + _BEYOND:
        return None
    if kind == "box":
        return np.sort(points, axis=0).ravel().tolist()
    return points[0].tolist() if kind == "point" else points.tolist()


def measurement_of(row: Json, config: Mapping[str, Any]) -> Json | None:
    """The answer, with the unit that the row or its task gives it if it has none of its own."""
    if not (found := measurement_in(row.get("answer"))):
        return None
    stated = field_at(row, "metadata", config.get("unit_field", "answer_unit")) or field_at(
        row, "evaluation", "unit"
    )
    unit = field_at(row, "answer", "unit") or found["unit"] or stated or config.get("ground_truth_unit") or ""
    return found | {"unit": str(unit).strip().lower()}
