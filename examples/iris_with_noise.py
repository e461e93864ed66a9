"""Bury iris's four measurements in noise, and see what selecting by F does for a linear SVM.

Prints each model's per-class report, and draws iris_with_noise.png.
"""

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_iris
from sklearn.metrics import classification_report
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import nofluke

iris = load_iris()
figure = Figure(figsize=(11, 7), layout="constrained")

for axes, noise_columns in zip(figure.subplots(2), (20, 100), strict=True):
    X = np.c_[iris.data, np.random.default_rng(0).uniform(size=(150, noise_columns))]
    X_train, X_test, y_train, y_test = train_test_split(
        X, iris.target, train_size=0.7, stratify=iris.target, random_state=0
    )
    plain = SVC(kernel="linear").fit(X_train, y_train)
    selected = make_pipeline(nofluke.AnovaSelector(), SVC(kernel="linear")).fit(X_train, y_train)
    selector = selected[0]

    print(f"With {noise_columns} noise columns, it keeps {selector.get_support(indices=True)}.")
    for name, model in [("SVM", plain), ("SVM after selection", selected)]:
        print(name)
        print(classification_report(y_test, model.predict(X_test), target_names=iris.target_names))

    bars = {
        "−log10 p": -selector.log10_pvalues_,
        "SVM weight": (plain.coef_**2).sum(axis=0),
        "SVM weight after selection": (selector.inverse_transform(selected[1].coef_) ** 2).sum(0),
    }
    for place, (label, heights) in enumerate(bars.items()):
        positions = np.arange(X.shape[1]) + 0.28 * (place - 1)
        axes.bar(positions, heights / heights.max(), width=0.28, label=label)
    axes.set(title=f"{noise_columns} noise columns", xlabel="Column", ylabel="Share of the largest")
    axes.legend()

figure.savefig("iris_with_noise.png")

# One split of 45 test rows cannot show whether selecting helps. The paired test can.
print(nofluke.select(SVC(kernel="linear"), X, iris.target).answer)
