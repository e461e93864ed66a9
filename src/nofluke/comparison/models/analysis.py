"""Which model is better, and is the gain real?"""

from collections.abc import Sequence

from nofluke.comparison.models.recommendation import Wishes
from nofluke.comparison.models.result import Comparison, Fitted, as_list, conclude, find_metrics
from nofluke.comparison.study import Study
from nofluke.errors import InputError
from nofluke.experiment.leakage import find_traps
from nofluke.fitting.dataset import prepare
from nofluke.fitting.models import Models, copy_of, name_models
from nofluke.fitting.run import Execution, StorePath
from nofluke.inference.paired_tests import find_test
from nofluke.inference.verdicts import Rules
from nofluke.metrics.metric import Scoring
from nofluke.splitting.choice import CrossValidation


def compare(
    models: Models,
    X: object,
    y: object,
    *,
    scoring: Scoring | Sequence[Scoring] = "auto",
    test: str = "auto",
    cv: CrossValidation = None,
    repeats: int | None = None,
    groups: object = None,
    time: object = None,
    gap: int = 0,
    pos_label: object = None,
    alpha: float = 0.05,
    margin: float | None = None,
    correction: str = "holm",
    prefer: str | Sequence[str] = "size",
    max_latency: float | None = None,
    max_size: float | None = None,
    max_fit_time: float | None = None,
    random_state: int = 0,
    model_seed: int | None = None,
    n_jobs: int | None = -1,
    store: StorePath = None,
    scheduler: object = None,
    progress: bool | None = None,
) -> Comparison:
    """Fit every model on shared splits, test every pair, and recommend one.

    Parameters
    ----------
    models
        Two or more estimators or pipelines, in a dict by name or in a list. They are copied.
    X, y
        Rows and target. X may be an array, a sparse matrix, a pandas or polars frame, or a list.
    scoring
        "auto", a scikit-learn metric's name, a scorer or a function; higher is better. In a list,
        the first decides and the others are shown beside it.
    test
        "auto", "corrected-t", "bayesian", "5x2cv-t", "10x2cv-t", "5x2cv-f", "wilcoxon", "kfold-t"
        or "resampled-t".
    cv, repeats
        A number of folds, "leave-one-out", "low-budget", a splitter or (train, test) pairs; and
        how often to repeat random folds. By default the test chooses.
    groups
        A label for each row. Rows with one label are never split between training and testing.
    time, gap
        A date or number for each row, so that models train on the past only; and how many
        distinct times to leave out before each test period.
    pos_label
        The positive class. By default the rarer one.
    alpha, margin, correction
        The false-alarm rate; the largest difference that does not matter; and the correction
        over pairs: "holm", "bonferroni", "bh" or "none".
    prefer
        What decides among models not shown to be worse than the best: "size", "speed", "latency",
        "stability", "order" (as given), or the names from simplest to most complex.
    max_latency, max_size, max_fit_time
        Rule out models above these: seconds to predict one row, bytes, and seconds to fit.
    random_state, model_seed
        Seed of the splits and of each fit. `model_seed` starts all fits from one seed instead,
        which hides the noise of training.
    n_jobs, store, scheduler, progress
        Fits to run at once; a folder that keeps fits; a Dask client or address; and whether to
        show a progress bar, which by default only a terminal gets.

    Returns
    -------
    Comparison
    """
    named = {name: copy_of(model) for name, model in name_models(models).items()}
    if len(named) < 2:
        raise InputError(f"A comparison needs at least two models; got {len(named)}. Add another.")
    rules = Rules(alpha, margin, correction)
    wishes = Wishes(
        prefer=prefer, max_latency=max_latency, max_size=max_size, max_fit_time=max_fit_time
    )
    wishes.check(named)
    data = prepare(
        X,
        y,
        models=named.values(),
        scoring=as_list(scoring)[0],
        groups=groups,
        time=time,
        pos_label=pos_label,
    )
    study = Study(
        models=named,
        data=data,
        test=find_test(test),
        cv=cv,
        repeats=repeats,
        gap=gap,
        random_state=random_state,
        model_seed=model_seed,
        execution=Execution(n_jobs=n_jobs, store=store, scheduler=scheduler, progress=progress),
    )
    metrics, plan = find_metrics(study, scoring), study.plan()
    fits = study.fit(plan, [metric for metric, _ in metrics])
    fitted = Fitted(study, plan, fits, wishes, tuple(find_traps(data)))
    return conclude(fitted, metrics, rules, fits.counts)._warn()
