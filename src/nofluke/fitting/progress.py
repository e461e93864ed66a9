"""A progress bar on standard error."""

import contextlib
import sys
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def progress_bar(total: int, show: bool | None) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each fit. With `show` None, only a terminal gets a bar."""
    if show is None:
        show = sys.stderr is not None and sys.stderr.isatty()
    if not show or not total:
        yield lambda: None
        return
    from rich import progress
    from rich.console import Console

    columns = ("Fitting", progress.BarColumn(), progress.MofNCompleteColumn())
    remaining = progress.TimeRemainingColumn()
    console = Console(stderr=True)
    with progress.Progress(
        *columns, remaining, console=console, transient=console.is_terminal
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda: bar.advance(task)
