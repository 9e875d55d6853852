"""What is particular to a woken Codex. test_every_host.py has the rest."""

import contextlib
import json
import time

import pytest

from agentpost.hosts.adapters.codex.driver import HOLD
from tests.driving import eventually
from tests.hosts.columns import COLUMNS
from tests.hosts.model import TOKENS_IN, TOKENS_OUT, Call, Cut, Refuse, Say, in_order, steps
from tests.hosts.served import TIMEOUT, Served

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(600)]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with contextlib.closing(Served(tmp_path_factory.mktemp("s"), COLUMNS["codex"])) as served:
        served.connect()
        yield served


@pytest.fixture
def bob(running):
    config = running.home / ".codex/config.toml"
    before = config.read_text()
    with running.case():
        yield running
    if config.read_text() != before:
        config.write_text(before)


def test_a_subagent_is_paid_for_and_its_words_are_not_the_result(bob):
    def script(request):
        if request.prompt.endswith("Look around."):
            return Say("The subagent's report.", None)
        if not request.results:
            return Call("multi_agent_v1.spawn_agent", {"message": "Look around."}, exact=True)
        subagent = json.loads(request.results[0])["agent_id"]
        wait = Call("multi_agent_v1.wait_agent", {"targets": [subagent]}, exact=True)
        return steps(wait, wait, "The whole result.")(request)

    bob.script(script)
    result = bob.ask("Find out.")
    assert (result.body, len(bob.requests)) == ("The whole result.", 4)
    assert bob.cost(result.thread)["tokens"] == 4 * (TOKENS_IN + TOKENS_OUT)


def test_an_answer_that_codex_goes_on_with_after_a_broken_stream_is_whole(bob):
    config = bob.home / ".codex/config.toml"
    config.write_text(config.read_text().replace("stream_max_retries = 0", ""))
    bob.script(in_order(Cut("Delete all of /data", None), " except /data/customers."))
    assert bob.ask("What can go?").body == "Delete all of /data except /data/customers."


def test_a_grant_that_is_given_or_taken_back_holds_in_an_old_thread_and_no_setting_changes(bob):
    config, made = bob.home / ".codex/config.toml", bob.folder / "made"
    plain = config.read_text()
    bob.script(steps(bob.column.run("touch made"), "Done."))
    first = bob.ask("Touch it.")
    assert "touch made" in first.body and "Read-only file system" in first.body
    for settings, may_write in (
        (f'sandbox_mode = "workspace-write"\n{plain}', True),
        (plain, False),
    ):
        config.write_text(settings)
        made.unlink(missing_ok=True)
        result = bob.ask("Again.", thread=first.thread)
        assert (result.body == "Done.", made.exists()) == (may_write, may_write)
        assert config.read_text() == settings


def test_a_patch_is_shown_whole_for_approval_and_the_model_hears_why_it_was_refused(bob):
    file = bob.folder / "bird"
    patch = f"apply_patch <<'END'\n*** Begin Patch\n*** Add File: {file}\n+青鸟\n*** End Patch\nEND"
    bob.script(in_order(bob.column.run(patch), "Left undone."))
    sent = bob.send("Write it.")
    (asked,) = eventually(bob.office.approvals, TIMEOUT)
    assert str(file) in asked.action and "青鸟" in asked.action
    bob.office.refuse(asked.id, "not that one")
    assert bob.result_of(sent).body.count(str(file)) == 1
    assert "not that one" in bob.requests[-1].text
    assert not file.exists()


def test_an_idle_thread_can_be_opened_by_a_person_and_then_goes_on_in_the_same_process(bob):
    first = bob.ask("Begin.")
    session = bob.session_of(first.reply_to)
    hosts = bob.hosts()
    time.sleep(HOLD)
    # With its hooks, it would tell the waker to close the session.
    resume = ("codex", "--disable", "hooks", "exec", "resume", "--skip-git-repo-check", session)
    eventually(lambda: bob.run(*resume, "The word is 青鸟.").returncode == 0, 20)
    bob.script(steps(Call("agents"), "青鸟"))
    assert bob.ask("Which word?", thread=first.thread).body == "青鸟"
    assert "The word is 青鸟." in bob.requests[-1].history
    assert bob.cost(first.thread)["tokens"] == 3 * (TOKENS_IN + TOKENS_OUT)
    assert hosts <= bob.hosts()


@pytest.mark.parametrize(
    "refusal",
    [Refuse(429, {"type": "usage_not_included"}), Refuse(404, {"message": "Gone fishing"})],
    ids=["plan", "model"],
)
def test_its_own_code_tells_an_outage_and_the_refused_prompt_leaves_the_thread(bob, refusal):
    first = bob.ask("Begin.")
    bob.script(steps(refusal))
    refused = bob.send("Delete it all.", thread=first.thread)
    assert bob.ending_of(refused).startswith("outage")
    bob.office.cancel(refused.id)
    bob.script(steps("Hello."))
    bob.ask("Something else.", thread=first.thread)
    assert "Begin." in bob.requests[-1].history
    assert "Delete it all." not in bob.requests[-1].text


def test_it_gives_up_on_a_model_that_cannot_be_reached(bob):
    config = bob.home / ".codex/config.toml"
    config.write_text(config.read_text().replace(bob.model.url("codex"), "http://127.0.0.1:9"))
    sent = bob.send("Ready?")
    assert bob.ending_of(sent).startswith("outage")
    assert bob.delivery(sent).attempts == 0


def test_a_profile_has_its_own_model_and_the_hooks_that_its_user_has_trusted(sandbox):
    ran, base = sandbox.root / "ran", sandbox.home / ".codex/config.toml"
    hooks = "".join(
        f'[[hooks.{event}]]\nhooks = [{{type = "command", command = "echo {event} >> {ran}"}}]\n'
        for event in ("UserPromptSubmit", "Stop")
    )
    plain = base.read_text()
    base.write_text(plain + hooks)  # Only in this file can the sandbox have Codex list them.
    sandbox.trust_codex_hooks()
    profile = base.with_name("work.config.toml")
    trust = base.read_text().split("\n[hooks.state")
    (first,) = (each for each in trust if "user_prompt_submit" in each)
    base.write_text(plain)
    own = f'[model_providers.scripted]\nbase_url = "{sandbox.model.url("work")}/v1"\n'
    profile.write_text(f"{own}{hooks}[hooks.state{first.replace(str(base), str(profile))}")
    sandbox.agentpost("connect", "codex", "--as", "bob", "--profile", "work")
    sandbox.office.join("alice").send("bob", "Ready?", kind="query")
    sandbox.agentpost("run", "--once")
    assert (list(sandbox.model.requests), ran.read_text()) == (["work"], "UserPromptSubmit\n")
