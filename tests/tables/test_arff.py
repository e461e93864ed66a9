import pytest
from scipy.io import arff

from nofluke import InputError

HEAD = """% A comment.
@RELATION plants

@attribute 'leaf size' REAL
@attribute dose {10, 5}
@attribute note string
@attribute sown date "yyyy-MM-dd"
@data
"""


def test_attributes_keep_their_types(read):
    table = read(HEAD + "1.250,10,'a, \\'b\\'',2024-01-31 % why\n?,5,007,?\n{2 NA}\n")
    assert table.columns == ("leaf size", "dose", "note", "sown")
    assert table.frame.drop("sown").rows() == [
        (1.25, "10", "a, 'b'"),
        (None, "5", "007"),
        (0, "10", "NA"),
    ]
    assert table.frame["sown"][0].day == 31 and table.lines.to_list() == [9, 10, 11]


def test_it_agrees_with_scipy(read, tmp_path):
    text = "@relation r\n@attribute x numeric\n@attribute g {a,'b c'}\n@data\n1e-3,'b c'\n-2,a\n"
    (tmp_path / "t.arff").write_text(text)
    expected = [(x, g.decode()) for x, g in arff.loadarff(tmp_path / "t.arff")[0]]
    assert read(text).frame.rows() == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD, "no rows"),
        (HEAD + "1,10,a\n", "Line 9 has 3 values"),
        (HEAD + "1,10,'a,?\n", "not closed"),
        (HEAD + "{7 1}\n", "sparse row"),
        (HEAD.replace("string", "relational"), "Line 6"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_refusals(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
