import numpy as np
import pytest
from scipy import stats

from nofluke.stats.studentized_range import range_quantile, range_tail


@pytest.mark.parametrize("groups", [3, 12, 200])
@pytest.mark.parametrize("df", [1, 2.5, 30, 5000])
def test_tails_agree_with_scipy(groups, df):
    q = np.array([0.5, 3, 5.5, 9])
    want = stats.studentized_range.sf(q, groups, df)
    np.testing.assert_allclose(range_tail(q, groups, df), want, atol=3e-8, rtol=1e-6)


@pytest.mark.parametrize("df", [1, 7, 1e3, 1e7])
def test_two_groups_give_the_t_test_far_into_the_tail(df):
    t = np.array([0, 0.1, 2, 9, 20])
    np.testing.assert_allclose(range_tail(t * 2**0.5, 2, df), 2 * stats.t.sf(t, df), rtol=1e-7)


@pytest.mark.parametrize("count", [3, 200])
def test_quantiles_invert_the_tail(count):
    df = np.r_[np.geomspace(1, 900, count), np.nan]
    q = range_quantile(0.05, 6, df)
    np.testing.assert_allclose(range_tail(q, 6, df), [0.05] * count + [np.nan], rtol=1e-7)
