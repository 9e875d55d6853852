"""Which post office a folder's commands use."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from agentpost.client import address, project
from agentpost.errors import Refused, Unavailable

CONTENT = 'url = "/from/the/file"\n# 团队\n'.encode()


def accept(folder, url):
    state = Path(project.state_of(str(folder)))
    state.mkdir(parents=True)
    record = project.Accepted(folder=str(folder), url=url, content=CONTENT)
    (state / project.RECORD).write_bytes(record.to_bytes())
    return state / project.RECORD


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A project with a file, in a subfolder of which we work."""
    (tmp_path / "src").mkdir()
    (tmp_path / project.FILE).write_bytes(CONTENT)
    monkeypatch.chdir(tmp_path / "src")
    return tmp_path.resolve()


def test_a_file_redirects_nothing_until_it_is_accepted(folder):
    assert address.resolve() == str(Path.home() / ".agentpost")
    accept(folder, "/team")
    assert address.resolve() == "/team"


def test_a_copy_within_an_accepted_project_is_passed_over(folder):
    accept(folder, "/team")
    (folder / "src" / project.FILE).write_bytes(CONTENT)

    assert address.resolve() == "/team"


@pytest.mark.parametrize("content", [CONTENT + b"#", CONTENT[:-1], CONTENT.replace(b"the", b"our")])
def test_a_changed_file_is_refused_unless_a_post_office_is_named(folder, monkeypatch, content):
    accept(folder, "/team")
    (folder / project.FILE).write_bytes(content)

    with pytest.raises(Refused, match=r"(?s)has changed.*AGENTPOST_URL to /team"):
        address.resolve()
    assert address.resolve("/given") == "/given"
    monkeypatch.setenv("AGENTPOST_URL", "/set")
    assert address.resolve() == "/set"


def test_a_file_that_has_gone_is_refused_until_its_record_is_removed(folder):
    record = accept(folder, "/team")
    (folder / project.FILE).unlink()

    with pytest.raises(Refused, match="has gone") as caught:
        address.resolve()
    assert f"remove {record}" in caught.value.hint
    record.unlink()
    assert address.resolve() == str(Path.home() / ".agentpost")


def test_the_refusal_shows_no_password(folder):
    accept(folder, "postgresql://me:secret@db/post")
    (folder / project.FILE).write_text("")

    with pytest.raises(Refused) as caught:
        address.resolve()
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    "record", [b"{", b"[]", b'{"folder": "/other", "url": "/", "content": ""}']
)
def test_a_damaged_or_foreign_record_is_an_error(folder, record):
    accept(folder, "/team").write_bytes(record)

    with pytest.raises(Unavailable, match=project.RECORD):
        address.resolve()


def test_a_deleted_working_folder_has_no_team(folder):
    os.rmdir(folder / "src")

    assert project.post_office() is None


def test_finding_the_team_imports_nothing(folder):
    accept(folder, "/team")
    script = (
        "import sys; from agentpost.client import address; before = set(sys.modules);"
        "print(address.resolve(), set(sys.modules) - before, 'tomllib' in before)"
    )

    assert subprocess.check_output([sys.executable, "-c", script]) == b"/team set() False\n"
