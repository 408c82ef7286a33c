"""The first rows of a dataset or a scan, as a table for a notebook."""

import html
import re
from collections.abc import Iterable, Mapping

import pyarrow as pa

from colstash._native import format_size

SHOWN_ROWS = 5
_SHOWN_COLUMNS = 40
_LONGEST_CELL = 60
_LONGEST_CAPTION = 400


def to_html(caption: str, rows: pa.Table, sizes: Mapping[str, tuple[int, list[str]]]) -> str:
    """`sizes` has the bytes and encodings of the columns that are stored, by name."""
    hidden = max(rows.num_columns - _SHOWN_COLUMNS, 0)
    rows = rows.select(range(rows.num_columns - hidden))
    stored = [sizes.get(name) for name in rows.column_names]
    head = [
        _row("", "th", map(_text, rows.column_names)),
        _row("type", "td", (_text(str(kind)) for kind in rows.schema.types)),
        _row("bytes", "td", (format_size(each[0]) if each else "" for each in stored)),
        _row("encoding", "td", (_text(", ".join(each[1])) if each else "" for each in stored)),
    ]
    body = [
        _row(str(number), "td", (_value(column, number) for column in rows.columns))
        for number in range(rows.num_rows)
    ]
    more = f"<p>and {hidden:,} more column{'s' * (hidden != 1)}</p>" if hidden else ""
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x: auto">'
        f"<p>{_text(caption, _LONGEST_CAPTION)}</p>"
        f'<table style="white-space: pre"><thead>{"".join(head)}</thead>'
        f"<tbody>{''.join(body)}</tbody></table>{more}</div>"
    )


def _row(label: str, tag: str, cells: Iterable[str]) -> str:
    return f"<tr><th>{label}</th>{''.join(f'<{tag}>{cell}</{tag}>' for cell in cells)}</tr>"


def _value(column: pa.ChunkedArray, row: int) -> str:
    try:
        value = column[row].as_py()
    except (ValueError, OverflowError, KeyError):  # Python has no such value, as for the year 0.
        [array] = [chunk for chunk in column.slice(row, 1).chunks if len(chunk)]
        return _text(array.to_string(skip_new_lines=True).removeprefix("[").removesuffix("]"))
    return "<i>null</i>" if value is None else _text(str(value))


def _text(text: str, longest: int = _LONGEST_CELL) -> str:
    """Markup that shows the text as it is, but for its length and its control characters."""
    if len(text) > longest:
        text = text[: longest - 1] + "…"
    text = "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
    # Not every notebook heeds the classes above, but none finds a formula across elements.
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(text))
