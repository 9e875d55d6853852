"""What a page or an action is given, and what it gives back."""

from __future__ import annotations

import contextlib
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from agentpost.client import address
from agentpost.errors import Error, Invalid
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail.in_person import Viewer
from agentpost.office.values.model import File
from agentpost.translation.language import Language
from agentpost.value import Value

PAGE = 50
"""How many rows one page of a long list has."""


class WrongField(Invalid):
    """A form is refused, in words that are in the person's language already."""

    def __init__(self, field: str, message: str, code: str = "invalid") -> None:
        super().__init__(message, code=code, values={"field": field})


class Parameters(dict[str, str]):
    """The parameters of a request. One that is missing is empty."""

    def __missing__(self, name: str) -> str:
        return ""

    def number(self, name: str) -> int | None:
        """Return a parameter that is a whole number, if it is given."""
        text = self[name]
        if text and not (text.isdecimal() and len(text) < 10):
            raise Invalid(
                f"The {name} cannot be {text[:40]!r}.",
                "Give a whole number.",
                values={"parameter": name},
            )
        return int(text) if text else None


@dataclass(frozen=True)
class Visit:
    """One HTTP request of someone who is signed in, with its query or its form in `given`."""

    desk: Desk
    viewer: Viewer
    given: Parameters
    language: Language
    files: tuple[File, ...] = ()

    @property
    def own_desk(self) -> Desk:
        """The desk at which the viewer speaks under their own name."""
        return self.desk.speaking_as(self.viewer.agent)

    @property
    def url_option(self) -> str:
        """What a command needs in order to reach this post office, if the viewer may know it."""
        location = self.desk.location
        if not self.viewer.operator or location == address.resolve(address.DEFAULT):
            return ""
        return f" --url {shlex.quote(location)}"

    @contextlib.contextmanager
    def about(self, field: str) -> Iterator[None]:
        """Have an error that is raised in here shown beside this field of the form."""
        try:
            yield
        except Error as error:
            error.values = {"field": field, **error.values}
            raise


class Offer(Value):
    """A button for the next step, which posts these `fields` to `action`."""

    label: str
    action: str
    fields: dict[str, str]


class Done(Value):
    """The result of an action: what the page is to `say`, where to `go`, and what to `offer`."""

    say: str
    go: str | None = None
    offer: Offer | None = None


class Unconfirmed(Value):
    """Nothing was done yet. The page will `ask` this, with a button that is labelled `yes`.

    If the person presses that, the form comes again with the field `confirmed`.
    """

    ask: str
    yes: str = ""


Shown = tuple[str, dict[str, object]]
"""The name of a template, and its values."""

Page = Callable[[Visit], Shown]
Action = Callable[[Visit], Done | Unconfirmed]
