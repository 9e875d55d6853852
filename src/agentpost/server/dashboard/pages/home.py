"""The first page: a box to ask, what needs the person, and how their requests stand."""

from __future__ import annotations

from collections.abc import Sequence

from agentpost.office.agents import directory
from agentpost.office.reports import needs, requests, threads
from agentpost.office.values import names
from agentpost.office.values.model import AgentInfo
from agentpost.server.dashboard import composer
from agentpost.server.dashboard.pages.needs import with_whole_texts
from agentpost.server.dashboard.visit import Page, Shown, Visit

_REQUESTS = 8
_AGENTS = 8
_THREADS = 5


def overview(visit: Visit) -> Shown:
    """Show the first page."""
    desk, me = visit.desk, visit.viewer.agent
    needed, everyone = desk.call(needs.needs, me), desk.call(directory.roster)
    latest, mine = desk.call(threads.latest_threads, limit=_THREADS), _my_requests(visit)
    team = [agent for agent in everyone if not agent.person]
    return "overview.html", {
        **with_whole_texts(visit, needed),
        "requests": mine,
        "composer": composer.for_new_mail(visit, everyone, _likely_recipient(visit, mine, team)),
        "unread": next((agent.unread for agent in everyone if agent.name == me), 0),
        "agents": everyone,
        # The few that are shown go by name, so that they keep their places as their load changes.
        "busiest": sorted(_by_need(team)[:_AGENTS], key=lambda agent: names.fold(agent.name)),
        "latest": latest,
        "beginning": not mine
        and needed.count == len(needed.agents)
        and _is_beginning(latest, team),
    }


def _my_requests(visit: Visit) -> list[requests.Request]:
    """Find the person's latest requests, and below them the older ones that are still open."""
    desk, me = visit.desk, visit.viewer.agent
    if me is None:
        return []
    latest = desk.call(requests.latest_requests, me, limit=_REQUESTS)
    if latest.older is None:
        return list(latest.requests)
    older = desk.call(
        requests.latest_requests, me, only="open", before=latest.older, limit=_REQUESTS
    )
    return [*latest.requests, *older.requests]


def _likely_recipient(
    visit: Visit, mine: Sequence[requests.Request], team: Sequence[AgentInfo]
) -> str:
    """Guess whom the person will ask: whom they last asked alone, or else the only agent."""
    alone = (each.message.recipients[0] for each in mine if len(each.message.recipients) == 1)
    last = next((name for name in alone if name in visit.viewer.agents), "")
    return last or (team[0].name if len(team) == 1 else "")


def _is_beginning(latest: threads.Headings, team: Sequence[AgentInfo]) -> bool:
    """The guide stays until its question is answered, or it is plain that no one follows it."""
    if any(agent.host for agent in team) or latest.older or len(latest.threads) > 2:
        return False
    return all(each.receipt and each.receipt.answer is None for each in latest.threads)


def _by_need(team: Sequence[AgentInfo]) -> list[AgentInfo]:
    return sorted(
        team,
        key=lambda agent: (
            not (agent.paused_until or agent.down_since),
            -(agent.unread + agent.in_progress),
            not agent.listening,
            -(agent.last_seen.timestamp() if agent.last_seen else 0),
        ),
    )


PAGES: dict[str, Page] = {"": overview}
