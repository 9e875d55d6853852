"""Follows docs/tutorial.md from its own text, and compares what is printed with what it shows."""

import contextlib
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

from tests.released.release import ROOT, uv

TEXT = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
BLOCK = re.compile(r"(?:Save this as `(.*?)`:\n\n```\w+|```console)\n(.*?)^```", re.S | re.M)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.M)
ID = re.compile(r"\b(?=[a-z]*\d)[a-z\d]{12}\b|(?<=[a-z\d]{12}\.)[a-z\d]{6}\b")


class Reader:
    """Types commands, with the ids that it was shown in place of the page's."""

    def __init__(self, stack):
        self.folder, self.path, self.ids, self.stack = ROOT, os.defpath, {}, stack
        self.overview = ""

    def follow(self, command, shown):
        command = ID.sub(lambda id: self.ids[id[0]], command)
        if command.startswith("uv "):
            printed = self.install(*command.split()[1:])
        elif "Serving, until Ctrl-C" in shown:
            printed = self.leave_running(command)
        else:
            printed = self.run(command)
        # Only the alerts come some time after the command that causes them.
        deadline = time.monotonic() + 60 * command.startswith("grep ")
        while not self.matches(printed, shown):
            assert time.monotonic() < deadline, f"$ {command}\n{printed}\nThe page has:\n{shown}"
            time.sleep(0.2)
            printed = self.run(command)
        if link := re.search(r"Dashboard: (\S+)#token=(\S+)", printed):
            self.overview = open_dashboard(*link.groups())

    def install(self, *words):
        local = Path.home() / ".local"
        places = {"UV_TOOL_DIR": str(local / "tools"), "UV_TOOL_BIN_DIR": str(local / "bin")}
        uv(*words, UV_PYTHON=sys.executable, **places)
        return ""

    def run(self, command):
        state = Path.home() / "shell"
        script = f'{command}; printf "%s\\n" "$PWD" "$PATH" > {state}'
        printed = subprocess.run(["sh", "-c", script], **self._terminal()).stdout
        self.folder, self.path = state.read_text().splitlines()
        return printed

    def leave_running(self, command):
        process = subprocess.Popen(["sh", "-c", f"exec {command}"], **self._terminal())
        self.stack.callback(process.communicate)
        self.stack.callback(process.terminate)
        printed = ""
        while "Dashboard:" not in printed and (line := process.stdout.readline()):
            printed += line
        return printed

    def _terminal(self):
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        env = {"HOME": str(Path.home()), "PATH": self.path, "LANG": "C.UTF-8"}
        return {"cwd": self.folder, "env": env, "encoding": "utf-8", **pipes}

    def matches(self, printed, shown):
        new = []

        def id_pattern(found):
            if found[0] in self.ids:
                return self.ids[found[0]]
            if found[0] in new:
                return f"(?P=_{found[0]})"
            new.append(found[0])
            return rf"(?P<_{found[0]}>\w+)"

        lines = (
            "(?:.*\n)*" if line == "…" else ".*".join(map(escape, line.split("…"))) + "\n"
            for line in shown.splitlines()
        )
        found = re.fullmatch(ID.sub(id_pattern, "".join(lines)), printed)
        self.ids |= {id: found[f"_{id}"] for id in new if found}
        return found


def open_dashboard(url, token):
    headers = {"X-Requested-With": "agentpost"}
    with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as browser:
        browser.post("sign-in", data={"token": token}).raise_for_status()
        return browser.get("").raise_for_status().text


def escape(text):
    """Leaves dots as they are, so that `ID` still finds a claim's two parts."""
    return re.escape(text).replace("\\.", ".")


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_the_tutorial_does_what_it_says():
    with contextlib.ExitStack() as stack:
        reader = Reader(stack)
        for name, block in BLOCK.findall(TEXT):
            if name:
                Path(reader.folder, name).write_text(block, encoding="utf-8")
            for command, shown in COMMAND.findall(block):
                reader.follow(command, shown)

    for words in ("Needs you", "May I interview the cat?", "No, thank you!", "Release"):
        assert words in reader.overview
    assert Path(reader.folder, "site/news.txt").read_text() == "CAT ELECTED MAYOR\n"
