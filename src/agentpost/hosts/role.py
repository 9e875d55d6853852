"""What the owner has chosen for one agent: its model, its instructions, its rights, its limits."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agentpost.errors import Invalid, excerpt
from agentpost.text import decode

ANY_COMMAND = "*"
LONGEST_INSTRUCTIONS = 32_000
#: The keys that need something of the host. Every host can be given the others.
HOST_KEYS = ("model", "may_edit", "may_run", "env")

_WORD = re.compile(r"[\w./@%+=:,-]+")


@dataclass(frozen=True)
class Role:
    """What is None or empty leaves the host's own settings in force, or the options of `run`."""

    model: str = ""
    instructions: str = ""
    #: Whether its edit tools may change the files in its folder. If not, they may change none.
    may_edit: bool | None = None
    #: The first words of the commands that it may run, or `ANY_COMMAND`. `()` allows none.
    may_run: tuple[str, ...] | None = None
    env: dict[str, str] = field(default_factory=dict)
    #: Seconds for a whole turn.
    timeout: float | None = None
    workers: int | None = None

    def host_keys(self) -> list[str]:
        """Those of `HOST_KEYS` that are given."""
        return [key for key in HOST_KEYS if getattr(self, key) not in (None, "", {})]

    def limits_rights(self) -> bool:
        """Whether its rights are other than those that the host's settings give."""
        return self.may_edit is not None or self.may_run is not None

    def rights_in_words(self) -> str:
        """For the owner and for the model. Empty if the host's settings decide."""
        edit = {True: "may edit the files in its folder", False: "may not edit files", None: ""}
        parts = [edit[self.may_edit]]
        if self.may_run and ANY_COMMAND in self.may_run:
            parts.append("may run any command")
        elif self.may_run:
            parts.append(f"may run {', '.join(f'`{each}`' for each in self.may_run)}")
        elif self.may_run is not None:
            parts.append("may run no command that changes anything")
        return ", and ".join(filter(None, parts))

    def rights_for_model(self) -> str:
        """Say in sentences what the model may do, and how. Empty if the host's settings decide."""
        if not (rights := self.rights_in_words()):
            return ""
        text = f"Your owner has decided that this agent {rights}."
        if self.may_run and ANY_COMMAND not in self.may_run:
            text += " Give those commands plainly: no substitution, redirection or cd."
        return text


def checked_model(name: str) -> str:
    """A model's name, as its host spells it."""
    if len(name) > 200 or not re.fullmatch(r"(?!-)\S*", name) or not name.isprintable():
        hint = 'Give it as the host spells it, such as "sonnet".'
        raise Invalid(f"{excerpt(name)} cannot be the name of a model.", hint)
    return name


def checked_instructions(text: str) -> str:
    """Instructions of a length that every session can be given."""
    if len(text) > LONGEST_INSTRUCTIONS:
        raise _too_long()
    if "\0" in text:
        raise Invalid("The instructions hold a NUL character.", "Give plain text.")
    return text.strip()


def read_instructions(file: Path) -> str:
    """The instructions in a file, as it is now."""
    try:
        if not file.is_file():
            raise Invalid(f"There is no file {file}.", "Write it first.")
        if file.stat().st_size > 4 * LONGEST_INSTRUCTIONS + 4:  # In any encoding.
            raise _too_long()
        content = file.read_bytes()
    except OSError as error:
        raise Invalid(f"Cannot read {file}: {error.strerror}.") from None
    return checked_instructions(decode(content, str(file)))


def _too_long() -> Invalid:
    return Invalid(
        f"The instructions are longer than {LONGEST_INSTRUCTIONS:,} characters.",
        "Keep the details in a file that the agent can read, and name that file in them.",
        code="too_large",
    )


def checked_commands(commands: Sequence[str]) -> tuple[str, ...]:
    """The entries of `may_run`: plain words, so that every host reads them alike."""
    for command in commands:
        words = command.split()
        is_plain = words and all(map(_WORD.fullmatch, words)) and "=" not in words[0]
        if command != ANY_COMMAND and not is_plain:
            raise Invalid(
                f"{excerpt(command)} is not the first words of a command.",
                'Give each command by itself, with no quotes, patterns or operators, as in "git '
                f'commit". Any arguments may follow those words. "{ANY_COMMAND}" allows all.',
            )
    return tuple(dict.fromkeys(" ".join(command.split()) for command in commands))


def checked_env(env: Mapping[str, str]) -> dict[str, str]:
    """Variables for the host and its commands."""
    for name, value in env.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or "\0" in value:
            hint = "A name has letters, digits and _, and a value is text."
            raise Invalid(f"{excerpt(name)} cannot be set as a variable.", hint)
        if name.upper().removeprefix("XDG_").startswith("AGENTPOST_"):
            raise Invalid(f"{name} says who the agent is, so agentpost sets it.", "Leave it out.")
    return dict(env)
