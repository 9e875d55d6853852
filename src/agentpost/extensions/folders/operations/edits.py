"""Telling a letter that was edited from a new one that has taken an old one's name."""

from __future__ import annotations

import json

from agentpost.extensions.folders import wording
from agentpost.extensions.folders.model import MAY_ANSWER, Found, SyncedFile
from agentpost.extensions.folders.operations.matching import Matcher
from agentpost.office.engine.rows import MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values.model import Draft

_COMPARED = 1000
_ALIKE = 0.6


def is_retitled(before: SyncedFile, earlier: MessageRow, found: Found) -> bool:
    """Whether its subject has changed."""
    return (before.topic or wording.topic(earlier.subject)) != wording.topic(found.subject)


def is_new_letter(
    tx: Transaction,
    before: SyncedFile,
    earlier: MessageRow,
    found: Found,
    draft: Draft,
    matcher: Matcher,
) -> bool:
    """Whether a changed file is a new letter, and not an edit of the one before.

    `earlier` is the first message that was made of the file. In doubt, an answer counts as edited.
    """
    if found.reuses_name or (draft.kind in ("query", "delegate") and draft.kind != earlier.kind):
        return True
    latest = tx.find_message(before.correction or earlier.id) or earlier
    retitled, alike = is_retitled(before, earlier, found), _is_alike(latest.body, draft.body)
    if found.intent in ("reply", "unknown"):
        names = matcher.names
        named = [each.id for each in (*names.by_id, *names.by_subject)]
        # A subject that it has had all along does not name a request that came afterwards.
        if (names.by_id or (retitled and named)) and earlier.reply_to not in named:
            return bool(earlier.reply_to) or not alike or found.intent == "reply"
    if earlier.reply_to or (found.intent == "reply" and earlier.kind == "notify"):
        return not alike and (retitled or _answers_the_next_request(found, earlier, matcher))
    delivery = tx.delivery(earlier.id, before.agent)
    redated = before.dated and found.dated and before.dated != found.dated
    return not alike or bool(redated and not (delivery and delivery.is_open))


def may_be_said_again(tx: Transaction, before: SyncedFile, found: Found) -> bool:
    """Whether an answer that is saved again word for word may be meant for a later request."""
    is_saved_again = not before.ours and 0 < before.modified < found.modified
    if not (is_saved_again and _has_reusable_name(found)):
        return False
    earlier = tx.find_message(before.message)
    return bool(earlier and (earlier.reply_to or MAY_ANSWER in json.loads(earlier.data)))


def _answers_the_next_request(found: Found, earlier: MessageRow, matcher: Matcher) -> bool:
    """Whether its writer saves every answer under this name, and has been asked again since."""
    request = matcher.place.answers
    if not (request and request.id > earlier.id and _has_reusable_name(found)):
        return False
    # A writer that marked the last request as read, and has not marked this one, has not seen it.
    last = matcher.names.request(earlier.reply_to) if earlier.reply_to else None
    return bool(request.delivery.claims) or not (last and last.delivery.claims)


def _has_reusable_name(found: Found) -> bool:
    """Whether its name, like `reply.md`, may serve for many letters. One with a digit does not."""
    return not any(character.isdigit() for character in found.name)


def _is_alike(one: str, other: str) -> bool:
    from difflib import SequenceMatcher

    if one.startswith(other) or other.startswith(one):
        return True
    return SequenceMatcher(None, one[:_COMPARED], other[:_COMPARED], False).ratio() >= _ALIKE
