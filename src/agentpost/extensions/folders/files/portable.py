"""The modules that agentpost shares with the mailbox-ops skill.

They live in the skill's folder, which must work alone in a sandbox. Its name has a hyphen, which
an `import` statement cannot spell.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING

from agentpost.errors import Invalid, NotFound, Unavailable
from agentpost.text import decode

__all__ = ["Missing", "disk", "explained", "role_file", "roles", "saved", "text_of"]

if TYPE_CHECKING:
    from rolefiles import disk, roles, saved
else:
    disk, roles, saved = (
        import_module(f"agentpost.skills.mailbox-ops.scripts.rolefiles.{name}")
        for name in ("disk", "roles", "saved")
    )


class Missing(NotFound, FileNotFoundError):
    """A box or letter does not exist. Programs that catch the built-in error catch this too."""

    code = "no_such_file"


def text_of(raw: bytes) -> str:
    """Decodes a file that someone has saved, and gives it LF line ends."""
    try:
        text = decode(raw, "It")
    except Invalid as error:
        raise disk.Unreadable(error.message.removeprefix("It ").removesuffix(".")) from None
    # Ctrl-Z is what old Windows tools leave at the end.
    return text.replace("\r\n", "\n").removesuffix("\x1a")


def role_file(raw: bytes) -> roles.RoleFile:
    """Parses a role file in any encoding. The skill's script, run alone, reads only Unicode."""
    return roles.RoleFile(text_of(raw).encode())


@contextmanager
def explained(path: str) -> Iterator[None]:
    """Turns what goes wrong with the file at `path` into agentpost's errors."""
    try:
        yield
    except Missing:
        raise
    except disk.Unreadable as error:
        hint = "It was left untouched. Repair it or move it away."
        raise Invalid(f"{path} {error}.", hint, code="unreadable_file") from None
    except disk.Busy as error:
        raise Unavailable(f"{error}.", "Try again.", code="file_busy") from None
    except FileNotFoundError:
        raise Missing(f"{path} does not exist.") from None
    except OSError as error:
        message = f"Cannot use {error.filename or path}: {error.strerror}."
        raise Unavailable(message, code="file_error") from None
