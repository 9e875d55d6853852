"""Fills the templates, in the person's language and with everything escaped."""

from __future__ import annotations

import itertools
import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import jinja2
from starlette.requests import Request

from agentpost.office.reports import threads, windows
from agentpost.office.usage import cost
from agentpost.office.values import names, units
from agentpost.office.values.model import KINDS, data_to_show
from agentpost.server.browser_language import language_of
from agentpost.server.dashboard import drawing, excerpts, markdown, signin
from agentpost.server.dashboard.signin import ROOT
from agentpost.server.dashboard.visit import PAGE

_HERE = Path(__file__).parent
_PREVIEW = 4000
"""Characters of a body that are shown before the person asks for the rest."""


class Asset(NamedTuple):
    """A file that pages load."""

    content: bytes
    media_type: str


def _stylesheet() -> bytes:
    """Join the files of styles/, with base.css first, since the others refine it."""
    files = sorted((_HERE / "styles").glob("*.css"), key=lambda file: (file.stem != "base", file))
    return b"\n".join(file.read_bytes() for file in files)


ASSETS = {
    "dashboard.css": Asset(_stylesheet(), "text/css"),
    "icon.svg": Asset((_HERE / "static/icon.svg").read_bytes(), "image/svg+xml"),
    **{
        file.name: Asset(file.read_bytes(), "text/javascript")
        for file in sorted((_HERE / "scripts").glob("*.js"))
    },
}
_VERSION = f"{zlib.crc32(b''.join(each.content for each in ASSETS.values())):x}"
"""It is part of every asset's path, so that the scripts' imports of each other change with it."""


def render(request: Request, template: str, values: Mapping[str, object]) -> str:
    """A whole page."""
    spoken, theme = language_of(request), request.cookies.get("agentpost_theme")
    frame = {
        "_": spoken.say,
        "ngettext": spoken.count,
        "language": spoken,
        "theme": theme if theme in ("light", "dark") else "",
        "section": request.scope["path"].removeprefix(f"{ROOT}/").partition("/")[0],
        "viewer": None,
        "owner": signin.owner(request),
        "put_off": request.cookies.get("agentpost_introduction") == "later",
    }
    return TEMPLATES.get_template(template).render(frame | dict(values))


def link(path: str, **query: object) -> str:
    """The address of a page, without the parameters that are empty."""
    given = {name: value for name, value in query.items() if value}
    return f"{ROOT}/{path}?{urlencode(given)}" if given else f"{ROOT}/{path}"


def _static(name: str) -> str:
    return link(f"static/{_VERSION}/{name}")


def _json(data: object, longest: int | None) -> str:
    """Indented JSON, of which no more is made than will be shown."""
    pieces = json.JSONEncoder(ensure_ascii=False, indent=2).iterencode(data)
    return "".join(itertools.islice(itertools.chain.from_iterable(pieces), longest))


TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals.update(
    root=ROOT,
    link=link,
    drawing=drawing,
    static=_static,
    KINDS=KINDS,
    WINDOW=windows.WINDOW,
    OPEN_WINDOW=windows.OPEN_WINDOW,
    MOST_COUNTED=threads.MOST_COUNTED,
    PREVIEW=_PREVIEW,
    PAGE=PAGE,
)
TEMPLATES.filters.update(
    markdown=markdown.render,
    gist=markdown.gist,
    in_order=markdown.in_order,
    alters=markdown.alters,
    marked=excerpts.marked,
    hit_in=excerpts.hit_in,
    error_line=excerpts.error_line,
    without_escapes=excerpts.without_escapes,
    json=_json,
    data_to_show=data_to_show,
    hue=lambda name: zlib.crc32(name.encode()) % 8,
    fold=names.fold,
    size=units.say_size,
    usd=cost.say_usd,
)
# Now, in the thread that opens the interface, so that no page has to wait for it.
for _name in TEMPLATES.list_templates():
    TEMPLATES.get_template(_name)
