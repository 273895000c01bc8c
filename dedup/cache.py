"""The per-user folder for what is slow to make and never changes: compiled kernels and look-up tables."""

import atexit
import functools
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import mmh3
import platformdirs

_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^from (dedup[\w.]*) import", re.MULTILINE)


@functools.cache
def cache_folder() -> Path:
    folder = Path(os.environ.get("DEDUP_CACHE") or platformdirs.user_cache_dir("layered-dedup"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        # A read-only home, as in many containers, costs the compilation on every start but still works.
        folder = Path(tempfile.mkdtemp(prefix="layered-dedup-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@functools.cache
def source_digest(module: str) -> str:
    """Changes whenever the module does, or any module of this package that it imports from."""
    path = _ROOT.joinpath(*module.split("."))
    source = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()
    imported = "".join(source_digest(name.decode()) for name in _IMPORT.findall(source))
    return mmh3.hash_bytes(source + imported.encode())[:8].hex()


def cached_file(name: str, make: Callable[[Path], object]) -> Path:
    """The cached file of that name, which `make` writes the first time."""
    path = cache_folder() / name
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            make(Path(scratch, name))
            Path(scratch, name).replace(path)
    return path
