"""The server: `python -m dashboard HOST PORT`, as `dedup dashboard` starts it."""

import importlib
import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from dashboard.gate import Password, SameOrigin

_HERE = Path(__file__).parent


def serve(host: str, port: int) -> None:
    password, working_folder = os.environ.get("DEDUP_PASSWORD"), Path.cwd()

    @asynccontextmanager
    async def started(_: st.App) -> AsyncIterator[None]:
        os.chdir(working_folder)
        # The engine loads while the browser opens.
        threading.Thread(target=importlib.import_module, args=["dedup.api"], daemon=True).start()
        yield

    gates = [Middleware(SameOrigin), *([Middleware(Password, password, port)] if password else [])]
    # Given here, these win over the environment and every file.
    config = {
        "server.address": host,
        "server.port": port,
        # Without a password, only this stops a web page that points its own name at loopback.
        "server.allowedHosts": ["*"] if password else [host, "localhost", "127.0.0.1", "::1"],
        "server.enableCORS": True,
        "server.enableXsrfProtection": True,
        "server.enableAgentApi": False,
        "browser.gatherUsageStats": False,
        "logger.hideWelcomeMessage": True,  # which would look up this machine's public address
    }
    os.chdir(_HERE)  # Streamlit reads ./.streamlit, and a user's own is meant for another app
    with suppress(KeyboardInterrupt):
        st.App(_HERE / "app.py", lifespan=started, middleware=gates).run(config=config)


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]))
