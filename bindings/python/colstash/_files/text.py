"""Reading the CSV or JSON files of one dataset."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO

import pyarrow as pa

from colstash._files.csv_file import CsvFile
from colstash._files.file import File, with_keywords
from colstash._files.json_file import JsonFile
from colstash._files.reading import EmptyFileError, TextOptions, no_rows


class TextReader:
    """Types each file by itself, but for columns in which it has only words such as NA."""

    files: Sequence[File] = ()  # Those of CSV, in the dataset's order.

    def __init__(self, options: TextOptions, declared: pa.Schema | None) -> None:
        self._options = options
        self._declared = declared
        self._is_typed: dict[str, bool] = {}

    def read(self, file: File, format: str) -> Iterator[pa.RecordBatch]:
        doubts: list[str] = []
        with file.unpacked() as stream, suppress(EmptyFileError):
            if format == "json":
                json = JsonFile(stream, self._options)
                yield from json.batches()
                doubts = json.notes
            else:
                csv = self._open_csv(stream)
                csv.types.typed_elsewhere = self._typed_among
                for table in csv.tables():
                    yield from table.combine_chunks().to_batches() or [no_rows(table.schema)]
                doubts = [*csv.types.doubts, *csv.doubts()]
        for doubt in doubts:
            warnings.warn(f"{file.path}: {with_keywords(doubt)}", stacklevel=1)

    def _open_csv(self, stream: IO[bytes]) -> CsvFile:
        return CsvFile(stream, self._options, self._declared, is_strict=True)

    def _typed_among(self, names: set[str]) -> set[str]:
        """The columns whose first real values, in any file, are not text."""
        if not names <= self._is_typed.keys():
            found: dict[str, bool] = {}
            for settled in self._survey():
                found = settled | found
                if names <= found.keys():
                    break
            self._is_typed |= dict.fromkeys(names, False) | found
        return {name for name in names if self._is_typed[name]}

    def _survey(self) -> Iterator[dict[str, bool]]:
        for file in self.files:
            with file.unchanged(), file.unpacked() as stream, suppress(EmptyFileError):
                csv = self._open_csv(stream)
                for _ in csv.tables():
                    file.check()  # The caller may stop here.
                    yield csv.types.settled()
