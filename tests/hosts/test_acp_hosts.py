"""What is particular to OpenCode, Qwen Code and Gemini CLI. test_every_host.py has the rest."""

import contextlib
import json
import sys
import threading

import pytest

from tests.driving import AGENTPOST, advance, eventually
from tests.hosts.columns import COLUMNS
from tests.hosts.model import TOKENS_IN, TOKENS_OUT, Call, Cut, Refuse, Say, in_order, steps
from tests.hosts.sandbox import ACP_HOSTS
from tests.hosts.served import TIMEOUT, Served

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(600)]

ONE_CALL = TOKENS_IN + TOKENS_OUT


def only(*hosts):
    return pytest.mark.parametrize("bob", hosts, indirect=True)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """Gives the sandbox of a host, and keeps it until another is asked for."""
    with contextlib.ExitStack() as stack:
        made = {}

        def served(host):
            if host not in made:
                made.clear()
                stack.close()
                new = Served(tmp_path_factory.mktemp("s"), COLUMNS[host])
                stack.enter_context(contextlib.closing(new)).connect()
                made[host] = new
            return made[host]

        yield served


@pytest.fixture
def bob(request, running):
    served = running(request.param)
    with served.case():
        yield served


@only("opencode")
def test_what_the_model_adds_after_a_summary_is_not_the_answer(bob):
    bob.errands(steps(Say("SUMMARY of it all.", None)))
    bob.script(in_order(Say("The review.", tokens_in=999_000), "There is nothing more to do."))
    assert bob.ask("Review it.").body == "The review."
    assert "SUMMARY" in bob.requests[-1].text


@only("opencode")
def test_a_subagent_is_paid_for_and_its_words_are_not_the_result(bob):
    def script(request):
        if request.prompt.endswith("Look around."):
            return Say("The subagent's report.", None)
        task = {"description": "Look", "prompt": "Look around.", "subagent_type": "general"}
        return steps(Call("task", task, exact=True), "The whole result.")(request)

    bob.script(script)
    result = bob.ask("Find out.")
    assert (result.body, len(bob.requests)) == ("The whole result.", 3)
    assert bob.cost(result.thread)["tokens"] == 3 * ONE_CALL


@only("opencode")
def test_the_server_that_opencode_runs_takes_no_request_without_its_password(bob):
    bob.ask("Are you there?")
    words = (
        next(line for line in bob.processes().values() if b"--port" in line).decode().split("\0")
    )
    url = f"http://127.0.0.1:{words[words.index('--port') + 1]}/session"
    asked = bob.run(sys.executable, "-c", f"import httpx; print(httpx.get({url!r}).status_code)")
    assert asked.stdout.strip() == "401"


@only("opencode")
def test_a_second_agent_in_the_same_folder_works_at_once_and_as_itself(bob):
    bob.agentpost("connect", "acp", "--as", "second", "--", "opencode", "acp")
    both = threading.Barrier(2)

    def script(request):
        if not request.results:
            both.wait(TIMEOUT)
        note = Call("send", {"to": bob.alice.name, "body": request.mail["body"]})
        return steps(note, "Done.")(request)

    bob.script(script)
    for task in [bob.alice.send(name, name, kind="delegate") for name in ("bob", "second")]:
        assert bob.ending_of(task).startswith("replied")
    bob.agentpost("disconnect", "--as", "second")
    notes = {(mail.sender, mail.body) for mail in bob.alice.receive(limit=9) if not mail.reply_to}
    assert notes == {("bob", "bob"), ("second", "second")}


@only("opencode")
def test_a_prompt_that_was_refused_is_taken_out_of_the_session(bob):
    first = bob.ask("Begin.")
    bob.script(steps(COLUMNS["opencode"].limit(2**31)))
    sent = bob.send("Count the 青鸟.", thread=first.thread)
    assert bob.ending_of(sent).startswith("outage")
    bob.office.cancel(sent.id)
    bob.stop_waker()
    bob.script(steps("Seven."))
    bob.agentpost("resume", "bob")
    bob.start_waker()
    assert bob.ask("Go on.", thread=first.thread).body == "Seven."
    assert "Begin." in bob.requests[-1].history
    assert "Count the 青鸟." not in bob.requests[-1].history


@only("qwen")
def test_all_tries_are_paid_for_and_one_that_broke_off_is_not_posted(bob):
    bob.script(in_order(Cut("Half an ans", None), Cut("青鸟 is ", "length"), "a blue bird."))
    answer = bob.ask("Well?")
    assert answer.body == "青鸟 is a blue bird."
    assert bob.cost(answer.thread)["tokens"] == 2 * ONE_CALL


@only("qwen")
def test_a_job_that_the_model_waits_for_ends_in_the_result(bob):
    def script(request):
        if "Build it." not in request.prompt:
            return "The build has passed."
        job = Call("run_shell_command", {"command": "sleep 1", "is_background": True}, exact=True)
        return steps(job, Say("I am waiting for the build.", None))(request)

    bob.script(script)
    task = bob.send("Build it.", kind="delegate")

    def is_answered():
        for asked in bob.office.approvals():
            bob.office.approve(asked.id)
        return bob.delivery(task).answer

    eventually(is_answered, TIMEOUT)
    assert bob.result_of(task).body == "The build has passed."
    assert "Your last message" not in bob.requests[-1].text


@only("qwen", "gemini")
def test_half_an_answer_that_a_filter_has_cut_is_not_posted(bob):
    whole = "Delete /data, except /data/customers."
    bob.script(in_order(Cut("Delete /data,", "content_filter"), whole))
    assert bob.ask("What can go?").body == whole


@only("gemini")
@pytest.mark.parametrize("calls", [0, 1], ids=["the first call", "after a tool"])
def test_an_answer_that_breaks_off_for_good_is_a_failure(bob, calls):
    bob.script(steps(*[Call("agents")] * calls, Cut("Half an ans", None)))
    assert bob.ending_of(bob.send("Well?")).startswith("failed")


@only("gemini")
@pytest.mark.parametrize("calls", [0, 1], ids=["the first call", "after a tool"])
def test_mail_whose_turn_was_refused_is_shown_once_on_the_retry(bob, calls):
    first = bob.ask("Begin.")
    bob.script(steps(*[Call("agents")] * calls, Refuse(401)))
    sent = bob.send("Count the 青鸟.", thread=first.thread)
    assert bob.ending_of(sent).startswith("outage")
    bob.script(steps("Seven."))
    advance(bob.url, 3600)
    assert bob.result_of(sent).body == "Seven."
    assert bob.requests[-1].text.count('"body": "Count the 青鸟."') == 1


def test_up_serves_all_three_as_one_team_in_one_folder(sandbox):
    sandbox.add_acp_hosts()
    team = "".join(f'[agents.{host}]\nhost = "{host}"\n' for host in ACP_HOSTS)
    sandbox.write(sandbox.folder / "agentpost.toml", f'operator = "me"\n[agents.me]\n{team}')
    served = sandbox.start(*AGENTPOST, "up")
    eventually(lambda: "Dashboard:" in sandbox.log.read_text() or served.poll(), 300)

    def hands_on_to(colleague):
        def script(request):
            if request.mail["from"] == colleague:
                return f"{colleague} says: {request.mail['body']}"
            question = {"to": colleague, "body": "Which bird?", "kind": "query"}
            return steps(Call("send", question), "I have asked.")(request)

        return script

    scripts = [hands_on_to("qwen"), hands_on_to("gemini"), steps("青鸟")]
    sandbox.model.scripts |= dict(zip(ACP_HOSTS, scripts, strict=True))
    words = ("ask", "opencode", "Find out.", "--as", "me", "--timeout", "200", "--json")
    assert json.loads(sandbox.agentpost(*words))["body"] == "qwen says: gemini says: 青鸟"
