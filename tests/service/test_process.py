"""`dedup serve` as a real process."""

import itertools
import os
import re
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import pytest

from dedup import DedupError
from dedup.service import server

CLIENTS = 6


@contextmanager
def serving(store):
    command = [sys.executable, "-m", "dedup", "serve", "--store", store.path, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | {"DEDUP_TOKEN": ""}) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://127.0.0.1:\d+", line)))
            with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
                yield process, client
        finally:
            process.kill()


def write_until_killed(client, name, acknowledged, answers):
    with suppress(httpx.TransportError):
        for request in itertools.count():
            # Every client sends the same texts.
            documents = [{"id": f"{name}/{request}/{n}", "text": f"Report {request} of desk {n}."} for n in range(20)]
            answer = client.post("/documents", json={"documents": documents})
            acknowledged.update({each["id"]: each["status"] for each in answer.json()["documents"]})
            answers.release()


def test_every_acknowledged_document_survives_kill_9(store):
    acknowledged = {}
    for life, patience in enumerate([7, 20]):
        answers = threading.Semaphore(0)
        with ThreadPoolExecutor(CLIENTS) as pool, serving(store) as (process, client):
            names = [f"{life}/{n}" for n in range(CLIENTS)]
            clients = [pool.submit(write_until_killed, client, name, acknowledged, answers) for name in names]
            assert all(answers.acquire(timeout=120) for _ in range(patience))
            process.kill()
            for each in clients:
                each.result()
    stored = store.documents()
    assert len(acknowledged) >= 27 * 20
    assert acknowledged.items() <= dict(stored.select("id", "status").rows()).items()
    assert len(stored) % 20 == 0
    assert sorted(stored.filter(status="kept")["text"]) == sorted(set(stored["text"]))
    assert (store.verify().faults, store.verify().repairs) == ([], [])


def test_a_rollback_by_another_process_is_seen_while_serving(store):
    body = " ".join(f"{a}{b}{c}" for a in "bdfgklm" for b in "aeiou" for c in "lmnr")
    with serving(store) as (process, client):

        def related_to():
            return client.post("/check", json={"text": f"{body} It cost 18 euros. {body}"}).json()["related_to"]

        assert related_to() is None
        store.ingest([{"id": "a", "text": f"{body} It cost 17 euros. {body}"}])
        assert related_to() == "a"
        store.config.set({"verify.guards": False})
        assert related_to() is None
        store.config.rollback()
        assert related_to() == "a"
        process.terminate()
        assert process.stderr.read() == ""


def test_a_port_in_use_is_named(store):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(DedupError, match="another --port"):
        server.serve(store.path, *taken.getsockname())
