"""CSV files as people save them give the clean file's table, or a message that names the cause."""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa
import pytest

from colstash._bench.files import read_file
from colstash._files.reading import Reading, TextOptions, UnreadableFileError

Read: TypeAlias = Callable[..., Reading]

HEADER = "code,name,price,day\n"
BODY = '001,"Müller, José",1234.5,2024-01-31\n042,Zoë,-0.25,2024-02-01\n'
CLEAN = HEADER + BODY
TABLE = pa.table(
    {
        "code": ["001", "042"],
        "name": ["Müller, José", "Zoë"],
        "price": [1234.5, -0.25],
        "day": [dt.date(2024, 1, 31), dt.date(2024, 2, 1)],
    }
)
GERMAN = "code;name;price;day\n001;Müller, José;1.234,5;31.01.2024\n042;Zoë;-0,25;01.02.2024\n"


@pytest.fixture
def read(tmp_path: Path) -> Read:
    def read_content(content: str | bytes, **options: Any) -> Reading:
        path = tmp_path / "file [1].csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(path, TextOptions(**options))

    return read_content


def test_each_value_is_as_typed(read: Read) -> None:
    reading = read('\ufeffcode,text\r\n001,"a, b"\r\n2,"two\r\nlines"\r\n3," ""NA"" "\r\n4,NA\r\n')
    assert reading.table.to_pydict() == {
        "code": ["001", "2", "3", "4"],
        "text": ["a, b", "two\r\nlines", ' "NA" ', "NA"],
    }


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "semicolons and decimal commas": GERMAN,
    "quoted decimal commas": CLEAN.replace("1234.5", '"1234,5"').replace("-0.25", '"-0,25"'),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "tabs": GERMAN.replace(";", "\t"),
    "excel hint": "sep=;\n" + GERMAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 1).rstrip(),
    "title": "Report\n" + CLEAN,
    "padded title": "Report,,,\n,,,\n" + CLEAN,
    "title with commas": "Sales, by code\n\n" + GERMAN,
    "export details": "# Source: shop\nExported,2025-06-22\nBy,Ann,,\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,\n") + "\x1a",
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters below the header": HEADER + BODY.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", ", ").replace(",  ", ", "),
    "month first": CLEAN.replace("2024-01-31", "1/31/2024").replace("2024-02-01", "2/1/2024"),
    "month names": CLEAN.replace("2024-01-31", "31 Jan 2024").replace("2024-02-01", "1-FEB-2024"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
}


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_it_gives_the_clean_files_table(read: Read, name: str) -> None:
    assert read(SAME_AS_CLEAN[name]).table.equals(TABLE)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_an_encoding_other_than_utf8_has_to_be_named(read: Read, encoding: str) -> None:
    with pytest.raises(UnreadableFileError, match=r"line [12] .*--encoding"):
        read(CLEAN.encode(encoding))
    assert read(CLEAN.encode(encoding), encoding=encoding).table.equals(TABLE)


@pytest.mark.parametrize(
    ("content", "cause", "options", "columns"),
    [
        ("a\n1\n".encode("utf-16-le"), "--encoding", {"encoding": "utf-16-le"}, {"a": [1]}),
        (
            "land,2019,2020\nx,1,2\n",
            "line 1 .*--header",
            {"header": True},
            {"land": ["x"], "2019": [1], "2020": [2]},
        ),
        (
            "1990,2000\n1991,2001\n",
            "line 1 .*--header",
            {"header": False},
            {"column0": [1990, 1991], "column1": [2000, 2001]},
        ),
        ("Guests,\na,b\nx,y\n", "line 1 .*--skip", {"skip": 1}, {"a": ["x"], "b": ["y"]}),
        (
            "a,b\n31/01/2024,01/02/2024\n",
            "'01/02/2024' on line 2 .*--dates",
            {"day_first": True},
            {"a": [dt.date(2024, 1, 31)], "b": [dt.date(2024, 2, 1)]},
        ),
        (
            "a;b\n0,5;1.5\n",
            "'0,5' on line 2 .*--decimal",
            {"decimal": ","},
            {"a": [0.5], "b": [1.5]},
        ),
    ],
)
def test_a_message_names_the_option_that_settles_it(
    read: Read, content: str | bytes, cause: str, options: dict[str, Any], columns: dict[str, Any]
) -> None:
    with pytest.raises(UnreadableFileError, match=cause):
        read(content)
    assert read(content, **options).table.to_pydict() == columns


def test_a_title_above_one_column_is_pointed_out(read: Read) -> None:
    content = "Report\n\nprice\n1.5\n"
    assert "if it ends a title, give --skip" in read(content).notes[-1]
    assert read(content, skip=2).table.to_pydict() == {"price": [1.5]}


def test_it_says_what_it_took(read: Read) -> None:
    choices = read(("Report;;;\n\n" + GERMAN + "\n").encode("cp1252"), encoding="windows-1252").csv
    assert choices is not None
    assert (choices.encoding, choices.delimiter) == ("windows-1252", ";")
    assert (choices.header_line, choices.skipped_lines) == (3, [1, 2, 6])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "007,short\n" + BODY, "line 4 .* 2 fields"),
        (CLEAN + "007,Doe, Jane,5,\n", "line 4 .* 5 fields"),
        (CLEAN + "2 rows exported\n", "line 4 .* 1 field "),
        ("Report\n" + CLEAN + "2 rows exported\n", "line 5 .* 1 field "),
        ('a,b\n1,"two\nlines"\n2\n', "line 4 "),
        ("a,b\n" + "1,2\n" * 30_000 + "3,4,5\n", "line 30002 "),
        ("a,b\n1,2,3\n4,5,6\n", "line 2 .* 3 fields"),
        ("a,b\nx,y,z\nu,v,w\n", "line 2 .* 3 fields"),
        ("a,b,c\n1\n2\n3\n", "line 2 .* 1 field "),
        ("name\nDoe, Jane\nRoe, Ann\n", "line 2 "),
        ('a,b\n\n1,2\n3,"open\n5,6\n', "line 4.* quote|quotes.*line 4"),
        ('a,b\n\n1,"x\ny"\n3,"5" tall\n', "line 5 .* quote"),
        ("Report,,\n1,2,3\n4,5,6\n", "line 1 .*--skip"),
        ("a;b\n1.234;x\n", "'1.234' on line 2 .*--decimal"),
        ('a,b\n7,x\n"1,234",x\n', "'1,234' on line 3 .*--decimal"),
        ("day,n\n01/02/2024,1\n", "'01/02/2024' on line 2 .*--dates"),
        ("a,b\nПижмы,1\n".encode("cp1251"), "line 2 .*--encoding"),
        ("a,b\n東京,1\n".encode("shift_jis"), "line 2 .*--encoding"),
        (CLEAN.encode("mac_roman"), "line 2 .*--encoding"),
        (CLEAN.encode() + BODY.encode("cp1252"), "utf-8: line 4 is not valid"),
        (bytes(range(256)), "not Parquet, Arrow or text"),
        ("\n\n", "no header"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_would_be_misread_is_an_error(read: Read, content: str | bytes, cause: str) -> None:
    with pytest.raises(UnreadableFileError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("content", "options", "columns"),
    [
        ("a;b\n1.234;x\n", {"decimal": ","}, {"a": [1234], "b": ["x"]}),
        ("a;b\n1.234;0,5\n", {}, {"a": [1234], "b": [0.5]}),
        ("a\n01/02/2024\n", {"day_first": True}, {"a": [dt.date(2024, 2, 1)]}),
        ("a\nПижмы\n".encode("cp1251"), {"encoding": "cp1251"}, {"a": ["Пижмы"]}),
        ('a\tb\n"5" tall\t1\n', {"quote": ""}, {"a": ['"5" tall'], "b": [1]}),
        ("a b\n1 2\n", {"delimiter": " "}, {"a": [1], "b": [2]}),
        ("x,y\na,b\nc,d\n", {"skip": 1}, {"a": ["c"], "b": ["d"]}),
        ("a,b\n", {"header": False}, {"column0": ["a"], "column1": ["b"]}),
        ("a,1\nb,2\n", {}, {"column0": ["a", "b"], "column1": [1, 2]}),
        (",0\n0,5\n", {}, {"column0": [0], "0": [5]}),
        ('a,b\n"",""\nx,1\n"",2\n,3\n', {}, {"a": ["x", "", None], "b": [1, 2, 3]}),
        ("1,2\n", {}, {"column0": [1], "column1": [2]}),
        (",a\nx,y\n", {}, {"column0": ["x"], "a": ["y"]}),
        ("a,a,a_1\n1,2,3\n", {}, {"a": [1], "a_2": [2], "a_1": [3]}),
        ("a\n1\n\n2\n\n", {}, {"a": [1, None, 2]}),
        ("a,b\n", {}, {"a": [], "b": []}),
    ],
)
def test_options_and_context_settle_what_is_ambiguous(
    read: Read, content: str | bytes, options: dict[str, Any], columns: dict[str, Any]
) -> None:
    assert read(content, **options).table.to_pydict() == columns


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "NA", ""], [1, None, None]),
        (["18446744073709551615"], [2**64 - 1]),
        (["-123456789012345678901"], [Decimal("-123456789012345678901")]),
        (["9007199254740993", "0.5"], [Decimal("9007199254740993.0"), Decimal("0.5")]),
        (["0.30000000000000004", "1.000000000000000000e+00", "-inf"], [0.1 + 0.2, 1.0, -1e999]),
        (["TRUE", "false"], [True, False]),
        (
            ["2024-01-01T10:00:00", "2024-01-02"],
            [dt.datetime(2024, 1, 1, 10), dt.datetime(2024, 1, 2)],
        ),
        (["May 1 2024", "June 2 2024"], [dt.date(2024, 5, 1), dt.date(2024, 6, 2)]),
        (["23:59:59.5"], [dt.time(23, 59, 59, 500_000)]),
        *(
            (cells, cells)
            for cells in (
                ["1", "0x1F"],
                ["1e999"],
                ["9" * 39],
                ["9" * 40],
                ["1.2.3456"],
                ["1 Mary 2024"],
                ["+4915112345678"],
                ["192.168.100.200"],
                ["T", "F"],
                ["Nan", "Inf"],
                ["2024-02-30"],
                ["2024-01-01 10:00", "2024-01-01 10:00Z"],
            )
        ),
    ],
)
def test_a_column_gets_a_type_only_if_nothing_is_lost(
    read: Read, cells: list[str], values: list[Any]
) -> None:
    content = "x,n\n" + "".join(f"{cell},1\n" for cell in cells)
    assert repr(read(content).table["x"].to_pylist()) == repr(values)


def test_offsets_from_utc_are_applied(read: Read) -> None:
    [instant] = read("at\n2024-01-01T10:00:00+02:00\n").table["at"].to_pylist()
    assert instant == dt.datetime(2024, 1, 1, 8, tzinfo=dt.timezone.utc)


def test_a_late_fraction_among_integers_is_kept(read: Read) -> None:
    assert read("a,b\n" + "1,x\n" * 50_000 + "1.5,x\n").table["a"][-1].as_py() == 1.5


def test_what_keeps_a_column_as_text_is_pointed_out(read: Read) -> None:
    reading = read("id,price\n1,5\n2,#DIV/0!\n3,7\nTotal,12\n")
    assert reading.table["price"].to_pylist() == ["5", "#DIV/0!", "7", "12"]
    assert reading.notes == [
        "column 'id' is kept as text because of 'Total' on line 5",
        "column 'price' is kept as text because of '#DIV/0!' on line 3",
        "line 5 looks like totals or a footer, and is kept as data",
    ]


def test_addresses_among_decimal_commas_are_no_numbers_with_thousands(read: Read) -> None:
    content = "host;load;bytes\n10.120.130.140;0,5;1.120.130.140\n192.168.100.200;2;9.999.000.000\n"
    reading = read(content)
    assert reading.table.to_pydict() == {
        "host": ["10.120.130.140", "192.168.100.200"],
        "load": [0.5, 2.0],
        "bytes": [1_120_130_140, 9_999_000_000],
    }
    [note] = reading.notes
    assert "'host' is kept as text" in note
    assert "--decimal comma" in note
    assert read(content, decimal=",").table["host"].to_pylist() == [10_120_130_140, 192_168_100_200]


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("name,city\nAnn,Oslo\nname,city\nBo,Rome\n", "line 3 repeats the header"),
        ('\ufeff"name",city\nAnn,Oslo\n\ufeff"name",city\n', "line 3 repeats the header"),
        ("Report,2024,\nname,city,land\nAnn,Oslo,NO\n", "line 1 leaves a column without a name"),
        ("Guests\n\nname\nAnn\nBo\n", "line 2 is empty, and is kept as a null"),
        ("n\r\r\n1\r\r\n2\r\r\n", "line 2 is empty, and is kept as a null"),
        ("Source:;Eurostat\n\nname;city\nAnn;Oslo\n", "line 1 is set apart"),
        (";Guests\n;\nname;city\nAnn;Oslo\n", "line 1 is set apart"),
    ],
)
def test_a_line_that_may_be_misread_is_pointed_out(read: Read, content: str, note: str) -> None:
    [found] = read(content).notes
    assert found.startswith(note)


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ('a,"b\n1,2\n3,4\n', 1),
        ('Report\n\na,"b\r1,2\r3,4\r', 3),
        ('"Report\na,b\n' + "1,2\n" * 3000, 1),
        ('"Report\nname,n\n"Ann",1\nBo,none\nCy,3\n', 1),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_quote_left_open_above_the_rows_is_an_error(read: Read, content: str, line: int) -> None:
    with pytest.raises(UnreadableFileError, match=f"line {line} .* quote"):
        read(content)


def test_a_title_or_a_name_may_span_lines(read: Read) -> None:
    table = read('"Sales\nreport"\n\nname,"price\n""EUR"""\nAnn,1\n').table
    assert table.to_pydict() == {"name": ["Ann"], 'price\n"EUR"': [1]}


PRICES = "a;1,5\nb;2,5\nc;3,5\n"


@pytest.mark.parametrize("delimiter", ";\t|")
@pytest.mark.parametrize(
    ("above", "names"),
    [
        ("Sales, Q1\nname;price, EUR\n", ["name", "price, EUR"]),
        ("Sales, Q1\nBerlin, Germany\n\nname;price\n", ["name", "price"]),
    ],
)
def test_decimal_commas_and_titles_do_not_outvote_the_delimiter(
    read: Read, above: str, names: list[str], delimiter: str
) -> None:
    table = read((above + PRICES).replace(";", delimiter)).table
    assert table.equals(pa.table([["a", "b", "c"], [1.5, 2.5, 3.5]], names=names))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name;price, EUR\n" + PRICES + "d;4,5;x\n", "line 5 .* 3 fields separated by ';'"),
        ("name;price\n" + PRICES + "d;4,5;x\ne;5,5;y\n", "line 5 .* 3 fields separated by ';'"),
        (PRICES + "d;4,5;x\n", "line 4 .* 3 fields separated by ';'"),
        ("Sales, Q1\n" + PRICES, "line 2 .*--delimiter"),
    ],
)
def test_decimal_commas_do_not_hide_a_ragged_row(read: Read, content: str, cause: str) -> None:
    with pytest.raises(UnreadableFileError, match=cause):
        read(content)


def test_commas_beside_words_are_delimiters(read: Read) -> None:
    table = read("id,tags\n1,a;b\n2,c;d\n").table
    assert table.to_pydict() == {"id": [1, 2], "tags": ["a;b", "c;d"]}
    table = read("id,items\n1,20|30\n2,40|50\n").table
    assert table.to_pydict() == {"id": [1, 2], "items": ["20|30", "40|50"]}


@pytest.mark.parametrize(
    ("content", "items"),
    [
        ("id\titems\n1\tkg;1,5\n2\tg;2,5\n", ["kg;1,5", "g;2,5"]),
        ("1\tkg|1,5\n2\tg|2,5\n", ["kg|1,5", "g|2,5"]),
        ("# exported\nid,items\n1,20|30\n2,40|50\n", ["20|30", "40|50"]),
    ],
)
def test_what_looks_like_decimal_commas_in_a_list_does_not_split_it(
    read: Read, content: str, items: list[str]
) -> None:
    assert list(read(content).table.to_pydict().values()) == [[1, 2], items]


@pytest.mark.parametrize("delimiter", ";\t,")
def test_what_spoils_the_only_decimal_commas_is_pointed_out(read: Read, delimiter: str) -> None:
    content = 'name;price\na;"1,5"\nb;-\nc;"2,5"\n'.replace(";", delimiter)
    assert read(content).notes == ["column 'price' is kept as text because of '-' on line 3"]


@pytest.mark.parametrize("debt", ["(1.5)", "1.5-"])
def test_a_column_of_accountants_negatives_stays_text_with_a_note(read, debt):
    reading = read(f"name,balance\na,{debt}\nb,{debt}\n".encode())
    assert reading.table["balance"].to_pylist() == [debt, debt]
    assert f"kept as text because of '{debt}' on line 2; if that is negative" in reading.notes[0]


def test_points_elsewhere_do_not_make_thousands_among_semicolons(read: Read) -> None:
    content = "weight;version\n1,234;1.10\n2,500;2.1\n"
    with pytest.raises(UnreadableFileError, match=r"'1,234' on line 2 .*--decimal"):
        read(content)
    assert read(content, decimal=",").table["weight"].to_pylist() == [1.234, 2.5]
    assert read(content, decimal=".").table["weight"].to_pylist() == [1234, 2500]


@pytest.mark.parametrize("content", ["a\nx\ny\n\n", "a,b\n\nx,y\n\nu,v\n", "a,b\n\nx,1\ny,2\n"])
def test_other_empty_lines_need_no_note(read: Read, content: str) -> None:
    assert read(content).notes == []


def test_a_name_of_two_lines_does_not_set_the_header_apart(read: Read) -> None:
    assert read('name,"home\r\ntown"\r\nAnn,Oslo\r\nBo,Rome\r\n').notes == []


@pytest.mark.parametrize("name", ["Köln", "José", "Jyväskylä", "Mäkelä"])
def test_a_dos_code_page_does_not_pass_for_windows(read: Read, name: str) -> None:
    content = f"name,n\n{name},1\n".encode("cp850")
    with pytest.raises(UnreadableFileError, match=r"line 2 .*--encoding"):
        read(content)
    assert read(content, encoding="cp850").table["name"].to_pylist() == [name]


def test_windows_quotation_marks_are_kept(read: Read) -> None:
    names = ["zum „Adler“", "the “Eagle” inn", "Ann\u2019s"]
    content = "\n".join(["name", *names]).encode("cp1252")
    with pytest.raises(UnreadableFileError, match=r"line 2 .*--encoding"):
        read(content)
    assert read(content, encoding="cp1252").table["name"].to_pylist() == names
