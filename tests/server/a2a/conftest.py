"""A served agent, and an official A2A client that gives it tasks."""

from urllib.parse import quote

import httpx
import pytest

from agentpost.office.agents import tokens
from tests.backends.http import served
from tests.server.a2a.client import reaching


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
