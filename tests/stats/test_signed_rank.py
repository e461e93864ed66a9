from itertools import product

import numpy as np
import pytest
from scipy import stats

from nofluke.stats.signed_rank import shift_estimate, shift_interval, signed_rank


@pytest.mark.parametrize(("size", "method"), [(6, "exact"), (40, "exact"), (300, "approx")])
def test_matches_scipy(size, method):
    differences = np.random.default_rng(size).normal(0.2, 1, size)
    expected = stats.wilcoxon(differences, method=method).pvalue
    assert signed_rank(differences).p_value == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_ties_and_zeros_match_a_count_of_every_sign_pattern(seed):
    whole = np.random.default_rng(seed).integers(-2, 5, 10)
    signed = np.sign(whole) * stats.rankdata(np.abs(whole))
    sums = np.array(list(product([-1, 1], repeat=10))) @ signed
    with_rounding_error = (np.arange(10) / 10 + whole / 10) - np.arange(10) / 10
    expected = np.mean(np.abs(sums) >= abs(signed.sum()))
    assert signed_rank(with_rounding_error).p_value == pytest.approx(expected)


def test_no_difference_is_no_evidence():
    assert signed_rank(np.zeros(8)).p_value == 1


def test_the_shift_matches_the_order_statistics_of_the_pair_means():
    differences = np.random.default_rng(1).normal(size=10)
    means = sorted((a + b) / 2 for n, a in enumerate(differences) for b in differences[n:])
    # The tabled two-sided 5% critical value for ten pairs is 8.
    assert shift_interval(differences) == (means[8], means[-9])
    assert shift_estimate(differences) == means[27]


def test_five_differences_bound_nothing():
    assert shift_interval(np.arange(1.0, 6)) == (-np.inf, np.inf)


def test_the_interval_agrees_with_p():
    rng = np.random.default_rng(0)
    for _ in range(200):
        differences = rng.normal(0.5, 1, 14).round(1)
        low, high = shift_interval(differences)
        if min(abs(low), abs(high)) > 1e-9:
            assert (signed_rank(differences).p_value < 0.05) == (low > 0 or high < 0)
