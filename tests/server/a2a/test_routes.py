"""Cards, streams and errors, as the official A2A client sees them."""

import json

import httpx
import pytest
from a2a.utils import errors

from agentpost.office.agents import tokens
from tests.backends.http import served
from tests.driving import eventually
from tests.server.a2a.client import nested, reaching, request, said, state, summary, taken

pytestmark = [pytest.mark.slow, pytest.mark.stores("sqlite", "postgres")]


def call(method, params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def test_each_agent_has_a_card_for_those_with_a_token(http, server, address, agent):
    path = "/.well-known/agent-card.json"
    found = http.get(address + path)
    card = found.json()
    assert (card["name"], card["description"]) == (agent.name, "Translates")
    assert card["supportedInterfaces"][0]["url"] == address
    assert (
        http.get(address + path, headers={"If-None-Match": found.headers["etag"]}).status_code
        == 304
    )
    assert http.get(f"{server}/a2a/nobody{path}").status_code == 404
    assert http.get(address + path, headers={"Authorization": ""}).status_code == 401
    assert http.post(address, json={}, headers={"Authorization": "Bearer x"}).status_code == 401


def test_every_stream_gets_every_note_in_order_and_ends_with_the_task(peer, agent):
    sending = peer.send("Count.", stream=True)
    task = next(sending)["task"]
    watching = peer.subscribe(task["id"])
    assert state(task) == state(next(watching)["task"]) == "submitted"
    mail = taken(agent)
    mail.progress("One.")
    mail.progress("Two.")
    mail.reply("Three.")
    notes = [("working", False), ("working", "One."), ("working", "Two.")]
    for stream in (sending, watching):
        assert list(map(summary, stream)) == [*notes, ("artifact", "Three."), ("completed", False)]
    with pytest.raises(errors.UnsupportedOperationError):
        next(peer.subscribe(task["id"]))


def test_an_agent_may_answer_with_a_plain_message(peer, agent):
    sending = peer.send("Hello?")
    taken(agent).reply("Hello.", data={"a2a": {"as": "message"}})
    assert next(sending)["message"]["parts"] == [{"text": "Hello."}]


def test_revoking_the_token_ends_its_stream_before_the_result(peer, desk, client, agent):
    sending = peer.send("Work.", stream=True)
    next(sending)
    desk.call(tokens.revoke_token, client.name)
    taken(agent).reply("Secret.")
    with pytest.raises(errors.InvalidRequestError):
        next(sending)


def test_a_task_outlives_its_server_and_the_result_then_comes_as_mail(
    url, peer, token, client, agent
):
    with served(url) as (first, _), reaching(f"{first}/a2a/{agent.name}", token) as before:
        id = next(before.send("Work.", stream=True))["task"]["id"]
    taken(agent).reply("Done.")
    assert [mail.body for mail in eventually(client.peek)] == ["Done."]
    assert said(peer.get(id)["artifacts"][0]) == "Done."


PUSH = {"taskPushNotificationConfig": {"url": "http://127.0.0.1:1/"}}


BAD = {
    "no message": (call("SendMessage", {}), -32602),
    "no parts": (call("SendMessage", request()), -32602),
    "empty part": (call("SendMessage", request({})), -32602),
    "NUL": (call("SendMessage", request("a\0b")), -32602),
    "NUL context": (call("ListTasks", {"contextId": "\0"}), -32602),
    "surrogate": (call("SendMessage", request("\ud800")), -32602),
    "NaN": (call("SendMessage", request({"data": {"n": float("nan")}})), -32602),
    "deep": (call("SendMessage", request({"data": nested(40)})), -32602),
    "long": (call("SendMessage", request("x" * 2_000_000)), -32602),
    "turns": (call("SendMessage", request("x", metadata={"maxTurns": "many"})), -32602),
    "page": (call("ListTasks", {"pageToken": "x"}), -32602),
    "push": (call("SendMessage", request("x", configuration=PUSH)), -32003),
    "push later": (call("CreateTaskPushNotificationConfig", {"url": "x"}), -32003),
    "task": (call("GetTask", {"id": "../x"}), -32001),
    "id": (call("SendMessage", request("x")) | {"id": "\ud800"}, -32600),
    "batch": ([], -32600),
    "method": (call("Run", {}), -32601),
}


@pytest.mark.parametrize(("body", "code"), BAD.values(), ids=BAD)
def test_a_bad_request_gets_its_error_and_posts_and_logs_nothing(
    http, address, agent, caplog, body, code
):
    headers = {"Content-Type": "application/json"}
    answer = http.post(address, content=json.dumps(body), headers=headers).json()
    assert (answer["error"]["code"], agent.peek()) == (code, [])
    assert caplog.records == []


@pytest.mark.parametrize(
    ("headers", "base"),
    [
        ({"X-Forwarded-Proto": "https", "Host": "localhost"}, "https://localhost"),
        ({"X-Forwarded-Proto": "https", "X-Forwarded-Host": "a.example, b"}, "https://a.example"),
        ({"Forwarded": 'for=x;proto=https;host="a.example:8443", for=y'}, "https://a.example:8443"),
        ({"X-Forwarded-Host": "a b", "Host": "localhost"}, "http://localhost"),
    ],
)
def test_behind_a_proxy_the_card_has_the_address_that_was_asked_for(
    server, token, bob, headers, base
):
    # The server's own library believes such headers only from 127.0.0.1.
    proxy = httpx.HTTPTransport(local_address="127.0.0.2")
    with httpx.Client(transport=proxy, headers={"Authorization": f"Bearer {token}"}) as http:
        card = http.get(f"{server}/a2a/bob/.well-known/agent-card.json", headers=headers).json()

    assert card["supportedInterfaces"][0]["url"] == f"{base}/a2a/bob"


def test_the_version_may_be_in_the_query_and_cancelling_may_be_repeated(http, address):
    del http.headers["A2A-Version"]

    def call(method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return http.post(address, params={"A2A-Version": "1.0"}, json=request).json()["result"]

    message = {"messageId": "m1", "role": "ROLE_USER", "parts": [{"text": "hello"}]}
    task = call("SendMessage", message=message, configuration={"returnImmediately": True})["task"]

    first, second = (call("CancelTask", id=task["id"]) for _ in range(2))

    assert (first["status"]["state"], second) == ("TASK_STATE_CANCELED", first)
