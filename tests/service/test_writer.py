from contextlib import nullcontext

import pytest

from dedup import DedupError
from dedup.service.writer import Write, Writer

TEXT = "The harbour bridge will close for repairs over the weekend."
WORDS = "amber birch cedar dune ember fern grove heath iris juniper kelp larch".split()  # noqa: SIM905


def put(id, text=TEXT, **fields):
    return Write("ingest", [{"id": id, "text": text, **fields}], 1)


def delete(id):
    return Write("delete", [{"id": id}], 1)


def together(store, *writes):
    """The answers to requests that all arrive while another writer has its turn."""
    writer = Writer(store, nullcontext)
    with store.storage.folder.turn():
        answers = [writer.submit(write) for write in writes]
        assert not any(answer.done() for answer in answers)
    writer.close()
    assert writer.waiting_bytes == 0
    return [answer.exception() or answer.result() for answer in answers]


def statuses(answers):
    return [each["status"] for answer in answers for each in answer["documents"]]


def test_copies_that_arrive_together_share_a_commit_and_one_is_kept(store):
    answers = together(store, *(put(id) for id in "abcde"))
    assert {answer["change"] for answer in answers} == {1}
    assert statuses(answers) == ["kept"] + ["duplicate"] * 4


def test_requests_keep_their_order(store):
    answers = together(store, put("a"), delete("a"), delete("a"), put("b"), put("b", "Other words."), put("c"))
    assert answers[1:3] == [{"change": 2, "id": "a"}, None]
    assert statuses(answers[3:]) == ["kept"] * 3
    assert store.documents().select("id", "text").rows() == [("b", "Other words."), ("c", TEXT)]


def test_deletions_share_a_commit(store):
    answers = together(store, put("a"), put("b"), put("c"), delete("a"), delete("nobody"), delete("b"))
    assert answers[3:] == [{"change": 2, "id": "a"}, None, {"change": 2, "id": "b"}]
    assert store.documents().select("id", "status").rows() == [("c", "kept")]


def test_a_bad_document_fails_its_own_request_only(store):
    bad, first, broken, second = together(store, put("x", date="someday"), put("a"), put("y", "\ud83d"), put("b"))
    assert all(isinstance(error, DedupError) and "row 1" in str(error) for error in (bad, broken))
    assert statuses([first, second]) == ["kept", "duplicate"]
    assert store.documents()["id"].to_list() == ["a", "b"]


@pytest.fixture
def known(store):
    documents = [{"id": f"{word}{n}", "text": f"About {word} {n}."} for n in range(3) for word in WORDS]
    store.ingest(documents)
    return documents


def test_reused_ids_are_refused_even_among_retries(store, known):
    reused = Write("ingest", [{"id": each["id"], "text": TEXT} for each in known[:12]], 1)
    refused, *others = together(store, reused, Write("ingest", known[12:], 1), put("new"))
    assert "ids probably restart" in str(refused)
    assert statuses(others) == ["kept"] * 25


def test_single_updates_are_not_refused_for_coming_together(store, known):
    answers = together(store, *(put(each["id"]) for each in known[:12]))
    assert statuses(answers) == ["kept"] + ["duplicate"] * 11
