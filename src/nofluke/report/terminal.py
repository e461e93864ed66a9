"""Blocks as terminal text. Everything is passed to rich as `Text`, so no markup is ever read."""

import io
import sys
from collections.abc import Iterator, Sequence
from typing import TextIO

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text as Styled

from nofluke.report.blocks import Answer, Block, Chart, Facts, Grid, Heading, Items, Text, Warnings
from nofluke.report.layout import Column, columns_of
from nofluke.report.text import visible, visible_lines

_PLAIN_WIDTH = 80
_WIDEST = 110
_GAP = 2
_NARROWEST_TEXT = 12
_STYLES = {"good": "green", "bad": "red", "level": "blue", "unsure": "yellow", "": ""}
_RULE_UNDER_HEADER = box.Box("    \n    \n ── \n    \n    \n    \n    \n    \n")


def to_text(blocks: Sequence[Block], width: int = _PLAIN_WIDTH) -> str:
    """Plain text, warnings included."""
    console = Console(file=io.StringIO(), width=width, color_system=None, force_jupyter=False)
    return _render(console, blocks)


def print_blocks(blocks: Sequence[Block], stream: TextIO) -> None:
    """Warnings are left to `print_warnings`."""
    _write(stream, _render(_console(stream), [b for b in blocks if not isinstance(b, Warnings)]))


def print_warnings(warnings: Sequence[str]) -> None:
    for warning in warnings:
        _print_to_stderr("Warning: ", "bold yellow", visible(warning))


def print_note(message: str) -> None:
    _print_to_stderr("", "", visible(message))


def print_error(message: str) -> None:
    _print_to_stderr("Error: ", "bold red", visible_lines(message))


def _console(stream: TextIO) -> Console:
    # rich draws into a buffer, so that a table keeps its shape whatever the stream's encoding.
    probe = Console(file=stream, force_jupyter=False)
    console = Console(file=io.StringIO(), force_terminal=probe.is_terminal, force_jupyter=False)
    console.width = max(min(probe.width, _WIDEST), 20) if console.is_terminal else _PLAIN_WIDTH
    return console


def _write(stream: TextIO, text: str) -> None:
    encoding = getattr(stream, "encoding", None) or "utf-8"
    try:
        "─".encode(encoding)
    except UnicodeEncodeError:
        text = text.replace("─", "-").replace("•", "*")
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding) + "\n")
    stream.flush()


def _print_to_stderr(label: str, style: str, message: str) -> None:
    console = _console(sys.stderr)
    with console.capture() as capture:
        # In a log, a message stays on one line so that it can be searched for.
        text = Styled.assemble((label, style), message)
        console.print(text, soft_wrap=not console.is_terminal, end="")
    _write(sys.stderr, capture.get())


def _render(console: Console, blocks: Sequence[Block]) -> str:
    paragraphs = []
    for block in blocks:
        if block.detail or isinstance(block, Chart):
            continue
        with console.capture() as capture:
            for part in _parts(block, console.width):
                console.print(part, crop=False)
        paragraphs.append("\n".join(line.rstrip() for line in capture.get().splitlines()))
    return "\n\n".join(filter(None, paragraphs))


def _parts(block: Block, width: int) -> Iterator[RenderableType]:
    match block:
        case Answer():
            yield Styled(visible(block.text), "bold")
        case Heading():
            yield Styled(visible(block.text), "bold underline")
        case Text():
            yield Styled(visible(block.text))
        case Items():
            marks = (f"{n + 1}." if block.numbered else "•" for n in range(len(block.items)))
            yield _hanging_indent(list(zip(marks, block.items, strict=True)), gap=1)
        case Warnings():
            yield _hanging_indent([("Warning:", item) for item in block.items], gap=1)
        case Facts():
            if block.title:
                yield Styled(visible(block.title), "bold")
            yield _hanging_indent(block.items, gap=_GAP)
        case Grid():
            if block.title:
                yield Styled(visible(block.title), "bold")
            for position, columns in enumerate(_panels(columns_of(block), width)):
                if position:
                    yield Styled()
                yield _table(columns, width)
            if block.note:
                yield Styled(visible(block.note), "dim")


def _hanging_indent(items: Sequence[tuple[str, str]], gap: int) -> Table:
    table = Table.grid(padding=(0, gap, 0, 0))
    table.add_column(overflow="fold", max_width=30)
    table.add_column(overflow="fold")
    for label, text in items:
        table.add_row(Styled(visible(label), "dim"), Styled(visible(str(text))))
    return table


def _full_width(column: Column) -> int:
    return max(1, *map(cell_len, [column.name, *column.texts]))


def _least_width(column: Column) -> int:
    """Numbers stay whole; headers and text wrap between words, and a long word may fold."""
    header = min(max(map(cell_len, column.name.split()), default=1), _NARROWEST_TEXT)
    widest = max(map(cell_len, column.texts), default=1)
    return max(header, widest if column.numeric else min(widest, _NARROWEST_TEXT))


def _total(widths: Sequence[int], gap: int) -> int:
    return sum(widths) + gap * (len(widths) - 1)


def _panels(columns: Sequence[Column], width: int) -> list[list[Column]]:
    """Cut a table that is too wide into several, each led by the columns that name its rows."""
    if _total([_least_width(column) for column in columns], gap=1) <= width:
        return [list(columns)]
    keys = list(columns[:1])
    if len(columns) > 2 and not columns[1].numeric and len(set(keys[0].texts)) < len(keys[0].texts):
        keys.append(columns[1])
    panels = [list(keys)]
    for column in columns[len(keys) :]:
        needs = [_least_width(each) for each in (*panels[-1], column)]
        if len(panels[-1]) > len(keys) and _total(needs, _GAP) > width:
            panels.append(list(keys))
        panels[-1].append(column)
    return panels


def _column_widths(columns: Sequence[Column], width: int) -> list[int]:
    """Give spare room to wrapped cells first, and then to wrapped headers."""
    widths = [_least_width(column) for column in columns]
    for_cells = [max(map(cell_len, column.texts), default=0) for column in columns]
    for wanted in (for_cells, [_full_width(column) for column in columns]):
        while short := [n for n, want in enumerate(wanted) if widths[n] < want]:
            if _total(widths, _GAP) >= width:
                return widths
            widths[min(short, key=widths.__getitem__)] += 1
    return widths


def _table(columns: Sequence[Column], width: int) -> Table:
    widths = _column_widths(columns, width)
    gap = _GAP if _total(widths, _GAP) <= width else 1
    # The box has one space between columns, and the padding adds the other.
    table = Table(
        box=_RULE_UNDER_HEADER,
        safe_box=False,
        show_edge=False,
        pad_edge=False,
        padding=(0, 0, 0, gap - 1),
        header_style="none",
        border_style="dim",
        width=_total(widths, gap),
    )
    for column, room in zip(columns, widths, strict=True):
        table.add_column(
            Styled(column.name),
            width=room,
            justify="right" if column.numeric else "left",
            overflow="fold",
        )
    for row in range(len(columns[0].texts) if columns else 0):
        table.add_row(*(Styled(c.texts[row], _STYLES[c.tone(row)]) for c in columns))
    return table
