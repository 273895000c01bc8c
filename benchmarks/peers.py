"""The peers, each saying of every text whether it is a duplicate. All use 128 hashes of 3-token shingles.

python benchmarks/peers.py PEER FILE.parquet...
"""

import multiprocessing
import re
import sys
from array import array
from collections.abc import Iterable, Iterator

import polars as pl

HAN = "\u4e00-\u9fff"
TOKEN = re.compile(rf"[{HAN}]|[^\W{HAN}]+")
HASHES, BANDS = 128, 16


def shingles(text: str) -> list[str]:
    tokens = TOKEN.findall(text.lower())
    return list(map(" ".join, zip(tokens, tokens[1:], tokens[2:], strict=False))) or [" ".join(tokens)]


def datasketch(texts: list[str], threshold: float = 0.8) -> Iterator[bool]:
    from datasketch import MinHash, MinHashLSH

    index = MinHashLSH(threshold, HASHES)
    encoded = ([shingle.encode() for shingle in shingles(text)] for text in texts)
    for number, sketch in enumerate(MinHash.generator(encoded, num_perm=HASHES)):
        if not (found := bool(index.query(sketch))):
            index.insert(number, sketch)
        yield found


def rensa(texts: list[str], threshold: float = 0.8) -> Iterator[bool]:
    from rensa import RMinHash, RMinHashLSH

    index, sketches = RMinHashLSH(threshold, HASHES, BANDS), []
    for number, text in enumerate(texts):
        sketches.append(sketch := RMinHash(HASHES, 1))
        sketch.update(shingles(text))
        if not (found := any(sketches[other].jaccard(sketch) >= threshold for other in index.query(sketch))):
            index.insert(number, sketch)
        yield found


def gaoya(texts: list[str], threshold: float = 0.8) -> Iterator[bool]:
    index = _gaoya_index(texts, threshold)
    for number, text in enumerate(texts):
        if not (found := bool(index.query(text))):
            index.insert_document(number, text)
        yield found


def _gaoya_index(texts: list[str], threshold: float):
    from gaoya.minhash import MinHashStringIndex

    # Its own analysers run in Rust, and the one for words cannot split Chinese.
    sample = "".join(texts[:300])
    analyser = "char" if 3 * len(re.findall(f"[{HAN}]", sample)) > len(sample) else "word"
    return MinHashStringIndex(32, threshold, BANDS, HASHES // BANDS, None, analyser, True, (3, 3))


def gaoya_batch(texts: list[str], threshold: float = 0.8) -> Iterable[bool]:
    """Its parallel bulk calls."""
    index = _gaoya_index(texts, threshold)
    index.par_bulk_insert_docs(list(range(len(texts))), texts)
    return [min(found, default=number) < number for number, found in enumerate(index.par_bulk_query(texts))]


def rensa_batch(texts: list[str], threshold: float = 0.8) -> Iterable[bool]:
    """Its matrix calls. Shingling is Python and takes most of the time, so every core does it in a process."""
    from rensa import RMinHash, RMinHashLSH

    index, flags = RMinHashLSH(threshold, HASHES, BANDS), []
    with multiprocessing.get_context("spawn").Pool() as pool:
        for hashes, offsets in pool.imap(_hashed, (texts[at : at + 1000] for at in range(0, len(texts), 1000))):
            matrix = RMinHash.digest_matrix_from_flat_token_hashes(hashes, offsets, HASHES, 1)
            flags += index.insert_matrix_and_query_duplicate_flags(matrix, len(flags))
    return flags


def _hashed(texts: list[str]) -> tuple[array, array]:
    from rensa import RMinHash

    hashes, offsets = array("Q"), array("Q", [0])
    for text in texts:
        hashes.extend(RMinHash.hash_token_sets([shingles(text)])[0])
        offsets.append(len(hashes))
    return hashes, offsets


PEERS = {peer.__name__: peer for peer in (datasketch, rensa, gaoya, rensa_batch, gaoya_batch)}

if __name__ == "__main__":
    corpus = pl.read_parquet(sys.argv[2:], columns=["text"])["text"].to_list()
    print(f"{sys.argv[1]}: {sum(PEERS[sys.argv[1]](corpus)):,} duplicates in {len(corpus):,}", file=sys.stderr)
