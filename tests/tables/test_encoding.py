import pytest

from nofluke import InputError

SAMPLES = [
    ("cp1252", "Windows-1252", ["Rêve", "Biscoe"]),
    ("cp1252", "Windows-1252", ["Größe", "Ärzte", "über"]),
    ("cp1252", "Windows-1252", ["São João", "ação", "it’s 5 °C", "café – thé"]),
    ("cp1252", "Windows-1252", ["l’été", "à côté", "créée"]),
    ("gbk", "GBK", ["男", "女"]),
    ("gbk", "GBK", ["是", "否"]),
    ("gbk", "GBK", ["A型", "B型"]),
    ("gbk", "GBK", ["A组", "B组"]),
    ("gbk", "GBK", ["对照组", "有机肥", "化学肥料"]),
    ("gbk", "GBK", ["北京", "上海", "深圳", "亳州"]),
    ("gbk", "GBK", ["對照組", "有機肥", "化學肥料"]),
    ("big5", "Big5", ["男", "女"]),
    ("big5", "Big5", ["是", "否"]),
    ("big5", "Big5", ["對照組", "有機肥", "化學肥料"]),
    ("big5", "Big5", ["台北", "台中", "高雄"]),
    ("shift_jis", "Shift-JIS", ["男", "女"]),
    ("shift_jis", "Shift-JIS", ["はい", "いいえ"]),
    ("shift_jis", "Shift-JIS", ["東京", "大阪", "データ表"]),
    ("cp1251", "cp1251", ["Москва", "контрольная группа", "удобрение"]),
]


def table_of(labels):
    return "label,y\n" + "".join(f"{label},{i}\n" for i, label in enumerate(labels * 3))


@pytest.mark.parametrize(("codec", "name", "labels"), SAMPLES)
def test_a_few_labels_tell_the_encoding(read, codec, name, labels):
    table = read(table_of(labels).encode(codec))
    assert table.frame["label"].to_list() == labels * 3
    assert name in table.notes[0]


@pytest.mark.parametrize(
    "codec", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "utf-16-le", "utf-16-be"]
)
def test_unicode(read, codec):
    table = read(table_of(["对照组", "Rêve"]).encode(codec))
    assert table.frame["label"][:2].to_list() == ["对照组", "Rêve"]
    assert bool(table.notes) == codec.endswith("e")


def test_a_late_accent_is_seen(read):
    text = table_of(["plain"] * 10_000) + "Rêve,1\n"
    assert read(text.encode("cp1252")).frame["label"][-1] == "Rêve"


def test_a_given_encoding_is_used_without_a_note(read):
    table = read(table_of(["Łódź"]).encode("cp1250"), encoding="windows-1250")
    assert (table.frame["label"][0], table.notes) == ("Łódź", ())


def test_damaged_utf8_is_not_taken_for_another_encoding(read):
    with pytest.raises(InputError, match="Line 8 is not valid utf-8"):
        read(table_of(["对照组", "化学肥料"]).encode() + "对".encode()[:2])


@pytest.mark.parametrize("encoding", ["nonsense", "base64", "ascii"])
def test_a_wrong_encoding_is_refused(read, encoding):
    with pytest.raises(InputError, match="--encoding"):
        read(table_of(["Rêve"]), encoding=encoding)
