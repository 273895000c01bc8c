import duckdb
import pytest

import dedup
from dedup import DedupError
from dedup.results import Health

SOUND = Health([], [])


@pytest.fixture
def texts(store, write):
    texts = write.feed(120)
    for day in range(3):
        store.ingest([{"id": n, "text": texts[n]} for n in range(40 * day, 40 * day + 40)], f"2024-01-0{day + 1}")
    return texts


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def bytes_of(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("damage", [flip_a_byte, lambda path: path.unlink(), lambda path: path.write_bytes(b"short")])
def test_verify_rebuilds_a_damaged_index(store, texts, damage):
    before = [store.check(text) for text in texts]
    store.close()
    damage(next(store.path.glob("index/*")))
    health = store.verify()
    assert not health.faults and "missing or damaged" in health.repairs[0]
    assert [dedup.Store(store.path).check(text) for text in texts] == before
    assert store.verify() == SOUND


def test_a_missing_index_file_names_the_remedy(store, texts):
    next(store.path.glob("index/*")).unlink()
    with pytest.raises(DedupError, match="dedup verify"):
        dedup.Store(store.path).check("anything")


def test_verify_reports_a_damaged_log(store, texts):
    flip_a_byte(path := next(store.path.glob("log/*")))
    assert store.verify().faults == [f"log/{path.name} is missing or damaged"]


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        ("DELETE FROM verdicts WHERE id = '119'", "differ between the catalog and the log"),
        ("UPDATE verdicts SET retired = 1 WHERE id = '0'", "no live keeper"),
        ("UPDATE clusters SET size = size + 1", "wrong size"),
        ("DELETE FROM fingerprints WHERE origin = 5", "no fingerprint"),
    ],
)
def test_verify_reports_a_catalog_that_was_tampered_with(store, texts, edit, fault):
    with duckdb.connect(store.path / "catalog.duckdb") as catalog:
        catalog.execute(edit)
    assert fault in "; ".join(store.verify().faults)


def test_vacuum_erases_every_trace_of_a_deleted_text(store, write):
    text = write.article()
    versions = [text.replace("40", "86420135"), text.replace("40", "97531246")]
    store.ingest([{"id": "gone", "text": versions[0], "author": "qqxsecretxqq"}, {"id": "stays", "text": text}])
    store.ingest([{"id": "gone", "text": versions[1], "author": "zzxsecretxzz"}])
    store.config.set({"hash.seed": 1}, since="all")
    store.delete(["gone"])
    traces = [b"86420135", b"97531246", b"xsecretx"]
    assert all(trace in bytes_of(store.path) for trace in traces)
    assert store.vacuum().erased == 2
    assert not any(trace in bytes_of(store.path) for trace in traces)
    assert store.query("SELECT count(reason) FROM verdicts").item() == 0
    assert store.vacuum().erased == 0
    store.config.rollback()
    assert store.documents().select("id", "text").rows() == [("stays", text)]


def test_vacuum_spares_a_text_that_was_sent_again(store, write, rows):
    text = write.article()
    store.ingest(rows(a=text))
    store.delete(["a"])
    store.ingest(rows(a=text))
    store.config.set({"hash.seed": 1}, since="all")
    assert store.vacuum().erased == 1
    assert store.documents()["text"].to_list() == [text]


def test_archived_partitions_are_smaller_and_still_match(store, texts, write):
    copies = [write.reprint(text) for text in texts]
    documents, verdicts, size = store.documents(), list(map(store.check, copies)), len(bytes_of(store.path / "log"))
    assert store.vacuum(archive_after=10**5).archived == 0
    assert store.vacuum(archive_after=30).archived == 120
    assert len(bytes_of(store.path / "log")) < size / 2
    assert len(list(store.path.glob("index/*-common-*"))) == 1
    assert store.documents().equals(documents)
    assert list(map(dedup.Store(store.path).check, copies)) == verdicts


def test_a_backup_is_a_store_of_its_own(store, texts, tmp_path):
    store.backup(tmp_path / "copy")
    documents = store.documents()
    store.delete(range(60))
    store.vacuum()
    copy = dedup.Store(tmp_path / "copy", create=False)
    assert copy.verify() == SOUND and copy.documents().equals(documents)
    with pytest.raises(DedupError, match="exists already"):
        store.backup(tmp_path / "copy")


def test_many_small_commits_leave_few_files(store, write):
    for n in range(20):
        store.ingest([{"id": n, "text": write.article(), f"column{n % 3}": n}])
    assert len(list(store.path.glob("log/*"))) < 10
    assert len(list(store.path.glob("index/*-common-*"))) < 8
    assert store.documents()["column1"].drop_nulls().to_list() == list(range(1, 20, 3))


def test_a_folder_with_other_files_is_never_made_a_store(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(DedupError, match="not a store"):
        dedup.Store(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_store_from_a_newer_release_is_refused(store, texts):
    with duckdb.connect(store.path / "catalog.duckdb") as catalog:
        catalog.execute("UPDATE format SET version = version + 1")
    newer = dedup.Store(store.path)
    for call in newer.stats, newer.vacuum, lambda: newer.check("x"), lambda: newer.ingest(["x"]):
        with pytest.raises(DedupError, match="Upgrade layered-dedup"):
            call()
