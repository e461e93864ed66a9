"""Everything that a comparison was asked to do, so that it can be asked again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sklearn.model_selection import TimeSeriesSplit

from nofluke.errors import InputError
from nofluke.fitting.dataset import Dataset
from nofluke.fitting.models import Estimator
from nofluke.fitting.run import Execution, Fits, run_fits
from nofluke.inference.evaluation import Evaluation, evaluate
from nofluke.inference.paired_tests import PairedTest
from nofluke.metrics.catalogue import choose_metric
from nofluke.metrics.metric import Metric, Scoring
from nofluke.splitting.choice import CrossValidation, with_model_seed
from nofluke.splitting.plan import Plan


@dataclass(frozen=True, kw_only=True, eq=False)
class Study:
    models: Mapping[str, Estimator]
    data: Dataset
    test: PairedTest
    cv: CrossValidation
    repeats: int | None
    gap: int
    random_state: int
    model_seed: int | None = None
    execution: Execution = field(default_factory=Execution)

    def __post_init__(self) -> None:
        if isinstance(self.cv, Iterator):
            object.__setattr__(self, "cv", list(self.cv))

    def metric(self, scoring: Scoring) -> tuple[Metric, str]:
        timed = self.data.time is not None or isinstance(self.cv, TimeSeriesSplit)
        return choose_metric(scoring, self.data.target, self.models.values(), timed=timed)

    def plan(self, seed_offset: int = 0) -> Plan:
        seed = self.random_state + seed_offset if seed_offset else self.random_state
        plan = self.test.plan(self.data, self.cv, self.repeats, self.gap, seed)
        return plan if self.model_seed is None else with_model_seed(plan, self.model_seed)

    def fit(self, plan: Plan, metrics: Sequence[Metric]) -> Fits:
        probes: dict[str, Any] = {}
        for metric in metrics:
            if probes.keys() & metric.probes.keys():
                raise InputError("Only one metric may be a function of (estimator, X, y).")
            probes |= metric.probes
        return run_fits(self.models, self.data, plan.splits, self.execution, probes=probes)

    def evaluate(self, plan: Plan, fits: Fits, metric: Metric) -> Evaluation:
        return evaluate(self.models, self.data, plan, fits, metric)


def require_finished(failures: Mapping[str, str], *names: str) -> None:
    """Asking about a model that failed gets its error."""
    for name in failures.keys() & names:
        raise InputError(f"The model {name!r} failed: {failures[name]}")
