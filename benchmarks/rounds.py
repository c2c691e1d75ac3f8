"""Interleaving: whatever slows the machine for a while slows every contestant."""

import math
from collections.abc import Mapping
from typing import Any

from benchmarks.timing import Sample
from benchmarks.worker import Worker


def interleave(
    entries: Mapping[str, tuple[Worker, Any]], rounds: int, sample_s: float, budget_s: float = math.inf
) -> dict[str, list[Sample]]:
    """Samples of each (worker, case), one at a time, in an order that reverses every round."""
    samples: dict[str, list[Sample]] = {name: [] for name in entries}
    for number in range(rounds):
        for name in list(entries)[:: -1 if number % 2 else 1]:
            if sum(sample["wall_s"] for sample in samples[name]) < budget_s:
                worker, case = entries[name]
                samples[name].append(worker.call("sample", case, sample_s))
    return samples
