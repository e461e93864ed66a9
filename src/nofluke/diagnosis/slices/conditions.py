"""Turn each column into the conditions that a slice can be made of."""

import calendar
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from nofluke.stats.arrays import Bools, Floats, Ints
from nofluke.tables.kinds import UNSPACED, kind_of

_CUTS = np.array([0.02, 0.05, 0.1, 0.175, 0.25, 0.375, 0.5, 0.625, 0.75, 0.825, 0.9, 0.95, 0.98])
_MOST_LEVELS = 100
_MOST_WORDS = 1000
# In scripts without spaces each character is a word. So is a currency sign.
_WORD = rf"{UNSPACED}|[\w--{UNSPACED}]+|\p{{Sc}}"


@dataclass(frozen=True, eq=False)
class Facet:
    """One way to look at a column: rows fall into bins, and a condition is a set of bins.

    `bins` holds each row's bin or, for words, is a sparse matrix of rows by words.
    `members` has a row of 0s and 1s for each condition; None means one condition a bin.
    """

    column: str
    rules: Sequence[str]
    bins: "Ints | sparse.csr_array"
    width: int
    members: Floats | None = None

    def mask(self, condition: int) -> Bools:
        if sparse.issparse(self.bins):
            return np.asarray(self.bins[:, [condition]].toarray()[:, 0] > 0)  # type: ignore[union-attr]
        if self.members is None:
            return np.asarray(self.bins == condition)
        return np.asarray((self.members[condition] > 0)[self.bins])

    def touch(self, one: int, other: int) -> bool:
        """Whether two conditions are the same, or ranges that overlap or meet."""
        if self.members is None:
            return one == other
        # The last bin, for missing cells, is next to no range.
        grown = np.convolve(self.members[one, :-1], np.ones(3))[1:-1]
        return one == other or bool(grown @ self.members[other, :-1])


def facets_of(frame: pl.DataFrame, min_rows: int) -> list[Facet]:
    found = (facet for series in frame for facet in _facets(series, min_rows))
    return [facet for facet in found if facet.rules]


def _facets(series: pl.Series, min_rows: int) -> Iterator[Facet]:
    name, kind = series.name, kind_of(series)
    if kind == "number":
        yield _ranges(name, name, _floats(series))
    elif kind == "date":
        days = _floats(series.dt.date().to_physical())
        yield _ranges(name, name, days, lambda day: str(np.datetime64(int(day), "D")))
        for part, numbers, names in (
            ("weekday", series.dt.weekday() - 1, calendar.day_name),
            ("month", series.dt.month(), calendar.month_name),
        ):
            labels = numbers.replace_strict(dict(enumerate(names)), return_dtype=pl.String)
            yield _levels(name, f"{part} of {name}", labels, min_rows, missing=False)
        if series.dtype == pl.Datetime:
            yield _ranges(name, f"hour of {name}", _floats(series.dt.hour()))
    elif kind == "text":
        yield _words(series, min_rows)
        yield _ranges(name, f"length of {name}", _floats(series.str.len_chars()), blank=name)
    else:
        yield _levels(name, name, series.cast(pl.String), min_rows, missing=True)


def _floats(series: pl.Series) -> Floats:
    return series.cast(pl.Float64).to_numpy()


def _plain(value: float) -> str:
    return f"{value:.15g}"


def _ranges(
    column: str,
    label: str,
    values: Floats,
    show: Callable[[float], str] = _plain,
    blank: str | None = None,
) -> Facet:
    """Bin i holds the values above cut i - 1, up to cut i. The last bin holds missing cells."""
    missing = np.isnan(values)
    known = np.sort(values[~missing])
    distinct = known[np.r_[True, known[1:] != known[:-1]]] if len(known) else known
    cuts = _cuts(known, distinct)
    last = len(cuts)
    bins = np.where(missing, last + 1, np.searchsorted(cuts, values))
    # Two-sided ranges are many, so with many cuts they use every other one.
    inner = range(last) if last <= 8 else range(0, last, 2)
    spans = [(0, high) for high in range(last)] + [(low + 1, last) for low in range(last)]
    spans += [(low + 1, high) for low, high in itertools.combinations(inner, 2)]
    starts = np.r_[0, np.searchsorted(distinct, cuts, side="right"), len(distinct)]
    rules = []
    for low, high in spans:
        if starts[high + 1] - starts[low] == 1:
            rules.append(f"{label} = {show(distinct[starts[low]])}")
        elif low == 0:
            rules.append(f"{label} <= {show(cuts[high])}")
        elif high == last:
            rules.append(f"{label} > {show(cuts[low - 1])}")
        else:
            rules.append(f"{show(cuts[low - 1])} < {label} <= {show(cuts[high])}")
    if missing.any() and len(known):
        spans += [(last + 1, last + 1), (0, last)]
        rules += [f"{blank or label} is missing", f"{blank or label} is not missing"]
    members = np.zeros((len(spans), last + 2))
    for row, (low, high) in zip(members, spans, strict=True):
        row[low : high + 1] = 1
    return Facet(column, rules, bins, last + 2, members)


def _cuts(known: Floats, distinct: Floats) -> Floats:
    """Short numbers near the quantiles. Rows are binned by these, so a rule is exactly true."""
    if len(distinct) <= len(_CUTS) + 1:
        cuts = distinct[:-1]
    else:
        cuts = np.unique([_short_cut(known, int(share * len(known))) for share in _CUTS])
    cuts = cuts[np.isfinite(cuts)]
    below, first = np.unique(np.searchsorted(distinct, cuts, side="right"), return_index=True)
    return cuts[first[(below > 0) & (below < len(distinct))]]


def _short_cut(known: Floats, position: int) -> float:
    """The number with the fewest digits that splits the rows almost where `position` does."""
    value = float(known[position])
    wanted = np.searchsorted(known, value, side="right")
    for digits in range(2, 15):
        short = float(f"{value:.{digits}g}")
        if abs(np.searchsorted(known, short, side="right") - wanted) <= 0.004 * len(known):
            return short
    return value


def _commonest(values: pl.Series, least: int, most: int) -> pl.Series:
    counts = values.drop_nulls().rename("value").value_counts(name="rows")
    counts = counts.filter(pl.col("rows") >= least).sort("rows", "value", descending=[True, False])
    return counts["value"].head(most)


def _positions(values: pl.Series, among: pl.Series) -> Ints:
    """Each value's place in `among`, or one past its end."""
    places = values.cast(pl.Enum(among), strict=False).to_physical().cast(pl.Int64)
    return places.fill_null(len(among)).to_numpy(writable=True)


def _levels(column: str, label: str, values: pl.Series, min_rows: int, *, missing: bool) -> Facet:
    levels = _commonest(values, min_rows, _MOST_LEVELS)
    bins, rules = _positions(values, levels), [f"{label} = {level}" for level in levels]
    if missing and values.null_count():
        bins[bins == len(levels)] += 1
        bins[values.is_null().to_numpy()] = len(levels)
        rules.append(f"{label} is missing")
    # One more bin, in no condition, takes the rare levels.
    return Facet(column, rules, bins, len(rules) + 1)


def _words(series: pl.Series, min_rows: int) -> Facet:
    words = series.fill_null("").str.to_lowercase().str.extract_all(_WORD).list.unique()
    pairs = words.rename("word").to_frame().with_row_index("row").explode("word").drop_nulls()
    common = _commonest(pairs["word"], min_rows, _MOST_WORDS)
    places = _positions(pairs["word"], common)
    kept = places < len(common)
    entries = (np.ones(kept.sum()), (pairs["row"].to_numpy()[kept], places[kept]))
    rules = [f"{series.name} has the word {word!r}" for word in common]
    matrix = sparse.csr_array(entries, shape=(len(series), len(common)))
    return Facet(series.name, rules, matrix, len(common))
