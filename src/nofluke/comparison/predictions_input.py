"""Labels, scores or probabilities that a user brings, as the records that metrics read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nofluke.core.prediction import Prediction
from nofluke.core.target import Target, as_column, describe_target, missing
from nofluke.errors import InputError, listing
from nofluke.metrics.catalogue import METRICS, scores_classes
from nofluke.metrics.metric import Metric, Scoring
from nofluke.stats.arrays import Bools, Floats, Ints
from nofluke.tables.frames import as_series

_FEWEST_ROWS = 5
_MOST_PLAIN_CLASSES = 10
_ROUNDING = 0.02
Outputs = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """The rows that have a target and every model's output. `groups` are codes from 0."""

    target: Target
    outputs: Outputs
    groups: Ints | None
    notes: tuple[str, ...]

    @property
    def units(self) -> Ints:
        return np.arange(len(self.target.values)) if self.groups is None else self.groups

    def gives_scores(self, name: str) -> bool:
        """Whether a classifier's output is more than its labels."""
        output = self.outputs[name]
        if self.target.is_regression or output.dtype.kind not in "iuf":
            return False
        if output.ndim == 2:
            return True
        return self.target.task == "binary" and (
            len(np.unique(output)) > 2 or not _is_whole(output)
        )


def read_rows(
    predictions: Any, y: Any, groups: Any, scoring: Scoring, pos_label: object
) -> ScoredRows:
    """Check the inputs against each other, and leave out the rows with anything missing."""
    if hasattr(predictions, "get_columns"):
        predictions = {column.name: column for column in predictions.get_columns()}
    given = list(predictions.items()) if hasattr(predictions, "items") else []
    outputs = {str(name): _output(values, str(name)) for name, values in given}
    if len(outputs) < max(len(given), 2):
        raise InputError(
            "Give the predictions of at least two models, under different names: a mapping from "
            "name to predictions, or a table with a column a model."
        )
    labels = as_column(y, "y")
    units = None if groups is None else as_column(groups, "groups")
    absent = {"a target": missing(labels)}
    for name, values in [*outputs.items(), *([] if units is None else [("groups", units)])]:
        if len(values) != len(labels):
            raise InputError(
                f"y has {len(labels):,} rows but {name!r} has {len(values):,}. Pass one value "
                "for each row."
            )
        what = "a group" if values is units else f"a prediction from {name!r}"
        absent[what] = _missing_rows(values)
    kept = ~np.any(list(absent.values()), axis=0)
    lacks = ", ".join(f"{rows.sum():,} lack {what}" for what, rows in absent.items() if rows.any())
    if kept.sum() < _FEWEST_ROWS:
        raise InputError(
            f"Too few rows: {kept.sum()} are complete, and at least {_FEWEST_ROWS} are needed. "
            + (f"Fill in what is missing: {lacks}." if lacks else "Collect more rows.")
        )
    notes = [f"Left out {(~kept).sum():,} of {len(kept):,} rows: {lacks}."] if lacks else []
    notes += _misaligned(y, given)
    outputs = {name: _typed(output[kept], name) for name, output in outputs.items()}
    target = _target(labels[kept], outputs, scoring, pos_label, notes)
    codes = None if units is None else _group_codes(units[kept])
    return ScoredRows(target, outputs, codes, tuple(notes))


def _output(values: Any, name: str) -> NDArray[Any]:
    if hasattr(values, "predict"):
        raise InputError(f"{name!r} is a model. Pass its predictions, or use nofluke.compare.")
    try:
        array = np.asarray(values)
        if array.ndim == 2 and array.shape[1] > 1:
            return array.astype(float)
    except (TypeError, ValueError):
        raise InputError(f"{name!r} must hold one value a row, or one number a class.") from None
    return as_column(values, f"The predictions of {name!r}")


def _missing_rows(values: NDArray[Any]) -> Bools:
    return missing(values) if values.ndim == 1 else np.asarray(np.isnan(values).any(axis=1))


def _typed(output: NDArray[Any], name: str) -> NDArray[Any]:
    if output.dtype.kind == "O":
        output = as_series(output, name).to_numpy()
    if output.dtype.kind == "f" and np.isinf(output).any():
        raise InputError(f"The predictions of {name!r} hold infinite values. Correct them.")
    return output


def _misaligned(y: Any, given: list[tuple[Any, Any]]) -> list[str]:
    names = [
        name
        for name, values in given
        if hasattr(values, "iloc") and hasattr(y, "iloc")
        if not y.index.equals(values.index) and y.index.isin(values.index).all()
    ]
    return [
        f"y and {listing(names)} have the same index in a different order, and rows are paired "
        "by position. If that is wrong, sort them alike first."
    ] * bool(names)


def _group_codes(groups: NDArray[Any]) -> Ints:
    distinct, codes = np.unique(as_series(groups).to_numpy(), return_inverse=True)
    if len(distinct) < 2:
        raise InputError("All rows are in one group. Leave groups out, or give at least two.")
    return codes


def _is_whole(values: NDArray[Any]) -> bool:
    return values.dtype.kind != "f" or bool((values == np.round(values)).all())


def _target(
    labels: NDArray[Any], outputs: Outputs, scoring: Scoring, pos_label: object, notes: list[str]
) -> Target:
    """Whole numbers may be classes or amounts, and what the models predict tells which."""
    classify = scores_classes(scoring)
    target = describe_target(labels, classify=classify, pos_label=pos_label)
    numeric = target.labels.dtype.kind in "iuf"
    if classify is not None or not numeric or target.task == "binary":
        return target
    matrices = any(output.ndim == 2 for output in outputs.values())
    classify = _is_whole(target.labels) and all(
        output.ndim == 2 or _is_whole(output) for output in outputs.values()
    )
    if classify and not matrices and target.is_regression:
        distinct = len(np.unique(target.labels))
        classify = distinct <= max(len(labels) / 3, _MOST_PLAIN_CLASSES)
        taken, other = ("classes", "r2") if classify else ("amounts", "accuracy")
        notes.append(
            f"Took the target's {distinct:,} whole numbers for {taken}. If that is wrong, choose "
            f"a metric such as {other}."
        )
    return describe_target(labels, classify=classify)


@dataclass(frozen=True, eq=False)
class Records:
    """`target` also lists classes that were only predicted. `reading` says how scores were read."""

    target: Target
    by_model: Mapping[str, Prediction]
    reading: str
    notes: tuple[str, ...]


def to_records(tested: ScoredRows, metric: Metric, positive_given: bool) -> Records:
    """One record a model, or a refusal if the metric cannot score what the model gave."""
    target, rows = tested.target, np.arange(len(tested.target.values))
    if metric.needs == "model":
        raise InputError(f"{metric.name} needs the model. Pass a function of (y_true, y_pred).")
    if target.is_regression:
        amounts = {name: _amounts(output, name) for name, output in tested.outputs.items()}
        return Records(target, {n: Prediction(rows, a) for n, a in amounts.items()}, "", ())
    scored = {n: o.astype(float) for n, o in tested.outputs.items() if tested.gives_scores(n)}
    labelled = {n: o for n, o in tested.outputs.items() if n not in scored}
    if labelled and metric.needs != "labels":
        raise InputError(
            f"{metric.name} needs scores or probabilities, but {listing(labelled)} gave labels. "
            "Pass those, or choose a metric of labels, such as balanced_accuracy."
        )
    columns = {name: output for name, output in scored.items() if output.ndim == 1}
    side, notes = _class_scored(target, columns, positive_given)
    records = {n: _from_scores(target, o, side, metric, n) for n, o in scored.items()}
    classes = target.classes.tolist()
    for name, output in labelled.items():
        records[name] = Prediction(rows, _label_codes(target, output, name, classes))
    if extra := classes[len(target.classes) :]:
        notes.append(f"No row is truly {listing(extra, 5)}, so predicting that counts as wrong.")
        target = replace(target, classes=np.array(classes))
    reading = f"Scores are for the class {target.label(side)!r}." if columns else ""
    if columns and metric.needs == "labels":
        reading += " A probability above 0.5, or a decision value above 0, predicts it."
    return Records(target, {n: records[n] for n in tested.outputs}, reading, tuple(notes))


def _amounts(output: NDArray[Any], name: str) -> Floats:
    if output.ndim != 1 or output.dtype.kind not in "iuf":
        raise InputError(f"The target is an amount, so {name!r} must hold one number a row.")
    return output.astype(float)


def _label_codes(target: Target, output: NDArray[Any], name: str, classes: list[Any]) -> Ints:
    """Positions in `classes`, which grows by any label that is predicted but never true."""
    predicted, true = output.tolist(), target.classes.tolist()
    code = {label: n for n, label in enumerate(classes)}
    code |= {str(label): n for n, label in enumerate(classes)}
    code |= {label: code[str(label)] for label in set(predicted) if str(label) in code}
    strange = [label for label in dict.fromkeys(predicted) if label not in code]
    if strange and not _is_whole(output):
        raise InputError(
            f"{name!r} holds one score a row, which needs two classes, but the target has "
            f"{listing(true)}. Correct the target, or give labels or a column for each class."
        )
    folded = {str(label).strip().casefold() for label in true}
    if strange and (
        target.task == "binary"
        or any(str(label).strip().casefold() in folded for label in strange)
        or isinstance(strange[0], str) != isinstance(true[0], str)
        or 2 * sum(label not in code for label in predicted) > len(predicted)
    ):
        raise InputError(
            f"{name!r} holds {listing(strange, 3)}, but the classes are {listing(true)}. Predict "
            "the target's own labels, or leave it out (--models, --drop)."
        )
    for label in strange:
        code[label] = len(classes)
        classes.append(label)
    return np.array([code[label] for label in predicted])


def _class_scored(
    target: Target, columns: Mapping[str, Floats], positive_given: bool
) -> tuple[int, list[str]]:
    """Which of two classes a single column scores. Guessing wrong would turn every verdict."""
    if not columns or target.positive is None:
        return 1, []
    side = target.positive if positive_given else 1
    rows, judge = np.arange(len(target.values)), replace(target, positive=side)
    areas = {
        name: METRICS["roc_auc"].score(judge, Prediction(rows, rows, None, np.c_[column, column]))
        for name, column in columns.items()
    }
    notes = []
    if not positive_given and max(areas.values()) < 0.5:
        side, areas = 0, {name: 1 - area for name, area in areas.items()}
        notes.append(
            f"Took the scores to be for the class {target.label(0)!r}, since they rise with it. "
            "To say so yourself, give --pos-label (pos_label)."
        )
    # Two standard errors of the AUC of a useless model.
    chance = 2 * np.sqrt((len(rows) + 1) / (12 * target.counts.prod(dtype=float)))
    backwards = [name for name, area in areas.items() if area < 0.5 - chance]
    if len(backwards) == len(areas) and positive_given:
        raise InputError(
            f"The scores of {listing(backwards)} fall as {target.label(side)!r} gets more likely, "
            "so they seem to be for the other class. Pass the scores of the positive class, or "
            "both columns of predict_proba."
        )
    if backwards:
        notes.append(
            f"The scores of {listing(backwards)} rank {target.label(side)!r} worse than chance. "
            f"They may be for {target.label(1 - side)!r}; if so, the verdicts are wrong."
        )
    return side, notes


def _from_scores(
    target: Target, scores: Floats, side: int, metric: Metric, name: str
) -> Prediction:
    rows, classes = np.arange(len(scores)), len(target.classes)
    are_shares = bool(((scores >= 0) & (scores <= 1)).all())
    if scores.ndim == 1:
        if metric.needs == "labels" and not (are_shares or scores.min() < 0 < scores.max()):
            raise InputError(
                f"{metric.name} needs labels, and the scores of {name!r} ({scores.min():g} to "
                f"{scores.max():g}) have no natural threshold. Pass labels or probabilities, "
                "choose roc_auc, or leave it out (--models, --drop)."
            )
        order = slice(None, None, 1 if side else -1)
        # 1 - p would round the smallest probabilities into ties, so ranking uses -p.
        decisions = np.c_[-scores, scores][:, order]
        shares = np.c_[1 - scores, scores][:, order]
    elif scores.shape[1] == classes:
        are_shares &= bool(np.allclose(scores.sum(axis=1), 1, atol=_ROUNDING))
        shares = decisions = scores
        if classes == 2 and not are_shares:
            decisions = scores - scores[:, ::-1]
    else:
        raise InputError(
            f"{name!r} has {scores.shape[1]} columns, but y has {classes} classes. "
            "Give a column for each class of y, in sorted order, or give labels."
        )
    if are_shares:
        return Prediction(rows, shares.argmax(axis=1), shares, decisions)
    if metric.needs == "probabilities":
        raise InputError(
            f"{metric.name} needs probabilities, which {name!r} does not hold. Pass the output of "
            "predict_proba, or choose roc_auc."
        )
    return Prediction(rows, decisions.argmax(axis=1), None, decisions)
