"""Running one function for many envs on a few threads, the caller's among them."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from scout_gym.render.backlog import Backlog


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Crew:
    """Threads start on first use, and again after a fork or in a copy."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._running: tuple[ThreadPoolExecutor, Backlog] | None = None
        self._process = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Crew, (self.size,)

    def run(self, work: Callable[[int], None], count: int) -> None:
        """Call `work` with each number under `count`. Raises only once every thread has stopped."""
        numbers = iter(list(range(count)))  # Shared, so a thread with cheap frames takes more.

        def drain() -> None:
            for number in numbers:
                work(number)

        if self.size == 1:
            drain()
            return
        pool, _ = self._started()
        helpers = [pool.submit(drain) for _ in range(self.size - 1)]
        try:
            drain()
        finally:
            # A helper that has not woken yet has nothing left to do.
            helpers = [helper for helper in helpers if not helper.cancel()]
            wait(helpers)
        for helper in helpers:
            helper.result()

    def drawing(self) -> AbstractContextManager[None]:
        """Within it the other threads only draw the frames that this one asks for, which scales better.

        Those frames are whole only at its end.
        """
        return self._started()[1] if self.size > 1 else nullcontext()

    def close(self) -> None:
        if self._running and self._process == os.getpid():
            self._running[0].shutdown()
        self._running = None

    def _started(self) -> tuple[ThreadPoolExecutor, Backlog]:
        if self._running is None or self._process != os.getpid():
            pool = ThreadPoolExecutor(self.size - 1, "scout_gym")
            self._running, self._process = (pool, Backlog(pool, self.size - 1)), os.getpid()
        return self._running
