"""Power transforms of the response, with the power fitted to the design's residuals."""

import math
from dataclasses import replace

import numpy as np
from scipy import optimize, special, stats

from nofluke.errors import InputError
from nofluke.stats.arrays import Floats
from nofluke.variance.design import AnovaDesign
from nofluke.variance.observations import Observations
from nofluke.variance.result import Transform

TRANSFORMS = ("log", "sqrt", "box-cox", "yeo-johnson", "auto")
_POWERS = (-3.0, 3.0)


def transformed(
    observed: Observations, design: AnovaDesign, name: str
) -> tuple[Observations, Transform]:
    """The observations on the new scale, and a record of what was done."""
    checks = design.check(observed.values)
    lowest = observed.offset + float(observed.values.min())
    if name == "auto":
        judged = (checks.normality, checks.variances)
        needed = any(check and check.assumption.holds is False for check in judged)
        name = _simplest(observed, design, lowest) if needed else "none"
    if name == "none":
        return observed, Transform(name, 1.0, checks.assumptions)
    if (name in ("log", "box-cox") and lowest <= 0) or (name == "sqrt" and lowest < 0):
        raise InputError(
            f"The {name} transform cannot take {observed.response!r}, which goes down to "
            f"{lowest:g}. Use yeo-johnson, which takes any number."
        )
    power = {"log": 0.0, "sqrt": 0.5}.get(name)
    power = _best_power(observed, design, name) if power is None else power
    values, offset = _apply(observed, name, power)
    if name == "sqrt":
        values, offset = values / 2, offset / 2 + 1
    label = f"{name}({observed.response}{'' if name in ('log', 'sqrt') else f', {power:.2f}'})"
    changed = replace(observed, response=label, values=values, offset=offset)
    return changed, Transform(name, power, checks.assumptions)


def _apply(observed: Observations, name: str, power: float) -> tuple[Floats, float]:
    """The transformed values less an offset, and that offset.

    (x^p - 1) / p buries the data under its constant when p is negative and x is large, so the
    values are taken relative to a typical one.
    """
    raw, sign = observed.offset + observed.values, 1
    if name == "yeo-johnson":
        if raw.min() < 0 < raw.max():
            return np.asarray(stats.yeojohnson(raw, power)), 0.0
        if raw.min() < 0:
            sign, power = -1, 2 - power
    shift = 1 if name == "yeo-johnson" else 0
    raw = sign * raw + shift
    with np.errstate(divide="ignore"):
        if observed.offset:
            typical = sign * observed.offset + shift
            logs = np.log1p(sign * observed.values / typical)
        else:
            typical = float(np.median(raw[raw > 0]))
            logs = np.log(raw / typical)
    values = typical**power * np.expm1(power * logs) / power if power else logs
    return sign * values, sign * float(special.boxcox(typical, power))


def _log_likelihood(observed: Observations, design: AnovaDesign, name: str, power: float) -> float:
    raw = observed.offset + observed.values
    logs = np.log(raw) if name == "box-cox" else np.sign(raw) * np.log1p(np.abs(raw))
    with np.errstate(over="ignore", invalid="ignore"):
        squares = float(np.square(design.residuals(_apply(observed, name, power)[0])).sum())
    if not 0 < squares < math.inf:
        return -1e300
    return float((power - 1) * logs.sum() - len(raw) / 2 * math.log(squares))


def _best_power(observed: Observations, design: AnovaDesign, name: str) -> float:
    if not design.residuals(observed.values).any():
        return 1.0
    best = optimize.minimize_scalar(
        lambda power: -_log_likelihood(observed, design, name, power), bounds=_POWERS
    )
    return float(best.x)


def _simplest(observed: Observations, design: AnovaDesign, lowest: float) -> str:
    """The easiest transform to explain that fits about as well as the best."""
    family = "box-cox" if lowest > 0 else "yeo-johnson"

    def fit(power: float) -> float:
        return _log_likelihood(observed, design, family, power)

    # The bound of a 95% profile-likelihood interval for the power.
    good_enough = fit(_best_power(observed, design, family)) - special.chdtri(1, 0.05) / 2
    if fit(1) >= good_enough:
        return "none"
    if lowest <= 0:
        return family
    name, power = max([("log", 0.0), ("sqrt", 0.5)], key=lambda choice: fit(choice[1]))
    return name if fit(power) >= good_enough else family
