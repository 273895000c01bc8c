from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import dedup
from dedup import DedupError, retrieval
from dedup.demo.feed import generate
from dedup.retrieval import Dropped

RESET = "To reset the router, hold the button on the back until the light turns amber."
REWORDED = "Keep the rear button pressed until you see amber, and the router resets."
BILLING = "Invoices are sent by email at the start of each month."
TEXTS = [RESET, RESET.upper(), BILLING]
Row = namedtuple("Row", ["text", "score"])


def at(*degrees):
    """Unit vectors in a plane. Those within 18 degrees of each other have a cosine over 0.95."""
    return np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], axis=1)


def prose(seed, words=80):
    letters = np.random.default_rng(seed).choice(list("bcdfghklmprst"), (words, 6))
    return " ".join(map("".join, letters))


def test_wording_gets_the_verdicts_of_a_run():
    texts = generate(days=3, per_day=100, seed=5)["text"].to_list()
    run = dedup.run(texts).with_row_index("rank")
    copies = run.filter(pl.col("status") == "duplicate").with_columns(pl.col("duplicate_of").cast(int))
    best = dedup.unique(texts)
    assert best == run.filter(pl.col("status") != "duplicate")["text"].to_list()
    assert best.dropped == copies.select(*Dropped._fields).rows()
    assert len({each.layer for each in best.dropped}) > 1


@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: text,
        lambda text: {"id": 1, "text": text},
        lambda text: {"text": None, "content": text},
        lambda text: {"_score": 1.0, "_source": {"body": text}},
        lambda text: SimpleNamespace(page_content=text),
        lambda text: SimpleNamespace(payload={"text": text}, vector=None),
        lambda text: SimpleNamespace(properties={"text": text}, vector={}),
        lambda text: (SimpleNamespace(page_content=text), np.float32(0.5)),
        lambda text: (0.5, text),
        lambda text: Row(text, 0.5),
    ],
)
def test_the_callers_own_objects_come_back_in_rank_order(wrap):
    hits = [wrap(text) for text in TEXTS]
    assert [id(hit) for hit in dedup.unique(iter(hits))] == [id(hits[0]), id(hits[2])]


@pytest.mark.parametrize("key", ["found.answer", "flat.name", lambda hit: hit["found"].answer])
def test_a_key_says_where_the_text_is(key):
    hits = [{"text": "same", "flat.name": text, "found": SimpleNamespace(answer=text)} for text in TEXTS]
    assert dedup.unique(hits, key=key) == [hits[0], hits[2]]


@pytest.mark.parametrize(("k", "best"), [(0, []), (1, [RESET]), (2, [RESET, BILLING]), (9, [RESET, BILLING])])
def test_k_counts_the_hits_that_differ(k, best):
    assert dedup.unique(TEXTS, k) == best


def test_the_hits_that_were_passed_over_are_reported():
    best = dedup.unique([RESET, RESET, BILLING, BILLING], k=2)
    assert best.dropped == [Dropped(1, 0, "exact", 1.0, "same content")]


@pytest.mark.parametrize("repeats", [1, 14, 15, 16, 40])
def test_k_hits_are_found_however_far_down_they_are(repeats):
    hits = [RESET] * repeats + [prose(seed) for seed in range(40)]
    assert dedup.unique(hits, k=3, embeddings=np.eye(len(hits))) == [RESET, prose(0), prose(1)]


def test_no_hits_give_none():
    assert dedup.unique([], 5) == dedup.unique([], 5, embeddings=[]) == dedup.unique([], model=True) == []


def test_blank_hits_match_nothing():
    hits = [None, "", " ", {"text": None}, RESET]
    assert dedup.unique(hits, embeddings=at(0, 0, 0, 0, 0)) == hits


def test_half_a_character_does_no_harm():
    assert dedup.unique(["cut \ud83d", "Cut \ud83d", RESET]) == ["cut \ud83d", RESET]


def test_settings_apply_to_the_one_call():
    hits = [f"{prose(1)} {figure} {prose(2)}" for figure in (17, 18)]
    assert dedup.unique(hits, settings={"verify.guards": False}) == hits[:1]
    assert dedup.unique(hits) == hits


@pytest.mark.parametrize("shape", [np.asarray, np.ndarray.tolist, list, lambda rows: (9 * rows).astype(np.float16)])
def test_embeddings_drop_the_same_meaning(shape):
    best = dedup.unique([RESET, REWORDED, BILLING], embeddings=shape(at(0, 0, 90)))
    assert best == [RESET, BILLING]
    assert best.dropped == [Dropped(1, 0, "semantic", 1.0, "same meaning")]


def test_the_hits_own_embeddings_are_used_unless_refused():
    rows = [(RESET, [1, 0]), (REWORDED, [1, 0.1]), (BILLING, None)]
    hits = [{"text": text, "embedding": vector} for text, vector in rows]
    assert dedup.unique(hits) == [hits[0], hits[2]]
    assert dedup.unique(hits, embeddings=False) == dedup.unique(hits, threshold=0.999) == hits
    assert dedup.unique([{"text": text, "dense": vector} for text, vector in rows], embeddings="dense").dropped


def test_the_callers_embeddings_are_left_as_they_were():
    vectors = np.full((2, 2), 3, np.float32)
    dedup.unique(["", RESET], embeddings=vectors)
    assert (vectors == 3).all()


def test_similar_meanings_do_not_chain():
    hits = [prose(seed) for seed in range(3)]
    assert dedup.unique(hits, embeddings=at(0, 15, 30)) == [hits[0], hits[2]]


@pytest.mark.parametrize(
    "hits",
    [
        ["The warranty lasts 12 months.", "You are covered for 24 months."],
        ["Refunds are possible.", "You will not get a refund."],
        ["利润增长了", "今年的利润有所下降"],
    ],
)
def test_a_contradiction_survives_any_cosine(hits):
    assert dedup.unique(hits, embeddings=at(0, 0)) == hits


def test_a_paraphrase_goes_for_the_hit_that_it_agrees_with():
    hits = ["The warranty lasts 12 months.", "The warranty lasts 24 months.", "You are covered for 24 months."]
    assert dedup.unique(hits, embeddings=at(0, 10, 0)).dropped == [Dropped(2, 1, "semantic", 0.9848, "same meaning")]


def test_copies_go_whatever_their_embeddings():
    assert dedup.unique(TEXTS, embeddings=at(0, 90, 180)) == [RESET, BILLING]
    best = dedup.unique([RESET, REWORDED, REWORDED], embeddings=at(0, 0, 90))
    assert [(each.rank, each.duplicate_of) for each in best.dropped] == [(1, 0), (2, 0)]


def test_an_excerpt_stays_when_its_source_went_for_its_meaning():
    excerpt = prose(2, 100)
    hits = [prose(1), f"{excerpt} {prose(3, 100)}", excerpt, excerpt]
    assert dedup.unique(hits) == hits[:2]
    best = dedup.unique(hits, embeddings=at(0, 0, 90, 180))
    assert best == [hits[0], excerpt]
    assert [(each.rank, each.duplicate_of) for each in best.dropped] == [(1, 0), (3, 2)]


def test_a_model_is_asked_only_on_request(monkeypatch):
    asked = []
    monkeypatch.setattr(retrieval, "embed", lambda texts, model: asked.append((texts, model)) or at(0, 0))
    hits = [RESET, REWORDED]
    assert dedup.unique(hits) == hits
    assert dedup.unique(hits, model="mine") == [RESET]
    assert dedup.unique(hits, model=True, settings={"semantic.model": "usual"}) == [RESET]
    assert asked == [(hits, "mine"), (hits, "usual")]


@pytest.mark.parametrize(
    ("hits", "options", "message"),
    [
        (RESET, {}, "list of hits, not a str"),
        ({"text": RESET}, {}, "list of hits, not a dict"),
        (pl.DataFrame({"text": TEXTS}), {}, "list of hits, not a DataFrame"),
        ([RESET, {"title": "x"}], {}, r"Hit 1 \(with the keys title\) has no text"),
        ([("id", RESET)], {}, "Say where it is"),
        ([{"text": RESET}], {"key": "answer"}, "no text under 'answer'"),
        (TEXTS, {"k": -1}, "k is -1"),
        (TEXTS, {"threshold": 2}, "cannot be 2"),
        (TEXTS, {"embeddings": [[1.0], [1.0]]}, "not 3 rows"),
        (TEXTS, {"embeddings": [[1.0], [1.0], [1.0, 2.0]]}, "all of one length"),
        (TEXTS, {"embeddings": [[1.0], [1.0], [float("nan")]]}, "finite"),
        (TEXTS, {"embeddings": "absent"}, "not rows"),
        (TEXTS, {"embeddings": at(0, 0, 0), "model": True}, "Leave out one"),
    ],
)
def test_bad_input_is_named(hits, options, message):
    with pytest.raises(DedupError, match=message):
        dedup.unique(hits, **options)
