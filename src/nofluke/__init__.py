"""Is this gain real, and what should I do next?

Public names load on first use, so that ``import nofluke`` stays quick. ``__init__.pyi`` lists
them for type checkers.
"""

from importlib import import_module

__version__ = "0.1.0"

_EXPORTS = {
    "comparison.ablation.analysis": ["ablate"],
    "comparison.models.analysis": ["compare"],
    "comparison.predictions.analysis": ["compare_predictions"],
    "comparison.ranks.analysis": ["rank"],
    "comparison.scores.analysis": ["compare_scores"],
    "diagnosis": [
        "ThresholdClassifier",
        "assess",
        "diagnose",
        "find_mistakes",
        "find_slices",
        "learning_curve",
        "tally_mistakes",
        "tune_threshold",
        "validation_curve",
    ],
    "errors": ["InputError", "NoflukeError", "NoflukeWarning"],
    "selection": ["AnovaSelector", "f_classif", "f_regression", "select"],
    "tables": ["read_table"],
    "variance": ["anova"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
_SUBMODULES = ("compat", "presets", "spam")

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name in _SUBMODULES:
        return import_module(f"nofluke.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'nofluke' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"nofluke.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_SUBMODULES, "__version__"])
