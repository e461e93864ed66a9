"""Ways to split the rows. Each keeps groups whole, and none depends on the models or the metric."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nofluke.errors import InputError, listing
from nofluke.fitting.dataset import Dataset
from nofluke.stats.arrays import Ints

# folds: each repeat tests every row once, and units were dealt at random.
# resampled: any other splits of independent rows. forward: tests follow their training in time.
Layout = Literal["folds", "resampled", "forward"]

_FEWEST_GROUPS = 3
_MOST_UNITS_TO_BALANCE = 5_000


@dataclass(frozen=True, eq=False)
class Split:
    """`seed` starts every model that is fitted on this split."""

    train: Ints
    test: Ints
    seed: int


@dataclass(frozen=True, eq=False)
class Plan:
    """Splits in order, repeat after repeat, and the words that describe them."""

    splits: tuple[Split, ...]
    layout: Layout
    description: str
    repeats: int = 1
    warnings: tuple[str, ...] = ()

    @property
    def folds(self) -> int:
        return len(self.splits) // self.repeats

    @property
    def test_to_train(self) -> float:
        return sum(len(s.test) for s in self.splits) / sum(len(s.train) for s in self.splits)


def generator(random_state: int, *stream: int) -> np.random.Generator:
    """Independent random numbers for each `stream` of one `random_state`."""
    whole = isinstance(random_state, int | np.integer) and not isinstance(random_state, bool)
    if not whole or random_state < 0:
        raise InputError(f"random_state must be a whole number, 0 or more; got {random_state!r}.")
    return np.random.default_rng(np.random.SeedSequence(int(random_state), spawn_key=stream))


def seeded(pairs: Iterable[tuple[Ints, Ints]], random_state: int) -> tuple[Split, ...]:
    """Give each (train, test) pair its seed. Adding splits leaves the earlier seeds alone."""
    rng = generator(random_state, 0)
    return tuple(Split(train, test, int(rng.integers(2**30))) for train, test in pairs)


def repeated_folds(data: Dataset, *, folds: int, repeats: int, random_state: int) -> Plan:
    """Stratified folds, fewer of them if a class or the groups are too few for that many."""
    folds, warnings = possible_folds(data, folds)
    strata, sizes = _strata(data), np.bincount(data.units)
    pairs = []
    for repeat in range(repeats):
        fold_of = _deal(strata, sizes, folds, generator(random_state, 1, repeat))[data.units]
        pairs += [
            (np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in range(folds)
        ]
    description = f"{repeats} repeats of " * (repeats > 1) + f"{folds} {_qualified(data, 'folds')}"
    return Plan(seeded(pairs, random_state), "folds", description, repeats, warnings)


def resampled(data: Dataset, *, rounds: int, parts: int, random_state: int) -> Plan:
    """Independent random splits that each hold out one of `parts` equal shares."""
    whole = repeated_folds(data, folds=parts, repeats=rounds, random_state=random_state)
    description = f"{rounds} random {_qualified(data, 'splits')}, testing on 1/{whole.folds}"
    return Plan(whole.splits[:: whole.folds], "resampled", description, 1, whole.warnings)


def leave_one_out(data: Dataset, *, random_state: int) -> Plan:
    units = data.units
    _, warnings = possible_folds(data, 2)
    pairs = [(np.flatnonzero(units != u), np.flatnonzero(units == u)) for u in np.unique(units)]
    noun = "row" if data.groups is None else "group"
    description = f"{len(pairs)} splits that each leave one {noun} out"
    return Plan(seeded(pairs, random_state), "folds", description, 1, warnings)


def possible_folds(data: Dataset, wanted: int) -> tuple[int, tuple[str, ...]]:
    """The most folds, up to `wanted`, that leave each class in each fold."""
    noun, units = "rows" if data.groups is None else "groups", int(data.units.max()) + 1
    if units < _FEWEST_GROUPS:
        raise InputError(
            f"Too few groups: there are {units}, and at least {_FEWEST_GROUPS} are needed to tell "
            "a gain from the luck of one group. Collect more groups."
        )
    folds, warnings = min(wanted, units), []
    cause = f"there are only {units} {noun}"
    if not data.target.is_regression:
        counts, classes = _units_by_class(data), data.target.classes
        lone = f"{listing(classes[counts < 2], 5)} only one of the {noun} each"
        if np.count_nonzero(counts >= 2) < 2:
            raise InputError(
                f"Too few rows: a class must be both trained on and tested, but the data give "
                f"{lone}. Collect more, or check that the target is the right column."
            )
        if (counts < 2).any():
            warnings.append(
                f"The data give {lone}, so no model can learn these classes before it is tested "
                "on them. Merge or drop them."
            )
        rarest = int(np.where(counts < 2, units + 1, counts).argmin())
        if counts[rarest] < folds:
            folds = int(counts[rarest])
            cause = f"the class {data.target.label(rarest)!r} has only {folds} {noun}"
    if folds < wanted:
        warnings.append(f"Used {folds} folds instead of {wanted}, because {cause}.")
    return folds, tuple(warnings)


def _qualified(data: Dataset, noun: str) -> str:
    stratified = "stratified " * (not data.target.is_regression)
    return stratified + noun + " of whole groups" * (data.groups is not None)


def _units_by_class(data: Dataset) -> Ints:
    if data.groups is None:
        return data.target.counts
    size = len(data.target.classes)
    return np.bincount(np.unique(data.groups * size + data.target.values) % size, minlength=size)


def _strata(data: Dataset) -> Ints:
    """For each unit, the rarest class that it holds, numbered from the rarest class up."""
    strata = np.zeros(data.units.max() + 1, dtype=np.int64)
    if not data.target.is_regression:
        rarity = np.argsort(np.argsort(_units_by_class(data), kind="stable"))
        strata += len(rarity)
        np.minimum.at(strata, data.units, rarity[data.target.values])
    return strata


def _deal(strata: Ints, sizes: Ints, folds: int, rng: np.random.Generator) -> Ints:
    """Deal shuffled units like cards, stratum after stratum.

    StratifiedGroupKFold sorts groups before it deals them, so its repeats are nearly alike. The
    default test needs repeats that really differ.
    """
    shuffled = rng.permutation(len(strata))
    order = shuffled[np.argsort(strata[shuffled], kind="stable")]
    fold_of = np.empty(len(order), dtype=np.int64)
    fold_of[order] = np.arange(len(order)) % folds
    if np.ptp(sizes) == 0 or len(order) > _MOST_UNITS_TO_BALANCE:
        return fold_of
    loads = np.zeros(folds)
    for start in range(0, len(order), folds):
        hand = order[start : start + folds]
        hand = hand[np.argsort(-sizes[hand], kind="stable")]
        fold_of[hand] = np.argsort(loads, kind="stable")[: len(hand)]
        loads[fold_of[hand]] += sizes[hand]
    return fold_of
