"""Intervals and pass rates for scores between 0 and 1.

The task is the unit of chance: repeats of one task are alike, so they count for less than as many new tasks.
"""

from collections.abc import Collection
from dataclasses import dataclass
from math import comb, exp, fsum, lgamma, log, log1p, sqrt
from statistics import NormalDist, fmean, pstdev
from typing import NamedTuple

_TAIL = 0.025
_Z = NormalDist().inv_cdf(1 - _TAIL)
_PRECISION = 1e-9


class Cluster(NamedTuple):
    """The scored episodes of one task, and the sum of their scores."""

    episodes: int
    total: float


@dataclass(frozen=True)
class Estimate:
    """A value and its 95 % interval."""

    value: float
    low: float
    high: float


def clustered_mean(clusters: Collection[Cluster]) -> Estimate | None:
    """The mean over episodes. Where each task only passes or only fails, its interval is Clopper and Pearson's."""
    scored = [cluster for cluster in clusters if cluster.episodes]
    if not scored:
        return None
    mean = fsum(cluster.total for cluster in scored) / sum(cluster.episodes for cluster in scored)
    shortfalls = [Cluster(cluster.episodes, cluster.episodes - cluster.total) for cluster in scored]
    return Estimate(mean, min(mean, _lower_bound(scored)), max(mean, 1 - _lower_bound(shortfalls)))


def _lower_bound(clusters: Collection[Cluster]) -> float:
    """Gaffke's bound, by the beta distribution with the same mean and variance.

    It counts one more task that always fails, since a run can miss a rare sort of task however often it repeats others.
    """
    padded = [*clusters, Cluster(max(cluster.episodes for cluster in clusters), 0.0)]
    episodes = sum(cluster.episodes for cluster in padded)
    mean = fsum(cluster.total for cluster in padded) / episodes
    if mean < _PRECISION:
        return 0.0
    spread = fsum((cluster.total - mean * cluster.episodes) ** 2 for cluster in padded) / episodes**2
    variance = spread * len(padded) / (len(padded) + 1)
    size = mean * (1 - mean) / variance - 1
    low, high = 0.0, mean
    while high - low > _PRECISION:
        middle = (low + high) / 2
        low, high = (middle, high) if _beta_cdf(middle, mean * size, (1 - mean) * size) < _TAIL else (low, middle)
    return low


def _beta_cdf(x: float, a: float, b: float) -> float:
    """By its hypergeometric series (DLMF 8.17.8), whose terms only shrink where `x` is under the mean."""
    term = total = 1.0
    step = 0
    while term > total * _PRECISION:
        term *= x * (a + b + step) / (a + 1 + step)
        total += term
        step += 1
    return total * exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a + 1) - lgamma(b))


def paired_difference(differences: Collection[float]) -> Estimate:
    """The mean of one difference a task, with Bonett and Price's interval.

    It counts one more task won and one more lost, so two runs that agree on a few tasks are not proved equal.
    """
    padded = [*differences, 1.0, -1.0]
    centre, margin = fmean(padded), _Z * pstdev(padded) / sqrt(len(padded))
    return Estimate(fmean(differences), max(-1.0, centre - margin), min(1.0, centre + margin))


def cautious_difference(differences: Collection[float]) -> Estimate:
    """The same mean with the interval of a score, which is wider and holds its 95 % with few tasks too."""
    as_scores = clustered_mean([Cluster(1, (difference + 1) / 2) for difference in differences])
    assert as_scores
    return Estimate(fmean(differences), 2 * as_scores.low - 1, 2 * as_scores.high - 1)


def pass_at_k(episodes: int, passes: int, k: int) -> float:
    """The chance that at least one of k episodes of a task, drawn from those played, passed."""
    return 1 - pass_hat_k(episodes, episodes - passes, k)


def pass_hat_k(episodes: int, passes: int, k: int) -> float:
    """The chance that all k passed."""
    return comb(passes, k) / comb(episodes, k)
