"""FAISS proposes neighbours among the vectors admitted so far. The stored vectors then give their cosines."""

import math

import faiss
import numpy as np

from dedup.compiled import Array
from dedup.semantic.embedder import Vectors
from dedup.semantic.space import INDEX, Space

EXACT_UP_TO = 50_000
NEIGHBOURS = 16
_BATCH = 16_384
_SAMPLE_PER_LIST = 40  # FAISS asks for 39


class Exact:
    """Quicker to fill than to load, so it is not saved."""

    def __init__(self, space: Space) -> None:
        self._space, self._index = space, faiss.IndexIDMap(faiss.IndexFlatIP(space.dimensions))

    def admit(self, keys: Array) -> None:
        self._index.add_with_ids(self._space.vectors(keys), keys.astype(np.int64))

    def search(self, vectors: Vectors) -> Array:
        """The keys of each vector's neighbours, and -1 where there are too few."""
        return self._index.search(vectors, NEIGHBOURS)[1]


class Approximate:
    """Inverted lists of 4-bit product codes: a bit for each dimension, scanned in SIMD registers."""

    def __init__(self, space: Space, keys: Array) -> None:
        saved, lists = space.load(INDEX), 2 ** round(math.log2(2 * math.sqrt(len(keys))))
        # Trained anew each time that the store has grown fourfold.
        if saved and saved["lists"][0] >= lists:
            self._index, indexed = faiss.deserialize_index(saved["faiss"]), saved["keys"]
        else:
            self._index, indexed = _trained(space, keys, lists), keys[:0]
        missing = keys[~np.isin(keys, indexed)]
        for start in range(0, len(missing), _BATCH):
            share = missing[start : start + _BATCH]
            self._index.add_with_ids(_padded(space.vectors(share)), share.astype(np.int64))
        indexed = np.concatenate([indexed, missing])
        if len(missing):
            contents = {"lists": np.array([self._index.nlist]), "keys": indexed}
            space.save(INDEX, contents | {"faiss": faiss.serialize_index(self._index)})
        self._admitted = np.zeros(int(indexed.max()) // 8 + 1, np.uint8)

    def admit(self, keys: Array) -> None:
        np.bitwise_or.at(self._admitted, keys >> 3, (1 << (keys & 7)).astype(np.uint8))

    def search(self, vectors: Vectors) -> Array:
        # Enough lists even for vectors with no structure, where a neighbour at 0.9 strays the furthest.
        probes, admitted = 2 * math.isqrt(self._index.nlist), faiss.IDSelectorBitmap(self._admitted)
        options = faiss.SearchParametersIVF(nprobe=probes, sel=admitted)
        return self._index.search(_padded(vectors), NEIGHBOURS, params=options)[1]


def index_for(space: Space, keys: Array) -> Exact | Approximate:
    return Exact(space) if len(keys) <= EXACT_UP_TO else Approximate(space, keys)


def _trained(space: Space, keys: Array, lists: int) -> faiss.IndexIVFPQFastScan:
    sample = np.random.default_rng(0).choice(keys, min(len(keys), _SAMPLE_PER_LIST * lists), replace=False)
    vectors = _padded(space.vectors(sample))
    width = vectors.shape[1]
    # Short vectors get more bits for each dimension, or too many would share a code.
    codes = width // (4 if width >= 256 else 2 if width >= 64 else 1)
    index = faiss.index_factory(width, f"IVF{lists},PQ{codes}x4fs")
    index.cp.min_points_per_centroid = 1  # or FAISS prints a warning
    index.train(vectors)
    return index


def _padded(vectors: Vectors) -> Vectors:
    """Codes cover equal shares of a vector, and come in pairs."""
    spare = -vectors.shape[1] % 8
    return np.pad(vectors, ((0, 0), (0, spare))) if spare else vectors
