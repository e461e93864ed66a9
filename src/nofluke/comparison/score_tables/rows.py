"""What the rows are. Tests take them for repeats, which metrics, steps and experiments are not."""

import re
from dataclasses import replace

import numpy as np
from scipy import stats

from nofluke import hints
from nofluke.comparison.score_tables.columns import TableColumn, combinations_of, joint_codes
from nofluke.comparison.score_tables.table import ScoreTable
from nofluke.errors import InputError, listing
from nofluke.report.cells import count
from nofluke.stats.arrays import Ints

# A table is refused for a pattern in its scores only if chance shows it this rarely.
_RARE = 1e-3
_FEWEST_FOR_A_TREND = 7
# A column with this few levels tells the kind of data set, and not which.
_MOST_KINDS = 3


def as_repeats(table: ScoreTable, *, from_seeds: bool) -> ScoreTable:
    """The table, if its rows can be folds or seeds of one experiment."""
    _require_one_metric(table)
    for label in [] if table.keys_given else table.labels:
        if label.role == "data set" and len(label.levels) > 1:
            raise InputError(
                f"These rows come from several data sets, in {label.name!r}. Use nofluke rank for "
                "those, or keep the rows of one."
            )
    for key in [] if table.keys_given else table.key_columns:
        _require_no_steps(table, key)
        if key.role not in hints.REPLICATES and _is_setting(table, key, from_seeds):
            raise InputError(
                f"The rows differ in {key.name!r} ({listing(key.levels, 3)}), so they seem to be "
                "different experiments and not repeats of one. Keep the rows of one, or use "
                f"nofluke rank. {_if_repeats(table)}"
            )
    if from_seeds:
        named = f", named in {listing(table.keys)}" if table.keys else ""
        return table.reads(f"Each row is a seed{named}.", using=table.keys)
    if not table.keys:
        return table.reads("Rows are paired in order.")
    is_whole = combinations_of(*(key.codes for key in table.key_columns)) == len(table.values)
    order = "" if is_whole else ", and then in order"
    return table.reads(f"Rows are paired by {listing(table.keys)}{order}.", using=table.keys)


def as_data_sets(table: ScoreTable) -> ScoreTable:
    """One row a data set, since its folds or seeds are not separate evidence."""
    _require_one_metric(table)
    names = table.key_columns if table.keys_given else _data_set_names(table)
    for key in [] if table.keys_given else table.key_columns:
        if key.role == "step" or (key in names and key.role != "data set"):
            _require_no_steps(table, key)
    if not names:
        return table.reads("Each row is a data set.")
    used = [column.name for column in names]
    table = replace(table, keys=tuple(used))
    table = table.reads(f"The data sets are named in {listing(used)}.", using=used)
    codes = joint_codes(*(column.codes for column in names))
    first = np.unique(codes, return_index=True)[1]
    if len(first) == len(codes):
        return table
    if unnamed := names[0].texts.count(""):
        raise InputError(f"{count(unnamed, 'row')} name no data set. Fill in every name.")
    sums, counts = np.zeros((2, len(first), len(table.models)))
    np.add.at(sums, codes, np.nan_to_num(table.values))
    np.add.at(counts, codes, ~np.isnan(table.values))
    note = f"Averaged {len(codes):,} rows into {count(len(first), 'data set')}, by {listing(used)}."
    if others := [c.name for c in _candidates(table) if c.name not in used and _parts(c, codes)]:
        note += f" If {listing(others)} also tells data sets apart, name all such in --keys."
    if (counts != counts[:, :1]).any():
        note += " Some models have fewer scores on a data set than others."
    means = sums / np.where(counts > 0, counts, np.nan)
    return replace(table.take(first), values=means).noting(note)


def _candidates(table: ScoreTable) -> list[TableColumn]:
    """The columns that may name the data sets."""
    return [
        label
        for label in table.labels
        if label.role == "data set"
        or (label.role in (None, "row", "setting") and not label.is_numeric and label.levels[1:])
    ]


def _parts(column: TableColumn, codes: Ints) -> bool:
    """Whether rows with the same code differ in it."""
    return combinations_of(codes, column.codes) > combinations_of(codes)


def _data_set_names(table: ScoreTable) -> list[TableColumn]:
    """The column that names the data sets, if there is one."""
    candidates = _candidates(table)
    if not candidates:
        if replicates := [label.name for label in table.labels if label.role in hints.REPLICATES]:
            raise InputError(
                f"The rows are named by {listing(replicates)}, so they are not separate data "
                "sets. Use nofluke scores (compare_scores), or name the column of data sets in "
                "--keys."
            )
        return sorted(table.key_columns, key=lambda key: -len(key.levels))[:1]
    best = min(candidates, key=lambda label: label.role != "data set")
    for other in candidates:
        if len(other.levels) > len(best.levels) and _is_finer(other, best):
            best = other
    return [best]


def _is_finer(other: TableColumn, best: TableColumn) -> bool:
    """Whether `best` only sorts the data sets into kinds, and `other` is not the id of a run."""
    if other.role == "data set":
        return True
    if _parts(best, other.codes):
        return best.role != "data set" and len(best.levels) <= _MOST_KINDS
    if best.role == "data set" and "set" in best.name.casefold():
        return False
    # Runs are numbered, and often after their data set, as in 'iris-3'.
    return not all(
        re.search(r"\d", name) and (other.role == "row" or name.startswith(kind))
        for kind, name in zip(best.texts, other.texts, strict=True)
    )


def _require_one_metric(table: ScoreTable) -> None:
    """Data sets may differ in their metric, but one data set cannot have several."""
    for key in [] if table.keys_given else table.key_columns:
        parts = set(map(hints.part_of, key.levels))
        if key.role == "metric" or hints.are_metrics(key.levels) or parts == {"train", "test"}:
            raise InputError(
                f"The rows hold different metrics in {key.name!r}: {listing(key.levels, 5)}. "
                "These are not repeats, so keep the rows of one. In nofluke scores, "
                "--scoring does that."
            )


def _require_no_steps(table: ScoreTable, key: TableColumn) -> None:
    if key.role == "step" or (key.role in (None, "repeat") and _follow(table, key)):
        raise InputError(
            f"The rows seem to be steps of one training run, in {key.name!r}. Steps are not "
            "repeats: train with several seeds or folds, and keep one score of each. "
            + _if_repeats(table)
        )


def _follow(table: ScoreTable, key: TableColumn) -> bool:
    """Whether every model's scores rise or fall with the key, as along a learning curve."""
    if not key.is_numeric or len(key.levels) < _FEWEST_FOR_A_TREND:
        return False
    for scores in table.values.T:
        known = ~np.isnan(scores + key.numbers)
        if len(np.unique(scores[known])) < 2:
            return False
        if not stats.kendalltau(key.numbers[known], scores[known]).pvalue < _RARE:
            return False
    return True


def _is_setting(table: ScoreTable, key: TableColumn, from_seeds: bool) -> bool:
    """Whether a key that is not named as a fold, repeat or seed parts the rows into experiments."""
    if len(key.levels) == len(table.values):
        # A fold may be named after the site that it holds out, but a seed has a number.
        are_words = all(len(level) > 1 and not re.search(r"\d", level) for level in key.levels)
        return (key.is_numeric and not key.is_whole) or (from_seeds and are_words)
    if key.role == "setting" or not key.is_counter:
        return True
    if table.label_for(*hints.REPLICATES) is None:
        return False
    # Repeats of the same folds or seeds have about the same mean.
    means = np.nanmean(table.values, axis=1)
    groups = [means[key.codes == code] for code in range(len(key.levels))]
    return all(np.ptp(group) for group in groups) and bool(stats.f_oneway(*groups).pvalue < _RARE)


def _if_repeats(table: ScoreTable) -> str:
    return f"If they are repeats, give --keys {','.join(table.keys)!r}."
