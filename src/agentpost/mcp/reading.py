"""The tool `read`: the next message, or any part of a given one."""

from __future__ import annotations

import contextlib
import json
from typing import Annotated, ClassVar, Literal

from agentpost.errors import Invalid
from agentpost.mcp import results, taking
from agentpost.mcp.results import Result
from agentpost.mcp.tool import Call, Tool, about
from agentpost.mcp.waits import LONGEST_WAIT
from agentpost.office.desk.threads import to_the_end
from agentpost.office.mail import claims, status
from agentpost.office.values.model import Inbox, Message
from agentpost.text import decode


class Read(Tool, frozen=True):
    """Take your next message; `next` says what to do with it. With id, read that
    message, or more of a long one."""

    takes_mail: ClassVar[bool] = True
    wait: Annotated[float, about(f"Seconds, at most {LONGEST_WAIT}", ge=0)] = 0
    id: str = ""
    offset: Annotated[int, about("With id: the character to go on from", ge=0)] = 0
    part: Literal["body", "subject", "data", "attachments", "results"] = "body"
    attachment: Annotated[str, about("With id: a text file's name")] = ""

    async def run(self, call: Call) -> Result:
        """Show the start of a message, which claims it if it is due, or a later part of it."""
        reads_on = self.offset or self.attachment or self.part != "body"
        if reads_on and not self.id:
            raise Invalid("offset, part and attachment need an id.", "Give the message's id.")
        if reads_on:
            return await self._page(call, await call(status.message, self.id))
        if not self.id:
            inbox = await call.desk.wait_async(claims.receive, min(self.wait, call.longest_wait))
            return await to_the_end(lambda: _claimed_mail(call, inbox))
        if taken := await to_the_end(lambda: self._pick(call)):
            return taken
        mail = await call(status.message, self.id)
        return {"note": results.note_on(mail), "mail": [results.message(mail)]}

    def _pick(self, call: Call) -> Result | None:
        inbox = call.desk.call(claims.pick, self.id)
        return _claimed_mail(call, inbox) if inbox.mail else None

    async def _page(self, call: Call, mail: Message) -> Result:
        if self.attachment:
            where = {"attachment": self.attachment}
            text = _as_text(await call(status.attachment, mail.id, self.attachment), mail)
        elif self.part == "results":
            claimed = await call(claims.claimed, call.turn.whole_claim(self.id))
            where = {"id": claimed.claim, "part": self.part}
            text = json.dumps(results.earlier_results(claimed), ensure_ascii=False)
        else:
            where = {"part": self.part}
            whole = getattr(mail, self.part)
            is_text = isinstance(whole, str)
            text = whole if is_text else json.dumps(whole, default=vars, ensure_ascii=False)
        if self.offset > len(text):
            raise Invalid(f"It has only {len(text)} characters.", "Give a lower offset.")
        shown = results.start_of(text[self.offset :], results.ROOM - results.size(where) * 2)
        is_owners = mail.by_person and self.part != "results"
        note = results.note_on(mail if is_owners else None)
        result: Result = {"note": note, "id": mail.id, "sender": mail.sender, **where}
        result |= results.present({"person": is_owners})
        result |= {"offset": self.offset, "length": len(text), "text": shown}
        if (end := self.offset + len(shown)) < len(text):
            result["unshown"] = {"read_with": [{"id": mail.id, **where, "offset": end}]}
        return result


def _claimed_mail(call: Call, inbox: Inbox) -> Result:
    if not inbox.mail:
        note = f"No mail for {inbox.agent} at {call.location}. {inbox.note}"
        result: Result = {"note": note.strip(), "mail": []}
        if call.turn.woken:
            result["next"] = "Do not wait for any: end your turn, and mail will wake you."
        return result
    (mail,) = inbox.mail
    step = taking.take(call, mail)
    shown = {"note": results.note_on(mail), "mail": [results.message(mail)]}
    return shown | results.present({"more": inbox.more, "next": step})


def _as_text(content: bytes, mail: Message) -> str:
    with contextlib.suppress(Invalid):
        if "\0" not in (text := decode(content, "The attachment")):
            return text
    raise Invalid(
        "The attachment is binary, or text in an encoding that cannot be read.",
        f"Save it with the command: agentpost attachment {mail.id}",
        code="invalid_text",
    )
