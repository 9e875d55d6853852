"""How soon mail reaches the model of an idle terminal, and what an idle terminal costs (Linux).

python -m benchmarks.terminals [HOST...] [--rounds N] [--idle SECONDS]

The hosts are those of tests/hosts/install.sh, in tmux in the tests' sandbox, and the model is a
script that answers at once. Each is compared with a second terminal that has no agentpost, and is
woken by the same way in.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from agentpost.hosts.adapters.codex.daemon import Daemon
from benchmarks.rounds import interleaved, spread
from tests.driving import eventually
from tests.hosts.plugins.screens import Screen
from tests.hosts.sandbox import SETTINGS, Sandbox
from tests.hosts.terminal import Terminal

REST = 1.0
"""Seconds before each measurement, in which the last turn's hooks finish."""

_HERMES_PLUGIN = """
import pathlib, threading
def register(context):
    def follow():
        while True:
            context.inject_message(pathlib.Path(PIPE).read_text())
    threading.Thread(target=follow, daemon=True).start()
"""
_OPENCODE_PLUGIN = """
import { spawn } from "node:child_process";
export default { id: "alone", async tui({ client, route }) {
  spawn("sh", ["-c", 'exec cat <>"$0"', pipe]).stdout.on("data", (text) => {
    const parts = [{ type: "text", text: String(text) }];
    client.session.promptAsync({ sessionID: route.current.params.sessionID, parts });
  });
} };
"""
_OPENCLAW_CLIENT = """
import pathlib, sys, uuid
from agentpost.hosts.adapters.openclaw.gateway import Address, Gateway
gateway, pipe = Gateway(lambda *_: None, lambda _: None), pathlib.Path(sys.argv[1])
assert gateway.connect(Address(18789, "dummy"), pipe.with_name("key"), [])
while True:
    turn = {"sessionKey": "agent:main:main", "message": pipe.read_text()}
    gateway.request("agent", turn | {"idempotencyKey": uuid.uuid4().hex})
"""


class Bench(Sandbox):
    """One terminal of `host`. `calls` has the time of each call of the model."""

    def __init__(self, root: Path, host: str) -> None:
        super().__init__(root)
        self.host, self.calls = host, list[float]()
        agent = "main" if host == "openclaw" else host
        self.model.scripts[agent] = lambda _: self.calls.append(time.monotonic()) or "Yes."
        if host == "opencode":
            self.add_acp_hosts()

    def open(self) -> None:
        """Opens the terminal. In a host that has a plugin, its person also takes a first turn."""
        if self.host in ("claude", "codex"):
            Terminal(self, self.host)
            return
        if self.host == "openclaw":
            self.start_gateway()
        Screen(self, self.host).say("Good morning", until=r"Yes\.")

    def pipe(self) -> Path:
        """Makes a named pipe, through which a terminal with no agentpost is given its prompts."""
        subprocess.run(["mkfifo", self.root / "pipe"], check=True)
        return self.root / "pipe"

    def timed(self, wake: Callable[[], object]) -> float:
        """The milliseconds from the start of `wake` until the model is called."""
        time.sleep(REST)
        before, began = len(self.calls), time.monotonic()
        wake()
        eventually(lambda: len(self.calls) > before)
        return (self.calls[before] - began) * 1000

    def ours(self) -> list[psutil.Process]:
        """The processes of agentpost that the terminal has."""
        found = self.processes().items()
        return [psutil.Process(pid) for pid, words in found if b"-m\0agentpost" in words]


def by_mail(bench: Bench) -> Callable[[], object]:
    """Opens a connected terminal, and returns what sends it a question."""
    me = bench.office.join("me")
    bench.agentpost("connect", bench.host)
    bench.open()
    address = eventually(lambda: [each.name for each in bench.office.agents() if each.terminal])
    return lambda: me.send(address, "Well?", kind="query")


def claude_alone(bench: Bench) -> Callable[[], object]:
    """A hook that waits on a pipe, and wakes the terminal by its exit status."""
    pipe = bench.pipe()
    hook = {"type": "command", "command": f"cat {shlex.quote(str(pipe))} >&2; exit 2"}
    hook |= {"asyncRewake": True}
    hooks = {event: [{"hooks": [hook]}] for event in ("SessionStart", "Stop")}
    bench.write(bench.home / SETTINGS["claude"], json.dumps({"hooks": hooks}))
    bench.open()
    return lambda: pipe.write_text("Well?")


def codex_alone(bench: Bench) -> Callable[[], object]:
    """`turn/start`, over an open connection to its background server."""
    bench.open()
    daemon = Daemon(bench.home / ".codex")
    eventually((bench.home / ".codex/app-server-control/app-server-control.sock").exists)
    (thread,) = eventually(lambda: daemon.call("thread/loaded/list")["data"])
    output = {"name": "read", "output": "Well?"}
    return lambda: daemon.call("turn/start", threadId=thread, input=[], toolOutput=output)


def hermes_alone(bench: Bench) -> Callable[[], object]:
    """A plugin's `inject_message`."""
    pipe, plugin = bench.pipe(), bench.home / ".hermes/plugins/alone"
    bench.write(plugin / "plugin.yaml", "name: alone\n")
    bench.write(plugin / "__init__.py", f"PIPE = {str(pipe)!r}\n{_HERMES_PLUGIN}")
    with (bench.home / SETTINGS["hermes"]).open("a") as settings:
        settings.write("plugins:\n  enabled: [alone]\n")
    bench.open()
    return lambda: pipe.write_text("Well?")


def opencode_alone(bench: Bench) -> Callable[[], object]:
    """A plugin's `promptAsync`."""
    pipe, folder = bench.pipe(), bench.home / ".config/opencode"
    bench.write(folder / "alone.js", f"const pipe = {json.dumps(str(pipe))};{_OPENCODE_PLUGIN}")
    bench.write(folder / "tui.json", json.dumps({"plugin": ["./alone.js"]}))
    bench.open()
    return lambda: pipe.write_text("Well?\n")


def openclaw_alone(bench: Bench) -> Callable[[], object]:
    """The gateway's `agent`, over an open connection."""
    pipe = bench.pipe()
    bench.open()
    bench.start(sys.executable, "-c", _OPENCLAW_CLIENT, str(pipe))
    return lambda: pipe.write_text("Well?")


OWN_WAY_IN = {
    "claude": claude_alone,
    "codex": codex_alone,
    "hermes": hermes_alone,
    "opencode": opencode_alone,
    "openclaw": openclaw_alone,
}


@contextlib.contextmanager
def bench_of(host: str) -> Iterator[Bench]:
    with (
        tempfile.TemporaryDirectory(prefix="b") as root,
        contextlib.closing(Bench(Path(root), host)) as bench,
    ):
        yield bench


def idle_cost(bench: Bench, seconds: float) -> str:
    """What agentpost's processes use while no mail comes."""
    time.sleep(3 * REST)
    processes, calls = bench.ours(), len(bench.calls)

    def cpu() -> float:
        return sum(sum(each.cpu_times()[:2]) for each in processes)

    before = cpu()
    time.sleep(seconds)
    share = (cpu() - before) / seconds
    memory = sum(each.memory_full_info().pss for each in processes) / 2**20
    return (
        f"{share:.2%} of a core, {memory:.0f} MB in {len(processes)} processes, "
        f"{len(bench.calls) - calls} calls of the model in {seconds:.0f} s"
    )


def measure(host: str, rounds: int, idle: float) -> None:
    with bench_of(host) as ours, bench_of(host) as alone:
        send, wake = by_mail(ours), OWN_WAY_IN[host](alone)
        rivals = {"mail": lambda: ours.timed(send), "its own way in": lambda: alone.timed(wake)}
        print(f"{host}: milliseconds until the model is called")
        for name, figures in interleaved(rivals, rounds).items():
            print(f"  {name:16}{spread(figures, ',.0f')}")
        print(f"  {'idle':16}{idle_cost(ours, idle)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("hosts", nargs="*", default=list(OWN_WAY_IN), metavar="HOST")
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--idle", type=float, default=30, metavar="SECONDS")
    arguments = parser.parse_args()
    for host in arguments.hosts:
        measure(host, arguments.rounds, arguments.idle)


if __name__ == "__main__":
    main()
