import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from nofluke.stats.multiplicity import adjust
from nofluke.stats.proportions import wilson


@pytest.mark.parametrize(
    ("ours", "theirs"), [("holm", "holm"), ("bonferroni", "bonferroni"), ("bh", "fdr_bh")]
)
def test_adjusted_p_equals_statsmodels_and_skips_undefined(ours, theirs):
    p = np.random.default_rng(0).random(12).round(1) ** 4
    expected = [np.nan, *multipletests(p, method=theirs)[1]]
    np.testing.assert_allclose(adjust([np.nan, *p], ours), expected)


@pytest.mark.parametrize("successes", [0, 3, 20])
def test_intervals_for_a_share_equal_statsmodels(successes):
    expected = proportion_confint(successes, 20, method="wilson")
    assert wilson(successes, 20) == pytest.approx(expected, abs=1e-12)
