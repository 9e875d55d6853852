"""Large post offices for the benchmarks, filled through the real operations and kept for reuse."""

from __future__ import annotations

import contextlib
import random
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

import agentpost
from agentpost.store import sql

RARE_WORD, RARE_CHINESE = "zugzwang", "鲲鹏"
"""Each stands in one message of every 100,000."""

_ENGLISH = "build test review deploy green failing branch merge report draft plan fix ticket"
_CHINESE = "构建 测试 评审 部署 周报 进展 汇总 计划 修复 完成 请在 今天 下班"
_BATCH = 500


def filled(count: int, agents: int = 200) -> str:
    """The folder of a post office with `count` finished messages among agent-0, agent-1 and so on.

    It is shared between benchmarks: one that adds mail should work on a `copy`.
    """
    schema = zlib.crc32("".join(sql.schema_steps(0, "")).encode())
    folder = Path(tempfile.gettempdir(), "agentpost-benchmarks", f"{count}-{agents}-{schema:x}")
    folder.parent.mkdir(exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                _fill(Path(scratch, "post"), count, agents)
                Path(scratch, "post").rename(folder)
    return str(folder)


@contextlib.contextmanager
def copy(folder: str) -> Iterator[str]:
    """A temporary copy of a post office that no one is writing to."""
    with tempfile.TemporaryDirectory() as scratch:
        yield shutil.copytree(folder, f"{scratch}/post", ignore=shutil.ignore_patterns("bells"))


def _fill(folder: Path, count: int, agents: int) -> None:
    chance = random.Random(0)
    words = [_ENGLISH.split(), _CHINESE.split()]

    def body(number: int) -> str:
        text = (" " if number % 2 == 0 else "").join(chance.choices(words[number % 2], k=16))
        return text + f" #{number}" + f" {RARE_WORD} {RARE_CHINESE}" * (number % 100_000 == 7)

    with agentpost.connect(folder) as office:
        team = [office.join(f"agent-{number}") for number in range(agents)]
        sent = 0
        while sent < count:
            sender, *readers = chance.sample(team, min(agents, 6))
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
