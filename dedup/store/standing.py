"""How some ids stand, without the cost of fetching their texts and columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dedup.compiled import Array
from dedup.store.arrivals import id_records
from dedup.store.storage import Storage
from dedup.text.murmur import murmur
from dedup.text.texts import Texts
from dedup.verdict import Verdict

STALE = Verdict("stale", reason="the id was changed or deleted later")


def latest(storage: Storage, ids: Sequence[str]) -> Array:
    """The newest record of each id, or a blank one."""
    return storage.snapshot().latest(id_records(ids))


def verdicts(storage: Storage, ids: Sequence[str], texts: Sequence[str]) -> list[dict[str, Any]]:
    """The verdict on each text, or STALE where its id holds another text or none. Call it in the writer's turn."""
    records, sent = latest(storage, ids), Texts.from_strings(texts)
    entries = np.where(records["text"] == murmur(sent.addresses, sent.sizes)[:, 0], records["entry"], 0).tolist()
    found = {0: tuple(STALE)}
    if wanted := sorted(set(entries) - {0}):
        # The range lets DuckDB skip all but the newest rows, and one string is far quicker to pass than a list.
        sql = f"""
            SELECT number, {", ".join(Verdict._fields)} FROM documents
            WHERE number BETWEEN {wanted[0]} AND {wanted[-1]}
            AND number IN (SELECT unnest(string_split('{" ".join(map(str, wanted))}', ' '))::UINTEGER)
        """
        with storage.catalog.read() as connection:
            found |= {row[0]: row[1:] for row in connection.execute(sql).fetchall()}
    names = ("id", *Verdict._fields)
    return [dict(zip(names, (id, *found[entry]), strict=True)) for id, entry in zip(ids, entries, strict=True)]
