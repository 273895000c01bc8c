"""The per-user folder for what is slow to make and never changes: compiled kernels and look-up tables."""

import atexit
import contextlib
import functools
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import mmh3
import platformdirs

_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(r"^(?:from (dedup\b[\w.]*) import (\([^)]*|.*)|import (dedup\b[\w.]*))", re.MULTILINE)
_UNUSED_SECONDS = 14 * 24 * 3600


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
def _source(module: str) -> str | None:
    path = _ROOT.joinpath(*module.split("."))
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return path.read_text("utf-8") if path.exists() else None


@functools.cache
def _imports(module: str) -> set[str]:
    found = set()
    for parent, names, whole in _IMPORT.findall(_source(module) or ""):
        # A name imported from a package is one of its modules, or else comes from the package itself.
        children = [f"{parent}.{name}" for name in re.findall(r"(\w+)(?: as \w+)?", names)]
        found |= {whole} if whole else {parent if _source(child) is None else child for child in children}
    return found


@functools.cache
def source_digest(module: str) -> str:
    """Changes whenever the module does, or any module of this package that it imports, however indirectly."""
    reached = [module]
    for name in reached:
        reached += sorted(_imports(name).difference(reached))
    return mmh3.hash_bytes("".join(_source(name) or "" for name in reached).encode())[:8].hex()


@functools.cache
def module_folder(module: str) -> Path:
    """Where this version of a module keeps its files. Versions that have long gone unused make way for it."""
    folder = cache_folder() / f"{module}-{source_digest(module)}"
    with contextlib.suppress(OSError):  # another process may be tidying too
        if folder.exists():
            os.utime(folder)
        else:
            folder.mkdir()
            for other in folder.parent.glob(f"{module}-{'[0-9a-f]' * 16}"):
                if other.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                    shutil.rmtree(other)
    return folder


def cached_file(name: str | Path, make: Callable[[Path], object]) -> Path:
    """The cached file of that name or path, which `make` writes the first time."""
    path = cache_folder() / name
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            make(Path(scratch, path.name))
            Path(scratch, path.name).replace(path)
    return path
