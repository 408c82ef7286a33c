"""Numbers of bytes, as options give them."""

from colstash import _native
from colstash._arguments import check_count, check_text
from colstash._errors import InvalidArgumentError


def parse_size(size: int | float | str, option: str) -> int:
    """Reads 1024, 2e9, "2GiB" or "500 MB"."""
    if isinstance(size, str):
        try:
            return _native.parse_size(check_text(size, "it"))
        except InvalidArgumentError as error:
            raise InvalidArgumentError(f"{option}: {error}") from None
    return check_count(int(size) if isinstance(size, float) and size.is_integer() else size, option)
