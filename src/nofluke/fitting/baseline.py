"""The score of doing nothing: the training rows' commonest class, or their mean."""

from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from nofluke.fitting.dataset import Dataset, take_rows
from nofluke.fitting.splits import Split
from nofluke.metrics.metric import Metric
from nofluke.metrics.record import Prediction


def baseline_name(data: Dataset) -> str:
    return "mean" if data.target.is_regression else "majority class"


def baseline_prediction(data: Dataset, split: Split, metric: Metric) -> Prediction:
    """It needs no real fit. Its probabilities are the training rows' class shares."""
    target, rows = data.target, len(split.test)
    seen = target.values[split.train]
    probes = {name: _probe(data, split, probe) for name, probe in metric.probes.items()}
    if target.is_regression:
        return Prediction(split.test, np.full(rows, seen.mean()), probes=probes)
    shares = np.bincount(seen, minlength=len(target.classes)) / len(seen)
    probabilities = np.broadcast_to(shares, (rows, len(shares)))
    return Prediction(split.test, np.full(rows, shares.argmax()), probabilities, probes=probes)


def _probe(data: Dataset, split: Split, probe: Any) -> Any:
    labels = data.target.labels
    model = DummyRegressor() if data.target.is_regression else DummyClassifier()
    model.fit(split.train, labels[split.train])
    try:
        return np.array(probe(model, take_rows(data.X, split.test), labels[split.test]), float)
    except Exception:
        # A user's scorer may ask for something that only their own models have.
        return np.array(np.nan)
