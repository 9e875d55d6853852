"""Each example is woken by real mail, and sends some. Only its model is scripted."""

import json
import subprocess
import threading
import time

import pytest

from agentpost.office.agents import tokens
from tests.driving import AGENTPOST, eventually
from tests.hosts.model import Call, Refuse
from tests.namespace import TIMEOUT
from tests.released.release import ROOT

pytestmark = [pytest.mark.frameworks, pytest.mark.timeout(900)]
EXAMPLES = ROOT / "examples/frameworks"
NODE = "nodejs=26.10.0"
PYTHON_EXAMPLES = {
    "crewai_agent.py": "crewai",
    "langgraph_agent.py": "langgraph",
    "openai_agent.py": "openai-agents",
    "pydantic_ai_agent.py": "pydantic-ai",
}
WISH = "写一句话 about {topic}, ${HOME} and @README.md"


def call(request, tool, **arguments):
    (name,) = (name for name in request.tools if name.split("_")[-1] == tool)
    return Call(name, arguments, exact=True)


def wake(space, example):
    """Gives the example a task, and returns that with the agents `me` and `editor`."""
    me, editor, _ = map(space.office.join, ("me", "editor", "writer"))
    space.office.configure("attempts", 1)
    task = me.send("writer", WISH, kind="delegate", subject="${HOME}")
    space.start("agentpost", "run", "--as", "writer", "--", "python", str(EXAMPLES / example))
    return task, me, editor


def received(agent, space):
    """The next mail for this agent. A dead task tells its sender, and ends the wait."""
    eventually(lambda: agent.peek() or space.office.dead(), TIMEOUT)
    assert not space.office.dead(), space.office.dead()[0].delivery.reason
    return agent.receive()[0]


@pytest.mark.parametrize("example", sorted(path.name for path in EXAMPLES.glob("*.py")))
def test_the_agent_is_woken_asks_another_and_replies(environment, isolated, example):
    space = isolated(environment(PYTHON_EXAMPLES[example]).programs)

    def writer(request):
        if not request.results:
            return call(request, "ask", to="editor", body="这样写行吗？")
        return "编辑说可以。" if "Go ahead" in request.results[0] else request.results[0]

    space.model.scripts["writer"] = writer
    task, me, editor = wake(space, example)
    question = received(editor, space)
    assert (question.sender, question.body, question.parent) == ("writer", "这样写行吗？", task.id)
    time.sleep(6 * (example == "openai_agent.py"))  # Longer than that SDK waits by default.
    question.reply("Go ahead.")
    result = received(me, space)
    assert (result.body, result.reply_to) == ("编辑说可以。", task.id)
    assert WISH in space.model.requests["writer"][0].prompt


def test_a_slow_answer_reaches_crewai_which_gives_a_tool_30_seconds(environment, isolated):
    space, timed_out = isolated(environment("crewai").programs), threading.Event()

    def writer(request):
        if not request.results:
            return call(request, "ask", to="editor", body="May I?", timeout=50)
        if len(request.results) == 1:
            timed_out.set()
            return call(request, "read", wait=50)
        return "\n".join(request.results)

    space.model.scripts["writer"] = writer
    _, me, editor = wake(space, "crewai_agent.py")
    question = received(editor, space)
    assert timed_out.wait(TIMEOUT)
    question.reply("Go ahead.")
    asked, read = map(json.loads, received(me, space).body.splitlines())
    assert asked["answers"][0]["why"].startswith("No answer within 25s")
    assert read["mail"][0]["body"] == "Go ahead."
    assert editor.peek() == []


ASK_TWICE = """
import asyncio
from agents.mcp import MCPServerStdio

async def main():
    server = {"command": "agentpost", "args": ["mcp", "--as", "writer"]}
    # The default of 5 s is for the start too, which a busy machine misses.
    async with MCPServerStdio(server, client_session_timeout_seconds=120) as tools:
        question = {"to": "editor", "body": "May I?"}
        try:
            await tools.session.call_tool("ask", question, read_timeout_seconds=5)
        except Exception as error:
            print(error)
        print((await tools.call_tool("ask", question)).content[0].text)

asyncio.run(main())
"""


def test_the_openai_sdk_meets_its_own_timeout_only_once(environment, isolated):
    space = isolated(environment("openai-agents").programs)
    editor = space.office.join("editor")
    done = space.run("python", "-c", ASK_TWICE)
    assert done.returncode == 0, done.stderr
    first, second = done.stdout.splitlines()
    assert "timed out" in first
    assert json.loads(second)["answers"][0]["status"] == "timeout"
    assert "within 50s" not in second
    assert len(editor.peek()) == 1


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    folder = tmp_path_factory.mktemp("node") / "env"
    install = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge"]
    subprocess.run([*install, "--prefix", folder, NODE], check=True)
    return folder / "bin"


@pytest.fixture
def typescript(node, isolated):
    """The example serves `writer` with a lease of 3 s. It is started before its server."""
    space = isolated(node)
    space.office.join("writer")
    space.office.configure("backoff", 0)
    token = space.office._desk.call(tokens.create_token, "writer").secret
    given = ["AGENTPOST_URL=http://127.0.0.1:7678", f"AGENTPOST_TOKEN={token}", "LEASE=3"]
    space.start("env", *given, "node", str(EXAMPLES / "http_agent.mts"))
    eventually(lambda: "Trying receive again" in space.log.read_text())
    space.start(*AGENTPOST, "serve")
    return space


def test_the_typescript_agent_sends_and_keeps_its_claim_for_longer_than_the_lease(typescript):
    me, editor = map(typescript.office.join, ("me", "editor"))

    def writer(request):
        if not request.results:
            return call(request, "send", to="editor", body="开始了")
        time.sleep(7)
        return "写好了。"

    typescript.model.scripts["writer"] = writer
    task = me.send("writer", WISH, kind="delegate")
    note = received(editor, typescript)
    assert (note.sender, note.body, note.cause) == ("writer", "开始了", task.id)
    assert typescript.office.agent("writer").receive(wait=5) == []
    assert received(me, typescript).body == "写好了。"
    assert typescript.office.status(task.id).deliveries[0].attempts == 1


def test_the_typescript_agent_drops_cancelled_work_and_fails_what_its_model_refuses(typescript):
    me, over = typescript.office.join("me"), threading.Event()
    planned = iter([lambda: over.wait() and "Too late.", lambda: Refuse(500), lambda: "Done."])
    typescript.model.scripts["writer"] = lambda _: next(planned)()
    cancelled = me.send("writer", "Never mind.", kind="delegate")
    eventually(lambda: typescript.model.requests)
    typescript.office.cancel(cancelled.id)
    me.done(me.receive())
    task = me.send("writer", "Write.", kind="delegate")
    result = received(me, typescript)
    over.set()
    assert (result.body, result.reply_to) == ("Done.", task.id)
    assert typescript.office.status(task.id).deliveries[0].attempts == 2
