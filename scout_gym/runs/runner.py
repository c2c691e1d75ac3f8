"""Evaluating an agent on a list of scenes, into a run folder. The same call resumes it."""

import hashlib
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Protocol

from scout_gym.agents.registry import agent_class, is_privileged, source_digest
from scout_gym.errors import SceneWarning, ScoutError
from scout_gym.render.backends import prepare_backend
from scout_gym.runs.folder import Manifest, locked, merged, write_manifest
from scout_gym.runs.job import Job, Outcome, run_job
from scout_gym.runs.settings import Settings
from scout_gym.runs.task_folder import read_record, read_task
from scout_gym.runs.workers import run_all
from scout_gym.scenes.homes import GENERATOR_VERSION
from scout_gym.world.camera import Intrinsics


class Watcher(Protocol):
    """Is told how a run is going."""

    def note(self, message: str) -> None: ...

    def start(self, done: int, total: int) -> None: ...

    def advance(self, outcome: Outcome) -> None: ...


def default_folder(settings: Settings, references: Sequence[str]) -> Path:
    """The same for the same command, and new when a setting, the scenes or the agent's file changes."""
    identity = json.dumps([settings.as_json(), list(references), source_digest(agent_class(settings.agent))])
    label = re.sub(r"\W+", "_", settings.agent.rpartition(":")[2])
    return Path("runs") / f"{label}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"


def run(
    settings: Settings, references: Sequence[str], out: Path, data: str | None, workers: int, watcher: Watcher
) -> list[Outcome]:
    """Run every task that `out` does not hold yet, and return their outcomes."""
    agent = agent_class(settings.agent)
    Intrinsics.of(settings.resolution)
    prepare_backend(settings.backend)  # Once, and not in every worker.
    generated = any(reference.startswith(("train/", "val/")) for reference in references)
    fresh = Manifest(
        settings=settings.as_json(),
        privileged=is_privileged(agent),
        agent_hash=source_digest(agent),
        generator_version=GENERATOR_VERSION if generated else None,
    )
    with locked(out):
        manifest = merged(out, fresh, settings, references)
        if manifest.agent_hash != fresh.agent_hash:
            watcher.note("The agent's file has changed since this run began. Completed tasks are kept.")
        jobs = [
            Job(out.absolute() / name, task.scene, settings, data) for name, task in manifest.tasks.items()
        ]
        waiting = [job for job in jobs if not _is_done(job, manifest)]
        write_manifest(out, manifest)

        watcher.start(len(jobs) - len(waiting), len(jobs))
        outcomes = []
        with closing(run_all(run_job, waiting, workers)) as results:
            for outcome in results:
                if outcome.record:
                    manifest.tasks[outcome.task].scene_hash = outcome.record.scene_hash
                outcomes.append(outcome)
                watcher.advance(outcome)
        write_manifest(out, manifest)
    return outcomes


def _is_done(job: Job, manifest: Manifest) -> bool:
    try:
        record = read_record(job.folder)
        if record is None or record.status != "complete":
            return False
        read_task(job.folder)
    except ScoutError as cause:
        raise ScoutError(f"{cause} Mend it, or delete {job.folder} to run that task again.") from None
    with warnings.catch_warnings(action="ignore", category=SceneWarning):
        digest = job.settings.scene(job.reference, job.data).digest
    if digest != record.scene_hash:
        raise ScoutError(
            f"{job.reference} has changed since it was run in {job.folder}. "
            "Delete that folder to run it again, or give another --out."
        )
    manifest.tasks[job.folder.name].scene_hash = digest
    return True
