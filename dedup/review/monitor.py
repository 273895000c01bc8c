"""The monitor, which looks at each day that an ingest touched."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from dedup.store.storage import Storage


def watch(storage: Storage, days: Sequence[date]) -> list[Any]:
    return []
