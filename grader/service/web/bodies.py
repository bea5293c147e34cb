"""Reading a request's body, within a size and at a least speed."""

import asyncio
import time
from collections.abc import AsyncIterator

from fastapi import Request

from worldseal.grader.service.errors import Refusal

SILENCE_S = 15.0
LEAST_BYTES_A_SECOND = 8 << 10  # on average, after a start of SILENCE_S

# For the OpenAPI document. Any media type is taken, and the bytes are never parsed as a form.
RAW_BODY = {
    "requestBody": {
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    }
}


async def chunks(request: Request, max_bytes: int) -> AsyncIterator[bytes]:
    """The body as it arrives. Raises Refusal as soon as it is too large or too slow."""
    limit = f"{max_bytes >> 20} MB" if max_bytes >> 20 else f"{max_bytes} bytes"
    too_large = Refusal(413, f"the body is larger than the limit of {limit}")
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise too_large
    stream, started, size = request.stream(), time.monotonic(), 0
    while True:
        behind_s = time.monotonic() - started - size / LEAST_BYTES_A_SECOND
        try:
            async with asyncio.timeout(SILENCE_S - max(0.0, behind_s)):
                chunk = await anext(stream, None)
        except TimeoutError as error:
            raise Refusal(408, "the body came too slowly; nothing was kept") from error
        if chunk is None:
            return
        if (size := size + len(chunk)) > max_bytes:
            raise too_large
        yield chunk


async def whole(request: Request, max_bytes: int) -> bytes:
    """The body, in memory."""
    return b"".join([chunk async for chunk in chunks(request, max_bytes)])
