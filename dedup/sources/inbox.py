"""A folder with a folder of files for each day: inbox/YYYY-MM-DD/*."""

import contextlib
import re
from datetime import date
from pathlib import Path

from dedup.disk import is_folder
from dedup.sources import paths


def days(inbox: Path) -> list[date]:
    """Oldest first."""
    found = []
    for folder in inbox.glob("*/"):
        with contextlib.suppress(ValueError):
            if re.fullmatch(r"\d{4}-\d\d-\d\d", folder.name):
                found.append(date.fromisoformat(folder.name))
    return sorted(found)


def folder_of(inbox: Path, day: date) -> Path:
    return inbox / str(day)


def files(inbox: Path, day: date) -> list[Path]:
    """The day's files. A day may have none, or none yet: an upload's `.part` file does not count."""
    folder = folder_of(inbox, day)
    return paths.files(folder) if is_folder(folder) and any(paths.walk(folder)) else []
