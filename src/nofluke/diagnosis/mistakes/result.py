"""What `find_mistakes` and `tally_mistakes` return."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from nofluke.core.target import Label
from nofluke.diagnosis.predictions import Predictions
from nofluke.report.blocks import Block
from nofluke.report.result import Result
from nofluke.stats.arrays import Bools, Floats, Interval, Ints


@dataclass(frozen=True)
class Mistake:
    """`severity` is how sure the model was of the wrong class, or the absolute error."""

    row: int
    actual: Label
    predicted: Label
    severity: float
    suspect_label: bool


@dataclass(frozen=True, eq=False)
class Source:
    """The original rows and all that is known of each. `order` holds the mistakes, worst first."""

    frame: pl.DataFrame
    numbers: Ints
    held_out: Predictions
    severity: Floats
    suspects: Bools
    order: Ints
    seed: int
    given: Ints
    given_rows: int


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Mistakes(Result):
    """The `count` mistakes among `rows` rows, with the `worst` listed.

    `suspects` are the rows whose label is likely to be wrong, likeliest first.
    """

    _title = "The worst mistakes"

    answer: str
    rows: int
    count: int
    worst: tuple[Mistake, ...]
    suspects: tuple[int, ...]
    _source: Source

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        limit: int | None = 100,
        sample: bool = False,
        tags: Sequence[str] = ("kind", "cue"),
        overwrite: bool = False,
    ) -> None:
        """Write mistakes with their original rows to a .csv or .xlsx sheet, ready to tag.

        Parameters
        ----------
        path : path
            An existing file is refused unless `overwrite` is set, since it may hold your tags.
        limit : int or None
            The most mistakes to write; None writes all.
        sample : bool
            Draw them at random, so that the tally speaks for all mistakes, not just the worst.
        tags : sequence of str
            The empty columns to add, each headed ``tag: NAME``.
        """
        from nofluke.diagnosis.mistakes.sheet import write_sheet

        write_sheet(self._source, path, limit=limit, sample=sample, tags=tags, overwrite=overwrite)

    def _blocks(self) -> Sequence[Block]:
        from nofluke.diagnosis.mistakes.view import mistakes_blocks

        return mistakes_blocks(self)


@dataclass(frozen=True, kw_only=True)
class TagCount:
    """One tag of one `family`, such as 'phishing' of 'kind'.

    `share` is its part of the tallied error, with the interval `ci`. `gain` is the part of all
    the model's error that mending these mistakes would remove. `share_of_rows` is how common the
    tag is among all rows, right or wrong; a sheet cannot tell.
    """

    family: str
    tag: str
    count: int
    share: float
    ci: Interval
    gain: float
    share_of_rows: float


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Tally(Result):
    """Tags by their share of the error, largest first. A mistake can have several."""

    _title = "Mistakes by tag"

    answer: str
    tags: tuple[TagCount, ...]
    count: int
    untagged: int
    alpha: float

    def _blocks(self) -> Sequence[Block]:
        from nofluke.diagnosis.mistakes.view import tally_blocks

        return tally_blocks(self)
