"""What every diagnosis that fits models starts from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from nofluke.diagnosis.dependence import Dependence
from nofluke.errors import InputError, require_share
from nofluke.fitting.dataset import Dataset, prepare
from nofluke.fitting.models import Estimator, Models, name_models
from nofluke.fitting.run import Execution
from nofluke.fitting.store.versions import core_versions
from nofluke.inference.default_test import Design
from nofluke.metrics.catalogue import choose_metric
from nofluke.metrics.metric import Metric, Scoring
from nofluke.splitting.choice import CrossValidation, make_plan
from nofluke.splitting.plan import Plan

# A curve fits each split several times, so larger tables get fewer repeats.
_ROWS_OF_FEWER_REPEATS = (2_000, 30_000)


@dataclass(frozen=True, eq=False)
class Study:
    """Named models, checked data, a metric with the `reason` for it, and splits."""

    models: Mapping[str, Estimator]
    data: Dataset
    metric: Metric
    reason: str
    plan: Plan
    execution: Execution
    gap: int
    alpha: float
    seed: int

    @cached_property
    def design(self) -> Design:
        return Design(self.data, self.plan)

    @property
    def dependence(self) -> Dependence:
        return Dependence(self.data.groups, self.data.time, self.gap)

    @property
    def facts(self) -> tuple[tuple[str, str], ...]:
        """The method, for a report."""
        positive = self.data.target.positive_label
        versions = ", ".join(f"{name} {version}" for name, version in core_versions().items())
        return (
            ("Rows", f"{self.data.rows:,}"),
            ("Metric", self.metric.name + (f", because {self.reason}" if self.reason else "")),
            *([] if positive is None else [("Positive class", str(positive))]),
            ("Splits", self.plan.description),
            ("Seed", str(self.seed)),
            ("Versions", versions),
        )


def is_several(model: Estimator | Models) -> bool:
    return isinstance(model, Mapping | list | tuple)


def begin(
    model: Estimator | Models,
    X: object,
    y: object,
    *,
    scoring: Scoring,
    cv: CrossValidation,
    repeats: int | None,
    groups: object,
    time: object,
    gap: int,
    pos_label: object,
    alpha: float,
    random_state: int,
    execution: Execution,
) -> Study:
    """Check everything that can be checked before a fit."""
    require_share("alpha", alpha)
    models = name_models(model if isinstance(model, Mapping | list | tuple) else [model])  # type: ignore[list-item]
    if not models:
        raise InputError("There is no model to study. Pass one, or a dict of several.")
    data = prepare(
        X, y, models=models.values(), scoring=scoring, groups=groups, time=time, pos_label=pos_label
    )
    metric, reason = choose_metric(scoring, data.target, models.values(), timed=time is not None)
    if repeats is None and isinstance(cv, int | None) and time is None:
        repeats = 1 + sum(data.rows < rows for rows in _ROWS_OF_FEWER_REPEATS)
    plan = make_plan(data, cv, repeats=repeats, gap=gap, random_state=random_state)
    return Study(models, data, metric, reason, plan, execution, gap, alpha, random_state)
