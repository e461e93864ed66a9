import numpy as np
import pytest
from scipy import stats

from nofluke import anova

NORMAL = np.random.default_rng(1).normal(size=(40, 3)) * 0.5 + [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "values", "by_scipy"),
    [
        ("log", np.exp(NORMAL), lambda x, _: np.log(x)),
        ("log", 1000 + NORMAL, lambda x, _: np.log(x)),
        ("sqrt", np.maximum(NORMAL, 0), lambda x, _: np.sqrt(x)),
        ("box-cox", 1 / (NORMAL + 3), lambda x, power: stats.boxcox(x, power)),
        ("yeo-johnson", np.exp(NORMAL) - 2, stats.yeojohnson),
        ("yeo-johnson", np.exp(NORMAL), stats.yeojohnson),
        ("yeo-johnson", -np.exp(NORMAL), stats.yeojohnson),
    ],
)
def test_the_analysis_is_that_of_the_transformed_values(name, values, by_scipy):
    result = anova(values, transform=name, n_resamples=99)
    want = by_scipy(values.ravel(), result.transform.power).reshape(values.shape)
    assert result.table[0].statistic == pytest.approx(stats.f_oneway(*want.T).statistic)
    assert [group.mean for group in result.groups] == pytest.approx(want.mean(axis=0))
    assert result.response.startswith(name)


def test_the_power_is_fitted_to_the_residuals():
    values, powers = np.exp(NORMAL), np.linspace(-1, 1, 401)
    scaled = values / stats.gmean(values, axis=None)
    left = [stats.boxcox(scaled.ravel(), p).reshape(40, 3).var(axis=0).sum() for p in powers]
    fitted = anova(values, transform="box-cox", n_resamples=99).transform.power
    assert fitted == pytest.approx(powers[np.argmin(left)], abs=0.005)


def test_a_negative_power_of_large_values_keeps_its_digits():
    small, large = (
        anova(scale / np.sqrt(NORMAL + 2), transform="box-cox", n_resamples=99)
        for scale in (1, 1e12)
    )
    assert large.transform.power < -1.5
    assert large.table[0].statistic == pytest.approx(small.table[0].statistic, rel=1e-5)


@pytest.mark.parametrize(
    ("values", "name"),
    [(NORMAL, "none"), (np.exp(NORMAL), "log"), (np.exp(NORMAL) - 1, "yeo-johnson")],
)
def test_auto_picks_the_simplest_that_fits(values, name):
    assert anova(values, transform="auto", n_resamples=99).transform.name == name


def test_the_assumptions_are_checked_again():
    result = anova(np.exp(NORMAL), transform="log", n_resamples=99)
    assert [a.holds for a in result.transform.before[:2]] == [False, False]
    assert [a.holds for a in result.assumptions[:2]] == [True, True]
