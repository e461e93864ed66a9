"""The score of doing nothing: the commonest class, or the training rows' mean."""

from dataclasses import replace

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from nofluke.core.prediction import Prediction, constant_prediction
from nofluke.fitting.dataset import Dataset, take_rows
from nofluke.metrics.metric import Metric, Probe
from nofluke.splitting.plan import Plan
from nofluke.stats.arrays import Floats, Ints


def baseline_name(data: Dataset) -> str:
    return "mean" if data.target.is_regression else "majority class"


def baseline_predictions(data: Dataset, plan: Plan, metric: Metric) -> list[Prediction]:
    """It needs no real fit. Its probabilities are the class shares, and it ranks no row first."""
    target = data.target
    # Holding out a class's rows makes the other class the training majority, so a baseline that
    # followed small folds would be wrong on purpose, and noise would beat it.
    from_all_rows = not target.is_regression and plan.layout != "forward"
    every_row = np.arange(data.rows)
    return [
        _constant(data, every_row if from_all_rows else split.train, split.test, metric)
        for split in plan.splits
    ]


def _constant(data: Dataset, train: Ints, test: Ints, metric: Metric) -> Prediction:
    probes = {name: _probe(data, train, test, probe) for name, probe in metric.probes.items()}
    return replace(constant_prediction(data.target, train, test), probes=probes)


def _probe(data: Dataset, train: Ints, test: Ints, probe: Probe) -> Floats:
    labels = data.target.labels
    model = DummyRegressor() if data.target.is_regression else DummyClassifier()
    model.fit(train, labels[train])
    try:
        return np.array(probe(model, take_rows(data.X, test), labels[test]), float)
    except Exception:
        # A user's scorer may ask for something that only their own models have.
        return np.array(np.nan)
