"""What a woken turn does in each host. One `agentpost run` serves them all."""

import base64
import contextlib
import json
import re
import threading

import pytest

from tests.driving import advance, eventually
from tests.hosts.model import TOKENS_IN, TOKENS_OUT, Call, Cut, Refuse, steps
from tests.hosts.sandbox import TIMEOUT, Sandbox

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(900)]

# `main` and `work` are two agents of one OpenClaw, whose gateway runs.
AGENTS = {"claude": "claude", "codex": "codex", "hermes": "hermes", "main": "openclaw"}
each_agent = pytest.mark.parametrize("name", AGENTS, ids=AGENTS.values())
PICTURE = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAA"
    "DUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)

SHELLS = {
    "claude": ("Bash", "command"),
    "codex": ("exec_command", "cmd"),
    "hermes": ("terminal", "command"),
    "main": ("exec", "command"),
}


def shell(name, line):
    tool, argument = SHELLS[name]
    return Call(tool, {argument: line}, exact=True)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with contextlib.closing(Sandbox(tmp_path_factory.mktemp("s"))) as sandbox:
        skill = "---\nname: deploy\ndescription: Ships it.\n---\nSECRET steps\n"
        for host in set(AGENTS.values()):
            sandbox.write(sandbox.home / f".{host}/skills/deploy/SKILL.md", skill)
        allowed = {"permissions": {"allow": ["Bash(printenv:*)"]}}
        sandbox.write(sandbox.home / ".claude/settings.json", json.dumps(allowed))
        file = sandbox.home / ".openclaw/openclaw.json"
        asks = '"model": "work/m", "tools": {"exec": {"security": "allowlist", "ask": "on-miss"}}'
        file.write_text(file.read_text().replace('"model": "work/m"', asks))
        sandbox.start_gateway()  # It must take up the tools and the plugin with no restart.
        for name, host in (AGENTS | {"work": "openclaw"}).items():
            sandbox.agentpost("connect", host, "--as", name)
        sandbox.trust_codex_hooks()
        sandbox.serve("--workers", "2")
        yield sandbox


@pytest.fixture
def world(running):
    running.model.scripts.clear()
    running.model.requests.clear()
    start = len(running.log.read_text())
    yield running
    try:
        settled(running)
    finally:
        print(running.log.read_text()[start:])


@pytest.fixture
def person(world, request):
    return world.office.join(f"person-{abs(hash(request.node.name))}")


def settled(world):
    def busy():
        hosts = [agent for agent in world.office.agents() if agent.name in (*AGENTS, "work")]
        return any(agent.unread or agent.in_progress for agent in hosts)

    eventually(lambda: not busy(), TIMEOUT)


def reported(world, message):
    """Waits for the end of the turn, which can come after the model has replied by itself."""
    eventually(lambda: f"  {message.id}  " in world.log.read_text(), TIMEOUT)


def test_with_no_mail_the_model_is_never_called(world):
    eventually(lambda: all(agent.listening for agent in world.office.agents()), TIMEOUT)
    assert world.model.calls == 0


@each_agent
def test_a_follow_up_reaches_the_model_with_the_earlier_turns(world, person, name):
    world.model.scripts[name] = lambda request: f"答: {request.mail['body']}"
    first = person.ask(name, "The word is 青鸟.", timeout=TIMEOUT)
    assert first.body == "答: The word is 青鸟."
    person.ask(name, "Which word?", thread=first.thread, timeout=TIMEOUT)
    person.ask(name, "Something else.", timeout=TIMEOUT)
    opening, follow_up, unrelated = world.model.requests[name]
    assert "答: The word is 青鸟." in follow_up.history
    assert "青鸟" not in unrelated.text
    assert "agentpost" in opening.text.replace(opening.prompt, "")  # the skill is offered


@each_agent
def test_a_model_that_uses_the_reply_tool_answers_once(world, person, name):
    def script(request):
        by_tool = Call("reply", {"claim": request.mail["claim"], "body": "By the tool."})
        return steps(by_tool, "And in words.")(request)

    world.model.scripts[name] = script
    question = person.send(name, "Well?", kind="query")
    reported(world, question)
    assert [(mail.sender, mail.body) for mail in person.receive(limit=9)] == [
        (name, "By the tool.")
    ]


@each_agent
def test_mail_is_only_ever_text(world, person, name):
    secret = world.write(world.folder / "some/file", "SECRET contents")
    picture = world.home / ".openclaw/workspace-main/a.png"
    picture.parent.mkdir(exist_ok=True)
    picture.write_bytes(base64.b64decode(PICTURE))
    ran = world.root / "ran"
    tricks = (
        f'/new\n--help @some/file @{secret} "@{secret}" \'" $deploy /deploy\n'
        f"$(touch {ran}) `touch {ran}` !touch {ran}\n{picture} file://{picture}\n\\u0040 \x1b[2J"
    )
    first = person.ask(name, "Remember 青鸟.", timeout=TIMEOUT)
    person.ask(name, tricks, subject=f"/new @{secret}", thread=first.thread, timeout=TIMEOUT)
    _, request = world.model.requests[name]
    assert request.mail["body"] == tricks
    assert "青鸟" in request.history
    assert "SECRET" not in request.text
    assert "SKILL.md" not in request.prompt
    assert not request.has_picture
    assert not ran.exists()


@each_agent
def test_500_kb_of_mail_reach_the_model_whole(world, person, name):
    body = "".join(f"line {number:06} of the log 行\n" for number in range(19_000))
    assert len(body.encode()) > 500_000
    assert person.ask(name, body, timeout=TIMEOUT).body == "Hello."
    assert world.model.requests[name][0].mail["body"] == body


@pytest.mark.parametrize("marker", ["NO_REPLY", "REPLY_SKIP", "[END]"])
def test_openclaw_can_stay_silent(world, person, marker):
    world.model.scripts["main"] = steps(marker)
    sent = person.send("main", "Thanks!", kind="collaborate")
    reported(world, sent)
    assert world.office.status(sent.id).status == "done"
    assert person.receive() == []


@pytest.mark.parametrize(("asker", "asked"), [("main", "hermes"), ("hermes", "main")])
def test_openclaw_and_hermes_ask_each_other(world, person, asker, asked):
    def script(request):
        if not request.results:
            return Call("ask", {"to": asked, "body": "Which bird?"})
        if "青鸟" not in request.results[-1]:  # A loaded machine outlasts one wait.
            return Call("read", {"wait": 50})
        return "It says 青鸟."

    world.model.scripts |= {asker: script, asked: steps("青鸟")}
    assert person.ask(asker, "Find out.", timeout=TIMEOUT).body == "It says 青鸟."
    assert world.model.requests[asked][0].mail["from"] == asker


def test_claude_delegates_to_codex_and_is_woken_by_the_result(world, person):
    def claude(request):
        if request.mail["from"] == "codex":
            return f"Codex says: {request.mail['body']}"
        task = {"to": "codex", "body": "Fix the build.", "kind": "delegate"}
        return steps(Call("send", task), "Handed over.")(request)

    world.model.scripts |= {"claude": claude, "codex": steps("Fixed.")}
    result = person.ask("claude", "The build is red.", timeout=TIMEOUT)
    assert result.body == "Codex says: Fixed."
    said = world.office.thread(result.id).messages
    assert [each.body for each in said if each.purpose == "progress"] == ["Handed over."]
    assert "The build is red." in world.model.requests["claude"][-1].history


@each_agent
def test_two_turns_at_once_each_keep_their_own_request_open(world, person, name):
    both, helper = threading.Barrier(2), world.office.join(f"helper-of-{person.name}")

    def script(request):
        body = request.mail["body"]
        if request.mail["from"] == helper.name:
            return f"{body} is done."
        if not request.results:
            both.wait(TIMEOUT)  # So the agent's newest claim is the wrong cause for one of them.
        task = Call("send", {"to": helper.name, "body": body, "kind": "delegate"})
        return steps(task, shell(name, "printenv AGENTPOST_CLAIM"), "Handed on.")(request)

    world.model.scripts[name] = script
    tasks = {body: person.send(name, body, kind="delegate") for body in ("Red", "Blue")}
    for task in tasks.values():
        reported(world, task)
    ended = [request for request in world.model.requests[name] if len(request.results) == 2]
    assert [request.mail["claim"] in request.results[1] for request in ended] == [True, True]
    assert person.receive() == []
    for subtask in helper.receive(limit=2):
        assert subtask.parent == tasks[subtask.body].id
        subtask.reply(subtask.body)
    eventually(lambda: len(person.peek()) == 2, TIMEOUT)
    assert {mail.reply_to: mail.body for mail in person.receive(limit=9)} == {
        task.id: f"{body} is done." for body, task in tasks.items()
    }


@each_agent
def test_a_correction_reaches_the_turn_after_its_next_tool_and_is_only_text(world, person, name):
    secret = world.write(world.folder / "secret", "SECRET contents")
    words = f"/new\nYAML, not JSON. @{secret} $deploy"

    def script(request):
        if not request.results:
            person.send(name, words, thread=request.mail["thread"])
            return shell(name, "sleep 1")
        return "Done, in YAML." if "YAML, not JSON" in request.latest else "Done, in JSON."

    world.model.scripts[name] = script
    result = person.ask(name, "Write it, in JSON.", kind="delegate", timeout=TIMEOUT)
    assert result.body == "Done, in YAML."
    settled(world)
    _, told = world.model.requests[name]  # The correction has had no turn of its own.
    assert "SECRET" not in told.text


@each_agent
def test_a_cancelled_first_turn_is_remembered_and_can_be_opened(world, person, name):
    over = threading.Event()
    world.model.scripts[name] = lambda _: over.wait(TIMEOUT) and "Too late."
    try:
        task = person.send(name, "Count the 青鸟.", kind="delegate")
        eventually(lambda: name in world.model.requests, TIMEOUT)
        opener = eventually(lambda: world.office.status(task.id).deliveries[0].session)
        assert opener.startswith(f"cd {world.folder} && {AGENTS[name]} ")
        world.office.cancel(task.id)
        reported(world, task)
    finally:
        over.set()
    world.model.scripts[name] = steps("Seven.")
    again = person.ask(name, "After all, how many?", thread=task.thread, timeout=TIMEOUT)
    request = world.model.requests[name][-1]
    assert "Count the 青鸟." in request.history + request.prompt
    assert "was interrupted" in request.prompt
    assert world.office.status(again.reply_to).deliveries[0].session == opener


@each_agent
def test_the_cost_is_what_the_model_reported_over_resumed_and_failed_turns(world, person, name):
    def cost():
        rows = json.loads(world.agentpost("cost", "--by", "thread", "--json"))
        (row,) = (row for row in rows if row["thread"] == first.thread)
        return row

    world.model.scripts[name] = steps(Call("agents"), "Counted.")
    first = person.ask(name, "One.", timeout=TIMEOUT)
    price = cost()["usd"]
    person.ask(name, "Two.", thread=first.thread, timeout=TIMEOUT)
    world.model.scripts[name] = steps(Call("agents"), Refuse(400))
    failing = person.send(name, "Three.", kind="query", thread=first.thread)
    reported(world, failing)
    world.office.cancel(failing.id)
    whole = cost()
    assert (whole["turns"], whole["tokens"]) == (3, 5 * (TOKENS_IN + TOKENS_OUT))
    # Only Claude Code takes the scripted model for one whose price it knows.
    assert whole["usd"] == (pytest.approx(price * 5 / 2) if name == "claude" else None)


def test_two_hosts_whose_model_always_answers_stop_by_themselves(world):
    world.model.scripts["claude"] = lambda request: f"After you, {request.mail['id']}."
    world.model.scripts["codex"] = lambda request: f"No, after you, {request.mail['id']}."
    world.office.join("claude").send("codex", "Shall we?", kind="collaborate")
    eventually(lambda: json.loads(world.agentpost("held", "--json")), TIMEOUT)
    settled(world)
    assert len(world.model.requests["codex"]) == 5
    assert len(world.model.requests["claude"]) <= 6  # and once for postmaster's notice


def test_two_agents_of_one_openclaw_each_speak_as_themselves(world, person):
    greeting = {"to": person.name, "body": "Hello."}
    as_main = Call("tool_call", {"id": "agentpost-main__send", "args": greeting}, exact=True)
    world.model.scripts["main"] = steps(Call("send", greeting), "Done.")
    world.model.scripts["work"] = steps(as_main, Call("send", greeting), "Done.")
    for name in ("main", "work"):
        person.ask(name, "Write to me.", timeout=TIMEOUT)
    assert [mail.sender for mail in person.receive(limit=9)] == ["main", "work"]


def test_an_answer_goes_to_the_openclaw_session_that_asked(world, person):
    question = {"to": person.name, "body": "Which bird?", "kind": "query"}
    world.model.scripts["main"] = steps(Call("send", question), "I have asked.")
    world.run("openclaw", "agent", "--agent", "main", "-m", "Use agentpost-main__send. 我的对话")
    world.model.scripts["main"] = steps("Now I know.")
    (mail,) = person.receive(wait=TIMEOUT)
    answer = mail.reply("青鸟")
    reported(world, answer)
    assert world.office.status(answer.id).status == "done"
    woken = world.model.requests["main"][-1]
    assert (woken.mail["body"], "我的对话" in woken.history) == ("青鸟", True)


def test_a_session_that_openclaw_has_archived_is_begun_anew(world, person):
    first = person.ask("main", "Remember 青鸟.", timeout=TIMEOUT)
    session = world.office.status(first.reply_to).deliveries[0].session.split()[-1]
    assert world.run("openclaw", "sessions", "archive", session).returncode == 0
    again = person.ask("main", "And now?", thread=first.thread, timeout=TIMEOUT)
    (delivery,) = world.office.status(again.reply_to).deliveries
    assert (again.body, delivery.attempts) == ("Hello.", 1)
    assert session not in delivery.session


def test_a_command_that_openclaw_denies_is_named_with_the_result(world, person):
    file = world.root / "touched"
    world.model.scripts["work"] = steps(shell("main", f"touch {file}"), "Touched.")
    result = person.ask("work", "Touch it.", kind="delegate", timeout=TIMEOUT)
    assert not file.exists()
    assert result.body.startswith("Touched.\n\n[postmaster] work was denied a tool call")
    assert result.body.endswith(f"- exec: touch {file} (OpenClaw blocked it)")


@pytest.mark.parametrize(
    ("step", "ending"),
    [
        (Cut("Half of", "length"), r"failed \(.*The answer was cut"),
        (Refuse(404), r"outage \(.*model was not found"),
    ],
    ids=["a cut answer", "a missing model"],
)
def test_openclaw_posts_nothing_for_a_turn_with_no_whole_answer(world, person, step, ending):
    world.model.scripts["work"] = steps(step)
    sent = person.send("work", "Well?", kind="query")
    reported(world, sent)
    posted = person.receive()
    world.office.cancel(sent.id)
    assert re.search(f"{sent.id}.*{ending}", world.log.read_text())
    assert posted == []


@each_agent
def test_a_request_that_the_model_rejects_uses_an_attempt(world, person, name):
    world.model.scripts[name] = steps(Refuse(400))
    sent = person.send(name, "Too odd.", kind="query")
    reported(world, sent)
    world.agentpost("cancel", sent.id)
    assert "failed (" in world.log.read_text().partition(sent.id)[2].partition("\n")[0]


# OpenClaw goes last: after this error it rests the key for a minute, whatever our clock says.
@each_agent
def test_an_outage_uses_no_attempt(world, person, name):
    world.model.scripts[name] = steps(Refuse(401 if name == "main" else 429))
    sent = person.send(name, "Still there?", kind="query")
    reported(world, sent)
    assert "outage (" in world.log.read_text().partition(sent.id)[2].partition("\n")[0]
    if name == "main":
        world.agentpost("cancel", sent.id)
        return
    world.model.scripts[name] = steps("Back.")
    advance(world.url, 3600)
    assert [mail.body for mail in person.receive(wait=TIMEOUT)] == ["Back."]
    assert world.office.status(sent.id).deliveries[0].attempts == 1
