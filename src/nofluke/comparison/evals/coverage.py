"""Which items every model has a score for, and an account of the rest."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from nofluke.comparison.eval_inputs.evals import Evals
from nofluke.comparison.evals.question import EvalQuestion, is_bounded, score_range
from nofluke.errors import InputError, listing
from nofluke.report.cells import count

_MOST_WARNINGS = 6
_WHAT = {
    "unscored": "{} errored or unscored in",
    "unscored_repeats": "the errored or unscored repeats of {} in",
    "unmatched": "{} missing from",
    "too_few_samples": "{} with fewer samples than pass@k needs in",
}
_UNSCORED = ("unscored", "unscored_repeats")


@dataclass(frozen=True)
class Omission:
    """Items that were left out for all models, because this one lacks them for this `reason`.

    For 'unscored_repeats' the items stay, with the mean of the repeats that have a score.
    """

    model: str
    reason: str
    items: tuple[str, ...]


def shared_items(evals: Evals, least: int) -> tuple[Evals, tuple[Omission, ...]]:
    """The items on which every model has at `least` so many scores."""
    kept, omissions = np.ones(len(evals), dtype=bool), []
    for name, own in evals.scores.items():
        counts = np.isfinite(own).sum(axis=1)
        kept &= counts >= least
        errored = evals.unscored[name] > 0
        if name in evals.unscored_shares:
            errored |= evals.unscored_shares[name].any(axis=1)
        reasons = {
            "unmatched": (counts == 0) & ~errored,
            "unscored": (counts == 0) & errored,
            "unscored_repeats": (counts >= least) & errored,
            "too_few_samples": (counts > 0) & (counts < least),
        }
        omissions += [
            Omission(name, reason, tuple(map(str, evals.items[lacking].tolist())))
            for reason, lacking in reasons.items()
            if lacking.any()
        ]
    if kept.sum() < 2:
        causes = " ".join(list(about_omissions(tuple(omissions)))[:2])
        raise InputError(
            f"At least 2 items need a score from every model; found {kept.sum()}. "
            + (f"{causes} Check that they ran the same items." if causes else "Score more items.")
        )
    return (evals if kept.all() else evals.take(np.flatnonzero(kept))), tuple(omissions)


def about_omissions(omissions: tuple[Omission, ...]) -> Iterator[str]:
    models: Mapping[tuple[str, tuple[str, ...]], list[str]] = defaultdict(list)
    for one in sorted(omissions, key=lambda one: (one.reason not in _UNSCORED, -len(one.items))):
        models[one.reason, one.items].append(one.model)
    for (reason, items), names in list(models.items())[:_MOST_WARNINGS]:
        flattery = " If a model failed there, this flatters it." if reason in _UNSCORED else ""
        what = _WHAT[reason].format(count(len(items), "item"))
        yield f"Left out {what} {listing(names, 3)}: {listing(items, 5)}.{flattery}"
    if len(models) > _MOST_WARNINGS:
        yield 'Other models lack items too. The JSON and to_frame("left_out") name them all.'


def at_worst(evals: Evals, question: EvalQuestion) -> Evals | None:
    """With the worst score wherever a challenger lacks one, or None if none does.

    A sequential run is still under way, so there only what was run counts as lacking.
    """
    champion, least = str(question.rules.champion), question.pass_at or 1
    span = score_range(evals)
    worst = ((0, 1) if is_bounded(span) else span)[question.lower_is_better]
    wanted, filled = np.isfinite(evals.scores[champion]).sum(axis=1) >= least, {}
    for name, own in evals.scores.items():
        absent = np.isnan(own)
        lacking = absent & (absent.cumsum(axis=1) <= evals.unscored[name][:, None])
        if not question.sequential:
            lacking |= absent & ((~absent).sum(axis=1, keepdims=True) < least)
        shares = np.where(lacking, 1.0, evals.unscored_shares.get(name, 0.0))
        if name != champion and shares[wanted].any():
            filled[name] = np.where(lacking, worst, own + shares * (worst - own))
    return replace(evals, scores={**evals.scores, **filled}) if filled else None
