"""``nofluke rank``"""

from nofluke.cli.output import Output
from nofluke.cli.reading import Reading, TableFile
from nofluke.cli.scores_layout import ScoresLayout


def rank(
    file: TableFile,
    /,
    *,
    alpha: float = 0.05,
    correction: str = "holm",
    layout: ScoresLayout = ScoresLayout(),
    output: Output = Output(),
    reading: Reading = Reading(),
) -> None:
    """Rank models over many data sets, and test which of them differ.

    Parameters
    ----------
    file
        Table with a row a data set and a column a model, or - for standard input.
    alpha
        The false-alarm rate that you accept.
    correction
        For the number of pairs: holm, bonferroni, bh or none.
    """
    from nofluke.comparison.ranks.analysis import rank as rank_models

    output.check(file)
    arguments, notes = layout.load(reading.read(file), file)
    result = rank_models(**arguments, alpha=alpha, correction=correction)
    output.show(result, notes)
