"""The rules that end conversations, and the honest work that they must let through."""

import pytest

import agentpost
from agentpost.office.limits import pausing
from agentpost.office.mail import control, threads

pytestmark = pytest.mark.stores("sqlite", "postgres", "http")


@pytest.fixture
def operator(office):
    person = office.join("person")
    office.configure("operator", "person")
    return person


def notices(agent):
    return [mail.data["rule"] for mail in agent.peek(limit=1000) if mail.sender == "postmaster"]


def play(agents, react, most=1500):
    """Let each agent react to its mail until there is none. Returns how much was delivered."""
    delivered = 0
    while batch := [(agent, mail) for agent in agents for mail in agent.receive(limit=50)]:
        for agent, mail in batch:
            with mail:
                delivered += mail.sender != "postmaster"
                react(agent, mail)
        assert delivered < most
    return delivered


@pytest.mark.parametrize(
    ("kind", "expects", "answer_expects"),
    [
        ("notify", False, False),
        ("query", True, False),
        ("delegate", True, False),
        ("collaborate", True, True),
    ],
)
def test_the_kind_decides_whether_an_answer_is_expected(alice, bob, kind, expects, answer_expects):
    alice.send("bob", "hello", kind=kind)
    (mail,) = bob.receive()

    assert (mail.expects_reply, mail.reply("hi").expects_reply) == (expects, answer_expects)


@pytest.mark.parametrize(
    "marker",
    [
        "REPLY_SKIP",
        " NO_REPLY\r\n",
        "\n[END]\n",
        "[FROM:AGENT:bob]\n[TASK_STATUS:ACK_RECEIVED]\n---",
        "[TASK_STATUS:COMPLETED]\r\n[TASK_RESULT:已交付]",
        "[TURN:2/5]\n---\n[END]",
    ],
)
def test_a_silent_reply_is_recorded_and_reaches_no_inbox(office, alice, bob, marker):
    sent = alice.send("bob", "hello", kind="collaborate")

    bob.receive()[0].reply(marker)

    thread = office.thread(sent.id)
    assert [m.purpose for m in thread.messages] == ["message", "silence"]
    assert thread.closed == ("[END]" in marker)
    assert (office.status(sent.id).status, alice.receive()) == ("done", [])


def test_a_forwarded_marker_reaches_no_inbox(alice, bob):
    assert alice.send("bob", " NO_REPLY ").purpose == "silence"
    assert bob.receive() == []


@pytest.mark.parametrize(
    "body",
    [
        "OK",
        "收到",
        "Say [END] to stop.",
        "no_reply",
        "[TASK_STATUS:COMPLETED]\n---\n42",
        "[1]",
        "[TASK_STATUS:COMPLETED]\n[TASK_RESULT:FAILED]",
    ],
)
def test_prose_is_never_taken_for_silence(alice, bob, body):
    alice.send("bob", "hello", kind="query")
    bob.receive()[0].reply(body)

    assert [mail.body for mail in alice.receive()] == [body]


def test_two_who_always_reply_stop_at_the_turn_limit_until_released(office, alice, bob, operator):
    turns = []

    def thank(agent, mail):
        if mail.sender != "postmaster":
            turns.append(mail.turn)
        mail.reply(f"thanks for {mail.id}")

    alice.send("bob", "thanks", kind="collaborate")
    play([alice, bob], thank)

    assert turns == [1, 1, 2, 2, 3, 3, 4, 4, 5, 5]
    assert notices(operator) == ["max_turns"]
    (held,) = office.held()
    assert office.status(held.message.id).status == "held"
    office.release(held.message.id)
    assert play([alice, bob], thank) == 10
    assert notices(operator) == ["max_turns"] * 2


def test_a_thread_may_set_its_own_limit_beyond_the_depth_of_a_chain(alice, bob):
    alice.send("bob", "go", kind="collaborate", max_turns=30)

    assert play([alice, bob], lambda _, mail: mail.reply(mail.id)) == 60


def test_an_agent_that_replies_to_itself_stops_too(alice):
    alice.send("alice", "hm", kind="collaborate")

    assert play([alice], lambda _, mail: mail.reply(mail.id)) == 10


def test_speaking_twenty_times_in_a_row_uses_one_turn(office, alice, bob):
    first = alice.send("bob", "0", kind="collaborate", max_turns=1)
    for number in range(20):
        alice.send("bob", "and more", thread=first.id, data={"part": number})

    assert [mail.turn for mail in bob.receive(limit=99)] == [1] * 21


def test_turns_are_counted_for_each_pair(office, alice, bob, carol):
    alice.send("bob,carol", "views?", kind="collaborate", max_turns=1)

    for agent in (bob, carol):
        assert not agent.receive()[0].reply(f"{agent.name}'s view", to_all=True).held

    assert [mail.body for mail in alice.peek()] == ["bob's view", "carol's view"]
    assert [mail.body for mail in carol.peek()] == ["bob's view"]


def test_a_closed_thread_holds_all_but_owed_answers_until_reopened(desk, office, alice, bob):
    question = alice.send("bob", "green?", kind="query")
    office.close_thread(question.id, "settled elsewhere")
    (mail,) = bob.receive()

    assert mail.thread_closed and not mail.reply("yes").held
    assert alice.send("bob", "one more", thread=question.id).held
    assert office.thread(question.id).reason == "settled elsewhere"
    desk.call(threads.reopen_thread, question.id, 2)
    assert not alice.send("bob", "one more", thread=question.id).held
    assert office.thread(question.id).max_turns == 7


def test_a_ring_of_fresh_threads_stops_at_the_chains_depth(office, alice, bob, carol, operator):
    following = {"alice": "bob", "bob": "carol", "carol": "alice"}

    def forward(agent, mail):  # Notices too: they must start no new budget.
        agent.send(following[agent.name], f"about {mail.id}")

    alice.send("bob", "start")

    assert play([alice, bob, carol], forward) == 50
    assert notices(operator) == ["chain_depth"]
    office.release(office.held()[0].message.id)
    assert play([alice, bob, carol], forward) == 50


def test_what_is_sent_just_after_done_still_has_its_cause(desk, alice, bob, later):
    first = alice.send("bob", "one")
    bob.receive()[0].done()
    second = bob.send("alice", "two")
    unrelated = bob.send("alice", "three", new_chain=True)
    later(61)

    assert [m.id for m in desk.call(threads.trace, second.id)] == [first.id, second.id]
    assert unrelated.cause is bob.send("alice", "four").cause is None


def test_echoes_that_multiply_are_stopped(office, operator):
    office.configure("echo_messages", 20)
    office.configure("echo_depth", 3)
    nine = [office.join(f"n{number}") for number in range(9)]

    def forward(agent, mail):
        for step in (1, 2):
            agent.send(f"n{(int(agent.name[1]) + step) % 9}", f"status {mail.id}")

    nine[0].send("n1", "status")

    assert play(nine, forward) == 1 + 2 + 4 + 20
    assert notices(operator) == ["echo_messages"]


def test_task_after_task_goes_no_deeper_but_the_chain_has_an_end(office, alice, bob, operator):
    office.configure("chain_depth", 3)
    office.configure("chain_messages", 41)

    def work(agent, mail):
        if mail.expects_reply:
            mail.reply("OK")
        elif mail.sender == "bob":
            agent.send("bob", f"next after {mail.id}", kind="delegate")

    alice.send("bob", "first", kind="delegate")

    assert play([alice, bob], work) == 42  # The last answer was asked for, so it is not held.
    assert notices(operator) == ["chain_messages"]


def test_the_third_repeat_in_a_chain_and_a_minute_is_held(alice, bob, carol, later):
    alice.send("bob", "go")
    bob.receive(lease="1h")

    assert [bob.send("alice", "ping").held for _ in range(4)] == [False, False, True, True]
    assert notices(bob) == ["repeats"]
    assert not bob.send("carol", "ping").held
    assert not bob.send("alice", "ping", data={"n": 1}).held
    later(61)
    assert not bob.send("alice", "ping").held


def test_the_same_line_with_no_cause_is_never_a_repeat(alice, bob):
    assert not any(alice.send("bob", "disk is fine").held for _ in range(10))


def test_an_agent_that_fails_everything_is_paused_probed_and_loses_nothing(
    office, alice, bob, operator, later
):
    sent = alice.send_many([("bob", str(number)) for number in range(5)])
    for _ in range(3):
        bob.receive()[0].fail("no key")

    assert bob.receive() == []
    assert notices(operator) == notices(alice) == ["breaker"]
    with pytest.raises(agentpost.Unanswered) as refused:
        alice.ask("bob", "there?", timeout="1h")
    assert refused.value.code == "breaker_open"
    for _ in range(20):
        later(301)
        (probe,) = bob.receive(limit=9)
        assert bob.receive() == []
        probe.fail("no key")
    later(301)
    bob.receive()[0].done()
    bob.done(bob.receive(limit=9))
    assert {office.status(each.id).status for each in sent} == {"done"}
    assert notices(operator) == ["breaker"]


def test_one_poison_message_does_not_open_the_breaker(office, alice, bob, later):
    alice.send("bob", "poison")
    for _ in range(3):
        bob.receive()[0].fail()
        later(10)

    alice.send("bob", "fine")

    assert [mail.body for mail in bob.receive()] == ["fine"]


def test_a_person_can_close_the_breaker(desk, alice, bob):
    alice.send_many([("bob", str(number)) for number in range(4)])
    for mail in bob.receive(limit=3):
        mail.fail()

    desk.call(pausing.resume, ("bob",))

    assert bob.receive()


def test_a_muted_agent_or_thread_is_held_and_told_once(desk, office, alice, bob):
    thread = bob.send("alice", "hello").id
    desk.call(control.mute_agent, "alice")
    desk.call(control.mute_thread, thread)

    assert alice.send("bob", "one").held and alice.send("bob", "two").held
    assert bob.send("alice", "three", thread=thread).held
    assert notices(alice) == notices(bob) == ["muted"]
    with pytest.raises(agentpost.Unanswered) as ended:
        alice.ask("bob", "there?", timeout="1h")
    assert ended.value.code == "held"
    desk.call(control.mute_agent, "alice", False)
    assert not alice.send("bob", "four").held


def test_the_allow_list_refuses_others_but_lets_answers_through(office, alice, bob, carol):
    office.join("bob", groups=["team"])
    office.configure("allow", "ALICE:@team, carol:*")

    alice.send("bob", "green?", kind="query")
    carol.send("alice", "hello")
    bob.receive()[0].reply("yes")
    for sender, to in ((bob, "alice"), (alice, "bob,carol")):
        with pytest.raises(agentpost.Refused) as refused:
            sender.send(to, "psst")
        assert refused.value.code == "not_allowed"
    assert bob.peek() == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("turns", "3"),
        ("max_turns", "0"),
        ("max_turns", "many"),
        ("lease", "0"),
        ("max_body", "lots"),
        ("operator", "nobody"),
        ("allow", "alice"),
        ("allow", "alice:nobody"),
    ],
)
def test_a_bad_setting_is_refused(office, alice, name, value):
    with pytest.raises((agentpost.Invalid, agentpost.NotFound)):
        office.configure(name, value)


def test_the_allow_list_lets_anyone_answer_with_silence(office, alice, bob):
    office.configure("allow", "alice:bob")
    sent = alice.send("bob", "for your information")
    (mail,) = bob.receive()

    with pytest.raises(agentpost.Refused):
        mail.reply("thanks")
    mail.reply("NO_REPLY")

    assert (office.status(sent.id).status, alice.peek()) == ("done", [])


def test_the_first_message_of_a_chain_counts_as_a_repeat(alice):
    alice.send("alice", "ping")
    alice.receive()

    assert [alice.send("alice", "ping").held for _ in range(2)] == [False, True]
