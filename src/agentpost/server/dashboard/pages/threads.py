"""The list of threads, the search of all mail, and closing or muting a thread."""

from __future__ import annotations

import time
from typing import cast

from agentpost.client import search
from agentpost.office.mail import control, threads
from agentpost.office.reports.threads import latest_threads, transcript
from agentpost.office.values.model import Kind
from agentpost.server.dashboard.rendering import link
from agentpost.server.dashboard.visit import Action, Done, Offer, Page, Shown, Visit

_FOUND = 30
_INDEXING = 0.5
"""Seconds for which one request brings the search index up to date. The next one goes on."""


class _StillIndexing(Exception):
    """Ends a search whose index still lacks this many messages."""


def listed(visit: Visit) -> Shown:
    """List the latest threads or, with `q`, the messages that have those words."""
    desk, given = visit.desk, visit.given
    asked = {name: given[name].strip() for name in ("q", "agent", "kind", "before")}
    agent, before = asked["agent"] or None, asked["before"] or None
    kind = cast(Kind | None, asked["kind"] or None)
    values: dict[str, object] = {"asked": asked}
    values |= {"found": (), "threads": (), "older": None, "partial": False, "unindexed": 0}
    if not asked["q"]:
        values |= vars(desk.call(latest_threads, agent, kind, before))
        return "threads.html", values
    deadline = time.monotonic() + _INDEXING

    def check_time(done: int, total: int) -> None:
        if time.monotonic() > deadline and done < total:
            raise _StillIndexing(total - done)

    try:
        found = search.search(
            desk,
            asked["q"],
            agent=agent,
            kind=kind,
            before=before,
            limit=_FOUND + 1,
            on_progress=check_time,
        )
    except _StillIndexing as left:
        return "threads.html", values | {"unindexed": left.args[0]}
    older = found[_FOUND - 1].id if len(found) > _FOUND else None
    return "threads.html", values | {"found": found[:_FOUND], "older": older}


def close(visit: Visit) -> Done:
    """Close a thread."""
    visit.own_desk.call(threads.close_thread, visit.given["id"])
    return _silenced(visit, visit.language.say("Closed."))


def reopen(visit: Visit) -> Done:
    """Open a closed thread again."""
    visit.own_desk.call(threads.reopen_thread, visit.given["id"])
    return Done(say=visit.language.say("Reopened. What was held stays so until you release it."))


def mute(visit: Visit) -> Done:
    """Hold what is sent in a thread from now on."""
    visit.own_desk.call(control.mute_thread, visit.given["id"])
    return _silenced(visit, visit.language.say("Muted."))


def unmute(visit: Visit) -> Done:
    """Stop holding what is sent in a thread."""
    visit.own_desk.call(control.mute_thread, visit.given["id"], muted=False)
    return Done(say=visit.language.say("Unmuted. What was held stays so until you release it."))


def _silenced(visit: Visit, said: str) -> Done:
    """A thread that is closed or muted still delivers the answers that are owed in it."""
    say, ngettext, id = visit.language.say, visit.language.count, visit.given["id"]
    if not (owed := visit.desk.call(transcript, id, 1).owed.count):
        return Done(say=said + " " + say("New mail in this thread is held."))
    still = ngettext(
        "New mail is held, but {n} request is still open, and its answer will be delivered.",
        "New mail is held, but {n} requests are still open, and their answers will be delivered.",
        owed,
    )
    offer = Offer(label=say("Cancel and stop"), action=link("do/stop"), fields={"id": id})
    return Done(say=f"{said} {still}", offer=offer if visit.viewer.operator else None)


PAGES: dict[str, Page] = {"threads": listed}
ACTIONS: dict[str, Action] = {
    "close": close,
    "reopen": reopen,
    "mute-thread": mute,
    "unmute-thread": unmute,
}
