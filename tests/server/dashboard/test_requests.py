"""How a request of the person's is shown: on the first page, and on its own."""

import re

import pytest

from agentpost.office.agents import presence, tokens
from agentpost.office.mail import claims, control, sending
from agentpost.office.turns import deferring, wake_policy
from agentpost.office.usage import recording
from agentpost.office.values.model import Caller, Draft
from tests.extensions.folders.agents import LetterAgent, link
from tests.server.dashboard.reading import do, text_of

pytestmark = [pytest.mark.slow, pytest.mark.stores("sqlite", "postgres")]


def card(page, id):
    """The markup of one of a page's cards."""
    return page.text.partition(f'id="{id}"')[2].partition("</section>")[0]


def test_my_requests_have_their_state_result_and_cost(person, me, bob):
    me.send_many([("bob", "Count them"), ("bob", "Say nothing")], kind="delegate")
    counting, silent = bob.receive(limit=2)
    bob._desk.call(recording.report_usage, 900, 1.25, claim=counting.claim)
    counting.reply("There are **42**."), silent.done()
    rows = card(person.get(""), "requests").split("<li")[1:]
    assert 'chip failed">No result' in rows[0] and "chip done" not in rows[0]
    assert re.search('chip done">Done.*There are 42.*\\$1.25', rows[1], re.DOTALL)


def test_an_old_request_stays_on_the_first_page_while_it_is_open(person, me, bob, carol):
    me.send("carol", "The old one", kind="delegate")
    me.send_many([("bob", f"Task {n}.") for n in range(12)], kind="delegate")
    for claim in bob.receive(limit=12):
        claim.reply("Done.")
    mine = card(person.get(""), "requests")
    assert "The old one" in mine and "Task 11." in mine and "Task 0." not in mine


@pytest.mark.parametrize("ending", ["failed", "no result", "expired", "cancelled by another"])
def test_a_bad_ending_needs_me_until_i_have_seen_it(
    person, visitor, server, later, me, bob, ending
):
    task = me.send("bob", "Build it", kind="delegate", expires=60)
    if ending == "expired":
        later(120)
    elif ending == "cancelled by another":
        bob._desk.call(control.cancel, task.id)
    else:
        (claim,) = bob.receive()
        claim.reply("No.", failed=True) if ending == "failed" else claim.done()
    person.get(f"tasks/{task.id}")  # Only the page's script says that someone has looked at it.
    needs = card(person.get(""), "attention")
    assert "Build it" in needs

    do(person, "read", id=re.search(r'do/read">.*?name="id" value="(\w+)"', needs)[1])

    assert "Nothing needs you" in card(visitor(server.dashboard).get(""), "attention")


def test_a_page_takes_no_result_from_a_program(visitor, desk, alice, bob):
    task = alice.send("bob", "Build it", kind="delegate")
    bob.receive()[0].reply("Built.")
    as_alice = visitor(desk.call(tokens.create_token, "alice").secret)
    assert 'id="unseen"' not in as_alice.get(f"tasks/{task.id}").text


def test_an_old_progress_note_hides_no_failure(person, office, me, bob):
    office.configure("attempts", 2), office.configure("backoff", "0")
    task = me.send("bob", "Build it", kind="delegate")
    for words in ("Last attempt: <bdi>disk full", "After 2 attempts: <bdi>disk full"):
        (claim,) = bob.receive()
        claim.progress("Nearly there")
        claim.fail("disk full")
        for shown in (
            card(person.get(""), "requests"),
            card(person.get(f"tasks/{task.id}"), "tree"),
        ):
            assert words in shown and "Nearly there" not in shown


def test_each_stuck_part_says_why_and_offers_what_would_help(person, office, me, alice):
    task = me.send("alice", "Ship it", kind="delegate")
    (claim,) = alice.receive()
    team = {name: office.join(name) for name in ("absent", "capped", "paused", "limited", "next")}
    first, *_ = (alice.send(name, "A part", kind="delegate") for name in list(team)[:4])
    alice.send("next", "A part", kind="delegate", after=first.id)
    claim.defer()
    for name in ("capped", "limited"):
        team[name]._desk.call(presence.listen, "test")
    office.configure("daily_turns", 0, agent="capped"), office.pause("paused")
    team["limited"]._desk.call(claims.fail, team["limited"].receive()[0].claim, "", True, 7200)

    rows = card(person.get(f"tasks/{task.id}"), "tree").split('<li class="part"')[2:]

    expected = [
        "no one is listening as absent.*Copy start command",
        "capped is at its daily cap.*cost\\?edit=capped",
        "paused is paused.*Resume paused",
        "limited is at a limit.*goes on in (2 h|120 min).*Try now",
        f"it follows a request that has no result yet.*tasks/{first.id}",
    ]
    for row, words in zip(rows, expected, strict=True):
        assert re.search(words, row, re.DOTALL), words
    assert "no one is listening as absent" in card(person.get(""), "requests")


def test_a_question_back_is_answered_in_the_requests_own_conversation(person, me, bob):
    task = me.send("bob", "Order tea", kind="delegate")
    claim = bob.receive()[0].claim
    bob._desk.call(deferring.conclude, claim, "Which tea?", by_model=True, ending="question")
    (question,) = me.peek()
    assert f'id="reply-{question.id}"' in person.get(f"tasks/{task.id}").text

    do(person, "reply", id=question.id, body="Green.")

    page = person.get(f"tasks/{task.id}")
    assert re.search("Order tea.*Which tea?.*Green.*Send bob a correction", page.text, re.DOTALL)


def test_open_parts_of_a_finished_request_stay_in_sight(person, office, me, bob, carol):
    task = me.send("bob", "Ship it", kind="delegate")
    (claim,) = bob.receive()
    part = bob.send("carol", "Tidy up", kind="delegate")
    claim.reply("Shipped.")
    assert "subtasks are still open" in card(person.get(""), "requests")
    assert "Cancel its open subtasks" in text_of(person.get(f"tasks/{task.id}"))
    do(person, "cancel", id=task.id, confirmed=1)
    assert office.status(part.id).status == "cancelled"


def test_a_letter_that_may_be_the_answer_is_confirmed_by_a_button(
    person, url, office, me, tmp_path
):
    hermes = LetterAgent(tmp_path.resolve() / "shared", "hermes", "lin")
    link(url, hermes.folder, "hermes")
    build, docs = (me.send("hermes", each, kind="delegate") for each in ("Build", "Docs"))
    hermes.write("All **done**.", hermes.REPLY)
    (letter,) = me.peek()
    needs = card(person.get(""), "attention")
    assert needs.count("Accept as the answer") == needs.count("<strong>done</strong>") == 2

    do(person, "confirm", id=docs.id, letter=letter.id)

    assert [office.status(each.id).status for each in (build, docs)] == ["pending", "replied"]
    assert "Nothing needs you" in card(person.get(""), "attention")


def test_skipping_a_speaker_says_that_the_others_go_on(person, me, bob, carol):
    topic = me.send(["bob", "carol"], "Tabs or spaces?", discuss=True)
    tree = card(person.get(f"tasks/{topic.id}"), "tree")
    form = dict(re.findall(r'name="(\w+)" value="(\w+)"', tree.partition("do/skip")[2]))
    asked = do(person, "skip", **form)
    assert asked["yes"] == "Skip bob" and "goes on with the other speakers" in asked["ask"]

    assert do(person, "skip", **form, confirmed=1)["say"] == "bob was skipped."

    page = text_of(person.get(f"tasks/{topic.id}"))
    assert re.search("The turn of bob Skipped.*The turn of carol", page)
    assert "cancelled" not in page.lower() and carol.receive()


def test_a_turn_that_wakes_no_one_needs_me_and_shows_in_its_discussion(
    person, desk, me, alice, bob, carol
):
    remote = desk.acting_for(Caller(agent="alice", operator=False, origin="http"))
    remote.call(sending.send, Draft(to=("bob", "carol"), body="Tabs or spaces?", discuss=True))
    bob._desk.call(presence.listen, "test")
    assert "Tabs or" not in card(person.get(""), "attention")

    bob._desk.call(wake_policy.arrivals)

    page = person.get("")
    assert re.search("does not wake bob.*do/skip", card(page, "attention"), re.DOTALL)
    assert "Not woken" in card(page, "latest") and "Being discussed" not in page.text
    assert "does not wake bob" in text_of(person.get("mail/unwoken"))


def test_a_threads_row_labels_a_follow_up_and_not_the_first_request(person, me, bob):
    task = me.send("bob", "Build it", kind="delegate")
    bob.receive()[0].reply("Built.")
    me.send("bob", "Review it", kind="delegate", thread=task.id)
    bob.receive()[0].reply("I cannot.", failed=True)
    assert re.search("Build it lin: Review it Failed ?bob: I can", text_of(person.get("threads")))


def test_a_new_result_opens_at_the_result(person, me, bob):
    me.send("bob", "Build it", kind="delegate")
    (claim,) = bob.receive()
    for step in range(30):
        claim.progress(f"Step {step}")
    result = claim.reply("Built.")
    link = re.search(
        r'class="title" href="/dashboard/(.*?)#(.*?)"', card(person.get(""), "requests")
    )
    assert link[2] == f"m-{result.id}" and f'id="{link[2]}"' in person.get(link[1]).text


def test_a_question_for_me_shows_in_the_team_and_on_a_follow_ups_page(person, me, bob):
    task = me.send("bob", "Order tea", kind="delegate")
    claim = bob.receive()[0].claim
    bob._desk.call(deferring.conclude, claim, "Which tea?", by_model=True, ending="question")
    team = card(person.get(""), "agents")
    assert "Waits for you" in team and "subtasks" not in team
    do(person, "reply", id=me.peek()[0].id, body="Green.")
    again = me.send("bob", "And cake", kind="delegate", thread=task.id)
    chat = card(person.get(f"tasks/{again.id}"), "messages")
    assert re.search("Order tea.*Which tea?.*Green.*And cake", chat, re.DOTALL)


def test_each_recipient_has_its_own_cost_with_its_subtasks(person, me, alice, bob, carol):
    task = me.send(["bob", "carol"], "Check it", kind="delegate")
    for agent, usd in ((bob, 1), (carol, 2), (alice, 4)):
        agent._desk.call(recording.report_usage, 9, usd, claim=agent.receive()[0].claim)
        if agent is carol:
            carol.send("alice", "Help", kind="delegate")
    tree = card(person.get(f"tasks/{task.id}"), "tree")
    assert re.findall(r"\$(\d)\.00", tree) == ["1", "6", "4"]
    assert "several agents counts as one" in do(person, "cancel", id=task.id)["ask"]


def test_send_comes_after_every_field_of_the_composer(person, me, bob):
    assert re.search('id="subject".*id="deadline".*>Send<', card(person.get(""), "ask"), re.DOTALL)
