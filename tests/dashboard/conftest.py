import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from datetime import date
from pathlib import Path

import httpx
import pytest
from streamlit.testing.v1 import AppTest

import dashboard
from dedup import Store
from dedup.demo import feed

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(autouse=True)
def same_main_module(monkeypatch):
    """AppTest leaves the app as __main__, which every process spawned later would then run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(scope="session")
def news():
    return feed.generate(days=6, per_day=80, start=date(2026, 3, 1))


@pytest.fixture
def store(tmp_path, news):
    store = Store(tmp_path / "store")
    store.ingest(news)
    return store


@pytest.fixture
def labelled(store, news):
    store.labels.load(feed.labelled_pairs(news), author="generator")
    return store


@pytest.fixture
def draw(tmp_path, monkeypatch):
    """Draws a page without a browser."""
    monkeypatch.setenv("DEDUP_STORE", str(tmp_path / "store"))

    def draw(page, **query):
        app = AppTest.from_file(Path(dashboard.__file__).with_name("app.py"), default_timeout=300)
        app.switch_page(f"views/{page}.py").query_params.update(query)
        assert not app.run().exception
        return app

    return draw


@pytest.fixture
def serve(tmp_path):
    """Runs `dedup dashboard` in a folder whose own dashboard and Streamlit settings must not be used."""
    (tmp_path / "work/dashboard").mkdir(parents=True)
    (tmp_path / "work/dashboard/__init__.py").write_text("raise SystemExit('the wrong dashboard')")
    (tmp_path / "work/.streamlit").mkdir()
    (tmp_path / "work/.streamlit/config.toml").write_text("server.baseUrlPath = 'elsewhere'")

    def serve(*flags, **environment):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        command = [sys.executable, "-m", "dedup", "dashboard", "--store", "../store", "--port", str(port), *flags]
        server = running.enter_context(subprocess.Popen(command, cwd=tmp_path / "work", env=os.environ | environment))
        running.callback(server.kill)
        while server.poll() is None:
            try:
                httpx.get(f"http://127.0.0.1:{port}/_stcore/health", trust_env=False).raise_for_status()
                return f"http://127.0.0.1:{port}"
            except httpx.TransportError:
                time.sleep(0.1)
        pytest.fail("The dashboard did not start.")

    with ExitStack() as running:
        yield serve


@pytest.fixture
def page():
    """A page of Chromium at laptop size. Asking anything of another host fails the test."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        page, asked = browser.new_page(viewport={"width": 1366, "height": 768}), []
        page.set_default_timeout(90_000)
        page.on("request", lambda request: asked.append(request.url))
        yield page
        browser.close()
    assert not [url for url in asked if "//127.0.0.1:" not in url]
