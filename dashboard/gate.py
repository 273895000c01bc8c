"""Who may reach the dashboard. These stand before Streamlit, so they also cover its uploads and downloads."""

import asyncio
import secrets
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_LONGEST_FORM = 4096
_PENALTY_SECONDS = 1


class SameOrigin:
    """Refuses other sites' sockets. Streamlit would too, but only after asking a public service for our address."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = HTTPConnection(scope).headers if scope["type"] == "websocket" else {}
        foreign = "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host")
        await (WebSocketClose(1008) if foreign else self.app)(scope, receive, send)


class Password:
    """Asks once for each browser and run of the server."""

    def __init__(self, app: ASGIApp, password: str, port: int) -> None:
        self.app, self._password, self._token = app, password, secrets.token_urlsafe()
        self._cookie = f"dedup-{port}"  # browsers share cookies between a host's ports
        self._form = Path(__file__).with_name("login.html").read_text(encoding="utf-8")
        self._guessing = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer: ASGIApp
        if scope["type"] == "lifespan" or scope["path"] == "/_stcore/health" or self._signed_in(scope):
            answer = self.app
        elif scope["type"] == "websocket":
            answer = WebSocketClose(1008)
        else:
            answer = await self._sign_in(Request(scope, receive))
        await answer(scope, receive, send)

    def _signed_in(self, scope: Scope) -> bool:
        return _same(HTTPConnection(scope).cookies.get(self._cookie, ""), self._token)

    async def _sign_in(self, request: Request) -> Response:
        size = request.headers.get("content-length", "")
        if request.method != "POST" or not size.isdecimal() or int(size) > _LONGEST_FORM:
            return HTMLResponse(self._form, 401)
        given = parse_qs((await request.body()).decode(errors="replace")).get("password", [""])[0]
        async with self._guessing:  # one at a time, so that guessing in parallel is no faster
            if not _same(given, self._password):
                await asyncio.sleep(_PENALTY_SECONDS)
                return HTMLResponse(self._form.replace("<p hidden", "<p"), 401)
        response = RedirectResponse(f"?{request.url.query}", 303)  # back to the page that was asked for
        response.set_cookie(self._cookie, self._token, httponly=True, samesite="lax")
        return response


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(*(each.encode(errors="surrogateescape") for each in (given, secret)))
