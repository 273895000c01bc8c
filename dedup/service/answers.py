"""JSON answers. Every refusal is one `detail` that names the cause and the remedy."""

import json
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from dedup.errors import DedupError
from dedup.service.bodies import MOST_BODY_BYTES

TOO_LARGE = f"The request is over the limit of {MOST_BODY_BYTES >> 20} MB. Split it into several."


class Answer(JSONResponse):
    def render(self, content: Any) -> bytes:
        # Half a character, which a client may have sent, goes back as the escape that it came as.
        return json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def refusal(status: int, detail: str, headers: Any = None) -> Answer:
    return Answer({"detail": detail}, status, headers)


def is_store_fault(error: BaseException) -> bool:
    """The store's own errors wrap what the disk or the catalog raised. Those about input wrap nothing."""
    return isinstance(error, DedupError) and error.__cause__ is not None


async def _declined(request: Request, error: DedupError) -> Answer:
    if is_store_fault(error):
        return refusal(503, str(error))
    hint = ' Over HTTP, --update is "update": true.' * ("--update" in str(error))
    return refusal(422, f"{error}{hint}")


async def _too_deep(request: Request, error: RecursionError) -> Answer:
    return refusal(422, "A value is nested too deeply. Send it as text.")


async def _malformed(request: Request, error: RequestValidationError) -> Answer:
    """Unlike FastAPI's own answer, it does not send the input back."""
    fault = error.errors()[0]
    if fault["type"] == "json_invalid":
        return refusal(400, f"The body is not JSON: {fault['ctx']['error']} at character {fault['loc'][1]}.")
    place = ".".join(map(str, fault["loc"][1:])) or "The body"
    return refusal(422, f"{place:.200}: {fault['msg'].removeprefix('Value error, ')}. /docs describes the request.")


async def _refused(request: Request, error: HTTPException) -> Answer:
    return refusal(error.status_code, TOO_LARGE if error.status_code == 413 else error.detail, error.headers)


HANDLERS = {
    DedupError: _declined,
    RecursionError: _too_deep,
    RequestValidationError: _malformed,
    HTTPException: _refused,
}
