"""Playing a stored task's calls again, with no agent and no network, to get back its frames and score."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from scout_gym._files import field_at, read_json
from scout_gym.errors import ScoutError
from scout_gym.runs.folder import read_manifest
from scout_gym.runs.settings import Settings
from scout_gym.runs.task_folder import LAYOUT
from scout_gym.runs.trace import TRACE, read_trace
from scout_gym.scenes.homes import build_home
from scout_gym.task.calls import Json, ToolResult, brief
from scout_gym.task.episode import Episode

_TOLERANCE = 1e-6  # Another machine's linear algebra may differ in the last digits.
_PROSE = {"axes", "units", "caution"}  # Another release may word these differently.


def stored_episode(task: Path, data: str | None = None) -> Episode:
    """A fresh episode on the task's scene, with its run's settings.

    It draws with our renderer, so that a run on habitat-sim can be looked into where that is not installed.
    """
    manifest = read_manifest(task.parent)
    if manifest is None or task.name not in manifest.tasks:
        raise ScoutError(f"{task} is not a task of one of our runs, so its scene is unknown.")
    settings, entry = Settings.from_json(manifest.settings), manifest.tasks[task.name]
    if (task / LAYOUT).exists():
        scene = build_home(read_json(task / LAYOUT), settings.distractors)
    else:
        scene = replace(settings, reading=manifest.scene_reading).scene(entry.scene, data)
    if entry.scene_hash not in (None, scene.digest):
        raise ScoutError(f"{entry.scene} has changed since it was run in {task}.")
    return replace(settings.for_repeat(entry.repeat), backend="raster").episode(scene)


def replay(task: Path, episode: Episode) -> Iterator[tuple[Json, ToolResult | None]]:
    """Each row of the trace, with its call's result and frame. A row that is no call has None."""
    for row in read_trace(task / TRACE):
        stored = row.get("result")
        if not isinstance(stored, dict):
            yield row, None
        elif "error" in stored:  # A refusal changed nothing, and may have been for a limit of the provider.
            yield row, ToolResult(stored)
        else:
            result = episode.call(row.get("tool", ""), row.get("arguments"))
            if first_difference(stored, result.data):
                raise ScoutError(
                    f"{task / TRACE} does not replay: turn {row.get('turn')} has another result."
                )
            yield row, result


def first_difference(stored: Any, ours: Any, place: str = "") -> str | None:
    """Where stored JSON first differs from what a replay gives, and how. A replay may give more keys."""
    if isinstance(stored, dict) and isinstance(ours, dict):
        if unknown := [key for key in stored if key not in ours]:
            return f"{f'{place}.{unknown[0]}'.lstrip('.')} is not in the replay"
        parts: list[tuple[Any, ...]] = [
            (f"{place}.{key}", *(bool(side[key]) if key in _PROSE else side[key] for side in (stored, ours)))
            for key in stored
        ]
    elif isinstance(stored, list) and isinstance(ours, list | tuple):
        if len(stored) != len(ours):
            return f"{place.lstrip('.') or 'it'} has {len(stored)} entries, and the replay gives {len(ours)}"
        names = (field_at(item, "id") or number for number, item in enumerate(ours))
        parts = [(f"{place}[{name}]", *pair) for name, *pair in zip(names, stored, ours, strict=True)]
    elif _is_same(stored, ours):
        return None
    else:
        return f"{place.lstrip('.') or 'it'} is {brief(stored)}, and the replay gives {brief(ours)}"
    return next(filter(None, (first_difference(a, b, at) for at, a, b in parts if a != b)), None)


def _is_same(stored: Any, ours: Any) -> bool:
    if isinstance(stored, float) and isinstance(ours, float):
        return abs(ours - stored) <= _TOLERANCE * max(1.0, abs(ours))
    return bool(ours == stored)
