import pytest


@pytest.fixture
def dropping(store):
    store.config.set({"semantic.action": "drop"})
    return store


def copy_of(rows, id):
    return [{**rows[0], "id": id}]


def test_a_close_match_is_dropped_and_a_looser_one_linked(dropping, at, outcome):
    dropping.ingest(at(a=0, b=18, c=-20))
    night = dropping.semantic()
    assert outcome(dropping) == {"b": "=a", "c": "~a"}
    assert (night.dropped, night.linked, dropping.stats()["duplicates"]) == (1, 1, 1)
    assert dropping.semantic().searched == 0


def test_similarity_never_chains(dropping, at, outcome):
    dropping.ingest(at(a=0, b=15, c=30))
    dropping.semantic()
    assert outcome(dropping) == {"b": "=a"}


def test_a_keeper_of_paraphrases_is_not_dropped_later(dropping, at, outcome):
    dropping.ingest(at(a=0, b=20, c=35))
    dropping.semantic()
    dropping.config.set({"semantic.drop_threshold": 0.93})
    dropping.semantic()
    assert outcome(dropping) == {"b": "~a", "c": "=b"}


def test_a_crowd_of_paraphrases_has_one_keeper(dropping, at, outcome):
    dropping.ingest(at(first=0, **{f"d{n}": 10 for n in range(1100)}))
    dropping.semantic()
    assert list(outcome(dropping).values()) == ["=first"] * 1100


def test_clusters_merge_whole(dropping, at, outcome):
    dropping.ingest(at(a=0, b=5) + copy_of(at(b=5), "copy"))
    assert dropping.semantic().dropped == 2
    assert outcome(dropping) == {"b": "=a", "copy": "=a"}
    assert dropping.query("SELECT id, size FROM clusters").rows() == [("a", 3)]
    assert not dropping.verify().faults


def test_a_rollback_brings_drops_back_as_links(store, at, outcome):
    store.ingest(at(a=0, b=15, c=30))
    store.semantic()
    store.config.set({"semantic.action": "drop"})
    store.semantic()
    assert outcome(store) == {"b": "=a"}
    store.config.rollback()
    assert len(store.documents(kept=True)) == 3
    assert store.semantic().embedded == 0
    assert outcome(store) == {"b": "~a", "c": "~b"}


def test_a_replay_voids_drops_and_the_next_night_redoes_them(dropping, at, outcome):
    dropping.ingest(at(a=0, b=5))
    dropping.semantic()
    dropping.config.set({"simhash.max_distance": 2}, since="all")
    assert outcome(dropping) == {}
    dropping.semantic()
    assert outcome(dropping) == {"b": "=a"}


def test_deleting_a_keeper_brings_its_paraphrases_back(dropping, at, outcome):
    dropping.ingest(at(a=0, b=5, c=6))
    dropping.semantic()
    dropping.delete(["a"])
    assert dropping.semantic().embedded == 0
    assert outcome(dropping) == {"c": "=b"}


@pytest.mark.parametrize("pair", [("a", "b"), ("a", "b2"), ("a2", "b")])
def test_a_label_keeps_two_clusters_apart(dropping, at, outcome, pair):
    dropping.ingest(at(a=0, b=5) + copy_of(at(a=0), "a2") + copy_of(at(b=5), "b2"))
    dropping.labels.set(*pair, "different")
    dropping.semantic()
    assert outcome(dropping) == {"a2": "=a", "b2": "=b"}


def test_a_restored_document_stays(dropping, at, outcome):
    dropping.ingest(at(a=0, b=5))
    dropping.semantic()
    dropping.labels.set("a", "b", "different")
    dropping.semantic()
    assert outcome(dropping) == {}


def test_nothing_below_the_threshold_is_dropped(dropping, at, outcome):
    dropping.config.set({"semantic.threshold": 0.99})
    dropping.ingest(at(a=0, b=15))
    dropping.semantic()
    assert outcome(dropping) == {}
