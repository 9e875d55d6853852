"""The promised routes, as a client in any language sees them."""

import base64
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.driving import advance, eventually, listening
from tests.server.api import serving


def events_of(response):
    """The events of a stream as they come, each as a dictionary of its lines."""
    event = {}
    for line in response.iter_lines():
        if line:
            name, _, event[name] = line.partition(": ")
        else:
            yield event
            event = {}


def test_a_message_looks_as_it_does_on_the_command_line(api, cli):
    alice, _ = api.agent("alice"), api.agent("bob")
    sent = alice("send", to="bob", body="构建通过了吗？", data={"n": 2**70}, expires="1h")
    assert (sent["sender"], sent["origin"], sent["data"]) == ("alice", "http", {"n": 2**70})
    assert alice("thread", id=sent["id"])["messages"] == cli.json("thread", sent["id"])


def test_the_token_decides_who_speaks_and_only_an_operator_chooses(api):
    alice, _ = api.agent("alice"), api.agent("张三")
    for spelling in ("张三".encode(), "%E5%BC%A0%E4%B8%89"):
        as_other = {"Agentpost-Agent": spelling}
        assert api.operator.post("/v1/whoami", headers=as_other).json()["name"] == "张三"
        assert alice.post("/v1/whoami", headers=as_other).status_code == 403
    assert alice.post("/v1/whoami", headers={"Agentpost-Agent": "ALICE"}).status_code == 200
    assert alice("send", 400, to="alice", body="x", sender="张三")["code"] == "unknown_field"
    assert api.operator("whoami", 400)["code"] == "no_agent"


@pytest.mark.parametrize(
    ("fields", "code", "said"),
    [
        ({"too": "bob"}, "unknown_field", 'Did you mean "to"?'),
        ({"files": [{"name": "a", "content": "", "path": "a"}]}, "unknown_field", "'path'"),
        ({"kind": "question"}, "invalid", "notify, query"),
        ({"body": 7}, "invalid", "at `body`"),
        ({"files": [{"name": "a", "content": "not base64!"}]}, "invalid", "files[0].content"),
        ({"delay": "soon"}, "invalid_duration", "90s"),
        ({"body": "a\0b"}, "invalid_text", "NUL"),
    ],
)
def test_a_bad_field_is_named_and_nothing_is_sent(api, fields, code, said):
    bob = api.agent("bob")
    error = bob("send", 400, **{"to": "bob", "body": "x"} | fields)
    assert error["code"] == code and said in error["message"] + error["hint"]
    assert bob("peek")["mail"] == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_request_may_be_a_file_as_an_editor_saved_it(api, encoding):
    saved = '{\r\n  "to": "bob",\r\n  "body": "你好"\r\n}\r\n'.encode(encoding)
    assert api.agent("bob").post("/v1/send", content=saved).json()["body"] == "你好"


def test_wrong_paths_methods_and_bodies_get_json_that_shows_the_way(api):
    bob = api.agent("bob")
    assert '"/v1/send"' in bob("sned", 404)["hint"]
    assert "missing required field `body`" in bob("send", 400, to="bob")["message"]
    assert bob.get("/v1/send").json()["error"]["hint"] == "Use POST."
    assert bob.post("/v1/receive?wait=5").json()["error"]["code"] == "unknown_field"
    for body in (b"to=bob", b"[]", '{"body": "你好"}'.encode("gbk")):
        assert bob.post("/v1/send", content=body).json()["error"]["code"] == "invalid_json"


def test_an_ask_is_one_request_and_its_answer_does_not_come_twice(api):
    alice, bob = api.agent("alice"), api.agent("bob")
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(alice, "ask", to="bob", body="Ship it?")
        (question,) = bob("receive", wait="1m")["mail"]
        bob("reply", claim=question["claim"], body="Yes.")
        assert [each["message"]["body"] for each in asked.result()["answers"]] == ["Yes."]
    assert alice("receive")["mail"] == []


def test_the_answer_to_an_ask_that_ran_out_goes_to_the_inbox(api):
    alice, bob = api.agent("alice"), api.agent("bob")
    asked = alice("ask", to="bob", body="Ship it?", wait=0.05)
    assert not asked["complete"]
    bob("reply", claim=bob("receive")["mail"][0]["claim"], body="Late.")
    assert alice("receive")["mail"][0]["reply_to"] == asked["question"]


def test_an_attachment_is_a_download_whatever_it_claims_to_be(api):
    bob, page = api.agent("bob"), b"<script>alert(1)</script>\xff"
    file = {"name": '报告 "1"?.html', "content": base64.b64encode(page).decode()}
    id = bob("send", to="bob", body="", files=[file])["id"]
    got = bob.get(f"/v1/attachments/{id}/报告 %221%22%3F.html")
    assert (got.content, got.headers["content-type"]) == (page, "text/html")
    assert got.headers["content-disposition"].startswith("attachment; filename*=UTF-8''%E6%8A")
    assert "sandbox" in got.headers["content-security-policy"]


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


@pytest.mark.parametrize("door", ["api", "mcp"])
def test_a_client_that_leaves_a_long_poll_takes_no_mail_with_it(api, office, door):
    bob = api.agent("bob")
    if door == "api":
        connection = api.begin(bob, "/v1/receive", wait=600)
    else:
        call = {"method": "tools/call", "params": {"name": "read", "arguments": {"wait": 50}}}
        connection = api.begin(bob, "/mcp", "Accept: application/json", jsonrpc="2.0", id=1, **call)
    eventually(lambda: listening(office, "bob"))
    connection.close()
    eventually(lambda: not listening(office, "bob"), 25)
    bob("send", to="bob", body="Still here.")
    assert bob("receive")["mail"][0]["attempt"] == 1


def test_mail_that_is_claimed_just_as_its_client_leaves_is_given_back(api, office, monkeypatch):
    from agentpost.office.mail import claims

    bob, claiming, left = api.agent("bob"), threading.Event(), threading.Event()
    bob("send", to="bob", body="Caught in between.")
    hand_out = claims.hand_out

    def slowly(*arguments):
        claiming.set()
        left.wait(60)
        return hand_out(*arguments)

    monkeypatch.setattr(claims, "hand_out", slowly)
    connection = api.begin(bob, "/v1/receive", wait=600)
    claiming.wait(60)
    connection.shutdown(1)
    assert connection.recv(1) == b""
    bob("whoami")
    left.set()
    eventually(lambda: bob("log", type="returned")["events"])
    assert bob("receive")["mail"][0]["attempt"] == 1


def test_waiters_take_no_thread_each_and_a_timer_wakes_only_its_own(api, office, monkeypatch):
    from agentpost.office.mail import claims

    waiters = [api.begin(api.agent(f"a{n}"), "/v1/receive", wait=600) for n in range(40)]
    eventually(lambda: all(agent.listening for agent in office.agents()))
    assert threading.active_count() < 30
    looks, reader = [], claims.reader
    monkeypatch.setattr(claims, "reader", lambda tx: looks.append(tx.me.name) or reader(tx))
    office.agent("a1").send("a0", "Later.", delay=0.2)
    assert waiters[0].recv(12) == b"HTTP/1.1 200"
    assert set(looks) == {"a0"}


def test_a_waiter_goes_on_listening_and_is_woken_though_its_bell_is_gone(url, office, monkeypatch):
    from agentpost.office.agents import presence
    from agentpost.office.desk.local import LocalDesk

    monkeypatch.setattr(LocalDesk, "fallback", 0.05)
    monkeypatch.setattr(presence, "LIFETIME", 0.6)
    with serving(url) as api:
        waiter = api.begin(api.agent("Bob"), "/v1/receive", wait=600)
        eventually(lambda: listening(office, "Bob"))
        advance(url, 1000)
        eventually(lambda: listening(office, "Bob"))
        shutil.rmtree(f"{url}/bells")
        office.agent("bob").send("bob", "Unannounced.")
        assert waiter.recv(12) == b"HTTP/1.1 200"
