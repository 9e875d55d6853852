"""The command `alerts`."""

from __future__ import annotations

import os
import shutil
import sys
import threading

from agentpost.alerts import addresses, channels, health, wording
from agentpost.alerts.addresses import Address
from agentpost.cli import options, output
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.client.address import is_remote, resolve
from agentpost.errors import NotFound
from agentpost.office.admin import configure
from agentpost.office.agents import directory
from agentpost.office.values import names
from agentpost.translation import language
from agentpost.worker import command

_HOW = "agentpost alerts add URL --as NAME"


def alerts(parser: Parser) -> Run:
    """Notify a person of the mail that waits for them, in a chat app, by email or by any program.

    `serve`, `run` and `up` send the alerts. An alert leaves the mail unread.

    agentpost alerts add ntfys://ntfy.example.org/TOPIC --as me
    agentpost alerts add --as me -- mail -s agentpost me@example.org
    """
    actions = parser.add_subparsers(required=True, metavar="ACTION", dest="action")
    add = actions.add_parser("add", help="send the alerts of the agent in --as to an address")
    add.add_argument(
        "target",
        nargs="+",
        metavar="URL|COMMAND",
        help="an Apprise URL, or - to read one; or after --, a program that reads the text",
    )
    add.add_argument("--language", choices=language.LANGUAGES, help="default: your locale's")
    listing = actions.add_parser("list", help="list the addresses, without their secrets")
    remove = actions.add_parser("remove", help="forget an address, which ends its links too")
    test = actions.add_parser("test", help="send a test alert now")
    for each in (remove, test):
        each.add_argument(
            "which", nargs="?", metavar="ID|URL", help="default: all of the agent in --as"
        )
    for each in (add, listing, remove, test):
        options.add_shared(each, nested=True)
    return lambda arguments: _ACTIONS[arguments.action](arguments)


def _add(arguments: Arguments) -> None:
    office = resolve(arguments.url)
    if not (options.speaker(arguments) or is_remote(office)):
        raise options.Usage(
            "This needs to know who gets the alerts.", "Add --as NAME, before any --."
        )
    url, program = _target(arguments.target)
    service = str(channels.service_of(url).service_name) if url else os.path.basename(program[0])
    desk = options.desk(arguments)
    person = desk.call(directory.whoami).name
    address = addresses.add(
        office,
        person,
        service=service,
        language=arguments.language or language.of_this_shell(),
        url=url,
        command=program,
        token=os.environ.get("AGENTPOST_TOKEN", "") if is_remote(office) else "",
    )
    text = (
        f"Alerts for {person} go to {address!r} while `agentpost serve`, `run` or `up` runs here.\n"
        f"To try it: agentpost alerts test {address.id}"
    )
    output.show(arguments.json, _described(address), text)
    if not desk.call(configure.rules).operator:
        output.warn(
            "note: there is no operator, so no one is alerted to other agents' stopped mail. "
            f"To be it: agentpost config operator {person}"
        )


def _target(words: list[str]) -> tuple[str, tuple[str, ...]]:
    """The URL, or else the command."""
    if any(word.encode(errors="replace").decode() != word for word in words):
        raise options.Usage("The address is not valid Unicode.", "Check the terminal's encoding.")
    if words == ["-"]:
        from agentpost.text import decode_standard_input

        return decode_standard_input(sys.stdin.buffer.read(2**16)).strip() or "-", ()
    # What is neither is refused as a URL, by an error that does not repeat it.
    if "://" in words[0] or (len(words) == 1 and not _is_like_a_program(words[0])):
        return " ".join(words).strip() or "-", ()
    command.check(words)
    # A sender under a service manager has another PATH.
    return "", (os.path.abspath(shutil.which(words[0]) or words[0]), *words[1:])


def _is_like_a_program(word: str) -> bool:
    return bool(shutil.which(word)) or os.path.isfile(word) or word.startswith(("/", "./", "../"))


def _list(arguments: Arguments) -> None:
    found = [_described(each) for each in _of(arguments, arguments.agent)]
    rows = [(d["id"], d["agent"], d["service"], d["language"], d["state"]) for d in found]
    table = output.table([("ID", "AGENT", "SERVICE", "LANGUAGE", "STATE"), *rows])
    output.show(arguments.json, found, table if found else f"No alerts yet: {_HOW}")


def _remove(arguments: Arguments) -> None:
    if not (arguments.which or arguments.agent):
        raise options.Usage("Which address?", "Give an ID from `agentpost alerts list`, or --as.")
    chosen = _chosen(arguments)
    for address in chosen:
        addresses.remove(address)
    text = "\n".join(f"Alerts for {each.agent} no longer go to {each!r}." for each in chosen)
    output.show(arguments.json, [_named(each) for each in chosen], text)


def _test(arguments: Arguments) -> int:
    results, lines = [], []
    for address in _chosen(arguments):
        alert, fault = wording.trial(address.agent, language.speaking(address.language).say), ""
        try:
            with health.trying(address):
                channels.deliver(address, alert, threading.Event())
            lines.append(f"{address!r} took the test alert.")
        except channels.Undelivered as error:
            health.note_failure(address, fault := error.message)
            lines.append(f"{address!r} did not get the test alert: {fault}.")
            lines += [output.quoted(error.printed)] if error.printed else []
        results.append(_named(address) | {"sent": not fault, "reason": fault})
    output.show(arguments.json, results, "\n".join(lines))
    return int(not all(each["sent"] for each in results))


def _of(arguments: Arguments, agent: str | None) -> list[Address]:
    found = addresses.listed(resolve(arguments.url))
    return [each for each in found if not agent or names.fold(each.agent) == names.fold(agent)]


def _chosen(arguments: Arguments) -> list[Address]:
    if which := arguments.which:
        found = [each for each in _of(arguments, arguments.agent) if which in (each.id, each.url)]
    else:
        found = _of(arguments, options.speaker(arguments))
    if not found:
        raise NotFound(
            "There is no such address for alerts on this machine.",
            f"`agentpost alerts list` shows them. To add one: {_HOW}",
            code="unknown_alert_address",
        )
    return found


def _named(address: Address) -> dict[str, str]:
    return {name: getattr(address, name) for name in ("id", "agent", "service", "language")}


def _described(address: Address) -> dict[str, str]:
    if trouble := health.trouble(address):
        return _named(address) | {"state": f"failing: {trouble}"}
    return _named(address) | {"state": "on" if health.has_sender(address) else "no sender runs"}


_ACTIONS: dict[str, Run] = {"add": _add, "list": _list, "remove": _remove, "test": _test}
