"""A process that has loaded a dataset keeps it, whatever other processes do to its directory."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import colstash

READER = """
import sys, colstash

store = colstash.Store()
loaded = store.load(sys.argv[1], level="disk_only")
print("loaded", flush=True)
for _ in sys.stdin:
    print(loaded.sum("n"), flush=True)
"""


@contextmanager
def reader_of(directory: Path) -> Iterator["subprocess.Popen[str]"]:
    command = [sys.executable, "-c", READER, str(directory)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as reader:
        assert reader.stdout
        assert reader.stdout.readline() == "loaded\n"
        yield reader


def sum_in(reader: "subprocess.Popen[str]") -> int:
    assert reader.stdin
    assert reader.stdout
    print(file=reader.stdin, flush=True)
    return int(reader.stdout.readline())


def save(store: colstash.Store, number: int, directory: Path) -> None:
    store.persist("numbers", {"n": [number]}, replace=True).save(directory)


def suffixes(directory: Path) -> list[str]:
    return sorted(path.suffix for path in directory.iterdir())


def test_a_reader_survives_saves_and_its_files_go_when_it_exits(
    store: colstash.Store, tmp_path: Path
) -> None:
    saved = tmp_path / "saved"
    save(store, 1, saved)
    with reader_of(saved) as reader:
        for number in (2, 1, 3):
            save(store, number, saved)
            assert sum_in(reader) == 1
    assert suffixes(saved) == ["", ".block"]
    assert store.load(saved).sum("n") == 3


def test_the_files_of_a_killed_reader_go_with_the_next_save(
    store: colstash.Store, tmp_path: Path
) -> None:
    saved = tmp_path / "saved"
    save(store, 1, saved)
    with reader_of(saved) as reader:
        save(store, 2, saved)
        reader.kill()
    assert suffixes(saved).count(".block") == 2
    save(store, 3, saved)
    assert suffixes(saved) == ["", ".block"]


def test_a_reader_of_a_stage_survives_the_success_of_its_job(
    store: colstash.Store, tmp_path: Path
) -> None:
    root = tmp_path / "checkpoints"
    job = store.job(root, "job")
    job.stage("parts", lambda part: [{"n": part}], partitions=4)
    job.wait()
    with reader_of(root / "job" / "parts.stage") as reader:
        job.succeed()
        assert sum_in(reader) == 6
    assert list(root.iterdir()) == []
