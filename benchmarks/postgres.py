"""The PostgreSQL store's rate against that of the same SQL under pgbench.

One cycle is a send, a claim and a `done`: three transactions, the first of them synced. Ours goes
through the whole Python API. pgbench replays the statements that one such cycle was seen to send,
prepared and under the same settings: one at a time, and also pipelined exactly as we do.
"""

from __future__ import annotations

import argparse
import os
import re
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

import agentpost
from agentpost.office.values import ids
from agentpost.store.postgres.connection import Call, Connection
from tests.backends.postgres import Server, program

_BODY = "x" * 200


def _cycle(agent: agentpost.Agent) -> None:
    agent.send(agent.name, _BODY, new_chain=True)
    agent.receive()[0].done()


def _ours(url: str, name: str, seconds: float) -> float:
    with agentpost.connect(url) as office:
        agent = office.join(name)
        _cycle(agent)
        started, cycles = time.perf_counter(), 0
        while (passed := time.perf_counter() - started) < seconds:
            _cycle(agent)
            cycles += 1
    return cycles / passed


def _record(url: str) -> list[list[Call]]:
    """The round trips of one cycle."""
    with agentpost.connect(url) as office:
        agent = office.join("agent")
        _cycle(agent)
        with mock.patch.object(Connection, "run", autospec=True, side_effect=Connection.run) as run:
            _cycle(agent)
    return [list(each.args[1]) for each in run.call_args_list]


def _script(trips: list[list[Call]], *, pipelined: bool) -> tuple[str, list[str]]:
    """A pgbench script in which each cycle has ids of its own, and its variables."""
    lines, constants = ["\\set n :n + 1"], {"n": "0"}
    fresh: dict[int, str] = {}

    def variable(call: Call, number: int) -> str:
        text, types, values = call
        if (value := values[number]) is None:
            return "NULL"
        name = f"v{len(constants)}"
        if not value:
            return "''"  # pgbench has no empty variables.
        if types[number] == 25:
            constants[name] = value.decode()
            return f"CAST(:{name} AS text)"
        whole = int.from_bytes(value, signed=True)
        if whole > ids.END // 8 or (b"receipts" in text and number == 0):
            if whole not in fresh:
                fresh[whole] = f"id{len(fresh)}"
                step = f"(:n * 64 + :client_id) * 16 + {len(fresh)}"
                lines.insert(1, f"\\set {fresh[whole]} {ids.END // 2} + {step}")
            return f"CAST(:{fresh[whole]} AS bigint)"
        constants[name] = str(whole)
        return f"CAST(:{name} AS bigint)"

    for trip in trips:
        lines += ["\\startpipeline"] * pipelined
        for call in trip:
            parts = re.split(r"\$(\d+)", call[0].decode())
            parts[1::2] = [variable(call, int(number) - 1) for number in parts[1::2]]
            lines.append("".join(parts) + ";")
        lines += ["\\endpipeline"] * pipelined
    return "\n".join(lines) + "\n", [f"--define={n}={v}" for n, v in constants.items()]


def _pgbench(url: str, clients: int, seconds: int, *, pipelined: bool) -> float:
    script, variables = _script(_record(url), pipelined=pipelined)
    with tempfile.NamedTemporaryFile("w", suffix=".sql") as file:
        file.write(script)
        file.flush()
        flags = f"-n -M prepared -c {clients} -j {clients} -T {seconds} -f {file.name}".split()
        said = subprocess.run(
            [program("pgbench"), *flags, *variables, url],
            env=os.environ | {"PGOPTIONS": "-c search_path=agentpost"},
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout
    return float(said.partition("tps = ")[2].split()[0])


def _round(server: Server, clients: int, seconds: int) -> list[float]:
    with server.fresh_url() as url, ProcessPoolExecutor(clients) as processes:
        jobs = [processes.submit(_ours, url, f"agent-{n}", seconds) for n in range(clients)]
        rates = [sum(job.result() for job in jobs)]
    for pipelined in (False, True):
        with server.fresh_url() as url:
            rates.append(_pgbench(url, clients, seconds, pipelined=pipelined))
    return rates


def main() -> None:
    """Print cycles a second, as medians of rounds that take turns."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    server = Server()
    try:
        for clients in (1, 4):
            rounds = [_round(server, clients, arguments.seconds) for _ in range(arguments.rounds)]
            ours, plain, piped = map(statistics.median, zip(*rounds, strict=True))
            print(
                f"{clients} at once: agentpost {ours:.0f} cycles/s; "
                f"pgbench {plain:.0f} (we reach {ours / plain:.0%}), "
                f"pipelined {piped:.0f} ({ours / piped:.0%})"
            )
    finally:
        server.remove()


if __name__ == "__main__":
    main()
