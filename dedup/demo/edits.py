"""The ways in which a story comes round again. Each edit returns a text that differs from the story's."""

import re
from collections.abc import Container
from dataclasses import replace
from random import Random

from dedup.demo.phrasebook import FIGURES, WORDING
from dedup.demo.story import Story

_Place = tuple[int, int]
_REWRITTEN_SHARE = 0.3


def repeat(story: Story, rng: Random) -> str:
    """The same text with other case or spacing."""
    headline, *body = story.sentences()
    gap = rng.choice(["  ", "\n", "\n\n"])
    return gap.join([rng.choice([headline, headline.upper()]), *body]) + "\n"


def reprint(story: Story, rng: Random) -> str:
    """Up to two synonyms, and perhaps a byline or a source line."""
    book, text = story.book, story.text()
    # Only Latin letters count as neighbours: Chinese words have no boundaries to match.
    patterns = {rf"(?<![A-Za-z]){word}(?![A-Za-z])": other for word, other in book.synonyms.items() if word in text}
    present = [pattern for pattern in patterns if re.search(pattern, text)]
    swaps = rng.sample(present, min(len(present), rng.randint(0, 2)))
    for pattern in swaps:
        text = re.sub(pattern, patterns[pattern], text, count=1)
    if swaps and rng.random() < 0.5:
        return text
    if rng.random() < 0.5:
        return text.replace("\n", f"\n{rng.choice(book.bylines)}\n", 1)
    return f"{text}\n{book.credit.format(rng.choice(list(book.outlets)))}"


def excerpt(story: Story, rng: Random) -> str:
    """Consecutive whole sentences, long enough to be more than a quotation."""
    book, body = story.book, story.sentences()[1:]
    while True:
        size = rng.randint(3, len(body) - 1)
        first = rng.randint(0, len(body) - size)
        text = book.space.join(body[first : first + size])
        if book.length(text) >= book.excerpt_length:
            return text


def rewrite(story: Story, rng: Random) -> str:
    """The same facts with about 30% of the wording changed."""
    places = _places(story, {WORDING})
    rng.shuffle(places)
    budget = _REWRITTEN_SHARE * story.book.length(story.text())
    chosen: list[_Place] = []
    while places and budget > 0:
        line, slot = places.pop()
        chosen.append((line, slot))
        budget -= story.book.length(story.lines[line][slot])
    return _redraw(story, chosen, rng)


def figure(story: Story, rng: Random) -> str:
    """An update in which one figure has changed."""
    return _redraw(story, [rng.choice(_places(story, FIGURES))], rng)


def reverse(story: Story, rng: Random) -> str:
    """What rose now fell, in the headline and in the lead."""
    return _redraw(story, _places(story, {"moved"}), rng)


def _places(story: Story, names: Container[str]) -> list[_Place]:
    return [
        (line, place)
        for line, template in enumerate(story.templates)
        for place, (name, _) in enumerate(template)
        if name in names
    ]


def _redraw(story: Story, places: list[_Place], rng: Random) -> str:
    lines = [line.copy() for line in story.lines]
    for line, slot in places:
        _, options = story.templates[line][slot]
        while lines[line][slot] == story.lines[line][slot]:
            lines[line][slot] = rng.choice(options)
    return replace(story, lines=lines).text()
