"""How `compare_scores` and `rank` read a table. Where it can, a case avoids known names."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from nofluke import InputError, NoflukeWarning, compare_scores, rank
from nofluke.cli.app import run

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def wide(rng, level=0.8, **keys):
    """Two models on every combination of keys. They move together, so pairing matters."""
    frame = pd.DataFrame(product(*keys.values()), columns=list(keys))
    shared = level * rng.normal(1, 0.04, len(frame))
    noise = level * rng.normal([0, 0.01], 0.005, (len(frame), 2))
    return frame.assign(a=shared + noise[:, 0], b=shared + noise[:, 1])


def long(frame, score="value"):
    keys = [name for name in frame if name not in ("a", "b")]
    return frame.melt(keys, var_name="model", value_name=score).sample(frac=1, random_state=0)


def statistic(table):
    return pytest.approx(compare_scores(table, folds=5).pair("b", "a").statistic)


class TestDirection:
    @pytest.mark.parametrize(
        "name",
        [
            "RMSE (USD)",
            "Mean Absolute Error",
            "val/loss",
            "testMSE",
            "valmae",
            "fit_time",
            "MSELoss",
            "OOBError",
            "top1err",
            "RMSE1",
            "time_to_accuracy",
            "1-accuracy",
        ],
    )
    def test_a_loss_needs_the_users_word(self, rng, name):
        scores = wide(rng, fold=range(5))
        layouts = [
            (long(scores, name), {"model_column": "model"}),
            (long(scores).assign(what=name), {"model_column": "model"}),
            (scores.rename(columns={m: f"{m} {name}" for m in "ab"}), {}),
            (scores, {"scoring": name}),
        ]
        for table, options in layouts:
            with pytest.raises(InputError, match="--lower-is-better"):
                compare_scores(table, folds=5, **options)
            assert compare_scores(table, folds=5, lower_is_better=True, **options).best[0] == "a"
            assert compare_scores(table, folds=5, higher_is_better=True, **options).best[0] == "b"

    def test_other_ways_to_name_a_loss(self, rng):
        scores = wide(rng, fold=range(5))
        layouts = [
            (long(scores, "val/loss_dice"), {"model_column": "model"}),
            (scores.add_suffix("_rmse").assign(baseline=scores.a + 0.1).iloc[:, 1:], {}),
            ({model: scores[model].rename("rmse") for model in "ab"}, {}),
        ]
        for table, options in layouts:
            with pytest.raises(InputError, match="--lower-is-better"):
                compare_scores(table, folds=5, **options)

    @pytest.mark.parametrize(
        ("text", "warns"),
        [("Test RMSE by fold\n\nfold,a,b\n", True), ("fold,a,b\n,RMSE,RMSE\n", True),
         ("Export time: noon\n\nfold,a,b\n", False)],
    )  # fmt: skip
    def test_a_title_or_unit_may_name_a_loss(self, rng, tmp_path, capsys, text, warns):
        rows = wide(rng, fold=range(5)).to_csv(header=False, index=False)
        (tmp_path / "t.csv").write_text(text + rows)
        assert run(["scores", str(tmp_path / "t.csv")]) == 0
        assert ("sounds like a loss" in capsys.readouterr().err) == warns

    @pytest.mark.parametrize(
        ("names", "scoring"),
        [(["net", "net+CE", "net+Dice"], None), (["ce", "focal_loss", "dice_loss"], "accuracy")],
    )
    def test_models_may_be_named_after_their_training_loss(self, rng, names, scoring):
        table = pd.DataFrame(rng.normal([0.7, 0.8, 0.9], 0.01, (5, 3)), columns=names)
        assert compare_scores(table, folds=5, scoring=scoring).best == names[2]

    @pytest.mark.parametrize(
        "name", ["neg_log_loss", "error_detection_f1", "d2_absolute_error", "recall_at_fpr"]
    )
    def test_scores_that_only_sound_like_losses(self, rng, name):
        table = long(wide(rng, fold=range(5)), name).assign(criterion="mse")
        assert compare_scores(table, model_column="model", folds=5).best == "b"

    def test_a_negated_loss_is_maximised(self, rng):
        table = long(wide(rng, level=-3, fold=range(5)), "rmse")
        assert compare_scores(table, model_column="model", folds=5).best == "a"

    def test_the_default_is_stated(self, rng):
        assert "Nothing tells the direction" in rank(wide(rng, dataset="ABCDEFGH")).reading

    def test_data_sets_with_opposite_metrics_are_refused(self, rng):
        table = wide(rng, dataset="ABCDEFGH").assign(metric=["auc", "rmse"] * 4)
        with pytest.raises(InputError, match="Lower is better for 'rmse', but not"):
            rank(table, lower_is_better=True)


class TestPairing:
    @pytest.mark.parametrize(
        "keys",
        [{"part": range(10)}, {"part": range(5), "pass": range(2)}, {"fold": range(5), "k": [1, 2]},
         {"id": ["Repeat1", "Repeat2"], "id2": [f"Fold{n}" for n in range(5)]}],
    )  # fmt: skip
    def test_rows_pair_by_their_keys(self, rng, keys):
        scores = wide(rng, **keys)
        result = compare_scores(long(scores), model_column="model", folds=5)
        assert result.pair("b", "a").statistic == statistic(scores[["a", "b"]])

    @pytest.mark.parametrize("values", [[100, 200, 300], [0.1, 1.5], ["gini", "entropy"]])
    def test_a_tuned_parameter_is_no_key(self, rng, values):
        scores = wide(rng, part=range(10))
        table = long(scores).assign(chosen=rng.choice(values, 20))
        result = compare_scores(table, model_column="model", score_column="value", folds=5)
        assert result.pair("b", "a").statistic == statistic(scores[["a", "b"]])
        assert "paired by 'part'. Not used: 'chosen'." in result.reading

    def test_keys_that_disagree_need_a_choice(self, rng):
        scores = wide(rng, part=range(10))
        table = long(scores)
        table["order"] = table.groupby("model").cumcount()
        with pytest.raises(InputError, match="--keys"):
            compare_scores(table, model_column="model", folds=5)
        chosen = compare_scores(table, model_column="model", folds=5, keys=["part"])
        assert chosen.pair("b", "a").statistic == statistic(scores[["a", "b"]])

    def test_series_pair_by_their_index(self, rng):
        a = pd.Series(rng.uniform(0.6, 0.9, 12), list("ABCDEFGHIJKL"))
        for index in (a.index, range(12)):
            scores = {"a": a.set_axis(index), "b": (a + 0.01).set_axis(index).sort_values()}
            assert rank(scores).pair("b", "a").wins == 12

    def test_series_that_cannot_be_aligned_are_called_out(self, rng):
        scores = wide(rng, part=range(8))
        with pytest.warns(NoflukeWarning, match="indexes of 'a', 'b' disagree"):
            rank({"a": scores.a, "b": scores.b.set_axis(range(4, 12))})


class TestRowsThatAreNoRepeats:
    @pytest.mark.parametrize(
        ("keys", "named"),
        [({"city": ["Oslo", "Bern"], "seed": range(5)}, "'city'"),
         ({"title": ["Pong", "Qbert", "Breakout", "Alien", "Boxing"]}, "'title'"),
         ({"what": ["auc", "f1"], "seed": range(5)}, "metrics in 'what'"),
         ({"subset": ["train", "test"], "seed": range(5)}, "'subset'"),
         ({"global_step": [100, 200], "seed": range(5)}, "steps .* 'global_step'")],
    )  # fmt: skip
    def test_they_are_refused_unless_the_user_insists(self, rng, keys, named):
        table, options = long(wide(rng, **keys)), {"model_column": "model", "from_seeds": True}
        with pytest.raises(InputError, match=named):
            compare_scores(table, **options)
        assert compare_scores(table, keys=list(keys), **options).rows == len(table) // 2

    def test_numbered_experiments_show_in_the_scores(self, rng):
        scores = wide(rng, k=[1, 2, 3], seed=range(5))
        scores[["a", "b"]] += scores[["k"]].to_numpy() / 5
        with pytest.raises(InputError, match="differ in 'k'"):
            compare_scores(long(scores), model_column="model", from_seeds=True)

    @pytest.mark.parametrize("axis", [np.arange(12), np.arange(1, 13) * 500, np.arange(12) / 2])
    def test_steps_show_in_the_scores(self, rng, axis):
        curves = 1 - 0.4 * np.exp(-np.arange(12) / 4)[:, None] + rng.normal(0, 0.003, (12, 2))
        table = pd.DataFrame({"x": axis, "a": curves[:, 0], "b": curves[:, 1]})
        for analysis in (rank, compare_scores):
            with pytest.raises(InputError, match="steps of one training run, in 'x'"):
                analysis(table)

    def test_a_models_own_settings_are_no_repeats(self, rng):
        table = long(wide(rng, fold=range(5), size=["small", "large"]))
        table["size"] += table.model
        with pytest.raises(InputError, match="several values of 'size'"):
            compare_scores(table, model_column="model")

    @pytest.mark.parametrize("kind", ["task", "family"])
    def test_kinds_of_data_set_are_not_averaged(self, rng, kind):
        scores = wide(rng, corpus=[f"c{n}" for n in range(12)])
        scores.insert(0, kind, list("wxyz") * 3)
        assert rank(scores).rows == rank(long(scores), model_column="model").rows == 12

    def test_runs_named_after_their_data_set_are(self, rng):
        scores = wide(rng, corpus="ABCDEFGH", n=range(3))
        scores["n"] = scores.corpus + "-" + scores.n.astype(str)
        with pytest.warns(NoflukeWarning, match="24 rows into 8 data sets, by 'corpus'. If 'n'"):
            rank(scores)


class TestColumnsThatAreNoModels:
    @pytest.mark.parametrize(
        ("name", "values"),
        [("q", lambda s: np.arange(1, 11)), ("q", lambda s: [3, 1, 4, 0, 5, 9, 2, 6, 8, 7]),
         ("n_test", lambda s: [7] * 9 + [6]), ("seconds", lambda s: s.a * 30),
         ("delta", lambda s: (s.b - s.a).round(4)), ("top", lambda s: s.max(axis=1)),
         ("overall", lambda s: s.mean(axis=1).round(4))],
    )  # fmt: skip
    def test_they_are_named(self, rng, name, values):
        scores = pd.DataFrame(rng.normal(5, 0.5, (10, 2)), columns=["a", "b"])
        with pytest.warns(NoflukeWarning, match=f"Did not take '{name}'"):
            result = compare_scores(scores.assign(**{name: values(scores)}), folds=5)
        assert [repr(name) in result.reading, len(result.models)] == [True, 2]

    def test_bounds_are_told_from_models_by_their_values(self, rng):
        names = ["avg_pool", "max_pool", "min_pool"]
        assert len(rank(pd.DataFrame(rng.uniform(size=(10, 3)), columns=names)).ranks) == 3
        scores = wide(rng, dataset="ABCDEFGH")
        with pytest.warns(NoflukeWarning, match="Did not take 'a_min', 'a_max'"):
            rank(scores.assign(a_min=scores.a - 0.1, a_max=scores.a + 0.1))

    def test_several_metrics_need_a_choice(self, rng):
        names = ["fit_time", "score_time", "test_score"]
        with pytest.raises(InputError, match="different metrics"):
            compare_scores(pd.DataFrame(rng.uniform(size=(5, 3)), columns=names))

    def test_a_table_on_its_side_is_refused(self, rng):
        table = pd.DataFrame(rng.uniform(size=(3, 5)), columns=[f"fold {n}" for n in range(5)])
        with pytest.raises(InputError, match="Transpose"):
            compare_scores(table)

    @pytest.mark.parametrize("seed", range(30))
    def test_clean_tables_keep_every_model_and_row(self, seed):
        rng = np.random.default_rng(seed)
        rows, models = 5 * rng.integers(1, 5), rng.integers(2, 6)
        level, digits = [(0.8, 2), (0.8, 4), (80, 0), (80, 1), (3000, 2)][seed % 5]
        values = level * (rng.normal(1, 0.05, (rows, 1)) + rng.normal(0, 0.02, (rows, models)))
        scores = pd.DataFrame(values.round(digits)).add_prefix("m")
        for table in (scores, scores.sort_values("m0"), scores.assign(fold=range(rows))):
            result = compare_scores(table, folds=5)
            assert (result.rows, len(result.models)) == (rows, models)


@pytest.mark.parametrize(
    "spelling",
    [
        "{} ± 0.02",
        "{}±0.02",
        "{} +/- 0.02",
        "{} (0.02)",
        "{} [0.7, 0.9]",
        r"$\mathbf{{{}}} \pm 0.02$",
    ],
)
def test_a_mean_is_read_without_its_spread(rng, spelling):
    scores = wide(rng, dataset="ABCDEFGH").round(3)
    written = scores.assign(**{m: scores[m].map(spelling.format) for m in "ab"})
    assert rank(written).pairs == rank(scores).pairs
    assert "only the mean is used" in rank(written).reading
