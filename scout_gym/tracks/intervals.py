"""95% intervals of proportions, which keep their width when a few trials all agree."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import betaincinv

from scout_gym.world.arrays import Array

PRIOR_WEIGHT = 2
"""A sample's variance is drawn towards the greatest that it could be, with the weight of so many answers or
groups. It was chosen in the simulations that the tests repeat."""


def exact_interval(share: float, trials: float) -> list[float]:
    """Clopper and Pearson's. `trials` need not be whole."""
    hits, misses = share * trials, (1 - share) * trials
    low = betaincinv(hits, misses + 1, 0.025) if hits > 0 else 0
    return [float(low), float(betaincinv(hits + 1, misses, 0.975) if misses > 0 else 1)]


def weighted_interval(tables: Sequence[Array], weights: Sequence[float]) -> list[float]:
    """Of a weighted sum of rates. Each table has the hits and trials of the same groups, in the same rows.

    Each end is made from the rates' own ends and their correlation (MOVER, of Zou and Donner, 2008). It
    also reaches as far as a kind of group could take it that is just rare enough to have been missed.
    """
    reaches, residuals, total, unseen = [], [], 0.0, np.zeros(2)
    for table, weight in zip(tables, weights, strict=True):
        share = table[:, 0].sum() / table[:, 1].sum()
        total += weight * share
        reaches.append(np.abs(np.sort(weight * np.subtract(_grouped_interval(table), share))))
        missed_share = exact_interval(0, _equal_groups(table[:, 1]))[1]
        unseen += missed_share * np.abs(np.sort(weight * np.array([-share, 1 - share])))
        residual = weight * (table[:, 0] - share * table[:, 1])
        residuals.append(residual / max(float(np.linalg.norm(residual)), 1e-9))
    freedom = min(np.count_nonzero(table[:, 1]) for table in tables) - 1
    correlation = np.inner(residuals, residuals) * freedom / (freedom + PRIOR_WEIGHT)
    np.fill_diagonal(correlation, 1)
    below, above = np.maximum(
        unseen, [math.sqrt(reach @ correlation @ reach) for reach in np.transpose(reaches)]
    )
    return [float(total - below), float(total + above)]


def _grouped_interval(table: Array) -> list[float]:
    """Of a rate, from each group's hits and trials. At least two groups must have trials.

    A group's trials tend to agree, so they count as the independent trials that would have the same variance
    (Korn and Graubard, 1998). At worst a group is one trial.
    """
    hits, trials = table[table[:, 1] > 0].T
    share, freedom = hits.sum() / trials.sum(), len(trials) - 1
    greatest = share * (1 - share) * (trials**2).sum()
    seen = ((hits - share * trials) ** 2).sum() * len(trials) / greatest if greatest else freedom
    of_greatest = (seen + PRIOR_WEIGHT) / (freedom + PRIOR_WEIGHT)
    return exact_interval(share, min(_equal_groups(trials) / of_greatest, trials.sum()))


def _equal_groups(trials: Array) -> float:
    """How many groups of one size these are worth (Kish's effective sample size)."""
    return float(trials.sum() ** 2 / (trials**2).sum())
