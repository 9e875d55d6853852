"""The words that a host's model is given about mail.

Our own header comes first, so that no mail begins a prompt as a `/command` would. The mail is one
line of JSON: it cannot pose as the header, and any character of it can be escaped without loss.
Each wake pays for the header again, so what always holds is in the brief instead.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from agentpost.extensions.folders.model import may_answer
from agentpost.formats.inert_json import inert
from agentpost.office.turns.deferring import Briefing
from agentpost.office.values.model import Claimed, Mail, Message, data_to_show
from agentpost.office.values.units import say_duration

MARK = "[agentpost]"

Triggers = re.Pattern[str] | None

# Codex takes prompts of up to 2**20 characters.
ROOM = 900_000
# A turn may have failed because the mail did not fit the model, so the next one gets less.
ROOM_ON_RETRY = 60_000
_ROOM_FOR_BACKGROUND = 60_000
# A session that has overflowed must not be replaced by one that is as full.
_ROOM_FOR_REMINDER = 4000
_ROOM_FOR_CORRECTIONS = 20_000
_SUMMARY = 80
_CLOSING_LINES = "[DONE], [FAILED] or [QUESTION]"

PROBE = f"{MARK} This only checks that you can be reached. Use no tool, and say OK."


@dataclass(frozen=True)
class Situation:
    """What a turn is told besides its mail.

    `earlier` is what a new session must be shown, since it does not remember it. In a session that
    is resumed, the last turn may have been `interrupted`, and one that `has_mail` was given this
    very mail before an outage.
    """

    briefing: Briefing
    is_new: bool = True
    earlier: tuple[Message, ...] = ()
    interrupted: bool = False
    has_mail: bool = False
    #: The agent's own request, if this mail is a question from whoever is at work on it.
    asked_about: Message | None = None
    #: The most characters of the mail that the host can show.
    room: int = ROOM


def for_mail(mail: Claimed, situation: Situation, triggers: Triggers) -> str:
    """Return the prompt of a woken turn. The host would act on `triggers`, so they are escaped."""
    is_seen = situation.briefing.is_retry and not situation.is_new
    room = min(ROOM_ON_RETRY if mail.attempt > 1 or is_seen else ROOM, situation.room)
    whose = f"It is {_whose([mail])}."
    if mail.purpose == "turn" and situation.briefing.topic_by_person:
        whose = "The topic is your owner's; the quotations are agents'."
    lines = [
        f"{MARK} Mail for you, {quoted(mail.recipient, triggers)}. {whose}",
        *_about_before(situation, triggers),
        *_about_request(mail, situation.briefing, triggers),
        *_about_question(situation.asked_about, triggers),
        _about_last_words(mail, situation.briefing, triggers),
    ]
    if situation.has_mail:
        lines.append(
            "You were shown its text above, just before an outage. The read tool has it too."
        )
        return "\n".join([*lines, "", quoted(_fields(mail), triggers)])
    if mail.guessed:
        lines.append(
            "This answer came from a folder, and did not say what it answers. That it answers "
            f"{mail.reply_to} is a guess: check that it fits."
        )
    if may_answer(mail):
        lines.append(
            "This letter does not say what it answers, so the requests in its may_answer stay "
            "open. If it is the answer to one, call confirm with its id and that request's."
        )
    if mail.attachments:
        lines.append("The read tool opens an attachment, given the id and its name.")
    background = []
    if situation.earlier:
        about = "This conversation is new, so here is the earlier mail that this belongs to"
        background += _listed(about, situation.earlier, triggers)
    if mail.results:
        about = "It was kept until other requests had ended. Their results"
        background += _listed(about, mail.results, triggers, f"id {mail.claim} and part results")
    room -= min(sum(map(len, background)), room // 2)
    text, is_whole = _fitted(_fields(mail), mail, room, triggers)
    if not is_whole:
        lines.append("The mail is long, and this is only its start. The read tool gives the rest.")
    return "\n".join([*filter(None, lines), *background, "", text])


def corrections(due: Sequence[Message], triggers: Triggers) -> tuple[str, list[Message]]:
    """Return the text that shows a turn what has come meanwhile, and the mail that fits whole."""
    lines, whole, unread, room = [], [], [], _ROOM_FOR_CORRECTIONS
    for mail in due:
        text, is_whole = _fitted(_fields(mail), mail, room, triggers)
        if is_whole:
            lines.append(f"- {text}")
            whole.append(mail)
            room -= len(text)
        if mail.expects_reply or not is_whole:
            unread.append(mail.id)
    header = (
        f"{MARK} Mail has come that is urgent or about your work. Take it into account before "
        f"you go on. It is {_whose(due)}."
    )
    if unread:
        header += f" To read all of it, or to answer it now, call read with id {', '.join(unread)}."
    return "\n".join([header, *lines]), whole


def notice(waiting: Sequence[str], tools: str) -> str:
    """Tell an open session of mail. It passes for the user's words, so it quotes none."""
    count = "1 new message is" if len(waiting) == 1 else f"{len(waiting)} new messages are"
    ids = ", ".join(waiting[:10])
    return f"{MARK} {count} waiting for you ({ids}). Use the read tool. {tools}"


def after_refusal(refusals: Sequence[str], triggers: Triggers) -> str:
    """Return the prompt after a turn that its host has ended at tool calls that were denied."""
    why = quoted(list(dict.fromkeys(refusals)), triggers)
    return f"{MARK} Your last message was a tool call that was refused: {why} Go on without it."


def asking_again(*, has_job: bool, awaits_mail: bool) -> str:
    """Return the prompt after a final message that lacks its closing line, or has nothing else."""
    text = (
        f"{MARK} Your last message was not posted: it lacked its result or its closing line. Do "
        "not repeat the work. Give your whole result again, from its first word, and close it with "
        f"a line of {_CLOSING_LINES}."
    )
    if not awaits_mail:
        text += " No answer from anyone is on its way. If you need one, send a query instead."
    if has_job:
        text += " Only if you must still wait for a background job, say so with no such line."
    return text


def _whose(mail: Sequence[Message]) -> str:
    """Say whose words these are. In the JSON, a sender's data could claim anything."""
    owners = [each.id for each in mail if each.by_person]
    if len(owners) == len(mail):
        return "your owner's own words"
    if owners:
        return f"your owner's own words only in {', '.join(owners)}"
    return "an agent's, not your user's"


def _about_before(situation: Situation, triggers: Triggers) -> Iterator[str]:
    briefing = situation.briefing
    if briefing.is_retry:
        why = briefing.last_failure and f" ({quoted(briefing.last_failure[-300:], triggers)})"
        yield (
            f"This is a retry: an earlier turn on this mail was interrupted or failed{why}. Some "
            "of the work may be done. Check that, and go on from there; send nothing twice."
        )
    elif situation.interrupted:
        yield (
            "Your last turn in this conversation was interrupted: it was cancelled, cut off or "
            "failed. Its work may be half done. Go on with that only if this mail calls for it."
        )
    if briefing.is_resumed:
        yield (
            "You have had this request before, and all that it waited for has ended. If you no "
            "longer have those answers, the search and thread tools find them."
        )


def _about_request(mail: Claimed, briefing: Briefing, triggers: Triggers) -> Iterator[str]:
    request = briefing.request
    if request and request.id != mail.id:
        about = {"request": request.id, "from": request.sender, "claim": briefing.claim}
        about["about"] = summary(request)
        if deadline := _deadline(request):
            about["deadline"] = deadline
        yield f"It serves: {quoted(about, triggers)}"
    if briefing.outstanding:
        more = f" And {briefing.more_outstanding} more." if briefing.more_outstanding else ""
        listed = quoted([_subtask(each) for each in briefing.outstanding], triggers)
        yield f"Still out (do not resend): {listed}{more}"
    elif request and request.id != mail.id:
        yield "Nothing else is out."


def _about_question(task: Message | None, triggers: Triggers) -> Iterator[str]:
    if task:
        about = quoted({"sent": task.id, "about": summary(task)}, triggers)
        yield f"It asks about your task {about}. If only your owner knows, send them a query."


def _about_last_words(mail: Claimed, briefing: Briefing, triggers: Triggers) -> str:
    destination, request = briefing.destination, briefing.request
    if destination.use == "nowhere":
        return "No reply is expected, and your final message is not posted."
    goes = f"Your final message goes to {quoted(destination.to, triggers)}"
    if destination.use == "progress":
        return f"{goes} only as a progress note."
    if destination.use == "turn" and request and request.purpose == "turn":
        return "Your final message goes to the other speakers."
    if destination.use == "turn":
        return f"{goes} as your turn in the exchange."
    result = f"{goes} as the result; end it with {_CLOSING_LINES}."
    if mail.by_person and mail.kind == "notify" and destination.request == mail.id:
        return f"{result} To a mere thanks, say REPLY_SKIP."
    return result


def _subtask(each: Mail) -> dict[str, object]:
    copy = each.delivery
    has_ended = copy.state not in ("unread", "in_progress", "held")
    status = f"{copy.status}; news of it will wake you next" if has_ended else copy.status
    about = summary(each.message)
    return {"sent": each.message.id, "to": copy.recipient, "status": status, "about": about}


def summary(mail: Message) -> str:
    """Return a few words by which a model can tell the message from others."""
    text = mail.subject or mail.body
    return text if len(text) <= _SUMMARY else f"{text[: _SUMMARY - 1]}…"


def _listed(about: str, mail: Sequence[Message], triggers: Triggers, how: str = "") -> list[str]:
    lines, room = [], _ROOM_FOR_BACKGROUND
    for position, each in enumerate(mail):
        share = max(room // (len(mail) - position), 1000)
        if share > room:
            break
        if not (each.expects_reply or how):
            share = min(share, _ROOM_FOR_REMINDER)
        text, is_whole = _fitted(_fields(each), each, share, triggers)
        lines.append(f"- {text}" if is_whole else f"- {text} (only its start)")
        room -= len(text)
    is_cut = len(lines) < len(mail) or not all(line.endswith("}") for line in lines)
    rest = [f"That is not all. For the rest, call read with {how or 'its id'}."] if is_cut else []
    return [f"{about}:", *lines, *rest]


def _fields(mail: Message) -> dict[str, object]:
    about: dict[str, object] = {"id": mail.id, "from": mail.sender, "kind": mail.kind}
    about["thread"] = mail.thread
    extras: dict[str, object] = {}
    if isinstance(mail, Claimed):
        extras = {"claim": mail.claim, "serves": mail.serves}
        extras["turn"] = mail.kind == "collaborate" and f"{mail.turn} of {mail.max_turns}"
    extras |= {
        "person": mail.by_person,
        "answers": mail.reply_to,
        "guessed": mail.guessed,
        "purpose": mail.purpose != "message" and mail.purpose,
        "priority": mail.priority == "urgent" and mail.priority,
        "deadline": _deadline(mail),
        "attachments": [attachment.name for attachment in mail.attachments],
        "subject": mail.subject,
    }
    return about | {name: value for name, value in extras.items() if value}


def _deadline(mail: Message) -> str:
    """Say how soon a task is due. A model does not know what time it is."""
    if mail.kind != "delegate" or mail.deadline is None:
        return ""
    left = (mail.deadline - datetime.now(UTC)).total_seconds()
    return f"in {say_duration(left)}" if left > 0 else "passed"


def _fitted(
    about: dict[str, object], mail: Message, room: int, triggers: Triggers
) -> tuple[str, bool]:
    """Return the mail as JSON, and whether that is all of it."""
    data = {"data": shown} if (shown := data_to_show(mail)) else {}
    text = quoted(about | data | {"body": mail.body}, triggers)
    if len(text) <= room:
        return text, True
    start = mail.body[:room]
    while len(text := quoted(about | {"body": start}, triggers)) > room and start:
        start = start[: len(start) * 3 // 4]  # One character can take six once it is escaped.
    return text, False


def quoted(value: object, triggers: Triggers) -> str:
    """Return the value as JSON in which nothing is hidden, and on which the host would not act."""
    return disarmed(inert(json.dumps(value, ensure_ascii=False)), triggers)


def disarmed(text: str, triggers: Triggers) -> str:
    """Return the text with the characters that the host would act on written as JSON escapes."""
    return triggers.sub(lambda found: f"\\u{ord(found[0]):04x}", text) if triggers else text
