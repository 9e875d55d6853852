"""The operations by which an A2A client sends and cancels tasks, under the rules of all mail."""

from __future__ import annotations

import hashlib
import json

from agentpost.errors import Invalid, Refused
from agentpost.extensions.a2a import tasks
from agentpost.extensions.a2a.tasks import Step, TaskRecord
from agentpost.office.engine import idempotency
from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import asking, control, in_person, replies, sending
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Draft, Sent
from agentpost.value import replace


@operation("synced", access="agent")
def a2a_send(
    tx: Transaction, agent: str, draft: Draft, task: str, context: str, waits: bool
) -> TaskRecord:
    """Begin a task, or go on with one. A client that `waits` counts as being in an `ask`.

    A message that is sent again, with the same `messageId` and content, returns its first task.
    """
    between = tasks.pair(tx, agent)
    if draft.key is None:
        draft = replace(draft, key=_default_key(between["agent"], draft))
    steps = tasks.steps_of(tx, agent, task) if task else []
    if steps and context not in ("", steps[0].context):
        raise Invalid(f"Task {task} is in another context.", "Leave the contextId out.")
    if steps and _answers_question(tx, steps, draft):
        return tasks.a2a_task(tx, agent, task)
    context = steps[0].context if steps else validation.text(context, "The contextId", 500)
    thread = _thread(tx, between, context, draft.key)
    draft = replace(
        draft, to=(between["agent"],), thread=thread, max_turns=None if thread else draft.max_turns
    )
    sent = asking.ask(tx, draft) if waits else sending.send(tx, draft)
    if sent.duplicate:
        (number,) = tx.one("a2a.task_of", message=ids.parse(sent.id)) or (ids.parse(sent.id),)
    elif steps and (phase := tasks.phase_of(steps)) in tasks.ENDED:
        raise _ended(task, phase, "Send a new task in its context.")
    else:
        number = steps[0].task if steps else ids.parse(sent.id)
        _add_step(tx, sent, number, context or sent.thread)
    return tasks.a2a_task(tx, agent, ids.show(number))


@operation("synced", access="agent")
def a2a_cancel(tx: Transaction, agent: str, id: str) -> TaskRecord:
    """Withdraw a task's open mail. A claim on it becomes stale, which stops a worker.

    Repeating it is harmless.
    """
    steps = tasks.steps_of(tx, agent, id)
    if (phase := tasks.phase_of(steps)) == "canceled":
        return tasks.record(tx, steps)
    if phase in tasks.ENDED:
        raise _ended(id, phase, "There is nothing to cancel.")
    for step in filter(_is_pending, steps):
        control.cancel(tx, ids.show(step.message))
    if not _is_pending(last := steps[-1]):
        # The agent asked for input and has nothing to stop, so the client answers with silence.
        request = tx.message(last.message)
        silence = Draft(to=(agent,), body="REPLY_SKIP")
        _add_step(tx, sending.post(tx, tx.me, silence, original=request), last.task, last.context)
    tx.ring(tx.me.name)
    return tasks.a2a_task(tx, agent, id)


@operation("write", access="agent")
def a2a_collect(tx: Transaction, answered: tuple[str, ...], awaited: tuple[str, ...]) -> None:
    """Finish the answers that the client is given, and keep awaited ones from its other readers."""
    for request in answered:
        asking.answers(tx, request, last=True)
    for request in awaited:
        if any(d.is_open for d in tx.copies(ids.parse(request))):
            asking.answers(tx, request)


def _default_key(agent: str, draft: Draft) -> str:
    """Make an idempotency key from the recipient and the content, whose data has the `messageId`.

    The id alone would not do: clients send one message to several agents, and some reuse ids.
    """
    digest = hashlib.sha256(json.dumps([agent, draft.body, draft.data], sort_keys=True).encode())
    for file in draft.files:
        digest.update(json.dumps([file.name, len(file.content)]).encode())
        digest.update(file.content)
    return f"a2a:{digest.hexdigest()[:32]}"


def _answers_question(tx: Transaction, steps: list[Step], draft: Draft) -> bool:
    """Post the message as an answer if the agent has asked a question, and return whether so."""
    used = idempotency.find(tx, tx.me.name, draft.key) if draft.key else None
    if used and (first := tx.find_outline(used.message)):
        return first.purpose == "answer"
    question = next((step.question for step in steps if step.question), None)
    if question is None:
        return False
    answer = Draft(body=draft.body, data=draft.data, files=draft.files, key=draft.key)
    copy = tx.delivery(question, tx.me.name)
    if copy is None or copy.state == "unread":
        copy = in_person.take(tx, question)
    replies.answer(tx, copy, tx.message(question), answer)
    return True


def _thread(tx: Transaction, between: dict[str, str], context: str, key: str | None) -> str | None:
    # A retry must name the thread as the first try did, which may have opened it.
    used = key and idempotency.find(tx, tx.me.name, validation.text(key, "The key"))
    if used and used.message == used.thread:
        return None
    found = tx.one("a2a.thread_of", **between, context=context) if context else None
    return ids.show(found[0]) if found else None


def _add_step(tx: Transaction, sent: Sent, task: int, context: str) -> None:
    between = {"client": sent.sender, "agent": sent.recipients[0]}
    tx.rows("a2a.add", message=ids.parse(sent.id), task=task, context=context, **between)


def _is_pending(step: Step) -> bool:
    return step.state in ("unread", "in_progress", "held")


def _ended(id: str, phase: str, hint: str) -> Refused:
    return Refused(f"Task {id} has ended: it is {phase}.", hint, code="task_ended")
