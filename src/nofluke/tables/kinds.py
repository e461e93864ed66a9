"""What a column holds, as far as a model or an analysis cares."""

from typing import Literal

import polars as pl

Kind = Literal["number", "category", "date", "text"]

# Scripts written without spaces, in which two characters make about one word.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_SAMPLE = 2_000
_FEW_LABELS = 30


def kind_of(column: pl.Series) -> Kind:
    """Number, date, free text (varied values of several words), or else category."""
    if column.dtype.is_numeric():
        return "number"
    if column.dtype in (pl.Date, pl.Datetime):
        return "date"
    if column.dtype != pl.String:
        return "category"
    present = column.drop_nulls()
    distinct = present.unique(maintain_order=True)
    if len(distinct) <= min(_FEW_LABELS, len(present) / 2):
        return "category"
    sample = distinct.gather_every(len(distinct) // _SAMPLE + 1)
    spaced = sample.str.replace_all(UNSPACED, " ").str.count_matches(r"\S*\w\S*")
    words = float((spaced + sample.str.count_matches(UNSPACED) / 2).sum()) / len(sample)
    mostly_new = len(distinct) > max(_FEW_LABELS, len(present) / 2)
    repeated = len(distinct) < len(present) / 20
    return "text" if words >= (1.5 if mostly_new else 6 if repeated else 3) else "category"
