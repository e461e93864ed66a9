import itertools

import numpy as np
import pytest
from scipy import stats

from nofluke.stats import fold_tests

RNG = np.random.default_rng(0)
SAMPLES = [RNG.normal(shift, 0.02, 10) for shift in (0, 0.01, 0.02, -0.05)]


@pytest.mark.parametrize("d", SAMPLES)
def test_plain_t_equals_scipy(d):
    ours, theirs = fold_tests.plain_t(d), stats.ttest_1samp(d, 0)
    assert (ours.statistic, ours.p_value) == pytest.approx((theirs.statistic, theirs.pvalue))
    assert ours.interval(0.05) == pytest.approx(theirs.confidence_interval())


@pytest.mark.parametrize("d", SAMPLES)
def test_corrected_t_equals_least_squares_with_correlated_folds(d):
    # Nadeau and Bengio's model: any two folds correlate by the test set's share of the rows.
    correlation = np.full((10, 10), 0.2) + 0.8 * np.eye(10)
    precision, residuals = np.linalg.inv(correlation), d - d.mean()
    error = np.sqrt(residuals @ precision @ residuals / 9 / precision.sum())
    ours = fold_tests.corrected_t(d, 0.25)
    assert ours.p_value == pytest.approx(2 * stats.t.sf(abs(d.mean()) / error, 9))
    posterior = fold_tests.with_posterior(ours)
    assert posterior.beyond(0.01) == pytest.approx(stats.t(9, d.mean(), error).sf(0.01))


@pytest.mark.parametrize("d", SAMPLES)
def test_signed_rank_equals_scipy(d):
    assert fold_tests.signed_rank(d).p_value == pytest.approx(stats.wilcoxon(d).pvalue)


def test_signed_rank_with_ties_and_zeros_equals_counting_all_signs():
    d = np.array([0, 1, 1, -1, 2, 2, 3, 0, 4.0])
    ranks = stats.rankdata(abs(d))[d != 0]
    sums = np.array([ranks @ signs for signs in itertools.product([-1, 1], repeat=len(ranks))])
    expected = np.mean(abs(sums) >= abs(ranks @ np.sign(d[d != 0])))
    assert fold_tests.signed_rank(d / 10).p_value == pytest.approx(expected)


def test_the_wilcoxon_interval_equals_rs():
    # wilcox.test(x, y, paired = TRUE, conf.int = TRUE), on the example of its help page.
    x = np.array([1.83, 0.50, 1.62, 2.48, 1.68, 1.88, 1.55, 3.06, 1.30])
    y = np.array([0.878, 0.647, 0.598, 2.05, 1.06, 1.29, 1.06, 3.14, 1.29])
    found = fold_tests.signed_rank(x - y)
    assert (found.statistic, found.p_value, found.estimate) == pytest.approx((40, 0.0390625, 0.46))
    assert found.interval(0.05) == pytest.approx((0.010, 0.786))


@pytest.mark.parametrize("d", SAMPLES)
@pytest.mark.parametrize("test", [fold_tests.halves_t, fold_tests.halves_f])
def test_the_ends_of_an_interval_have_p_equal_to_alpha(test, d):
    halves = d.reshape(5, 2)
    for end in test(halves).interval(0.05):
        assert test(halves - end).p_value == pytest.approx(0.05)


def test_no_spread_is_not_certainty():
    same = np.zeros(10)
    assert fold_tests.corrected_t(same, 0.25, fallback=0.05).interval(0.05)[1] > 0.1
    assert fold_tests.plain_t(same + 0.1).p_value == 1
    assert fold_tests.halves_f(same.reshape(5, 2)).p_value == 1
    assert fold_tests.signed_rank(same).interval(0.05) == (-np.inf, np.inf)
