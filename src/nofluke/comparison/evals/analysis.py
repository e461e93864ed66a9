"""Is this gain on a benchmark real?"""

from collections.abc import Sequence

from nofluke.comparison.eval_inputs.from_arrays import with_labels
from nofluke.comparison.eval_inputs.layout import EvalLayout
from nofluke.comparison.eval_inputs.reader import as_sources, read_evals
from nofluke.comparison.evals.conclusion import conclude
from nofluke.comparison.evals.question import EvalQuestion
from nofluke.comparison.evals.result import EvalComparison
from nofluke.inference.verdicts import Rules
from nofluke.tables.options import MAX_MEGABYTES


def compare_evals(
    scores: object,
    *,
    groups: object = None,
    by: object = None,
    from_seeds: bool = False,
    pass_at: int | None = None,
    sequential: bool = False,
    average: str = "auto",
    lower_is_better: bool = False,
    higher_is_better: bool = False,
    champion: str | None = None,
    alpha: float = 0.05,
    margin: float | None = None,
    correction: str = "holm",
    models: Sequence[str] | None = None,
    model_column: str | None = None,
    item_column: str | None = None,
    score_column: str | None = None,
    seed_column: str | None = None,
    filter: str | None = None,
    run: str | Sequence[str] = (),
    max_megabytes: float = MAX_MEGABYTES,
) -> EvalComparison:
    """Compare prompts, checkpoints or agents by their score on each item of a benchmark.

    Parameters
    ----------
    scores
        A mapping from each model's name to its scores: one an item, a row an item and a column a
        repeat, a mapping or pandas series by the items' ids, a table, or paths. Or, with no names,
        one long or wide table, or paths to logs of lm-evaluation-harness or Inspect.
    groups, by
        Each item's group, such as the passage that it asks about; and its segment, such as its
        task. Each is a value an item, or the name of a column or of a field in the logs.
    from_seeds
        The repeats are training seeds or whole runs, which move all items at once. By default
        they are independent samples of each item.
    pass_at
        Score each item by its chance of a pass in this many samples.
    sequential
        Use a test that stays valid however often you look while items are still being run.
    average
        'items' counts every item alike, and 'tasks' every segment. 'iqm' is the interquartile mean
        of all seeds on all items. 'auto' is 'iqm' for seeds by tasks, and otherwise 'items'.
    lower_is_better, higher_is_better
        The direction. By default it is that of the logs, or else higher is better. What is only
        named as a loss needs one of these.
    champion
        The model in use, which gives the result a `gate`.
    alpha, margin, correction
        The level of the tests, the largest difference that does not matter, and the correction
        for the number of pairs: 'holm', 'bonferroni', 'bh' or 'none'.
    models
        The models to compare. By default, all.
    model_column, item_column, score_column, seed_column
        A table's columns, which by default are found. In logs, `score_column` is the metric.
    filter, run
        Which of several filters to use; and which runs, by a part of their time or file name.
    max_megabytes
        The largest file to read, unpacked.

    Returns
    -------
    EvalComparison
        Scores and ranks with intervals, a verdict on each pair, and the items that flipped.

    Examples
    --------
    >>> import nofluke
    >>> old = [1] * 70 + [0] * 30
    >>> new = [0] * 2 + [1] * 80 + [0] * 18
    >>> result = nofluke.compare_evals({"old": old, "new": new}, champion="old")
    >>> result.pair("new", "old").verdict, result.flips[0].lost
    ('better', ('0', '1'))
    """
    question = EvalQuestion(
        rules=Rules(alpha, margin, correction, champion),
        from_seeds=bool(from_seeds),
        pass_at=pass_at,
        sequential=bool(sequential),
        average=average,
        lower_is_better=bool(lower_is_better),
        higher_is_better=bool(higher_is_better),
    )
    layout = EvalLayout(
        models=[models] if isinstance(models, str) else list(models or ()),
        model_column=model_column,
        item_column=item_column,
        score_column=score_column,
        seed_column=seed_column,
        groups=groups if isinstance(groups, str) else None,
        by=by if isinstance(by, str) else None,
        filter=filter,
        run=[run] if isinstance(run, str) else run,
        from_seeds=question.from_seeds,
        pass_at=pass_at,
        max_megabytes=max_megabytes,
    )
    evals = read_evals(as_sources(scores), layout)
    evals = with_labels(evals, None if layout.groups else groups, None if layout.by else by)
    return conclude(evals, question)._warn()
