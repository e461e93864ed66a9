"""What should I do next? Thresholds, curves, slices and mistakes, and one report of them all."""

from nofluke.diagnosis.advice.analysis import diagnose
from nofluke.diagnosis.assessment.analysis import assess
from nofluke.diagnosis.curves.learning import learning_curve
from nofluke.diagnosis.curves.validation import validation_curve
from nofluke.diagnosis.mistakes.analysis import find_mistakes
from nofluke.diagnosis.mistakes.tallying import tally_mistakes
from nofluke.diagnosis.slices.analysis import find_slices
from nofluke.diagnosis.thresholds.analysis import tune_threshold
from nofluke.diagnosis.thresholds.classifier import ThresholdClassifier

__all__ = [
    "ThresholdClassifier",
    "assess",
    "diagnose",
    "find_mistakes",
    "find_slices",
    "learning_curve",
    "tally_mistakes",
    "tune_threshold",
    "validation_curve",
]
