"""The page of what turns have cost."""

from __future__ import annotations

from agentpost.office.reports import spending
from agentpost.server.dashboard.visit import Page, Shown, Visit


def cost(visit: Visit) -> Shown:
    """Show the cost. The chart has the `measure` that is asked for, or else the best one known."""
    spent = visit.desk.call(spending.spending, visit.given.number("span") or 86400)
    known = [name for name in ("usd", "tokens", "turns") if getattr(spent.total, name) is not None]
    return "cost.html", {
        "spending": spent,
        "spans": spending.SPANS,
        "measures": known,
        "measure": visit.given["measure"] if visit.given["measure"] in known else known[0],
    }


PAGES: dict[str, Page] = {"cost": cost}
