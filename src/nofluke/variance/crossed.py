"""Several crossed factors, and independent rows."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from nofluke.errors import InputError, listing
from nofluke.stats import group_tests
from nofluke.stats.arrays import Floats, Ints
from nofluke.stats.factorial import CellModel, Term, terms_of
from nofluke.stats.group_tests import f_outcome, moments_of, split_by
from nofluke.variance.assumptions import Checks, check_cells, sizes_agree
from nofluke.variance.design import RESIDUAL, DecidingTest, Options, TermTests, error_row
from nofluke.variance.observations import Factor, Observations, cells_of
from nofluke.variance.pairs import name_pairs, pairable
from nofluke.variance.result import AnovaRow, GroupPair
from nofluke.variance.squares import sum_of_squares, total_squares

_MOST_PARAMETERS = 2_000
_LARGEST_DESIGN = 30_000_000


class Crossed:
    """A factorial design. It is also the between-subjects part of repeated measures."""

    def __init__(
        self, observed: Observations, options: Options, *, between_subjects: bool = False
    ) -> None:
        factors, rows = observed.factors, len(observed.values)
        self._decides = "decides between subjects" if between_subjects else "decides"
        self.factors, self._signs, self._options = factors, observed.signs_of_dependence, options
        self.cells, levels = cells_of(factors, rows)
        if not options.additive:
            _require_every_cell(factors, levels)
        self._unreplicated = len(levels) == rows
        interactions = not (options.additive or self._unreplicated)
        terms = terms_of(len(factors), interactions=interactions)
        parameters = sum(math.prod(len(factors[i].levels) - 1 for i in term) for term in terms)
        names = listing(factor.name for factor in factors)
        if parameters > _MOST_PARAMETERS or parameters * len(levels) > _LARGEST_DESIGN:
            raise InputError(
                f"{names} need {parameters:,} parameters, too many to fit. Use factors with fewer "
                "levels, or name a column of individuals as the subject (--subject)."
            )
        self.model = CellModel(levels, np.bincount(self.cells.codes).astype(float), terms)
        if self.model.is_confounded():
            raise InputError(
                f"The effects of {names} cannot be told apart, since the level of one follows "
                "from the others. Leave one out, or name it as the subject (--subject)."
            )
        self.residual_df = rows - parameters
        if self.residual_df < 1:
            raise InputError(
                f"{rows} rows or subjects leave nothing to measure noise by. Add more."
            )

    def name(self, term: Term) -> str:
        return ":".join(self.factors[i].name for i in term)

    def residuals(self, values: Floats) -> Floats:
        means = moments_of(split_by(values, self.cells.codes)).relative_means()
        misfit = self.model.misfit(means)
        if not sum_of_squares(misfit, total_squares(values)):
            misfit = np.zeros_like(misfit)
        return group_tests.deviations(values, self.cells.codes) + misfit[self.cells.codes]

    def check(self, values: Floats) -> Checks:
        return check_cells(values, self.residuals(values), self.cells, self._signs)

    def analyse(self, values: Floats, checks: Checks) -> TermTests:
        found = TermTests()
        error = self.test_terms(values, checks, found, RESIDUAL)
        found.table.append(error)
        if self._unreplicated and not self._options.additive:
            found.warnings.append(
                "Each cell has one row, so interactions cannot be told from noise. The additive "
                "model was fitted, which assumes that there are none."
            )
        if checks.normality.assumption.holds is False and self.model.counts.min() < 30:
            found.warnings.append(
                "The residuals do not look normal and some cells are small, so p-values near "
                "alpha are in doubt. A transform may help (--transform auto)."
            )
        return found

    def test_terms(
        self, values: Floats, checks: Checks, found: TermTests, error_name: str, weight: int = 1
    ) -> AnovaRow:
        """Add the terms and their pairs. Each value is the mean of `weight` measurements."""
        moments = moments_of(split_by(values, self.cells.codes))
        means, variances = moments.relative_means(), group_tests.variances(moments)
        total = total_squares(values)
        alpha, ss_type = self._options.alpha, self._options.ss_type
        noise = float(np.square(self.residuals(values)).sum())
        error = error_row(error_name, self.residual_df, weight * noise)
        own_variances = self._needs_own_variances(variances, checks, found)
        for term in self.model.terms[1:]:
            basis = self.model.basis(term, ss_type)
            squares = sum_of_squares(basis.T @ self.model.weighted(means), total)
            classic = found.add_term(
                self.name(term), basis.shape[1], weight * squares, error, alpha
            )
            if own_variances:
                box = f_outcome(self.model.box_f(basis, squares, variances))
                found.tests.append(DecidingTest("box", box))
            else:
                found.tests.append(DecidingTest("classic", classic))
        chosen = pairable(self.factors, found)

        def pairs(spread: Floats, df: float | None) -> tuple[GroupPair, ...]:
            return tuple(
                pair
                for i in chosen
                for pair in name_pairs(
                    self.factors[i], self.model.marginal_pairs(i, means, spread, df, alpha), alpha
                )
            )

        if chosen:
            pooled = np.full(len(means), noise / self.residual_df)
            found.extras["tukey"] = pairs(pooled, self.residual_df)
            if own_variances:
                found.extras["games_howell"] = pairs(variances, None)
                found.main_pairs["Games-Howell"] = found.extras["games_howell"]
            else:
                found.main_pairs["Tukey"] = found.extras["tukey"]
        return error

    def _needs_own_variances(self, variances: Floats, checks: Checks, found: TermTests) -> bool:
        if not self.factors:
            return False
        if checks.variances_agree and sizes_agree(self.model.counts):
            found.reason = (
                f"The classic F test {self._decides}, since the cells are alike in size and spread."
            )
            return False
        if np.isnan(variances).any() or not variances.any():
            found.reason = (
                f"The classic F test {self._decides}, since not every cell shows its own spread."
            )
            if checks.variances is not None and checks.variances.assumption.holds is False:
                found.warnings.append(
                    "The variances look unequal, and a cell of one row rules out the test that "
                    "allows for it, so the p-values are in doubt."
                )
            return False
        doubt = "cells differ in size" if checks.variances_agree else "variances look unequal"
        found.reason = (
            f"Box's F test {self._decides}, since the {doubt}. It gives each cell its own variance."
        )
        return True


def _require_every_cell(factors: Sequence[Factor], levels: Ints) -> None:
    possible = math.prod(len(factor.levels) for factor in factors)
    if len(levels) == possible:
        return
    seen = set(map(tuple, levels.tolist()))
    every = product(*(range(len(factor.levels)) for factor in factors))
    empty = next(cell for cell in every if cell not in seen)
    where = " and ".join(f"{f.name} = {f.levels[i]!r}" for f, i in zip(factors, empty, strict=True))
    raise InputError(
        f"No row has {where} (empty cells: {possible - len(levels):,} of {possible:,}), so "
        "interactions cannot be estimated. Leave them out with additive (--additive), or drop "
        "or merge levels."
    )
