"""What Prometheus scrapes."""

import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SECONDS = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self) -> None:
        self.registry = own = CollectorRegistry()
        ProcessCollector(registry=own)
        self.requests = Counter("dedup_requests", "Requests answered", ["route", "code"], registry=own)
        self.seconds = Histogram("dedup_request_seconds", "Time to answer", ["route"], buckets=_SECONDS, registry=own)
        self.verdicts = Counter("dedup_verdicts", "Verdicts given", ["route", "status"], registry=own)
        self.commits = Histogram("dedup_commit_seconds", "Time to write one group", buckets=_SECONDS, registry=own)
        self.waiting = Gauge("dedup_waiting_bytes", "Size of the writes not yet committed", registry=own)


class Measured:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app, self.metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        began, code = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal code
            code = message.get("status", code)
            await send(message)

        try:
            await self.app(scope, receive, noting)
        finally:
            # The route's pattern, since a label for each path that clients ask for would grow without end.
            route = getattr(scope.get("route"), "path_format", "other")
            self.metrics.requests.labels(route, code).inc()
            self.metrics.seconds.labels(route).observe(time.perf_counter() - began)
