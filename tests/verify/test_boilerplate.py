"""Pages that share most of their words, judged from end to end: the right keeper must also be a candidate."""

import random
import string

import polars as pl
import pytest

import dedup


@pytest.fixture
def prose():
    rng = random.Random(1)

    def prose(sentences):
        words = ("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(10 * sentences))
        return " ".join(" ".join(next(words) for _ in range(10)).capitalize() + "." for _ in range(sentences))

    return prose


def reprinted(page):
    return page[:-20] + page[-20:].replace(" ", " quite ", 1)


@pytest.mark.parametrize(("before", "own", "after"), [(40, 8, 40), (0, 1, 100)], ids=["body", "headline only"])
def test_boilerplate_neither_merges_different_pages_nor_hides_a_copy(prose, before, own, after):
    header, footer = prose(before), prose(after)
    pages = [f"{header}\n{prose(own)}\n{footer}" for _ in range(60)]
    verdicts = dedup.run(
        pl.DataFrame({"id": list(map(str, range(120))), "text": pages + [reprinted(page) for page in pages]})
    )
    assert verdicts["duplicate_of"].to_list() == [None] * 60 + list(map(str, range(60)))


def test_a_body_is_found_without_its_boilerplate(prose):
    footer, bodies = prose(60), [prose(10) for _ in range(30)]
    verdicts = dedup.run(
        pl.DataFrame({"id": list(map(str, range(60))), "text": [f"{body}\n{footer}" for body in bodies] + bodies})
    )
    assert verdicts["duplicate_of"].to_list() == [None] * 30 + list(map(str, range(30)))
