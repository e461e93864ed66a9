"""Run every part on one set of fits."""

import itertools
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import sparse

from nofluke.core.prediction import Prediction, pool
from nofluke.core.target import Target
from nofluke.diagnosis.advice import view
from nofluke.diagnosis.advice.findings import Findings
from nofluke.diagnosis.advice.result import Diagnosis
from nofluke.diagnosis.advice.steps import advise
from nofluke.diagnosis.assessment.analysis import assess_predictions
from nofluke.diagnosis.curves.learning import read_curves
from nofluke.diagnosis.curves.result import read_target_score
from nofluke.diagnosis.curves.subsets import fit_subsets
from nofluke.diagnosis.mistakes.analysis import rank_mistakes
from nofluke.diagnosis.predictions import Predictions
from nofluke.diagnosis.slices.analysis import search_slices
from nofluke.diagnosis.study import Study, begin
from nofluke.diagnosis.thresholds.analysis import choose_threshold
from nofluke.diagnosis.thresholds.goals import SCORINGS, Goal, make_goal
from nofluke.errors import InputError
from nofluke.experiment.leakage import find_traps
from nofluke.fitting.models import Estimator, Models
from nofluke.fitting.run import Execution, Fits, StorePath
from nofluke.inference.evaluation import Evaluation, evaluate
from nofluke.inference.method import describe_method
from nofluke.inference.paired_tests import TESTS
from nofluke.inference.verdicts import Pair, Rules, find_pair
from nofluke.metrics.catalogue import METRICS
from nofluke.metrics.metric import Scoring
from nofluke.splitting.choice import CrossValidation
from nofluke.stats.arrays import Ints
from nofluke.tables.frames import as_frame

_MOST_COLUMNS = 5_000


def diagnose(
    model: Estimator | Models,
    X: object,
    y: object,
    *,
    scoring: Scoring = "auto",
    target_score: float | None = None,
    margin: float | None = None,
    beta: float | None = None,
    costs: tuple[float, float] | None = None,
    min_precision: float | None = None,
    max_fpr: float | None = None,
    table: object = None,
    cv: CrossValidation = None,
    repeats: int | None = None,
    groups: object = None,
    time: object = None,
    gap: int = 0,
    pos_label: object = None,
    alpha: float = 0.05,
    random_state: int = 0,
    n_jobs: int | None = -1,
    store: StorePath = None,
    scheduler: object = None,
    progress: bool | None = None,
) -> Diagnosis:
    """Rank what to do next for a model, with the evidence and the most that each step could gain.

    Parameters
    ----------
    model : estimator, or a dict or list of them
        Of several, the first is diagnosed unless another is shown to be better.
    X, y
        The rows and the target.
    scoring : str or callable
        As in `compare`.
    target_score, margin : float, optional
        As in `learning_curve`: the score to reach, and the least gain that matters.
    beta, costs, min_precision, max_fpr : optional
        The threshold's goal, as in `tune_threshold`. By default `scoring` if a threshold moves
        it, and else F1.
    table : frame, optional
        The rows to slice and to export, in X's order, if X itself is not readable.
    repeats : int, optional
        How often to repeat the folds. By default 3 under 2,000 rows, 2 under 30,000, and else 1.
    cv, groups, time, gap, pos_label, alpha, random_state, n_jobs, store, scheduler, progress
        As in `compare`.

    Returns
    -------
    Diagnosis
    """
    rules = Rules(alpha, margin)
    study = begin(
        model,
        X,
        y,
        scoring=scoring,
        cv=cv,
        repeats=repeats,
        groups=groups,
        time=time,
        gap=gap,
        pos_label=pos_label,
        alpha=alpha,
        random_state=random_state,
        execution=Execution(n_jobs=n_jobs, store=store, scheduler=scheduler, progress=progress),
    )
    if target_score is not None:
        target_score = read_target_score(target_score, study.metric.name, study.metric.bounds)
    goal, asked = _goal(study, beta, costs, min_precision, max_fpr)
    frame = _readable(X, table, study.data.given_rows)

    fits = fit_subsets(study)
    evaluation = evaluate(study.models, study.data, study.plan, fits.whole, study.metric)
    curves = read_curves(study, fits, evaluation, margin, target_score)
    name, lead = _subject(evaluation, rules)
    held_out, given = _held_out(study, fits.whole.records[name])
    threshold = slices = None
    notes = [*find_traps(study.data), *evaluation.warnings, *curves.curve(name).warnings]
    if held_out.target.task == "binary" and held_out.scores is not None:
        parts = (held_out.target, held_out.scores, goal, held_out.dependence)
        threshold = choose_threshold(*parts, alpha, random_state)
        notes += threshold.warnings
    elif asked:
        notes.append(f"{name} gives no probabilities or decision values, so it has no threshold.")
    if frame is None:
        notes.append("X is no readable table, so no slices were searched. Pass one as table.")
    else:
        slices = search_slices(
            frame[given], held_out.losses, held_out.dependence, alpha, loss_name="mean error"
        )
    shown = pl.DataFrame({"position": np.arange(study.data.given_rows)}) if frame is None else frame
    assessment = assess_predictions(held_out, alpha, random_state)
    found = Findings(
        name=name,
        lead=lead,
        has_signal=_has_signal(study, fits.whole, evaluation, name),
        perfect=study.metric.bounds[1],
        goal_was_asked=asked,
        warnings=tuple(notes),
        held_out=held_out,
        assessment=assessment,
        threshold=threshold,
        curve=curves.curve(name),
        slices=slices,
        mistakes=rank_mistakes(shown, given, held_out, random_state),
    )
    steps, set_aside = advise(found)
    return Diagnosis(
        answer=view.answer(found.curve, steps),
        steps=steps,
        set_aside=set_aside,
        model=name,
        rows=study.data.rows,
        scoring=study.metric.name,
        positive=study.data.target.positive_label,
        score=found.curve.score,
        ci=found.curve.ci,
        baseline=found.curve.baseline,
        models=tuple(evaluation.estimate(other, alpha) for other in evaluation.scores),
        assessment=found.assessment,
        threshold=threshold,
        curve=found.curve,
        slices=slices,
        mistakes=found.mistakes,
        alpha=alpha,
        method=describe_method(evaluation, TESTS["auto"], random_state),
        fits=fits.whole.counts,
        warnings=found.warnings,
        _curves=curves,
    )._warn()


def _goal(
    study: Study,
    beta: float | None,
    costs: tuple[float, float] | None,
    min_precision: float | None,
    max_fpr: float | None,
) -> tuple[Goal, bool]:
    """The threshold's goal, and whether the user named one."""
    asked = any(option is not None for option in (beta, costs, min_precision, max_fpr))
    if asked and study.data.target.task != "binary":
        raise InputError(
            "A threshold parts two classes, and this target has more values. Leave "
            "beta, costs, min_precision and max_fpr out."
        )
    scoring = study.metric.name if not asked and study.metric.name in SCORINGS else None
    return make_goal(scoring, beta, costs, min_precision, max_fpr, False, study.alpha), asked


def _readable(X: object, table: object, rows: int) -> pl.DataFrame | None:
    if table is not None:
        frame = as_frame(table)
        if frame.height != rows:
            raise InputError(f"table has {frame.height:,} rows but X has {rows:,}. Give X's rows.")
        return frame
    if sparse.issparse(X) or max(getattr(X, "shape", ())[1:], default=0) > _MOST_COLUMNS:
        return None
    try:
        return as_frame(X)
    except InputError:
        return None


def _subject(evaluation: Evaluation, rules: Rules) -> tuple[str, Pair | None]:
    """The model to diagnose, and the best other one against the first."""
    first, *others = evaluation.scores
    if not others:
        return first, None
    pairs = evaluation.pairs(itertools.combinations(evaluation.scores, 2), rules)
    against = [find_pair(pairs, other, first) for other in others]
    lead = max(against, key=lambda pair: (pair.verdict == "better", pair.difference))
    return lead.a if lead.verdict == "better" else first, lead


def _has_signal(study: Study, fits: Fits, evaluation: Evaluation, name: str) -> bool:
    """A model can tie with the baseline in its labels, and lack only a better threshold."""
    if name in evaluation.beat_baseline(study.alpha):
        return True
    if study.metric.needs == "ranking" or fits.records[name][0].ranking is None:
        return False
    ranked = evaluate(study.models, study.data, study.plan, fits, METRICS["roc_auc"])
    return name in ranked.beat_baseline(study.alpha)


def _held_out(study: Study, folds: Sequence[Prediction]) -> tuple[Predictions, Ints]:
    """Each tested row's first prediction, and the row's position in the caller's X."""
    record, whole = pool(folds), study.data.target
    record = record.take(np.unique(record.rows, return_index=True)[1])
    rows = record.rows
    target = Target(
        whole.task, whole.labels[rows], whole.values[rows], whole.classes, whole.positive
    )
    # Probabilities mean the same in every fold, which decision values need not.
    scores = record.decisions if record.probabilities is None else record.probabilities
    if scores is not None:
        finite = scores[np.isfinite(scores)]
        scores = np.clip(scores, finite.min(), finite.max())
    held_out = Predictions(target, record.predicted, scores, study.dependence.take(rows))
    return held_out, study.data.kept[rows]
