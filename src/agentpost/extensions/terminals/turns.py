"""A terminal's turns: which mail starts one, what it is told meanwhile, and how it ends."""

from __future__ import annotations

from typing import Literal

from agentpost.extensions.terminals.addresses import Handle, end_turn, own
from agentpost.office import notices
from agentpost.office.agents import presence, terminals
from agentpost.office.agents.terminals import TerminalRow
from agentpost.office.engine import claim_lookup, deliveries
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import DeliveryRow, with_message
from agentpost.office.engine.snapshot import NEVER
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import pausing
from agentpost.office.mail import claims
from agentpost.office.tasks import corrections, subtasks
from agentpost.office.turns import deferring, wake_policy
from agentpost.office.turns.deferring import Briefing
from agentpost.office.usage import recording
from agentpost.office.values import ids, names, silence, validation
from agentpost.office.values.model import Claimed, Message, Outcome
from agentpost.office.values.reasons import NONE, Reason
from agentpost.value import Value

How = Literal["done", "interrupted", "failed"]
Stated = Literal["done", "failed", "question"]

TIME_TO_START = 20_000
"""Milliseconds after which a terminal that was offered a turn, and began none, is asked again."""
_HEARTBEAT = 30_000
_FIRST_PAUSE, _LONGEST_PAUSE = 5000, 300_000
_PAGE = 50


class TerminalNews(Outcome):
    """What a terminal's watcher should do now.

    It should `wake` the terminal, or `flag` that the turn has something to be told, or `unflag`
    that. It should `leave` if the terminal has closed or has a newer watcher.
    """

    action: Literal["", "wake", "flag", "unflag", "leave"]
    is_working: bool = False

    @property
    def ready(self) -> bool:
        """Whether there is anything to do."""
        return bool(self.action)


class Wake(Value):
    """The mail that starts a turn. If it is an answer, `answered` is the terminal's own request.

    If it is a question from whoever works on such a request, that is `asked_about`.
    """

    mail: Claimed
    briefing: Briefing
    answered: Message | None
    asked_about: Message | None


class Unanswered(Value):
    """A request that the terminal's model has taken and has not answered."""

    claim: str
    sender: str


class Pending(Value):
    """What a person's turn is told of: the ids of the `unread` mail, and what is `unanswered`.

    The ids in `interrupted` are those of the unread mail whose turn its person has stopped.
    """

    unread: tuple[str, ...]
    unanswered: tuple[Unanswered, ...]
    interrupted: tuple[str, ...]


class Interruption(Value):
    """What a turn under way must hear: the ids of `corrections`, or why it has to `stop`."""

    corrections: tuple[str, ...] = ()
    stop: Literal["", "cancelled", "paused"] = ""


@operation("write", access="agent", for_turns=False)
def begin_watching_terminal(tx: Transaction, handle: Handle, watcher: str) -> None:
    """Make the caller the one who waits for the terminal's mail, in place of any other."""
    watcher = validation.text(watcher, "The watcher", 64)
    terminals.save(tx, own(tx, handle)._replace(watcher=watcher, seen_at=tx.now))
    tx.ring(tx.me.name)


@operation("write", access="agent", waits="news", for_turns=False)
def watch_terminal(
    tx: Transaction, handle: Handle, watcher: str, flagged: bool | None = None
) -> TerminalNews:
    """Return what the watcher should do, and note that the terminal still lives.

    A watcher that keeps a flag for its turn's interruptions says whether that is `flagged`.
    """
    agent = tx.me
    terminal = terminals.of(tx, agent)
    if terminal is None or (terminal.handle, terminal.watcher) != (handle.key, watcher):
        return TerminalNews(action="leave")
    if tx.now - terminal.seen_at >= _HEARTBEAT:
        terminal = terminals.save(tx, terminal._replace(seen_at=tx.now))
    is_working = agent.terminal == "working"
    if flagged is not None:
        is_due = is_working and _interruption(tx, terminal) != Interruption()
        if is_due != flagged:
            return TerminalNews(action="flag" if is_due else "unflag", is_working=is_working)
    if not is_working and terminal.quiet_until <= tx.now and _waking_mail(tx, terminal):
        return TerminalNews(action="wake")
    return TerminalNews(action="", is_working=is_working)


@operation("write", access="agent", for_turns=False)
def offer_terminal_turn(tx: Transaction, handle: Handle, is_queued: bool = False) -> str:
    """Say that the host is being asked to start a turn, so that it is not asked twice.

    A request that `is_queued` cannot get lost, so none follows it before the next turn begins.
    It returns the name of the mail's sender.
    """
    until = NEVER if is_queued else tx.now + TIME_TO_START
    waking = _waking_mail(tx, terminals.save(tx, own(tx, handle)._replace(quiet_until=until)))
    return tx.outline(waking.message).sender if waking else ""


@operation("write", access="agent", for_turns=False)
def begin_mail_turn(tx: Transaction, handle: Handle) -> Wake | None:
    """Claim the first message that may wake the terminal, which is then at work on it."""
    terminal = own(tx, handle)._replace(quiet_until=0)
    waking = None if terminal.turn else _waking_mail(tx, terminal)
    lease = terminals.LEASE / 1000
    taken = recording.begin_turn(tx, ids.show(waking.message), lease) if waking else None
    if not (taken and taken.mail):
        terminals.save(tx, terminal)
        return None
    (mail,) = taken.mail
    terminal = _holding(tx, terminal, mail.claim)
    terminals.save(tx, terminal._replace(turn=mail.claim, reminded=0, corrected=0))
    tx.me.terminal = "working"
    asked = tx.find_message(ids.parse(mail.reply_to), tx.me.name) if mail.reply_to else None
    task = tx.find_message(ids.parse(mail.parent), tx.me.name) if mail.parent else None
    is_asked_back = task and task.sender == tx.me.name and mail.kind == "query"
    return Wake(
        asked_about=task.message() if task and is_asked_back else None,
        mail=mail,
        briefing=deferring.briefing(tx, mail.claim, _senders(terminal)),
        answered=asked.message() if asked else None,
    )


@operation("write", access="agent", for_turns=False)
def begin_prompted_turn(tx: Transaction, handle: Handle, by_person: bool = True) -> Pending:
    """Say that a prompt has come, and return all that waits, whoever has sent it.

    What the model sends after a person's words is not caused by mail that it has handled before.
    """
    agent, terminal = tx.me, own(tx, handle)
    agent.terminal, held = "working", terminals.in_hand(tx, terminal)
    if by_person:
        agent.handling = None
    if terminal.turn and terminal.turn not in held:
        recording.end_turn(tx, terminal.turn)
        terminal = terminal._replace(turn=None)
    terminals.save(tx, terminal._replace(quiet_until=0, seen_at=tx.now, corrected=0))
    tx.ring(agent.name)
    due = tx.rows("deliveries.ready", agent=agent.name, limit=_PAGE) if agent.ready else []
    unread = [with_message(row)[0] for row in due]
    return Pending(
        unread=tuple(ids.show(copy.message) for copy in unread),
        interrupted=tuple(ids.show(c.message) for c in unread if c.code == "barred_interrupted"),
        unanswered=_unanswered(held),
    )


@operation("write", access="agent", for_turns=False)
def hold_in_terminal(tx: Transaction, handle: Handle, claim: str) -> None:
    """Say that the terminal's model has this claim, which then lasts as long as the terminal."""
    terminal, copy = own(tx, handle), claim_lookup.find(tx, claim)
    if copy.state == "in_progress" and not copy.is_deferred:
        deliveries.renew(tx, copy, terminals.LEASE)
        terminals.save(tx, _holding(tx, terminal, claim))


@operation("write", access="agent", for_turns=False)
def take_interruption(tx: Transaction, handle: Handle) -> Interruption:
    """Return what the turn under way must hear. Each thing is returned once."""
    terminal = own(tx, handle)
    found = _interruption(tx, terminal)
    if found.stop and terminal.turn:
        claims.give_back(tx, (terminal.turn,))
        others = (claim for claim in terminal.claims.split() if claim != terminal.turn)
        terminals.save(tx, terminal._replace(claims=" ".join(others)))
    elif found.corrections:
        terminals.save(tx, terminal._replace(corrected=max(map(ids.parse, found.corrections))))
    if found != Interruption():
        tx.ring(terminal.agent)
    return found


@operation("synced", access="agent", for_turns=False)
def end_terminal_turn(
    tx: Transaction, handle: Handle, how: How, words: str = "", stated: Stated | None = None
) -> tuple[Unanswered, ...]:
    """End the turn, whose final message was `words`, closed by a line that has `stated` an ending.

    If this returns requests, the turn goes on, and its model is to be reminded of them. That
    happens once. Then they stay in its hand, since it may be asking its person about them.
    """
    agent, terminal = tx.me, own(tx, handle)
    if how != "done":
        terminals.save(tx, _cut_short(tx, terminal, how))
        return ()
    for claim, copy in terminals.in_hand(tx, terminal).items():
        if copy.asker is None and claim != terminal.turn:  # Unread, it would keep a result back.
            claims.finish(tx, copy)
    owed = _unanswered(terminals.in_hand(tx, terminal))
    if stated and not terminal.turn and len(owed) == 1:  # Its person has had their say meanwhile.
        terminal = terminal._replace(turn=owed[0].claim)
    terminal = _conclude(tx, terminal, words, stated)
    for claim, copy in terminals.in_hand(tx, terminal).items():
        if subtasks.is_waiting(tx, copy):
            deferring.defer(tx, claim)
    held = terminals.in_hand(tx, terminal)
    terminal = terminal._replace(claims=" ".join(held), failures=0)
    asks_person = not stated and ("?" in words or "？" in words)
    if held and not asks_person and (stated or not terminal.reminded) and terminal.reminded < 2:
        terminals.save(tx, terminal._replace(reminded=2 if stated else 1))
        return _unanswered(held)
    if terminal.turn:
        recording.end_turn(tx, terminal.turn)
    for copy in held.values():
        deliveries.explain(tx, copy, Reason("with_person", {"name": agent.name}))
    terminals.save(tx, terminal._replace(turn=None, corrected=0, reminded=int(bool(held))))
    agent.terminal = "idle"
    tx.ring(agent.name)
    return ()


def _conclude(
    tx: Transaction, terminal: TerminalRow, words: str, stated: Stated | None
) -> TerminalRow:
    """Post the final message of a turn that mail has started, if it is meant for the sender.

    A result needs its closing line, since other words may be meant for the terminal's person.
    """
    claim, senders = terminal.turn, _senders(terminal)
    if claim is None or claim not in terminals.in_hand(tx, terminal):
        return terminal
    briefing = deferring.briefing(tx, claim, senders)
    if not briefing.destination.needs_ending or (stated and words) or silence.is_silent(words):
        deferring.conclude(tx, claim, words, "", True, senders, stated or "done")
    elif briefing.claim and briefing.claim != claim:
        # The mail was the last that a deferred request waited for, so the turn is now on that.
        recording.end_turn(tx, claim)
        claims.done(tx, (claim,))
        request = deliveries.renew(tx, claim_lookup.find(tx, briefing.claim), terminals.LEASE)
        deliveries.explain(tx, request, NONE)
        return _holding(tx, terminal, briefing.claim)._replace(turn=briefing.claim)
    return terminal


def _cut_short(tx: Transaction, terminal: TerminalRow, how: How) -> TerminalRow:
    """Return the mail in hand. Work that a person has interrupted does not restart by itself."""
    if how == "interrupted":
        why = Reason("barred_interrupted", {"name": terminal.agent})
        for claim, copy in terminals.in_hand(tx, terminal).items():
            _tell_of_interruption(tx, claim, copy)
        terminals.return_mail(tx, terminal, why)
        return end_turn(tx, terminal)
    pause = min(_FIRST_PAUSE * 2 ** min(terminal.failures, 10), _LONGEST_PAUSE)
    failures = terminal.failures + 1
    return end_turn(tx, terminal)._replace(failures=failures, quiet_until=tx.now + pause)


def _tell_of_interruption(tx: Transaction, claim: str, copy: DeliveryRow) -> None:
    """Tell whoever waits for this mail's result. An `ask` that still waits sees for itself."""
    request = subtasks.open_request_served(tx, copy)
    if request and request.asker and not presence.waiting_ask(tx, request.asker, request.message):
        about = tx.outline(request.message)
        once = f"interrupted/{claim}"
        notices.tell(tx, "interrupted", about, copy.agent, to=(request.asker,), once=once)


def _waking_mail(tx: Transaction, terminal: TerminalRow) -> DeliveryRow | None:
    """Return the first due mail that may wake the terminal, and mark what comes before it."""
    agent = tx.me
    while agent.ready and (due := tx.rows("terminals.unjudged", agent=agent.name, limit=_PAGE)):
        for copy, mail in map(with_message, due):
            if copy.code == "resumed" or terminals.may_wake(tx, terminal, mail):
                is_held_back = not wake_policy.arrivals(tx, (wake_policy.ANYONE,)).mail
                return None if is_held_back or not terminal.wakeable else copy
            deliveries.explain(tx, copy, terminals.waits_for_prompt(terminal))
    return None


def _interruption(tx: Transaction, terminal: TerminalRow) -> Interruption:
    turn = terminal.turn if terminal.turn in terminal.claims.split() else None
    if turn and (reason := pausing.must_stop(tx, turn).reason):
        return Interruption(stop=reason)
    held = terminals.in_hand(tx, terminal) if tx.me.ready else {}
    in_hand: list[str | None] = [*held]
    found = {
        ids.parse(mail.id)
        for claim in in_hand or [None]
        for mail in corrections.corrections(tx, claim).mail
    }
    fresh = (tx.outline(id) for id in sorted(found) if id > terminal.corrected)
    steering = terminal._replace(wakeable=1)
    return Interruption(
        corrections=tuple(
            ids.show(mail.id)
            for mail in fresh
            if terminals.may_wake(tx, steering, mail)
            or any(copy.asker == mail.sender for copy in held.values())
        )
    )


def _holding(tx: Transaction, terminal: TerminalRow, claim: str) -> TerminalRow:
    held = terminals.in_hand(tx, terminal)
    return terminal._replace(claims=" ".join(dict.fromkeys([*held, claim])), reminded=0)


def _unanswered(held: dict[str, DeliveryRow]) -> tuple[Unanswered, ...]:
    asked = ((claim, copy.asker) for claim, copy in held.items() if copy.asker)
    return tuple(Unanswered(claim=claim, sender=sender) for claim, sender in asked)


def _senders(terminal: TerminalRow) -> tuple[str, ...]:
    return tuple(names.split(terminal.senders))
