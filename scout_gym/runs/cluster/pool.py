"""Workers on a cluster, lent to threads one call at a time. One that dies is replaced."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from scout_gym._version import __version__
from scout_gym.errors import ScoutError, install_extra
from scout_gym.runs.cluster.connection import Cluster
from scout_gym.runs.cluster.worker import RayWorker
from scout_gym.runs.workers import WorkerFailed, out_of_time

_PATIENCE_S = 60
_MAX_FAILED_STARTS = 3


class WorkerLost(Exception):
    """A worker or its node died in the middle of a call."""


class WorkerPool:
    """Only a worker that has started is lent, so no call waits for a node that may never come back."""

    def __init__(self, cluster: Cluster, size: int, note: Callable[[str], None]) -> None:
        self._ray, self._note, self._size = cluster.connect(), note, size
        self._actor = self._ray.remote(num_cpus=1, num_gpus=cluster.gpus, scheduling_strategy="SPREAD")(
            RayWorker
        )
        self._idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._workers: set[Any] = set()
        self._lock, self._closed = threading.Lock(), False
        self._failed_starts, self._said_waiting = 0, False
        for _ in range(size):
            self._start()

    def call(self, method: str, *arguments: object, limit_s: float | None = None) -> Any:
        """Run a method of `RayWorker`. Raises what it raises, WorkerLost, or CancelledError once closed.

        Past `limit_s`, it raises WorkerFailed.
        """
        worker = self._borrow()
        try:
            result, error = self._ray.get(worker.attempt.remote(method, *arguments), timeout=limit_s)
        except self._ray.exceptions.RayError as cause:
            self._replace(worker)
            if limit_s and isinstance(cause, self._ray.exceptions.GetTimeoutError):
                raise WorkerFailed(out_of_time(limit_s)) from None
            if isinstance(cause, self._ray.exceptions.RayTaskError):  # A bug, and no lost worker.
                raise
            raise WorkerLost(_first_line(cause)) from None
        self._idle.put(worker)
        if error:
            raise error
        return result

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._workers:
                self._ray.kill(worker)
            self._workers.clear()
        self._idle.put(None)

    def _start(self) -> None:
        with self._lock:
            if not self._closed:
                self._workers.add(worker := self._actor.remote())
                worker.version.remote().future().add_done_callback(lambda _: self._idle.put(worker))

    def _replace(self, worker: Any) -> None:
        with self._lock:
            if self._closed:
                raise CancelledError
            self._workers.discard(worker)
            self._ray.kill(worker)
        self._start()

    def _borrow(self) -> Any:
        """A worker that answers now: one that died while idle must not be blamed on a task, or billed."""
        while True:
            worker = self._next_idle()
            try:
                version = self._ray.get(worker.version.remote())
            except self._ray.exceptions.RayError as cause:
                self._replace(worker)
                self._failed_starts += 1
                if self._failed_starts >= self._size + _MAX_FAILED_STARTS:
                    raise ScoutError(
                        f"The cluster's workers cannot start ({str(cause).strip().splitlines()[-1]}). "
                        f"Every node needs scout-gym {__version__}: {install_extra('ray')}"
                    ) from None
                continue
            if version != __version__:
                self._idle.put(worker)
                raise ScoutError(f"A worker has scout-gym {version}. Install {__version__} on every node.")
            self._failed_starts = 0
            return worker

    def _next_idle(self) -> Any:
        while not self._closed:
            try:
                if (worker := self._idle.get(timeout=_PATIENCE_S)) is not None:
                    return worker
            except queue.Empty:
                if not self._said_waiting:
                    self._said_waiting = True
                    self._note(
                        "Waiting for the cluster to have room for a worker. `ray status` shows what is free."
                    )
        self._idle.put(None)  # For the next thread that is waiting.
        raise CancelledError


def _first_line(cause: Exception) -> str:
    return str(cause).strip().partition("\n")[0]
