"""Say where a score or the default test is known to be loose."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from nofluke.core.prediction import Prediction
from nofluke.inference.default_test import Design
from nofluke.inference.scores import Scores
from nofluke.metrics.metric import Metric

_FEW_UNITS = 20
_FEW_OF_A_CLASS = 20


def cautions(
    design: Design,
    metric: Metric,
    scores: Mapping[str, Scores],
    records: Mapping[str, Sequence[Prediction]],
    *,
    pooled: bool,
) -> list[str]:
    found = [*_about_the_sample(design, metric)]
    undefined = max(len(model.by_split) - len(model.defined) for model in scores.values())
    if undefined:
        found.append(
            f"{metric.name} is undefined on {undefined} of {len(design.plan.splits)} folds, which "
            "happens when a fold holds one class or one value. Those folds are left out."
        )
    if pooled:
        found.append(
            f"Some folds are too small or too uniform for {metric.name}, so the folds' predictions "
            "are scored together."
            + " That understates a ranking score."
            * (metric.needs == "ranking")
        )
    if metric.name == "precision" and not pooled:
        positive = design.data.target.positive
        found += [
            f"{name} predicted no positives in {empty} folds, whose precision counts as 0."
            for name in scores
            if (empty := sum(not (fold.predicted == positive).any() for fold in records[name]))
        ]
    return found


def _about_the_sample(design: Design, metric: Metric) -> Iterator[str]:
    data = design.data
    if design.plan.layout == "forward":
        yield (
            "In time order, the test takes periods that are not neighbours to be independent. A "
            "drift that outlasts a period makes it overconfident, so look at the scores by split."
        )
    elif design.effective_units < _FEW_UNITS:
        noun = "rows" if data.groups is None else "groups"
        worth = round(design.effective_units)
        uneven = f", so uneven that they count as {worth}" * (worth < 0.8 * design.units)
        yield (
            f"There are only {design.units} {noun}{uneven}. Intervals are wide and only "
            "approximate, and only a large difference can show."
        )
    if not data.target.is_regression and not metric.row_wise:
        rarest = int(np.argmin(data.target.counts))
        if (count := int(data.target.counts[rarest])) < _FEW_OF_A_CLASS:
            yield (
                f"{metric.name} rests on the {count} rows of class {data.target.label(rarest)!r}. "
                "With so few, intervals and p-values are only approximate."
            )
