"""`anova`: read the rows, pick the design, check it, and say what it shows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from nofluke.errors import InputError, listing, require_choice, require_count, require_share
from nofluke.stats.arrays import Floats
from nofluke.stats.group_tests import moments_of, split_by, variances
from nofluke.stats.multiplicity import adjust
from nofluke.variance import view
from nofluke.variance.answer import answer
from nofluke.variance.assumptions import INDEPENDENCE, Checks
from nofluke.variance.crossed import Crossed
from nofluke.variance.design import AnovaDesign, Options, error_row, verdict_of
from nofluke.variance.layouts import read_observations
from nofluke.variance.observations import Observations
from nofluke.variance.one_way import OneWay
from nofluke.variance.repeated import Repeated, by_subject, within_factors
from nofluke.variance.result import AnovaResult, ChartData, Conclusion, Group, Transform
from nofluke.variance.squares import total_squares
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

    Examples
    --------
    >>> import nofluke
    >>> result = nofluke.anova(
    ...     {"control": [4, 5, 6, 5, 4, 6], "low": [5, 6, 7, 6, 5, 7], "high": [8, 9, 7, 8, 9, 7]}
    ... )
    >>> result.verdict, round(result.table[0].statistic, 1)
    ('differ', 17.5)
    >>> round(result.pair("high", "control").difference, 1)
    3.0
    """
    require_share("alpha", alpha)
    require_choice("ss_type", ss_type, (1, 2, 3))
    if transform is not None:
        require_choice("transform", transform, TRANSFORMS)
    if n_resamples is not None:
        least = max(_FEWEST_RESAMPLES, math.ceil(1 / alpha))
        n_resamples = require_count("n_resamples", n_resamples, least)
    random_state = require_count("random_state", random_state, 0)
    options = Options(float(alpha), int(ss_type), additive, n_resamples, random_state)
    observed = read_observations(data, response, factors, columns, subject)
    if observed.subject is not None:
        observed = by_subject(observed, observed.subject)
    design, change = _design(observed, options), None
    if transform is not None:
        observed, change = transformed(observed, design, transform)
    return _result(observed, design, options, change)._warn()


def _design(observed: Observations, options: Options) -> AnovaDesign:
    for factor in observed.factors:
        if len(factor.levels) < 2:
            raise InputError(
                f"{factor.name!r} has only one level in the rows used, {listing(factor.levels)}. "
                "A factor needs two groups or more."
            )
    if not np.ptp(observed.values):
        raise InputError(f"{observed.response!r} is the same for every subject that is left.")
    if observed.subject is not None and within_factors(observed, observed.subject):
        return Repeated(observed, observed.subject, options)
    if len(observed.factors) == 1:
        return OneWay(observed, options)
    return Crossed(observed, options)


def _groups(
    samples: Sequence[Floats], names: Sequence[str], checks: Checks, offset: float, alpha: float
) -> tuple[Group, ...]:
    moments = moments_of(samples)
    means, sds = offset + (moments.anchor + moments.offset), np.sqrt(variances(moments))
    half_widths = -special.stdtrit(moments.count - 1, alpha / 2) * sds / np.sqrt(moments.count)
    figures = np.c_[moments.count, means, sds, half_widths].tolist()
    return tuple(
        Group(name, int(rows), mean, sd, (mean - half_width, mean + half_width), shapiro)
        for name, (rows, mean, sd, half_width), shapiro in zip(
            names, figures, checks.normality.by_group, strict=True
        )
    )


def _result(
    observed: Observations, design: AnovaDesign, options: Options, transform: Transform | None
) -> AnovaResult:
    values, alpha = observed.values, options.alpha
    checks, residuals = design.check(values), design.residuals(values)
    found = design.analyse(values, checks)
    adjusted = adjust([test.outcome.p_value for test in found.tests]).tolist()
    conclusions = tuple(
        Conclusion(row.term, name, test.statistic, test.df, test.p_value, p, verdict_of(p, alpha))
        for row, (name, test), p in zip(found.table, found.tests, adjusted, strict=False)
    )
    warnings = [*observed.warnings, *found.warnings]
    warnings += [
        a.reading for a in checks.assumptions if a.name == INDEPENDENCE and a.holds is False
    ]
    if not residuals.any():
        warnings.append(
            "The factors explain the response exactly, so any difference counts as certain. "
            "Check that the rows are separate measurements and not copies."
        )
    samples = split_by(values, design.cells.codes)
    single, spread = len(conclusions) == 1, checks.variances
    result = AnovaResult(
        answer="",
        reason=found.reason,
        p_value=conclusions[0].p_value if single else None,
        verdict=conclusions[0].verdict if single else None,
        conclusions=conclusions,
        response=observed.response,
        factors=tuple(factor.name for factor in observed.factors),
        subject=observed.subject.name if observed.subject else None,
        rows=observed.rows,
        alpha=alpha,
        ss_type=options.ss_type,
        table=tuple(found.table),
        total=error_row("Total", len(values) - 1, total_squares(values)),
        f_critical=found.table[0].f_critical if single else None,
        groups=_groups(samples, design.cells.levels, checks, observed.offset, alpha),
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
        _chart_data=ChartData(
            [observed.offset + group for group in samples],
            observed.offset + values - residuals,
            residuals,
            found.error_df,
        ),
        _main_pairs=found.main_pairs,
        _method=found.method,
        _view=view.blocks,
        **found.extras,
    )
    return replace(result, answer=answer(result))
