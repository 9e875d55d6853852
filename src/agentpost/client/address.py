"""From the URL of a post office to a desk on it."""

from __future__ import annotations

import os

from agentpost.errors import Invalid
from agentpost.office.desk import Desk
from agentpost.store.interface import Store

DEFAULT = "~/.agentpost"


def resolve(url: str | os.PathLike[str] | None = None) -> str:
    """`url`, else AGENTPOST_URL, else the default. A folder is made absolute, to be passed on."""
    found = os.fspath(url or "") or os.environ.get("AGENTPOST_URL") or DEFAULT
    scheme, is_url, _ = found.partition("://")
    if not is_url and "\0" not in found:
        return os.path.abspath(os.path.expanduser(found))
    if scheme not in ("postgresql", "postgres", "http", "https"):
        raise Invalid(
            f"A post office cannot be at {scheme[:20]!r}.",
            "Give a folder, or a postgresql://, http:// or https:// URL.",
            code="invalid_url",
        )
    return found


def is_remote(url: str) -> bool:
    """Whether the post office is reached through a server."""
    return url.startswith(("http://", "https://"))


def open_store(url: str) -> Store:
    """The store behind a resolved URL that is not remote."""
    if "://" in url:
        from agentpost.store.postgres.store import PostgresStore

        return PostgresStore(url)
    from agentpost.store.sqlite.store import SqliteStore

    return SqliteStore(url)


def open_desk(url: str | os.PathLike[str] | None = None, token: str | None = None) -> Desk:
    """A desk that speaks for no agent yet. Nothing is opened or created until it is used."""
    url = resolve(url)
    if is_remote(url):
        from agentpost.remote.desk import RemoteDesk

        return RemoteDesk(url, token or os.environ.get("AGENTPOST_TOKEN"))
    from agentpost.courier.desk import CarryingDesk

    return CarryingDesk(open_store(url))
