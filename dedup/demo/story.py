"""Write original articles and reader comments from a phrase book."""

from dataclasses import dataclass
from random import Random

from dedup.demo.phrasebook import Phrasebook, Section, Template, Topic

# Drawn once, so that a story keeps to its subject. Other slots are drawn afresh wherever they stand.
_SUBJECT = ("town", "firm", "body", "metric", "moved", "period")


@dataclass(frozen=True)
class Story:
    """A headline and sentences, kept slot by slot so that an edit knows a figure from a turn of phrase."""

    book: Phrasebook
    topic: str
    templates: list[Template]
    lines: list[list[str]]

    def sentences(self) -> list[str]:
        """The headline, then each sentence. A comment has its one sentence only."""
        return [line[0].upper() + line[1:] for line in map("".join, self.lines)]

    def text(self) -> str:
        headline, *body = self.sentences()
        return f"{headline}\n{self.book.space.join(body)}" if body else headline


def write_article(book: Phrasebook, rng: Random) -> Story:
    topic = rng.choice(book.topics)
    lead, *others = topic.sections
    while True:
        chosen = sorted(rng.sample(range(len(others)), rng.randint(6, 8)))
        sections = [lead, *(others[number] for number in chosen)]
        story = _fill(book, topic, [rng.choice(topic.headlines), *(_sentence(each, rng) for each in sections)], rng)
        if book.length(story.text()) in book.article_length:
            return story


def write_comment(book: Phrasebook, rng: Random) -> Story:
    topic = rng.choice(book.topics)
    return _fill(book, topic, [_sentence(topic.comment, rng)], rng)


def _sentence(section: Section, rng: Random) -> Template:
    return rng.choice(section.openings) + rng.choice(section.endings)


def _fill(book: Phrasebook, topic: Topic, templates: list[Template], rng: Random) -> Story:
    subject = {name: rng.choice(topic.slots[name]) for name in _SUBJECT}
    draw = rng.random  # Several times faster than `choice`, and this loop is most of the generator's time.
    lines = [
        [
            (subject.get(name) or options[int(draw() * len(options))]) if name else options[0]
            for name, options in template
        ]
        for template in templates
    ]
    return Story(book, topic.name, templates, lines)
