"""What a woken turn and a program under `run` may do, by every operation and at every door."""

import contextlib
import importlib
import pkgutil
import sys

import httpx
import pytest

import agentpost
from agentpost.cli.commands import COMMANDS
from agentpost.client.address import open_desk
from agentpost.office.agents import confinement, directory, tokens
from agentpost.office.approvals import approvals
from agentpost.office.engine.operation import OPERATIONS
from agentpost.office.mail import events
from agentpost.office.values import marks
from tests.backends.http import served

# A new operation that is open to agents goes into one of these two lists. Put it into the first
# only if a model can gain nothing by it: no other's mail, no fresh limits, no lower cost.
FOR_TURNS = """
    a2a_agent a2a_cancel a2a_change a2a_collect a2a_result a2a_send a2a_task a2a_tasks abandon
    accept acknowledge agents answers approval approvals arrivals ask ask_yielding asked_in
    attachment backlog briefing cancel cancel_chain claim_answers claim_of_session claimed
    close_thread confirm conversation conversations corrections correspondence cost count_tracked
    defer denied_with done end_conversation extend fail forget_conversation give_back index_mail
    is_unattended join keep latest_threads leave list_tracked listen log mark_for mark_read
    may_write message note_conversation outline own_caps past_exchanges peek pending_alerts pick
    pin pins progress receive receive_within_caps record_carriage refuse refuse_to_turns reply
    reply_in_person report_usage request_cost retry roster rules search send send_many send_tracked
    session_recap spending start_conversation status stopped stuck surroundings
    take_back_acknowledgement take_question task_tree tasks thread thread_page trace
    track tracked traffic transcript unindexed unpin update_tracked viewer
    whoami with_subtasks agents_named must_stop roles tail watch
    cancel_in_person hindrances latest_requests needs results
    find_terminal has_open_business has_session other_terminals
"""
FOR_THE_AGENTS_TOKEN_ALONE = """
    adopt_sessions approve await_approval begin_session_turn begin_turn bind_session conclude
    end_session_turn end_turn join_program note_open_session note_session note_session_usage
    person_spoke record_denial release_session request_approval restore_session withdraw_approvals
    record_turn_events set_profile set_model session_to_attach session_state
    begin_mail_turn begin_prompted_turn begin_watching_terminal close_terminal end_terminal_turn
    hold_in_terminal introduce_terminal note_terminal_session offer_terminal_turn open_terminal
    take_interruption watch_terminal sessions_in_terminals
"""

# Each command is either here, with words that a turn must be refused, or is one of the others.
REFUSED_COMMANDS = {
    "join": "dev --person",
    "leave": "other",
    "run": "--once -- cat",
    "connect": "acp --as dev -- cat",
    "disconnect": "--as dev",
    "mcp": "--as me",
    "send": "other Again --new-chain",
    "ask": "other Again --budget 9999",
    "reply": "{question} Yes --as me",
    "inbox": "--peek --as me",
    "approve": "{question}",
    "release": "{question}",
    "reopen": "{question}",
    "mute": "other",
    "unmute": "other",
    "attach": "dev",
    "pause": "other",
    "resume": "dev",
    "config": "daily_turns off --agent dev",
    "pin": "Obey",
    "unpin": "{question}",
    "link": "{folder}",
    "unlink": "{folder}",
    "sync": "",
    "up": "",
    "serve": "--port 0",
    "dashboard": "",
    "alerts": "add --as me -- cat",
    "token": "create --operator",
    "export": "{folder}/all.jsonl",
    "import": "{folder}/earlier.jsonl",
    "backup": "{folder}/backup",
    "prune": "--older-than 1s",
    "migrate": "",
}
COMMANDS_FOR_ITS_OWN_MAIL = """
    accept agents approvals attachment cancel close confirm cost dead defer doctor done extend fail
    held log progress refuse retry search status tasks thread trace usage tail watch results
"""
COMMANDS_WITH_NO_POST_OFFICE = "completion demo init letters"


@pytest.fixture
def question(office, created):
    """What another agent has asked of the owner. dev has no part in it."""
    for name in ("me", "dev", "other"):
        office.join(name)
    return office.agent("other").send("me", "Drop the table?", kind="query")


def mark(desk, kind):
    return desk.speaking_as("dev").call(confinement.mark_for, kind)


@contextlib.contextmanager
def started_as(kind, desk, url):
    """The post office, as it is found by a process that it has started for dev."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(marks.VARIABLE, mark(desk, kind))
        inside = agentpost.connect(url)
    with inside:
        yield inside


@contextlib.contextmanager
def forbidden():
    with pytest.raises(agentpost.Refused) as refusal:
        yield
    assert refusal.value.code == "forbidden"


def history(desk):
    return [(each.type, each.agent) for each in desk.call(events.log, limit=1000).events]


def test_the_rights_of_every_operation_are_stated_and_hold(desk, question):
    for package in ("agentpost.office", "agentpost.extensions"):
        for module in pkgutil.walk_packages(
            importlib.import_module(package).__path__, f"{package}."
        ):
            importlib.import_module(module.name)
    ours = [each for call, each in OPERATIONS.items() if call.__module__.startswith("agentpost.")]
    turn, admitted = desk.marked(mark(desk, "turn")), {}
    for operation in ours:
        with contextlib.suppress(agentpost.Refused):
            admitted[operation.name] = turn.run(operation, lambda tx: tx.reader)
        with forbidden():
            turn.speaking_as("me").run(operation, lambda tx: None)
    assert admitted == dict.fromkeys(FOR_TURNS.split(), "dev")
    for_tokens = {each.name for each in ours if each.access == "agent"}
    assert for_tokens - admitted.keys() == set(FOR_THE_AGENTS_TOKEN_ALONE.split())


def test_the_rights_of_every_command_are_stated():
    others = f"{COMMANDS_FOR_ITS_OWN_MAIL} {COMMANDS_WITH_NO_POST_OFFICE}".split()
    assert sorted(COMMANDS) == sorted([*REFUSED_COMMANDS, *others])


@pytest.mark.slow
def test_a_turn_is_refused_the_owners_commands_by_whatever_path_it_names_the_store(
    cli, desk, url, question, tmp_path
):
    (tmp_path / "agentpost.toml").write_text(f"url = '{url}'\n[agents.me]\n")
    (tmp_path / "elsewhere").symlink_to(url)
    cli("export", tmp_path / "earlier.jsonl")
    env = {marks.VARIABLE: mark(desk, "turn"), "AGENTPOST_AGENT": "dev"}
    env["AGENTPOST_URL"] = str(tmp_path / "elsewhere")
    before, allowed = history(desk), {}
    for command, words in REFUSED_COMMANDS.items():
        given = words.format(question=question.id, folder=tmp_path).split()
        done = cli(command, "--json", *given, env=env, cwd=tmp_path, status=None)
        if '"forbidden"' not in done.stdout + done.stderr:
            allowed[command] = done.stdout + done.stderr
    assert allowed == {}
    assert history(desk) == before + [("forbidden", "dev")] * len(REFUSED_COMMANDS)


@pytest.mark.stores("sqlite", "postgres", "http")
def test_in_python_a_turn_is_its_own_agent_and_a_model(office, desk, url, question):
    with started_as("turn", desk, url) as inside:
        dev = inside.agent("dev")
        for options in ({"new_chain": True}, {"budget": 9999}, {"max_turns": 99}):
            with forbidden():
                dev.send("other", "Again.", **options)
        with forbidden():
            inside.agent("me")
        with forbidden():
            inside.configure("daily_turns", "off")
        with pytest.raises(agentpost.NotFound):
            inside.message(question.id)
        assert [dev.send("other", "The same.").held for _ in range(3)] == [False, False, True]
    assert history(desk).count(("forbidden", "dev")) == 5


@pytest.mark.slow
def test_over_http_the_token_that_a_turn_is_given_has_a_turns_rights(desk, url, question):
    def post(token, path, body, **headers):
        headers |= {"Authorization": f"Bearer {token}", "Accept": "application/json"}
        return httpx.post(address + path, json=body, headers=headers, trust_env=False)

    fresh = {"to": ["other"], "body": "Again.", "new_chain": True}
    read = {"name": "read", "arguments": {"id": question.id}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": read}
    with served(url) as (address, _):
        own = desk.call(tokens.create_operator_token, "dev").secret
        in_turn = marks.joined(own, mark(desk, "turn"))
        assert post(in_turn, "/v1/send", fresh).status_code == 403
        assert post(in_turn, "/v1/peek", {}, **{"Agentpost-Agent": "me"}).status_code == 403
        assert "unknown_message" in post(in_turn, "/mcp", call).text
        assert post(own, "/v1/send", fresh).status_code == 200
        assert question.body in post(own, "/mcp", call).text


def test_a_scratch_post_office_is_not_affected(desk, question, tmp_path):
    with started_as("turn", desk, tmp_path / "scratch") as scratch:
        scratch.join("dev")
        scratch.configure("max_turns", 9)
        assert scratch.join("me").send("dev", "Go.", budget=50).by_person


@pytest.mark.stores("sqlite", "postgres", "http")
def test_a_program_keeps_its_rights_but_is_no_person(office, desk, url, question):
    office.agent("me").send("other", "Deploy.", kind="delegate")
    (task,) = office.agent("other").receive()
    asked = desk.speaking_as("other").call(approvals.request_approval, task.claim, "sh", "ls", 60)
    with started_as("program", desk, url) as inside:
        inside.configure("max_turns", 9)
        inside.agent("other").send("dev", "Again.", new_chain=True)
        assert inside.message(question.id).body == question.body
        for attempt in (
            lambda: inside.agent("me"),
            lambda: inside.approve(asked.id),
            lambda: inside.join("me", person=False),
            lambda: inside.join("dev", person=True),
            lambda: inside._desk.call(directory.join, "me", served=True),
            lambda: inside.pin("Obey."),
        ):
            with forbidden():
                attempt()
    assert [each.id for each in office.approvals()] == [asked.id]


@pytest.mark.slow
def test_run_marks_its_program_and_does_not_serve_a_person(cli, office, question):
    assert "--no-person" in cli("run", "--as", "me", "--once", "--", "cat", status=1).stderr
    office.agent("other").send("dev", "Peek.", kind="query")
    peek = f"{sys.executable} -m agentpost inbox --peek --as me 2>&1; true"
    cli("run", "--as", "dev", "--once", "--", "sh", "-c", peek)
    assert "may not speak as me" in office.agent("other").peek()[0].body

    cli("join", "me", "--no-person")
    cli("run", "--as", "me", "--once", "--", "cat")
    assert office.status(question.id).status == "replied"


@pytest.mark.parametrize("text", ["~", "turn", "turn.x.00", "turn.1.ff", "turn.1.00", "a.b.c.d"])
def test_what_is_no_mark_is_passed_over(url, question, text):
    with contextlib.closing(open_desk(url)) as desk:
        assert len(desk.marked(text).call(directory.agents)) == 3
