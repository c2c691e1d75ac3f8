"""The models of a run or a track, and the threads that ask them. They share one cap and one stop signal."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol, TypeVar

from scout_gym.errors import ScoutError
from scout_gym.providers.client import DEFAULT_RETRIES, DEFAULT_TIMEOUT_S, Client, StopSignal, connect
from scout_gym.providers.costs import Budget
from scout_gym.providers.endpoint import Endpoint
from scout_gym.providers.failures import Halt, Misconfigured
from scout_gym.providers.messages import Backend

MAX_BROKEN_IN_A_ROW = 3  # One or two may be the tasks' own fault. More suggest the provider's.

_Job = TypeVar("_Job")
_Outcome = TypeVar("_Outcome")


@dataclass(frozen=True)
class SpendLimits:
    """What a run may spend on its models, in USD, attempts and seconds. They may differ when it resumes."""

    max_cost: float | None = None
    max_task_cost: float | None = None
    retries: int = DEFAULT_RETRIES
    timeout: float = DEFAULT_TIMEOUT_S


class Watcher(Protocol):
    """Is told how a run is going. `note` and `turn` may come from any thread."""

    def note(self, message: str) -> None: ...

    def start(self, done: int, total: int) -> None: ...

    def turn(self, task: str, number: int, run_usd: float | None) -> None: ...

    def advance(self, name: str, run_usd: float | None = None, summary: str = "", fault: str = "") -> None:
        """A task or an item has ended. `fault` goes on from its name: `failed: ...`."""


class ModelPool:
    """Models by role. Each connects on first use, so that a finished run needs neither key nor model."""

    def __init__(
        self,
        endpoints: Mapping[str, Endpoint],
        limits: SpendLimits,
        watcher: Watcher,
        connector: Callable[[Endpoint, float], Backend] | None = None,
    ) -> None:
        """`connector` takes the place of `connect`, to send the requests from somewhere else."""
        self._endpoints, self._limits, self._watcher = endpoints, limits, watcher
        self._connect = connector or connect
        self._prices = {role: endpoint.price_fn() for role, endpoint in endpoints.items()}
        for role, price in self._prices.items():
            if price is None and (limits.max_cost, limits.max_task_cost) != (None, None):
                option = "--price" if role == "model" else f"--{role}-price"
                raise ScoutError(
                    f"The price of {endpoints[role].model} is unknown, so a cap on its cost cannot be kept. "
                    f"Give {option} IN,OUT in USD a million tokens."
                )
        self.budget, self.stop = Budget(limits.max_cost), StopSignal()
        self._clients: dict[str, Client] = {}
        self._lock = threading.Lock()

    @property
    def spent_usd(self) -> float | None:
        """None if no price is known."""
        return self.budget.spent_usd if any(self._prices.values()) else None

    def connect(self) -> None:
        """Now, so that a missing key or model is named before anything is written."""
        for role in self._endpoints:
            self.client(role)

    def client(self, role: str = "model") -> Client:
        with self._lock:
            if role not in self._clients:
                backend = self._connect(self._endpoints[role], self._limits.timeout)
                shared = self.budget, self.stop, self._limits.retries, self._watcher.note
                self._clients[role] = Client(backend, self._prices[role], *shared)
            return self._clients[role]

    def close(self) -> None:
        for client in self._clients.values():
            client.backend.close()

    def run(
        self,
        work: Callable[[_Job], _Outcome],
        jobs: Iterable[_Job],
        workers: int,
        is_broken: Callable[[_Outcome], bool],
    ) -> Generator[_Outcome, None, None]:
        """Outcomes as they come. Jobs mostly wait for a model, so each worker is a thread.

        No job begins once `stop` is set. Closing the generator sets it, and waits for the replies in flight.
        """
        waiting = deque(jobs)
        if waiting and self.spent_usd is not None and self._limits.max_cost is None:
            self._watcher.note("No --max-cost is set. A small --limit shows first what a run costs.")
        results: queue.SimpleQueue[tuple[_Outcome] | BaseException | None] = queue.SimpleQueue()
        broken = 0

        def serve() -> None:
            nonlocal broken
            try:
                while not self.stop.cause and (job := _next(waiting)) is not None:
                    outcome = work(job)
                    broken = broken + 1 if is_broken(outcome) else 0
                    if broken >= MAX_BROKEN_IN_A_ROW and waiting:
                        self.stop.set(Halt(f"The provider broke {broken} tasks in a row. No more are begun."))
                    results.put((outcome,))
            except BaseException as cause:
                self.stop.set(Halt("The run was interrupted."))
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
            self.stop.set(Halt("The run was interrupted."))
            if isinstance(cause, KeyboardInterrupt | GeneratorExit):
                saving = "Saving the replies that are on their way. Ctrl-C again gives them up."
                self._watcher.note(saving if self._endpoints else "Stopping.")
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join()
            raise
        if isinstance(self.stop.cause, Misconfigured):
            raise ScoutError(str(self.stop.cause))
        if self.stop.cause:
            self._watcher.note(str(self.stop.cause))


def _next(waiting: deque[_Job]) -> _Job | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None
