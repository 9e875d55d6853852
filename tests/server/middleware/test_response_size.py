"""One token cannot fill the server's memory with responses, and no short list looks complete."""

import pytest

import agentpost
from agentpost.office.mail import control, status
from agentpost.office.search import search
from agentpost.server.middleware import meter, response_size
from agentpost.server.middleware.rate_limit import RequestLimits
from tests.driving import eventually
from tests.server.clients import serving

pytestmark = pytest.mark.slow

BODY = "word " * 2000


@pytest.fixture
def tasks(alice, bob, monkeypatch):
    """Twenty in one thread, of which five fit into a page."""
    monkeypatch.setattr(response_size, "PAGE", 55_000)
    first = alice.send("bob", BODY, kind="delegate")
    rest = [alice.send("bob", BODY, kind="delegate", thread=first.id) for _ in range(19)]
    return [each.id for each in (first, *rest)]


@pytest.mark.stores("sqlite", "postgres")
def test_a_list_that_can_say_more_is_cut_and_says_so(api, tasks, monkeypatch):
    reader, most, check = api.agent("bob"), [], meter.Meter.check
    monkeypatch.setattr(meter.Meter, "check", lambda it, size: most.append(size) or check(it, size))

    peeked = reader("peek", limit=100)
    thread = reader("thread", id=tasks[0])
    taken = reader("receive", limit=100, wait=1)

    assert ([mail["id"] for mail in peeked["mail"]], peeked["more"]) == (tasks[:5], 15)
    assert ([mail["id"] for mail in taken["mail"]], taken["more"]) == (tasks[:5], 15)
    assert reader("whoami")["in_progress"] == 5
    shown = [message["id"] for message in thread["messages"]]
    assert (shown, thread["more"]) == (tasks[: len(shown)], True) and shown
    assert max(most) <= 55_000, "more was read than could be sent"


@pytest.mark.stores("sqlite", "postgres")
def test_any_other_is_refused_and_our_client_fetches_it_in_pages(api, desk, alice, tasks):
    desk.call(control.mute_agent, "alice")
    held = [alice.send("bob", BODY).id for _ in range(12)]
    sender, ours = api.agent("alice"), api.desk.speaking_as("alice")

    for route, fields in ("tasks", {}), ("search", {}), ("stopped", {"state": "held"}):
        error = sender(route, 413, limit=12, **fields)
        assert error["code"] == "response_too_large" and 1 <= error["values"]["limit"] < 12

    assert [mail.message.id for mail in ours.call(status.tasks, limit=17)] == tasks[:17]
    assert [mail.message.id for mail in ours.call(status.stopped, "held")] == held
    found = ours.call(search.search, "word", limit=100)
    assert [message.id for message in found] == (tasks + held)[::-1]


def test_what_a_search_passes_over_does_not_count(api, alice, tasks):
    alice.send("bob", "Not here.")
    assert api.agent("bob")("search", text="needle") == []


def test_one_message_is_given_though_it_is_larger_than_a_page(api, alice, tasks):
    large = alice.send("alice", BODY * 10)

    assert [mail["id"] for mail in api.agent("alice")("receive", limit=9)["mail"]] == [large.id]


def test_copies_of_one_message_count_each(api, office, alice, monkeypatch):
    monkeypatch.setattr("agentpost.server.middleware.auth.largest_json", lambda _: 55_000)
    monkeypatch.setattr(response_size, "PAGE", 55_000)
    names = [office.join(f"dev{n}").name for n in range(9)]
    task = alice.send(names, BODY, kind="delegate")

    assert api.agent("alice")("task_tree", 413, id=task.id)["code"] == "response_too_large"


def test_no_large_response_is_made_while_others_lie_unread(url, alice):
    file = agentpost.File(name="f", content=bytes(2**24))
    id = alice.send("alice", "x" * 2**19, attach=[file]).id
    with serving(url, limits=RequestLimits(unread_responses=2**20)) as api:
        reader = api.agent("alice")
        with api.client(reader.token).stream("GET", f"/v1/attachments/{id}/f") as unread:
            assert reader("receive", 429)["code"] == "too_many_requests"
            assert reader("whoami")["unread"] == 1
            assert unread.read() == file.content
        assert eventually(lambda: reader.post("/v1/receive", json={}).status_code == 200)
