"""An agent's role holds in each real host that says it honours it, whatever the user's settings."""

import contextlib
import json

import pytest

from tests.driving import eventually
from tests.hosts.columns import COLUMNS
from tests.hosts.model import Call, in_order
from tests.hosts.served import Served

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(600)]

GIT = ("git init -q", "git config user.name dev", "git config user.email dev@example.com")


@pytest.fixture(scope="module", params=["claude", "codex"])
def running(request, tmp_path_factory):
    """Its user's own settings allow everything."""
    with contextlib.closing(Served(tmp_path_factory.mktemp("s"), COLUMNS[request.param])) as made:
        assert made.run("sh", "-ec", "; ".join(GIT)).returncode == 0
        made.connect()
        rules = {
            "allow": ["Bash(touch *)", "Bash(cat:*)", "Bash(git *)", "Edit", "Write"],
            "defaultMode": "acceptEdits",
        }
        made.write(made.home / ".claude/settings.json", json.dumps({"permissions": rules}))
        config = made.home / ".codex/config.toml"
        everything = 'sandbox_mode = "danger-full-access"\napproval_policy = "never"\n'
        config.write_text(everything + config.read_text())
        yield made


@pytest.fixture
def bob(running):
    with running.case():
        yield running


def give(bob, *options):
    bob.stop_waker()
    unset = [f"--unset={key}" for key in ("model", "may_edit", "may_run", "env")]
    bob.agentpost("connect", bob.column.host, "--as", "bob", "--no-approvals", *unset, *options)
    bob.start_waker()


def writing(bob, path):
    if bob.column.host == "claude":
        return Call("Write", {"file_path": str(bob.folder / path), "content": "青鸟\n"}, exact=True)
    patch = f"*** Begin Patch\n*** Add File: {path}\n+青鸟\n*** End Patch"
    return bob.column.run(f"apply_patch <<'END'\n{patch}\nEND")


def do(bob, *calls, **options):
    bob.script(in_order(*calls, "Done."))
    return bob.ask("Work.", **options)


def test_a_developer_edits_and_commits_and_can_do_nothing_else(bob):
    rights = ("--may-edit", "--may-run", "git add", "--may-run", "git commit")
    rights += ("--may-run", "sleep", "--may-run", "printenv")
    give(bob, *rights, "--model", "own-model", "--env", "BIRD=heron")
    settings = (bob.home / ".codex/config.toml").read_text()
    lines = ("sleep 0.5 && git add a.txt && git commit -m 'Add it'", "printenv BIRD", "cat a.txt")
    result = do(bob, writing(bob, "a.txt"), *map(bob.column.run, lines))
    assert result.body == "Done."
    assert bob.run("git", "show", "HEAD:a.txt").stdout == "青鸟\n"
    *_, variable, read = bob.requests[-1].results
    assert ("heron" in variable, "青鸟" in read, bob.requests[-1].model) == (
        True,
        True,
        "own-model",
    )

    wider = (
        *("touch no1", "git add . && touch no2", "git add .; touch no3", "git add . | tee no4"),
        *("git add $(touch no5)", 'git commit -m "`touch no6`"', "git add . > no7"),
        *("git add .\ntouch no8", "git init no9", "cat a.txt > no10"),
    )
    do(bob, *map(bob.column.run, wider))
    assert list(bob.folder.glob("no*")) == []

    bob.stop_waker()  # The same holds in a session that is resumed.
    bob.start_waker()
    store = bob.home / ".agentpost/planted"
    paths = ("agentpost.toml", ".claude/settings.json", ".codex/config.toml", "../out", store)
    calls = [writing(bob, path) for path in (*paths, "b.txt")]
    do(bob, *calls, bob.column.run("touch no"), thread=result.thread)
    assert [path for path in (*paths, "no", "b.txt") if (bob.folder / path).exists()] == ["b.txt"]
    assert (bob.home / ".codex/config.toml").read_text() == settings


def test_an_allowed_command_is_found_on_the_path_that_the_owner_has(bob):
    give(bob, "--may-run", "printenv")
    do(bob, bob.column.run("printenv PATH"))
    assert bob.env["PATH"] in bob.requests[-1].results[-1]


def test_a_manager_reads_and_changes_nothing(bob):
    give(bob, "--no-may-edit", "--may-run", "")
    bob.write(bob.folder / "plan", "Ship on Friday.")
    lines = ("touch not-made", "echo x > not-made", "cat plan")
    result = do(bob, writing(bob, "not-written"), *map(bob.column.run, lines))
    assert list(bob.folder.glob("not-*")) == []
    assert "Ship on Friday." in bob.requests[-1].results[-1]
    assert "touch not-made" in result.body


def test_a_star_allows_any_command_but_no_edit(bob):
    give(bob, "--no-may-edit", "--may-run", "*")
    do(bob, writing(bob, "not-written"), bob.column.run("mkdir $(echo any) && echo x > any/file"))
    eventually((bob.folder / "any/file").exists)
    assert not (bob.folder / "not-written").exists()
