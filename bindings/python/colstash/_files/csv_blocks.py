"""Splitting lines of CSV with pyarrow, where it must agree with the far slower `csv` module."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from colstash._files.csv_values import all_match


def split_regular(
    lines: list[str], width: int, delimiter: str, quote: str, header: str | None
) -> pa.Table | None:
    """Their fields as text, with nulls for those that are empty and not quoted.

    None unless each line is one row of `width` fields, rightly quoted, that has some text and does
    not repeat the `header`.
    """
    text = "".join(lines)
    if not text or "\ufeff" in text or (header is not None and header.rstrip() in text):
        return None
    d, q = (rf"\x{{{ord(each):x}}}" if each else "" for each in (delimiter, quote))
    array = pa.array(lines, pa.large_string())
    if pc.match_substring_regex(array, rf"[^\pZ\x00-\x20\x85{d}{q}]").false_count:
        return None
    cell = rf"(?:{q}(?:[^{q}]|{q}{q})*{q}|[^{q}{d}]*)"
    if quote and quote in text and not all_match(array, rf"{cell}(?:{d}{cell})*\r?\n?"):
        return None
    names = [str(position) for position in range(width)]
    data = text.encode()
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data), column_names=names),
            pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char=quote or False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
    except ValueError:  # A row has another width, or the delimiter is not ASCII.
        return None
