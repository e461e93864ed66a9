"""``nofluke anova``"""

from nofluke.cli.output import Output
from nofluke.cli.reading import Names, Reading, TableFile
from nofluke.errors import InputError, listing


def anova(
    file: TableFile,
    /,
    *,
    response: str | None = None,
    factor: Names = (),
    wide: bool = False,
    columns: Names = (),
    subject: str | None = None,
    ss_type: int = 2,
    additive: bool = False,
    transform: str | None = None,
    alpha: float = 0.05,
    resamples: int | None = None,
    seed: int = 0,
    output: Output = Output(),
    reading: Reading = Reading(),
) -> None:
    """Test whether groups differ in their means, and check the assumptions.

    Parameters
    ----------
    file
        Table to read, or - for standard input.
    response
        Numeric column to compare.
    factor
        Column that holds the groups; repeat it for several factors.
    wide
        Each column is a group, so no --response or --factor is needed.
    columns
        The groups of a wide table; comma-separated or repeated.
    subject
        Column that says who or what was measured, for repeated measures.
    ss_type
        Type of the sums of squares: 1, 2 or 3.
    additive
        Leave out the interactions.
    transform
        log, sqrt, box-cox, yeo-johnson or auto.
    alpha
        The false-alarm rate that you accept.
    resamples
        Draws for the permutation test and the allowance for skew.
    seed
        Seed of those draws.
    """
    from nofluke import variance

    output.check(file)
    table = reading.read(file)
    if (wide or bool(columns)) == (response is not None):
        raise InputError(
            "Give either --response and --factor, or --wide if each column is a group. "
            f"The columns are {listing(table.columns)}."
        )
    result = variance.anova(
        table,
        response,
        factor,
        columns=columns or None,
        subject=subject,
        ss_type=ss_type,
        additive=additive,
        transform=transform,
        alpha=alpha,
        n_resamples=resamples,
        random_state=seed,
    )
    output.show(result)
