"""Why open mail is not being worked on at this moment.

The reason is not stored, since it changes with the recipient and with the time. It is worked out
here for every interface. Its codes are in `values/reasons.py`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from agentpost.office.agents import activity, caps, directory, presence
from agentpost.office.engine.rows import AgentRow, CopyKey, DeliveryRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.tasks import prerequisites
from agentpost.office.values import ids
from agentpost.office.values.model import WaitReason
from agentpost.office.values.reasons import NONE, Reason
from agentpost.office.values.units import moment

_INTERRUPTIONS = {"asked_back": "question_open", "unconfirmed_answer": "letter_unconfirmed"}


def reasons(tx: Transaction, copies: Iterable[DeliveryRow]) -> dict[CopyKey, WaitReason]:
    """Say why each of these copies waits.

    One has no entry if it has ended, is being worked on, or is about to be taken. Mail for any one
    recipient waits as a whole, so it is stuck only if none of them can take it.
    """
    pending = {copy for copy in copies if copy.is_pending}
    on_offer = {copy.message for copy in pending if copy.for_any and copy.state == "unread"}
    tx.load_all_copies(on_offer)
    offers = [[copy for copy in tx.copies(id) if copy.state == "unread"] for id in on_offer]
    found = _one_by_one(tx, pending.union(*offers)) if pending else {}
    for offered in offers:
        whys = [why for copy in offered if (why := found.pop(copy.key, None))]
        if len(whys) == len(offered):
            most_hopeful = min(whys, key=lambda why: why.stuck)
            found |= {copy.key: most_hopeful for copy in offered}
    return found


def hindrances(tx: Transaction, names: Collection[str]) -> dict[str, WaitReason]:
    """Say what keeps each of these agents from new mail. One that is free has no entry."""
    if not names:
        return {}
    tx.load_agents(names)
    agents = [tx.agent(name) for name in names]
    capped = caps.reached_by(tx, list(names))
    unheard = {agent.name for agent in presence.unheard(tx, agents)}
    found = {a.name: _hindrance(tx, a, capped.get(a.name), a.name in unheard) for a in agents}
    return {name: why for name, why in found.items() if why}


def _one_by_one(tx: Transaction, pending: Collection[DeliveryRow]) -> dict[CopyKey, WaitReason]:
    found = {copy.key: _stuck(Reason("held")) for copy in pending if copy.state == "held"}
    found |= _for_a_decision(tx, [copy for copy in pending if copy.is_open])
    found |= _for_other_requests(tx, [copy for copy in pending if copy.key not in found])
    to_read = _mail_to_read(tx, [copy for copy in pending if copy.key not in found])
    hindered = hindrances(tx, {mail.agent for mail in to_read.values()})
    for key, mail in to_read.items():
        if why := _for_its_reader(tx, mail, hindered.get(mail.agent)):
            found[key] = why
    return found


def _hindrance(
    tx: Transaction, agent: AgentRow, cap: caps.Reached | None, is_unheard: bool
) -> WaitReason | None:
    who = {"name": agent.name}
    outage = agent.outage if tx.reader in (None, agent.name) else NONE
    if agent.paused_at:
        return _stuck(Reason("agent_paused", who))
    if agent.paused_until is not None:
        return _stuck(Reason("agent_failing", who), _ahead(tx, agent.paused_until))
    if _ahead(tx, agent.down_until):
        return _stuck(
            Reason("agent_at_limit", {**outage.values, **who}, outage.words), agent.down_until
        )
    if cap:
        return _stuck(Reason("agent_capped", {**who, "rule": cap.rule}), cap.until)
    if agent.folder:
        return _passing(Reason("unread_in_folder", who))
    if directory.counts_as_person(tx, agent):
        return _stuck(Reason("person_to_answer", who))
    if is_unheard:
        return _stuck(Reason("no_reader", who))
    if agent.down_since:
        return _stuck(Reason("agent_down", {**outage.values, **who}, outage.words))
    return None


def _for_a_decision(tx: Transaction, copies: Sequence[DeliveryRow]) -> dict[CopyKey, WaitReason]:
    """Find those that wait for an approval, an answer to their question, or a confirmation."""
    found = {}
    interrupted = {
        copy: ids.parse(copy.why.values["id"]) for copy in copies if copy.code in _INTERRUPTIONS
    }
    tx.load_all_copies(interrupted.values())
    for copy, mail in interrupted.items():
        if any(each.is_open for each in tx.copies(mail)):
            values = {"name": copy.agent, "id": ids.show(mail)}
            found[copy.key] = _stuck(Reason(_INTERRUPTIONS[copy.code], values))
    taken = {copy.key for copy in copies if copy.state == "in_progress"}
    asking = {each.message: each.asker for each in activity.open_approvals(tx)} if taken else {}
    for approval, request in tx.rows("waiting.approvals", ids=set(asking)) if asking else ():
        if (key := (request, asking[approval] or "")) in taken:
            values = {"name": key[1], "id": ids.show(approval)}
            found[key] = _stuck(Reason("needs_approval", values))
    return found


def _for_other_requests(
    tx: Transaction, copies: Sequence[DeliveryRow]
) -> dict[CopyKey, WaitReason]:
    """Find those that wait for subtasks, for a speaker, or for the requests that they follow."""
    handed_on = [copy for copy in copies if copy.is_deferred or copy.code == "in_discussion"]
    owed = set(tx.rows_for("waiting.with_open_parts", (copy.key for copy in handed_on)))
    speakers: dict[int, str] = dict(owed)
    found = {}
    for copy in handed_on:
        if copy.code == "in_discussion" and copy.message in speakers:
            found[copy.key] = _passing(Reason("speaker", {"name": speakers[copy.message]}))
        elif copy.key in owed:
            found[copy.key] = _passing(Reason("subtasks", {"name": copy.agent}))
    kept = [copy for copy in copies if copy.state == "unread" and copy.due_at is None]
    tx.load_outlines(copy.message for copy in kept)
    outcomes = prerequisites.outcomes(tx, [tx.outline(copy.message) for copy in kept])
    for copy in kept:
        followed = tx.outline(copy.message).prerequisites
        if first := next((id for id in followed if outcomes[id] == "open"), None):
            found[copy.key] = _passing(Reason("follows", {"id": ids.show(first)}))
    return found


def _mail_to_read(tx: Transaction, copies: Sequence[DeliveryRow]) -> dict[CopyKey, DeliveryRow]:
    """Find the unread mail that would set each copy going: itself, or what its subtasks gave."""
    found = {copy.key: copy for copy in copies if copy.state == "unread"}
    serving = defaultdict(list)
    for row in tx.rows_for("waiting.serving", (copy.key for copy in copies if copy.is_deferred)):
        mail = DeliveryRow._make(row)
        serving[mail.serves or 0, mail.agent].append(mail)
    for key, all_mail in serving.items():
        if all(mail.state == "unread" for mail in all_mail):
            found[key] = min(all_mail)
    return found


def _for_its_reader(
    tx: Transaction, mail: DeliveryRow, hindrance: WaitReason | None
) -> WaitReason | None:
    agent = tx.agent(mail.agent)
    if _ahead(tx, mail.not_before) and not mail.claims:
        return _passing(Reason("delayed"), mail.not_before)
    if hindrance:
        return hindrance
    if mail.code.startswith("barred_"):
        return _stuck(mail.why)
    if _ahead(tx, mail.due_at):
        return _passing(Reason("backing_off" if mail.claims else "delayed"), mail.due_at)
    if agent.ready > 1 or (agent.in_progress and not mail.serves):
        return _passing(Reason("queued", {"name": agent.name}))
    return None


def _ahead(tx: Transaction, time: int | None) -> int | None:
    return time if time and time > tx.now else None


def _passing(why: Reason, until: int | None = None) -> WaitReason:
    return _described(why, until, stuck=False)


def _stuck(why: Reason, until: int | None = None) -> WaitReason:
    return _described(why, until, stuck=True)


def _described(why: Reason, until: int | None, *, stuck: bool) -> WaitReason:
    return WaitReason(
        code=why.code,
        values=why.shown_values,
        reason=why.text,
        until=moment(until) if until else None,
        stuck=stuck,
    )
