"""What an experiment's fits leave behind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nofluke.core.notice import Notice
from nofluke.core.prediction import Prediction, pool
from nofluke.core.rows import Rows
from nofluke.errors import InputError
from nofluke.fitting.all_fits import FitCounts
from nofluke.splitting.plan import Plan


@dataclass(frozen=True, kw_only=True, eq=False)
class Run:
    """Out-of-fold predictions. It holds no X and no model, and can be scored by any metric.

    Attributes
    ----------
    predictions, baseline
        A prediction for each split: of each model that finished, and of doing nothing.
    failures
        The error of each model that did not finish.
    twins
        For each model that finished, the first one that is specified exactly as it is.
    notices
        What was noticed in the data, the splits and the fits.
    """

    rows: Rows
    plan: Plan
    predictions: Mapping[str, Sequence[Prediction]]
    baseline: Sequence[Prediction]
    failures: Mapping[str, str]
    twins: Mapping[str, str]
    counts: FitCounts
    notices: tuple[Notice, ...]

    def require_all(self) -> "Run":
        """For analyses that mean nothing unless every model finished."""
        require_finished(self.failures, *self.failures)
        return self

    def out_of_fold(self, name: str) -> Prediction:
        """One model's first prediction of each row that was tested."""
        pooled = pool(self.predictions[name])
        return pooled.take(np.unique(pooled.rows, return_index=True)[1])


def require_finished(failures: Mapping[str, str], *names: str) -> None:
    """Asking about a model that failed gets its error."""
    for name in names:
        if name in failures:
            raise InputError(f"The model {name!r} failed: {failures[name]}")
