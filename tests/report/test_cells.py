import pytest

from nofluke.report import cells


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.12345, "0.123"), (-0.0, "0.000"), (12.345, "12.35"), (12345.6, "12,346"),
     (0.99962, "0.9996"), (1, "1.000"),
     (0.00042, "0.00042"), (3.2e12, "3.2e+12"), (float("inf"), "inf"), (float("nan"), "n/a")],
)  # fmt: skip
def test_number(value, text):
    assert cells.number(value).text == text


def test_an_interval_just_clear_of_zero_does_not_look_like_zero():
    assert cells.span((0.00021, 0.03), signed=True).text == "+0.0002 to +0.030"


def test_a_narrow_interval_does_not_look_like_a_point():
    assert cells.span((0.8121, 0.8124)).text == "0.8121 to 0.8124"
    assert cells.span((0.5, 0.5)).text == "0.500 to 0.500"


def test_a_p_value_is_not_rounded_across_a_usual_level():
    assert [cells.p_value(p).text for p in (0.0496, 0.05, 0.0504)] == ["0.0496", "0.050", "0.050"]
    assert cells.p_phrase(float("nan")) == "p undefined"
