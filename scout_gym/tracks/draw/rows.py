"""One line of a benchmark's `data.jsonl`, and the question that it becomes."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from scout_gym.errors import ScoutError, did_you_mean, unknown_keys
from scout_gym.tracks.draw import row_forms
from scout_gym.tracks.draw.images import BadImage, read_image, size_of
from scout_gym.tracks.draw.measurements import CENTIMETRES
from scout_gym.tracks.draw.metrics import ALIASES, METRICS, UNVERIFIED
from scout_gym.tracks.draw.protocols import Protocol
from scout_gym.tracks.draw.question import LETTERS, Choice, Media, Question, canonical, digest_of
from scout_gym.tracks.draw.settings import (
    PROTOCOL_METRIC_SETTINGS,
    InputConfig,
    Lenient,
    MetricConfig,
    TaskConfig,
    checked_metric_config,
)
from scout_gym.tracks.draw.written import FORMS, numbers_in, value_of
from scout_gym.tracks.folder import Json

ROW_SCHEMA = "genbench.v1"
_Fraction = Annotated[float, Field(ge=0, le=1)]
_Name = Annotated[str, Field(min_length=1)]
_PLACES = TypeAdapter(list[tuple[_Fraction, _Fraction]])
_OUR_EXPORT = re.compile(r"scout80-draw|.+-draw--?\d+")
_OLD_PREFIX = re.compile(r"^(\./)?(benchmarks_full|benchmarks|subbenchmarks)/")
_TRUE_FALSE = {"true_false_top", "true_false"}
_OTHER_ANSWERS = "evaluation.bbox evaluation.point evaluation.trajectory target.bbox"


class _RowFile(Lenient):
    path: _Name
    role: str | None = None
    label: str | None = None


class _RowChoice(Lenient):
    label: str | bool | None = None
    text: str | bool | None = None
    media: _RowFile | None = None


class _RowInput(Lenient):
    type: Literal["image", "multi_image", "video_frames"]
    media: Annotated[list[_RowFile], Field(min_length=1)]


class _RowEvaluation(Lenient):
    metric: str | None = None
    metric_config: dict[str, Any] | None = None
    mask_path: str | None = None
    coordinates: list[tuple[_Fraction, _Fraction]] | None = None


class _Row(Lenient):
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


def question_of(
    line: Any, root: Path, entry: TaskConfig, protocol: Protocol | None, unused: set[str]
) -> tuple[Question, Path]:
    """With its first picture. Settings that have no effect join `unused`. Raises ScoutError with a phrase."""
    line = row_forms.standard(written := line, protocol.name if protocol else None)
    if isinstance(line, dict):
        unknown_keys(line, _Row.model_fields)
    row = _Row.model_validate(line)
    unknown_keys(line["evaluation"], _RowEvaluation.model_fields, "evaluation.")
    mask = row.evaluation.mask_path or row_forms.first_of(row.answer, "path")
    mask = mask if isinstance(mask, str) else None
    metric = _metric(row.evaluation.metric or entry.metric or (protocol.metric if protocol else None))
    metric = metric if entry.formal_evaluation else UNVERIFIED
    given = [_RowChoice(text=choice) if isinstance(choice, str) else choice for choice in row.choices or []]
    choices = _choices(given) or _implied_choices(row, entry, protocol)
    sources, options = _pictures(row, given, choices, entry.input or InputConfig())
    if options and not choices:
        choices = tuple(Choice(file.label or letter) for file, letter in zip(options, LETTERS, strict=False))
    files = [[inside(root, file.path) for file in group] for group in (sources, options)]
    target = inside(root, mask) if mask else None
    if target in files[0] + files[1]:
        raise ScoutError("the target mask is among the input's media, which the model would see")
    chance = (row.metadata or {}).get("chance")
    if not (isinstance(chance, float) and 0 <= chance <= 1):
        chance = 1 / len(choices) if choices else None
    picture_size = partial(size_of, files[0][0])
    if metric == "point_in_mask" and not target:
        metric, line = _without_mask(line)
    config = _settings(metric, row, entry, unused)
    try:
        answer = (
            None if target and _takes_mask(metric) else _answer(line, metric, config, choices, picture_size)
        )
    except BadImage as cause:
        raise ScoutError(f"its answer is in pixels, and {cause}") from None
    places = row.evaluation.coordinates
    if not places and protocol and protocol.graph and "places" in protocol.graph.needs:
        places = _PLACES.validate_python(row_forms.coordinates_of(line) or [])
    own = bool(_OUR_EXPORT.fullmatch(str(line.get("benchmark"))))
    sizes = [_size(path) for path in (*files[0], *files[1], target)]
    elsewhere = bool(row_forms.first_of(line, _OTHER_ANSWERS))
    stated = (entry.metric_config or {}) | (row.evaluation.metric_config or {})
    question = Question(
        id=row.id,
        task=row.task,
        level=row.capability,
        text=row.question,
        answer=answer,
        choices=choices,
        metric=metric,
        metric_config=config,
        places=places or (),
        has_options=bool(options),
        chance=chance,
        own=own,
        digest=digest_of([_identity(written, row), metric, repr(stated), sizes, *[answer] * elsewhere]),
        load=partial(_media, files[0], files[1], target, any_level=not own and metric != "mask_precision"),
    )
    if protocol and protocol.placeholders():
        question = replace(question, fields=row_forms.prompt_fields(written, question, len(sources)))
    if protocol:
        try:
            protocol.check(question, may_locate=True)
        except ScoutError as cause:
            raise ScoutError(f"the protocol {protocol.name} does not fit: {cause}") from None
    return question, files[0][0]


def _metric(name: str | None) -> str:
    if not name:
        raise ScoutError("evaluation.metric is missing")
    metric = re.sub("[- ]", "_", name.strip().lower())
    metric = ALIASES.get(metric, metric)
    if metric not in (*METRICS, UNVERIFIED):
        advice = did_you_mean(metric, METRICS) + f" The metrics are {', '.join(METRICS)} and {UNVERIFIED}"
        raise ScoutError(f"the metric {name!r} is unknown.{advice}")
    return metric


def _identity(written: Json, row: _Row) -> Json:
    """Runs resume by it, so a row that needs no other form is taken as it was written."""
    with suppress(ValidationError):
        row = _Row.model_validate(written)
    return row.model_dump(exclude_defaults=True)


def _without_mask(line: Json) -> tuple[str, Json]:
    """`point_in_mask` falls back on a box, and failing that on the distance to a point."""
    answer = row_forms.first_of(line, "evaluation.bbox target.bbox metadata.bbox answer")
    return "point_distance" if len(numbers_in(answer)) == 2 else "point_in_mask", line | {"answer": answer}


def _takes_mask(metric: str) -> bool:
    return metric in ("point_in_mask", "mask_precision", "mask_iou")


def _settings(metric: str, row: _Row, entry: TaskConfig, unused: set[str]) -> dict[str, Any]:
    """The row's own come before its task's."""
    given = (entry.metric_config or {}) | (row.evaluation.metric_config or {})
    unknown_keys(given, MetricConfig.model_fields, "metric_config.")
    read = METRICS[metric].settings if metric in METRICS else ()
    unused |= {f"metric_config.{key} with the metric {metric}" for key in given if key not in read}
    inherited = {
        key: value for key, value in (entry.protocol_config or {}).items() if key in PROTOCOL_METRIC_SETTINGS
    }
    return {key: value for key, value in checked_metric_config(inherited | given).items() if key in read}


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


def _implied_choices(row: _Row, entry: TaskConfig, protocol: Protocol | None) -> tuple[Choice, ...]:
    """ProVisE leaves out the choices where its protocol fixes them."""
    name, labels = protocol and protocol.name, list[str]()
    stated = (entry.protocol_config or {}).get("labels") if name in ("label", "label_slots") else None
    if isinstance(stated, list):
        labels = list(map(str, stated))
    elif span := re.fullmatch("A-([B-Z])", str(stated).upper()):
        labels = list(LETTERS[: LETTERS.index(span[1]) + 1])
    elif (
        isinstance(row.answer, bool) or name == "binary" or {entry.prompt_variant, str(stated)} & _TRUE_FALSE
    ):
        labels = ["true", "false"]
    elif name == "label_slots" or entry.prompt_variant == "numeric_hstrip_12":
        labels = [str(number) for number in range(1, 13)]
    elif name in ("depth", "label"):
        labels = list("AB" if name == "depth" else "ABCD")
    return tuple(map(Choice, labels))


def _pictures(
    row: _Row, given: Sequence[_RowChoice], choices: Sequence[Choice], shown: InputConfig
) -> tuple[list[_RowFile], list[_RowFile]]:
    """The sources, the primary first; and the options, in the order of the choices."""
    sources = sorted((f for f in row.input.media if f.role != "option"), key=lambda f: f.role != "primary")
    for key, wanted in (("role", shown.media_roles), ("label", shown.media_labels)):
        sources = [file for file in sources if getattr(file, key) in wanted] or sources
    sources = sources[:1] if shown.mode == "single" else sources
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


def _answer(
    line: Json,
    metric: str,
    config: Mapping[str, Any],
    choices: Sequence[Choice],
    size: Callable[[], Sequence[int]],
) -> Any:
    if metric == UNVERIFIED:
        return None
    kind, answer = "box" if metric == "point_in_mask" else METRICS[metric].kinds[0], line["answer"]
    if kind == "mask":
        raise ScoutError(f"the metric {metric} needs evaluation.mask_path")
    value: Any
    if kind == "measurement":
        value = row_forms.measurement_of(line, config)
        if value and metric == "qspatial_ratio" and value["unit"] not in ("", *CENTIMETRES):
            raise ScoutError(f"the unit {value['unit']!r:.60} is not one of mm, cm, m, in and ft")
    elif kind == "count" and (count := value_of(answer, kind)) is not None:
        value = count
    elif kind == "label" or (kind == "count" and choices):
        value = row_forms.label_of(answer, choices)
    else:
        value = None if kind == "count" else row_forms.geometry_of(line, kind, size)
    if value is None:
        wanted = (
            f"one of {', '.join(c.label for c in choices)}" if kind == "label" and choices else FORMS[kind]
        )
        wanted += " or in pixels of the picture" * (kind in ("point", "box", "path"))
        other = ", unless there is an evaluation.mask_path" * (metric == "point_in_mask")
        raise ScoutError(f"the answer {answer!r:.60} must be {wanted}{other}")
    return value


def inside(root: Path, name: str) -> Path:
    """A benchmark's pictures are sent to a provider, so it may name none outside its own folder."""
    folder = Path(os.path.normpath(root.absolute()))
    path = Path(os.path.normpath(folder / name.replace("\\", "/")))
    if "\0" in name or not path.is_relative_to(folder):
        raise ScoutError(f"the path {name!r:.200} is outside benchmark_root, {root}")
    if _OLD_PREFIX.match(name) and not os.path.lexists(path):
        return inside(root, _OLD_PREFIX.sub("", name))
    return path


def _size(path: Path | None) -> int | None:
    """So that a run notices most changes to a picture, without reading them all."""
    try:
        return path.stat().st_size if path else None
    except (OSError, ValueError):
        return None


def _media(sources: Sequence[Path], options: Sequence[Path], mask: Path | None, any_level: bool) -> Media:
    target = None
    if mask:
        levels = read_image(mask).max(axis=2)
        target = levels > (0 if any_level else levels.max() // 2)  # Masks are saved with 1 or with 255.
    return Media(list(map(read_image, sources)), list(map(read_image, options)), target)
