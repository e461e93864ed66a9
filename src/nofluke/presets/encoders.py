"""Turn numbers, categories and dates into features. Each encoder learns from training rows only.

scikit-learn's counterparts are slower or give other numbers; docs/figures.md has the measurements.
"""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from nofluke.errors import InputError
from nofluke.stats.arrays import Floats, Ints

Matrix = Any  # A dense array or a sparse matrix, one row for each row of the table.
Trend = Literal["extrapolated", "clipped", "none"]
_MICROSECONDS_A_DAY = 86_400e6
_YEAR = 365.25
_FOLDS = 5


class OutputColumn(NamedTuple):
    """A feature's name, and the column of the table that it comes from."""

    name: str
    source: str


class Encoder(Protocol):
    """Turns some of a table's columns into a matrix, whose columns `features` describes."""

    @property
    def features(self) -> list[OutputColumn]: ...

    def fit_transform(self, frame: pl.DataFrame) -> Matrix: ...

    def transform(self, frame: pl.DataFrame) -> Matrix: ...


@dataclass(frozen=True)
class TargetFolds:
    """The training target as columns of numbers, and the folds that cross-fit on it.

    A feature learnt from a row's own target would leak that target to the model.
    """

    values: Floats
    folds: Ints

    @classmethod
    def of(cls, y: object, classify: bool, random_state: Any) -> "TargetFolds":
        labels = np.asarray(y).ravel()
        order = random_state.permutation(len(labels))
        if classify:
            _, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
            commonest = np.argsort(-counts, kind="stable")[: 1 if len(counts) == 2 else 30]
            values = (codes[:, None] == commonest).astype(float)
            order = order[np.argsort(codes[order], kind="stable")]
        else:
            values = labels.astype(float)[:, None]
        folds = np.empty(len(labels), dtype=np.int64)
        folds[order] = np.arange(len(labels)) % _FOLDS
        return cls(values - values.mean(axis=0), folds)

    def held_out(self) -> list[NDArray[np.bool_]]:
        return [
            held for fold in range(_FOLDS) if 0 < (held := self.folds == fold).sum() < len(held)
        ]


def _one_hot(codes: Ints, width: int) -> sparse.csr_matrix:
    """A one at each of a row's codes, of which negative ones are left out."""
    codes = codes.reshape(len(codes), -1)
    known = codes >= 0
    starts = np.concatenate([[0], np.cumsum(known.sum(axis=1))])
    return sparse.csr_matrix((np.ones(starts[-1]), codes[known], starts), (len(codes), width))


class Standardiser:
    """Centre and scale, and optionally clip new values to the range seen in training.

    A column that was constant in training stays at zero, whatever new rows hold.
    """

    def __init__(self, values: Floats, *, clip: bool) -> None:
        self.mean, deviation = values.mean(axis=0), values.std(axis=0)
        self.deviation = np.where(np.ptp(values, axis=0) > 0, deviation, np.inf)
        self.bounds = (values.min(axis=0), values.max(axis=0)) if clip else None

    def __call__(self, values: Floats) -> Floats:
        if self.bounds is not None:
            values = np.clip(values, *self.bounds)
        return np.asarray((values - self.mean) / self.deviation)


class Standardised:
    """Another encoder's features, standardised."""

    def __init__(self, inner: Encoder, *, clip: bool) -> None:
        self.inner, self.clip = inner, clip

    def fit_transform(self, frame: pl.DataFrame) -> Matrix:
        values = self.inner.fit_transform(frame)
        self.features, self.scale = self.inner.features, Standardiser(values, clip=self.clip)
        return self.scale(values)

    def transform(self, frame: pl.DataFrame) -> Matrix:
        return self.scale(self.inner.transform(frame))


def _numbers(frame: pl.DataFrame, names: list[str]) -> Floats:
    columns = [frame[name] for name in names]
    if words := [c.name for c in columns if c.dtype == pl.String and c.count()]:
        raise InputError(f"Column {words[0]!r} held numbers in training, but now holds text.")
    values = np.array(pl.DataFrame(columns).cast(pl.Float64).to_numpy(), dtype=float)
    values[~np.isfinite(values)] = np.nan
    return values


def _medians(values: Floats) -> Floats:
    medians, absent = np.zeros(values.shape[1]), np.isnan(values)
    some = ~absent.all(axis=0)
    medians[some] = (np.nanmedian if absent.any() else np.median)(values[:, some], axis=0)
    return medians


class ImputedNumbers:
    """Numbers, with the median in place of a missing one."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.features = [OutputColumn(name, name) for name in names]

    def fit_transform(self, frame: pl.DataFrame) -> Matrix:
        values = _numbers(frame, self.names)
        self.medians = _medians(values)
        return np.where(np.isnan(values), self.medians, values)

    def transform(self, frame: pl.DataFrame) -> Matrix:
        values = _numbers(frame, self.names)
        return np.where(np.isnan(values), self.medians, values)


class MissingFlags:
    """One indicator a column of whether its value is missing."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.features = [OutputColumn(f"{name} is missing", name) for name in names]

    def fit_transform(self, frame: pl.DataFrame) -> Matrix:
        return self.transform(frame)

    def transform(self, frame: pl.DataFrame) -> Matrix:
        return np.column_stack([frame[name].is_null().to_numpy() for name in self.names]) * 1.0


class QuantileBins:
    """Numbers as one-hot bins of about equal count. A missing number is in none."""

    def __init__(self, names: list[str]) -> None:
        self.names = names

    def fit_transform(self, frame: pl.DataFrame) -> Matrix:
        bins = int(np.clip(frame.height ** (1 / 3), 2, 12))
        self.edges = []
        for column in _numbers(frame, self.names).T:
            seen = np.sort(column[~np.isnan(column)])
            levels = np.unique(seen)
            if len(levels) > bins:
                levels = np.unique(seen[np.arange(1, bins + 1) * len(seen) // bins - 1])
            self.edges.append(levels[:-1])
        self.features = [
            OutputColumn(f"{name} range {number + 1}", name)
            for name, edges in zip(self.names, self.edges, strict=True)
            for number in range(len(edges) + 1)
        ]
        return self.transform(frame)

    def transform(self, frame: pl.DataFrame) -> Matrix:
        codes, start = [], 0
        for column, edges in zip(_numbers(frame, self.names).T, self.edges, strict=True):
            codes.append(np.where(np.isnan(column), -1, start + np.searchsorted(edges, column)))
            start += len(edges) + 1
        return _one_hot(np.column_stack(codes), start)


class _Levels:
    """A category's commonest levels; missing is a level too."""

    def __init__(self, column: pl.Series, most: int | None, fewest_rows: int) -> None:
        counts = column.cast(pl.String).alias("level").value_counts(name="rows")
        counts = counts.filter(pl.col("rows") >= fewest_rows)
        ranked = counts.sort(["rows", "level"], descending=[True, False])
        self.levels = ranked["level"][:most].to_list()
        self._codes = {level: code for code, level in enumerate(self.levels)}

    def codes(self, column: pl.Series) -> Ints:
        find = self._codes.get
        levels = (column if column.dtype == pl.String else column.cast(pl.String)).to_list()
        return np.array([find(level, -1) for level in levels], dtype=np.int64)


class OneHot:
    """One feature for each of a category's commonest levels."""

    def __init__(self, name: str, most: int, *, keep_pair: bool = False) -> None:
        self.name, self.most, self.keep_pair = name, most, keep_pair

    def fit_transform(self, frame: pl.DataFrame) -> Matrix:
        column = frame[self.name]
        distinct = column.n_unique()
        # Of two levels, one says it all. A level seen once, such as an id, says nothing.
        most = 1 if distinct == 2 and not self.keep_pair else self.most
        self.levels = _Levels(column, most, fewest_rows=2)
        suffixes = (" is missing" if level is None else f"={level}" for level in self.levels.levels)
        self.features = [OutputColumn(self.name + suffix, self.name) for suffix in suffixes]
        return self.transform(frame)

    def transform(self, frame: pl.DataFrame) -> Matrix:
        return _one_hot(self.levels.codes(frame[self.name]), len(self.features))


class TargetMeans:
    """Target encoding: the target's mean in each level, shrunk towards the overall mean."""

    def __init__(self, name: str, target: TargetFolds) -> None:
        self.name, self._target = name, target
        width = target.values.shape[1]
        self.features = [OutputColumn(f"{name} mean {i + 1}", name) for i in range(width)]

    def fit_transform(self, frame: pl.DataFrame) -> Matrix:
        target = self._target
        del self._target  # A fitted model should not carry its training rows.
        self.levels = _Levels(frame[self.name], None, fewest_rows=1)
        codes = self.levels.codes(frame[self.name])
        self.means = self._means(codes, target.values)
        features = np.zeros_like(target.values)
        for held in target.held_out():
            features[held] = self._means(codes[~held], target.values[~held])[codes[held]]
        return features

    def transform(self, frame: pl.DataFrame) -> Matrix:
        return self.means[self.levels.codes(frame[self.name])]

    def _means(self, codes: Ints, values: Floats) -> Floats:
        """The last row, which code -1 finds, is for an unseen level and stays at the mean."""
        members = _one_hot(codes, len(self.levels.levels) + 1).T
        counts, sums = np.asarray(members.sum(axis=1)), members @ (values - values.mean(axis=0))
        # The one-way random-effects estimate of how many rows the overall mean is worth.
        rows, levels = len(codes), int((counts > 0).sum())
        total = values.var(axis=0) * rows
        between = (sums**2 / np.maximum(counts, 1)).sum(axis=0)
        within = np.maximum(total - between, 0) / max(rows - levels, 1)
        level_variance = (between - (levels - 1) * within) / max(rows - (counts**2).sum() / rows, 1)
        prior = np.clip(within / np.maximum(level_variance, 1e-4 * within + 1e-300), 0.5, 1_000)
        return np.asarray(sums / (counts + prior))


def _days(column: pl.Series) -> Floats:
    """Days since 1970, or NaN."""
    microseconds = column.cast(pl.Datetime("us")).cast(pl.Int64).to_numpy()
    return np.asarray(microseconds / _MICROSECONDS_A_DAY)


class Calendar:
    """A date as a trend and its place in the day, week, month and year.

    `smooth` gives indicators, a sine and a cosine, for models that cannot split on a number. When
    `forecasting`, a cycle counts only once training has seen it repeat: before that it cannot be
    told from the trend, and would be carried into the future as if it could.
    """

    def __init__(self, name: str, *, smooth: bool, forecasting: bool, trend: Trend) -> None:
        self.name, self.smooth, self.forecasting, self.trend = name, smooth, forecasting, trend

    def fit_transform(self, frame: pl.DataFrame) -> Matrix:
        moments = _days(frame[self.name])
        self.median = float(np.nanmedian(moments))
        moments = np.where(np.isnan(moments), self.median, moments)
        self.scale = Standardiser(moments, clip=self.trend == "clipped")
        self.longest_cycle = np.ptp(moments) / 1.5 if self.forecasting else np.inf
        parts = self._parts(moments)
        self.kept = [part for part, values in parts.items() if np.ptp(values * 1.0) > 1e-9]
        self.features = [OutputColumn(f"{self.name} {part}", self.name) for part in self.kept]
        return self._stack(parts, len(moments))

    def transform(self, frame: pl.DataFrame) -> Matrix:
        moments = _days(frame[self.name])
        parts = self._parts(np.where(np.isnan(moments), self.median, moments))
        return self._stack(parts, len(moments))

    def _stack(self, parts: dict[str, Any], rows: int) -> Floats:
        return np.array([parts[part] for part in self.kept], dtype=float).reshape(-1, rows).T

    def _parts(self, moments: Floats) -> dict[str, Any]:
        whole = np.floor(moments).astype(np.int64)
        dates = whole.astype("M8[D]")
        hour = np.round((moments - whole) * 24, 6)
        weekday = (whole + 3) % 7
        day = (dates - dates.astype("M8[M]")).astype(int) + 1
        day_of_year = (dates - dates.astype("M8[Y]")).astype(int) + 1
        month = dates.astype("M8[M]").astype(int) % 12 + 1
        cycles: dict[float, dict[str, Any]]
        if self.smooth:
            cycles = {
                1: {f"hour={h}": np.floor(hour) == h for h in range(24)},
                7: {f"weekday={d + 1}": weekday == d for d in range(7)},
                _YEAR: {f"month={m}": month == m for m in range(1, 13)},
            }
            if self.trend != "none":
                angle = 2 * np.pi * day_of_year / _YEAR
                cycles[_YEAR] |= {"season sine": np.sin(angle), "season cosine": np.cos(angle)}
        else:
            cycles = {
                1: {"hour": hour},
                7: {"weekday": weekday + 1},
                31: {"day": day},
                _YEAR: {"day of year": day_of_year},
            }
        parts = {} if self.trend == "none" else {"trend": self.scale(moments)}
        for length, cycle in cycles.items():
            if length <= self.longest_cycle:
                parts |= cycle
        return parts
