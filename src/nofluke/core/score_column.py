"""Which of two classes a single column of scores is for. A wrong reading turns every verdict."""

from collections.abc import Collection, Mapping

import numpy as np

from nofluke.core.notice import Notice
from nofluke.core.target import Target
from nofluke.errors import listing
from nofluke.stats.arrays import Floats, Ints
from nofluke.stats.auc import auc, null_standard_error

# The codes of two notices: every column runs against the class that the caller named, and no
# column shows which class it is for.
REVERSED, UNCLEAR = "reversed_scores", "unclear_scores"
_FIRST, _LAST = 0, 1


def scored_class(
    target: Target, columns: Mapping[str, Floats], own_labels: Ints | None
) -> tuple[int, list[Notice]]:
    """The class's code, and what the user should know of that reading.

    It is the positive class if the caller named one. Otherwise it is the last class in sort
    order, as in scikit-learn, unless the scores rise with the first. The `own_labels` that a model
    predicted show what its scores mean however poor it is, so they come before the true ones.
    """
    for labels in (own_labels, target.values):
        if labels is not None and np.ptp(labels):
            areas = {name: auc(labels == _LAST, column) for name, column in columns.items()}
            chance = 2 * null_standard_error(labels == _LAST)
            lead = _strongest_lead(areas.values(), chance)
            if abs(lead) >= chance:
                break
    scored, notices = _LAST, []
    if target.positive_given:
        scored = _FIRST if target.positive == _FIRST else _LAST
    elif target.positive == _FIRST:
        # Scores for the positive class and for the last one are both usual, so the rows decide.
        scored = _FIRST if lead < 0 else _LAST
        if abs(lead) < chance:
            reason = "though they barely tell the classes apart"
            notices.append(Notice(UNCLEAR, _took(target, scored, reason)))
    elif lead <= -chance:
        scored = _FIRST
        notices.append(Notice("scored_class", _took(target, scored, "since they rise with it")))
    sign = 1 if scored == _LAST else -1
    if backwards := [name for name, area in areas.items() if sign * (area - 0.5) < -chance]:
        all_reversed = target.positive_given and len(backwards) == len(areas)
        notices.append(
            Notice(
                REVERSED if all_reversed else "poor_scores",
                f"The scores of {listing(backwards)} rank {target.label(scored)!r} worse than "
                f"chance, so they seem to be for the other class, {target.label(1 - scored)!r}. If "
                "so, the results are wrong: pass scores for the class in pos_label, or both "
                "columns of predict_proba.",
            )
        )
    return scored, notices


def _strongest_lead(areas: Collection[float], chance: float) -> float:
    """An AUC less one half. A useless column must not decide, and a clear rise beats any fall."""
    rise, fall = max(areas) - 0.5, min(areas) - 0.5
    return rise if rise > min(2 * chance, -fall) else fall


def _took(target: Target, scored: int, reason: str) -> str:
    return (
        f"Took the scores to be for the class {target.label(scored)!r}, {reason}. To say which "
        "class they are for, give --pos-label (pos_label)."
    )
