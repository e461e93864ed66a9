"""The output flags that every analysis command shares."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import Parameter

from nofluke.cli.stdout import result_stream

if TYPE_CHECKING:
    from nofluke.report.result import Result


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class Output:
    """Where the result goes.

    Parameters
    ----------
    json
        Print one JSON document instead of text.
    report
        Also write a report: .html, .md, .tex, .csv or .json.
    """

    json: bool = False
    report: Path | None = None

    def check(self, *inputs: str | Path) -> None:
        """Refuse a report path that cannot be written, before the long work starts."""
        if self.report is not None:
            from nofluke.report.formats import check_report_path

            check_report_path(self.report, inputs=inputs)

    def show(self, result: "Result", notes: Sequence[str] = ()) -> None:
        """Print the result and write its report. `notes` join its warnings."""
        from nofluke.report.terminal import print_note

        result = result._with_warnings(notes)
        # The report comes first, since the reader of a pipe may leave or never read.
        try:
            if self.report is not None:
                result.save(self.report)
        finally:
            self._print(result)
        if self.report is not None:
            print_note(f"Report written to {self.report}")

    def _print(self, result: "Result") -> None:
        from nofluke.report.terminal import print_blocks, print_warnings

        stream = result_stream()
        try:
            if self.json:
                text = json.dumps(result.to_dict(), allow_nan=False, indent=2)
                print(text, file=stream, flush=True)
            else:
                print_blocks(result._blocks(), stream)
        finally:
            print_warnings(result.warnings)
