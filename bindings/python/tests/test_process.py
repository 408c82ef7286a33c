"""Signals, forks, terminals and exit, each in an interpreter of its own."""

import re
from pathlib import Path
from typing import Any

import pytest


def test_ctrl_c_stops_long_calls_and_leaves_nothing(run_python: Any) -> None:
    result = run_python("""
        import itertools, os, signal, threading, time, colstash, pyarrow as pa

        def interrupted(call):
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
            try:
                call()
            except KeyboardInterrupt:
                print("stopped", store.stats()["pins"])
            except OSError as error:  # Arrow's stream interface carries only text.
                print(error, store.stats()["pins"])

        def slow(partition):
            time.sleep(0.01)
            return [partition]

        signal.signal(signal.SIGINT, signal.default_int_handler)
        store = colstash.Store(threads=2)
        schema = {"value": pa.int64()}
        batch = pa.record_batch({"text": [str(n % 977) for n in range(100_000)]})
        # No Python code runs while this is read, and the timer needs the GIL to fire.
        interrupted(lambda: store.persist("table", pa.Table.from_batches([batch] * 100_000)))
        interrupted(lambda: store.persist("endless", itertools.repeat(batch)))
        print(store.names(), store.stats()["memory_used"])
        interrupted(store.dataset("counted", 100_000, slow).count)
        interrupted(store.dataset("read", 100_000, slow).to_arrow)
        interrupted(lambda: pa.table(store.dataset("pulled", 100_000, slow, schema=schema)))
    """)
    assert result.stderr == ""
    assert result.stdout.splitlines() == [
        *["stopped 0"] * 2,
        "[] 0",
        *["stopped 0"] * 2,
        "KeyboardInterrupt 0",
    ]


def test_a_stage_is_saved_when_no_thread_can_start(run_python: Any) -> None:
    result = run_python("""
        import glob, os, resource, colstash, pyarrow as pa

        table = pa.table({"a": [1, 2, 3]})
        with colstash.Store("64MiB", threads=2) as store:
            store.persist("warm", table)
            job = store.job("checkpoints", "job")
            with open("/proc/self/statm") as sizes:
                mapped = int(sizes.read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
            limits = resource.getrlimit(resource.RLIMIT_AS)
            resource.setrlimit(resource.RLIMIT_AS, (mapped + (6 << 20), limits[1]))  # no stack fits
            stage = job.stage("stage", lambda: table)
            resource.setrlimit(resource.RLIMIT_AS, limits)
            job.close()
            print(stage.count(), len(glob.glob("checkpoints/job/*/manifest")))
    """)
    assert result.stdout == "3 1\n", result.stderr


def test_a_forked_child_cannot_use_the_store_and_leaves_its_parents_files(run_python: Any) -> None:
    result = run_python("""
        import os, sys, warnings, colstash

        warnings.simplefilter("ignore", DeprecationWarning)
        store = colstash.Store(spill_dir="spill")
        dataset = store.persist("d", range(1000), level="disk_only")
        job = store.job("checkpoints", "job")
        job.stage("stage", lambda: [1])
        job.wait()
        if os.fork() == 0:
            for call in (store.names, store.stats, job.wait):
                try:
                    call()
                except colstash.ClosedError:
                    print("refused")
            print(dataset.sum("value"))
            dataset.unpersist()
            print(colstash.Store().dataset("own", 4, lambda n: [n]).sum("value"))
            sys.exit()
        print(os.wait()[1], dataset.sum("value"), any(os.scandir(job.directory)))
    """)
    assert result.stderr == ""
    assert result.stdout.splitlines() == ["refused"] * 3 + ["499500", "6", "0 499500 True"]


@pytest.mark.parametrize(
    "busy",
    [
        "reader = pa.RecordBatchReader.from_stream(lazy); reader.read_next_batch()",
        "forever(lazy.count)",
        "forever(lambda: store.persist('endless', itertools.repeat(batch)))",
        "forever(lambda: [pa.table(spilled) for _ in itertools.count()])",
    ],
    ids=["open stream", "computing", "persisting", "reading"],
)
def test_exit_is_clean_whatever_is_going_on(run_python: Any, tmp_path: Path, busy: str) -> None:
    result = run_python(f"""
        import contextlib, itertools, threading, time, colstash, pyarrow as pa

        def forever(call):
            def run():
                with contextlib.suppress(Exception):
                    call()
            threading.Thread(target=run, daemon=True).start()
            time.sleep(0.1)

        store = colstash.Store(spill_dir="spill", threads=3)
        batch = pa.record_batch({{"n": range(50_000)}})
        spilled = store.persist("spilled", batch, level="disk_only")
        schema = {{"value": pa.int64()}}
        lazy = store.dataset("lazy", 100_000, lambda n: [sum(range(50_000))], schema=schema)
        {busy}
    """)
    assert (result.returncode, result.stderr) == (0, "")
    assert not list((tmp_path / "spill").iterdir())


def test_progress_is_shown_on_a_terminal_only(run_python: Any) -> None:
    result = run_python("""
        import os, sys, time, colstash, pyarrow as pa

        def slowly():
            for _ in range(8):
                time.sleep(0.1)
                yield pa.record_batch({"n": pa.repeat(1, 70_000)})

        store = colstash.Store()
        store.persist("piped", slowly())
        screen, terminal = os.openpty()
        sys.stderr = open(terminal, "w")
        store.persist("shown", slowly())
        print("end", file=sys.stderr, flush=True)
        text = b""
        while b"end" not in text:
            text += os.read(screen, 4096)
        print(ascii(text))
    """)
    assert result.stderr == ""
    assert re.search(r"'shown': [\d,]+ rows.*\\r\\x1b\[Kend", result.stdout)
