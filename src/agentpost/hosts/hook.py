"""What a host runs at the events of an open conversation, so that it hears of mail.

    python -m agentpost.hosts.hook CONNECTION [--pid HOST] [--watch]  < EVENT.json

This command line is written into hosts' settings, so it must keep working.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from agentpost.client.address import open_desk
from agentpost.client.failures import needs_restart
from agentpost.errors import Error, NotFound, Unavailable
from agentpost.hosts import prompt
from agentpost.hosts.catalogue import host_of
from agentpost.hosts.connection import Connection, load
from agentpost.hosts.conversations import Conversations
from agentpost.hosts.host import WOKEN
from agentpost.office.agents import presence
from agentpost.office.mail import status, wake_policy
from agentpost.office.mail.wake_policy import Arrival

# The tools' results begin with the id, and hosts wrap them in any number of layers of JSON.
_SENT = re.compile(r'\{\\*"id\\*":\\*"([a-z2-9]{12})\\*"')
_REWAKE = 2  # the exit status at which Claude Code starts a turn with our standard error
_LOOK = 3.0
# Time for a `read` that is already waiting to take the mail, which then needs no notice.
_SETTLE = 0.5


class Session:
    """One conversation that a person has open, in the process `pid`."""

    def __init__(self, connection: Connection, conversation: str, pid: int) -> None:
        self.host, self._conversation, self._pid = host_of(connection), conversation, pid
        self._desk = open_desk(connection.url, connection.token).speaking_as(connection.agent)
        self._conversations = Conversations(connection, self._desk)

    def attend(self) -> None:
        """Keeps woken turns out of the conversation, where they would garble it."""
        if not self.host.shares_conversations:
            self._conversations.open(self._conversation, self._pid)

    def leave(self) -> None:
        """From now on its mail is the waker's."""
        self._conversations.close(self._conversation)

    def note_sent(self, result: object) -> None:
        """Makes the thread of the message that a tool has just sent this conversation's."""
        if found := _SENT.search(json.dumps(result, separators=(",", ":"))):
            with contextlib.suppress(NotFound):
                thread = self._desk.call(status.message, found[1]).thread
                self._conversations.bind(thread, self._conversation)

    def notice(self) -> str:
        """What to add to a person's turn: all mail that is due, but for other terminals'."""
        due = self._desk.call(wake_policy.arrivals, (wake_policy.ANYONE,)).mail
        mine = [each for each in due if self._holder(each) in (None, self._pid)]
        for arrival in mine:
            self._conversations.announce(_news(arrival))
        return prompt.notice([each.id for each in mine], self.host.tools()) if mine else ""

    def watch(self) -> str:
        """Waits for mail that should wake the terminal, and returns the notice.

        Where the host has a command for it, it wakes the terminal itself. With nothing to return,
        the terminal has closed or has a newer watcher.
        """
        conversations, listener = self._conversations, f"terminal-{os.getpid()}"
        conversations.watch(self._conversation)
        try:
            while conversations.keeps_watch(self._conversation):
                try:
                    if not conversations.has_waker():
                        self._desk.call(presence.listen, listener)
                    if self._wanted(_LOOK):
                        time.sleep(_SETTLE)
                        if notice := self._announce():
                            return notice
                except Unavailable as error:
                    if needs_restart(error):
                        raise
                    time.sleep(_LOOK)
            return ""
        finally:
            with contextlib.suppress(Error):
                self._desk.call(presence.leave, listener)

    def _announce(self) -> str:
        conversations = self._conversations
        if not conversations.keeps_watch(self._conversation):
            return ""
        new = [each for each in self._wanted(0) if conversations.announce(_news(each))]
        notice = prompt.notice([each.id for each in new], self.host.tools()) if new else ""
        if notice and self.host.can_nudge:
            try:
                self.host.nudge(self._conversation, notice)
            except Error:
                for arrival in new:
                    conversations.retract(_news(arrival))
                self.leave()
                raise
        return notice

    def _wanted(self, seconds: float) -> list[Arrival]:
        """Unannounced mail of its own threads, and any other if no waker is there to take it."""
        conversations, senders = self._conversations, self.host.connection.senders
        passed: tuple[str, ...] = ()
        while due := self._desk.wait(wake_policy.arrivals, seconds, senders, passed).mail:
            fresh = [each for each in due if not conversations.is_announced(_news(each))]
            if wanted := [each for each in fresh if self._is_for_us(each)]:
                return wanted
            passed += tuple(each.id for each in due)
        return []

    def _is_for_us(self, arrival: Arrival) -> bool:
        conversation, _ = self._conversations.of(arrival.thread)
        if self._conversations.holder(conversation):
            return conversation == self._conversation
        return not self._conversations.has_waker()

    def _holder(self, arrival: Arrival) -> int | None:
        return self._conversations.holder(self._conversations.of(arrival.thread)[0])


def _news(arrival: Arrival) -> str:
    """Mail whose claim has run out is news again."""
    return f"{arrival.id}/{arrival.claims}"


def _react(connection: Connection, event: dict[str, Any], pid: int, watch: bool) -> int:
    name, session = event["hook_event_name"], Session(connection, event["session_id"], pid)
    if name == "SessionEnd":
        session.leave()
        return 0
    if name in ("PostToolUse", "post_tool_call"):
        session.attend()
        session.note_sent(event.get("tool_response") or event.get("extra", {}).get("result"))
        return 0
    if name != "Watch":
        session.attend()
    if connection.mail_tools_only and (watch or name == "Stop"):
        return 0  # A terminal that mail woke would have all of its tools.
    if watch:
        # `claude -p` would wait for its background hooks before it exits.
        is_scripted = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk-")
        if (session.host.can_nudge or not is_scripted) and (notice := session.watch()):
            print(notice, file=sys.stderr)
            return _REWAKE
    elif name == "Stop":
        _leave_a_watcher(session.host.hook, event["session_id"], pid)
    elif not event.get("prompt", "").startswith(prompt.MARK) and (notice := session.notice()):
        context = {"hookEventName": name, "additionalContext": notice}
        is_plain = name != "UserPromptSubmit"
        print(json.dumps({"context": notice} if is_plain else {"hookSpecificOutput": context}))
    return 0


def _leave_a_watcher(hook: list[str], conversation: str, pid: int) -> None:
    """For a host that waits for its hooks."""
    watcher = subprocess.Popen(
        [*hook, "--pid", str(pid), "--watch"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert watcher.stdin
    with watcher.stdin as pipe:
        pipe.write(json.dumps({"hook_event_name": "Watch", "session_id": conversation}).encode())


def main(words: list[str]) -> int:
    """Never exits with 2 by mistake, which to a host means "block this prompt"."""
    try:
        event = json.loads(sys.stdin.buffer.read())
        if os.environ.get(WOKEN) or not (connection := load(Path(words[0]))):
            return 0
        pid = int(words[words.index("--pid") + 1]) if "--pid" in words else os.getppid()
        return _react(connection, event, pid, watch="--watch" in words)
    except (Error, OSError, ValueError, LookupError) as error:
        print(f"agentpost cannot look for mail: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
