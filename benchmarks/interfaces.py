"""Makes a call through each interface, and measures its time and peak memory (Linux).

The memory is that of the process which does the work: the command, the Python program, the MCP
server, or `agentpost serve`. A call that fails raises an error, so that no refusal is timed.
"""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import agentpost
import agentpost.aio
from agentpost.office.agents import tokens
from benchmarks.offices import ME
from benchmarks.stage import Calls, Client, Stage

_PROGRAMS = Path(sys.executable).parent


class Cost(NamedTuple):
    """What one call took."""

    seconds: float
    megabytes: float


Measure = Callable[[Calls], Cost]


def _measured(pid: int, work: Callable[[], object]) -> Cost:
    Path(f"/proc/{pid}/clear_refs").write_text("5")  # This resets the process's peak.
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return Cost(seconds, int(kilobytes) / 1024)


def _environment(stage: Stage) -> dict[str, str]:
    return {
        "PATH": os.defpath,
        "HOME": str(stage.folder),
        "LANG": "C.UTF-8",
        "AGENTPOST_URL": stage.filled.url,
        "AGENTPOST_AGENT": ME,
    }


@contextlib.contextmanager
def _running(stage: Stage, *words: object) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(
        list(map(str, words)),
        env=_environment(stage),
        cwd=stage.folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def _exchange(process: subprocess.Popen[str], request: object) -> Any:
    print(json.dumps(request), file=process.stdin, flush=True)
    return json.loads(process.stdout.readline())


@contextlib.contextmanager
def programs(stage: Stage, **variables: str) -> Iterator[Callable[..., Cost]]:
    """Gives a function that runs one of the installed programs, from its start to its end."""
    errors, piped = stage.folder / "errors", stage.folder / "input"
    script, environment = Path(__file__).with_name("launcher.py"), _environment(stage) | variables
    with _running(stage, sys.executable, "-S", script, errors) as launcher:

        def run(program: str, *words: object, input: str = "", succeeds: bool = True) -> Cost:
            piped.write_text(input, "utf-8")
            line = [str(_PROGRAMS / program), *map(str, words)]
            status, *cost = _exchange(launcher, [line, environment, str(piped)])
            if status and (succeeds or errors.stat().st_size):
                raise RuntimeError(f"{program} {words[0]} has failed: {errors.read_text()}")
            return Cost(*cost)

        yield run


@contextlib.contextmanager
def command(stage: Stage, **variables: str) -> Iterator[Measure]:
    """The whole process of `agentpost`."""
    with programs(stage, **variables) as run:
        yield lambda it: run("agentpost", *it.command, input=it.input, succeeds=it.succeeds)


@contextlib.contextmanager
def folders(stage: Stage) -> Iterator[Measure]:
    """The whole process of a command that works on letters or role files."""
    with programs(stage) as run:
        yield lambda calls: run(*calls.folders)


@contextlib.contextmanager
def _through_client(url: str, token: str | None, pid: int) -> Iterator[Measure]:
    with agentpost.connect(url, token=token) as office:
        agent = office.agent(ME)

        def measure(calls: Calls) -> Cost:
            client = Client(office, agent, agent.claim(calls.claim) if calls.claim else None)
            return _measured(pid, lambda: calls.python(client))

        yield measure


def python(stage: Stage) -> contextlib.AbstractContextManager[Measure]:
    """The Python API on the store."""
    return _through_client(stage.filled.url, None, os.getpid())


@contextlib.contextmanager
def aio(stage: Stage) -> Iterator[Measure]:
    """The same with asyncio."""
    with asyncio.Runner() as runner:
        run = runner.get_loop().run_until_complete
        office = agentpost.aio.connect(stage.filled.url)
        agent = run(office.agent(ME))

        def measure(calls: Calls) -> Cost:
            client = Client(office, agent, run(agent.claim(calls.claim)) if calls.claim else None)
            return _measured(os.getpid(), lambda: run(calls.python(client)))

        yield measure
        run(office.close())


@contextlib.contextmanager
def mcp(stage: Stage) -> Iterator[Measure]:
    """A tool call to `agentpost mcp`, over its standard input and output."""
    with _running(stage, _PROGRAMS / "agentpost", "mcp") as server:

        def request(method: str, **parameters: object) -> None:
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
            answer = _exchange(server, message)
            if "error" in answer or answer["result"].get("isError"):
                raise RuntimeError(f"{parameters} has failed: {answer}")

        def measure(calls: Calls) -> Cost:
            name, given = calls.mcp
            return _measured(server.pid, lambda: request("tools/call", name=name, arguments=given))

        host = {"name": "benchmark", "version": "1"}
        request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=host)
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin)
        yield measure


@contextlib.contextmanager
def _served(stage: Stage) -> Iterator[tuple[str, int]]:
    with _running(stage, _PROGRAMS / "agentpost", "serve", "--port", "0", "--json") as server:
        yield json.loads(server.stdout.readline())["url"], server.pid


@contextlib.contextmanager
def http(stage: Stage) -> Iterator[Measure]:
    """The Python API through `agentpost serve`."""
    token = stage.desk.call(tokens.create_operator_token, "owner").secret
    with _served(stage) as (url, pid), _through_client(url, token, pid) as measure:
        yield measure


@contextlib.contextmanager
def remote(stage: Stage) -> Iterator[Measure]:
    """The command, on a post office that it reaches through `agentpost serve`."""
    token = stage.desk.call(tokens.create_token, ME).secret
    with (
        _served(stage) as (url, _),
        command(stage, AGENTPOST_URL=url, AGENTPOST_TOKEN=token) as measure,
    ):
        yield measure


@contextlib.contextmanager
def a2a(stage: Stage) -> Iterator[Measure]:
    """A JSON-RPC request to the A2A address of the agent `reader`."""
    import httpx

    token = stage.desk.call(tokens.create_token, ME).secret
    headers = {"Authorization": f"Bearer {token}", "A2A-Version": "1.0"}
    with _served(stage) as (url, pid), httpx.Client(headers=headers, timeout=60) as client:

        def request(method: str, parameters: object) -> Any:
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
            answer = client.post(f"{url}/a2a/reader", json=message).raise_for_status().json()
            if "error" in answer:
                raise RuntimeError(f"{method} has failed: {answer}")
            return answer["result"]

        def measure(calls: Calls) -> Cost:
            method, parameters = calls.a2a(request)
            return _measured(pid, lambda: request(method, parameters))

        yield measure


@contextlib.contextmanager
def dashboard(stage: Stage) -> Iterator[Measure]:
    """A page, or a form that is posted, as the owner."""
    import httpx

    token = stage.desk.call(tokens.create_operator_token, "owner").secret
    headers = {"X-Requested-With": "agentpost"}
    with (
        _served(stage) as (url, pid),
        httpx.Client(base_url=f"{url}/dashboard/", headers=headers, timeout=60) as client,
    ):

        def request(path: str, form: dict[str, str] | None = None) -> None:
            answer = client.request("POST" if form else "GET", path, data=form).raise_for_status()
            if path.startswith("do/") and "ask" in answer.json():
                raise RuntimeError(f"{path} was not done: {answer.text}")

        request("sign-in", {"token": token})
        yield lambda calls: _measured(pid, lambda: request(calls.dashboard, calls.form))


class Interface(NamedTuple):
    """How to open an interface, and which field of `Calls` it uses."""

    open: Callable[[Stage], contextlib.AbstractContextManager[Measure]]
    field: str


INTERFACES = {
    "command": Interface(command, "command"),
    "python": Interface(python, "python"),
    "aio": Interface(aio, "python"),
    "mcp": Interface(mcp, "mcp"),
    "http": Interface(http, "python"),
    "remote": Interface(remote, "command"),
    "a2a": Interface(a2a, "a2a"),
    "folders": Interface(folders, "folders"),
    "dashboard": Interface(dashboard, "dashboard"),
}
