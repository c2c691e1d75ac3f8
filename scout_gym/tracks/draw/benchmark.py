"""Users' benchmarks, in ProVisE's form: a `benchmark.yaml` that points to a `data.jsonl`."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from scout_gym._files import field_at, numbered_lines, read_bytes
from scout_gym.errors import ScoutError, unknown_keys
from scout_gym.tracks.draw.frozen import FROZEN, read_frozen
from scout_gym.tracks.draw.protocols import Protocol
from scout_gym.tracks.draw.question import Question
from scout_gym.tracks.draw.row_forms import standard
from scout_gym.tracks.draw.rows import question_of
from scout_gym.tracks.draw.settings import SCHEMA, BenchmarkConfig, InputConfig, TaskConfig, fault_in
from scout_gym.tracks.draw.task_protocol import PIPELINE, protocol_in

MANIFEST = "benchmark.yaml"
_FILES = (
    MANIFEST,
    "benchmark.yml",
    "provise.yaml",
    "provise.yml",
    "data.jsonl",
    "*.jsonl",
    "normalized/*.jsonl",
)
"""Looked for in a folder, in this order."""
_MOST_FAULTS = 5


@dataclass(frozen=True)
class Benchmark:
    """A task that is in neither `protocols` nor `disabled` has yet to be given a protocol."""

    name: str
    questions: Sequence[Question]
    protocols: Mapping[str, Protocol]
    disabled: Mapping[str, str] = field(default_factory=dict)
    """Why the builder found no protocol."""
    frozen_file: Path | None = None
    unused: Sequence[str] = ()
    """The settings in its files that have no effect."""


def read_benchmark(
    path: Path, frozen_file: Path | None = None, defaults: Mapping[str, Protocol] | None = None
) -> Benchmark:
    """`path` is the YAML file, its folder, or a JSONL file alone.

    A task with no protocol takes the one that `defaults` has for its name, if that fits its rows.
    """
    if path.is_dir():
        path = next((file for name in _FILES for file in sorted(path.glob(name))), path / MANIFEST)
    unused: set[str] = set()
    is_data = path.suffix.lower() == ".jsonl"
    manifest = BenchmarkConfig(data_file=path.name) if is_data else _read_manifest(path, unused)
    # ProVisE's own files give these from the root of its repository, wherever they have been copied to.
    data = Path(manifest.data_file.replace("\\", "/")).expanduser()
    data = next(filter(Path.is_file, (path.parent / data, data, path.parent / data.name)), path.parent / data)
    root = Path((manifest.benchmark_root or ".").replace("\\", "/")).expanduser()
    root = next(filter(Path.is_dir, (path.parent / root, root)), data.parent)

    entries = {task: entry for task, entry in (manifest.tasks or {}).items() if entry}
    frozen_file = frozen_file or path.parent / FROZEN
    frozen, protocols = read_frozen(frozen_file), dict[str, Protocol]()
    for task, entry in entries.items():
        if entry.protocol == PIPELINE and task in frozen and frozen[task].protocol:
            continue  # Version 0.1 read no pipelines, and had such a task built.
        try:
            if found := protocol_in(entry, f"tasks.{task}.", unused):
                protocols[task] = found
        except ScoutError as cause:
            raise ScoutError(f"{path}: {cause}") from None
    frozen = {task: built for task, built in frozen.items() if task not in protocols}
    protocols |= {task: built.protocol for task, built in frozen.items() if built.protocol}
    disabled = {task: built.reason for task, built in frozen.items() if not built.protocol}
    rows = _DataRows(data, root, entries, unused)
    for task, protocol in (defaults or {}).items():
        if task not in {*protocols, *disabled} and rows.fit(task, protocol):
            protocols[task] = protocol
    questions = rows.questions(protocols)
    try:
        unused |= set(unknown_keys(entries, {question.task for question in questions}, "tasks."))
    except ScoutError as cause:
        raise ScoutError(f"{path}: {cause}") from None
    name = manifest.benchmark or manifest.name or path.resolve().parent.name
    return Benchmark(name, questions, protocols, disabled, frozen_file, sorted(unused))


def _read_manifest(path: Path, unused: set[str]) -> BenchmarkConfig:
    source = read_bytes(path)
    try:
        manifest = BenchmarkConfig.model_validate(given := yaml.safe_load(source))
        unused |= set(unknown_keys(given, BenchmarkConfig.model_fields))
        for task, entry in (given.get("tasks") or {}).items():
            unused |= set(unknown_keys(entry or {}, TaskConfig.model_fields, f"tasks.{task}."))
            shown = field_at(entry, "input") or {}
            unused |= set(unknown_keys(shown, InputConfig.model_fields, f"tasks.{task}.input."))
    except ValidationError as cause:
        raise ScoutError(f"{path}: {fault_in(cause)}.") from None
    except ScoutError as cause:
        raise ScoutError(f"{path}: {cause}") from None
    except (yaml.YAMLError, RecursionError) as cause:
        mark = getattr(cause, "problem_mark", None)
        line = f", line {mark.line + 1}," if mark else ""
        raise ScoutError(f"{path}{line} is not valid YAML: {getattr(cause, 'problem', cause)}.") from None
    if manifest.schema_version != SCHEMA:
        raise ScoutError(f"{path} has schema_version {manifest.schema_version!r}, and only {SCHEMA} is read.")
    return manifest


class _DataRows:
    """The lines of a data file, each with the task that it belongs to."""

    def __init__(self, data: Path, root: Path, entries: Mapping[str, TaskConfig], unused: set[str]) -> None:
        self._data, self._entries, self._unused = data, entries, unused
        self._rows: dict[int, Any] = {}
        self._faults: dict[int, str] = {}
        for number, line in numbered_lines(data):
            try:
                self._rows[number] = row = json.loads(line)
            except (ValueError, RecursionError) as cause:
                self._faults[number] = f"it is not valid JSON ({getattr(cause, 'msg', 'too large')})"
                continue
            for task, entry in entries.items():
                if str(field_at(row, entry.task_field)) == (entry.task_value or task):
                    self._rows[number] = row | {"task": task}
        self._root = _with_pictures(root, next(iter(self._rows.values()), None))

    def fit(self, task: str, protocol: Protocol) -> bool:
        rows = [row for row in self._rows.values() if field_at(row, "task") == task]
        try:
            return bool([self._question(row, {task: protocol}) for row in rows])
        except ScoutError:
            return False

    def questions(self, protocols: Mapping[str, Protocol]) -> list[Question]:
        questions, pictures, faults = [], [], dict(self._faults)
        lines: dict[str, int] = {}
        for number, row in self._rows.items():
            try:
                question, picture = self._question(row, protocols)
                if lines.setdefault(question.id, number) != number:
                    raise ScoutError(f"the id {question.id!r} is also on line {lines[question.id]}")
            except ScoutError as cause:
                faults[number] = str(cause)
            else:
                questions.append(question)
                pictures.append(picture)
        if faults:
            told = [
                f"{self._data}, line {n}: {why}{'.' * (why[-1] != '?')}" for n, why in sorted(faults.items())
            ]
            more = [f"And {len(told) - _MOST_FAULTS} more lines."] * (len(told) > _MOST_FAULTS)
            raise ScoutError("\n".join(told[:_MOST_FAULTS] + more))
        if not questions:
            raise ScoutError(f"{self._data} has no rows.")
        if not any(map(os.path.isfile, pictures)):  # Or every question would be scored as a failure.
            raise ScoutError(
                f"The pictures of {self._data} are missing, such as {pictures[0]}. "
                f"Set benchmark_root in {MANIFEST} to the folder that their paths start from."
            )
        return questions

    def _question(self, row: Any, protocols: Mapping[str, Protocol]) -> tuple[Question, Path]:
        task = str(field_at(row, "task"))
        try:
            return question_of(
                row, self._root, self._entries.get(task, TaskConfig()), protocols.get(task), self._unused
            )
        except ValidationError as cause:
            raise ScoutError(fault_in(cause)) from None


def _with_pictures(root: Path, row: Any) -> Path:
    """`root`, or its `assets` folder if that is where this row's picture is."""
    media = field_at(standard(row, None), "input", "media")
    name = str(field_at(media[0], "path")) if isinstance(media, list) and media else ""
    moved = os.path.lexists(root / "assets" / name) and not os.path.lexists(root / name)
    return root / "assets" if moved else root
