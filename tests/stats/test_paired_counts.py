import numpy as np
import pytest
from scipy import stats
from statsmodels.stats import contingency_tables as reference

from nofluke.stats.paired_counts import (
    cochran_q,
    mcnemar_chi_square,
    mcnemar_evidence,
    mcnemar_exact,
)


@pytest.mark.parametrize(("a", "b"), [(11, 1), (0, 7), (3, 3), (4, 5), (400, 470)])
def test_mcnemar_matches_statsmodels(a, b):
    table = [[9, a], [b, 9]]
    assert mcnemar_exact(a, b).p_value == pytest.approx(reference.mcnemar(table).pvalue)
    for corrected in (True, False):
        expected = reference.mcnemar(table, exact=False, correction=corrected).pvalue
        assert mcnemar_chi_square(a, b, corrected=corrected).p_value == pytest.approx(expected)


def test_cochran_matches_statsmodels():
    correct = np.random.default_rng(0).random((80, 4)) < [0.6, 0.7, 0.7, 0.8]
    ours, theirs = cochran_q(correct), reference.cochrans_q(correct.astype(int))
    assert (ours.statistic, ours.p_value) == pytest.approx((theirs.statistic, theirs.pvalue))


def test_no_disagreement_is_no_evidence():
    assert mcnemar_exact(0, 0).p_value == mcnemar_chi_square(0, 0).p_value == 1
    assert cochran_q(np.ones((5, 3), dtype=bool)).p_value == 1


@pytest.mark.parametrize(("a", "b", "rows"), [(9, 2, 67), (3, 5, 40), (60, 90, 5000), (2, 1, 3)])
def test_the_interval_matches_a_simulated_melding(a, b, rows):
    rng, disputed, draws = np.random.default_rng(0), a + b, 400_000
    fewer = rng.beta(disputed, rows - disputed + 1, draws)
    more = rng.beta(disputed + 1, rows - disputed, draws) if rows > disputed else 1
    leads = [2 * rng.beta(a, b + 1, draws) - 1, 2 * rng.beta(a + 1, b, draws) - 1]
    low = np.quantile(leads[0] * np.where(leads[0] > 0, fewer, more), 0.025)
    high = np.quantile(leads[1] * np.where(leads[1] > 0, more, fewer), 0.975)
    found = mcnemar_evidence(a, b, rows).interval(0.05)
    assert found == pytest.approx((low, high), abs=(high - low) / 200)


def test_the_interval_matches_r():
    # exact2x2::mcnemarExactDP(x = 1, m = 14, n = 30)
    assert mcnemar_evidence(1, 13, 30).interval(0.05) == pytest.approx(
        (-0.60803, -0.13129), abs=1e-4
    )


def test_the_interval_agrees_with_p_and_covers():
    rows = 14
    counts = [(a, b) for a in range(rows + 1) for b in range(rows + 1 - a)]
    evidence = [mcnemar_evidence(a, b, rows) for a, b in counts]
    low, high = np.array([found.interval(0.05) for found in evidence]).T
    assert [found.p_value < 0.05 for found in evidence] == ((low > 0) | (high < 0)).tolist()
    cells = [(a, b, rows - a - b) for a, b in counts]
    for first, second in [(0.02, 0), (0.2, 0.01), (0.3, 0.3), (0.6, 0.1), (0.05, 0.9)]:
        chances = stats.multinomial.pmf(cells, rows, [first, second, 1 - first - second])
        assert chances @ ((low <= first - second) & (first - second <= high)) >= 0.95
