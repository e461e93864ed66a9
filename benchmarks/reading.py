"""Time and memory to read a table grow linearly with its rows.

    python benchmarks/reading.py [--rows 100000 1000000] [--forms plain local jsonl]
    python benchmarks/reading.py --encodings

Each reading runs in a fresh process. Memory is the growth of its peak, and needs Linux.
--encodings instead counts the small files in legacy encodings that are read right unaided.
"""

import argparse
import gzip
import io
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

# An encoding, a header, and labels.
LEGACY = [
    ("cp1252", "île,masse", "Rêve,Biscoe,Torgersen"),
    ("cp1252", "Größe,Wert", "groß,mäßig,klein"),
    ("cp1252", "cidade,preço", "São João,Brasília,Maceió"),
    ("cp1250", "miasto,wynik", "Łódź,Kraków,Gdańsk"),
    ("cp1250", "město,výsledek", "Plzeň,České Budějovice,Třebíč"),
    ("cp1251", "группа,балл", "да,нет,возможно"),
    ("cp1253", "ομάδα,τιμή", "ναι,όχι,ίσως"),
    ("cp1254", "şehir,puan", "İstanbul,Muğla,Eskişehir"),
    ("gbk", "施肥方式,产量", "对照组,有机肥,化学肥料"),
    ("big5", "城市,分數", "台北,台中,高雄"),
    ("cp932", "都市,点数", "東京,大阪,名古屋"),
    ("cp949", "성별,점수", "남자,여자"),
]


def guess_encodings():
    from nofluke import read_table

    warnings.simplefilter("ignore")
    right = 0
    for encoding, header, names in LEGACY:
        labels = names.split(",") * 8
        text = "\n".join([header, *(f"{label},{i}" for i, label in enumerate(labels))])
        frame = read_table(io.BytesIO(text.encode(encoding))).frame
        right += frame.columns == header.split(",") and frame[:, 0].to_list() == labels
    print(f"Read {right} of {len(LEGACY)} files right.")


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
    parser.add_argument("--encodings", action="store_true")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure(options.measure)
        return
    if options.encodings:
        guess_encodings()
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
