"""Which address a terminal has, and what becomes of its mail when it closes."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import agentpost
from agentpost import NotFound, Refused
from agentpost.client import project
from agentpost.extensions.sessions import routing, turns
from agentpost.hosts import sessions
from agentpost.hosts.catalogue import host_of
from agentpost.hosts.connection import Connection, state_of
from agentpost.hosts.role import Role
from agentpost.hosts.settings import write
from agentpost.hosts.terminals.terminal import Terminal
from agentpost.office.turns import deferring

every_store = pytest.mark.stores("sqlite", "postgres", "http")


def listed(office):
    return [agent.name for agent in office.agents()]


def accept_team(folder, url, *agents):
    content = "".join(f'[agents.{name}]\nhost = "claude"\n' for name in agents).encode()
    record = project.Accepted(folder=str(folder), url=url, content=content)
    write(Path(project.state_of(str(folder)), project.RECORD), record.to_bytes())


@every_store
def test_each_terminal_has_its_own_address_with_its_host_model_and_folder(
    open_terminal, office, tmp_path
):
    first, second = open_terminal("1", model="opus"), open_terminal("2")
    assert (first.address, second.address) == ("claude-shop", "claude-shop-2")
    assert open_terminal("1").address == "claude-shop"
    assert open_terminal("3", "我的 Project (old)").address == "claude-我的-project-old"
    shown = office.agents()[0]
    assert (shown.host, shown.model, shown.workdir) == ("claude", "opus", str(tmp_path / "shop"))
    assert (shown.terminal, shown.listening, shown.person) == ("idle", True, False)


@pytest.mark.stores("sqlite", "postgres")
def test_twenty_that_open_at_once_get_twenty_addresses_and_leave_no_trace_in_the_list(
    open_terminal, office
):
    with ThreadPoolExecutor(20) as pool:
        opened = list(pool.map(open_terminal, map(str, range(20))))
    assert len({terminal.address for terminal in opened}) == len(listed(office)) == 20
    for terminal in opened:
        terminal.close()
    assert listed(office) == []
    assert open_terminal("next").address == "claude-shop"


def test_the_first_terminal_makes_the_default_post_office(connect, tmp_path):
    Terminal.open(connect(url=""), "1", folder=tmp_path / "shop", pid=1)
    with agentpost.connect() as default:
        assert listed(default) == ["claude-shop"]


def test_mail_to_everyone_leaves_terminals_out(open_terminal, alice, bob):
    open_terminal("1")
    assert alice.send("*", "Main is frozen.").recipients == ("bob",)


@every_store
def test_closing_ends_the_mail_to_it_and_tells_the_sender(open_terminal, office, me):
    terminal = open_terminal("1")
    in_hand, unread = (me.send("claude-shop", body, kind="query") for body in ("One?", "Two?"))
    terminal.wake()
    terminal.close()
    assert [office.status(each.id).status for each in (in_hand, unread)] == ["failed", "failed"]
    assert ["claude-shop has closed" in notice.body for notice in me.peek()] == [True, True]
    with pytest.raises(NotFound, match="claude-shop has closed") as refusal:
        me.send("claude-shop", "Three?")
    assert refusal.value.code == "terminal_closed"
    with pytest.raises(NotFound, match="claude-shop has closed"):
        office.retry(unread.id)
    assert ["retry" in notice.body for notice in me.peek()] == [False, False]


@every_store
def test_what_it_asked_for_goes_on_and_reaches_the_operator_and_its_resumed_session(
    open_terminal, office, me, bob
):
    terminal = open_terminal("1", session="first")
    terminal.call("send", to="bob", body="Which bird?", kind="query")
    terminal.close()
    assert open_terminal("2").address == "claude-shop-2"
    bob.receive()[0].reply("heron")
    assert [mail.body for mail in me.receive()] == ["heron"]
    assert open_terminal("3").address == "claude-shop-3"

    resumed = open_terminal("4", session="first")
    assert resumed.address == "claude-shop"
    assert "heron" in resumed.wake()


def test_a_result_that_was_passed_on_survives_an_export(
    open_terminal, office, me, bob, cli, new_url
):
    terminal = open_terminal("1")
    terminal.call("send", to="bob", body="Which bird?", kind="query")
    terminal.close()
    bob.receive()[0].reply("heron")
    file, other = Path.home() / "export", new_url()
    cli("export", str(file))
    cli("import", str(file), "--url", other)
    with agentpost.connect(other) as copy:
        assert listed(copy) == ["bob", "me"]
        assert [mail.body for mail in copy.agent("me").peek()] == ["heron"]


def test_a_question_back_to_a_closed_terminal_goes_to_the_operator(open_terminal, me, bob):
    terminal = open_terminal("1")
    terminal.call("send", to="bob", body="Paint it.", kind="delegate")
    terminal.close()
    bob._desk.call(deferring.conclude, bob.receive()[0].claim, "Which colour?", ending="question")
    assert [mail.body for mail in me.peek()] == ["Which colour?"]


def test_an_address_is_free_again_once_its_results_have_waited_a_week(open_terminal, bob, later):
    terminal = open_terminal("1")
    terminal.call("send", to="bob", body="Which bird?", kind="query")
    terminal.close()
    bob.receive()[0].reply("heron")
    later(8 * 86400)
    fresh = open_terminal("2")
    assert (fresh.address, fresh.wake()) == ("claude-shop", None)


@pytest.mark.stores("sqlite", "postgres")
def test_a_killed_terminal_leaves_the_list_at_once_and_its_mail_ends_within_seconds(
    open_terminal, office, me, process, later
):
    terminal = open_terminal("1", pid=process.pid)
    sent = me.send("claude-shop", "Well?", kind="query")
    terminal.wake()
    later(3600)
    assert office.status(sent.id).status == "delivered"
    process.kill()
    process.wait()
    assert listed(office) == ["me"]
    later(6)
    assert office.status(sent.id).status == "failed"


def test_a_terminal_whose_address_is_retired_gets_another(open_terminal, cli):
    open_terminal("1")
    cli("leave", "claude-shop")
    assert open_terminal("1").address == "claude-shop-2"


def test_a_cleared_terminal_keeps_its_address_and_is_shown_its_mail_again(open_terminal, me):
    terminal = open_terminal("1", session="first")
    me.send("claude-shop", "Which bird?", kind="query")
    terminal.wake()
    cleared = open_terminal("1", session="second")
    assert cleared.address == "claude-shop"
    shown = cleared.wake()
    assert "Which bird?" in shown and "mail address" in shown


def test_the_first_terminal_of_a_named_agent_is_that_agent_and_its_waker_stands_back(
    connect, open_terminal, alice, bob
):
    connect("bob")
    first, second, elsewhere = open_terminal("1"), open_terminal("2"), open_terminal("3", "lab")
    addresses = [terminal.address for terminal in (first, second, elsewhere)]
    assert addresses == ["bob", "claude-shop", "claude-lab"]
    sent = alice.send("bob", "Which bird?", kind="query")
    assert sent.warnings == ()

    def for_the_waker():
        return bob._desk.call(turns.begin_session_turn, key, sent.id, 60, "waker")

    key = sessions.key_of(connect("bob").connection, bob._desk)
    assert for_the_waker().inbox.mail == ()
    assert "Which bird?" in first.wake()
    first.close()
    start = for_the_waker()
    assert (start.inbox.mail[0].attempt, start.session.host_id) == (1, "session of 1")


def test_a_terminal_in_another_project_does_not_take_a_named_agents_mail(url, bob, tmp_path):
    state = str(state_of(url, "bob"))
    connection = Connection("bob", url, "codex", "codex", str(tmp_path / "shop"), state)
    connection.save()
    with pytest.raises(Refused, match="has no address"):
        Terminal.open(host_of(connection), "1", folder=tmp_path / "lab", pid=1)
    below = Terminal.open(host_of(connection), "2", folder=tmp_path / "shop/web", pid=1)
    assert below.address == "bob"


@pytest.mark.parametrize(
    "narrowed", [{"mail_tools_only": True}, {"role": Role(may_edit=False)}], ids=str
)
def test_a_narrowed_agent_is_in_a_terminal_only_by_attach(
    connect, open_terminal, bob, monkeypatch, narrowed
):
    state = connect("bob", **narrowed).connection.state
    monkeypatch.setenv("AGENTPOST_AGENT", "bob")
    assert open_terminal("1").address == "claude-shop"
    monkeypatch.setenv("AGENTPOST_ATTACH", state)
    assert open_terminal("2").address == "bob"


def test_a_terminal_in_a_teams_folder_is_one_of_its_agents_only_in_that_agents_session(
    connect, open_terminal, url, alice, bob, tmp_path
):
    key = sessions.key_of(connect("bob").connection, bob._desk)
    accept_team(tmp_path / "shop", url, "bob")
    assert open_terminal("1").address == "claude-shop"
    bob._desk.call(routing.bind_session, key, alice.send("bob", "Hello").id, "woken")
    assert open_terminal("2", session="woken").address == "bob"


def test_a_terminal_uses_its_folders_post_office_if_up_has_accepted_the_file(
    connect, new_url, tmp_path
):
    host, shop, theirs = connect(url=""), tmp_path / "shop", new_url()
    (shop / "agentpost.toml").write_text("")
    with pytest.raises(Refused, match="is not set up"):
        Terminal.open(host, "1", folder=shop, pid=1)
    accept_team(shop, theirs)
    Terminal.open(host, "1", folder=shop, pid=1)
    with agentpost.connect(theirs) as office:
        assert listed(office) == ["claude-shop"]


def test_open_terminals_follow_their_folder_to_its_team_once_their_mail_is_finished(
    connect, new_url, tmp_path
):
    host, shop, theirs = connect(url=""), tmp_path / "shop", new_url()
    free, busy = (Terminal.open(host, key, folder=shop, pid=1) for key in "12")
    with agentpost.connect() as default, agentpost.connect(theirs) as team:
        me = default.join("me")
        me.send(busy.address, "Which bird?", kind="query")
        (shop / "agentpost.toml").write_text("")
        assert Terminal.open(host, "1", folder=shop, pid=1).address == "claude-shop"
        accept_team(shop, theirs)
        assert [terminal.news(0).action for terminal in (free, busy)] == ["", "wake"]
        assert (listed(team), listed(default)) == (["claude-shop"], ["claude-shop-2", "me"])
        busy.take_mail()
        Terminal.open(host, "2", folder=shop, pid=1).turn_ended("done", "heron [DONE]")
        busy.news(0)
        assert [mail.body for mail in me.peek()] == ["heron"]
        assert listed(team) == ["claude-shop", "claude-shop-2"]
        team.join("me").send("claude-shop", "Welcome.")
        assert free.news(0).action == "wake"


def test_after_disconnect_a_teams_hooks_give_no_terminal_an_address(
    host, connect, open_terminal, url, bob, tmp_path
):
    of_team = connect("bob")
    accept_team(tmp_path / "shop", url, "bob")
    terminal = open_terminal("1")
    assert terminal.is_connected()
    host.connection.forget()
    assert not terminal.is_connected()
    with pytest.raises(Refused, match="has no address"):
        Terminal.open(of_team, "2", folder=tmp_path / "shop", pid=1)
