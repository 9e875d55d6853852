"""A made-up team's day, with a little of all that the dashboard can show.

Its morning is played at once, on a store whose clock was set back. Then it goes on in real time.
"""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator

from agentpost.client.address import open_desk, open_store
from agentpost.demo import cast
from agentpost.demo.actor import Actor
from agentpost.errors import Error
from agentpost.extensions.terminals import addresses
from agentpost.office.admin import configure
from agentpost.office.agents import directory, pins, presence, profiles
from agentpost.office.desk.protocol import Desk
from agentpost.office.limits import pausing
from agentpost.office.mail import claims, sending
from agentpost.office.turns import wake_policy
from agentpost.office.values.model import Draft

_MORNING = 6 * 60
"""Minutes."""
_FOLDER = "/srv/shop"
_PACE = 2.5
"""The seconds that each step of a turn takes once the morning is over."""
_TURN = 2
"""The minutes that pass for each turn of the morning."""


class Day:
    """Plays the owner's part of the day, and keeps the agents at work. `played` makes one."""

    def __init__(self, url: str, desk: Desk) -> None:
        self._url, self._desk = url, desk
        self._actors = {name: Actor(desk, name) for name, it in cast.MEMBERS.items() if it.host}
        self._minutes_ago = 0

    def play_morning(self) -> None:
        """Leave results and their cost, a failure, a discussion, and each reason to wait."""
        self._set_clock(_MORNING)
        self._hire()
        self._at(350, "designer", "Export icon", cast.ICON)
        self._at(280, "dev", "Upgrade Python", cast.UPGRADE)
        self._at(220, "manager", "登录超时", cast.TIMEOUT)
        self._at(170, "manager", "Readable slugs", cast.SLUGS)
        self._read_all()
        self._at(120, "manager,dev,qa", "When should sessions expire?", cast.SESSIONS)
        self._thank_in_circles()
        self._at(70, "deployer", "Deploy 1.4.2", cast.DEPLOY)
        self._desk.call(configure.configure, "daily_usd", "0.40", "designer")
        self._desk.call(pausing.pause, ("翻译",))
        self._at(40, "manager", "Get 1.5 ready", cast.LAUNCH)
        self._at(12, "manager", "Dark mode", cast.DARK_MODE)
        self._set_clock(0)

    @contextlib.contextmanager
    def going_on(self) -> Iterator[None]:
        """Meanwhile, the agents work in threads, slowly enough to be watched."""
        self._open_terminal("designer")
        self._ask("dev", "Publish the changelog", cast.PUBLISH)
        self._ask("manager", "Faster search", cast.SEARCH)
        # All are told to stop before any is waited for.
        with contextlib.ExitStack() as joining, contextlib.ExitStack() as stopping:
            for actor in self._actors.values():
                actor.pace, worker = _PACE, actor.worker()
                thread = threading.Thread(target=worker.run)
                stopping.callback(worker.stop)
                thread.start()
                joining.callback(thread.join)
            yield

    def keep_busy(self) -> None:
        """Give dev a chore if no one is at work, so that there is always a turn to watch."""
        for agent in self._desk.call(directory.agents):
            if len(agent.working_on) > (1 if agent.activity == "needs_approval" else 0):
                return
            if agent.unread and agent.name in ("manager", "dev"):
                return
        chore = Draft(to=("dev",), body=cast.CHORE, kind="delegate", new_chain=True)
        with contextlib.suppress(Error):  # The visitor may have set a rule against it.
            self._desk.speaking_as("deployer").call(sending.send, chore)

    def _hire(self) -> None:
        desk = self._desk
        desk.call(directory.join, cast.OWNER, "The person in charge", person=True)
        for name, member in cast.MEMBERS.items():
            desk.call(directory.join, name, member.about, ("team",))
            if member.host:
                profile = (member.host, member.model, _FOLDER, member.role)
                desk.speaking_as(name).call(profiles.set_profile, *profile)
        for name in ("manager", "qa"):  # qa states no price, so its cap shows that it cannot work.
            desk.call(configure.configure, "daily_usd", "50", name)
        for rule, to in cast.PINS.items():
            desk.speaking_as(cast.OWNER).call(pins.pin, rule, to)

    def _open_terminal(self, name: str) -> None:
        """Have this process stand in for a terminal in which a person has opened the agent."""
        opening = addresses.Opening(
            handle=addresses.Handle(machine=presence.this_machine(), key="demo"),
            pid=os.getpid(),
            host=cast.MEMBERS[name].host,
            folder=_FOLDER,
            project=_FOLDER,
            agent=name,
        )
        self._desk.call(addresses.open_terminal, opening)

    def _at(self, minutes_ago: int, to: str, subject: str, body: str) -> None:
        """Have the owner ask for something, and the agents do all that they can about it."""
        self._set_clock(minutes_ago)
        self._ask(to, subject, body)
        self._work()

    def _thank_in_circles(self) -> None:
        """Two agents thank each other until a loop rule holds their mail."""
        thanks = Draft(
            to=("qa",), body=cast.THANKS, kind="collaborate", max_turns=2, new_chain=True
        )
        self._desk.speaking_as("dev").call(sending.send, thanks)
        self._work()

    def _work(self) -> None:
        while name := self._next_at_work():
            self._actors[name].worker(once=True).run()
            self._set_clock(self._minutes_ago - _TURN)

    def _next_at_work(self) -> str | None:
        for name in self._actors:
            if self._desk.speaking_as(name).call(wake_policy.arrivals).mail:
                return name
        return None

    def _ask(self, to: str, subject: str, body: str) -> None:
        is_discussion = "," in to
        draft = Draft(
            to=(to,),
            subject=subject,
            body=body,
            kind="delegate",
            discuss=is_discussion,
            rounds=1 if is_discussion else None,
            new_chain=True,
            typed=True,
        )
        self._desk.speaking_as(cast.OWNER).call(sending.send, draft)

    def _read_all(self) -> None:
        owner = self._desk.speaking_as(cast.OWNER)
        owner.call(claims.done, owner.call(claims.receive, 100).claims_taken())

    def _set_clock(self, minutes_ago: int) -> None:
        with contextlib.closing(open_store(self._url)) as store:
            store.create()
            session = store.begin("write")
            session.rows("office.shift_clock", {"by": (self._minutes_ago - minutes_ago) * 60_000})
            session.commit(())
        self._minutes_ago = minutes_ago


@contextlib.contextmanager
def played(url: str) -> Iterator[Day]:
    """Make a post office at `url` that has had its morning, and keep its agents at work."""
    with contextlib.closing(open_desk(url)) as desk:
        day = Day(url, desk)
        day.play_morning()
        with day.going_on():
            yield day
