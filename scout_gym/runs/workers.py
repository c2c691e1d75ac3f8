"""Child processes for code that may crash, exit, hang or print. None outlives its parent.

A worker is lent for one item at a time, and is kept for the next, since starting one takes seconds.
"""

import atexit
import math
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from scout_gym.errors import ScoutError

DEFAULT_TIME_LIMIT_S = 3600.0  # Chosen to end a hang, and to be far over what any baseline needs.
_POLL_S, _EXIT_S = 0.1, 5.0

_Result = TypeVar("_Result")


class WorkerFailed(Exception):
    """The code in a worker raised, crashed or ran out of time. The last line of the message says which."""


class Abandoned(Exception):
    """The run stopped while a worker was busy."""


class Worker:
    """A process whose standard output is its parent's standard error."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")  # An agent's threads or GPU would not survive a fork.
        self._line, theirs = context.Pipe()
        self._process: Any = context.Process(target=_serve, args=(theirs,))
        with theirs:
            self._process.start()
        self.stopped: Callable[[], object] = lambda: False
        self._limit_s = self._left_s = DEFAULT_TIME_LIMIT_S

    @property
    def is_running(self) -> bool:
        return self._process.is_alive()

    def allow(self, limit_s: float | None) -> None:
        """The calls from now on may take so long together. None is the default limit, and 0 is no limit."""
        self._limit_s = self._left_s = DEFAULT_TIME_LIMIT_S if limit_s is None else limit_s or math.inf

    def call(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """Raises the function's own ScoutError or OSError; and WorkerFailed, or Abandoned."""
        deadline = time.monotonic() + self._left_s
        try:
            self._line.send((function, arguments))
            # The line's end shows no death if a process that the code forked still holds it.
            while not self._line.poll(_POLL_S):
                if self.stopped():
                    raise Abandoned
                if not self.is_running:
                    raise EOFError
                if time.monotonic() > deadline:
                    raise WorkerFailed(out_of_time(self._limit_s))
            result, error = self._line.recv()
        except (EOFError, OSError):
            self.close()
            raise WorkerFailed(_ending(self._process.exitcode)) from None
        except BaseException:
            self.close(wait_s=0)
            raise
        self._left_s = deadline - time.monotonic()
        if error:
            raise error
        return result

    def close(self, wait_s: float = _EXIT_S) -> None:
        """It has `wait_s` to flush its files and exit. Then it is killed, with whatever it started."""
        self._line.close()
        self._process.join(wait_s)
        with suppress(AttributeError, OSError):  # Windows has no process groups.
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.join()


_idle: list[Worker] = []


@contextmanager
def lent(stopped: Callable[[], object] = lambda: False) -> Iterator[Worker]:
    """A worker for this thread alone, with the default limit. Its call is abandoned once `stopped()`."""
    try:
        while not (worker := _idle.pop()).is_running:
            worker.close()
    except IndexError:
        worker = Worker()
    worker.stopped = stopped
    worker.allow(None)
    try:
        yield worker
    finally:
        if worker.is_running:
            _idle.append(worker)


@atexit.register
def close_workers() -> None:
    """At the end of a command, since a worker remembers the modules that it has imported."""
    while _idle:
        _idle.pop().close()


def out_of_time(limit_s: float) -> str:
    return f"It was still running after {limit_s:g} s. --time-limit sets that limit."


def traceback_of(cause: BaseException) -> str:
    """From the first frame that is not in this package, if there is one."""
    frames = cause.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith("scout_gym."):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(cause), cause, frames or cause.__traceback__)).rstrip()


def _ending(status: int) -> str:
    if status >= 0:
        return f"Its process exited with status {status}."
    hint = " The system does that when memory runs out." * (-status == signal.SIGKILL)
    return f"Its process was ended by signal {-status} ({signal.strsignal(-status)}).{hint}"


def _serve(line: Connection) -> None:
    with suppress(AttributeError):
        os.setsid()  # Ctrl-C is the parent's to handle, and one signal must reach all that is started here.
    os.dup2(2, 1)  # Standard output is for results, and native code knows nothing of `sys.stdout`.
    sys.stdout = sys.stderr
    with suppress(OSError):
        sys.stdin = open(0, closefd=False)  # noqa: SIM115  # For `breakpoint()`.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            function, arguments = line.recv()
            line.send(_attempt(function, arguments))


def _attempt(function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, Exception | None]:
    try:
        with chdir(Path.cwd()):  # The next item's paths are relative to it too.
            return function(*arguments), None
    except (ScoutError, OSError, WorkerFailed) as cause:
        return None, cause
    except BaseException as cause:
        return None, WorkerFailed(traceback_of(cause))


def _end_with_parent() -> None:
    """A worker left behind by a killed parent would write into the folder of the resumed run."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    with suppress(AttributeError):
        os.killpg(0, signal.SIGKILL)
    os._exit(1)
