"""Users' benchmarks, in ProVisE's form: a `benchmark.yaml` that points to a `data.jsonl`."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from scout_gym._files import numbered_lines, read_bytes
from scout_gym.errors import ScoutError, did_you_mean
from scout_gym.tracks.draw.frozen import FROZEN, read_frozen
from scout_gym.tracks.draw.protocols import Protocol, pool
from scout_gym.tracks.draw.question import Question
from scout_gym.tracks.draw.rows import Row, TaskConfig, inside, question_of

MANIFEST, SCHEMA = "benchmark.yaml", "provise.benchmark.v1"
PUBLISHED_NAMES = {
    "instance_marker_count": "count",
    "dense_depth_ab": "depth",
    "direction_grid": "direction",
    "binary_color_presence": "binary",
    "label_code": "label",
    "agentic_point_marker": "point",
    "region_mask": "mask",
    "state_similarity": "state",
    "trajectory": "path",
    "agentic_vlm_protocol": "fallback",
    "generic_vlm_fallback": "fallback",
}
_FOREIGN = "agentic_parser_ops_protocol"  # Its graph is of ProVisE's own operators, so ours must be built.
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


class _BenchmarkConfig(BaseModel):
    schema_version: str = SCHEMA
    benchmark: str | None = None
    data_file: str = "data.jsonl"
    benchmark_root: str | None = None
    tasks: dict[str, TaskConfig | None] | None = None


def read_benchmark(path: Path, frozen_file: Path | None = None) -> Benchmark:
    """`path` is the YAML file, its folder, or a JSONL file alone. No picture is opened yet."""
    if path.is_dir():
        path = path / (
            MANIFEST if (path / MANIFEST).exists() or not (path / "data.jsonl").exists() else "data.jsonl"
        )
    manifest = (
        _BenchmarkConfig(data_file=path.name) if path.suffix.lower() == ".jsonl" else _read_manifest(path)
    )
    # ProVisE's own files give these from the root of its repository, wherever they have been copied to.
    data = Path(manifest.data_file.replace("\\", "/"))
    data = next(filter(Path.is_file, (path.parent / data, data, path.parent / data.name)), path.parent / data)
    root = Path((manifest.benchmark_root or ".").replace("\\", "/"))
    root = next(filter(Path.is_dir, (path.parent / root, root)), data.parent)

    entries = {task: entry for task, entry in (manifest.tasks or {}).items() if entry}
    protocols = {task: found for task, entry in entries.items() if (found := _named(entry, task, path))}
    frozen_file = frozen_file or path.parent / FROZEN
    frozen = {task: built for task, built in read_frozen(frozen_file).items() if task not in protocols}
    protocols |= {task: built.protocol for task, built in frozen.items() if built.protocol}
    disabled = {task: built.reason for task, built in frozen.items() if not built.protocol}
    questions = _read_rows(data, root, entries, protocols)
    return Benchmark(
        manifest.benchmark or path.resolve().parent.name, questions, protocols, disabled, frozen_file
    )


def _read_manifest(path: Path) -> _BenchmarkConfig:
    try:
        manifest = _BenchmarkConfig.model_validate(yaml.safe_load(read_bytes(path)))
    except ValidationError as cause:
        raise ScoutError(f"{path}: {_fault(cause)}.") from None
    except (yaml.YAMLError, RecursionError) as cause:
        mark = getattr(cause, "problem_mark", None)
        line = f", line {mark.line + 1}," if mark else ""
        raise ScoutError(f"{path}{line} is not valid YAML: {getattr(cause, 'problem', cause)}.") from None
    if manifest.schema_version != SCHEMA:
        raise ScoutError(f"{path} has schema_version {manifest.schema_version!r}, and only {SCHEMA} is read.")
    return manifest


def _named(entry: TaskConfig, task: str, path: Path) -> Protocol | None:
    if entry.protocol in (None, _FOREIGN):
        return None
    name = entry.protocol.strip().lower()
    name = PUBLISHED_NAMES.get(name, name)
    if name == "label" and "hstrip" in f"{entry.prompt_variant} {entry.protocol_config}":
        name = "label_slots"
    if name not in pool():
        advice = did_you_mean(name, [*pool(), *PUBLISHED_NAMES]) or f" The pool has {', '.join(pool())}."
        raise ScoutError(f"{path} gives the task {task!r} the unknown protocol {name!r}.{advice}")
    return pool()[name]


def _read_rows(
    data: Path, root: Path, entries: Mapping[str, TaskConfig], protocols: Mapping[str, Protocol]
) -> list[Question]:
    questions, faults, pictures = [], [], []
    lines: dict[str, int] = {}
    for number, line in numbered_lines(data):
        try:
            row = Row.model_validate(json.loads(line))
            if lines.setdefault(row.id, number) != number:
                raise ScoutError(f"the id {row.id!r} is also on line {lines[row.id]}")
            protocol = protocols.get(row.task)
            questions.append(question_of(row, root, entries.get(row.task, TaskConfig()), protocol))
            pictures.append(inside(root, row.input.media[0].path))
        except ValidationError as cause:
            faults.append(f"{data}, line {number}: {_fault(cause)}.")
        except ScoutError as cause:
            faults.append(f"{data}, line {number}: {cause}.")
        except (ValueError, RecursionError) as cause:
            faults.append(
                f"{data}, line {number}: it is not valid JSON ({getattr(cause, 'msg', 'too large')})."
            )
    if faults:
        more = [f"And {len(faults) - _MOST_FAULTS} more lines."] * (len(faults) > _MOST_FAULTS)
        raise ScoutError("\n".join(faults[:_MOST_FAULTS] + more))
    if not questions:
        raise ScoutError(f"{data} has no rows.")
    if not any(map(os.path.isfile, pictures)):  # Or every question would be scored as a failure.
        raise ScoutError(
            f"The pictures of {data} are missing, such as {pictures[0]}. "
            f"Set benchmark_root in {MANIFEST} to the folder that their paths start from."
        )
    return questions


def _fault(cause: ValidationError) -> str:
    fault: Any = cause.errors()[0]
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] == "missing":
        return f"{place} is missing"
    return f"{place} is wrong ({fault['msg']})" if place else "it must be an object, with named fields"
