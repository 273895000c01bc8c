"""Texts to unit vectors, with any sentence-transformers model. Torch is imported when a model is first needed."""

import functools
import math
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from dedup.errors import DedupError

Vectors = np.ndarray[Any, np.dtype[np.float32]]

# Room for the special tokens, and for a word that was cut in two and so takes more tokens than it did.
_SPARE_TOKENS = 6
# A model may accept thousands of tokens, but attention's memory grows with their square.
_MOST_TOKENS = 512
# A tokenizer keeps its options as state, so threads must take turns.
_turn = threading.Lock()


def available() -> bool:
    """Whether the extra `semantic` is installed."""
    return all(find_spec(name) for name in ("sentence_transformers", "faiss"))


def require() -> None:
    if not available():
        raise DedupError(
            "The semantic layer needs sentence-transformers and FAISS. "
            "In the project's folder, run: pip install '.[semantic]'"
        )


def embed(texts: Sequence[str], model: str) -> Vectors:
    """A unit vector for each text. That of a long text is the mean over all its chunks."""
    require()
    with _turn:
        loaded = _load(model)
        if not len(texts):
            return np.empty((0, loaded.encode([""], show_progress_bar=False).shape[1]), np.float32)
        chunks = [_chunks(text.encode(errors="replace").decode(), loaded) for text in texts]
        vectors = loaded.encode([c for own in chunks for c in own], normalize_embeddings=True, show_progress_bar=False)
    return unit(np.add.reduceat(vectors.astype(np.float32), np.cumsum([0, *map(len, chunks[:-1])])))


def unit(vectors: np.ndarray[Any, Any]) -> Vectors:
    """Rows scaled to length 1. Zeros stay zeros, which match nothing."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return (vectors / np.where(lengths, lengths, 1)).astype(np.float32, copy=False)


def _chunks(text: str, model: Any) -> list[str]:
    """Pieces of about equal length that the model reads whole. Left to itself, it would read only the first."""
    if math.isinf(limit := model.max_seq_length or math.inf):  # a static model
        return [text]
    room = min(limit, _MOST_TOKENS) - _SPARE_TOKENS
    if len(text.encode()) < room:
        return [text]
    spans = model.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False).offset_mapping
    count = math.ceil(len(spans) / room)
    cuts = [spans[len(spans) * n // count][0] for n in range(1, count)]
    return [text[start:stop] for start, stop in pairwise([0, *cuts, len(text)])]


@functools.lru_cache(maxsize=2)
def _load(name: str) -> Any:
    """On a GPU, if torch sees one."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    if not name.strip():
        raise DedupError("No model is named. Set semantic.model to a model's name or folder.")
    place = os.path.expanduser(name)  # noqa: PTH111 (a Path would lose the ./ that marks a folder)
    if place.startswith((".", "/")) and not Path(place).is_dir():
        raise DedupError(f"There is no model folder {name}. Set semantic.model to a model's name or folder.")
    # The cache first: otherwise every load asks the hub for news, and could bring other weights under the same name.
    with suppress(Exception):
        return SentenceTransformer(place, local_files_only=True)
    try:
        return SentenceTransformer(place)
    except Exception as error:  # four libraries load a model, and each raises its own kinds
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        raise DedupError(
            f"Cannot load the model {name}: {cause}. Check the name and the network, or set semantic.model to a folder."
        ) from error
