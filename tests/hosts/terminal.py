"""A host's terminal, driven through tmux as a person would."""

import contextlib
import json
import re

import pytest

from tests.driving import eventually
from tests.hosts.model import Call


class Terminal:
    """A host that is connected as bob, with its hooks approved as a person would."""

    def __init__(self, sandbox, host, start=None):
        """With a shell line to `start` it, it is a second terminal, and nothing is set up."""
        self.sandbox, self.host = sandbox, host
        self.name = "second" if start else "first"
        if not start:
            file = sandbox.home / ".claude.json"
            known = json.loads(file.read_text()) if file.exists() else {}
            known["hasCompletedOnboarding"] = True
            known["customApiKeyResponses"] = {"approved": ["dummy"]}
            project = known.setdefault("projects", {}).setdefault(str(sandbox.folder), {})
            project["hasTrustDialogAccepted"] = True
            sandbox.write(file, json.dumps(known))
            sandbox.agentpost("connect", host, "--as", "bob")
        self.tmux("new-session", "-d", "-x", "150", "-y", "80", start or host)
        if host == "codex" and not start:
            self.shows("Trust all and continue")
            self.press("2", until=r"› 2\.|for shortcuts")
            self.press("Enter", until="for shortcuts")
        if host == "hermes":
            for event in ("pre_llm_call", "post_tool_call"):
                self.shows(rf"(?s){event}.*Allow this hook")
                self.tmux("send-keys", "y", "Enter")
        self.shows({"claude": "❯", "codex": "for shortcuts", "hermes": "❯"}[host])
        if host == "claude":  # It takes input before its servers have started.
            self.say("/mcp", until=r"agentpost.*(connected|\d tools)")
            self.tmux("send-keys", "Escape")
            eventually(lambda: "agentpost" not in self.tmux("capture-pane", "-p"))

    def tmux(self, *words):
        return self.sandbox.run(
            "tmux", "-u", "-S", str(self.sandbox.root / self.name), *words
        ).stdout

    def shows(self, pattern):
        try:
            eventually(lambda: re.search(pattern, self.tmux("capture-pane", "-p")), 120)
        except AssertionError:
            pytest.fail(f"No {pattern!r} in:\n{self.tmux('capture-pane', '-p')}")

    def press(self, key, until):
        """Codex drops the keys that come just after it has drawn a dialog."""

        def took():
            if found := re.search(until, self.tmux("capture-pane", "-p")):
                return found
            self.tmux("send-keys", key)
            with contextlib.suppress(AssertionError):
                eventually(lambda: re.search(until, self.tmux("capture-pane", "-p")), 3)
            return None

        eventually(took, 120)

    def say(self, text, until):
        self.tmux("send-keys", "-l", text)
        self.shows(re.escape(text))
        if self.host == "codex":
            self.press("Enter", until)
        else:
            self.tmux("send-keys", "Enter")
            self.shows(until)


def reads_when_told(otherwise):
    def script(request):
        if "waiting for you" not in request.prompt + request.system:
            return otherwise(request)
        if not request.results:
            return Call("read")
        return "Heard: " + re.search(r'body\W+([^"\\]+)', request.results[-1])[1]

    return script
