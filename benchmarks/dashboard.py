"""How long the dashboard takes in Chromium, at rest and beside an ingest.

    python benchmarks/dashboard.py ENGLISH_CORPUS.parquet STORE --documents 1000000

STORE is grown to that size from enciphered copies of the corpus's `text`, and is written to. Use a scratch folder.
"""

import argparse
import shutil
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from pathlib import Path

import polars as pl
from grow import swapped
from playwright.sync_api import Page, sync_playwright

import dedup
from dedup.cli.dashboard import launch

# Each page, and something that it draws last.
PAGES = {
    "Clusters": "Clusters by number of documents",
    "Review": "In a spreadsheet",
    "Thresholds": "Preview and apply",
    "Configuration and alerts": "Change a setting",
    "Try it": "Nothing that you try here is stored",
    "Overview": "Largest clusters",
}
DRAWN = """document.querySelector('[data-test-script-state=notRunning]')
    && !document.querySelector('[data-testid=stSkeleton], [data-stale=true]')
    && [...document.querySelectorAll('[data-testid=stPlotlyChart]')].every(chart => chart.querySelector('.main-svg'))"""
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def week(store: dedup.Store, texts: list[str]) -> pl.DataFrame:
    """The store's next week: the corpus with its letters swapped, so that it matches only itself."""
    number, row = store.stats()["documents"] // len(texts), pl.int_range(pl.len())
    return pl.DataFrame({"text": swapped(texts, number)}).with_columns(
        id=pl.format(f"{number}-{{}}", row),
        date=date(2020, 1, 1) + timedelta(weeks=number) + pl.duration(days=row * 7 // pl.len()),
        source=pl.format("source {}", row % 9),
    )


def prepare(store: dedup.Store, texts: list[str], documents: int) -> None:
    while store.stats()["documents"] < documents:
        store.ingest(week(store, texts))
    if store.labels.table().is_empty():
        store.labels.sample(1200)
        # Labels by a rule. They only give the pages their work.
        rows = [(pair.id_a, pair.id_b, int(pair.score > 0.9)) for pair in store.labels.queue(1000)]
        store.labels.load(pl.DataFrame(rows, ["id_a", "id_b", "label"], orient="row"), "benchmark")


@contextmanager
def opened(store: Path) -> Iterator[Page]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command, environment = launch(store, port)
    with subprocess.Popen(command, env=environment) as server, sync_playwright() as playwright:
        try:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS).new_page()
            page.set_default_timeout(180_000)
            while server.poll() is None:
                with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            first = seconds(page, lambda: page.goto(f"http://127.0.0.1:{port}"), PAGES["Overview"])
            print(f"First page of a new server and browser: {first:.2f} s")
            yield page
        finally:
            server.kill()


def seconds(page: Page, act: Callable[[], object], until: str) -> float:
    began = time.perf_counter()
    act()
    page.wait_for_function("text => document.body.textContent.includes(text)", arg=until)
    page.wait_for_function(DRAWN)
    taken = time.perf_counter() - began
    assert not page.locator("[data-testid=stException], [data-testid=stAlertContentError]").count()
    return taken


def visit(page: Page, name: str) -> float:
    return seconds(page, page.get_by_role("banner").get_by_role("link", name=name).click, PAGES[name])


def tour(page: Page, title: str) -> None:
    print(f"{title}: " + ", ".join(f"{name} {visit(page, name):.2f} s" for name in PAGES))


def actions(page: Page, word: str) -> None:
    page.get_by_role("combobox", name="Split by").click()
    print(f"Split by a column: {seconds(page, page.get_by_role('option', name='source').click, 'commonest'):.2f} s")
    visit(page, "Clusters")
    page.get_by_role("textbox").fill(word)
    print(f"Search for {word!r}: {seconds(page, lambda: page.keyboard.press('Enter'), 'Search results'):.2f} s")
    page.get_by_test_id("stDataFrame").hover(position={"x": 600, "y": 50})
    page.wait_for_timeout(300)  # the table misses a click that comes with the pointer
    page.mouse.down()
    print(f"Open a cluster: {seconds(page, page.mouse.up, 'Arrivals'):.2f} s")
    visit(page, "Thresholds")
    slider, moves = page.get_by_role("slider"), []
    for key, value in [("Home", "0.01"), ("End", "1")] * 5:
        moves.append(seconds(page, lambda key=key: slider.press(key), f"→ {value}"))
    print(f"Slider: median {statistics.median(moves):.2f} s, slowest {max(moves):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument("--documents", type=int, default=1_000_000)
    arguments = parser.parse_args()
    store, texts = dedup.Store(arguments.store), pl.read_parquet(arguments.corpus)["text"].fill_null("").to_list()
    prepare(store, texts, arguments.documents)
    print(f"{store.stats()['documents']:,} documents")
    with opened(store.path) as page, ThreadPoolExecutor(1) as writer:
        tour(page, "First visits")
        alone = store.ingest(week(store, texts)).seconds
        tour(page, "After a commit, with nothing cached")
        actions(page, store.reports.clusters().clusters["opening"][0].split()[0])
        ingest = writer.submit(store.ingest, week(store, texts))
        tour(page, "Beside an ingest")
        print(f"Ingesting {len(texts):,} documents: {alone:.2f} s alone, {ingest.result().seconds:.2f} s beside pages")


if __name__ == "__main__":
    main()
