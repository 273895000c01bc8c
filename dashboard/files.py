"""Uploads and downloads, which the library reads and writes as files."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from streamlit.runtime.uploaded_file_manager import UploadedFile

from dedup import DedupError

_LONGEST_NAME = 60


@contextmanager
def saved(upload: UploadedFile) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="layered-dedup-") as folder:
        # The browser chose the name. Only its end is used, which has the suffix that gives the format.
        path = Path(folder, Path(upload.name).name[-_LONGEST_NAME:].strip(".") or "upload")
        path.write_bytes(upload.getbuffer())
        try:
            yield path
        except DedupError as error:
            raise DedupError(str(error).replace(f"{folder}/", "")) from error


def written(write: Callable[[Path], object], suffix: str) -> bytes:
    with tempfile.TemporaryDirectory(prefix="layered-dedup-") as folder:
        write(path := Path(folder, f"download{suffix}"))
        return path.read_bytes()
