import pytest

from nofluke import InputError

HEADER, BODY = "g,x,y\n", "a,1,2.5\nb,2,3.5\na,3,4.5\nb,4,5.5\n"
CLEAN = HEADER + BODY


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.rstrip(),
        CLEAN + "\n\n,,\n",
        "\n\n" + CLEAN,
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", "，"),
        CLEAN.replace(",", "   "),
        CLEAN.replace("\n", ",\n"),
        HEADER + BODY.replace("\n", ",\n"),
        "".join(f",{line}\n" for line in CLEAN.splitlines()),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "".join(
            " , ".join(f'"{c}"' for c in line.split(",")) + "\n" for line in CLEAN.splitlines()
        ),
    ],
)
def test_forms_that_need_no_note(read, text):
    table = read(text)
    assert table.frame.equals(read(CLEAN).frame)
    assert table.notes == ()


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Survey\n\n" + CLEAN, "from line 3"),
        ("Survey, spring 2024\n" + CLEAN, "from line 2"),
        ("Survey, north, spring\n\n" + CLEAN, "from line 3"),
        ('"Big" survey\n' + CLEAN, "from line 2"),
        ("Survey,,\n,,\n" + CLEAN, "from line 3"),
        ("Exported,2024-01-31\nBy,me\n" + CLEAN, "from line 3"),
        ("Exported,2024-01-31\nRows,4\n\n" + CLEAN, "from line 4"),
        (CLEAN.replace("a,3", HEADER + "a,3"), "repeat the header"),
        ("Who,Sizes,\n" + CLEAN, "from line 2"),
        ("Who,Sizes,Sizes\n" + CLEAN, "from line 2"),
        ("```csv\n" + CLEAN + "```\n", "below the data"),
        (HEADER + ",mm,kg\n" + BODY, "units"),
        (HEADER + ",-,-\n" + BODY, "units"),
        (CLEAN + "Total,10,16\n", "'Total 10 16'"),
        (CLEAN + "合计,10,16\n", "line 6"),
        (CLEAN + "Mean,2.5,4\n", "line 6"),
        (CLEAN + "\nFigures are provisional\nAsk the office\n", "2 rows"),
        (CLEAN + "Total,10,16\nSource: a survey\n", "line 6"),
        (CLEAN.replace("b,2", "\n,,\nb,2"), "empty row"),
        ("".join(f"{i - 1 if i else ''},{r}\n" for i, r in enumerate(CLEAN.split())), "no name"),
        (
            "g\tx\ty\n"
            + "".join(f"{i}\t{r}\n" for i, r in enumerate(BODY.replace(",", "\t").splitlines())),
            "no name",
        ),
    ],
)
def test_what_is_left_out_is_said(read, text, note):
    table = read(text)
    assert table.frame.equals(read(CLEAN).frame)
    assert note in " ".join(table.notes)


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("country,2023,2024\nFR,1.5,2\nDE,3,4\n", ("country", "2023", "2024"), 2),
        ("0,1,2\n1.5,2,3\n4,5,6\n", ("0", "1", "2"), 2),
        ("a,b\nx,y\nz,w\n", ("a", "b"), 2),
        ("a,,c\nx,y,u\nz,w,v\n", ("a", "column 2", "c"), 2),
        ("a,,c\n1,2,3\n4,5,6\n", ("a", "column 2", "c"), 2),
        ("a,,,,e\n1,2,3,4,5\n4,5,6,7,8\n", ("a", "column 2", "column 3", "column 4", "e"), 2),
        (",m1,m2\niris,0.9,0.8\nwine,0.7,0.6\n", ("column 1", "m1", "m2"), 2),
        ("text\nhello there\nwell\nbye\n", ("text",), 3),
        ("g,y\nGood,1\nBad,2\nGood,2\nAverage,9\n", ("g", "y"), 4),
        ("g,y\nTotal,1\nPart,2\nTotal,3\n", ("g", "y"), 3),
        ("id,y\nk1,oops\nk2,1\nk3,2\nk4,3\n", ("id", "y"), 4),
        ("id,y\nk1,\nk2,oops\nk3,2\nk4,3\nk5,4\n", ("id", "y"), 5),
    ],
)
def test_the_first_row_stays_the_header_and_no_row_is_lost(read, text, names, rows):
    table = read(text)
    assert (table.columns, len(table)) == (names, rows)


def test_header_row_overrides_the_search(read):
    assert read("p,q,r\n" + CLEAN, header_row=2).frame.equals(read(CLEAN).frame)
    with pytest.raises(InputError, match="--header-row"):
        read(CLEAN, header_row=99)


def test_the_end_of_file_mark_of_dos_is_no_row(read):
    table = read(HEADER + BODY * 10 + "\n\n,,\n\x1a")
    assert (table.frame.rows(), table.notes) == (read(CLEAN).frame.rows() * 10, ())


def test_a_missing_header_is_noticed(read):
    with pytest.raises(InputError, match="header seems to be missing"):
        read(BODY)
    assert len(read(BODY, header_row=0)) == len(BODY.splitlines())


@pytest.mark.parametrize("separator", [",", "，"])
def test_every_empty_row_is_counted_and_none_is_called_short(read, separator):
    table = read(CLEAN.replace("b,2", "\n\n \nb,2").replace(",", separator))
    assert (table.lines.to_list(), table.notes) == ([2, 6, 7, 8], ("Skipped 3 empty rows.",))


def test_a_short_row_is_reported(read):
    table = read(CLEAN + "a,5")
    assert table.frame.row(-1) == ("a", 5, None)
    assert "line 6" in table.notes[0]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ('k,v\n1,"a, ""b""\nc"\n2,d\n', 'a, "b"\nc'),
        ('k,v\n1,5" nail\n2,6" nail\n', '5" nail'),
        ('k,v\n1,"say \\"hi\\" C:\\x"\n2,d\n', 'say "hi" C:\\x'),
        ('k\tv\n1\t"Hi" she said\n2\t"open\n3\tx\n', '"Hi" she said'),
    ],
)
def test_quotes(read, text, cell):
    assert read(text).frame["v"][0] == cell


def test_lines_count_breaks_inside_cells(read):
    for blank in ("", "\n"):
        table = read(f'k,v\n1,"a\nb"\n2,c\n{blank}3,d\n')
        assert table.lines.to_list() == [2, 4, 5 + len(blank)]


def test_a_stray_quote_that_swallows_rows_is_noticed(read):
    table = read('k,v\n1,"a\n2,b\n3,c"\n4,d\n5,e\n')
    assert "line 2" in table.notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        (HEADER, "no rows"),
        (HEADER + ",,\n", "no rows"),
        ("g,x,x\n" + BODY, "duplicate column names: 'x'"),
        ("g,x,x\n" + "a,u,v\nb,w,z\n", "duplicate column names: 'x'"),
        (CLEAN + "a,1,2,3\n" + BODY, "Line 6 has 4 cells"),
        (HEADER + "a,1,2,3\n" + BODY, "Line 2 has 4 cells"),
        (HEADER + BODY.replace(".", ","), "Line 2 has 4 cells"),
        (CLEAN + 'a,"1,2\n' + BODY, "Line 6 has a quote"),
    ],
)
def test_refusals(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
