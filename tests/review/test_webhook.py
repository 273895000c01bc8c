import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import polars as pl
import pytest

from dedup.review import webhook


@pytest.fixture
def hook(monkeypatch):
    """A server that answers with its `codes`, then with 200, and keeps what it `received`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.codes.pop(0) if server.codes else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def do_GET(self):
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.codes, server.received = [], []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("DEDUP_WEBHOOK", f"http://127.0.0.1:{server.server_port}/secret")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(webhook, "_PAUSES", (0, 0, 0))
        yield server
        server.shutdown()


def test_an_alert_is_sent_once_and_ids_stay_text(store, feed, hook):
    store.ingest(feed.day(7, copies=40).with_columns(id="<!channel>&" + pl.col("id")))
    store.ingest(feed.day(8))
    (body,) = hook.received
    assert "&lt;!channel&gt;&amp;r7-0" in body["text"] and "<" not in body["text"]
    assert body["mrkdwn"] is False
    assert (body["alert"]["partition"], body["alert"]["clusters"][0]["id"]) == ("2026-03-08", "<!channel>&r7-0")


def test_a_failure_is_retried_at_once(store, feed, hook):
    hook.codes = [500, 429]
    store.ingest(feed.day(7, copies=40))
    store.ingest(feed.day(8))
    assert len(hook.received) == 3


@pytest.mark.parametrize("code", [503, 302])
def test_what_was_not_delivered_goes_with_the_next_ingest(store, feed, hook, caplog, code):
    hook.codes = [code] * 3
    assert len(store.ingest(feed.day(7, copies=40)).alerts) == 1
    assert f"HTTP {code}" in caplog.text and "secret" not in caplog.text
    store.ingest(feed.days([8]))
    assert len(hook.received) == 4


def test_a_webhook_that_stays_down_is_not_tried_at_every_commit(store, feed, hook):
    hook.codes = [500] * 99
    for day, copies in (7, 40), (8, 10), (9, 10), (10, 10):
        store.ingest(feed.day(day, copies))
    assert len(hook.received) == 6


def test_an_address_that_is_not_http_costs_only_a_message(store, feed, monkeypatch, caplog):
    monkeypatch.setenv("DEDUP_WEBHOOK", "secret")
    assert len(store.ingest(feed.day(7, copies=40)).alerts) == 1
    assert "must begin with https://" in caplog.text
