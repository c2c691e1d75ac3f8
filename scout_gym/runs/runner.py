"""Evaluating an agent or a model on a list of scenes, into a run folder. The same call resumes it."""

import warnings
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from scout_gym.agents.registry import agent_class, is_privileged, source_digest
from scout_gym.errors import SceneWarning, ScoutError
from scout_gym.providers.endpoint import Endpoint
from scout_gym.render.backends import prepare_backend
from scout_gym.runs.cluster.backend import ClusterBackend
from scout_gym.runs.cluster.connection import Cluster
from scout_gym.runs.cluster.scripts import run_scripts
from scout_gym.runs.folder import MANIFEST, Manifest, default_place, locked, merged, write_manifest
from scout_gym.runs.job import Job, Outcome, Watcher, run_job
from scout_gym.runs.model_crew import ModelCrew
from scout_gym.runs.settings import Allowance, Settings
from scout_gym.runs.spending import journal_scene_hash, task_journal
from scout_gym.runs.task_folder import read_record, read_task
from scout_gym.runs.workers import run_all
from scout_gym.world.camera import Intrinsics


def default_folder(settings: Settings, references: Sequence[str]) -> Path:
    """The same for the same command, and new when a setting, the scenes or the agent's file changes.

    A model's folder does not depend on the scenes: adding some must not pay for the others again.
    """
    if settings.vlm:
        name, identity = settings.vlm.endpoint.name.rstrip("/").rpartition("/")[2], [settings.chosen()]
    else:
        name = settings.agent.rpartition(":")[2]
        identity = [settings.chosen(), list(references), source_digest(agent_class(settings.agent))]  # type: ignore[list-item]
    return default_place(name, identity)


def run(
    settings: Settings,
    references: Sequence[str],
    out: Path,
    data: str | None,
    workers: int | None,
    watcher: Watcher,
    allowance: Allowance | None = None,
    cluster: Cluster | None = None,
) -> list[Outcome]:
    """Run every task that `out` does not hold yet, and return their outcomes.

    Without `workers` there is one, or as many as suit the `cluster`.
    """
    allowance = allowance or Allowance()
    fresh = _fresh_manifest(settings, allowance)
    Intrinsics.of(settings.resolution)

    def model_workers() -> int:
        return min(workers or (cluster.capacity(each_node_once=True) if cluster else 1), len(references))

    def connect_on_cluster(endpoint: Endpoint, timeout_s: float) -> ClusterBackend:
        assert cluster
        return ClusterBackend(cluster, model_workers(), endpoint, timeout_s, watcher.note)

    with ExitStack() as stack:
        connector = connect_on_cluster if cluster else None
        crew = (
            stack.enter_context(closing(ModelCrew(settings.vlm, allowance, watcher, connector)))
            if settings.vlm
            else None
        )
        if crew and not (out / MANIFEST).exists():
            _ = crew.backend  # A missing key or model leaves no folder behind.
        prepare_backend(settings.backend)  # Once, and not in every worker.
        stack.enter_context(locked(out))
        manifest = merged(out, fresh, settings, references)
        if manifest.agent_hash != fresh.agent_hash:
            watcher.note("The agent's file has changed since this run began. Completed tasks are kept.")
        jobs = [
            Job(out.absolute() / name, task.scene, settings, data) for name, task in manifest.tasks.items()
        ]
        waiting = [job for job in jobs if not _is_done(job, manifest)]
        write_manifest(out, manifest)

        watcher.start(len(jobs) - len(waiting), len(jobs))
        folders = [job.folder for job in jobs]
        if crew:
            results = crew.run_all(waiting, folders, model_workers() if waiting else 1)
        elif cluster:
            results = run_scripts(cluster, waiting, workers, watcher.note)
        else:
            results = run_all(run_job, waiting, workers or 1)
        outcomes = []
        for outcome in stack.enter_context(closing(results)):
            if outcome.record:
                manifest.tasks[outcome.task].scene_hash = outcome.record.scene_hash
            outcomes.append(outcome)
            watcher.advance(outcome)
        write_manifest(out, manifest)
    return outcomes


def _fresh_manifest(settings: Settings, allowance: Allowance) -> Manifest:
    agent = None if settings.vlm else agent_class(settings.agent)
    return Manifest(
        settings=settings.as_json(),
        privileged=bool(agent and is_privileged(agent)),
        agent_hash=source_digest(agent) if agent else "",
        max_cost=allowance.max_cost,
        max_task_cost=allowance.max_task_cost,
    )


def _is_done(job: Job, manifest: Manifest) -> bool:
    """Raises ScoutError if what the task's folder holds is damaged, or is of another scene."""
    try:
        record = read_record(job.folder)
        if record and record.status == "complete":
            read_task(job.folder)
            # A task that its own cap ended is scored, but goes on if that cap is raised.
            done = record.ending != "cost_cap" or record.max_task_cost == manifest.max_task_cost
            stored_hash: str | None = record.scene_hash
        else:
            done, stored_hash = False, journal_scene_hash(task_journal(job.folder))
    except ScoutError as cause:
        raise ScoutError(f"{cause} Mend it, or delete {job.folder} to run that task again.") from None
    if stored_hash is None:
        return False
    with warnings.catch_warnings(action="ignore", category=SceneWarning):
        digest = job.settings.scene(job.reference, job.data).digest
    if digest != stored_hash:
        raise ScoutError(
            f"{job.reference} has changed since it was run in {job.folder}. "
            "Delete that folder to run it again, or give another --out."
        )
    manifest.tasks[job.folder.name].scene_hash = digest
    return done
