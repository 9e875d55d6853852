"""Large post offices for the benchmarks, filled through the real operations and kept for reuse."""

from __future__ import annotations

import contextlib
import itertools
import random
import shutil
import tempfile
import time
import zlib
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

import agentpost
from agentpost.client import search
from agentpost.client.address import open_desk
from agentpost.extensions.tails.model import Entry
from agentpost.extensions.tails.writing import record_turn_events
from agentpost.office.agents import profiles
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail import control
from agentpost.store import sql
from tests.driving import advance

AGENTS = 200
OWNER = "agent-0"
PARTS = 1000
OPEN = 2500
"""Of each sort of unfinished mail, which is more than a page reads."""
TURNS_A_DAY = 960
RARE_WORD, RARE_CHINESE = "zugzwang", "鲲鹏"
"""Each stands in one message of every 100,000."""
REPORT = "## Result\n\n" + "The **build** is `green`, see [the log](https://example.org).\n" * 25

_ENGLISH = "build test review deploy green failing branch merge report draft plan fix ticket"
_CHINESE = "构建 测试 评审 部署 周报 进展 汇总 计划 修复 完成 请在 今天 下班"
_BATCH = 500


class Landmarks(NamedTuple):
    """The ids of the mail whose pages cost most to draw."""

    deep_tree: str
    wide_tree: str
    running_part: str
    long_thread: str
    broadcast: str


def copy_filled(count: int, folder: Path) -> None:
    """Put a post office with `count` finished messages into `folder`.

    Filling one takes minutes, so it is kept in the system's temporary folder for the next run.
    """
    schema = zlib.crc32("".join(sql.schema_steps(0, "")).encode())
    kept = Path(tempfile.gettempdir(), "agentpost-benchmarks", f"{count}-{AGENTS}-{schema:x}")
    kept.parent.mkdir(exist_ok=True)
    with FileLock(f"{kept}.lock"):
        if not kept.exists():
            with tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
                _fill(Path(scratch, "post"), count)
                Path(scratch, "post").rename(kept)
    shutil.copytree(kept, folder, ignore=shutil.ignore_patterns("bells"))


def add_work(folder: Path) -> Landmarks:
    """Add a month of turns, two large trees, and more stuck mail than any page reads."""
    with agentpost.connect(folder) as office, contextlib.closing(open_desk(folder)) as desk:
        team = [office.join(f"agent-{n}", groups=["all"]) for n in range(AGENTS)]
        owner = office.join(OWNER, person=True)
        for agent in team[1:]:
            role = profiles.Role(agent=agent.name, instructions=REPORT, may_run=("make", "git"))
            desk.speaking_as(agent.name).call(profiles.set_profile, "claude", "opus", "/srv", role)
        office.configure("attempts", 1)
        for limit in ("breaker_failures", "max_turns", "chain_messages"):
            office.configure(limit, 100_000)
        _work_for_a_month(folder, team)
        long_thread = _talk(team[1], team[2])
        deep_tree, running_part = _tree(desk, team, leads=10)
        wide_tree, _ = _tree(desk, team, leads=0)
        _get_stuck(desk, team)
        broadcast = owner.send("@all", REPORT, kind="query", new_chain=True)
        for _ in range(39):
            owner.send("@all", REPORT, thread=broadcast.id, new_chain=True)
        office.configure("daily_usd", 1000)
        for agent in team[-10:]:
            office.configure("daily_turns", 1, agent=agent.name)
        office.pause([agent.name for agent in team[-20:-10]])
        for number in range(50):
            office.pin(f"Rule {number}: {_ENGLISH}")
        time.sleep(1)  # The deadlines pass.
        search.catch_up(desk)
    return Landmarks(deep_tree, wide_tree, running_part, long_thread, broadcast.id)


def _fill(folder: Path, count: int) -> None:
    chance = random.Random(0)
    words = [_ENGLISH.split(), _CHINESE.split()]

    def body(number: int) -> str:
        text = (" " if number % 2 == 0 else "").join(chance.choices(words[number % 2], k=16))
        rare = f" {RARE_WORD} {RARE_CHINESE}" if number % 100_000 == 7 else ""
        return f"{text} #{number}{rare}"

    with agentpost.connect(folder) as office, contextlib.closing(open_desk(folder)) as desk:
        team = [office.join(f"agent-{number}") for number in range(AGENTS)]
        sent = 0
        while sent < count:
            sender, *readers = chance.sample(team, 6)
            # One batch in fifty is of questions, which are answered.
            asks = sent // _BATCH % 50 == 1 and count - sent >= _BATCH
            size = min(_BATCH // 2 if asks else _BATCH, count - sent)
            batch = [(chance.choice(readers).name, body(sent + n)) for n in range(size)]
            sender.send_many(batch, kind="query" if asks else "notify", new_chain=True)
            sent += size
            for reader in readers:
                claims = reader.receive(limit=_BATCH)
                for claim in claims if asks else ():
                    claim.reply(body(sent))
                    sent += 1
                reader.done(claims)
            sender.done(sender.receive(limit=_BATCH))
        search.catch_up(desk)


def _work_for_a_month(folder: Path, team: list[agentpost.Agent]) -> None:
    """Every two hours the owner gives out tasks of two turns each. A third state no price."""
    owner, workers = team[0], itertools.cycle(enumerate(team[1:]))
    for _ in range(30 * 12):
        advance(str(folder), 7200)
        busy = list(itertools.islice(workers, TURNS_A_DAY // 24))
        owner.send_many([(a.name, f"Errand {n}") for n, a in busy], kind="delegate", new_chain=True)
        for number, agent in busy:
            (mail,) = agent.receive()
            for _ in range(2):
                price = 0.05 if number % 3 else None
                agent.report_usage(tokens=20_000 + number, usd=price, claim=mail.claim)
            mail.reply("Done.")
        owner.done(owner.receive(limit=_BATCH))


def _talk(first: agentpost.Agent, second: agentpost.Agent) -> str:
    opening = first.send(second.name, REPORT, kind="collaborate", new_chain=True)
    for turn, speaker in zip(range(OPEN), itertools.cycle((second, first)), strict=False):
        speaker.receive()[0].reply(f"{REPORT}\nTurn {turn}.")
    second.done(second.receive())
    return opening.id


def _tree(desk: Desk, team: list[agentpost.Agent], leads: int) -> tuple[str, str]:
    """Have a task of the owner's wait for `PARTS` parts, directly or through some `leads`.

    Of those that are taken, a third are answered, a third are dead, and a third are under way with
    a tail. Returns its id, and that of a part that is under way.
    """
    manager, workers = team[1], team[12:]

    def hand_on(agent: agentpost.Agent, to: list[agentpost.Agent], count: int) -> None:
        (claim,) = agent.receive()
        parts = [(to[n % len(to)].name, f"Part {n} of {claim.id}") for n in range(count)]
        agent.send_many(parts, kind="delegate", cause=claim.claim)
        claim.defer()

    root = team[0].send(manager.name, "Share it out", kind="delegate", priority="urgent")
    hand_on(manager, team[2 : 2 + leads] or workers, leads or PARTS)
    for lead in team[2 : 2 + leads]:
        hand_on(lead, workers, PARTS // leads - 1)
    running = ""
    for agent in workers:
        for number, mail in enumerate(agent.receive(limit=3, lease="7d")):
            agent.report_usage(tokens=20_000, usd=0.05, claim=mail.claim)
            entries = [Entry(claim=mail.claim, type="tool", label="Read", text="a.py")] * 20
            desk.speaking_as(agent.name).call(record_turn_events, tuple(entries))
            if number == 0:
                running = mail.id
            elif number == 1:
                mail.reply(REPORT)
            else:
                mail.fail("exit status 1")
    return root.id, running


def _get_stuck(desk: Desk, team: list[agentpost.Agent]) -> None:
    """Leave `OPEN` each of dead, held, claimed and overdue tasks."""
    workers = team[12:]

    def tasks(sender: agentpost.Agent, **options: object) -> None:
        for start in range(0, OPEN, _BATCH):
            numbers = range(start, start + _BATCH)
            batch = [(workers[n % len(workers)].name, f"Task {n}") for n in numbers]
            sender.send_many(batch, kind="delegate", new_chain=True, **options)

    def take(lease: str) -> list[agentpost.Claim]:
        shares = (len(range(n, OPEN, len(workers))) for n in range(len(workers)))
        pairs = zip(workers, shares, strict=True)
        return [mail for agent, share in pairs for mail in agent.receive(limit=share, lease=lease)]

    tasks(team[0], priority="urgent")
    for mail in take("1h"):
        mail.fail("exit status 1")
    desk.call(control.mute_agent, team[11].name)
    tasks(team[11])
    tasks(team[0], priority="urgent")
    take("7d")
    tasks(team[0], deadline=1)
