import numpy as np
import pytest
from scipy import integrate, special, stats

from nofluke.stats.f_tail import f_tail, log10_f_tail


@pytest.mark.parametrize("df1", [1, 2, 3, 9, 40, 500])
@pytest.mark.parametrize("df2", [1, 4, 30, 496, 2_000_000])
def test_many_tails_at_once_agree_with_scipy(df1, df2):
    f = np.r_[0, np.inf, np.nan, np.geomspace(1e-9, 300, 2000)]
    got = f_tail(f, np.full(len(f), float(df1)), np.full(len(f), float(df2)))
    x = np.divide(f, f + df2 / df1, out=np.ones(len(f)), where=~np.isinf(f))
    # Before SciPy 1.17, fdtrc keeps only six digits at millions of degrees of freedom.
    want = special.betaincc(df1 / 2, df2 / 2, x)
    np.testing.assert_allclose(got, want, rtol=2e-9, atol=1e-260)


@pytest.mark.parametrize(("f", "df1", "df2"), [(39800, 1, 398), (900, 3, 1e6), (60, 99, 5000)])
def test_the_far_tail_is_the_integral_of_the_density(f, df1, df2):
    at = stats.f.logpdf(f, df1, df2)
    rest = integrate.quad(lambda x: np.exp(stats.f.logpdf(x, df1, df2) - at), f, 1.5 * f)[0]
    want = (at + np.log(rest)) / np.log(10)
    assert want < -308
    assert log10_f_tail(f, df1, df2) == pytest.approx(want, abs=1e-6)


def test_the_ends():
    np.testing.assert_equal(log10_f_tail([0, np.inf, np.nan], 2, 9), [0, -np.inf, np.nan])
