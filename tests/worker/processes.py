"""Looks at processes that a test has started."""

import subprocess

from tests.driving import eventually


def is_alive(pid):
    """Whether the process exists, and is more than a zombie."""
    found = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return found.stdout.strip()[:1] not in ("", "Z")


def pids_in(path, count):
    """The process ids in a file, once there are `count` of them."""
    eventually(lambda: path.exists() and path.read_text().count("\n") >= count)
    return [int(word) for word in path.read_text().split()]
