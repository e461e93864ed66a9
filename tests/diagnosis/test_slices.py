from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

from nofluke import InputError, find_slices
from nofluke.diagnosis.slices.conditions import facets_of
from nofluke.diagnosis.slices.evidence import SliceTest

ROWS = 2000


def table(seed, rows=ROWS):
    rng = np.random.default_rng(seed)
    columns = {"kind": rng.choice(list("abcd"), rows), "x": rng.normal(size=rows)}
    return {**columns, "z": rng.normal(size=rows)}, rng


def mistakes(rng, where, inside=0.5):
    return rng.random(len(where)) < np.where(where, inside, 0.08)


@pytest.mark.parametrize("container", [dict, pl.DataFrame, pd.DataFrame])
def test_a_planted_pair_is_found_once_and_described_exactly(container):
    X, rng = table(0)
    planted = (X["kind"] == "a") & (X["x"] > 0.5)
    losses = mistakes(rng, planted)
    (found,) = find_slices(container(X), losses).slices
    mask = found.mask
    assert found.columns == ("kind", "x")
    assert (mask & planted).sum() > 0.7 * (mask | planted).sum()
    assert (found.rows, found.loss) == (mask.sum(), losses[mask].mean())
    assert found.rest_loss == losses[~mask].mean()
    assert found.gain == pytest.approx(losses.mean() - found.rest_loss)


def test_every_rule_of_a_number_picks_exactly_its_rows():
    rng = np.random.default_rng(0)
    columns = [rng.lognormal(size=500), rng.poisson(2, 500), 1e9 + rng.random(500)]
    for x in [*columns, np.where(rng.random(500) < 0.9, 0, rng.normal(size=500))]:
        (facet,) = facets_of(pl.DataFrame({"x": x}), 5)
        for position, rule in enumerate(facet.rules):
            expected = pd.DataFrame({"x": x}).eval(rule.replace(" = ", " == "))
            assert (facet.mask(position) == expected).all(), rule


def test_missing_cells_words_dates_and_middle_ranges():
    X, rng = table(1)
    gone = rng.random(ROWS) < 0.1
    words = rng.choice([f"w{n}" for n in range(60)], (ROWS, 5))
    days = [date(2020, 1, 1) + timedelta(n) for n in range(ROWS)]
    cases = [
        (np.where(gone, np.nan, X["x"]), gone, "c is missing"),
        (np.where(gone, None, X["kind"]), gone, "c is missing"),
        ([" ".join(row).upper() for row in words], (words == "w7").any(1), "c has the word 'w7'"),
        (days, np.array([day.weekday() == 6 for day in days]), "weekday of c = Sunday"),
        (np.arange(ROWS) % 7, np.isin(np.arange(ROWS) % 7, (2, 3)), "1 < c <= 3"),
    ]
    for column, where, rule in cases:
        found = find_slices({"c": column, "z": X["z"]}, mistakes(rng, where)).slices
        assert [one.rule for one in found] == [rule]


def test_copies_of_a_column_give_one_slice_and_separate_causes_two():
    X, rng = table(2, 6000)
    X["copy"] = X["x"] + 0.05 * rng.normal(size=6000)
    found = find_slices(X, mistakes(rng, (X["x"] > 1.5) | (X["kind"] == "b"))).slices
    assert [len(one.columns) for one in found] == [1, 1] and found[0].rule == "kind = b"
    assert found[0].p_adjusted <= found[1].p_adjusted < 0.05


def test_the_evidence_for_mistakes_is_fishers_test():
    rng = np.random.default_rng(0)
    mask = np.arange(300) < 40
    losses = mistakes(rng, mask, 0.3)
    cells = [[(losses & part).sum(), (~losses & part).sum()] for part in (mask, ~mask)]
    expected = stats.fisher_exact(cells, alternative="greater").pvalue
    assert np.exp(-SliceTest(losses.astype(float)).confirm(mask)) == pytest.approx(expected)
    g = stats.chi2_contingency(cells, correction=False, lambda_="log-likelihood").statistic
    screened = SliceTest(losses.astype(float)).screen(np.array(40.0), np.array(cells[0][0]))
    assert screened == pytest.approx(g / 2, rel=0.01)


@pytest.mark.parametrize("loss", [lambda t: t > 2.5, np.square], ids=["rare", "heavy tail"])
def test_noise_shows_no_slices(loss):
    tables = (table(seed, 600) for seed in range(100))
    assert sum(bool(find_slices(X, loss(rng.standard_t(3, 600))).slices) for X, rng in tables) <= 6


def test_the_luck_of_groups_is_no_slice_but_a_real_one_is_still_found():
    naive = grouped = real = 0
    for seed in range(20):
        X, rng = table(seed, 80)
        groups = rng.integers(80, size=ROWS)
        X = {name: column[groups] for name, column in X.items()}
        losses = rng.random(ROWS) < rng.beta(1, 4, 80)[groups]
        naive += bool(find_slices(X, losses, max_slices=1).slices)
        grouped += bool(find_slices(X, losses, groups=groups).slices)
        X["own"] = rng.random(ROWS) < 0.2
        real += bool(find_slices(X, losses | mistakes(rng, X["own"]), groups=groups).slices)
    assert naive >= 15 and grouped <= 2 and real >= 18


def test_one_bad_stretch_is_no_slice_in_time_order():
    time = np.arange(ROWS)
    losses = mistakes(np.random.default_rng(0), (time > 700) & (time < 780), 0.9)
    X = {"phase": time // 100 % 20 == 7}
    assert find_slices(X, losses).slices and not find_slices(X, losses, time=time).slices


def test_nothing_to_search_is_said():
    X, _ = table(0, 30)
    assert "same loss" in find_slices(X, np.zeros(30)).warnings[0]
    assert "min_rows" in find_slices(X, np.arange(30)).warnings[0]
    odd = {"none": [None] * 100, "one": [1] * 100, "big": [np.inf, 1.0] * 50}
    assert not find_slices(odd, np.arange(100) % 3).slices


def test_bad_input():
    X, _ = table(0, 50)
    with pytest.raises(InputError, match="50 rows but losses has 49"):
        find_slices(X, np.ones(49))
    with pytest.raises(InputError, match="must hold numbers"):
        find_slices(X, ["bad"] * 50)
    with pytest.raises(InputError, match="min_rows"):
        find_slices(X, np.ones(50), min_rows=0)


def test_a_slice_says_which_rows_it_is_set_against():
    X, rng = table(2)
    losses = mistakes(rng, (X["x"] > 1.2) | (X["kind"] == "b"), 0.7)
    result = find_slices(X, losses)
    first, *others = (one.mask for one in result.slices)
    outside, rest = losses[~first].mean(), losses[~np.any([first, *others], axis=0)].mean()
    assert (
        f"{outside:.1%} in all other rows and {rest:.1%} in the rows in no slice" in result.answer
    )
    assert "the rest" not in " ".join(repr(result).split())
    assert "no slice" not in find_slices(X, losses, max_slices=1).answer
