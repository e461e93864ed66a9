import io
import re
import sys

import pytest
from rich.cells import cell_len

from nofluke.report import cells
from nofluke.report.blocks import Answer, Grid, Text, Warnings
from nofluke.report.terminal import print_blocks, print_error, print_warnings, to_text


def test_layout():
    rows = [["linear", cells.number(0.91234), 1200], ["树", cells.number(None), None]]
    blocks = [Answer("Done."), Grid("Scores", ["Model", "Score", "Rows"], rows, "Note.")]
    assert to_text([*blocks, Warnings(["Careful."]), Text("x", detail=True)]).splitlines() == [
        "Done.",
        "",
        "Scores",
        "Model   Score   Rows",
        "────────────────────",
        "linear  0.912  1,200",
        "树        n/a",
        "Note.",
        "",
        "Warning: Careful.",
    ]


@pytest.mark.parametrize("width", [40, 80])
@pytest.mark.parametrize("columns", [1, 5, 6, 7, 30])
def test_wide_tables_keep_every_digit(width, columns):
    spans = [cells.span((-1000.5 * n, 12345.6 * n)) for n in range(1, columns + 1)]
    header = ["Model", *(f"A long header {n}" for n in range(columns))]
    text = to_text([Grid("", header, [["很长的模型名字" * 4, *spans]])], width)
    assert all(span.text in text for span in spans)
    assert max(map(cell_len, text.splitlines())) <= width
    assert "…" not in text


def test_a_table_without_rows_keeps_its_header():
    assert to_text([Grid("", ["Model", "Score"], [])]).startswith("Model  Score")


@pytest.mark.parametrize("name", ["[red]x[/red]", "[/oops]", ":smile:"])
def test_markup_is_text(blocks_naming, name):
    assert to_text(blocks_naming(name)).count(name) == 12


def test_control_characters_are_spelled_out(blocks_naming, capsys):
    name = "a\x1b[2J\x07\x9b\u202e\udcff"
    print_blocks(blocks_naming(name), sys.stdout)
    print_warnings([name])
    print_error(name)
    for stream in capsys.readouterr():
        assert not re.search("[\x1b\x07\x9b\u202e]", stream)
        assert r"a\x1b[2J" in stream


def test_warnings_go_to_standard_error_on_one_line(capsys):
    message = "word " * 40 + "end"
    print_blocks([Answer("Done."), Warnings([message])], sys.stdout)
    print_warnings([message])
    assert capsys.readouterr() == ("Done.\n", f"Warning: {message}\n")


def test_a_stream_that_cannot_hold_the_text_does_not_crash(blocks_naming, monkeypatch):
    raw = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(raw, encoding="ascii"))
    print_blocks(blocks_naming("树"), sys.stdout)
    assert rb"\u6811" in raw.getvalue()
    assert b"-----" in raw.getvalue()
