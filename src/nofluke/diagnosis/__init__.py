"""What should I do next? Thresholds, curves, slices and mistakes, and one report of them all."""

from nofluke.diagnosis.advice.diagnosing import diagnose
from nofluke.diagnosis.assessment.assessing import assess
from nofluke.diagnosis.curves.learning import learning_curve
from nofluke.diagnosis.curves.validation import validation_curve
from nofluke.diagnosis.mistakes.finding import find_mistakes
from nofluke.diagnosis.mistakes.tallying import tally_mistakes
from nofluke.diagnosis.slices.finding import find_slices
from nofluke.diagnosis.thresholds.classifier import ThresholdClassifier
from nofluke.diagnosis.thresholds.tuning import tune_threshold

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
