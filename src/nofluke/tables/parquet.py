"""Read a Parquet file, whose columns keep the types that it declares."""

import io

import polars as pl

from nofluke.errors import InputError
from nofluke.tables.frames import as_series
from nofluke.tables.options import Limits
from nofluke.tables.raw import RawTable, build_raw_table

PARQUET = b"PAR1\x15"


def read_parquet(data: bytes, limits: Limits) -> tuple[RawTable, list[str]]:
    """The table, and the names of the columns that are declared to be categories."""
    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        rows, columns = scan.select(pl.len()).collect().item(), len(scan.collect_schema())
        limits.check_shape(rows, columns)
        limits.check_bytes(8 * rows * columns)
        frame = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(
            f"The Parquet file is cut off or damaged ({str(error).splitlines()[0]}). "
            "Copy or write it again."
        ) from error
    limits.check_bytes(int(frame.estimated_size()))
    categories = [
        name for name, dtype in frame.schema.items() if dtype in (pl.Categorical, pl.Enum)
    ]
    # Decimals go on as text, which keeps their digits.
    cells = pl.DataFrame(
        [c.cast(pl.String) if c.dtype.is_decimal() else as_series(c, c.name) for c in frame]
    )
    lines = pl.int_range(1, rows + 1, eager=True)
    return build_raw_table(frame.columns, cells, lines, limits, unit="row"), categories
