"""Notice the rows of a table that have a score although their run broke."""

from collections.abc import Iterator

import polars as pl

from nofluke import hints
from nofluke.comparison.eval_inputs.column_roles import ColumnRoles
from nofluke.comparison.eval_inputs.grades import MOST_GRADES
from nofluke.errors import listing
from nofluke.report.cells import count

_NO_ERROR = r"(?i)^\s*(-|\[\]|\{\}|0|0\.0|false|n/a|nan|no|no.error|none|null|ok)?\s*$"


def about_errors(frame: pl.DataFrame, roles: ColumnRoles, labels: pl.DataFrame) -> Iterator[str]:
    """An error may be the model's own, as in code that does not compile, so its score stands."""
    for name in roles.unused:
        errored = labels.filter(frame[roles.scores[0]].is_not_null() & _marks_errors(frame[name]))
        if len(errored):
            models, items = (errored[key].unique(maintain_order=True) for key in ("model", "item"))
            whose = f" of {listing(models, 3)}" if len(roles.scores) == 1 else ""
            yield (
                f"{name!r} shows an error in {count(len(errored), 'scored row')}{whose}: "
                f"{listing(items, 5)}. Those scores count. If the run broke there, and not the "
                "model, empty them."
            )


def _marks_errors(column: pl.Series) -> pl.Series:
    """A message, truth value or code under a name such as 'error'; or a status of that word."""
    is_text = column.dtype == pl.String
    is_code = column.dtype.is_numeric() and column.n_unique() <= MOST_GRADES
    if hints.names_errors(column.name) and (is_text or is_code or column.dtype == pl.Boolean):
        return ~column.cast(pl.String).str.contains(_NO_ERROR)
    return column.str.contains("(?i)^error(ed)?$") if is_text else pl.Series([False])
