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
from agentpost.office.agents import confinement, directory, profiles
from agentpost.office.values import validation
from agentpost.office.values.units import say_duration

if TYPE_CHECKING:
    from agentpost.worker.results import Report

_printing = threading.Lock()


def run(parser: Parser) -> Run:
    """Make any program an agent, by running it once for each message.

    The program gets the body on standard input, and what it prints is the reply, if one is
    expected. Exit status 75 means "try again later". Any other status but 0 is a failed attempt.
    With no COMMAND, mail wakes the agent's host instead.

    The program finds the message's fields in variables that begin with AGENTPOST_, such as
    AGENTPOST_SENDER and AGENTPOST_CLAIM. AGENTPOST_MESSAGE_FILE names a file with the whole message
    as JSON, and AGENTPOST_ATTACHMENTS a folder with its attachments.

    agentpost run --as shouter -- tr a-z A-Z
    agentpost run --as reviewer --workers 4 --timeout 10m -- python review.py
    """
    add = parser.add_argument
    add("command", nargs="*", metavar="COMMAND", help="after --: the program and its arguments")
    add("--workers", type=int, default=1, metavar="N", help="messages at a time (default: 1)")
    add("--timeout", type=duration, metavar="D", help="end an attempt that takes longer")
    add("--once", action="store_true", help="handle the mail that is due, then exit")
    add("--unit", choices=("systemd", "launchd"), help="print a service unit for this command")
    for_hosts = parser.add_argument_group("with no COMMAND (and with no --as: all agents)")
    hosts.add_senders(for_hosts)

    def run(arguments: Arguments) -> int | None:
        validation.count(arguments.workers, "--workers")
        if arguments.timeout == 0:
            raise options.Usage("--timeout cannot be 0.", "Leave it out for no limit.")
        return _run_command(arguments) if arguments.command else _wake_hosts(arguments)

    return run


def _run_command(arguments: Arguments) -> int:
    from agentpost.alerts import serving as alerts
    from agentpost.worker import command, home_project
    from agentpost.worker.worker import LEASE, Worker

    if arguments.senders is not None:  # --from would only seem to guard it.
        raise options.Usage(
            "--from is for waking a host, not for a COMMAND.",
            "To limit who may write to an agent, see `agentpost config allow`.",
        )
    command.check(arguments.command)
    desk, name = options.desk(arguments), options.speaker(arguments)
    url = address.resolve(arguments.url)
    if name is None and not address.is_remote(url):
        raise options.Usage("This needs the agent's name.", "Add --as NAME before the --.")
    me = desk.call(confinement.join_program, name and directory.joinable(name))
    if arguments.unit:
        _print_unit(arguments, url, me.name)
        return 0
    desk = desk.speaking_as(me.name)
    worker = Worker(
        desk,
        command.Command(desk, url, arguments.command, arguments.timeout),
        slots=arguments.workers,
        once=arguments.once,
        lease=min(LEASE, desk.call(configure.rules).lease),
        on_report=lambda report: _show_report(report, as_json=arguments.json),
        on_trouble=_show_trouble,
    )
    with (
        home_project.serving(arguments.url, me.name, os.getcwd()),
        alerts.serving(url, _show_trouble, once=arguments.once),
        _stopping_on_signals(worker.stop) as caught,
    ):
        desk.call(profiles.set_profile, profiles.COMMAND, workdir=validation.note(os.getcwd()))
        if not arguments.once:
            _show_trouble(f"{me.name} is listening at {desk.location}. Ctrl-C stops it.")
        worker.run()
    return 128 + caught[0] if caught else 0


def _wake_hosts(arguments: Arguments) -> int:
    """Wake the host of the agent that speaks, or those of all connected agents."""
    from agentpost.alerts import serving as alerts
    from agentpost.hosts import connecting, waker
    from agentpost.hosts.serving import Wakers
    from agentpost.worker import home_project

    url, agent = address.resolve(arguments.url), options.speaker(arguments)
    chosen = waker.Options(
        senders=tuple(arguments.senders or ()),
        slots=arguments.workers,
        timeout=arguments.timeout,
        once=arguments.once,
        on_report=lambda report: _show_report(report, as_json=arguments.json),
        on_trouble=_show_trouble,
    )
    wakers = Wakers(url, chosen, agent)
    if not wakers.connected():
        error = connecting.not_connected(url, agent)
        error.hint += f"\nOr give it a command: agentpost run --as {agent or 'NAME'} -- COMMAND"
        raise error
    if arguments.unit:
        _print_unit(arguments, url, agent)
        return 0
    with contextlib.ExitStack() as stack:
        for each in wakers.connected():
            stack.enter_context(home_project.serving(arguments.url, each.agent, each.folder))
        stack.enter_context(alerts.serving(url, _show_trouble, once=arguments.once))
        caught = stack.enter_context(_stopping_on_signals(wakers.stop))
        wakers.run()
    return 128 + caught[0] if caught else 0


def _print_unit(arguments: Arguments, url: str, agent: str | None) -> None:
    from agentpost.hosts import service

    given = {
        "--as": agent,
        "--from": ",".join(arguments.senders or ()),
        "--workers": arguments.workers > 1 and arguments.workers,
        "--timeout": arguments.timeout,
    }
    words = [str(word) for option in given.items() if option[1] for word in option]
    name, folder = service.name_of(agent or "hosts", "run", url, agent or ""), None
    if arguments.command:
        words, folder = [*words, "--", *arguments.command], os.getcwd()
    elif agent is None and url == address.resolve(address.DEFAULT):
        name = "agentpost"
    unit = service.unit(arguments.unit, ["run", *words], {"AGENTPOST_URL": url}, name, folder)
    output.show(arguments.json, {"unit": unit}, unit.rstrip("\n"))


@contextlib.contextmanager
def _stopping_on_signals(stop: Callable[[], None]) -> Iterator[list[int]]:
    """Call `stop` on Ctrl-C, SIGTERM or a hang-up, and list the signal. A second Ctrl-C exits."""
    caught: list[int] = []

    def on_signal(number: int, _: object) -> None:
        if number == signal.SIGINT and number in caught:
            os._exit(128 + number)  # The reaper ends the children, and the leases run out.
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


def _show_report(report: Report, *, as_json: bool) -> None:
    """Print one line on how a claim ended. Work goes on even if no one reads it."""
    mail = report.mail
    attempt = f", attempt {mail.attempt}" if mail.attempt > 1 else ""
    line = (
        f"{datetime.now():%H:%M:%S}  {mail.id}  {mail.sender} → {mail.recipient}  "
        f'"{views.summary(mail, 40)}"  {report.ending} ({say_duration(report.seconds)}{attempt})'
    )
    if report.ending in ("replied", "done", "deferred", "asked", "unconfirmed"):
        detail = output.line(report.detail, 60)
    else:  # A reason says how it ended first, and why last.
        flat = output.line(report.detail)
        detail = flat if len(flat) <= 300 else f"{flat[:40]} … {flat[-250:]}"
    value = {
        "id": mail.id,
        "sender": mail.sender,
        "recipient": mail.recipient,
        "attempt": mail.attempt,
        "ending": "lost" if report.ending == "cancelled" else report.ending,
        "detail": report.detail,
        "seconds": round(report.seconds, 3),
    }
    with _printing, contextlib.suppress(Unavailable):
        output.show(as_json, value, f"{line}: {detail}" if detail else line)


def _show_trouble(text: str) -> None:
    """Print a remark of the worker's own on standard error."""
    with _printing, contextlib.suppress(OSError):
        output.warn(f"{datetime.now():%H:%M:%S}  {text}")
