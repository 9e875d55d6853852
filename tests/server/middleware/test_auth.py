"""Every route of every door, with no token, a revoked one, and another agent's.

The routes are read from the router themselves, so a new one is tried without being listed here.
"""

import asyncio
import contextlib
import importlib
import json
import os
from typing import get_args
from urllib.parse import urlsplit

import msgspec
import pytest
from starlette.routing import Route

from agentpost.client.address import open_desk, open_store
from agentpost.errors import Refused
from agentpost.extensions.bridge import conversations, tracked_mail
from agentpost.extensions.terminals import addresses
from agentpost.mcp.tools import TOOLS
from agentpost.office.admin import configure, export
from agentpost.office.agents import presence, sealed_tokens
from agentpost.office.engine.operation import OPERATIONS
from agentpost.office.mail import claims, replies, sending, status, threads
from agentpost.office.reports import needs
from agentpost.office.values.model import Draft, File
from agentpost.remote.wire import ROOT
from agentpost.server.api import catalogue
from agentpost.server.dashboard import pages
from agentpost.server.middleware.auth import Auth
from agentpost.server.routing import Router
from tests.server.clients import serving

SECRET = "tangerine"
OPEN_TO_ALL = {
    "GET /health",
    "GET /openapi.json",
    "GET /",
    "GET /dashboard",
    "GET /dashboard/static/{version}/{name}",
    "GET /dashboard/key-worker.js",
    "GET /dashboard/{rest:path}",
    "POST /dashboard/do/sign-out",
    "GET /alert/{token:path}",
    "POST /alert/{token:path}",
}
ODD = {
    "datetime": ("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "0001-01-01T00:00:00"),
    "dict": ({"\0": 1}, {"a": float("nan")}),
    "tuple": ([], [""], ["\0"], ["\ud800"]),
    "str": ("", "\0", "a\ud800", "@", "x" * 9000),
    "int": (0, -1, 2**63, -(2**70)),
    "float": (0, -1, 1e300, float("inf"), float("nan"), 10**400),
}
HANDLE = {"machine": presence.this_machine(), "key": "bob's"}
OPENING = {"handle": HANDLE, "pid": os.getpid(), "host": "claude", "agent": "bob"}
OPENING |= {"folder": "/shop", "project": "/shop", "takes_over": True}
A2A_METHODS = ("GetTask", "ListTasks", "CancelTask", "SubscribeToTask", "GetExtendedAgentCard")


@pytest.fixture
def scene(url):
    with contextlib.ExitStack() as stack:
        api = stack.enter_context(serving(url))
        yield Scene(api, url, stack.enter_context(contextlib.closing(open_desk(url))))


class Scene:
    """Mail from alice to bob in every state, all of it about the secret. eve has no part in it."""

    def __init__(self, api, url, desk):
        self.api, self.url, self.desk = api, url, desk
        self.alice, self.bob, self.eve = map(api.agent, ("alice", "bob", "eve"))
        alice, bob = desk.speaking_as("alice"), desk.speaking_as("bob")
        desk.call(configure.configure, "attempts", "1")
        said = {"to": ("bob",), "body": SECRET, "subject": SECRET, "data": {"about": SECRET}}
        said["files"] = (File(name="plan.txt", content=SECRET.encode()),)

        def claimed(**more):
            alice.call(sending.send, Draft(**said, **more))
            return bob.call(claims.receive).mail[0]

        answered, dead = claimed(kind="query"), claimed()
        bob.call(replies.reply, answered.claim, SECRET)
        bob.call(claims.fail, dead.claim, SECRET)
        task = claimed(kind="delegate")
        bob.call(replies.progress, task.claim, SECRET)
        alice.call(threads.close_thread, answered.id, SECRET)
        held = alice.call(sending.send, Draft(**said, thread=answered.id))
        alice.call(conversations.start_conversation, "talk", "bob", 5, {"about": SECRET})
        turn = alice.call(tracked_mail.send_tracked, Draft(**said), conversation="talk").sent
        part = {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": SECRET}]}
        now = {"message": part, "configuration": {"returnImmediately": True}}
        sent = self.send(self.alice, "POST", "/a2a/bob", _rpc("SendMessage", now))
        self.claim, self.held = task.claim, held.id
        a2a_task = json.loads(sent[1])["result"]["task"]["id"]
        self.ids = [task.id, answered.id, dead.id, held.id, turn.id, a2a_task]
        self.handle = addresses.Handle(**HANDLE)
        bob.call(addresses.open_terminal, addresses.Opening(**OPENING | {"handle": self.handle}))

    def state(self):
        """How the mail and bob's terminal stand, the rules, and every row with the secret."""
        pages = []
        self.desk.call(export.export_all, pages.append)
        lines = [line for page in pages for line in page.text.splitlines()]
        mail = [self.desk.call(status.status, id) for id in self.ids]
        terminal = self.desk.call(addresses.find_terminal, self.handle)
        return mail, terminal, self.desk.call(configure.rules), [x for x in lines if SECRET in x]

    def send(self, client, method, path, body=None):
        """The status and the text of a response. A browser's cookie goes with the token."""
        cookie = ""
        with contextlib.suppress(Refused):
            cookie = sealed_tokens.seal(client.token, "cookie ")
        headers = {
            "Cookie": f"agentpost_token_{urlsplit(self.api.url).port}={cookie}",
            "X-Requested-With": "agentpost",
            "Accept": "application/json, text/event-stream",
            "A2A-Version": "1.0",
        }
        given = {"data" if path.startswith("/dashboard") else "json": body}
        with client.stream(method, path, headers=headers, **given) as response:
            if response.headers.get("content-type", "").startswith("text/event-stream"):
                return response.status_code, "" if path == "/mcp" else next(response.iter_text())
            return response.status_code, response.read().decode()

    def requests(self, ids):
        """For each route: its name, and requests to it that are after alice's and bob's mail."""
        for prefix, route in asyncio.run(_routes(self.url)):
            for method in sorted((route.methods or {"POST", "DELETE"}) - {"HEAD"}):
                tried = set()
                for id in ids:
                    for path, body in self._aimed(prefix + route.path, method, id):
                        if (key := (path, json.dumps(body))) not in tried:
                            tried.add(key)
                            yield f"{method} {prefix}{route.path}", id, (method, path, body)

    def _aimed(self, path, method, id):
        aims = {"id": id, "thread": id, "claim": self.claim, "agent": "bob", "name": "plan.txt"}
        if path == ROOT + "/{operation}":
            for name in catalogue.reachable():
                for body in self._fields(name, catalogue.schema(name), id):
                    yield f"{ROOT}/{name}", body
        elif path.startswith("/v1/") and method == "POST":
            name = path.removeprefix("/v1/")
            yield from ((path, b) for b in self._fields(name, catalogue.promised_schema(name), id))
        elif path == "/mcp":
            aims |= {"to": "eve", "body": "Mine.", "timeout": 0, "text": SECRET[:5]}
            for name, tool in TOOLS.items():
                for more in ({}, {"attachment": "plan.txt"}):
                    known = tool.schema()["properties"]
                    given = {k: v for k, v in (aims | more).items() if k in known}
                    yield path, _rpc("tools/call", {"name": name, "arguments": given})
        elif path.startswith("/a2a") and method == "POST":
            path = path.format(**aims)
            yield from ((path, _rpc(m, {"id": id} if "Task" in m else {})) for m in A2A_METHODS)
            yield path, _rpc("ListTasks", {"includeArtifacts": True, "historyLength": 9})
            more = {"messageId": id, "role": "ROLE_USER", "taskId": id, "parts": [{"text": "?"}]}
            now = {"message": more, "configuration": {"returnImmediately": True}}
            yield from ((path, _rpc(m, now)) for m in ("SendMessage", "SendStreamingMessage"))
        elif path == "/dashboard/do/{action}":
            assert "release" in pages.ACTIONS
            form = aims | {"to": "eve", "body": "Mine.", "name": "eve", "confirmed": "1"}
            yield from ((path.format(action=name), form) for name in pages.ACTIONS)
        elif path == "/v1/events":
            yield f"{path}?after=222222222222", None
            yield f"{path}?after=222222222222&agent=bob&thread={id}", None
        else:
            query = f"?id={id}&name=plan.txt&agent=bob&after=222222222222&q={SECRET[:5]}"
            aims |= {"name": "main.js", "version": "1"} if "static" in path else {}
            for sort in ("unread", *get_args(needs.Sort)):
                filled = path.replace(":path", "").format(
                    operation="send", **aims, sort=sort, rest="nothing", token="nothing"
                )
                yield filled + query, None
                if not path.endswith("changes"):  # Without a cursor, it would wait.
                    yield filled, None

    def _fields(self, name, schema, id):
        """Bodies for an operation: with its required fields, and with all that can aim it."""
        aims = {
            **dict.fromkeys(("id", "question", "thread", "cause", "run_id", "result_of"), id),
            **dict.fromkeys(("agent", "target", "recipient", "sender", "name", "which"), "bob"),
            **dict.fromkeys(("body", "listener", "session_key", "value"), "Mine."),
            "claim": self.claim,
            "claims": [self.claim],
            "agents": ["bob"],
            "wanted": ["bob"],
            "requests": [id],
            "handle": HANDLE,
            "opening": OPENING,
            "watcher": "mine",
            "how": "interrupted",
            "entries": [{"claim": self.claim, "type": "text", "text": "Mine."}],
            "model": "mine",
            "messages": [id],
            "to": "eve",
            "state": "held",
            "trouble": "dead",
            "outcome": "answered",
            "open": True,
            "draft": {"to": "eve", "body": "Mine.", "thread": id},
            "conversation": "talk",
            "drafts": [{"to": "eve", "body": "Mine.", "thread": id}],
            "text": SECRET[:5],
            "max_turns": 5,
            "context": {},
            "older_than": 0,
            "command": "claude --resume 1",
            "so_far": {"total": 0},
        }
        if name == "mark_for":
            aims["kind"] = "turn"
        if name == "keep":
            aims |= {"lease": 60, "machine": "elsewhere", "pid": 1}
        if name in ("request_approval", "record_denial"):
            aims |= {"tool": "Bash", "action": "ls", "timeout": 60}
        if "session" in name:
            aims |= dict.fromkeys(("connection", "host_id", "secret", "waker", "brief"), "mine")
            aims |= {"lease": 60, "marked": [], "tokens": 1, "ending": "answered"}
            aims["before"] = {"id": id, "host_id": "mine", "is_ours": True, "brief": ""}
            aims["before"] |= {"interrupted": False, "refused": [], "tokens": 1, "usd": None}
        if name == "confirm":
            aims |= {"letter": id, "request": id}
        if "conversation" in name:
            aims["id"] = "talk"
        fields = msgspec.structs.fields(schema.type)
        required = {f.name for f in fields if f.required}
        assert required <= aims.keys(), f"Give {name}'s {required - aims.keys()} a value above."
        at_once = {"wait": 0} if any(f.name == "wait" for f in fields) else {}
        for chosen in (required | {"to"}, aims.keys() - {"max_turns"} | required):
            yield {f.name: aims[f.name] for f in fields if f.name in chosen} | at_once


def _rpc(method, params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


async def _routes(url):
    with contextlib.closing(open_store(url)) as store:
        router = Router(Auth(store))
        found = [(door.under, r) for door in router.all for r in (await door.open()).routes]
        await router.close()
    assert all(isinstance(route, Route) for _, route in found)
    return found


@pytest.mark.slow
@pytest.mark.stores("sqlite", "postgres")
def test_no_route_serves_a_stranger_or_a_revoked_token(scene):
    revoked = scene.api.agent("bob")
    assert revoked("whoami")["name"] == "bob"
    scene.api.revoke(revoked)
    before, routes = scene.state(), set()
    forged = scene.api.client(scene.bob.token[:-64] + "0" * 64)
    for route, _, request in scene.requests(scene.ids[:1]):
        routes.add(route)
        for client in (scene.api.client(None), revoked, forged):
            code, text = scene.send(client, *request)
            assert (code == 401) != (route in OPEN_TO_ALL), (request, code)
            assert SECRET not in text and "alice" not in text, request
    assert routes > OPEN_TO_ALL | {"POST /mcp", "POST /a2a/{agent}", "GET /v1/events"}
    assert scene.state() == before


@pytest.mark.slow
@pytest.mark.stores("sqlite", "postgres")
def test_no_route_shows_an_agent_the_mail_of_others_or_lets_it_change_any(scene):
    before = scene.state()
    for _, id, request in scene.requests(scene.ids):
        code, text = scene.send(scene.eve, *request)
        assert code < 500 and SECRET not in text and "dGFuZ2VyaW5l" not in text, (request, text)
        named = {id, scene.claim.partition(".")[0]}
        assert not [other for other in scene.ids if other in text and other not in named], request
        function = catalogue.reachable().get(request[1].rpartition("/")[2])
        if function and OPERATIONS[function].access == "operator" and "dashboard" not in request[1]:
            assert code == 403, (request, text)
    assert scene.state() == before


@pytest.mark.slow
@pytest.mark.stores("sqlite", "postgres")
def test_the_same_requests_do_show_the_mail_to_its_sender(scene):
    showing = {
        route
        for route, _, request in scene.requests([scene.ids[0], scene.ids[-1]])
        if SECRET in scene.send(scene.alice, *request)[1]
    }
    assert showing >= {
        *(f"POST /v1/{name}" for name in ("message", "thread", "log", "search", "tasks")),
        f"POST {ROOT}/{{operation}}",
        "GET /v1/events",
        "GET /v1/attachments/{id}/{name:path}",
        "POST /mcp",
        "POST /a2a/{agent}",
        "GET /dashboard/threads/{id}",
        "GET /dashboard/attachment",
    }


@pytest.mark.slow
@pytest.mark.stores("sqlite", "postgres")
def test_no_odd_value_in_any_field_breaks_an_operation(scene, caplog):
    """Each field in turn, while the others aim at real mail, so that the value gets far."""
    headers, broken = {"Agentpost-Agent": "bob"}, set()
    for name in catalogue.reachable():
        schema = catalogue.schema(name)
        *_, aimed = scene._fields(name, schema, scene.ids[0])
        for field in (f for f in msgspec.structs.fields(schema.type) if f.name != "wait"):
            for odd in (v for kind in ODD if kind in str(field.type) for v in ODD[kind]):
                body = json.dumps(aimed | {field.name: odd})
                response = scene.api.operator.post(f"{ROOT}/{name}", content=body, headers=headers)
                if response.status_code >= 500:
                    broken.add(f"{name}({field.name}={odd!r:.30})")
    assert not broken, sorted(broken)


def test_what_needs_the_store_itself_has_no_route_even_for_an_operator(api):
    catalogue.reachable()
    local = {each.name for each in OPERATIONS.values() if each.access == "local"}
    assert "export_all" in local and len(local) > 3
    for name in local:
        for prefix in ("v1", ROOT[1:]):
            assert api.operator.post(f"/{prefix}/{name}", json={}).status_code == 404


def test_no_two_operations_share_a_name():
    catalogue.reachable()
    own = [op.name for f, op in OPERATIONS.items() if f.__module__.startswith("agentpost.office.")]
    assert len(own) == len(set(own))


def test_an_agents_token_may_call_these_operations_and_no_other(api):
    """To open an operation to agents, check that it shows and changes only the caller's mail."""
    expected = """
        abandon accept agents answers arrivals ask attachment backlog cancel close_thread
        conversation conversations correspondence count_tracked done end_conversation extend fail
        forget_conversation give_back index_mail join latest_threads leave list_tracked listen log
        mark_read may_write message note_conversation peek pick progress receive record_carriage
        reply reply_in_person retry rules search send send_many send_tracked start_conversation
        status stopped stuck tasks thread trace track tracked traffic transcript
        unindexed update_tracked viewer whoami is_unattended
        ask_yielding asked_in briefing claimed conclude corrections defer note_session person_spoke
        take_question task_tree with_subtasks agents_named keep thread_page
        begin_turn cost end_turn own_caps receive_within_caps report_usage request_cost
        pending_alerts claim_answers acknowledge take_back_acknowledgement outline spending
        approval approvals approve await_approval record_denial refuse request_approval
        withdraw_approvals roster confirm cancel_chain denied_with
        pin pins unpin must_stop roles set_profile record_turn_events tail watch
        cancel_in_person hindrances latest_requests needs results
        set_model session_to_attach session_state
        begin_mail_turn begin_prompted_turn begin_watching_terminal close_terminal end_terminal_turn
        hold_in_terminal introduce_terminal note_terminal_session offer_terminal_turn open_terminal
        take_interruption watch_terminal find_terminal has_open_business other_terminals
        sessions_in_terminals
        adopt_sessions has_session bind_session session_recap claim_of_session begin_session_turn
        note_open_session note_session_usage end_session_turn release_session
        mark_for refuse_to_turns join_program surroundings restore_session past_exchanges
    """
    through_a2a = """
        a2a_agent a2a_cancel a2a_change a2a_collect a2a_result a2a_send a2a_task a2a_tasks
    """
    importlib.import_module("agentpost.server.a2a")
    routed = catalogue.reachable()
    open_to_agents = {each.name for each in OPERATIONS.values() if each.access == "agent"}
    assert open_to_agents & routed.keys() == set(expected.split())
    assert open_to_agents - routed.keys() == set(through_a2a.split())
    for name in through_a2a.split():
        assert api.operator.post(f"{ROOT}/{name}", json={}).status_code == 404
