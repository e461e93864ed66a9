"""ANOVA with its assumptions."""

from nofluke.variance.analysis import anova

__all__ = ["anova"]
