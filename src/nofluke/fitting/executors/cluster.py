"""Run fits on a Dask cluster."""

import contextlib
import itertools
import time
import uuid
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from nofluke.core.prediction import Prediction
from nofluke.errors import InputError, NoflukeError
from nofluke.fitting.executors.job_queue import JobQueue
from nofluke.fitting.executors.processes import CRASHED, Outcomes
from nofluke.fitting.executors.transport import Parcel, pack
from nofluke.fitting.fit import Failure, Fitter, Job, Work
from nofluke.fitting.isolation import isolated
from nofluke.fitting.store.versions import core_versions

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 60
_POLL_SECONDS = 0.01
_TICKS_A_ROLL_CALL = 200
_NO_WORKERS = (
    "The cluster has lost all its workers. Start some and run again; a store keeps the "
    "finished fits."
)
# Dask blames every task on a worker that dies, so few are handed out at a time.
_QUEUED_A_WORKER = 2


def run_on_cluster(work: Work, queue: JobQueue, scheduler: Any) -> Outcomes:
    """`scheduler` is an address or a `distributed.Client`, which is left open."""
    try:
        parcel = pack(work)
    except Exception as error:
        raise InputError(
            f"The data or a model cannot be sent to the cluster: {error}. Run without a scheduler."
        ) from error
    with _connection(scheduler) as client:
        run = _Run(client, parcel)
        try:
            yield from run.work_through(queue)
        except (OSError, CancelledError) as error:
            raise NoflukeError(
                f"Lost the scheduler: {error}. Run again when it is back; a store keeps the "
                "finished fits."
            ) from error
        finally:
            run.cancel()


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
    try:
        found = client.run(core_versions)
    except Exception as error:
        raise InputError(
            f"A worker cannot run nofluke: {error}. Install the same nofluke on every worker."
        ) from error
    for worker, versions in found.items():
        for name, version in core_versions().items():
            if versions[name] != version:
                raise InputError(
                    f"The worker {worker} has {name} {versions[name]}, but this machine has "
                    f"{version}, so their numbers could differ. Install the same versions."
                )


class _Run:
    def __init__(self, client: Any, parcel: Parcel) -> None:
        self._client = client
        # A task and not scattered data, so that the scheduler can remake it if its workers die.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self._parcel = client.submit(Parcel, parcel.pickled, parcel.arrays, key=_key("data"))
        self._running: dict[Any, Sequence[Job]] = {}

    def work_through(self, queue: JobQueue) -> Outcomes:
        from distributed import KilledWorker

        waiting, suspects = queue.batches()[::-1], list[Job]()
        while waiting or self._running:
            room = _QUEUED_A_WORKER * max(1, len(self._client.nthreads()))
            while waiting and not suspects and len(self._running) < room:
                self._submit([job for job in waiting.pop() if not queue.is_dropped(job)])
            future = self._next_finished()
            jobs = self._running.pop(future)
            try:
                yield from zip(jobs, _result(future), strict=True)
            except KilledWorker:
                suspects += jobs
            if not self._running:
                yield from self._one_at_a_time(suspects, queue)
                suspects = []

    def _next_finished(self) -> Any:
        """Dask's own `wait` needs a default client, and never notices an empty cluster."""
        last_seen = time.monotonic()
        for tick in itertools.count(1):
            for future in self._running:
                if future.done():
                    return future
            time.sleep(_POLL_SECONDS)
            if tick % _TICKS_A_ROLL_CALL == 0 and self._client.nthreads():
                last_seen = time.monotonic()
            if time.monotonic() - last_seen > _WORKER_SECONDS:
                break
        raise NoflukeError(_NO_WORKERS)

    def _one_at_a_time(self, suspects: Sequence[Job], queue: JobQueue) -> Outcomes:
        """With nothing else running, a dead worker points at one fit."""
        from distributed import KilledWorker

        for job in suspects:
            if not queue.is_dropped(job):
                self._submit([job])
                future = self._next_finished()
                try:
                    yield job, _result(future)[0]
                except KilledWorker:
                    yield job, Failure(CRASHED)
                del self._running[future]

    def _submit(self, jobs: Sequence[Job]) -> None:
        future = self._client.submit(_run_batch, self._parcel, _Batch(jobs), key=_key("fit"))
        self._running[future] = jobs

    def cancel(self) -> None:
        with contextlib.suppress(Exception):
            self._client.cancel([*self._running, self._parcel])


class _Batch:
    """Dask takes lists and dataclasses apart to look for its own objects, and leaves this whole."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self.jobs = jobs


def _key(kind: str) -> str:
    return f"nofluke-{kind}-{uuid.uuid4().hex}"


def _result(future: Any, patience: float = _WORKER_SECONDS) -> list[Prediction | Failure]:
    """A finished result can die with its worker, and then waits for another to remake it."""
    from distributed import KilledWorker

    try:
        outcomes: list[Prediction | Failure] = future.result(timeout=patience)
    except TimeoutError:
        if not future.client.nthreads():
            raise NoflukeError(_NO_WORKERS) from None
        return _result(future, 2 * patience)
    except KilledWorker:
        raise
    except Exception as error:
        raise NoflukeError(
            f"The cluster could not run a fit: {error}. Check the scheduler and the workers' "
            "packages, then run again; a store keeps the finished fits."
        ) from error
    return outcomes


def _run_batch(parcel: Parcel, batch: _Batch) -> list[Prediction | Failure]:
    fitter = Fitter(parcel.open())
    with isolated():
        return [fitter.run(job) for job in batch.jobs]
