"""Read labels and free text."""

from dataclasses import replace

import polars as pl

from nofluke.report.cells import count
from nofluke.tables.column import TextColumn, TypedColumn
from nofluke.tables.kinds import kind_of
from nofluke.tables.marks import MISSING_NUMBER, MISSING_WORDS
from nofluke.tables.raw import shortened

_MOST_SHOWN = 3
_MANY_LABELS = 30
_LIKE_A_NUMBER = r"^[<>~≈≤≥]? ?[-+]?[0-9][0-9.,]* ?[^0-9]{0,6}$"
_TYPOGRAPHY = {"’": "'", "‘": "'", "–": "-"}


def read_booleans(cells: TextColumn) -> TypedColumn | None:
    """The column as true and false, if that is all it holds."""
    if not cells.text.drop_nulls().head(50).str.contains("(?i)^(true|false)$").any():
        return None
    lower = cells.without(MISSING_NUMBER).text.str.to_lowercase()
    return TypedColumn(lower == "true") if lower.is_in(["true", "false"]).all() else None


def read_as_written(cells: TextColumn) -> TypedColumn:
    """Labels that the user vouches for: no spelling is joined with another."""
    numbers = cells.without(MISSING_WORDS).text
    # Among numbered classes NA is still a missing number.
    if numbers.count() and numbers.cast(pl.Float64, strict=False).count() == numbers.count():
        return TypedColumn(numbers)
    return TypedColumn(cells.text.str.normalize("NFC"))


def read_stored_text(cells: TextColumn) -> TypedColumn:
    """Text that its file says is text. Measurements must not become categories unnoticed."""
    numbers = cells.text.cast(pl.Float64, strict=False)
    if numbers.count() < cells.text.count() or not (numbers % 1 > 0).any():
        return TypedColumn(cells.text)
    note = "Kept {} as text, as the file stores it. To read it as numbers, give --decimal point."
    return TypedColumn(cells.text, (note,))


def looks_merged(column: pl.Series) -> bool:
    """Whether each label stands once above a run of gaps, as merged cells do once they are lost."""
    filled = column.is_not_null()
    alone = not (filled & filled.shift(-1, fill_value=True)).any()
    return column.count() > 1 and filled[0] and alone


def read_labels(cells: TextColumn) -> TypedColumn:
    """Text in which labels that differ only in case, spaces or a final stop have one spelling."""
    text = read_as_written(cells).values.str.replace_all("\xa0", " ", literal=True)
    notes = _notes_on_lookalikes(replace(cells, text=text))
    if looks_merged(text):
        notes.append(
            "Each label in {} is followed by empty cells, as if they had been merged. They were "
            "read as missing; if that is wrong, write the label in every row."
        )
    if kind_of(text) == "text":
        return TypedColumn(text, tuple(notes))
    counts = text.drop_nulls().alias("label").value_counts(name="rows")
    if counts.height > max(50, len(text) / 2):
        return TypedColumn(text, tuple(notes))  # Identifiers, in which case may well matter.
    key = pl.col("label").str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    key = key.str.replace_many(_TYPOGRAPHY).str.replace(r"(\p{L})[.。]$", "${1}")
    counts = counts.sort(["rows", "label"], descending=[True, False]).with_columns(
        usual=pl.col("label").first().over(key)
    )
    rare = counts.filter(pl.col("label") != pl.col("usual"))
    if rare.height:
        text = text.replace(rare["label"], rare["usual"])
        shown = ", ".join(
            f"{shortened(label)} as {shortened(usual)} ({count(rows, 'row')})"
            for label, rows, usual in rare.head(_MOST_SHOWN).rows()
        )
        more = f" and {rare.height - _MOST_SHOWN:,} more" if rare.height > _MOST_SHOWN else ""
        notes.append(
            f"Joined labels in {{}} that differ only in case, spaces or punctuation: "
            f"read {shown}{more}. --categorical keeps them apart."
        )
    doubtful = counts["usual"].filter(counts["usual"].str.to_lowercase().is_in(MISSING_WORDS))
    notes += [
        f"Kept {label!r} as a label in {{}}. If it marks a missing value, give --missing {label}."
        for label in doubtful.unique(maintain_order=True)
    ]
    return TypedColumn(text, tuple(notes))


def _notes_on_lookalikes(cells: TextColumn) -> list[str]:
    """Measurements such as '12 kg' or '<0.5' must not become many categories unnoticed."""
    text = cells.text
    if (
        text.str.contains(_LIKE_A_NUMBER).sum() <= text.count() / 2
        or text.n_unique() <= _MANY_LABELS
    ):
        return []
    odd = text.cast(pl.Float64, strict=False).is_null() & text.is_not_null()
    if not odd.any():
        return []
    return [
        f"Read {{}} as {text.n_unique():,} labels, because of {cells.show(odd, most=3)}. "
        "If it holds amounts, leave only numbers in it."
    ]
