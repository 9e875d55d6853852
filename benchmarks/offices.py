"""The post offices on which features are timed. A seed decides their shape.

Everything in one grows with its scale: agents, history, backlog, open tasks, stopped mail, the
largest group, the longest thread and the widest request. They are filled through the real
operations, and left in the temporary folder for further runs on the same day.
"""

from __future__ import annotations

import contextlib
import datetime
import json
import random
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import agentpost
from agentpost.client import admin, search
from agentpost.client.address import open_desk
from agentpost.extensions.tails import writing
from agentpost.extensions.tails.model import Entry
from agentpost.office.mail import control
from agentpost.store import sql

AGENTS, MESSAGES = 30, 4000
"""How many a post office of scale 1 has."""

ME = "manager"
"""The busiest agent, as whom the features are timed."""

RARE_WORD = "zugzwang"

_ENGLISH = "build test review deploy green failing branch merge report draft plan fix ticket the"
_CHINESE = "构建 测试 评审 部署 周报 进展 汇总 计划 修复 完成 请在 今天 下班"
_LEASE = "30d"


class Filled(NamedTuple):
    """A post office, and the ids of its longest thread, widest request and task to everyone."""

    url: str
    scale: int
    long_thread: str
    wide_request: str
    task_to_all: str


def filled(scale: int, seed: int) -> Filled:
    """A post office in a folder. Later runs use it too, so change only a copy of it."""
    recipe = "".join(sql.schema_steps(0, "")) + Path(__file__).read_text("utf-8")
    name = f"{datetime.date.today()}-{scale}-{seed}-{zlib.crc32(recipe.encode()):x}"
    folder = Path(tempfile.gettempdir(), "agentpost-benchmarks", name)
    folder.parent.mkdir(exist_ok=True)
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            with agentpost.connect(post := Path(scratch, "post")) as office:
                ids = _Filler(office, scale, seed).fill()
            _index(str(post))
            (post / "ids.json").write_text(json.dumps(ids))
            post.rename(folder)
    return Filled(str(folder), scale, *json.loads((folder / "ids.json").read_text()))


@contextlib.contextmanager
def copied(office: Filled) -> Iterator[Filled]:
    """A temporary copy of a post office in a folder."""
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(office.url, f"{scratch}/post", ignore=shutil.ignore_patterns("bells"))
        yield office._replace(url=f"{scratch}/post")


def transfer(office: Filled, url: str) -> Filled:
    """Put the same mail into the empty store at `url`, by an export and an import."""
    with (
        tempfile.TemporaryFile() as file,
        contextlib.closing(open_desk(office.url)) as source,
        contextlib.closing(open_desk(url)) as target,
    ):
        admin.export(source, file.write)
        file.seek(0)
        admin.import_(target, file)
    _index(url)
    return office._replace(url=url)


def record_turn(mail: agentpost.Claim, words: list[str]) -> None:
    """Store what a model has said and done in its turn on this mail, for `watch` and `tail`."""
    entries = [Entry(claim=mail.claim, type="start", label=mail.sender)]
    for text in words:
        entries.append(Entry(claim=mail.claim, type="text", text=text[:2000]))
        entries.append(Entry(claim=mail.claim, type="tool", label="Bash", text="make test"))
    mail._state.desk.call(writing.record_turn_events, tuple(entries))


def _index(url: str) -> None:
    with contextlib.closing(open_desk(url)) as desk:
        search.catch_up(desk)


class _Filler:
    """Plays a team's past, in which a few agents do most of the talking, and then its present."""

    def __init__(self, office: agentpost.PostOffice, scale: int, seed: int) -> None:
        self._office, self._scale, self._chance = office, scale, random.Random(seed)
        self._owner = office.join("owner", person=True)
        self._me = office.join(ME, about="Shares out the work")
        self._team = [
            office.join(f"agent-{n}", about=self._text(8), groups=["all", f"team-{n // 5}"])
            for n in range(AGENTS * scale)
        ]
        self._weights = [1 / rank for rank in range(1, len(self._team) + 2)]

    def fill(self) -> tuple[str, str, str]:
        for rule in ("breaker_failures", "chain_messages", "chain_depth", "echo_messages"):
            self._office.configure(rule, 100_000)
        episodes = [self._notes, self._questions, self._project, self._talk, self._announcement]
        left = MESSAGES * self._scale
        while left > 0:
            (episode,) = self._chance.choices(episodes, [5, 3, 3, 2, 1])
            left -= episode(*self._some_agents(3))
        long_thread = self._conversation(self._me, self._team[0], 50 * self._scale)
        return long_thread, *self._leave_work_open()

    def _text(self, words: int | None = None) -> str:
        words = words or min(int(self._chance.lognormvariate(3.6, 1.2)) + 1, 5000)
        if self._chance.random() < 0.3:
            return "".join(self._chance.choices(_CHINESE.split(), k=words))
        rare = f" {RARE_WORD}" if self._chance.random() < 0.01 else ""
        return " ".join(self._chance.choices(_ENGLISH.split(), k=words)) + rare

    def _some_agents(self, count: int) -> list[agentpost.Agent]:
        chosen: list[agentpost.Agent] = []
        while len(chosen) < count:
            (agent,) = self._chance.choices([self._me, *self._team], self._weights)
            if agent not in chosen:
                chosen.append(agent)
        return chosen

    def _notes(self, sender: agentpost.Agent, reader: agentpost.Agent, *_: object) -> int:
        count = self._chance.randint(1, 60)
        sender.send_many([(reader.name, self._text()) for _ in range(count)], new_chain=True)
        reader.done(reader.receive(limit=count))
        return count

    def _questions(self, asker: agentpost.Agent, reader: agentpost.Agent, *_: object) -> int:
        count = self._chance.randint(1, 8)
        questions = [(reader.name, self._text()) for _ in range(count)]
        asker.send_many(questions, kind="query", new_chain=True)
        self._answer(reader, asker)
        return 2 * count

    def _project(self, boss: agentpost.Agent, lead: agentpost.Agent, hand: agentpost.Agent) -> int:
        notes = agentpost.File(name="notes.md", content=self._text(500).encode())
        options = {"subject": self._text(4), "attach": notes, "new_chain": True}
        boss.send(lead.name, self._text(), kind="delegate", **options)
        (request,) = lead.receive()
        parts = [(hand.name, self._text()) for _ in range(self._chance.randint(1, 6))]
        lead.send_many(parts, kind="delegate", cause=request.claim)
        request.defer()
        self._answer(hand, lead)
        request.reply(self._text())
        boss.done(boss.receive())
        return 2 + 2 * len(parts)

    def _answer(self, reader: agentpost.Agent, asker: agentpost.Agent) -> None:
        for mail in reader.receive(limit=1000):
            tokens = self._chance.randint(500, 90_000)
            reader.report_usage(tokens=tokens, usd=tokens / 1e6, claim=mail.claim)
            record_turn(mail, [self._text() for _ in range(self._chance.randint(1, 6))])
            mail.reply(self._text())
        asker.done(asker.receive(limit=1000))

    def _talk(self, one: agentpost.Agent, other: agentpost.Agent, *_: object) -> int:
        self._conversation(one, other, count := self._chance.randint(2, 9))
        return count

    def _conversation(self, one: agentpost.Agent, other: agentpost.Agent, count: int) -> str:
        options = {"kind": "collaborate", "max_turns": 10_000, "new_chain": True}
        first = one.send(other.name, self._text(), **options)
        for number in range(count - 1):
            other.receive()[0].reply(f"{number}. {self._text()}")
            one, other = other, one
        other.done(other.receive())
        return first.id

    def _announcement(self, *_: object) -> int:
        group = self._chance.randrange(len(self._team) // 5)
        self._me.send(f"@team-{group}", self._text(), new_chain=True)
        for member in self._team[5 * group : 5 * group + 5]:
            member.done(member.receive())
        return 1

    def _leave_work_open(self) -> tuple[str, str]:
        """Even at scale 1, there is more of each sort than fits on a page of a list."""
        office, me, count = self._office, self._me, 60 * self._scale

        def to_anyone() -> list[tuple[str, str]]:
            return [(self._chance.choice(self._team).name, self._text()) for _ in range(count)]

        def claim_all() -> list[agentpost.Claim]:
            return [mail for each in self._team for mail in each.receive(limit=999, lease=_LEASE)]

        self._owner.send(ME, self._text(), kind="delegate")
        (wide,) = me.receive()
        me.send_many(to_anyone(), kind="delegate", cause=wide.claim)
        wide.defer()
        claim_all()

        office.configure("attempts", 1)
        me.send_many(to_anyone(), kind="delegate", new_chain=True)
        for mail in claim_all():
            mail.fail("exit status 1")
        office.configure("attempts", None)
        me.done(me.receive(limit=1000))

        muted = office.join("muted")
        office._desk.call(control.mute_agent, "muted")
        muted.send_many(to_anyone())
        me.send_many(to_anyone(), delay=_LEASE, new_chain=True)
        for _ in range(5):
            backlog = [(ME, self._text()) for _ in range(count)]
            self._chance.choice(self._team).send_many(backlog, new_chain=True)
        for number in range(3):
            office.pin(f"{number}. {self._text(20)}")
        return wide.id, me.send("@all", self._text(400), kind="delegate", new_chain=True).id
