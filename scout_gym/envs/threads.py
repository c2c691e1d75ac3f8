"""Running one function for many envs on a few threads, the caller's among them."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Crew:
    """Threads start on first use, and again after a fork or in a copy."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._pool: ThreadPoolExecutor | None = None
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
        if self._pool is None or self._process != os.getpid():
            self._pool, self._process = ThreadPoolExecutor(self.size - 1, "scout_gym"), os.getpid()
        helpers = [self._pool.submit(drain) for _ in range(self.size - 1)]
        try:
            drain()
        finally:
            # A helper that has not woken yet has nothing left to do.
            helpers = [helper for helper in helpers if not helper.cancel()]
            wait(helpers)
        for helper in helpers:
            helper.result()

    def close(self) -> None:
        if self._pool is not None and self._process == os.getpid():
            self._pool.shutdown()
        self._pool = None
