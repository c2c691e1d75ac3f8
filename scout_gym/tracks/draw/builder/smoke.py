"""The smoke test: can a model draw to this protocol, and can it be read? It is blind to correctness."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from scout_gym.tracks.draw.answering import drawn_by_model
from scout_gym.tracks.draw.images import BadImage
from scout_gym.tracks.draw.parsing import Reading
from scout_gym.tracks.draw.protocols import Protocol
from scout_gym.tracks.draw.question import Media, Question, canonical
from scout_gym.tracks.draw.reader import is_changed, read_drawing
from scout_gym.tracks.runner import ItemJob

# The least share of the samples that must pass each check: two of three, or all.
NEEDED = {"generation": 0.66, "readout": 0.66, "agreement": 0.66, "evidence": 0.66, "metric": 1.0}
_SAME_PLACE = 0.05  # Two readings agree within this share of the picture. Chosen, not measured.


class Smoke(NamedTuple):
    rates: dict[str, float]
    notes: list[str]
    passed: bool


def smoke_test(job: ItemJob, protocol: Protocol, samples: Sequence[tuple[Question, Media]]) -> Smoke:
    """Each sample is drawn once and read twice. Raises ProviderError, which leaves the task for later."""
    counts, notes, valid = dict.fromkeys(NEEDED, 0), [], 0
    for number, (question, media) in enumerate(samples):
        name = f"{job.item}-{protocol.digest[:8]}-{number}"
        try:
            drawing = drawn_by_model(job, name, protocol.prompt(question), media.sources)
        except BadImage:
            counts["metric"] += 1
            notes.append("No usable image came.")
            continue
        asks = (partial(job.ask, f"{name}/read {turn}", role="reader") for turn in (1, 2))
        first, second = (read_drawing(drawing, question, protocol, media, ask) for ask in asks)
        valid += not first.failure
        counts["generation"] += 1
        counts["readout"] += first.failure in (None, "noncompliance")
        counts["agreement"] += _agree(first, second)
        counts["evidence"] += not first.failure and is_changed(drawing, media.sources[0])
        counts["metric"] += bool(first.failure) or _is_offered(first, question)
        notes += [first.note] * bool(first.failure)
    rates = {check: count / len(samples) for check, count in counts.items()}
    # A VLM's readings vary, and there is nothing further to fall back on, so one good one is enough.
    needed = NEEDED if protocol.graph else {check: NEEDED[check] for check in ("generation", "metric")}
    return Smoke(rates, notes, valid > 0 and all(rates[check] >= least for check, least in needed.items()))


def _agree(first: Reading, second: Reading) -> bool:
    a, b = first.prediction, second.prediction
    if isinstance(a, list | np.ndarray) and np.shape(a) == np.shape(b):
        return bool(np.abs(np.subtract(a, b, dtype=float)).mean() < _SAME_PLACE)
    return first.failure == second.failure and np.array_equal(a, b)


def _is_offered(reading: Reading, question: Question) -> bool:
    labels = [choice.label for choice in question.choices]
    return (
        not (labels and isinstance(reading.prediction, str))
        or canonical(reading.prediction, question.choices) in labels
    )
