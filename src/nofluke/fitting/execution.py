"""The options that say where fits run and are kept."""

import os
from dataclasses import dataclass
from numbers import Integral

from joblib import cpu_count

from nofluke.errors import InputError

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
        if not isinstance(jobs, Integral) or jobs == 0:
            raise InputError(f"n_jobs must be 1 or more, or -1 for every core; got {jobs!r}.")
        return int(jobs if jobs > 0 else max(1, cpu_count() + 1 + jobs))
