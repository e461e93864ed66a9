"""The fits still to run, in batches that share a split and leading steps."""

from collections import deque
from collections.abc import Iterable

from nofluke.fitting.fit import Job


class JobQueue:
    """Keeps a worker on its batch, so that it can reuse the leading steps that it fitted."""

    def __init__(self, batches: Iterable[Iterable[Job]]) -> None:
        self._waiting = deque(deque(batch) for batch in batches)
        self._taken: dict[int, deque[Job]] = {}
        self._dropped: set[str] = set()

    def __len__(self) -> int:
        return sum(map(len, (*self._waiting, *self._taken.values())))

    def drop(self, model: str) -> None:
        """Skip the remaining fits of a model that has failed."""
        self._dropped.add(model)

    def is_dropped(self, job: Job) -> bool:
        return job.model in self._dropped

    def batches(self) -> list[list[Job]]:
        return [list(batch) for batch in self._waiting]

    def next_job(self, worker: int = 0) -> Job | None:
        """When no batch is waiting, an idle worker helps with the longest one."""
        while True:
            if not self._taken.get(worker) and self._waiting:
                self._taken[worker] = self._waiting.popleft()
            batch = self._taken.get(worker) or max(self._taken.values(), key=len, default=None)
            if not batch:
                return None
            if not self.is_dropped(job := batch.popleft()):
                return job
