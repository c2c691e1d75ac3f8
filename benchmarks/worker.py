"""A contestant in a process of its own, so that its libraries, threads and variables touch no other."""

import os
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Mapping
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

from benchmarks.timing import take_sample

ROOT = Path(__file__).parent.parent

# Idle BLAS threads spin, which would be charged to whoever had just multiplied two matrices.
_EVERYONE = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


class WorkerFailed(RuntimeError):
    """A contestant raised an error or crashed."""


class Worker:
    """Builds `benchmarks.contestants.<factory>(*arguments)` in a new process, and calls its methods."""

    def __init__(self, factory: str, *arguments: Any, variables: Mapping[str, str] | None = None) -> None:
        self._pipe, theirs = Pipe()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__, str(theirs.fileno())],
            cwd=ROOT,
            env={**os.environ, **_EVERYONE, **(variables or {})},
            pass_fds=[theirs.fileno()],
            stdout=self._log,
            stderr=self._log,
        )
        theirs.close()
        try:
            self.call(f"benchmarks.contestants.{factory}", *arguments)
        except BaseException:
            self.close()
            raise

    def call(self, method: str, *arguments: Any) -> Any:
        """Call a method of the contestant. `sample(case, least_s)` times its `start_pass(case)`."""
        try:
            self._pipe.send((method, arguments))
            error, result = self._pipe.recv()
        except (EOFError, OSError):
            status = self._process.wait()
            self._log.seek(0)
            output = self._log.read()[-2000:].decode(errors="replace")
            raise WorkerFailed(f"{output}\nThe process ended with status {status}.") from None
        if error:
            raise WorkerFailed(error)
        return result

    def close(self) -> None:
        self._process.kill()  # Some graphics drivers hang in their own clean-up.
        self._process.wait()
        self._pipe.close()
        self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _serve(pipe: Connection) -> None:
    contestant: Any = None
    while True:
        method, arguments = pipe.recv()
        try:
            if contestant is None:
                contestant, result = resolve_name(method)(*arguments), None
            elif method == "sample":
                case, least_s = arguments
                result = take_sample(partial(contestant.start_pass, case), least_s)
            else:
                result = getattr(contestant, method)(*arguments)
        except Exception:
            pipe.send((traceback.format_exc().strip(), None))
        else:
            pipe.send((None, result))


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
