"""Which record in the store belongs to which fit."""

import hashlib
import os
from collections.abc import Mapping

from nofluke.core.notice import Notice
from nofluke.core.prediction import Prediction
from nofluke.errors import InputError, listing
from nofluke.fitting.fit import Job, Work
from nofluke.fitting.inner_groups import takes_groups
from nofluke.fitting.store.fingerprint import fingerprint, fingerprints
from nofluke.fitting.store.folder import Store
from nofluke.fitting.store.versions import core_versions
from nofluke.metrics.metric import Probe
from nofluke.splitting.plan import Split

# Raise this when a change to seeding or fitting would change a record.
_PROCEDURE = 1


class FitCache:
    """Loads and saves one run's fits. With no folder it does nothing."""

    def __init__(self, folder: str | os.PathLike[str] | None, work: Work) -> None:
        self.notices: list[Notice] = []
        self._store = None if folder is None else Store(folder)
        self._can_write = True
        self._splits: dict[Split, str | None] = {}
        self._models = {} if folder is None else _model_keys(work)
        if unknown := [name for name, keys in self._models.items() if not keys]:
            sentence = (
                f"The fits of {listing(unknown)} are not stored: the model, scorer or data reads "
                "files or the environment, or holds an object that cannot be identified, so a "
                "stored fit could be stale. Pass such inputs as parameters."
            )
            self.notices.append(Notice("not_stored", sentence))

    def load(self, job: Job) -> Prediction | None:
        found = (self._store.load(key) for key in self._keys(job)) if self._store else ()
        return next(filter(None, found), None)

    def save(self, job: Job, record: Prediction) -> None:
        if self._store and self._can_write and (keys := self._keys(job)):
            try:
                self._store.save(keys[0], record)
            except InputError as error:
                self._can_write = False
                sentence = (
                    f"The store {self._store.folder} could not be written ({error.__cause__}). The "
                    "result is whole, but later fits were not kept. Free some space."
                )
                self.notices.append(Notice("store_not_written", sentence))

    def _keys(self, job: Job) -> list[str]:
        if not (models := self._models.get(job.model)):
            return []
        split = job.split
        if split not in self._splits:
            self._splits[split] = fingerprint((split.train, split.test, split.seed))
        rest = f"{self._splits[split]} {job.measure}"
        return [hashlib.sha256(f"{model} {rest}".encode()).hexdigest() for model in models]


def _model_keys(work: Work) -> dict[str, list[str]]:
    """For each model, the keys under which a stored fit will do. It is saved under the first.

    The others are those of fits that hold more than this run needs: predictions on the training
    rows, or another model's probes. A model with no key is not stored, since it could be stale.
    """
    target = (work.target.labels, work.target.is_regression)
    setting = (_PROCEDURE, core_versions(), work.sklearn_config["transform_output"])
    fullest: Mapping[str, Probe] = max(work.probes.values(), key=len)
    probe_sets = {tuple(probes): probes for probes in work.probes.values()}
    contents = [(training, names) for training in (False, True) for names in probe_sets]
    endings = [(training, probe_sets[names]) for training, names in contents]
    data = dict(zip(contents, fingerprints((setting, work.X, target), endings), strict=True))
    keys = {}
    for name, steps in work.models.items():
        grouped = work.groups is not None and any(takes_groups(step) for _, step in steps)
        model = (steps, work.groups) if grouped else (steps,)
        usable = dict.fromkeys(
            data[training, tuple(probes)]
            for training in (work.training, True)
            for probes in (work.probes[name], fullest)
        )
        found = [digest and fingerprint((digest, *model)) for digest in usable]
        keys[name] = [key for key in found if key] if found[0] else []
    return keys
