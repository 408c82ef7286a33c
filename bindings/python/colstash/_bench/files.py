"""Reading the whole of a file, of any supported format."""

import shutil
import tempfile
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from colstash._errors import Error
from colstash._files import formats
from colstash._files.csv_file import read_csv
from colstash._files.json_file import read_json
from colstash._files.reading import Reading, TextOptions, UnreadableFileError


def read_file(path: Path, options: TextOptions) -> Reading:
    """Raises UnreadableFileError, whatever the cause."""
    try:
        with tempfile.TemporaryDirectory(prefix="colstash-bench-") as directory:
            plain = _unpack(path, Path(directory))
            with plain.open("rb") as file:
                return _read(
                    file, formats.format_of(_head(plain), formats.suffix_of(path)), options
                )
    except OSError as error:
        raise UnreadableFileError(error.strerror or formats.first_line(error)) from None
    except (*formats.DAMAGE, Error) as error:
        raise UnreadableFileError(formats.first_line(error)) from None


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(formats.HEAD_BYTES)


def _unpack(path: Path, scratch: Path) -> Path:
    """A regular, uncompressed file with the same contents."""

    def copy(source: IO[bytes], name: str) -> Path:
        with source, (scratch / name).open("wb") as target:
            shutil.copyfileobj(source, target)
        return scratch / name

    if not path.is_file():  # A pipe can be read only once.
        path = copy(path.open("rb"), "piped")
    if (unpacker := formats.unpacker_for(_head(path))) is None:
        return path
    with path.open("rb") as packed:
        return copy(unpacker(packed), "unpacked")


def _read(file: IO[bytes], format: str, options: TextOptions) -> Reading:
    if format == "csv":
        return read_csv(file, options)
    if format == "json":
        return read_json(file, options)
    if format == "parquet":
        return Reading(format, pq.ParquetFile(file, page_checksum_verification=True).read())
    table = (pa.ipc.open_file if format == "arrow" else pa.ipc.open_stream)(file).read_all()
    # pyarrow's readers trust the file's buffer sizes, and the C interface does not carry them.
    table.validate()
    return Reading(format, table)
