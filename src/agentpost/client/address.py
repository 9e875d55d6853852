"""From the URL of a post office to a desk on it."""

from __future__ import annotations

import os

from agentpost.client import project
from agentpost.errors import Invalid, excerpt
from agentpost.office.desk.protocol import Desk
from agentpost.office.values import marks
from agentpost.store.interface import Store

DEFAULT = "~/.agentpost"


def resolve(url: str | os.PathLike[str] | None = None) -> str:
    """Return `url`, else AGENTPOST_URL, else the URL of this folder's team, else the default.

    A folder is made absolute, to be passed on.
    """
    given = os.fspath(url) if isinstance(url, os.PathLike) else url
    found = given or os.environ.get("AGENTPOST_URL") or project.post_office() or DEFAULT
    if not isinstance(found, str):
        raise _nowhere(f"a value of the type {type(found).__name__}")
    scheme, is_url, _ = found.partition("://")
    if not is_url:
        try:
            found = os.path.abspath(os.path.expanduser(found))
        except (OSError, ValueError):
            raise _nowhere(f"{excerpt(found)}, which cannot be found from here") from None
    elif scheme not in ("postgresql", "postgres", "http", "https"):
        raise _nowhere(excerpt(scheme, 20))
    if "\0" in found or found.encode(errors="replace").decode() != found:
        raise _nowhere("an address that holds a NUL or is not valid Unicode")
    if is_url and not is_remote(found):
        from agentpost.client import hidden_url

        return hidden_url.reveal(found) if hidden_url.PARAMETER in found else found
    return found


def _nowhere(place: str) -> Invalid:
    return Invalid(
        f"A post office cannot be at {place}.",
        "Give a folder, or a postgresql://, http:// or https:// URL.",
        code="invalid_url",
    )


def is_remote(url: str) -> bool:
    """Return whether the post office is reached through a server."""
    return url.startswith(("http://", "https://"))


def open_store(url: str) -> Store:
    """Return the store behind a resolved URL that is not remote."""
    if "://" in url:
        from agentpost.store.postgres.store import PostgresStore

        return PostgresStore(url)
    from agentpost.store.sqlite.store import SqliteStore

    return SqliteStore(url)


def open_desk(url: str | os.PathLike[str] | None = None, token: str | None = None) -> Desk:
    """Return a desk that speaks for no agent yet. Nothing is opened or created until it is used.

    If this post office has started the process, the desk has only the rights that go with that.
    """
    url, own_marks = resolve(url), marks.of_this_process()
    if is_remote(url):
        from agentpost.remote.desk import RemoteDesk

        if not isinstance(token, str | None):
            raise Invalid(f"The token must be text, not {type(token).__name__}.", "Pass a str.")
        return RemoteDesk(url, token or os.environ.get("AGENTPOST_TOKEN")).marked(own_marks)
    from agentpost.extensions.folders.courier.hooks import CourierHooks
    from agentpost.office.desk.local import LocalDesk

    store = open_store(url)
    return LocalDesk(store, CourierHooks(store)).marked(own_marks)
