"""The commands `connect` and `disconnect`."""

from __future__ import annotations

import contextlib
import json
import os
import shlex
from argparse import ArgumentTypeError, BooleanOptionalAction, _ArgumentGroup
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from agentpost.cli import changed_files, options, output, roles
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.client import address, hidden_url
from agentpost.errors import Invalid, NotFound, excerpt
from agentpost.office.admin import configure
from agentpost.office.agents import directory
from agentpost.office.desk.protocol import Desk
from agentpost.office.values import names
from agentpost.office.values.units import say_duration

if TYPE_CHECKING:
    from agentpost.hosts.connection import Connection


def connect(parser: Parser) -> Run:
    """Give a host the mail tools and the skill, and let mail wake it.

    With no name, every terminal of that host that you open afterwards has an address of its own,
    in its folder's post office. With --as, one agent lives in the host, and `run` wakes it.
    For a HOST that agentpost does not know, the MCP settings to paste are printed.
    It can be repeated, and keeps the choices that are not given again.

    agentpost connect claude
    agentpost connect claude --as reviewer
    agentpost connect codex --as dev --may-edit --may-run "make test" --may-run "git commit"
    agentpost connect openclaw --as planner --profile main --dry-run
    agentpost connect acp --as helper -- goose acp
    """
    from agentpost.hosts.catalogue import HOSTS, canonical

    add = parser.add_argument
    add("host", metavar="HOST", type=canonical, help=f"{', '.join(HOSTS)}, or any other")
    add("command", nargs="*", metavar="COMMAND", help="after --: what starts an ACP agent")
    add("--profile", metavar="ID", help="which of the host's own agents or profiles is meant")
    add("--folder", type=Path, default=Path(), help="where it is woken (default: here)")
    add("--about", metavar="TEXT", help="what the agent is for; others see it")
    add_senders(parser)
    add("--mail-tools-only", action=BooleanOptionalAction, help="a woken turn gets no other tool")
    add("--approvals", action=BooleanOptionalAction, help="ask the operator about other tool calls")
    about = "how long an approval waits for its answer (default: 10m)"
    add("--approval-timeout", type=_approval_timeout, metavar="D", help=about)
    add("--dry-run", action="store_true", help="say what would change, and change nothing")
    roles.add_options(parser)

    def run(arguments: Arguments) -> None:
        from agentpost.hosts import connecting, connection
        from agentpost.hosts.role import Role

        if arguments.host in HOSTS and _is_for_terminals(arguments):
            from agentpost.cli import terminals

            return terminals.connect(arguments)
        url, agent = address.resolve(arguments.url), _agent(arguments)
        if arguments.host not in HOSTS:
            if roles.chosen(arguments, Role()) != Role():
                hint = "agentpost cannot wake it, so leave out the options of a role."
                raise options.Usage(f"There is no host {excerpt(arguments.host)}.", hint)
            if arguments.command:
                hint = f"If it speaks ACP: agentpost connect acp --as {agent} -- COMMAND"
                raise options.Usage(f"There is no host {excerpt(arguments.host)}.", hint)
            return _print_settings(arguments, url, agent)
        old = connection.load(connection.state_of(url, agent))
        kept = old if old and old.host == arguments.host else None
        profile = arguments.profile or (kept.profile if kept else "")
        start = arguments.command or (kept.command if kept else ())
        folder = arguments.folder.expanduser()
        new = connecting.describe(
            arguments.host, url, agent, folder=folder, profile=profile, command=start
        )
        if kept:
            new = replace(new, agent=kept.agent, senders=kept.senders)
            new = replace(new, mail_tools_only=kept.mail_tools_only, approvals=kept.approvals)
            new = replace(new, approval_timeout=kept.approval_timeout)
        if arguments.senders is not None:
            new = replace(new, senders=tuple(arguments.senders))
        if arguments.mail_tools_only is not None:
            new = replace(new, mail_tools_only=arguments.mail_tools_only)
        if arguments.approvals is not None:
            new = replace(new, approvals=arguments.approvals)
        if arguments.approval_timeout is not None:
            new = replace(new, approval_timeout=arguments.approval_timeout)
        new = replace(new, role=roles.chosen(arguments, kept.role if kept else new.role))
        desk = options.desk(arguments).speaking_as(None)
        if kept and kept.token and arguments.dry_run:
            new = replace(new, token=kept.token)
        if address.is_remote(url) and not arguments.dry_run:
            connecting.connect(new, desk, dry_run=True)  # What is refused makes no token.
            new = replace(new, token=_own_token(desk, new.agent, kept.token if kept else ""))
        changes = connecting.connect(new, desk, about=arguments.about, dry_run=arguments.dry_run)
        command = f"agentpost run --as {new.agent}{_where(url, desk.location)}"
        verb = "would be" if arguments.dry_run else "is"
        lines = [f"{new.agent} {verb} connected to {connecting.place_of(new)}.", ""]
        lines += [
            *changed_files.lines(changes, arguments.dry_run),
            "",
            *_powers(connecting.as_connected(new), desk),
            "",
        ]
        lines += ["Mail wakes it only while this runs:", f"  {command}"]
        value = changed_files.as_json(new, changes, arguments) | {"run": command}
        return output.show(arguments.json, value, "\n".join(lines))

    return run


def disconnect(parser: Parser) -> Run:
    """Undo connect: take the tools, hooks and skill out of the host. The agent's mail stays.

    With a HOST and no name, its terminals get no more addresses. Named agents stay connected.

    agentpost disconnect claude
    agentpost disconnect --as reviewer
    """
    from agentpost.hosts.catalogue import canonical

    parser.add_argument("host", nargs="?", type=canonical, metavar="HOST", help="the host")
    parser.add_argument("--profile", metavar="ID", help="with no name: the host's own profile")
    parser.add_argument("--dry-run", action="store_true", help="only say what would change")

    def run(arguments: Arguments) -> None:
        from agentpost.hosts import connecting

        if arguments.host and _is_for_terminals(arguments):
            from agentpost.cli import terminals

            return terminals.disconnect(arguments)
        url, agent = address.resolve(arguments.url), _agent(arguments)
        old, changes = connecting.disconnect(url, agent, dry_run=True)
        place = connecting.place_of(old)
        if arguments.host not in (None, old.host):
            raise Invalid(f"{old.agent} is connected to {place}.", f"Leave out {arguments.host}.")
        if not arguments.dry_run:
            old, changes = connecting.disconnect(url, agent)
        verb = "would be" if arguments.dry_run else "is"
        lines = [f"{old.agent} {verb} disconnected from {place}. Its mail stays.", ""]
        lines += changed_files.lines(changes, arguments.dry_run, removes=True)
        return output.show(
            arguments.json, changed_files.as_json(old, changes, arguments), "\n".join(lines)
        )

    return run


def add_senders(group: Parser | _ArgumentGroup) -> None:
    """--from, which `run` takes too."""
    about = "who may wake it from outside, or may wake a terminal: names, @groups or '*'"
    group.add_argument(
        "--from", dest="senders", type=_senders, action="extend", metavar="NAMES", help=about
    )


def _senders(text: str) -> list[str]:
    parts = names.split(text)
    try:
        for part in parts:
            if part != "*":
                names.checked(part.removeprefix("@"))
    except Invalid as error:
        raise ArgumentTypeError(error.message.rstrip(".")) from None
    return parts


def _is_for_terminals(arguments: Arguments) -> bool:
    """Return whether no agent is named: by --as, by AGENTPOST_AGENT, or by an agent's own token.

    A person who keeps their own name in that variable does not mean to hand it to a model.
    """
    from agentpost.office.mail import in_person

    if arguments.agent:
        return False
    if name := options.speaker(arguments):
        with contextlib.suppress(NotFound):
            return options.desk(arguments).call(directory.whoami).person
        return names.fold(name) == "me"
    url = arguments.url or os.environ.get("AGENTPOST_URL", "")
    return not address.is_remote(url) or options.desk(arguments).call(in_person.viewer).operator


def _agent(arguments: Arguments) -> str:
    if name := options.speaker(arguments):
        return directory.joinable(name)
    if address.is_remote(address.resolve(arguments.url)):
        return options.desk(arguments).call(directory.whoami).name
    raise options.Usage("This needs the agent's name.", "Add --as NAME.")


def _where(url: str, shown: str) -> str:
    return "" if url == address.resolve(address.DEFAULT) else f" --url {shlex.quote(shown)}"


def _approval_timeout(text: str) -> float:
    from agentpost.hosts.connection import checked_approval_timeout

    try:
        return checked_approval_timeout(options.duration(text))
    except Invalid as error:
        raise ArgumentTypeError(error.message.rstrip(".")) from None


def _powers(connection: Connection, desk: Desk) -> list[str]:
    from agentpost.hosts.catalogue import host_of

    host = host_of(connection)
    senders = ", ".join("anyone" if name == "*" else name for name in connection.senders)
    powers = host.least_powers if connection.mail_tools_only else host.powers
    can_limit = host.least_powers and not connection.mail_tools_only
    rights = "" if connection.mail_tools_only else connection.role.rights_in_words()
    lines = [
        f"Whoever can wake it can make it use {powers}.",
        f"In place of those settings' rules, it {rights}." if rights else "",
        "" if connection.mail_tools_only or rights else host.unable,
        _approvals(connection, desk) if host.can_ask and not connection.mail_tools_only else "",
        "To allow it the mail tools only, add --mail-tools-only." if can_limit else "",
        "Any local agent can wake it. Over HTTP or from a linked folder: "
        + (f"{senders}." if senders else "no one, unless named in --from."),
        *host.advice(),
    ]
    return [line for line in lines if line]


def _approvals(connection: Connection, desk: Desk) -> str:
    if not connection.approvals:
        return "To be asked about any other call, add --approvals."
    wait = say_duration(connection.approval_timeout)
    with contextlib.suppress(NotFound):  # A dry run makes no post office.
        if operator := desk.call(configure.rules).operator:
            return f"{operator} is asked about any other call. No answer in {wait} means no."
    return (
        "There is no operator to ask, so every call that needs approval will be denied. "
        "To name one: agentpost config operator NAME"
    )


def _own_token(desk: Desk, agent: str, kept: str = "") -> str:
    """The token to give a host: ours, unless that is an operator's. One that was `kept` may do."""
    from agentpost.office.agents import tokens
    from agentpost.office.mail import in_person

    if not desk.call(in_person.viewer).operator:
        return os.environ["AGENTPOST_TOKEN"]
    name = desk.call(directory.join, agent, served=True).name
    for each in desk.call(tokens.list_tokens):
        is_its_own = each.agent == name and not (each.operator or each.revoked_at or each.off)
        if is_its_own and each.id == tokens.id_of(kept):
            return kept
    return desk.call(tokens.create_token, name, "made by agentpost connect").secret


def _print_settings(arguments: Arguments, url: str, agent: str) -> None:
    from agentpost.hosts.catalogue import HOSTS
    from agentpost.hosts.host import SKILL, mcp_server

    token = "<its token>" if address.is_remote(url) else ""
    if not arguments.dry_run:
        desk = options.desk(arguments).speaking_as(None)
        desk.call(directory.join, agent, arguments.about, served=True)
        token = token and _own_token(desk, agent)
    value = {"mcpServers": {"agentpost": mcp_server(hidden_url.hide(url), agent, token)}}
    if not arguments.json:
        output.warn(
            f'agentpost cannot set up or wake "{arguments.host}" by itself. '
            f"{names.suggest(arguments.host, HOSTS)}\n"
            f"Paste this into its MCP settings. The skill is {SKILL}"
        )
    output.show(arguments.json, value, json.dumps(value, indent=2, ensure_ascii=False))
