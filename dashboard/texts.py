"""Documents on the page: one alone, or two side by side with their differences marked."""

from collections.abc import Iterator, Mapping
from typing import Any

import streamlit as st

from dashboard import words
from dashboard.language import t
from dashboard.plain import escaped
from dedup.verify.diff import word_diff

_MOST_CHARACTERS = 100_000
# Of a stretch that both texts have, this many bytes stay in view at each end. Bytes, since Chinese says more in each.
_CONTEXT_BYTES = 110


def single(heading: str, text: str) -> None:
    st.html(_pane(heading, escaped(text[:_MOST_CHARACTERS]), text))


def pair(kept: str, new: str, headings: tuple[str, str], fold: bool = True) -> None:
    left, right = "".join(_marked(kept, new, "del", fold)), "".join(_marked(new, kept, "ins", fold))
    st.html(f'<div class="pair">{_pane(headings[0], left, kept)}{_pane(headings[1], right, new)}</div>')


def verdict(document: Mapping[str, Any]) -> None:
    """A line with a document's status, layer and reason."""
    status = "related" if document.get("related_to") else document["status"]
    names = {"kept": t("Kept"), "related": t("Kept, related"), "duplicate": t("Duplicate"), "empty": t("Empty")}
    line = f'<span class="tag {status}">{names[status]}</span>'
    if layer := document.get("layer"):
        line += f'<span class="tag">{words.layers()[layer]}</span>'
    st.html(f'<div class="verdict">{line}<span>{escaped(words.reason(document.get("reason") or ""))}</span></div>')


def _pane(heading: str, body: str, text: str) -> str:
    cut = t("Only the first {count:,} characters are shown.", count=_MOST_CHARACTERS)
    return (
        f'<section class="pane"><div class="heading">{escaped(heading)}</div><div class="text" dir="auto">{body}</div>'
        + (f'<div class="heading">{cut}</div>' if len(text) > _MOST_CHARACTERS else "")
        + "</section>"
    )


def _marked(text: str, other: str, tag: str, fold: bool) -> Iterator[str]:
    """Each side gets a diff of its own, because a diff spells only its second text exactly."""
    for kind, piece in word_diff(other[:_MOST_CHARACTERS], text[:_MOST_CHARACTERS]):
        if kind == "insert":
            yield f"<{tag}>{escaped(piece.rstrip())}</{tag}>{piece[len(piece.rstrip()) :]}"
        elif kind == "equal":
            yield _folded(piece) if fold else escaped(piece)


def _folded(text: str) -> str:
    data = text.encode(errors="replace")
    if len(data) < 3 * _CONTEXT_BYTES:
        return escaped(text)
    start = len(data[:_CONTEXT_BYTES].decode(errors="ignore"))
    stop = len(text) - len(data[-_CONTEXT_BYTES:].decode(errors="ignore"))
    # Cut between words, where the script has spaces.
    start, stop = text.rfind(" ", start - 15, start) + 1 or start, text.find(" ", stop, stop + 15) + 1 or stop
    summary = t("{count:,} matching characters", count=stop - start)
    hidden = f"<details><summary>⋯ {summary} ⋯</summary>{escaped(text[start:stop])}</details>"
    return escaped(text[:start]) + hidden + escaped(text[stop:])
