"""Several agents speak in turn, and one gives the result."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import agentpost
from agentpost.office.mail import claims, control
from agentpost.office.turns import deferring

pytestmark = pytest.mark.stores("sqlite", "postgres", "http")


@pytest.fixture
def team(office):
    return {name: office.join(name) for name in ("lead", "dev", "qa")}


def turn(team):
    """The one turn that is due."""
    ((name, mail),) = [(name, mail) for name, agent in team.items() for mail in agent.receive()]
    return name, mail


def play(team, *speeches):
    """Who spoke, with what each was shown."""
    shown = []
    for speech in speeches:
        name, mail = turn(team)
        shown.append((name, mail.body))
        mail.reply(speech)
    return shown


def speakers(shown):
    return " ".join(name for name, _ in shown)


def is_quiet(office):
    return not any(
        each.in_progress or each.unread for each in office.agents() if each.name != "alice"
    )


def test_three_speak_twice_and_the_seventh_turn_gives_the_one_result(office, alice, team):
    sent = alice.send("lead,dev,qa", "Tabs or spaces?", discuss=True, deadline="1h")

    shown = play(team, "L1", "D1", "Q1", "L2", "D2", "Q2")
    assert (alice.peek(), office.status(sent.id).status) == ([], "pending")
    shown += play(team, "Spaces.")

    assert speakers(shown) == "lead dev qa lead dev qa lead"
    heard = [[s for s in ("L1", "D1", "Q1", "L2", "D2", "Q2") if f'"{s}"' in b] for _, b in shown]
    assert [" ".join(each) for each in heard] == [
        "",
        "L1",
        "L1 D1",
        "D1 Q1",
        "Q1 L2",
        "L2 D2",
        "D2 Q2",
    ]
    assert all("Tabs or spaces?" in body for _, body in shown)
    assert [(m.body, m.purpose, m.reply_to) for m in alice.peek()] == [
        ("Spaces.", "answer", sent.id)
    ]
    assert (office.status(sent.id).status, alice.tasks(), is_quiet(office)) == ("replied", [], True)


def test_a_round_of_silence_ends_it(alice, team):
    alice.send("qa,dev", "Anything?", discuss=True, rounds=5)

    shown = play(team, "REPLY_SKIP", "One thing.", "REPLY_SKIP", "REPLY_SKIP", "One thing.")

    assert speakers(shown) == "qa dev qa dev qa"
    assert [mail.body for mail in alice.peek()] == ["One thing."]


@pytest.mark.parametrize("way", ["dies", "bad result", "leaves", "is let off"])
@pytest.mark.parametrize("who", ["lead", "dev"])
def test_the_others_go_on_without_a_speaker_who(office, desk, alice, team, who, way):
    office.configure("attempts", 1)
    office.configure("operator", "alice")
    sent = alice.send("lead,dev,qa", "Well?", discuss=True)
    play(team, *["L1"] * (who == "dev"))
    _, mail = turn(team)

    {
        "dies": mail.fail,
        "bad result": lambda: mail.reply("I cannot.", failed=True),
        "leaves": lambda: office.leave(who, cancel=True),
        "is let off": lambda: desk.call(control.cancel, sent.id, who),
    }[way]()
    del team[who]
    shown = play(team, *["Words."] * (4 if who == "dev" else 5))

    assert speakers(shown) == {"lead": "dev qa dev qa dev", "dev": "qa lead qa lead"}[who]
    assert [m.body for m in alice.peek()] == [f"Words.\n\n[postmaster] Not heard: {who}."]
    assert (office.dead(), is_quiet(office)) == ([], True)


def test_the_next_gives_the_result_if_the_first_dies_at_that(office, alice, team):
    office.configure("attempts", 1)
    alice.send("lead,dev", "Well?", discuss=True, rounds=1)
    play(team, "L1", "D1")

    turn(team)[1].fail()

    assert speakers(play(team, "Agreed.")) == "dev"
    assert [m.body for m in alice.peek()] == [
        "Agreed.\n\n[postmaster] Not heard: lead (after round 1)."
    ]


def test_the_sender_is_told_once_if_all_fail(office, alice, team):
    office.configure("attempts", 1)
    alice.send("lead,dev", "Well?", discuss=True)

    turn(team)[1].fail()
    turn(team)[1].fail()

    assert [(m.data["notice"], m.data["code"]) for m in alice.peek()] == [
        ("no_result", "no_speaker")
    ]
    assert is_quiet(office)


def test_cancelling_it_stops_the_turn_under_way(office, alice, team):
    sent = alice.send("lead,dev", "Well?", discuss=True)
    play(team, "L1")
    _, mail = turn(team)

    alice._desk.call(control.cancel, sent.id)

    with pytest.raises(agentpost.StaleClaim):
        mail.reply("D1")
    assert (alice.peek(), is_quiet(office)) == ([], True)


def test_only_a_models_closing_turn_needs_an_ending_and_a_manager_waits_for_it(alice, bob, team):
    bob.send("alice", "Decide.", kind="delegate")
    (task,) = alice.receive()
    alice.send("lead,dev", "Well?", discuss=True, rounds=1)
    task.defer()

    found = []
    for ending in ("question", "unconfirmed", "done"):
        name, mail = turn(team)
        where = team[name]._desk.call(deferring.briefing, mail.claim).destination
        team[name]._desk.call(deferring.conclude, mail.claim, ending, by_model=True, ending=ending)
        found.append((where.use, where.needs_ending))

    assert found == [("turn", False), ("turn", False), ("result", True)]
    assert [(mail.body, mail.serves) for mail in alice.receive(limit=9)] == [("done", task.claim)]


@pytest.mark.parametrize(
    ("to", "options"),
    [
        ("lead", {}),
        ("lead,dev", {"rounds": 0}),
        ("lead,dev", {"rounds": 11}),
        ("lead,dev", {"any": True}),
        ("lead,dev", {"delay": 5}),
        ("lead,dev", {"kind": "query"}),
        ("lead,dev", {"discuss": False, "rounds": 2}),
    ],
)
def test_what_makes_no_discussion_is_refused(office, alice, team, to, options):
    with pytest.raises(agentpost.Invalid):
        alice.send(to, "Well?", **{"discuss": True} | options)
    assert is_quiet(office)


def test_those_who_spoke_have_taken_part_and_are_not_shown_as_cancelled(office, alice, team):
    sent = alice.send("lead,dev,qa", "Well?", discuss=True, rounds=1)
    play(team, "L1", "D1")
    turn(team)[1].reply("I cannot.", failed=True)
    play(team, "Agreed.")

    found = office.status(sent.id)
    assert found.status == "replied"
    assert {each.recipient: (each.status, each.code) for each in found.deliveries} == {
        "lead": ("replied", "answered"),
        "dev": ("done", "took_part"),
        "qa": ("cancelled", "not_heard"),
    }
    assert office.thread(sent.id).standing == "turn 4 of a discussion"


def test_an_ask_waits_for_the_one_result_of_a_discussion(alice, team):
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(alice.ask, "lead,dev", "Tabs?", discuss=True, rounds=1, timeout=60)
        for name, speech in ("lead", "L1"), ("dev", "D1"), ("lead", "Spaces."):
            team[name].receive(wait=60)[0].reply(speech)

    assert (asked.result().sender, asked.result().body) == ("lead", "Spaces.")
    assert alice.peek() == []


def test_a_discussion_goes_on_after_its_ask_has_timed_out(alice, team):
    with pytest.raises(agentpost.Timeout, match="the discussion is still going on"):
        alice.ask("lead,dev", "Tabs?", discuss=True, rounds=1, timeout=0.01)

    play(team, "L1", "D1", "Spaces.")
    assert [mail.body for mail in alice.peek()] == ["Spaces."]


def meets_a_limit(office, mail):
    office._desk.speaking_as(mail.recipient).call(claims.fail, mail.claim, "Limit.", True, 3600)


def test_a_speaker_at_its_cap_is_passed_over_and_the_result_says_so(office, alice, team):
    office.configure("daily_turns", 0, agent="lead")
    alice.send("lead,dev,qa", "Tabs or spaces?", discuss=True, rounds=1)
    assert speakers(play(team, "D1", "Q1", "Spaces.")) == "dev qa dev"
    assert alice.receive()[0].body == "Spaces.\n\n[postmaster] Not heard: lead."


def test_a_speaker_that_goes_down_for_long_is_passed_over(office, alice, team, later):
    alice.send("lead,dev,qa", "Tabs or spaces?", discuss=True, rounds=1)
    play(team, "L1")
    meets_a_limit(office, turn(team)[1])
    later(61)
    assert speakers(play(team, "Q1", "Spaces.")) == "qa lead"
    assert alice.receive()[0].body.endswith("Not heard: dev.")


def test_a_limit_that_stops_every_speaker_is_waited_out(office, alice, team, later):
    for name in team:
        office.configure("daily_turns", 0, agent=name)
    alice.send("lead,dev,qa", "Tabs or spaces?", discuss=True, rounds=1)
    later(7200)
    assert alice.peek() == []
    for name in team:
        office.configure("daily_turns", None, agent=name)
    assert speakers(play(team, "L1", "D1", "Q1", "Spaces.")) == "lead dev qa lead"


def test_a_paused_speaker_is_waited_for(office, alice, team, later):
    office.pause("dev")
    sent = alice.send("lead,dev,qa", "Tabs or spaces?", discuss=True, rounds=1)
    assert any("dev is paused" in warning for warning in sent.warnings)
    play(team, "L1")
    later(7200)
    assert alice.peek() == team["qa"].peek() == []
    office.resume("dev")
    assert speakers(play(team, "D1", "Q1", "Spaces.")) == "dev qa lead"
