"""Tables as other tools save them: the right answer, or a refusal that names the cause."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nofluke.cli.app import run

EXPORTS = Path(__file__).with_name("exports")


@pytest.fixture
def nofluke(capsys):
    def call(line):
        command, file, *flags = shlex.split(line)
        status = run([command, str(EXPORTS / file), *flags, "--json"])
        printed = capsys.readouterr()
        return json.loads(printed.out) if status == 0 else " ".join(printed.err.split())

    return call


def wide(file, keys, model, score):
    return pd.read_csv(EXPORTS / file).pivot_table(score, keys, model)


def corrected_t(differences, folds):
    variance = differences.var() * (1 / len(differences) + 1 / (folds - 1))
    return pytest.approx(differences.mean() / np.sqrt(variance))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("scores mlflow_search_runs.csv", "different metrics"),
        ("scores mlflow_search_runs.csv --model-column params.model", "--score-column"),
        ("scores mlflow_search_runs.csv --model-column params.model --score-column metrics.rmse",
         "--lower-is-better"),
        ("scores mlflow_metric_history.csv --model-column Run --score-column value", "in 'step'"),
        ("scores wandb_runs.csv", "--model-column"),
        ("rank wandb_runs.csv --model-column arch --score-column val/acc", "named by 'seed'"),
        ("scores wandb_chart.csv", "steps of one training run"),
        ("scores wandb_chart.csv --models 'adam - acc,sgd - acc'", "steps of one training run"),
        ("rank wandb_chart.csv", "steps of one training run"),
        ("scores cv_results.csv", "several metrics"),
        ("rank cv_results.csv", "different metrics"),
        ("scores caret_resamples.csv", "different metrics"),
        ("scores tidymodels_metrics.csv --model-column wflow_id", "different metrics in '.metric'"),
        ("scores mlr3_scores.csv --model-column learner_id", "several data sets, in 'task_id'"),
        ("rank mlr3_scores.csv --model-column learner_id", "--lower-is-better"),
    ],
)  # fmt: skip
def test_refusals(nofluke, line, cause):
    message = nofluke(line)
    assert isinstance(message, str)
    assert cause in message


def test_mlflow_runs_pair_by_their_fold(nofluke):
    result = nofluke(
        "scores mlflow_search_runs.csv --model-column params.model --score-column metrics.rmse "
        "--lower-is-better"
    )
    rmse = wide("mlflow_search_runs.csv", "params.fold", "params.model", "metrics.rmse")
    assert result["pairs"][0]["statistic"] == corrected_t(rmse.forest - rmse.ridge, 5)
    for column in pd.read_csv(EXPORTS / "mlflow_search_runs.csv", index_col=0):
        assert repr(column) in result["reading"]


def test_wandb_runs_are_seeds(nofluke):
    result = nofluke(
        "scores wandb_runs.csv --model-column arch --score-column val/acc --from-seeds"
    )
    accuracy = wide("wandb_runs.csv", "seed", "arch", "val/acc")
    welch = stats.ttest_ind(accuracy.vit, accuracy.resnet, equal_var=False)
    assert result["pairs"][0]["p_value"] == pytest.approx(welch.pvalue)
    assert result["warnings"] == []


def test_sorted_cv_results_keep_their_settings(nofluke):
    result = nofluke("scores cv_results.csv --scoring neg_log_loss --folds 5")
    saved = pd.read_csv(EXPORTS / "cv_results.csv").set_index("param_n_neighbors")
    means = {f"n_neighbors={k}": mean for k, mean in saved.mean_test_neg_log_loss.items()}
    assert {m["name"]: m["score"] for m in result["models"]} == pytest.approx(means, abs=1e-3)


def test_caret_names_its_folds_and_repeats(nofluke):
    result = nofluke("scores caret_resamples.csv --models rf~Accuracy,gbm~Accuracy")
    saved = pd.read_csv(EXPORTS / "caret_resamples.csv")
    gaps = saved["rf~Accuracy"] - saved["gbm~Accuracy"]
    assert result["pairs"][0]["statistic"] == corrected_t(gaps, 5)


def test_scoring_picks_one_of_tidymodels_metrics(nofluke):
    result = nofluke("scores tidymodels_metrics.csv --model-column wflow_id --scoring rsq")
    rsq = wide("tidymodels_metrics.csv", [".metric", "id"], "wflow_id", ".estimate").loc["rsq"]
    assert result["pairs"][0]["statistic"] == corrected_t(rsq.base_rf - rsq.base_lm, 5)


def test_mlr3_iterations_are_averaged(nofluke):
    result = nofluke("rank mlr3_scores.csv --model-column learner_id --lower-is-better")
    errors = wide("mlr3_scores.csv", "task_id", "learner_id", "classif.ce")
    assert (result["rows"], result["ranks"]) == (7, errors.rank(axis=1).mean().to_dict())


def test_a_spreadsheets_counts_and_formulas_are_no_models(nofluke):
    result = nofluke("rank excel_benchmark.csv")
    saved = pd.read_csv(EXPORTS / "excel_benchmark.csv", sep=";", decimal=",", nrows=8)
    ranks = saved[["SVM", "Forest", "kNN"]].rank(axis=1, ascending=False).mean()
    assert result["ranks"] == ranks.to_dict()
    assert "Not used: 'No.', 'Samples', 'Best', 'Gain'." in result["reading"]
