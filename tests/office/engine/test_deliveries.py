"""A delivery changes only by its named transitions, and a store refuses an impossible one."""

import re
from pathlib import Path

import pytest

import agentpost
from agentpost.office.engine import deliveries
from agentpost.office.engine.operation import Operation
from agentpost.office.values import ids

pytestmark = pytest.mark.stores("sqlite", "postgres")

WRITE = Operation(name="test", mode="write", access="local", waits=None, creates=False)


@pytest.mark.parametrize(
    "changes",
    [
        {"state": "lost", "due_at": None},
        {"state": "in_progress", "due_at": 0},
        {"state": "done", "due_at": 0},
        {"state": "held", "due_at": 5},
        {"state": "dead", "due_at": None, "report_at": 5},
        {"answer": 5},
        {"token": "abcdef"},
    ],
    ids=str,
)
def test_the_store_refuses_an_impossible_row(office, desk, alice, bob, changes):
    sent = alice.send("bob", "hello")

    def write(tx):
        tx.session.put(
            "deliveries.save", tx.delivery(ids.parse(sent.id), "bob")._replace(**changes)
        )

    with pytest.raises(Exception, match="possible_delivery"):
        desk.run(WRITE, write)
    assert [mail.id for mail in bob.receive()] == [sent.id]


def test_a_transition_refuses_a_state_that_it_does_not_start_from(office, desk, alice, bob):
    sent = alice.send("bob", "hello")
    office.cancel(sent.id)

    with pytest.raises(AssertionError, match="cancelled cannot become in_progress"):
        desk.run(WRITE, lambda tx: deliveries.claim(tx, tx.delivery(ids.parse(sent.id), "bob"), 9))


def test_nothing_else_writes_a_delivery():
    source = Path(agentpost.__file__).parent

    def naming(pattern, kind):
        files = (file for file in source.rglob(kind) if "schema" not in file.parts)
        return {file.name for file in files if re.search(pattern, file.read_text("utf-8"))}

    assert naming(r'"deliveries\.(add|save)"', "*.py") == {"deliveries.py"}
    assert naming(r"(UPDATE|INSERT INTO) deliveries", "*.sql") == {"deliveries.sql"}
