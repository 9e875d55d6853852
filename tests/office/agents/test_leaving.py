"""An agent that leaves: its history stays, and no mail is stranded."""

import pytest

import agentpost
from agentpost.office.agents import directory, tokens
from agentpost.office.mail import events

pytestmark = pytest.mark.stores("sqlite", "postgres", "http")


def test_it_is_gone_but_for_its_history_and_can_join_again(office, desk, alice):
    bob = office.join("bob", groups=["devs"])
    office.configure("operator", "bob")
    desk.call(tokens.create_token, "bob")
    sent = alice.send("bob", "Hello.")
    bob.receive()[0].done()

    office.leave("Bob")

    assert [agent.name for agent in office.agents()] == ["alice"]
    for act in (lambda: alice.send("bob", "?"), lambda: alice.send("@devs", "?"), bob.receive):
        with pytest.raises(agentpost.NotFound):
            act()
    assert all(each.revoked_at for each in desk.call(tokens.list_tokens) if each.agent == "bob")
    assert office.status(sent.id).status == "done"
    assert desk.call(events.log, agent="bob").events[-1].type == "left"
    office.join("bob")
    assert alice.send("bob", "Welcome back.").recipients == ("bob",)


def test_open_mail_is_refused_unless_it_is_cancelled(office, alice, bob, carol):
    owed = alice.send("bob", "Build it.", kind="delegate")
    asked = bob.send("carol", "Which version?", kind="query")
    shared = alice.send("bob,carol", "Either of you.", kind="delegate", any=True, priority="urgent")
    bob.receive()
    with pytest.raises(agentpost.Refused) as refused:
        office.leave("bob")
    assert (refused.value.code, refused.value.values["count"]) == ("open_mail", 3)

    office.leave("bob", cancel=True)

    assert [office.status(each.id).status for each in (owed, asked)] == ["cancelled"] * 2
    assert [mail.id for mail in carol.receive(limit=9)] == [shared.id]
    (notice,) = alice.peek()
    assert (notice.cause, "bob has left" in notice.body) == (owed.id, True)


def test_agents_that_are_asked_for_by_name_leave_out_the_retired_and_the_unknown(office, desk):
    for name in ("carol", "dave", "erin"):
        office.join(name, groups=[f"team-{name}"])
    office.leave("dave")

    found = desk.call(directory.agents_named, ("Carol", "dave", "nobody"))

    assert [(each.name, each.groups) for each in found] == [("carol", ("team-carol",))]
