"""Read a language's phrase book (en.toml, zh.toml) into templates that are quick to fill."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import product
from typing import Any, NamedTuple

WORDING = "wording"
FIGURES = {
    "percent": [f"{tenths / 10}%" for tenths in range(11, 400)],
    "amount": [f"{tenths / 10}" for tenths in range(15, 990)],
    "count": [str(count) for count in range(120, 1900)],
    "small": [str(count) for count in range(3, 49)],
    "year": [str(year) for year in range(1958, 2016)],
}
_NOT_HAN = re.compile(r"[^\u4e00-\u9fff]+")
_MARKUP = re.compile(r"(\{.*?\}|<\w+>)")

# One place in a template: its name and its options. Fixed text has no name and one option.
Slot = tuple[str, list[str]]
Template = list[Slot]


class Section(NamedTuple):
    """The ways to write one sentence: any opening goes with any ending."""

    openings: list[Template]
    endings: list[Template]


@dataclass(frozen=True)
class Topic:
    name: str
    slots: dict[str, list[str]]
    headlines: list[Template]
    sections: list[Section]
    comment: Section


@dataclass(frozen=True)
class Phrasebook:
    language: str
    space: str
    article_length: range
    excerpt_length: int
    synonyms: dict[str, str]
    bylines: list[str]
    credit: str
    outlets: dict[str, str]
    topics: list[Topic]

    def length(self, text: str) -> int:
        """Count English words or Han characters."""
        return len(text.split() if self.space else _NOT_HAN.sub("", text))


@cache
def load(language: str) -> Phrasebook:
    book = tomllib.loads(files("dedup.demo").joinpath(f"{language}.toml").read_text(encoding="utf-8"))
    names = {slot: ["".join(name) for name in product(*syllables)] for slot, syllables in book["names"].items()}
    shared = FIGURES | names | book["slots"] | {"moved": book["opposites"]}
    shortest, longest = book["article_length"]
    return Phrasebook(
        language=language,
        space=book["space"],
        article_length=range(shortest, longest + 1),
        excerpt_length=book["excerpt_length"],
        synonyms=dict(book["synonyms"]),
        bylines=book["bylines"],
        credit=book["credit"],
        outlets=book["outlets"],
        topics=[_topic(name, shared | slots, book) for name, slots in book["topics"].items()],
    )


def _topic(name: str, slots: dict[str, list[str]], book: dict[str, Any]) -> Topic:
    def section(openings: list[str], endings: list[str]) -> Section:
        return Section(
            [_parse(opening + book["comma"], slots) for opening in openings],
            [_parse(ending + book["stop"], slots) for ending in endings],
        )

    return Topic(
        name=name,
        slots=slots,
        headlines=[_parse(headline, slots) for headline in book["headlines"]],
        sections=[section(**halves) for halves in book["sections"]],
        comment=section(*book["comment"]),
    )


def _parse(template: str, slots: dict[str, list[str]]) -> Template:
    def slot(part: str) -> Slot:
        if part.startswith("{"):
            return WORDING, part[1:-1].split("|")
        if part.startswith("<"):
            return part[1:-1], slots[part[1:-1]]
        return "", [part]

    return [slot(part) for part in _MARKUP.split(template) if part]
