"""Reads a request's body within its limits, once its token and rate have been checked."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from urllib.parse import unquote_to_bytes

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agentpost.errors import Invalid
from agentpost.office.desk.threads import to_the_end
from agentpost.office.values import marks
from agentpost.office.values.units import say_size
from agentpost.remote import wire
from agentpost.server.middleware import json_shape
from agentpost.server.middleware.auth import Auth
from agentpost.server.middleware.rate_limit import RequestLimits

_PIECE = 2**16


def with_token(auth: Auth, mounted: ASGIApp) -> ASGIApp:
    """Wrap an application that needs a token. It finds the caller's desk in `request.state`."""

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        scheme, _, credentials = headers.get("authorization", "").partition(" ")
        given = credentials.strip() if scheme.lower() == "bearer" else ""
        token, _, own_marks = given.partition(marks.SEPARATOR)
        rate_limit = await auth.rate_limit(token)
        with rate_limit.request():
            desk = await auth.desk_for(token, _speaker(headers))
            scope.setdefault("state", {})["desk"] = desk.marked(own_marks)
            largest = auth.limits.largest_request(auth.rules)
            with rate_limit.upload(_size(headers, largest), largest):
                if (body := await _read(receive, auth.limits, largest)) is not None:
                    await json_shape.check(body, auth.rules)
                    await _run(mounted, body, scope, receive, send)

    return app


def without_token(auth: Auth, mounted: ASGIApp) -> ASGIApp:
    """Wrap an application that is open to anyone, and so takes only forms without files."""

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        largest = auth.limits.largest_form(auth.rules)
        _size(Headers(scope=scope), largest)
        if (body := await _read(receive, auth.limits, largest)) is not None:
            await _run(mounted, body, scope, receive, send)

    return app


def with_sign_in(auth: Auth, mounted: ASGIApp, token_of: Callable[[Request], str]) -> ASGIApp:
    """Wrap an application that has a sign-in of its own. Only the signed-in may upload files."""
    public = without_token(auth, mounted)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        if int(request.headers.get("content-length", 0)) <= auth.limits.largest_form(auth.rules):
            await public(scope, receive, send)
            return
        largest = auth.limits.largest_request(auth.rules)
        size = _size(request.headers, largest)
        rate_limit = await auth.rate_limit(await to_the_end(lambda: token_of(request), "read"))
        with rate_limit.upload(size, largest):
            if (body := await _read(receive, auth.limits, largest)) is not None:
                await _run(mounted, body, scope, receive, send)

    return app


def _speaker(headers: Headers) -> str | None:
    raw = headers.get(wire.AGENT, "").encode("latin-1")
    return unquote_to_bytes(raw).decode(errors="replace") or None


def _size(headers: Headers, largest: int) -> int:
    """Return the size of the coming body. A chunked one is assumed to be the largest allowed."""
    size = largest if "transfer-encoding" in headers else int(headers.get("content-length", 0))
    if size > largest:
        raise _too_large(largest)
    return size


async def _run(mounted: ASGIApp, body: bytes, scope: Scope, receive: Receive, send: Send) -> None:
    """Run the application on the whole body, and cancel it if the client leaves."""
    unread: list[Message] = [{"type": "http.request", "body": body}]
    answered, over, connected = False, asyncio.Event(), asyncio.timeout(None)

    async def replay() -> Message:
        if unread:
            return unread.pop()
        await over.wait()
        return {"type": "http.disconnect"}

    async def answer(message: Message) -> None:
        nonlocal answered
        body, desk = message.get("body", b""), scope.get("state", {}).get("desk")
        if desk and len(body) > _PIECE:
            last = len(body) - _PIECE
            # The connection would take it all at once, and hold it uncounted until it is read.
            with desk.share.download(len(body)):
                for start in range(0, last, _PIECE):
                    piece = body[start : min(start + _PIECE, last)]
                    await send({**message, "body": piece, "more_body": True})
            message = {**message, "body": body[last:]}
        answered = message["type"] == "http.response.body" and not message.get("more_body")
        await send(message)

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        over.set()
        if not answered:
            connected.reschedule(0)

    try:
        async with connected:
            watcher = asyncio.create_task(watch())
            try:
                await mounted(scope, replay, answer)
            finally:
                watcher.cancel()
    except TimeoutError:
        if not connected.expired():
            raise


async def _read(receive: Receive, limits: RequestLimits, largest: int) -> bytes | None:
    """Return the body, or None if the client has left."""
    now = asyncio.get_running_loop().time
    chunks, size, start = [], 0, now()
    while True:
        deadline = min(start + size / limits.slowest, now()) + limits.header_time
        try:
            async with asyncio.timeout_at(deadline):
                message = await receive()
        except TimeoutError:
            raise too_slow(limits) from None
        if message["type"] == "http.disconnect":
            return None
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
        if size > largest:
            raise _too_large(largest)
        if not message.get("more_body"):
            return b"".join(chunks)


def too_slow(limits: RequestLimits) -> Invalid:
    """Return the error for a request that does not arrive in time."""
    return Invalid(
        "The request came too slowly.",
        f"Send its headers within {limits.header_time:g}s, "
        f"and its body at {say_size(limits.slowest)} a second or more.",
        code="too_slow",
    )


def _too_large(largest: int) -> Invalid:
    return Invalid(
        f"The request is over the limit of {say_size(largest)}.",
        "Send fewer messages at once, or a link in place of a large file.",
        code="too_large",
    )
