"""Work under the write lock grows no faster than the job, and has a stated limit."""

import pytest

import agentpost
from agentpost.office.mail import control, sending, threads
from agentpost.office.turns import wake_policy
from agentpost.office.values.model import Draft
from tests.office.effort import crowd, effort_of


def follow_up(office, boss, names):
    question = boss.send("@all", "Ready?", kind="query")
    for name in names:
        office.agent(name).receive()[0].reply("Yes.")
    return lambda: boss.send("@all", "Go.", thread=question.id)


def send_under_an_allow_list(office, boss, names):
    office.configure("allow", "boss:@all")
    return lambda: boss.send("@all", "Hello.")


def repeat_as_a_model(office, boss, names):
    def send():
        office._desk.speaking_as("boss").call(
            sending.send, Draft(to=("@all",), body="Hello.", by_model=True)
        )

    send(), send()
    return send


def fail_for_any(office, boss, names):
    boss.send("@all", "Do it.", kind="delegate", any=True)
    return office.agent(names[0]).receive()[0].fail


def cancel_what_other_mail_follows(office, boss, names):
    task = boss.send("@all", "Do it.", kind="delegate")
    boss.send(names[0], "Then this.", after=[task.id])
    office.agent(names[1]).receive()[0].reply("Done.")
    return lambda: office._desk.call(control.cancel, task.id)


@pytest.mark.parametrize(
    "prepare",
    [
        follow_up,
        send_under_an_allow_list,
        repeat_as_a_model,
        fail_for_any,
        cancel_what_other_mail_follows,
    ],
)
def test_five_times_the_group_is_about_five_times_the_work(new_url, prepare):
    def effort(size):
        with agentpost.connect(new_url()) as office:
            return effort_of(office, prepare(office, office.join("boss"), crowd(office, size)))

    assert effort(100) < 6 * effort(20)


def test_a_group_that_is_named_again_and_again_is_looked_up_once(office, alice):
    crowd(office, 20)
    once = effort_of(office, lambda: alice.send("@all", "Hello."))

    assert effort_of(office, lambda: alice.send("@all,@ALL,@All," * 3000, "Hi.")) < 2 * once


@pytest.mark.parametrize("to", ["@all," * 100_000, ["@all"] * 100_000, "x" * 2**21], ids=len)
def test_too_many_addresses_are_refused_before_any_is_looked_up(office, alice, to):
    crowd(office, 3)

    def send():
        with pytest.raises(agentpost.Invalid, match=r"20,?000"):
            alice.send(to, "Hello.")

    assert effort_of(office, send) < effort_of(office, lambda: alice.send("@all", "Hello."))


def test_the_senders_who_may_wake_an_agent_are_bounded_too(desk, alice):
    alice.send("alice", "Hello.")

    with pytest.raises(agentpost.Invalid):
        desk.speaking_as("alice").call(wake_policy.arrivals, ("@all",) * 100_000)


def test_a_batch_has_one_limit_for_all_its_recipients(office, alice, monkeypatch):
    monkeypatch.setattr("agentpost.office.values.validation.MOST_RECIPIENTS", 10)
    first, *_ = crowd(office, 5)

    with pytest.raises(agentpost.Invalid) as refused:
        alice.send_many([("@all", "Hello.")] * 3)

    assert (refused.value.code, office.agent(first).peek()) == ("too_large", [])
    assert len(alice.send_many([("@all", "Hello.")] * 2)) == 2


@pytest.mark.stores("sqlite", "postgres")
def test_a_follow_up_to_a_group_counts_each_pairs_own_turns(office, alice, bob, carol):
    first = alice.send("bob,carol", "One.")
    bob.receive()[0].reply("Two.")
    alice.receive()[0].reply("Three.")
    bob.receive()[0].reply("Four.")
    carol.receive()[0].done()
    dave = office.join("dave")

    alice.send("bob,carol,dave", "To all.", thread=first.id)

    assert [each.receive()[0].turn for each in (bob, carol, dave)] == [3, 1, 1]


def test_a_transcript_of_five_times_the_length_is_about_five_times_the_work(new_url):
    def effort(length):
        with agentpost.connect(new_url()) as office:
            me = office.join("me")
            id = me.send("me", "First.").id
            office._desk.speaking_as("me").call(
                sending.send_many, (Draft(to=("me",), body="More.", thread=id),) * length
            )

            def read():
                page = office.thread(id, limit=10)
                while page.more:
                    page = office._desk.call(threads.thread_page, id, page.messages[-1].id, 10)

            return effort_of(office, read)

    assert effort(500) < 6 * effort(100)


def send_while_deferring(office, boss):
    office.join("owner").send("boss", "Ship it.", kind="delegate")
    (task,) = boss.receive()
    boss.send("owner", "Which version?", kind="query", cause=task.claim)
    task.defer()
    return lambda: office.agent("owner").send("boss", "Any news?")


def read_ones_own_row(office, boss):
    boss.send("boss", "A note.")
    boss.receive()
    return lambda: office.agent("boss")


def leave(office, boss):
    return lambda: office.leave("boss")


@pytest.mark.parametrize("prepare", [send_while_deferring, read_ones_own_row, leave])
def test_the_claims_and_delays_of_others_cost_an_agent_nothing(new_url, prepare):
    def effort(size):
        with agentpost.connect(new_url()) as office:
            other = office.join("other")
            other.send_many([("other", "Now.")] * size)
            other.send_many([("other", "Later.")] * size, delay="1h")
            other.receive(limit=size)
            return effort_of(office, prepare(office, office.join("boss")))

    assert effort(300) < 1.2 * effort(3)
