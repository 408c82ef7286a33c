"""The arguments of `batches`: the size and order of its batches, and their format."""

import operator
import secrets
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from colstash._arguments import check_count
from colstash._errors import InvalidArgumentError
from colstash._pushdown.expressions import Rest

Format: TypeAlias = Literal["arrow", "numpy"]

_SEED_BITS = 64


class Batching(NamedTuple):
    """As the extension takes it."""

    rows: int
    seed: int | None  # None keeps the order.
    share: int
    shares: int
    masks: Iterator[object] | None = None  # Which of the core's rows to keep, if not all.


def check_batching(
    batch_rows: int | None, shuffle: bool | None, seed: int | None, share: tuple[int, int] | None
) -> Batching | None:
    """None if the batches are just the chunks."""
    if shuffle not in (None, False, True):
        raise InvalidArgumentError(f"shuffle must be True or False, not {shuffle!r}")
    if seed is not None and shuffle is None:
        raise InvalidArgumentError("a seed has no effect without shuffle=True")
    if batch_rows is None:
        if shuffle or share is not None:
            raise InvalidArgumentError("a shuffle or a share needs batch_rows, as in batches(256)")
        return None
    rows = check_count(batch_rows, "batch_rows", least=1)
    number, shares = (0, 1) if share is None else _check_share(share)
    if shuffle and seed is None and shares > 1:
        raise InvalidArgumentError("the shares of a shuffle need one seed, or they would overlap")
    return Batching(rows, _check_seed(seed) if shuffle else None, number, shares)


def _check_seed(seed: Any) -> int:
    if seed is None:
        return secrets.randbits(_SEED_BITS)
    is_integer = hasattr(seed, "__index__") and not isinstance(seed, bool)
    if not is_integer or not 0 <= operator.index(seed) < 2**_SEED_BITS:
        raise InvalidArgumentError(f"seed must be a whole number from 0 to 2**64 - 1, not {seed!r}")
    return operator.index(seed)


def _check_share(share: Any) -> tuple[int, int]:
    if not isinstance(share, tuple | list) or len(share) != 2:
        raise InvalidArgumentError(f"share must be a pair such as (worker, workers), not {share!r}")
    return check_count(share[0], "a share's number"), check_count(
        share[1], "the count of shares", 1
    )


def masks_of(rest: Rest, batches: Iterable[pa.RecordBatch], limit: int | None) -> Iterator[object]:
    """For batches of the tested columns, capsules of which rows pass, as far as the limit."""
    for batch in () if limit == 0 else batches:
        passes = rest.passes(batch)
        if limit is not None and passes.true_count >= limit:
            last = pc.indices_nonzero(passes)[limit - 1].as_py()
            yield passes[: last + 1].__arrow_c_array__()[1]
            return
        limit = None if limit is None else limit - passes.true_count
        yield passes.__arrow_c_array__()[1]


def in_format(batches: Iterator[pa.RecordBatch], format: Format) -> Iterator[Any]:
    """Raises now if the format is unknown."""
    if format == "arrow":
        return batches
    if format != "numpy":
        raise InvalidArgumentError(f"format must be 'arrow' or 'numpy', not {format!r}")
    from colstash._to_numpy import batch_to_numpy  # noqa: PLC0415 - NumPy is optional

    return map(batch_to_numpy, batches)
