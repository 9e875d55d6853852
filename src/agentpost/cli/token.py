"""The command `token`."""

from __future__ import annotations

from agentpost.cli import options, output
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.office.agents import tokens


def token(parser: Parser) -> Run:
    """Create, list, revoke and enable the tokens with which agents use `agentpost serve`.

    export AGENTPOST_TOKEN=$(agentpost token create reviewer)
    """
    actions = parser.add_subparsers(required=True, metavar="ACTION", dest="action")
    create = actions.add_parser("create", help="print a new token; it is not shown again")
    create.add_argument("name", nargs="?", metavar="NAME", help="the agent that it speaks as")
    create.add_argument(
        "--operator", action="store_true", help="let it do everything, and speak as any agent"
    )
    create.add_argument("--note", default="", metavar="TEXT", help="where it is used")
    listing = actions.add_parser("list", help="list the tokens, without their secrets")
    revoke = actions.add_parser("revoke", help="end a token at once, open waits included")
    revoke.add_argument("which", metavar="ID|NAME", help="one token, or all of an agent's")
    enable = actions.add_parser("enable", help="turn on tokens that came back with a backup")
    which = enable.add_mutually_exclusive_group(required=True)
    which.add_argument("which", nargs="?", metavar="ID|NAME", help="one token, or an agent's")
    which.add_argument("--all", action="store_true", help="also any that was revoked since then")
    for each in (create, listing, revoke, enable):
        options.add_shared(each, nested=True)
    return lambda arguments: _ACTIONS[arguments.action](arguments)


def _create(arguments: Arguments) -> None:
    if arguments.name is None and not arguments.operator:
        raise options.Usage(
            "This needs to know who the token is for.", "Give an agent's NAME, or --operator."
        )
    desk = options.desk(arguments)
    if arguments.operator:
        made = desk.call(tokens.create_operator_token, arguments.name, arguments.note)
    else:
        made = desk.call(tokens.create_token, arguments.name, arguments.note)
    output.show(arguments.json, made, made.secret)


def _list(arguments: Arguments) -> None:
    found = options.desk(arguments).call(tokens.list_tokens)
    empty = "No tokens yet: agentpost token create NAME"
    output.show(arguments.json, found, _table(found) if found else empty)


def _revoke(arguments: Arguments) -> None:
    revoked = options.desk(arguments).call(tokens.revoke_token, tokens.id_of(arguments.which))
    output.show(arguments.json, revoked, _table(revoked))


def _enable(arguments: Arguments) -> None:
    which = arguments.which and tokens.id_of(arguments.which)
    enabled = options.desk(arguments).call(tokens.enable_token, which)
    output.show(arguments.json, enabled, _table(enabled) if enabled else "No such token is off.")


def _table(found: tuple[tokens.Token, ...]) -> str:
    rows = [
        (
            each.id,
            each.agent or "-",
            "operator" if each.operator else "agent",
            output.ago(each.created_at),
            output.ago(each.revoked_at) if each.revoked_at else "off" if each.off else "no",
            each.note,
        )
        for each in found
    ]
    return output.table([("ID", "AGENT", "ROLE", "CREATED", "REVOKED", "NOTE"), *rows])


_ACTIONS = {"create": _create, "list": _list, "revoke": _revoke, "enable": _enable}
