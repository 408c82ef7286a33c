"""The report, for people."""

from itertools import groupby
from typing import Any

from colstash._native import format_size

_MOST_RANGES = 10
_FORMATS = {
    "parquet": "Parquet",
    "arrow": "Arrow file",
    "arrow_stream": "Arrow stream",
    "csv": "CSV",
    "json": "JSON",
}
_STEPS = {"persist": "Persist", "count": "Count (metadata)", "decode": "Decode to Arrow"}


def as_text(report: dict[str, Any]) -> str:
    """Takes what `measure` returns."""
    rows, columns = report["rows"], report["columns"]
    kind = _FORMATS[report["format"]]
    lines = [f"{_safe(report['file'])}: {kind}, {rows:,} rows, {len(columns)} columns"]
    if csv := report["csv"]:
        header = f"on line {csv['header_line']}" if csv["header_line"] else "none"
        lines.append(
            f"Delimiter {csv['delimiter']!r}, encoding {csv['encoding']}, header {header}, "
            f"skipped lines: {_ranges(csv['skipped_lines'])}"
        )

    names = [_safe(column["name"]) for column in columns]
    width = min(max(map(len, names), default=0), 40)
    lines.append("")
    for name, column in zip(names, columns, strict=True):
        lines.append(f"  {name:{width}}  {_safe(column['type'])}")
    if report["notes"]:
        lines += ["", *(f"Note: {note}" for note in report["notes"])]

    lines += ["", *_sizes(report), "", *_times(report), "", "It reads back equal."]
    if report["saved_to"] is not None:
        lines.append(f"Saved to {_safe(report['saved_to'])}, and it loads back equal.")
    return "\n".join(lines)


def _safe(text: str) -> str:
    """Text from a file must not drive the terminal."""
    return text if text.isprintable() else repr(text)


def _ranges(numbers: list[int]) -> str:
    ranges = []
    for _, group in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in group)
        ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
    more = f" and more, {len(numbers):,} in all" if len(ranges) > _MOST_RANGES else ""
    return ", ".join(ranges[:_MOST_RANGES]) + more or "none"


def _sizes(report: dict[str, Any]) -> list[str]:
    lines = [f"{'':18}{'size':>12}{'bytes a row':>14}{'over colstash':>16}"]
    for label, key in (("File", "file"), ("Arrow", "arrow"), ("colstash", "stored")):
        if (size := report[f"{key}_bytes"]) is not None:
            per_row = f"{size / report['rows']:,.2f}" if report["rows"] else "-"
            ratio = f"{size / report['stored_bytes']:.2f}x" if report["stored_bytes"] else "-"
            lines.append(f"{label:18}{format_size(size):>12}{per_row:>14}{ratio:>16}")
    return lines


def _times(report: dict[str, Any]) -> list[str]:
    lines = [f"{'':18}{'time':>12}{'rows a second':>14}{'Arrow bytes/s':>16}"]
    for step, label in _STEPS.items():
        seconds = report["seconds"][step]
        line = f"{label:18}{seconds * 1000:>9,.2f} ms"
        if step != "count":
            speed = format_size(int(report["arrow_bytes"] / seconds))
            line += f"{report['rows'] / seconds:>14,.0f}{speed:>16}"
        lines.append(line)
    return lines
