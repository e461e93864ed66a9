"""Which columns of a table of predictions are models."""

import json

import numpy as np
import pandas as pd
import pytest

from nofluke import NoflukeWarning, compare_predictions
from nofluke.cli.app import run

pytestmark = pytest.mark.filterwarnings("error")
ROWS = 200


def outputs(kind):
    rng = np.random.default_rng(0)
    y = rng.normal(50, 10, ROWS) if kind == "amounts" else rng.integers(0, 2, ROWS)
    values = y[:, None] + y.std() * rng.normal(0, 0.6, (ROWS, 2))
    if kind != "amounts":
        values = values.clip(0, 1).round(0 if kind == "labels" else 3)
    return pd.DataFrame(values, columns=["a", "b"]), y


@pytest.mark.parametrize("kind", ["labels", "probabilities", "amounts"])
@pytest.mark.parametrize(
    "key",
    [np.arange(ROWS), np.random.default_rng(1).permutation(900)[:ROWS], np.arange(ROWS) % 5],
    ids=["row numbers", "a sample's index", "folds"],
)
def test_a_key_is_no_model_whatever_its_name(kind, key):
    table, y = outputs(kind)
    with pytest.warns(NoflukeWarning, match="Did not take 'q'"):
        result = compare_predictions(table.assign(q=key), y)
    assert result.pairs == compare_predictions(table, y).pairs
    assert f"Not used: 'q'. The models are 'a', 'b' ({kind})." in result.reading


def test_poor_models_and_sorted_predictions_stay():
    table, y = outputs("labels")
    guesses = np.random.default_rng(1).integers(0, 2, ROWS)
    assert len(compare_predictions(table.assign(c=guesses, d=0), y).models) == 4
    amounts = np.arange(ROWS) * 3.5
    table = pd.DataFrame({"a": amounts.round(), "b": amounts + np.resize([2.5, -2.5], ROWS)})
    assert compare_predictions(table, amounts).best == "a"


@pytest.mark.parametrize(
    ("name", "shuffled"), [("task_id", True), ("question", True), ("patient", False)]
)
def test_a_repeated_item_points_to_groups(tmp_path, capsys, name, shuffled):
    table, y = outputs("labels")
    items = np.arange(ROWS) // 4
    table = table.assign(truth=y[items] if shuffled else y, **{name: [f"i{n}" for n in items]})
    (table.sample(frac=1, random_state=0) if shuffled else table).to_csv(
        tmp_path / "p.csv", index=False
    )

    def result(*flags):
        run(["predictions", str(tmp_path / "p.csv"), "--target", "truth", "--json", *flags])
        return json.loads(capsys.readouterr().out)

    assert f"--groups '{name}'" in " ".join(result()["warnings"])
    grouped = result("--groups", name)
    assert "--groups" not in " ".join(grouped["warnings"])
    assert grouped["reading"].startswith(f"The target is 'truth'. The groups are in '{name}'.")
