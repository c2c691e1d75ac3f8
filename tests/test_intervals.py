"""Simulations of how often an interval holds the truth. 400 trials have an error of 0.011."""

import numpy as np
import pytest

from scout_gym.runs.intervals import bootstrap_interval, difference_interval, mean_interval
from scout_gym.tracks.intervals import weighted_interval
from tests.agents.test_results import RUNS

TRIALS, ENOUGH = 400, 0.93
AGENTS = ("blind", "owlvit", "vision", "sweep", "explorer-noise", "random-walk-noise")


def homes_of(agent):
    """Its real scores, from which samples are drawn."""
    return np.array([scores[0] for _, scores in sorted(RUNS[agent]["tasks"].items())])


def coverage_and_width(intervals, truth):
    low, high = np.transpose(list(intervals))
    return ((low <= truth) & (truth <= high)).mean(), np.median(high - low)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_runs_interval_covers_its_agents_mean_on_few_homes_and_is_not_wide_on_many(agent):
    rng, scores = np.random.default_rng(0), homes_of(agent)
    for count in (2, 5, 10, 40):
        samples = rng.choice(scores, (TRIALS, count, 1)).tolist()
        covered, width = coverage_and_width(map(mean_interval, samples), scores.mean())
        assert covered >= ENOUGH, count
    assert width < 1.25 * 3.92 * scores.std() / np.sqrt(count)


@pytest.mark.parametrize(
    "agents", [("sweep", "vision"), ("explorer-noise", "random-walk-noise"), ("owlvit", "blind")]
)
def test_a_differences_interval_covers_it_on_few_homes(agents):
    rng, scores = np.random.default_rng(0), np.array([homes_of(agent) for agent in agents])
    for count in (2, 5, 20):
        samples = (
            scores[:, homes, None].tolist() for homes in rng.integers(len(scores[0]), size=(TRIALS, count))
        )
        intervals = (difference_interval(*sample) for sample in samples)
        assert coverage_and_width(intervals, np.subtract(*scores).mean())[0] >= ENOUGH, count


def test_the_bootstrap_is_kept_for_whole_suites_because_it_fails_only_on_fewer_homes(monkeypatch):
    monkeypatch.setattr("scout_gym.runs.intervals.BOOTSTRAP_SAMPLES", 300)
    rng, scores = np.random.default_rng(0), homes_of("owlvit")
    few, many = (rng.choice(scores, (TRIALS, count)) for count in (5, 80))
    assert coverage_and_width(map(bootstrap_interval, few), scores.mean())[0] < 0.88
    assert coverage_and_width(map(bootstrap_interval, many), scores.mean())[0] >= 0.92
    assert mean_interval(scores[:, None].tolist()) == bootstrap_interval(scores)


def test_homes_that_all_agree_and_one_home_with_repeats_still_get_a_width():
    assert mean_interval([[1.0]] * 5) == pytest.approx((0.478, 1), abs=1e-3)  # Clopper and Pearson's 5 of 5.
    assert mean_interval([[0.4, 0.5, 0.6]]) == pytest.approx((0.252, 0.748), abs=1e-3)  # Student's.
    assert mean_interval([[0.5]]) is mean_interval([]) is None


def guard_tables(rng, groups, means, alike, sizes, shared):
    """Each group has its own chance of each error, with this correlation between its trials.

    With `shared` 1 a group that is hard for one rate is hard for the other, and with -1 it is easy.
    """
    ranks = rng.random((2, TRIALS, groups))
    ranks[1] = {1: ranks[0], 0: ranks[1], -1: 1 - ranks[0]}[shared]
    trials = rng.integers(*sizes, (2, TRIALS, groups), endpoint=True)
    hard = ranks < np.reshape(means, (2, 1, 1))
    chances = np.sqrt(alike) * hard + (1 - np.sqrt(alike)) * np.reshape(means, (2, 1, 1))
    return np.stack([rng.binomial(trials, chances), trials], axis=-1).swapaxes(0, 1)


@pytest.mark.parametrize("groups", [2, 6, 20, 200])
@pytest.mark.parametrize(
    ("means", "alike", "sizes", "shared"),
    [
        ((0.5, 0.5), 0.0, (2, 2), 0),
        ((0.1, 0.6), 0.8, (4, 30), -1),
        ((0.03, 0.05), 0.9, (4, 30), 1),
    ],
)
def test_a_guards_intervals_cover_a_rate_a_balanced_accuracy_and_a_difference(
    groups, means, alike, sizes, shared
):
    samples = guard_tables(np.random.default_rng(0), groups, means, alike, sizes, shared)
    for weights in ((1,), (0.5, 0.5), (1, -1)):
        tables = samples[:, : len(weights)]
        intervals = (weighted_interval(each, weights) for each in tables)
        covered, width = coverage_and_width(intervals, np.dot(weights, means[: len(weights)]))
        assert covered >= ENOUGH, weights
        if groups == 200:
            assert width < 1.4 * 3.92 * (np.divide(*tables.sum(axis=2).T).T @ weights).std()
