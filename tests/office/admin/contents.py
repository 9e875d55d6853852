"""Fills a post office with something of everything, and reads its tables behind its back."""

import contextlib
import io
import subprocess

import apsw

import agentpost
from agentpost.client import admin
from agentpost.client.address import open_desk, open_store
from agentpost.extensions.bridge import conversations, tracked_mail, tracking
from agentpost.office.agents import tokens
from agentpost.office.approvals import approvals, denials
from agentpost.office.mail import control
from agentpost.office.values import ids
from agentpost.office.values.model import Draft, File
from tests import driving
from tests.extensions.folders.agents import LetterAgent, link

AWKWARD = 'a "quote", \\n, \r\n, \t, \x1b[31m, \x7f\x85\u2028\u202e, \ufeff, 周报 🎉'

NOT_EXPORTED = {
    "office": "the store's own format and clock",
    "listeners": "processes that wait at this moment",
    "keepers": "processes that renew leases at this moment",
    "quota_use": "what tokens have stored here",
    "tokens": "an old export must not bring a revoked one back",
    "search_index": "made from the messages",
    "search_progress": "made from the messages",
    "receipts": "PostgreSQL's latest commits",
    "pending_vacuum": "about SQLite's own file",
    "turn_events": "what turns have printed, which only a backup keeps",
    "agent_roles": "a copy of the settings of hosts",
    "host_sessions": "conversations that only this machine's hosts have",
    "session_threads": "the same",
    "terminals": "the same",
    "usage_totals": "made from the usage",
}


def fill(url, folder=None):
    """Mail in every state. With a `folder`, a letter from there too."""
    with agentpost.connect(url) as office:
        alice = office.join("Alice", about="plans", groups=["team"])
        bob, lei = office.join("bob", groups=["team"]), office.join("李雷")
        desk = office._desk.speaking_as("Alice")
        for name, value in ("attempts", 1), ("operator", "李雷"), ("allow", "*:*, Alice:@team"):
            office.configure(name, value)
        office.pin(AWKWARD, to="bob,@team")
        office.unpin(office.pin("over").id)
        office.cancel(alice.send("bob", "pruned").id)
        admin.prune(office._desk, 0)
        files = [File(name="图.bin", content=bytes(range(256))), File(name="empty", content=b"")]
        data = {"big": 10**30, "half": 0.5, "deep": [{"text": AWKWARD}]}
        alice.send("bob", AWKWARD, subject=AWKWARD, data=data, attach=files, key="k", kind="query")
        bob.receive()[0].reply("是")
        alice.send("bob", "poison")
        bob.receive()[0].fail("no luck")
        talk = alice.send("bob", "one turn", kind="collaborate", max_turns=1)
        bob.receive()[0].reply("yes")
        alice.send("bob", "held", kind="collaborate", thread=talk.id)
        office.close_thread(talk.id, "enough")
        office.cancel(alice.send("bob", "never mind").id)
        alice.send("bob", "brief", expires=1)
        driving.advance(url, 2)
        alice.send("@team,李雷", "a task", kind="delegate", deadline="1h", priority="urgent")
        (task,) = bob.receive()
        part = bob.send("李雷,Alice", "either of you", kind="delegate", any=True, delay="1d")
        bob.send("Alice", "then this", after=part.id)
        bob.report_usage(tokens=1200, usd=0.0042, seconds=1.5)
        office.configure("daily_usd", 2.5, agent="李雷")
        as_bob = desk.speaking_as("bob")
        office.refuse(as_bob.call(approvals.request_approval, task.claim, "Bash", "make", 60).id)
        as_bob.call(denials.record_denial, task.claim, "Write", "notes.txt")
        task.defer("half way")
        alice.send("bob", "tomorrow", delay="1d")
        lei.receive(limit=9)[-1].reply("REPLY_SKIP")
        alice.send("bob,李雷", "to be discussed", discuss=True)
        desk.call(conversations.start_conversation, "c1", "bob", 3, {"topic": "周报"})
        desk.call(tracked_mail.send_tracked, Draft(to=("bob",), body="tracked"), conversation="c1")
        desk.call(tracking.track, "run-1", "session", "by other means", "elsewhere")
        desk.call(control.mute_agent, "李雷")
        desk.call(tokens.create_token, "bob")
        _note_a2a_request(url, ids.parse(talk.id))
    if folder:
        hermes = LetterAgent(folder, "hermes", "bob")
        link(url, folder, "hermes")
        with agentpost.connect(url) as office:
            office.agent("bob").send(hermes.name, "into the folder")


def _note_a2a_request(url, message):
    with contextlib.closing(open_store(url)) as store:
        session = store.begin("write")
        row = {"message": message, "task": message, "client": "Alice", "agent": "bob"}
        session.rows("a2a.add", row | {"context": "theirs"})
        session.commit(())


def tables(url):
    """Each table's rows, in one order whatever the store."""
    if "://" in url:
        from tests.backends.postgres import execute

        names = execute(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'agentpost'")
        found = {name: execute(url, f"SELECT * FROM agentpost.{name}") for (name,) in names}
    else:
        with contextlib.closing(apsw.Connection(f"{url}/mail.db")) as database:
            listed = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE ?"
            names = database.execute(listed, ["sqlite%"]).fetchall()
            found = {n: database.execute(f"SELECT * FROM {n}").fetchall() for (n,) in names}
    return {name: sorted(rows, key=repr) for name, rows in found.items()}


def columns(url):
    """The names of each table's columns, in SQLite."""
    with contextlib.closing(apsw.Connection(f"{url}/mail.db")) as database:
        listed = "SELECT name FROM pragma_table_info(?)"
        return {table: {c for (c,) in database.execute(listed, [table])} for table in tables(url)}


def exported_tables(url):
    return {name: rows for name, rows in tables(url).items() if name not in NOT_EXPORTED}


def export(url):
    with contextlib.closing(open_desk(url)) as desk:
        admin.export(desk, (file := io.BytesIO()).write)
    return file.getvalue()


def import_(url, content):
    with contextlib.closing(open_desk(url)) as desk:
        return admin.import_(desk, io.BytesIO(content))


def files_with(text, folder):
    """By another process, since closing a database's file would drop this one's locks on it."""
    found = subprocess.run(["grep", "-rlFi", "-D", "skip", text, folder], capture_output=True)
    return found.stdout.decode().split()
