"""The page of pictures: who writes to whom, how much, and how soon they are answered."""

from __future__ import annotations

from agentpost.office.reports import traffic
from agentpost.server.dashboard import drawing
from agentpost.server.dashboard.visit import Page, Shown, Visit


def activity(visit: Visit) -> Shown:
    """Show the traffic of the last `span` seconds."""
    recent = visit.desk.call(traffic.traffic, visit.given.number("span"))
    return "activity.html", {
        "traffic": recent,
        "spans": traffic.SPANS,
        "matrix": drawing.matrix(recent.flows, recent.waiting),
    }


PAGES: dict[str, Page] = {"activity": activity}
