"""Keeps every thread on one core, so that no contender gains by its threads."""

import os
import time
from collections.abc import Set
from contextlib import suppress

from bench.peers.answers import UnfairError

ALL_CORES = frozenset(os.sched_getaffinity(0))
SETTLING_SECONDS = 0.05


def keep_to_one_core() -> None:
    """Threads that start later inherit this."""
    _keep_to({max(ALL_CORES)})
    # A thread that was being started just then has its parent's old cores, and was not listed.
    time.sleep(SETTLING_SECONDS)
    _keep_to({max(ALL_CORES)})


def allow_all_cores() -> None:
    _keep_to(ALL_CORES)


def check_one_core() -> None:
    """A library may give its own threads other cores."""
    cores: set[int] = set()
    for thread in _threads():
        with suppress(ProcessLookupError):
            cores |= os.sched_getaffinity(thread)
    if len(cores) > 1:
        raise UnfairError(f"the process has threads on {len(cores)} cores")


def _keep_to(cores: Set[int]) -> None:
    for thread in _threads():
        with suppress(ProcessLookupError):  # It has ended since.
            os.sched_setaffinity(thread, cores)


def _threads() -> list[int]:
    return [int(name) for name in os.listdir("/proc/self/task")]
