"""Who may ask: the holder of the token or, where there is none, programs on this machine. Never another site's page."""

import ipaddress
import secrets

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from dedup.service.answers import TOO_LARGE, Answer, refusal
from dedup.service.bodies import MOST_BODY_BYTES

ASSETS = "/assets"
# These say nothing about the store, and neither a probe nor a browser's address bar can send a token.
_PUBLIC = ("/health", "/docs", "/openapi.json")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Access:
    """Refuses on the headers alone, before any of the body is read."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = scope["type"] == "http" and self._refusal(scope["method"], scope["path"], Headers(scope=scope))
        await (refused or self.app)(scope, receive, send)

    def _refusal(self, method: str, path: str, headers: Headers) -> Answer | None:
        host, origin, length = headers.get("host", ""), headers.get("origin"), headers.get("content-length", "")
        if self.token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            known = scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), self.token.encode())
            if not (known or path in _PUBLIC or path.startswith(f"{ASSETS}/")):
                detail = "The token is missing or wrong. Send the header Authorization: Bearer TOKEN."
                return refusal(401, detail, {"WWW-Authenticate": "Bearer"})
        # A site can point its own name at this machine, and its pages then count as being from here.
        elif not is_loopback(_name(host)):
            return refusal(400, "The Host header is not this machine. Use localhost, or serve with DEDUP_TOKEN set.")
        elif origin is not None and origin.partition("://")[2] != host:
            return refusal(403, "A page from another site may not use this service. Call it from a program.")
        # A browser sends this type to another site only after asking, and the service never agrees.
        if method == "POST" and headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            return refusal(415, "The body must be JSON. Send the header Content-Type: application/json.")
        if length.isdecimal() and int(length) > MOST_BODY_BYTES:
            return refusal(413, TOO_LARGE)
        return None


def _name(host: str) -> str:
    """A Host header without its port, or the brackets of an IPv6 address."""
    name, _, port = host.rpartition(":")
    return (name if port.isdecimal() else host).removeprefix("[").removesuffix("]")
