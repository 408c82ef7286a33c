"""exchange.py OWN [OTHER]: saves a table as OWN, and checks that both load as that table."""

import os
import platform
import sys
from pathlib import Path

import pyarrow as pa

import colstash

ROWS = range(20_000)
table = pa.table(
    {
        "id": [f"id-{n}" for n in ROWS],
        "age": [None if n % 7 == 0 else n * n % 90 - 10 for n in ROWS],
        "price": [n * 37 % 10_000 / 100 for n in ROWS],
        "tags": [["é"] * (n % 3) for n in ROWS],
    }
)

with colstash.Store() as store:
    people = store.persist("people", table)
    people.save(sys.argv[1])
    for path in sys.argv[1:]:
        assert pa.table(store.load(path, name=path)).to_pylist() == table.to_pylist(), path
    jars = list((Path(colstash.__file__).parent / "spark" / "jars").glob("*.jar"))
    libc = os.confstr("CS_GNU_LIBC_VERSION")
    print(f"{people.count()} rows and {len(jars)} jars on {platform.machine()} with {libc}")
