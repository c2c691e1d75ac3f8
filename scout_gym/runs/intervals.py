"""The 95% intervals of a run's mean over homes, and of the difference between two runs."""

import math
from collections.abc import Sequence
from statistics import fmean, variance

import numpy as np

from scout_gym.runs.repeats import Homes, repeat_margin

Interval = tuple[float, float]

BOOTSTRAP_SAMPLES = 10_000
_MANY_HOMES = (
    80  # A whole suite's. On fewer, the bootstrap is too narrow; from here on its figures are published.
)
_UNSEEN = (
    2  # The weight of homes that the sample missed. It was chosen in the simulation that the tests repeat.
)


def mean_interval(homes: Homes) -> Interval | None:
    """Of scores from 0 to 1, each home counting once. None for one home without repeats."""
    values = list(map(fmean, homes))
    if 1 < len(values) < _MANY_HOMES:
        ends = _around_a_share(fmean(values), _margin(values, [values]))
    else:
        ends = [*(bootstrap_interval(values) or ())]
    return _with_repeats(ends, values, repeat_margin(homes), 0.0)


def difference_interval(ours: Homes, theirs: Homes) -> Interval | None:
    """Of the mean of `ours` less `theirs`, which are of the same homes in the same order."""
    runs = [list(map(fmean, homes)) for homes in (ours, theirs)]
    gaps = np.subtract(runs[0], runs[1]).tolist()
    if 1 < len(gaps) < _MANY_HOMES:
        ends = [fmean(gaps) + side * _margin(gaps, runs) for side in (-1, 1)]
    else:
        ends = [*(bootstrap_interval(gaps) or ())]
    return _with_repeats(ends, gaps, repeat_margin(ours, theirs), -1.0)


def bootstrap_interval(values: Sequence[float]) -> Interval | None:
    """The 95% percentile interval of the mean, resampling tasks with a fixed seed; None for under two."""
    if len(values) < 2:
        return None
    rng = np.random.default_rng(0)
    means = [rng.choice(values, (100, len(values))).mean(axis=1) for _ in range(BOOTSTRAP_SAMPLES // 100)]
    low, high = np.percentile(means, (2.5, 97.5)).tolist()
    return low, high


def _margin(values: Sequence[float], runs: Sequence[Sequence[float]]) -> float:
    """Student's, with room for a kind of home that the sample has missed.

    That room is a share of the greatest variance that the runs' means allow, and it fades quickly with more
    homes. Where every score is 0 or 1 there is none, and the margin is that of a proportion with no misses.
    """
    from scipy.special import stdtrit  # Slow to import.

    count, greatest = len(values), fmean(fmean(run) * (1 - fmean(run)) for run in runs)
    if greatest <= 0:
        return 1 - 0.025 ** (1 / count)
    seen = stdtrit(count - 1, 0.975) * math.sqrt(variance(values) / count)
    return math.hypot(seen, 1.96 * math.sqrt(_UNSEEN * greatest / count**3))


def _around_a_share(mean: float, margin: float) -> list[float]:
    """The margin on both the plain and the logit scale, since scores near 0 or 1 have one long tail."""
    from scipy.special import expit, logit

    ends = [mean - margin, mean + margin]
    if 0 < mean < 1:
        ends += [float(expit(logit(mean) + side * margin / (mean * (1 - mean)))) for side in (-1, 1)]
    return ends


def _with_repeats(
    ends: list[float], values: Sequence[float], margin: float | None, least: float
) -> Interval | None:
    """A few homes may agree by chance, so an interval is never narrower than the `margin` of the repeats."""
    if margin:
        ends = [*ends, fmean(values) - margin, fmean(values) + margin]
    return (max(min(ends), least), min(max(ends), 1.0)) if ends else None
