"""Telling the objects of other libraries apart, without importing those."""

from typing import Any

import pyarrow as pa


def is_of(library: str, classes: tuple[str, ...], item: object) -> bool:
    """As `isinstance`, but judged by names: another thread may be mid-import."""
    return any(
        cls.__name__ in classes and cls.__module__.partition(".")[0] == library
        for cls in type(item).__mro__
    )


def is_frame_of(library: str, item: object) -> bool:
    """Whether it is a data frame or a series."""
    return is_of(library, ("DataFrame", "Series"), item)


def is_arrow(item: object) -> bool:
    """Whether it can be exported to Arrow as it is, or be read as batches of Arrow."""
    return (
        hasattr(type(item), "__arrow_c_stream__")
        or hasattr(type(item), "__arrow_c_array__")
        or is_frame_of("pandas", item)  # Older versions of pandas export nothing.
        or is_of("pyarrow", ("Dataset", "Scanner", "ParquetFile"), item)
        or is_of("polars", ("LazyFrame",), item)
    )


def series_name(series: Any, declared: pa.Schema | None) -> str:
    """Its own; or "value" if it has none, if its index has that name, or if a schema says so."""
    if not isinstance(name := series.name, str) or not name:
        return "value"
    names = [] if declared is None else declared.names
    is_free = name not in getattr(getattr(series, "index", None), "names", ())
    is_declared_as_value = "value" in names and name not in names
    return name if is_free and not is_declared_as_value else "value"
