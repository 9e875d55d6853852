"""The same tools on a post office that is served: through `agentpost mcp`, and at /mcp."""

import contextlib

import httpx
import pytest
from mcp.client.streamable_http import streamable_http_client

from agentpost.client.address import open_desk
from agentpost.office.agents import tokens
from tests.backends.http import served
from tests.driving import eventually, listening
from tests.mcp.client import connected, process


@pytest.fixture(params=["stdio", "streamable"])
def tools(request, url, bob):
    with served(url) as (address, _), contextlib.closing(open_desk(url)) as desk:
        token = desk.call(tokens.create_token, "bob").secret
        if request.param == "stdio":
            server = process(address, AGENTPOST_TOKEN=token)
        else:
            headers = {"Authorization": f"Bearer {token}"}
            http = httpx.AsyncClient(headers=headers, timeout=60, trust_env=False)
            server = streamable_http_client(f"{address}/mcp", http_client=http)
        with connected(server) as reached:
            yield reached


def test_the_token_names_the_agent_and_every_tool_works(tools, url, office, alice, bob):
    assert tools("agents")["you"] == "bob"
    assert url not in tools.text("read")
    waiting = tools.start("read", wait=50)
    eventually(lambda: listening(office, "bob"))
    waiting.cancel()
    eventually(lambda: not listening(office, "bob"), 25)

    question, notice = alice.send("bob", "Green?", kind="query"), alice.send("bob", "Lunch.")
    tools("finish", claim=tools("read", id=notice.id)["mail"][0]["claim"])
    tools("reply", claim=tools("read", wait=5)["mail"][0]["claim"], body="Yes.")
    tools("send", to="alice", body="Really.", thread=question.id)
    assert tools("ask", to="alice", body="Why?", timeout=0)["answers"][0]["status"] == "timeout"
    said = [mail["body"] for mail in tools("thread", id=question.id)["messages"]]
    assert said == ["Green?", "Yes.", "Really."]
    assert [hit["id"] for hit in tools("search", text="lunch")["messages"]] == [notice.id]
    assert {mail.sender for mail in alice.peek()} == {"bob"}
