"""An agent in Python: sending, asking and receiving under one name."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Unpack

from agentpost.client import asking, drafts
from agentpost.client.claim import Claim
from agentpost.errors import Invalid, excerpt
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail import claims, sending, status
from agentpost.office.values import validation
from agentpost.office.values.model import (
    Answer,
    Claimed,
    Draft,
    Mail,
    Message,
    Sent,
    Status,
    unabridged,
)
from agentpost.office.values.units import Duration, seconds
from agentpost.value import adopt

if TYPE_CHECKING:
    from agentpost.office.reports.results import Results


class Agent:
    """Sends and receives under one name. Get it from `PostOffice.join` or `PostOffice.agent`."""

    def __init__(self, desk: Desk, name: str) -> None:
        self.name = name
        self._desk = desk.speaking_as(name)

    def __repr__(self) -> str:
        return f"<Agent {self.name} at {self._desk.location}>"

    def send(self, to: drafts.Recipients, body: str, **options: Unpack[drafts.SendOptions]) -> Sent:
        """Send a message to a name, an `@group` or several. It is on disk when this returns."""
        return self._desk.call(sending.send, drafts.draft(self._desk, to, body, **options))

    def send_many(
        self,
        messages: Iterable[tuple[drafts.Recipients, str]],
        **options: Unpack[drafts.SendOptions],
    ) -> list[Sent]:
        """Send up to 1,000 `(to, body)` pairs in one transaction: all of them, or none.

        The options apply to each message. A `key` names the batch, and is numbered for each.
        """
        shared = vars(drafts.draft(self._desk, (), "", **options))
        batch = []
        prefix = "" if shared["key"] is None else validation.text(shared["key"], "The key")
        pairs = messages if isinstance(messages, Iterable) else [messages]
        for number, pair in enumerate(drafts.at_most(validation.LONGEST_PAGE, pairs, "messages")):
            if not isinstance(pair, (tuple, list)) or len(pair) != 2:
                raise Invalid(f"{excerpt(pair)} is not a message.", "Pass (to, body) pairs.")
            own = shared.copy()
            own["to"], own["body"] = drafts.recipients(pair[0]), pair[1]
            if prefix:
                own["key"] = f"{prefix}/{number}"
            batch.append(adopt(Draft, own))
        return list(self._desk.call(sending.send_many, tuple(batch)))

    def ask(
        self,
        to: str,
        body: str,
        *,
        timeout: Duration = asking.DEFAULT_TIMEOUT,
        **options: Unpack[drafts.AskOptions],
    ) -> Message:
        """Send a question, and return its answer. Raises `Timeout` or `Unanswered` if none comes.

        If the answer is a bad result, its `purpose` is `failure`.
        """
        question, longest = asking.for_one(self._question(to, body, options)), seconds(timeout)
        return asking.only_answer(asking.ask(self._desk, question, longest), longest)

    def ask_all(
        self,
        to: drafts.Recipients,
        body: str,
        *,
        timeout: Duration = asking.DEFAULT_TIMEOUT,
        **options: Unpack[drafts.AskOptions],
    ) -> list[Answer]:
        """Ask several agents at once, and return what came from each within the timeout."""
        question = self._question(to, body, options)
        return list(asking.ask(self._desk, question, seconds(timeout)).answers)

    def _question(self, to: drafts.Recipients, body: str, options: drafts.AskOptions) -> Draft:
        options.setdefault("kind", "query")
        return drafts.draft(self._desk, to, body, **options)

    def receive(
        self, *, wait: Duration = 0, limit: int = 1, lease: Duration | None = None
    ) -> list[Claim]:
        """Claim up to `limit` messages, waiting up to `wait` for the first. It may return none."""
        length = None if lease is None else seconds(lease)
        if wait != 0 and (longest := seconds(wait)):
            inbox = self._desk.wait(claims.receive, longest, limit, length)
        else:
            inbox = self._desk.call(claims.receive, limit, length)
        return [Claim._of(self._desk, mail) for mail in inbox.mail]

    def claim(self, claim: str) -> Claim:
        """Return one of this agent's claims by its text, such as the `serves` of an answer."""
        return Claim._of(self._desk, self._desk.call(claims.claimed, claim))

    def peek(self, *, limit: int = 20) -> list[Message]:
        """List the messages that are due, without claiming them."""
        return list(self._desk.call(claims.peek, limit).mail)

    def done(self, mail: Iterable[Claimed]) -> None:
        """Finish up to 1,000 claims in one step."""
        given: tuple[Claimed, ...] = drafts.several(mail, (Claimed,), "a claim")
        self._desk.call(claims.done, tuple(each.claim for each in given))

    def confirm(self, letter: str, request: str) -> Status:
        """Accept a letter from a linked folder as the answer to one of this agent's requests."""
        from agentpost.extensions.folders.operations import confirming

        return self._desk.call(confirming.confirm, letter, request)

    def report_usage(
        self,
        *,
        tokens: int | None = None,
        usd: float | None = None,
        seconds: float = 0.0,
        claim: str | None = None,
        key: str | None = None,
    ) -> None:
        """Record what one turn of this program's own model has used. Leave out what is unknown.

        It counts toward the mail of `claim`, or else the mail that the agent is working on. A
        report that is repeated with the same `key` counts once.
        """
        from agentpost.client import usage

        usage.report(self._desk, tokens, usd, seconds, claim, key)

    def tasks(self, *, after: str | None = None, limit: int = 50) -> list[Mail]:
        """List the open requests that this agent owes or waits for, oldest first."""
        return unabridged(self._desk.call(status.tasks, after, limit))

    def results(
        self, *, failed: bool = False, before: str | None = None, limit: int = 30
    ) -> Results:
        """List this agent's latest requests, newest first, each with its result and its cost.

        `failed` lists only those that have a bad result or none, are dead, or have expired.
        """
        from agentpost.office.reports.results import results

        return self._desk.call(results, failed, before, limit)
