"""Settings are changed beside a running host, and nothing that it writes is lost."""

import json
import os
import threading
import time

import pytest

from agentpost.hosts.applying import applying
from agentpost.hosts.settings import Edit


@pytest.fixture
def file(tmp_path):
    (file := tmp_path / "settings.json").write_text('{"theirs":1}')
    return file


def tools(file, value):
    return [Edit(str(file), "json", "tools", {"command": value}, ("servers", "post"))]


def apply(undo, do, lock=None):
    with applying(undo, do, lock) as (_, record):
        return record


def test_what_the_host_writes_under_its_lock_is_kept(file, tmp_path):
    (lock := tmp_path / "lock").mkdir()
    applied = threading.Thread(target=apply, args=([], tools(file, "new"), lock))
    applied.start()
    time.sleep(0.3)
    assert file.read_text() == '{"theirs":1}'
    file.write_text('{"theirs":2}')
    lock.rmdir()
    applied.join()
    assert json.loads(file.read_text()) == {"theirs": 2, "servers": {"post": {"command": "new"}}}
    assert not lock.exists()


def test_a_lock_that_a_killed_host_has_left_is_taken_over(file, tmp_path):
    (lock := tmp_path / "lock").mkdir()
    os.utime(lock, (0, 0))
    apply([], tools(file, "new"), lock)
    assert "new" in file.read_text()


def test_a_failed_check_takes_back_our_edits_alone(file, tmp_path):
    old = apply([], tools(file, "old"))
    with pytest.raises(KeyboardInterrupt), applying(old, tools(file, "new"), tmp_path / "lock"):
        assert not (tmp_path / "lock").exists()  # The host needs it for the check.
        file.write_text(json.dumps(json.loads(file.read_text()) | {"theirs": 2}))
        raise KeyboardInterrupt
    assert json.loads(file.read_text()) == {"theirs": 2, "servers": {"post": {"command": "old"}}}


def test_a_file_that_no_one_else_has_written_is_put_back_to_the_byte(file):
    with pytest.raises(KeyboardInterrupt), applying([], tools(file, "new")):
        raise KeyboardInterrupt
    assert file.read_text() == '{"theirs":1}'
