"""Every result class, for annotations and `isinstance`. The analyses make the instances."""

from nofluke.comparison.ablation.result import Ablation
from nofluke.comparison.models.result import Comparison
from nofluke.comparison.predictions.result import PredictionComparison
from nofluke.comparison.ranks.result import Ranking
from nofluke.comparison.scores.result import ScoreComparison
from nofluke.comparison.stability.result import Stability
from nofluke.diagnosis.advice.result import Diagnosis
from nofluke.diagnosis.assessment.result import Assessment
from nofluke.diagnosis.curves.result import LearningCurve, LearningCurves, ValidationCurve
from nofluke.diagnosis.mistakes.result import Mistakes, Tally
from nofluke.diagnosis.slices.result import Slices
from nofluke.diagnosis.thresholds.result import ThresholdChoice
from nofluke.report.result import Result
from nofluke.selection.result import Selection
from nofluke.spam.checking.result import DriftCheck
from nofluke.spam.explaining.result import Explanation
from nofluke.spam.studying.result import Study
from nofluke.spam.training.result import Training
from nofluke.variance.result import AnovaResult

__all__ = [
    "Ablation",
    "AnovaResult",
    "Assessment",
    "Comparison",
    "Diagnosis",
    "DriftCheck",
    "Explanation",
    "LearningCurve",
    "LearningCurves",
    "Mistakes",
    "PredictionComparison",
    "Ranking",
    "Result",
    "ScoreComparison",
    "Selection",
    "Slices",
    "Stability",
    "Study",
    "Tally",
    "ThresholdChoice",
    "Training",
    "ValidationCurve",
]
