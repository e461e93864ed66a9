"""Which record in the store belongs to which fit."""

import hashlib
import os

from nofluke.core.prediction import Prediction
from nofluke.errors import InputError, listing
from nofluke.fitting.fit import Job, Work
from nofluke.fitting.models import wants_groups
from nofluke.fitting.store.fingerprint import fingerprint
from nofluke.fitting.store.folder import Store
from nofluke.fitting.store.versions import core_versions
from nofluke.splitting.plan import Split

# Raise this when a change to seeding or fitting would change a record.
_PROCEDURE = 1


class Ledger:
    """Loads and saves one run's fits. With no folder it does nothing."""

    def __init__(self, folder: str | os.PathLike[str] | None, work: Work) -> None:
        self.warnings: list[str] = []
        self._store = None if folder is None else Store(folder)
        self._can_write = True
        self._splits: dict[Split, str | None] = {}
        self._models = {} if folder is None else _model_keys(work)
        if unknown := [name for name, key in self._models.items() if key is None]:
            self.warnings.append(
                f"The fits of {listing(unknown)} are not stored: the model, scorer or data reads "
                "files or the environment, or holds an object that cannot be identified, so a "
                "stored fit could be stale. Pass such inputs as parameters."
            )

    def load(self, job: Job) -> Prediction | None:
        key = self._key(job)
        return self._store.load(key) if self._store and key else None

    def save(self, job: Job, record: Prediction) -> None:
        if self._store and self._can_write and (key := self._key(job)):
            try:
                self._store.save(key, record)
            except InputError as error:
                self._can_write = False
                self.warnings.append(
                    f"The store {self._store.folder} could not be written ({error.__cause__}). The "
                    "result is whole, but later fits were not kept. Free some space."
                )

    def _key(self, job: Job) -> str | None:
        if (model := self._models.get(job.model)) is None:
            return None
        split = job.split
        if split not in self._splits:
            self._splits[split] = fingerprint((split.train, split.test, split.seed))
        return hashlib.sha256(f"{model} {self._splits[split]} {job.measure}".encode()).hexdigest()


def _model_keys(work: Work) -> dict[str, str | None]:
    target = (work.target.labels, work.target.is_regression)
    setting = (_PROCEDURE, core_versions(), work.sklearn_config["transform_output"])
    shared = fingerprint((setting, work.X, target, work.training, work.probes))
    keys = {}
    for name, steps in work.models.items():
        groups = [work.groups] * wants_groups(steps[-1][1])
        keys[name] = shared and fingerprint((shared, steps, *groups))
    return keys
