"""The flags that say where the scores are in a table, shared by `rank` and `scores`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cyclopts import Parameter

from nofluke.cli.reading import Names

if TYPE_CHECKING:
    from nofluke.tables import Table


@Parameter(name="*", group="Where the scores are")
@dataclass(frozen=True, kw_only=True)
class ScoresLayout:
    """Where the scores are.

    Parameters
    ----------
    models
        Models to compare; comma-separated or repeated. By default, all.
    model_column
        For a long table, with a row a score: the column that names the model.
    score_column
        For a long table with several columns of numbers: the one to use.
    keys
        Columns that name each fold, seed or data set; comma-separated or repeated. Found if not
        given.
    lower_is_better
        The scores are errors, losses or times.
    higher_is_better
        Higher is better, although the scores are named like a loss.
    """

    models: Names = ()
    model_column: str | None = None
    score_column: str | None = None
    keys: Names = ()
    lower_is_better: bool = False
    higher_is_better: bool = False

    def load(self, table: "Table", file: Path) -> tuple[dict[str, Any], list[str]]:
        """The library's arguments, and the notes on reading the table."""
        import polars as pl

        from nofluke import hints

        model, score = (
            name and table.find(name) for name in (self.model_column, self.score_column)
        )
        if model or "split0_test_score" in table.columns:
            known = set(table.labels(model).cast(pl.String)) if model else set()
            models = [n for e in self.models for n in ([e] if e in known else e.split(","))]
            needed = [score] if score else []
        else:
            models = needed = table.find_all(self.models)
        # A column that may hold scores must be read without doubt; names need only be told apart.
        strict = needed or [
            name for name in table.columns if name != model and not hints.names_rows(name)
        ]
        columns = [
            table.select([name]).to_series() if name in strict else table.labels(name)
            for name in table.columns
        ]
        arguments = {
            "scores": pl.DataFrame(columns),
            "models": models or None,
            "model_column": model,
            "score_column": score,
            "keys": table.find_all(self.keys) or None,
            "lower_is_better": self.lower_is_better,
            "higher_is_better": self.higher_is_better,
        }
        notes = list(table.notes)
        names = {caption: caption for caption in table._captions} | {file.name: file.stem}
        losses = [shown for shown, name in names.items() if hints.is_loss(name)]
        if losses and not (self.lower_is_better or self.higher_is_better):
            notes.append(
                f"{losses[0]!r} sounds like a loss, but higher scores count as better. To "
                "confirm or correct that, give --higher-is-better or --lower-is-better."
            )
        return arguments, notes
