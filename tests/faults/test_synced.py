"""A kill cannot show that mail survives a power cut. The system calls can."""

import re
import subprocess
import sys

import pytest

from tests.driving import AGENTPOST

pytestmark = pytest.mark.slow

# Claims are not synced, so each send here follows a change of the connection's mode.
SCRIPT = """
import os, sys, agentpost
office = agentpost.connect(sys.argv[1])
alice, bob = office.agent("alice"), office.agent("bob")
for n in range(3):
    alice.send("bob", f"marked-question-{n}", kind="query")
    os.write(1, b"returned")
    bob.receive()[0].reply(f"marked-answer-{n}")
    os.write(1, b"returned")
alice.send_many([("bob", "marked-batch")] * 3)
os.write(1, b"returned")
"""

UNSYNCED = """
from agentpost.store.sqlite.store import SqliteStore
begin = SqliteStore.begin
SqliteStore.begin = lambda store, mode: begin(store, mode.replace("synced", "write"))
"""


def synced_at_each_return(command, tmp_path):
    """For each write to standard output: was new mail written to the log, and all of it synced?"""
    trace = tmp_path / "trace"
    calls = "trace=write,pwrite64,fsync,fdatasync"
    strace = ["strace", "-f", "-y", "-s", "5000", "-e", calls, "-o", trace]
    subprocess.run([*strace, *command], check=True, stdout=subprocess.DEVNULL)
    verdicts, written, dirty = [], False, False
    for line in trace.read_text().splitlines():
        if re.search(r" pwrite64\(\d+<[^>]*mail\.db-wal>", line):
            written, dirty = written or "marked-" in line, True
        elif re.search(r" f(data)?sync\(\d+<[^>]*mail\.db-wal>\) += 0", line):
            dirty = False
        elif re.search(r' write\(1<[^"]*"(returned|Sent)', line):
            verdicts.append(written and not dirty)
            written = False
    return verdicts


def test_sends_and_replies_are_synced_before_they_return(url, alice, bob, tmp_path):
    assert synced_at_each_return([sys.executable, "-c", SCRIPT, url], tmp_path) == [True] * 7


def test_the_command_syncs_before_it_reports(url, alice, bob, tmp_path):
    command = [*AGENTPOST, "send", "bob", "marked-mail", "--as", "alice", "--url", url]
    assert synced_at_each_return(command, tmp_path) == [True]


def test_a_missing_sync_would_be_seen(url, alice, bob, tmp_path):
    command = [sys.executable, "-c", UNSYNCED + SCRIPT, url]
    assert synced_at_each_return(command, tmp_path) == [False] * 7
