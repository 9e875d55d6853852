"""The commands with which a person allows or denies a woken turn's tool call."""

from __future__ import annotations

from agentpost.cli import options, output
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.client import drafts
from agentpost.office.approvals import approvals as operations
from agentpost.office.values.model import Approval


def approvals(parser: Parser) -> Run:
    """List the tool calls that wait for approval, each with its whole command or edit.

    Invisible characters are spelt out, as in ⟨U+202E⟩.
    """

    def run(arguments: Arguments) -> None:
        found = options.desk(arguments).call(operations.approvals)
        text = "\n\n".join(map(_waiting, found)) or "No tool call waits for approval."
        output.show(arguments.json, found, text)

    return run


def approve(parser: Parser) -> Run:
    """Let a waiting turn make its tool call, once. Read it first: agentpost approvals"""
    parser.add_argument("id", metavar="ID", help="the approval")

    def run(arguments: Arguments) -> None:
        given = options.desk(arguments).call(operations.approve, arguments.id, drafts.BY_MODEL)
        output.confirm(
            arguments.json, given, f"Approved: {given.agent} may use {given.tool}, once."
        )

    return run


def refuse(parser: Parser) -> Run:
    """Deny a waiting turn its tool call. The turn goes on without it.

    agentpost refuse 7hq2m4xkd9ta "Write under build/ instead."
    """
    parser.add_argument("id", metavar="ID", help="the approval")
    parser.add_argument("reason", nargs="?", default="", metavar="WHY", help="told to the model")

    def run(arguments: Arguments) -> None:
        denied = options.desk(arguments).call(operations.refuse, arguments.id, arguments.reason)
        output.confirm(arguments.json, denied, f"Refused: {denied.agent} goes on without it.")

    return run


def _waiting(approval: Approval) -> str:
    head = f"{approval.id}  {approval.agent} asks to use {approval.tool}, for {approval.request}"
    return (
        f"{output.wrapped(head, '', '  ')}\n{output.quoted(approval.action)}\n"
        f"It lapses {output.ago(approval.deadline)}. To allow it: agentpost approve {approval.id}\n"
        f"To deny it: agentpost refuse {approval.id} [WHY]"
    )
