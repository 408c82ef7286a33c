"""Saving, loading and jobs."""

import signal
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pytest

import colstash

TABLE = pa.table({"n": np.arange(1000), "text": [f"row {n}" for n in range(1000)]})


def never(*_: object) -> NoReturn:
    pytest.fail("a finished stage was computed again")


def test_a_saved_dataset_loads_in_another_store(store: colstash.Store, tmp_path: Path) -> None:
    directory = tmp_path / "é \udcff" / "flights.stash"
    directory.parent.mkdir()
    store.persist("flights", TABLE).save(directory)
    assert sorted(path.suffix for path in directory.iterdir()) == ["", ".block"]
    with colstash.Store() as other:
        assert pa.table(other.load(directory, name="again")).equals(TABLE)
        assert other.load(str(directory)).name == "flights.stash"
        with pytest.raises(colstash.AlreadyExistsError):
            other.load(directory, name="again")


def test_saving_over_a_loaded_dataset_leaves_it_readable(
    store: colstash.Store, tmp_path: Path
) -> None:
    store.persist("old", TABLE).save(tmp_path / "saved")
    loaded = store.load(tmp_path / "saved")
    store.dataset("new", 2, lambda n: [n]).save(tmp_path / "saved")
    assert loaded.to_arrow().equals(TABLE)
    assert store.load(tmp_path / "saved", replace=True).count() == 2


def test_a_directory_of_other_files_is_refused(store: colstash.Store, tmp_path: Path) -> None:
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(colstash.AlreadyExistsError):
        store.persist("d", TABLE).save(tmp_path)
    assert (tmp_path / "thesis.tex").read_text() == "mine"
    with pytest.raises(colstash.NotFoundError, match="absent"):
        store.load(tmp_path / "absent")


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda path: path.write_bytes(path.read_bytes()[:-1]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"row", b"cow")),
    ],
    ids=["missing", "cut", "altered"],
)
def test_a_damaged_file_is_named(
    store: colstash.Store, tmp_path: Path, damage: Callable[[Path], object]
) -> None:
    store.persist("d", TABLE).save(tmp_path / "saved")
    [block] = (tmp_path / "saved").glob("*.block")
    damage(block)
    with pytest.raises(colstash.CorruptError, match=block.name):
        store.load(tmp_path / "saved").to_arrow()


def test_success_removes_the_checkpoints_and_keeps_the_data(
    store: colstash.Store, tmp_path: Path
) -> None:
    with store.job(tmp_path / "checkpoints", "../job") as job:
        words = job.stage("../../words", lambda: TABLE)
        empty = job.stage("empty", list)
        job.wait()
        assert list(Path(job.directory).rglob("*.block"))
    assert not list((tmp_path / "checkpoints").iterdir())
    assert words.to_arrow().equals(TABLE)
    assert empty.count() == 0


def fail_after_staging(store: colstash.Store, directory: Path, **options: Any) -> None:
    failure = RuntimeError("23rd hour")

    def run() -> None:
        with store.job(directory, "job") as job:
            job.stage("words", lambda: TABLE, **options)
            raise failure

    with pytest.raises(RuntimeError) as raised:
        run()
    assert raised.value is failure


def test_a_failed_job_resumes_from_its_stages(store: colstash.Store, tmp_path: Path) -> None:
    fail_after_staging(store, tmp_path, version=1)
    with store.job(tmp_path, "another") as other:
        assert other.stage("words", lambda: [1]).count() == 1
    with store.job(tmp_path, "job") as job:
        words = job.stage("words", never, version=1)
    assert words.to_arrow().equals(TABLE)


def test_another_version_is_computed_again(store: colstash.Store, tmp_path: Path) -> None:
    fail_after_staging(store, tmp_path, version=1)
    with store.job(tmp_path, "job") as job:
        assert job.stage("words", lambda: [1], version=2).count() == 1


def test_a_running_job_is_not_started_twice(store: colstash.Store, tmp_path: Path) -> None:
    with store.job(tmp_path, "job"), pytest.raises(colstash.AlreadyExistsError, match="job"):
        colstash.Store().job(tmp_path, "job")


def noise(seed: int, rows: int) -> pa.Table:
    return pa.table({"n": np.random.default_rng(seed).integers(2**62, size=rows)})


@pytest.mark.parametrize(
    ("limits", "rows"),
    [({"memory_limit": "8MiB", "disk_limit": 1}, 200_000), ({"memory_limit": "32MiB"}, 2_000_000)],
    ids=["no room", "too large"],
)
def test_success_copies_no_large_stage_and_its_files_go_with_it(
    tmp_path: Path, limits: dict[str, Any], rows: int
) -> None:
    checkpoints = tmp_path / "checkpoints"
    with colstash.Store(**limits, threads=1) as store:
        with store.job(checkpoints, "job") as job:
            first = job.stage("first", lambda seed: noise(seed, rows), over=range(7))
            second = job.stage("second", lambda part: part, over=first)
            job.wait()
            spilled = store.stats()["disk_used"]
        assert store.stats()["disk_used"] == spilled
        assert first.scan(partitions=[0]).to_arrow().equals(noise(0, rows))
        first.unpersist()
        assert [path.name for path in checkpoints.glob("job/*")] == ["second.stage"]

        with colstash.Store() as other, other.job(checkpoints, "job") as again:
            assert again.stage("second", lambda part: [part], partitions=7).count() == 7
        assert second.scan(partitions=[1]).to_arrow().equals(noise(1, rows))
    assert not list(checkpoints.iterdir())


def test_a_small_job_that_was_resumed_needs_its_directory_no_longer(
    store: colstash.Store, tmp_path: Path
) -> None:
    fail_after_staging(store, tmp_path / "checkpoints", version=1)
    with store.job(tmp_path / "checkpoints", "job") as job:
        words = job.stage("words", never, version=1)
    (tmp_path / "checkpoints").rmdir()
    assert words.to_arrow().equals(TABLE)


HELD_AFTER_SUCCESS = """
    import os, signal, sys, colstash

    with colstash.Store(disk_limit=1).job("checkpoints", "yesterday") as job:
        held = job.stage("held", lambda: range(1000))
    assert os.listdir(job.directory) == ["held.stage"]
    if sys.argv[1] == "die":
        os.kill(os.getpid(), signal.SIGKILL)
"""


def test_files_that_stay_after_success_go_at_exit_or_with_the_next_job(
    run_python: Any, store: colstash.Store, tmp_path: Path
) -> None:
    assert run_python(HELD_AFTER_SUCCESS, "live").stderr == ""
    assert not list((tmp_path / "checkpoints").iterdir())

    assert run_python(HELD_AFTER_SUCCESS, "die").returncode == -signal.SIGKILL
    assert list((tmp_path / "checkpoints").rglob("*.block"))
    store.job(tmp_path / "checkpoints", "today").succeed()
    assert not list((tmp_path / "checkpoints").iterdir())


def test_a_job_that_keeps_its_checkpoints_removes_them_only_when_told(
    store: colstash.Store, tmp_path: Path
) -> None:
    with store.job(tmp_path / "checkpoints", "job", keep=True) as job:
        job.stage("words", lambda: TABLE, version=1)
    with store.job(tmp_path / "checkpoints", "job", keep=True) as job:
        assert job.stage("words", never, version=1).to_arrow().equals(TABLE)
        job.succeed()
    assert not list((tmp_path / "checkpoints").iterdir())


KILLED_JOB = """
    import os, signal, sys, colstash

    def part(partition):
        print(partition, flush=True)
        if partition == 3 and sys.argv[1] == "die":
            job.wait()
            os.kill(os.getpid(), signal.SIGKILL)
        return [{"n": partition * base.count()}]

    def first():
        print("base", flush=True)
        return range(10)

    with colstash.Store(threads=1).job("checkpoints", "backfill") as job:
        base = job.stage("base", first)
        print("sum", job.stage("parts", part, partitions=6).sum("n"))
"""


def test_a_killed_job_keeps_the_partitions_that_it_finished(
    run_python: Any, tmp_path: Path
) -> None:
    killed = run_python(KILLED_JOB, "die")
    assert (killed.returncode, killed.stdout.split()) == (-signal.SIGKILL, ["base", *"0123"])
    resumed = run_python(KILLED_JOB, "live")
    assert (resumed.stderr, resumed.stdout.split()) == ("", [*"345", "sum", "150"])
    assert not list((tmp_path / "checkpoints").iterdir())


def test_a_stage_of_rows_widens_its_types_however_late(
    store: colstash.Store, tmp_path: Path
) -> None:
    def rows() -> Iterator[dict[str, object]]:
        yield from ({"n": 1, "text": "x" * 10_000} for _ in range(3000))  # Past what is sampled.
        yield {"n": 0.5, "late": True}

    with store.job(tmp_path, "widening") as job:
        stage = job.stage("rows", rows)
        assert (stage.sum("n"), stage.count([("late", "is_not_null")])) == (3000.5, 1)
        assert store.names() == [stage.name]
