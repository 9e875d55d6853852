"""The ACP host, with an agent of our own that can be told to misbehave."""

import json
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from acp import schema

from agentpost.hosts import connecting
from agentpost.hosts.acp import driver
from agentpost.hosts.turns import exchange, live_session
from agentpost.hosts.waker import Options, Waker
from tests.driving import eventually

pytestmark = pytest.mark.slow

AGENT = (sys.executable, str(Path(__file__).with_name("acp_agent.py")))
DONE = {"result": {"stopReason": "end_turn"}}
HANG = {"hang": True}
SHELL = {"kind": "execute", "title": "Tidy up", "rawInput": {"command": "rm -r build"}}


class Helper:
    """The ACP agent `helper`, to which alice writes."""

    def __init__(self, office, url, folder):
        self.office, self.url, self.folder = office, url, folder
        self.alice = office.join("alice")
        office.join("helper")

    def send(self, *steps, **options):
        return self.alice.send("helper", json.dumps(steps), kind="query", **options)

    def wake(self, start="well", timeout=None, **choices):
        """Runs one turn, and returns its report."""
        command = (*AGENT, start)
        new = connecting.describe("acp", self.url, "helper", folder=self.folder, command=command)
        reports = []

        def on_report(report):
            reports.append(report)
            waker.stop()

        waker = Waker(replace(new, **choices), Options(timeout=timeout, on_report=on_report))
        waker.run()
        return reports[0]

    def answer(self, *steps, start="well", **options):
        self.send(*steps, **options)
        self.wake(start)
        (answer,) = self.alice.receive()
        answer.done()
        return answer

    def heard(self, method):
        file = self.folder / "heard"
        lines = file.read_text().splitlines() if file.exists() else []
        return [each["params"] for each in map(json.loads, lines) if each.get("method") == method]

    def copy(self, sent):
        return self.office.status(sent.id).deliveries[0]


@pytest.fixture
def helper(office, url, tmp_path):
    return Helper(office, url, tmp_path)


def call(id, **more):
    return {"update": {"sessionUpdate": "tool_call", "toolCallId": id, "title": "Look", **more}}


def test_any_command_is_connected_answers_and_is_kept_when_connecting_again(cli, alice, tmp_path):
    words = ("connect", "acp", "--as", "审稿", "--folder", str(tmp_path))
    told = cli(*words, "--", *AGENT, "chatty").stdout
    assert "is connected to an ACP agent" in told and "--approvals" in told
    assert cli.json(*words)["command"] == [*AGENT, "chatty"]
    alice.send("审稿", '["青鸟"]', kind="query")
    cli("run", "--once")
    assert [mail.body for mail in alice.receive()] == ["青鸟"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("acp",), "needs the command"),
        (("acp", "--", "no-such-agent", "acp"), "no program"),
        (("acp", "--", "cat"), "Method not found"),
        (("acp", "--", "sh", "-c", "echo Bad flag >&2; exit 2"), "It said: Bad flag"),
        (("claude", "--", "cat"), "takes no command"),
        (("goose", "--", "goose", "acp"), "connect acp --as bob"),
    ],
)
def test_a_command_that_is_no_agent_is_not_connected(cli, words, said):
    done = cli("connect", words[0], "--as", "bob", *words[1:], status=None)
    assert done.returncode and said in done.stderr
    assert "not connected" in cli("run", "--as", "bob", status=1).stderr


def test_the_answer_is_what_follows_the_last_tool_call_and_has_no_replayed_history(helper):
    first = helper.answer("Let me look.", call("1"), "It is ", {"print": "[info] Hm"}, "blue.")
    second = helper.answer("Still blue.", thread=first.thread)
    assert (first.body, second.body) == ("It is blue.", "Still blue.")
    assert len({each["sessionId"] for each in helper.heard("session/prompt")}) == 1


@pytest.mark.parametrize(("start", "transport"), [("http", "url"), ("well", "command")])
def test_the_mail_tools_come_over_http_or_else_over_stdio(helper, start, transport):
    helper.send({"send": {"to": "alice", "body": "By the tool."}}, "Sent.")
    helper.wake(start)
    got = [(mail.sender, mail.body) for mail in helper.alice.receive(limit=9)]
    assert got == [("helper", "By the tool."), ("helper", "Sent.")]
    assert transport in helper.heard("session/new")[0]["mcpServers"][0]


@pytest.mark.parametrize("start", ["http", "well"])
def test_all_that_the_agent_is_sent_fits_the_schema_of_the_protocol(helper, start):
    first = helper.answer({"ask": SHELL}, start=start)
    helper.send(HANG, thread=first.thread)
    helper.wake(start, timeout=1)
    models = {
        "initialize": schema.InitializeRequest,
        "session/new": schema.NewSessionRequest,
        "session/load": schema.LoadSessionRequest,
        "session/prompt": schema.PromptRequest,
        "session/cancel": schema.CancelNotification,
        None: schema.RequestPermissionResponse,
    }
    heard = [json.loads(line) for line in (helper.folder / "heard").read_text().splitlines()]
    assert {each.get("method") for each in heard} == set(models)
    for each in heard:
        sent = each.get("params") or each["result"]
        read = models[each.get("method")].model_validate(sent)
        assert read.model_dump(mode="json", by_alias=True, exclude_unset=True) == sent


@pytest.mark.parametrize("start", ["well", "forgetful"])
def test_a_session_that_cannot_be_resumed_gives_way_to_a_new_one(helper, start):
    first = helper.answer("One.", start=start)
    (helper.folder / helper.heard("session/prompt")[0]["sessionId"]).unlink()
    assert helper.answer("Two.", start=start, thread=first.thread).body == "Two."
    assert len({each["sessionId"] for each in helper.heard("session/prompt")}) == 2


@pytest.mark.parametrize(
    ("start", "steps", "limit", "cause"),
    [
        ("hang", [], (live_session, "TIME_TO_OPEN"), "opened no session in 1 s"),
        ("junk", [], (driver, "TIME_AFTER_JUNK"), "Welcome! Press any key."),
        ("flood", [], None, "that is no message"),
        ("toolless", [], (driver, "TIME_FOR_TOOLS"), "without the mail tools"),
        ("logged-out", [], None, "Who are you?"),
        ("newer", [], None, "speaks ACP 2"),
        ("well", [{"exit": 9}], None, "It exited (9). It said: Out of memory"),
        ("well", [{"print": '{"jsonrpc": "2.0", "par'}, DONE], None, "breaks its protocol"),
        ("well", [{"update": {"sessionUpdate": "agent_message_chunk"}}], None, "its protocol"),
        ("well", [{"result": {"stopReason": 7}}], None, "not as ACP defines"),
        ("well", [{"error": "No."}], None, "breaks its protocol"),
        ("well", ["HTTP 401: Invalid key", DONE], None, "HTTP 401: Invalid key"),
        ("well", [{"log": "WARNING Retrying API call in 600s"}, HANG], None, "in 600s (until 20"),
        ("well", ["Hm.", {"error": {"code": -32003, "message": "No."}}], None, "No."),
        ("well", [{"error": {"code": 503, "message": "No."}}], None, "No."),
    ],
)
def test_an_agent_that_misbehaves_is_an_outage_with_its_cause(
    helper, monkeypatch, start, steps, limit, cause
):
    if limit:
        monkeypatch.setattr(*limit, 1)
    sent = helper.send(*steps)
    report = helper.wake(start)
    assert report.ending == "outage" and cause in report.detail
    assert (helper.copy(sent).state, helper.copy(sent).attempts) == ("unread", 0)
    assert bool(helper.heard("session/prompt")) == (start == "well")
    assert helper.alice.receive() == []


def test_an_agent_that_falls_silent_is_an_outage_and_is_told_to_stop(helper, monkeypatch):
    monkeypatch.setattr(exchange, "SILENCE", 1)
    sent = helper.send(HANG)
    assert "reported nothing for 1 s" in helper.wake().detail
    assert helper.copy(sent).attempts == 0
    assert helper.heard("session/cancel")


@pytest.mark.parametrize(("steps", "ending"), [([HANG], "outage"), ([call("1"), HANG], "failed")])
def test_a_timeout_uses_an_attempt_only_if_the_model_had_begun(helper, monkeypatch, steps, ending):
    monkeypatch.setattr(exchange, "SILENCE", 1 if ending == "failed" else 600)
    helper.send(*steps)
    assert helper.wake(timeout=4).ending == ending


@pytest.mark.parametrize(
    "steps",
    [
        ["Half an ans", {"result": {"stopReason": "max_tokens"}}],
        ["I will not.", {"result": {"stopReason": "refusal"}}],
        ["Half an ans", {"exit": 0}],
        ["Half an ans", {"print": '{"jsonrpc": "2.0", "par'}, DONE],
        [{"error": {"code": -32603, "message": "Internal", "data": {"details": "400 Too odd"}}}],
    ],
)
def test_a_turn_with_no_whole_answer_is_a_failure(helper, steps):
    sent = helper.send(*steps)
    assert helper.wake().ending == "failed"
    assert (helper.copy(sent).state, helper.copy(sent).attempts) == ("unread", 1)
    assert helper.alice.receive() == []


def test_cancelling_the_mail_cancels_the_turn(helper):
    sent = helper.send("Hm.", HANG)
    turn = threading.Thread(target=helper.wake)
    turn.start()
    eventually(lambda: helper.heard("session/prompt"))
    helper.office.cancel(sent.id)
    turn.join()
    assert helper.heard("session/cancel")


@pytest.mark.parametrize(
    ("asked", "is_ours"),
    [
        ({"name": "mcp__agentpost__send"}, True),
        ({"_meta": {"claudeCode": {"toolName": "mcp__agentpost__ask"}}}, True),
        ({"title": "mcp__agentpost__send", "kind": "other"}, False),
        ({"title": "send (agentpost MCP Server)", "rawInput": {"name": "agentpost_send"}}, False),
        ({"name": "mcp__agentpost__other__send"}, False),
        (
            {"_meta": {"gemini-cli": {"mcp": {"server_name": "x", "tool_name": "agentpost_send"}}}},
            False,
        ),
        (SHELL, False),
    ],
)
def test_only_a_tool_that_is_ours_by_its_name_is_allowed(helper, asked, is_ours):
    answer = helper.answer({"ask": asked})
    assert answer.body.split()[0] == ("allow_once" if is_ours else "reject_once")
    assert ("denied" in answer.data) != is_ours


def test_a_turn_that_ends_at_a_refusal_goes_on_and_the_model_is_told_why(helper):
    answer = helper.answer({"ask": SHELL | {"mute": True}}, DONE, "I may not.")
    assert answer.body.startswith("I may not.") and "rm -r build" in answer.body
    assert "was denied" in helper.heard("session/prompt")[1]["prompt"][0]["text"]


def test_the_operator_sees_the_exact_edit_and_grants_it_once(helper, cli):
    cli("config", "operator", "alice")
    edit = {"type": "diff", "path": "/a", "oldText": "same\nold", "newText": "same\nnew"}
    sent = helper.send(call("1", kind="edit", content=[edit]), {"ask": {}})
    turn = threading.Thread(target=helper.wake, kwargs={"approvals": True})
    turn.start()
    (asked,) = eventually(helper.office.approvals)
    helper.office.approve(asked.id)
    turn.join()
    assert "│ -old\n│ +new" in asked.action and "/a" in asked.action
    assert helper.office.thread(sent.id).messages[-1].body == "allow_once"


def test_each_turn_is_charged_what_it_added_to_the_sessions_total(helper, cli):
    def total(usd, **more):
        cost = {"amount": usd, "currency": "USD"}
        return {"update": {"sessionUpdate": "usage_update", "used": 1, "cost": cost, **more}}

    by_turn = {"result": {"stopReason": "end_turn", "usage": {"totalTokens": 100}}}
    first = helper.answer("One.\n[DONE]", total(0.25), by_turn)
    whole = total(1.0, cumulativeUsage={"totalTokens": 350})
    helper.answer("Two.\n[DONE]", whole, by_turn, thread=first.thread)
    (row,) = cli.json("cost", "--by", "thread")
    assert (row["turns"], row["tokens"], row["usd"]) == (2, 350, 1.0)


def test_a_hook_loads_no_driver():
    code = "import sys, agentpost.hosts.terminals.events; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"httpx", "websockets", "psutil", "agentpost.hosts.acp.driver"} & set(loaded)


def test_up_shows_the_command_first_and_serves_nothing_if_it_is_no_agent(cli, tmp_path):
    (tmp_path / "agentpost.toml").write_text('[agents.bob]\nhost = "acp"\ncommand = ["cat", "-u"]')
    assert "by running cat -u" in cli("up", "--dry-run", cwd=tmp_path).stdout
    done = cli("up", cwd=tmp_path, status=1)
    assert "agents.bob: cat:" in done.stderr and "run `agentpost up` again" in done.stderr
    assert "Serving" not in done.stdout
