"""Running a scripted agent on its tasks. An interrupted script starts its task again."""

import os
import threading
import time
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scout_gym.agents.registry import agent_class, is_privileged
from scout_gym.agents.saved_model import SavedModelAgent
from scout_gym.errors import SceneWarning, ScoutError
from scout_gym.render.backends import prepare_backend
from scout_gym.runs.settings import Settings
from scout_gym.runs.task_folder import TaskRecord, write_record, write_results
from scout_gym.runs.trace import TRACE, trace_line
from scout_gym.runs.user_code import is_users
from scout_gym.runs.workers import WorkerFailed, lent, traceback_of
from scout_gym.task.access import OutOfTurns, Truth, tools_for
from scout_gym.task.turns import CallRecord, Turns
from scout_gym.world.scene import Scene


@dataclass(frozen=True)
class TaskJob:
    folder: Path
    reference: str
    settings: Settings
    data: str | None


@dataclass(frozen=True)
class TaskOutcome:
    task: str
    record: TaskRecord | None
    """None if the task could not start."""
    bad_input: str | None = None


class _DiskFailure(BaseException):
    """Carries an OSError through the agent, so that it is neither swallowed nor blamed on the agent."""


def run_jobs(
    jobs: Sequence[TaskJob], workers: int, limit_s: float | None
) -> Generator[TaskOutcome, None, None]:
    """Outcomes as they come. Closing the generator stops the work at once."""
    if not jobs or (min(workers, len(jobs)) == 1 and not limit_s and not is_users(jobs[0].settings.agent)):
        yield from map(run_job, jobs)  # A baseline of ours needs no worker, which takes seconds to start.
        return
    stop, threads = threading.Event(), ThreadPoolExecutor(workers)
    try:
        for future in as_completed([threads.submit(_in_worker, job, limit_s, stop.is_set) for job in jobs]):
            yield future.result()
    finally:
        stop.set()
        threads.shutdown(cancel_futures=True)


def _in_worker(job: TaskJob, limit_s: float | None, stopped: Callable[[], bool]) -> TaskOutcome:
    started = time.perf_counter()
    try:
        with lent(stopped) as worker:
            worker.call(_prepare, job.settings)  # A new worker's imports are not the task's time.
            worker.allow(limit_s)
            return worker.call(run_job, job)
    except WorkerFailed as cause:
        return failed(job, str(cause), time.perf_counter() - started)


def _prepare(settings: Settings) -> None:
    prepare_backend(settings.backend)
    agent_class(settings.agent)


def failed(job: TaskJob, error: str, seconds: float) -> TaskOutcome:
    """Record a task whose process was lost, and its counts with it."""
    record = TaskRecord(
        status="failed",
        scene=job.reference,
        scene_hash="",
        seed=job.settings.task_seed(job.folder.name),
        turns=0,
        calls=0,
        captures=0,
        seconds=round(seconds, 3),
        error=error,
    )
    job.folder.mkdir(exist_ok=True)
    write_record(job.folder, record)
    return TaskOutcome(job.folder.name, record)


def run_job(job: TaskJob, scene: Scene | None = None, agent: type[Any] | None = None) -> TaskOutcome:
    """Raises OSError if the results cannot be written; any other failure is in the outcome.

    `scene` is the job's own, if its files are on another machine. `agent` stands in for the settings' one.
    """
    try:
        with warnings.catch_warnings(action="ignore", category=SceneWarning):  # The record keeps them.
            episode = job.settings.episode(scene or job.settings.scene(job.reference, job.data))
    except ScoutError as cause:
        return TaskOutcome(job.folder.name, None, str(cause))

    job.folder.mkdir(exist_ok=True)
    seed, started = job.settings.task_seed(job.folder.name), time.perf_counter()
    with (job.folder / TRACE).open("wb") as trace:

        def log(record: CallRecord) -> None:
            try:
                trace.write(trace_line(record))
                trace.flush()
            except OSError as cause:
                raise _DiskFailure(cause) from None

        turns = Turns(episode, job.settings.max_turns, log)
        try:
            error = _play(agent or agent_class(job.settings.agent), turns, seed, **job.settings._networks)
        except _DiskFailure as failure:
            raise failure.args[0] from None
        os.fsync(trace.fileno())

    record = record_of(job, turns, time.perf_counter() - started)
    if error:
        record.status, record.ending, record.error = "failed", None, error
    if not error:
        write_results(job.folder, episode)
    write_record(job.folder, record)
    return TaskOutcome(job.folder.name, record)


def record_of(job: TaskJob, turns: Turns, seconds: float) -> TaskRecord:
    """For a task that ran to its end."""
    scene = turns.episode.scene
    return TaskRecord(
        status="complete",
        scene=job.reference,
        scene_hash=scene.digest,
        kind=scene.kind,
        warnings=list(scene.warnings),
        seed=job.settings.task_seed(job.folder.name),
        ending=turns.ending or "returned",
        turns=turns.used,
        calls=turns.calls,
        captures=len(turns.episode.frames) - 1,
        seconds=round(seconds, 3),
    )


def _play(agent: type[Any], turns: Turns, seed: int, **keywords: str) -> str | None:
    """The traceback, if the agent raises."""
    extra = {"truth": Truth(turns.episode)} if is_privileged(agent) else {}
    try:
        if issubclass(agent, SavedModelAgent):
            agent().play(turns, seed)
        else:
            agent(**keywords).run(tools_for(turns), seed, **extra)
    except OutOfTurns:
        pass
    except (Exception, SystemExit) as cause:
        return traceback_of(cause)
    return None
