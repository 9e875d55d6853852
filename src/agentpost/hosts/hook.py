"""What Claude Code and Codex run at the events of a session.

    python -m agentpost.hosts.hook SETTINGS [--pid HOST] [--wait | --watch]  < EVENT.json

It reports the event, or with `--wait` waits for mail, or with `--watch` does both. These command
lines are written into hosts' settings, so they must keep working.
"""

import json
import os
import sys
import time

_HEAD_START = 0.2
"""Seconds for which a new watcher leaves the processor to a turn that has just been woken."""


def main(words: list[str]) -> int:
    """Return the exit status. It is 2 only to wake the host, to which it can also mean "block"."""
    try:
        event = json.loads(sys.stdin.buffer.read())
        waits, reports = "--wait" in words or "--watch" in words, "--wait" not in words
        # A subagent is not the terminal's model, and would take the mail away from it.
        if event.get("agent_id"):
            return 0
    except (ValueError, AttributeError) as error:
        return _complain(error)
    if _is_our_wake(str(event.get("prompt", ""))):
        if reports:
            _show_person(event["prompt"])
            return 0
        time.sleep(_HEAD_START)

    # Mail that has woken Claude Code waits for this hook, so nothing of ours is imported above.
    from agentpost.errors import Error
    from agentpost.hosts.terminal_host import TerminalHost, host_process
    from agentpost.hosts.terminals import places
    from agentpost.hosts.terminals.events import Event

    try:
        if places.is_ours() or not isinstance(host := places.host_at(words[0]), TerminalHost):
            return 0
        pid = int(words[words.index("--pid") + 1]) if "--pid" in words else host_process()
        return Event(host, words[0], pid, event).handle(reports=reports, waits=waits)
    except (Error, OSError, ValueError, LookupError) as error:
        return _complain(error)


def _is_our_wake(prompt: str) -> bool:
    """Claude Code passes what a waiting hook has printed through the hook for prompts."""
    return prompt.startswith("<task-notification>") and "[agentpost] " in prompt


def _show_person(prompt: str) -> None:
    """Have Claude Code show who has written what. The mail is the wake's last line of JSON."""
    from agentpost.hosts.terminals import caption

    for line in [each for each in prompt.split("\n") if each.startswith('{"id": ')][-1:]:
        mail = json.loads(line)
        print(json.dumps({"systemMessage": caption.of(mail["from"], mail["kind"], mail["body"])}))


def _complain(error: Exception) -> int:
    print(f"agentpost cannot look for mail: {error}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    status = main(sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # The host waits for this exit, and an orderly one takes some 30 ms.
