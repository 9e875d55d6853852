"""Holds a history, and what the run left behind, against the eight promises.

A call that was killed, or ended in an error, may or may not have taken effect. Each check reports
only what no such outcome, and no order of overlapping calls, could explain.
"""

import bisect
import itertools
import math
from collections import Counter, defaultdict
from typing import NamedTuple

from tests.faults import woken, workload
from tests.faults.workload import FILER, LEASE, POOL, RANKS, SENDER

WAKE_LIMIT = 15.0
"""A waiter looks again every 3 s. The rest is room for a loaded machine."""

_CLOCK_SLACK = 0.05
_STALE = {"stale_claim", "already_finished"}
_FINISHES = ("done", "reply", "conclude")
_REFUSALS = {"alter": {"key_reused"}, **dict.fromkeys((*_FINISHES, "fail", "extend"), _STALE)}
_NO_ANSWER = {"killed", "file_error", "file_busy"}


class Violation(NamedTuple):
    """`promise` is from 1 to 8, 9 for woken work, or 0 for damage or an unexpected error."""

    promise: int
    text: str


class Claim(NamedTuple):
    """They sort in the order given out. An outage uses no attempt, so two may share one."""

    attempt: int
    ended: float
    began: float
    claim: str


def check(ops, remains):
    """Every violation in a run."""
    case = _Case(ops, remains)
    checks = (_sound, _durable, _exclusive, _keyed, _answered_once, _ordered, _reported, _woken)
    found = [Violation(n, text) for n, each in enumerate(checks) for text in each(case)]
    found += [Violation(8, text) for text in remains.unfinished_work]
    return found + [Violation(9, text) for text in woken.violations(ops, remains.woken)]


def suspensions(ops):
    """How the claims ended that a worker had in hand when it was suspended."""
    kept = _grouped((op for op in ops if "keeper" in op.args), lambda op: op.args["keeper"])
    ends = _grouped((op for op in ops if op.name == "conclude"), lambda op: op.args["claim"])
    finished = {claim: op.ended for claim, calls in ends.items() for op in calls if op.ok}
    endings = Counter()
    for stop in (op for op in ops if op.name == "suspend"):
        calls = kept.get(stop.args["pid"], ())
        for claim in {op.args["claim"] for op in calls if 0 < stop.began - op.began < LEASE}:
            if finished.get(claim, math.inf) > stop.ended:
                endings["kept" if claim in finished else "lost"] += 1
    return endings


def _grouped(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


class _Case:
    """The evidence, indexed."""

    def __init__(self, ops, remains):
        self.ops, self.remains, self.mail = ops, remains, remains.mail
        self.sends = _grouped(
            (op for op in ops if op.name in ("send", "write")), lambda op: op.args["mail"]
        )
        self.under = _grouped((op for op in ops if "claim" in op.args), lambda op: op.args["claim"])
        self.stored = _grouped(self.mail.values(), lambda mail: mail.name)
        self.leaps = [op for op in ops if op.name == "clock" and op.args["by"] > 0]
        self.kills = _grouped((op for op in ops if op.name == "kill"), lambda op: op.args["pid"])
        self.claims = defaultdict(list)
        for op in ops:
            for got in op.result if op.name == "receive" and op.ok else ():
                bisect.insort(
                    self.claims[got["id"]], Claim(got["attempt"], op.ended, op.began, got["claim"])
                )

    def calls(self, claim, *names):
        return [op for op in self.under.get(claim.claim, ()) if op.name in names]

    def keeper_lives(self, renewal, until):
        """Whether a worker made this renewal, and was not killed before that moment."""
        kills = self.kills.get(keeper := renewal.args.get("keeper"), ())
        return bool(keeper) and not any(
            renewal.began < op.ended and op.began < until for op in kills
        )


def _sound(case):
    yield from case.remains.damage
    for op in case.ops:
        if not (op.ok or op.unavailable or op.error in _NO_ANSWER | _REFUSALS.get(op.name, set())):
            yield f"an unexpected error: {op}"
        elif op.error == "damaged_store":
            yield f"the store was taken for damaged: {op}"


def _durable(case):
    """What was accepted is there, unchanged; and nothing that no one tried to send."""
    for name, sends in case.sends.items():
        for op in (op for op in sends if op.ok):
            stored = case.stored.get(name)
            if not stored or (op.name == "send" and op.result not in case.mail):
                yield f"{name} was accepted, and is lost"
            elif any(mail.body != workload.plan(name).body for mail in stored):
                yield f"{name} has changed"
    for op in case.ops:
        if op.name == "reply" and op.ok and op.result not in case.mail:
            yield f"the answer under {op.args['claim']} was accepted, and is lost"
        if op.result == "replied" and not case.mail[op.args["claim"].partition(".")[0]].answer:
            yield f"a worker's answer under {op.args['claim']} was accepted, and is lost"
    for mail in case.mail.values():
        if not mail.reply_to and mail.name not in case.sends:
            yield f"no one sent {mail}"


def _exclusive(case):
    """A claim follows another only once that is over, and the older one has no power afterwards.

    A lease that a living worker keeps is given once more when it runs out.
    """
    for id, claims in case.claims.items():
        for old, new in itertools.pairwise(claims):
            outage = any(op.args.get("outage") for op in case.calls(old, "fail"))
            if old.attempt == new.attempt and not outage:
                yield f"{id} was claimed twice as attempt {old.attempt}"
            if any(op.ok for op in case.calls(old, *_FINISHES)):
                yield f"{old.claim} finished its mail, though {new.claim} is newer"
            if any(op.ok and op.began > new.ended for op in case.calls(old, "fail", "extend")):
                yield f"{old.claim} was honoured after {new.claim} was given out"
            if any(op.began < new.ended for op in case.calls(old, "fail")):
                continue
            renewals = [op for op in case.calls(old, "extend") if op.ok]
            since = max([old.began, *(op.began for op in renewals)])
            leases = 2 if renewals and case.keeper_lives(renewals[-1], new.ended) else 1
            leapt = sum(
                op.args["by"] for op in case.leaps if op.ended > since and op.began < new.ended
            )
            if new.ended - since + leapt < leases * LEASE - _CLOCK_SLACK:
                yield f"{new.claim} was given out while {old.claim} was live"


def _keyed(case):
    """However often it was sent or carried, there is one message of each name."""
    for name, stored in case.stored.items():
        if len(stored) > 1 and not stored[0].reply_to:
            yield f"{name} is stored {len(stored)} times"
    for name, sends in case.sends.items():
        if len({op.result for op in sends if op.ok}) > 1:
            yield f"the key {name} gave several ids"
    for op in case.ops:
        if op.name == "alter" and op.ok:
            yield f"the key {op.args['mail']} was accepted for other content"
    for name, copies in case.remains.filed.items():
        if name and copies > 1:
            yield f"{name} was written to the folder {copies} times"


def _answered_once(case):
    """An answer, and the end of its claim, exist together or not at all."""
    answers = _grouped((m for m in case.mail.values() if m.reply_to), lambda mail: mail.reply_to)
    for id, given in answers.items():
        question, claims = case.mail.get(id), case.claims.get(id)
        if len(given) > 1:
            yield f"{id} was answered {len(given)} times"
        elif not question or (question.state, question.answer) != ("done", given[0].id):
            yield f"{id} was answered, but is not finished by that answer"
        elif not claims or given[0].body != workload.answer(claims[-1].claim):
            yield f"{id} was claimed again after its answer"
    for mail in case.mail.values():
        if mail.answer and mail.id not in answers:
            yield f"{mail.id} is marked as answered, and has no answer"


def _ordered(case):
    """No claim passes over mail that was due throughout, and that ranks before what it took."""
    sent, waiting = {}, {rank: [] for rank in RANKS.values()}
    for name, sends in case.sends.items():
        if accepted := next((op for op in sends if op.ok and op.name == "send"), None):
            id, plan = accepted.result, workload.plan(name)
            sent[id] = (RANKS[plan.priority], sends[0].began)
            first = next(iter(case.claims.get(id, ())), None)
            if first and first.attempt == 1 and not (plan.delay or id in case.remains.returned):
                waiting[sent[id][0]].append((accepted.ended, first.began, id))
    # For each priority and moment: of the mail sent by then, that which waited until latest.
    times, longest = {}, {}
    for rank, mail in waiting.items():
        mail.sort()
        times[rank] = [at for at, _, _ in mail]
        longest[rank] = list(itertools.accumulate((each[1:] for each in mail), max))
    for id, (own_rank, sent_at) in sent.items():
        for claim, rank in itertools.product(case.claims.get(id, ()), range(own_rank + 1)):
            before = claim.began if rank < own_rank else min(claim.began, sent_at)
            if count := bisect.bisect(times[rank], before):
                until, passed_over = longest[rank][count - 1]
                if until > claim.ended:
                    yield f"{id} overtook {passed_over}"


def _reported(case):
    """In the end, each message was finished by a reader, or its sender was told why not."""
    for mail in case.mail.values():
        if mail.recipient == SENDER:  # No one reads there.
            accounted = mail.state == "unread"
        elif mail.state in ("dead", "expired"):
            accounted = (mail.sender, mail.state, mail.id) in case.remains.notices
        elif mail.recipient == FILER:
            accounted = mail.state == "done" and case.remains.filed[mail.name]
        else:
            claims = case.claims.get(mail.id, ())
            finished = any(case.calls(claim, *_FINISHES) for claim in claims)
            accounted = mail.recipient == POOL and mail.state == "done" and finished
        if not accounted:
            yield f"{mail.id} ({mail.name}) for {mail.recipient} was left {mail.state}, in silence"
    if case.remains.untaken:
        yield f"{case.remains.untaken} in the folder were never marked as taken"


def _woken(case):
    """Mail for readers who wait in a quiet post office is soon claimed, with no bell too."""
    for name, (op, *_) in case.sends.items():
        if name.startswith("calm") and op.ok:
            claims = case.claims.get(op.result)
            if not claims or claims[0].ended - op.ended > WAKE_LIMIT:
                yield f"{name} woke no one within {WAKE_LIMIT:g} s"
