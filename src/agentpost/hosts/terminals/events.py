"""What each event of Claude Code's and Codex's hooks means for a terminal."""

from __future__ import annotations

import json
import sys
from dataclasses import replace
from typing import Any

from agentpost.errors import Error, Refused
from agentpost.hosts import prompt
from agentpost.hosts.terminal_host import TerminalHost
from agentpost.hosts.terminals import watcher
from agentpost.hosts.terminals.places import Place
from agentpost.hosts.terminals.terminal import Terminal, agents_desk, locate, whose_session
from agentpost.office.turns import wake_policy

_OPENING = ("SessionStart", "UserPromptSubmit")
# After these, the same terminal goes on with another session.
_NOT_CLOSING = ("clear", "resume")
_WAKE_STATUS = 2


class Event:
    """One event of a session in the process `pid`, whose hooks name the folder `settings`."""

    def __init__(self, host: TerminalHost, settings: str, pid: int, fields: dict[str, Any]) -> None:
        self._host, self._settings, self._pid, self._fields = host, settings, pid, fields
        self._name, self._session = fields["hook_event_name"], fields["session_id"]
        self._key, self._folder = host.terminal_key(self._session, pid), host.session_folder()

    def handle(self, *, reports: bool, waits: bool) -> int:
        """Act on the event if the hook `reports` it, then wait for mail if the hook `waits`.

        It returns the hook's exit status.
        """
        try:
            terminal = self._terminal(opens=reports and self._name in _OPENING)
        except Refused as error:
            if not waits:
                self._say_why(error)
            return 0
        if terminal is None or (waits and self._host.is_headless(self._pid)):
            return 0  # `claude -p` would wait for its background hooks before it exits.
        told = self._report(terminal) if reports else ""
        if waits and not told:
            told = watcher.Watcher(self._host, terminal, self._settings, self._pid).run()
        elif not waits and self._name != "SessionEnd":
            watcher.ensure(self._host, terminal, self._settings, self._pid)
        if told and waits:
            sys.stderr.buffer.write(told.encode())
            return _WAKE_STATUS
        # Where no hook runs at the start of a woken turn, its person is told of the mail now.
        is_untold = self._name == "Stop" and not (told or self._host.wakes_by_exit)
        if told:
            self._tell(told)
        elif is_untold and (line := terminal.caption()):
            print(json.dumps({"systemMessage": line}))
        return 0

    def _terminal(self, opens: bool) -> Terminal | None:
        host, place = self._host, self._place()
        if not opens:
            return Terminal.find(host, self._key, place)
        is_headless = host.is_headless(self._pid)
        # A single run that resumes an agent's session must keep woken turns out of it too.
        is_left_alone = is_headless and not whose_session(place, self._session)
        if is_left_alone or not (place.named or place.colleagues or place.own_address):
            self._tell_headless(place)
            return None
        return Terminal.open(
            host,
            self._key,
            folder=self._folder,
            pid=self._pid,
            session=self._session,
            model=str(self._fields.get("model") or ""),
            wakeable=not is_headless,
            place=place,
        )

    def _place(self) -> Place:
        place, named = locate(self._host, self._key, self._folder), self._host.connection
        if not (named.agent and named.state == self._settings):
            return place
        # An earlier release wrote these settings, whose mail tools speak as a named agent only.
        return replace(place, own_address=False, takes_over=True)

    def _report(self, terminal: Terminal) -> str:
        fields = self._fields
        match self._name:
            case "SessionStart" if fields.get("source") == "compact":
                terminal.session_is(self._session)
            case "UserPromptSubmit":
                text = str(fields.get("prompt", ""))
                return terminal.before_turn(text, self._host.is_typed(text))
            case "PostToolUse":
                return terminal.after_tool()
            case "Stop":
                return terminal.turn_ended("done", fields.get("last_assistant_message") or "")
            case "StopFailure":
                terminal.turn_ended("failed")
            case "Interrupt":
                terminal.turn_ended("interrupted")
            case "SessionEnd" if fields.get("reason") not in _NOT_CLOSING:
                terminal.close()
        return ""

    def _tell(self, text: str) -> None:
        if self._name == "Stop" and self._host.stop_needs_block:
            print(json.dumps({"decision": "block", "reason": text}))
        else:
            added = {"hookEventName": self._name, "additionalContext": text}
            print(json.dumps({"hookSpecificOutput": added}))

    def _tell_headless(self, place: Place) -> None:
        """Tell a session that is no terminal, such as `claude -p`, of its named agent's mail."""
        if place.speaker and self._name == "UserPromptSubmit":
            desk = agents_desk(place.url, place.token, place.speaker.agent)
            due = desk.call(wake_policy.arrivals, (wake_policy.ANYONE,), for_person=True).mail
            if due:
                self._tell(prompt.notice([each.id for each in due], self._host.tools()))

    def _say_why(self, error: Error) -> None:
        """Tell the person, once for each session, why it has no address if they expect one."""
        is_new = self._name == "SessionStart" and not self._host.is_headless(self._pid)
        is_expected = not self._host.connection.agent or error.code != "no_address"
        if is_new and is_expected:
            text = f"agentpost: this terminal has no address. {error.message} {error.hint}"
            print(json.dumps({"systemMessage": text}))
