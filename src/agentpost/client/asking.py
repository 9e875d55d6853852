"""The steps of an `ask`: send, wait, collect; and what to say when there is no answer."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import TypeVar, cast

from agentpost.client.failures import after_sending
from agentpost.errors import Error, Invalid, Timeout, Unanswered
from agentpost.office.desk.protocol import Desk
from agentpost.office.desk.threads import to_the_end
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import asking
from agentpost.office.values import names
from agentpost.office.values.model import Answer, Answers, Draft, Message, Sent
from agentpost.office.values.units import say_duration
from agentpost.value import replace

Found = TypeVar("Found", bound=Answers)

DEFAULT_TIMEOUT = 120.0
"""Long, because a host's turn is slow."""

_LONGEST_SHOWN = 4000


def ask(desk: Desk, draft: Draft, timeout: float) -> Answers:
    """Send the question, and wait until all have answered or cannot, or the time is up."""
    question = desk.call(asking.ask, replace(draft, deadline=timeout)).id
    try:
        with after_sending(question):
            found = desk.wait(asking.answers, timeout, question)
            return found if found.ready else desk.call(asking.answers, question, last=True)
    except BaseException:
        abandon(desk, question)
        raise


async def ask_async(desk: Desk, draft: Draft, timeout: float) -> Answers:
    """Ask as `ask` does.

    If it is cancelled, the question stands and its answers go to the inbox.
    """
    return await send_and_wait(desk, draft, timeout, asking.ask, asking.answers)


async def send_and_wait(
    desk: Desk,
    draft: Draft,
    timeout: float,
    send: Callable[[Transaction, Draft], Sent],
    answers: Callable[[Transaction, str, bool], Found],
) -> Found:
    """Ask as `ask_async` does, through the given operations for sending and for taking answers."""
    asked: list[str] = []
    draft = replace(draft, deadline=timeout)
    try:
        await to_the_end(lambda: asked.append(desk.call(send, draft).id))
        with after_sending(asked[0]):
            found = await desk.wait_async(answers, timeout, asked[0], False)
            if found.ready:
                return found
            return await to_the_end(lambda: desk.call(answers, asked[0], True))
    except BaseException:
        if asked:
            await to_the_end(lambda: abandon(desk, asked[0]))
        raise


def abandon(desk: Desk, question: str) -> None:
    """Leave the answers to the inbox. If that fails, they get there when the listener lapses."""
    with contextlib.suppress(Error):
        desk.call(asking.abandon, question)


def is_for_several(draft: Draft) -> bool:
    """Return whether the question may have more than one answer. A discussion has one."""
    if draft.discuss:
        return False
    addresses = [each for to in draft.to for each in names.split(to)]
    return len(addresses) > 1 or any("@" in each or "*" in each for each in addresses)


def for_one(draft: Draft) -> Draft:
    """Return the draft, or refuse it if it is for several recipients."""
    if is_for_several(draft):
        raise Invalid("`ask` returns one answer.", "To ask several agents, use `ask_all`.")
    return draft


def only_answer(found: Answers, timeout: float) -> Message:
    """Return the one answer to a question or a discussion. Raises `Timeout` or `Unanswered`."""
    answer = max(found.answers, key=lambda each: bool(each.message or each.interruption))
    if error := no_answer(found.question, answer, timeout):
        raise error
    return cast(Message, answer.message)


def no_answer(question: str, answer: Answer, timeout: float) -> Timeout | Unanswered | None:
    """Why this recipient has given no answer, or None if it has."""
    who, reason = answer.recipient, answer.reason.strip()[-500:].rstrip(".")
    stands = (
        f"Do not send it again: question {question} stands, and the answer will come to your inbox."
    )
    if answer.message is not None:
        return None
    if answer.interruption is not None:
        return _interrupted(question, answer, answer.interruption)
    if answer.code == "unconfirmed":
        fault = f"Question {question} to {who} counts as failed, since {answer.reason}"
        hint = "Check the work before you send it anew."
        return Unanswered(fault, hint, code="unconfirmed", id=question)
    if answer.away:
        fault = f"{who} is a person, and is not there now."
        if answer.code == "barred_terminal":
            fault = f"{who} is a person's terminal, in which this waits for the next prompt."
        if answer.code == "barred_interrupted":
            fault = f"{who} had begun on it, and the person at that terminal has interrupted it."
        return Unanswered(fault, stands, code="person_away", id=question)
    if answer.code == "paused":
        fault = f"{who} is paused, and gets no mail until it is resumed."
        return Unanswered(fault, stands, code="paused", id=question)
    if answer.paused:
        fault = f"{who} keeps failing, and gets no mail until its circuit breaker closes."
        return Unanswered(fault, stands, code="breaker_open", id=question)
    if answer.status in ("pending", "delivered"):
        progress = "has picked it up" if answer.status == "delivered" else "has not picked it up"
        if answer.code == "in_discussion":
            who, progress = "the discussion", "is still going on"
        elif answer.code.startswith("barred_"):
            progress = f"has not picked it up ({reason})"
        elif answer.status == "pending" and reason:
            progress = f"tried, and will try again ({reason})"
        fault = f"No answer within {say_duration(timeout)}: {who} {progress}."
        return Timeout(fault, stands, id=question)
    if answer.code == "terminal_closed":
        fault = f"Question {question} gets no answer: {reason}."
        return Unanswered(fault, "Send it anew to someone else.", code="dead", id=question)
    code, fault, hint = {
        "held": ("held", f"or its reply is held, as {reason}", "To release it: agentpost held"),
        "failed": ("dead", f"is dead ({reason})", f"To try again: agentpost retry {question}"),
        "expired": ("expired", "has expired", f"To deliver it still: agentpost retry {question}"),
        "cancelled": ("cancelled", "was cancelled", ""),
    }.get(answer.status, ("unanswered", "was finished without an answer", ""))
    return Unanswered(f"Question {question} to {who} {fault}.", hint, code=code, id=question)


def _interrupted(question: str, answer: Answer, mail: Message) -> Unanswered:
    """Return the error for a request that stays open, but needs its asker before it can go on."""
    said = mail.body.strip()
    if len(said) > _LONGEST_SHOWN:
        said = f"{said[:_LONGEST_SHOWN]}… (all of it: agentpost thread {mail.id})"
    if answer.code == "asked_back":
        return Unanswered(
            f"{answer.recipient} asks back: {said}",
            f"To answer: agentpost reply {mail.id} ANSWER --as {mail.recipients[0]}\n"
            f"Do not send {question} again: it stays open, and its result will come to your inbox.",
            code="asked_back",
            id=question,
            values={"request": question, "question": mail.id},
        )
    return Unanswered(
        f"{answer.recipient} has written a letter that does not say what it answers: {said}",
        f"If it is the answer: agentpost confirm {mail.id} {question}\n"
        f"Otherwise {question} stays open, and its answer will come to your inbox.",
        code="unconfirmed_answer",
        id=question,
        values={"request": question, "letter": mail.id},
    )
