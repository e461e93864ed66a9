import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import model_selection as selection
from sklearn.datasets import load_iris
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from nofluke import InputError, NoflukeWarning, compare_scores
from nofluke.cli.app import run

pytestmark = pytest.mark.filterwarnings("error")
RNG = np.random.default_rng(0)
FOLDS = pd.DataFrame(RNG.normal([0.9, 0.895, 0.8], 0.01, (20, 3)), columns=list("abc"))
IRIS = load_iris(return_X_y=True)


def corrected_p(a, b, ratio):
    plain = stats.ttest_rel(a, b)
    return 2 * stats.t.sf(abs(plain.statistic) / np.sqrt(1 + len(a) * ratio), plain.df)


def searched(cv=5, grid=(0.001, 1, 3), **options):
    model = make_pipeline(SVC(gamma=0.002))
    grid = {"svc__C": list(grid), "svc__kernel": ["linear"]}
    return selection.GridSearchCV(model, grid, cv=cv, **options).fit(*IRIS)


@pytest.mark.parametrize(("source", "ratio"), [({"folds": 5}, 1 / 4), ({"test_size": 0.3}, 3 / 7)])
def test_the_corrected_test_uses_the_overlap_of_the_splits(source, ratio):
    result = compare_scores(FOLDS, **source)
    assert result.pair("a", "b").p_value == pytest.approx(corrected_p(FOLDS.a, FOLDS.b, ratio))
    assert result.contenders == ("a", "b")


def test_the_number_of_folds_is_read_assumed_aloud_or_asked_for():
    labelled = FOLDS.assign(fold=np.arange(20) % 5)
    assert compare_scores(labelled).pairs == compare_scores(FOLDS, folds=5).pairs
    with pytest.warns(NoflukeWarning, match="one 10-fold"):
        compare_scores(FOLDS[:10])
    for unclear in (FOLDS, FOLDS.assign(split=range(20)), FOLDS[:5].assign(seed=range(5))):
        with pytest.raises(InputError, match="--folds K"):
            compare_scores(unclear)


def test_a_long_table_is_paired_by_its_labels():
    wide = FOLDS.assign(fold=np.arange(20) % 5, repeat=np.arange(20) // 5)
    long = wide.melt(["fold", "repeat"], var_name="model").sample(frac=1, random_state=0)
    found = compare_scores(long, model_column="model").pair("a", "b")
    assert found.ci == pytest.approx(compare_scores(wide).pair("a", "b").ci)


def test_halves_are_put_in_order_by_their_labels():
    halves = FOLDS[:10].assign(repeat=np.arange(10) // 2, fold=np.arange(10) % 2)
    gaps = (halves.a - halves.b).to_numpy().reshape(5, 2)
    expected = np.square(gaps).sum() / np.square(gaps[:, 0] - gaps[:, 1]).sum()
    by_fold = halves.sort_values(["fold", "repeat"])
    for table in (FOLDS[:10], by_fold, by_fold.drop(columns="repeat")):
        assert compare_scores(table, test="5x2cv-f").pair("a", "b").statistic == pytest.approx(
            expected
        )


def test_a_plain_test_warns():
    with pytest.warns(NoflukeWarning, match="overstates"):
        pair = compare_scores(FOLDS, folds=5, test="kfold-t").pair("a", "b")
    assert pair.p_value == pytest.approx(stats.ttest_rel(FOLDS.a, FOLDS.b).pvalue)


def test_lower_is_better_turns_verdicts_and_probabilities():
    result = compare_scores(FOLDS, folds=5, test="bayesian", margin=0.01, lower_is_better=True)
    pair = result.pair("c", "a")
    assert (result.best, result.contenders, pair.verdict) == ("c", ("c",), "better")
    assert pair.difference < 0 < 0.99 < pair.posterior.better


def test_seeds_use_welchs_test_and_say_what_it_covers():
    runs = {"a": FOLDS.a[:8].tolist(), "b": FOLDS.b[:5].tolist()}
    with pytest.warns(NoflukeWarning, match="from 5 to 8 runs"):
        result = compare_scores(runs, from_seeds=True)
    expected = stats.ttest_ind(*runs.values(), equal_var=False)
    assert result.pair("a", "b").ci == pytest.approx(tuple(expected.confidence_interval()))
    assert "noise of training alone" in repr(result)
    paired = compare_scores(FOLDS, from_seeds=True, test="paired-t").pair("a", "b")
    assert paired.p_value == pytest.approx(stats.ttest_rel(FOLDS.a, FOLDS.b).pvalue)


def test_a_seed_without_effect_is_noticed():
    with pytest.warns(NoflukeWarning, match="Every run of 'b'"):
        compare_scores(FOLDS.assign(b=0.9), from_seeds=True)


def test_equal_scores_give_a_bound_not_certainty():
    pair = compare_scores({"a": FOLDS.a, "b": FOLDS.a}, folds=5).pairs[0]
    assert pair.p_value == 1
    assert -0.1 < pair.ci[0] < 0 < pair.ci[1] < 0.1


@pytest.mark.parametrize(
    ("cv", "ratio"),
    [(5, 1 / 4),
     (selection.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0), 1 / 2),
     (selection.ShuffleSplit(6, train_size=0.5, test_size=0.2, random_state=0), 2 / 5),
     (list(selection.StratifiedKFold(6).split(*IRIS)), 1 / 5)],
)  # fmt: skip
def test_a_search_tells_its_own_splits(cv, ratio):
    search = searched(cv)
    result = compare_scores(search)
    rows = pd.DataFrame(search.cv_results_).filter(regex="^split").to_numpy()
    assert result.pair("C=0.001", "C=1").p_value == pytest.approx(corrected_p(*rows[:2], ratio))
    assert result.models[0].score == pytest.approx(search.best_score_)
    assert dict(result.search_index) == {"C=0.001": 0, "C=1": 1, "C=3": 2}


def test_a_search_with_several_metrics_or_failed_settings():
    with pytest.warns(Warning):
        search = searched(grid=(-1, 1, 3), scoring=["accuracy", "f1_macro"], refit=False)
    with pytest.raises(InputError, match="several metrics"):
        compare_scores(search)
    with pytest.warns(NoflukeWarning, match="failed on some fold: 'C=-1'"):
        assert compare_scores(search, scoring="f1_macro").scoring == "f1_macro"


def test_a_halving_search_compares_its_last_round():
    results = {f"split{n}_test_score": FOLDS.a[4 * n : 4 * n + 4].tolist() for n in range(5)}
    results |= {"iter": [0, 0, 1, 1], "params": [{"k": k} for k in (1, 2, 1, 2)]}
    with pytest.warns(NoflukeWarning, match="last round"):
        assert dict(compare_scores(results, folds=5).search_index) == {"k=1": 2, "k=2": 3}


@pytest.mark.parametrize("count", [30, 250])
def test_many_settings_are_corrected_over_all_pairs(count):
    result = compare_scores(RNG.normal(0.9, 0.01, (10, count)), folds=10, correction="bonferroni")
    assert len(result.pairs) == len(result.contenders) - 1 == count - 1
    scores = np.random.default_rng(1).normal(np.linspace(0.9, 0.5, count), 0.01, (10, count))
    last = compare_scores(scores, folds=10, correction="bonferroni").pairs[-1]
    assert last.p_adjusted == pytest.approx(last.p_value * count * (count - 1) / 2)
    assert (last.verdict, len(repr(result).splitlines()) < 60) == ("better", True)


@pytest.mark.parametrize(
    ("scores", "options", "cause"),
    [(FOLDS, {"folds": 3}, "whole repeats"), (FOLDS, {"folds": 5, "from_seeds": True}, "only one"),
     (FOLDS, {"test": "5x2cv-t"}, "5 repeats of 2"),
     (FOLDS[:1], {"from_seeds": True}, "more seeds"),
     (FOLDS.assign(dataset=list("xy") * 10), {"folds": 10}, "nofluke rank"),
     (FOLDS.assign(fold=range(20)), {"from_seeds": True}, "not independent"),
     (selection.GridSearchCV(SVC(), {}), {}, "fitted search")],
)  # fmt: skip
def test_bad_input_is_refused(scores, options, cause):
    with pytest.raises(InputError, match=cause):
        compare_scores(scores, **options)


def test_a_search_in_time_order_is_refused():
    with pytest.raises(InputError, match="follow time"):
        compare_scores(searched(selection.TimeSeriesSplit(3, test_size=10)))


def test_the_command_reads_saved_search_results(tmp_path, capsys):
    search, file, report = searched(), tmp_path / "results.csv", tmp_path / "report.html"
    pd.DataFrame(search.cv_results_).to_csv(file)
    assert run(["scores", str(file), "--folds", "5", "--json", "--report", str(report)]) == 0
    expected = [pytest.approx(pair.p_value) for pair in compare_scores(search).pairs]
    assert [pair["p_value"] for pair in json.loads(capsys.readouterr().out)["pairs"]] == expected
    assert "Scores by split" in report.read_text(encoding="utf-8")
