"""Running a scripted agent on one task. An interrupted script starts its task again."""

import contextlib
import os
import sys
import time
import traceback
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scout_gym.agents.registry import agent_class, is_privileged
from scout_gym.errors import SceneWarning, ScoutError
from scout_gym.runs.settings import Settings
from scout_gym.runs.task_folder import TaskRecord, write_record, write_results
from scout_gym.runs.trace import TRACE, trace_line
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
            error = _play(agent or agent_class(job.settings.agent), turns, seed)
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


def _play(agent: type[Any], turns: Turns, seed: int) -> str | None:
    """The traceback, if the agent raises."""
    extra = {"truth": Truth(turns.episode)} if is_privileged(agent) else {}
    try:
        with contextlib.redirect_stdout(sys.stderr):  # Standard output is for results.
            agent().run(tools_for(turns), seed, **extra)
    except OutOfTurns:
        pass
    except (Exception, SystemExit) as cause:
        frames = cause.__traceback__ and cause.__traceback__.tb_next
        return "".join(traceback.format_exception(type(cause), cause, frames))
    return None
