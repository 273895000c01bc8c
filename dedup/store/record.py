"""An entry of the log. Each event has one, numbered from 1, and the newest entry of an id says how it stands."""

import numpy as np

from dedup.compiled import Array, kernel, u64

PUT = 1
"""A new document, or new text under an id."""
EDIT = 2
"""The same text again, with other columns or on a later day."""
DELETE = 3
AGAIN = 4
"""A duplicate is judged afresh, because its keeper has gone or was called different."""
MERGE = 5
"""The semantic layer drops a document."""

RECORD = np.dtype(
    [
        ("id_low", "<u8"),  # the hashes of the id, the text's bytes and the URL
        ("id_high", "<u8"),
        ("text", "<u8"),
        ("url", "<u8"),
        ("entry", "<u4"),  # the entry that holds the verdict, or 0 once deleted
        ("origin", "<u4"),  # the entry that holds the id and the text
        ("fields", "<u4"),  # the entry that holds the other columns
        ("match", "<u4"),
        ("day", "<i4"),  # rows from before it are stale
        ("partition", "<i4"),
        ("event", "u1"),
        ("status", "u1"),
        ("revised", "u1"),  # whether it replaced a text of the same day
        ("erased", "u1"),  # whether a vacuum has wiped what it brought
        ("spare", "u1", 4),
    ],
    align=True,
)
OWN = 0xFFFFFFFF
"""In an event that has no number yet: this very entry. A 0 there means as before."""


def blank(count: int) -> Array:
    return np.zeros(count, RECORD)


@kernel
def _earlier(records: Array, slots: Array, earlier: Array) -> None:
    for n in range(len(records)):
        record = records[n]
        slot = np.int64(record.id_low & u64(len(slots) - 1))
        while slots[slot] and (
            records[slots[slot] - 1].id_low != record.id_low or records[slots[slot] - 1].id_high != record.id_high
        ):
            slot = slot + 1 & len(slots) - 1
        earlier[n], slots[slot] = slots[slot] - 1, n + 1


def earlier_of(records: Array) -> Array:
    """For each record, the place of the one before it with the same id, or -1."""
    earlier = np.empty(len(records), np.int64)
    _earlier(records, np.zeros(2 << len(records).bit_length(), np.int32), earlier)
    return earlier
