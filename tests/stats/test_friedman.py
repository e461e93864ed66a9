import numpy as np
import pytest
from scipy import stats

from nofluke.stats.friedman import critical_difference, friedman, iman_davenport, rank_rows


def test_matches_scipy_with_ties():
    scores = np.random.default_rng(0).integers(0, 4, (12, 5)).astype(float)
    ranks, expected = rank_rows(scores), stats.friedmanchisquare(*scores.T)
    np.testing.assert_array_equal(ranks, stats.rankdata(-scores, axis=1))
    assert (friedman(ranks).statistic, friedman(ranks).p_value) == pytest.approx(tuple(expected))
    f = 11 * expected.statistic / (12 * 4 - expected.statistic)
    assert iman_davenport(ranks).p_value == pytest.approx(stats.f.sf(f, 4, 44))


def test_rounding_error_is_a_tie():
    assert rank_rows(np.array([[0.1 + 0.2, 0.3, 0.4]])).tolist() == [[2.5, 2.5, 1]]


def test_complete_agreement_is_not_certainty_and_all_ties_are_no_evidence():
    assert iman_davenport(np.tile([1.0, 2, 3], (3, 1))).p_value == pytest.approx(1 / 36)
    tied = np.full((4, 3), 2.0)
    assert friedman(tied).p_value == iman_davenport(tied).p_value == 1


@pytest.mark.parametrize(("models", "q"), [(2, 1.960), (4, 2.569), (10, 3.164)])
def test_critical_difference_matches_demsar_table_5(models, q):
    expected = q * np.sqrt(models * (models + 1) / (6 * 14))
    assert critical_difference(14, models, 0.05) == pytest.approx(expected, abs=1e-3)
