import json

import pytest
from fastapi.testclient import TestClient

from dedup import DedupError
from dedup.service.app import make_app
from dedup.service.server import serve

BODY = {"documents": [{"id": "a", "text": "Some words."}]}


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:9", "[::1]", "[::1]:8000"])
def test_this_machine_is_let_in_by_any_of_its_names(client, host):
    assert client.get("/health", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Host": "site.example"}, 400),
        ({"Host": "localhost.site.example:8000"}, 400),
        ({"Host": "127.0.0.1.site.example"}, 400),
        ({"Origin": "https://site.example"}, 403),
        ({"Origin": "http://127.0.0.1:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Type": "application/x-www-form-urlencoded"}, 415),
    ],
)
def test_a_web_page_cannot_write(client, store, headers, code):
    answer = client.post("/documents", content=json.dumps(BODY), headers={"Content-Type": "application/json"} | headers)
    assert answer.status_code == code
    assert store.stats()["documents"] == 0


def test_a_browser_that_asks_first_is_not_given_leave(client):
    asking = {"Origin": "https://site.example", "Access-Control-Request-Method": "DELETE"}
    answer = client.options("/documents/a", headers=asking)
    assert answer.status_code == 403
    assert "access-control-allow-origin" not in answer.headers


def test_with_a_token_only_its_holder_is_let_in(store):
    with TestClient(make_app(store, "secret"), "http://dedup.example") as client:
        for given in b"", b"Bearer wrong", b"Basic secret", b"Bearer \xff":
            assert client.post("/documents", json=BODY, headers={"Authorization": given}).status_code == 401
        assert client.get("/metrics").status_code == client.delete("/documents/health").status_code == 401
        assert store.stats()["documents"] == 0
        assert client.post("/documents", json=BODY, headers={"Authorization": "Bearer secret"}).status_code == 200
        for path in "/health", "/docs", "/openapi.json", "/assets/swagger-ui.css":
            assert client.get(path).status_code == 200


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1"])
def test_another_address_needs_a_token(tmp_path, monkeypatch, host):
    monkeypatch.setenv("DEDUP_TOKEN", " ")
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("It tried to listen"))
    with pytest.raises(DedupError, match="Set DEDUP_TOKEN"):
        serve(tmp_path / "store", host, 0)
    assert not (tmp_path / "store").exists()
