"""`python -m colstash bench`."""

import bz2
import gzip
import json
import math
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import colstash
from colstash.__main__ import main
from colstash._bench.files import read_file
from colstash._files.reading import TextOptions

TABLE = pa.table({"n": [1, 2**53 + 1], "x": [math.nan, 0.5], "day": ["2024-01-01", "soon"]})
CSV = b"n,x,day\n1,nan,2024-01-01\n9007199254740993,0.5,soon\n"
JSON_LINES = "".join(json.dumps(row) + "\n" for row in TABLE.to_pylist())


def write_arrow(path: Path, open_writer: Any) -> None:
    with open_writer(path, TABLE.schema) as writer:
        writer.write(TABLE)


def write_zip(path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("table.csv", CSV)


WRITERS = {
    "t.parquet": lambda path: pq.write_table(TABLE, path),
    "parquet.csv": lambda path: pq.write_table(TABLE, path),
    "t.arrow": lambda path: write_arrow(path, pa.ipc.new_file),
    "t.arrows": lambda path: write_arrow(path, pa.ipc.new_stream),
    "t.CSV": lambda path: path.write_bytes(CSV),
    "t.csv.gz": lambda path: path.write_bytes(gzip.compress(CSV)),
    "t.csv.bz2": lambda path: path.write_bytes(bz2.compress(CSV, compresslevel=1)),
    "t.csv.zst": lambda path: path.write_bytes(pa.compress(CSV, "zstd")),
    "t.zip": write_zip,
    "t.jsonl": lambda path: path.write_text(JSON_LINES, "utf-8-sig"),
    "lines.txt": lambda path: path.write_text(JSON_LINES),
    "t.json": lambda path: path.write_text(json.dumps(TABLE.to_pylist(), indent=1)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_is_persisted_checked_and_saved(
    store: colstash.Store, tmp_path: Path, capsys: pytest.CaptureFixture[str], name: str
) -> None:
    WRITERS[name](tmp_path / name)
    assert main(["bench", str(tmp_path / name), "--json", "--save", str(tmp_path / "saved")]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["rows"], report["equal"]) == (2, True)
    assert repr(store.load(tmp_path / "saved").to_arrow().to_pylist()) == repr(TABLE.to_pylist())


def test_the_report_has_the_keys_in_the_manual(
    repository: Path, tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    (tmp_path / "t.csv").write_bytes(CSV)
    assert main(["bench", str(tmp_path / "t.csv"), "--json", "--save", str(tmp_path / "to")]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["version"], report["format"]) == (1, "csv")
    _, _, section = (repository / "docs" / "python.md").read_text().partition("### JSON report")
    keys = [*report, *report["csv"], *report["seconds"], *report["columns"][0]]
    assert [key for key in keys if f"`{key}`" not in section] == []


def test_json_numbers_that_are_rounded_are_pointed_out(
    tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    (tmp_path / "t.jsonl").write_text("[0.30000000000000004, 1.50]\n[12345678901234567.89]\n")
    assert main(["bench", str(tmp_path / "t.jsonl"), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["rows"] == 2
    assert report["notes"] == ["numbers such as '12345678901234567.89' are rounded to doubles"]


def test_a_real_csv_file_reads_as_duckdb_alone_reads_it(
    store: colstash.Store, data: Path, tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    path = str(data / "files" / "birdstrikes.csv")
    assert main(["bench", path, "--save", str(tmp_path / "saved")]) == 0
    output = capsys.readouterr().out
    assert "Delimiter ',', encoding utf-8, header on line 1, skipped lines: none" in output
    assert "reads back equal" in output
    expected = pa.table(duckdb.read_csv(path, sample_size=-1))
    assert store.load(tmp_path / "saved").to_arrow().equals(expected)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing\n.csv", None, "No such file"),
        (".", None, "Is a directory"),
        ("empty.csv", b"", "empty"),
        ("cut.parquet", b"PAR1 and no more", "Parquet"),
        ("cut.arrow", b"ARROW1", "small"),
        ("cut.csv.gz", gzip.compress(CSV)[:-9], "ended"),
        ("bad.jsonl", b'{"a": 1}\n{"a": \n', "line 2"),
        ("bad.json", b'[\n{"a": 1},\n{"a": }\n]', "line 3"),
        pytest.param("deep.json", b"[" * 100_000, "recursion", id="deep.json"),
        ("huge.jsonl", b'{"a": 1.0}\n{"a": 1e400}\n', "line 2 is not one JSON value: '1e400'"),
        ("old.xls", b"\xd0\xcf\x11\xe0" + bytes(8), "save the sheet as CSV"),
        ("twice.jsonl", b'{"a": 1, "a": 2}\n', "'a' is repeated"),
        ("mixed.jsonl", b'{"a": 1}\n{"a": "x"}\n', "line 2: column 'a'"),
        ("mixed.json", b'[{"a": 1}, {"a": 2}, {"a": []}]', "element 3: column 'a'"),
        pytest.param(
            "late.jsonl",
            b'{"a": 9007199254740993}\n\n' + b'{"a": 1}\n' * 500 + b'{"a": 0.5}\n' * 9,
            "line 503: column 'a'",
            id="late.jsonl",
        ),
    ],
)
def test_an_unreadable_file_gets_one_line_and_status_1(
    tmp_path: Path, capsys: pytest.CaptureFixture[str], name: str, content: bytes | None, cause: str
) -> None:
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert main(["bench", str(tmp_path / name)]) == 1
    output = capsys.readouterr()
    [line] = output.err.splitlines()
    assert cause in line.removeprefix(f"colstash: cannot read {tmp_path / name}")
    assert output.out == ""


def test_a_table_that_comes_back_changed_fails_the_run(
    tmp_path: Path, capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    pq.write_table(TABLE, tmp_path / "t.parquet")
    monkeypatch.setattr(colstash.Dataset, "to_arrow", lambda _: TABLE.take([1, 0]))
    assert main(["bench", str(tmp_path / "t.parquet")]) == 1
    assert "column 'n' differs" in capsys.readouterr().err


@pytest.mark.parametrize(
    "arguments", [[], ["bench"], ["bench", "x", "--encoding", "klingon"], ["bench", "x", "--js"]]
)
def test_bad_usage_has_status_2(arguments: list[str]) -> None:
    with pytest.raises(SystemExit) as raised:
        main(arguments)
    assert raised.value.code == 2


def test_it_reads_a_pipe_and_escapes_what_it_prints() -> None:
    command = [sys.executable, "-m", "colstash", "bench", "/dev/stdin"]
    result = subprocess.run(command, input=b"\x1b[2Jname,n\nx,1\n", capture_output=True, check=True)
    assert b"\\x1b[2Jname" in result.stdout
    assert b"\x1b" not in result.stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("text", ['{ "a": 1 }\n{ "a": 2 }\n', '[\n {\n  "a": 1\n },\n {"a": 2}\n]'])
def test_spaced_json_is_told_from_its_contents(tmp_path: Path, text: str, encoding: str) -> None:
    path = tmp_path / "export"
    path.write_text(text, encoding)
    assert read_file(path, TextOptions()).table.to_pydict() == {"a": [1, 2]}
