"""Pairs for an analyst to review, from across the range of scores."""

import dataclasses

import numpy as np
import polars as pl

from dedup.store.catalog import Connection
from dedup.store.snapshot import Snapshot
from dedup.textless import engine_for
from dedup.verdict import COMPARED

UNLINKED = "unlinked"

# A document stands for the pair that it forms with its match. One that has none may still have met a candidate.
_DRAW = f"""
    WITH strata AS (
        SELECT *, CASE
            WHEN layer IS NULL THEN '{UNLINKED}'
            WHEN layer IN ('exact', 'semantic') THEN concat(status, ' ', layer)
            WHEN status = 'duplicate' THEN printf('duplicate %.2f', least(floor(score * 20), 19) / 20)
            ELSE printf('related %.1f', least(floor(score * 10), 9) / 10)
        END AS stratum
        FROM documents WHERE layer IS NOT NULL OR (status = 'kept' AND stage = {COMPARED})
    ), drawn AS (
        SELECT stratum, count(*) AS population,
            min_by((number, origin, coalesce(duplicate_of, related_to))::STRUCT(n UINTEGER, o UINTEGER, m VARCHAR),
                hash(origin), {{count:d}}) AS own
        FROM strata GROUP BY stratum
    ), listed AS (
        SELECT stratum, population, generate_subscripts(own, 1) AS rank, unnest(own) AS own FROM drawn
    )
    SELECT stratum, population, rank, own.n AS number, v.origin AS origin_a, own.o AS origin_b
    FROM listed LEFT JOIN (SELECT id, origin FROM verdicts WHERE retired IS NULL) v ON v.id = own.m
    ORDER BY rank, stratum
"""


def drawn(connection: Connection, count: int) -> pl.DataFrame:
    """Up to `count` documents of each stratum, at random and by turns, so that any first few are stratified too."""
    return pl.DataFrame(connection.sql(_DRAW.format(count=count)).to_arrow_table())


def paired(state: Snapshot, documents: pl.DataFrame) -> pl.DataFrame:
    """Give each unlinked document its nearest keeper, which no verdict records. Those with none drop out."""
    unlinked = (documents["stratum"] == UNLINKED).to_numpy()
    numbers, partners = documents["number"].to_numpy()[unlinked], documents["origin_a"].fill_null(0).to_numpy().copy()
    if len(numbers):
        lax = dict.fromkeys(("verify.related_coverage", "verify.related_short_coverage"), 0.01)
        engine, others = engine_for(state.engine.config.changed(lax), state.engine.scheme), dataclasses.replace(state)
        others.make_room(len(numbers))
        others.until[numbers] = 1  # or each would find itself
        texts, base = state.texts(numbers), state.log.next
        match = engine.judge(base, texts, engine.fingerprint(texts, np.zeros(len(texts), np.uint64)), others).match
        partners[unlinked] = state.log.records(np.where(match < base, match, numbers[np.maximum(match - base, 0)]))[
            "origin"
        ]
    return documents.with_columns(origin_a=pl.Series(partners)).filter(pl.col("origin_a") > 0)
