"""Turn the warnings and errors of many fits into a few short sentences."""

import re
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence

from nofluke.core.prediction import Prediction

_LONGEST = 300
_MOST_A_MODEL = 3
# These concern the model's code and not its results.
_IGNORED = ("DeprecationWarning", "PendingDeprecationWarning", "ResourceWarning")


def brief(message: str) -> str:
    return textwrap.shorten(message, _LONGEST, placeholder=" ...")


def summarise_notices(records: Mapping[str, Sequence[Prediction]]) -> list[str]:
    """Each kind of warning once a model, with the number of fits that raised it."""
    summary = []
    for name, folds in records.items():
        counts, examples = Counter[str](), dict[str, str]()
        for fold in folds:
            kinds = {_kind(text): text for text in fold.notices if not text.startswith(_IGNORED)}
            counts.update(kinds.keys())
            examples = kinds | examples
        for kind, count in counts.most_common(_MOST_A_MODEL):
            share = f"in {count} of {len(folds)} fits"
            if kind == "ConvergenceWarning":
                summary.append(
                    f"{name} did not converge {share}, so its score may be too low. "
                    "Raise max_iter, or scale the columns."
                )
            else:
                summary.append(f"{name} warned {share}: {brief(examples[kind])}")
    return summary


def _kind(notice: str) -> str:
    """Messages that differ only in their numbers are of one kind."""
    category = notice.partition(":")[0]
    return category if category == "ConvergenceWarning" else re.sub(r"[\d\W]+", " ", notice)[:60]
