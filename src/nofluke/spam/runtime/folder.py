"""Reading a model folder. `nofluke.spam.training.saving` writes it.

``model.json`` holds the settings and names two data files with their checksums. Data files never
change: an update writes new ones and then replaces ``model.json``, so readers need no lock.
"""

import json
import os
import re
import zlib
from pathlib import Path
from typing import TypedDict, cast

from nofluke.errors import InputError
from nofluke.spam.runtime.features import VERSIONS, Features

KIND = "nofluke spam model"
FORMAT = 1
MANIFEST = "model.json"
DATA_FILE = re.compile(r"(?:weights-[0-9a-f]{8}\.json|messages-[0-9a-f]{8}\.npz)")
_ATTEMPTS = 5

Location = str | os.PathLike[str]


class StoredFeatures(TypedDict):
    version: int
    groups: list[str]
    stem: bool


class StoredTraining(TypedDict):
    """What `learn` needs to fit again. With no `max_fpr`, the threshold gives the best F1."""

    vocabulary: int
    max_fpr: float | None
    seed: int


class StoredExpectation(TypedDict):
    """What cross-validation estimated, against which drift is judged."""

    false_positive_rate: list[float]
    recall: list[float]
    borderline: float


class Manifest(TypedDict):
    kind: str
    format: int
    written_by: str
    features: StoredFeatures
    training: StoredTraining
    threshold: float
    expected: StoredExpectation
    files: dict[str, str]


def checksum(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}"


def damaged(folder: Location, cause: str) -> InputError:
    return InputError(
        f"The spam model in {folder} is damaged: {cause}. Restore it from a backup, or train a "
        "new one in another folder."
    )


def read_manifest(folder: Location) -> Manifest:
    try:
        stored = json.loads(Path(folder, MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(
            f"There is no spam model in {folder}. Make one with `nofluke spam train`."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read the spam model in {folder}: {error.strerror}.") from None
    except ValueError:
        raise damaged(folder, f"{MANIFEST} is not JSON") from None
    if not isinstance(stored, dict) or stored.get("kind") != KIND:
        raise InputError(f"{Path(folder, MANIFEST)} is not a spam model's. Name another folder.")
    manifest = cast(Manifest, stored)
    try:
        if manifest["format"] > FORMAT or manifest["features"]["version"] > max(VERSIONS):
            raise InputError(
                f"The spam model in {folder} has a newer format than this nofluke reads. "
                "It was left untouched. Upgrade nofluke, or train a model in another folder."
            )
        sound = _is_sound(manifest)
    except (KeyError, TypeError, AttributeError):
        sound = False
    if not sound:
        raise damaged(folder, f"{MANIFEST} has a missing or impossible entry")
    return manifest


def features_of(manifest: Manifest) -> Features:
    stored = manifest["features"]
    return Features(stored["version"], tuple(stored["groups"]), stored["stem"])


def read_data(folder: Location, role: str) -> tuple[Manifest, bytes]:
    """The manifest and its "weights" or "messages" file, both from the same update."""
    for _ in range(_ATTEMPTS):
        manifest = read_manifest(folder)
        name = manifest["files"][role]
        try:
            data = Path(folder, name).read_bytes()
        except FileNotFoundError:
            # An update finished between the two reads.
            continue
        except OSError as error:
            raise InputError(f"Cannot read {Path(folder, name)}: {error.strerror}.") from None
        if checksum(data) not in name:
            raise damaged(folder, f"{name} does not match its checksum")
        return manifest, data
    raise damaged(folder, f"{name} is missing")


def _is_sound(manifest: Manifest) -> bool:
    features = features_of(manifest)
    return (
        set(features.groups) <= set(VERSIONS[features.version].GROUPS)
        and abs(manifest["threshold"]) < float("inf")
        and manifest["training"].keys() >= StoredTraining.__required_keys__
        and manifest["expected"].keys() >= StoredExpectation.__required_keys__
        and all(DATA_FILE.fullmatch(manifest["files"][role]) for role in ("weights", "messages"))
    )
