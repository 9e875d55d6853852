"""The `mailbox-ops` command: five operations on role files, each answered by one line of JSON."""

from __future__ import annotations

import argparse
import json
import os
import sys
import time
from contextlib import suppress

from . import disk, roles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeVar

    T = TypeVar("T")

BAD_ROLE, LOCKED, FAILED = 1, 2, 3
_CLAIMED_BY = "claimed_by"


class _Failure(Exception):
    """A failure of the command. Its arguments are the `errcode` and the `errmsg`."""


class _Role:
    """The role that an option names, and the operations on its file."""

    def __init__(self, args: argparse.Namespace, option: str) -> None:
        self.name, folder = _text(args, option).lower(), args.mailbox_dir or "."
        known = {name: os.path.join(folder, f"{name}.json") for name in roles.STANDARD_ROLES}
        with suppress(OSError):  # Using the folder will say what is wrong with it.
            known.update(roles.files_in(folder))
        if self.name not in known:
            raise _Failure(
                BAD_ROLE,
                f"--{option}: there is no role '{self.name}'. The roles are {', '.join(known)}. "
                f"To add one, create its file in {folder}, holding [].",
            )
        self._path, self._read = known[self.name], args.read

    def update(self, change: Callable[[roles.RoleFile], T]) -> T:
        """Change the file under its locks, and return what `change` returns."""
        try:
            return roles.update(self._path, change, read=self._read)
        except disk.Busy as error:
            raise _Failure(LOCKED, f"{error}. Nothing was changed; try again.") from None
        except disk.Unreadable as error:
            message = f"{self._path} {error}. It was left untouched; repair it or move it away."
            raise _Failure(FAILED, message) from None
        except OSError as error:
            path = error.filename or self._path
            message = f"Cannot use {path}: {error.strerror}. Nothing was changed."
            raise _Failure(FAILED, message) from None

    def finish(self, chosen: Callable[[roles.Record], bool]) -> int:
        """Mark the chosen claims as done, and return how many there were."""
        return self._end_claims(chosen, status=roles.DONE)

    def release(self, chosen: Callable[[roles.Record], bool]) -> int:
        """Make the chosen claims unread again, and return how many there were."""
        return self._end_claims(chosen, status=roles.UNREAD, processing_since=None)

    def _end_claims(self, chosen: Callable[[roles.Record], bool], **fields: object) -> int:
        def end(file: roles.RoleFile) -> int:
            in_progress = (r for r in file.records if r.get("status") == roles.IN_PROGRESS)
            claimed = list(filter(chosen, in_progress))
            for record in claimed:
                file.change(record, _CLAIMED_BY, **fields)
            return len(claimed)

        return self.update(end)


def main(
    argv: Sequence[str] | None = None, read: Callable[[bytes], roles.RoleFile] = roles.RoleFile
) -> int:
    """Runs one operation, and returns the exit status. `read` parses the bytes of a role file."""
    parser = _parser()
    parser.set_defaults(read=read)
    args = parser.parse_args(argv)
    if args.command is None:
        parser.print_help()
        return 1
    try:
        args.run(args)
    except _Failure as failure:
        code, message = failure.args
        with suppress(OSError):
            _print({"errcode": code, "errmsg": message})
        return 1
    except OSError as error:
        print(f"mailbox-ops: cannot write the result: {error.strerror}", file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description="Send and read mail between roles. Each role's mail is in DIR/{role}.json. "
        "A message is first unread, then in_progress, and then done."
    )
    commands = parser.add_subparsers(dest="command")

    def command(run: Callable[[argparse.Namespace], None], **required: str) -> Any:
        sub = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        sub.set_defaults(run=run)
        for name, help in {"mailbox_dir": "the folder of role files", **required}.items():
            sub.add_argument("--" + name.replace("_", "-"), required=True, help=help)
        return sub

    role = "manager, pm, dev, qa, or any role whose file exists"
    command(
        send_mail,
        **{"to": role, "from": "your own role"},
        type="usually task_assign, task_done or broadcast",
        subject="a few words",
        content="the text; name a document by its path",
    )
    for sub in (
        command(read_inbox, role=role),
        command(mark_done, role=role, msg_ids="ids, separated by commas"),
        command(mark_done_all, role=role),
    ):
        sub.add_argument("--worker", help="a name that keeps your claims apart from others'")
    command(reset_stale, role=role).add_argument(
        "--timeout", type=int, default=900, help="seconds until a claim is stale (default: 900)"
    )
    return parser


def send_mail(args: argparse.Namespace) -> None:
    """Add a message to a role's mail."""
    to, sender = _Role(args, "to"), _Role(args, "from")
    type, subject, content = (_text(args, option) for option in ("type", "subject", "content"))
    record = roles.new_record(_uuid4(), sender.name, to.name, type, subject, content, roles.now())
    to.update(lambda file: file.append(record))
    _succeed(msg_id=record["id"])


def read_inbox(args: argparse.Namespace) -> None:
    """Print the unread messages, and mark them in_progress."""
    role = _Role(args, "role")
    since = ""

    def claim(file: roles.RoleFile) -> list[roles.Record]:
        nonlocal since
        since = roles.now()
        owner = {_CLAIMED_BY: _claim(args, since)} if args.worker else {}
        unread = [record for record in file.records if roles.status_of(record) == roles.UNREAD]
        before = [dict(record) for record in unread]
        for record in unread:
            file.change(record, status=roles.IN_PROGRESS, processing_since=since, **owner)
        return before

    messages = role.update(claim)
    try:
        _succeed(messages=messages)
    except OSError:  # No one saw the mail, so it is still unread.
        role.release(lambda record: record.get("processing_since") == since)
        raise


def mark_done(args: argparse.Namespace) -> None:
    """Finish the given messages, if they are in_progress."""
    ids = {id.strip() for id in args.msg_ids.split(",")}
    _finish(args, lambda record: "id" in record and str(record["id"]) in ids)


def mark_done_all(args: argparse.Namespace) -> None:
    """Finish all messages that are in_progress."""
    _finish(args, lambda record: True)


def reset_stale(args: argparse.Namespace) -> None:
    """Make messages unread again that have been in_progress for too long."""

    def stale(record: roles.Record) -> bool:
        since = roles.parse_time(record.get("processing_since"))
        return since is None or time.time() - since.timestamp() >= args.timeout

    _succeed(reset=_Role(args, "role").release(stale))


def _claim(args: argparse.Namespace, since: object) -> str:
    # The mark has the time in it, so it lapses even if a script that ignores it claims next.
    return f"{_text(args, 'worker')} at {since}"


def _finish(args: argparse.Namespace, chosen: Callable[[roles.Record], bool]) -> None:
    def mine(record: roles.Record) -> bool:
        since = record.get("processing_since")
        return not args.worker or record.get(_CLAIMED_BY) == _claim(args, since)

    _succeed(marked=_Role(args, "role").finish(lambda record: chosen(record) and mine(record)))


def _text(args: argparse.Namespace, option: str) -> str:
    """Return an option's value. Bytes that the locale could not decode are tried as UTF-8."""
    value: str = getattr(args, option)
    try:
        return value.encode("utf-8", "surrogateescape").decode("utf-8")
    except UnicodeError:
        message = f"--{option} is not valid UTF-8. Nothing was changed; convert it and try again."
        raise _Failure(FAILED, message) from None


def _uuid4() -> str:
    import uuid  # Only sending pays for this import.

    return str(uuid.uuid4())


def _succeed(**result: object) -> None:
    _print({"errcode": 0, "errmsg": "success", **result})


def _print(result: dict[str, object]) -> None:
    line = json.dumps(result, ensure_ascii=False)
    try:
        line.encode(sys.stdout.encoding or "utf-8")
    except UnicodeEncodeError:  # Escaped, it is the same JSON in any encoding.
        line = json.dumps(result)
    try:
        print(line, flush=True)
    except OSError:  # Or Python would try again as it exits, with a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise
