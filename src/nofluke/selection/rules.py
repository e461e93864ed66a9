"""How columns are ranked, and how many of the best are kept."""

import numbers
from dataclasses import dataclass
from typing import Self

import numpy as np

from nofluke.errors import InputError, require_share
from nofluke.stats.arrays import Floats, Ints
from nofluke.stats.multiplicity import adjust

_DEFAULT_FDR = 0.05


def ranking(scores: Floats, log10_p_values: Floats) -> Ints:
    """1 for the best. Columns can differ in degrees of freedom, so p decides, and then F."""
    ranks = np.empty(len(scores), dtype=np.int64)
    ranks[np.lexsort((-scores, log10_p_values))] = np.arange(1, len(scores) + 1)
    return ranks


@dataclass(frozen=True)
class Rule:
    name: str
    value: float

    @classmethod
    def of(
        cls, k: int | str | None, percentile: float | None, fdr: float | None, fwe: float | None
    ) -> Self:
        """The one rule that was given, checked."""
        options = {"k": k, "percentile": percentile, "fdr": fdr, "fwe": fwe}
        if len(given := [name for name, value in options.items() if value is not None]) > 1:
            raise InputError(f"Give one of k, percentile, fdr and fwe; got {' and '.join(given)}.")
        if k == "all":
            return cls("percentile", 100)
        if k is not None:
            if not isinstance(k, numbers.Integral) or int(k) < 1:
                raise InputError(f"k must be a whole number from 1, or 'all'; got {k!r}.")
            return cls("k", int(k))
        if percentile is not None:
            if isinstance(percentile, str) or not 0 < percentile <= 100:
                raise InputError(f"percentile must be above 0 and at most 100; got {percentile!r}.")
            return cls("percentile", float(percentile))
        name, rate = ("fdr", _DEFAULT_FDR if fdr is None else fdr) if fwe is None else ("fwe", fwe)
        require_share(name, rate)
        return cls(name, float(rate))

    def __str__(self) -> str:
        return f"{self.name}={self.value:.10g}"

    def adjusted(self, p_values: Floats) -> Floats:
        return adjust(p_values, "holm" if self.name == "fwe" else "bh")

    def passing(self, p_values: Floats) -> int:
        """How many of the best columns the rule asks for, which may be none or too many."""
        if self.name == "k":
            return int(self.value)
        if self.name == "percentile":
            return max(int(len(p_values) * self.value / 100 + 1e-9), 1)
        return int(np.count_nonzero(self.adjusted(p_values) <= self.value))

    def kept(self, p_values: Floats) -> int:
        return min(max(self.passing(p_values), 1), len(p_values))

    def fallback(self, p_values: Floats) -> str | None:
        """What is done instead, if the rule cannot be followed."""
        passing = self.passing(p_values)
        if np.isnan(p_values).all():
            return "No column has an F, since each is constant or missing; the first were kept."
        if passing == 0:
            return (
                f"No column passes at {self}, so the best one was kept, though it may be noise. "
                "Set k or percentile to keep more."
            )
        if passing > len(p_values):
            return f"{self} is more than the {len(p_values):,} columns, so all were kept."
        return None
