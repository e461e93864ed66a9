"""Compare three models on the breast cancer data that scikit-learn ships.

The table is saved as cancer.csv, so that the other commands can be tried on it too.
"""

import polars as pl
from sklearn.datasets import load_breast_cancer

import nofluke
from nofluke.presets import build_models

cancer = load_breast_cancer()
X = pl.DataFrame(cancer.data, schema=[name.replace(" ", "_") for name in cancer.feature_names])
y = pl.Series("diagnosis", cancer.target_names[cancer.target])
X.with_columns(y).write_csv("cancer.csv")

result = nofluke.compare(build_models("linear,tree,boosting", X, y).models, X, y)
print(result)
result.save("demo.html")
print("\nThe report is in demo.html, and the table in cancer.csv.")
