import json

import polars as pl
import pytest
from sklearn.datasets import load_wine

from nofluke.cli.app import run

QUICK = ["--target", "grape", "--jobs", "1", "--repeats", "1"]


@pytest.fixture
def wine(tmp_path):
    data = load_wine()
    table = pl.DataFrame(data.data, schema=data.feature_names)
    table = table.with_columns(grape=pl.Series(data.target_names[data.target]))
    table.write_csv(path := tmp_path / "wine.csv")
    return str(path)


def test_json_has_the_promised_keys_and_warnings_go_to_standard_error(wine, capsys):
    table = pl.read_csv(wine).with_row_index("id")
    table.write_csv(wine)
    assert run(["compare", wine, *QUICK, "--models", "lda,linear:C=0.1,tree", "--json"]) == 0
    printed = capsys.readouterr()
    out = json.loads(printed.out)
    assert (out["rows"], out["fits"], len(out["pairs"])) == (178, {"run": 15, "reused": 0}, 3)
    assert {"scoring", "baseline", "recommended", "warnings"} <= out.keys()
    assert {"a", "b", "difference", "ci", "p_value", "p_adjusted", "verdict"} <= out["pairs"][
        0
    ].keys()
    assert [model["name"] for model in out["models"]] == ["lda", "linear:C=0.1", "tree"]
    assert "row number" in out["warnings"][0] and printed.err.count("'id'") == 1


def test_the_terminal_leads_with_the_answer_within_80_columns(wine, capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    report = tmp_path / "report.html"
    assert run(["compare", wine, *QUICK, "--models", "lda,tree", "--report", str(report)]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert "lda" in lines[0] and max(map(len, lines)) <= 80
    assert "<svg" in report.read_text(encoding="utf-8")


def test_stability_and_ablate(wine, capsys):
    assert run(["compare", wine, *QUICK, "--models", "lda,tree", "--stability", "3", "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["pairs"][0]["p_values"]) == 3
    groups = ["--without", "looks=hue,color_intensity", "--without", "ASH", "--test-file", wine]
    assert run(["ablate", wine, *QUICK, "--model", "lda", *groups, "--json"]) == 0
    out = json.loads(capsys.readouterr().out)
    assert [pair["a"] for pair in out["pairs"]] == ["without looks", "without ash"]
    assert out["test_rows"] == 178 and out["models"][0]["test_score"] > 0.98


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["compare", "absent.csv", "--target", "grape"], "absent.csv"),
        (["compare", "{}", "--target", "grap"], "Did you mean 'grape'"),
        (["compare", "{}", *QUICK, "--models", "lda,forrest"], "Did you mean 'forest'"),
        (["compare", "{}", *QUICK, "--scoring", "acuracy"], "Did you mean 'accuracy'"),
        (["compare", "{}", *QUICK, "--margin", "small"], "--margin"),
        (["compare", "{}", *QUICK, "--report", "{}"], "overwrite the input"),
        (["compare", "{}"], "--target"),
        (["compar"], "compare"),
        (["compare"], "FILE is required"),
        (["compare", "{}", *QUICK, "--metric", "f1"], "Did you mean --scoring?"),
        (["compare", "{}", *QUICK, "--models", "lda", "tree"], "with commas"),
        (["scores", "{}", "--models", "ash,hue", "--scoring", "val_rmse"], "--lower-is-better"),
    ],
)
def test_bad_input_exits_2_with_one_message(wine, capsys, arguments, words):
    assert run([word.format(wine) for word in arguments]) == 2
    printed = capsys.readouterr()
    assert words in " ".join(printed.err.split()) and not printed.out
