"""Fit the models on nested subsets of each split's training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nofluke.core.prediction import Prediction
from nofluke.diagnosis.study import Study
from nofluke.errors import InputError
from nofluke.fitting.dataset import Dataset
from nofluke.fitting.run import FitCounts, Fits, run_fits
from nofluke.splitting.plan import Split, generator
from nofluke.stats.arrays import Floats, Ints

_SIZES = 5
_FEWEST_SIZES = 3
_SMALLEST_SHARE = 1 / 16
_FEWEST_ROWS = 6
_FEWEST_OF_A_CLASS = 2
_STREAM = 61


@dataclass(frozen=True, eq=False)
class SubsetFits:
    """`records[model][size][split]`, at the mean training `sizes`. `whole` is the last size."""

    sizes: Floats
    records: Mapping[str, Sequence[Sequence[Prediction]]]
    whole: Fits


def fit_subsets(study: Study, shares: Sequence[float] | None = None) -> SubsetFits:
    """A model that fails on all the rows is left out; a size at which one fails is left out."""
    splits, probes = study.plan.splits, study.metric.probes
    by_size = _subsets(study, shares)

    def fit(names: Sequence[str], chosen: Sequence[Split]) -> Fits:
        models = {name: study.models[name] for name in names}
        return run_fits(models, study.data, chosen, study.execution, training=True, probes=probes)

    whole = fit(list(study.models), splits)
    if not whole.records:
        whole.require_all()
    counts, notes = FitCounts(), list[str]()
    while True:
        smaller = fit(list(whole.records), [split for size in by_size for split in size])
        counts += smaller.counts
        if not smaller.failures:
            break
        name, message = next(iter(smaller.failures.items()))
        rows = round(_mean_size(by_size.pop(0)))
        if len(by_size) + 1 < _FEWEST_SIZES:
            raise InputError(
                f"A learning curve needs {_FEWEST_SIZES} sizes, but {name!r} failed on subsets of "
                f"{rows:,} rows or more: {message}"
            )
        notes = [f"Left out sizes up to {rows:,} rows, where {name} failed: {message}"]
    records = {
        name: [
            *(folds[start : start + len(splits)] for start in range(0, len(folds), len(splits))),
            whole.records[name],
        ]
        for name, folds in smaller.records.items()
    }
    # Fits on a sliver of the rows often warn. That says nothing about the model itself.
    whole = replace(whole, counts=whole.counts + counts, warnings=(*whole.warnings, *notes))
    return SubsetFits(np.array([_mean_size(size) for size in (*by_size, splits)]), records, whole)


def _mean_size(splits: Sequence[Split]) -> float:
    return float(np.mean([len(split.train) for split in splits]))


def _subsets(study: Study, shares: Sequence[float] | None) -> list[list[Split]]:
    """The splits at each size short of the whole, smallest first."""
    data, splits = study.data, study.plan.splits
    least = max(_FEWEST_ROWS, _FEWEST_OF_A_CLASS * len(data.target.classes))
    fewest = min(len(split.train) for split in splits)
    if shares is None:
        shares = np.geomspace(max(_SMALLEST_SHARE, least / fewest), 1, _SIZES).tolist()
    counts = {max(round(share * fewest), least): share for share in sorted(shares or ())}
    kept = [max(share, least / fewest) for count, share in counts.items() if count < fewest]
    if len(kept) + 1 < _FEWEST_SIZES:
        raise InputError(
            f"A learning curve needs {_FEWEST_SIZES} different sizes of at least {least} rows, "
            f"but {fewest:,} training rows give {len(kept) + 1}. Give more rows or more sizes."
        )
    orders = [
        _order(data, split.train, generator(study.seed, _STREAM, number))
        for number, split in enumerate(splits)
    ]
    return [
        [
            replace(split, train=split.train[np.sort(order[: round(share * len(order))])])
            for split, order in zip(splits, orders, strict=True)
        ]
        for share in kept
    ]


def _order(data: Dataset, train: Ints, rng: np.random.Generator) -> Ints:
    """The order in which rows join: latest first, group by group, or evenly over the classes."""
    classes = np.zeros(len(train)) if data.target.is_regression else data.target.values[train]
    order = rng.permutation(len(train))
    if data.time is not None:
        turn = -data.time[train][order]
    elif data.groups is not None:
        turn = rng.permutation(int(data.groups.max()) + 1)[data.groups[train]][order]
    else:
        rank, size = _rank_in_class(classes[order])
        turn = (rank + 0.5) / size
    order = order[np.argsort(turn, kind="stable")]
    # However rare a class is, even the smallest subset holds some of it.
    late = _rank_in_class(classes[order])[0] >= _FEWEST_OF_A_CLASS
    return order[np.argsort(late, kind="stable")]


def _rank_in_class(classes: Floats) -> tuple[Ints, Ints]:
    """For each row, how many of its class come before it, and how many there are."""
    _, codes, counts = np.unique(classes, return_inverse=True, return_counts=True)
    rank = np.empty(len(codes), dtype=np.int64)
    rank[np.argsort(codes, kind="stable")] = np.arange(len(codes))
    return rank - (np.cumsum(counts) - counts)[codes], counts[codes]
