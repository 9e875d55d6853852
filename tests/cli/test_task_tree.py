"""`tasks`, `trace` and `status` on a request with subtasks."""

import os
import re
import termios
import unicodedata
from types import SimpleNamespace

import pytest

from agentpost.office.agents import activity

pytestmark = pytest.mark.slow


@pytest.fixture
def work(office):
    """The manager has deferred the owner's task, for one part in hand and one that follows it."""
    owner, manager, dev, _, _ = map(office.join, ("owner", "manager", "dev", "dev2", "qa"))
    task = owner.send("manager", "Ship the parser.", kind="delegate")
    with manager.receive()[0] as claim:
        code = manager.send("dev,dev2", "写一个解析器，保留中文。" * 6, kind="delegate", any=True)
        test = manager.send("qa", "Test it.", kind="delegate", after=code.id)
        claim.defer("Two parts are out.")
    (coding,) = dev.receive()
    coding.progress("An old note.")
    coding.progress("The lexer is in.")
    question = dev.send("manager", "Which format?", kind="query")
    dev._desk.call(activity.note_session, code.id, "codex resume 41")
    return SimpleNamespace(
        task=task.id, code=code.id, test=test.id, question=question.id, coding=coding
    )


def outline(text):
    """Each request in a tree, with what stands before its id."""
    return re.findall(r"^([│├└─… ]*)(\w{12})  \S+ → \S+  \w+  \w+$", text, re.MULTILINE)


@pytest.mark.stores("sqlite", "postgres", "http")
def test_each_view_draws_every_request_once_below_its_parent(cli, work):
    tree = [("", work.task), ("├─ ", work.code), ("│  └─ ", work.question), ("└─ ", work.test)]

    for words in (["tasks"], ["tasks", "--as", "owner"], ["trace", work.question]):
        shown = cli(*words).stdout
        assert outline(shown) == tree
        assert f"deferred; waiting for dev ({work.code}), qa ({work.test})" in shown
        assert "Two parts are out." in shown and "The lexer is in." in shown
        assert "An old note." not in shown
    assert outline(cli("tasks", "--as", "manager").stdout) == tree


def test_the_json_stays_a_list_from_which_the_tree_can_be_made(cli, work):
    tasks, chain = cli.json("tasks"), cli.json("trace", work.question)

    parents = {work.task: None, work.code: work.task, work.test: work.task}
    parents[work.question] = work.code
    assert [mail["id"] for mail in chain] == [work.task, work.code, work.question]
    for found in (tasks, chain[-1]["tasks"]):
        assert {each["message"]["id"]: each["message"]["parent"] for each in found} == parents


def test_status_says_who_waits_for_whom_and_what_the_recipient_is_doing(cli, work):
    task, code = cli("status", work.task).stdout, cli("status", work.code).stdout

    assert f"waiting for dev ({work.code})" in task and "Two parts are out." in task
    assert "manager is waiting for" in task and f"agentpost trace {work.task}" in task
    assert "dev is working" in code and "codex resume 41" in code


def test_a_subtask_that_has_its_answer_is_no_longer_said_to_be_waited_for(cli, work):
    work.coding.reply("Written.")

    shown = cli("status", work.task).stdout

    assert f"waiting for qa ({work.test}); has yet to deal with what came of {work.code}" in shown


def test_a_task_for_any_of_two_waits_for_one_or_the_other(cli, alice, bob, carol, office):
    office.join("dave")
    task = alice.send("bob", "Ship it.", kind="delegate")
    with bob.receive()[0] as claim:
        bob.send("carol,dave", "Write it.", kind="delegate", any=True)
        claim.defer()

    assert "waiting for carol or dave" in cli("status", task.id).stdout
    assert re.findall("bob → (.*?)  ", cli("tasks").stdout) == ["carol or dave"]


def test_after_many_subtasks_the_list_still_shows_the_open_one(cli, alice, bob, carol):
    task = alice.send("bob", "Ship it.", kind="delegate")
    (claim,) = bob.receive()
    for number in range(205):
        part = bob.send("carol", f"Part {number}.", kind="delegate", cause=claim.claim)
        if number < 204:
            carol.receive()[0].reply("Done.")
            bob.receive()[0].done()
    claim.defer()

    shown = cli("tasks", "--as", "alice").stdout

    assert outline(shown)[-1] == ("└─ ", part.id) and len(outline(shown)) < 10
    assert f"agentpost trace {task.id}" in shown
    assert f"waiting for carol ({part.id})" in cli("status", task.id).stdout


@pytest.mark.stores("sqlite", "http")
def test_status_and_trace_add_up_what_the_subtasks_have_cost(cli, office, work):
    assert "Cost" not in cli("status", work.task).stdout
    office.agent("dev").report_usage(tokens=1200, claim=work.coding.claim)

    assert "1 turn, 1,200 tokens, no price stated" in cli("status", work.task).stdout

    office.agent("manager").report_usage(tokens=34, usd=0.5, claim=work.task)

    for words in (["status", work.task], ["trace", work.test]):
        assert "2 turns, 1,234 tokens, at least $0.5000" in cli(*words).stdout
    for cost in (cli.json("status", work.task)["cost"], cli.json("trace", work.test)[-1]["cost"]):
        assert (cost["turns"], cost["tokens"], cost["usd"]) == (2, 1234, 0.5)
    assert cli.json("status", work.code)["cost"]["usd"] is None


@pytest.mark.stores("http")
def test_a_token_is_shown_its_own_task_though_it_may_not_read_the_subtasks(cli, work):
    token = cli.json("token", "create", "owner")["secret"]

    for words in (["tasks"], ["status", work.task], ["trace", work.task]):
        shown = cli(*words, env={"AGENTPOST_TOKEN": token}).stdout
        assert f"waiting for {work.code}, {work.test}" in shown and "lexer" not in shown
        assert "Open:" not in shown


def test_a_tree_that_is_cut_short_says_so(cli, work):
    done = cli("trace", work.task, "--limit", "2")

    assert len(outline(done.stdout)) == 2 and "more subtasks" in done.stderr


def test_a_deep_tree_stops_indenting_and_names_each_parent(cli, office):
    agents = [office.join(f"a{number}") for number in range(13)]
    sent = [agents[0].send("a1", "Go.", kind="delegate")]
    for number in range(1, 12):
        with agents[number].receive()[0] as claim:
            sent.append(agents[number].send(f"a{number + 1}", "Go on.", kind="delegate"))
            claim.defer()

    shown = cli("tasks").stdout

    assert [id for _, id in outline(shown)] == [each.id for each in sent]
    assert len({margin for margin, _ in outline(shown)[-3:]}) == 1
    assert f"a part of {sent[-2].id}" in shown


@pytest.mark.parametrize("command", ["tasks", "trace", "status", "agents"])
def test_a_narrow_terminal_is_left_no_text_to_wrap_to_the_margin(cli, office, work, command):
    office.join("dev", about="负责写代码，" * 12)
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 44))
    words = [work.code] if command in ("trace", "status") else []

    assert cli.start(command, *words, stdout=terminal).wait(60) == 0

    os.write(terminal, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    rows = [row for row in shown[:-1].decode().splitlines() if "agentpost " not in row]
    for row in rows:
        width = sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in row)
        assert width <= 44 or "codex resume" in row
    assert not any(re.match(r"[^\x00-\x7f│├└]", row) for row in rows)
