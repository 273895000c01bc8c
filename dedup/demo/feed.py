"""A seeded feed of invented Chinese and English news, with the truth about every copy in it."""

from datetime import date, timedelta
from random import Random

import polars as pl

from dedup.demo import edits, phrasebook
from dedup.demo.schedule import TRUE_COPIES, Arrival, arrivals
from dedup.demo.story import Story, write_article, write_comment

_WRITERS = {"article": write_article, "comment": write_comment}
_EDITS = {
    "repeat": edits.repeat,
    "reprint": edits.reprint,
    "excerpt": edits.excerpt,
    "rewrite": edits.rewrite,
    "figure": edits.figure,
    "reversed": edits.reverse,
}
_SCHEMA = pl.Schema(
    {
        "id": pl.String(),
        "date": pl.Date(),
        "source": pl.String(),
        "language": pl.String(),
        "url": pl.String(),
        "text": pl.String(),
        "synthetic": pl.Boolean(),
        "kind": pl.String(),
        "copy_of": pl.String(),
    }
)
_ORIGINALS_PER_UNRELATED_PAIR = 10


def generate(days: int = 21, per_day: int = 200, seed: int = 1, start: date | None = None) -> pl.DataFrame:
    """Write the feed in arrival order. Without `start` it ends yesterday.

    `kind` and `copy_of` are the ground truth. With the same `start`, a longer feed begins with the shorter one.
    """
    first_day = start or date.today() - timedelta(days)
    books = [phrasebook.load("en"), phrasebook.load("zh")]
    rng = Random(seed)
    originals: dict[Arrival, tuple[str, Story]] = {}
    rows = []
    for arrival in arrivals(days, per_day, rng):
        day = first_day + timedelta(arrival.day)
        document_id = f"{day:%Y%m%d}-{arrival.number + 1:04d}"
        if arrival.source is None:
            story = _WRITERS[arrival.kind](rng.choice(books), rng)
            originals[arrival] = document_id, story
            text, kind, copy_of = story.text(), "original", None
        else:
            copy_of, story = originals[arrival.source]
            text, kind = _EDITS[arrival.kind](story, rng), arrival.kind
        outlet, host = rng.choice(list(story.book.outlets.items()))
        section = "comments" if arrival.kind == "comment" else story.topic
        url = f"https://{host}/{section}/{document_id}"
        rows.append((document_id, day, outlet, story.book.language, url, text, True, kind, copy_of))
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")


def labelled_pairs(feed: pl.DataFrame) -> pl.DataFrame:
    """Pair each copy or variant (b) with its original (a), and add unrelated originals on one topic.

    `label` is 1 where b adds nothing to a, else 0.
    """
    derived = feed.select(id_a="copy_of", id_b="id", label=pl.col("kind").is_in(TRUE_COPIES).cast(pl.Int64))
    topic = pl.col("url").str.split("/").list.get(3)
    unrelated = (
        feed.filter(pl.col("kind") == "original")
        .select(id_a=pl.col("id").shift().over("language", topic), id_b="id", label=pl.lit(0, pl.Int64))
        .gather_every(_ORIGINALS_PER_UNRELATED_PAIR)
    )
    return (
        pl.concat([derived, unrelated])
        .join(feed.select(id_a="id", text_a="text"), on="id_a", maintain_order="left")
        .join(feed.select(id_b="id", text_b="text"), on="id_b", maintain_order="left")
        .select("id_a", "id_b", "text_a", "text_b", "label")
    )
