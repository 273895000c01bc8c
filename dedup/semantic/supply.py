"""Where vectors come from: a model, or a column of the user's."""

import logging
from collections.abc import Iterator

import numpy as np
import polars as pl

from dedup.compiled import Array
from dedup.errors import DedupError
from dedup.parallel import Progress
from dedup.semantic import embedder
from dedup.semantic.embedder import Vectors
from dedup.semantic.space import Space
from dedup.store import fields
from dedup.store.log import Log

# A kill loses one batch, which is under a minute's work for two cores.
_BATCH_ROWS, _BATCH_BYTES = 2048, 1 << 18
_PROBE = "The same model gives this sentence the same vector. 同一个模型给出同一个向量。"
# Well below what another processor or a GPU does to the same weights, and above what training does.
_SAME_MODEL = 0.9999


def from_model(space: Space, log: Log, origins: Array, model: str, progress: Progress) -> int:
    """Embed the texts that have no vector yet. Returns how many."""
    if space.holds(origins).all():
        return 0
    _clear_if_retrained(space, model)
    missing, done = origins[~space.holds(origins)], 0
    for share in _batches(log, missing):
        space.add(share, embedder.embed(log.texts(share).to_arrow().to_pylist(), model))
        done += len(share)
        progress(done / len(missing))
    return done


def _clear_if_retrained(space: Space, model: str) -> None:
    """A name or a folder can come to hold other weights, whose vectors must not meet the old ones."""
    probe, known = embedder.embed([_PROBE], model)[0], space.load("probe").get("vector", np.empty(0))
    if known.shape == probe.shape and known @ probe >= _SAME_MODEL:
        return
    if space.dimensions:
        logging.getLogger("dedup").warning(f"The model {model} has changed, so every document is embedded again.")
        space.clear()
    space.save("probe", {"vector": probe})


def _batches(log: Log, origins: Array) -> Iterator[Array]:
    for start in range(0, len(origins), _BATCH_ROWS):
        share = origins[start : start + _BATCH_ROWS]
        yield from np.split(share, np.flatnonzero(np.diff(log.sizes(share).cumsum() // _BATCH_BYTES)) + 1)


def from_column(space: Space, log: Log, entries: Array, column: str, progress: Progress) -> int:
    """Read the vectors that these entries brought, unless they were read before. Returns how many."""
    schema, missing, done = fields.common_schema(log.blocks), entries[~space.holds(entries)], 0
    if len(missing) and column not in schema.names:
        raise DedupError(
            f"semantic.column is {column!r}, but the documents have only {', '.join(schema.names)}. "
            "Name a column of vectors, or set it to '' to use the model."
        )
    for start in range(0, len(missing), _BATCH_ROWS):
        share = missing[start : start + _BATCH_ROWS]
        origins = log.records(share)["origin"]
        lists = _lists(pl.Series(column, fields.restored(log, schema, share, origins)[schema.names.index(column)]))
        if (given := lists.list.len().fill_null(0).to_numpy() > 0).any():
            ids = pl.Series(log.ids(origins[given]).to_arrow())
            space.add(share[given], _checked(lists.filter(given), ids, space.dimensions))
        done += int(given.sum())
        progress((start + len(share)) / len(missing))
    return done


def _lists(values: pl.Series) -> pl.Series:
    """CSV has no lists, so there a vector is JSON."""
    numbers = pl.List(pl.Float64)
    try:
        if values.dtype == pl.String:
            return values.replace("", None).str.json_decode(numbers).alias(values.name)
        if isinstance(values.dtype, pl.List | pl.Array):
            return values.cast(numbers)
    except pl.exceptions.PolarsError:
        pass
    raise DedupError(
        f"The column {values.name!r} holds something other than vectors. "
        "Set semantic.column to a column of lists of numbers, such as [0.12, -0.5]."
    )


def _checked(lists: pl.Series, ids: pl.Series, dimensions: int) -> Vectors:
    lengths = lists.list.len().to_numpy()
    dimensions = dimensions or int(np.bincount(lengths).argmax())
    if len(odd := np.flatnonzero(lengths != dimensions)):
        raise DedupError(
            f"The document {ids[int(odd[0])]!r} has {lengths[odd[0]]} numbers in {lists.name!r}, and others have "
            f"{dimensions}. Ingest it again with a vector like theirs. Another model's vectors need another column."
        )
    vectors = lists.list.to_array(dimensions).to_numpy()
    if len(odd := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        raise DedupError(
            f"The document {ids[int(odd[0])]!r} has a null, NaN or infinity in {lists.name!r}. "
            "Ingest it again with a whole vector, or with none."
        )
    return embedder.unit(vectors)
