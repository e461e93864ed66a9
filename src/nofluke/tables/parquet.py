"""Read a Parquet file, whose columns keep the types that it declares."""

import base64
import json
import re
from dataclasses import replace

import polars as pl

from nofluke.errors import InputError
from nofluke.tables.frames import as_series
from nofluke.tables.options import Limits
from nofluke.tables.raw import Declared, RawTable, build_raw_table, column_name

PARQUET = b"PAR1\x15"
_ARROW_KEY = "ARROW:schema"
_ZONE_OFFSET = re.compile(rb"[-+][0-9]{2}:[0-9]{2}\x00")
# A column's entry in the footer: the type INT96, perhaps a length, how it repeats, and its name.
_INT96_COLUMN = re.compile(rb"\x15\x06(?:\x15.\x15|\x25)[\x00\x02]\x18", re.DOTALL)
_DURATION = re.compile(r"(?:timedelta64|duration)\[(\w+)\]")
_PERIOD = re.compile(r"period\[[0-9]*([A-Za-z]+)-?([A-Z]*)\]")
# The NumPy unit that each of pandas' periods counts from 1970, and how many of them it lasts.
_PERIOD_LENGTHS = {
    **dict.fromkeys("YA", ("M", 12)),
    "Q": ("M", 3),
    "W": ("D", 7),
    **dict.fromkeys(("min", "T"), ("m", 1)),
    **{unit: (unit, 1) for unit in ("M", "D", "h", "s", "ms", "us", "ns")},
    **{unit: (unit.lower(), 1) for unit in "HS"},
}
_MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"
_DAYS = "SUN MON TUE WED THU FRI SAT"


def read_parquet(data: bytes, limits: Limits) -> RawTable:
    """The table. Decimals go on as text, which keeps their digits."""
    try:
        metadata = pl.read_parquet_metadata(data)
        _require_int96_support(data)
        frame = _collect(_without_arrow_types(data, metadata), limits)
        in_pandas = json.loads(metadata.get("pandas", "{}")).get("columns", [])
    except InputError:
        raise
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        raise InputError(
            "The Parquet file is cut off or damaged, or has a type that cannot be read "
            f"({str(error).splitlines()[0]}). Copy or write it again."
        ) from error
    limits.check_bytes(int(frame.estimated_size()))
    described = {column.get("field_name"): column for column in in_pandas}
    columns: list[pl.Series] = []
    declared: dict[str, Declared] = {}
    for position, column in enumerate(frame):
        about, name = described.get(column.name, {}), column_name(column.name, position)
        if column.dtype in (pl.Categorical, pl.Enum) or about.get("pandas_type") == "categorical":
            declared[name], values = "category", as_series(column).cast(pl.String)
        elif column.dtype.is_decimal():
            declared[name], values = "number", column.cast(pl.String)
        else:
            values = as_series(_times(column, about.get("numpy_type") or ""))
            if values.dtype == pl.String:
                declared[name] = "text"
        columns.append(values.alias(column.name))
    lines = pl.int_range(1, frame.height + 1, eager=True)
    raw = build_raw_table(frame.columns, pl.DataFrame(columns), lines, limits, unit="row")
    return replace(raw, declared=declared)


def _require_int96_support(data: bytes) -> None:
    """polars 1 reads the year 9999 of such a time stamp as 1816, with no sign of trouble."""
    footer = data[-8 - int.from_bytes(data[-8:-4], "little") :]
    if pl.__version__.startswith("1.") and _INT96_COLUMN.search(footer):
        raise InputError(
            "The Parquet file has INT96 time stamps, as Spark and Hive write them, which polars "
            f"{pl.__version__} can misread. Install polars 2 or later."
        )


def _without_arrow_types(data: bytes, metadata: dict[str, str]) -> bytes:
    """Hide Arrow's copy of the schema where polars may fail on it, as it does on '+05:30'.

    Parquet's own types hold every instant in UTC, and pandas describes its types separately.
    """
    arrow = metadata.get(_ARROW_KEY)
    if arrow is None or not ("pandas" in metadata or _ZONE_OFFSET.search(base64.b64decode(arrow))):
        return data
    return _ARROW_KEY.lower().encode().join(data.rsplit(_ARROW_KEY.encode(), 1))


def _collect(data: bytes, limits: Limits) -> pl.DataFrame:
    scan = pl.scan_parquet(data)
    rows, schema = scan.select(pl.len()).collect().item(), scan.collect_schema()
    limits.check_shape(rows, len(schema))
    limits.check_bytes(8 * rows * len(schema))
    # Spark's and Hive's time stamps are taken for nanoseconds, which reach only from 1677 to 2262.
    wider = {n: pl.Datetime("us") if t == pl.Datetime("ns") else t for n, t in schema.items()}
    options = pl.ScanCastOptions(datetime_cast="nanosecond-downcast")
    return pl.scan_parquet(data, schema=wider, cast_options=options).collect()


def _times(column: pl.Series, numpy_type: str) -> pl.Series:
    """pandas stores durations and periods as counts. A period becomes its first moment."""
    if not column.dtype.is_integer():
        return column
    if duration := _DURATION.match(numpy_type):
        counts, dtype = column, f"m8[{duration[1]}]"
    elif (period := _PERIOD.match(numpy_type)) and period[1] in _PERIOD_LENGTHS:
        (unit, length), end = _PERIOD_LENGTHS[period[1]], period[2]
        counts, dtype = column * length, f"M8[{unit}]"
        if end:
            # Year 0 is the one that ends in 1970, and week 0 starts ten days before that year.
            counts += _MONTHS.find(end) // 4 - 11 if unit == "M" else _DAYS.find(end) // 4 - 10
    else:
        return column
    return as_series(counts.fill_null(0).to_numpy().astype(dtype)).set(column.is_null(), None)
