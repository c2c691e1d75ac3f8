"""Jobs that mostly wait for a model, each in a thread. Replies in flight are saved before a run stops."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from typing import Protocol, TypeVar

from scout_gym.errors import ScoutError
from scout_gym.providers.failures import Halt, Misconfigured

MAX_BROKEN_IN_A_ROW = 3

_Job = TypeVar("_Job")
_Outcome = TypeVar("_Outcome")


class Brake(Protocol):
    @property
    def halted(self) -> Halt | None: ...
    def halt(self, cause: Halt) -> None: ...


def in_threads(
    work: Callable[[_Job], _Outcome],
    jobs: Iterable[_Job],
    workers: int,
    brake: Brake,
    is_broken: Callable[[_Outcome], bool],
    note: Callable[[str], None],
) -> Generator[_Outcome, None, None]:
    """Outcomes as they come. No job begins once `brake` is halted, as closing the generator does."""
    waiting = deque(jobs)
    results: queue.SimpleQueue[tuple[_Outcome] | BaseException | None] = queue.SimpleQueue()
    broken = 0

    def serve() -> None:
        nonlocal broken
        try:
            while not brake.halted and (job := _next(waiting)) is not None:
                outcome = work(job)
                broken = broken + 1 if is_broken(outcome) else 0
                if broken >= MAX_BROKEN_IN_A_ROW and waiting and not brake.halted:
                    brake.halt(halt := Halt(f"The provider broke {broken} tasks in a row."))
                    note(f"{halt} No more are begun.")
                results.put((outcome,))
        except BaseException as cause:
            brake.halt(Halt("The run was interrupted."))
            results.put(cause)
        finally:
            results.put(None)

    threads = [threading.Thread(target=serve, daemon=True) for _ in range(min(workers, len(waiting)))]
    running = 0
    try:
        for thread in threads:
            thread.start()
            running += 1
        while running:
            if (result := results.get()) is None:
                running -= 1
            elif isinstance(result, BaseException):
                raise result
            else:
                yield result[0]
    except BaseException as cause:
        brake.halt(Halt("The run was interrupted."))
        if isinstance(cause, KeyboardInterrupt | GeneratorExit):
            note("Saving the replies that are on their way. Ctrl-C again gives them up.")
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()
        raise
    if isinstance(brake.halted, Misconfigured):
        raise ScoutError(str(brake.halted))


def _next(waiting: deque[_Job]) -> _Job | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None
