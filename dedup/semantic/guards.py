"""Reasons to keep a document that is close in meaning. An embedding is nearly blind to each of them."""

import re

import numpy as np

from dedup import verify
from dedup.config import Config
from dedup.semantic import embedder
from dedup.text.texts import Texts
from dedup.text.tokeniser import tokenize

_SENTENCE_END = re.compile(r"(?<=[。！？；])|(?<=[.!?])\s+(?![a-z])|\n\s*\n")
_CAPITALISED = re.compile(r"(?<=[^\w.!?][ \n]|\w[ \n])[\"'(]?([A-Z]\w+)")
_LATIN, _HAN = re.compile(r"[A-Za-z]+"), re.compile(r"[\u3400-\u9fff]")
# A text may be longer than its paraphrase by this share, and by a few words.
_LONGER, _SPARE_WORDS = 1.25, 2
_MOST_SENTENCES = 1000


def may_drop(text: str, keeper: str, config: Config) -> bool:
    if not config.verify.guards:
        return True
    fewer, more = sorted(tokenize(Texts.from_strings([text, keeper])).words.tolist())
    if more > _LONGER * fewer + _SPARE_WORDS or _contradicts(text, keeper):
        return False
    ours, theirs, is_short = _sentences(text), _sentences(keeper), more < config.short.max_words
    if is_short and (config.semantic.column or len(ours) == 1):
        return not _differs(text, keeper)
    # The mean of a long text's vectors hides what any one sentence says, so each must find its own match.
    if config.semantic.column or max(len(ours), len(theirs)) > _MOST_SENTENCES:
        return False
    return _all_matched(sorted(set(ours) - set(theirs)), theirs, config)


def _sentences(text: str) -> list[str]:
    return [" ".join(piece.split()) for piece in _SENTENCE_END.split(text) if piece.strip()]


def _all_matched(ours: list[str], theirs: list[str], config: Config) -> bool:
    vectors = embedder.embed([*ours, *theirs], config.semantic.model)
    cosines = vectors[: len(ours)] @ vectors[len(ours) :].T
    if (cosines.max(axis=1) < config.semantic.threshold).any():
        return False
    pairs = zip(ours, (theirs[best] for best in cosines.argmax(axis=1)), strict=True)
    return not any(_contradicts(*pair) or _differs(*pair) for pair in pairs)


def _contradicts(text: str, keeper: str) -> bool:
    return bool(verify.contradicts(Texts.from_strings([text]), Texts.from_strings([keeper]))[0])


def _differs(text: str, keeper: str) -> bool:
    return _other_names(text, keeper) or _other_names(keeper, text) or _other_order(text, keeper)


def _other_names(text: str, other: str) -> bool:
    names = (_LATIN if _HAN.search(text) else _CAPITALISED).findall(text)
    return any(name.casefold() not in other.casefold() for name in names)


def _other_order(text: str, keeper: str) -> bool:
    tokens = tokenize(Texts.from_strings([text, keeper]))
    ours, theirs = (tokens.hashes[tokens.bounds[n] : tokens.bounds[n + 1]].tolist() for n in range(2))
    places = [theirs.index(token) for token in ours if ours.count(token) == theirs.count(token) == 1]
    return bool((np.diff(places) < 0).any())
