"""The flags that say how models are scored and tested."""

from dataclasses import dataclass
from typing import Any

from cyclopts import Parameter


@Parameter(name="*", group="Judging")
@dataclass(frozen=True, kw_only=True)
class Judging:
    """How evidence is gathered and turned into verdicts.

    Parameters
    ----------
    test
        auto, corrected-t, bayesian, 5x2cv-t, 10x2cv-t, 5x2cv-f, wilcoxon, kfold-t or resampled-t.
    cv
        A number of folds, leave-one-out, or low-budget. By default the test chooses.
    repeats
        How often to repeat the folds.
    alpha
        The false-alarm rate that you accept.
    margin
        The largest difference that does not matter. Without one, nothing is called equivalent.
    correction
        For the number of pairs: holm, bonferroni, bh or none.
    """

    test: str = "auto"
    cv: str | None = None
    repeats: int | None = None
    alpha: float = 0.05
    margin: float | None = None
    correction: str = "holm"

    def arguments(self) -> dict[str, Any]:
        """The same choices as the library takes them."""
        return {**vars(self), "cv": parse_cv(self.cv)}


def parse_cv(text: str | None) -> int | str | None:
    return int(text) if text and text.lstrip("-").isdecimal() else text
