"""Fit every model on every split, wherever the caller wants it done, and never twice."""

import contextlib
import multiprocessing
import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from joblib import cpu_count

from nofluke.core.prediction import Prediction
from nofluke.errors import InputError
from nofluke.fitting.dataset import Dataset
from nofluke.fitting.executors.cluster import run_on_cluster
from nofluke.fitting.executors.job_queue import JobQueue
from nofluke.fitting.executors.processes import (
    CannotSendError,
    Outcomes,
    run_here,
    run_in_processes,
)
from nofluke.fitting.fit import Failure, Job, Work
from nofluke.fitting.models import Estimator, Steps, steps_of
from nofluke.fitting.notices import brief, summarise_notices
from nofluke.fitting.progress import progress_bar
from nofluke.fitting.store.cache import Ledger
from nofluke.fitting.store.fingerprint import fingerprint
from nofluke.metrics.metric import Probe
from nofluke.splitting.plan import Split

StorePath = str | os.PathLike[str] | None


@dataclass(frozen=True, kw_only=True)
class Execution:
    """Where fits run and are kept. None of it changes a number."""

    n_jobs: int | None = -1
    store: StorePath = None
    scheduler: object = None
    progress: bool | None = None

    @property
    def workers(self) -> int:
        """As in scikit-learn: None is 1, -1 is every core, and -2 is all but one."""
        jobs = 1 if self.n_jobs is None else self.n_jobs
        if not isinstance(jobs, int | np.integer) or jobs == 0:
            raise InputError(f"n_jobs must be 1 or more, or -1 for every core; got {jobs!r}.")
        return int(jobs if jobs > 0 else max(1, cpu_count() + 1 + jobs))


@dataclass(frozen=True)
class FitCounts:
    """Fits that were run now, and fits that came from the store."""

    run: int = 0
    reused: int = 0

    def __add__(self, other: "FitCounts") -> "FitCounts":
        return FitCounts(self.run + other.run, self.reused + other.reused)


@dataclass(frozen=True, eq=False)
class Fits:
    """One record a split for each model that finished, and the error of each that did not."""

    records: Mapping[str, Sequence[Prediction]]
    failures: Mapping[str, str]
    counts: FitCounts
    warnings: tuple[str, ...]

    def require_all(self) -> "Fits":
        """For analyses that mean nothing unless every model finished."""
        for name, message in self.failures.items():
            raise InputError(f"The model {name!r} failed: {message}")
        return self


def run_fits(
    models: Mapping[str, Estimator],
    data: Dataset,
    splits: Sequence[Split],
    execution: Execution,
    *,
    training: bool = False,
    probes: Mapping[str, Probe] | None = None,
) -> Fits:
    """Fit copies of `models`.

    `training` also records predictions on training rows. Each of `probes` is called as
    ``probe(fitted, X_test, y_test)``, and its numbers are kept in the record.
    """
    steps = {name: steps_of(model) for name, model in models.items()}
    leads = _shared_leads(steps)
    work = Work(data.X, data.target, steps, leads, training, dict(probes or {}), data.groups)
    jobs = [Job(name, i, split, i == 0) for i, split in enumerate(splits) for name in models]
    ledger = Ledger(execution.store, work)
    done = {job: record for job in jobs if (record := ledger.load(job)) is not None}
    reused, warnings, failures = len(done), _already_fitted(steps), dict[str, str]()
    with progress_bar(len(jobs) - reused, execution.progress) as advance:

        def work_through(how: Execution) -> None:
            queue = JobQueue(_batches(work, [job for job in jobs if job not in done]))
            with contextlib.closing(_outcomes(work, queue, how)) as outcomes:
                for job, outcome in outcomes:
                    if isinstance(outcome, Failure):
                        failures.setdefault(job.model, brief(outcome.message))
                        queue.drop(job.model)
                    else:
                        done[job] = outcome
                        ledger.save(job, outcome)
                    advance()

        try:
            work_through(execution)
        except CannotSendError as error:
            warnings.append(
                "Used one core, because the data or a model cannot be sent to another process: "
                + brief(str(error))
            )
            work_through(Execution(n_jobs=1))
    records = {
        name: [done[job] for job in jobs if job.model == name]
        for name in models
        if name not in failures
    }
    return Fits(
        records,
        {name: failures[name] for name in models if name in failures},
        FitCounts(len(done) - reused, reused),
        (*warnings, *ledger.warnings, *summarise_notices(records)),
    )


def _outcomes(work: Work, queue: JobQueue, how: Execution) -> Outcomes:
    workers = how.workers
    if len(queue) and how.scheduler is not None:
        return run_on_cluster(work, queue, how.scheduler)
    # A daemon, such as a Dask worker, may not start processes.
    if not len(queue) or how.n_jobs in (1, None) or multiprocessing.current_process().daemon:
        return run_here(work, queue)
    return run_in_processes(work, queue, workers)


def _already_fitted(models: Mapping[str, Steps]) -> list[str]:
    return [
        f"{name} is frozen, so it is never refitted. If it was trained on any of these rows, its "
        "score is too high; judge trained models on new rows with compare_predictions."
        for name, steps in models.items()
        if type(steps[-1][1]).__name__ == "FrozenEstimator"
    ]


def _shared_leads(models: Mapping[str, Steps]) -> dict[str, tuple[str, ...]]:
    leads: dict[str, list[str]] = {name: [] for name in models}
    for name, steps in models.items() if len(models) > 1 else ():
        key: str | None = ""
        for _, step in steps[:-1]:
            if (key := fingerprint((key, step))) is None:
                break
            leads[name].append(key)
    users = Counter(key for keys in leads.values() for key in keys)
    return {name: tuple(key for key in keys if users[key] > 1) for name, keys in leads.items()}


def _batches(work: Work, jobs: Sequence[Job]) -> list[list[Job]]:
    batches = defaultdict(list)
    for job in jobs:
        batches[job.number, work.shared[job.model][:1] or job.model].append(job)
    return list(batches.values())
