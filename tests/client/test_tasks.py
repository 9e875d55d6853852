"""Work with parts, and its cost, through the synchronous API and through `aio` alike."""

import asyncio
import inspect

import pytest

import agentpost
import agentpost.aio

pytestmark = pytest.mark.stores("sqlite", "postgres", "http")


async def got(result):
    return await result if inspect.isawaitable(result) else result


@pytest.fixture(params=[agentpost, agentpost.aio], ids=["sync", "aio"])
def play(request, url):
    """Runs a story of the post office and of alice, bob and carol, which awaits all by `got`."""

    async def run(story):
        office = request.param.connect(url)
        try:
            await story(office, *[await got(office.join(n)) for n in ("alice", "bob", "carol")])
        finally:
            await got(office.close())

    return lambda story: asyncio.run(run(story))


def test_a_deferred_task_is_answered_by_the_claim_that_its_part_serves(play):
    @play
    async def story(office, alice, bob, carol):
        goal = await got(alice.send("bob", "Ship it", kind="delegate"))
        (task,) = await got(bob.receive())
        part = await got(bob.send("carol", "Build it", kind="delegate"))
        deferred = await got(task.defer("Building"))
        assert (deferred.deferred, deferred.waiting_for) == (True, (part.id,))
        (build,) = await got(carol.receive())
        await got(carol.report_usage(tokens=900, usd=0.02, seconds=1.5))
        await got(build.reply("Built"))
        (answer,) = await got(bob.receive())
        await got(bob.report_usage(tokens=100))
        served = await got(bob.claim(answer.serves))
        await got(served.reply(f"{answer.body}, and shipped"))

        assert [mail.body for mail in await got(alice.peek())] == ["Built, and shipped"]
        tree = await got(office.subtasks(goal.id))
        assert [(each.message.id, each.message.parent) for each in tree] == [
            (goal.id, None),
            (part.id, goal.id),
        ]
        assert await got(office.request_cost(goal.id)) == agentpost.Cost(
            turns=2, tokens=1000, usd=0.02, seconds=1.5, turns_without_price=1
        )
        assert [row.agent for row in await got(office.cost(since="1h"))] == ["carol", "bob"]


def test_one_of_several_does_it_and_what_follows_gets_the_result(play):
    @play
    async def story(office, alice, bob, carol):
        build = await got(alice.send(["bob", "carol"], "Build it", kind="delegate", any=True))
        await got(alice.send("bob", "Ship it", after=build.id))
        (taken,) = await got(carol.receive())
        assert await got(bob.receive()) == []
        await got(taken.reply("Built"))
        (ship,) = await got(bob.receive())
        assert (ship.after, [each.body for each in ship.results]) == ((build.id,), ["Built"])


def test_a_budget_is_the_size_of_its_chain(play):
    @play
    async def story(office, alice, bob, carol):
        await got(alice.send("bob", "Tell her", budget=3))
        await got(bob.receive())
        sent = [await got(bob.send("carol", f"News {n}")) for n in range(3)]
        assert [each.held for each in sent] == [False, False, True]


def test_an_agent_leaves_only_once_its_mail_is_settled(play):
    @play
    async def story(office, alice, bob, carol):
        sent = await got(alice.send("bob", "Still there?"))
        with pytest.raises(agentpost.Refused, match="unfinished mail"):
            await got(office.leave("bob"))
        await got(office.leave("bob", cancel=True))
        assert [agent.name for agent in await got(office.agents())] == ["alice", "carol"]
        assert (await got(office.status(sent.id))).status == "cancelled"
