"""What is kept of turns, who may read it, and when it goes."""

import asyncio
import threading

import pytest

import agentpost
from agentpost.client import admin
from agentpost.extensions.tails import model, reading, writing
from agentpost.extensions.tails.model import Entry
from agentpost.office.mail import claims
from agentpost.office.values.model import Caller

on_every_store = pytest.mark.stores("sqlite", "postgres", "http")


def record(desk, mail, *events):
    entries = tuple(Entry(claim=mail.claim, type=type, text=text) for type, text in events)
    desk.speaking_as(mail.recipient).call(writing.record_turn_events, entries)


def said(events):
    return [(event.type, event.text) for event in events]


@pytest.fixture
def mail(alice, bob):
    alice.send("bob", "Build it", kind="delegate")
    return bob.receive()[0]


@on_every_store
def test_a_watcher_gets_each_event_once_and_in_order(office, desk, mail):
    first = office.watch()
    assert first.events == ()
    record(desk, mail, ("start", "Build it"), ("text", "Hel"))
    record(desk, mail, ("text", "lo"))
    page = office.watch(after=first.cursor, limit=2)
    assert said(page.events) == [("start", "Build it"), ("text", "Hel")]
    page = office.watch("bob", after=page.cursor)
    assert said(page.events) == [("text", "lo")]
    assert office.watch(after=page.cursor).events == ()
    assert office.watch("alice").events == ()


@on_every_store
def test_an_event_ends_a_watchers_wait(office, desk, mail, monkeypatch):
    monkeypatch.setattr("agentpost.office.desk.local.LocalDesk.fallback", 600)
    cursor = office.watch().cursor
    threading.Timer(0.2, record, (desk, mail, ("text", "Now"))).start()
    assert said(office.watch(after=cursor, wait=50).events) == [("text", "Now")]


def test_asyncio_follows_and_reads_too(url, desk, mail):
    async def follow():
        async with agentpost.aio.connect(url) as office:
            return await office.watch("bob", wait=5), await office.tail(mail.id)

    record(desk, mail, ("text", "Hello"))
    page, kept = asyncio.run(follow())
    assert said(page.events) == said(kept) == [("text", "Hello")]


@on_every_store
def test_a_tail_keeps_the_start_and_the_end_of_a_long_turn(office, desk, mail):
    record(desk, mail, ("start", "Build it"))
    for n in range(30):
        record(desk, mail, ("text", f"{n:>1999}\n"))
    record(desk, mail, ("end", "It broke"))
    start, text, end = office.tail(mail.id)
    assert (start.text, end.text) == ("Build it", "It broke")
    assert text.text.endswith(" 29\n")
    assert model.TAIL - 2100 < len(text.text) <= model.TAIL + 2000


@on_every_store
def test_a_message_keeps_its_last_ten_turns(office, desk, bob, mail):
    for n in range(12):
        record(desk, mail, ("start", str(n)), ("end", ""))
        desk.speaking_as("bob").call(claims.give_back, (mail.claim,))
        (mail,) = bob.receive()
    assert [event.text for event in office.tail(mail.id)[::2]] == list(map(str, range(2, 12)))
    assert said(office.tail(agent="bob")) == [("start", "11"), ("end", "")]


@on_every_store
def test_a_request_shows_the_turns_on_the_answers_that_served_it(office, desk, bob, carol, mail):
    record(desk, mail, ("text", "I hand it on."))
    bob.send("carol", "A part", kind="delegate", cause=mail.claim)
    mail.defer()
    carol.receive()[0].reply("The part")
    record(desk, bob.receive()[0], ("text", "I put it together."))
    assert [event.text for event in office.tail(mail.id)] == ["I hand it on.", "I put it together."]


def test_an_agents_token_sees_only_its_own_turns_even_on_mail_that_it_sent(desk, mail):
    record(desk, mail, ("text", "A secret of bob's"))
    hers, his = (desk.acting_for(Caller(agent=name, operator=False)) for name in ("alice", "bob"))
    assert hers.call(reading.watch).events == hers.call(reading.tail, mail.id) == ()
    for operation in (reading.watch, reading.tail):
        with pytest.raises(agentpost.Refused):
            hers.call(operation, agent="bob")
    assert said(his.call(reading.watch).events) == [("text", "A secret of bob's")]


def test_nothing_is_stored_about_mail_that_the_caller_never_had(office, desk, mail):
    entry = Entry(claim=mail.claim, type="text", text="Forged")
    desk.speaking_as("alice").call(writing.record_turn_events, (entry,))
    assert office.watch().events == ()


@on_every_store
def test_a_tail_is_pruned_with_its_mail(office, desk, alice, mail, later):
    record(desk, mail, ("text", "Old"))
    mail.reply("Built.")
    alice.receive()[0].done()
    later(100)
    assert admin.prune(desk, 10).messages == 2
    record(desk, mail, ("end", "This comes too late"))
    assert office.watch().events == ()
