"""A script's tasks on a cluster. Each runs whole on a worker, which sends back the task's folder."""

import pickle
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing

from scout_gym._files import write_atomic
from scout_gym.errors import SceneWarning, ScoutError
from scout_gym.runs.cluster.bundle import AgentBundle
from scout_gym.runs.cluster.connection import Cluster
from scout_gym.runs.cluster.pool import WorkerLost, WorkerPool
from scout_gym.runs.cluster.worker import WorkerResult
from scout_gym.runs.job import TaskJob, TaskOutcome, failed
from scout_gym.runs.task_folder import RECORD
from scout_gym.runs.user_code import inspected
from scout_gym.runs.workers import DEFAULT_TIME_LIMIT_S, WorkerFailed
from scout_gym.scenes.suites import suite_of

MAX_ATTEMPTS = 3


def run_scripts(
    cluster: Cluster,
    jobs: Sequence[TaskJob],
    workers: int | None,
    limit_s: float | None,
    note: Callable[[str], None],
) -> Generator[TaskOutcome, None, None]:
    """Outcomes as they come. Closing the generator stops the work at once."""
    if not jobs:
        return
    agent, capacity = (
        inspected(AgentBundle.of, jobs[0].settings.agent),
        cluster.capacity(each_node_once=False),
    )
    limit_s = DEFAULT_TIME_LIMIT_S if limit_s is None else limit_s
    size = min(workers or capacity, len(jobs))
    with (
        warnings.catch_warnings(action="ignore", category=SceneWarning),  # The records keep them.
        closing(_Threads(size)) as threads,
        closing(WorkerPool(cluster, size, note)) as pool,
    ):
        # No list of the futures is kept, since each holds its task's files.
        for future in as_completed([threads.submit(_run, pool, job, agent, limit_s, note) for job in jobs]):
            job, finished = future.result()
            if finished:
                _save(job, finished)
                if finished.printed:
                    note(finished.printed.rstrip("\n"))
                yield finished.outcome


class _Threads(ThreadPoolExecutor):
    def close(self) -> None:
        self.shutdown(cancel_futures=True)


def _run(
    pool: WorkerPool, job: TaskJob, agent: AgentBundle, limit_s: float, note: Callable[[str], None]
) -> tuple[TaskJob, WorkerResult | None]:
    try:
        scene = _pickled_scene(job)
    except ScoutError as cause:
        return job, WorkerResult(TaskOutcome(job.folder.name, None, str(cause)), {}, "")
    for attempt in range(1, MAX_ATTEMPTS + 1):
        try:
            return job, pool.call("run_script", job, agent, scene, limit_s=limit_s or None)
        except WorkerFailed as cause:
            return job, WorkerResult(failed(job, str(cause), limit_s), {}, "")
        except WorkerLost as cause:
            then = "It starts again." if attempt < MAX_ATTEMPTS else "It is left to resume."
            note(f"{job.folder.name} lost its worker ({cause}) {then}")
    return job, None


def _pickled_scene(job: TaskJob) -> bytes | None:
    """None for a home that is part of the package."""
    if (suite := suite_of(job.reference)) and suite.source != "downloaded":
        return None
    return pickle.dumps(job.settings.scene(job.reference, job.data))


def _save(job: TaskJob, finished: WorkerResult) -> None:
    """The record goes last: until it is there, nothing else in the folder counts."""
    for name in sorted(finished.files, key=lambda name: name == RECORD):
        job.folder.mkdir(exist_ok=True)
        write_atomic(job.folder / name, finished.files[name])
