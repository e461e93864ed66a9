"""Which of two classes a single column of scores is for. A wrong reading turns every verdict."""

from collections.abc import Mapping

from nofluke.core.notice import Notice
from nofluke.core.target import Target
from nofluke.errors import listing
from nofluke.stats.arrays import Bools, Floats
from nofluke.stats.auc import auc, null_standard_error

# The code of the notice that every column runs against the class that the caller named.
REVERSED = "reversed_scores"
_FIRST, _LAST = 0, 1


def scored_class(
    target: Target, columns: Mapping[str, Floats], is_last: Bools, *, positive_given: bool
) -> tuple[int, list[Notice]]:
    """The class's code, and what the user should know of that reading.

    It is the positive class if the caller named one. Otherwise it is the last class in sort
    order, as in scikit-learn, unless the scores rise with the first. `is_last` marks the rows
    that scores for the last class should rank high.
    """
    areas = {name: auc(is_last, column) for name, column in columns.items()}
    chance, best = 2 * null_standard_error(is_last), max(areas.values())
    unclear, notices = abs(best - 0.5) < chance, []
    if positive_given:
        scored = _FIRST if target.positive == _FIRST else _LAST
    elif target.positive == _FIRST:
        # Scores for the positive class and for the last one are both usual, so the rows decide.
        scored = _FIRST if best < 0.5 else _LAST
        if unclear:
            notices.append(_took(target, scored, "though they barely tell the classes apart"))
    elif best < 0.5 and not unclear:
        scored = _FIRST
        notices.append(_took(target, scored, "since they rise with it"))
    else:
        scored = _LAST
    sign = 1 if scored == _LAST else -1
    if backwards := [name for name, area in areas.items() if sign * (area - 0.5) < -chance]:
        notices.append(
            Notice(
                REVERSED if positive_given and len(backwards) == len(areas) else "poor_scores",
                f"The scores of {listing(backwards)} rank {target.label(scored)!r} worse than "
                f"chance, so they seem to be for the other class, {target.label(1 - scored)!r}. If "
                "so, the results are wrong: pass scores for the class in pos_label, or both "
                "columns of predict_proba.",
            )
        )
    return scored, notices


def _took(target: Target, scored: int, reason: str) -> Notice:
    return Notice(
        "scored_class",
        f"Took the scores to be for the class {target.label(scored)!r}, {reason}. To say which "
        "class they are for, give --pos-label (pos_label).",
    )
