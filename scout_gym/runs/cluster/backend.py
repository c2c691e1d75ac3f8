"""A model's requests on a cluster.

The journal, the retries and the spending cap stay with the process that began the run, so they hold just
as without a cluster. A worker makes one attempt at one request: for an `hf:` model, that is all the work.
"""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor

from scout_gym.providers.endpoint import Endpoint
from scout_gym.providers.failures import Transient
from scout_gym.providers.messages import Abilities, Reply, Request
from scout_gym.runs.cluster.connection import Cluster
from scout_gym.runs.cluster.pool import WorkerLost, WorkerPool


class ClusterBackend:
    def __init__(
        self,
        cluster: Cluster,
        workers: int,
        endpoint: Endpoint,
        timeout_s: float,
        note: Callable[[str], None],
    ) -> None:
        self._pool, self._model = WorkerPool(cluster, workers, note), (endpoint, timeout_s)
        try:
            self._abilities, self.parameters = self._pool.call("describe", *self._model)
        except WorkerLost as cause:
            raise BrokenExecutor(str(cause)) from None

    def abilities(self) -> Abilities:
        return self._abilities

    def send(self, request: Request) -> Reply:
        try:
            return self._pool.call("send", *self._model, request)
        except WorkerLost as cause:
            raise Transient(f"A request lost its worker ({cause})", may_be_billed=True) from None

    def close(self) -> None:
        self._pool.close()
