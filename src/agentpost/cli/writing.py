"""The commands `send`, `ask` and `reply`."""

from __future__ import annotations

import json
import os
from typing import Any

from agentpost.cli import options, output
from agentpost.cli.options import Arguments, Parser, Run, duration
from agentpost.client import drafts
from agentpost.client.failures import after_sending
from agentpost.errors import Invalid, Timeout
from agentpost.office.agents import directory
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail import sending
from agentpost.office.values import validation
from agentpost.office.values.model import KINDS, Answers, Draft, Message, Sent
from agentpost.value import replace

_EXPECTS = {
    "notify": "no answer",
    "query": "an answer",
    "delegate": "a task's result",
    "collaborate": "the next turn",
}


def send(parser: Parser) -> Run:
    """Send a message. When this returns, it is on disk.

    agentpost send bob "The build is green." --as alice
    git diff | agentpost send @reviewers - --kind delegate --subject Review --deadline 2h
    agentpost send @devs "Write the parser." --kind delegate --any
    agentpost send qa "Test the parser." --kind delegate --after 7hq2m4xkd9ta
    agentpost send lead,dev,qa "SQLite or PostgreSQL?" --discuss
    """
    _add_message(parser, "notify")
    add = parser.add_argument
    add("--delay", type=duration, metavar="D", help="deliver it only after this long")
    add("--deadline", type=duration, metavar="D", help="be told if there is no result by then")
    add("--any", action="store_true", help="one of the recipients does it: the first to claim it")
    about = "deliver it only once this request of yours has its result, and with that (repeatable)"
    add("--after", action="append", default=[], metavar="ID", help=about)

    def run(arguments: Arguments) -> None:
        desk = options.desk(arguments)
        draft = _draft(
            desk,
            arguments,
            delay=arguments.delay,
            deadline=arguments.deadline,
            any=arguments.any,
            after=[id for ids in arguments.after for id in ids.split(",")],
        )
        _report(arguments, desk.call(sending.send, draft), for_any=draft.any)

    return run


def ask(parser: Parser) -> Run:
    """Send a question, and print its answer. Several agents are asked in parallel.

    It exits 3 on a timeout; the answer then comes to your inbox, so do not ask again.

    agentpost ask bob "Is the build green?" --as alice
    agentpost ask lead,dev,qa "SQLite or PostgreSQL?" --discuss --timeout 20m
    """
    from agentpost.client import asking

    _add_message(parser, "query")
    parser.add_argument(
        "--timeout",
        type=duration,
        default=asking.DEFAULT_TIMEOUT,
        metavar="D",
        help="how long to wait for the answer (default: 120s)",
    )

    def run(arguments: Arguments) -> int:
        desk = options.desk(arguments)
        draft = _draft(desk, arguments)
        options.stop_on_sigterm()
        found = asking.ask(desk, draft, arguments.timeout)
        try:
            with after_sending(found.question):
                if asking.is_for_several(draft):
                    return _report_answers(arguments, found)
                answer = asking.only_answer(found, arguments.timeout)
                status = _report_answer(arguments, answer)
                if not arguments.json and os.isatty(1) and desk.call(directory.whoami).person:
                    output.warn(f"\n{_how_to_follow_up(answer)}")
                return status
        except BaseException:
            asking.abandon(desk, found.question)  # An answer that no one saw belongs in the inbox.
            raise

    return run


def reply(parser: Parser) -> Run:
    """Answer a message that you have claimed. That finishes the claim.

    A body of only REPLY_SKIP or NO_REPLY finishes it in silence, and reaches no inbox. A body of
    only [END] also closes the thread.

    agentpost reply 7hq2m4xkd9ta.c3p8wz "Yes."
    """
    about = "as `inbox` showed it, or the id that --peek showed"
    parser.add_argument("claim", metavar="CLAIM", help=about)
    _add_content(parser)
    parser.add_argument("--failed", action="store_true", help="the task failed; BODY says why")
    parser.add_argument("--all", action="store_true", help="reply to the other recipients too")

    def run(arguments: Arguments) -> None:
        from agentpost.office.mail import replies

        desk = options.desk(arguments)
        sent = desk.call(
            replies.reply,
            arguments.claim,
            options.body(arguments.body, desk),
            subject=arguments.subject,
            data=_data(arguments.data),
            files=drafts.files(desk, arguments.attach),
            failed=arguments.failed,
            to_all=arguments.all,
            key=arguments.key,
            by_model=drafts.BY_MODEL,
            typed=_is_typed(),
        )
        _report(arguments, sent)

    return run


def _add_content(parser: Parser) -> None:
    add = parser.add_argument
    add("body", metavar="BODY", help="the text, or - to read it from standard input")
    add("--subject", metavar="S", help="a short title")
    add("--data", metavar="JSON", help="a JSON object, for programs")
    add("--attach", action="append", default=[], metavar="FILE", help="a file (repeatable)")
    add("--key", metavar="K", help="a repeat with this key sends nothing new")


def _add_message(parser: Parser, kind: str) -> None:
    add = parser.add_argument
    add("to", metavar="TO", help="an agent or an @group, or several with commas between")
    _add_content(parser)
    kinds = KINDS if kind == "notify" else KINDS[1:]
    about = "; ".join(f"{name} expects {_EXPECTS[name]}" for name in kinds)
    add("--kind", choices=kinds, default=kind, help=f"{about} (default: {kind})")
    about = "its place in the inbox (default: normal)"
    add("--priority", choices=("low", "normal", "urgent"), default="normal", help=about)
    add("--expires", type=duration, metavar="D", help="withdraw it if it is unread after this long")
    add("--thread", metavar="ID", help="go on in the thread of this message")
    add("--max-turns", type=int, metavar="N", help="the turn limit of a new thread")
    add("--cause", metavar="CLAIM", help="the message that led to this one (default: your claim)")
    add("--new-chain", action="store_true", help="give it no cause, so the loop rules count from 0")
    add("--budget", type=int, metavar="N", help="start a chain that may have up to N messages")
    about = "the recipients speak in turn, and then the first gives one result"
    add("--discuss", action="store_true", help=about)
    add("--rounds", type=int, metavar="N", help="the most rounds of a discussion; default: 2")


def _draft(desk: Desk, arguments: Arguments, **more: Any) -> Draft:
    draft = drafts.draft(
        desk,
        arguments.to,
        options.body(arguments.body, desk),
        subject=arguments.subject or "",
        kind=arguments.kind,
        data=_data(arguments.data),
        attach=arguments.attach,
        priority=arguments.priority,
        expires=arguments.expires,
        key=arguments.key,
        thread=arguments.thread,
        max_turns=arguments.max_turns,
        cause=arguments.cause,
        new_chain=arguments.new_chain,
        budget=arguments.budget,
        discuss=arguments.discuss,
        rounds=arguments.rounds,
        **more,
    )
    return replace(draft, typed=_is_typed())


def _is_typed() -> bool:
    """Whether the command runs at a terminal. Its input or its output may still be a pipe."""
    return os.isatty(0) or os.isatty(1)


def _data(text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except RecursionError:
        raise validation.too_deep() from None
    except ValueError as error:
        hint = """Give an object, such as: --data '{"build": 41}'"""
        raise Invalid(f"--data is not JSON: {error}.", hint, code="invalid_data") from None


def _report(arguments: Arguments, sent: Sent, *, for_any: bool = False) -> None:
    verb = "Already sent" if sent.duplicate else "Held" if sent.held else "Sent"
    verb = "Recorded" if sent.purpose == "silence" else verb
    to = (" or " if for_any else ", ").join(sent.recipients)
    after = f", to follow {', '.join(sent.after)}" if sent.after else ""
    lines = [f"{verb} {sent.id} to {to}{after}.", *sent.warnings[:10]]
    if sent.expects_reply and not sent.held:
        lines += _while_waiting(sent)
    with after_sending(sent.id):
        output.confirm(arguments.json, sent, "\n".join(lines))


def _while_waiting(sent: Sent) -> list[str]:
    if drafts.IN_WOKEN_TURN:
        return ["What comes of it will wake you, so you may end your turn."]
    lines = [f"The answer will come to: agentpost inbox --as {sent.sender} --wait 5m"]
    if sent.parent:
        lines.append(f"It is a part of {sent.parent}. To put that aside: agentpost defer CLAIM")
    return lines


def _report_answer(arguments: Arguments, answer: Message) -> int:
    from agentpost.cli import views

    if arguments.json or answer.data or answer.attachments or answer.purpose == "failure":
        output.show(arguments.json, answer, views.message(answer))
    else:
        output.say_body(answer.body)
        if answer.guessed:
            output.warn(f"This answer is a guess. {views.GUESS}")
    return int(answer.purpose == "failure")


def _how_to_follow_up(answer: Message) -> str:
    return f"To follow up: agentpost reply {answer.id} TEXT --as {answer.recipients[0]}"


def _report_answers(arguments: Arguments, found: Answers) -> int:
    from agentpost.cli import views
    from agentpost.client.asking import no_answer

    errors = [no_answer(found.question, each, arguments.timeout) for each in found.answers]
    text = "\n\n".join(
        views.message(each.message) if each.message else output.line(str(error))
        for each, error in zip(found.answers, errors, strict=True)
    )
    output.show(arguments.json, found.answers, text)
    if any(isinstance(error, Timeout) for error in errors):
        return 3
    return int(any(each.status != "replied" for each in found.answers))
