"""Carry a learning curve beyond the rows at hand."""

import math

import numpy as np

from nofluke.stats.arrays import Floats, Interval

# The gap to the final score shrinks like rows ** -exponent. At 0 every doubling gains the same.
# The first shape runs straight into the best possible score; the others slow down as they near it.
_EXPONENTS = np.array([0.0, 0.0, 0.25, 0.5, 1.0, 1.5])
_LEAST_WEIGHT = 0.5
_FITTED_SHARE = 0.24
_DRAWS = 8000
# Splits share rows, so their spread overstates precision by more than 1 / splits. For a level
# the excess is Nadeau and Bengio's, test rows over training rows. A slope is paired on the test
# rows and keeps about this part of it; the figure comes from simulation.
_SLOPE_SHARE_OF_OVERLAP = 0.25
# Equal scores at every size leave the slope this part of the level's error, not none.
_LEAST_SPREAD = 0.05


class Extrapolation:
    """Draws of whole curves: each has a shape, a level at the largest size, and a slope.

    The past says little about how soon a curve will flatten, so a shape that fits badly loses
    weight but is never dropped.
    """

    def __init__(
        self,
        sizes: Floats,
        scores: Floats,
        errors: Floats,
        overlap: float,
        bounds: Interval,
        rng: np.random.Generator,
    ) -> None:
        """`scores` has a row a split and a column a size; `errors` are those of their means."""
        self._sizes, self._bounds, splits = sizes, bounds, len(scores)
        self._means = scores.mean(axis=0)
        self._errors = np.fmax(errors, scores.std(axis=0, ddof=1) * math.sqrt(1 / splits + overlap))
        first = min(int(np.searchsorted(sizes, _FITTED_SHARE * sizes[-1])), len(sizes) - 3)
        fits = [_fit(sizes[first:] / sizes[-1], scores[:, first:], c) for c in _EXPONENTS]
        slopes, bends = np.array(fits).transpose(1, 0, 2)
        scale = math.sqrt(1 / splits + _SLOPE_SHARE_OF_OVERLAP * overlap)
        misfit = (bends.mean(axis=1) / (scale * bends.std(axis=1, ddof=1) + 1e-300)).clip(-1e3, 1e3)
        weights = np.maximum(np.exp((np.min(misfit**2) - misfit**2) / 2), _LEAST_WEIGHT)
        shape = rng.choice(len(_EXPONENTS), _DRAWS, p=weights / weights.sum())
        self._exponents, self._straight = _EXPONENTS[shape], shape == 0
        self._level_noise, slope_noise = rng.standard_t(splits - 1, (2, _DRAWS))
        spread = np.maximum(scale * slopes.std(axis=1, ddof=1), _LEAST_SPREAD * self._errors[-1])
        self._slopes = slopes.mean(axis=1)[shape] + spread[shape] * slope_noise

    def scores(self, rows: float) -> Floats:
        """Draws of the score after training on `rows` rows. More rows are taken never to hurt."""
        level, error = (
            np.interp(math.log(rows), np.log(self._sizes), line)
            for line in (self._means, self._errors)
        )
        rise = np.maximum(self._rise(rows), 0)
        rise = np.where(self._straight, rise, self._slowed(rise))
        return np.asarray(np.clip(level + error * self._level_noise + rise, *self._bounds))

    def gains(self, start: float, end: float) -> Floats:
        """Draws of the gain from `start` rows to `end` rows, both beyond the largest size."""
        return self._slowed(self._rise(end)) - self._slowed(self._rise(start))

    def _rise(self, rows: float) -> Floats:
        ratio = max(rows / self._sizes[-1], 1.0)
        return np.asarray(self._slopes * _progress(ratio, self._exponents))

    def _slowed(self, rise: Floats) -> Floats:
        """Each step closes a share of the room that is left, as under a power law of the error."""
        room = max(self._bounds[1] - self._means[-1], self._errors[-1], 1e-300)
        if math.isinf(room):
            return rise
        return np.where(rise > 0, -room * np.expm1(-np.abs(rise) / room), rise)


def _progress(ratio: float | Floats, exponent: float | Floats) -> Floats:
    """The rise from the largest size to `ratio` times it, for a slope of 1 there."""
    safe = np.maximum(exponent, 1e-9)
    return np.asarray(-np.expm1(-safe * np.log(ratio)) / safe)


def _fit(ratios: Floats, scores: Floats, exponent: float) -> tuple[Floats, Floats]:
    """Each split's slope under one shape, and the bend that the shape leaves unexplained."""
    weights = np.sqrt(ratios) / np.sqrt(ratios).sum()
    line = _progress(ratios, exponent)
    line = line - weights @ line
    to_slope = weights * line / (weights @ line**2)
    bend = line**2 - weights @ line**2 - line * (to_slope @ line**2)
    centred = scores - scores[:, -1:]
    return centred @ to_slope, centred @ (weights * bend)
