"""Room for pyarrow to recurse through an expression, on whatever thread an engine calls from."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

_ROOMY_STACK = 512 << 20
_stack_size_locks: dict[int, threading.Lock] = {}  # By process, since a fork may catch one held.


def on_roomy_stack(function: Callable[[], Result]) -> Result:
    with ThreadPoolExecutor(1) as pool:
        with _stack_size_locks.setdefault(os.getpid(), threading.Lock()):
            usual = threading.stack_size(_ROOMY_STACK)
            try:
                result = pool.submit(function)
            except RuntimeError:  # No thread can be started.
                return function()
            finally:
                threading.stack_size(usual)
        return result.result()
