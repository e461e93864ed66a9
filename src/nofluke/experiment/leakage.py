"""Signs of leakage in the data, which makes every model's cross-validated score too high."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from nofluke.core.notice import Notice
from nofluke.core.rows import Rows
from nofluke.errors import listing
from nofluke.stats.arrays import Floats, Ints

# The code of the notice that one column predicts the target almost perfectly.
TARGET_LEAK = "target_leak"
_FEWEST_ROWS = 30
# A search for a leak looks at this many rows, and columns past the limit are not searched.
_SAMPLE_ROWS = 5_000
_MOST_COLUMNS = 1_000
_NEARLY_PERFECT = 0.98
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|index|idx|row|rownames?|unnamed)($|[\W_]))|[a-z](Id|ID)$|编号|序号"
)
_GROUP_NAME = re.compile(
    r"(?i)^(subject|patient|participant|person|user|customer|client|account|household|school"
    r"|hospital|site|speaker|author|device|session|group|batch|store)([\W_]?(no|number|code|name))?$"
)


@dataclass(frozen=True, eq=False)
class _Column:
    """Numbers as they are, and anything else as codes. NaN is missing."""

    name: str
    values: Floats
    kind: str


def find_leakage(X: object, rows: Rows) -> list[Notice]:
    """Look for leaks of the target, ids, hidden groups and duplicate rows."""
    if len(rows) < _FEWEST_ROWS:
        return []
    rng = np.random.default_rng(0)
    sample = rng.choice(len(rows), min(len(rows), _SAMPLE_ROWS), replace=False)
    ids, leaks, groups = list[str](), list[str](), list[str]()
    sums, chance_of_a_match, searched = np.zeros(len(rows)), 1.0, 0
    for column in _columns(X):
        searched += 1
        if len(rows) > len(sample) and rows.time is None and _is_measurement(column.values[sample]):
            # It is no id or group, so the sample will do, and sorting every row is spared.
            seen = np.nan_to_num(column.values[sample])
            sums += np.nan_to_num(column.values) * (rng.random() / seen.std())
            chance_of_a_match = 0.0
            if _predictiveness(rows, column.values, sample) >= _NEARLY_PERFECT:
                leaks.append(column.name)
            continue
        levels, codes, counts = np.unique(column.values, return_inverse=True, return_counts=True)
        is_time = rows.time is not None and np.array_equal(codes, rows.time)
        if not is_time and _is_id(column, levels):
            ids.append(column.name)
            # Copies of a row often get ids of their own.
            continue
        sums += rng.random(len(levels))[codes]
        chance_of_a_match *= 0 if column.kind == "text" else float(counts @ counts) / len(rows) ** 2
        if is_time:
            continue
        if rows.groups is None and _is_group(column, levels, codes):
            groups.append(column.name)
        elif column.kind != "text" and _predictiveness(rows, codes, sample) >= _NEARLY_PERFECT:
            leaks.append(column.name)
    keys: Floats | None = sums
    if not searched or searched == _MOST_COLUMNS:
        keys, chance_of_a_match = _projected(X, rng), 0.0
    return [*_about_columns(ids, leaks, groups), *_duplicates(rows, keys, chance_of_a_match)]


def _about_columns(ids: list[str], leaks: list[str], groups: list[str]) -> Iterator[Notice]:
    if leaks:
        yield Notice(
            TARGET_LEAK,
            f"One column alone gives the target away: {listing(leaks, 5)}. If it is not known at "
            "prediction time, every score here is too high; drop it.",
        )
    if ids:
        yield Notice(
            "id_column",
            f"Looks like an id or a row number: {listing(ids, 5)}. It says nothing about new rows, "
            "and leaks the target if the rows were sorted; drop it.",
        )
    if groups:
        yield Notice(
            "hidden_groups",
            f"Looks like a repeated id: {listing(groups, 5)}. If its rows belong together, scores "
            "are too high and intervals too narrow; pass it as groups (--groups).",
        )


def _columns(X: Any) -> Iterator[_Column]:
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "iufb":
        for j in range(min(X.shape[1], _MOST_COLUMNS)):
            yield _Column(f"x{j}", np.array(X[:, j], dtype=float), "number")
    elif not sparse.issparse(X) and len(getattr(X, "shape", ())) <= 2:
        from nofluke.tables.frames import as_frame
        from nofluke.tables.kinds import kind_of

        try:
            frame = as_frame(X)[:, :_MOST_COLUMNS]
        except Exception:
            # Models may take rows that are no table, and these checks must not stop them.
            return
        for series in frame:
            if not series.dtype.is_nested() and not series.dtype.is_object():
                kind = kind_of(series)
                values = series if kind == "number" else series.rank("dense")
                yield _Column(series.name, values.cast(float).to_numpy(), kind)


def _is_measurement(values: Floats) -> bool:
    """Fractions that nearly all differ."""
    finite = values[np.isfinite(values)]
    fine = len(np.unique(finite)) > 0.9 * len(values)
    return fine and not np.isinf(values).any() and bool((finite % 1).any())


def _is_label(column: _Column, levels: Floats) -> bool:
    """Words or whole numbers, which could name something."""
    whole = column.kind == "number" and bool(np.all((levels % 1 == 0) | np.isnan(levels)))
    return whole or column.kind == "category"


def _is_id(column: _Column, levels: Floats) -> bool:
    count = len(column.values)
    if len(levels) < 0.95 * count or not _is_label(column, levels):
        return False
    counts_up = len(levels) == count and levels[-1] - levels[0] < 1.2 * count
    ordered = bool(np.all(np.diff(column.values) > 0))
    return column.kind == "category" or counts_up or ordered or bool(_ID_NAME.search(column.name))


def _is_group(column: _Column, levels: Floats, codes: Ints) -> bool:
    rows, count = len(codes), len(levels)
    if not 10 <= count < 0.95 * rows or not _is_label(column, levels):
        return False
    if _ID_NAME.search(column.name) or _GROUP_NAME.match(column.name):
        return True
    in_runs = np.count_nonzero(np.diff(codes)) < 1.1 * count and 20 <= count <= rows / 2
    return bool(in_runs) or (column.kind == "category" and count >= max(30, rows / 20))


def _predictiveness(rows: Rows, codes: Ints | Floats, sample: Ints) -> float:
    """Near 1 when rows that are neighbours in this column agree on the target; near 0 by chance."""
    order = sample[np.argsort(codes[sample], kind="stable")]
    target, tied = rows.target.values[order], np.diff(codes[order]) == 0
    if rows.target.is_regression:
        gaps, by_chance, allowed = np.diff(target) ** 2, 2 * target.var(), 0
    else:
        shares = np.bincount(target) / len(target)
        gaps, by_chance, allowed = np.diff(target) != 0, 1 - shares @ shares, len(shares) - 1
    if tied.mean() > 0.5:
        gaps, allowed = gaps[tied], 0
    expected = by_chance * len(gaps) - allowed
    enough = by_chance > 0 if rows.target.is_regression else expected >= 10
    return float(1 - (gaps.sum() - allowed) / expected) if enough else 0.0


def _projected(X: Any, rng: np.random.Generator) -> Floats | None:
    """One number a row that is equal for equal rows, for input that has no columns to search."""
    if sparse.issparse(X):
        keys = np.asarray(X @ rng.random(X.shape[1]))
        return np.where(keys == 0, np.nan, keys)
    try:
        rows = np.asarray(X)
    except ValueError:
        return None
    if rows.dtype.kind not in "iufb":
        return None
    return np.array([hash(row.tobytes()) for row in rows], dtype=float)


def _duplicates(rows: Rows, keys: Floats | None, chance_of_a_match: float) -> list[Notice]:
    """Few coarse columns repeat by chance, and copies inside one group stay together."""
    if keys is None:
        return []
    distinct, codes = np.unique(keys, return_inverse=True, equal_nan=False)
    apart = len(rows) if rows.groups is None else len(np.unique(codes * len(rows) + rows.groups))
    copies = apart - len(distinct)
    by_chance = chance_of_a_match * len(rows) * (len(rows) - 1) / 2
    if copies < max(0.005 * len(rows), 5 * by_chance):
        return []
    sentence = (
        f"{copies:,} of {len(rows):,} rows duplicate another row's features, so models are tested "
        "on rows that they have seen. Unless new data repeats like this, remove the copies."
    )
    return [Notice("duplicate_rows", sentence)]
