"""False alarms of the tests on existing predictions and scores.

In every case the models are truly equal.

    python benchmarks/existing_results.py [--runs 1000]
"""

import argparse
import warnings
from functools import partial

import numpy as np

import nofluke


def scores_of_equals(rng, rows, share=0.5, sizes=None):
    """Two equally good scorers. With groups, each model has its own luck in each group."""
    groups = None if sizes is None else np.repeat(np.arange(len(sizes)), sizes)
    y = rng.permutation(np.arange(rows) < share * rows).astype(int)
    common, models = rng.normal(size=rows), {}
    for name in "ab":
        skill = 1.0 if groups is None else rng.normal(1, 0.5, len(sizes))[groups]
        margin = skill * (2 * y - 1) + common + rng.normal(size=rows)
        models[name] = 1 / (1 + np.exp(-margin))
    return models, y, groups


def classes(rng, scoring, **shape):
    models, y, groups = scores_of_equals(rng, **shape)
    result = nofluke.compare_predictions(
        models, y, scoring=scoring, groups=groups, pos_label=1, n_resamples=200
    )
    return result.pairs[0].p_value


def amounts(rng, scoring, rows):
    y = rng.normal(size=rows)
    models = {name: y + rng.standard_t(4, rows) for name in "ab"}
    return nofluke.compare_predictions(models, y, scoring=scoring, n_resamples=200).pairs[0].p_value


def seeds(rng, runs):
    scores = {"a": rng.normal(0.9, 0.002, runs[0]), "b": rng.normal(0.9, 0.01, runs[1])}
    return nofluke.compare_scores(scores, from_seeds=True).pairs[0].p_value


def ranks(rng, data_sets, models):
    table = rng.normal(0.8, 0.1, (data_sets, 1)) + rng.normal(0, 0.02, (data_sets, models))
    return min(pair.p_adjusted for pair in nofluke.rank(table).pairs)


UNEVEN = [200, 100, 60, 40, *[10] * 20]
CASES = {
    "accuracy, 100 rows": partial(classes, scoring="accuracy", rows=100),
    "ROC AUC, 400 rows": partial(classes, scoring="roc_auc", rows=400),
    "ROC AUC, 10 positives": partial(classes, scoring="roc_auc", rows=200, share=0.05),
    "F1, 200 rows": partial(classes, scoring="f1", rows=200),
    "F1, 10 positives": partial(classes, scoring="f1", rows=200, share=0.05),
    "average precision, 20 positives": partial(
        classes, scoring="average_precision", rows=400, share=0.05
    ),
    "log loss, 50 rows": partial(classes, scoring="neg_log_loss", rows=50),
    "accuracy, 6 groups": partial(classes, scoring="accuracy", rows=300, sizes=[50] * 6),
    "accuracy, 24 uneven groups": partial(classes, scoring="accuracy", rows=600, sizes=UNEVEN),
    "RMSE, 50 heavy-tailed rows": partial(amounts, scoring="rmse", rows=50),
    "5 seeds against 3 noisier ones": partial(seeds, runs=(5, 3)),
    "rank, 4 models on 14 data sets, any pair": partial(ranks, data_sets=14, models=4),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--only", default="", help="run the cases whose name holds this")
    options = parser.parse_args()
    warnings.simplefilter("ignore", nofluke.NoflukeWarning)
    print("| Case | False alarms at 5% |\n|---|---|")
    for name, case in CASES.items():
        if options.only in name:
            p_values = np.array([case(np.random.default_rng(run)) for run in range(options.runs)])
            print(f"| {name} | {np.mean(p_values < 0.05):.1%} |", flush=True)


if __name__ == "__main__":
    main()
