"""Rows, columns and numbers that are no measurements."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

from nofluke import InputError, anova, compare_predictions, compare_scores, rank
from nofluke.tables.missing_codes import missing_code_warnings
from nofluke.tables.summaries import find_summaries

WIDE = pd.DataFrame(np.random.default_rng(0).normal([10, 11, 12], 1, (6, 3)).round(2))
WIDE.columns = ["Control", "Low", "High"]
F = stats.f_oneway(*WIDE.to_numpy().T).statistic


def f_of(data, *names):
    return anova(data, *names).table[0].statistic


@pytest.mark.parametrize(
    "names", [("Mean", "SD", "n"), ("keskiarvo", "hajonta", "lkm"), ("x̄", "s", "N"), ("", "", "")]
)
def test_summary_rows_are_known_by_their_numbers(read, names):
    below = pd.DataFrame([WIDE.mean(), WIDE.std(), WIDE.count()], names).round(3)
    assert f_of(read(pd.concat([WIDE, below]).to_csv(index_label="Mouse"))) == pytest.approx(F)


def test_the_summaries_of_each_group(read):
    text = "g,y\n" + "".join(
        "".join(f"{name},{value}\n" for value in column) + f"{name} mean,{column.mean():.3f}\n"
        for name, column in WIDE.items()
    )
    assert f_of(read(text), "y", "g") == pytest.approx(F)


def test_a_frames_summary_row_is_no_data_set():
    frame = WIDE.set_axis(list("abcdef"))
    frame.loc["keskiarvo"] = frame.mean()
    assert rank(frame).rows == 6


def test_a_method_called_mean_is_data(read):
    assert len(read("imputer,error\nknn,0.21\nmice,0.19\nforest,0.2\nmean,0.35\n")) == 4


def test_ordinary_rows_are_seldom_taken_for_summaries():
    rng, lost = np.random.default_rng(0), 0
    for _ in range(300):
        rows, columns = rng.integers(3, 15), rng.integers(1, 5)
        values = rng.normal(rng.choice([0.8, 5, 50]), rng.choice([0.02, 1]), (rows, columns))
        cells = pl.DataFrame(values.round(rng.integers(0, 4)))
        names = pl.Series("name", [f"set {chr(97 + i)}" for i in range(rows)])
        lost += bool(find_summaries(cells.insert_column(0, names)).rows)
    assert lost == 0


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Replicate", [4, 9, 2, 7, 8, 1]),
        ("Wdh", [1, 2, 3, 4, 5, 6]),
        ("X", [0, 1, 2, 0, 1, 2]),
        ("Day", [0, 7, 14, 21, 28, 35]),
    ],
)
def test_a_column_that_counts_is_no_group(name, values):
    result = anova(pd.DataFrame({name: values}).join(WIDE))
    assert result.table[0].statistic == pytest.approx(F) and name in result.warnings[0]


@pytest.mark.parametrize("values", [[1, 2, 3, 5, 6, 7], [3, 1, 2, 6, 4, 5]])
def test_a_numbering_may_have_gaps_and_be_sorted_away(values):
    assert f_of(WIDE.assign(Plate=values)) == pytest.approx(F)


@pytest.mark.parametrize("name", ["experiment", "no", "run"])
def test_a_group_or_model_may_be_named_like_a_key(name):
    counts = pd.DataFrame({"a": [4, 5, 6, 5, 7], "b": [5, 5, 6, 4, 7], name: [8, 9, 9, 7, 10]})
    assert f_of(counts) == pytest.approx(stats.f_oneway(*counts.to_numpy().T).statistic)
    assert compare_scores(counts, folds=5).best == name
    counts[name] = [1, 2, 3, 1, 2]
    assert len(anova(counts).groups) == len(compare_scores(counts, from_seeds=True).models) == 2


def test_a_gap_in_the_numbering_sets_a_short_summary_apart(read):
    text = "rep,A,B\n1,5.1,6.2\n2,5.4,6.0\n3,4.8,6.6\n,5.1,6.3\n,0.3,0.3\n"
    assert len(read(text)) == 3


def test_a_row_of_wins_is_no_data_set(read):
    text = WIDE.set_axis(list("abcdef")).to_csv(index_label="Dataset")
    assert len(read(f"{text}Avg. Rank,2.7,2.0,1.3\nWins,0,1,5\n")) == 6


def test_a_column_of_means_is_no_group():
    assert f_of(WIDE.assign(Mean=WIDE.mean(axis=1), SD=WIDE.std(axis=1))) == pytest.approx(F)


def test_a_counter_among_whole_numbers_needs_the_user():
    table = {"placebo": [1, 2, 3, 4], "low": [2, 5, 3, 6], "high": [7, 5, 8, 6]}
    with pytest.raises(InputError, match="'placebo' counts the rows"):
        anova(pl.DataFrame(table))
    lettered = pl.DataFrame(dict(zip("ABC", table.values(), strict=True)))
    assert f_of(table) == f_of(lettered) == pytest.approx(stats.f_oneway(*table.values())[0])


def test_a_surveys_extra_header_rows(read):
    head = [
        "Group,Q1",
        'Which group are you in?,"How satisfied are you, from 1 to 20?"',
        '"{""ImportId"":""QID2""}","{""ImportId"":""QID1""}"',
    ]
    rows = [f"{name},{value}" for name, column in WIDE.items() for value in column]
    assert f_of(read("\n".join(head + rows)), "Q1", "Group") == pytest.approx(F)


def test_a_missing_header_above_texts(read):
    text = "".join(f"ham\tSee you at {n}, then.\nspam\tWin {n} prizes now!\n" for n in range(5))
    with pytest.raises(InputError, match="--header-row 0"):
        read(text)
    assert read(text, header_row=0).frame.shape == (10, 2)


@pytest.mark.parametrize("code", [9999, 99, -1, -999, 999.9, 8888])
def test_a_code_for_missing_is_named_everywhere(code):
    clean = np.random.default_rng(0).integers(1, 11, (2, 30)).astype(float)
    a, b = clean.copy()
    a[[3, 17]] = code
    results = [
        anova({"a": a, "b": b}),
        rank({"a": a, "b": b}),
        compare_scores({"a": a, "b": b}, from_seeds=True),
        compare_predictions({"a": b, "b": clean[0]}, a, scoring="mae"),
        compare_predictions({"a": a, "b": b}, clean[0], scoring="mae"),
    ]
    if code == -1:
        results = [anova({"a": np.where(a < 0, a, a + 10), "b": b + 10})]
    assert all(f"--missing {code}" in " ".join(result.warnings) for result in results)


def test_skewed_measurements_are_seldom_taken_for_codes():
    rng = np.random.default_rng(0)
    samples = [rng.lognormal(2, 1, rng.integers(10, 200)).round() for _ in range(500)]
    assert sum(bool(missing_code_warnings(sample, "y")) for sample in samples) <= 5


@pytest.mark.parametrize("values", [[0, 1, 2, 1, 0, 1, -2], [0, 1, 4, 2, 0, 3, 22]])
def test_an_ordinary_outlier_is_no_code(values):
    assert not missing_code_warnings(np.array(values, dtype=float), "y")
