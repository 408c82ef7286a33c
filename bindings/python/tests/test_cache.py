"""`Store.cache`: files as a dataset that is read on first use."""

import errno
import gzip
import os
import pickle
import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.dataset as ds
import pyarrow.fs
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

import colstash

TABLE = pa.table({"n": range(30), "word": [f"w{n % 4}" for n in range(30)]})


@pytest.fixture
def days(tmp_path: Path) -> Path:
    """Three files of ten rows."""
    (tmp_path / "days").mkdir()
    for day in range(3):
        pq.write_table(TABLE.slice(10 * day, 10), tmp_path / "days" / f"{day}.parquet")
    return tmp_path / "days"


def computations(dataset):
    return dataset.stats()["computations"]


@pytest.mark.parametrize(
    "spell",
    [
        lambda days: days,
        lambda days: f"{days}/",
        os.fsencode,
        lambda days: days.as_uri(),
        lambda days: f"{days.as_uri()}/*.parquet",
        lambda days: days / "[0-2].parq???",
        lambda days: days.parent / "**" / "*.parquet",
        lambda days: days.parent / "d*",
        lambda days: sorted(days.glob("*.parquet")),
        lambda days: (days / name for name in ("0.parquet", "[12].*")),
        ds.dataset,
        lambda days: ds.dataset("days", filesystem=_under(days.parent)),
    ],
)
def test_each_way_to_name_files(store, days, spell):
    for litter in ("_SUCCESS", ".0.parquet.crc", "_temporary/3.parquet"):
        (days / litter).parent.mkdir(exist_ok=True)
        (days / litter).write_text("litter")
    rows = store.cache(spell(days))
    assert (len(rows), rows.columns, computations(rows)) == (30, ["n", "word"], 0)
    assert rows.to_arrow() == TABLE


def _under(directory):
    return pa.fs.SubTreeFileSystem(str(directory), pa.fs.LocalFileSystem())


def test_a_name_with_brackets_and_a_path_that_outlasts_its_directory(store, days, monkeypatch):
    (days / "0.parquet").rename(days / "copy[1].parquet")
    monkeypatch.chdir(days)
    monkeypatch.setenv("HOME", str(days))
    sources = ["copy[1].parquet", "~/copy[1].parquet", ds.dataset("copy[1].parquet")]
    cached = [store.cache(source) for source in sources]
    monkeypatch.chdir("/")
    assert all(rows.to_arrow() == TABLE[:10] for rows in cached)


def _write_stream(table, path):
    with gzip.open(path, "wb") as file, pa.ipc.new_stream(file, table.schema) as writer:
        writer.write(table)


def _write_arrow(table, path):
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table, 7)


@pytest.mark.parametrize(
    "write",
    [
        pq.write_table,
        pa.orc.write_table,
        pa.csv.write_csv,
        _write_arrow,
        _write_stream,
        lambda table, path: table.to_pandas().to_json(path, orient="records"),
        lambda table, path: table.to_pandas().to_json(path, orient="records", lines=True),
        lambda table, path: table.to_pandas().to_csv(path, index=False, compression="zip"),
        lambda table, path: table.to_pandas().to_csv(path, index=False, compression="gzip"),
    ],
)
def test_each_format_is_told_from_its_contents(store, tmp_path, write):
    write(TABLE, str(tmp_path / "rows"))
    rows = store.cache(tmp_path / "rows")
    assert computations(rows) == 0
    assert rows.to_arrow() == TABLE


def test_real_tables_come_back_equal(store, data):
    paths = sorted(data.glob("*tables/*.parquet"))
    assert paths
    for path in paths:
        assert store.cache(path).to_arrow() == pq.read_table(path), path


def test_only_the_row_groups_that_are_needed_are_read(store, tmp_path):
    pq.write_table(pa.table({"n": range(300_000)}), tmp_path / "n.parquet", row_group_size=25_000)
    rows = store.cache(tmp_path / "n.parquet")
    assert [block["rows"] for block in rows.blocks()] == [75_000] * 4
    assert "300,000 rows" in rows._repr_html_()
    assert computations(rows) == 1
    assert rows.take([299_999])["n"].to_pylist() == [299_999]
    assert computations(rows) == 2
    assert rows.sum("n") == rows.sum("n") == sum(range(300_000))
    assert computations(rows) == 4


def test_a_long_file_has_a_short_first_partition(store, tmp_path):
    pq.write_table(pa.table({"n": pa.nulls(3_200_000)}), tmp_path / "n", row_group_size=100_000)
    rows = [block["rows"] for block in store.cache(tmp_path / "n").blocks()]
    assert rows == [100_000, *[200_000] * 15, 100_000]


def test_what_is_evicted_is_read_again(tmp_path):
    noise = pa.table({"x": pc.random(3_000_000, initializer=1)})
    pq.write_table(noise, tmp_path / "x.parquet", row_group_size=100_000, use_dictionary=False)
    with colstash.Store("16MiB", spill_dir=tmp_path / "spill", threads=2) as store:
        rows = store.cache(tmp_path / "x.parquet", level="memory_only")
        assert rows.to_arrow() == rows.to_arrow() == noise
        assert computations(rows) > rows.partitions


def _rewrite_in_place(path):
    """To the same size and time of modification."""
    before = path.stat()
    pq.write_table(pa.table({"n": range(120, 130), "word": TABLE["word"][20:]}), path)
    assert path.stat().st_size == before.st_size
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "spell",
    [Path, ds.dataset, lambda days: ds.dataset("days", filesystem=_under(days.parent))],
    ids=["path", "dataset", "another file system"],
)
@pytest.mark.parametrize(
    "change",
    [_rewrite_in_place, Path.unlink, lambda path: path.write_text("no longer Parquet")],
)
def test_a_changed_file_is_not_read(store, days, spell, change):
    rows = store.cache(spell(days))
    change(days / "2.parquet")
    with pytest.raises(colstash.LostError, match=r"2\.parquet' has (changed|been removed) since"):
        rows.to_arrow()
    assert rows.head(20) == TABLE[:20]


def test_rows_that_were_read_outlast_their_files(store, days):
    rows = store.cache(days)
    rows.sum("n")
    shutil.rmtree(days)
    assert rows.to_arrow() == TABLE


def test_a_file_that_changes_while_it_is_read_leaves_no_block(store, days, monkeypatch):
    batches = pq.ParquetFile.iter_batches

    def change_midway(self, *arguments, **options):
        yield from batches(self, *arguments, **options)
        _rewrite_in_place(days / "2.parquet")

    rows = store.cache(days / "2.parquet")
    monkeypatch.setattr(pq.ParquetFile, "iter_batches", change_midway)
    with pytest.raises(colstash.LostError, match="has changed"):
        rows.sum("n")
    assert rows.blocks()[0]["location"] == "absent"


def test_the_same_call_keeps_what_was_read_until_the_files_change(store, days):
    store.cache(days).sum("n")
    assert computations(store.cache(days)) == 3
    assert computations(store.cache(days, replace=True)) == 0
    _rewrite_in_place(days / "2.parquet")
    assert store.cache(days).max("n") == 129
    pq.write_table(TABLE, days / "3.parquet")
    assert len(store.cache(days)) == 60
    assert store.names() == [str(days)]


def test_another_call_never_takes_a_datasets_place(store, days):
    whole = store.cache(days)
    whole.append(TABLE)
    filtered = [store.cache(ds.dataset(days).filter(pc.field("n") < n)) for n in (1, 2, 1)]
    others = [store.cache(days), store.cache(days, schema={"n": pa.int8(), ...: ...})]
    assert [len(rows) for rows in (whole, *filtered, *others)] == [60, 1, 2, 1, 30, 30]
    assert len(store) == 5
    store.persist("days", [1])
    with pytest.raises(colstash.AlreadyExistsError):
        store.cache(days, "days")
    assert len(store.cache(days, "days", replace=True)) == 30


@pytest.mark.parametrize("spell", [Path, ds.dataset, lambda days: sorted(days.iterdir())])
def test_a_growing_source_keeps_only_the_datasets_that_are_held(store, days, spell):
    first = store.cache(spell(days))
    scan = None
    for day in range(3, 8):
        pq.write_table(TABLE[:10], days / f"{day}.parquet")
        assert len(store.cache(spell(days))) == 10 * (day + 1)
        scan = scan or store.cache(spell(days)).scan(["n"])
    assert (len(store), first.to_arrow(), scan.to_arrow().num_rows) == (3, TABLE, 40)
    del first, scan
    newest = store.cache(spell(days))
    assert (store.names(), len(newest)) == ([newest.name], 80)


def test_a_pyarrow_dataset_of_csv_does_not_pile_up(store, tmp_path):
    pa.csv.write_csv(TABLE, tmp_path / "rows.csv")
    for _ in range(3):
        assert store.cache(ds.dataset(tmp_path / "rows.csv", format="csv")).to_arrow() == TABLE
    assert len(store) == 1


def test_another_level_is_another_dataset(store, days):
    first, named = store.cache(days), store.cache(days, "days")
    second = store.cache(days, level="memory_only")
    with pytest.raises(colstash.AlreadyExistsError):
        store.cache(days, "days", level="memory_only")
    assert first.to_arrow() == second.to_arrow() == named.to_arrow() == TABLE
    assert (second.level, store.cache(days).name) == ("memory_only", first.name)
    (days / "2.parquet").unlink()
    assert len(store.cache(days, "days")) == len(store["days"]) == 20


@pytest.mark.parametrize("write", [pq.write_table, pa.csv.write_csv])
def test_a_stage_is_stale_once_its_files_have_changed(tmp_path, days, write):
    for day in range(3):
        (days / f"{day}.parquet").unlink()
        write(TABLE.slice(10 * day, 10), days / str(day))

    def run():
        with colstash.Store() as store:  # Which closes the job, and keeps its checkpoints.
            job = store.job(tmp_path / "job", "most")
            rows = store.cache(days)
            most = job.stage("most", lambda: [rows.max("n")]).max("value")
            return most, computations(rows)

    assert (run(), run()) == ((29, 3), (29, 0))
    write(pa.table({"n": [129]}), days / "2")
    assert run() == (129, 3)


def test_it_can_be_saved_and_pickled(store, days, tmp_path):
    rows = store.cache(days)
    rows.save(tmp_path / "saved")
    assert store.load(tmp_path / "saved").to_arrow() == TABLE
    assert pickle.loads(pickle.dumps(rows)).to_arrow() == TABLE
    with pytest.raises(colstash.InvalidArgumentError, match=r"store\.load"):
        store.cache(tmp_path / "saved")


def test_forked_workers_read_the_files_that_they_need(run_python, days):
    result = run_python("""
        import colstash, multiprocessing, pyarrow.dataset as ds
        store = colstash.Store()
        cached = [store.cache("days"), store.cache(ds.dataset("days"))]
        def total(day):
            return [rows.scan(partitions=[day]).sum("n") for rows in cached]
        total(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(total, range(3)))
    """)
    assert result.stdout == "[[45, 45], [145, 145], [245, 245]]\n", result.stderr


def test_types_widen_to_hold_every_file(store, tmp_path):
    first = {"n": pa.array([1], pa.int8()), "note": pa.array([None], pa.float64())}
    pq.write_table(pa.table(first), tmp_path / "a.parquet")
    pq.write_table(pa.table({"note": ["x"], "n": [0.5], "new": [True]}), tmp_path / "b.parquet")
    rows = store.cache(tmp_path / "*.parquet")
    assert (rows.columns, computations(rows)) == (["n", "note", "new"], 0)
    assert rows.to_arrow().to_pydict() == {"n": [1, 0.5], "note": [None, "x"], "new": [None, True]}

    pq.write_table(pa.table({"n": ["one"]}), tmp_path / "c.parquet")
    with pytest.raises(colstash.TypeMismatchError, match=r"c\.parquet' does not fit.*'n'"):
        store.cache(tmp_path / "*.parquet")
    as_text = store.cache(tmp_path / "*.parquet", schema={"n": pa.string(), ...: ...})
    assert as_text.to_arrow()["n"].to_pylist() == ["1", "0.5", "one"]


def test_a_file_with_no_rows_keeps_its_columns(store, tmp_path):
    pq.ParquetWriter(tmp_path / "none.parquet", TABLE.schema).close()
    (tmp_path / "none.csv").write_text("n,word\n")
    assert store.cache(tmp_path / "none.parquet").to_arrow() == TABLE[:0]
    assert store.cache(tmp_path / "none.csv").to_arrow().to_pydict() == {"n": [], "word": []}


def test_a_frame_returns_with_its_index(store, tmp_path):
    frame = pd.DataFrame({"kind": pd.Categorical(["b", "a"])}, pd.Index([7, 3], name="id"))
    frame.to_parquet(tmp_path / "frame.parquet")
    pd.testing.assert_frame_equal(store.cache(tmp_path / "frame.parquet").to_pandas(), frame)


@pytest.mark.parametrize("name", ["id", "x"])
@pytest.mark.parametrize(
    "write",
    [
        lambda table, path: pq.write_table(table, path, row_group_size=30_000),
        lambda table, path: _write_arrow(table, str(path)),
        _write_stream,
    ],
)
def test_a_named_range_is_a_column(store, tmp_path, write, name):
    labels = [pd.RangeIndex(10, 210_010, 3), pd.RangeIndex(5, 0, -1), pd.Index([9, 2, 4])]
    frames = [pd.DataFrame({"x": range(len(each))}, each.rename(name)) for each in labels]
    for number, frame in enumerate(frames):
        write(pa.Table.from_pandas(frame), tmp_path / f"{number}.rows")
    rows, whole = store.cache(tmp_path / "*.rows"), pd.concat(frames)
    assert rows.columns == store.persist("frame", frames[0]).columns
    pd.testing.assert_frame_equal(rows.to_pandas(), whole)
    pd.testing.assert_frame_equal(
        rows.scan(filter=[("x", "==", 2)]).to_pandas(), whole[whole.x == 2]
    )


def test_a_parquet_file_keeps_a_named_range_that_fits_it(store, tmp_path):
    table = pa.Table.from_pandas(pd.DataFrame({"x": [5, 6]}, pd.RangeIndex(7, 9, name="id")))
    pq.write_table(table, tmp_path / "all", row_group_size=1)
    pq.write_table(table[1:], tmp_path / "some")
    rows = store.persist("rows", pq.ParquetFile(tmp_path / "all"))
    assert rows.to_arrow().to_pydict() == {"x": [5, 6], "id": [7, 8]}
    assert store.cache(tmp_path / "some").to_arrow().to_pydict() == {"x": [6]}


def _lay_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def test_no_glob_reaches_into_a_table_with_a_log(store, tmp_path):
    names = ["t/_delta_log/0.json", "t/a.json", "t/k=1/b.json", "plain/c.json"]
    _lay_out(tmp_path, dict.fromkeys(names, '{"n": 1}'))
    for source in ("t/*.json", "t/**/*.json", "t/k=1", "t/k=1/*.json", "*/a.json", "**/b.json"):
        with pytest.raises(colstash.InvalidArgumentError, match="/t' is a table of Delta Lake"):
            store.cache(tmp_path / source)
    for source in ("*/c.json", "t/a.json", "t/_delta_log/*.json"):
        assert store.cache(tmp_path / source).sum("n") == 1


def test_which_files_a_glob_takes(store, tmp_path):
    _lay_out(tmp_path, {"u/_2024.csv": "n\n1", "u/a.csv": "n\n2", "u/._a.csv": "n\n4"})
    _lay_out(tmp_path, {"u/_SUCCESS": "", "u/notes.txt": "n\n8"})
    assert store.cache(tmp_path / "u/*.csv").sum("n") == 3
    for source in (tmp_path / "u/*", [tmp_path / "u/*"]):
        with pytest.raises(colstash.InvalidArgumentError, match=r"notes\.txt' are different kinds"):
            store.cache(source)
    assert store.cache([tmp_path / "u/*.csv", tmp_path / "u/*.txt"]).sum("n") == 11


def test_a_link_back_does_not_repeat_rows(store, days):
    (days / "again").symlink_to(days)
    for source in (days, days / "**/*.parquet", days / "again"):
        assert store.cache(source).to_arrow() == TABLE


def test_the_keys_of_a_glob(store, tmp_path):
    _lay_out(tmp_path, {"y=2024/k=01/a.csv": "n\n1", "y=2024/k=1/a.csv": "n\n2"})
    expected = {"n": [1, 2], "y": [2024, 2024], "k": ["01", "1"]}
    for glob in ("y=2024/*/*.csv", "y=202*"):
        assert store.cache(tmp_path / glob).to_arrow().to_pydict() == expected


@pytest.mark.parametrize("schema", [None, {"n": pa.int8(), ...: ...}])
@pytest.mark.parametrize(
    ("suffix", "text", "empties"),
    [
        (".csv", "n\n1\n", ["", "\n", '""\n', "\ufeff"]),
        (".jsonl", '{"n": 1}\n', ["", "\n"]),
        ("", '[{"n": 1}]', ["", "[]", "[\n]\n"]),
    ],
)
def test_an_empty_text_file_is_an_empty_partition(store, tmp_path, suffix, text, empties, schema):
    texts = [*empties, text, *empties]
    _lay_out(tmp_path, {f"d/k={n}/a{suffix}": each for n, each in enumerate(texts)})
    rows = store.cache(tmp_path / "d", schema=schema)
    assert rows.to_arrow().to_pydict() == {"n": [1], "k": [len(empties)]}
    assert rows.partitions == len(texts)
    assert len(store.cache(tmp_path / "d" / "k=0")) == 0


@pytest.mark.parametrize("format", ["parquet", "csv", "ipc"])
def test_directories_become_columns(store, tmp_path, format):
    table = pa.table({"n": [1, 2, 3], "year": [2023, 2024, 2024], "_in": ["a/b c", "007", None]})
    root = tmp_path / "run=1"
    ds.write_dataset(
        table, root, format=format, partitioning=["year", "_in"], partitioning_flavor="hive"
    )
    assert store.cache(root).to_arrow().to_pydict() == table.to_pydict()
    globbed = store.cache(root / "*=2024").to_arrow().to_pydict()
    assert globbed == table[1:].to_pydict() | {"run": [1, 1]}
    (root / "year=2023").rename(root / "year=09")
    assert store.cache(root).min("year") == 9
    assert store.cache(root, schema={"year": pa.string(), ...: ...}).min("year") == "09"
    assert store.cache([root]).columns == ["n", "run", "year", "_in"]


def _datasets(directory):
    ds.write_dataset(
        TABLE, directory / "hive", format="parquet", partitioning=["word"], max_rows_per_group=3
    )
    hive = ds.dataset(directory / "hive", partitioning=["word"])
    yield hive
    yield hive.filter((pc.field("word") == "w1") & (pc.field("n") > 8))
    yield hive.filter(pc.field("word") == "none")
    yield hive.replace_schema(pa.schema({"word": pa.string(), "absent": pa.int8()}))
    some = [fragment.subset(row_group_ids=[1]) for fragment in hive.get_fragments()]
    yield ds.FileSystemDataset(some, hive.schema, hive.format, hive.filesystem)
    coded = ds.ParquetFileFormat(dictionary_columns=["word"])
    pq.write_table(TABLE, directory / "all.parquet")
    yield ds.dataset(directory / "all.parquet", format=coded)
    (directory / "a.csv").write_bytes("n|word\n1|é\n".encode("latin-1"))
    latin = pa.csv.ReadOptions(encoding="latin-1")
    text = ds.CsvFileFormat(pa.csv.ParseOptions(delimiter="|"), read_options=latin)
    yield ds.dataset(directory / "a.csv", format=text)
    for name, text in {"k=a/0.csv": "n,x\n0.5,\n", "k=b/0.csv.gz": "n,more\n1,2\n3,4\n"}.items():
        (directory / "text" / name).parent.mkdir(parents=True)
        with pa.output_stream(directory / "text" / name) as file:
            file.write(text.encode())
    for keys in ("hive", ds.HivePartitioning.discover(infer_dictionary=True)):
        texts = ds.dataset(directory / "text", format="csv", partitioning=keys)
        yield texts
        yield texts.filter((pc.field("k") == "b") & (pc.field("n") > 1))
    yield ds.dataset(TABLE)
    yield ds.dataset([ds.dataset(TABLE), hive])


@pytest.mark.parametrize("call", ["cache", "persist"])
def test_a_pyarrow_dataset_gives_what_pyarrow_does(store, tmp_path, call):
    for number, dataset in enumerate(_datasets(tmp_path)):
        rows = getattr(store, call)(source=dataset, name=str(number))
        expected = dataset.to_table()
        assert (len(rows), rows.schema) == (expected.num_rows, expected.schema), number
        assert rows.to_arrow().to_pylist() == expected.to_pylist(), number


@pytest.mark.parametrize("names", [None, ["a"], ["a", "b"]])
def test_a_pyarrow_dataset_keeps_its_encoding(store, tmp_path, names):
    line = ",".join("é" * len(names or "a"))
    (tmp_path / "a.csv").write_bytes(f"title\n{'' if names else 'a'}\n{line}\n".encode())
    for encoding in ("utf8", "latin-1", "cp1251"):
        options = pa.csv.ReadOptions(encoding=encoding, skip_rows=1, column_names=names)
        dataset = ds.dataset(tmp_path / "a.csv", format=ds.CsvFileFormat(read_options=options))
        assert store.cache(dataset).max("a") == "é".encode().decode(encoding)


def test_a_pyarrow_dataset_does_not_lend_an_old_footer(store, days):
    dataset = ds.dataset(days)
    assert dataset.count_rows() == 30
    pq.write_table(TABLE, days / "2.parquet", row_group_size=10)
    assert store.cache(dataset).to_arrow() == pa.concat_tables([TABLE[:20], TABLE])


def test_what_cannot_be_cached_names_the_cause(store, days):
    def refused(kind, match, source, **options):
        with pytest.raises(kind, match=match):
            store.cache(source, **options)

    invalid = colstash.InvalidArgumentError
    refused(colstash.NotFoundError, "no file matches .*nothing", days / "nothing")
    refused(colstash.NotFoundError, r"no file matches .*\*\.csv", days / "*.csv")
    (days / "empty").mkdir()
    refused(colstash.NotFoundError, "no file is in the directory", days / "empty")
    refused(invalid, "empty list", [])
    refused(invalid, "must be a path", "")
    for source in (TABLE, 7, [7], ds.dataset(days).scanner()):
        refused(invalid, "use persist", source)
    refused(invalid, "only for paths of text files", days, skip=1)
    refused(invalid, "header must be one of", days, header=0)
    refused(invalid, "no known text encoding", days, encoding="klingon")
    refused(invalid, "one character", days, delimiter="::")
    os.mkfifo(days / "pipe")
    refused(invalid, "pipe or a device", days / "pipe")
    (days / "README.md").write_text("About these files")
    refused(invalid, r"README\.md' are different kinds of file; .* glob", days)
    (days / "_delta_log").mkdir()
    refused(invalid, "Delta Lake", days)
    (days / "_delta_log").rmdir()
    whole = (days / "0.parquet").read_bytes()
    (days / "cut").write_bytes(whole[:-9])
    refused(colstash.CorruptError, "cannot read .*cut", days / "cut")
    (days / "packed").write_bytes(gzip.compress(whole))
    refused(invalid, "unpack it", days / "packed")
    (days / "blank.parquet").touch()
    refused(invalid, r"blank\.parquet': it is empty", days / "blank.parquet")
    assert store.names() == []


def test_the_systems_error_keeps_its_number(store, tmp_path):
    with pytest.raises(colstash.InputOutputError) as raised:
        store.cache(tmp_path / ("long" * 100))
    assert raised.value.errno == errno.ENAMETOOLONG


def test_a_damaged_page_is_an_error_that_names_its_file(store, tmp_path):
    path = tmp_path / "rows.parquet"
    pq.write_table(TABLE, path, compression="none", write_page_checksum=True)
    path.write_bytes(path.read_bytes().replace(b"w1", b"x1", 1))
    with pytest.raises(colstash.CorruptError, match=r"rows\.parquet.*checksum"):
        store.cache(path).to_arrow()
