"""The command `run`."""

from __future__ import annotations

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from agentpost.cli import hosts, options, output, views
from agentpost.cli.options import Arguments, Parser, Run, duration
from agentpost.client import address
from agentpost.errors import Unavailable
from agentpost.office.admin import configure
from agentpost.office.agents import directory
from agentpost.office.values import validation
from agentpost.office.values.units import say_duration

if TYPE_CHECKING:
    from agentpost.worker.results import Report

_printing = threading.Lock()


def run(parser: Parser) -> Run:
    """Make any program an agent: run it for each message. With no COMMAND, wake the agent's host.

    The body is its standard input, and its standard output the reply, if one is expected. A
    non-zero exit is a failed attempt; 75 means "try later", and uses none. It finds the short
    fields in AGENTPOST_SENDER, _SUBJECT, _KIND, _CLAIM and so on, the whole message in
    $AGENTPOST_MESSAGE_FILE, and the attachments in the folder $AGENTPOST_ATTACHMENTS.

    agentpost run --as shouter -- tr a-z A-Z
    agentpost run --as reviewer --workers 4 --timeout 10m -- python review.py
    """
    add = parser.add_argument
    add("command", nargs="*", metavar="COMMAND", help="after --: the program and its arguments")
    add("--workers", type=int, default=1, metavar="N", help="messages at a time (default: 1)")
    add("--timeout", type=duration, metavar="D", help="end an attempt that takes longer")
    add("--once", action="store_true", help="handle the mail that is due, then exit")
    hosts.add_run_options(parser)

    def run(arguments: Arguments) -> int | None:
        validation.count(arguments.workers, "--workers")
        if arguments.timeout == 0:
            raise options.Usage("--timeout cannot be 0.", "Leave it out for no limit.")
        return _serve(arguments) if arguments.command else hosts.run_hosts(arguments)

    return run


def _serve(arguments: Arguments) -> int:
    from agentpost.worker import command
    from agentpost.worker.worker import LEASE, Worker

    hosts.refuse_run_options(arguments)
    command.check(arguments.command)
    desk, name = options.desk(arguments), options.speaker(arguments)
    url = address.resolve(arguments.url)
    if name is None and not address.is_remote(url):
        raise options.Usage("This needs the agent's name.", "Add --as NAME before the --.")
    me = (
        desk.call(directory.join, directory.joinable(name)) if name else desk.call(directory.whoami)
    )
    desk = desk.speaking_as(me.name)
    worker = Worker(
        desk,
        command.Command(desk, url, arguments.command, arguments.timeout),
        slots=arguments.workers,
        once=arguments.once,
        lease=min(LEASE, desk.call(configure.rules).lease),
        on_report=lambda report: show_report(report, as_json=arguments.json),
        on_trouble=show_trouble,
    )
    with stopping_on_signals(worker.stop) as caught:
        if not arguments.once:
            show_trouble(f"{me.name} is listening at {desk.location}. Ctrl-C stops it.")
        worker.run()
    return 128 + caught[0] if caught else 0


@contextlib.contextmanager
def stopping_on_signals(stop: Callable[[], None]) -> Iterator[list[int]]:
    """Call `stop` on Ctrl-C, SIGTERM or a hang-up, and list the signal. A second Ctrl-C exits."""
    caught: list[int] = []

    def on_signal(number: int, _: object) -> None:
        if number == signal.SIGINT and number in caught:
            os._exit(128 + number)  # The warden ends the children, and the leases run out.
        caught.append(number)
        stop()

    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, on_signal) for number in numbers}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def show_report(report: Report, *, as_json: bool) -> None:
    """Print one line on how a claim ended. Work goes on even if no one reads it."""
    mail = report.mail
    attempt = f", attempt {mail.attempt}" * (mail.attempt > 1)
    line = (
        f"{datetime.now():%H:%M:%S}  {mail.id}  {mail.sender} → {mail.recipient}  "
        f'"{views.summary(mail, 40)}"  {report.ending} ({say_duration(report.seconds)}{attempt})'
    )
    if report.ending in ("replied", "done"):
        detail = output.line(report.detail, 60)
    else:  # A reason says how it ended first, and why last.
        flat = output.line(report.detail)
        detail = flat if len(flat) <= 300 else f"{flat[:40]} … {flat[-250:]}"
    value = {
        "id": mail.id,
        "sender": mail.sender,
        "recipient": mail.recipient,
        "attempt": mail.attempt,
        "ending": report.ending,
        "detail": report.detail,
        "seconds": round(report.seconds, 3),
    }
    with _printing, contextlib.suppress(Unavailable):
        output.show(as_json, value, f"{line}: {detail}" if detail else line)


def show_trouble(text: str) -> None:
    """Print a remark of the worker's own on standard error."""
    with _printing, contextlib.suppress(OSError):
        output.warn(f"{datetime.now():%H:%M:%S}  {text}")
