"""The history as server-sent events."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.driving import eventually, listening

pytestmark = pytest.mark.slow


def events_of(response):
    """The events of a stream as they come, each as a dictionary of its lines."""
    event = {}
    for line in response.iter_lines():
        if line:
            name, _, event[name] = line.partition(": ")
        else:
            yield event
            event = {}


def test_a_stream_resumes_without_a_gap_or_a_repeat(api):
    bob, seen = api.agent("bob"), []
    with bob.stream("GET", "/v1/events?type=sent") as stream:
        last = next(events_of(stream))["id"]
    for _ in range(3):
        bob("send_many", drafts=[{"to": "bob", "body": str(len(seen) + n)} for n in range(150)])
        with bob.stream("GET", "/v1/events?type=sent", headers={"Last-Event-ID": last}) as stream:
            events = events_of(stream)
            for _ in range(100):
                last = (event := next(events))["id"]
                seen.append(json.loads(event["data"])["message"])
    history = bob("log", type="sent", after="222222222222", limit=300)["events"]
    assert seen == [event["message"] for event in history]


def test_a_stream_brings_what_another_process_does(api, cli):
    bob = api.agent("bob")
    with bob.stream("GET", "/v1/events") as stream:
        cli("send", "bob", "Line one\n\ndata: forged", "--as", "bob")
        event = next(each for each in events_of(stream) if "data" in each)
    assert json.loads(event["data"])["summary"] == "Line one\n\ndata: forged"


def test_revoking_a_token_ends_its_long_poll_and_its_stream(api, office, cli):
    bob, other = api.agent("bob"), api.agent("bob")
    with ThreadPoolExecutor() as pool, bob.stream("GET", "/v1/events") as stream:
        waiting = pool.submit(bob, "receive", 401, wait=600)
        eventually(lambda: listening(office, "bob"))
        cli("token", "revoke", bob.token.split("_")[1])
        assert waiting.result()["code"] == "unauthorized"
        *_, last = events_of(stream)
    assert (last["event"], json.loads(last["data"])["error"]["code"]) == ("error", "unauthorized")
    assert not listening(office, "bob")
    assert other("whoami")["name"] == "bob"
