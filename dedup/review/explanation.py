"""One document's verdict, with the evidence for it."""

import numpy as np

from dedup import verify
from dedup.engine import Engine
from dedup.errors import DedupError
from dedup.layers.minhash import MinHash
from dedup.layers.simhash import SimHash
from dedup.results import Explanation
from dedup.store.arrivals import id_records
from dedup.store.catalog import rows
from dedup.store.storage import Storage
from dedup.text.texts import Texts
from dedup.text.tokeniser import tokenize
from dedup.verify.diff import edit_distance, word_diff

_DOCUMENT = """
    SELECT id, partition, status, duplicate_of, related_to, layer, score, reason, version, coalesce(
        (SELECT size FROM clusters WHERE keeper = if(status = 'duplicate', match, number)), 1
    ) AS cluster_size
    FROM documents WHERE number = {number:d}
"""


def explain(storage: Storage, id: str) -> Explanation:
    with storage.catalog.read() as connection:
        state = storage.snapshot_in(connection)
        latest = state.latest(id_records(id))
        found = rows(connection, _DOCUMENT.format(number=int(latest["entry"][0])))
    if not found:
        fate = "was deleted" if latest["event"][0] else "is not in the store"
        raise DedupError(f"The document {id!r} {fate}. `dedup export` lists the ids.")
    row = found[0]
    if not state.engine.config.store.texts:
        return Explanation(**row, text=None)
    match = state.latest(id_records(row["duplicate_of"] or row["related_to"] or ""))
    text, match_text = state.log.texts(np.concatenate([latest["origin"], match["origin"]])).to_arrow().to_pylist()
    if not match["entry"][0]:
        return Explanation(**row, text=text)
    diff = [(piece.kind, piece.text) for piece in word_diff(match_text, text)]
    return Explanation(
        **row, text=text, match_text=match_text, evidence=_evidence(state.engine, text, match_text), diff=diff
    )


def _evidence(engine: Engine, text: str, match_text: str) -> dict[str, float]:
    both = Texts.from_strings([text, match_text])
    tokens, coverage = tokenize(both), verify.compare(both, both[np.array([1, 0])], engine.config)["coverage"]
    simhash = SimHash(engine.config).signatures(tokens)
    minhash = MinHash(engine.config, engine.scheme).signatures(tokens, np.arange(2))
    return {
        "coverage": round(float(coverage[0]), 4),
        "coverage_of_match": round(float(coverage[1]), 4),
        "simhash_distance": int(np.bitwise_count(simhash[0] ^ simhash[1]).sum()),
        "minhash_similarity": round(float((minhash[0] == minhash[1]).mean()), 4),
        "edit_distance": edit_distance(match_text, text),
    }
