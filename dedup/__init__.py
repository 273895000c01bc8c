"""Incremental de-duplication of Chinese and English text that never drops what is different."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dedup.errors import DedupError
from dedup.verdict import Verdict

if TYPE_CHECKING:
    from dedup.api import Store, run
    from dedup.retrieval import unique

__all__ = ["DedupError", "Store", "Verdict", "run", "unique"]
_HOMES = {"Store": "dedup.api", "run": "dedup.api", "unique": "dedup.retrieval"}


def __getattr__(name: str) -> Any:
    # The engine takes a second to load, which `dedup --help` and `dedup stats` must not pay.
    if name not in _HOMES:
        raise AttributeError(f"module 'dedup' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name]), name)
    return globals()[name]
