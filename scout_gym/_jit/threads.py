"""Sharing work among a few threads, the caller's among them."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from scout_gym.errors import checked_count

_MAX_THREADS = 1024


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class ThreadPool:
    """Threads start on first use, and again after a fork or in a copy. By default there is one a core."""

    def __init__(self, num_threads: int | None = None) -> None:
        size = usable_cores() if num_threads is None else num_threads
        self.size = checked_count("num_threads", size, 1, _MAX_THREADS)
        self._executor: ThreadPoolExecutor | None = None
        self._process = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return ThreadPool, (self.size,)

    def map(self, work: Callable[[int], None], count: int) -> None:
        """Call `work` with each number under `count`."""
        numbers = iter(list(range(count)))  # Shared, so a thread with cheap items takes more.

        def drain() -> None:
            for number in numbers:
                work(number)

        self._run(drain, count)

    def share(self, loop: Callable[..., None], count: int, *arguments: Any) -> None:
        """Call `loop(counter, *arguments)` on each thread. It takes its `count` items by `claim(counter)`.

        A compiled loop then needs the GIL only to start and to end, however many items there are.
        """
        counter = np.zeros(1, np.int64)
        self._run(lambda: loop(counter, *arguments), count)

    def close(self) -> None:
        if self._executor and self._process == os.getpid():
            self._executor.shutdown()
        self._executor = None

    def _run(self, drain: Callable[[], None], count: int) -> None:
        """Raises only once every thread has stopped."""
        if (threads := min(self.size, count)) <= 1:
            drain()
            return
        if self._executor is None or self._process != os.getpid():
            self._executor, self._process = ThreadPoolExecutor(self.size - 1, "scout_gym"), os.getpid()
        helpers: list[Future[None]] = []
        try:
            helpers.extend(self._executor.submit(drain) for _ in range(threads - 1))
            drain()
        finally:
            # A helper that has not woken yet has nothing left to do.
            helpers = [helper for helper in helpers if not helper.cancel()]
            try:
                wait(helpers)
            finally:
                wait(helpers)  # Again after Ctrl-C, since they may still be writing.
        for helper in helpers:
            helper.result()
