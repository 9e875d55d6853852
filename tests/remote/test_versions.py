"""A client and a server of different releases work together, or say which of them to update."""

import json
import pathlib
from types import SimpleNamespace

import httpx
import pytest

import agentpost
from agentpost.office.engine.operation import OPERATIONS
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import sending
from agentpost.office.values.model import Draft, File, Sent
from agentpost.remote import versions, wire
from agentpost.server import responses
from agentpost.server.api import catalogue
from agentpost.value import replace
from tests.remote.shapes import shapes

pytestmark = pytest.mark.stores("http")


class NewerFile(File):
    secret: bool = False


class NewerDraft(Draft):
    allowance: int | None = None


class NewerSent(Sent):
    audited: bool = False


class IncompatibleSent(Sent):
    audited: bool


@pytest.fixture
def variant(monkeypatch):
    """Makes a function another release's operation, as one side alone knows it."""

    def make(function, name="send"):
        monkeypatch.setitem(OPERATIONS, function, replace(OPERATIONS[sending.send], name=name))
        return function

    return make


@pytest.fixture
def newer_server(monkeypatch, variant, alice, bob):
    """Its `send` returns a field and a purpose that today's client does not know."""

    def send(tx: Transaction, draft: Draft) -> Sent:
        return NewerSent(**vars(sending.send(tx, draft)) | {"purpose": "correction"}, audited=True)

    monkeypatch.setitem(catalogue.reachable(), "send", variant(send))
    monkeypatch.setattr(responses, "versions", SimpleNamespace(CURRENT=versions.CURRENT + 1))


def test_a_newer_client_works_while_it_uses_nothing_new(variant, alice, bob):
    @variant
    def send(tx: Transaction, draft: Draft) -> NewerSent: ...

    def send_many(
        tx: Transaction, drafts: tuple[Draft, ...], any: bool = False
    ) -> tuple[Sent, ...]:
        pass

    draft = NewerDraft(to=("bob",), body="Hello.", files=(NewerFile(name="a", content=b"1"),))
    sent = alice._desk.call(send, draft)
    assert (sent.body, sent.audited) == ("Hello.", False)
    alice._desk.call(variant(send_many, "send_many"), (draft,), any=False)
    assert [mail.attachments[0].name for mail in bob.peek()] == ["a", "a"]


def test_a_newer_client_that_uses_something_new_is_told_to_update_the_server(
    variant, monkeypatch, alice, bob
):
    def send_many(
        tx: Transaction, drafts: tuple[Draft, ...], any: bool = False
    ) -> tuple[Sent, ...]:
        pass

    def postpone(tx: Transaction, claim: str) -> None: ...

    choice = versions.NewChoice(versions.CURRENT + 1, "kind", "poll", "query")
    monkeypatch.setattr(versions, "NEW_CHOICES", (choice,))
    draft = NewerDraft(to=("bob",), body="Hello.")
    secret = NewerFile(name="a", content=b"1", secret=True)
    for named, *call in [
        ("'allowance'", sending.send, replace(draft, allowance=0)),
        ("'allowance'", sending.send_many, (draft, replace(draft, allowance=9))),
        ("'secret'", sending.send, replace(draft, files=(secret,))),
        ("'poll'", sending.send, replace(draft, kind="poll")),
        ("'any'", variant(send_many, "send_many"), (draft,), True),
        ("'postpone'", variant(postpone, "postpone"), "claim"),
    ]:
        with pytest.raises(agentpost.Unavailable, match="Update the server") as refused:
            alice._desk.call(*call)
        assert refused.value.code == "older_server" and named in refused.value.message
    assert bob.peek() == []


def test_a_callers_own_mistake_is_not_put_down_to_the_servers_age(url, alice, bob):
    with pytest.raises(agentpost.Invalid, match="There is no kind 'poll'"):
        alice._desk.call(sending.send, Draft(to=("bob",), body="Hello.", kind="poll"))
    with pytest.raises(agentpost.Invalid, match="new_chain"):
        alice._desk.call(sending.send, Draft(to=("bob",), body="Hello.", new_chain=0))
    with agentpost.connect(f"{url}/v1") as astray, pytest.raises(agentpost.NotFound):
        astray.agents()


def test_an_older_client_skips_new_fields_and_is_shown_stand_ins(
    newer_server, monkeypatch, url, alice
):
    choices = (
        versions.NewChoice(versions.CURRENT + 1, "purpose", "correction", "progress"),
        versions.NewChoice(versions.CURRENT, "purpose", "progress", "message"),
    )
    monkeypatch.setattr(versions, "NEW_CHOICES", choices)
    sent = alice.send("bob", "correction", data={"purpose": "correction"})
    assert (sent.purpose, sent.body, sent.data["purpose"]) == ("progress", *["correction"] * 2)

    def purpose(version):
        headers = {k: v for k, v in alice._desk._headers().items() if k != wire.VERSION} | version
        with httpx.Client(headers=headers, trust_env=False, verify=False) as client:
            response = client.post(f"{url}/internal/send", json={"to": "bob", "body": "Hello."})
        return response.json()["purpose"]

    assert purpose({}) == purpose({wire.VERSION: "nonsense"}) == "message"
    assert purpose({wire.VERSION: str(versions.CURRENT + 1)}) == "correction"


def test_a_result_that_is_too_new_says_that_it_was_done_and_to_update_here(
    newer_server, alice, bob
):
    with pytest.raises(agentpost.Unavailable, match=r"carried out.*on this machine") as failed:
        alice.send("bob", "Hello.")
    assert failed.value.code == "newer_server" and len(bob.peek()) == 1


def test_a_result_that_is_too_old_says_that_it_was_done_and_to_update_there(variant, alice, bob):
    @variant
    def send(tx: Transaction, draft: Draft) -> IncompatibleSent: ...

    with pytest.raises(agentpost.Unavailable, match=r"carried out.*Update the server"):
        alice._desk.call(send, Draft(to=("bob",), body="Hello."))
    assert len(bob.peek()) == 1


def test_an_errors_values_reach_the_client(alice):
    with pytest.raises(agentpost.NotFound) as refused:
        alice.send("bbo", "Hello.")
    assert refused.value.values == {"name": "bbo"}


def test_what_was_released_has_changed_only_in_ways_that_the_other_side_can_bear():
    pinned = json.loads(pathlib.Path(__file__).with_name("shapes.json").read_text())
    today = shapes()
    new_choices = {(each.field, each.choice) for each in versions.NEW_CHOICES}
    for place, was in pinned.items():
        assert place in today, f"Released clients use {place}."
        now, field = today[place], place.rpartition(".")[2]
        if isinstance(was, list):
            added = {(field, choice) for choice in now if choice not in was}
            assert added <= new_choices, f"List the new choices of {place} in NEW_CHOICES."
            assert set(was) <= set(now), f"The other side may still send all choices of {place}."
            continue
        assert all(now[name] for name in now.keys() - was), f"New fields of {place} need defaults."
        assert was.keys() <= now.keys(), f"Released clients use every field of {place}."
        if ".request" in place:
            changed = [name for name, default in was.items() if default not in ("", now[name])]
            assert not changed, f"Defaults are not sent, so those of {place} cannot change."
