"""Repeated measures: factors that vary within subjects, and any that lie between them."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from nofluke.errors import InputError, listing
from nofluke.report.cells import count, p_phrase
from nofluke.stats import group_pairs, sphericity
from nofluke.stats.arrays import Floats
from nofluke.stats.factorial import Term, crossed_contrasts, terms_of
from nofluke.stats.friedman import friedman, rank_rows
from nofluke.stats.group_tests import moments_of, split_by
from nofluke.stats.outcome import Outcome
from nofluke.variance.assumptions import (
    INDEPENDENCE,
    LEVEL,
    Checks,
    check_equal_variances,
    check_normality,
    sizes_agree,
)
from nofluke.variance.crossed import Crossed
from nofluke.variance.design import RESIDUAL, DecidingTest, Options, TermTests, error_row
from nofluke.variance.observations import Factor, Observations, cells_of
from nofluke.variance.pairs import name_pairs, pairable
from nofluke.variance.result import AnovaRow, Assumption, Correction
from nofluke.variance.squares import sum_of_squares, total_squares

_MOST_CONDITIONS = 2_000
_FEW_SUBJECTS = 30


def within_factors(observed: Observations, subject: Factor) -> list[Factor]:
    """The factors that take more than one level for some subject."""
    return [
        factor
        for factor in observed.factors
        if len(np.unique(subject.codes * len(factor.levels) + factor.codes)) > len(subject.levels)
    ]


def by_subject(observed: Observations, subject: Factor) -> Observations:
    """One value for each subject and condition, and only subjects that have every condition."""
    within = within_factors(observed, subject)
    conditions = math.prod(len(factor.levels) for factor in within)
    visits, levels = cells_of([subject, *within], len(observed.values))
    complete = np.bincount(levels[:, 0]) == conditions
    names = listing(factor.name for factor in within)
    if complete.sum() < 2 or conditions > _MOST_CONDITIONS:
        raise InputError(
            f"Repeated measures need two subjects or more with a value at every level of {names}, "
            f"but {subject.name!r} has {complete.sum()}. Check the subject column, or drop the "
            "levels that few subjects have."
            if within
            else f"{subject.name!r} has only one subject. Check the subject column."
        )
    if len(visits.levels) < len(observed.values):
        each = "subject and condition" if within else "subject"
        moments = moments_of(split_by(observed.values, visits.codes))
        first = np.unique(visits.codes, return_index=True)[1]
        averaged = replace(observed.at(first), values=moments.anchor + moments.offset)
        kept = complete[levels[:, 0]]
        tidy = averaged.noting(f"The rows of each {each} were averaged.")
    else:
        kept, tidy = complete[subject.codes], observed
    if not complete.all():
        lost = [name for name, whole in zip(subject.levels, complete, strict=True) if not whole]
        tidy = tidy.noting(
            f"Left out {count(len(lost), 'subject')} without a value at every level of {names}: "
            f"{listing(lost, 5)}."
        )
    return replace(tidy.at(kept), rows=int(complete[subject.codes].sum()))


class Repeated:
    """A repeated-measures or mixed design, with the Greenhouse-Geisser correction."""

    def __init__(self, observed: Observations, subject: Factor, options: Options) -> None:
        self._subject, self._options = subject, options
        self._within = within_factors(observed, subject)
        self._sizes = [len(factor.levels) for factor in self._within]
        self.cells = cells_of(observed.factors, len(observed.values))[0]
        self._condition = cells_of(self._within, len(observed.values))[0].codes
        subjects = observed.at(np.unique(subject.codes, return_index=True)[1])
        varying = {factor.name for factor in self._within}
        between = tuple(factor for factor in subjects.factors if factor.name not in varying)
        self._between = Crossed(replace(subjects, factors=between), options, between_subjects=True)
        self._order = [factor.name for factor in observed.factors]
        if options.additive and len(observed.factors) > 1:
            raise InputError("Repeated measures always keep their interactions; omit additive.")

    def _table(self, values: Floats) -> Floats:
        """The values with a row for each subject and a column for each condition."""
        table = np.empty((len(self._subject.levels), math.prod(self._sizes)))
        table[self._subject.codes, self._condition] = values
        return table

    def _between_residuals(self, table: Floats, total: float) -> Floats:
        """Each column's residuals after fitting the between-subjects factors."""
        rest = np.column_stack([self._between.residuals(column) for column in table.T])
        return rest if sum_of_squares(rest, total) else np.zeros_like(rest)

    def residuals(self, values: Floats) -> Floats:
        table = self._table(values)
        rest = self._between_residuals(
            table - table.mean(axis=1, keepdims=True), total_squares(values)
        )
        return rest[self._subject.codes, self._condition]

    def _scatter(self, values: Floats, term: Term) -> tuple[Floats, Floats]:
        """Each subject's contrasts for a term, and the scatter of their residuals."""
        scores = self._table(values) @ crossed_contrasts(self._sizes, term)
        rest = self._between_residuals(scores, total_squares(values))
        return scores, rest.T @ rest

    def check(self, values: Floats) -> Checks:
        residuals, between = self.residuals(values), self._between
        normality = check_normality(
            residuals, split_by(residuals, self.cells.codes), self.cells.levels
        )
        spread = None
        if between.factors:
            means = self._table(values).mean(axis=1)
            spread = check_equal_variances(
                split_by(means, between.cells.codes), between.cells.levels
            )
        others = [
            _sphericity(self._name((), term), self._scatter(values, term)[1], between.residual_df)
            for term in terms_of(len(self._within))[1:]
        ]
        reading = (
            "It follows from the design, and no test can prove it: subjects must not influence "
            "each other. A subject's own rows need not be independent."
        )
        return Checks(normality, spread, None, (*others, Assumption(INDEPENDENCE, None, reading)))

    def _name(self, between: Term, within: Term) -> str:
        names = [self._between.factors[i].name for i in between]
        names += [self._within[i].name for i in within]
        return ":".join(sorted(names, key=self._order.index))

    def analyse(self, values: Floats, checks: Checks) -> TermTests:
        table, found, alpha = self._table(values), TermTests(), self._options.alpha
        subject, width = self._subject.name, table.shape[1]
        errors = [self._between.test_terms(table.mean(axis=1), checks, found, subject, width)]
        terms = terms_of(len(self._within))[1:]
        for term in terms:
            name = RESIDUAL if term == terms[-1] else f"{subject}:{self._name((), term)}"
            errors.append(self._test_within(values, term, name, found))
        self._sort_terms(found)
        found.table += errors
        found.reason = (
            "Within subjects the F test decides, with the Greenhouse-Geisser correction, which "
            f"holds whether or not the differences between levels vary alike. {found.reason}"
        ).strip()
        if len(self._order) == 1:
            found.extras["friedman"] = friedman(rank_rows(table))
        by_level = table.reshape(len(table), *self._sizes)
        found.extras["paired"] = ()
        for i in pairable(self._within, found):
            means = np.moveaxis(by_level, i + 1, 1).reshape(len(table), self._sizes[i], -1).mean(2)
            found.extras["paired"] += name_pairs(
                self._within[i], group_pairs.paired(means, alpha), alpha
            )
        found.main_pairs["paired t, Holm"] = found.extras["paired"]
        near = any(alpha / 10 < test.outcome.p_value < alpha for test in found.tests)
        if near and checks.normality.assumption.holds is False and len(table) < _FEW_SUBJECTS:
            found.warnings.append(
                "The residuals do not look normal and there are few subjects, so a p-value this "
                "near alpha is in doubt. A transform may help (--transform auto)."
            )
        unequal = checks.variances is not None and checks.variances.assumption.holds is False
        if unequal and not sizes_agree(self._between.model.counts):
            found.warnings.append(
                "The groups of subjects differ in both size and spread, which the tests within "
                "subjects do not allow for, so their p-values near alpha are in doubt."
            )
        return found

    def _test_within(
        self, values: Floats, term: Term, error_name: str, found: TermTests
    ) -> AnovaRow:
        """Test a term within subjects, and its interactions with those between them."""
        (scores, scatter), between = self._scatter(values, term), self._between
        error = error_row(error_name, between.residual_df * len(scatter), float(np.trace(scatter)))
        means = np.array([part.mean(axis=0) for part in split_by(scores, between.cells.codes)])
        epsilon = sphericity.greenhouse_geisser(scatter)
        for other in between.model.terms:
            basis = between.model.basis(other, self._options.ss_type)
            squares = sum_of_squares(basis.T @ between.model.weighted(means), total_squares(values))
            df = basis.shape[1] * len(scatter)
            f = found.add_term(self._name(other, term), df, squares, error, self._options.alpha)
            degrees = (epsilon * df, epsilon * error.df)
            p_value = float(special.fdtrc(*degrees, f.statistic))
            corrected = Outcome(f.statistic, p_value, degrees)
            found.tests.append(DecidingTest("greenhouse-geisser", corrected))
            if "mauchly" not in found.extras:
                found.extras["mauchly"] = sphericity.mauchly(scatter, between.residual_df)
                found.extras["greenhouse_geisser"] = Correction(
                    epsilon, f.statistic, degrees, p_value
                )
        return error

    def _sort_terms(self, found: TermTests) -> None:
        """Into the order in which the factors were given, with interactions after them."""
        wanted = [":".join(self._order[i] for i in term) for term in terms_of(len(self._order))]
        order = sorted(range(len(found.table)), key=lambda i: wanted.index(found.table[i].term))
        found.table = [found.table[i] for i in order]
        found.tests = [found.tests[i] for i in order]
        found.error_df = [found.error_df[i] for i in order]


def _sphericity(term: str, scatter: Floats, df: int) -> Assumption:
    name, test = f"sphericity of {term}", sphericity.mauchly(scatter, df)
    if len(scatter) == 1:
        return Assumption(name, True, "With two levels it always holds.")
    epsilon = f"epsilon {sphericity.greenhouse_geisser(scatter):.2f}"
    if math.isnan(test.p_value):
        return Assumption(name, None, f"There is too little data for Mauchly's test ({epsilon}).")
    evidence = f"Mauchly {p_phrase(test.p_value)}, {epsilon}"
    if test.p_value < LEVEL:
        reading = f"Some differences between levels vary more than others ({evidence})."
        return Assumption(name, False, f"{reading} The correction allows for it.")
    return Assumption(name, True, f"The differences between levels vary about alike ({evidence}).")
