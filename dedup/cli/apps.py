"""The commands that start Dagster and the dashboard. Both run as processes of their own."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

from dedup.cli import dashboard, options, processes
from dedup.cli.processes import Command, Server
from dedup.cli.terminal import say
from dedup.errors import DedupError

app = Typer()
Port = Annotated[int, Option(metavar="N", min=1, max=65535, help="The dashboard's port.")]
_PACKAGES = Path(__file__).parents[2]


@app.command()
def up(
    store: options.StorePath = None,
    inbox: Annotated[Path, Option(metavar="DIR", envvar="DEDUP_INBOX", help="Holds YYYY-MM-DD/*.")] = Path("inbox"),
    kept: Annotated[Path, Option(metavar="DIR", envvar="DEDUP_KEPT", help="Gets DAY.parquet.")] = Path("kept"),
    port: Port = 8501,
    dagster_port: Annotated[int, Option(metavar="N", min=1, max=65535, help="Dagster's port.")] = 3000,
    once: Annotated[bool, Option("--once", help="Materialise the inbox's days and exit, serving nothing.")] = False,
    update: Annotated[bool, Option("--update", help="Take every changed text as an update, even a stale one.")] = False,
    text: options.Text = None,
    id: options.Id = None,
    url: options.Url = None,
    encoding: options.Encoding = None,
    skip_bad: Annotated[
        Path | None, Option(metavar="DIR", envvar="DEDUP_SKIP_BAD", help="Set broken rows aside in this folder.")
    ] = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Start Dagster on an inbox of daily files, and the dashboard."""
    from dedup.config import Config
    from dedup.store.folder import Folder

    folder = Folder.at(store)
    if not once:
        _check_ports(port, dagster_port)
    if not folder.exists():
        folder.create(Config())
    feed: dict[str, object] = {"store": folder.root, "inbox": inbox, "kept": kept, "skip_bad": skip_bad}
    feed |= {"text": text, "id": id, "url": url, "encoding": encoding, "update": update, "scheduler": scheduler}
    with _dagster_home(folder.root) as home:
        _make_folder(inbox.expanduser())
        if once:
            raise Exit(processes.run(_pipelines(home, feed, "materialise")))
        say(f"Starting. Files in {inbox / 'YYYY-MM-DD'} go into {folder.root}, and come out in {kept}.")
        _serve(folder.root, home, feed, port, dagster_port)


@app.command()
def demo(
    data: Annotated[Path | None, Option(metavar="FILE", help="Your own dated file, in place of invented news.")] = None,
    folder: Annotated[Path, Option(metavar="DIR", help="Where demos are built.")] = Path("dedup-demo"),
    port: Port = 8501,
    dagster_port: Annotated[int | None, Option(metavar="N", min=1, max=65535, help="Serve Dagster too.")] = None,
    serve: Annotated[bool, Option(help="Serve the dashboard, or only build the store.")] = True,
    text: options.Text = None,
    id: options.Id = None,
    date: options.Date = None,
    url: options.Url = None,
    date_format: options.DateFormat = None,
    encoding: options.Encoding = None,
    skip_bad: options.SkipBad = None,
) -> None:
    """Push a few weeks of news through Dagster into a store of its own, and show it in the dashboard."""
    from dedup.demo.site import Site
    from dedup.sources import Reading

    if serve:
        _check_ports(port, dagster_port)
    site = Site(folder, data, Reading(text, id, date, url, date_format, encoding, skip_bad))
    # Whatever the environment says about a real feed has no part in a demo.
    for name in {name for name in os.environ if name.startswith("DEDUP_")} - {"DEDUP_CACHE", "DEDUP_THREADS"}:
        del os.environ[name]
    with site.claimed():
        feed = site.prepare()
        with _dagster_home(site.store) as home:
            if not site.built:
                if status := processes.run(_pipelines(home, feed, "materialise" if data else "demo")):
                    raise Exit(status)
                site.finish()
            say(f"The demo's store is {site.store}. Delete {site.root} to start afresh.")
            if serve:
                _serve(site.store, home, feed, port, dagster_port)


def _check_ports(port: int, dagster_port: int | None) -> None:
    if port == dagster_port:
        raise DedupError(f"The dashboard and Dagster cannot share port {port}. Choose another --dagster-port.")
    dashboard.refuse_if_taken("127.0.0.1", port, "--port")
    if dagster_port:
        dashboard.refuse_if_taken("127.0.0.1", dagster_port, "--dagster-port")


def _serve(store: Path, home: Path, feed: Mapping[str, object], port: int, dagster_port: int | None) -> None:
    servers = [Server("The dashboard", port, Command(*dashboard.launch(store, port)), home / "dashboard.log")]
    if dagster_port:
        command = _pipelines(home, feed, "serve", str(dagster_port))
        servers.append(Server("Dagster", dagster_port, command, home / "dagster.log"))
    processes.serve(servers)


@contextmanager
def _dagster_home(store: Path) -> Iterator[Path]:
    """Dagster's own records, beside the store. $DAGSTER_HOME is left to the user's other pipelines."""
    from dedup.store.lock import locked

    home = store.with_name(f"{store.name}-dagster")
    _make_folder(home)
    with locked(home / "up.lock", waiting=f"Waiting for the other `dedup up` on {store} to stop."):
        if not (home / "dagster.yaml").exists():
            shutil.copyfile(_PACKAGES / "pipelines" / "dagster.yaml", home / "dagster.yaml")
        yield home


def _make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DedupError(f"Cannot make the folder {path}: {error.strerror}. Name another place.") from error


def _pipelines(home: Path, feed: Mapping[str, object], *arguments: str) -> Command:
    """Dagster imports from its working folder, so it runs in its home, away from any `pipelines/` of the user's."""
    settings = {
        f"DEDUP_{name.upper()}": str(value.expanduser().absolute() if isinstance(value, Path) else value)
        for name, value in feed.items()
        if value
    }
    path = os.pathsep.join(filter(None, [str(_PACKAGES), os.environ.get("PYTHONPATH")]))
    own = {"DAGSTER_HOME": str(home), "DAGSTER_DISABLE_TELEMETRY": "1", "PYTHONPATH": path}
    # Dagster warns about its own beta parameters, which a user can do nothing about.
    return Command(
        [sys.executable, "-W", "ignore:Parameter", "-m", "pipelines", *arguments], os.environ | settings | own, home
    )
