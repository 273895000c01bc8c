"""What becomes of a document that has candidates: a link to the nearest, or a drop where nothing objects."""

from collections import defaultdict

import numpy as np

from dedup.compiled import Array
from dedup.config import Config
from dedup.semantic.guards import may_drop, may_link
from dedup.semantic.matching import Match
from dedup.store.record import MERGE
from dedup.store.snapshot import Snapshot
from dedup.verdict import DUPLICATE

_MOST_TRIES = 4


def keepers_apart(state: Snapshot) -> Array:
    """The origins of keepers whose clusters hold texts that an analyst has called different."""
    origins = state.different.reshape(-1)
    verdicts = state.log.records(state.latest(state.log.records(origins))["entry"])
    dropped = (verdicts["status"] == DUPLICATE) & (verdicts["origin"] == origins)
    return np.where(dropped, state.log.records(verdicts["match"])["origin"], origins).reshape(-1, 2)


class Chooser:
    def __init__(self, state: Snapshot, config: Config, kept: Array, apart: Array) -> None:
        self._state, self._config, self._kept = state, config, kept
        self._apart: defaultdict[int, set[int]] = defaultdict(set)
        for one, other in apart.tolist():
            self._set_apart(one, other)

    def __call__(self, place: int, candidates: Array, scores: Array) -> Match | None:
        origins, settings = self._kept["origin"], self._config.semantic
        ruled_out = list(self._apart.get(int(origins[place]), ()))
        if ruled_out:
            allowed = ~np.isin(origins[candidates], ruled_out)
            candidates, scores = candidates[allowed], scores[allowed]
        nearest = list(zip(candidates[:_MOST_TRIES].tolist(), scores.tolist(), strict=False))
        text, *texts = self._state.log.texts(origins[[place, *candidates[:_MOST_TRIES]]]).to_arrow().to_pylist()
        if settings.action == "drop" and not self._has_paraphrases(place):
            for (keeper, score), theirs in zip(nearest, texts, strict=True):
                if score >= settings.drop_threshold and may_drop(text, theirs, self._config):
                    for other in ruled_out:
                        self._set_apart(int(origins[keeper]), other)
                    return Match(keeper, score, drop=True)
        for (keeper, score), theirs in zip(nearest, texts, strict=True):
            if may_link(text, theirs, score, self._config):
                return Match(keeper, score, drop=False)
        return None

    def _has_paraphrases(self, place: int) -> bool:
        """Those were dropped for being close to this document. To move them on with it would be a chain."""
        _, members = self._state.members(self._kept["number"][[place]])
        return bool((self._state.log.records(members[self._state.until[members] == 0])["event"] == MERGE).any())

    def _set_apart(self, one: int, other: int) -> None:
        self._apart[one].add(other)
        self._apart[other].add(one)
