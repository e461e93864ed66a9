"""The predictions of doing nothing: the commonest class, or the training rows' mean."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from nofluke.core.containers import take_rows
from nofluke.core.prediction import Prediction, constant_prediction
from nofluke.core.target import Target
from nofluke.metrics.metric import Probe
from nofluke.splitting.plan import Plan
from nofluke.stats.arrays import Floats, Ints


def baseline_predictions(
    X: object, target: Target, plan: Plan, probes: Mapping[str, Probe]
) -> list[Prediction]:
    """It needs no real fit. Its probabilities are the class shares, and it ranks no row first."""
    # Holding out a class's rows makes the other class the training majority, so a baseline that
    # followed small folds would be wrong on purpose, and noise would beat it.
    from_all_rows = not target.is_regression and plan.layout != "forward"
    every_row, found = np.arange(len(target.values)), []
    for split in plan.splits:
        train = every_row if from_all_rows else split.train
        values = {name: _probe(f, X, target, train, split.test) for name, f in probes.items()}
        found.append(replace(constant_prediction(target, train, split.test), probes=values))
    return found


def _probe(probe: Probe, X: object, target: Target, train: Ints, test: Ints) -> Floats:
    model = DummyRegressor() if target.is_regression else DummyClassifier()
    model.fit(train, target.labels[train])
    try:
        return np.array(probe(model, take_rows(X, test), target.labels[test]), float)
    except Exception:
        # A user's scorer may ask for something that only their own models have.
        return np.array(np.nan)
