import inspect
from dataclasses import asdict

import pytest

from nofluke import InputError, read_table
from nofluke.cli.problem import Problem
from nofluke.cli.reading import Reading

TEXT = """y,site,day,x,odd,blank
1,a,2024-01-01,1.5,"1,234",
0,a,2024-01-02,2.5,"2,345",
,b,2024-01-03,3.5,"3,456",
1,,2024-01-04,4.5,"4,567",
0,b,,5.5,"5,678",
"""


def test_the_flags_match_the_function():
    parameters = inspect.signature(read_table).parameters
    assert asdict(Reading()) == {k: p.default for k, p in parameters.items() if k != "source"}


def test_roles_and_dropped_rows(read):
    data = Problem(target="Y", groups="site", time="day", drop=("odd",)).load(read(TEXT))
    assert data.X.columns == ["day", "x"]
    assert (data.y.to_list(), data.groups.to_list()) == ([1, 0], ["a", "a"])
    assert data.lines.tolist() == [2, 3]
    assert data.notes == (
        "Left out 1 row with no target ('y').",
        "Left out 1 row with no group ('site').",
        "Left out 1 row with no time ('day').",
        "Left out columns with no values: 'blank'.",
    )


def test_an_ambiguous_column_matters_only_when_it_is_used(read):
    text = TEXT.replace(".5", "")
    assert Problem(target="y", features=("x,site",)).load(read(text)).X.columns == ["x", "site"]
    with pytest.raises(InputError, match="--decimal"):
        Problem(target="y").load(read(text))


@pytest.mark.parametrize(
    ("cells", "written", "label"),
    [("01", "1.0", 1), (["Yes", "No"], "yes", "Yes"), (["TRUE", "FALSE"], "true", True)],
)
def test_pos_label_gets_the_targets_type(column, cells, written, label):
    found = Problem(target="v", pos_label=written).load(column(*cells)).pos_label
    assert (found, type(found)) == (label, type(label))


def test_a_categorical_target_is_text(read):
    assert Problem(target="x").load(read(TEXT, categorical=["x"], decimal=".")).y[0] == "1.5"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"features": ("y",)}, "is the target"),
        ({"groups": "y"}, "is the target"),
        ({"groups": "site", "features": ("site",)}, "names the groups"),
        ({"features": ("x",), "drop": ("x",)}, "No column is left"),
        ({"features": ("blank",)}, "no values"),
        ({"time": "site"}, "--time needs dates or numbers"),
        ({"groups": "blank"}, "No rows have a group"),
        ({"pos_label": "2"}, "no class '2'"),
        ({"drop": ("x,sit",)}, "Did you mean 'site'"),
    ],
)
def test_refusals(read, options, cause):
    with pytest.raises(InputError, match=cause):
        Problem(target="y", **options).load(read(TEXT))
