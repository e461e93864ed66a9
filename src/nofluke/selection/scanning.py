"""Cut the input into strips of columns and bands of rows, and summarise them on threads.

The cuts depend on the input alone and bands merge in order, so the number of threads never
changes a digit.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial, reduce
from itertools import pairwise

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from nofluke.selection import inputs
from nofluke.selection.inputs import Matrix
from nofluke.selection.targets import ScoringTarget, Summary

# Up to this many values, NumPy finishes long before numba would have loaded.
SMALL = 1 << 20
_PIECE = 1 << 18  # Values converted at once, when X cannot be read in place.
_DENSE_SUMS = 1 << 17  # Sums of one strip: few enough to stay in cache.
_CONVERTED_SUMS = 1 << 13  # Fewer, since each piece has sums of its own to merge.
_SPARSE_SUMS = 1 << 19  # Larger, since every strip of compressed rows visits each row.
_NARROWEST = 64
_TASKS = 16
_MOST_THREADS = 8  # More would only queue for memory, each with sums of its own.
_VALUES_A_SUM = 8  # A band holds at least this many times more values than sums.


@cache
def _machine() -> tuple[int, ThreadpoolController]:
    return joblib.cpu_count(), ThreadpoolController().select(user_api="openmp")


def _threads() -> int:
    """As many as scikit-learn would use, so OMP_NUM_THREADS and threadpoolctl limit both."""
    cores, openmp = _machine()
    return int(min([cores, _MOST_THREADS, *(pool["num_threads"] for pool in openmp.info())]))


def _cut(span: slice, parts: float) -> list[slice]:
    count = int(np.clip(np.ceil(parts), 1, span.stop - span.start))
    edges = [span.start + (span.stop - span.start) * i // count for i in range(count + 1)]
    return [slice(start, stop) for start, stop in pairwise(edges)]


def _merged(summaries: Iterable[Summary]) -> Summary:
    with np.errstate(invalid="ignore", over="ignore"):
        return reduce(lambda so_far, more: so_far.merge(more), summaries)


def scan(X: Matrix, target: ScoringTarget[Summary], use: Callable[[slice, Summary], None]) -> None:
    """Call `use(columns, summary)` once for each strip of X, possibly from several threads."""
    rows, columns = X.shape
    is_sparse, in_place = inputs.stays_sparse(X), inputs.reads_in_place(X)
    values = X.nnz if is_sparse else rows * columns
    compiled = values > SMALL

    def convert(strip: slice, band: slice) -> Summary:
        part = target.within(band)
        whole = slice(0, band.stop - band.start), slice(0, strip.stop - strip.start)
        if is_sparse:
            return part.sparse(inputs.sparse_piece(X, band, strip), *whole, compiled)
        piece, base = inputs.dense_piece(X, band, strip)
        summary = part.dense(piece, *whole, compiled)
        return summary if base is None else summary.shifted(base)

    def read(strip: slice, band: slice) -> Summary:
        with np.errstate(invalid="ignore", over="ignore"):
            if in_place:
                return (target.sparse if is_sparse else target.dense)(X, band, strip, compiled)
            share = (strip.stop - strip.start) / columns * (band.stop - band.start) / rows
            pieces = _cut(band, min(values * share / _PIECE, _TASKS if is_sparse else rows))
            return _merged(convert(strip, piece) for piece in pieces)

    strips = _cut(slice(0, columns), _strip_count(X, target.sums_per_column, values, is_sparse))
    bands = [slice(0, rows)]
    if compiled and len(strips) < _TASKS // 2 and getattr(X, "format", "") != "csc":
        worth = values // (_VALUES_A_SUM * target.sums_per_column * columns)
        most = 2 if is_sparse and in_place and worth < 8 * _TASKS else _TASKS // len(strips)
        bands = _cut(bands[0], min(most, worth, values / len(strips) / SMALL * 2))

    def finish(strip: slice, each: Callable[..., Iterator[Summary]] = map) -> None:
        use(strip, _merged(each(partial(read, strip), bands)))

    threads = min(_threads(), max(len(strips), len(bands))) if compiled else 1
    if threads == 1:
        for strip in strips:
            finish(strip)
        return
    # A pool for each call leaves no thread behind that a fork could lose.
    with ThreadPoolExecutor(threads) as pool:
        if len(bands) > 1:
            for strip in strips:
                finish(strip, pool.map)
        else:
            list(pool.map(finish, strips))


def _strip_count(X: Matrix, sums_per_column: int, values: int, is_sparse: bool) -> float:
    columns = int(X.shape[1])
    sums = sums_per_column * columns
    if is_sparse and X.format == "csr":
        return sums / _SPARSE_SUMS
    most = _DENSE_SUMS if is_sparse or inputs.reads_in_place(X) else _CONVERTED_SUMS
    count = min(sums / most, columns / _NARROWEST)
    if isinstance(X, np.ndarray) and not X.flags.f_contiguous:
        return count
    # Columns lie together in memory, so strips make the natural tasks.
    if is_sparse or isinstance(X, np.ndarray):
        return max(count, min(_TASKS, values / SMALL, columns / 8))
    return max(count, min(values / _PIECE, columns / 8))
