"""Reasons to doubt a high cosine. An embedding is nearly blind to each of them."""

import re

from dedup import verify
from dedup.config import Config
from dedup.semantic import embedder
from dedup.text.texts import Texts
from dedup.text.tokeniser import tokenize

_SENTENCE_END = re.compile(r"(?<=[。！？；])|(?<=[.!?])\s+(?![a-z])|\n\s*\n")
_WORD, _HAN = re.compile(r"[A-Za-zÀ-ɏͰ-ӿ]+[+#]*"), re.compile(r"[\u3400-\u9fff]")
# Any other capitalised word may be a name, even at the start of a sentence.
_OPENER = re.compile(
    "a|am|an|any|are|as|at|can|could|did|do|does|for|has|have|how|i|if|in|is|it|its|must|of|on|please|should|some|"
    "that|the|there|these|they|this|those|was|we|were|what|which|will|would|you"
)
# A text may be longer than its paraphrase by this share, and by a few words.
_LONGER, _SPARE_WORDS = 1.25, 2
_MOST_SENTENCES = 1000
_MOSTLY_SHARED = 2 / 3


def may_link(text: str, keeper: str, cosine: float, config: Config) -> bool:
    """Shared characters raise the cosine of short Chinese texts whatever the others say, which can be the point."""
    if not config.verify.guards or not _HAN.search(text) or cosine >= (1 + config.semantic.threshold) / 2:
        return True
    ours, theirs, lengths = _read(text, keeper)
    shared = len({*ours} & {*theirs}) / max(len({*ours}), len({*theirs}), 1)
    return max(lengths) >= config.short.max_words or shared < _MOSTLY_SHARED


def may_drop(text: str, keeper: str, config: Config) -> bool:
    if not config.verify.guards:
        return True
    fewer, more = sorted(_read(text, keeper)[2])
    if more > _LONGER * fewer + _SPARE_WORDS or _contradicts(text, keeper):
        return False
    ours, theirs, is_short = _sentences(text), _sentences(keeper), more < config.short.max_words
    if is_short and (config.semantic.column or len(ours) == 1):
        return not _differs(text, keeper)
    # The mean of a long text's vectors hides what any one sentence says, so each must find its own match.
    if config.semantic.column or max(len(ours), len(theirs)) > _MOST_SENTENCES:
        return False
    return _all_matched(sorted(set(ours) - set(theirs)), theirs, config)


def _read(text: str, keeper: str) -> tuple[list[int], list[int], list[float]]:
    """The tokens of each, and their lengths in words."""
    tokens = tokenize(Texts.from_strings([text, keeper]))
    ours, theirs = (tokens.hashes[tokens.bounds[n] : tokens.bounds[n + 1]].tolist() for n in range(2))
    return ours, theirs, tokens.words.tolist()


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
    """In Chinese, a word in letters is a name in any case."""
    is_chinese = _HAN.search(text)
    names = {word.casefold() for word in _WORD.findall(text) if is_chinese or not word.islower()}
    return not all(map(_OPENER.fullmatch, names - {word.casefold() for word in _WORD.findall(other)}))


def _other_order(text: str, keeper: str) -> bool:
    """Whether the words that both use once have swapped places, or they share none: a model may know neither's."""
    ours, theirs, _ = _read(text, keeper)
    places = [theirs.index(token) for token in ours if ours.count(token) == theirs.count(token) == 1]
    return not places or places != sorted(places)
