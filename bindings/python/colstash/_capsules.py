"""Reading what the extension exports, with pyarrow."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from colstash import _native


@dataclass(slots=True)
class _Exported:
    capsule: object

    def __arrow_c_schema__(self) -> object:
        return self.capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.capsule


def read_schema(capsule: object) -> pa.Schema:
    return pa.schema(_Exported(capsule))


def read_batches(batches: list[tuple[object, int]], schema: pa.Schema) -> pa.Table:
    """Takes each batch from its capsule, by the address of its struct. All must have the schema."""
    imported = [pa.RecordBatch._import_from_c(address, schema) for _, address in batches]
    return pa.Table.from_batches(imported, schema)


class Stream:
    """The batches of a stream capsule. A failure is raised as it first was, not as its text."""

    def __init__(self, capsule: object, failure: _native.Failure) -> None:
        self._reader = pa.RecordBatchReader.from_stream(_Exported(capsule))
        self._failure = failure
        self.schema: pa.Schema = self._reader.schema

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        try:
            yield from self._reader
        except (OSError, pa.ArrowException) as error:
            flattened = error
        else:
            return
        finally:
            self.close()
        self._failure.raise_if_set()
        raise flattened

    def read_all(self) -> pa.Table:
        try:
            return self._reader.read_all()
        except (OSError, pa.ArrowException) as error:
            flattened = error
        finally:
            self.close()
        self._failure.raise_if_set()
        raise flattened

    def close(self) -> None:
        self._reader.close()
