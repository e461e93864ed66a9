"""mlxtend's comparison functions, with the same signatures and, for one seed, the same numbers.

Unlike there, the caller's models stay unfitted, and identical models give p = 1. For new work,
`nofluke.compare` and `nofluke.compare_predictions` give intervals and verdicts too.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.model_selection import KFold, train_test_split

from nofluke.core.columns import as_column, require_length
from nofluke.core.containers import as_indexable, count_rows, take_rows
from nofluke.errors import InputError, NoflukeWarning, require_choice, require_count
from nofluke.fitting.models import wants_classes
from nofluke.fitting.store.fingerprint import fingerprint
from nofluke.inference.scores import Scores
from nofluke.stats import fold_tests, paired_counts
from nofluke.stats.arrays import Bools, Floats, Ints
from nofluke.stats.evidence import Evidence

__all__ = [
    "cochrans_q",
    "combined_ftest_5x2cv",
    "mcnemar",
    "mcnemar_table",
    "paired_ttest_5x2cv",
    "paired_ttest_kfold_cv",
    "paired_ttest_resampled",
]

_Scoring = str | Callable[..., float] | None
_Splits = Iterable[tuple[Ints, Ints]]
_SEEDS_BELOW = 32767
_OVERSTATES = (
    "This test treats overlapping splits as independent, so it overstates the evidence. Use it "
    "to reproduce a paper, and nofluke.compare to decide."
)


def paired_ttest_5x2cv(
    estimator1: object,
    estimator2: object,
    X: object,
    y: object,
    scoring: _Scoring = None,
    random_seed: int | None = None,
) -> tuple[float, float]:
    """Dietterich's 5x2cv t-test.

    Parameters
    ----------
    estimator1, estimator2
        Two classifiers or two regressors. Copies of them are fitted.
    X, y
        The features and the target.
    scoring
        A scorer's name, or `scorer(estimator, X, y)`. By default, accuracy or R².
    random_seed
        Seed of the splits. It does not seed the models.

    Returns
    -------
    t, p
        The statistic and its two-sided p-value.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from nofluke.compat import paired_ttest_5x2cv
    >>> models = GaussianNB(), KNeighborsClassifier()
    >>> X, y = load_wine(return_X_y=True)
    >>> t, p = paired_ttest_5x2cv(*models, X, y, random_seed=0)
    >>> p < 0.01
    True
    """
    differences = _differences(estimator1, estimator2, X, y, scoring, _halves(y, random_seed))
    return _numbers(fold_tests.halves_t(differences.reshape(-1, 2)), differences)


def combined_ftest_5x2cv(
    estimator1: object,
    estimator2: object,
    X: object,
    y: object,
    scoring: _Scoring = None,
    random_seed: int | None = None,
) -> tuple[float, float]:
    """Alpaydin's 5x2cv F-test. It takes what `paired_ttest_5x2cv` does, and returns (F, p).

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from nofluke.compat import combined_ftest_5x2cv
    >>> models = GaussianNB(), KNeighborsClassifier()
    >>> X, y = load_wine(return_X_y=True)
    >>> f, p = combined_ftest_5x2cv(*models, X, y, random_seed=0)
    >>> p < 0.01
    True
    """
    differences = _differences(estimator1, estimator2, X, y, scoring, _halves(y, random_seed))
    return _numbers(fold_tests.halves_f(differences.reshape(-1, 2)), differences)


def paired_ttest_kfold_cv(
    estimator1: object,
    estimator2: object,
    X: object,
    y: object,
    cv: int = 10,
    scoring: _Scoring = None,
    shuffle: bool = False,
    random_seed: int | None = None,
) -> tuple[float, float]:
    """The plain t-test on `cv` unstratified folds, as (t, p). It overstates, and warns so.

    `random_seed` matters only with `shuffle`. The rest is as in `paired_ttest_5x2cv`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from nofluke.compat import paired_ttest_kfold_cv
    >>> models = GaussianNB(), KNeighborsClassifier()
    >>> X, y = load_wine(return_X_y=True)
    >>> t, p = paired_ttest_kfold_cv(*models, X, y, shuffle=True, random_seed=0)
    >>> p < 0.01
    True
    """
    folds = KFold(cv, shuffle=shuffle, random_state=random_seed if shuffle else None)
    differences = _differences(estimator1, estimator2, X, y, scoring, folds.split(_positions(y)))
    warnings.warn(_OVERSTATES, NoflukeWarning, stacklevel=2)
    return _numbers(fold_tests.plain_t(differences), differences)


def paired_ttest_resampled(
    estimator1: object,
    estimator2: object,
    X: object,
    y: object,
    num_rounds: int = 30,
    test_size: float = 0.3,
    scoring: _Scoring = None,
    random_seed: int | None = None,
) -> tuple[float, float]:
    """The plain t-test on `num_rounds` random splits, as (t, p). It overstates, and warns so.

    `test_size` is a share or a number of rows. The rest is as in `paired_ttest_5x2cv`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from nofluke.compat import paired_ttest_resampled
    >>> models = GaussianNB(), KNeighborsClassifier()
    >>> X, y = load_wine(return_X_y=True)
    >>> t, p = paired_ttest_resampled(*models, X, y, random_seed=0)
    >>> p < 0.01
    True
    """
    require_count("num_rounds", num_rounds, 2)
    splits = _random_splits(y, num_rounds, test_size, random_seed)
    differences = _differences(estimator1, estimator2, X, y, scoring, splits)
    warnings.warn(_OVERSTATES, NoflukeWarning, stacklevel=2)
    return _numbers(fold_tests.plain_t(differences), differences)


def mcnemar_table(y_target: ArrayLike, y_model1: ArrayLike, y_model2: ArrayLike) -> Ints:
    """Counts of rows: [[both right, only model 1 right], [only model 2 right, both wrong]].

    Examples
    --------
    >>> from nofluke.compat import mcnemar_table
    >>> mcnemar_table([0, 0, 1, 1], [0, 0, 1, 0], [0, 1, 0, 0]).tolist()
    [[1, 2], [0, 1]]
    """
    wrong = ~_correct(y_target, [y_model1, y_model2])
    return np.bincount(2 * wrong[:, 0] + wrong[:, 1], minlength=4).reshape(2, 2)


def mcnemar(
    ary: ArrayLike, corrected: bool = True, exact: bool = False
) -> tuple[float | None, float]:
    """McNemar's test.

    Parameters
    ----------
    ary
        A 2x2 table, as from `mcnemar_table`.
    corrected
        Apply Edwards's continuity correction.
    exact
        Use the binomial distribution. Do so when the models disagree on under 25 rows.

    Returns
    -------
    chi2, p
        The statistic, which is None if `exact`, and its two-sided p-value.

    Examples
    --------
    >>> from nofluke.compat import mcnemar
    >>> chi2, p = mcnemar([[50, 6], [0, 4]], exact=True)
    >>> round(p, 5)
    0.03125
    """
    table = np.asarray(ary)
    if table.shape != (2, 2) or table.dtype.kind not in "iuf" or not (table >= 0).all():
        raise InputError("ary must be a 2x2 table of counts. Make one with mcnemar_table.")
    only_first, only_second = table[0, 1].item(), table[1, 0].item()
    if exact:
        return None, paired_counts.mcnemar_exact(only_first, only_second).p_value
    test = paired_counts.mcnemar_chi_square(only_first, only_second, corrected=bool(corrected))
    return test.statistic, test.p_value


def cochrans_q(y_target: ArrayLike, *y_model_predictions: ArrayLike) -> tuple[float, float]:
    """Cochran's test that two or more classifiers are equally accurate, as (Q, p).

    Examples
    --------
    >>> from nofluke.compat import cochrans_q
    >>> q, p = cochrans_q([1, 1, 1, 1], [1, 1, 1, 1], [1, 1, 0, 0], [1, 0, 0, 0])
    >>> round(q, 2), round(p, 3)
    (4.67, 0.097)
    """
    if len(y_model_predictions) < 2:
        raise InputError("Cochran's Q compares models. Pass the predictions of at least two.")
    test = paired_counts.cochran_q(_correct(y_target, y_model_predictions))
    return test.statistic, test.p_value


def _correct(y: ArrayLike, predictions: Iterable[ArrayLike]) -> Bools:
    truth = as_column(y, "y_target")
    columns = [as_column(predicted, "Each model's predictions") for predicted in predictions]
    for column in columns:
        require_length("a model", len(column), "y_target", len(truth))
    return np.column_stack([truth == column for column in columns])


def _positions(y: Any) -> Ints:
    return np.arange(len(y))


def _random_splits(
    y: object, rounds: int, test_size: float, seed: int | None
) -> Iterator[tuple[Ints, Ints]]:
    generator = np.random.RandomState(seed)
    for _ in range(rounds):
        state = generator.randint(_SEEDS_BELOW)
        yield tuple(train_test_split(_positions(y), test_size=test_size, random_state=state))


def _halves(y: object, seed: int | None) -> Iterator[tuple[Ints, Ints]]:
    for first, second in _random_splits(y, 5, 0.5, seed):
        yield from ((first, second), (second, first))


def _scorer(scoring: _Scoring, model: object) -> Callable[..., float]:
    if callable(scoring):
        return scoring
    if scoring is None:
        if (classifies := wants_classes([model])) is None:
            raise InputError("estimator1 is neither a classifier nor a regressor. Pass scoring.")
        scoring = "accuracy" if classifies else "r2"
    require_choice("metric", scoring, get_scorer_names())
    scorer: Callable[..., float] = get_scorer(scoring)
    return scorer


def _differences(
    first: object, second: object, X: object, y: object, scoring: _Scoring, splits: _Splits
) -> Floats:
    scorer = _scorer(scoring, first)
    X, y = as_indexable(X), as_indexable(y)
    require_length("y", count_rows(y), "X", count_rows(X))

    def score(model: object, train: Ints, test: Ints) -> float:
        fresh = clone(model, safe=False)
        fresh.fit(take_rows(X, train), take_rows(y, train))
        return float(scorer(fresh, take_rows(X, test), take_rows(y, test)))

    # Two copies of an unseeded model would differ by chance alone, so one fit serves for both.
    prints = [fingerprint(clone(model, safe=False)) for model in (first, second)]
    alike = first is second or (prints[0] is not None and prints[0] == prints[1])
    scores = []
    for split in splits:
        own = score(first, *split)
        scores.append((own, own if alike else score(second, *split)))
    a, b = map(Scores.given, np.transpose(scores))
    return (a - b).by_split


def _numbers(evidence: Evidence, differences: Floats) -> tuple[float, float]:
    if evidence.p_value == 1 and differences.any() and not np.ptp(differences):
        warnings.warn(
            "The difference is the same on every split, so this test has no spread to judge it "
            "by and gives p = 1. Use nofluke.compare.",
            NoflukeWarning,
            stacklevel=3,
        )
    return evidence.statistic, evidence.p_value
