"""Waiting for mail and for answers, in threads and in asyncio."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

import agentpost
from agentpost.office.agents import presence
from tests.driving import eventually, listening

pytestmark = pytest.mark.stores("sqlite", "postgres", "http")


@pytest.fixture
def background(office):
    with ThreadPoolExecutor(8) as pool:
        yield pool.submit


def answer(agent, body="yes"):
    (mail,) = agent.receive(wait=60)
    return mail.reply(body)


def test_a_waiter_is_shown_as_listening_until_mail_wakes_it(office, alice, bob, background):
    waiting = background(bob.receive, wait=60)
    eventually(lambda: listening(office, "bob"))

    sent = alice.send("bob", "hello")

    assert sent.warnings == ()
    assert [mail.id for mail in waiting.result()] == [sent.id]
    assert not listening(office, "bob")


def test_a_wait_ends_empty_and_leaves_no_listener(office, bob):
    assert bob.receive(wait=0.2) == []
    assert not listening(office, "bob")


def test_a_waiter_gets_mail_that_falls_due(alice, bob):
    alice.send("bob", "soon", delay=0.3)

    assert [mail.body for mail in bob.receive(wait=60)] == ["soon"]


def test_an_answer_that_ask_returned_is_not_also_new_mail(office, alice, bob, background):
    background(answer, bob)

    reply = alice.ask("bob", "green?")

    assert (reply.body, reply.sender, reply.expects_reply) == ("yes", "bob", False)
    assert office.status(reply.reply_to).status == "replied"
    assert alice.receive() == []


def test_the_askers_other_readers_do_not_take_its_answer(office, alice, bob, background):
    other_reader = background(alice.receive, wait=60)
    eventually(lambda: listening(office, "alice"))
    background(answer, bob)

    assert alice.ask("bob", "green?").body == "yes"

    bob.send("alice", "unrelated")
    assert [mail.body for mail in other_reader.result()] == ["unrelated"]


def test_a_timeout_says_not_to_resend_and_the_answer_comes_to_the_inbox(office, alice, bob):
    with pytest.raises(agentpost.Timeout, match=r"not picked it up.*Do not send it again") as late:
        alice.ask("bob", "green?", timeout=0.1)
    assert office.status(late.value.id).status == "timeout"

    answer(bob)

    assert [(m.body, m.reply_to) for m in alice.receive(limit=9)] == [("yes", late.value.id)]


def test_a_timeout_says_that_the_question_was_picked_up(alice, bob):
    with pytest.raises(agentpost.Timeout):
        alice.ask("bob", "green?", timeout=0, key="k")
    bob.receive()

    with pytest.raises(agentpost.Timeout, match="bob has picked it up"):
        alice.ask("bob", "green?", timeout=0, key="k")


@pytest.mark.parametrize(
    ("code", "act"),
    [
        ("unanswered", lambda office, mail: mail.done()),
        ("unanswered", lambda office, mail: mail.reply("NO_REPLY")),
        ("dead", lambda office, mail: mail.fail("broken")),
        ("cancelled", lambda office, mail: office.cancel(mail.id)),
    ],
)
def test_ask_ends_when_no_answer_can_come(office, alice, bob, background, code, act):
    office.configure("attempts", 1)
    background(lambda: act(office, bob.receive(wait=60)[0]))

    with pytest.raises(agentpost.Unanswered) as ended:
        alice.ask("bob", "green?", timeout="1h")

    assert ended.value.code == code


def test_asking_several_gives_each_answer_or_its_status(alice, bob, carol):
    def ask():
        return alice.ask_all(["bob", "carol"], "green?", timeout=0, key="k")

    ask()
    answer(bob)

    assert [(a.recipient, a.status, a.message and a.message.body) for a in ask()] == [
        ("bob", "replied", "yes"),
        ("carol", "pending", None),
    ]


def test_several_are_asked_in_parallel(alice, bob, carol, background):
    asking = background(alice.ask_all, "bob,carol", "green?")
    both = [agent.receive(wait=60)[0] for agent in (carol, bob)]
    for mail in both:
        mail.reply(mail.recipient)

    assert [each.message.body for each in asking.result()] == ["bob", "carol"]


def test_an_ask_that_closes_a_cycle_is_refused_at_once(alice, bob, carol, background):
    first = background(alice.ask, "bob", "1?")
    (for_bob,) = bob.receive(wait=60)
    second = background(bob.ask, "carol", "2?")
    (for_carol,) = carol.receive(wait=60)

    with pytest.raises(
        agentpost.Refused, match="carol waits for alice waits for bob waits for carol"
    ):
        carol.ask("alice", "3?", timeout="1h")

    assert alice.peek() == []
    for_carol.reply("2!")
    for_bob.reply(second.result().body)
    assert first.result().body == "2!"


def test_a_cycle_is_no_deadlock_while_one_has_a_free_reader(desk, alice, bob, background):
    desk.speaking_as("alice").call(presence.listen, "worker", 1)
    first = background(alice.ask, "bob", "which branch?")
    (question,) = bob.receive(wait=60)
    background(answer, alice, "the repo is agentpost")

    question.reply(bob.ask("alice", "which repo?").body)

    assert first.result().body == "the repo is agentpost"


def test_asyncio_has_the_same_names(url):
    async def story():
        async with agentpost.aio.connect(url) as office:
            alice, bob = await office.join("alice"), await office.join("bob")
            asking = asyncio.create_task(alice.ask("bob", "green?"))
            (mail,) = await bob.receive(wait=60)
            async with mail:
                await mail.reply("yes")
            return (await asking).body, (await office.status(mail.id)).status

    assert asyncio.run(story()) == ("yes", "replied")


def test_a_cancelled_wait_strands_no_claim(url, office, alice, bob):
    async def story():
        async with agentpost.aio.connect(url) as theirs:
            reader = await theirs.agent("bob")
            for step in range(15):
                alice.send("bob", "hello")
                waiting = asyncio.create_task(reader.receive(wait=60))
                await asyncio.sleep(step * 0.0003)
                waiting.cancel()
                (got,) = await asyncio.gather(waiting, return_exceptions=True)
                (mail,) = got if isinstance(got, list) else await reader.receive(wait=60)
                assert mail.attempt == 1
                await mail.done()

    asyncio.run(story())


def test_the_answer_to_a_cancelled_ask_goes_to_the_inbox(url, alice, bob):
    async def story():
        async with agentpost.aio.connect(url) as office:
            asking = asyncio.create_task((await office.agent("alice")).ask("bob", "green?"))
            (mail,) = await (await office.agent("bob")).receive(wait=60)
            asking.cancel()
            await asyncio.gather(asking, return_exceptions=True)
            await mail.reply("yes")

    asyncio.run(story())

    assert [mail.body for mail in alice.receive()] == ["yes"]


def test_threads_share_one_post_office_and_claim_nothing_twice(alice, bob, background):
    senders = [background(lambda: [alice.send("bob", "x").id for _ in range(25)]) for _ in range(4)]
    readers = [
        background(lambda: [bob.receive(wait=60)[0].id for _ in range(25)]) for _ in range(4)
    ]

    sent, read = (sorted(id for f in side for id in f.result()) for side in (senders, readers))

    assert sent == read and len(set(read)) == 100
