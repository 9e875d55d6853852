"""Sends what the person has written, or says beside which field it is wrong."""

from __future__ import annotations

from typing import cast

from agentpost.errors import Refused
from agentpost.office.agents import directory
from agentpost.office.mail import in_person, sending
from agentpost.office.tasks import discussions
from agentpost.office.values import names, validation
from agentpost.office.values.model import Draft, Kind, Sent
from agentpost.office.values.settings import Rules
from agentpost.office.values.units import say_size
from agentpost.server.dashboard import composer
from agentpost.server.dashboard.outlook import with_outlook
from agentpost.server.dashboard.rendering import link
from agentpost.server.dashboard.visit import Action, Done, Page, Shown, Visit, WrongField
from agentpost.value import replace

_UNITS = {"minutes": 60, "hours": 3600, "days": 86400}
_LONGEST_DEADLINE = 999


def write(visit: Visit) -> Shown:
    """Show the box for a new message on a page of its own."""
    everyone = visit.desk.call(directory.roster)
    return "write.html", {"composer": composer.for_new_mail(visit, everyone, visit.given["to"])}


def send(visit: Visit) -> Done:
    """Send a message. Its `kind` may also be `any` or `discuss`, or empty for the `usual` one."""
    form, say = visit.given, visit.language.say
    how = form["kind"] or form["usual"] or "notify"
    kind = cast(Kind, "delegate" if how in ("any", "discuss") else how)
    draft = Draft(
        to=_recipients(visit, several=how == "discuss"),
        body=_body(visit),
        subject=_subject(visit),
        kind=kind,
        files=visit.files,
        deadline=_deadline(visit, kind),
        any=how == "any",
        discuss=how == "discuss",
        rounds=_number(visit, "rounds", discussions.MOST_ROUNDS) if how == "discuss" else None,
        thread=form["thread"] or None,
        key=form["key"] or None,
        new_chain=True,  # A person's word is a fresh start, whatever they read before.
        typed=True,
    )
    try:
        with visit.about("to"):
            sent = visit.own_desk.call(sending.send, draft)
    except Refused as refusal:
        # The draft was sent as a correction, and is a follow-up now that the request has ended.
        if refusal.code != "key_reused":
            raise
        return Done(say=say("It had been sent already, and was not sent again."))
    is_correction = form["use"] == "correction" and kind == "notify"
    said = say("Sent as a correction.") if is_correction else say("Sent.")
    done = _outcome(visit, sent, said, any_one=draft.any)
    if form["use"] == "new" and form["stay"] and sent.expects_reply:
        return done
    if draft.thread and form["stay"] and not sent.expects_reply:
        return done
    page = "tasks" if sent.expects_reply else "threads"
    return replace(done, go=link(f"{page}/{sent.id}") + ("#end" if draft.thread else ""))


def reply(visit: Visit) -> Done:
    """Answer a question that waits for the person."""
    id, key = visit.given["id"], visit.given["key"] or None
    sent = visit.own_desk.call(in_person.reply_in_person, id, _body(visit), key, visit.files)
    return _outcome(visit, sent, visit.language.say("Sent."))


def _outcome(visit: Visit, sent: Sent, said: str, *, any_one: bool = False) -> Done:
    say = visit.language.say
    if sent.duplicate:
        return Done(say=say("It had been sent already, and was not sent again."))
    if sent.held:
        return Done(say=say("Your message is held. Release it to deliver it."))
    if sent.purpose == "silence":
        return Done(say=say("Recorded. It reaches no inbox."))
    # An answer that a waiting `ask` takes needs no reader, and comes with no warning.
    recipients = sent.recipients if sent.warnings or sent.purpose == "message" else ()
    return with_outlook(visit, said, recipients, any_one=any_one)


def _recipients(visit: Visit, *, several: bool) -> tuple[str, ...]:
    say, given = visit.language.say, names.split(visit.given["to"])
    if not given:
        raise WrongField("to", say("Say who is to get it."))
    if several and len(given) == 1 and given[0][0] not in "@*":
        raise WrongField("to", say("A discussion needs two or more speakers, with commas between."))
    return tuple(given)


def _body(visit: Visit) -> str:
    """Check the text and its attachments. Either may be missing, but not both."""
    say, viewer, body = visit.language.say, visit.viewer, visit.given["body"]
    with visit.about("body"):
        validation.text(body, "The body")
    if not (body.strip() or visit.files):
        raise WrongField("body", say("Write something first."), "blank")
    if len(body.encode()) > viewer.max_body:
        size = say_size(viewer.max_body)
        fault = say("This is over the limit of {size}. Attach it as a file.", size=size)
        raise WrongField("body", fault, "too_large")
    with visit.about("files"):
        validation.files(visit.files, Rules(max_attachments=viewer.max_attachments))
    return body


def _subject(visit: Visit) -> str:
    with visit.about("subject"):
        return validation.text(visit.given["subject"].strip(), "The subject", 1000)


def _deadline(visit: Visit, kind: Kind) -> int | None:
    if (amount := _number(visit, "deadline", _LONGEST_DEADLINE)) is None:
        return None
    if kind == "notify":
        fault = visit.language.say("Only a task or a question can have a deadline.")
        raise WrongField("deadline", fault)
    return amount * _UNITS.get(visit.given["unit"], _UNITS["hours"])


def _number(visit: Visit, field: str, most: int) -> int | None:
    """Read a field that is empty, or a whole number from 1 to `most`."""
    if not (text := visit.given[field].strip()):
        return None
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= most):
        raise WrongField(field, visit.language.say("Give a whole number from 1 to {n}.", n=most))
    return int(text)


PAGES: dict[str, Page] = {"write": write}
ACTIONS: dict[str, Action] = {"send": send, "reply": reply}
