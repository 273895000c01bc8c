"""What the last pass settled, and from that, which documents this one must look at."""

import json
from dataclasses import dataclass

import numpy as np

from dedup.compiled import Array
from dedup.config import Config
from dedup.semantic.space import Space
from dedup.store.catalog import Connection

_NAME = "ledger"
_KEPT = """
    SELECT v.number, v.origin, v.fields, coalesce(l.match_origin, 0)::UINTEGER AS link,
        coalesce(l.score, 0)::DOUBLE AS score, v.match IS NOT NULL AS lexical
    FROM verdicts v LEFT JOIN links l USING (origin)
    WHERE v.retired IS NULL AND v.status = 'kept' ORDER BY v.number
"""
KEPT = np.dtype(
    [
        ("number", "<u4"),
        ("origin", "<u4"),
        ("key", "<u4"),  # of its vector
        ("link", "<u4"),  # the origin that it is linked to, or 0
        ("score", "<f8"),
        ("lexical", "?"),  # whether a lexical link hides that one
    ]
)


def kept_documents(connection: Connection, config: Config) -> Array:
    """In order of arrival. One that was judged again, as when its keeper went, arrived at that moment."""
    columns = connection.execute(_KEPT).fetchnumpy()
    columns["key"] = columns["fields" if config.semantic.column else "origin"]
    kept = np.empty(len(columns["key"]), KEPT)
    for name in KEPT.names or ():
        kept[name] = columns[name]
    return kept


@dataclass
class Ledger:
    """It only saves work: without it, a pass looks at every document and finds the same."""

    space: Space
    config: Config
    apart: Array
    """Pairs of keepers' origins that a label rules out."""

    def pending(self, kept: Array) -> Array:
        saved = self.space.load(_NAME)
        if not saved or saved["rules"].tobytes() != self._rules() or not len(saved["kept"]):
            return np.ones(len(kept), bool)
        settled = saved["kept"].view(KEPT)
        before = settled[np.minimum(settled["number"].searchsorted(kept["number"]), len(settled) - 1)]
        # Most new documents are at the end. One that a rollback brought back may be a match for any after it.
        pending = np.logical_or.accumulate((before["number"] != kept["number"]) | (before["key"] != kept["key"]))
        pending |= (before["link"] != kept["link"]) | (before["score"] != kept["score"])
        pending |= (kept["link"] > 0) & ~np.isin(kept["link"], kept["origin"])
        relabelled = np.setxor1d(saved["apart"].reshape(-1, 2) @ [1 << 32, 1], self.apart @ [1 << 32, 1])
        return pending | np.isin(kept["origin"], [relabelled >> 32, relabelled & 0xFFFFFFFF])

    def settle(self, kept: Array) -> None:
        rules = np.frombuffer(self._rules(), np.uint8)
        self.space.save(_NAME, {"rules": rules, "kept": kept.view(np.uint8), "apart": self.apart})

    def _rules(self) -> bytes:
        sections = "semantic.", "verify.guards", "short.max_words"
        return json.dumps({name: own for name, own in self.config.flat().items() if name.startswith(sections)}).encode()
