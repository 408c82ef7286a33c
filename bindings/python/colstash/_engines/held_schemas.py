"""Keeps DuckDB 1 from misreading a dataset whose types have widened.

It asks an object for its schema once, holds that, and decodes every later stream by it, unchecked.
"""

import sys

import pyarrow as pa

from colstash._errors import TypeMismatchError
from colstash._native import SchemaLoan


class HeldSchemas:
    """Those that one `Dataset` object has given out, and that may not have been released."""

    def __init__(self) -> None:
        self._loans: dict[SchemaLoan, pa.Schema] = {}

    def __bool__(self) -> bool:
        return bool(self._loans)

    def lend(self, schema: pa.Schema) -> object:
        loan = SchemaLoan()
        capsule = loan.lend(schema.__arrow_c_schema__())
        self._loans[loan] = schema
        self._forget_released()
        return capsule

    def check(self, name: str, schema: pa.Schema) -> None:
        """Nothing tells who asks for a stream, so none is given while a holder would misread it."""
        self._forget_released()
        for held in self._loans.copy().values():
            if (held.names, held.types) != (schema.names, schema.types):
                raise TypeMismatchError(
                    f"an append has changed the columns of {name!r}, and a view or relation of "
                    "DuckDB 1 still holds the old ones; drop that, or read dataset.scan() or "
                    "dataset.to_duckdb() instead"
                )

    def _forget_released(self) -> None:
        for loan in self._loans.copy():
            if not loan.is_out():
                self._loans.pop(loan, None)


def has_duckdb_1() -> bool:
    return str(getattr(sys.modules.get("duckdb"), "__version__", "")).startswith("1.")
