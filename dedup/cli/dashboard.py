"""Starting the dashboard. It runs as its own process, since the library never imports Streamlit."""

import ipaddress
import os
import socket
import sys
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from dedup.cli.options import StorePath
from dedup.cli.terminal import say
from dedup.errors import DedupError

app = Typer()


@app.command()
def dashboard(
    port: Annotated[int, Option(metavar="N", min=1, max=65535, help="The port to listen on.")] = 8501,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="The address to listen on. Any but loopback needs $DEDUP_PASSWORD.")
    ] = "127.0.0.1",
    read_only: Annotated[bool, Option("--read-only", help="Let nobody change the store through it.")] = False,
    store: StorePath = None,
) -> None:
    """Serve the analyst's dashboard: rates, clusters, labelling, thresholds and rollback."""
    from dedup.store.folder import Folder

    root = Folder.at(store).root
    command, environment = launch(root, port, host, read_only)
    refuse_if_taken(host, port)
    say(f"The dashboard of {root} is at http://{f'[{host}]' if ':' in host else host}:{port}. Ctrl-C stops it.")
    os.execve(command[0], command, environment)


def launch(
    store: Path, port: int, host: str = "127.0.0.1", read_only: bool = False
) -> tuple[list[str], dict[str, str]]:
    """The command line that serves the dashboard, and its whole environment."""
    if not _is_loopback(host) and not os.environ.get("DEDUP_PASSWORD"):
        raise DedupError(
            f"On {host!r}, other machines could read the store. Set a password in $DEDUP_PASSWORD, or leave out --host."
        )
    own = {"DEDUP_STORE": str(store.absolute()), "DEDUP_READ_ONLY": "1" if read_only else ""}
    # -P keeps the working folder off the import path, where a user's own `dashboard/` would hide this one.
    return [sys.executable, "-P", "-m", "dashboard", host, str(port)], os.environ | own


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def refuse_if_taken(host: str, port: int, options: str = "--port or --host") -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = error.strerror.partition(" (")[0] if error.strerror else error
        raise DedupError(f"Cannot listen on {host}, port {port}: {cause}. Choose another {options}.") from error
