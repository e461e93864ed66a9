"""From the evidence on each pair to a verdict, corrected for the number of pairs."""

import itertools
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Literal, TypeVar

from nofluke.errors import InputError, require_choice, require_share, unknown_name
from nofluke.stats.arrays import Interval
from nofluke.stats.evidence import Evidence
from nofluke.stats.multiplicity import CORRECTIONS, adjust

Verdict = Literal["better", "worse", "equivalent", "inconclusive"]
_MIRRORED: dict[Verdict, Verdict] = {"better": "worse", "worse": "better"}
# The names of a pair, after whatever else tells it from the rest of its family.
_Key = TypeVar("_Key", tuple[str, str], tuple[int, str, str])


@dataclass(frozen=True)
class Rules:
    """How evidence becomes a verdict. Bad values are refused here, before any fit."""

    alpha: float = 0.05
    margin: float | None = None
    correction: str = "holm"
    champion: str | None = None

    def __post_init__(self) -> None:
        require_share("alpha", self.alpha)
        require_choice("correction", self.correction, CORRECTIONS)
        margin: object = self.margin
        if margin is not None and not (isinstance(margin, Real) and 0 < float(margin) < math.inf):
            raise InputError(
                f"margin must be a positive difference in score, such as 0.01; got {margin!r}."
            )

    def family(self, names: Collection[str]) -> list[tuple[str, str]]:
        """The pairs to test: all, or each challenger against the champion."""
        if self.champion is None:
            return list(itertools.combinations(names, 2))
        return [(name, self.champion) for name in names if name != self.champion]

    def per_pair(self, pairs: int) -> float:
        """Bonferroni's level for one of so many pairs, unless no correction is wanted."""
        return self.alpha / (1 if self.correction == "none" else max(pairs, 1))

    def describe(self, pairs: int) -> str:
        """For a report's account of the method."""
        words = [f"alpha {self.alpha:g}"]
        if pairs > 1:
            named = CORRECTIONS[self.correction]
            named = named if self.correction == "none" else f"{named} correction"
            words.append(f"{named} over {pairs} pairs")
        words.append("no margin" if self.margin is None else f"margin {self.margin:g}")
        return ", ".join(words)


@dataclass(frozen=True)
class Posterior:
    """The probabilities that a is better than b, within the margin of it, or worse."""

    better: float
    equivalent: float
    worse: float


@dataclass(frozen=True)
class Pair:
    """Model a against model b. The null hypothesis is that their expected scores are equal.

    `difference` is a's score minus b's, and `ci` agrees with `p_value`. `bounds` are one-sided
    limits on the difference, corrected for the number of pairs; any margin above
    `smallest_margin` holds both and makes the pair equivalent.
    """

    a: str
    b: str
    difference: float
    ci: Interval
    statistic: float
    df: float | tuple[float, float] | None
    p_value: float
    p_adjusted: float
    verdict: Verdict
    bounds: Interval
    smallest_margin: float
    posterior: Posterior | None = None
    _signed: bool = field(default=True, repr=False)

    @property
    def _worst_case(self) -> float:
        """A lower bound on the difference. A test that gives none rules out nothing."""
        low = self.bounds[0]
        return -math.inf if math.isnan(low) else min(low, self.difference)

    def _mirrored(self) -> "Pair":
        chances = self.posterior
        return replace(
            self,
            a=self.b,
            b=self.a,
            difference=0.0 - self.difference,
            ci=(0.0 - self.ci[1], 0.0 - self.ci[0]),
            statistic=0.0 - self.statistic if self._signed else self.statistic,
            verdict=_MIRRORED.get(self.verdict, self.verdict),
            bounds=(0.0 - self.bounds[1], 0.0 - self.bounds[0]),
            posterior=chances and Posterior(chances.worse, chances.equivalent, chances.better),
        )


def judge(
    evidence: Mapping[_Key, Evidence], rules: Rules, differences: Mapping[_Key, float] | None = None
) -> tuple[Pair, ...]:
    """One Pair for each (a, b). `differences` are to be reported in place of the tests' own."""
    adjusted = adjust([found.p_value for found in evidence.values()], rules.correction)
    one_sided = rules.per_pair(len(evidence))
    pairs = []
    for (names, found), p_adjusted in zip(evidence.items(), adjusted.tolist(), strict=True):
        difference = found.estimate if differences is None else differences[names]
        bounds = found.bounds(one_sided)
        smallest = max(abs(bounds[0]), abs(bounds[1]))
        verdict: Verdict = "inconclusive"
        if rules.margin is not None and max(smallest, abs(difference)) < rules.margin:
            verdict = "equivalent"
        elif p_adjusted < rules.alpha and difference * found.estimate > 0:
            verdict = "better" if difference > 0 else "worse"
        pair = Pair(
            *names[-2:],
            difference=difference,
            ci=found.interval(rules.alpha),
            statistic=found.statistic,
            df=found.df,
            p_value=found.p_value,
            p_adjusted=p_adjusted,
            verdict=verdict,
            bounds=bounds,
            smallest_margin=smallest,
            posterior=_posterior(found, rules.margin or 0.0),
            _signed=found.signed,
        )
        pairs.append(pair)
    return tuple(pairs)


def _posterior(evidence: Evidence, margin: float) -> Posterior | None:
    if evidence.beyond is None:
        return None
    better, not_worse = evidence.beyond(margin), evidence.beyond(-margin)
    return Posterior(better, not_worse - better, 1 - not_worse)


def against(pairs: Iterable[Pair], b: str) -> dict[str, Pair]:
    """Each model that was compared with `b`, and its pair in that order."""
    own = (pair if pair.b == b else pair._mirrored() for pair in pairs if b in (pair.a, pair.b))
    return {pair.a: pair for pair in own}


def find_pair(pairs: Sequence[Pair], a: str, b: str) -> Pair:
    """The pair in the order asked for."""
    for pair in pairs:
        if pair.a == a and pair.b == b:
            return pair
        if pair.a == b and pair.b == a:
            return pair._mirrored()
    names = list(dict.fromkeys(name for pair in pairs for name in (pair.a, pair.b)))
    for name in (a, b):
        if name not in names:
            raise unknown_name("model with a result named", name, names)
    if a == b:
        raise InputError(f"{a!r} is not compared with itself. Name two different models.")
    hub = max(names, key=lambda name: sum(name in (pair.a, pair.b) for pair in pairs))
    raise InputError(
        f"{a!r} and {b!r} were not compared, since only the pairs with {hub!r} are tested. Name "
        "it as one, or compare these two alone."
    )
