"""Text files in `Store.cache`, which reads them a block at a time. `test_csv` has the layouts."""

import datetime as dt
import json
import random

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import colstash
from colstash._bench.files import read_file
from colstash._files import csv_file, lines
from colstash._files.reading import TextOptions, UnreadableFileError


@pytest.fixture
def read(store, tmp_path, monkeypatch):
    """The columns of a file that is read in blocks of a few lines."""
    monkeypatch.setattr(lines, "BLOCK_BYTES", 64)

    def read(text, name="rows.csv", **options):
        (tmp_path / name).write_bytes(text.encode(options.get("encoding", "utf-8")))
        return store.cache(tmp_path / name, **options).to_arrow().to_pydict()

    return read


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_a_spreadsheets_file(read, end, encoding):
    rows = [f'{n};{n},5;"é{end}""{n}""";00{n}' for n in range(50)]
    text = end.join(["Prices;;;", "", "n;price;note;code", *rows, "", ""])
    with pytest.warns(UserWarning, match="above line 3, such as 'Prices;;;', are left out.*skip="):
        columns = read(text, encoding=encoding)
    assert columns == {
        "n": list(range(50)),
        "price": [n + 0.5 for n in range(50)],
        "note": [f'é{end}"{n}"' for n in range(50)],
        "code": [f"00{n}" for n in range(50)],
    }


def column(read, *runs, **options):
    """Each value is repeated for more lines than are read to find the layout."""
    text = "".join(f"0;{value}\n" * 250 for value in runs)
    return read("n;x\n" + text, **options)["x"][::250]


@pytest.mark.filterwarnings("ignore:.*kept as text")
def test_later_rows_widen_a_column(read):
    assert column(read, "", "1", "NA", "2,5") == [None, 1, None, 2.5]
    assert column(read, "007", "8") == ["007", "8"]


def test_rows_of_nothing_but_na_take_the_type_of_later_ones(read):
    assert column(read, "NA", "1") == [None, 1]
    assert column(read, "NA", "DE") == ["NA", "DE"]
    assert column(read, "NA", "1", schema={"x": pa.int64(), ...: ...}) == [None, 1]


def _daily(directory, *values):
    for day, value in enumerate(values):
        (directory / f"{day}.csv").write_text(f"n,x\n{day},{value}\n")
    return directory / "*.csv"


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["NA", "1", "NULL", '""'], [None, 1, None, None]),
        (["NA", "", "DE", "Nan"], ["NA", None, "DE", "Nan"]),
        (["NA", "2024-01-31"], [None, dt.date(2024, 1, 31)]),
        (["inf", "1.5"], [1e999, 1.5]),
        (["NA", "NA"], ["NA", "NA"]),
    ],
)
def test_a_file_of_nothing_but_na_takes_the_type_of_the_others(store, tmp_path, values, expected):
    rows = store.cache(_daily(tmp_path, *values))
    assert rows.head(1)["x"].to_pylist() == expected[:1]
    assert rows.to_arrow()["x"].to_pylist() == expected


def test_a_file_that_does_not_fit_is_named_with_a_way_out(store, tmp_path):
    rows = store.cache(_daily(tmp_path, "A1", "5"))
    rows.head(1)
    with pytest.raises(colstash.TypeMismatchError, match=r"1\.csv' does not fit.*'x'.*schema="):
        rows.to_arrow()
    rows = store.cache(tmp_path / "*.csv", schema={"x": pa.string(), ...: ...})
    assert rows.to_arrow()["x"].to_pylist() == ["A1", "5"]


@pytest.mark.filterwarnings("ignore:.*kept as (a null|data)")
@pytest.mark.parametrize("header", [True, False])
def test_what_polars_writes_comes_back(read, seed, header):
    generator = random.Random(seed)
    kinds = [[None, None, 1, 2], [None, None, "", "a", '""', 'b,"\n', " "], [None, "", "c"]]
    for _ in range(100):
        count = generator.choice([1, 2, 3, 30])
        chosen = generator.choices(kinds, k=generator.randint(1, 3))
        columns = {f"column{n}": generator.choices(kind, k=count) for n, kind in enumerate(chosen)}
        if not header and len(columns) > 1:  # An unnamed last column of nulls counts as padding.
            columns[f"column{len(columns) - 1}"] = ["z"] * count
        text = pl.DataFrame(columns).write_csv(include_header=header)
        assert read(text, replace=True, **({} if header else {"header": False})) == columns, text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (pd.Series([5, 6]).to_csv(), {"column0": [0, 1], "0": [5, 6]}),
        (pd.DataFrame([[0.5, 1.0]]).to_csv(index=False), {"0": [0.5], "1": [1.0]}),
        (",7\n0,5\n1,6\n", {"column0": [0, 1], "7": [5, 6]}),
        ("k,2024-01-31\na,5\n", {"k": ["a"], "2024-01-31": [5]}),
        ("k,False,True\na,5,6\n", {"k": ["a"], "False": [5], "True": [6]}),
        ("1,1\n2,3\n", {"column0": [1, 2], "column1": [1, 3]}),
        ("2024-01-31\n" * 2, {"column0": [dt.date(2024, 1, 31)] * 2}),
    ],
)
def test_a_first_row_of_numbers_that_leaves_no_doubt(read, text, expected):
    assert read(text) == expected


@pytest.mark.parametrize("text", ["k,1,2\na,3,4\n", "0,1\n5,6\n", "0\n5\n", "0.5,1.5\n2.5,3.5\n"])
def test_numbers_that_may_be_names_need_the_keyword(read, text):
    with pytest.raises(colstash.InvalidArgumentError, match=r"line 1 .*header=True or False"):
        read(text)
    assert list(read(text, header=True)) == text.split()[0].split(",")
    assert len(read(text, header=False)["column0"]) == 2


def test_indented_json_objects_are_rows(read):
    row = json.dumps({"n": 1, "in": {"list": [1, 2], "text": "x" * 99}}, indent=2)
    assert read(row, "rows.json") == {"n": [1], "in": [json.loads(row)["in"]]}
    assert read(f"\n{row}\n{row}\n", "rows.json")["n"] == [1, 1]
    with pytest.raises(colstash.InvalidArgumentError, match="line 4 is not valid JSON"):
        read('{\n"a": 1,\n"b": 2\n"c": 3}', "rows.json")
    with pytest.raises(colstash.InvalidArgumentError, match="line 1 is not valid JSON"):
        read('{"a": \n{"a": 1}\n', "rows.json")


def test_what_earlier_rows_settle_holds_for_later_ones(read):
    assert column(read, "2,5", "1.234") == [2.5, 1234]
    assert column(read, "31/01/2024", "01/02/2024") == [dt.date(2024, 1, 31), dt.date(2024, 2, 1)]


@pytest.mark.parametrize(
    "runs", [("8", "007"), ("2,5", "2.5"), ("2.5", "2,5"), ("31/01/2024", "01/31/2024")]
)
def test_text_that_comes_late_is_an_error_with_a_way_out(read, runs):
    with pytest.raises(colstash.InvalidArgumentError, match=r"'x' begins as .*give schema="):
        column(read, *runs)
    assert column(read, *runs, schema={"x": pa.string(), ...: ...}) == list(runs)


@pytest.mark.parametrize(
    ("text", "advice", "options", "expected"),
    [
        ("a;b\n1;1.234", "decimal='comma'", {"decimal": "comma"}, 1234),
        ("a,b\n1,01/02/2024", "dates='day-first'", {"dates": "day-first"}, dt.date(2024, 2, 1)),
        ('a,b\n1,"5 inch', "quote=''", {"quote": ""}, '"5 inch'),
        ("b,2023,2024\n1,2,3", None, {"header": True}, 1),
        ("Title\nx,b,z\nk,l,m", "skip=", {"skip": 1}, "l"),
    ],
)
def test_a_doubt_names_the_keyword_that_settles_it(read, text, advice, options, expected):
    if advice:
        with pytest.raises(colstash.InvalidArgumentError, match=rf"rows\.csv.*line \d.*{advice}"):
            read(text)
    assert read(text, **options)["b"] == [expected]


@pytest.mark.parametrize(
    ("bad", "cause"), [(b"1,2,3", "has 3 fields"), (b'1,"2"x', "quote"), (b"1,\xe9", "encoding=")]
)
def test_a_bad_line_far_down_is_named(store, tmp_path, monkeypatch, bad, cause):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 100)
    (tmp_path / "rows.csv").write_bytes(b"a,b\n" + b"1,x\n" * 500 + bad + b"\n1,x" * 9)
    with pytest.raises(colstash.InvalidArgumentError, match=f"line 502 .*{cause}"):
        store.cache(tmp_path / "rows.csv").count()


def test_a_row_of_totals_is_kept_with_a_warning(read):
    with pytest.warns(UserWarning, match=r"rows\.csv: line 4 looks like totals"):
        assert read("item,n\na,1\nb,2\nTotal,3\n")["n"] == [1, 2, 3]


def test_json_lines_widen_and_a_bad_one_is_named(read):
    text = '{"n": 1}\n' * 30 + '{"n": 0.5, "late": true}\n'
    assert read(text, "rows.jsonl") == {"n": [1] * 30 + [0.5], "late": [None] * 30 + [True]}
    with pytest.raises(colstash.InvalidArgumentError, match="line 32 is not valid JSON"):
        read(text + "{oops}", "rows.jsonl")
    assert read("[" + ",\n".join(['{"n": 1}'] * 30) + "]", "rows.json") == {"n": [1] * 30}


def test_pyarrow_splits_only_as_the_csv_module_does(tmp_path, monkeypatch, seed):
    def outcome():
        try:
            return read_file(tmp_path / "rows.csv", TextOptions(skip=0, delimiter=",", header=True))
        except UnreadableFileError as error:
            return str(error)

    generator = random.Random(seed)
    usual = ["x", "1", "", '"a,b"', '"""q"', '""', " y "]
    odd = ['"', 'a"b', '"a"b', '"a\nb"', "\ufeff", "\xa0", "\x1a", "p", ",", "\n", "\r", "\\"]
    for _ in range(300):
        cells = generator.choices(usual + odd, [12] * len(usual) + [1] * len(odd), k=10)
        rows = [
            f"{first},{second}\n" for first, second in zip(cells[::2], cells[1::2], strict=True)
        ]
        (tmp_path / "rows.csv").write_bytes("".join(["p,x\n", *rows]).encode())
        quick = outcome()
        with monkeypatch.context() as patch:
            patch.setattr(csv_file, "split_regular", lambda *_: None)
            assert quick == outcome(), rows


def test_the_header_of_one_column_with_no_name_costs_no_row(read):
    assert read(pl.Series(["a", "b"]).to_frame().write_csv()) == {"column0": ["a", "b"]}
