"""Looking never waits for a writer. If it did, these tests would wait for the writer's timeout."""

import asyncio
import contextlib

import pytest

from agentpost import aio
from agentpost.client.address import open_store
from agentpost.doctor import storage
from agentpost.store import lock_wait
from agentpost.store.sqlite import database
from tests.driving import eventually
from tests.extensions.folders.agents import LetterAgent, link
from tests.office.effort import stuck_writer
from tests.server.clients import serving

pytestmark = pytest.mark.timeout(40)


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(lock_wait, "_BRIEF", 0.02)


def standing(office, id):
    (bob,) = (agent for agent in office.agents() if agent.name == "bob")
    due = office.agent("bob").peek()
    return bob.unread, bob.in_progress, len(due), office.status(id).deliveries[0].state


@pytest.mark.stores("sqlite", "postgres")
@pytest.mark.parametrize("writer", ["another process", "another thread"])
def test_reads_show_the_last_commit_until_a_lease_can_be_ended(
    office, url, alice, bob, later, writer
):
    sent = alice.send("bob", "Hello.")
    bob.receive(lease=5)
    later(6)

    with contextlib.closing(open_store(url)) as other:
        with stuck_writer(other if writer == "another process" else office._desk.store):
            assert standing(office, sent.id) == (0, 1, 0, "in_progress")
        assert standing(office, sent.id) == (1, 0, 1, "unread")


def test_nor_do_they_wait_for_another_program_that_has_the_file(office, url, alice, bob, later):
    sent = alice.send("bob", "Hello.", delay=5)
    later(6)

    with contextlib.closing(database.connect(url)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert standing(office, sent.id) == (1, 0, 0, "unread")


@pytest.mark.stores("sqlite", "http")
def test_a_search_reads_what_it_cannot_index(office, store_url, alice, bob):
    alice.send_many([("bob", f"Report {n}") for n in range(30)])

    with contextlib.closing(open_store(store_url)) as other, stuck_writer(other):
        assert len(office.search("report", limit=50)) == 30


def test_readers_who_queue_for_mail_leave_threads_for_those_who_look(url, bob):
    async def look():
        async with aio.connect(url) as office:
            me = await office.agent("bob")
            with contextlib.closing(open_store(url)) as other, stuck_writer(other):
                waiting = [asyncio.create_task(me.receive()) for _ in range(40)]
                await asyncio.sleep(0)
                found = await office.agents()
            await asyncio.gather(*waiting)
            return found

    assert [agent.name for agent in asyncio.run(look())] == ["bob"]


@pytest.mark.slow
def test_a_server_answers_those_who_look_while_its_readers_queue(url, alice, bob, later):
    alice.send("bob", "Hello.")
    bob.receive(lease=5)
    with serving(url) as api, contextlib.closing(open_store(url)) as other:
        reader = api.agent("carol")
        later(6)
        with stuck_writer(other):
            for wait in (0, 30) * 20:
                api.begin(reader, "/v1/receive", wait=wait)

            assert [agent["in_progress"] for agent in reader("agents")] == [0, 1, 0]
            assert reader.get("/health").status_code == 200


def test_the_doctor_names_it(url, alice, monkeypatch):
    monkeypatch.setattr(storage, "_LOCK_TIMEOUT", 0.02)
    with contextlib.closing(open_store(url)) as store, stuck_writer(store):
        ((problem, _),) = storage.doorbell(store)

    assert problem.startswith("A writer has held the write lock")


def test_a_letter_in_a_linked_folder_is_taken_in_later(url, bob, tmp_path):
    hermes = LetterAgent(tmp_path / "box", "hermes", "bob")
    link(url, tmp_path / "box", "hermes")
    hermes.write("Hello.")

    with contextlib.closing(open_store(url)) as other, stuck_writer(other):
        assert bob.peek() == []
    assert eventually(bob.peek)[0].sender == "hermes"
