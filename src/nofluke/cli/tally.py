"""nofluke tally"""

from nofluke.cli.output import Output
from nofluke.cli.reading import Names, Reading, TableFile


def tally(
    file: TableFile,
    /,
    *,
    tags: Names = (),
    groups: str | None = None,
    time: str | None = None,
    alpha: float = 0.05,
    reading: Reading = Reading(),
    output: Output = Output(),
) -> None:
    """Which of your tagged mistakes are worth the work?

    Parameters
    ----------
    file
        A sheet with a row a mistake, such as nofluke diagnose --mistakes writes.
    tags
        Columns that hold tags; comma-separated or repeated. By default those that start with
        "tag:". A cell may list several tags, or hold an x to tick its column.
    groups
        Column whose rows belong together, such as a sender or a patient.
    time
        Column of dates or numbers, if mistakes that are close in time are alike.
    alpha
        The false-alarm rate that you accept.
    """
    output.check(file)
    table = reading.read(file)

    from nofluke.diagnosis.mistakes.tallying import tally_mistakes

    columns = table.find_all(tags)
    result = tally_mistakes(table, columns or None, groups=groups, time=time, alpha=alpha)
    output.show(result, table.notes_for(columns))
