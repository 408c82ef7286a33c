"""Text files in `Store.cache`, which reads them a block at a time. `test_csv` has the layouts."""

import datetime as dt
import random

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
    text = end.join(["Prices;;;", "", "n;price;note;code", *rows, ";;;"])
    assert read(text, encoding=encoding) == {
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


def test_numbers_after_nothing_but_na_get_a_warning(read):
    with pytest.warns(UserWarning, match="'x' is kept as text because of its first rows"):
        assert column(read, "NA", "1") == ["NA", "1"]
    assert column(read, "NA", "1", schema={"x": pa.int64(), ...: ...}) == [None, 1]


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
