from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def raw():
    """A table with every kind of column, and a target that each of four of them helps to tell."""
    rng, rows = np.random.default_rng(0), 500
    size, shop = rng.normal(size=rows), rng.integers(0, 40, rows)
    days = [date(2022, 1, 1) + timedelta(int(day)) for day in rng.integers(0, 700, rows)]
    good = rng.integers(0, 2, rows)
    filler = ["".join(rng.choice(list("今天我们来这家店吃饭"), 8)) for _ in range(rows)]
    X = pl.DataFrame(
        {
            "size": pl.Series(np.where(rng.random(rows) < 0.05, np.nan, 1_000 * size)).fill_nan(
                None
            ),
            "shop": [f"s{number}" for number in shop],
            "day": days,
            "review": [text + ("难吃", "美味")[g] for text, g in zip(filler, good, strict=True)],
            "member": rng.choice([True, False, None], rows).tolist(),
            "id": [f"u{row}" for row in range(rows)],
            "same": [1] * rows,
        }
    )
    weekend = np.array([day.weekday() >= 5 for day in days])
    return X, size + 2 * (shop % 2) + 2 * weekend + 2 * good + rng.normal(0, 0.2, rows)
