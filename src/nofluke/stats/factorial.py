"""Linear models of crossed factors, fitted to cell means.

Rows in one cell share every term, so the cells' counts and means carry the whole fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations

import numpy as np
from scipy import linalg

from nofluke.stats.arrays import Floats, Ints
from nofluke.stats.group_pairs import Differences, by_range
from nofluke.stats.moments import FStatistics

# A term is the positions of its factors: () is the intercept, and (0, 1) an interaction.
Term = tuple[int, ...]


def terms_of(factors: int, *, interactions: bool = True) -> list[Term]:
    """The intercept, the factors in order, and then their interactions."""
    highest = factors if interactions else min(factors, 1)
    return [term for size in range(highest + 1) for term in combinations(range(factors), size)]


def contrasts(levels: int) -> Floats:
    """Orthonormal columns that each sum to zero."""
    return np.asarray(linalg.helmert(levels).T)


def crossed_contrasts(levels: Sequence[int], term: Term) -> Floats:
    """Orthonormal contrasts of a term over all combinations of levels, the last varying fastest."""
    parts = [
        contrasts(count) if factor in term else np.full((count, 1), count**-0.5)
        for factor, count in enumerate(levels)
    ]
    return np.asarray(reduce(np.kron, parts), dtype=float)


@dataclass(frozen=True)
class CellModel:
    """`levels[c, f]` is the level of factor f in cell c, which has `counts[c]` rows."""

    levels: Ints
    counts: Floats
    terms: Sequence[Term]

    def _columns(self, term: Term) -> Floats:
        """The term's part of the design, each cell weighted by the root of its count."""
        block = np.sqrt(self.counts)[:, None]
        for factor in term:
            coded = contrasts(int(self.levels[:, factor].max()) + 1)[self.levels[:, factor]]
            block = (block[:, :, None] * coded[:, None, :]).reshape(len(block), -1)
        return block

    @cached_property
    def _decomposed(self) -> tuple[Floats, Floats]:
        return np.linalg.qr(np.hstack([self._columns(term) for term in self.terms]))

    @property
    def parameters(self) -> int:
        return int(self._decomposed[1].shape[1])

    def is_confounded(self) -> bool:
        """Whether some term cannot be told from the others."""
        pivots = np.abs(np.diag(self._decomposed[1]))
        return len(pivots) < self.parameters or bool(pivots.min() < 1e-9 * pivots.max())

    def weighted(self, means: Floats) -> Floats:
        """Cell means, a row a cell, in the space that `basis` spans."""
        return np.asarray((means.T * np.sqrt(self.counts)).T)

    def misfit(self, means: Floats) -> Floats:
        """Each cell's mean less its fitted value."""
        if self.parameters == len(self.counts):
            return np.zeros_like(means)
        whole = self._decomposed[0]
        return np.asarray(means - whole @ (whole.T @ self.weighted(means)) / np.sqrt(self.counts))

    def basis(self, term: Term, ss_type: int) -> Floats:
        """Orthonormal columns for what `term` adds. Its sum of squares is the projection's."""
        if ss_type == 1:
            given = list(self.terms[: self.terms.index(term)])
        elif ss_type == 2:
            given = [other for other in self.terms if not set(term) <= set(other)]
        else:
            given = [other for other in self.terms if other != term]
        own = self._columns(term)
        return np.linalg.qr(np.hstack([*map(self._columns, given), own]))[0][:, -own.shape[1] :]

    @np.errstate(divide="ignore", invalid="ignore")
    def box_f(self, basis: Floats, squares: float, variances: Floats) -> FStatistics:
        """A term's F when each cell has its own variance (Box; Brunner, Dette and Munk)."""
        parts = np.square(basis).sum(axis=1) * variances
        shares = parts / parts.sum()
        spread = np.square((basis.T * (variances / parts.sum())) @ basis).sum()
        return FStatistics(
            squares / parts.sum(), 1 / spread, 1 / (shares**2 / (self.counts - 1)).sum()
        )

    @np.errstate(divide="ignore", invalid="ignore")
    def marginal_pairs(
        self, factor: int, means: Floats, variances: Floats, df: float | None, alpha: float
    ) -> Differences:
        """Pairs of a factor's levels, averaged equally over the other factors.

        With `df` the variances are one pooled value, as in Tukey's test. Without, they are each
        cell's own, as in Games and Howell's.
        """
        whole, triangle = self._decomposed
        sizes = self.levels.max(axis=0)
        start = 1 + int(sizes[:factor].sum())
        coefficients = linalg.solve_triangular(triangle, whole.T)[start : start + sizes[factor]]
        weights = contrasts(int(sizes[factor]) + 1) @ coefficients
        pairs = zip(*np.triu_indices(len(weights), 1), strict=True)
        parts = ((weights[first] - weights[second]) ** 2 * variances for first, second in pairs)
        variance, own_df = np.array(
            [(p.sum(), 1 / np.sum((p / p.sum()) ** 2 / (self.counts - 1))) for p in parts]
        ).T
        degrees = own_df if df is None else np.full(len(variance), df)
        effects = weights @ self.weighted(means)
        # Levels that agree exactly would otherwise differ by rounding, against no noise.
        if not variances.any():
            effects = np.round(effects / np.ptp(means), 12) * np.ptp(means)
        return by_range(effects, variance, degrees, alpha)
