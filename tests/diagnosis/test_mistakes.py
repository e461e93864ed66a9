import csv

import numpy as np
import openpyxl
import pytest
from scipy.special import expit
from statsmodels.stats.proportion import proportion_confint

from nofluke import InputError, find_mistakes, tally_mistakes


@pytest.fixture
def found():
    """Rows 0 to 39 are wrong, the first the most surely."""
    y = np.array(["spam"] * 60 + ["ham"] * 140)
    scores = np.r_[np.linspace(0.11, 0.49, 40), [0.9] * 20, [0.1] * 140]
    text = ["=1+1" if n == 0 else f"buy pills {n}" if n < 30 else f"hi {n}" for n in range(200)]
    X = {"text": text, "row": np.arange(200) * 10, "tag: old": ["z"] * 200}
    return find_mistakes(X, y, np.where(scores > 0.5, "spam", "ham"), scores=scores)


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_surest_mistakes_come_first_with_their_rows(found, tmp_path):
    assert found.count == 40 and [one.row for one in found.worst[:3]] == [0, 1, 2]
    found.export(tmp_path / "m.csv", limit=10)
    rows = read(tmp_path / "m.csv")
    assert len(rows) == 10 and rows[0]["text"] == "'=1+1"
    assert (rows[3]["row"], rows[3]["original row"], rows[3]["actual"]) == ("3", "30", "spam")
    found.export(tmp_path / "sample.csv", limit=10, sample=True)
    assert 10 < max(int(row["row"]) for row in read(tmp_path / "sample.csv")) < 40


def test_a_tagged_workbook_is_read_back_and_never_overwritten(found, tmp_path):
    path = tmp_path / "m.xlsx"
    found.export(path, limit=20)
    book = openpyxl.load_workbook(path)
    header, *rows = book.active.rows
    column = {cell.value: n for n, cell in enumerate(header)}
    assert rows[0][column["text"]].data_type == "s"
    for n, row in enumerate(rows):
        row[column["tag: kind"]].value = "pharmacy" if n < 15 else " Pharmacy; phishing"
        row[column["tag: cue"]].value = "x" if n < 4 else None
    book.save(path)
    with pytest.raises(InputError, match="may hold your tags"):
        found.export(path)
    tally = tally_mistakes(path)
    counts = [(tag.tag, tag.count) for tag in tally.tags]
    assert counts == [("pharmacy", 20), ("phishing", 5), ("cue", 4)]
    assert tally.tags[1].ci == pytest.approx(proportion_confint(5, 20, method="wilson"))
    assert tally.tags[0].gain == pytest.approx(0.5)
    assert "chance" not in tally.answer


def test_tags_can_be_functions_columns_or_values(found):
    rules = {"pills": lambda row: "pills" in row["text"], "old": "tag: old"}
    tally = tally_mistakes(found, {**rules, "half": np.where(np.arange(200) % 2, "odd", None)})
    got = {tag.tag: (tag.count, tag.share_of_rows) for tag in tally.tags}
    assert got == {"z": (40, 1.0), "pills": (29, 0.145), "odd": (20, 0.5)}
    assert "common among all rows too" in tally.answer


def test_a_narrow_lead_a_slip_and_untagged_rows_are_pointed_out():
    sheet = {"tag: kind": ["phishing"] * 9 + ["money"] * 7 + ["phising"] + [None] * 30}
    tally = tally_mistakes(sheet)
    assert "lead over 'money' could be chance" in tally.answer and tally.untagged == 30
    assert "'phising'" in tally.warnings[0] and "did not review" in tally.warnings[1]


def test_headings_may_change_case():
    sheet = {"TAG: KIND": ["a", "a", "b"], "Share Of All Error": [0.1] * 3}
    assert tally_mistakes(sheet).tags[0].gain == pytest.approx(0.2)


def test_groups_widen_a_share():
    sheet = {"kind": ["a"] * 30 + ["b"] * 20, "sender": np.arange(50) // 10}
    plain, grouped = (tally_mistakes(sheet, "kind", groups=g).tags[0] for g in (None, "sender"))
    assert np.ptp(grouped.ci) > 2 * np.ptp(plain.ci)


def test_regression_tags_are_weighed_by_error_and_a_typo_is_suspected():
    rng = np.random.default_rng(0)
    predicted = rng.uniform(10, 50, 300)
    y = predicted + rng.normal(size=300) * np.where(np.arange(300) < 60, 3, 0.3)
    y[7] *= 10
    found = find_mistakes({"big": np.where(np.arange(300) < 60, "big", "small")}, y, predicted)
    assert found.suspects == (7,)
    top, errors = tally_mistakes(found, "big").tags[0], np.abs(y - predicted)
    assert top.tag == "big" and top.share == pytest.approx(errors[:60].sum() / errors.sum())


def test_flipped_labels_are_suspected_only_where_classes_part():
    rng = np.random.default_rng(0)
    true, flipped = rng.random(3000) < 0.4, rng.random(3000) < 0.03
    for gap in (4.0, 1.0):
        x = rng.normal(size=3000) + gap * (true - 0.5)
        suspects = list(find_mistakes(x, true ^ flipped, x > 0, scores=expit(x)).suspects)
        if gap > 1:
            assert flipped[suspects].mean() > 0.95 and len(suspects) > 0.35 * flipped.sum()
        else:
            assert not suspects


def test_bad_input(found, tmp_path):
    with pytest.raises(InputError, match=r"\.csv or \.xlsx"):
        found.export(tmp_path / "m.txt")
    found.export(tmp_path / "m.csv")
    with pytest.raises(InputError, match="No mistake has a tag yet"):
        tally_mistakes(tmp_path / "m.csv")
    with pytest.raises(InputError, match="No column starts"):
        tally_mistakes({"a": [1, 2]})
    with pytest.raises(InputError, match="Did you mean 'text'"):
        tally_mistakes(found, "txt")
    with pytest.raises(InputError, match="2 values for 200"):
        tally_mistakes(found, {"kind": ["a", "b"]})
    with pytest.raises(InputError, match="X has 2 rows"):
        find_mistakes([1, 2], ["a", "b", "a"], ["a"] * 3)


@pytest.mark.parametrize(
    ("cells", "warning"),
    [
        (["a"] * 27 + ["b"] * 13 + [None] * 31, "31 of 71 mistakes have no tag (the last 31)"),
        (["a"] * 27 + ["b"] * 13 + [None] * 5, "the last 5"),
        (["a"] * 27 + [None] * 20 + ["b"] * 13, "20 of 60 mistakes have no tag, which"),
        (["a"] * 27 + [None] * 5 + ["b"] * 13, None),
    ],
)
def test_an_unfinished_sheet_gives_the_share_among_tagged_rows(cells, warning):
    tally = tally_mistakes({"tag: kind": cells})
    among = "Of the 40 tagged, 'kind: a' has 27 (68%)"
    assert tally.to_dict()["count"] == len(cells)
    if warning is None:
        assert not tally.warnings and among not in tally.answer
    else:
        assert warning in tally.warnings[0] and among in tally.warnings[0] and among in tally.answer
