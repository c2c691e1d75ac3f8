"""`protocols.json`: what the builder decided for each task, under a hash, for all models to share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from scout_gym._files import write_json
from scout_gym.errors import ScoutError
from scout_gym.runs.formats import FORMAT_VERSION, read_model
from scout_gym.tracks.draw.protocols import Protocol

FROZEN = "protocols.json"


class Built(BaseModel):
    decision: str
    """`reuse`, `build`, `fallback` or `unsupported`."""
    reason: str = ""
    protocol: Protocol | None = None
    sha256: str | None = None
    attempts: list[dict[str, Any]] = []
    """Each proposal's smoke test, or why it was rejected."""


class _ProtocolsFile(BaseModel):
    format_version: int = FORMAT_VERSION
    tasks: dict[str, Built]


def read_frozen(path: Path) -> dict[str, Built]:
    if not path.exists():
        return {}
    tasks = read_model(path, _ProtocolsFile).tasks
    for task, built in tasks.items():
        way_out = "Undo the change, or delete that task's entry and build it again."
        if built.protocol and built.protocol.digest != built.sha256:
            raise ScoutError(f"{path}: the protocol of {task!r} has changed since it was frozen. {way_out}")
        try:
            _ = built.protocol and built.protocol.graph
        except ScoutError as cause:
            raise ScoutError(f"{path}: the protocol of {task!r} cannot be used. {cause}") from None
    return tasks


def freeze(path: Path, tasks: Mapping[str, Built]) -> None:
    """Add these tasks. A protocol that is already frozen stays as it is."""
    kept = {task: built for task, built in read_frozen(path).items() if built.protocol or task not in tasks}
    write_json(path, _ProtocolsFile(tasks=dict(tasks) | kept).model_dump(mode="json"))
