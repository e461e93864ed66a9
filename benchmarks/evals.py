"""False alarms, coverage, power and speed of `compare_evals`.

    python benchmarks/evals.py [--trials N] [tests | looks | ranks | speed]

Equal systems differ by item, group and seed, but not on average. A score's interval is checked
against the mean over a very large sample.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats

import nofluke


def skills(rng, items, repeats=1, group_size=1, seed_noise=0.0, level=0.0):
    """Each system's ability on each item and repeat, on the logit scale."""
    hard, groups = rng.normal(level, size=(items, 1)), np.arange(items) // group_size
    return [
        hard
        + rng.normal(size=(items, 1))[groups]
        + rng.normal(0, seed_noise, repeats)
        + rng.logistic(size=(items, repeats))
        for _ in "ab"
    ]


def passed(skill):
    return skill > 0


def graded(skill):
    return np.clip(np.round(skill / 2 + 2), 0, 4) / 4


def returns(skill):
    return np.exp(skill / 2)


UNEVEN = np.repeat(range(15), [80, 40, 20, 10, 10, *[4] * 10])
# The design, how an ability becomes a score, the options, and the gain that power is measured at.
CASES = {
    "10 items": ({"items": 10}, passed, {}, 4),
    "200 items": ({"items": 200}, passed, {}, 0.6),
    "50 items, 95% right": ({"items": 50, "level": 4}, passed, {}, -2.5),
    "10 graded items": ({"items": 10}, graded, {}, 3),
    "50 graded items, most at the top": ({"items": 50, "level": 5}, graded, {}, -1.5),
    "30 skewed scores": ({"items": 30}, returns, {}, 2),
    "10 items, 10 samples": ({"items": 10, "repeats": 10}, passed, {}, 1.5),
    "60 items, 10 samples": ({"items": 60, "repeats": 10}, passed, {}, 0.6),
    "pass@5 of 10 samples": ({"items": 60, "repeats": 10}, passed, {"pass_at": 5}, 1),
    "12 groups": ({"items": 600, "group_size": 50}, passed, {"groups": np.arange(600) // 50}, 1.4),
    "5 groups": ({"items": 100, "group_size": 20}, passed, {"groups": np.arange(100) // 20}, 3),
    "15 uneven groups": ({"items": 200, "uneven": True}, passed, {"groups": UNEVEN}, 3),
    "Tasks of 200, 30 and 10, alike": (
        {"items": 240},
        passed,
        {"by": np.repeat(range(3), [200, 30, 10]), "average": "tasks"},
        1.5,
    ),
    **{
        f"{seeds} seeds of spread {noise}": (
            {"items": 400, "repeats": seeds, "seed_noise": noise},
            passed,
            {"from_seeds": True},
            0.7,
        )
        for seeds, noise in [(5, 0.0), (5, 0.3), (3, 0.15), (3, 0.5), (2, 0.3), (10, 0.3)]
    },
    **{
        f"IQM, {seeds} seeds of spread {noise}": (
            {"items": 20, "repeats": seeds, "seed_noise": noise, "fixed": True},
            returns,
            {"average": "iqm"},
            1,
        )
        for seeds, noise in [(3, 0.0), (5, 0.0), (5, 0.5), (10, 0.0)]
    },
}


def draw(rng, *, uneven=False, fixed=False, **design):
    if fixed:
        shape = (design["items"], design["repeats"])
        tasks = np.linspace(-3, 3, shape[0])[:, None]
        return [
            tasks + rng.normal(size=shape) + rng.normal(0, design["seed_noise"], shape[1])
            for _ in "ab"
        ]
    if uneven:
        return [rng.normal(size=15)[UNEVEN] + rng.logistic(size=200) for _ in "ab"]
    return skills(rng, **design)


def tests(trials):
    print("| Case | False alarms | Score missed | With no warning | Power |\n|---|--:|--:|--:|--:|")
    for name, (design, score, options, gain) in CASES.items():
        rng = np.random.default_rng(2025)
        sample = np.vstack([score(draw(rng, **design)[0]) for _ in range(20_000)])
        truth = stats.trim_mean(sample.ravel(), 0.25) if "fixed" in design else sample.mean()
        if "pass_at" in options:
            truth = nofluke.compare_evals({"a": sample}, **options).models[0].score

        def compare(lift, design=design, score=score, options=options, rng=rng):
            a, b = draw(rng, **design)
            return nofluke.compare_evals({"a": score(a + lift), "b": score(b)}, **options)

        equal = [compare(0) for _ in range(trials)]
        alarms = np.mean([result.pairs[0].verdict != "inconclusive" for result in equal])
        misses = np.array([[not m.ci[0] <= truth <= m.ci[1] for m in r.models] for r in equal])
        unwarned = misses & np.array([[not result.warnings] for result in equal])
        power = np.mean([compare(gain).pairs[0].p_value < 0.05 for _ in range(trials // 5)])
        missed = f"{misses.mean():.1%} | {unwarned.mean():.1%}"
        print(f"| {name} | {alarms:.1%} | {missed} | {power:.0%} |", flush=True)


def looks(trials):
    """A look after every 100 of 4,000 items."""
    print("| Test | Scores | False alarms | Items to show a gain, median |\n|---|---|--:|--:|")
    for sequential, score in [(False, passed), (True, passed), (True, graded)]:
        rng, stops = np.random.default_rng(2025), {0: [], 0.4: []}
        for gain, stopped in stops.items():
            for _ in range(trials // 5):
                a, b = skills(rng, 4000)
                a, b = score(a + gain), score(b)
                results = (
                    nofluke.compare_evals({"a": a[:n], "b": b[:n]}, sequential=sequential)
                    for n in range(100, 4001, 100)
                )
                settled = (r.rows for r in results if r.pairs[0].verdict != "inconclusive")
                stopped.append(next(settled, np.inf))
        name = "sequential" if sequential else "fixed"
        figures = f"{np.isfinite(stops[0]).mean():.1%} | {np.median(stops[0.4]):,.0f}"
        print(f"| {name} | {score.__name__} | {figures} |", flush=True)


def ranks(trials):
    rng = np.random.default_rng(2025)
    for step in (0.001, 0.1):
        missed = []
        for _ in range(trials // 5):
            hard = rng.normal(size=(200, 1))
            scores = {str(n): hard - step * n + rng.logistic(size=(200, 5)) > 0 for n in range(10)}
            models = nofluke.compare_evals(scores).models
            missed.append(
                [
                    not m.rank_ci[0] <= int(m.name) + 1 <= m.rank_ci[1]
                    for m in sorted(models, key=lambda m: m.name)
                ]
            )
        print(
            f"Ten models {step} apart: the worst rank is missed in {np.mean(missed, 0).max():.1%}"
        )


def leaderboard(items, kind):
    rng = np.random.default_rng(0)
    hard = rng.normal(size=items)
    score = graded if kind == "graded" else passed
    return {f"m{n}": score(hard + n / 100 + rng.logistic(size=items)) * 1 for n in range(100)}


def one_job(items, kind, path):
    """Run in a process of its own, so that the peak memory is this job's."""
    scores = path or leaderboard(items, kind)
    nofluke.compare_evals({"a": [0, 1], "b": [1, 1]})
    start = time.perf_counter()
    nofluke.compare_evals(scores)
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    print(json.dumps([time.perf_counter() - start, int(peak) / 1000]))


def speed(_):
    print("| 100 models | Items | Seconds | Peak MB |\n|---|--:|--:|--:|")
    for kind in ("pass or fail", "graded", "wide CSV", "long CSV"):
        for items in (1_500, 15_000):
            with tempfile.TemporaryDirectory() as folder:
                path = f"{folder}/scores.csv" if "CSV" in kind else ""
                if path:
                    table = pl.DataFrame(leaderboard(items, kind)).with_row_index("doc_id")
                    long = table.unpivot(index="doc_id", variable_name="model", value_name="score")
                    (table if kind == "wide CSV" else long).write_csv(path)
                job = f"import evals; evals.one_job({items}, {kind!r}, {path!r})"
                command = [sys.executable, "-W", "ignore", "-c", job]
                seconds, peak = json.loads(
                    subprocess.check_output(command, cwd=Path(__file__).parent)
                )
            print(f"| {kind} | {items:,} | {seconds:.1f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tests, looks, ranks, speed)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", nargs="?", default="tests", choices=parts)
    parser.add_argument("--trials", type=int, default=2000)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", nofluke.NoflukeWarning)
    parts[arguments.part](arguments.trials)
