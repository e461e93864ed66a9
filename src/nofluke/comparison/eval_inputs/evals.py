"""Every model's scores on every item, as read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nofluke.core.segments import Segmentation
from nofluke.stats.arrays import Floats, Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class Evals:
    """Items are paired already, but none is left out yet.

    Attributes
    ----------
    items
        Each item's name.
    scores
        For each model, a row an item and a column a repeat, with NaN for no score.
    unscored
        For each model, how many of each item's repeats were run and got no score.
    unscored_shares
        A seed's score is the mean of its samples. For a model that has such a score though some
        of them got none, this is their share, in the shape of `scores`.
    groups, segments
        Each item's group, as a number, and its segment.
    metric, lower_is_better
        The name of what was scored, and its direction if the input declares one.
    has_seeds, items_are_tasks
        Whether the input says that its repeats are seeds, and that each item is a whole task.
    reading, notes
        The sentences that say how the input was read, and the warnings.
    """

    items: NDArray[Any]
    scores: Mapping[str, Floats]
    unscored: Mapping[str, Ints]
    unscored_shares: Mapping[str, Floats] = field(default_factory=dict)
    groups: Ints | None = None
    segments: Segmentation | None = None
    metric: str = "score"
    lower_is_better: bool | None = None
    has_seeds: bool = False
    items_are_tasks: bool = False
    reading: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.items)

    def take(self, rows: Ints) -> Self:
        """Groups and segments that lose all their items go too."""
        groups, segments = self.groups, self.segments
        if segments is not None:
            kept, codes = np.unique(segments.codes[rows], return_inverse=True)
            segments = replace(segments, names=tuple(segments.names[n] for n in kept), codes=codes)
        return replace(
            self,
            items=self.items[rows],
            scores={name: own[rows] for name, own in self.scores.items()},
            unscored={name: own[rows] for name, own in self.unscored.items()},
            unscored_shares={name: own[rows] for name, own in self.unscored_shares.items()},
            groups=None if groups is None else np.unique(groups[rows], return_inverse=True)[1],
            segments=segments,
        )
