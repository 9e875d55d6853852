"""The handler that makes any program an agent: mail on standard input, the answer on its output."""

from __future__ import annotations

import codecs
import json
import os
import shutil
import signal
import sysconfig
from collections.abc import Callable, Sequence

from agentpost.errors import Invalid, NotFound
from agentpost.extensions.tails.model import EventType
from agentpost.formats import file_names
from agentpost.office.admin import configure
from agentpost.office.agents import confinement
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail import status
from agentpost.office.values import marks, validation
from agentpost.office.values.model import Claimed, Message
from agentpost.office.values.reasons import Reason
from agentpost.office.values.units import say_duration
from agentpost.text import decode
from agentpost.value import plain
from agentpost.worker import child, launch, reaper
from agentpost.worker.job import Job
from agentpost.worker.results import Result

OUTAGE = 75
"""The exit status for "try again later", which sysexits.h calls EX_TEMPFAIL."""

_REASON = 2000


def check(command: Sequence[str]) -> None:
    """Refuse a program that cannot be run, before any mail has paid for it."""
    program = command[0]
    found = shutil.which(program, path=_path())
    if os.name == "nt" and (found or os.path.isfile(program)):
        _check_for_windows(found or program, command[1:])
    if found:
        _check_script(found)
        return
    if os.path.isfile(program) and os.access(program, os.X_OK):
        hint = f"To run the file in this folder, write ./{program}"
    elif os.path.isfile(program):
        hint = f"It is not executable: chmod +x {program}, or name its interpreter first."
    elif " " in program.strip():
        hint = "No shell is used. Give each word by itself, or write: -- sh -c 'COMMAND LINE'"
    else:
        hint = "Check its spelling, and PATH."
    raise NotFound(f"There is no program {program[:200]!r} to run.", hint, code="unknown_program")


def _check_for_windows(path: str, arguments: Sequence[str]) -> None:
    if not path.lower().endswith((".exe", ".com", *launch.BATCH_FILES)):
        hint = "Name its interpreter first, as in: -- python FILE"
        raise Invalid(f"Windows cannot start {path} by itself.", hint, code="invalid_program")
    try:
        launch.for_windows([os.path.abspath(path), *arguments], None, None)
    except OSError as error:
        hint = "Put that text in a file, or name the program that the batch file starts."
        raise Invalid(f"{error.strerror}: {path}.", hint, code="invalid_program") from None


def _check_script(path: str) -> None:
    """Refuse a script with a bad #! line. A shell would excuse or explain it, but exec does not."""
    try:
        with open(path, "rb") as file:
            start = file.read(256)
    except OSError:
        return
    if os.name == "nt" or b"\0" in start:
        return
    line = os.fsdecode(start.partition(b"\n")[0])
    if not line.startswith("#!"):
        fault, hint = "does not begin with #!", "Make its first line #!/bin/sh, with no BOM."
    elif line.endswith("\r"):
        fault, hint = "has Windows line ends", "Save it with LF."
    elif not os.path.exists(interpreter := (line[2:].split() or [""])[0]):
        fault, hint = f"names an interpreter that is missing, {interpreter!r}", "Fix its #! line."
    else:
        return
    hint += " Or name its interpreter first, as in: -- python3 FILE"
    raise Invalid(f"The script {path} {fault}.", hint, code="invalid_program")


class Command:
    """Runs `command` for each message. `url` lets it use the post office in its turn."""

    def __init__(
        self, desk: Desk, url: str, command: Sequence[str], timeout: float | None = None
    ) -> None:
        self._desk, self._command, self._timeout = desk, command, timeout
        self._mark = ""
        self._env = {**os.environ, "AGENTPOST_URL": url, "PATH": _path()}
        if os.name == "nt":  # Or a program in Python takes its pipes to be in the local code page.
            self._env.setdefault("PYTHONIOENCODING", "utf-8")

    def __call__(self, mail: Claimed, job: Job) -> Result:
        """Run the program on one message."""
        rules = self._desk.call(configure.rules)
        self._mark = self._mark or self._desk.call(confinement.mark_for, "program")
        started_by = {marks.VARIABLE: marks.joined(marks.of_this_process(), self._mark)}
        try:
            with reaper.private_folder("agentpost-run-") as folder:
                ended = child.run(
                    self._command,
                    input=mail.body.encode(),
                    env=self._env | started_by | _variables(mail) | self._files(mail, folder),
                    timeout=self._timeout,
                    on_stdout=_recording(job, "text"),
                    on_stderr=_recording(job, "stderr"),
                    stop=job.stop,
                    hurry=job.interrupted,
                    keep=rules.max_body * 4 + 4,  # Output in UTF-32 takes four times the bytes.
                    whole=mail.expects_reply,
                    replies=True,
                )
        except OSError as error:  # The machine or the program is at fault, and not this message.
            where = f" ({error.filename})" if error.filename not in (None, self._command[0]) else ""
            reason = f"Cannot start {self._command[0]}: {error.strerror}{where}."
            return Result(kind="outage", text=reason)
        if ended.cut == "overflow":
            raise validation.too_large("The command's output", "max_body", rules)
        if ended.cut or ended.status:
            outage = ended.status == OUTAGE and not ended.cut
            return Result(kind="outage" if outage else "failure", why=self._reason(ended))
        if mail.expects_reply:
            text = _as_reply(decode(ended.out, "The command's output"))
        else:  # It is only kept for people, so a bad byte must not fail the work.
            text = ended.out.decode(errors="replace").rstrip("\r\n")
        return Result(kind="answer", text=text, remark=_end_of(ended.err))

    def _files(self, mail: Claimed, folder: str) -> dict[str, str]:
        attachments = os.path.join(folder, "attachments")
        fields = self._with_files(mail, attachments)
        fields["results"] = [
            self._with_files(result, os.path.join(folder, result.id)) for result in mail.results
        ]
        message = os.path.join(folder, "message.json")
        _write(message, json.dumps(fields, default=plain, ensure_ascii=False).encode())
        return {"AGENTPOST_MESSAGE_FILE": message, "AGENTPOST_ATTACHMENTS": attachments}

    def _with_files(self, mail: Message, folder: str) -> dict[str, object]:
        os.mkdir(folder, 0o700)
        saved, names = [], file_names.for_saving(each.name for each in mail.attachments)
        for attachment in mail.attachments:
            path = os.path.join(folder, names[attachment.name])
            _write(path, self._desk.call(status.attachment, mail.id, attachment.name))
            saved.append(plain(attachment) | {"path": path})
        return {**plain(mail), "attachments": saved}

    def _reason(self, ended: child.Ended) -> Reason:
        words = _end_of(ended.err) or _end_of(ended.out)
        if ended.cut == "timeout":
            return Reason("timed_out", {"time": say_duration(self._timeout or 0)}, words)
        if not ended.cut and ended.status > 0:
            return Reason("exit_status", {"n": ended.status}, words)
        how = "Stopped"
        if not ended.cut:
            how = f"Killed by signal {-ended.status} ({signal.strsignal(-ended.status)})"
        return Reason("attempt_failed", words=f"{how}: {words}" if words else f"{how}.")


def _recording(job: Job, type: EventType) -> Callable[[bytes], None]:
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    return lambda piece: job.record(type, decoder.decode(piece, final=not piece))


def _as_reply(output: str) -> str:
    """Remove the line end from a single line, so that `echo 42` answers "42".

    Others keep theirs.
    """
    line, line_end, rest = output.partition("\n")
    return line.removesuffix("\r") if line_end and not rest else output


def _end_of(printed: bytes) -> str:
    words = printed.strip().decode(errors="replace")
    return f"…{words[-_REASON:]}" if len(words) > _REASON else words


def _variables(mail: Claimed) -> dict[str, str]:
    fields = {
        "AGENT": mail.recipient,
        "CLAIM": mail.claim,
        "SERVES": mail.serves or "",
        "ID": mail.id,
        "SENDER": mail.sender,
        "RECIPIENTS": ",".join(mail.recipients),
        "KIND": mail.kind,
        "PURPOSE": mail.purpose,
        "SUBJECT": mail.subject,
        "PRIORITY": mail.priority,
        "THREAD": mail.thread,
        "REPLY_TO": mail.reply_to or "",
        "EXPECTS_REPLY": int(mail.expects_reply),
        "ATTEMPT": mail.attempt,
        "TURN": mail.turn,
        "MAX_TURNS": mail.max_turns,
    }
    # The values are in UTF-8, like the body, whatever the locale.
    return {f"AGENTPOST_{name}": os.fsdecode(str(value).encode()) for name, value in fields.items()}


def _path() -> str:
    """Return PATH with our own command's folder at its end, which a service's PATH may lack."""
    return os.pathsep.join([os.environ.get("PATH") or os.defpath, sysconfig.get_path("scripts")])


def _write(path: str, content: bytes) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
