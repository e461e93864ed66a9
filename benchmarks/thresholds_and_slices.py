"""How honest are `tune_threshold` and `find_slices` where the truth is known?

python benchmarks/thresholds_and_slices.py --trials 300
"""

import argparse
import time
import warnings

import numpy as np
from scipy import signal, stats

import nofluke
from nofluke.tables.frames import as_frame


def thresholds(trials: int) -> None:
    print("| Positives | True F1 | Promised | Apparent | Interval covers |\n" + "|---" * 5 + "|")
    for positives, rows, gap in ((20, 4000, 2.5), (100, 2000, 1.5), (300, 1000, 2.0)):
        rng, y, found = np.random.default_rng(positives), np.arange(rows) < positives, []
        for seed in range(trials):
            choice = nofluke.tune_threshold(y, rng.normal(size=rows) + gap * y, random_state=seed)
            hits = positives * stats.norm.sf(choice.threshold - gap)
            alarms = (rows - positives) * stats.norm.sf(choice.threshold)
            true = 2 * hits / (hits + positives + alarms)
            covered = choice.ci[0] <= true <= choice.ci[1]
            found.append((true, choice.score, choice.apparent_score, covered))
        true, promised, apparent, covered = np.mean(found, axis=0)
        print(f"| {positives} | {true:.3f} | {promised:.3f} | {apparent:.3f} | {covered:.0%} |")


def table(rng: np.random.Generator, rows: int, columns: int) -> dict[str, np.ndarray]:
    return {
        f"c{j}": rng.normal(size=rows) if j % 2 else rng.choice(list("abcd"), rows)
        for j in range(columns)
    }


def noise(kind: str, rng: np.random.Generator, rows: int = 2000) -> tuple[dict, np.ndarray, dict]:
    """A table, losses that have nothing to do with it, and the options that describe the rows."""
    if kind.endswith("groups"):
        count = int(kind.split()[0])
        groups = rng.integers(count, size=rows)
        X = {name: column[groups] for name, column in table(rng, count, 6).items()}
        return X, rng.random(rows) < rng.beta(1, 4, count)[groups], {"groups": groups}
    if kind == "drift in time":
        *series, drift = signal.lfilter([1], [1, -0.95], rng.normal(size=(7, rows)))
        return np.column_stack(series), np.exp(drift / 6), {"time": np.arange(rows)}
    losses = {
        "10% errors": rng.random(rows) < 0.1,
        "0.5% errors": rng.random(rows) < 0.005,
        "squared normal": rng.normal(size=rows) ** 2,
        "squared t, 3 df": rng.standard_t(3, rows) ** 2,
    }
    return table(rng, rows, 6), losses[kind], {}


def slices(trials: int) -> None:
    print("\n| Pure noise | Tables with a slice | Without groups or time |\n|---|---|---|")
    plain = ("10% errors", "0.5% errors", "squared normal", "squared t, 3 df")
    for kind in (*plain, "20 groups", "200 groups", "drift in time"):
        rng, shown, naive = np.random.default_rng(0), 0, 0
        for _ in range(trials):
            X, losses, options = noise(kind, rng)
            shown += bool(nofluke.find_slices(X, losses, max_slices=1, **options).slices)
            naive += bool(options and nofluke.find_slices(X, losses, max_slices=1).slices)
        print(f"| {kind} | {shown / trials:.1%} | {f'{naive / trials:.0%}' if options else ''} |")


def speed() -> None:
    print("\n| Rows by 20 columns | CPU seconds |\n|---|---|")
    for rows in (20_000, 200_000):
        rng = np.random.default_rng(0)
        X = table(rng, rows, 20)
        losses = rng.random(rows) < np.where((X["c0"] == "a") & (X["c1"] > 0.67), 0.3, 0.1)
        X = as_frame(X)
        start = time.process_time()
        nofluke.find_slices(X, losses)
        print(f"| {rows:,} | {time.process_time() - start:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=300)
    count = parser.parse_args().trials
    warnings.simplefilter("ignore", nofluke.NoflukeWarning)
    thresholds(count)
    slices(count)
    speed()
