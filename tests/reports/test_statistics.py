import random
from itertools import combinations
from math import sqrt
from statistics import fmean

import pytest
import scipy  # It loads scipy.stats, which is slow, on first use.
from hypothesis import given
from hypothesis import strategies as st

from medagentbench.reports.statistics import (
    Cluster,
    cautious_difference,
    clustered_mean,
    paired_difference,
    pass_at_k,
    pass_hat_k,
)


def bounds(estimate):
    return estimate.low, estimate.high


def clopper_pearson(passes, trials):
    return tuple(scipy.stats.binomtest(passes, trials).proportion_ci(method="exact"))


def tasks(passed, failed, repeats=1):
    return [Cluster(repeats, repeats)] * passed + [Cluster(repeats, 0)] * failed


@pytest.mark.parametrize(("passed", "failed"), [(0, 1), (1, 0), (1, 1), (0, 30), (30, 0), (1, 29), (2500, 500)])
@pytest.mark.parametrize("repeats", [1, 3, 50])
@pytest.mark.slow
def test_repeats_that_agree_leave_the_exact_interval_on_the_tasks(passed, failed, repeats):
    estimate = clustered_mean(tasks(passed, failed, repeats))
    assert estimate.value == passed / (passed + failed)
    assert bounds(estimate) == pytest.approx(clopper_pearson(passed, passed + failed), abs=1e-6)


@pytest.mark.slow
def test_it_is_near_gaffkes_bound_by_simulation():
    scores = [1, 2 / 3, 1 / 3, 0, 1, 1, 2 / 3, 1]
    weights = scipy.stats.dirichlet([1] * (len(scores) + 1)).rvs(20_000, random_state=0)
    low, high = (sorted(weights @ [*scores, added])[at] for added, at in ((0, 500), (1, 19_500)))
    assert bounds(clustered_mean([Cluster(3, 3 * score) for score in scores])) == pytest.approx((low, high), abs=0.01)


@pytest.mark.slow
def test_with_many_tasks_it_is_near_the_t_interval_on_their_means():
    draw = random.Random(1)
    passes = [sum(draw.random() < skill for _ in range(4)) for skill in (draw.random() for _ in range(300))]
    expected = scipy.stats.ttest_1samp([count / 4 for count in passes], 0).confidence_interval()
    assert bounds(clustered_mean([Cluster(4, count) for count in passes])) == pytest.approx(tuple(expected), abs=3e-3)


@pytest.mark.slow
def test_with_uneven_repeats_it_agrees_with_a_bootstrap_over_tasks():
    draw = random.Random(2)
    sizes = [draw.randint(1, 6) for _ in range(300)]
    passes = [sum(draw.random() < skill for _ in range(size)) for size in sizes for skill in [draw.random()]]
    resampled = scipy.stats.bootstrap(
        (passes, sizes), lambda a, b, axis: a.sum(axis) / b.sum(axis), paired=True, method="percentile", rng=0
    )
    estimate = clustered_mean(list(map(Cluster, sizes, passes)))
    assert estimate.value == sum(passes) / sum(sizes)
    assert bounds(estimate) == pytest.approx(tuple(resampled.confidence_interval), abs=5e-3)


def test_one_task_says_little_however_often_it_is_repeated():
    estimate = clustered_mean([Cluster(1000, 500)])
    assert estimate.low < 0.06 and estimate.high > 0.94


@pytest.mark.parametrize(("count", "repeats", "rare"), [(5, 8, 0.3), (10, 3, 0.02), (30, 16, 0.05), (30, 1, 0.006)])
def test_intervals_hold_the_truth_95_times_in_100_though_a_sort_of_task_is_rare(count, repeats, rare):
    draw, usual = random.Random(3), 0.02
    truth = rare + (1 - rare) * usual

    def holds():
        skills = [1 if draw.random() < rare else usual for _ in range(count)]
        estimate = clustered_mean([Cluster(repeats, sum(draw.random() < p for _ in range(repeats))) for p in skills])
        return estimate.low <= truth <= estimate.high

    assert fmean(holds() for _ in range(300)) >= 0.95


@given(st.lists(st.lists(st.sampled_from([0, 1, 0.1, 1 / 3, 1e-18]), min_size=1, max_size=5), min_size=1, max_size=9))
def test_an_interval_has_width_holds_its_value_and_stays_within_0_and_1(scores):
    estimate = clustered_mean([Cluster(len(task), sum(task)) for task in scores])
    assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1
    assert estimate.high - estimate.low > 0.05


def test_no_episodes_have_no_mean():
    assert clustered_mean([]) is None


@pytest.mark.slow
def test_the_paired_interval_is_bonett_and_prices_formula():
    won, lost, count = 12, 3, 40
    up, down = (won + 1) / (count + 2), (lost + 1) / (count + 2)
    margin = scipy.stats.norm.ppf(0.975) * sqrt((up + down - (up - down) ** 2) / (count + 2))
    estimate = paired_difference([1] * won + [-1] * lost + [0] * (count - won - lost))
    assert estimate.value == (won - lost) / count
    assert bounds(estimate) == pytest.approx((up - down - margin, up - down + margin))


@pytest.mark.slow
def test_where_every_task_is_won_or_lost_the_cautious_interval_is_the_exact_one():
    exact = [2 * bound - 1 for bound in clopper_pearson(9, 10)]
    assert bounds(cautious_difference([1] * 9 + [-1])) == pytest.approx(exact, abs=1e-6)


@pytest.mark.slow
def test_with_many_tasks_the_paired_interval_is_the_paired_t_interval():
    draw = random.Random(4)
    first, second = ([draw.random() < skill for _ in range(300)] for skill in (0.6, 0.7))
    expected = scipy.stats.ttest_rel(list(map(float, second)), list(map(float, first))).confidence_interval()
    estimate = paired_difference([b - a for a, b in zip(first, second, strict=True)])
    assert bounds(estimate) == pytest.approx(tuple(expected), abs=1e-3)


@pytest.mark.parametrize(("differences", "shown"), [([0] * 5, False), ([1], False), ([1] * 3, False), ([1] * 8, True)])
def test_a_few_tasks_prove_neither_a_tie_nor_a_win(differences, shown):
    estimate = paired_difference(differences)
    assert -1 <= estimate.low < estimate.value <= estimate.high <= 1
    assert (estimate.low > 0) == shown


@pytest.mark.parametrize(("episodes", "passes"), [(5, 0), (5, 2), (5, 5), (8, 7)])
@pytest.mark.slow
def test_pass_rates_agree_with_scipy_and_with_counting_every_draw(episodes, passes):
    results = [True] * passes + [False] * (episodes - passes)
    for k in range(1, episodes + 1):
        rng, law = list(combinations(results, k)), scipy.stats.hypergeom(episodes, passes, k)
        assert pass_at_k(episodes, passes, k) == pytest.approx(fmean(map(any, rng)))
        assert pass_at_k(episodes, passes, k) == pytest.approx(law.sf(0))
        assert pass_hat_k(episodes, passes, k) == pytest.approx(fmean(map(all, rng)))
        assert pass_hat_k(episodes, passes, k) == pytest.approx(law.pmf(k))
