"""Child processes that end when the command does."""

import contextlib
import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, NamedTuple

from dedup.cli.terminal import say
from dedup.errors import DedupError

_GRACE_SECONDS = 15
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Command(NamedTuple):
    argv: list[str]
    environment: Mapping[str, str]
    folder: Path | None = None


class Server(NamedTuple):
    name: str
    port: int
    command: Command
    log: Path


def run(command: Command) -> int:
    """Returns the exit status."""
    with _children() as children:
        children.append(_start(command))
        return children[0].wait()


def serve(servers: list[Server]) -> None:
    """Until Ctrl-C or SIGTERM, or until one of them ends."""
    with contextlib.suppress(KeyboardInterrupt), _children() as children:
        for server in servers:
            with server.log.open("wb") as log:
                children.append(_start(server.command, log))
        starting = list(servers)
        while True:
            for server, child in zip(servers, children, strict=True):
                if child.poll() is not None:
                    raise DedupError(f"{server.name} stopped with status {child.returncode}. See {server.log}.")
                if server in starting and _answers(server.port):
                    starting.remove(server)
                    say(f"{server.name} is at http://127.0.0.1:{server.port}" + "\nCtrl-C stops." * (not starting))
            time.sleep(0.2)


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _start(command: Command, log: IO[bytes] | None = None) -> subprocess.Popen[bytes]:
    # In a group of its own, so that one signal reaches all that it starts in turn.
    return subprocess.Popen(
        command.argv, env=command.environment, cwd=command.folder,
        stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
    )  # fmt: skip


@contextlib.contextmanager
def _children() -> Iterator[list[subprocess.Popen[bytes]]]:
    children: list[subprocess.Popen[bytes]] = []
    before = {number: signal.getsignal(number) for number in _STOP_SIGNALS}
    for number in _STOP_SIGNALS:
        if (number, before[number]) != (signal.SIGHUP, signal.SIG_IGN):  # as nohup leaves it
            signal.signal(number, signal.default_int_handler)
    try:
        yield children
    finally:
        # A second Ctrl-C must not cut this short and leave them running.
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        _signal_groups(children, signal.SIGTERM)
        deadline = time.monotonic() + _GRACE_SECONDS
        for child in children:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(deadline - time.monotonic())
        _signal_groups(children, signal.SIGKILL)
        for child in children:
            child.wait()
        for number, handler in before.items():
            signal.signal(number, handler)


def _signal_groups(children: list[subprocess.Popen[bytes]], number: int) -> None:
    for child in children:
        with contextlib.suppress(ProcessLookupError, PermissionError):  # macOS says the latter of a group that is gone
            os.killpg(child.pid, number)
