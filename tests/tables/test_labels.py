import io

import pytest

from nofluke import InputError, NoflukeWarning, read_table


def test_none_and_na_are_real_labels(column):
    table = column("None", "NA", "US", "-", "?", "#N/A", "")
    assert table.frame["v"].to_list() == ["None", "NA", "US", "-", None, None, None]
    assert "--missing NA" in table.notes[0]
    assert column("NA", "US", missing="NA").frame["v"].to_list() == [None, "US"]


def test_spellings_of_a_label_are_joined_with_a_note(column):
    table = column("Yes", "Yes", "yes ", "No", "New  York", "New York", "New\xa0York")
    assert table.frame["v"].to_list() == ["Yes"] * 3 + ["No"] + ["New York"] * 3
    assert "'yes' as 'Yes' (1 row)" in table.notes[0]


def test_categorical_keeps_labels_as_written(column):
    assert column("AA", "Aa", "aa", categorical="v").frame["v"].to_list() == ["AA", "Aa", "aa"]
    assert column("1", "2", "NA", categorical=["V"]).frame["v"].to_list() == ["1", "2", None]


def test_full_width_letters_and_a_final_stop_are_spellings_too(column):
    table = column("Yes", "Yes", "Ｙｅｓ", "Yes.", "C", "C+")
    assert table.frame["v"].to_list() == [*["Yes"] * 4, "C", "C+"]


def test_accents_have_one_form(column):
    assert column("Rêve", "Re\u0302ve").frame["v"].n_unique() == 1


def test_booleans(column):
    assert column("TRUE", "false", "NA").frame["v"].to_list() == [True, False, None]


def test_names_are_found_in_another_case_only_when_one_matches(read):
    table = read('Mass ,x,X,"a,b",^x$,*\n1,2,3,4,5,6\n')
    assert table.find("mass") == "Mass"
    assert table.find_all(["a,b", "x,MASS"]) == ["a,b", "x", "Mass"]
    assert table.frame.row(0) == (1, 2, 3, 4, 5, 6)
    assert table.select(["*", "^x$"]).row(0) == (6, 5)
    with pytest.raises(InputError, match="Did you mean 'Mass'"):
        table.find("mas")
    with pytest.raises(InputError, match="could be"):
        read("ab,AB\n1,2\n").find("Ab")


def test_notes_are_warnings_and_cover_only_the_columns_used():
    with pytest.warns(NoflukeWarning, match="skipped 1 line"):
        table = read_table(io.StringIO("Title\na,b,c\n1%,2%,3\n4%,5%,6\n"))
    with pytest.warns(NoflukeWarning, match="percentages in 'a', 'b'"):
        table.select(["a", "b"])
    assert len(table.notes_for(["c"])) == 1
