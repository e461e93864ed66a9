"""Read dates and times in ISO and local spellings, and refuse to guess day from month."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl

from nofluke.errors import InputError
from nofluke.tables.column import TextColumn, TypedColumn
from nofluke.tables.frames import as_series
from nofluke.tables.marks import MISSING_NUMBER

# English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = (
    "jan january januar janv janvier ene enero gen gennaio janeiro januari",
    "feb february februar févr février febrero febbraio fev fevereiro februari",
    "mar march mär märz mrz mars marzo março mrt maart",
    "apr april avr avril abr abril aprile",
    "may mai mayo mag maggio maio mei",
    "jun june juni juin junio giu giugno junho",
    "jul july juli juil juillet julio lug luglio julho",
    "aug august août ago agosto augustus",
    "sep sept september septembre septiembre set settembre setembro",
    "oct october okt oktober octobre octubre ott ottobre out outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember déc décembre dic diciembre dicembre dezembro",
)
_MONTH_NUMBERS = {
    **{name: n for n, names in enumerate(_MONTHS, start=1) for name in names.split()},
    **{f"{n:0{width}}": n for n in range(1, 13) for width in (1, 2)},
}
_YEAR, _ANY_YEAR = r"(?<year>[12][0-9]{3})", r"(?<year>[12][0-9]{3}|[0-9]{2})"
_DAY, _MONTH, _NAME = r"(?<day>[0-9]{1,2})", r"(?<month>[0-9]{1,2})", r"(?<month>\p{L}{3,10})\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = (
    r"(?:(?:t|,? +)(?<chinese_half>上午|下午)? ?(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})"
    r"(?::(?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]+))?)? ?(?<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?"
    r"(?:(?<sign>[-+])(?<offset_hours>[0-9]{2}):?(?<offset_minutes>[0-9]{2})?)?)?"
)
_UNAMBIGUOUS = (
    rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}",
    rf"{_YEAR} ?[年년] ?{_MONTH} ?[月월] ?{_DAY} ?[日号일]?",
    rf"{_DAY}\. ?{_MONTH}\. ?{_YEAR}",
    r"(?<day>[0-9]{2})\.(?<month>[0-9]{2})\.(?<year>[0-9]{2})",
    rf"{_WEEKDAY}{_DAY}(?:st|nd|rd|th|\.| de)?[-/ ]?{_NAME}(?:,| de)?[-/ ]?{_ANY_YEAR}",
    rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY}(?:st|nd|rd|th)?,?[-/ ]{_ANY_YEAR}",
)
_ORDERS = {
    "day": rf"{_DAY}[-/]{_MONTH}[-/]{_ANY_YEAR}",
    "month": rf"{_MONTH}[-/]{_DAY}[-/]{_ANY_YEAR}",
}
_WHOLE_MONTHS = (
    rf"{_YEAR}[-/](?<month>[0-9]{{2}})",
    rf"{_YEAR}年{_MONTH}月",
    rf"{_NAME}[- ]{_YEAR}",
    rf"{_MONTH}/{_YEAR}",
)
_MAY_BE_DATE = r"[0-9][-/.年년 ]|[-/ ][0-9]{2}|[0-9]\p{L}{3}[0-9]"
# Time stamps are all distinct, so their usual spelling goes straight to polars, at twice the speed.
_ISO = r"^[12][0-9]{3}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]{1,6})?$"
_SAMPLE = 200


@dataclass(frozen=True)
class DateHints:
    """What can settle '01/02/2024' when its own column does not."""

    date_format: str | None
    in_other_columns: Callable[[], str | None]


def check_date_format(date_format: str | None) -> None:
    """Refuse a format that cannot describe a date."""
    if date_format is None:
        return
    try:
        pl.Series([datetime(2024, 1, 31, tzinfo=UTC)]).dt.to_string(
            date_format.replace("%#z", "%z")
        )
        pl.Series(["1"]).str.to_datetime(date_format.replace(".%f", "%.f"), strict=False)
        usable = bool(re.search("%[YyFDs]", date_format))
    except pl.exceptions.PolarsError:
        usable = False
    if not usable:
        raise InputError(
            f"--date-format must be a pattern such as %d/%m/%Y or %m/%d/%Y; got {date_format!r}."
        )


def read_formatted_dates(cells: TextColumn, date_format: str) -> TypedColumn | None:
    """The column as dates, if nearly all of it is in the user's format."""
    cells = cells.without(MISSING_NUMBER)
    # Python's strptime writes a fraction of a second as .%f, and polars as %.f.
    pattern = date_format.replace(".%f", "%.f")
    values = as_series(cells.text.str.to_datetime(pattern, time_unit="us", strict=False))
    # %Y also takes '24' as the year 24, and %Y%m%d takes many a plain number.
    values = values.set((~values.dt.year().is_between(1000, 2999)).fill_null(False), None)
    if not values.count() or values.count() < cells.text.count():
        if values.count() > 0.9 * cells.text.count():
            raise cells.mixed_type_error(
                values.is_null() & cells.text.is_not_null(), f"{date_format} dates"
            )
        return None
    return TypedColumn(_dates_if_midnight(values))


def read_dates(cells: TextColumn, hints: DateHints) -> TypedColumn | None:
    """The column as dates, or None if it holds something else."""
    if not cells.text.drop_nulls().head(_SAMPLE).str.contains(_MAY_BE_DATE).any():
        return None
    cells = cells.without((*MISSING_NUMBER, "none"))
    present = cells.text.drop_nulls()
    sample = present.gather_every(len(present) // _SAMPLE + 1)
    if sample.str.contains(_MAY_BE_DATE).sum() <= len(sample) / 2:
        return None
    if (
        _parse(sample, (*_UNAMBIGUOUS, *_ORDERS.values(), *_WHOLE_MONTHS)).count()
        <= len(sample) / 2
    ):
        return None
    if present.str.contains(_ISO).all():
        spaced = cells.text.str.replace("T", " ", literal=True)
        values = spaced.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
        if values.count() == len(present):
            return TypedColumn(_dates_if_midnight(values))
    distinct = present.unique()
    values = _parse(distinct, _UNAMBIGUOUS)
    notes: tuple[str, ...] = ()
    if not values.count():
        values = _parse(distinct, _WHOLE_MONTHS)
        if 0 < values.count() < len(distinct):
            return None  # Seasons such as 2011-12 and 2012-13.
    if values.has_nulls():
        local, notes = _parse_day_or_month_first(cells, distinct, hints)
        values = values.fill_null(local)
    values = cells.text.replace_strict(distinct, values, default=None)
    if values.count() < len(present):
        if values.count() < 0.8 * len(present):
            return None
        raise cells.mixed_type_error(values.is_null() & cells.text.is_not_null(), "dates")
    return TypedColumn(_dates_if_midnight(values), notes)


def order_shown(text: pl.Series) -> str | None:
    """'day' or 'month', if these cells are dates that can be read with only that one first."""
    present = text.drop_nulls()
    if not present.head(_SAMPLE).str.contains("^[0-9]{1,2}[-/][0-9]{1,2}[-/]").any():
        return None
    distinct = present.unique()
    whole = [o for o, p in _ORDERS.items() if _parse(distinct, (p,)).count() == len(distinct)]
    return whole[0] if len(whole) == 1 else None


def _parse_day_or_month_first(
    cells: TextColumn, distinct: pl.Series, hints: DateHints
) -> tuple[pl.Series, tuple[str, ...]]:
    def example(where: pl.Series) -> str:
        return cells.show(cells.text.is_in(distinct.filter(where).implode()), most=1)

    read = {order: _parse(distinct, (pattern,)) for order, pattern in _ORDERS.items()}
    day, month = read.values()
    if (given := hints.date_format) and "%d" in given and "%m" in given and given[:2] != "%Y":
        stated = read["day" if given.index("%d") < given.index("%m") else "month"]
        if (unfit := stated.is_null() & (day.is_not_null() | month.is_not_null())).any():
            raise InputError(
                f"Column {cells.name!r} has {example(unfit)}, which does not fit "
                f"--date-format {given}. Correct the one or the other."
            )
        return stated, ()
    only_day, only_month = day.is_not_null() & month.is_null(), month.is_not_null() & day.is_null()
    if only_day.any() and only_month.any():
        raise InputError(
            f"Column {cells.name!r} mixes day-first and month-first dates: {example(only_day)} "
            f"and {example(only_month)}. Write them one way, or give --date-format."
        )
    if only_day.any() or only_month.any() or (day == month).all():
        values = month if only_month.any() else day
        # 24/01/31 is a date with the year first, too.
        short = distinct.str.contains("^[0-9]{2}[-/][0-9]{2}[-/][0-9]{2}(?: |$)").all()
        note = "Took the last two digits in {} for the year. If not, give --date-format."
        return values, (note,) if short else ()
    if order := hints.in_other_columns():
        return read[order], (f"Read the dates in {{}} {order} first, as in other columns.",)
    raise InputError(
        f"Column {cells.name!r} is ambiguous: {example(day != month)} may have the day or the "
        "month first. Give --date-format %d/%m/%Y or --date-format %m/%d/%Y."
    )


def _parse(text: pl.Series, patterns: tuple[str, ...]) -> pl.Series:
    """Each cell by the first pattern that makes it a real date, in UTC if it has an offset."""
    text = text.str.to_lowercase().str.replace_all(r"\s", " ")
    values = pl.repeat(None, len(text), dtype=pl.Datetime("us"), eager=True)
    for pattern in patterns:
        whole = f"^{pattern}{_TIME}$"
        if values.has_nulls() and text.str.contains(whole).any():
            values = values.fill_null(_assemble(text.str.extract_groups(whole).struct.unnest()))
    return values


def _assemble(parts: pl.DataFrame) -> pl.Series:
    """Spell the matched parts in one way, which polars checks and converts."""
    year, hour = pl.col("year").cast(pl.Int64), pl.col("hour").cast(pl.Int64).fill_null(0)
    spelled = pl.format(
        "{}-{}-{} 00:{}:{}.{}{}{}{}",
        pl.when(year < 69).then(year + 2000).when(year < 100).then(year + 1900).otherwise(year),
        pl.col("month").replace_strict(_MONTH_NUMBERS, default=None),
        pl.col("day") if "day" in parts.columns else pl.lit(1),
        *(pl.col(part).fill_null("00") for part in ("minute", "second", "fraction")),
        pl.col("sign").fill_null("+"),
        *(pl.col(part).fill_null("00") for part in ("offset_hours", "offset_minutes")),
    )
    utc = spelled.str.to_datetime("%Y-%m-%d %H:%M:%S%.f%z", time_unit="us", strict=False)
    # The hour is added afterwards, since polars refuses 24:00.
    afternoon = pl.coalesce("half", "chinese_half").is_in(["pm", "下午"]).cast(pl.Int64)
    hours = pl.duration(hours=pl.coalesce(hour % 12 + 12 * afternoon, hour))
    return parts.select(
        pl.when(hour <= 24).then(utc.dt.replace_time_zone(None) + hours)
    ).to_series()


def _dates_if_midnight(values: pl.Series) -> pl.Series:
    return values.dt.date() if (values == values.dt.truncate("1d")).all() else values
