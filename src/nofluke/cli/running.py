"""The flags that every command which fits models shares."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cyclopts import Parameter


@Parameter(name="*", group="Running")
@dataclass(frozen=True, kw_only=True)
class Running:
    """How fits are run.

    Parameters
    ----------
    seed
        Seed of the splits and the models.
    jobs
        Fits to run at once; -1 uses every core.
    store
        Folder that keeps each fit, so that none is run twice.
    scheduler
        Address of a Dask scheduler to run the fits on.
    """

    seed: int = 0
    jobs: int = -1
    store: Path | None = None
    scheduler: str | None = None

    def arguments(self) -> dict[str, Any]:
        """The same choices under the library's names."""
        return {
            "random_state": self.seed,
            "n_jobs": self.jobs,
            "store": self.store,
            "scheduler": self.scheduler,
        }
