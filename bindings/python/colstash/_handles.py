"""How each process reaches a dataset."""

import os

import pyarrow as pa

from colstash import _native
from colstash._progress import Reporter


class Handles:
    """The extension's dataset for this process, which a worker borrows from the one that has it."""

    def __init__(self, dataset: _native.Dataset | None, reference: bytes | None = None) -> None:
        """A dataset of this process, or what `share` gave another."""
        self._reference = reference
        # By process. A borrowed dataset has a store of its own, which must live as long as it does.
        self._opened: dict[int, tuple[_native.Dataset, _native.Store | None]] = {}
        self._owner = None if dataset is None else os.getpid()
        self._newest: tuple[int, Handles] | None = None  # A snapshot, after its partitions.
        self.fields: dict[str, pa.Field] = {}  # Of a snapshot's columns, once they are settled.
        # That of the last table that was read.
        self.last_schema: tuple[_native.SchemaKey | None, pa.Schema | None] = None, None
        if dataset is not None:
            self._opened[os.getpid()] = dataset, None

    @property
    def is_borrowed(self) -> bool:
        return self._owner != os.getpid()

    def get(self) -> _native.Dataset:
        """Borrows on first use: a pool never reports a task that fails while it is unpickled."""
        process = os.getpid()
        opened = self._opened.get(process) or self._opened.setdefault(process, self._borrow())
        return opened[0]

    def snapshot(self) -> "Handles":
        """One that sees no later append. Scans share it, so that a worker borrows it only once."""
        if self._owner is None or self.is_borrowed:
            return self
        own, _ = self._opened[self._owner]
        newest = self._newest
        if newest is None or newest[0] != own.partitions():
            dataset = own.snapshot()
            self._newest = newest = dataset.partitions(), Handles(dataset)
        return newest[1]

    def share(self, report: Reporter | None) -> bytes:
        return self._reference or self.get().share(report)

    def _borrow(self) -> tuple[_native.Dataset, _native.Store]:
        if self._reference is not None:
            return _native.borrow_shared(self._reference)
        parents, _ = list(self._opened.values())[-1]
        return parents.borrow_inherited()
