"""All that we take from scikit-learn's private interface, where it has no public one.

tests/core/test_sklearn_private.py fails when any of it changes.
"""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class ScorerParts:
    """What `make_scorer` was given."""

    function: Callable[..., float]
    greater_is_better: bool
    response_methods: tuple[str, ...]
    arguments: Mapping[str, object]


def scorer_parts(scorer: Any) -> ScorerParts | None:
    """None for anything that `make_scorer` did not make."""
    if not hasattr(scorer, "_score_func"):
        return None
    methods = scorer._response_method
    methods = (methods,) if isinstance(methods, str) else tuple(methods)
    return ScorerParts(scorer._score_func, scorer._sign > 0, methods, scorer._kwargs)


def with_arguments(scorer: Any, arguments: Mapping[str, object]) -> Any:
    """A copy of the scorer that also passes these to its function."""
    scorer = copy.copy(scorer)
    scorer._kwargs = scorer._kwargs | arguments
    return scorer


def validate_parameters(model: Any) -> None:
    """Raise the ValueError that `fit` would raise for a bad setting, without fitting."""
    if hasattr(model, "_parameter_constraints"):
        model._validate_params()
