"""Whether freed memory is at hand. Touching new pages can take longer than decoding into them."""

import ctypes

import pyarrow as pa

import colstash

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # From glibc's malloc.h.
_libc = ctypes.CDLL(None)


def keep_freed_memory() -> None:
    """colstash and Arrow do so themselves. Vortex uses `malloc`, which gives large results back."""
    _libc.mallopt(M_MMAP_MAX, 0)
    _libc.mallopt(M_TRIM_THRESHOLD, -1)


def give_back_freed_memory() -> None:
    """So that the next result has to touch new pages, as a first one does."""
    colstash.Store(threads=1, progress=False).close()  # Frees what is kept for any store's batches.
    pa.default_memory_pool().release_unused()
    _libc.malloc_trim(0)
