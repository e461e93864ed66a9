"""How many items, or repeats of each, would settle an inconclusive pair."""

import math
from dataclasses import dataclass

from scipy import special

from nofluke.comparison.evals.scoring import ScoredItems
from nofluke.inference.eval_items import variance_parts
from nofluke.inference.registry import ITEM_MCNEMAR, SEQUENTIAL
from nofluke.inference.sample_size import POWER
from nofluke.inference.verdicts import Pair, Rules

# The log of the wealth that the sequential test gives up by not knowing the best stake.
_COST_OF_MIXING = 2.2


@dataclass(frozen=True)
class Needed:
    """What would give an 80% chance of showing a `gap` between a and b, or of passing the gate.

    Either so many `items` in all, or so many `repeats` of each; None where no number would do.
    """

    a: str
    b: str
    gap: float
    items: int | None
    repeats: int | None


def find_needed(scored: ScoredItems, pair: Pair, rules: Rules, pairs: int) -> Needed:
    """Assumes that the difference, and each part of the variance, stay as they are."""
    alpha, gap = rules.per_pair(pairs) / 2, rules.margin or abs(pair.difference)
    if rules.champion is not None and rules.margin is not None:
        alpha, gap = 2 * alpha, pair.difference + rules.margin
    if gap <= 0:
        return Needed(pair.a, pair.b, gap, None, None)
    difference = scored.scores[pair.a] - scored.scores[pair.b]
    parts, items = variance_parts(difference, scored.design), len(scored.design.shares)
    z = -float(special.ndtri(alpha))
    if scored.test is SEQUENTIAL:
        z = math.sqrt(2 * (_COST_OF_MIXING - math.log(alpha)))
    target = (gap / (z + float(special.ndtri(POWER)))) ** 2
    more_items = _times(parts.items + parts.either, target - parts.repeats)
    more_repeats = _times(parts.repeats + parts.either, target - parts.items)
    repeats = max((one.repeats for one in difference.repeats), default=1)
    # Even with no variance, it takes this many to rule out a rare, large difference.
    per_unit = items / scored.design.effective_units
    fewest = max(z * z * difference.scale / gap * per_unit, items + 1)
    continuity = 2 / gap if scored.test is ITEM_MCNEMAR else 0
    can_add_items = more_items is not None and not scored.design.fixed
    return Needed(
        pair.a,
        pair.b,
        gap,
        math.ceil(max((more_items or 0) * items + continuity, fewest)) if can_add_items else None,
        max(math.ceil(more_repeats * repeats), repeats + 1) if more_repeats else None,
    )


def _times(shrinking: float, room: float) -> float | None:
    """The factor by which a variance must shrink to fit the room that the rest of it leaves."""
    return shrinking / room if room > 0 else None
