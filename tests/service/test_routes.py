import errno
import json
import os
import re
from urllib.parse import quote

import pytest
from prometheus_client.parser import text_string_to_metric_families

from dedup import Store
from dedup.demo.feed import generate
from dedup.service import writer
from dedup.service.bodies import MOST_BODY_BYTES
from dedup.verdict import Verdict

TEXT = "The harbour bridge will close for repairs over the weekend."
JSON = {"Content-Type": "application/json"}


def post(client, *documents, **options):
    return client.post("/documents", json={"documents": documents, **options})


def statuses(answer):
    return [each["status"] for each in answer.json()["documents"]]


def test_each_document_is_answered_with_its_stored_verdict(client, store):
    feed = generate(days=2, per_day=100, seed=3).select("id", "text").to_dicts()
    answer = post(client, *feed)
    assert answer.json() == {"change": 1, "documents": store.documents().select("id", *Verdict._fields).to_dicts()}
    assert set(statuses(answer)) == {"kept", "duplicate"}
    assert post(client, *feed).json()["documents"] == answer.json()["documents"]
    assert store.stats()["documents"] == len(feed)


def test_check_answers_as_the_library_and_stores_nothing(client, store):
    post(client, {"id": "a", "text": TEXT})
    for text, status in (TEXT.upper(), "duplicate"), ("今天天气很好", "kept"), (None, "empty"):
        answer = client.post("/check", json={"text": text}).json()
        assert answer == store.check(text)._asdict()
        assert answer["status"] == status
    assert store.stats()["documents"] == 1


def test_check_sees_what_another_writer_commits(client, store):
    assert client.post("/check", json={"text": TEXT}).json()["status"] == "kept"
    Store(store.path).ingest([{"id": "batch", "text": TEXT}])
    assert client.post("/check", json={"text": TEXT}).json()["duplicate_of"] == "batch"


@pytest.mark.parametrize(
    "id", [7, "007", 2**70, "news/2027/a.html", "https://example.com/a?b=c#d", "新闻 1", "a/", "a\nb"]
)
def test_any_id_can_be_stored_and_deleted(client, store, id):
    assert post(client, {"id": id, "text": TEXT}).json()["documents"][0]["id"] == str(id)
    path = f"/documents/{quote(str(id))}"
    assert client.delete(path).json() == {"change": 2, "id": str(id)}
    assert client.delete(path).status_code == 404
    assert store.documents().is_empty()


def test_other_fields_are_carried_as_columns(client, store):
    first = {"id": "a", "text": TEXT, "time": "noon", "body": "other", "tags": ["x"]}
    post(client, first, {"id": "b", "text": None, "date": "2024-02-03"})
    a, b = store.documents().to_dicts()
    assert first.items() <= a.items()
    assert (str(b["partition"]), b["status"]) == ("2024-02-03", "empty")


def test_a_text_that_was_not_taken_is_called_stale(client):
    post(client, {"id": "a", "text": TEXT, "date": "2024-02-03"})
    older = {"id": "a", "text": "An older draft.", "date": "2024-02-01"}
    assert statuses(post(client, older)) == ["stale"]
    assert statuses(post(client, older, update=True)) == ["kept"]


def test_no_documents_are_no_fault(client):
    assert post(client).json()["documents"] == []


def test_unique_returns_the_hits_as_they_came(client):
    hits = [{"text": TEXT, "n": 1}, TEXT.lower(), {"text": "半个 \ud83d"}, "Something else."]
    assert client.post("/unique", content=json.dumps({"hits": hits, "k": 2}), headers=JSON).json() == {
        "hits": [hits[0], hits[2]],
        "dropped": [{"rank": 1, "duplicate_of": 0, "layer": "exact", "score": 1.0, "reason": "same content"}],
    }
    body = {"hits": ["a cat", "a feline"], "embeddings": [[1, 0], [1, 0.4]], "threshold": 0.9}
    assert client.post("/unique", json=body).json()["hits"] == ["a cat"]


def one(**fields):
    return json.dumps({"documents": [{"id": "good", "text": TEXT}, {"id": "a", "text": "b"} | fields]})


@pytest.mark.parametrize(
    ("route", "body", "code", "message"),
    [
        ("check", '{"text": ', 400, "not JSON"),
        ("check", b'{"text": "\xff"}', 400, "body"),
        ("check", "", 422, "The body: Field required"),
        ("check", '{"text": 5}', 422, "text: Input should be a valid string"),
        ("check", json.dumps({"text": "a" * (17 << 20)}), 422, "limit of 16 MB"),
        ("documents", '{"documents": [{"text": "a"}]}', 422, "documents.0.id: Field required"),
        ("documents", '{"documents": [{"id": "a", "txt": "a"}]}', 422, "documents.0.text: Field required"),
        ("documents", '{"documents": [], "updat": true}', 422, "updat"),
        ("documents", one(id=" "), 422, "documents.1.id: Give"),
        ("documents", one(id=True), 422, "documents.1.id: Give"),
        ("documents", one(id=1e20), 422, "documents.1.id: Give"),
        ("documents", one(id="\ud83d"), 422, "half a character"),
        ("documents", one(text="\ud83d"), 422, "row 2: half a character"),
        ("documents", one(date="someday"), 422, "row 2: 'someday' in 'date' is not a date"),
        ("documents", one(**{"\x01text": 1}), 422, "cannot name a column"),
        ("documents", one(**{f"f{n}": n for n in range(300)}), 422, "different fields"),
        ("documents", one(deep=None).replace("null", "[" * 700 + "]" * 700), 422, "nested too deeply"),
        ("unique", '{"hits": [{"title": "a"}]}', 422, "has no text"),
        ("unique", '{"hits": ["a"], "k": -1}', 422, "k is -1"),
        ("unique", '{"hits": ["a"], "embeddings": [{"a": 1}]}', 422, "finite numbers"),
        ("unique", '{"hits": ["a"], "model": "any"}', 422, "model"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_malformed_request_is_told_why(client, store, route, body, code, message):
    answer = client.post(f"/{route}", content=body, headers=JSON)
    assert answer.status_code == code
    assert message in answer.json()["detail"]
    assert store.stats()["documents"] == 0


@pytest.mark.parametrize("sent", [bytes, lambda body: iter([body])], ids=["sized", "chunked"])
def test_an_oversized_request_is_told_the_limit(client, sent):
    answer = client.post("/documents", content=sent(b" " * (MOST_BODY_BYTES + 1)), headers=JSON)
    assert answer.status_code == 413
    assert "32 MB" in answer.json()["detail"]


def test_a_full_queue_asks_for_a_retry(client, monkeypatch):
    monkeypatch.setattr(writer, "MOST_WAITING_BYTES", 10)
    answer = post(client, {"id": "a", "text": TEXT})
    assert (answer.status_code, answer.headers["Retry-After"]) == (429, "1")


def test_a_full_disk_is_not_acknowledged_and_not_the_clients_fault(client, store, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        answer = post(client, {"id": "a", "text": TEXT})
    assert answer.status_code == 503
    assert "No space left" in answer.json()["detail"]
    assert statuses(post(client, {"id": "b", "text": TEXT})) == ["kept"]


def test_metrics_count_requests_by_route_and_verdicts_by_status(client):
    post(client, {"id": "a", "text": TEXT}, {"id": "b", "text": TEXT})
    client.delete("/documents/c")
    assert client.get("/health").json() == {"status": "ok"}
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert samples["dedup_requests_total", "404", "/documents/{id}"] == 1
    assert samples["dedup_request_seconds_count", "/health"] == 1
    assert samples["dedup_verdicts_total", "/documents", "duplicate"] == 1


def test_the_openapi_page_needs_no_other_site(client):
    page = client.get("/docs").text
    assert "//" not in page
    assert [client.get(path).status_code for path in re.findall(r'(?:src|href)="(.*?)"', page)] == [200] * 3
    routes = {"/check", "/documents", "/documents/{id}", "/unique", "/health", "/metrics"}
    assert client.get("/openapi.json").json()["paths"].keys() == routes
