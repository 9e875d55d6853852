"""Starts a program with pipes, out of the reach of Ctrl-C, and with its arguments unchanged."""

from __future__ import annotations

import errno
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any

BATCH_FILES = (".cmd", ".bat")
_PIPES: dict[str, Any] = dict.fromkeys(("stdin", "stderr"), subprocess.PIPE)

DETACHED: dict[str, Any]
"""Options of Popen for a child that our terminal's Ctrl-C does not reach. We end it ourselves."""
if sys.platform == "win32":
    DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    DETACHED = {"start_new_session": True}


def start(
    command: Sequence[str],
    folder: str | None,
    env: Mapping[str, str] | None,
    stdout: int = subprocess.PIPE,
) -> subprocess.Popen[bytes]:
    """Start the program, or raise OSError."""
    words: Sequence[str] | str = command
    if sys.platform == "win32":
        words = for_windows(command, folder, (env or os.environ).get("PATH"))
    return subprocess.Popen(
        words, bufsize=0, cwd=folder, env=env, stdout=stdout, **_PIPES, **DETACHED
    )


def for_windows(command: Sequence[str], folder: str | None, path: str | None) -> str:
    """Return the command line for Windows, which itself finds only an .exe, on our own PATH."""
    name, *arguments = command
    place = os.path.join(folder or "", name) if os.path.dirname(name) else name
    if not (found := shutil.which(place, path=path)):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
    words = [os.path.abspath(found), *arguments]
    if not found.lower().endswith(BATCH_FILES):
        return subprocess.list2cmdline(words)
    # cmd.exe reads a batch file's arguments. Quotes make every character safe there but these.
    if re.search("[%\r\n]", line := " ".join(map(_quoted, words))):
        raise OSError(errno.EINVAL, "A batch file cannot be given a % or a line break", name)
    shell = os.path.join(os.environ["SYSTEMROOT"], "System32", "cmd.exe")
    return f'"{shell}" /d /v:off /s /c "{line}"'


def _quoted(word: str) -> str:
    """Quote an argument so that both cmd.exe and the program behind a batch file read one word."""
    if re.fullmatch(r"[A-Za-z0-9_./:\\-]+", word):
        return word
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'
