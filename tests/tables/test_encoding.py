import pytest

from nofluke import InputError

SAMPLES = [
    ("cp1252", "cp1252", ["Rêve", "Biscoe"]),
    ("cp1252", "cp1252", ["Größe", "Ärzte", "über"]),
    ("cp1252", "cp1252", ["São João", "ação", "it’s 5 °C", "café – thé"]),
    ("cp1252", "cp1252", ["l’été", "à côté", "créée"]),
    ("gbk", "gb18030", ["男", "女"]),
    ("gbk", "gb18030", ["是", "否"]),
    ("gbk", "gb18030", ["A型", "B型"]),
    ("gbk", "gb18030", ["A组", "B组"]),
    ("gbk", "gb18030", ["对照组", "有机肥", "化学肥料"]),
    ("gbk", "gb18030", ["北京", "上海", "深圳", "亳州"]),
    ("gbk", "gb18030", ["對照組", "有機肥", "化學肥料"]),
    ("big5", "big5hkscs", ["男", "女"]),
    ("big5", "big5hkscs", ["是", "否"]),
    ("big5", "big5hkscs", ["對照組", "有機肥", "化學肥料"]),
    ("big5", "big5hkscs", ["台北", "台中", "高雄"]),
    ("shift_jis", "cp932", ["男", "女"]),
    ("shift_jis", "cp932", ["東京", "大阪", "データ表"]),
    ("cp949", "cp949", ["서울특별시", "부산광역시", "경기도"]),
    ("cp1250", "cp1250", ["Łódź", "Kraków", "Gdańsk"]),
    ("cp1254", "cp1254", ["İstanbul", "Muğla", "Eskişehir"]),
    ("cp1251", "cp1251", ["Москва", "контрольная группа", "удобрение"]),
]


def table_of(labels):
    return "label,y\n" + "".join(f"{label},{i}\n" for i, label in enumerate(labels * 3))


@pytest.mark.parametrize(("codec", "name", "labels"), SAMPLES)
def test_a_few_labels_tell_the_encoding(read, codec, name, labels):
    table = read(table_of(labels).encode(codec))
    assert table.frame["label"].to_list() == labels * 3
    assert name in table.notes[0]
    assert "--encoding" in table.notes[0]


@pytest.mark.parametrize(
    "codec", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "utf-16-le", "utf-16-be"]
)
def test_unicode(read, codec):
    table = read(table_of(["对照组", "Rêve"]).encode(codec))
    assert table.frame["label"][:2].to_list() == ["对照组", "Rêve"]
    assert bool(table.notes) == codec.endswith("e")


@pytest.mark.parametrize("codec", ["utf-16", "utf-32"])
def test_unicode_whose_bytes_look_like_ascii_cells(read, codec):
    labels = ["上海市本部", "भारत", "ગુજરાત", "高丙也"]
    assert read(table_of(labels).encode(codec)).frame["label"].to_list() == labels * 3


def test_a_late_accent_in_utf8_is_seen(read):
    table = read(table_of(["plain"] * 30_000) + "Rêve,1\n")
    assert (table.frame["label"][-1], table.notes) == ("Rêve", ())


def test_a_guess_from_one_late_label_names_the_remedy(read):
    data = (table_of(["plain"] * 30_000) + "Rêve,1\n").encode("cp1252")
    assert "--encoding" in read(data).notes[0]
    assert read(data, encoding="cp1252").frame["label"][-1] == "Rêve"


def test_an_accent_at_the_end_of_a_very_long_cell(read):
    label = "word " * 50_000 + "é"
    assert read(table_of([label])).frame["label"][0] == label


@pytest.mark.parametrize("label", ["\x1b[1mbold", "padded\0\0\0"])
def test_control_characters_in_a_few_cells_do_not_make_a_file_binary(read, label):
    table = read(table_of([label, *["plain"] * 50]))
    assert (table.frame["label"][0], table.notes) == (label.rstrip("\0"), ())
    with pytest.raises(InputError, match="if it is text, give --encoding"):
        read(table_of([label]))
    assert read(table_of([label]), encoding="utf-8").frame["label"][0] == label.rstrip("\0")


@pytest.mark.parametrize(
    ("codec", "name", "label"),
    [
        ("cp1250", "windows-1250", "Łódź"),
        ("cp932", "shift-jis", "はい①"),
        ("cp1252", "latin-1", "£"),
    ],
)
def test_a_given_encoding_is_used_without_a_note(read, codec, name, label):
    table = read(table_of([label]).encode(codec), encoding=name)
    assert (table.frame["label"][0], table.notes) == (label, ())


def test_damaged_utf8_is_not_taken_for_another_encoding(read):
    with pytest.raises(InputError, match="Line 8 is not valid utf-8"):
        read(table_of(["对照组", "化学肥料"]).encode() + "对".encode()[:2])


@pytest.mark.parametrize("encoding", ["nonsense", "base64", "ascii"])
def test_a_wrong_encoding_is_refused(read, encoding):
    with pytest.raises(InputError, match="--encoding"):
        read(table_of(["Rêve"]), encoding=encoding)
