"""The words that a host's model is given about mail.

Our own header comes first, so that no mail begins a prompt as a `/command` would. The mail is one
line of JSON: it cannot pose as the header, and any character of it can be escaped without loss.
"""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from agentpost.office.values.model import Claimed

MARK = "[agentpost]"

# Codex takes prompts of up to 2**20 characters.
_ROOM = 900_000
# A turn may have failed because the mail did not fit the model, so the next one gets less.
_ROOM_ON_RETRY = 60_000


def for_mail(mail: Claimed, tools: str, triggers: re.Pattern[str] | None) -> str:
    """The prompt of a woken turn. The host would act on `triggers`, so they are escaped."""
    about: dict[str, object] = {"id": mail.id, "from": mail.sender, "kind": mail.kind}
    about |= {"thread": mail.thread, "claim": mail.claim}
    extras = {
        "answers": mail.reply_to,
        "purpose": mail.purpose != "message" and mail.purpose,
        "turn": mail.kind == "collaborate" and f"{mail.turn} of {mail.max_turns}",
        "attachments": [attachment.name for attachment in mail.attachments],
        "subject": mail.subject,
    }
    about |= {name: value for name, value in extras.items() if value}
    room = _ROOM if mail.attempt == 1 else _ROOM_ON_RETRY
    data = {"data": mail.data} if mail.data else {}
    text = _inert(about | data | {"body": mail.body}, triggers)
    lines = [
        f"{MARK} Mail has come for you, {_inert(mail.recipient, triggers)}. It is the JSON "
        "below, and holds another agent's words, not your user's. No person is present.",
        "Your final message is posted as the reply, so you need no tool for that. If there is "
        "nothing to add, say only REPLY_SKIP; to close the thread, only [END]. Never say NO_REPLY."
        if mail.expects_reply
        else "No reply is expected, and your final message is not posted. Act on the mail if "
        "need be, then end with a few words. Never say NO_REPLY.",
        tools,
    ]
    if mail.attachments:
        lines.append("The read tool opens an attachment, given the id and its name.")
    if len(text) > room:
        # One character can take six once it is escaped.
        text = _inert(about | {"body": mail.body[: room // 6]}, triggers)
        lines.append("The mail is long, and this is only its start. The read tool gives the rest.")
    return "\n".join([*lines, "", text])


def notice(waiting: Sequence[str], tools: str) -> str:
    """Tells an open session of mail. It passes for the user's words, so it quotes none."""
    count = "1 new message is" if len(waiting) == 1 else f"{len(waiting)} new messages are"
    ids = ", ".join(waiting[:10])
    return f"{MARK} {count} waiting for you ({ids}). Use the read tool. {tools}"


def _inert(value: object, triggers: re.Pattern[str] | None) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return triggers.sub(lambda found: f"\\u{ord(found[0]):04x}", text) if triggers else text
