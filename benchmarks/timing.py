"""Samples, and the arithmetic on them."""

import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, TypedDict

Clock = Literal["cpu_s", "wall_s"]

Pass = Iterator[Callable[[], int]]
"""One pass over a case. Making each item is set-up, and free; calling it is timed, and returns a count."""


class Sample(TypedDict):
    count: int
    cpu_s: float  # Of all the process's threads.
    wall_s: float


def take_sample(start_pass: Callable[[], Pass], least_s: float) -> Sample:
    """Whole passes, at least one, so that fast and slow contestants see the same mix of work."""
    sample = Sample(count=0, cpu_s=0.0, wall_s=0.0)
    while True:
        for work in start_pass():
            wall_s, cpu_s = time.perf_counter(), time.process_time()
            count = work()
            sample["cpu_s"] += time.process_time() - cpu_s
            sample["wall_s"] += time.perf_counter() - wall_s
            sample["count"] += count
        if sample["wall_s"] >= least_s:
            return sample


def rate(samples: Iterable[Sample], clock: Clock = "cpu_s") -> float:
    """The median over rounds of the count per second."""
    return statistics.median(sample["count"] / sample[clock] for sample in samples)


def mixed_rate(rates: Iterable[float]) -> float:
    """The rate on equal counts of several cases. Times add up, and rates do not."""
    return statistics.harmonic_mean(list(rates))
