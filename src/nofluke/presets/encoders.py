"""Turn numbers, categories and dates into features. Each encoder learns from training rows only."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from nofluke.errors import InputError
from nofluke.stats.arrays import Floats, Ints

Block = Any  # A dense array or a sparse matrix, one row for each row of the table.
_DAY = 86_400e6
_YEAR = 365.25
_FOLDS = 5


class Encoder(Protocol):
    """`features` pairs each output's name with the column that it comes from."""

    @property
    def features(self) -> list[tuple[str, str]]: ...

    def fit_transform(self, frame: pl.DataFrame) -> Block: ...

    def transform(self, frame: pl.DataFrame) -> Block: ...


@dataclass(frozen=True)
class Outcome:
    """The training target as columns of numbers, and folds in which to learn from it.

    A training row's feature must not be learnt from its own target, or the model would trust it
    more than new rows deserve.
    """

    values: Floats
    folds: Ints

    @classmethod
    def of(cls, y: object, classify: bool, random_state: Any) -> "Outcome":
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


def one_hot(codes: Ints, width: int) -> sparse.csr_matrix:
    """A one at each of a row's codes, of which negative ones are left out."""
    codes = codes.reshape(len(codes), -1)
    known = codes >= 0
    starts = np.concatenate([[0], np.cumsum(known.sum(axis=1))])
    return sparse.csr_matrix((np.ones(starts[-1]), codes[known], starts), (len(codes), width))


class Scale:
    """Centre and scale, and optionally hold new values to the range seen in training."""

    def __init__(self, values: Floats, *, clip: bool) -> None:
        self.mean, spread = values.mean(axis=0), values.std(axis=0)
        self.spread = np.where(np.ptp(values, axis=0) > 0, spread, np.inf)
        self.bounds = (values.min(axis=0), values.max(axis=0)) if clip else None

    def __call__(self, values: Floats) -> Floats:
        if self.bounds is not None:
            values = np.clip(values, *self.bounds)
        return np.asarray((values - self.mean) / self.spread)


class Scaled:
    """Another encoder's features, standardised."""

    def __init__(self, inner: Encoder, *, clip: bool) -> None:
        self.inner, self.clip = inner, clip

    def fit_transform(self, frame: pl.DataFrame) -> Block:
        values = self.inner.fit_transform(frame)
        self.features, self.scale = self.inner.features, Scale(values, clip=self.clip)
        return self.scale(values)

    def transform(self, frame: pl.DataFrame) -> Block:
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


class Numbers:
    """Numbers, with the median in place of a missing one."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.features = [(name, name) for name in names]

    def fit_transform(self, frame: pl.DataFrame) -> Block:
        values = _numbers(frame, self.names)
        self.medians = _medians(values)
        return np.where(np.isnan(values), self.medians, values)

    def transform(self, frame: pl.DataFrame) -> Block:
        values = _numbers(frame, self.names)
        return np.where(np.isnan(values), self.medians, values)


class Gaps:
    """Whether a value is missing, which often says something."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.features = [(f"{name} is missing", name) for name in names]

    def fit_transform(self, frame: pl.DataFrame) -> Block:
        return self.transform(frame)

    def transform(self, frame: pl.DataFrame) -> Block:
        return np.column_stack([frame[name].is_null().to_numpy() for name in self.names]) * 1.0


class Bins:
    """Numbers as ranges of about equal count. A missing number is in none."""

    def __init__(self, names: list[str]) -> None:
        self.names = names

    def fit_transform(self, frame: pl.DataFrame) -> Block:
        bins = int(np.clip(frame.height ** (1 / 3), 2, 12))
        self.edges = []
        for column in _numbers(frame, self.names).T:
            seen = np.sort(column[~np.isnan(column)])
            levels = np.unique(seen)
            if len(levels) > bins:
                levels = np.unique(seen[np.arange(1, bins + 1) * len(seen) // bins - 1])
            self.edges.append(levels[:-1])
        self.features = [
            (f"{name} range {number + 1}", name)
            for name, edges in zip(self.names, self.edges, strict=True)
            for number in range(len(edges) + 1)
        ]
        return self.transform(frame)

    def transform(self, frame: pl.DataFrame) -> Block:
        codes, start = [], 0
        for column, edges in zip(_numbers(frame, self.names).T, self.edges, strict=True):
            codes.append(np.where(np.isnan(column), -1, start + np.searchsorted(edges, column)))
            start += len(edges) + 1
        return one_hot(np.column_stack(codes), start)


class _Levels:
    """A category's commonest levels; missing is a level too."""

    def __init__(self, column: pl.Series, most: int | None, fewest_rows: int) -> None:
        counts = column.cast(pl.String).alias("level").value_counts(name="rows")
        counts = counts.filter(pl.col("rows") >= fewest_rows)
        self.levels = counts.sort(["rows", "level"], descending=[True, False])["level"][
            :most
        ].to_list()
        self._codes = {level: code for code, level in enumerate(self.levels)}

    def codes(self, column: pl.Series) -> Ints:
        find = self._codes.get
        levels = (column if column.dtype == pl.String else column.cast(pl.String)).to_list()
        return np.array([find(level, -1) for level in levels], dtype=np.int64)


class Indicators:
    """One feature for each of a category's commonest levels."""

    def __init__(self, name: str, most: int, *, keep_pair: bool = False) -> None:
        self.name, self.most, self.keep_pair = name, most, keep_pair

    def fit_transform(self, frame: pl.DataFrame) -> Block:
        column = frame[self.name]
        distinct = column.n_unique()
        # Of two levels, one says it all. A level seen once, such as an id, says nothing.
        most = 1 if distinct == 2 and not self.keep_pair else self.most
        self.levels = _Levels(column, most, fewest_rows=2)
        self.features = [
            (f"{self.name} is missing" if level is None else f"{self.name}={level}", self.name)
            for level in self.levels.levels
        ]
        return self.transform(frame)

    def transform(self, frame: pl.DataFrame) -> Block:
        return one_hot(self.levels.codes(frame[self.name]), len(self.features))


class LevelMeans:
    """The target's mean in each level of a category, shrunk as far as the level is uncertain."""

    def __init__(self, name: str, outcome: Outcome) -> None:
        self.name, self._outcome = name, outcome
        self.features = [(f"{name} mean {i + 1}", name) for i in range(outcome.values.shape[1])]

    def fit_transform(self, frame: pl.DataFrame) -> Block:
        outcome = self._outcome
        del self._outcome  # A fitted model should not carry its training rows.
        self.levels = _Levels(frame[self.name], None, fewest_rows=1)
        codes = self.levels.codes(frame[self.name])
        self.means = self._means(codes, outcome.values)
        features = np.zeros_like(outcome.values)
        for held in outcome.held_out():
            features[held] = self._means(codes[~held], outcome.values[~held])[codes[held]]
        return features

    def transform(self, frame: pl.DataFrame) -> Block:
        return self.means[self.levels.codes(frame[self.name])]

    def _means(self, codes: Ints, values: Floats) -> Floats:
        """The last row, which code -1 finds, is for an unseen level and stays at the mean."""
        members = one_hot(codes, len(self.levels.levels) + 1).T
        counts, sums = np.asarray(members.sum(axis=1)), members @ (values - values.mean(axis=0))
        # The one-way random-effects estimate of how many rows the overall mean is worth.
        rows, levels = len(codes), int((counts > 0).sum())
        total = values.var(axis=0) * rows
        between = (sums**2 / np.maximum(counts, 1)).sum(axis=0)
        within = np.maximum(total - between, 0) / max(rows - levels, 1)
        spread = (between - (levels - 1) * within) / max(rows - (counts**2).sum() / rows, 1)
        prior = np.clip(within / np.maximum(spread, 1e-4 * within + 1e-300), 0.5, 1_000)
        return np.asarray(sums / (counts + prior))


def days(column: pl.Series) -> Floats:
    """Days since 1970, or NaN."""
    return np.asarray(column.cast(pl.Datetime("us")).cast(pl.Int64).to_numpy() / _DAY)


class Calendar:
    """A date as a trend and its place in the day, week, month and year.

    `smooth` gives waves and indicators, for models that cannot cut a number into ranges. When
    `forecasting`, a cycle counts only once training has seen it repeat: before that it cannot be
    told from the trend, and would be carried into the future as if it could.
    """

    def __init__(self, name: str, *, smooth: bool, forecasting: bool, trend: str) -> None:
        self.name, self.smooth, self.forecasting, self.trend = name, smooth, forecasting, trend

    def fit_transform(self, frame: pl.DataFrame) -> Block:
        moments = days(frame[self.name])
        self.middle = float(_medians(moments[:, None])[0])
        moments = np.where(np.isnan(moments), self.middle, moments)
        self.scale = Scale(moments, clip=self.trend == "held")
        self.longest_cycle = np.ptp(moments) / 1.5 if self.forecasting else np.inf
        parts = self._parts(moments)
        self.kept = [part for part, values in parts.items() if np.ptp(values * 1.0) > 1e-9]
        self.features = [(f"{self.name} {part}", self.name) for part in self.kept]
        return self._stack(parts, len(moments))

    def transform(self, frame: pl.DataFrame) -> Block:
        moments = days(frame[self.name])
        parts = self._parts(np.where(np.isnan(moments), self.middle, moments))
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
