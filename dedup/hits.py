"""Where the text and the embedding are in what retrievers return."""

import functools
import struct
from collections.abc import Callable, Mapping, Sequence, Sized
from typing import Any

import numpy as np

from dedup.compiled import Array
from dedup.errors import DedupError

Key = str | Callable[[Any], Any]
"""A key or attribute, a dotted path of them, or a function of the hit."""

_TEXTS = (
    "page_content",
    "text",
    "content",
    "chunk_text",
    "chunk",
    "passage",
    "body",
    "document",
    "文本",
    "正文",
    "内容",
)
_EMBEDDINGS = ("embedding", "vector")
# Where search engines and vector databases put a hit's own fields.
_WRAPPERS = ("node", "document", "payload", "_source", "entity", "properties", "fields", "metadata")
_SCORE = (int, float, np.number)
_ABSENT = object()
_has: Callable[[type, str], bool] = functools.lru_cache(256)(hasattr)  # a pydantic class is slow to say no
_EMBEDDINGS_REMEDY = "Give one for each hit, or set `embeddings` to false to compare the wording alone."


def texts_of(hits: Sequence[Any], key: Key | None) -> list[str]:
    texts = [_usual_text(hit) if key is None else _named(hit, key) for hit in hits]
    for rank, text in enumerate(texts):
        if not isinstance(text, str | None):
            hit = hits[rank]
            found = f"with the keys {', '.join(map(str, hit))}" if isinstance(hit, Mapping) else type(hit).__name__
            where = f" under {key!r}" if isinstance(key, str) else ""
            raise DedupError(f"Hit {rank} ({found:.200}) has no text{where}. Say where it is with `key`.")
    return [text or "" for text in texts]


def rows_of(hits: Sequence[Any], given: Any) -> Any:
    """Each hit's embedding, or None for a hit without. None in place of all if there are none to use."""
    if given is False or not hits:
        return None
    if given is None:
        # Looking for what is not there is slow, so the first hit speaks for all.
        return None if _usual_embedding(hits[0]) is None else [_usual_embedding(hit) for hit in hits]
    if isinstance(given, str) or callable(given):
        return [_named(hit, given) for hit in hits]
    if isinstance(given, Mapping) or not isinstance(given, Sized) or len(given) != len(hits):
        raise DedupError(f"The embeddings are not {len(hits)} rows. {_EMBEDDINGS_REMEDY}")
    return given


def matrix(rows: Any) -> Array:
    """A hit without an embedding gets zeros, which match nothing."""
    try:
        vectors = _floats(rows)
    except TypeError, ValueError, OverflowError, struct.error:
        vectors = np.empty(0)
    if vectors.ndim != 2 or not np.isfinite(vectors).all():
        raise DedupError(f"The embeddings are not rows of finite numbers, all of one length. {_EMBEDDINGS_REMEDY}")
    return vectors


def _floats(rows: Any) -> Array:
    if not isinstance(rows, list | tuple):
        return np.array(rows, np.float32, order="C")
    width = max((len(row) for row in rows if row is not None), default=0)
    vectors, layout = np.zeros((len(rows), width), np.float32), struct.Struct(f"{width}f")
    for rank, row in enumerate(rows):
        if isinstance(row, list):
            layout.pack_into(vectors.data, rank * layout.size, *row)  # several times as fast as numpy reads a list
        elif row is not None:
            vectors[rank] = np.reshape(row, width)
    return vectors


def _field(holder: Any, name: str) -> Any:
    return holder.get(name, _ABSENT) if _has(type(holder), "get") else getattr(holder, name, _ABSENT)


def _unscored(hit: Any) -> Any:
    """The document of a pair of document and score."""
    if type(hit) in (tuple, list) and len(hit) == 2 and isinstance(hit[0], _SCORE) != isinstance(hit[1], _SCORE):
        return hit[isinstance(hit[0], _SCORE)]
    return hit


def _named(hit: Any, key: Key) -> Any:
    if callable(key):
        return key(hit)
    found = _unscored(hit)
    if (whole := _field(found, key)) is not _ABSENT:
        return whole
    for name in key.split("."):
        found = _field(found, name)
    return found


def _usual_text(hit: Any) -> Any:
    hit = _unscored(hit)
    if isinstance(hit, str | None):
        return hit
    # LlamaIndex's wrapper has a `text` too, which raises for some kinds of node.
    if _has(type(hit), "get_content"):
        return hit.get_content()
    return _usual(hit, _TEXTS, str)


def _usual_embedding(hit: Any) -> Any:
    hit = _unscored(hit)
    found = None if isinstance(hit, str) else _usual(hit, _EMBEDDINGS, list | tuple | np.ndarray)
    return None if found is _ABSENT else found


def _usual(hit: Any, names: Sequence[str], kind: Any, wrappers: Sequence[str] = _WRAPPERS) -> Any:
    """The first value of this kind under one of the names. None if they hold only that."""
    nothing = _ABSENT
    for name in names:
        if isinstance(value := _field(hit, name), kind):
            return value
        nothing = None if value is None else nothing
    for wrapper in wrappers:
        inner = _field(hit, wrapper)
        if inner is not _ABSENT and (value := _usual(inner, names, kind, ())) is not _ABSENT:
            return value
    return nothing
