"""From two 10-fold means to a decision: logistic regression against LDA."""

import warnings

from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score

import nofluke

X, y = make_classification(1000, 10, n_informative=10, n_redundant=0, random_state=1)
models = {"logistic": LogisticRegression(), "lda": LinearDiscriminantAnalysis()}

print("The usual way: the higher mean wins.")
folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=3, random_state=1)
for name, model in models.items():
    print(f"  {name:9} {cross_val_score(model, X, y, cv=folds).mean():.3f}")

print("\nIs the gap more than luck?")
with warnings.catch_warnings(action="ignore", category=nofluke.NoflukeWarning):
    for test in ("kfold-t", "5x2cv-t", "5x2cv-f", "corrected-t", "auto"):
        pair = nofluke.compare(models, X, y, test=test, n_jobs=1).pair("logistic", "lda")
        print(f"  {test:12} p = {pair.p_value:.2f}  {pair.verdict}")

print("\nNo test finds a gap, which does not show that there is none. Say what would matter:")
print("one point of accuracy.\n")
print(nofluke.compare(models, X, y, margin=0.01, n_jobs=1))
