"""Evaluating an agent or a model on a list of scenes, into a run folder. The same call resumes it."""

import warnings
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from scout_gym.agents.registry import agent_class, fetch_networks
from scout_gym.agents.vlm.settings import ModelSettings
from scout_gym.errors import SceneWarning, ScoutError
from scout_gym.providers.costs import dollars
from scout_gym.providers.endpoint import Endpoint
from scout_gym.render.backends import prepare_backend
from scout_gym.runs.cluster.backend import ClusterBackend
from scout_gym.runs.cluster.connection import Cluster
from scout_gym.runs.cluster.scripts import run_scripts
from scout_gym.runs.folder import (
    AGENT_EDITED,
    MANIFEST,
    Manifest,
    default_place,
    locked,
    merged,
    write_manifest,
)
from scout_gym.runs.job import TaskJob, TaskOutcome, run_jobs
from scout_gym.runs.model_job import run_model_job
from scout_gym.runs.model_pool import ModelPool, SpendLimits, Watcher
from scout_gym.runs.settings import Settings
from scout_gym.runs.spending import charges, journal_scene_hash, task_journal
from scout_gym.runs.task_folder import Status, TaskRecord, read_record, read_task
from scout_gym.runs.user_code import inspected, traits_of
from scout_gym.world.camera import Intrinsics


def default_folder(settings: Settings, references: Sequence[str], repeats: int = 1) -> Path:
    """The same for the same command, and new when a setting, the scenes or the agent's file changes.

    A model's folder does not depend on the scenes: adding some must not pay for the others again.
    """
    if settings.vlm:
        name, identity = settings.vlm.name.rstrip("/").rpartition("/")[2], [settings.chosen()]
    else:
        name = settings.agent.rpartition(":")[2]
        identity = [settings.chosen(), list(references), traits_of(settings.agent, agent_class).source_digest]  # type: ignore[list-item]
        identity += [{"repeats": repeats}] * (repeats > 1)
    return default_place(name, identity)


def run(
    settings: Settings,
    references: Sequence[str],
    out: Path,
    data: str | None,
    workers: int | None,
    watcher: Watcher,
    limits: SpendLimits | None = None,
    cluster: Cluster | None = None,
    repeats: int = 1,
    time_limit_s: float | None = None,
) -> list[TaskOutcome]:
    """Run every task that `out` does not hold yet, and return their outcomes.

    Without `workers` there is one, or as many as suit the `cluster`. `time_limit_s` is for a script's task.
    """
    limits = limits or SpendLimits()
    fresh = _fresh_manifest(settings, limits)
    Intrinsics.of(settings.resolution)

    def model_workers() -> int:
        return min(
            workers or (cluster.capacity(each_node_once=True) if cluster else 1), len(references) * repeats
        )

    def connect_on_cluster(endpoint: Endpoint, timeout_s: float) -> ClusterBackend:
        assert cluster
        return ClusterBackend(cluster, model_workers(), endpoint, timeout_s, watcher.note)

    models = {"model": settings.vlm} if settings.vlm else {}
    with ExitStack() as stack:
        pool = ModelPool(models, limits, watcher, connect_on_cluster if cluster else None)
        stack.callback(pool.close)
        if not (out / MANIFEST).exists():
            pool.connect()
        prepare_backend(settings.backend)  # Once, and not in every worker.
        stack.enter_context(locked(out))
        manifest = merged(out, fresh, settings, references, repeats)
        settings = replace(settings, reading=manifest.scene_reading)
        if manifest.agent_hash != fresh.agent_hash:
            watcher.note(AGENT_EDITED)
        jobs = [
            TaskJob(out.absolute() / name, task.scene, settings.for_repeat(task.repeat), data)
            for name, task in manifest.tasks.items()
        ]
        waiting = [job for job in jobs if not _is_done(job, manifest)]
        write_manifest(out, manifest)
        if waiting and not (settings.vlm or cluster):
            inspected(fetch_networks, settings.agent, settings._networks)

        watcher.start(len(jobs) - len(waiting), len(jobs))
        if settings.vlm and waiting:
            if repeats > 1 and (caveat := _caveat_on_repeats(settings.vlm)):
                watcher.note(caveat)
            pool.budget.add(*(charge for job in jobs for charge in charges(task_journal(job.folder).entries)))
            results = _run_model(pool, waiting, model_workers(), manifest, watcher)
        elif cluster:
            results = run_scripts(cluster, waiting, workers, time_limit_s, watcher.note)
        else:
            results = run_jobs(waiting, workers or 1, time_limit_s)
        outcomes = []
        for outcome in stack.enter_context(closing(results)):
            if outcome.record and outcome.record.scene_hash:
                manifest.tasks[outcome.task].scene_hash = outcome.record.scene_hash
            outcomes.append(outcome)
            watcher.advance(outcome.task, pool.spent_usd, *_summary_and_fault(outcome))
        write_manifest(out, manifest)
    return outcomes


def _run_model(
    pool: ModelPool, jobs: Sequence[TaskJob], workers: int, manifest: Manifest, watcher: Watcher
) -> Generator[TaskOutcome, None, None]:
    client = pool.client()

    def work(job: TaskJob) -> TaskOutcome:
        return run_model_job(job, client, manifest.max_task_cost, manifest.prompt_version, watcher)

    # Tasks that broke before go last, so that a few which always do cannot hold up the rest.
    jobs = sorted(jobs, key=lambda job: _has_status(read_record(job.folder), "broken"))
    outcomes = pool.run(work, jobs, workers, lambda outcome: _has_status(outcome.record, "broken"))
    # The records keep the warnings.
    with warnings.catch_warnings(action="ignore", category=SceneWarning), closing(outcomes):
        yield from (outcome for outcome in outcomes if not _has_status(outcome.record, "stopped"))


def _caveat_on_repeats(model: ModelSettings) -> str | None:
    if model.temperature == 0 or (model.provider == "hf" and not (model.temperature or model.top_p)):
        return (
            "The model decodes greedily, so its repeats will hardly differ. Give it a --temperature over 0."
        )
    return None if model.takes_seed else f"{model.provider} takes no seed, so a repeat cannot be made again."


def _has_status(record: TaskRecord | None, status: Status) -> bool:
    return record is not None and record.status == status


def _summary_and_fault(outcome: TaskOutcome) -> tuple[str, str]:
    if (record := outcome.record) is None:
        return "", f"could not start: {outcome.bad_input}"
    if record.status == "broken":
        return "", f"is left to resume after turn {record.turns}: {record.error}"
    if record.error:
        return "", f"failed: {record.error.rstrip()}"
    cost_usd = record.spending.cost_usd if record.spending else None
    cost = "" if cost_usd is None else f", {dollars(cost_usd)}"
    return f"{record.turns} turns, {record.captures} captures, {record.seconds:.1f} s{cost}", ""


def _fresh_manifest(settings: Settings, limits: SpendLimits) -> Manifest:
    agent = None if settings.vlm else traits_of(settings.agent, agent_class)
    return Manifest(
        settings=settings.as_json(),
        privileged=bool(agent and agent.privileged),
        agent_hash=agent.source_digest if agent else "",
        max_cost=limits.max_cost,
        max_task_cost=limits.max_task_cost,
    )


def _is_done(job: TaskJob, manifest: Manifest) -> bool:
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
