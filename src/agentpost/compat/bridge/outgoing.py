"""Turns a text and its header into mail in the post office."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import time
from dataclasses import dataclass

from agentpost.client import drafts
from agentpost.compat.bridge.agent_client import AgentClient
from agentpost.compat.bridge.errors import BridgeError, BridgeErrorCode, translating
from agentpost.errors import Unavailable
from agentpost.extensions.bridge import tracked_mail
from agentpost.extensions.bridge.tracked_mail import Posted
from agentpost.office.desk.threads import to_the_end
from agentpost.office.mail import asking, control, status
from agentpost.office.values import headers, names, silence, units, validation
from agentpost.office.values.headers import Headed
from agentpost.office.values.model import Kind, Message
from agentpost.value import replace

log = logging.getLogger("agentpost.bridge")


class _Unset(int):
    """A default that can be told apart from the same number when a caller gives it."""


DEFAULT_TIMEOUT: int = _Unset(30)
WAITS: dict[Kind, int] = {"notify": 0, "query": 30, "delegate": 0, "collaborate": 60}
"""What DEFAULT_TIMEOUT stands for, by kind."""

ENDINGS = (silence.END, "[TIMEOUT]", "[ERROR]")
_TASK_DEADLINE = 3600.0
_FARTHEST = 3650 * 86400.0


@dataclass(frozen=True)
class Outgoing:
    """A message that is ready to post, and safe to post again. Each try waits for `timeout`."""

    target: str
    text: str
    header: Headed
    kind: Kind
    timeout: float
    tries: int
    key: str
    session_key: str
    conversation: str | None
    thread: str | None

    @property
    def total_wait(self) -> float:
        """How long it waits in all."""
        return self.timeout * self.tries


def prepare(
    sender: str,
    target: str,
    message: str,
    timeout: float,
    *,
    tries: int,
    session_key: str,
    conversation: str | None = None,
    thread: str | None = None,
) -> Outgoing:
    """Decide the kind, the wait and the key."""
    with translating():
        text = headers.attested(validation.text(message, "The message"), sender)
        length = units.seconds(timeout)
    # Tools are given a number as it came; one read from the environment is still text.
    timeout = timeout if isinstance(timeout, int | float) else length
    header = headers.read(text)
    if text != message:
        log.warning("The header's FROM named another agent. It now names %s.", sender)
    kind = header.kind or ("collaborate" if conversation else "query" if timeout else "notify")
    if header.ends_task or header.body.strip() in ENDINGS:
        kind = "notify"
    if timeout is DEFAULT_TIMEOUT or kind == "notify":
        timeout = WAITS[kind]
    # A broadcast gives one MSG_ID to all its recipients.
    key = f"{header.id}/{names.fold(target)}" if header.id else f"retry:{os.urandom(12).hex()}"
    return Outgoing(
        target, text, header, kind, timeout, tries, key, session_key, conversation, thread
    )


async def post(
    client: AgentClient, mail: Outgoing, pause: float, *, carried: bool
) -> tuple[Posted, bool]:
    """Post the message, and retry through an outage. Also return whether it is a new message."""
    posted: list[Posted] = []
    failures = 0
    while not posted:
        try:
            await to_the_end(lambda: posted.append(_post(client, mail, carried)))
        except BridgeError as error:
            failures += 1
            if failures == mail.tries or not isinstance(error.__cause__, Unavailable):
                raise
            await asyncio.sleep(pause * 2 ** (failures - 1))
        except asyncio.CancelledError:
            if posted and not posted[0].sent.duplicate:
                await to_the_end(lambda: _abandon(client, posted[0].sent.id, carried))
            raise
    return posted[0], not (posted[0].sent.duplicate and mail.header.id)


def _abandon(client: AgentClient, id: str, carried: bool) -> None:
    """Cancel mail that no one will now deliver, or stop waiting for its answer."""
    with contextlib.suppress(BridgeError):
        if carried:
            client.call(control.cancel, id)
        else:
            client.call(asking.abandon, id)


def _post(client: AgentClient, mail: Outgoing, carried: bool) -> Posted:
    header = mail.header
    until = header.expires
    expires = min(max(until.timestamp() - time.time(), 0), _FARTHEST) if until else None
    deadline = mail.total_wait or None
    if mail.kind == "delegate":
        deadline = _TASK_DEADLINE if expires is None else expires
    with translating():
        draft = drafts.draft(client.desk, mail.target, mail.text, kind=mail.kind, key=mail.key)
    posted = client.call(
        tracked_mail.send_tracked,
        replace(draft, expires=expires, deadline=deadline, thread=mail.thread),
        session_key=mail.session_key,
        waits=mail.timeout > 0,
        carried=carried,
        conversation=mail.conversation,
        result_of=_reported_task(client, mail) if header.ends_task else None,
    )
    # A model that sends again writes a new TIMESTAMP, so only the text below the header counts.
    if posted.sent.duplicate and headers.read(posted.sent.body).body != header.body:
        raise BridgeError(
            BridgeErrorCode.UNKNOWN_ERROR,
            f"The MSG_ID {header.id} was used for message {posted.sent.id}, which has other "
            "content. Nothing was sent. Use a new MSG_ID for a new message.",
            {"reason": "key_reused"},
        )
    return posted


def _reported_task(client: AgentClient, report: Outgoing) -> str | None:
    """Return the open task that TASK_ID names, or else the only one from the recipient."""
    given: list[Message] = []
    after = None
    while page := client.call(status.tasks, after, validation.LONGEST_PAGE):
        given += [
            each.message
            for each in page
            if each.delivery.recipient == client.name
            and names.fold(each.message.sender) == names.fold(report.target)
        ]
        after = page[-1].message.id
    if task := report.header.task:
        return next((m.id for m in given if task in (m.id, headers.read(m.body).task)), None)
    tasks = [message.id for message in given if message.kind == "delegate"]
    return tasks[0] if len(tasks) == 1 else None
