"""A host's terminal, driven through tmux as a person would."""

import contextlib
import itertools
import json
import re

import pytest

from tests.driving import eventually
from tests.hosts.model import Call

_numbers = itertools.count(1)
_READY = {"claude": "❯", "codex": "for shortcuts", "hermes": "❯"}
TIMEOUT = 120


def skip_first_run(sandbox, folder):
    """Records that Claude Code's user has been through its questions, and trusts the folder."""
    file = sandbox.home / ".claude.json"
    known = json.loads(file.read_text()) if file.exists() else {}
    known["hasCompletedOnboarding"] = True
    known["customApiKeyResponses"] = {"approved": ["dummy"]}
    known.setdefault("projects", {}).setdefault(str(folder), {})["hasTrustDialogAccepted"] = True
    sandbox.write(file, json.dumps(known))


class Terminal:
    """A terminal of a host that has been connected. `start` is a shell line that opens it."""

    def __init__(self, sandbox, host, start=None, folder=None):
        self.sandbox, self.host, self.name = sandbox, host, f"t{next(_numbers)}"
        folder = folder or sandbox.folder
        if host == "claude":
            skip_first_run(sandbox, folder)
        codex = (sandbox.home / ".codex/config.toml").read_text() if host == "codex" else ""
        self.tmux("new-session", "-d", "-x", "150", "-y", "80", "-c", str(folder), start or host)
        if "agentpost" in codex and "trusted_hash" not in codex:
            self.shows("Trust all and continue")
            self.press("2", until=r"› 2\.|for shortcuts")
            self.press("Enter", until="for shortcuts")
        self.shows(_READY.get(host, r"\S"))

    def tmux(self, *words):
        socket = str(self.sandbox.root / self.name)
        return self.sandbox.run("tmux", "-u", "-S", socket, *words).stdout

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def shows(self, pattern):
        try:
            eventually(lambda: re.search(pattern, self.screen()), TIMEOUT)
        except AssertionError:
            pytest.fail(f"No {pattern!r} in:\n{self.screen()}")

    def press(self, key, until):
        """Codex drops the keys that come just after it has drawn a dialog."""

        def took():
            if found := re.search(until, self.screen()):
                return found
            self.tmux("send-keys", key)
            with contextlib.suppress(AssertionError):
                eventually(lambda: re.search(until, self.screen()), 3)
            return None

        try:
            eventually(took, TIMEOUT)
        except AssertionError:
            pytest.fail(f"No {until!r} in:\n{self.screen()}")

    def type(self, text):
        self.tmux("send-keys", "-l", text)
        self.shows(re.escape(text))

    def say(self, text, until):
        self.type(text)
        if self.host == "codex":
            self.press("Enter", until)
        else:
            self.tmux("send-keys", "Enter")
            self.shows(until)

    def wait_for_tools(self):
        """Claude Code takes input before its servers have started."""
        if self.host == "claude":
            self.say("/mcp", until=r"agentpost.*(connected|\d tools)")
            self.tmux("send-keys", "Escape")
            eventually(lambda: "MCP servers" not in self.screen())


def mail_shown(request):
    """The mail with which a terminal has just been woken, if it has, in whatever part of a turn."""
    found = re.findall(r'^\{"id": .*"claim": .*\}$', request.latest, re.MULTILINE)
    return json.loads(found[-1]) if found else None


def hears_mail(otherwise):
    """A script that repeats the mail that it is shown or is told to read."""

    def script(request):
        if mail := mail_shown(request):
            return f"Heard: {mail['body']}"
        if "waiting for you" not in request.prompt + request.system:
            return otherwise(request)
        if not request.results:
            return Call("read")
        return "Heard: " + re.search(r'body\W+([^"\\]+)', request.results[-1])[1]

    return script
