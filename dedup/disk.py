"""What lies at a path. pathlib answers "nothing" where it may not look, which would pass over files in silence."""

import errno
import stat
from pathlib import Path

from dedup.errors import DedupError

_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


def is_file(path: Path) -> bool:
    return stat.S_ISREG(_mode(path))


def is_folder(path: Path) -> bool:
    return stat.S_ISDIR(_mode(path))


def _mode(path: Path) -> int:
    try:
        return path.stat().st_mode
    except OSError as error:
        if error.errno in _ABSENT:
            return 0
        raise DedupError(f"{path}: {error.strerror}. Check the path and its permissions.") from error
