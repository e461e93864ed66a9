"""``nofluke scores``"""

from nofluke.cli.output import Output
from nofluke.cli.reading import Reading, TableFile
from nofluke.cli.scores_layout import ScoresLayout


def scores(
    file: TableFile,
    /,
    *,
    folds: int | None = None,
    test_size: float | None = None,
    from_seeds: bool = False,
    test: str = "auto",
    scoring: str | None = None,
    alpha: float = 0.05,
    margin: float | None = None,
    correction: str = "holm",
    layout: ScoresLayout = ScoresLayout(),
    output: Output = Output(),
    reading: Reading = Reading(),
) -> None:
    """Compare models by scores that you already have, and list those that tie with the best.

    Parameters
    ----------
    file
        Table with a row a fold (or seed) and a column a model, or a search's cv_results_.
    folds
        The rows are (repeated) cross-validation with this many folds.
    test_size
        The rows are random splits that each test this share of the data.
    from_seeds
        The rows are training seeds on one split.
    test
        corrected-t, bayesian, 5x2cv-t, 5x2cv-f, wilcoxon, kfold-t or resampled-t. With
        --from-seeds: welch, paired-t or wilcoxon.
    scoring
        Metric to read from a table that holds several. Otherwise, a name to show.
    alpha
        The false-alarm rate that you accept.
    margin
        Largest difference in score that does not matter.
    correction
        For the number of pairs: holm, bonferroni, bh or none.
    """
    output.check(file)
    arguments, notes = layout.load(reading.read(file), file)
    from nofluke.comparison.scores.analysis import compare_scores

    result = compare_scores(
        **arguments,
        folds=folds,
        test_size=test_size,
        from_seeds=from_seeds,
        test=test,
        scoring=scoring,
        alpha=alpha,
        margin=margin,
        correction=correction,
    )
    output.show(result, notes)
