"""The routes. Whatever computes, or may wait for the catalog, runs off the event loop."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from dedup.api import Store
from dedup.retrieval import unique
from dedup.service import bodies
from dedup.service.access import ASSETS, Access
from dedup.service.answers import HANDLERS, Answer
from dedup.service.metrics import Measured, Metrics
from dedup.service.writer import Busy, Write, Writer


class _AnyText(PathConvertor):
    regex = "(?s:.*)"  # an id may hold slashes, and even line breaks


register_url_convertor("any_text", _AnyText())


def make_app(store: Store, token: str | None = None) -> FastAPI:
    metrics = Metrics()
    writer = Writer(store, metrics.commits.time)
    metrics.waiting.set_function(lambda: writer.waiting_bytes)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        writer.close()

    async def written(write: Write) -> Any:
        try:
            return await asyncio.wrap_future(writer.submit(write))
        except Busy:
            detail = "Too many writes are waiting. Nothing of this request was stored; send it again shortly."
            raise HTTPException(429, detail, {"Retry-After": "1"}) from None

    app = FastAPIOffline(
        title="layered-dedup",
        version=version("layered-dedup"),
        redoc_url=None,
        static_url=ASSETS,
        swagger_ui_parameters={"validatorUrl": None},  # which is another site
        telemetry={"auto_configure": False},
        # Access does the checking. This gives the OpenAPI page its Authorize button.
        dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [],
        responses={"4XX": {"model": bodies.Refusal}},
        exception_handlers=HANDLERS,
        lifespan=lifespan,
    )
    app.add_middleware(RequestBodyLimitMiddleware, bodies.MOST_BODY_BYTES)  # for bodies that declare no length
    app.add_middleware(Access, token)
    app.add_middleware(Measured, metrics)

    @app.post("/check", response_model=bodies.Checked)
    async def check(body: bodies.Check) -> Response:
        """The verdict that a text would get now. Stores nothing."""
        verdict = await asyncio.to_thread(store.check, body.text)
        metrics.verdicts.labels("/check", verdict.status).inc()
        return Answer(verdict._asdict())

    @app.post("/documents", response_model=bodies.Stored)
    async def add_documents(body: bodies.Documents, request: Request) -> Response:
        """Judge and store documents, all or none. The answer comes once they are on disk, and a retry is safe."""
        documents = [{"id": each.id, "text": each.text, **(each.model_extra or {})} for each in body.documents]
        stored = await written(Write("update" if body.update else "ingest", documents, len(await request.body())))
        for status, count in Counter(each["status"] for each in stored["documents"]).items():
            metrics.verdicts.labels("/documents", status).inc(count)
        return Answer(stored)

    @app.delete("/documents/{id:any_text}", response_model=bodies.Removed)
    async def delete_document(id: str) -> Response:
        """Delete a document. A keeper's duplicates are judged again."""
        if removed := await written(Write("delete", [{"id": id.strip()}], len(id))):
            return Answer(removed)
        raise HTTPException(404, f"There is no document {id!r:.200}. It was never stored, or is deleted already.")

    @app.post("/unique", response_model=bodies.Best)
    async def unique_hits(body: bodies.Hits) -> Response:
        """The best hits that differ, in rank order. The store is not consulted."""
        best = await asyncio.to_thread(lambda: unique(**dict(body)))
        return Answer({"hits": best, "dropped": [each._asdict() for each in best.dropped]})

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Whether the store can be read."""
        await asyncio.to_thread(store.storage.snapshot)
        return {"status": "ok"}

    @app.get("/metrics", response_class=Response)
    async def scrape() -> Response:
        """Counts and times, for Prometheus."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return app
