"""A run folder's `run.json`: what is being run, and the checks that let the same command resume it."""

import hashlib
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
from pydantic import BaseModel, ConfigDict, Field

from scout_gym._files import read_json, write_json
from scout_gym._version import __version__
from scout_gym.errors import ScoutError
from scout_gym.runs.formats import FORMAT_VERSION, read_model
from scout_gym.runs.settings import Settings
from scout_gym.runs.task_folder import is_started
from scout_gym.runs.trace import TRACE
from scout_gym.scenes.folder import LATEST_READING
from scout_gym.scenes.suites import suite_of
from scout_gym.task.prompt import PROMPT_VERSION

MANIFEST = "run.json"
_RESERVED = {MANIFEST, "report.html", "con", "prn", "aux", "nul"}
WAY_OUT = "Give another --out for a new run."
AGENT_EDITED = "The agent's file has changed since this run began. What is complete is kept."


class ListedTask(BaseModel):
    model_config = ConfigDict(extra="allow")
    scene: str
    scene_hash: str | None = None
    """Known once the task has run."""
    repeat: int = Field(default=1, ge=1)


class BaseManifest(BaseModel):
    """What the `run.json` of a run and of a track have in common."""

    model_config = ConfigDict(extra="allow")
    format_version: int = FORMAT_VERSION
    package_version: str = __version__
    settings: dict[str, Any]
    privileged: bool = False
    max_cost: float | None = None
    """The cap that the run was last given."""


class Manifest(BaseManifest):
    """Of `scout run`."""

    privileged: bool
    agent_hash: str = ""
    generator_version: int | None = None
    """Of the home generator, if any task is from `train` or `val`."""
    scene_reading: int = Field(default=1, ge=1)
    """How scene files became scenes. The first release had only reading 1, and did not record it."""
    max_task_cost: float | None = None
    prompt_version: int = 1
    """Of the prompt that a model or an MCP client is given."""
    tasks: dict[str, ListedTask] = {}


def check_resumable(
    folder: Path, stored: BaseManifest, fresh: BaseManifest, changes: Sequence[str], left_out: Iterable[str]
) -> None:
    """For a folder that holds results. Raises ScoutError unless they can stand in the run `fresh`.

    `changes` are those of its settings, and `left_out` the tasks or items with results that it lacks. An
    edit of the agent's file is no change: an agent that crashed must be mended for its run to go on.
    """
    changes = [*changes, *(f"the command now leaves out {name}" for name in sorted(left_out)[:1])]
    if stored.privileged != fresh.privileged:
        changes.append(f"the agent's `privileged` was {stored.privileged}")
    if changes:
        raise ScoutError(f"{folder} holds a run with other settings: {'; '.join(changes)}. {WAY_OUT}")


def default_place(label: str, identity: object, prefix: str = "") -> Path:
    """`runs/LABEL-HASH`. The same command must find its folder again in every release."""
    name = re.sub(r"[^\w-]+", "_", label)[:60]
    return Path("runs") / f"{prefix}{name}-{hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:8]}"


def track_of(folder: Path) -> str | None:
    """`draw` or `guard`, if the folder holds a run of one of those tracks."""
    content = read_json(folder / MANIFEST) if (folder / MANIFEST).is_file() else None
    return str(content["track"]) if isinstance(content, dict) and "track" in content else None


def read_manifest(folder: Path) -> Manifest | None:
    """None for a folder without one, such as a run of the original harness."""
    if not (folder / MANIFEST).exists():
        return None
    if track := track_of(folder):
        raise ScoutError(f"{folder} holds a run of `scout {track}`, not of `scout run`. Give another folder.")
    manifest = read_model(folder / MANIFEST, Manifest)
    if manifest.prompt_version > PROMPT_VERSION:
        raise ScoutError(f"{folder} was run with a prompt that this scout-gym does not know. Upgrade it.")
    if manifest.scene_reading > LATEST_READING:
        raise ScoutError(f"{folder} read its scenes as only a newer release does. Upgrade scout-gym.")
    for name in manifest.tasks:
        if Path(name).name != name or name in ("", ".."):
            raise ScoutError(f"{folder / MANIFEST} lists the task {name!r}, which is not a folder's name.")
    return manifest


def write_manifest(folder: Path, manifest: BaseManifest) -> None:
    write_json(folder / MANIFEST, manifest.model_dump())


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder, and be its only writer. The lock ends with the process, however that ends."""
    if folder.exists() and not folder.is_dir():
        raise ScoutError(f"{folder} is a file. Give --out a folder.")
    if folder.is_dir() and not (folder / MANIFEST).exists():
        others = [path.name for path in folder.iterdir() if not path.name.startswith(".")]
        if others:
            raise ScoutError(f"{folder} is not a run folder, and already holds {others[0]!r}. {WAY_OUT}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise ScoutError(f"Another process is writing to {folder}. Wait for it. {WAY_OUT}") from None
    except (PermissionError, NotADirectoryError, FileNotFoundError) as cause:
        raise ScoutError(f"{folder} cannot be written: {cause.strerror}. Give another --out.") from None
    with lock:
        yield


def merged(
    folder: Path, fresh: Manifest, settings: Settings, references: Sequence[str], repeats: int = 1
) -> Manifest:
    """The manifest to go on with: `fresh`, or the stored one if it has results and the same settings."""
    stored = read_manifest(folder)
    begun = {n: task for n, task in stored.tasks.items() if is_started(folder / n)} if stored else {}
    manifest = fresh.model_copy(update={"prompt_version": PROMPT_VERSION})
    # A client's task that is not saved yet still has its trace, and goes on in the same scene.
    has_trace = stored and any((folder / name / TRACE).exists() for name in stored.tasks)
    manifest.scene_reading = stored.scene_reading if stored and has_trace else settings.reading
    if stored and begun:
        changes = settings.differences(stored.settings)
        # A lower cap on the run only stops it sooner. One on each task would make scores unlike.
        if fresh.max_task_cost is not None and fresh.max_task_cost < (stored.max_task_cost or math.inf):
            changes.append(f"--max-task-cost was {stored.max_task_cost or 'not set'}, and may only be raised")
        if (most := max(task.repeat for task in begun.values())) > repeats:
            changes.append(f"--repeats was {most}, and may only be raised")
        left_out = {task.scene for task in begun.values()} - set(references)
        check_resumable(folder, stored, fresh, changes, left_out)
        manifest = stored
        manifest.max_cost, manifest.max_task_cost = fresh.max_cost, fresh.max_task_cost
    for suite in filter(None, map(suite_of, references)):
        manifest.generator_version = manifest.generator_version or suite.generator_version

    known = {(task.scene, task.repeat): (name, task) for name, task in begun.items()}
    taken = {name.lower() for name in begun} | _RESERVED
    manifest.tasks = dict(
        known.get((reference, repeat))
        or (_free_name(reference, repeat, taken), ListedTask(scene=reference, repeat=repeat))
        for repeat in range(1, repeats + 1)
        for reference in references
    )
    return manifest


def _free_name(reference: str, repeat: int, taken: set[str]) -> str:
    """`SUITE_NAME`, a published task's own name, or a file's stem; with a suffix if that is taken."""
    suite, name = suite_of(reference), reference.partition("/")[2]
    if suite is None:
        stem = Path(reference).stem.removesuffix(".scene_instance")
    else:
        stem = name if suite.source == "downloaded" else f"{suite.name}_{name}"
    stem = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", stem).strip(". ")[:60] or "scene"
    stem += f"_repeat{repeat}" * (repeat > 1)
    name, number = stem, 1
    while name.lower() in taken:  # Some file systems ignore case.
        number += 1
        name = f"{stem}_{number}"
    taken.add(name.lower())
    return name
