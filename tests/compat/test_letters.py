"""The five functions of Cross-Agent Mailbox."""

import errno
import json
import os
import queue
import re
import subprocess
import sys
from pathlib import Path

import pytest
from watchdog.events import FileSystemEventHandler
from watchdog.observers import Observer

from agentpost.compat.letters import (
    archive_letter,
    check_mail,
    get_unread_letters,
    mark_as_read,
    send_letter,
)
from agentpost.errors import Invalid, NotFound


@pytest.fixture
def mailbox(tmp_path, monkeypatch):
    """As the documented `mkdir` line leaves it."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("AGENTPOST_AGENT", raising=False)
    for box in ("agent-a-to-b", "agent-b-to-a"):
        (tmp_path / ".shared-mailbox" / box / "{archive}").mkdir(parents=True)
    return tmp_path / ".shared-mailbox"


@pytest.fixture
def box(mailbox):
    return mailbox / "agent-a-to-b"


@pytest.fixture
def status(mailbox):
    return mailbox / "read-status.json"


def in_processes(count, code):
    code = f"import sys; from agentpost.compat.letters import *; me = sys.argv[1]\n{code}"
    running = [subprocess.Popen([sys.executable, "-c", code, str(n)]) for n in range(count)]
    assert [process.wait() for process in running] == [0] * count


def test_a_letter_is_sent_read_and_archived_with_no_post_office(box, status, tmp_path):
    name = send_letter("agent-b", "你好")
    assert re.fullmatch(r"\d{4}-\d\d-\d\d_\d{4}_通信\.md", name)
    assert (box / name).read_text("utf-8") == "你好"
    assert check_mail("agent-a-to-b") == get_unread_letters(str(box), str(status)) == [name]
    mark_as_read(str(box), str(status), name)
    assert get_unread_letters(box, status) == [] and check_mail("agent-a-to-b") == [name]
    assert json.loads(status.read_bytes())["readStatus"][box.name]["lastReadFile"] == name
    archive_letter("agent-a-to-b", name)
    assert check_mail("agent-a-to-b") == [] and (box / "archive" / name).exists()
    assert os.listdir(tmp_path) == [".shared-mailbox"]


def test_a_hundred_letters_of_one_subject_all_stay_in_order(box):
    names = [send_letter("agent-b", str(n), "周报") for n in range(100)]
    assert check_mail(box.name) == names
    assert [(box / name).read_text() for name in names] == [str(n) for n in range(100)]


def test_senders_at_once_do_not_overwrite_each_other(box):
    in_processes(4, "for n in range(10): send_letter('agent-b', f'{me}.{n}')")
    assert len({(box / name).read_text() for name in check_mail(box.name)}) == 40


def test_a_name_that_was_read_or_archived_is_not_used_again(box, status):
    archive_letter(box.name, archived := send_letter("agent-b", "one"))
    mark_as_read(box, status, deleted := send_letter("agent-b", "two"))
    (box / deleted).unlink()
    third = send_letter("agent-b", "three")
    assert len({archived, deleted, third}) == 3 and get_unread_letters(box, status) == [third]


@pytest.mark.parametrize("subject", ["CI/CD", "../../out", "a\nb", "题" * 300, "", "\0"])
def test_any_subject_stays_in_the_box(box, subject):
    name = send_letter("agent-b", "text", subject)
    assert check_mail(box.name) == [name] and (box / name).read_text() == "text"


def test_readers_at_once_leave_whole_json_with_every_mark(box, status):
    in_processes(4, f"for n in range(15): mark_as_read('{box}', '{status}', f'{{me}}.{{n}}.md')")
    assert len(json.loads(status.read_bytes())["readStatus"][box.name]["readFiles"]) == 60


@pytest.mark.parametrize("hard_links", [True, False])
def test_watchdog_sees_each_letter_created_and_whole(box, monkeypatch, hard_links):
    def refuse(*_):
        raise OSError(errno.EPERM, "This file system has no links")

    if not hard_links:
        monkeypatch.setattr(os, "link", refuse)
    seen = queue.Queue()

    class Handler(FileSystemEventHandler):
        def on_created(self, event):
            if event.src_path.endswith(".md"):
                seen.put(len(Path(event.src_path).read_bytes()))

    observer = Observer()
    observer.schedule(Handler(), str(box))
    observer.start()
    try:
        for _ in range(10):
            send_letter("agent-b", "x" * 500_000)
        assert [seen.get(timeout=30) for _ in range(10)] == [500_000] * 10
    finally:
        observer.stop()
        observer.join()


def test_the_recipient_decides_the_box(mailbox, monkeypatch):
    assert [send_letter("Agent-A", "hi")] == check_mail("agent-b-to-a")
    with pytest.raises(NotFound, match='Did you mean "agent-b"'):
        send_letter("agentb", "hi")
    (mailbox / "carol-to-agent-b").mkdir()
    with pytest.raises(Invalid, match="AGENTPOST_AGENT"):
        send_letter("agent-b", "hi")
    monkeypatch.setenv("AGENTPOST_AGENT", "carol")
    assert [send_letter("agent-b", "hi")] == check_mail("carol-to-agent-b")
    assert check_mail("agent-a-to-b") == []


def test_a_trailing_slash_names_the_same_box(box, status):
    mark_as_read(f"{box}/", status, send_letter("agent-b", "hi"))
    assert get_unread_letters(f"{box}/", status) == get_unread_letters(box, status) == []


def test_only_whole_plain_files_are_letters(box, tmp_path):
    (tmp_path / "secret").write_text("secret")
    (box / "link.md").symlink_to(tmp_path / "secret")
    os.mkfifo(box / "fifo.md")
    (box / "folder.md").mkdir()
    (box / "empty.md").touch()
    (box / ".draft.md").write_text("draft")
    assert check_mail(box.name) == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who has a file open")
def test_a_letter_is_not_listed_while_its_writer_has_it_open(box):
    with open(box / "slow.md", "w") as file:
        print("The first half", file=file, flush=True)
        assert check_mail(box.name) == []
    assert check_mail(box.name) == ["slow.md"]


def test_archiving_overwrites_nothing_and_stays_in_the_box(box, mailbox, tmp_path):
    for text in ("first", "second"):
        (box / "note.md").write_text(text)
        archive_letter(box.name, "note.md")
    assert sorted(path.read_text() for path in (box / "archive").iterdir()) == ["first", "second"]
    with pytest.raises(FileNotFoundError):
        archive_letter(box.name, "note.md")
    with pytest.raises(Invalid):
        archive_letter(box.name, "../read-status.json")
    (mailbox / "agent-b-to-a" / "archive").symlink_to(tmp_path)
    with pytest.raises(Invalid, match="is a link"):
        archive_letter("agent-b-to-a", send_letter("agent-a", "hi"))


@pytest.mark.parametrize(
    "content", ["\udc80", "a\0b", "x" * (5 << 20)], ids=["half", "nul", "huge"]
)
def test_text_that_could_not_be_read_back_is_refused(box, content):
    with pytest.raises(Invalid):
        send_letter("agent-b", content)
    assert os.listdir(box) == ["{archive}"]


def test_a_letter_with_only_a_subject_is_delivered(box):
    assert [send_letter("agent-b", "", "ping")] == check_mail(box.name)
