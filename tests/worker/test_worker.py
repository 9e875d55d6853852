import contextlib
import json
import queue
import threading

import pytest

import agentpost
from agentpost.cli.run import _show_report
from agentpost.client.address import open_desk
from agentpost.office.mail import keeping, replies
from agentpost.office.turns import deferring, wake_policy
from agentpost.worker.results import Result
from agentpost.worker.worker import Worker
from tests.driving import eventually, listening


def answer(text):
    return Result(kind="answer", text=text)


@pytest.fixture
def desk(url, alice, bob):
    with contextlib.closing(open_desk(url)) as opened:
        yield opened.speaking_as("bob")


@pytest.fixture
def serve(desk):
    """Starts a worker for bob in a thread. Its reports come to `worker.reports`."""
    started = []

    def start(handler, at=desk, **options):
        reports, troubles = queue.Queue(), []
        worker = Worker(at, handler, on_report=reports.put, on_trouble=troubles.append, **options)
        worker.next_report, worker.troubles = lambda: reports.get(timeout=60), troubles
        worker.thread = threading.Thread(target=worker.run)
        worker.thread.start()
        started.append(worker)
        return worker

    yield start
    for worker in started:
        worker.stop()
        worker.thread.join(60)
        assert not worker.thread.is_alive()


class Flaky:
    """A desk on which some calls fail: before they happen, or after, as when a reply is lost."""

    def __init__(self, desk, operation, times, *, after=False):
        self.desk, self.operation, self.times, self.after = desk, operation, times, after

    def _fails(self, operation):
        self.times -= operation is self.operation
        return operation is self.operation and self.times >= 0

    def call(self, operation, *a, **k):
        if not self._fails(operation):
            return self.desk.call(operation, *a, **k)
        if self.after:
            self.desk.call(operation, *a, **k)
        raise agentpost.Unavailable("The line is down.")

    async def wait_async(self, operation, *a, **k):
        if self._fails(operation):
            raise agentpost.Unavailable("The line is down.")
        return await self.desk.wait_async(operation, *a, **k)


def test_the_answer_is_the_reply(serve, alice):
    serve(lambda mail, _: answer(mail.body.upper()))
    assert alice.ask("bob", "hello", timeout=60).body == "HELLO"


def test_a_notify_is_never_answered(serve, office, alice):
    sent = alice.send("bob", "for your information")
    assert serve(lambda *_: answer("thanks")).next_report().ending == "done"
    assert office.status(sent.id).status == "done"
    assert alice.peek() == []


def test_no_text_finishes_a_question_unanswered(serve, alice):
    serve(lambda *_: answer(" \n"))
    with pytest.raises(agentpost.Unanswered):
        alice.ask("bob", "well?", timeout=60)


@pytest.mark.parametrize(("kind", "attempts"), [("failure", 1), ("outage", 0)])
def test_a_failure_uses_an_attempt_and_an_outage_none(serve, office, alice, kind, attempts):
    office.configure("backoff", "1h")
    sent = alice.send("bob", "work")
    serve(lambda *_: Result(kind=kind, text="no luck \0\ud800")).next_report()
    (delivery,) = office.status(sent.id).deliveries
    assert (delivery.state, delivery.attempts) == ("unread", attempts)
    assert delivery.reason.startswith("no luck")


def test_an_exception_is_a_failure_and_the_worker_goes_on(serve, alice):
    worker = serve(lambda mail, _: answer(str(1 // int(mail.body))))
    alice.send("bob", "0")
    assert worker.next_report().detail.startswith("ZeroDivisionError")
    assert alice.ask("bob", "1", timeout=60).body == "1"


@pytest.mark.parametrize(
    ("text", "why"), [("x" * 2000, "over the limit"), ("a\0b", "NUL"), ("\ud800", "Unicode")]
)
def test_an_answer_that_cannot_be_sent_is_a_failure(serve, office, alice, text, why):
    office.configure("max_body", 1000)
    alice.send("bob", "well?", kind="query")
    report = serve(lambda *_: answer(text)).next_report()
    assert report.ending == "failed"
    assert why in report.detail


@pytest.mark.parametrize("kind", ["answer", "failure"])
def test_a_handler_that_replied_itself_is_the_only_one_to_answer(serve, desk, alice, kind):
    def handler(mail, job):
        desk.call(replies.reply, mail.claim, "first")
        assert not job.stop.wait(0.3), "its own reply must not count as losing the claim"
        return Result(kind=kind, text="second")

    alice.send("bob", "well?", kind="query")
    report = serve(handler, lease=0.2).next_report()
    assert (report.ending, "already answered" in report.detail) == ("done", True)
    assert [mail.body for mail in alice.peek()] == ["first"]


def test_slots_work_side_by_side_and_no_more_is_claimed(serve, office, alice):
    release = threading.Event()
    alice.send_many([("bob", str(n)) for n in range(5)])
    worker = serve(lambda *_: release.wait(60) and answer(""), slots=3)
    try:
        eventually(lambda: office.agents()[1].in_progress == 3)
        assert office.agents()[1].unread == 2
        assert listening(office, "bob")
    finally:
        release.set()
    assert [worker.next_report().ending for _ in range(5)] == ["done"] * 5


def test_the_lease_is_renewed_and_kept_short(serve, desk, alice):
    lengths = []

    def handler(mail, _):
        desk.call(replies.accept, mail.claim, 3600)
        eventually(lambda: len(lengths) >= 2)
        return answer("")

    class Watching(Flaky):
        def call(self, operation, *a, **k):
            result = self.desk.call(operation, *a, **k)
            lengths.extend([result] * (operation is keeping.keep))
            return result

    alice.send("bob", "a long task", kind="delegate")
    assert serve(handler, Watching(desk, None, 0), lease=0.4).next_report().ending == "done"
    assert set(lengths) == {0.4}


def test_cancelling_stops_the_work(serve, office, alice, capfd):
    def handler(mail, job):
        office.cancel(mail.id)
        return answer("too late" if job.stop.wait(60) else "never stopped")

    alice.send("bob", "a long task", kind="delegate")
    report = serve(handler, lease=0.4).next_report()
    assert (report.ending, "cancelled" in report.detail) == ("cancelled", True)
    for as_json in (False, True):
        _show_report(report, as_json=as_json)
    for_people, for_programs = capfd.readouterr().out.split("\n", 1)
    assert "  cancelled (" in for_people and json.loads(for_programs)["ending"] == "lost"
    assert report.seconds < 60
    assert [mail.data["notice"] for mail in alice.peek()] == ["cancelled"]


def test_stopping_gives_mail_back_unspent(serve, office, alice):
    began = threading.Event()
    sent = alice.send("bob", "work")
    worker = serve(lambda _, job: (began.set(), job.stop.wait(60), Result(kind="failure"))[-1])
    assert began.wait(60)
    worker.stop()
    worker.thread.join(60)
    (delivery,) = office.status(sent.id).deliveries
    assert (delivery.state, delivery.attempts) == ("unread", 0)
    assert not listening(office, "bob")


def test_once_handles_what_is_due_and_returns(desk, office, alice):
    alice.send_many([("bob", str(n)) for n in range(5)])
    alice.send("bob", "later", delay="1h")
    seen = []
    Worker(desk, lambda mail, _: seen.append(mail.body) or answer(""), slots=2, once=True).run()
    assert sorted(seen) == list("01234")


def test_an_unavailable_post_office_is_waited_for(serve, desk, alice):
    worker = serve(lambda *_: answer("here"), Flaky(desk, wake_policy.receive_within_caps, 2))
    assert alice.ask("bob", "there?", timeout=60).body == "here"
    assert worker.troubles == ["The line is down. Trying again.", "The post office is back."]


@pytest.mark.parametrize("after", [False, True])
def test_finishing_is_retried_and_answers_once(serve, desk, office, alice, after):
    sent = alice.send("bob", "well?", kind="query")
    serve(lambda *_: answer("yes"), Flaky(desk, deferring.conclude, 1, after=after)).next_report()
    assert [mail.body for mail in alice.peek()] == ["yes"]
    assert office.status(sent.id).deliveries[0].attempts == 1


def test_once_ends_when_outages_go_on(desk, office, alice):
    office.configure("backoff", 0)
    alice.send_many([("bob", str(n)) for n in range(50)])
    reports = []
    Worker(desk, lambda *_: Result(kind="outage"), once=True, on_report=reports.append).run()
    assert [report.ending for report in reports] == ["outage"] * 5


def test_a_bad_result_that_a_handler_gave_itself_is_reported_as_a_failure(serve, desk, alice):
    def handler(mail, job):
        desk.call(replies.reply, mail.claim, "no source", failed=True)
        return Result(kind="answer")

    alice.send("bob", "Build it.", kind="delegate")
    report = serve(handler).next_report()
    assert (report.ending, report.detail) == ("failed", "no source")
