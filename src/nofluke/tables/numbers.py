"""Read numbers as they are written around the world, and refuse to guess."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from nofluke.errors import InputError, listing
from nofluke.tables.column import TextColumn, TypedColumn
from nofluke.tables.marks import MISSING_NUMBER

_LOOK_ALIKES = dict(
    zip(
        "０１２３４５６７８９．，＋－％＄￥（）−–’\xa0\u2009\u202f",
        "0123456789.,+-%$¥()--'   ",
        strict=True,
    )
)
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|CNY|RMB|JPY|kr\.?|zł|元|円)"
_PARTS = (
    rf"^(?<open>\()?(?<sign>[-+])? ?(?<before>{_CURRENCY}|%)? *(?<inner>[-+(])?"
    r"(?<body>[0-9](?:[0-9.,' ]*[0-9])?\.?|[.,][0-9]+)(?<power>[eE][-+]?[0-9]+)?"
    rf" ?(?<after>{_CURRENCY}|%)?(?<close>[-)])?$"
)
_GROUPED = r"[1-9][0-9]{{0,2}}(?:[{0} '][0-9]{{3}})+"
_WITH_POINT = (
    rf"^(?:[0-9]*|{_GROUPED.format(',')}|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}})(?:\.[0-9]*)?$"
)
_WITH_COMMA = rf"^(?:[0-9]*|{_GROUPED.format('.')})(?:,[0-9]+)?$"
_MAY_BE_THOUSANDS = r"^[-+]?(?:[0-9]+|[1-9][0-9]{0,2}\.[0-9]{3})$"
_INFINITE = r"(?i)^[-+−]?(?:inf|infinity|∞)$"
_WITH_UNIT = re.compile(r"[-+−]?[\d.,' ]*\d\s?((?:[^\W\d]|[°℃㎡/²³]){1,6})")
_FEW_LEVELS = 30
_EXACT_INTEGERS = 2**53


@dataclass(frozen=True)
class DecimalHints:
    """What can settle '1,234' when its own column does not."""

    given: str | None
    separator: str | None
    in_other_columns: Callable[[], str | None]


def read_plain_numbers(cells: TextColumn) -> TypedColumn | None:
    """The short way for the commonest column: nothing but numbers as programs write them."""
    values = cells.text.cast(pl.Float64, strict=False)
    plain = np.isfinite(values.to_numpy()).sum() == cells.text.count() > 0
    if not plain or _may_be_thousands(cells.text):
        return None
    return _finish(cells, cells.text, values, [])


def read_declared_numbers(cells: TextColumn) -> TypedColumn:
    """A column that its file says is numeric, with decimal points."""
    cells = cells.without(MISSING_NUMBER)
    values = cells.text.cast(pl.Float64, strict=False)
    if values.count() < cells.text.count():
        raise cells.mixed_type_error(values.is_null() & cells.text.is_not_null(), "numbers")
    return _finish(cells, cells.text, values, []) or TypedColumn(cells.text)


def read_numbers(cells: TextColumn, hints: DecimalHints) -> TypedColumn | None:
    """The column as numbers, or None if it holds labels or codes."""
    if not cells.text.str.contains(r"\d").any():
        return None
    cells = cells.without(MISSING_NUMBER)
    values = cells.text.cast(pl.Float64, strict=False)
    if values.null_count() == cells.text.null_count() and not _may_be_thousands(cells.text):
        return _finish(cells, cells.text, values, [])
    return _read_formatted(cells, hints) or _read_with_unit(cells, hints)


def _read_with_unit(cells: TextColumn, hints: DecimalHints) -> TypedColumn | None:
    """Many different amounts of one unit, such as '12.5 kg'. A few are levels, such as doses."""
    first = _WITH_UNIT.fullmatch(cells.text.drop_nulls()[0][:50]) if cells.text.count() else None
    if first is None or not cells.text.str.ends_with(unit := first[1]).all():
        return None
    if cells.text.drop_nulls().n_unique() <= min(_FEW_LEVELS, max(cells.text.count() / 2, 5)):
        return None
    bare = replace(cells, text=cells.text.str.strip_suffix(unit).str.strip_chars_end())
    if not _parts(bare.text.drop_nulls().unique())["number"].all():
        return None
    column = _read_formatted(bare, hints)
    note = f"Read {{}} as numbers, without the unit {unit!r}. --categorical keeps the text."
    return column and replace(column, notes=(*column.notes, note))


def decimal_mark_shown(text: pl.Series) -> str | None:
    """The decimal mark, if these cells are mostly numbers and can be read with only one."""
    parts = _parts(text.drop_nulls().head(5_000))
    if parts["number"].sum() <= parts.height / 2:
        return None
    marks = _marks_shown(parts)
    return marks[0] if len(marks) == 1 else None


def _may_be_thousands(text: pl.Series) -> bool:
    if not all(cell is None or re.match(_MAY_BE_THOUSANDS, cell) for cell in text[:20].to_list()):
        return False
    return text.str.contains(".", literal=True).any() and text.str.contains(_MAY_BE_THOUSANDS).all()


def _parts(text: pl.Series) -> pl.DataFrame:
    """Each cell's sign, digits and unit, and the decimal marks under which it is a number."""
    plain = text.str.replace_many(_LOOK_ALIKES)
    parts = plain.str.extract_groups(_PARTS).struct.unnest()
    opened = pl.col("open").is_not_null() | pl.col("inner").eq_missing("(")
    signs = pl.concat_str("open", "sign", "inner", "close", ignore_nulls=True)
    sound = signs.is_in(["", "+", "-", "()"]) & (opened == pl.col("close").eq_missing(")"))
    return parts.select(
        "body",
        text=text,
        power=pl.col("power").fill_null(""),
        negative=signs.is_in(["-", "()"]),
        unit=pl.coalesce("before", "after"),
        point=(sound & pl.col("body").str.contains(_WITH_POINT)).fill_null(False),
        comma=(sound & pl.col("body").str.contains(_WITH_COMMA)).fill_null(False),
    ).with_columns(number=pl.col("point") | pl.col("comma"))


def _marks_shown(parts: pl.DataFrame) -> list[str]:
    point, comma = parts["point"], parts["comma"]
    return [mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]


def _read_formatted(cells: TextColumn, hints: DecimalHints) -> TypedColumn | None:
    # Most columns of labels are dismissed on their distinct values.
    parts = _parts(cells.text.drop_nulls().unique())
    if not parts["number"].any():
        return None
    notes = []
    words = parts.filter(~pl.col("number"))["text"]
    parts = parts.filter("number")
    if len(words):
        is_word = cells.text.is_in(words.implode()).fill_null(False)
        if not _words_are_strays(cells, is_word, len(words), parts.height):
            return None
        if _are_codes(parts["text"]):
            return None
        if (infinite := cells.text.str.contains(_INFINITE)).any():
            raise infinite_values(cells, infinite)
        if words.str.to_lowercase().ne("none").any() or parts.height <= 2:
            raise cells.mixed_type_error(is_word, "numbers")
        notes.append("Read 'None' as a missing number in {}. --categorical keeps it as a label.")
    mark = _choose_mark(cells, parts, hints, notes)
    notes += _check_units(cells, parts)
    body = pl.col("body").str.replace_all(f"[^0-9{mark}]", "").str.replace(",", ".", literal=True)
    sign = pl.when("negative").then(pl.lit("-")).otherwise(pl.lit(""))
    cleaned = parts.select(pl.concat_str(sign, body, "power")).to_series()
    digits = cells.text.replace_strict(parts["text"], cleaned, default=None)
    return _finish(cells, digits, digits.cast(pl.Float64), notes)


def _words_are_strays(cells: TextColumn, is_word: pl.Series, words: int, numbers: int) -> bool:
    """A few words among measurements, as opposed to labels such as 1, 2, 3 and 'more'."""
    word_rows = int(is_word.sum())
    number_rows = cells.text.count() - word_rows
    if word_rows <= cells.text.count() / 20:
        return True
    varied = numbers > min(_FEW_LEVELS, number_rows / 2)
    return varied and words <= 10 and numbers > 2 * words


def _choose_mark(
    cells: TextColumn, parts: pl.DataFrame, hints: DecimalHints, notes: list[str]
) -> str:
    def example(where: pl.Series) -> str:
        return cells.show(cells.text.is_in(parts["text"].filter(where).implode()), most=1)

    shown = _marks_shown(parts)
    if len(shown) == 2:
        raise InputError(
            f"Column {cells.name!r} mixes decimal points and commas: {example(~parts['comma'])} "
            f"and {example(~parts['point'])}. Write them one way, or give --categorical."
        )
    if shown:
        if shown[0] == "," == hints.separator and hints.given is None:
            notes.append("Read the commas in {} as decimal commas. --categorical keeps the text.")
        return shown[0]
    doubtful = parts["body"].str.contains("[.,]")
    if not doubtful.any():
        return "."
    if not parts["body"].str.contains(",").any():
        # No program writes both 950 and 3.750 unless the point marks thousands.
        padded = parts["body"].filter(doubtful).str.ends_with("0").any()
        if hints.separator is None and not padded:
            return "."  # Numbers that a workbook or JSON stored as numbers.
        suspect = hints.separator == ";" or (padded and not doubtful.all())
        if (
            hints.given is None
            and not suspect
            and (hints.separator == "," or hints.in_other_columns() != ",")
        ):
            return "."
    if mark := hints.given:
        return mark
    if mark := hints.in_other_columns():
        if parts["body"].str.contains("," if mark == "." else r"\.").any() or mark == ",":
            name = "point" if mark == "." else "comma"
            notes.append(f"Took the decimal mark in {{}} to be a {name}, as in other columns.")
        return mark
    raise InputError(
        f"Column {cells.name!r} is ambiguous: {example(doubtful)} may have a decimal mark or a "
        "thousands separator. Give --decimal point or --decimal comma."
    )


def _check_units(cells: TextColumn, parts: pl.DataFrame) -> list[str]:
    units = parts["unit"].drop_nulls().unique().sort().to_list()
    if len(units) > 1:
        raise InputError(
            f"Column {cells.name!r} mixes the units {listing(units)}. Convert them to one, or "
            "read the column as labels with --categorical."
        )
    if units != ["%"]:
        return []
    bare = parts.filter(pl.col("unit").is_null() & pl.col("body").str.contains("[1-9]"))["text"]
    if len(bare):
        raise InputError(
            f"Column {cells.name!r} holds percentages, except for "
            f"{cells.show(cells.text.is_in(bare.implode()))}, which may be on another scale. "
            "Write all with a percent sign, or none."
        )
    return ["Read the percentages in {} without their sign: 12% is 12."]


def _are_codes(text: pl.Series) -> bool:
    """Digits with a leading zero, or too many to be a quantity."""
    if not text.str.contains(r"^(?:0[0-9]|[0-9]{19})").any():
        return False
    return text.str.contains(r"^[0-9]+$").all()


def infinite_values(cells: TextColumn, where: pl.Series) -> InputError:
    return InputError(
        f"Column {cells.name!r} has infinite values: {cells.show(where)}. Correct them, or "
        "read them as missing with --missing inf."
    )


def _finish(
    cells: TextColumn, digits: pl.Series, values: pl.Series, notes: list[str]
) -> TypedColumn | None:
    numbers = values.to_numpy()
    if np.isinf(numbers).any():
        raise infinite_values(cells, values.is_infinite())
    if not (numbers != np.floor(numbers))[~np.isnan(numbers)].any():
        if _are_codes(cells.text):
            return None
        whole = digits.cast(pl.Int64, strict=False)
        if whole.null_count() == values.null_count():
            values = whole
        elif (values.abs() < _EXACT_INTEGERS).all():
            values = values.cast(pl.Int64)
    elif _has_twin_spellings(digits, values):
        notes.append(
            "Read spellings such as 1.1 and 1.10 in {} as one number. "
            "If they are codes, give --categorical."
        )
    return TypedColumn(values, tuple(notes), digits)


def _has_twin_spellings(digits: pl.Series, values: pl.Series) -> bool:
    """Among a few repeated levels, as of versions or questions, a final zero may matter."""
    if digits[:1_000].n_unique() > min(_FEW_LEVELS, len(digits) / 2):
        return False
    spellings = digits.filter(values != values.floor()).unique()
    return len(spellings) > spellings.cast(pl.Float64).n_unique()
