"""What runs on the cluster. It keeps nothing that matters, so it may be killed at any moment."""

import io
import pickle
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from scout_gym._version import __version__
from scout_gym.errors import ScoutError
from scout_gym.providers.client import connect
from scout_gym.providers.endpoint import Endpoint
from scout_gym.providers.failures import ProviderError
from scout_gym.providers.messages import Abilities, Backend, Reply, Request
from scout_gym.runs.cluster.bundle import AgentBundle
from scout_gym.runs.cluster.connection import import_ray
from scout_gym.runs.job import TaskJob, TaskOutcome, run_job


class WorkerResult(NamedTuple):
    outcome: TaskOutcome
    files: dict[str, bytes]
    """The task's folder."""
    printed: str


class RayWorker:
    def __init__(self) -> None:
        self._agent: str | None = None
        self._backend: Backend | None = None
        # A killed worker cannot tidy up, so its files go where Ray keeps its own.
        node = import_ray().get_runtime_context()
        self._home = tempfile.mkdtemp(prefix="scout-", dir=Path(node.get_temp_dir(), node.get_session_name()))

    def version(self) -> str:
        return __version__

    def run_script(self, job: TaskJob, agent: AgentBundle, scene: bytes | None) -> WorkerResult:
        """`scene` is pickled by the process that began the run; None for a home that any worker can build."""
        if self._agent is None:
            self._agent = agent.unpack(Path(self._home))
            sys.path.insert(0, self._home)
        with (
            tempfile.TemporaryDirectory(dir=self._home) as run,
            redirect_stderr(io.StringIO()) as printed,
            redirect_stdout(printed),
        ):
            job = replace(
                job, folder=Path(run, job.folder.name), settings=replace(job.settings, agent=self._agent)
            )
            outcome = run_job(job, pickle.loads(scene) if scene else None)
            files = {path.name: path.read_bytes() for path in job.folder.glob("*")}
        return WorkerResult(outcome, files, printed.getvalue())

    def describe(self, endpoint: Endpoint, timeout_s: float) -> tuple[Abilities, dict[str, object]]:
        backend = self._connected(endpoint, timeout_s)
        return backend.abilities(), backend.parameters

    def send(self, endpoint: Endpoint, timeout_s: float, request: Request) -> Reply:
        return self._connected(endpoint, timeout_s).send(request)

    def attempt(self, method: str, *arguments: object) -> tuple[object, Exception | None]:
        """A method's result or its error. Ray would wrap an error in a type and a message of its own."""
        try:
            return getattr(self, method)(*arguments), None
        except ScoutError as cause:
            return None, ScoutError(f"On a worker of the cluster: {cause}")
        except (ProviderError, OSError) as cause:
            return None, cause

    def _connected(self, endpoint: Endpoint, timeout_s: float) -> Backend:
        if self._backend is None:
            self._backend = connect(endpoint, timeout_s)
        return self._backend
