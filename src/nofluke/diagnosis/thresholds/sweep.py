"""Every threshold of some scores, after one sort."""

import numpy as np

from nofluke.diagnosis.confusion import Counts
from nofluke.diagnosis.thresholds.goals import Goal
from nofluke.stats.arrays import Bools, Floats


class Sweep:
    """Rows by falling score. Tied rows always land on the same side of a threshold."""

    def __init__(self, actual: Bools, scores: Floats) -> None:
        self._order = np.argsort(-scores, kind="stable")
        self._actual, self._scores = actual[self._order], scores[self._order]

    def cells(self, rows: Bools | None = None) -> tuple[Floats, Counts]:
        """The distinct scores of `rows`, and the cells when the top 0, 1, ... are flagged."""
        keep = slice(None) if rows is None else rows[self._order]
        actual, scores = self._actual[keep], self._scores[keep]
        last = np.flatnonzero(np.r_[scores[1:] != scores[:-1], True])
        tp = np.r_[0.0, np.cumsum(actual)[last]]
        fp = np.r_[0.0, last + 1] - tp
        return scores[last], Counts(tp, fp, tp[-1] - tp, fp[-1] - fp)

    def best(self, goal: Goal, rows: Bools | None = None) -> float:
        """The best threshold on `rows`; the highest of equally good ones."""
        distinct, cells = self.cells(rows)
        flagged = int(np.argmax(goal.merit(cells)))
        if flagged == 0:
            return np.inf
        if flagged == len(distinct):
            return -np.inf
        # Halfway to the next score leaves the most room for new rows on both sides.
        above, below = distinct[flagged - 1], distinct[flagged]
        middle = above / 2 + below / 2
        return float(middle if below < middle <= above else above)
