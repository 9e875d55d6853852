"""Bugs that are put into the real code of each actor, to show that the checker finds them."""

import random
from collections.abc import Callable
from typing import NamedTuple

import agentpost
from agentpost.office.desk.local import LocalDesk
from agentpost.office.engine import claim_lookup, deliveries, idempotency
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import pausing
from agentpost.office.mail import claims, keeping
from agentpost.office.tasks import discussions, endings, prerequisites, subtasks
from agentpost.worker.results import Result


class Bug(NamedTuple):
    promise: int
    plant: Callable[[], None]
    venue: str
    faults: tuple[str, ...]
    #: Words of the violation, where a promise has several checks.
    shows_as: str


BUGS = {}


def breaks(promise, venue="sqlite", faults=(), shows_as=""):
    return lambda plant: BUGS.setdefault(
        plant.__name__, Bug(promise, plant, venue, faults, shows_as)
    )


@breaks(1)
def a_send_returns_without_its_commit():
    commit = Transaction.commit

    def sometimes(tx):
        skipped = tx.caller.agent == "sender" and random.random() < 0.05
        tx.session.rollback() if skipped else commit(tx)

    Transaction.commit = sometimes


@breaks(2)
def a_lease_is_cut_short():
    claim = deliveries.claim
    deliveries.claim = lambda tx, row, lease: claim(tx, row, 20)
    claims._lease_length = lambda seconds: 20


@breaks(2)
def a_stale_claim_is_honoured():
    claim_lookup.find = lambda tx, claim: tx.delivery(claim_lookup.ids.parse(claim), tx.me.name)


@breaks(2, faults=("suspend",))
def a_suspended_worker_gets_no_more_time():
    keeping.excuse = lambda *_: False


@breaks(3)
def keys_are_forgotten():
    idempotency.remember = lambda *_: None


@breaks(4)
def a_finished_claim_can_answer_again():
    claim_lookup.unfinished = lambda delivery: delivery


@breaks(5)
def the_newest_mail_comes_first():
    rows = Transaction.rows

    def reversed_rows(tx, query, /, **parameters):
        if query != "deliveries.ready":
            return rows(tx, query, **parameters)
        return rows(tx, query, **parameters | {"limit": 50})[-parameters["limit"] :]

    Transaction.rows = reversed_rows


@breaks(6)
def dead_letters_are_not_reported():
    _leave_out("dead")


@breaks(7)
def waiters_trust_the_doorbell():
    LocalDesk.fallback = 3600


@breaks(3, "letters")
def the_courier_writes_a_letter_twice():
    from agentpost.extensions.folders.files.boxes import Box

    publish = Box.publish

    def twice(box, content, names):
        name = publish(box, content, names)
        if name and box.name.startswith("sender") and random.random() < 0.1:
            publish(box, content, [f"copy of {name}"])
        return name

    Box.publish = twice


@breaks(8)
def a_deferred_request_never_returns():
    subtasks.resume = lambda *_: None


@breaks(8)
def every_recipient_does_what_was_for_any_one():
    deliveries.step_aside = lambda _tx, row: row


@breaks(8)
def mail_does_not_wait_for_what_it_follows():
    prerequisites._outcome = lambda *_: "good"


@breaks(8)
def a_task_ends_in_silence():
    _leave_out("no_result")


@breaks(9, shows_as="while it was paused")
def a_paused_agent_is_woken():
    pausing.explanation = lambda _: ""


@breaks(9, shows_as="after an order to stop")
def a_turn_ignores_the_order_to_stop():
    order = pausing.StopOrder
    pausing.StopOrder = lambda reason: order(reason="")


@breaks(9, shows_as="paid an attempt")
def an_interruption_costs_an_attempt():
    put_back = deliveries.put_back
    deliveries.put_back = lambda tx, row, **to: put_back(tx, row, **to | {"attempts": row.attempts})


@breaks(9, shows_as="not the final message of a whole turn")
def half_an_answer_passes_for_a_result():
    from agentpost.hosts.turns.turn import Turn

    run = Turn.run

    def leniently(turn):
        try:
            return run(turn)
        except agentpost.Error:
            return Result(kind="answer", text=f"<said:{turn._mail.id}>", by_model=True)

    Turn.run = leniently


@breaks(9, shows_as="was not shown")
def a_speaker_is_not_shown_the_others():
    discussions._news = lambda *_: ""


@breaks(9, shows_as="in a session that had another")
def a_waker_forgets_which_sessions_are_busy():
    from agentpost.extensions.sessions import turns

    desk_call = LocalDesk.call

    def call(desk, operation, *arguments, **options):
        if operation is turns.begin_session_turn:
            arguments = arguments[:4]
        return desk_call(desk, operation, *arguments, **options)

    LocalDesk.call = call


def _leave_out(notice):
    notice_for = endings._notice_for
    endings._notice_for = lambda *of: None if notice_for(*of) == notice else notice_for(*of)
