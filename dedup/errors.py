"""The one error that callers are meant to handle."""

from collections.abc import Iterator
from contextlib import contextmanager


class DedupError(Exception):
    """Bad input, settings or store. The message names the cause and the remedy, and nothing was changed."""


@contextmanager
def writing_to(place: object, remedy: str) -> Iterator[None]:
    """Turn the system's refusals, such as a full disk, into that error."""
    try:
        yield
    except OSError as error:
        if not error.errno:  # a library's own, which may have nothing to do with writing
            raise
        raise DedupError(f"Cannot write to {place}: {error.strerror}. {remedy}") from error
