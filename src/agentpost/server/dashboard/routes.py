"""The dashboard on HTTP: which path leads where, who is let in, and the headers that guard it."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable

from starlette.applications import Starlette
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from agentpost.errors import Error, Invalid, NotFound, Refused
from agentpost.extensions.tails import reading
from agentpost.office.agents import presence
from agentpost.office.desk.threads import to_the_end
from agentpost.office.mail import events, in_person, status
from agentpost.office.values.model import File
from agentpost.server import responses
from agentpost.server.browser_language import language_of
from agentpost.server.dashboard import pages, rendering, signin
from agentpost.server.dashboard.signin import ROOT
from agentpost.server.dashboard.visit import Page, Parameters, Visit, WrongField
from agentpost.server.middleware.auth import Auth, TokenDesk
from agentpost.server.middleware.error_responses import logged_fault
from agentpost.store import lock_wait

_Handler = Callable[[Request], Awaitable[Response]]

_POLL = 10.0
"""After this long a page is drawn again though nothing has happened, since time has passed."""

_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-DNS-Prefetch-Control": "off",
    **responses.PRIVATE,
}


class Dashboard:
    """The handlers. Each reads and changes through the desk of the browser's own token."""

    def __init__(self, auth: Auth) -> None:
        self._gate = auth
        self._listen_at = 0.0

    def application(self) -> Starlette:
        """The routes."""
        reading: dict[str, _Handler] = {
            **{path: self._page(page) for path, page in pages.PAGES.items()},
            "attachment": self._attachment,
            "changes": self._changes,
            "static/{version}/{name}": self._static,
            "key-worker.js": _key_worker,
        }
        changing: dict[str, _Handler] = {
            "sign-in": self._sign_in,
            "do/sign-out": self._sign_out,
            "do/{action}": self._act,
        }
        home = RedirectResponse(f"{ROOT}/", headers=_SECURITY_HEADERS)
        return Starlette(
            routes=[
                *(Route(path, home, methods=["GET"]) for path in ("/", ROOT)),
                *(Route(f"{ROOT}/{path}", _shown(each)) for path, each in reading.items()),
                *(
                    Route(f"{ROOT}/{path}", _posted(each), methods=["POST"])
                    for path, each in changing.items()
                ),
                Route(f"{ROOT}/{{rest:path}}", _shown(_missing)),
            ]
        )

    async def _desk(self, request: Request) -> TokenDesk:
        token = await to_the_end(lambda: signin.remembered(self._gate, request), "read")
        # The middleware counts a large response against the token of the request's desk.
        desk = request.state.desk = await self._gate.desk_for(token)
        return desk

    def _page(self, page: Page) -> _Handler:
        async def handle(request: Request) -> Response:
            desk = await self._desk(request)

            def draw() -> Response:
                # First, so that whatever the page misses lies after its cursor.
                viewer = desk.call(in_person.viewer)
                visit = Visit(desk, viewer, _given(request), language_of(request))
                frame: dict[str, object] = {
                    "viewer": viewer,
                    "location": desk.location if viewer.operator else "",
                    "url_option": visit.url_option,
                }
                try:
                    template, values = page(visit)
                except Error as error:
                    return _error_page(request, error, frame)
                return HTMLResponse(rendering.render(request, template, frame | values))

            return await to_the_end(draw, "read")

        return handle

    async def _attachment(self, request: Request) -> Response:
        desk, given = await self._desk(request), _given(request)
        content = await to_the_end(lambda: desk.call(status.attachment, given["id"], given["name"]))
        return responses.download(given["name"], "application/octet-stream", content)

    async def _changes(self, request: Request) -> Response:
        desk = await self._desk(request)
        await to_the_end(lambda: self._show_presence(desk))
        given = _given(request)
        waits: list[Awaitable[object]] = [
            desk.wait_async(events.log, _POLL, after=given["after"], limit=1)
        ]
        if given["turns"]:  # The page shows a running turn, whose words are no events.
            waits.append(desk.wait_async(reading.watch, _POLL, after=given["turns"], limit=1))
        await _first_of(waits)
        return Response(status_code=204)

    def _show_presence(self, desk: TokenDesk) -> None:
        """While the person has a page open, whoever writes is not warned that no one listens."""
        person = self._gate.rules.operator
        if person and desk.caller.agent in (None, person) and time.monotonic() >= self._listen_at:
            self._listen_at = time.monotonic() + presence.LIFETIME / 3
            # Watching stays possible on a disk that is full, and behind a writer that is stuck.
            with contextlib.suppress(Error), lock_wait.briefly():
                desk.speaking_as(person).call(presence.listen, "dashboard")

    async def _static(self, request: Request) -> Response:
        if (asset := rendering.ASSETS.get(request.path_params["name"])) is None:
            return await _missing(request)
        # Its address changes with its content.
        headers = {"Cache-Control": "max-age=31536000, immutable"}
        return Response(asset.content, headers=headers, media_type=asset.media_type)

    async def _sign_in(self, request: Request) -> Response:
        given = (await self._form(request))[0]["token"]
        try:
            token = await to_the_end(lambda: signin.token_for(self._gate, given))
        except Refused:
            raise Refused(
                "This link or token is not valid, or no longer.",
                "For a new link, run: agentpost dashboard",
                code="unauthorized",
            ) from None
        response = responses.result({"reload": True})
        signin.remember(request, response, token)
        return response

    async def _sign_out(self, request: Request) -> Response:
        response = responses.result({"reload": True})
        signin.remember(request, response, None)
        return response

    async def _act(self, request: Request) -> Response:
        desk = await self._desk(request)
        form, files = await self._form(request)
        if (action := pages.ACTIONS.get(request.path_params["action"])) is None:
            raise NotFound("There is no such action.", "Reload the page.", code="unknown_route")
        language = language_of(request)
        done = await to_the_end(
            lambda: action(Visit(desk, desk.call(in_person.viewer), form, language, files))
        )
        return responses.result(done)

    async def _form(self, request: Request) -> tuple[Parameters, tuple[File, ...]]:
        """Read a form's fields and its files. Its size has been checked by the middleware."""
        fields, files = Parameters(), []
        largest = self._gate.limits.largest_request(self._gate.rules)
        try:
            async with request.form(max_part_size=largest) as form:
                for name, value in form.multi_items():
                    if not isinstance(value, UploadFile):
                        fields[name] = value.replace("\r\n", "\n")  # As a browser ends lines.
                    elif value.filename:
                        files.append(File(name=value.filename, content=await value.read()))
        except HTTPException as error:
            raise Invalid(f"The form cannot be read: {error.detail}") from None
        return fields, tuple(files)


async def _first_of(waits: list[Awaitable[object]]) -> None:
    """Wait until one of these ends, and raise its error if it has one."""
    tasks = [asyncio.ensure_future(each) for each in waits]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _shown(handle: _Handler) -> _Handler:
    """For what is read: an error is a page, and a stranger is asked to sign in."""

    async def guarded(request: Request) -> Response:
        try:
            return _secured(await handle(request))
        except Error as error:
            return _secured(_error_page(request, error, {}))
        except Exception:
            return _secured(_error_page(request, logged_fault(request.url.path), {}))

    return guarded


def _posted(handle: _Handler) -> _Handler:
    """For what is changed: only at the dashboard's own request, and an error is JSON."""

    async def guarded(request: Request) -> Response:
        try:
            signin.require_own_page(request)
            return _secured(await handle(request))
        except WrongField as error:
            return _secured(responses.failure(error))
        except Error as error:
            return _secured(responses.failure(language_of(request).error(error)))

    return guarded


def _secured(response: Response) -> Response:
    for name, value in _SECURITY_HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _error_page(request: Request, error: Error, frame: dict[str, object]) -> Response:
    if error.code == "unauthorized":
        html = rendering.render(request, "signin.html", {})
        return HTMLResponse(html, 401, {"WWW-Authenticate": "Bearer"})
    html = rendering.render(request, "error.html", frame | {"error": error})
    return HTMLResponse(html, responses.status_of(error))


async def _key_worker(request: Request) -> Response:
    """A service worker covers only the pages at or below its own address."""
    return Response(signin.KEY_WORKER, media_type="text/javascript")


async def _missing(request: Request) -> Response:
    raise NotFound("There is no such page.", code="unknown_route")


def _given(request: Request) -> Parameters:
    return Parameters({**request.query_params, **request.path_params})
