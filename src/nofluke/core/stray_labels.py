"""Class labels that may be slips. One is enough to change the task and the metric."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from nofluke.core.notice import Notice
from nofluke.core.target import Target
from nofluke.errors import listing
from nofluke.report.cells import count
from nofluke.stats.arrays import Ints

# Stray classes hold at most this many rows each, or this share of all, and real ones many more.
_MOST_ROWS, _MOST_SHARE = 2, 0.005
_TIMES_COMMONER = 5


def lookalike_labels(target: Target) -> Iterator[Notice]:
    spellings = defaultdict(list)
    for label in target.classes.tolist():
        spellings[" ".join(str(label).casefold().split())].append(label)
    for labels in spellings.values():
        if len(labels) > 1:
            yield Notice(
                "lookalike_labels",
                f"The classes {listing(labels)} differ only in case or spaces, and count as "
                "different classes. If they mean the same, spell them alike.",
            )


def stray_classes(target: Target, predicted: Sequence[Ints]) -> Iterator[Notice]:
    """Classes that no model predicts, and that are far rarer than all the others."""
    counts = target.counts
    stray = counts <= max(_MOST_ROWS, _MOST_SHARE * counts.sum())
    for codes in predicted:
        stray &= ~np.isin(np.arange(len(counts)), codes)
    if not stray.any() or (~stray).sum() < 2:
        return
    if _TIMES_COMMONER * counts[stray].max() <= counts[~stray].min():
        yield Notice(
            "stray_class",
            f"The target is {listing(target.classes[stray], 5)} in only "
            f"{count(int(counts[stray].sum()), 'row')}, and no model predicts that. It counts as a "
            "class of its own. If it is a slip, correct it.",
        )
