"""What every reader hands to the engine."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

# A batch ends at whichever limit comes first: large enough to hide Python, small enough to bound memory.
BATCH_BYTES = 16 << 20
BATCH_ROWS = 65_536
MAX_DOCUMENT_BYTES = 16 << 20


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of one source. Each array is contiguous, starts at offset 0 and has one item a row."""

    source: str
    """The file's name without its folders, however it was reached; so two files can share one.

    It is "" for data in memory and for a batch of whole text files, whose ids are their paths.
    """
    rows: pa.Table
    """The user's columns as they were read, the text and id columns among them.

    Names and types can differ from one batch to the next, even within a JSON file.
    """
    text_column: str
    texts: pa.LargeStringArray
    """Valid UTF-8, or null."""
    id_column: str | None = None
    ids: pa.LargeStringArray | None = None
    """Never null or blank."""
    days: pa.Date32Array | None = None
    """Null where a row has no date."""
    urls: pa.LargeStringArray | None = None
    """Without scheme, fragment and tracking parameters; null where a row has none."""

    def __len__(self) -> int:
        return len(self.texts)


@dataclass(frozen=True)
class Reading:
    """How to read the sources. A column left as None is found by its usual names; "none" means there is none."""

    text: str | None = None
    id: str | None = None
    date: str | None = None
    url: str | None = None
    date_format: str | None = None
    encoding: str | None = None
    skip_bad: Path | None = None
    """Where to set broken rows aside. Without it, a broken row is an error."""
