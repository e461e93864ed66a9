"""Power transforms of the response, with the power fitted to the design's residuals."""

import math
from dataclasses import replace

import numpy as np
from scipy import optimize, special, stats

from nofluke.errors import InputError
from nofluke.stats.arrays import Floats
from nofluke.variance.parts import Design
from nofluke.variance.result import Transform
from nofluke.variance.sample import Sample

TRANSFORMS = ("log", "sqrt", "box-cox", "yeo-johnson", "auto")
_POWERS = (-3.0, 3.0)
# Powers whose log-likelihood is within this of the best form a 95% interval.
_PLAUSIBLE = float(special.chdtri(1, 0.05)) / 2


def transformed(sample: Sample, design: Design, name: str) -> tuple[Sample, Transform]:
    """The sample on the new scale, and a record of what was done."""
    checks = design.check(sample.values)
    lowest = sample.offset + float(sample.values.min())
    if name == "auto":
        doubts = [
            checks.normality.assumption,
            *([checks.spread.assumption] if checks.spread else []),
        ]
        needed = any(assumption.holds is False for assumption in doubts)
        name = _simplest(sample, design, lowest) if needed else "none"
    if name == "none":
        return sample, Transform(name, 1.0, checks.assumptions)
    if (name in ("log", "box-cox") and lowest <= 0) or (name == "sqrt" and lowest < 0):
        raise InputError(
            f"The {name} transform cannot take {sample.response!r}, which goes down to "
            f"{lowest:g}. Use yeo-johnson, which takes any number."
        )
    power = {"log": 0.0, "sqrt": 0.5}.get(name)
    power = _best_power(sample, design, name) if power is None else power
    values, offset = _apply(sample, name, power)
    if name == "sqrt":
        values, offset = values / 2, offset / 2 + 1
    label = f"{name}({sample.response}{'' if name in ('log', 'sqrt') else f', {power:.2f}'})"
    changed = replace(sample, response=label, values=values, offset=offset)
    return changed, Transform(name, power, checks.assumptions)


def _apply(sample: Sample, name: str, power: float) -> tuple[Floats, float]:
    """The transformed values less an offset, and that offset.

    (x^p - 1) / p buries the data under its constant when p is negative and x is large, so the
    values are taken relative to a typical one.
    """
    raw, sign = sample.offset + sample.values, 1
    if name == "yeo-johnson":
        if raw.min() < 0 < raw.max():
            return np.asarray(stats.yeojohnson(raw, power)), 0.0
        if raw.min() < 0:
            sign, power = -1, 2 - power
    shift = 1 if name == "yeo-johnson" else 0
    raw = sign * raw + shift
    with np.errstate(divide="ignore"):
        if sample.offset:
            typical = sign * sample.offset + shift
            logs = np.log1p(sign * sample.values / typical)
        else:
            typical = float(np.median(raw[raw > 0]))
            logs = np.log(raw / typical)
    values = typical**power * np.expm1(power * logs) / power if power else logs
    return sign * values, sign * float(special.boxcox(typical, power))


def _log_likelihood(sample: Sample, design: Design, name: str, power: float) -> float:
    raw = sample.offset + sample.values
    logs = np.log(raw) if name == "box-cox" else np.sign(raw) * np.log1p(np.abs(raw))
    with np.errstate(over="ignore", invalid="ignore"):
        squares = float(np.square(design.residuals(_apply(sample, name, power)[0])).sum())
    if not 0 < squares < math.inf:
        return -1e300
    return float((power - 1) * logs.sum() - len(raw) / 2 * math.log(squares))


def _best_power(sample: Sample, design: Design, name: str) -> float:
    if not design.residuals(sample.values).any():
        return 1.0
    best = optimize.minimize_scalar(
        lambda power: -_log_likelihood(sample, design, name, power), bounds=_POWERS
    )
    return float(best.x)


def _simplest(sample: Sample, design: Design, lowest: float) -> str:
    """The easiest transform to explain that fits about as well as the best."""
    family = "box-cox" if lowest > 0 else "yeo-johnson"

    def fit(power: float) -> float:
        return _log_likelihood(sample, design, family, power)

    good_enough = fit(_best_power(sample, design, family)) - _PLAUSIBLE
    if fit(1) >= good_enough:
        return "none"
    if lowest <= 0:
        return family
    name, power = max([("log", 0.0), ("sqrt", 0.5)], key=lambda choice: fit(choice[1]))
    return name if fit(power) >= good_enough else family
