"""What should I do next? Thresholds, curves, slices and mistakes, and one report of them all."""

from nofluke.diagnosis.slices.finding import find_slices
from nofluke.diagnosis.thresholds.tuning import tune_threshold

__all__ = ["find_slices", "tune_threshold"]
