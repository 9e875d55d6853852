"""The commands with which a person steps in."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from agentpost.cli import options, output, standing, views
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.office.desk.protocol import Desk
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import control, status, threads
from agentpost.office.values.model import Status, unabridged

Stopped = Literal["held", "dead"]

_AFTER_DEAD = "To see what happened: agentpost tail ID\nTo try again: agentpost retry ID, or --all"
_NOT_UNDONE = "Work had already begun. What was done is not undone."


def held(parser: Parser) -> Run:
    """List the mail that a rule has stopped, with the reason. `release` delivers it."""
    return _list(parser, "held", "To deliver it: agentpost release ID, or --all")


def dead(parser: Parser) -> Run:
    """List the mail that has failed on every attempt, with the last failure.

    `retry` tries it again, and `cancel` gives it up.
    """
    return _list(parser, "dead", _AFTER_DEAD)


def _list(parser: Parser, state: Stopped, fix: str) -> Run:
    options.add_page(parser, 50)

    def run(arguments: Arguments) -> None:
        found = options.desk(arguments).call(
            status.stopped, state, arguments.after, arguments.limit
        )
        rows = [
            (
                each.message.id,
                f"{each.message.sender} → {each.delivery.recipient}",
                output.ago(each.delivery.changed_at),
                views.summary(each.message, 30),
                output.line(each.delivery.reason[-100:]),
            )
            for each in found
        ]
        text = f"{output.table(rows)}\n{fix}" if found else f"No mail is {state}."
        if arguments.json:
            output.say_json_list(unabridged(found))
        else:
            output.say(text)
        if len(found) >= arguments.limit:
            views.more(state, found[-1].message.id)

    return run


def release(parser: Parser) -> Run:
    """Deliver held mail, and let its conversation go on.

    Its thread is reopened, and gets more turns if it has none left. The loop rules count its chain
    from zero again.
    """
    return _change(parser, control.release, "held")


def retry(parser: Parser) -> Run:
    """Give dead or expired mail fresh attempts, and revive what was sent --after it."""
    return _change(parser, control.retry, "dead")


def cancel(parser: Parser) -> Run:
    """Cancel messages for all who have not finished them, with all their open subtasks.

    Work on them is stopped, but what was done is not undone. A task that already has its result
    keeps it, and only its open subtasks are cancelled.

    agentpost cancel --chain 7hq2m4xkd9ta
    """
    parser.add_argument("ids", nargs="+", metavar="ID", help="the messages")
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--to", metavar="NAME", help="only this recipient's copy")
    about = "all that is open or held in the chain of each message, as after a loop"
    scope.add_argument("--chain", action="store_true", help=about)

    def run(arguments: Arguments) -> None:
        desk, ids = options.desk(arguments), dict.fromkeys(arguments.ids)
        if arguments.chain:
            chains = [desk.call(control.cancel_chain, id) for id in ids]
            lines = [f"{_cancelled(e.cancelled)} in the chain {e.chain}." for e in chains]
            if any(each.begun for each in chains):
                lines.append(_NOT_UNDONE)
            output.confirm(arguments.json, chains, "\n".join(lines))
            return
        changed = [desk.call(control.cancel, id, arguments.to) for id in ids]
        total = _cancelled(sum(each.cancelled for each in changed))
        text = "\n".join([*map(standing.status, changed), f"{total} in all."])
        if any(each.begun for each in changed):
            text += f"\n{_NOT_UNDONE}"
        output.confirm(arguments.json, changed, text)

    return run


def _cancelled(count: int) -> str:
    return f"Cancelled {output.count(count, 'message')}"


def _change(
    parser: Parser, change: Callable[[Transaction, str, str | None], Status], state: Stopped
) -> Run:
    parser.add_argument("ids", nargs="*", metavar="ID", help="the messages")
    parser.add_argument("--to", metavar="NAME", help="only this recipient's copy")
    parser.add_argument("--all", action="store_true", help=f"all that is {state} now")

    def run(arguments: Arguments) -> None:
        desk, ids = options.desk(arguments), arguments.ids
        if bool(ids) == arguments.all or (arguments.all and arguments.to):
            parser.error("give ids, or else --all alone")
        if arguments.all:
            ids = _all(desk, state)
        changed = [desk.call(change, id, arguments.to) for id in dict.fromkeys(ids)]
        text = "\n".join(map(standing.status, changed)) or f"No mail is {state}."
        output.confirm(arguments.json, changed, text)

    return run


def _all(desk: Desk, state: Stopped) -> list[str]:
    ids: list[str] = []
    while page := desk.call(status.stopped, state, ids[-1] if ids else None, 200):
        ids += [each.message.id for each in page]
    return ids


def close(parser: Parser) -> Run:
    """End a conversation. New mail in it is held, except for answers that are still owed."""
    parser.add_argument("id", metavar="ID", help="any message in the thread")
    parser.add_argument("--reason", default="", metavar="T", help="shown with the thread")

    def run(arguments: Arguments) -> None:
        options.desk(arguments).call(threads.close_thread, arguments.id, arguments.reason)
        text = f"Closed. To undo it: agentpost reopen {arguments.id}"
        output.confirm(arguments.json, {"closed": arguments.id}, text)

    return run


def reopen(parser: Parser) -> Run:
    """Open a closed thread, or give a thread more turns. Held mail still needs `release`."""
    parser.add_argument("id", metavar="ID", help="any message in the thread")
    parser.add_argument(
        "--turns", type=int, metavar="N", help="add N turns (default: more only if none is left)"
    )

    def run(arguments: Arguments) -> None:
        desk = options.desk(arguments)
        desk.call(threads.reopen_thread, arguments.id, arguments.turns)
        now = desk.call(threads.thread, arguments.id, limit=1)
        text = f"Thread {now.id} is open, at turn {now.turn} of {now.max_turns}."
        output.confirm(arguments.json, {"reopened": now.id, "max_turns": now.max_turns}, text)

    return run


def mute(parser: Parser) -> Run:
    """Hold all new mail from an agent, or in a thread, except for answers that are still owed."""
    return _mute(parser, True, "Muted. `agentpost held` lists what that stops.")


def unmute(parser: Parser) -> Run:
    """Undo `mute`. Mail that was held meanwhile still needs `release`."""
    return _mute(parser, False, "Unmuted. `agentpost held` lists what is still held.")


def _mute(parser: Parser, muted: bool, text: str) -> Run:
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("name", nargs="?", metavar="NAME", help="an agent")
    target.add_argument("--thread", metavar="ID", help="the thread of this message")

    def run(arguments: Arguments) -> None:
        desk = options.desk(arguments)
        if arguments.thread is not None:
            desk.call(control.mute_thread, arguments.thread, muted)
        else:
            desk.call(control.mute_agent, arguments.name, muted)
        output.confirm(arguments.json, {"muted": muted}, text)

    return run
