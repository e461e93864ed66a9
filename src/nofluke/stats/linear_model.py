"""A linear model of factors and covariates, fitted to a few numbers for each cell.

Rows in one cell share every factor. So the fit needs only the *reduced* data: each cell's mean
times the root of its count, and then the deviations from those means along each covariate.
Responses are matrices, with a row for each unit.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from nofluke.stats.arrays import Floats, Ints
from nofluke.stats.factorial import Term, contrasts
from nofluke.stats.marginal_means import CovariancePart
from nofluke.stats.moments import FStatistics

_DEPENDENT = 1e-9


@dataclass(frozen=True)
class LinearModel:
    """Row i lies in cell `cells[i]`, where factor f has level `levels[cells[i], f]`.

    In a term, the positions after the factors' are those of the covariates, which are standardised.
    """

    cells: Ints
    levels: Ints
    covariates: Floats
    terms: Sequence[Term]

    @cached_property
    def counts(self) -> Floats:
        return np.bincount(self.cells).astype(float)

    @property
    def residual_df(self) -> int:
        return len(self.cells) - int(self._decomposed[1].shape[1])

    def confounded(self) -> Term | None:
        """The first term that cannot be told from those before it."""
        pivots = np.abs(np.diag(self._decomposed[1]))
        owners = [term for term in self.terms for _ in range(self._columns(term).shape[1])]
        lost = [*np.flatnonzero(pivots < _DEPENDENT * pivots.max()), len(pivots)][0]
        return owners[lost] if lost < len(owners) else None

    def reduced(self, responses: Floats) -> Floats:
        means, deviations = self._split(responses)
        return np.vstack([means * np.sqrt(self.counts)[:, None], self._slopes.T @ deviations])

    def scatter(self, responses: Floats) -> Floats:
        """What is left within the cells after the covariates, whatever the other terms."""
        deviations = self._split(responses)[1]
        return np.asarray(deviations - self._slopes @ (self._slopes.T @ deviations))

    def residuals(self, responses: Floats) -> Floats:
        whole = self._decomposed[0]
        if whole.shape[0] == whole.shape[1]:
            return self.scatter(responses)
        reduced, cells = self.reduced(responses), len(self.counts)
        misfit = reduced - whole @ (whole.T @ reduced)
        of_cells = misfit[:cells] / np.sqrt(self.counts)[:, None]
        return np.asarray(
            self.scatter(responses) + of_cells[self.cells] + self._slopes @ misfit[cells:]
        )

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

    @cached_property
    def cell_df(self) -> Floats:
        """The degrees of freedom of each cell's own variance."""
        return np.asarray((self.counts - 1 - np.einsum("cii->c", self._leverages)).round(9))

    def cell_variances(self, response: Floats) -> Floats:
        """For a response of one column. NaN for a cell with too few rows to have one."""
        squares = np.bincount(self.cells, np.square(self.scatter(response)[:, 0]))
        return squares / np.where(self.cell_df > 0, self.cell_df, np.nan)

    def cell_covariances(self, responses: Floats) -> Floats:
        """A matrix for each cell, of how the responses vary together there."""
        by_cell = np.split(self.scatter(responses)[self._order], self._starts[1:])
        return np.array([rest.T @ rest for rest in by_cell]) / self.cell_df[:, None, None]

    @np.errstate(divide="ignore", invalid="ignore")
    def box_f(self, basis: Floats, squares: float, variances: Floats) -> FStatistics:
        """A term's F when each cell has its own variance (Box; Brunner, Dette and Munk).

        For several responses, `variances` are `cell_covariances`, and sphericity is not assumed.
        """
        matrices = variances if variances.ndim == 3 else variances[:, None, None]
        of_cells, of_slopes = np.split(basis, [len(variances)])
        along_slopes = np.einsum("cij,ij->c", self._leverages, of_slopes @ of_slopes.T)
        weights = np.square(of_cells).sum(axis=1) + along_slopes
        error = weights @ np.einsum("cii->c", matrices)
        entries, noise = matrices.reshape(len(matrices), -1) / error, np.float64(0)
        for entry in entries.T:
            part = (of_cells.T * entry) @ of_cells
            part += of_slopes.T @ np.tensordot(entry, self._leverages, 1) @ of_slopes
            noise += np.square(part).sum()
        doubt = (weights**2 * np.square(entries).sum(axis=1) / self.cell_df).sum()
        return FStatistics(*np.array([squares / error, 1 / noise, 1 / doubt]))

    def mean_weights(self, fixed: Mapping[int, Ints], count: int) -> Floats:
        """Rows that turn the reduced data into `count` marginal means.

        Mean j has each `fixed` factor at its level j, gives the levels of the other factors equal
        weight, and has the covariates at their means.
        """
        rows = [
            self._coded({at: fixed[at] for at in term}, count)
            if fixed.keys() >= set(term)
            else np.zeros((count, self._columns(term).shape[1]))
            for term in self.terms
        ]
        whole, triangle = self._decomposed
        return np.asarray(
            linalg.solve_triangular(triangle, np.hstack(rows).T, trans="T").T @ whole.T
        )

    def own_covariances(
        self, weights: Floats, responses: Floats, mixes: Floats
    ) -> Iterator[CovariancePart]:
        """What each cell's own noise adds, when mean j is of `responses @ mixes[:, j]`."""
        of_cells, of_slopes = np.split(weights, [len(self.counts)], axis=1)
        covariances = self.cell_covariances(responses)
        for cell, (covariance, df) in enumerate(zip(covariances, self.cell_df, strict=True)):
            overlap = np.outer(of_cells[:, cell], of_cells[:, cell])
            overlap += of_slopes @ self._leverages[cell] @ of_slopes.T
            yield CovariancePart(overlap * (mixes.T @ covariance @ mixes), df)

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.cells, kind="stable")

    @cached_property
    def _starts(self) -> Ints:
        return (np.cumsum(self.counts) - self.counts).astype(np.int64)

    def _cell_sums(self, rows: Floats) -> Floats:
        return np.add.reduceat(rows[self._order], self._starts)

    def _split(self, responses: Floats) -> tuple[Floats, Floats]:
        """Cell means and deviations. Taken from a row of the cell, equal rows deviate by 0."""
        anchors = responses[self._order[self._starts]]
        steps = responses - anchors[self.cells]
        offsets = self._cell_sums(steps) / self.counts[:, None]
        return anchors + offsets, steps - offsets[self.cells]

    @cached_property
    def _slopes(self) -> Floats:
        """Orthonormal columns for how the covariates vary within the cells."""
        if not self.covariates.size:
            return self.covariates
        columns, sizes, _ = np.linalg.svd(self._split(self.covariates)[1], full_matrices=False)
        return np.asarray(columns[:, sizes > _DEPENDENT * np.sqrt(len(columns))])

    @cached_property
    def _leverages(self) -> Floats:
        """Each cell's share of the products of `_slopes`."""
        return self._cell_sums(self._slopes[:, :, None] * self._slopes[:, None, :])

    def _coded(self, levels: Mapping[int, Ints], count: int) -> Floats:
        block = np.ones((count, 1))
        for factor, codes in levels.items():
            coded = contrasts(int(self.levels[:, factor].max()) + 1)[codes]
            block = (block[:, :, None] * coded[:, None, :]).reshape(count, -1)
        return block

    def _columns(self, term: Term) -> Floats:
        """The term's part of the reduced design."""
        factors = self.levels.shape[1]
        if term and term[0] >= factors:
            return self._reduced_covariates[:, [term[0] - factors]]
        coded = self._coded({at: self.levels[:, at] for at in term}, len(self.counts))
        return np.pad(coded * np.sqrt(self.counts)[:, None], [(0, self._slopes.shape[1]), (0, 0)])

    @cached_property
    def _reduced_covariates(self) -> Floats:
        return self.reduced(self.covariates)

    @cached_property
    def _decomposed(self) -> tuple[Floats, Floats]:
        return np.linalg.qr(np.hstack([self._columns(term) for term in self.terms]))
