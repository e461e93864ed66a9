"""Time and memory to read a table grow linearly with its rows.

    python benchmarks/reading.py [--rows 100000 1000000] [--forms plain local jsonl]

Each reading runs in a fresh process. Memory is the growth of its peak, and needs Linux.
"""

import argparse
import gzip
import re
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl


def table(rows):
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {
            **{f"amount {i}": rng.normal(0, 1_000, rows).round(2) for i in range(4)},
            **{f"count {i}": rng.integers(0, 500, rows) for i in range(2)},
            "city": rng.choice(["北京", "上海", "深圳"], rows),
            "answer": rng.choice(["yes", "no", "None"], rows),
            "code": pl.Series(rng.integers(0, 10**5, rows)).cast(pl.String).str.zfill(6),
            "day": pl.Series(rng.integers(18_000, 20_000, rows), dtype=pl.Int32).cast(pl.Date),
        }
    )


def save_local(frame, path):
    """A title, GBK, semicolons, decimal commas, local dates, an empty row, and gzip."""
    text = frame.write_csv(separator=";", decimal_comma=True, date_format="%d/%m/%Y")
    middle = text.index("\n", len(text) // 2)
    text = "Survey\n\n" + text[:middle] + "\n" + text[middle:]
    path.write_bytes(gzip.compress(text.encode("gbk"), compresslevel=1))


FORMS = {
    "plain": pl.DataFrame.write_csv,
    "local": save_local,
    "jsonl": pl.DataFrame.write_ndjson,
    "parquet": pl.DataFrame.write_parquet,
}


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1_000


def measure(path):
    from nofluke import read_table

    warnings.simplefilter("ignore")
    memory, start = peak_megabytes(), time.process_time()
    frame = read_table(path).frame
    print(frame.height, time.process_time() - start, peak_megabytes() - memory)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs=2, default=[100_000, 1_000_000])
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS))
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure(options.measure)
        return
    few, many = options.rows
    print(f"10 columns; {few:,} -> {many:,} rows ({many / few:g} times as many)")
    with tempfile.TemporaryDirectory() as folder:
        for form in options.forms:
            found = []
            for rows in options.rows:
                path = Path(folder, form)
                FORMS[form](table(rows), path)
                command = [sys.executable, __file__, "--measure", path]
                height, *costs = map(float, subprocess.check_output(command).split())
                if height != rows:
                    sys.exit(f"Read {height:,.0f} of {rows:,} rows.")
                found.append(costs)
            (time_1, memory_1), (time_2, memory_2) = found
            print(
                f"{form:8} CPU {time_1:5.2f} -> {time_2:5.2f} s ({time_2 / time_1:4.1f} times)   "
                f"memory {memory_1:4.0f} -> {memory_2:5.0f} MB ({memory_2 / memory_1:4.1f} times)",
                flush=True,
            )


if __name__ == "__main__":
    main()
