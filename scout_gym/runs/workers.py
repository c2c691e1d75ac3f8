"""Spreading jobs over processes that never outlive their parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing.connection import Connection
from typing import TypeVar

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


def _serve_until_closed(lifeline: Connection) -> None:
    """A worker left behind by a killed parent would write into the folder of the resumed run."""

    def watch() -> None:
        try:
            lifeline.recv()
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=watch, daemon=True).start()


def run_all(
    run: Callable[[_Job], _Result], jobs: Sequence[_Job], workers: int
) -> Generator[_Result, None, None]:
    """Results as they come. Closing the generator stops the work at once."""
    if min(workers, len(jobs)) <= 1:
        yield from map(run, jobs)
        return
    context = multiprocessing.get_context("spawn")  # An agent's threads or GPU would not survive a fork.
    lifeline, hold = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(min(workers, len(jobs)), context, _serve_until_closed, (lifeline,))
    try:
        for future in as_completed([pool.submit(run, job) for job in jobs]):
            yield future.result()
        pool.shutdown()
    finally:
        hold.close()
        pool.shutdown()
        lifeline.close()
