"""The official A2A client gives tasks to agents that only read their mail."""

import base64
import json
import socket
from urllib.parse import quote

import httpx
import pytest
from a2a.utils import errors

import agentpost
from agentpost.office.agents import tokens
from tests.backends.http import served
from tests.driving import eventually
from tests.server.a2a.client import reaching, request, said, state

NEEDS_INPUT = {"a2a": {"state": "input-required"}}


pytestmark = pytest.mark.stores("sqlite", "postgres")


@pytest.fixture
def server(url):
    with served(url) as (address, _):
        yield address


@pytest.fixture
def client(office):
    return office.join("client")


@pytest.fixture
def agent(office):
    return office.join("翻译", about="Translates")


@pytest.fixture
def token(desk, client):
    return desk.call(tokens.create_token, client.name).secret


@pytest.fixture
def address(server, agent):
    return f"{server}/a2a/{quote(agent.name)}"


@pytest.fixture
def peer(address, token):
    with reaching(address, token) as reached:
        yield reached


@pytest.fixture
def http(token):
    headers = {"Authorization": f"Bearer {token}", "A2A-Version": "1.0"}
    with httpx.Client(headers=headers, timeout=60, trust_env=False, verify=False) as opened:
        yield opened


def call(method, params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def taken(agent):
    (mail,) = agent.receive(wait=60)
    return mail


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


def test_a_task_is_mail_from_the_tokens_agent_and_its_result_comes_once(peer, client, agent):
    sending = peer.send("Translate: 你好")
    mail = taken(agent)
    assert (mail.sender, mail.kind, mail.origin) == (client.name, "delegate", "http")
    mail.reply("Hello")
    task = next(sending)["task"]
    assert (task["id"], state(task), said(task["artifacts"][0])) == (mail.id, "completed", "Hello")
    assert [said(each) for each in task["history"]] == ["Translate: 你好"]
    assert client.peek() == []


def test_polling_shows_each_state_and_the_latest_note(peer, client, agent):
    id = peer.submit("Count.")["id"]
    assert state(peer.get(id)) == "submitted"
    mail = taken(agent)
    assert state(peer.get(id)) == "working"
    mail.progress("Half way.")
    assert said(peer.get(id)["status"]["message"]) == "Half way."
    mail.reply("42")
    assert len(client.peek()) == 1
    task = peer.get(id, history_length=1)
    assert (state(task), [said(each) for each in task["history"]]) == ("completed", ["Half way."])
    assert client.peek() == []


def summary(event):
    if update := event.get("statusUpdate"):
        return state(update), "message" in update["status"] and said(update["status"]["message"])
    return "artifact", said(event["artifactUpdate"]["artifact"])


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


def test_a_task_that_needs_input_goes_on_in_the_same_thread(peer, agent):
    sending = peer.send("Book a flight.", stream=True)
    id = next(sending)["task"]["id"]
    first = taken(agent)
    first.reply("Where to?", data=NEEDS_INPUT)
    assert summary(list(sending)[-1]) == ("input_required", "Where to?")
    going_on = peer.send("北京", taskId=id)
    second = taken(agent)
    assert (second.thread, second.data["a2a"]["taskId"]) == (first.thread, id)
    second.reply("Booked.")
    task = next(going_on)["task"]
    assert (task["id"], state(task), len(task["artifacts"])) == (id, "completed", 1)
    assert [said(each) for each in task["history"]] == ["Book a flight.", "Where to?", "北京"]
    with pytest.raises(errors.UnsupportedOperationError):
        peer.submit("And back.", taskId=id)
    assert agent.peek() == []


def test_a_task_does_not_end_while_an_earlier_message_of_it_is_open(peer, agent):
    id = peer.submit("One.")["id"]
    peer.submit("Two.", taskId=id)
    one, two = agent.receive(limit=2)
    two.reply("2")
    assert state(peer.get(id)) == "working"
    one.reply("1")
    assert [said(each) for each in peer.get(id)["artifacts"]] == ["2", "1"]


@pytest.mark.parametrize("context", ["", "my own 名字"])
def test_tasks_of_one_context_share_a_thread(peer, agent, context):
    first = peer.submit("One.", contextId=context)
    second = peer.submit("Two.", contextId=first["contextId"])
    assert second["contextId"] == first["contextId"] == (context or first["id"])
    assert [mail.thread for mail in agent.peek()] == [first["id"]] * 2
    with pytest.raises(errors.InvalidParamsError):
        peer.submit("Three.", taskId=first["id"], contextId="another")


def test_cancelling_makes_the_claim_stale_and_ends_a_waiting_call(peer, agent):
    sending = peer.send("Work.")
    mail = taken(agent)
    assert state(peer.cancel(mail.id)) == state(next(sending)["task"]) == "canceled"
    with pytest.raises(agentpost.StaleClaim):
        mail.reply("Too late.")
    with pytest.raises(errors.TaskNotCancelableError):
        peer.cancel(mail.id)


def test_cancelling_a_task_that_needs_input_wakes_no_one(peer, agent):
    id = peer.submit("Book a flight.")["id"]
    taken(agent).reply("Where to?", data=NEEDS_INPUT)
    assert state(peer.cancel(id)) == state(peer.get(id)) == "canceled"
    assert agent.peek() == []


@pytest.mark.parametrize(
    ("how", "expected"),
    [({"failed": True}, "failed"), ({"data": {"a2a": {"state": "rejected"}}}, "rejected")],
)
def test_a_bad_result_is_the_status_and_no_artifact(peer, agent, how, expected):
    id = peer.submit("Work.")["id"]
    taken(agent).reply("No.", **how)
    task = peer.get(id)
    assert (state(task), said(task["status"]["message"])) == (expected, "No.")
    assert "artifacts" not in task


def test_a_dead_letter_is_a_failed_task(peer, office, agent):
    office.configure("attempts", 1)
    try:
        sending = peer.send("Work.")
        taken(agent).fail("Out of memory.")
    finally:
        office.configure("attempts", None)
    task = next(sending)["task"]
    assert state(task) == "failed"
    assert "Out of memory." in said(task["status"]["message"])


def test_the_turn_limit_holds_a_task_until_a_person_releases_it(peer, office, agent):
    id = peer.submit("One.", metadata={"maxTurns": 1})["id"]
    taken(agent).reply("More?", data=NEEDS_INPUT)
    task = next(peer.send("Two.", taskId=id))["task"]
    assert (state(task), agent.peek()) == ("auth_required", [])
    office.release(said(task["status"]["message"]).split()[-1])
    taken(agent).done()
    assert state(peer.get(id)) == "completed"


def test_the_allow_list_holds_here_too(peer, office, agent):
    office.configure("allow", f"{agent.name}:{agent.name}")
    try:
        with pytest.raises(errors.InvalidRequestError, match="not allowed"):
            peer.submit("Work.")
    finally:
        office.configure("allow", None)


def test_an_agent_may_answer_with_a_plain_message(peer, agent):
    sending = peer.send("Hello?")
    taken(agent).reply("Hello.", data={"a2a": {"as": "message"}})
    assert next(sending)["message"]["parts"] == [{"text": "Hello."}]


def test_files_and_data_pass_both_ways_and_no_url_is_fetched(peer, agent):
    with socket.create_server(("127.0.0.1", 0)) as watched:
        link = {"url": f"http://127.0.0.1:{watched.getsockname()[1]}/a.txt"}
        file = {"raw": base64.b64encode(b"\0\1").decode(), "filename": "../../a.bin"}
        id = peer.submit("A", "B", file, file, link, {"data": {"n": 1}}, {"data": [2]})["id"]
        mail = taken(agent)
        assert (mail.body, repr(mail.data["n"])) == ("A\n\nB", "1")
        assert mail.data["a2a"]["parts"] == [link, {"data": [2]}]
        assert [mail.attachment(name) for name in ("a.bin", "2-a.bin")] == [b"\0\1"] * 2
        result = agentpost.File(name="out.csv", content=b"a,b")
        mail.reply("", attach=result, data={"rows": 1, "a2a": {"parts": [link]}})
        assert peer.get(id)["artifacts"][0]["parts"] == [
            {"raw": "YSxi", "filename": "out.csv", "mediaType": "text/csv"},
            {"data": {"rows": 1}},
            link,
        ]
        watched.setblocking(False)
        with pytest.raises(BlockingIOError):
            watched.accept()


def nested(depth):
    return {"in": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize("data", [nested(26), nested(32), {"n": 10**400}, {"n": 2**60 + 1}])
def test_any_data_that_mail_can_hold_reaches_the_client_unchanged(peer, agent, data):
    sending = peer.send("Work.", stream=True)
    id = next(sending)["task"]["id"]
    taken(agent).reply("", data=data)
    assert summary(list(sending)[-1])[0] == "completed"
    (part,) = peer.get(id)["artifacts"][0]["parts"]
    assert (part.get("data") or json.loads(part["text"])) == data


def test_tasks_are_listed_by_their_last_change_in_pages(peer, office, agent):
    ids = [peer.submit(f"Task {n}.")["id"] for n in range(5)]
    mail = taken(agent)
    eventually(
        lambda: mail.progress("Going.") or peer.list(page_size=1)["tasks"][0]["id"] == ids[0]
    )
    pages = [peer.list(page_size=2)]
    while token := pages[-1].get("nextPageToken"):
        pages.append(peer.list(page_size=2, page_token=token))
    assert [task["id"] for page in pages for task in page["tasks"]] == [ids[0], *ids[:0:-1]]
    assert peer.list(status="TASK_STATE_SUBMITTED")["totalSize"] == 4
    assert [task["id"] for task in peer.list(context_id=ids[2])["tasks"]] == [ids[2]]


def test_a_task_is_only_its_clients(peer, desk, address, office):
    task = peer.submit("Secret.", contextId="shared")
    other = desk.call(tokens.create_token, office.join("outsider").name).secret
    with reaching(address, other) as outsider:
        for attempt in (
            outsider.get,
            outsider.cancel,
            lambda id: next(outsider.subscribe(id)),
            lambda id: outsider.submit("Mine now.", taskId=id),
        ):
            with pytest.raises(errors.TaskNotFoundError):
                attempt(task["id"])
        assert "tasks" not in outsider.list()
        assert office.message(outsider.submit("Hi.", contextId="shared")["id"]).thread != task["id"]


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


def test_a_retry_with_an_idempotency_key_is_the_same_task(address, token, agent):
    with reaching(address, token, **{"Idempotency-Key": "k"}) as peer:
        tries = [peer.submit("Pay.", messageId="m", contextId="c")["id"] for _ in range(2)]
    assert tries[0] == tries[1]
    assert len(agent.peek()) == 1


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
