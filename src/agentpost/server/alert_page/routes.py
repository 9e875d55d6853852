"""Serves an alert's link. Only POST acts, since chat apps fetch every link that they see."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import json
from collections.abc import AsyncIterator
from pathlib import Path
from urllib.parse import parse_qsl

import jinja2
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp

from agentpost.alerts import links, wording
from agentpost.alerts.link_actions import Opened, Tap, open_alert_link, use_alert_link
from agentpost.errors import Error, Unavailable
from agentpost.office.approvals import denials
from agentpost.office.desk.threads import to_the_end
from agentpost.office.values.model import Message, data_to_show
from agentpost.server import responses
from agentpost.server.alert_page import outcomes
from agentpost.server.browser_language import choose, language_of
from agentpost.server.dashboard import markdown
from agentpost.server.middleware.auth import Auth, store_failure
from agentpost.translation.language import Say
from agentpost.value import replace

_HERE = Path(__file__).parent
_STYLE = (_HERE / "page.css").read_text(encoding="utf-8")
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_HERE), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.globals.update(style=Markup(_STYLE), MOST_DENIALS=denials.MOST_LISTED)
_TEMPLATES.filters.update(
    markdown=markdown.render, alters=markdown.alters, gist=markdown.gist, in_order=markdown.in_order
)
_PAGE = _TEMPLATES.get_template("page.html")
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; img-src data:; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    # Under no-referrer a browser would post with the Origin "null", which is refused.
    "Referrer-Policy": "same-origin",
    "X-Robots-Tag": "noindex",
    **responses.PRIVATE,
}
_STATUS = {
    "link_altered": 404,
    "link_expired": 410,
    "link_used": 410,
    "link_deleted": 410,
    "link_forbidden": 403,
}


@contextlib.asynccontextmanager
async def create_app(auth: Auth) -> AsyncIterator[ASGIApp]:
    """Make the application for the paths under /alert."""

    async def handle(request: Request) -> Response:
        tap = _tap(await request.body()) if request.method == "POST" else None
        return await to_the_end(lambda: _Visit(auth, request).respond(tap))

    yield Router([Route(f"/{links.PATH}/{{token:path}}", handle, methods=["GET", "POST"])])


def _tap(posted: bytes) -> Tap:
    form = dict(parse_qsl(posted.decode(errors="replace")))
    return Tap(
        body=form.get("body", "").replace("\r\n", "\n"),  # A browser ends lines with CR LF.
        approves=form.get("decision") == "approve",
        saw_open=form.get("thread") == "open",
    )


class _Visit:
    """One request. It is answered in the language that it asks for, or else in the alert's.

    A link that is not genuine has no language, so the browser's is used.
    """

    def __init__(self, auth: Auth, request: Request) -> None:
        self._auth, self._token = auth, request.path_params["token"]
        self._chosen = request.query_params.get("language")
        self._as_source = "source" in request.query_params
        self._language = language_of(request)

    @property
    def _say(self) -> Say:
        return self._language.say

    def respond(self, tap: Tap | None) -> Response:
        draft = tap.body if tap else ""
        try:
            link = links.read(self._auth.store_url, self._token)
            self._language = choose(self._chosen, link.language)
            return self._act(link, tap) if tap else self._item(link)
        except Error as error:
            if error.code in _STATUS:
                title, text = outcomes.refusal(error, self._say)
                return self._page(_STATUS[error.code], title=title, text=text, draft=draft)
            return self._page(responses.status_of(error), title=self._problem(error), draft=draft)

    def _act(self, link: links.Link, tap: Tap) -> Response:
        try:
            used = self._auth.desk.speaking_as(link.person).call(use_alert_link, link, tap)
        except Error as error:
            return self._item(link, responses.status_of(error), self._problem(error), tap.body)
        title = outcomes.success(used, self._say)
        return self._page(200, title=title, succeeded=True, draft=tap.body)

    def _item(
        self, link: links.Link, status: int = 200, problem: str = "", draft: str = ""
    ) -> Response:
        opened = self._auth.desk.call(open_alert_link, link)
        message = _without_denials(opened)
        data = {} if message.purpose == "notice" else data_to_show(message)
        return self._page(
            status,
            title=wording.headline(link.item, message, self._say),
            sort=link.item.sort,
            opened=opened,
            body=self._language.body(message),
            data=json.dumps(data, ensure_ascii=False, indent=2) if data else "",
            as_source=self._as_source,
            problem=problem,
            draft=draft,
        )

    def _problem(self, error: Error) -> str:
        if isinstance(error, Unavailable):
            store_failure(error)
            return self._say("The post office cannot be used just now. Try again soon.")
        if error.code == "blank":
            return self._say("Write something first.")
        if error.values.get("thread") == "closed":
            return self._say("The thread was closed meanwhile, so nothing has been released yet.")
        return self._language.error(error).message

    def _page(self, status: int, **values: object) -> Response:
        spoken = self._language
        page = _PAGE.render(values, _=spoken.say, ngettext=spoken.count, language=spoken)
        return HTMLResponse(page, status, _HEADERS)


def _without_denials(opened: Opened) -> Message:
    """The page lists the denied calls itself, so they are taken out of the body and the data."""
    message = opened.message
    if not opened.denied:
        return message
    holder = message.data["recipient"] if message.purpose == "notice" else message.sender
    body = message.body.removesuffix(denials.as_text(holder, opened.denied)).rstrip()
    data = {name: value for name, value in message.data.items() if name != "denied"}
    return replace(message, body=body, data=data)
