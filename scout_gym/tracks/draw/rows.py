"""One line of a benchmark's `data.jsonl`, and the question that it becomes."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from scout_gym.errors import ScoutError, did_you_mean
from scout_gym.tracks.draw.images import read_image
from scout_gym.tracks.draw.metrics import ALIASES, METRICS, UNVERIFIED
from scout_gym.tracks.draw.protocols import Protocol
from scout_gym.tracks.draw.question import LETTERS, Choice, Media, Question, canonical, digest_of
from scout_gym.tracks.draw.written import FORMS, value_of

ROW_SCHEMA = "genbench.v1"
_Fraction = Annotated[float, Field(ge=0, le=1)]
_Name = Annotated[str, Field(min_length=1)]


class _Lenient(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class TaskConfig(_Lenient):
    """A task in `benchmark.yaml`."""

    protocol: str | None = None
    prompt_variant: str | None = None
    protocol_config: dict[str, Any] | None = None
    metric: str | None = None
    metric_config: dict[str, Any] | None = None


class _RowFile(_Lenient):
    path: _Name
    role: str | None = None
    label: str | None = None


class _RowChoice(_Lenient):
    label: str | bool | None = None
    text: str | bool | None = None
    media: _RowFile | None = None


class _RowInput(_Lenient):
    type: Literal["image", "multi_image", "video_frames"]
    media: Annotated[list[_RowFile], Field(min_length=1)]


class _RowEvaluation(_Lenient):
    metric: str | None = None
    metric_config: dict[str, Any] | None = None
    mask_path: str | None = None
    coordinates: list[tuple[_Fraction, _Fraction]] | None = None


class Row(_Lenient):
    schema_version: Literal["genbench.v1"]
    id: _Name
    task: _Name
    question: _Name
    answer: Any
    input: _RowInput
    evaluation: _RowEvaluation
    choices: list[_RowChoice | str] | None = None
    capability: str | None = None
    metadata: dict[str, Any] | None = None


def question_of(row: Row, root: Path, entry: TaskConfig, protocol: Protocol | None) -> Question:
    """Raises ScoutError with a phrase."""
    metric = _metric(row.evaluation.metric or entry.metric or (protocol.metric if protocol else None))
    config = (entry.metric_config or {}) | (row.evaluation.metric_config or {})
    for key in ("success_dfd", "success_precision", "distance_threshold"):
        if not isinstance(config.get(key, 0), int | float):
            raise ScoutError(f"metric_config.{key} must be a number")
    given = [_RowChoice(text=choice) if isinstance(choice, str) else choice for choice in row.choices or []]
    choices = _choices(given) or _implied_choices(row, entry, protocol)
    sources, options = _pictures(row, given, choices)
    if options and not choices:
        choices = tuple(Choice(file.label or letter) for file, letter in zip(options, LETTERS, strict=False))
    mask = row.evaluation.mask_path or (row.answer.get("path") if isinstance(row.answer, dict) else None)
    files = [[inside(root, file.path) for file in group] for group in (sources, options)]
    target = inside(root, str(mask)) if mask else None
    if target in files[0] + files[1]:
        raise ScoutError("the target mask is among the input's media, which the model would see")
    chance = (row.metadata or {}).get("chance")
    if not (isinstance(chance, float) and 0 <= chance <= 1):
        chance = 1 / len(choices) if choices else None
    sizes = [_size(path) for path in (*files[0], *files[1], target)]
    question = Question(
        id=row.id,
        task=row.task,
        level=row.capability,
        text=row.question,
        answer=_answer(row.answer, metric, choices, target is not None),
        choices=choices,
        metric=metric,
        metric_config=config,
        places=row.evaluation.coordinates or (),
        has_options=bool(options),
        chance=chance,
        digest=digest_of([row.model_dump(exclude_defaults=True), metric, repr(config), sizes]),
        load=partial(_media, files[0], files[1], target),
    )
    if protocol:
        try:
            protocol.check(question)
        except ScoutError as cause:
            raise ScoutError(f"the protocol {protocol.name} does not fit: {cause}") from None
    return question


def _metric(name: str | None) -> str:
    if not name:
        raise ScoutError("evaluation.metric is missing")
    metric = ALIASES.get(name.strip().lower(), name.strip().lower())
    if metric not in (*METRICS, UNVERIFIED):
        advice = did_you_mean(metric, METRICS) + f" The metrics are {', '.join(METRICS)} and {UNVERIFIED}"
        raise ScoutError(f"the metric {name!r} is unknown.{advice}")
    return metric


def _choices(given: Sequence[_RowChoice]) -> tuple[Choice, ...]:
    if len(given) > len(LETTERS):
        raise ScoutError(f"it has more than {len(LETTERS)} choices")
    choices = tuple(
        Choice(
            letter if choice.label in (None, "") else str(choice.label),
            "" if choice.text is None else str(choice.text),
        )
        for choice, letter in zip(given, LETTERS, strict=False)
    )
    if len({canonical(choice.label) for choice in choices}) < len(choices):
        raise ScoutError("two of its choices have one label")
    return choices


def _implied_choices(row: Row, entry: TaskConfig, protocol: Protocol | None) -> tuple[Choice, ...]:
    """ProVisE leaves out the choices where its protocol fixes them."""
    name, labels = protocol and protocol.name, list[str]()
    if isinstance(row.answer, bool) or name == "binary" or entry.prompt_variant == "true_false_top":
        labels = ["true", "false"]
    elif entry.prompt_variant == "numeric_hstrip_12":
        labels = [str(number) for number in range(1, 13)]
    elif name in ("depth", "label"):
        labels = list("AB" if name == "depth" else "ABCD")
    return tuple(map(Choice, labels))


def _pictures(
    row: Row, given: Sequence[_RowChoice], choices: Sequence[Choice]
) -> tuple[list[_RowFile], list[_RowFile]]:
    """The sources, the primary first; and the options, in the order of the choices."""
    sources = sorted((f for f in row.input.media if f.role != "option"), key=lambda f: f.role != "primary")
    options = [choice.media for choice in given if choice.media]
    if not options:
        ranks = {choice.label: rank for rank, choice in enumerate(choices)}
        options = [file for file in row.input.media if file.role == "option"]
        options.sort(key=lambda file: ranks.get(canonical(file.label, choices), 0))
    if not sources:
        raise ScoutError("input.media has only options, and no picture to ask about")
    if options and choices and len(options) != len(choices):
        raise ScoutError(f"it has {len(choices)} choices, and pictures for {len(options)}")
    return sources, options


def _answer(answer: Any, metric: str, choices: Sequence[Choice], has_mask: bool) -> Any:
    if metric == UNVERIFIED:
        return None
    kind = METRICS[metric].kinds[0]
    if has_mask and (kind == "mask" or metric == "point_in_mask"):
        return None
    if kind == "mask":
        raise ScoutError(f"the metric {metric} needs evaluation.mask_path")
    kind = "box" if metric == "point_in_mask" else kind
    value = value_of(answer, kind, choices)
    if value is None:
        wanted = (
            f"one of {', '.join(c.label for c in choices)}" if kind == "label" and choices else FORMS[kind]
        )
        other = ", unless there is an evaluation.mask_path" * (metric == "point_in_mask")
        raise ScoutError(f"the answer {answer!r:.60} must be {wanted}{other}")
    return value


def inside(root: Path, name: str) -> Path:
    """A benchmark's pictures are sent to a provider, so it may name none outside its own folder."""
    folder = Path(os.path.normpath(root.absolute()))
    path = Path(os.path.normpath(folder / name.replace("\\", "/")))
    if "\0" in name or not path.is_relative_to(folder):
        raise ScoutError(f"the path {name!r:.200} is outside benchmark_root, {root}")
    return path


def _size(path: Path | None) -> int | None:
    """So that a run notices most changes to a picture, without reading them all."""
    try:
        return path.stat().st_size if path else None
    except (OSError, ValueError):
        return None


def _media(sources: Sequence[Path], options: Sequence[Path], mask: Path | None) -> Media:
    target = None
    if mask:
        levels = read_image(mask).max(axis=2)
        target = levels > levels.max() // 2  # Masks are saved with 1 or with 255.
    return Media(list(map(read_image, sources)), list(map(read_image, options)), target)
