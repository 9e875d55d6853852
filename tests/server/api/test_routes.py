"""The promised routes, as a client in any language sees them."""

import base64
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.driving import eventually, listening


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


@pytest.mark.slow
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
