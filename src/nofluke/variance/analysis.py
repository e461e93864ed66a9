"""`anova`: read the rows, pick the design, check it, and say what it shows."""

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from nofluke.errors import InputError, listing, require_choice, require_share
from nofluke.stats.arrays import Floats
from nofluke.stats.group_tests import moments_of, split_by, variances
from nofluke.stats.multiplicity import adjust
from nofluke.variance import wording
from nofluke.variance.assumptions import INDEPENDENCE, Checks
from nofluke.variance.crossed import Crossed
from nofluke.variance.layouts import read_sample
from nofluke.variance.one_way import OneWay
from nofluke.variance.parts import Design, Options, error_row, total_squares, verdict_of
from nofluke.variance.repeated import Repeated, by_subject, within_factors
from nofluke.variance.result import AnovaResult, Conclusion, Drawing, Group, Transform
from nofluke.variance.sample import Sample
from nofluke.variance.transforms import TRANSFORMS, transformed

_FEWEST_RESAMPLES = 99


def anova(
    data: object,
    response: str | None = None,
    factors: str | Sequence[str] | ArrayLike | Mapping[str, ArrayLike] | None = None,
    *,
    columns: Sequence[str] | None = None,
    subject: str | ArrayLike | None = None,
    ss_type: int = 2,
    additive: bool = False,
    transform: str | None = None,
    alpha: float = 0.05,
    n_resamples: int | None = None,
    random_state: int = 0,
) -> AnovaResult:
    """Test whether groups differ in their means, by the test that the data support.

    Parameters
    ----------
    data : table, mapping, list of arrays, or array
        A long table, with `response` and `factors`. A wide table, mapping or list with a column
        or entry for each group. Or one array of values, with `factors`.
    response : str, optional
        The numeric column of a long table.
    factors : str, list of str, array or mapping of arrays, optional
        The columns that hold the groups; numbers in them are labels. When `data` is one array,
        each value's group, or a mapping from each factor's name to such an array.
    columns : list of str, optional
        The groups of a wide table; all its columns by default.
    subject : str or array, optional
        Who or what was measured, when that happened more than once.
    ss_type : {1, 2, 3}, default=2
        Type of the sums of squares, which matters when cells differ in size.
    additive : bool, default=False
        Leave out the interactions.
    transform : {"log", "sqrt", "box-cox", "yeo-johnson", "auto"}, optional
        Analyse the response on another scale.
    alpha : float, default=0.05
        Level of the tests and intervals.
    n_resamples : int, optional
        Draws for the permutation test and the allowance for skew; up to 9,999 by default.
    random_state : int, default=0
        Seed of those draws.

    Returns
    -------
    AnovaResult
        The conclusion, the table, the assumptions, the other tests and the pairs.
    """
    require_share("alpha", alpha)
    require_choice("ss_type", ss_type, (1, 2, 3))
    if transform is not None:
        require_choice("transform", transform, TRANSFORMS)
    if n_resamples is not None:
        _require_whole("n_resamples", n_resamples, max(_FEWEST_RESAMPLES, math.ceil(1 / alpha)))
    _require_whole("random_state", random_state, 0)
    options = Options(alpha, ss_type, additive, n_resamples, random_state)
    sample = read_sample(data, response, factors, columns, subject)
    if sample.subject is not None:
        sample = by_subject(sample, sample.subject)
    design, change = _design(sample, options), None
    if transform is not None:
        sample, change = transformed(sample, design, transform)
    return _result(sample, design, options, change)._warn()


def _require_whole(name: str, value: object, least: int) -> None:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number from {least:,}; got {value!r}.")


def _design(sample: Sample, options: Options) -> Design:
    for factor in sample.factors:
        if len(factor.levels) < 2:
            raise InputError(
                f"{factor.name!r} has only one level in the rows used, {listing(factor.levels)}. "
                "A factor needs two groups or more."
            )
    if not np.ptp(sample.values):
        raise InputError(f"{sample.response!r} is the same for every subject that is left.")
    if sample.subject is not None and within_factors(sample, sample.subject):
        return Repeated(sample, sample.subject, options)
    if len(sample.factors) == 1:
        return OneWay(sample, options)
    return Crossed(sample.factors, len(sample.values), sample.signs_of_dependence, options)


def _groups(
    samples: Sequence[Floats], names: Sequence[str], checks: Checks, offset: float, alpha: float
) -> tuple[Group, ...]:
    moments = moments_of(samples)
    means, spreads = offset + (moments.anchor + moments.offset), np.sqrt(variances(moments))
    reaches = -special.stdtrit(moments.count - 1, alpha / 2) * spreads / np.sqrt(moments.count)
    figures = np.c_[moments.count, means, spreads, reaches].tolist()
    return tuple(
        Group(name, int(rows), mean, sd, (mean - reach, mean + reach), shapiro)
        for name, (rows, mean, sd, reach), shapiro in zip(
            names, figures, checks.normality.by_group, strict=True
        )
    )


def _result(
    sample: Sample, design: Design, options: Options, transform: Transform | None
) -> AnovaResult:
    values, alpha = sample.values, options.alpha
    checks, residuals = design.check(values), design.residuals(values)
    found = design.analyse(values, checks)
    adjusted = adjust([outcome.p_value for _, outcome in found.tests]).tolist()
    conclusions = tuple(
        Conclusion(row.term, name, test.statistic, test.df, test.p_value, p, verdict_of(p, alpha))
        for row, (name, test), p in zip(found.table, found.tests, adjusted, strict=False)
    )
    warnings = [*sample.warnings, *found.warnings]
    warnings += [
        a.reading for a in checks.assumptions if a.name == INDEPENDENCE and a.holds is False
    ]
    if not residuals.any():
        warnings.append(
            "The factors explain the response exactly, so any difference counts as certain. "
            "Check that the rows are separate measurements and not copies."
        )
    samples, single, spread = (
        split_by(values, design.cells.codes),
        len(conclusions) == 1,
        checks.spread,
    )
    result = AnovaResult(
        answer="",
        reason=found.reason,
        p_value=conclusions[0].p_value if single else None,
        verdict=conclusions[0].verdict if single else None,
        conclusions=conclusions,
        response=sample.response,
        factors=tuple(factor.name for factor in sample.factors),
        subject=sample.subject.name if sample.subject else None,
        rows=sample.rows,
        alpha=alpha,
        ss_type=options.ss_type,
        table=tuple(found.table),
        total=error_row("Total", len(values) - 1, total_squares(values)),
        f_critical=found.table[0].f_critical if single else None,
        groups=_groups(samples, design.cells.levels, checks, sample.offset, alpha),
        assumptions=checks.assumptions,
        shapiro=checks.normality.shapiro,
        skewness=checks.normality.skewness,
        kurtosis=checks.normality.kurtosis,
        bartlett=spread.bartlett if spread else None,
        levene=spread.levene if spread else None,
        variance_ratio=spread.ratio if spread else None,
        serial_correlation=checks.serial,
        transform=transform,
        warnings=tuple(warnings),
        _drawing=Drawing(
            [sample.offset + group for group in samples],
            sample.offset + values - residuals,
            residuals,
            found.error_df,
        ),
        _leading_pairs=tuple(found.leading_pairs),
        _method=tuple(found.method),
        **found.extras,
    )
    return replace(result, answer=wording.answer(result))
