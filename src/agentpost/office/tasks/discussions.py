"""A discussion: a task for several, who speak in turn before one of them gives its result.

It is mail for any one, whose copies are kept back. Each turn is a part of its speaker's copy, so it
is cancelled and shown as any subtask is. Whose turn comes next follows from those that have ended.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

from agentpost.errors import Invalid, Refused
from agentpost.office.agents import caps, presence
from agentpost.office.engine import deliveries, envelope
from agentpost.office.engine.rows import AgentRow, DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import budgets
from agentpost.office.tasks import subtasks
from agentpost.office.values import ids, validation
from agentpost.office.values.model import PRIORITIES, Draft, Kind
from agentpost.office.values.reasons import Reason
from agentpost.value import replace

ROUNDS = 2
MOST_ROUNDS = 10
MOST_SPEAKERS = 12
_LONGEST_SPEECH = 20_000
_LONGEST_REMINDER = 300
_CHECK_EVERY = 60_000
"""Milliseconds between looks at whether the speaker of an open turn can still speak."""


class _Floor(NamedTuple):
    """A discussion as it stands. Its `speakers` are those who have neither left nor failed."""

    topic: MessageRow
    turns: list[DeliveryRow]
    speakers: list[str]

    def turns_of(self, speaker: str) -> list[DeliveryRow]:
        return [turn for turn in self.turns if turn.agent == speaker]


def as_task(draft: Draft) -> Draft:
    """Check the options of a draft that has `discuss` or `rounds`, and make it a task."""
    if not draft.discuss:
        raise Invalid("Only a discussion has rounds.", "Ask for one, or leave the rounds out.")
    if draft.any or draft.after or draft.delay or draft.expires is not None:
        hint = "Leave out any, after, delay and expires."
        raise Invalid("A discussion begins at once, and is for all its speakers.", hint)
    if draft.kind not in ("notify", "delegate"):
        raise Invalid(f"A discussion is a task, not a{draft.kind}.", "Leave the kind out.")
    rounds = ROUNDS if draft.rounds is None else draft.rounds
    validation.count(rounds, "The number of rounds", MOST_ROUNDS)
    return replace(draft, kind="delegate", rounds=rounds)


def check(speakers: Sequence[AgentRow]) -> None:
    """Refuse too few speakers or too many, and one whose copy could not be kept back."""
    validation.count(len(speakers), "The number of speakers", MOST_SPEAKERS, least=2)
    if reader := next((each for each in speakers if each.folder), None):
        raise Invalid(
            f"{reader.name} reads in a linked folder, so it cannot take turns in a discussion.",
            f"Leave {reader.name} out.",
        )


def begin(tx: Transaction, topic: MessageRow, rounds: int) -> None:
    """Keep the copies of a new discussion back, and give the first speaker its turn."""
    for copy in tx.copies(topic.id):
        if copy.state == "held":
            hint = "Nothing was sent. Do not send it again."
            raise Refused(f"The discussion cannot begin: {copy.reason}.", hint, code="wrong_state")
        kept = deliveries.schedule(tx, copy, None)
        deliveries.explain(tx, kept, Reason("in_discussion", {"n": rounds}))
    _go_on(tx, topic.id)


def is_turn(tx: Transaction, copy: DeliveryRow) -> bool:
    """Whether this is a speaker's turn, whose ending concerns only the discussion."""
    is_own_part = copy.parent is not None and copy.asker == copy.agent
    return is_own_part and tx.outline(copy.message).purpose == "turn"


def is_speech(mail: MessageRow) -> bool:
    """Whether it asks a speaker for its view. The closing turn asks for the result instead."""
    return mail.purpose == "turn" and mail.kind == "query"


def follow(tx: Transaction, ended: Sequence[DeliveryRow]) -> None:
    """These turns have ended, so their discussions go on or end."""
    for turn in ended:
        own = subtasks.parent_of(tx, turn)
        if turn.state == "dead":  # The others go on, so neither a retry nor a late reply counts.
            deliveries.withdraw(tx, turn, Reason("passed_over", words=turn.words))
        elif (
            own and own.is_open and turn.state == "done" and not is_speech(tx.outline(turn.message))
        ):
            deliveries.finish(tx, own, turn.answer, turn.why)
        elif turn.parent:
            _go_on(tx, turn.parent)


def check_on(tx: Transaction, turn: DeliveryRow) -> None:
    """Pass over a speaker who cannot speak for long, if another can. Else look again later.

    So a limit that stops them all is waited out. A paused speaker is waited for too, since a pause
    promises that mail is kept.
    """
    if turn.state == "unread" and turn.parent and _is_kept_away(tx, tx.agent(turn.agent)):
        others = [tx.agent(name) for name in _floor(tx, turn.parent).speakers if name != turn.agent]
        if any(not (each.paused_at or _is_kept_away(tx, each)) for each in others):
            deliveries.withdraw(tx, turn, Reason("passed_over", words=turn.words))
            return
    deliveries.move_deadline(tx, turn, tx.now + _CHECK_EVERY)


def _is_kept_away(tx: Transaction, speaker: AgentRow) -> bool:
    """Whether an outage, its circuit breaker or a cap keeps it from its mail for long."""
    if speaker.paused_at:
        return False
    if speaker.paused_until or presence.has_stayed_down(tx, speaker):
        return True
    cap = caps.reached(tx, speaker.name)
    return cap is not None and (cap.until is None or cap.until - tx.now >= presence.LONG_OUTAGE)


def dismiss_speakers(tx: Transaction, id: int) -> None:
    """If this mail is a discussion, it is over. Each copy that is left says whether it spoke."""
    if kept := [copy for copy in tx.copies(id) if copy.is_open and copy.code == "in_discussion"]:
        turns = turns_of(tx, id)
        heard = {turn.agent for turn in turns if turn.state == "done" and not turn.is_called_off}
        for copy in kept:
            deliveries.cancel(tx, copy, Reason("took_part" if copy.agent in heard else "not_heard"))


def turns_of(tx: Transaction, id: int) -> list[DeliveryRow]:
    """The turns that a discussion has given so far. Other mail has none."""
    return tx.deliveries("tasks.turns", topic=id)


def with_unheard(tx: Transaction, topic: MessageRow, result: Draft) -> Draft:
    """The result, with a line on the speakers who have missed a turn."""
    if unheard := _unheard(_floor(tx, topic.id)):
        return replace(result, body=f"{result.body}\n\n[postmaster] {unheard}")
    return result


def _floor(tx: Transaction, id: int) -> _Floor:
    topic, turns = tx.find_message(id) or tx.outline(id), turns_of(tx, id)
    present = {copy.agent for copy in tx.copies(id) if copy.is_open}
    present -= {turn.agent for turn in turns if turn.is_called_off or turn.state == "dead"}
    return _Floor(topic, turns, [name for name in topic.recipients.split(",") if name in present])


def _go_on(tx: Transaction, id: int) -> None:
    """Give the next turn, unless one is open or the discussion is over."""
    kept = [copy for copy in tx.copies(id) if copy.is_open]
    if not kept or any(copy.state == "done" for copy in tx.copies(id)):
        return
    floor, rounds = _floor(tx, id), int(kept[0].why.values["n"])
    if any(turn.is_open for turn in floor.turns):
        return
    if not floor.speakers:
        deliveries.finish(tx, kept[0], why=Reason("no_speaker"))
        return
    speaker = min(floor.speakers, key=lambda name: len(floor.turns_of(name)))
    completed = len(floor.turns_of(speaker))
    if completed < rounds and not _was_silent(floor, completed):
        ask = (
            f"It is your turn in round {completed + 1} of {rounds}. Give your view, and respond to "
            "the others. If you have nothing to add, say only REPLY_SKIP."
        )
        _give_turn(tx, floor, speaker, "query", ask)
    else:
        ask = (
            f'The discussion is over. Give its one result to "{floor.topic.sender}", who has seen '
            "none of it: what was agreed, and what was not."
        )
        _give_turn(tx, floor, floor.speakers[0], "delegate", ask)


def _was_silent(floor: _Floor, round: int) -> bool:
    """Whether this round is the latest, and no one has said anything in it."""
    if round == 0 or any(len(floor.turns_of(name)) > round for name in floor.speakers):
        return False
    spoken = (floor.turns_of(name) for name in floor.topic.recipients.split(","))
    return not any(turns[round - 1].answer for turns in spoken if len(turns) >= round)


def _give_turn(tx: Transaction, floor: _Floor, speaker: str, kind: Kind, ask: str) -> None:
    """The turn is from the discussion's sender, so it wakes just whom their own mail would."""
    topic = floor.topic
    paragraphs = [_topic(topic, is_known=bool(floor.turns_of(speaker)))]
    paragraphs += filter(None, (_news(tx, floor, speaker), _unheard(floor), ask))
    body, priority = "\n\n".join(paragraphs), PRIORITIES[topic.priority]
    draft = Draft(body=body, subject=topic.subject, kind=kind, priority=priority, by_model=True)
    turn = envelope.compose(tx, draft, topic.sender, [speaker], "turn")._replace(
        expects_reply=1,
        origin=topic.origin,
        typed=topic.typed,
        data=topic.data,
        thread=topic.thread,
        cause=topic.id,
        parent=topic.id,
        chain=topic.chain,
        depth=topic.depth,
    )
    envelope.store(tx, turn, draft)
    # It is the speaker's own copy that waits for the turn, so the speaker is its asker.
    check_on(tx, deliveries.add(tx, turn._replace(sender=speaker), speaker))
    budgets.count_returns(tx, [turn])


def _topic(topic: MessageRow, *, is_known: bool) -> str:
    id, speakers = ids.show(topic.id), topic.recipients.replace(",", ", ")
    text = topic.body
    if is_known and len(text) > _LONGEST_REMINDER:
        text = f"{text[:_LONGEST_REMINDER]}…"
    if topic.attachments != "[]":
        text += f"\n(Message {id} has attachments.)"
    return f"Discussion {id} among {speakers}. Its topic:\n{text}"


def _news(tx: Transaction, floor: _Floor, speaker: str) -> str:
    """What the others have said since the speaker's last turn, quoted so that none can pose."""
    last = max((turn.message for turn in floor.turns_of(speaker)), default=0)
    answers = [turn.answer for turn in floor.turns if turn.answer and turn.message > last]
    tx.load_messages(answers)
    lines = []
    for said in filter(None, map(tx.find_message, answers)):
        line = f"{said.sender}: {json.dumps(said.body[:_LONGEST_SPEECH], ensure_ascii=False)}"
        if len(said.body) > _LONGEST_SPEECH:
            line += f" (only its start; message {ids.show(said.id)})"
        lines.append(line)
    opening = "Said since your last turn:" if last else "Said so far:"
    return "\n".join([opening, *lines]) if lines else ""


def _unheard(floor: _Floor) -> str:
    missing = []
    for name in floor.topic.recipients.split(","):
        if name not in floor.speakers:
            heard = sum(not turn.is_called_off for turn in floor.turns_of(name))
            missing.append(f"{name} (after round {heard})" if heard else name)
    return f"Not heard: {', '.join(missing)}." if missing else ""
