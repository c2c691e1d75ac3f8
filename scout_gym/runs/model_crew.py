"""Many of a model's tasks at once. They mostly wait, so each is a thread, and all share one client."""

import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path

from scout_gym.agents.vlm.entries import charges
from scout_gym.agents.vlm.settings import ModelSettings
from scout_gym.errors import SceneWarning, ScoutError
from scout_gym.providers.budget import Budget
from scout_gym.providers.client import Client, connect, tariff_for
from scout_gym.providers.endpoint import Endpoint
from scout_gym.providers.messages import Backend
from scout_gym.runs.job import Job, Outcome, Watcher
from scout_gym.runs.model_job import run_model_job
from scout_gym.runs.settings import Allowance
from scout_gym.runs.spending import task_journal
from scout_gym.runs.task_folder import read_record
from scout_gym.runs.threads import in_threads


class ModelCrew:
    def __init__(
        self,
        settings: ModelSettings,
        allowance: Allowance,
        watcher: Watcher,
        connector: Callable[[Endpoint, float], Backend] | None = None,
    ) -> None:
        """`connector` takes the place of `connect`, to send the requests from somewhere else."""
        self._connect = connector or connect
        self._settings, self._allowance, self._watcher = settings, allowance, watcher
        self._tariff = tariff_for(settings.endpoint, settings.price)
        if self._tariff is None and (allowance.max_cost is not None or allowance.max_task_cost is not None):
            raise ScoutError(
                f"The price of {settings.model} is unknown, so a cap on its cost cannot be kept. "
                "Give --price IN,OUT in USD a million tokens."
            )

    @cached_property
    def backend(self) -> Backend:
        """Made on first use, so that a finished run needs neither a key nor its model."""
        return self._connect(self._settings.endpoint, self._allowance.timeout)

    def client(self, earlier: Iterable[Path] = ()) -> Client:
        """`earlier` are the task folders whose spending counts towards the cap."""
        spent = (charge for folder in earlier for charge in charges(task_journal(folder).entries))
        budget = Budget(self._allowance.max_cost, spent)
        return Client(self.backend, self._tariff, budget, self._allowance.retries, self._watcher.note)

    def close(self) -> None:
        if "backend" in vars(self):
            self.backend.close()

    def run_all(
        self, jobs: Sequence[Job], folders: Iterable[Path], workers: int
    ) -> Generator[Outcome, None, None]:
        """Outcomes as they come. Closing the generator stops the run once the replies in flight are saved."""
        if not jobs:
            return
        # Tasks that broke before go last, so that a few which always do cannot hold up the rest.
        client, waiting = self.client(folders), sorted(jobs, key=_broke_before)
        if self._allowance.max_cost is None and self._tariff:
            self._watcher.note("No --max-cost is set. --check estimates what a run costs.")

        def work(job: Job) -> Outcome:
            on_turn = partial(self._tell, job.folder.name, client)
            return run_model_job(job, client, self._allowance.max_task_cost, on_turn)

        outcomes = in_threads(work, waiting, workers, client, _is_broken, self._watcher.note)
        # The records keep the warnings.
        with warnings.catch_warnings(action="ignore", category=SceneWarning), closing(outcomes):
            yield from (end for end in outcomes if not (end.record and end.record.status == "stopped"))

    def _tell(self, task: str, client: Client, turn: int) -> None:
        self._watcher.turn(task, turn, client.budget.spent_usd if self._tariff else None)


def _broke_before(job: Job) -> bool:
    record = read_record(job.folder)
    return record is not None and record.status == "broken"


def _is_broken(outcome: Outcome) -> bool:
    return bool(outcome.record and outcome.record.error)
