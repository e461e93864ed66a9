"""Run fits on a Dask cluster."""

import contextlib
import time
import uuid
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from nofluke.core.prediction import Prediction
from nofluke.errors import InputError, NoflukeError
from nofluke.fitting.executors.job_queue import CRASHED, JobQueue, Outcomes
from nofluke.fitting.executors.transport import PackedWork, pack
from nofluke.fitting.fit import Failure, Fitter, Job, Work
from nofluke.fitting.isolation import isolated
from nofluke.fitting.store.versions import core_versions

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 60
_POLLS_PER_SECOND = 100
_NO_WORKERS = (
    "The cluster has lost all its workers. Start some and run again; a store keeps the "
    "finished fits."
)
# Dask blames every task on a worker that dies, so few are handed out at a time.
_TASKS_PER_WORKER = 2


def run_on_cluster(work: Work, queue: JobQueue, scheduler: Any) -> Outcomes:
    """`scheduler` is an address or a `distributed.Client`, which is left open."""
    try:
        packed = pack(work)
    except Exception as error:
        raise InputError(
            f"The data or a model cannot be sent to the cluster: {error}. Run without a scheduler."
        ) from error
    try:
        with _connection(scheduler) as client:
            tasks = _ClusterTasks(client, packed)
            try:
                yield from tasks.run_jobs(queue)
            finally:
                tasks.cancel()
    except (OSError, CancelledError) as error:
        raise NoflukeError(
            f"Lost the scheduler: {error}. Run again when it is back; a store keeps the "
            "finished fits."
        ) from error


@contextlib.contextmanager
def _connection(scheduler: Any) -> Iterator[Any]:
    try:
        import distributed
    except ImportError:
        raise InputError(
            "A scheduler needs Dask. Install nofluke with its 'cluster' extra."
        ) from None
    with contextlib.ExitStack() as stack:
        client = scheduler
        try:
            if not isinstance(scheduler, distributed.Client):
                client = distributed.Client(
                    scheduler, timeout=_CONNECT_SECONDS, set_as_default=False
                )
                stack.callback(client.close)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {scheduler}. Check the address, such as "
                "tcp://127.0.0.1:8786, and that 'dask scheduler' is running there."
            ) from error
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The scheduler has had no worker for {_WORKER_SECONDS} seconds. Start one with "
                "'dask worker ADDRESS'."
            ) from None
        _require_same_versions(client)
        yield client


def _require_same_versions(client: Any) -> None:
    for worker, versions in client.run(core_versions, on_error="return").items():
        if isinstance(versions, OSError):
            # The worker has just left, and the others can do its share.
            continue
        if isinstance(versions, Exception):
            raise InputError(
                f"A worker cannot run nofluke: {versions}. Install the same nofluke on every "
                "worker."
            ) from versions
        for name, version in core_versions().items():
            if versions[name] != version:
                raise InputError(
                    f"The worker {worker} has {name} {versions[name]}, but this machine has "
                    f"{version}, so their numbers could differ. Install the same versions."
                )


class _ClusterTasks:
    """The Dask tasks of one run: one that holds the work, and one for each batch of fits."""

    def __init__(self, client: Any, packed: PackedWork) -> None:
        self._client, self._packed = client, packed
        self._work = self._submit_work()
        self._running: dict[Any, Sequence[Job]] = {}

    def run_jobs(self, queue: JobQueue) -> Outcomes:
        waiting, crashed = queue.batches()[::-1], list[Job]()
        while waiting or self._running:
            most_tasks = _TASKS_PER_WORKER * max(1, len(self._client.nthreads()))
            while waiting and not crashed and len(self._running) < most_tasks:
                self._submit([job for job in waiting.pop() if not queue.is_dropped(job)])
            jobs, future = self._next_finished()
            if (outcomes := _fetch(future)) is None:
                crashed += jobs
            else:
                yield from zip(jobs, outcomes, strict=True)
            if crashed and not self._running:
                yield from self._retry_alone(crashed, queue)
                crashed = []

    def _retry_alone(self, jobs: Sequence[Job], queue: JobQueue) -> Outcomes:
        """With nothing else running, a dead worker shows which fit killed it."""
        # Dask may have blamed the task that holds the work, and would then fail every fit.
        self._work = self._submit_work()
        for job in jobs:
            if not queue.is_dropped(job):
                self._submit([job])
                _, future = self._next_finished()
                outcomes = _fetch(future)
                yield job, CRASHED if outcomes is None else outcomes[0]

    def _submit_work(self) -> Any:
        """A task and not scattered data, so that the scheduler can remake it if its workers die."""
        pickled, arrays = self._packed.pickled, self._packed.arrays
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(PackedWork, pickled, arrays, key=_key("data"))

    def _submit(self, jobs: Sequence[Job]) -> None:
        future = self._client.submit(_run_batch, self._work, _Batch(jobs), key=_key("fit"))
        self._running[future] = jobs

    def _next_finished(self) -> tuple[Sequence[Job], Any]:
        """Dask's own `wait` needs a default client, and never notices an empty cluster."""
        seconds_empty = 0
        while seconds_empty < _WORKER_SECONDS:
            for _ in range(_POLLS_PER_SECOND):
                for future in self._running:
                    if future.done():
                        return self._running.pop(future), future
                time.sleep(1 / _POLLS_PER_SECOND)
            # Counted and not clocked, so that a suspended caller does not blame the cluster.
            seconds_empty = 0 if self._client.nthreads() else seconds_empty + 1
        raise NoflukeError(_NO_WORKERS)

    def cancel(self) -> None:
        with contextlib.suppress(Exception):
            self._client.cancel([*self._running, self._work])


class _Batch:
    """Dask takes lists and dataclasses apart to look for its own objects, and leaves this whole."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self.jobs = jobs


def _key(kind: str) -> str:
    return f"nofluke-{kind}-{uuid.uuid4().hex}"


def _fetch(future: Any, timeout: float = _WORKER_SECONDS) -> list[Prediction | Failure] | None:
    """The outcomes of a finished batch, or None if Dask blames it for the death of workers."""
    from distributed import KilledWorker

    try:
        outcomes: list[Prediction | Failure] = future.result(timeout=timeout)
    except TimeoutError:
        # A finished result can be lost with its worker, and another must then compute it again.
        if not future.client.nthreads():
            raise NoflukeError(_NO_WORKERS) from None
        return _fetch(future, 2 * timeout)
    except KilledWorker:
        return None
    except Exception as error:
        raise NoflukeError(
            f"The cluster could not run a fit: {error}. Check the scheduler and the workers' "
            "packages, then run again; a store keeps the finished fits."
        ) from error
    return outcomes


def _run_batch(packed: PackedWork, batch: _Batch) -> list[Prediction | Failure]:
    fitter = Fitter(packed.unpack())
    with isolated():
        return [fitter.run(job) for job in batch.jobs]
