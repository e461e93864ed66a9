"""How often a curve repeats its folds by default."""

# A curve fits each split several times, so it has fewer repeats than `compare`.
_ROWS_OF_FEWER_REPEATS = (2_000, 30_000)


def curve_repeats(rows: int) -> int:
    return 1 + sum(rows < limit for limit in _ROWS_OF_FEWER_REPEATS)
