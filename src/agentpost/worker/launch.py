"""Starts a program with pipes, out of the reach of Ctrl-C, and with its words as they are."""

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
NO_LINE_BREAKS = "A batch file cannot be given a line break"
_PIPES: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)

DETACHED: dict[str, Any]
"""Options of Popen for a child that our terminal's Ctrl-C does not reach. We end it ourselves."""
if sys.platform == "win32":
    DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    DETACHED = {"start_new_session": True}


def start(
    command: Sequence[str], folder: str | None, env: Mapping[str, str] | None
) -> subprocess.Popen[bytes]:
    """OSError if it cannot start."""
    words: Sequence[str] | str = command
    if sys.platform == "win32":
        words, env = _for_windows(command, folder, os.environ if env is None else env)
    return subprocess.Popen(words, bufsize=0, cwd=folder, env=env, **_PIPES, **DETACHED)


def takes(program: str, arguments: Sequence[str]) -> bool:
    """Whether this program of Windows can be given these words. A line break would end them."""
    return not (program.lower().endswith(BATCH_FILES) and re.search("[\r\n]", "".join(arguments)))


def _for_windows(
    command: Sequence[str], folder: str | None, env: Mapping[str, str]
) -> tuple[Sequence[str] | str, Mapping[str, str]]:
    """Windows itself finds only an .exe, and looks on our PATH and in our folder for it."""
    name, *arguments = command
    place = os.path.join(folder or "", name) if os.path.dirname(name) else name
    if not (found := shutil.which(place, path=env.get("PATH"))):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
    words = [os.path.abspath(found), *arguments]
    if not found.lower().endswith(BATCH_FILES):
        return words, env
    if not takes(found, arguments):
        raise OSError(errno.EINVAL, NO_LINE_BREAKS, name)
    # A batch file's command line is read by cmd.exe. Quotes disarm all but %NAME%, and that is
    # left alone in the value of a variable.
    shell = os.path.join(os.environ["SYSTEMROOT"], "System32", "cmd.exe")
    line = " ".join(map(_quoted, words))
    return f'"{shell}" /d /v:off /s /c "%AGENTPOST_BATCH%"', {**env, "AGENTPOST_BATCH": line}


def _quoted(word: str) -> str:
    """Both cmd.exe and the program that a batch file passes it on to read it as one word."""
    if re.fullmatch(r"[A-Za-z0-9_./:\\-]+", word):
        return word
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'
