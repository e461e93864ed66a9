"""List all that a program can rely on, a line each.

To pin a new release, run ``python tests/release/surface.py > tests/release/VERSION.txt`` on it.
Never regenerate an earlier release's file.
"""

import contextlib
import dataclasses
import inspect
import io
import re
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB

import nofluke
from nofluke.cli.app import run

COMMANDS = [
    *["compare", "predictions", "scores", "rank", "diagnose", "tally", "ablate", "select", "anova"],
    *(f"spam {name}" for name in ["train", "learn", "check", "score", "explain", "study"]),
]


def surface():
    with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as folder:
        results = {**fitted(), **given(), **variance(), **spam(Path(folder))}
        lines = {*names(), *flags()}
        for name, result in results.items():
            lines.update(f"json {path}" for path in keys(result.to_dict(), name))
            lines.update(attributes(result, name))
            if hasattr(result, "fits"):
                # The default number of repeats differs by entry point.
                lines.add(f"fits {name} {result.fits.run + result.fits.reused}")
    return lines


def names():
    for module in (nofluke, nofluke.compat, nofluke.presets, nofluke.spam):
        for name in module.__all__:
            yield from member(getattr(module, name), f"{module.__name__}.{name}")
    yield from member(nofluke.tables.Table, "Table", constructed=False)


def member(value, path, constructed=True):
    yield f"name {path}"
    if inspect.isclass(value):
        for name, inner in vars(value).items():
            if not name.startswith(("_", "set_")):
                yield from member(inner, f"{path}.{name}")
        if issubclass(value, Exception):
            yield from (f"base {path} {base.__name__}" for base in value.__mro__)
            return
    if callable(value) and constructed:
        for position, parameter in enumerate(inspect.signature(value).parameters.values()):
            place = "*" if parameter.kind is parameter.KEYWORD_ONLY else position
            yield f"argument {path} {place} {parameter.name}"
            if parameter.default is not parameter.empty:
                yield f"default {path} {parameter.name}={parameter.default!r}"


def flags():
    for command in COMMANDS:
        with contextlib.redirect_stdout(io.StringIO()) as page:
            run([*command.split(), "--help"])
        # A description may mention other flags, so only those that start an entry count.
        for entry in re.findall(r"(?m)^│ [ *]{0,3}(?:[A-Z-]+ )?((?:--[a-z-]+ )+)", page.getvalue()):
            yield from (f"flag {command} {flag}" for flag in entry.split())


def keys(value, path):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from keys(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from keys(inner, f"{path}[]")


def attributes(value, path):
    """Fields are the JSON keys, so this lists the class, and its methods and properties."""
    if dataclasses.is_dataclass(value):
        if hasattr(value, "to_dict"):
            yield f"class {path} {type(value).__name__}"
        fields = {field.name for field in dataclasses.fields(value)}
        for name in (name for name in dir(value) if name[0] != "_" or name in fields):
            if name not in fields:
                yield from member(getattr(value, name), f"{path}.{name}")
            elif name[0] != "_":
                yield from attributes(getattr(value, name), f"{path}.{name}")
    elif isinstance(value, Mapping | tuple):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from attributes(inner, f"{path}[]")


def problem():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(240, 3))
    amounts = 2 * X[:, 0] + rng.normal(size=240) * np.where(X[:, 1] > 0.8, 6, 0.5)
    return X, (amounts > 0.5).astype(int), amounts


def fitted():
    (X, y, amounts), one = problem(), {"n_jobs": 1}
    models = {"a": GaussianNB(), "b": LogisticRegression()}
    compared = nofluke.compare(models, X, y, scoring=["roc_auc", "f1"], **one)
    bayesian = nofluke.compare(models, X, y, test="bayesian", **one)
    sweep = {"parameter": "alpha", "values": [1, 99], **one}
    return {
        "compare": compared,
        "compare(bayesian)": bayesian,
        "compare(time)": nofluke.compare(models, X, y, time=np.arange(240), **one),
        "stability": bayesian.stability(3),
        "ablate": nofluke.ablate(Ridge(), X, amounts, without=[0], X_test=X, y_test=amounts, **one),
        "select": nofluke.select(GaussianNB(), X, y, k=1, **one),
        "diagnose": nofluke.diagnose(models, X, y, target_score=0.99, **one),
        "learning_curve": nofluke.learning_curve(Ridge(), X, amounts, target_score=0.5, **one),
        "learning_curve(several)": nofluke.learning_curve(models, X, y, **one),
        "validation_curve": nofluke.validation_curve(Ridge(), X, amounts, **sweep),
    }


def given():
    X, y, amounts = problem()
    labels = {name: (X[:, j] > 0.2).astype(int) for j, name in enumerate("abc")}
    scores = dict(zip("abc", X[:10].T, strict=True))
    search = GridSearchCV(Ridge(), {"alpha": [1, 99]}).fit(X, amounts)
    chance = 1 / (1 + np.exp(-2 * X[:, 0]))
    mistakes = nofluke.find_mistakes(X, y, labels["a"], scores=chance)
    return {
        "compare_predictions": nofluke.compare_predictions(labels, y),
        "compare_scores": nofluke.compare_scores(scores, folds=5),
        "compare_scores(search)": nofluke.compare_scores(search),
        "rank": nofluke.rank(scores),
        "assess": nofluke.assess(y, labels["a"], scores=chance),
        "assess(amounts)": nofluke.assess(amounts, 2 * X[:, 0]),
        "tune_threshold": nofluke.tune_threshold(y, chance),
        "find_slices": nofluke.find_slices(X, abs(amounts - 2 * X[:, 0])),
        "find_mistakes": mistakes,
        "tally_mistakes": nofluke.tally_mistakes(mistakes, {"high": X[:, 1] > 0}),
    }


def variance():
    rows = np.arange(24)
    table = {
        "y": np.exp(problem()[0][:24, 0]),
        "dose": [f"dose {n}" for n in rows % 3],
        "site": [f"site {n}" for n in rows // 12],
        "who": [f"subject {n}" for n in rows // 3],
    }
    return {
        "anova": nofluke.anova(table, "y", "dose", transform="log"),
        "anova(crossed)": nofluke.anova(table, "y", ["dose", "site"]),
        "anova(repeated)": nofluke.anova(table, "y", "dose", subject="who"),
    }


def spam(folder):
    rng = np.random.default_rng(0)
    words = ["agenda", "draft", "lunch", "notes", "offer", "prize", "cash", "pills"]

    def mail(count, start):
        texts = (" ".join(rng.choice(words[start : start + 7], 6)) for _ in range(count))
        return [f"Subject: note {n}\n\n{text}\n".encode() for n, text in enumerate(texts)]

    ham, junk, model = mail(45, 0), mail(45, 1), folder / "model"
    return {
        "spam.train": nofluke.spam.train(ham, junk, model, n_jobs=1),
        "spam.check": nofluke.spam.check(model, ham=mail(9, 0), spam=mail(9, 1), n_jobs=1),
        "spam.explain": nofluke.spam.explain(model, junk[0]),
        "spam.learn": nofluke.spam.learn(model, spam=mail(2, 1), n_jobs=1),
        "spam.study": nofluke.spam.study(ham, junk, n_jobs=1),
    }


if __name__ == "__main__":
    print(*sorted(surface()), sep="\n")
