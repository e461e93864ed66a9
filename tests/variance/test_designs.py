from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import AnovaRM, anova_lm

from nofluke import InputError, NoflukeWarning, anova

pytestmark = pytest.mark.filterwarnings("ignore::nofluke.NoflukeWarning")


def crossed(**levels):
    frame = pd.DataFrame(product(*map(range, levels.values())), columns=list(levels))
    noise = np.random.default_rng(0).normal(size=len(frame))
    return frame.assign(y=noise * (1 + frame.a) + frame.a)


UNBALANCED = crossed(a=3, b=2, c=2, copy=6).sample(58, random_state=0)


def rows(result):
    return {row.term: row for row in result.table}


@pytest.mark.parametrize("additive", [False, True])
@pytest.mark.parametrize("ss_type", [1, 2, 3])
def test_sums_of_squares_agree_with_statsmodels(ss_type, additive):
    terms = ["c", "a", "b"] + ([] if additive else ["c:a", "c:b", "a:b", "c:a:b"])
    formula = " + ".join(":".join(f"C({f}, Sum)" for f in term.split(":")) for term in terms)
    want = anova_lm(ols(f"y ~ {formula}", UNBALANCED).fit(), typ=ss_type)[-len(terms) - 1 :]
    table = anova(UNBALANCED, "y", ["c", "a", "b"], ss_type=ss_type, additive=additive).table
    assert [row.term for row in table] == [*terms, "Residual"]
    assert [row.df for row in table] == list(want["df"])
    assert [row.ss for row in table] == pytest.approx(list(want["sum_sq"]))
    assert [row.p_value for row in table[:-1]] == pytest.approx(list(want["PR(>F)"][:-1]))


def test_a_two_level_factor_gets_welch_s_contrast():
    result = anova(UNBALANCED, "y", ["a", "b"], ss_type=3)
    cells = UNBALANCED.groupby(["a", "b"]).y.agg(["mean", "var", "size"])
    difference = cells["mean"] @ np.tile([1, -1], 3) / 3
    parts = cells["var"] / cells["size"] / 9
    df = parts.sum() ** 2 / (parts**2 / (cells["size"] - 1)).sum()
    p_value = 2 * stats.t.sf(abs(difference) / parts.sum() ** 0.5, df)
    assert (result.conclusions[1].test, result.conclusions[1].p_value) == (
        "box",
        pytest.approx(p_value),
    )
    pair = result.games_howell[-1]
    assert (pair.difference, pair.df, pair.p_value) == pytest.approx((difference, df, p_value))
    assert result.tukey[-1].p_value == pytest.approx(result.table[1].p_value)


def test_one_row_a_cell_gets_the_additive_model():
    with pytest.warns(NoflukeWarning, match="additive model"):
        result = anova([1, 2, 4, 3, 5, 6], factors={"a": list("aaabbb"), "b": list("xyzxyz")})
    assert [row.statistic for row in result.table] == pytest.approx([49, 27, None])


def test_rounding_is_not_an_effect_when_there_is_no_noise():
    frame = crossed(a=3, b=3, copy=3).assign(y=lambda f: f.a / 10)
    result = anova(frame, "y", ["a", "b"])
    assert [c.verdict for c in result.conclusions] == ["differ", "inconclusive", "inconclusive"]
    assert [pair.verdict for pair in result.tukey] == ["differ"] * 3 + ["inconclusive"] * 3


def test_an_empty_cell_is_named():
    frame = UNBALANCED.query("a != 1 or b != 0")
    with pytest.raises(InputError, match=r"No row has a = '1' and b = '0'.*--additive"):
        anova(frame, "y", ["a", "b"])
    assert anova(frame, "y", ["a", "b"], additive=True).table[-1].df == len(frame) - 4


def test_confounded_factors_are_refused():
    with pytest.raises(InputError, match="cannot be told apart"):
        anova(UNBALANCED.assign(b=UNBALANCED.a > 0), "y", ["a", "b"], additive=True)


@pytest.mark.parametrize("within", [["a"], ["a", "b"]])
def test_repeated_measures_agree_with_statsmodels(within):
    frame = crossed(s=9, a=4, b=3)
    want = AnovaRM(frame, "y", "s", within, aggregate_func="mean").fit().anova_table
    result = anova(frame.sample(frac=1, random_state=0), "y", within, subject="s")
    tested = result.table[: len(want)]
    assert [row.term for row in tested] == list(want.index)
    assert [row.p_value for row in tested] == pytest.approx(list(want["Pr > F"]))
    assert sum(row.ss for row in result.table) == pytest.approx(result.total.ss)
    assert (result.table[-1].term, result.rows) == ("Residual", 108)


def test_sphericity_friedman_and_pairs():
    wide = crossed(s=40, a=4).pivot(index="s", columns="a", values="y")
    result = anova(wide.reset_index(), subject="s")
    basis = linalg.null_space(np.ones((1, 4)))
    roots = np.linalg.eigvalsh(basis.T @ wide.cov().to_numpy() @ basis)
    epsilon, w = roots.sum() ** 2 / 3 / (roots**2).sum(), roots.prod() / roots.mean() ** 3
    assert (result.greenhouse_geisser.epsilon, result.mauchly.statistic) == pytest.approx(
        (epsilon, w)
    )
    assert result.mauchly.p_value == pytest.approx(
        stats.chi2.sf(-(39 - 23 / 18) * np.log(w), 5), rel=0.05
    )
    corrected = stats.f.sf(result.table[0].statistic, 3 * epsilon, 117 * epsilon)
    assert result.p_value == result.greenhouse_geisser.p_value == pytest.approx(corrected)
    assert result.friedman.p_value == pytest.approx(stats.friedmanchisquare(*wide.values.T).pvalue)
    paired = stats.ttest_rel(wide[1], wide[3])
    pair = result.pair(1, 3)
    assert (pair.p_value, *pair.ci) == pytest.approx((paired.pvalue, *paired.confidence_interval()))


def test_a_mixed_design_agrees_with_the_split_plot_model():
    frame = crossed(s=11, a=3).assign(arm=lambda f: f.s < 4)
    got = rows(anova(frame, "y", ["arm", "a"], subject="s"))
    assert list(got) == ["arm", "a", "arm:a", "s", "Residual"]
    means = frame.groupby(["arm", "s"]).y.mean()
    assert got["arm"].p_value == pytest.approx(
        stats.f_oneway(means.to_numpy()[:7], means.to_numpy()[7:]).pvalue
    )
    formulas = ["C(s)", "C(s) + C(a)", "C(s) + C(a) + I(arm * (a == 1)) + I(arm * (a == 2))"]
    left = [ols(f"y ~ {formula}", frame).fit().ssr for formula in formulas]
    assert [got[term].ss for term in ("a", "arm:a", "Residual")] == pytest.approx(
        [left[0] - left[1], left[1] - left[2], left[2]]
    )
    assert [row.df for row in got.values()] == [1, 2, 2, 9, 18]


def test_a_narrow_pass_on_odd_residuals_is_doubted():
    gains = [0.9, 1.0, 1.1, 1.0, 0.9, 1.1, 1.0, 0.8, 1.2, 1.0, 1.1, 9.0]
    table = {"id": list(range(12)), "old": [0.0] * 12, "new": gains}
    with pytest.warns(NoflukeWarning, match="few subjects"):
        assert anova(table, subject="id").verdict == "differ"


def test_incomplete_subjects_are_left_out_by_name():
    frame = crossed(s=6, a=3)
    with pytest.warns(NoflukeWarning, match="Left out 1 subject .*: '5'"):
        result = anova(frame[:-1], "y", "a", subject="s")
    assert result.table == anova(frame[:-3], "y", "a", subject="s").table
    assert result.rows == 15


def test_subjects_nested_in_groups_count_once():
    frame = crossed(a=2, s=5, copy=4).assign(s=lambda f: f.s + 5 * f.a)
    means = frame.groupby(["a", "s"]).y.mean()
    result = anova(frame, "y", "a", subject="s")
    assert result.table[0].p_value == pytest.approx(stats.f_oneway(means[0], means[1]).pvalue)


def test_a_subject_column_that_fits_no_design_is_refused():
    with pytest.raises(InputError, match="two subjects or more"):
        anova([1, 2, 3, 5], factors=list("abbc"), subject=[1, 1, 2, 2])
