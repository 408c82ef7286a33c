"""What the objects of libraries hold, for those that are data and not a handle on something."""

import collections
import copyreg
import gc
import os
import random
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from types import FunctionType, GeneratorType, MethodType, ModuleType
from typing import Any, TypeAlias

from colstash._dataset import Dataset
from colstash._fingerprint import files, tables
from colstash._fingerprint.attributes import (
    MISSING,
    about_class,
    class_attribute,
    class_name,
    instance_dict,
    is_a,
    stored_attribute,
    stored_attributes,
)
from colstash._fingerprint.digests import Raw, is_scalar
from colstash._fingerprint.functions import closure
from colstash._fingerprint.ownership import Ownership

Reader: TypeAlias = Callable[[Any], Iterable[object]]


def _stored(*names: str) -> Reader:
    return lambda value: [stored_attribute(value, name) for name in names]


def _public(value: object) -> Iterator[object]:
    attributes = stored_attributes(value)
    yield {name: attributes[name] for name in sorted(attributes) if not name.startswith("_")}


def _everything(value: object) -> Iterator[object]:
    yield dict(sorted(stored_attributes(value).items()))


def _pickled(value: Any) -> Iterator[object]:
    reducer = copyreg.dispatch_table.get(type(value))
    try:
        recipe = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:  # Each library has its own error for a handle.
        return
    if isinstance(recipe, str):
        yield recipe
    else:
        yield from recipe[:3]
        yield from (list(items or ()) for items in recipe[3:5])


def _random(generator: random.Random) -> Iterator[object]:
    """The generator behind the module's own functions is seeded anew in each process."""
    is_shared = generator is random.random.__self__  # type: ignore[attr-defined]
    if not is_shared and type(generator) is not random.SystemRandom:
        yield random.Random.getstate(generator)


def _file(file: Any) -> Iterator[object]:
    """The name of one that is open for reading."""
    if not file.closed and not file.writable() and type(name := getattr(file, "name", 0)) is str:
        yield name


def _relation(relation: Any) -> Iterator[object]:
    """Its SQL, without the aliases that DuckDB draws at random."""
    yield re.sub(r"(unnamed_relation)_[0-9a-f]{16}", r"\1", relation.sql_query())


def _dataset(dataset: Any) -> Iterator[object]:
    """Which one it is, and if it is computed, its function and the rows that were appended."""
    yield re.sub(r"#\d+$", "", dataset.name)
    yield stored_attribute(dataset._computation, "_function")
    if dataset._computation and (appended := dataset._native.appended_checksum()) is not None:
        yield appended


def _scan(scan: Any) -> Iterator[object]:
    yield from (scan._dataset, scan._columns, scan._conditions.native)
    if scan._partitions is not None:
        yield scan._partitions
    if scan._dictionaries or scan._most_rows is not None:
        yield {"dictionaries": scan._dictionaries, "limit": scan._most_rows}
    if scan._later is not None:
        yield scan._later.before
    if scan._expression is not None:
        yield scan._expression.expression.__reduce__()[1]  # Raises if it cannot be compared.


# By the package and name of a class, or of one of its bases. The methods of the base are called,
# and not those that a user's subclass may have. None marks a handle.
_READERS: dict[str, Reader | None] = {
    "builtins.bytearray": lambda value: [Raw(value)],
    "builtins.bytes": lambda value: [bytes.__getitem__(value, slice(None))],
    "builtins.complex": _stored("real", "imag"),
    "builtins.dict": lambda value: [list(dict.keys(value)), list(dict.values(value))],
    "builtins.dict_items": lambda value: [list(value)],
    "builtins.dict_keys": lambda value: [list(value)],
    "builtins.dict_values": lambda value: [list(value)],
    "builtins.float": float.__getnewargs__,
    "builtins.frozenset": lambda value: [set(frozenset.__iter__(value))],
    "builtins.int": int.__getnewargs__,
    "builtins.list": lambda value: [list.copy(value)],
    "builtins.mappingproxy": gc.get_referents,  # The mapping itself, which may be a user's.
    "builtins.memoryview": lambda value: [value.format, value.shape, Raw(value.tobytes())],
    "builtins.property": _stored("fget", "fset", "fdel"),
    "builtins.range": _stored("start", "stop", "step"),
    "builtins.set": lambda value: [set(set.__iter__(value))],
    "builtins.slice": _stored("start", "stop", "step"),
    "builtins.str": str.__getnewargs__,
    "builtins.tuple": lambda value: [tuple(tuple.__iter__(value))],
    "builtins.classmethod": _stored("__func__"),
    "builtins.staticmethod": _stored("__func__"),
    "builtins.BaseException": _stored("args"),
    "argparse.Namespace": _everything,
    "array.array": lambda value: [value.typecode, Raw(value)],
    "collections.Mapping": _everything,
    "collections.OrderedDict": lambda value: [list(collections.OrderedDict.items(value))],
    "collections.defaultdict": lambda value: [value.default_factory, list(dict.items(value))],
    "collections.deque": lambda value: [value.maxlen, list(collections.deque.__iter__(value))],
    "configparser.RawConfigParser": _stored("_defaults", "_sections"),
    "configparser.SectionProxy": _stored("_parser", "_name"),
    "dataclasses.Field": _public,
    "enum.Enum": _stored("_name_", "_value_"),
    "functools.partial": _stored("func", "args", "keywords"),
    "functools.partialmethod": _stored("func", "args", "keywords"),
    "functools.singledispatchmethod": _stored("dispatcher"),
    "itertools.count": lambda value: [repr(value)],
    "os._Environ": None,
    "pathlib.PurePath": lambda value: [os.fspath(value)],
    "random.Random": _random,
    "re.Match": lambda match: [match.re, match.string, match.regs],
    "csv.DictReader": _stored("reader", "_fieldnames", "restkey", "restval"),
    "_csv.Dialect": _stored(
        "delimiter", "doublequote", "escapechar", "quotechar", "quoting", "skipinitialspace"
    ),
    "_csv.reader": gc.get_referents,
    "_io.BufferedReader": _file,
    "_io.TextIOWrapper": _file,
    "_struct.Struct": _stored("format"),
    "_io.BytesIO": lambda value: [] if value.closed else [value.getvalue()],
    "_io.StringIO": lambda value: [] if value.closed else [value.getvalue()],
    "types.GenericAlias": _stored("__origin__", "__args__"),
    "types.SimpleNamespace": _everything,
    "types.UnionType": _stored("__args__"),
    "typing.Union": _stored("__args__"),
    "typing._BaseGenericAlias": _stored("__origin__", "__args__", "__metadata__"),
    "colstash.CachedFiles": _stored("request", "stamps"),
    "colstash.Dataset": _dataset,
    "colstash.Scan": _scan,
    "_duckdb.DuckDBPyRelation": _relation,
    "duckdb.DuckDBPyRelation": _relation,  # From DuckDB 2.
    "numpy.Generator": tables.numpy_generator,
    "numpy.MaskedArray": lambda value: [value.mask, value.filled()],
    "numpy.RandomState": tables.numpy_random_state,
    "numpy.dtype": lambda value: [repr(value)],
    "numpy.ndarray": tables.numpy_array,
    "numpy.ufunc": lambda value: [value.__name__, *filter(callable, gc.get_referents(value))],
    "numpy.vectorize": _stored("pyfunc", "otypes", "excluded", "signature"),
    "pandas.DataFrame": tables.pandas_frame,
    "pandas.Index": tables.pandas_index,
    "pandas.Series": tables.pandas_series,
    "polars.DataFrame": tables.polars_frame,
    "polars.Expr": lambda value: tables.polars_plan(value.meta),
    "polars.LazyFrame": tables.polars_plan,
    "polars.Series": tables.polars_series,
    "pyarrow.Array": tables.arrow_column,
    "pyarrow.ChunkedArray": tables.arrow_column,
    "pyarrow.Dataset": files.dataset,
    "pyarrow.FileFragment": files.fragment,
    "pyarrow.ParquetFile": files.parquet_file,
    "pyarrow.RecordBatch": tables.arrow_table,
    "pyarrow.Scanner": files.scanner,
    "pyarrow.Schema": tables.arrow_schema,
    "pyarrow.Table": tables.arrow_table,
    "pydantic.FieldInfo": _public,
}

# Whatever else these can pickle is data too.
_DATA_PACKAGES = frozenset(
    {"collections", "datetime", "decimal", "fractions", "ipaddress", "operator", "re", "string"}
    | {"textwrap", "uuid", "zoneinfo"}
    | {"dateutil", "numpy", "pandas", "polars", "pyarrow", "pytz", "scipy", "sklearn"}
)
_RECORD_MARKS = ("__attrs_attrs__", "__dataclass_fields__", "__pydantic_fields__")


class Libraries:
    """Reads the part of an object that comes from the standard library or an installed package."""

    def __init__(
        self, ownership: Ownership, is_followed: Callable[[str], bool], more: Mapping[str, Reader]
    ) -> None:
        self._ownership = ownership
        self._is_followed = is_followed
        self._by_name = {**_READERS, **more}
        self._readers: dict[int, tuple[type, Reader | None]] = {}

    def parts(self, value: Any) -> Iterable[object]:
        if type(value) is FunctionType:
            return self._function(value)
        if type(value) is Dataset and not (value._computation or self._is_followed(value.name)):
            return *_dataset(value), value._native.checksum()
        if reader := self._reader(type(value)):
            return reader(value)
        return () if self._ownership.owns_class(type(value)) else self._handle(value)

    def is_handle(self, value: object) -> bool:
        """Whether it is like a connection, a lock or a logger, with a state that is not data."""
        kind = type(value)
        is_data = is_scalar(value) or self._ownership.owns_class(kind) or self._reader(kind)
        return not is_data and not callable(value) and not is_a(value, ModuleType, GeneratorType)

    def _reader(self, kind: type) -> Reader | None:
        if id(kind) not in self._readers:
            self._readers[id(kind)] = kind, self._find_reader(kind)
        return self._readers[id(kind)][1]

    def _find_reader(self, kind: type) -> Reader | None:
        bases = [b for b in about_class(kind, "__mro__") if not self._ownership.owns_class(b)]
        for base in bases:
            path = class_name(base).split(".")
            if (name := f"{path[0]}.{path[-1]}") in self._by_name:
                return self._by_name[name]
        base = bases[0]
        package = class_name(base).partition(".")[0]
        if base is not kind:
            if package in _DATA_PACKAGES and base.__reduce__ is not object.__reduce__:
                return lambda value: base.__reduce__(value)[1:]
            return None
        if package == "itertools":
            return gc.get_referents
        is_iterator = package == "builtins" and class_attribute(kind, "__next__") is not MISSING
        if package in _DATA_PACKAGES or is_iterator:
            return _pickled
        is_record = any(class_attribute(kind, name) is not MISSING for name in _RECORD_MARKS)
        return _everything if is_record else None

    def _function(self, function: FunctionType) -> Iterator[object]:
        """Its name, and for one that a decorator made, what it was made from."""
        yield from (function.__globals__.get("__name__"), function.__code__.co_name)
        yield from (function.__qualname__, function.__dict__.get("__wrapped__"))
        if "registry" in function.__dict__:  # The closure of `singledispatch` holds its cache.
            yield function.__dict__["registry"]
            return
        for value in closure(function).values():
            if is_scalar(value) or type(value) is FunctionType or self._is_code(value):
                yield value

    def _handle(self, value: object) -> Iterator[object]:
        """Its name if it is a kind of function, and any of the user's code that it wraps."""
        if callable(value):
            names = (stored_attribute(value, name) for name in ("__name__", "__qualname__"))
            yield [name for name in names if type(name) is str]
        for attribute in stored_attributes(value).values():
            is_chain = callable(value) and is_a(attribute, list, tuple)
            yield from filter(
                self._is_code, gc.get_referents(attribute) if is_chain else [attribute]
            )

    def _is_code(self, value: Any) -> bool:
        """Whether it is the user's code, or may lead to it."""
        if is_a(value, type):
            return self._ownership.owns_class(value)
        return callable(value) and (
            self._ownership.owns_function(value)
            or self._ownership.owns_class(type(value))
            or is_a(value, partial)
            or "__wrapped__" in instance_dict(value)
            or (type(value) is MethodType and self._is_code(value.__func__))
        )
