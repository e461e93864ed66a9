from nofluke import compat as compat
from nofluke import presets as presets
from nofluke import spam as spam
from nofluke.comparison.ablation.analysis import ablate as ablate
from nofluke.comparison.models.analysis import compare as compare
from nofluke.comparison.predictions.analysis import compare_predictions as compare_predictions
from nofluke.comparison.ranks.analysis import rank as rank
from nofluke.comparison.scores.analysis import compare_scores as compare_scores
from nofluke.diagnosis import ThresholdClassifier as ThresholdClassifier
from nofluke.diagnosis import assess as assess
from nofluke.diagnosis import diagnose as diagnose
from nofluke.diagnosis import find_mistakes as find_mistakes
from nofluke.diagnosis import find_slices as find_slices
from nofluke.diagnosis import learning_curve as learning_curve
from nofluke.diagnosis import tally_mistakes as tally_mistakes
from nofluke.diagnosis import tune_threshold as tune_threshold
from nofluke.diagnosis import validation_curve as validation_curve
from nofluke.errors import InputError as InputError
from nofluke.errors import NoflukeError as NoflukeError
from nofluke.errors import NoflukeWarning as NoflukeWarning
from nofluke.selection import AnovaSelector as AnovaSelector
from nofluke.selection import f_classif as f_classif
from nofluke.selection import f_regression as f_regression
from nofluke.selection import select as select
from nofluke.tables import read_table as read_table
from nofluke.variance import anova as anova

__version__: str
