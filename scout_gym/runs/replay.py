"""Playing a stored task's calls again, with no agent and no network, to get back its frames and score."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from scout_gym._files import read_json
from scout_gym.errors import ScoutError
from scout_gym.runs.folder import read_manifest
from scout_gym.runs.settings import Settings
from scout_gym.runs.task_folder import LAYOUT
from scout_gym.runs.trace import TRACE, read_trace
from scout_gym.scenes.homes import build_home
from scout_gym.task.calls import Json, ToolResult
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
            if not _same(result.data, stored):
                raise ScoutError(
                    f"{task / TRACE} does not replay: turn {row.get('turn')} has another result."
                )
            yield row, result


def _same(ours: Any, stored: Any) -> bool:
    if isinstance(ours, dict) and isinstance(stored, dict):
        facts = stored.keys() - _PROSE
        return all(key in ours and _same(ours[key], stored[key]) for key in facts)
    if isinstance(ours, list) and isinstance(stored, list):
        return len(ours) == len(stored) and all(map(_same, ours, stored))
    if isinstance(ours, float) and isinstance(stored, float):
        return abs(ours - stored) <= _TOLERANCE * max(1.0, abs(ours))
    return ours == stored
