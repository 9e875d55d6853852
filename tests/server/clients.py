"""A served post office as tests see it: plain HTTP clients, one for each token."""

import contextlib
import json
import socket
from http.client import HTTPResponse
from urllib.parse import urlsplit

import httpx

from agentpost.office.agents import tokens
from agentpost.remote.desk import RemoteDesk
from agentpost.remote.wire import ROOT
from tests.backends.http import served

PATHS = ("/v1/send", f"{ROOT}/send", "/mcp", "/a2a/bob", "/dashboard/do/send")


class Client(httpx.Client):
    def __init__(self, url, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=url, headers=headers, timeout=60, trust_env=False, verify=False)
        self.token = token

    def __call__(self, operation, /, status=200, **fields):
        """Call an operation under /v1. Returns its result, or its error."""
        response = self.post(f"/v1/{operation}", json=fields)
        assert response.status_code == status, response.text
        return response.json() if status == 200 else response.json()["error"]


class Api:
    def __init__(self, url, token, stack):
        self.url, self._stack = url, stack
        self.desk = stack.enter_context(contextlib.closing(RemoteDesk(url, token)))
        self.operator = self.client(token)

    def client(self, token):
        return self._stack.enter_context(Client(self.url, token))

    def token(self, agent):
        return self.desk.call(tokens.create_token, agent).secret

    def agent(self, name):
        """A client with a new token of this agent's, who joins if need be."""
        self.operator("join", name=name)
        return self.client(self.token(name))

    def revoke(self, client):
        self.desk.call(tokens.revoke_token, client.token)

    def connect(self):
        """A bare connection."""
        address = urlsplit(self.url)
        connection = socket.create_connection((address.hostname, address.port), 60)
        return self._stack.enter_context(connection)

    def begin(self, client, path, *headers, **fields):
        """A bare connection on which a request has been sent."""
        connection, body = self.connect(), json.dumps(fields)
        connection.sendall(head(client, path, len(body), *headers) + body.encode())
        return connection


def head(client, path, length, *headers):
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {client.token}"]
    lines += ["Content-Type: application/json", *headers]
    lines += [f"Content-Length: {length}"] * (length is not None)
    return "\r\n".join([*lines, "", ""]).encode()


@contextlib.contextmanager
def serving(store_url, **options):
    with contextlib.ExitStack() as stack:
        yield Api(*stack.enter_context(served(store_url, **options)), stack)


def refusal(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.loads(response.read())["error"]
