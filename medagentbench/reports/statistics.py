"""Intervals and pass rates for scores between 0 and 1.

The task is the unit of chance: repeats of one task are alike, so they count for less than as many new tasks.
"""

from collections.abc import Collection
from dataclasses import dataclass
from math import comb, fsum, sqrt
from statistics import NormalDist, fmean, pstdev
from typing import NamedTuple

_Z = NormalDist().inv_cdf(0.975)
_FIRST_T = (12.706205, 4.302653, 3.182446, 2.776445, 2.570582, 2.446912, 2.364624, 2.306004, 2.262157)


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
    """The mean over episodes, with Wilson's interval on the number of independent episodes that they are worth."""
    episodes = sum(cluster.episodes for cluster in clusters)
    if not episodes:
        return None
    mean = fsum(cluster.total for cluster in clusters) / episodes
    size = _effective_size(clusters, episodes, mean)
    centre = (mean * size + _Z**2 / 2) / (size + _Z**2)
    margin = _Z * sqrt(mean * (1 - mean) * size + _Z**2 / 4) / (size + _Z**2)
    return Estimate(mean, centre - margin if mean > 0 else 0.0, centre + margin if mean < 1 else 1.0)


def _effective_size(clusters: Collection[Cluster], episodes: int, mean: float) -> float:
    """Korn and Graubard's effective sample size, held between one episode a task and every episode."""
    if_repeats_agree = episodes**2 / sum(cluster.episodes**2 for cluster in clusters)
    if len(clusters) == 1 or mean in (0, 1):
        return if_repeats_agree
    variance = fsum((cluster.total - mean * cluster.episodes) ** 2 for cluster in clusters) / episodes**2
    size = min(episodes, mean * (1 - mean) / variance) if variance else episodes
    return max(if_repeats_agree, size * _doubt(episodes) / _doubt(len(clusters)))


def _doubt(count: int) -> float:
    """What a variance is multiplied by when it is estimated from so few."""
    return t_critical(count - 1) ** 2 * count / (count - 1)


def t_critical(degrees: int) -> float:
    """The 97.5th percentile of Student's t: a table, then its expansion around the normal."""
    if degrees <= len(_FIRST_T):
        return _FIRST_T[degrees - 1]
    terms = (
        _Z,
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
        (79 * _Z**9 + 776 * _Z**7 + 1482 * _Z**5 - 1920 * _Z**3 - 945 * _Z) / 92160,
    )
    return fsum(term / degrees**power for power, term in enumerate(terms))


def paired_difference(differences: Collection[float]) -> Estimate:
    """The mean of one difference a task, with Bonett and Price's interval.

    It counts one more task won and one more lost, so two runs that agree on a few tasks are not proved equal.
    """
    padded = [*differences, 1.0, -1.0]
    centre, margin = fmean(padded), _Z * pstdev(padded) / sqrt(len(padded))
    return Estimate(fmean(differences), max(-1.0, centre - margin), min(1.0, centre + margin))


def pass_at_k(episodes: int, passes: int, k: int) -> float:
    """The chance that at least one of k episodes of a task, drawn from those played, passed."""
    return 1 - pass_hat_k(episodes, episodes - passes, k)


def pass_hat_k(episodes: int, passes: int, k: int) -> float:
    """The chance that all k passed."""
    return comb(passes, k) / comb(episodes, k)
