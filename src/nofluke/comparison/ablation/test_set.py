"""Score models on a test set that took no part in choosing among them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from nofluke.comparison.study import Study
from nofluke.core.target import as_column, missing
from nofluke.errors import InputError
from nofluke.fitting.dataset import Dataset, prepare
from nofluke.fitting.run import FitCounts
from nofluke.inference.scores import score_folds
from nofluke.metrics.metric import Metric
from nofluke.splitting.plan import Plan, seeded


@dataclass(frozen=True)
class HeldOut:
    scores: dict[str, float]
    rows: int
    counts: FitCounts
    warnings: tuple[str, ...]


def join_test_set(study: Study, X_test: object, y_test: object) -> Dataset:
    """The training rows and then the test rows, checked before any fit."""
    if X_test is None or y_test is None:
        raise InputError("A test set needs both X_test and y_test.")
    data, labels = study.data, as_column(y_test, "y_test")
    try:
        X = _stacked(data.X, X_test)
    except Exception as error:
        raise InputError(
            f"X_test does not match X: {error}. Give it the same columns and container."
        ) from error
    if (rows := (len(X) if isinstance(X, list) else X.shape[0]) - data.rows) != len(labels):
        raise InputError(f"X_test has {rows:,} rows but y_test has {len(labels):,}.")
    scoring = "r2" if data.target.is_regression else "accuracy"
    y = np.concatenate([data.target.labels.astype(object), labels.astype(object)])
    if not data.target.is_regression:
        data.target.encode(labels[~missing(labels)], "y_test")
    joined = prepare(X, y, scoring=scoring, pos_label=data.target.positive_label)
    if joined.rows == data.rows:
        raise InputError("No row of the test set has a target. Fill in y_test.")
    return joined


def score_held_out(study: Study, joined: Dataset, metric: Metric) -> HeldOut:
    """Each model is fitted once, on all the training rows."""
    train, test = np.split(np.arange(joined.rows), [study.data.rows])
    plan = Plan(seeded([(train, test)], study.random_state), "resampled", "the test set")
    fits = replace(study, data=joined).fit(plan, [metric])
    scores = {n: score_folds(metric, joined.target, f).mean for n, f in fits.records.items()}
    warnings = [f"{name} failed on the test set: {error}" for name, error in fits.failures.items()]
    if dropped := joined.given_rows - joined.rows:
        warnings.append(f"Left out {dropped:,} rows of the test set: they have no target.")
    return HeldOut(scores, len(test), fits.counts, tuple(warnings))


def _stacked(X: Any, more: Any) -> Any:
    if hasattr(X, "columns") and list(X.columns) != list(more.columns):
        raise ValueError("their columns differ")
    if sparse.issparse(X):
        return sparse.vstack([X, more], format="csr")
    if hasattr(X, "iloc"):
        import pandas as pd

        return pd.concat([X, more], ignore_index=True)
    if type(X).__module__.startswith("polars"):
        import polars as pl

        return pl.concat([X, more], how="vertical_relaxed" if hasattr(X, "columns") else "vertical")
    return [*X, *more] if isinstance(X, list) else np.concatenate([X, more])
