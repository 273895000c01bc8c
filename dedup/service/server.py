"""Start-up: check the address, load the kernels, and only then open the port."""

import gc
import logging
import os
import socket
import tempfile
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import uvicorn

from dedup.api import Store
from dedup.errors import DedupError
from dedup.retrieval import unique
from dedup.service.access import is_loopback
from dedup.service.app import make_app
from dedup.service.writer import Write, Writer

log = logging.getLogger("dedup")


def serve(path: Path | None, host: str, port: int) -> None:
    token = _token(host)
    store = Store(path)
    log.info("Loading %s.", store.path)
    _rehearse(store)
    app = make_app(store, token)
    gc.freeze()  # or each full collection would hold up a check while it walks every library's objects
    with _listening(host, port) as listener:
        log.info("Serving on http://%s:%d. The routes are at /docs.", _bracketed(host), listener.getsockname()[1])
        uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, ws="none")).run([listener])


def _token(host: str) -> str | None:
    token = os.environ.get("DEDUP_TOKEN", "").strip()
    remedy = "Set DEDUP_TOKEN to a long secret, such as the output of `openssl rand -hex 32`."
    if not token and not is_loopback(host):
        raise DedupError(f"Other machines could reach {host!r}, so it needs a token. {remedy}")
    if not (token.isascii() and token.isprintable()):
        raise DedupError(f"DEDUP_TOKEN holds characters that a header cannot carry. {remedy}")
    return token or None


def _rehearse(store: Store) -> None:
    """Do everything once on a scratch store, so that no request waits for a kernel to load."""
    story = " ".join(f"{a}{b}{c}" for a in "bdfgklm" for b in "aeiou" for c in "lmnr")
    texts = [story, story, f"{story} again", "one two three four five", "one two three four five six", ""]
    documents = [{"id": str(n), "text": text, "url": "https://example.com"} for n, text in enumerate(texts)]
    with tempfile.TemporaryDirectory(prefix="layered-dedup-") as folder, Store(folder) as scratch:
        writer = Writer(scratch, nullcontext)
        writer.submit(Write("ingest", documents, 0)).result()
        writer.submit(Write("ingest", [{"id": "0", "text": "other words"}], 0)).result()
        writer.submit(Write("delete", [{"id": "1"}], 0)).result()
        writer.close()
        for text in texts:
            scratch.check(text)
            store.check(text)
    unique(texts, embeddings=np.ones((len(texts), 2)))


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise DedupError(f"Cannot listen on {host}: {error.strerror}. Choose another --port or --host.") from None
    # Connections inherit it. Without it, an answer's body can wait 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host
