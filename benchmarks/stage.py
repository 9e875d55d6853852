"""What a feature's benchmark is given to set itself up, and what it hands back to be timed."""

from __future__ import annotations

import contextlib
import functools
import itertools
import json
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import agentpost
from agentpost.client import admin
from agentpost.office.mail import claims
from benchmarks.offices import ME, Filled

BODY = ("The build is green. 构建通过了。" * 27)[:700]
"""About 1 KB."""

_LETTER = "# 📬 周报 {}\n\n**发件人**：hermes\n**类型**：通知\n\n---\n\n{}\n"
_FILES = 200
"""The letters in a mailbox, and the records in a role file, at scale 1."""


class Client(NamedTuple):
    """The objects of the Python API, or those of `agentpost.aio`."""

    office: Any
    agent: Any
    claim: Any


class Calls(NamedTuple):
    """One use of a feature, as each interface that offers it spells it."""

    command: list[object] | None = None
    """The words after `agentpost`. It reads `input`, and must exit with 0 if it `succeeds`."""
    input: str = ""
    succeeds: bool = True
    python: Callable[[Client], Any] | None = None
    """One call of the Python API, which aio and HTTP make too. It is given the `claim`."""
    claim: str | None = None
    mcp: tuple[str, dict[str, object]] | None = None
    a2a: Callable[[Callable[[str, object], Any]], tuple[str, object]] | None = None
    """Returns a method and its parameters. It may first make requests, which are not timed."""
    folders: list[object] | None = None
    """A program that works on letters or role files, and its words."""
    dashboard: str | None = None
    """The path of a page, or that to which the `form` is posted."""
    form: dict[str, str] | None = None


class Stage:
    """A post office that may be changed, with a scratch folder, and the agents that play parts."""

    def __init__(self, filled: Filled, office: agentpost.PostOffice, folder: Path) -> None:
        self.filled, self.office, self.desk, self.folder = filled, office, office._desk, folder
        self.me, self.owner = office.agent(ME), office.agent("owner")
        self.reader = office.join("reader")
        self._numbers = itertools.count()

    def unique(self, text: str) -> str:
        """The text, with a number that was not used before."""
        return f"{text}-{next(self._numbers)}"

    def send(self, to: str = "reader", body: str = BODY, **options: Any) -> str:
        """Send a task as the timed agent, and return its id."""
        return self.me.send(to, body, kind="delegate", new_chain=True, **options).id

    def take(self, id: str, agent: str = ME) -> agentpost.Claim:
        """Claim this very message, whatever else is waiting."""
        (mail,) = self.desk.speaking_as(agent).call(claims.pick, id).mail
        return self.office.agent(agent).claim(mail.claim)

    def task_in_hand(self, **options: Any) -> agentpost.Claim:
        """A new task that the timed agent has claimed."""
        return self.take(self.reader.send(ME, BODY, kind="delegate", new_chain=True, **options).id)

    @functools.cached_property
    def echo(self) -> str:
        """The name of an agent that waits for questions, and answers each at once."""
        agent = agentpost.connect(self.filled.url).join("echo")

        def answer() -> None:
            with contextlib.suppress(agentpost.Error):  # The store is removed at the end.
                while True:
                    for mail in agent.receive(wait=600):
                        mail.reply(mail.body)

        threading.Thread(target=answer, daemon=True).start()
        return agent.name

    @functools.cached_property
    def export(self) -> Path:
        """A file with everything in the post office."""
        with open(self.folder / "everything.jsonl", "wb") as file:
            admin.export(self.desk, file.write)
        return Path(file.name)

    def empty_store(self) -> str:
        """The URL of a new store of the same kind."""
        if "://" not in self.filled.url:
            return str(self.folder / self.unique("store"))
        from tests.backends.postgres import execute

        server, _, database = self.filled.url.rpartition("/")
        execute(self.filled.url, f"CREATE DATABASE {database}_empty")
        return f"{server}/{database}_empty"

    def write_letter(self, box: Path) -> None:
        """Save a letter from hermes."""
        name = self.unique("2026-04-15_周报")
        box.mkdir(parents=True, exist_ok=True)
        (box / f"{name}.md").write_text(_LETTER.format(name, BODY), "utf-8")

    def new_mailbox(self, writer: str) -> Path:
        """A folder with many old letters from this agent, all of which have been read."""
        box = self.folder / self.unique("mailbox") / f"{writer}-to-{ME}"
        for _ in range(_FILES * self.filled.scale):
            self.write_letter(box)
        read = {box.name: {"readFiles": [letter.name for letter in box.iterdir()]}}
        (box.parent / "read-status.json").write_text(json.dumps({"version": 1, "readStatus": read}))
        return box.parent

    @functools.cached_property
    def mailbox(self) -> Path:
        """Such a folder that is not linked."""
        return self.new_mailbox("hermes")

    @functools.cached_property
    def linked_mailbox(self) -> Path:
        """Such a folder that is linked, and in which hermes reads."""
        return self._link(self.new_mailbox("hermes"), "hermes")

    def new_role_files(self) -> Path:
        """A folder in which the role pm has many finished records."""
        (folder := self.folder / self.unique("roles")).mkdir()
        record = {"from": "dev", "to": "pm", "type": "task_assign", "subject": "产品文档"}
        record |= {"content": BODY, "status": "done", "timestamp": "2026-04-15T09:30:00"}
        count = _FILES * self.filled.scale
        records = [{"id": self.unique("old"), **record} for _ in range(count)]
        (folder / "pm.json").write_text(json.dumps(records, ensure_ascii=False, indent=2), "utf-8")
        return folder

    @functools.cached_property
    def role_files(self) -> Path:
        """Such a folder that is not linked."""
        return self.new_role_files()

    @functools.cached_property
    def linked_role_files(self) -> Path:
        """Such a folder that is linked, and in which pm reads."""
        return self._link(self.new_role_files(), "pm")

    def _link(self, folder: Path, reader: str) -> Path:
        words = ["link", folder, "--reads-here", reader, "--url", self.filled.url]
        subprocess.run([sys.executable, "-m", "agentpost", *words], check=True, capture_output=True)
        return folder


@contextlib.contextmanager
def staged(filled: Filled) -> Iterator[Stage]:
    """The stage on a copy of a filled post office."""
    with tempfile.TemporaryDirectory() as folder, agentpost.connect(filled.url) as office:
        yield Stage(filled, office, Path(folder))
