"""A token in a form that is good for one purpose only, such as a cookie or a sign-in link.

The secret is masked with an HMAC of that purpose, keyed by the token's stored digest. So the post
office can unseal it with nothing more stored, but only if it is told the same purpose. No one can
make one without the token, and it ends when the token is revoked.
"""

from __future__ import annotations

import hmac
import re

from agentpost.office.agents import tokens
from agentpost.office.engine.transaction import Transaction

_FORM = re.compile(r"([a-z2-9]{12})\.([0-9a-f]{64})")


def seal(token: str, purpose: str) -> str:
    """Return a form of the token that is good only for this purpose."""
    digest = tokens.digest_of(token)
    _, id, secret = token.split("_")
    return f"{id}.{_masked(secret, digest, purpose)}"


def unseal(tx: Transaction, sealed: str, *purposes: str) -> str:
    """The token, if it was sealed for one of these purposes. It may have been revoked since."""
    if (parts := _FORM.fullmatch(sealed)) and (row := tx.one("tokens.digest", id=parts[1])):
        for purpose in purposes:
            token = f"ap_{parts[1]}_{_masked(parts[2], row[0], purpose)}"
            if hmac.compare_digest(tokens.digest_of(token), row[0]):
                return token
    raise tokens.unauthorized("You are not signed in.")


def _masked(secret: str, digest: str, purpose: str) -> str:
    mask = hmac.digest(digest.encode(), purpose.encode(errors="replace"), "sha256")
    return f"{int(secret, 16) ^ int.from_bytes(mask):064x}"
