import numpy as np
import polars as pl
import pytest

import dedup
from dedup.errors import DedupError


def test_a_document_is_linked_to_the_nearest_earlier_one(store, at, outcome):
    store.ingest(at(a=0, b=30, c=20, d=90, e=116))
    night = store.semantic()
    assert outcome(store) == {"c": "~b"}
    assert (night.documents, night.embedded, night.linked, night.dropped) == (5, 5, 1, 0)
    link = store.explain("c")
    assert (link.status, link.layer, link.score) == ("kept", "semantic", pytest.approx(0.9848, abs=2e-4))


def test_a_night_takes_only_what_is_kept_and_new(store, at, outcome):
    store.ingest(at(a=0))
    store.semantic()
    store.ingest([*at(b=20), {**at(a=0)[0], "id": "copy"}, {"id": "blank", "text": " "}])
    night = store.semantic()
    assert (night.embedded, night.searched) == (1, 1)
    assert outcome(store) == {"b": "~a", "copy": "=a"}


def test_a_night_with_nothing_new_commits_nothing(store, at):
    assert store.semantic().documents == 0
    store.ingest(at(a=0, b=20))
    store.semantic()
    changes, night = len(store.query("FROM changes")), store.semantic()
    assert (night.embedded, night.searched, night.linked, len(store.query("FROM changes"))) == (0, 0, 0, changes)


def test_a_link_moves_on_when_its_target_is_deleted(store, at, outcome):
    store.ingest(at(a=0, b=30, c=20))
    store.semantic()
    store.delete(["b"])
    assert store.semantic().searched == 1
    assert outcome(store) == {"c": "~a"}


def test_an_update_is_matched_afresh_and_never_with_its_old_self(store, at, outcome):
    store.ingest(at(a=0, b=10, c=90))
    store.semantic()
    store.ingest([{**at(other=91)[0], "id": "a"}])
    store.semantic()
    assert outcome(store) == {"a": "~c"}


def test_a_new_vector_for_the_same_text_is_followed(store, at, outcome):
    store.ingest(at(a=0, b=10, c=90))
    store.semantic()
    store.ingest(at(a=91))
    store.semantic()
    assert outcome(store) == {"c": "~a"}


def test_links_follow_the_threshold_and_its_rollback(store, at, outcome):
    store.ingest(at(a=0, b=20, c=55))
    store.semantic()
    store.config.set({"semantic.threshold": 0.8})
    assert store.semantic().embedded == 0
    assert outcome(store) == {"b": "~a", "c": "~b"}
    store.config.rollback()
    assert outcome(store) == {"b": "~a"}
    store.config.set({"semantic.threshold": 0.99})
    store.semantic()
    assert outcome(store) == {}
    store.config.rollback()
    store.semantic()
    assert outcome(store) == {"b": "~a"}


def test_a_label_takes_a_link_away_until_it_is_withdrawn(store, at, outcome):
    store.ingest(at(a=0, b=30, c=20))
    store.semantic()
    store.labels.set("b", "c", "different")
    store.semantic()
    assert outcome(store) == {"c": "~a"}
    store.labels.undo()
    store.semantic()
    assert outcome(store) == {"c": "~b"}


def test_many_nights_find_what_one_does(tmp_path, question, outcome):
    random = np.random.default_rng(3)
    vectors = random.normal(size=(300, 24))[random.integers(300, size=2500)] + random.normal(0, 0.3, (2500, 24))
    ids = [f"d{n}" for n in range(len(vectors))]
    documents = pl.DataFrame({"id": ids, "text": map(question, ids), "vector": vectors})
    store = dedup.Store(tmp_path, settings={"semantic.column": "vector", "monitor.enabled": False})
    for share in documents.iter_slices(900):
        store.ingest(share)
        store.semantic()
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines, found = np.tril(vectors @ vectors.T, -1), outcome(store)
    assert len(found) > 1500
    for n, best in enumerate(cosines.max(axis=1)):
        got = cosines[n, int(found[ids[n]][2:])] if ids[n] in found else 0.9
        assert got == pytest.approx(max(best, 0.9), abs=5e-4)


def test_vectors_may_be_json_or_missing(store, tmp_path, question, outcome):
    path = tmp_path / "day.csv"
    path.write_text(f'id,text,vector\na,{question("a")},"[3, 0]"\nb,{question("b")},\nc,{question("c")},"[9.5, 1]"\n')
    store.ingest(path)
    assert store.semantic().without_vector == 1
    assert outcome(store) == {"c": "~a"}


@pytest.mark.parametrize(
    ("vector", "message"),
    [([1.0, 0.0], "'b' has 2 numbers"), ([1.0, float("inf"), 0.0], "'b' has a null"), ("near", "other than vectors")],
)
def test_a_bad_vector_is_refused_by_name(store, at, question, vector, message):
    store.ingest(at(a=0))
    store.semantic()
    store.ingest([{"id": "b", "text": question("b"), "vector": vector}])
    with pytest.raises(DedupError, match=message):
        store.semantic()
    store.delete(["b"])
    assert store.semantic().documents == 1


def test_a_missing_column_is_refused(store):
    store.ingest([{"text": "no vector here", "embedding": [1.0]}])
    with pytest.raises(DedupError, match=r"have only .*embedding"):
        store.semantic()


def test_a_store_without_texts_is_refused(tmp_path):
    with pytest.raises(DedupError, match="fingerprints only"):
        dedup.Store(tmp_path, settings={"store.texts": False}).semantic()
