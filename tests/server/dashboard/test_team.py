"""The team's page: roles and rights, pausing, and pins."""

import os
import re

import pytest

from agentpost.extensions.terminals import addresses
from agentpost.office.agents import pins, presence, profiles, tokens
from agentpost.office.limits import pausing
from tests.server.dashboard.reading import do, text_of

pytestmark = [pytest.mark.slow, pytest.mark.stores("sqlite", "postgres")]


@pytest.fixture
def me(office):
    return office.join("me")


def connect(desk, name, **rights):
    role = profiles.Role(agent=name, **rights)
    desk.speaking_as(name).call(profiles.set_profile, "claude", "sonnet", "/srv/shop", role)


def paused(office):
    return [agent.name for agent in office.agents() if agent.paused_since]


def test_each_agent_has_its_host_model_rights_and_instructions(person, visitor, desk, alice, bob):
    words = "Write the <b>test</b> first."
    connect(desk, "alice", instructions=words, may_edit=True, may_run=("git add", "pytest"))
    connect(desk, "bob", mail_tools_only=True)

    shown = text_of(person.get("agents"))

    assert "claude · sonnet · /srv/shop" in shown and words in shown
    assert re.search("alice .*May edit files May run git add pytest .*bob .*only the mail", shown)
    own = visitor(desk.call(tokens.create_token, "bob").secret).get("agents")
    assert "only the mail" in own.text
    assert not re.search("git add|Write the|do/pause|do/pin", own.text)


def test_an_agent_with_no_listed_command_is_not_said_to_run_none_at_all(person, desk, alice):
    connect(desk, "alice", may_run=())
    assert "May run no command that changes anything" in text_of(person.get("agents"))


def test_a_terminal_is_listed_with_its_folder_while_it_is_open(person, desk, alice):
    handle = addresses.Handle(machine=presence.this_machine(), key="one")
    opening = addresses.Opening(
        handle=handle, pid=os.getpid(), host="codex", folder="/srv/shop", project="", stem="cx-shop"
    )
    name = desk.call(addresses.open_terminal, opening).address
    assert re.search(f"{name} .*codex .*/srv/shop Terminal ?Open", text_of(person.get("agents")))

    desk.speaking_as(name).call(addresses.close_terminal, handle)

    assert name not in person.get("agents").text


def test_a_link_to_an_agent_opens_the_page_of_a_large_team_that_has_it(person, office, desk):
    for number in range(60):
        office.join(f"a{number:02}")
    connect(desk, "a55", instructions="Be brief. " * 50 + "The end.")
    pages = [person.get(path).text for path in ("agents", "agents?skip=50", "agents?at=a55")]
    assert [page.count('class="member"') for page in pages] == [50, 10, 10]
    assert ["The end." in page for page in pages] == [False, False, True]


def test_pausing_all_says_beforehand_how_many_turns_it_stops(person, office, me, alice, bob, carol):
    me.send_many([("alice", "One"), ("alice", "Two"), ("bob", "Three")], kind="delegate")
    turns = alice.receive(limit=2)

    assert "pauses 3 agents" in (asked := do(person, "pause", all=1)["ask"])
    assert "2 turns under way go on" in asked
    assert "It stops 2 turns under way" in do(person, "pause", all=1, now=1)["ask"]
    assert paused(office) == []

    done = do(person, "pause", all=1, confirmed=1)

    assert done["say"].startswith("Paused alice, bob, carol. Mail is kept. 2 turns under way go on")
    assert paused(office) == ["alice", "bob", "carol"] and bob.receive() == []
    assert not alice._desk.call(pausing.must_stop, turns[0].claim).reason

    done = do(person, "pause", confirmed=1, **done["offer"]["fields"])

    assert done["say"] == "2 turns are being stopped."
    assert {alice._desk.call(pausing.must_stop, turn.claim).reason for turn in turns} == {"paused"}
    assert do(person, "resume", all=1)["say"] == (
        "Resumed alice, bob, carol. 1 message was waiting. No one is listening as bob, so it waits."
    )
    assert "Nothing was changed" in do(person, "resume", all=1)["say"]


def test_one_agent_is_paused_at_once_and_twice_is_harmless(person, office, me, alice, bob):
    assert do(person, "pause", agent="bob")["say"] == "Paused bob. Mail is kept."
    assert do(person, "pause", agent="bob")["say"] == "There was nothing to pause or stop."
    assert paused(office) == ["bob"] and "bob Paused" in text_of(person.get("agents"))
    assert person.post("do/pause", data={"agent": "me"}).status_code == 409


def test_a_rule_is_pinned_once_and_can_be_pinned_again_after_unpinning(person, desk, me, bob):
    for _ in range(2):
        assert "Pinned for bob" in do(person, "pin", body="No <i>force</i> push", to="BOB")["say"]
    (pin,) = desk.call(pins.pins)
    assert "No <i>force</i> push For bob · me" in text_of(person.get("agents"))

    undo = do(person, "unpin", id=pin.id)["offer"]

    assert "Nothing was changed" in do(person, "unpin", id=pin.id)["say"]
    assert desk.call(pins.pins) == ()
    do(person, "pin", **undo["fields"])
    assert [(each.text, each.to) for each in desk.call(pins.pins)] == [(pin.text, ("bob",))]


def test_a_bad_pin_is_refused_in_the_pages_language(person, desk, me, bob):
    person.headers["Accept-Language"] = "zh-CN"
    for form, why in [
        ({"body": " \r\n"}, "请先写点内容"),
        ({"body": "长" * 1001}, "超过了 1,000 个字符"),
        ({"body": "Rule", "to": "bbo"}, "没有名为 bbo"),
    ]:
        assert why in person.post("do/pin", data=form).json()["error"]["message"]
    assert desk.call(pins.pins) == ()
