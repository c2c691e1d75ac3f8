"""The interval of a proportion, which keeps its width when a few trials all agree."""

from scipy.special import betaincinv


def exact_interval(share: float, trials: float) -> list[float]:
    """Clopper and Pearson's, at 95%. `trials` need not be whole."""
    hits, misses = share * trials, (1 - share) * trials
    low = betaincinv(hits, misses + 1, 0.025) if hits > 0 else 0
    return [float(low), float(betaincinv(hits + 1, misses, 0.975) if misses > 0 else 1)]
