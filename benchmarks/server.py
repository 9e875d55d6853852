"""One server with 1,000 waiting agents: its memory, its idle CPU, and how fast it wakes one.

python -m benchmarks.server [--postgres] [--agents N]

A wake-up is timed from the start of the sender's request to the last byte of the waiter's
response, so it includes the synced commit. It reads /proc, and so needs Linux.
"""

import argparse
import asyncio
import contextlib
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from urllib.parse import urlsplit

from agentpost.client.address import open_desk
from agentpost.office.agents import directory, tokens

IDLE = 40
WAKES = 300


class Client:
    """One agent on one connection. Bare, so that it takes little CPU from the server."""

    def __init__(self, url, token):
        self._address, self._token = urlsplit(url), token
        self._streams = None

    async def post(self, path, **fields):
        host, body = self._address.hostname, json.dumps(fields)
        self._streams = self._streams or await asyncio.open_connection(host, self._address.port)
        reader, writer = self._streams
        writer.write(
            f"POST {path} HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {self._token}\r\n"
            "Content-Type: application/json\r\nAccept: application/json\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = await reader.readuntil(b"\r\n\r\n")
        content = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
        assert head.startswith(b"HTTP/1.1 200"), content
        return json.loads(content)


def figure(pid, name):
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(f"{name}:"))


def cpu_seconds(pid):
    with open(f"/proc/{pid}/stat") as stat:
        fields = stat.read().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def wait_for_mail(client, woken):
    while True:
        for mail in (await client.post("/v1/receive", wait=300))["mail"]:
            at = time.perf_counter()
            await client.post("/v1/done", claims=mail["claim"])
            woken.put_nowait((mail["id"], at))


async def measure(url, pid, secrets):
    sender, woken = Client(url, secrets.pop("sender")), asyncio.Queue()
    async with asyncio.TaskGroup() as group:
        waiters = [
            group.create_task(wait_for_mail(Client(url, s), woken)) for s in secrets.values()
        ]
        while sum(each["listening"] for each in await sender.post("/v1/agents")) < len(secrets):
            await asyncio.sleep(1)
        before = cpu_seconds(pid)
        await asyncio.sleep(IDLE)
        print(f"idle CPU           {(cpu_seconds(pid) - before) / IDLE:.1%} of a core")
        still = sum(each["listening"] for each in await sender.post("/v1/agents"))
        print(f"waiting            {still} agents, on {figure(pid, 'Threads')} threads")
        times = []
        for name in random.Random(0).choices(list(secrets), k=WAKES):
            start = time.perf_counter()
            sent = await sender.post("/v1/send", to=name, body="Wake up.")
            id, at = await woken.get()
            assert id == sent["id"]
            times.append((at - start) * 1000)
            await asyncio.sleep(0.03)
        cuts = statistics.quantiles(times, n=100)
        print(f"wake-up            p50 {cuts[49]:.1f} ms, p95 {cuts[94]:.1f} ms")
        print(f"peak memory        {figure(pid, 'VmHWM') * 1024 / 1e6:.0f} MB")
        await sender.post("/mcp", jsonrpc="2.0", id=1, method="tools/list")
        await sender.post("/a2a/sender", jsonrpc="2.0", id=1, method="ListTasks")
        print(f"with MCP and A2A   {figure(pid, 'VmHWM') * 1024 / 1e6:.0f} MB")
        for waiter in waiters:
            waiter.cancel()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--agents", type=int, default=1000)
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        store = f"{home}/post"
        if options.postgres:
            from tests.backends.postgres import Server

            database = Server()
            stack.callback(database.remove)
            store = database.url()
        with contextlib.closing(open_desk(store)) as desk:
            names = ["sender", *(f"agent{n}" for n in range(options.agents))]
            joined = [desk.call(directory.join, name).name for name in names]
            secrets = {name: desk.call(tokens.create_token, name).secret for name in joined}
        command = [sys.executable, "-m", "agentpost", "serve", "--port", "0", "--json"]
        environment = {"HOME": home, "AGENTPOST_URL": store}
        server = subprocess.Popen(command, stdout=subprocess.PIPE, env=environment)
        stack.enter_context(server)
        stack.callback(server.terminate)
        url = json.loads(server.stdout.readline())["url"]
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        asyncio.run(measure(url, server.pid, secrets))


if __name__ == "__main__":
    main()
