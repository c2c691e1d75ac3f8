"""How far scores vary between the repeats of one home, and how far between homes.

Each home is taken to have its own mean, about which its repeats scatter alike: a one-way analysis of variance
with random effects. Every function takes each home's scores, one for each complete repeat.
"""

import math
from collections.abc import Sequence
from statistics import fmean, variance

Homes = Sequence[Sequence[float]]

_NO_SCATTER = 1e-24  # A variance that is only rounding.


def standard_deviations(homes: Homes) -> tuple[float | None, float | None]:
    """Between repeats, and between homes once that is taken out. None where there are too few."""
    within, freedom = _pooled_variance(homes)
    if not freedom:
        return None, None
    if len(homes) < 2:
        return math.sqrt(within), None
    between = variance(map(fmean, homes)) - within * fmean(1 / len(scores) for scores in homes)
    return math.sqrt(within), math.sqrt(max(between, 0.0))


def repeat_margin(*runs: Homes) -> float | None:
    """Half the 95% interval that repeats alone leave, for one run's mean or two runs' difference.

    It is Student's, with Welch's degrees of freedom. A run without repeats adds nothing, since its scatter is
    unknown.
    """
    parts = []
    for homes in runs:
        within, freedom = _pooled_variance(homes)
        if freedom:
            parts.append((within * sum(1 / len(scores) for scores in homes) / len(homes) ** 2, freedom))
    total = sum(part for part, _ in parts)
    if total < _NO_SCATTER:
        return 0.0 if parts else None
    from scipy.special import stdtrit  # Slow to import, and only repeats need it.

    return float(stdtrit(total**2 / sum(part**2 / freedom for part, freedom in parts), 0.975)) * math.sqrt(
        total
    )


def _pooled_variance(homes: Homes) -> tuple[float, int]:
    """With its degrees of freedom."""
    freedom = sum(len(scores) - 1 for scores in homes)
    squares = sum(variance(scores) * (len(scores) - 1) for scores in homes if len(scores) > 1)
    return squares / max(freedom, 1), freedom
