"""What a saved comparison of evaluations holds beside its result."""

from dataclasses import asdict

import numpy as np

from nofluke.comparison.eval_inputs.evals import Evals
from nofluke.comparison.evals.question import EvalQuestion
from nofluke.core.segments import Segmentation
from nofluke.experiment.archive import EVALS_FORMAT, Archive
from nofluke.inference.verdicts import Rules


def to_archive(evals: Evals, question: EvalQuestion) -> Archive:
    by = evals.segments
    archive = Archive(
        {
            "format": EVALS_FORMAT,
            "question": asdict(question),
            "items": evals.items.astype(str).tolist(),
            "models": list(evals.scores),
            "segments": by and {"names": by.names, "column": by.column},
            "metric": evals.metric,
            "lower_is_better": evals.lower_is_better,
            "reading": evals.reading,
            "notices": evals.notes,
        }
    )
    archive.keep("groups", evals.groups)
    archive.keep("segments", None if by is None else by.codes)
    for number, name in enumerate(evals.scores):
        archive.keep(f"models/{number}/scores", evals.scores[name])
        archive.keep(f"models/{number}/unscored", evals.unscored[name])
        archive.keep(f"models/{number}/unscored_shares", evals.unscored_shares.get(name))
    return archive


def saved_evals(archive: Archive) -> Evals:
    header, arrays = archive.header, archive.arrays
    folders = {name: f"models/{number}" for number, name in enumerate(header["models"])}
    by = header["segments"]
    shares = {name: f"{folder}/unscored_shares" for name, folder in folders.items()}
    return Evals(
        items=np.array(header["items"], dtype=object),
        scores={name: arrays[f"{folder}/scores"] for name, folder in folders.items()},
        unscored={name: arrays[f"{folder}/unscored"] for name, folder in folders.items()},
        unscored_shares={name: arrays[key] for name, key in shares.items() if key in arrays},
        groups=arrays.get("groups"),
        segments=by and Segmentation(tuple(by["names"]), arrays["segments"], by["column"]),
        metric=header["metric"],
        lower_is_better=header.get("lower_is_better"),
        reading=tuple(header["reading"]),
        notes=tuple(header["notices"]),
    )


def saved_question(archive: Archive) -> EvalQuestion:
    saved = archive.header["question"]
    return EvalQuestion(**saved | {"rules": Rules(**saved["rules"])})
