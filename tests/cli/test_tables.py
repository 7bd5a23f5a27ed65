import pytest

from fastrec.cli.tables import Entry, read_table

CLEAN = "file,label,x,y,angle\nin/a.png,007,1200.5,-3,90\nb.png,Öl,,,\n"
SAVED = {
    "clean": CLEAN,
    "Excel": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "German": "sep=;\nfile;label;x;y;angle\nin\\a.png;007;1.200,5;-3,0;90\nb.png;Öl;;;\n",
    "tabs": CLEAN.replace(",", "\t"),
    "decorated": "Parts,,\n\n Image , Label ,X (px),Y,Angle (deg),note,\n,,,\n"
    'in/a.png, 007 ,"1,200.5",\u22123,90°,fine,\nb.png,O\u0308l\n,,,,\n',
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_spreadsheet_forms_read_alike(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert read_table(tmp_path / "t.csv") == [
        Entry(str(tmp_path / "in" / "a.png"), "007", (1200.5, -3, 90)),
        Entry(str(tmp_path / "b.png"), "Öl"),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("1200.5", '"1,200"').encode(), "line 2: x '1,200' is ambiguous"),
        (CLEAN.replace(",", "\t").replace("1200.5", "1,200").encode(), "'1,200' is ambiguous"),
        (CLEAN.replace(",", ";").replace("1200.5", "1.200").encode(), "'1.200' is ambiguous"),
        (b"file;label;x;y;angle\na;b;1.200;71,5;0", "'1.200' is ambiguous"),
        (CLEAN.replace("1200.5", "1200,5").encode(), "line 2: it has more cells"),
        (CLEAN.replace("-3", "nan").encode(), "y 'nan' is not a number"),
        (CLEAN.replace("-3", "").encode(), "needs all of x, y and angle"),
        (CLEAN.replace("007", "").encode(), "line 2: its label is empty"),
        (CLEAN.replace("angle", "angle (rad)").encode(), "needs all of x, y and angle"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (b"a.png,cup\n", "needs a header"),
    ],
)
def test_doubtful_tables_are_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        read_table(tmp_path / "t.csv")


@pytest.mark.parametrize("row", ["120,250;71,5;0", "120.250;71.500;90.000", "120,250;71,500;0,000"])
def test_other_numbers_show_which_mark_is_the_decimal_one(tmp_path, row):
    (tmp_path / "t.csv").write_text(f"file;label;x;y;angle\na.png;cup;{row}")
    assert read_table(tmp_path / "t.csv")[0].pose[:2] == (120.25, 71.5)
