from .analysis import select as select
from .scores import f_classif as f_classif
from .scores import f_regression as f_regression
from .selector import AnovaSelector as AnovaSelector
