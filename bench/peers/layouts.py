"""The forms in which a store may give its text back."""

from dataclasses import dataclass

import pyarrow as pa

STRINGS, VIEWS, SOME_VIEWS, DICTIONARIES = "strings", "views", "some views", "dictionaries"
DICTIONARY = pa.dictionary(pa.int32(), pa.string())

# For each layout, the type of the text that repeats, and that of the rest.
TEXT_TYPES = {
    STRINGS: (pa.string(), pa.string()),
    VIEWS: (pa.string_view(), pa.string_view()),
    SOME_VIEWS: (pa.string_view(), pa.string()),
    DICTIONARIES: (DICTIONARY, pa.string()),
}
ROWS_JUDGED = 16_384


@dataclass(frozen=True)
class Layout:
    """One table's types, in the ways that the stores take them."""

    name: str
    schema: pa.Schema
    row_type: pa.DataType
    dictionary_columns: list[str]

    def allows(self, given: pa.DataType, stored: pa.DataType) -> bool:
        """Only text may come back as another type. A store may judge for itself what repeats."""
        return bool(given == stored or (stored == pa.string() and given in TEXT_TYPES[self.name]))


def repeats(column: pa.ChunkedArray) -> bool:
    """Whether it is text, of which at most half the first values are distinct."""
    first = column.slice(0, ROWS_JUDGED)
    return bool(column.type == pa.string() and 2 * len(first.unique()) <= len(first))


def layouts_of(table: pa.Table) -> dict[str, Layout]:
    """Those that differ for this table, plain strings first."""
    texts = {
        field.name: repeats(table.column(field.name))
        for field in table.schema
        if field.type == pa.string()
    }
    found: dict[str, Layout] = {}
    for name, (repeating, varied) in TEXT_TYPES.items():
        types = {column: repeating if it_does else varied for column, it_does in texts.items()}
        schema = pa.schema(
            [each.with_type(types.get(each.name, each.type)) for each in table.schema]
        )
        if all(schema != other.schema for other in found.values()):
            coded = [column for column, kind in types.items() if kind == DICTIONARY]
            found[name] = Layout(name, schema, pa.struct(schema), coded)
    return found
