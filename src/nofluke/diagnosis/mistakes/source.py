"""The rows behind a list of mistakes, kept for exporting and tallying."""

from dataclasses import dataclass

import polars as pl

from nofluke.diagnosis.held_out import HeldOut
from nofluke.stats.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class MistakeSource:
    """`numbers` are the names that rows go by, and `order` holds the mistakes, worst first."""

    frame: pl.DataFrame
    numbers: Ints
    held_out: HeldOut
    severity: Floats
    suspects: Bools
    order: Ints
    seed: int
