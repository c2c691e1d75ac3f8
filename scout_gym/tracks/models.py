"""The models that a track's run asks. They share one spending cap and one halt."""

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass

from scout_gym.errors import ScoutError
from scout_gym.providers.budget import Budget, Charge
from scout_gym.providers.client import Client, connect, tariff_for
from scout_gym.providers.endpoint import Endpoint
from scout_gym.providers.failures import Halt
from scout_gym.providers.prices import Price
from scout_gym.runs.settings import Allowance
from scout_gym.tracks.folder import Json


@dataclass(frozen=True)
class Model:
    endpoint: Endpoint
    price: Price | None = None

    def as_json(self, prefix: str = "") -> Json:
        """For a run's settings: only what differs from the defaults, so that new options break no resume."""
        usual = asdict(Endpoint(self.endpoint.model)) | {"model": None}
        values = asdict(self.endpoint) | {"price": self.price and list(self.price)}
        return {prefix + key: value for key, value in values.items() if value != usual.get(key)}


class Panel:
    """Models by role. Each connects on first use, so that a finished run needs neither key nor model."""

    def __init__(
        self, models: Mapping[str, Model], allowance: Allowance, note: Callable[[str], None]
    ) -> None:
        self._models, self._allowance, self._note = models, allowance, note
        self._tariffs = {role: tariff_for(model.endpoint, model.price) for role, model in models.items()}
        for role, tariff in self._tariffs.items():
            if tariff is None and allowance.max_cost is not None:
                option = "--price" if role == "model" else f"--{role}-price"
                raise ScoutError(
                    f"The price of {models[role].endpoint.model} is unknown, so a cap on its cost cannot "
                    f"be kept. Give {option} IN,OUT in USD a million tokens."
                )
        self.budget = Budget(allowance.max_cost)
        self.priced = any(self._tariffs.values())
        self.halted: Halt | None = None
        self._clients: dict[str, Client] = {}
        self._lock = threading.Lock()

    def count(self, earlier: Iterable[Charge]) -> None:
        for charge in earlier:
            self.budget.add(charge)

    def connect(self) -> None:
        for role in self._models:
            self.client(role)

    def client(self, role: str) -> Client:
        with self._lock:
            if role not in self._clients:
                backend = connect(self._models[role].endpoint, self._allowance.timeout)
                retries = self._allowance.retries
                self._clients[role] = Client(backend, self._tariffs[role], self.budget, retries, self._note)
            return self._clients[role]

    def halt(self, cause: Halt) -> None:
        self.halted = self.halted or cause
        for client in list(self._clients.values()):
            client.halt(cause)

    def close(self) -> None:
        for client in self._clients.values():
            client.backend.close()
