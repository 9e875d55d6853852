"""The commands that keep data: export, import, backup, migrate and prune."""

from __future__ import annotations

import argparse
import contextlib
import os
import shlex
import sys
import tempfile
from collections.abc import Iterator
from typing import IO

from agentpost.cli import options, output, progress
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.client import admin, export_file, formats
from agentpost.client.address import is_remote, resolve
from agentpost.client.export_reader import ExportReader
from agentpost.errors import Invalid
from agentpost.office.admin.importing import Imported
from agentpost.office.desk.protocol import Desk
from agentpost.office.values.units import say_duration
from agentpost.store.sql import unwatched
from agentpost.value import replace

_PACKERS = {".gz": "gzip", ".bz2": "bzip2", ".xz": "xz", ".zst": "zstd"}


def export(parser: Parser) -> Run:
    """Write agents, rules, mail and history as JSON Lines, while agents go on writing.

    `agentpost import` reads it into any kind of post office. Tokens are left out.
    """
    about = "default: standard output. It replaces only an earlier export of this post office"
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help=about)

    def run(arguments: Arguments) -> None:
        desk, path = options.desk(arguments), arguments.file
        if packer := _PACKERS.get(os.path.splitext(path)[1].lower()):
            hint = f"To compress it: agentpost export | {packer} > {shlex.quote(path)}"
            raise Invalid("An export is plain text, whatever its name.", hint, code="file")
        options.stop_on_sigterm()
        if formats.is_older(url := resolve(arguments.url)):
            desk = arguments.cleanup.enter_context(formats.upgraded_copy(url, desk.location))
        with progress.shown("Exporting", " lines") as report:
            if path == "-":
                on_screen = sys.stdout is not None and sys.stdout.isatty()
                admin.export(desk, output.write_bytes, unwatched if on_screen else report)
                return
            with _file_errors("write", path), export_file.replacing(desk, path) as file:
                written = admin.export(desk, file.write, report)
        counts = _counted(written.messages, written.agents)
        shown = {"file": path, "messages": written.messages, "agents": written.agents}
        output.show(arguments.json, shown, f"Exported {counts} to {path}.")

    return run


def import_(parser: Parser) -> Run:
    """Add an export to this post office, which is created if need be.

    Either all of it is imported or nothing, and what is here already stays as it is. Other writers
    wait until the import has ended.
    """
    parser.add_argument("file", metavar="FILE", help="what export wrote; - is standard input")

    def run(arguments: Arguments) -> None:
        desk, path = options.desk(arguments), arguments.file
        if path != "-" and os.path.isdir(path):
            hint = (
                f"To add a backup: agentpost export --url {shlex.quote(path)} | agentpost import -"
            )
            raise Invalid(f"{path} is a folder, not an export.", hint, code="file")
        with (
            _file_errors("read", "standard input" if path == "-" else path),
            _rereadable(desk, path) as file,
            progress.shown("Importing", "B") as report,
        ):
            added = admin.import_(desk, file, report)
        output.show(arguments.json, added, _describe(added, desk.location))

    return run


def backup(parser: Parser) -> Run:
    """Copy the post office into a new folder, while agents go on writing.

    The copy is a post office itself. To restore it, stop the agents and put it in the original's
    place, or name it with AGENTPOST_URL.
    """
    parser.add_argument("folder", metavar="FOLDER", help="a folder that is new or empty")

    def run(arguments: Arguments) -> None:
        from agentpost.client.backup import backup

        desk, folder = (
            options.desk(arguments),
            os.path.abspath(os.path.expanduser(arguments.folder)),
        )
        options.stop_on_sigterm()
        with _file_errors("write", folder), progress.shown("Copying", "") as report:
            backup(desk, resolve(arguments.url), folder, report)
        text = f"Copied {desk.location} to {folder}."
        if is_remote(desk.location):
            text += " Tokens do not leave the server, so the copy has none."
        if formats.has_readers_in_folders(folder):
            text += "\nThe copy leaves linked folders alone, unless it is restored to this place."
        output.show(arguments.json, {"folder": folder}, text)

    return run


def migrate(parser: Parser) -> Run:
    """Upgrade the store to this release's format, and name the processes that must restart.

    Every command except backup, export and doctor upgrades an older store too, but silently. A
    store in a folder is copied first, so that you can go back. The connections to hosts are brought
    up to date as well.

    With --json it prints `location`, `from_format`, `to_format`, `dry_run`, `copy`, `connections`,
    `hosts` and `restart`. Each process in `restart` has `pid`, `is_here`, `program` and `agents`.
    """
    parser.add_argument("--dry-run", action="store_true", help="only say what would happen")

    def run(arguments: Arguments) -> None:
        from agentpost.hosts import connecting

        url, location = resolve(arguments.url), options.desk(arguments).location
        options.stop_on_sigterm()
        try:
            with progress.shown("Copying", "") as report:
                done = formats.migrate(url, location, report, dry_run=arguments.dry_run)
        except (KeyboardInterrupt, SystemExit):
            output.warn(f"Stopped. The post office is whole, in format {formats.format_of(url)}.")
            raise
        hosts = connecting.update_all(url, dry_run=arguments.dry_run)
        text = "\n".join([_describe_migration(done), *map(output.line, hosts)])
        output.show(arguments.json, replace(done, hosts=tuple(hosts)), text)

    return run


def prune(parser: Parser) -> Run:
    """Delete old threads in which all mail is finished, with their attachments and history.

    A thread with any mail that is unread, in progress, held or dead is kept whole. Usage is kept,
    and so are keys, so a repeated send is still recognised.

    agentpost prune --older-than 30d --dry-run
    """
    add = parser.add_argument
    add("--older-than", required=True, type=_age, metavar="D", help="such as 30d")
    add("--dry-run", action="store_true", help="only count what would be deleted")

    def run(arguments: Arguments) -> None:
        desk, age, dry_run = options.desk(arguments), arguments.older_than, arguments.dry_run
        with progress.shown("Pruning") as report:
            gone = admin.prune(desk, age, report, dry_run=dry_run)
        text = (
            f"{'Would delete' if dry_run else 'Deleted'} {output.count(gone.messages, 'message')} "
            f"in {output.count(gone.threads, 'thread')}, finished over {say_duration(age)} ago."
        )
        shown = {"messages": gone.messages, "threads": gone.threads, "dry_run": dry_run}
        output.show(arguments.json, shown, text)

    return run


def _age(text: str) -> float:
    """Read as usual, `30` and `6m` would delete nearly all for one who meant days or months."""
    age = options.duration(text)
    if age and not text.strip().lower().endswith(("s", "h", "d", "w")):
        raise argparse.ArgumentTypeError(
            f"{text[:40]!r} could be misread, and pruning cannot be undone. "
            "Give seconds, hours, days or weeks, as in 90s, 12h, 30d or 26w"
        )
    return age


def _counted(messages: int, names: int) -> str:
    return f"{output.count(messages, 'message')} and {output.count(names, 'agent')}"


def _describe_migration(done: formats.Migration) -> str:
    if done.from_format == done.to_format:
        return f"{done.location} has format {done.to_format}, and needs no upgrade."
    verb, must = ("Would upgrade", "would have to") if done.dry_run else ("Upgraded", "must")
    lines = [f"{verb} {done.location} from format {done.from_format} to {done.to_format}."]
    if done.copy:
        lines.append(f"A copy in format {done.from_format} is in {done.copy}.")
    elif "://" in done.location:
        advice = " To make one: agentpost backup" if done.dry_run else ""
        lines.append(f"PostgreSQL keeps no copy.{advice}")
    elif done.dry_run:
        lines.append("A copy of it would be kept in its folder.")
    else:
        lines.append("Another process was first. Its copy is in that folder.")
    if done.restart:
        lines.append(f"These processes {must} restart, since they use format {done.from_format}:")
    for each in done.restart:
        what = each.program if each.is_here else "on another machine, or in a container"
        if each.agents:
            what = f"{what} (waiting as {', '.join(each.agents)})"
        lines.append(f"  {each.pid}  {output.line(what.strip())}")
    if done.connections:
        lines.append(
            f"Other agentpost processes have {output.count(done.connections, 'connection')} to the "
            f"database (see pg_stat_activity), and {must} restart."
        )
    elif not done.restart:
        lines.append("No running process was found to use it.")
    return "\n".join(lines)


def _describe(added: Imported, location: str) -> str:
    lines = [f"Added {_counted(added.messages, added.agents)} to {location}."]
    if added.known:
        lines.append(f"It had {output.count(added.known, 'message')} of the export already.")
    if added.pruned:
        lines.append(
            f"It has pruned {output.count(added.pruned, 'message')} of the export, which stay out. "
            "To read them, import into a new post office, with: --url FOLDER"
        )
    if added.rules_left_out:
        rules = ", ".join(added.rules_left_out)
        lines.append(f"It keeps its own rules for: {rules}. To change them: agentpost config")
    lines += [
        f"{folder} was linked. To carry its mail here, stop using the old post office, and run: "
        f"agentpost link {shlex.quote(folder)}"
        for folder in added.folders
    ]
    return "\n".join(lines)


@contextlib.contextmanager
def _file_errors(verb: str, path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fault = f"Cannot {verb} {path}: {error.strerror or error}."
        raise Invalid(fault, "Check the path, its permissions and the disk.", code="file") from None


@contextlib.contextmanager
def _rereadable(desk: Desk, path: str) -> Iterator[IO[bytes]]:
    """A pipe is read to its end first, so that a slow one cannot hold up the other writers."""
    with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
        if file.seekable() and not file.isatty():
            yield file
            return
        with tempfile.TemporaryFile() as copy:
            ExportReader(desk).copy(file, copy)
            copy.seek(0)
            yield copy
