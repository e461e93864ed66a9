import numpy as np
import pytest
from statsmodels.stats import contingency_tables as reference

from nofluke.stats.paired_counts import cochran_q, mcnemar_chi_square, mcnemar_exact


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
