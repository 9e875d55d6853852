"""GET shows the item, and only POST acts on it, since chat apps fetch every link that they see."""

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
from agentpost.errors import Error, Unavailable
from agentpost.office.desk.threads import to_the_end
from agentpost.office.values.model import data_to_show
from agentpost.server import responses
from agentpost.server.alert_page import outcomes
from agentpost.server.browser_language import language_of
from agentpost.server.middleware.auth import Auth, store_failure
from agentpost.translation.language import Say, speaking

_HERE = Path(__file__).parent
_STYLE = (_HERE / "page.css").read_text(encoding="utf-8")
_PAGE = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_HERE), autoescape=True, trim_blocks=True, lstrip_blocks=True
).get_template("page.html", globals={"style": Markup(_STYLE)})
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
    """The application for /alert."""

    async def handle(request: Request) -> Response:
        form = dict(parse_qsl((await request.body()).decode(errors="replace")))
        # A browser ends the lines of a form with CR LF.
        body = form.get("body", "").replace("\r\n", "\n") if request.method == "POST" else None
        approves = form.get("decision") == "approve"
        return await to_the_end(lambda: _Visit(auth, request).respond(body, approves))

    yield Router([Route(f"/{links.PATH}/{{token:path}}", handle, methods=["GET", "POST"])])


class _Visit:
    """One request. It speaks the alert's language; if the link is not genuine, the browser's."""

    def __init__(self, auth: Auth, request: Request) -> None:
        self._auth, self._token = auth, request.path_params["token"]
        self._language = language_of(request)

    @property
    def _say(self) -> Say:
        return self._language.say

    def respond(self, body: str | None, approves: bool) -> Response:
        try:
            link = links.read(self._auth.store_url, self._token)
            self._language = speaking(link.language)
            return self._item(link) if body is None else self._act(link, body, approves)
        except Error as error:
            if error.code in _STATUS:
                title, text = outcomes.refusal(error, self._say)
                return self._page(_STATUS[error.code], title=title, text=text, draft=body)
            return self._page(responses.status_of(error), title=self._problem(error), draft=body)

    def _act(self, link: links.Link, body: str, approves: bool) -> Response:
        try:
            desk = self._auth.desk.speaking_as(link.person)
            sent = desk.call(links.use_alert_link, link, body, approves)
        except Error as error:
            return self._item(link, responses.status_of(error), self._problem(error), body)
        return self._page(200, title=outcomes.success(link.item, sent, self._say))

    def _item(
        self, link: links.Link, status: int = 200, problem: str = "", draft: str = ""
    ) -> Response:
        opened = self._auth.desk.call(links.open_alert_link, link)
        message, data = opened.message, data_to_show(opened.message)
        return self._page(
            status,
            title=wording.headline(link.item, message, self._say),
            sort=link.item.sort,
            message=message,
            data=json.dumps(data, ensure_ascii=False, indent=2) if data else "",
            body=self._language.body(message, opened.denied),
            reason=self._language.reason(opened.delivery),
            approval=opened.approval,
            lapses=self._language.ago(-opened.seconds_left),
            problem=problem,
            draft=draft,
        )

    def _problem(self, error: Error) -> str:
        if isinstance(error, Unavailable):
            store_failure(error)
            return self._say("The post office cannot be used just now. Try again soon.")
        if error.code == "blank":
            return self._say("Write something first.")
        return self._language.error(error).message

    def _page(self, status: int, **values: object) -> Response:
        page = _PAGE.render(values, _=self._say, language=self._language.tag)
        return HTMLResponse(page, status, _HEADERS)
