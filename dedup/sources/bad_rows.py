"""A broken row stops the read, or is set aside in a file."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from dedup.errors import DedupError
from dedup.sources.paths import is_among
from dedup.sources.values import jsonable

ENTRY_START = b'{"file": '
NOT_UTF8 = "bytes that are not valid in the file's encoding"
NAME_ENCODING = "Save the file as UTF-8, or name its encoding, such as --encoding gbk"


class BadRows:
    def __init__(self, path: Path | None, inputs: Sequence[Path]) -> None:
        self.path = Path(path) if path else None
        self.count = 0
        self.first = ""
        if self.path:
            _check(self.path, inputs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if self.count and error_type is None:
            message = "Set %d broken row(s) aside in %s. The first: %s"
            logging.getLogger("dedup").warning(message, self.count, self.path, self.first)

    def reject(self, origin: str, place: str, cause: str, remedy: str, row: object) -> None:
        message = f"{origin}, {place}: {cause}. {remedy}."
        if self.path is None:
            raise DedupError(f"{message} To set such rows aside, pass --skip-bad FILE.")
        if isinstance(row, bytes):
            row = row.decode(errors="backslashreplace").rstrip("\r\n")
        entry = json.dumps({"file": origin, "place": place, "cause": cause, "row": jsonable(row)}, ensure_ascii=False)
        try:
            # Appending keeps what earlier runs set aside. A lone surrogate is written as its JSON escape.
            with self.path.open("a", encoding="utf-8", errors="backslashreplace") as file:
                file.write(entry + "\n")
        except OSError as error:
            raise DedupError(f"{self.path}: {error.strerror}. Give --skip-bad a file that can be written.") from error
        self.count += 1
        self.first = self.first or message


def _check(path: Path, inputs: Sequence[Path]) -> None:
    if is_among(path, inputs):
        raise DedupError(f"{path} is one of the inputs. Give --skip-bad a file outside them.")
    if path.is_dir() or not path.parent.is_dir():
        raise DedupError(f"{path} is not a file in an existing folder. Give --skip-bad one that is.")
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(ENTRY_START)) not in (b"", ENTRY_START):
                raise DedupError(f"{path} holds something other than rows set aside. Give --skip-bad a new file.")
