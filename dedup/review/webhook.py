"""Alerts go to the address in $DEDUP_WEBHOOK. That is a secret, so it is neither stored nor logged."""

import html
import json
import logging
import os
import time
from datetime import timedelta

from dedup.review import alerts
from dedup.review.alerts import Alert
from dedup.store import versions
from dedup.store.catalog import Catalog, Connection

_PAUSES = (0, 0.3, 1)
_TIMEOUT_SECONDS = 3
_STALE = timedelta(days=7)


def address() -> str:
    return os.environ.get("DEDUP_WEBHOOK", "").strip()


def due(connection: Connection) -> list[Alert]:
    """The alerts that still have to be sent, and are still news."""
    now = versions.now()
    where = f"deliver_at <= '{now}' AND created > '{now - _STALE}' AND acknowledged IS NULL"
    return alerts.stored(connection, where) if address() else []


def deliver(catalog: Catalog) -> None:
    """Send alerts in order. What fails waits for a later ingest: the next one at first, then up to an hour."""
    if not address():
        return
    with catalog.read() as connection:
        waiting = due(connection)
    sent, fault = 0, None
    while sent < len(waiting) and not (fault := _send(waiting[sent], catalog.root.name)):
        sent += 1
    ids = [alert.id for alert in waiting]
    with catalog.write() as connection:
        connection.execute("UPDATE alerts SET deliver_at = NULL WHERE list_contains(?::INTEGER[], id)", [ids[:sent]])
        connection.execute(
            """UPDATE alerts SET failures = failures + 1, deliver_at = ? + to_minutes(least(failures * failures, 60))
            WHERE list_contains(?::INTEGER[], id)""",
            [versions.now(), ids[sent:]],
        )
    if fault:
        logging.getLogger("dedup").warning(f"The webhook failed ({fault}). A later ingest will try it again.")


def _send(alert: Alert, store: str) -> str | None:
    """Returns what went wrong at the last try."""
    import http.client
    import urllib.error
    import urllib.request

    if not address().startswith(("http://", "https://")):
        return "DEDUP_WEBHOOK must begin with https:// or http://"
    # Slack reads <!channel> and <url|label> even with its markup off.
    text = html.escape(f"{store}: {alert.message}", quote=False)
    body = json.dumps({"text": text, "mrkdwn": False, "store": store, "alert": alerts.plain(alert)}).encode()

    class NoRedirects(urllib.request.HTTPRedirectHandler):
        """A redirected POST becomes a GET, which succeeds and delivers nothing."""

        def redirect_request(self, *_: object) -> None:
            return None

    for pause in _PAUSES:
        time.sleep(pause)
        try:
            request = urllib.request.Request(address(), body, {"Content-Type": "application/json"})
            urllib.request.build_opener(NoRedirects).open(request, timeout=_TIMEOUT_SECONDS).close()
            return None
        except urllib.error.HTTPError as error:
            fault = f"HTTP {error.code}"
            error.close()
        except (OSError, ValueError, http.client.HTTPException) as error:
            fault = type(getattr(error, "reason", error)).__name__  # the message may quote the address
    return fault
