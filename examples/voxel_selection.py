"""ANOVA, then an SVM, on 50,000 voxel-like columns: select inside each fold, never before.

Columns chosen with the test rows in view predict those rows even when the scans are pure noise.
"""

import numpy as np
from scipy.ndimage import gaussian_filter
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import nofluke

rng = np.random.default_rng(0)
task = np.arange(100) % 2
# Neighbouring voxels are alike, as in a smoothed scan.
noise = gaussian_filter(rng.standard_normal((100, 50, 40, 25), dtype="f4"), (0, 1, 1, 1))
noise /= noise.std()
active = noise.copy()
active[task == 1, 20:28, 15:23, 8:16] += 0.8

folds = StratifiedKFold(5, shuffle=True, random_state=0)
keep, svm = nofluke.AnovaSelector(percentile=5), SVC(kernel="linear")

print(f"{'Accuracy':18}{'selected in each fold':>23}{'selected before splitting':>27}")
for name, scans in [("Pure noise", noise), ("One active region", active)]:
    X = scans.reshape(100, 50_000)
    honest = cross_val_score(make_pipeline(keep, svm), X, task, cv=folds).mean()
    leaked = cross_val_score(svm, keep.fit_transform(X, task), task, cv=folds).mean()
    print(f"{name:18}{honest:23.2f}{leaked:27.2f}")
print("Chance is 0.50. On pure noise, whatever lies clearly above it was invented.")
