"""The language in which to answer a browser."""

from __future__ import annotations

import re

from starlette.requests import HTTPConnection

from agentpost.translation.language import LANGUAGES, Language, speaking


def choose(chosen: str | None, accepted: str) -> Language:
    """Return the language that the person chose, or else the browser's first one that we have."""
    wishes = [chosen or "", *re.findall(r"(?:^|,)\s*([a-z]+)", accepted.lower())]
    return speaking(next((wish for wish in wishes if wish in LANGUAGES), "en"))


def language_of(request: HTTPConnection) -> Language:
    """Return the language in which to answer a request."""
    accepted = request.headers.get("accept-language", "")
    return choose(request.cookies.get("agentpost_language"), accepted)
