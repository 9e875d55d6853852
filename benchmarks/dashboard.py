"""How long the dashboard's pages take in a large post office, and how soon a change shows in one.

python -m benchmarks.dashboard [--messages N] [--keep FOLDER] [--only WORD]
"""

from __future__ import annotations

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil

import agentpost
from agentpost.client.address import open_desk
from agentpost.office.agents import tokens
from agentpost.office.approvals import approvals
from benchmarks import filling
from benchmarks.filling import OWNER, Landmarks

_APPROVALS = 50
_CHANGES = 9
_DRAFT = "Half a sentence that must not be"
_WHEN_SHOWN = """text => { window.shown = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("The change never showed.")), 30000);
    const main = document.querySelector("main");
    new MutationObserver(() => main.textContent.includes(text) && resolve(Date.now()))
        .observe(main, {childList: true, characterData: true, subtree: true});
})}"""


class Server(NamedTuple):
    """A running `agentpost serve`, and the operator's sign-in `link`."""

    url: str
    link: str
    process: psutil.Process

    def cpu(self) -> float:
        """The seconds of CPU that it has used."""
        return sum(self.process.cpu_times()[:2])


def main() -> None:
    """Print the times of each page, for an operator and for an agent's token, and of changes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=1_000_000, help="of finished mail")
    parser.add_argument("--requests", type=int, default=20, help="for each page")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="prepare it once, and reuse it")
    parser.add_argument("--only", default="", metavar="WORD", help="of a page's name, or: change")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)) / "post"
        marks = prepare(folder, arguments.messages)
        print(
            f"{arguments.messages:,} messages and {filling.AGENTS} agents. On top of that, 30 days "
            f"of {filling.TURNS_A_DAY} turns,\ntwo trees of {filling.PARTS:,} parts, and "
            f"{filling.OPEN:,} each of dead, held, overdue and claimed tasks.\n"
            f"Milliseconds, of {arguments.requests} requests.\n"
        )
        with _served(folder) as server:
            chosen = {name: path for name, path in pages(marks).items() if arguments.only in name}
            if chosen:
                time_pages(folder, server, chosen, arguments.requests)
            if arguments.only in "change":
                time_changes(folder, server, marks)


def prepare(folder: Path, messages: int) -> Landmarks:
    """Make the post office, unless an earlier run has left it there."""
    record = folder.with_name("landmarks.json")
    if not record.exists():
        filling.copy_filled(messages, folder)
        record.write_text(json.dumps(filling.add_work(folder)))
    return Landmarks(*json.loads(record.read_text()))


def pages(marks: Landmarks) -> dict[str, str]:
    """The paths of the pages, by their names."""
    return {
        "first page": "",
        "requests": "tasks",
        "requests of one agent": "tasks?agent=agent-20&who=all",
        "tree, 10 x 100 parts": f"tasks/{marks.deep_tree}",
        "tree, 1,000 parts side by side": f"tasks/{marks.wide_tree}",
        "tree, from a running part": f"tasks/{marks.running_part}",
        "threads": "threads",
        "threads of one agent": "threads?agent=agent-199&kind=delegate",
        "search, a common word": "threads?q=build",
        "search, a rare word": f"threads?q={filling.RARE_CHINESE}",
        f"thread of {filling.OPEN:,} reports": f"threads/{marks.long_thread}",
        "thread to 199 agents": f"threads/{marks.broadcast}",
        "team": "agents",
        "activity": "activity",
        "cost of an hour": "cost?span=3600",
        "cost of a day": "cost",
        "cost of 30 days": "cost?span=30d",
        "approvals": "approvals",
        "held mail": "mail/held",
        "dead letters": "mail/dead",
        "overdue mail": "mail/overdue",
        "unread mail": f"mail/unread?agent={OWNER}",
        "write": "write",
        "you": "you",
    }


def time_pages(folder: Path, server: Server, paths: dict[str, str], requests: int) -> None:
    """Time whole requests over loopback, the first of each page included, and the server's CPU."""
    with contextlib.closing(open_desk(folder)) as desk:
        token = desk.call(tokens.create_token, OWNER).secret
    with _asking(folder) as keep_asking:
        for who, secret in (("an operator", server.link), ("the busiest agent", token)):
            print(f"{'as ' + who:<36}{'median':>8}{'worst':>8}{'CPU':>8}{'KiB':>6}")
            with httpx.Client(base_url=f"{server.url}/dashboard/", timeout=60) as client:
                own = {"X-Requested-With": "agentpost"}
                client.post("sign-in", data={"token": secret}, headers=own).raise_for_status()
                for name, path in paths.items():
                    keep_asking()
                    print(f"  {name:<34}{_figures(client, server, path, requests)}", flush=True)


def time_changes(folder: Path, server: Server, marks: Landmarks) -> None:
    """Time from the start of a change to its text in Chromium, on a scrolled page with a draft."""
    from tests.server.dashboard.chromium import launched

    with agentpost.connect(folder) as office, launched() as browser:
        owner, asker = office.agent(OWNER), office.agent("agent-5")
        changes: dict[str, tuple[str, Callable[[str], object]]] = {
            "a question, on the first page": (
                "",
                lambda text: asker.send(OWNER, text, kind="query", new_chain=True),
            ),
            "a note, on a tree's page": (
                f"tasks/{marks.deep_tree}",
                lambda text: owner.send("agent-1", text, thread=marks.deep_tree, new_chain=True),
            ),
            "a pin, on the team's page": (
                "agents",
                lambda text: office.unpin(office.pins()[-1].id) and office.pin(text),
            ),
        }
        page = browser.new_page()
        page.goto(server.link)
        page.wait_for_selector("main[data-cursor]")
        print(f"\n{'until a change shows':<36}{'median':>8}{'worst':>8}  draft and place")
        for name, (path, change) in changes.items():
            page.goto(f"{server.url}/dashboard/{path}")
            field = page.locator("#draft, #pin-text")
            field.fill(_DRAFT)
            page.evaluate("scrollTo(0, 100)")
            delays = []
            for _ in range(_CHANGES):
                page.wait_for_timeout(1000)
                page.evaluate(_WHEN_SHOWN, text := f"Change {time.time_ns()}")
                began = time.time() * 1000
                change(text)
                delays.append(page.evaluate("window.shown") - began)
            is_kept = field.input_value() == _DRAFT and page.evaluate("scrollY") == 100
            figures = f"{statistics.median(delays):8.0f}{max(delays):8.0f}"
            print(f"  {name:<34}{figures}  {'kept' if is_kept else 'LOST'}", flush=True)


def _figures(client: httpx.Client, server: Server, path: str, requests: int) -> str:
    if (first := client.get(path)).status_code == 404:
        return "  not its own to see"
    began = server.cpu()
    got = [first, *(client.get(path) for _ in range(requests - 1))]
    cpu = (server.cpu() - began) * 1000 / (requests - 1)
    times = [each.raise_for_status().elapsed.total_seconds() * 1000 for each in got]
    size = len(got[-1].content) / 1024
    return f"{statistics.median(times):8.0f}{max(times):8.0f}{cpu:8.0f}{size:6.0f}"


@contextlib.contextmanager
def _asking(folder: Path) -> Iterator[Callable[[], None]]:
    """Give a function that tops up the approvals, since no turn is there to keep them open."""
    with agentpost.connect(folder) as office, contextlib.closing(open_desk(folder)) as desk:
        office.agent(OWNER).send("agent-3", "Tidy up", kind="delegate", priority="urgent")
        claim = office.agent("agent-3").receive(lease="1d")[0].claim
        turn = desk.speaking_as("agent-3")

        def top_up() -> None:
            for asked in (waiting := office.approvals()):
                turn.call(approvals.await_approval, asked.id)
            for _ in range(_APPROVALS - len(waiting)):
                turn.call(approvals.request_approval, claim, "Write", filling.REPORT[:900], 3600)

        yield top_up


@contextlib.contextmanager
def _served(folder: Path) -> Iterator[Server]:
    command = [sys.executable, "-m", "agentpost", "serve", "--json", "--port", "0", "--url", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            printed = json.loads(server.stdout.readline())
            yield Server(printed["url"], printed["dashboard"], psutil.Process(server.pid))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
