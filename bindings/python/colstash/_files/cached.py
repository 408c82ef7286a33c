"""Files as the partitions of a computed dataset."""

import hashlib
import os
import pickle
import re
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from itertools import pairwise, takewhile
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa

from colstash import _native
from colstash._arguments import check_path, check_text
from colstash._capsules import read_schema
from colstash._conversion import convert_batch, is_partial
from colstash._errors import InvalidArgumentError, TypeMismatchError
from colstash._files import formats, fragments, parts
from colstash._files.directory_keys import keys_of, with_keys
from colstash._files.file import File
from colstash._files.listing import Listing, list_files, whole_name
from colstash._files.parts import Contents
from colstash._files.reading import TextOptions, no_rows
from colstash._files.text import TextReader
from colstash._libraries import is_of
from colstash._widening import CommonSchema, has_same_fields

_GIVE_TYPE = "give that column's type, as in schema={'zip': pa.string(), ...: ...}"


class CachedFiles:
    """A compute function. Making it lists the files, and reads their footers but no rows."""

    name: str  # For a dataset that is given none.
    is_unnamed = False  # Whether its dataset was given none.
    request: object  # Equal for two calls that ask for the same,
    stamps: list[tuple[str, object]]  # and so is this, unless a file has come, gone or changed.
    schema: pa.Schema | None  # What to declare: it may be partial.

    def __init__(self, source: Any, options: TextOptions, declared: pa.Schema | None) -> None:
        self._keys = pa.table({})
        self._is_listed = not isinstance(source, str | bytes | os.PathLike)
        self._is_comparable = True
        self._text_types = CommonSchema()
        self._declared = set(declared.names if declared else ())
        if is_of("pyarrow", ("Dataset",), source):
            contents, found = self._take_dataset(source), source.schema
        else:
            contents = self._take_paths(source, options, declared)
            is_known = declared is None or is_partial(declared)
            found = self._common_schema(contents, declared) if is_known else None
        if options != TextOptions() and not any(c.format in parts.TEXT_FORMATS for c in contents):
            raise InvalidArgumentError(
                "encoding, delimiter, quote, skip, header, decimal and dates are only for paths "
                "of text files; a pyarrow dataset has its own options in its format"
            )
        self.request = self.request, repr(options), declared and declared.serialize().to_pybytes()
        self.stamps = [(each.file.path, each.file.stamp) for each in contents if each.file]
        self.schema = found if declared is None else declared
        if found is not None and declared is not None and is_partial(declared):
            self.schema = convert_batch(no_rows(found), declared).schema
        self._parts = [
            (number, each, part) for number, each in enumerate(contents) for part in each.parts
        ]

    @property
    def partitions(self) -> int:
        return len(self._parts)

    @property
    def rows(self) -> list[int]:
        """Those of each partition; or an empty list, unless all are known."""
        known = [part.rows for _, _, part in self._parts if part.rows is not None]
        return known if len(known) == self.partitions else []

    def outdates(self, earlier: "CachedFiles") -> bool:
        """Whether it is a later state of that source, as a list with more files may be."""
        if self.request == earlier.request:
            return self.stamps != earlier.stamps
        is_related = not dict(self.stamps).keys().isdisjoint(dict(earlier.stamps))
        has_news = not earlier._is_comparable or not {*self.stamps} <= {*earlier.stamps}
        return self._is_listed and earlier._is_listed and is_related and has_news

    def __call__(self, partition: int) -> Iterator[pa.RecordBatch]:
        """The store publishes a block only once this has ended, and so after the last check."""
        number, contents, part = self._parts[partition]
        file = contents.file
        with nullcontext() if file is None else file.unchanged():
            for batch in part.read():
                keyed = with_keys(batch, self._keys, number)
                if file is not None and contents.format in parts.TEXT_FORMATS:
                    self._check_fits(keyed, file)
                yield keyed

    def _check_fits(self, batch: pa.RecordBatch, file: File) -> None:
        """The store would check too, but cannot name the file."""
        try:
            self._text_types.add(batch.drop_columns([*self._declared & {*batch.schema.names}]))
        except TypeMismatchError as error:
            raise TypeMismatchError(
                f"{file.path!r} does not fit the rows read before: {error}; {_GIVE_TYPE}"
            ) from None

    def _take_dataset(self, dataset: Any) -> list[Contents]:
        found = list(fragments.fragments_of(dataset))
        contents = _in_parallel(lambda fragment: parts.of_fragment(fragment, dataset), found)
        self.name = _common_name([each.file.path for each in contents if each.file])
        description = _description(dataset, found)
        self.request, self._is_comparable = description or uuid.uuid4().bytes, bool(description)
        return contents

    def _take_paths(
        self, source: Any, options: TextOptions, declared: pa.Schema | None
    ) -> list[Contents]:
        is_one = not self._is_listed
        names = _check_paths([source] if is_one else source)
        self.name, self.request = _common_name(names), (names, is_one)
        listings = _in_parallel(list_files, names)
        text = TextReader(options, declared)
        contents = _in_parallel(
            lambda found: parts.of_file(File(*found), text),
            [(listing.filesystem, path) for listing in listings for path in listing.paths],
        )
        text.files = [each.file for each in contents if each.format == "csv"]
        paths = [path for listing in listings for path in listing.paths]
        _check_alike(listings, {path: c.format for path, c in zip(paths, contents, strict=True)})
        base = listings[0].base if is_one else ""
        self._keys = keys_of([path.removeprefix(base) for path in paths], declared)
        return contents

    def _common_schema(
        self, contents: list[Contents], declared: pa.Schema | None
    ) -> pa.Schema | None:
        """The one that holds every file, as `persist` would widen to it; None for text."""
        schemas = []
        for number, each in enumerate(contents):
            if each.schema is None:
                return None
            batch = with_keys(no_rows(each.schema), self._keys, number)
            schemas.append((batch if declared is None else convert_batch(batch, declared)).schema)
        if all(has_same_fields(schema, schemas[0]) for schema in schemas):
            return schemas[0]
        common = _native.CommonSchema()
        for number, (each, schema) in enumerate(zip(contents, schemas, strict=True)):
            blank = each.blank_columns()
            try:
                common.add(schema.__arrow_c_schema__(), number, [n in blank for n in schema.names])
            except TypeMismatchError as error:
                raise TypeMismatchError(
                    f"{each.file and each.file.path!r} does not fit the files before it: {error}; "
                    + _GIVE_TYPE
                ) from None
        return read_schema(common.schema())


def _description(dataset: Any, found: list[Any]) -> bytes | None:
    """None, unless its pickle says all. That of CSV leaves out the encoding."""
    if not any(map(fragments.is_csv, found)):
        with suppress(Exception):  # Each kind of fragment and file system has its own error.
            pickled = pickle.dumps((found, dataset.schema, fragments.filter_of(dataset)))
            return hashlib.sha256(pickled).digest()
    return None


def _check_paths(source: object) -> list[str]:
    is_list = isinstance(source, Iterable) and not hasattr(source, "__arrow_c_stream__")
    paths: list[Any] = list(source) if is_list else [source]  # type: ignore[call-overload]
    if not paths:
        raise InvalidArgumentError("cannot cache an empty list of files")
    for path in paths:
        if not isinstance(path, str | bytes | os.PathLike):
            raise InvalidArgumentError(
                f"cannot cache an object of type {type(path).__name__}: give a path, a directory, "
                "a glob, a list of those or a pyarrow dataset; for other sources, use persist"
            )
    decoded = (os.fsdecode(check_path(path, "a file's name")) for path in paths)
    return [check_text(whole_name(path), "a file's name") for path in decoded]


def _common_name(paths: list[str]) -> str:
    """Without any password or options that a URI has."""
    shown = [re.sub(r"(://)(?:[^/]*@)?([^?]*).*", r"\1\2", path) for path in paths]
    levels = zip(*(path.split("/") for path in shown), strict=False)
    shared = takewhile(lambda names: len(set(names)) == 1, levels)
    return "/".join(names[0] for names in shared) or "files"


def _check_alike(listings: list[Listing], found: dict[str, str]) -> None:
    """`found` has formats by path. Any text could pass for CSV, so a listing's needs one suffix."""
    kinds = {path: format.partition("_")[0] for path, format in found.items()}
    if {"csv", "json"} & {*kinds.values()}:
        kinds = {path: kind for path, kind in kinds.items() if kind != "empty"}
    _check_same(kinds)
    for listing in listings:
        texts = (path for path in listing.paths if found[path] == "csv")
        _check_same({path: formats.suffix_of(PurePosixPath(path)) for path in texts})


def _check_same(kinds: dict[str, str]) -> None:
    for (before, kind_before), (path, kind) in pairwise(kinds.items()):
        if kind != kind_before:
            raise InvalidArgumentError(
                f"{before!r} and {path!r} are different kinds of file; "
                "choose one kind with a glob, such as 'data/**/*.parquet'"
            )


def _in_parallel(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    if len(items) < 2:
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(pa.io_thread_count())
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)
