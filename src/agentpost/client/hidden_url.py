"""A URL that can be written into a service unit or a model's environment.

If it held a password, it names a private file that has the whole URL. `address.resolve` gives that
back, so both forms are the same post office to every record that is kept by URL.
"""

from __future__ import annotations

import hashlib
import os
import re
import tempfile
from urllib.parse import quote, unquote

from agentpost.client import project
from agentpost.errors import Invalid, Unavailable
from agentpost.store.postgres.url import shown

PARAMETER = "agentpost_url_file="
_PASSWORD = re.compile(r"^postgres(ql)?://([^@/:]*:[^@/]*@|.*[?&](ssl)?password=)")


def hide(url: str) -> str:
    """Return the URL without a password. A later one for the same user and database replaces it."""
    if not _PASSWORD.match(url):
        return url
    public, folder = shown(url), os.path.join(project.state_folder(), "urls")
    file = os.path.join(folder, hashlib.sha256(public.encode()).hexdigest()[:16])
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
            draft.write(url.encode())
        os.replace(draft.name, file)
    except OSError as error:
        hint = "Set XDG_STATE_HOME to a folder that you may write."
        raise Unavailable(f"Cannot write {file}: {error.strerror}.", hint) from None
    return f"{public}{'&' if '?' in public else '?'}{PARAMETER}{quote(file)}"


def reveal(url: str) -> str:
    """Return the whole URL.

    The file counts only if it is for the same user, server and database.
    """
    public, _, file = url.rpartition(PARAMETER)
    try:
        with open(unquote(file), "rb") as stream:
            whole = stream.read(2**14).decode()
    except (OSError, ValueError):
        whole = ""
    if not (_PASSWORD.match(whole) and shown(whole) == public[:-1]):
        raise Invalid(
            f"The password for {shown(url)} is no longer in {unquote(file)}.",
            "Print the service unit again, with the whole URL in AGENTPOST_URL.",
            code="invalid_url",
        )
    return whole
