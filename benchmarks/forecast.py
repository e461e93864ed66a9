"""Does the learning curve's forecast hold on real tables?

The truth is a model's cross-validated score on a whole table, where it trains on four fifths of
the rows. A curve sees a quarter of that many rows, and forecasts that score.

    python benchmarks/forecast.py concrete.csv:compressive_strength mlc_churn.csv:churn
"""

import argparse
import warnings
from collections.abc import Iterator

import numpy as np

import nofluke
from nofluke.presets import build_models


def trials(spec: str, options: argparse.Namespace) -> Iterator[tuple[str, np.ndarray]]:
    """For each model, a row a part: covered, width, and the error with and without a forecast."""
    path, _, name = spec.rpartition(":")
    frame = nofluke.read_table(path).frame.drop_nulls(name)
    frame = frame.sample(min(options.rows, len(frame)), shuffle=True, seed=options.seed)
    X, y, size = frame.drop(name), frame[name], len(frame) // 5
    running = {"n_jobs": options.jobs, "random_state": options.seed}
    models = build_models(options.models, X, y).models
    whole = nofluke.compare(models, X, y, repeats=2, **running)
    for truth in whole.models:
        rows = []
        for part in range(options.parts):
            seen = slice(part * size, (part + 1) * size)
            model = models[truth.name]
            curve = nofluke.learning_curve(
                model, X[seen], y[seen], scoring=whole.scoring, **running
            )
            ahead = curve.forecast(4 * size)
            low, high = ahead.ci
            errors = abs(ahead.score - truth.score), abs(curve.score - truth.score)
            rows.append((low <= truth.score <= high, high - low, *errors))
        yield f"{truth.name} | {whole.scoring}", np.array(rows)


def line(label: str, rows: np.ndarray) -> str:
    covered, width = f"{rows[:, 0].sum():.0f} of {len(rows)}", np.median(rows[:, 1])
    errors = rows[:, 2:].mean(axis=0)
    return f"| {label} | {covered} | {width:.3f} | {errors[0]:.3f} | {errors[1]:.3f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="+", metavar="FILE:TARGET")
    parser.add_argument("--models", default="linear,tree,boosting", help="two or more presets")
    parser.add_argument("--parts", type=int, default=3, choices=range(1, 6), help="curves a model")
    parser.add_argument("--rows", type=int, default=5_000, help="the most rows to use of a table")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    warnings.simplefilter("ignore", nofluke.NoflukeWarning)
    print("| Table | Model | Metric | Covered | Median width | Error | Error with no forecast |")
    print("|---" * 7 + "|")
    everything = []
    for spec in options.tables:
        for label, rows in trials(spec, options):
            print(line(f"{spec.rpartition(':')[0].rpartition('/')[2]} | {label}", rows), flush=True)
            everything.append(rows)
    print(line("All | |", np.concatenate(everything)))


if __name__ == "__main__":
    main()
