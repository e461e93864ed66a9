"""The whole of training, threshold included, tested on mail held out in three ways."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit
from scipy.stats import fisher_exact, norm
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import Pipeline

from nofluke.core.estimate import Estimate
from nofluke.core.prediction import Prediction
from nofluke.fitting.dataset import Dataset
from nofluke.fitting.run import Execution, FitCounts, run_fits
from nofluke.metrics.catalogue import find_metric
from nofluke.spam.studying.corpus import Corpus
from nofluke.spam.training.calibration import FOLDS, Rates, choose_threshold, folds
from nofluke.splitting.plan import seeded
from nofluke.stats.arrays import Bools, Floats, Ints
from nofluke.stats.multiplicity import adjust
from nofluke.stats.proportions import wilson

RANDOM, LATER, NEW_SENDERS = "random", "later", "new senders"
_ALPHA = 0.05
_LEAST_DATED = 0.9


@dataclass(frozen=True, kw_only=True)
class Trial(Rates):
    """How a filter did on the `ham` and `spam` that `split` held out, at its own threshold."""

    split: str
    ham: int
    spam: int
    threshold: float
    roc_auc: Estimate
    _held_out: Bools
    _scores: Floats
    """Of every message: from the filter if it was held out, and out of fold if not."""
    _auc_error: float
    _sizes: Mapping[str, float]
    _cautions: tuple[str, ...]
    _fits: FitCounts


def held_out(corpus: Corpus, seed: int) -> dict[str, Bools]:
    """A third of each class, for each way of choosing it that this mail allows."""
    spam = corpus.spam
    shuffled = np.random.default_rng(seed).random(len(spam))
    splits = {RANDOM: _last_third(spam, shuffled)}
    arrived = arrivals(corpus)
    dated = ~np.isnan(arrived)
    if all(
        dated[kind].mean() >= _LEAST_DATED and len(set(arrived[kind & dated])) > 2
        for kind in (spam, ~spam)
    ):
        splits[LATER] = _last_third(spam, np.nan_to_num(arrived))
    senders = _senders(corpus)
    if 3 <= len(set(senders)) < len(senders):
        grouped = StratifiedGroupKFold(3, shuffle=True, random_state=seed)
        test = np.isin(np.arange(len(spam)), next(grouped.split(spam, spam, senders))[1])
        sizes = [(side & kind).sum() for side in (test, ~test) for kind in (spam, ~spam)]
        if min(sizes) >= FOLDS:
            splits[NEW_SENDERS] = test
    return splits


def arrivals(corpus: Corpus) -> Floats:
    return np.array([sample.arrived for sample in corpus.mail.samples], dtype=float)


def run_trial(
    corpus: Corpus,
    split: str,
    test: Bools,
    model: Pipeline,
    data: Dataset,
    *,
    max_fpr: float | None,
    seed: int,
    execution: Execution,
) -> Trial:
    spam, train = corpus.spam, np.flatnonzero(~test)
    pairs = [(train[inner], train[outer]) for inner, outer in folds(spam[train], seed)]
    splits = seeded([*pairs, (train, np.flatnonzero(test))], seed)
    fits = run_fits({"filter": model}, data, splits, execution).require_all()
    scores = np.empty(len(spam))
    for record in fits.records["filter"]:
        if record.decisions is not None:
            scores[record.rows] = record.decisions[:, data.target.positive]
    _, threshold, cautions = choose_threshold(spam[train], scores[train], max_fpr, seed)
    # A new sender's messages stand or fall together, so they are worth fewer than their number.
    units = np.arange(test.sum())
    if split == NEW_SENDERS:
        units = np.unique(np.array(_senders(corpus))[test], return_inverse=True)[1]
    auc, error = _auc(data, fits.records["filter"][-1], units)
    actual, flagged = spam[test], scores[test] >= threshold
    rates = Rates.of(actual, flagged)
    among = {"false_positive_rate": ~actual, "recall": actual, "precision": flagged}
    hits = {"false_positive_rate": flagged, "recall": flagged, "precision": actual}
    sizes = {name: _effective(hits[name][rows], units[rows]) for name, rows in among.items()}
    widened = {name: _widened(getattr(rates, name).value, size) for name, size in sizes.items()}
    return Trial(
        **widened,
        f1=rates.f1,
        split=split,
        ham=int((test & ~spam).sum()),
        spam=int((test & spam).sum()),
        threshold=threshold,
        roc_auc=auc,
        _held_out=test,
        _scores=scores,
        _auc_error=error,
        _sizes=sizes,
        _cautions=(*cautions, *fits.warnings),
        _fits=fits.counts,
    )


def disagreements(trials: list[Trial]) -> dict[str, list[str]]:
    """By split, the measures on which it differs from the random one by more than chance.

    The test sets overlap, which makes these tests of independent samples err towards agreement.
    """
    random, *others = trials
    p_values = {}
    for other in others:
        spread = math.hypot(random._auc_error, other._auc_error)
        gap = abs(random.roc_auc.value - other.roc_auc.value)
        p_values[other.split, "roc_auc"] = 2 * norm.sf(gap / spread) if spread else 1.0
        for measure in ("false_positive_rate", "recall"):
            table = [_counts(getattr(t, measure), t._sizes[measure]) for t in (random, other)]
            p_values[other.split, measure] = fisher_exact(table).pvalue
    found: dict[str, list[str]] = {}
    adjusted = adjust(list(p_values.values()), "holm") if others else ()
    for (split, measure), p_adjusted in zip(p_values, adjusted, strict=True):
        if p_adjusted < _ALPHA:
            found.setdefault(split, []).append(measure)
    return found


def _senders(corpus: Corpus) -> list[str]:
    return [sample.sender for sample in corpus.mail.samples]


def _effective(values: Bools | Floats, units: Ints) -> float:
    """How many independent values would give as precise a mean as these, grouped by `units`."""
    centred = values - values.mean() if len(values) else np.zeros(0)
    alone, together = centred @ centred, np.square(np.bincount(units, centred)).sum()
    return len(values) * (float(alone / together) if together > alone else 1.0)


def _widened(share: float, size: float) -> Estimate:
    return Estimate(share, wilson(share * size, size))


def _counts(rate: Estimate, size: float) -> tuple[int, int]:
    return round(rate.value * size), round((1 - rate.value) * size)


def _last_third(spam: Bools, order: Floats) -> Bools:
    """Class by class, since people seldom keep their spam for as long as their good mail."""
    test = np.zeros(len(spam), dtype=bool)
    for rows in (np.flatnonzero(spam), np.flatnonzero(~spam)):
        test[rows[np.argsort(order[rows], kind="stable")[len(rows) * 2 // 3 :]]] = True
    return test


def _auc(data: Dataset, record: Prediction, units: Ints) -> tuple[Estimate, float]:
    """With DeLong's standard error, and an interval on the logit scale, as it is close to 1."""
    metric = find_metric("roc_auc", data.target)
    auc = metric.score(data.target, record)
    if metric.influence is None or not 0 < auc < 1:
        return Estimate(auc, (math.nan, math.nan)), 0.0
    influence = metric.influence(data.target, [record])[0]
    error = float(influence.std(ddof=1)) / math.sqrt(_effective(influence, units))
    reach = norm.isf(_ALPHA / 2) * error / (auc * (1 - auc))
    low, high = expit(logit(auc) + np.array([-reach, reach])).tolist()
    return Estimate(auc, (low, high)), error
