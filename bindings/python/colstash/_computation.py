"""A user's function as the source of partitions."""

import reprlib
import weakref
from collections.abc import Callable, Iterator

import pyarrow as pa

from colstash._conversion import is_partial
from colstash._errors import InvalidArgumentError, LostError, TypeMismatchError
from colstash._source_types import Source
from colstash._writing import Piece, pieces_of

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 200  # Room for a path.


class Computation:
    """Calls the function, and says in its errors which partition they are about."""

    def __init__(
        self, function: Callable[..., Source | None], schema: pa.Schema | None, subject: str
    ) -> None:
        """`subject` is such as "the dataset 'days'"."""
        if not callable(function):
            raise InvalidArgumentError(f"compute must be a function, not {type(function).__name__}")
        self._function = function
        self._declared = schema
        self._subject = subject

    def schema_capsule(self) -> object | None:
        """That of the whole schema, if it is declared."""
        declared = self._declared
        return None if declared is None or is_partial(declared) else declared.__arrow_c_schema__()

    def weakly(self) -> Callable[[int], Iterator[Piece]]:
        """`partition`, for the extension to keep.

        The function often refers to its own store. The garbage collector could not see that cycle
        if it led through C++, and the store would never be freed.
        """
        reference = weakref.ref(self)

        def compute(partition: int) -> Iterator[Piece]:
            if (computation := reference()) is None:
                raise LostError(f"partition {partition} is lost, and so is its function")
            return computation.partition(partition)

        return compute

    def partition(self, number: int) -> Iterator[Piece]:
        return self._pieces(f"partition {number} of {self._subject}", number)

    def item(self, item: object) -> Iterator[Piece]:
        """For a function that is mapped over a list."""
        return self._pieces(f"the item {_SHORT.repr(item)} of {self._subject}", item)

    def part(self, number: int, rows: object) -> Iterator[Piece]:
        """For a function that is mapped over the partitions of a dataset."""
        return self._pieces(f"partition {number} of {self._subject}", rows)

    def whole(self) -> Iterator[Piece]:
        """For a function that takes no partition."""
        return self._pieces(self._subject)

    def _pieces(self, place: str, *arguments: object) -> Iterator[Piece]:
        try:
            source = self._function(*arguments)
        except Exception as error:
            _name_place(error, place)
            raise
        return self._converted(() if source is None else source, place)

    def _converted(self, source: Source, place: str) -> Iterator[Piece]:
        try:
            yield from pieces_of(source, self._declared)
        except Exception as error:
            _name_place(error, place)
            raise


def _name_place(error: Exception, place: str) -> None:
    """A function may raise one object many times."""
    if isinstance(error, TypeMismatchError | InvalidArgumentError):
        if not str(error).startswith(place):
            error.args = (f"{place}: {error}",)
        return
    notes = vars(error).setdefault("__notes__", [])  # As `add_note`, which Python 3.10 lacks.
    if (note := f"while computing {place}") not in notes:
        notes.append(note)
