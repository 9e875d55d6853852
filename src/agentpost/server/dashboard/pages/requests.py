"""The list of requests."""

from __future__ import annotations

from typing import cast, get_args

from agentpost.office.reports import requests
from agentpost.server.dashboard.visit import Page, Shown, Visit


def listed(visit: Visit) -> Shown:
    """List the person's requests, or with `who=all` everyone's. `only` and `agent` narrow that."""
    given, me = visit.given, visit.viewer.agent
    # Links of the form `tasks?agent=NAME` mean all that the agent has a part in.
    who = given["who"] or ("all" if given["agent"] else "me")
    sender = me if who == "me" else None
    only = given["only"] if given["only"] in get_args(requests.Filter) else "all"
    found = visit.desk.call(
        requests.latest_requests,
        sender,
        given["agent"] or None,
        cast(requests.Filter, only),
        given["before"] or None,
    )
    asked = {"who": "me" if sender else "all", "only": only, "agent": given["agent"]}
    return "requests.html", {"found": found, "asked": asked, "before": given["before"]}


PAGES: dict[str, Page] = {"tasks": listed}
