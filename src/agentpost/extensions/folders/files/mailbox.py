"""A shared mailbox: a folder of boxes, a README and read-status.json."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime

from agentpost.errors import Error, Invalid, NotFound
from agentpost.extensions.folders.files import box_names, letters, read_status
from agentpost.extensions.folders.files.boxes import Box, make_folder
from agentpost.extensions.folders.files.portable import Missing, disk, explained
from agentpost.office.values.names import POSTMASTER, fold
from agentpost.value import Value

DEFAULT_FOLDER = "~/.shared-mailbox"


class Route(Value):
    """A box, and the agents at its two ends."""

    box: Box
    sender: str
    recipient: str


class Mailbox:
    """The boxes in one folder, and the agents that their names tell of."""

    def __init__(self, folder: str = DEFAULT_FOLDER, known: Collection[str] = ()) -> None:
        self.path = os.path.abspath(os.path.expanduser(folder))
        self.status_path = os.path.join(self.path, read_status.FILE_NAME)
        self._known = known

    def pairs(self) -> dict[str, box_names.Pair | None]:
        """Returns the sender and recipient of each box, or None where its name is unclear."""
        if not os.path.lexists(self.path):
            hint = "To create one: agentpost letters init NAME NAME"
            raise Missing(f"There is no mailbox at {self.path}.", hint)
        with explained(self.path), os.scandir(self.path) as entries:
            folders = [e.name for e in entries if e.is_dir(follow_symlinks=False)]
        return box_names.pairs(sorted(f for f in folders if not f.startswith(".")), self._known)

    def routes(self) -> list[Route]:
        """Lists the boxes whose sender and recipient are clear."""
        return [
            Route(box=Box(os.path.join(self.path, name)), sender=pair[0], recipient=pair[1])
            for name, pair in self.pairs().items()
            if pair
        ]

    def agents(self) -> list[str]:
        """Lists everyone who has a box, except postmaster, whose notices the courier writes."""
        ends = (name for route in self.routes() for name in (route.sender, route.recipient))
        names = [name for name in ends if name != POSTMASTER]
        return sorted({fold(name): name for name in reversed(names)}.values())

    def agent(self, name: str) -> str:
        """Returns an agent's name as the boxes spell it.

        A typo is refused, so that it loses no mail.
        """
        agents = {fold(agent): agent for agent in self.agents()}
        if fold(name) in agents:
            return agents[fold(name)]
        from difflib import get_close_matches

        near = get_close_matches(fold(name), agents, 1)
        hint = f'Did you mean "{agents[near[0]]}"? ' if near else ""
        hint += f"To add it: agentpost letters init {' '.join([name, *agents.values()][:8])}"
        raise NotFound(f'No agent named "{name}" in {self.path}.', hint, code="unknown_agent")

    def routes_to(self, recipient: str) -> list[Route]:
        """Lists the boxes that an agent reads."""
        wanted = fold(self.agent(recipient))
        return [route for route in self.routes() if fold(route.recipient) == wanted]

    def box(self, sender: str, recipient: str, *, and_back: bool = True) -> Box:
        """Returns the box from one agent to another. If it must be created, so is the one back."""
        boxes = {(fold(r.sender), fold(r.recipient)): r.box for r in self.routes()}
        if found := boxes.get((fold(sender), fold(recipient))):
            return found
        there, back = (sender, recipient), (recipient, sender)
        for ends in (back, there) if and_back else (there,):
            box = Box(os.path.join(self.path, box_names.box_name(*map(_fit_for_box, ends))))
            if (fold(ends[0]), fold(ends[1])) not in boxes:
                make_folder(box.path)
                box.ensure_archive()
        return box

    def create(self, agents: Sequence[str], readme: str) -> None:
        """Adds whatever these agents need to write to each other. What exists is left as it is."""
        names = list({fold(name): _fit_for_box(name) for name in agents}.values())
        if len(names) < 2:
            hint = "For example: agentpost letters init hermes chanel"
            raise Invalid("A mailbox needs two agents or more.", hint, code="too_few_agents")
        with explained(self.path):
            os.makedirs(self.path, 0o700, exist_ok=True)
            for sender, recipient in itertools.permutations(names, 2):
                box = self.box(sender, recipient)
                box.ensure_archive()
                read_status.mark(self.status_path, box.name, [])
            if not os.path.lexists(path := os.path.join(self.path, "README.md")):
                disk.write(path, readme.encode())

    def language(self, text: str) -> letters.Language:
        """Returns the language for a letter: that of the README, or else that of its text."""
        with suppress(OSError, disk.Unreadable):
            text = disk.read(os.path.join(self.path, "README.md"), 1 << 20)[0].decode(
                errors="ignore"
            )
            if "**From**" in text:
                return "en"
        return "zh" if re.search("[\u4e00-\u9fff]", text) else "en"

    def read_names(self, box: Box) -> frozenset[str]:
        """Returns the names in `box` that have been read."""
        return read_status.read(self.status_path).get(box.name, frozenset())

    def send(self, box: Box, letter: letters.Letter) -> str:
        """Writes a letter in the template, under the day's next number. Returns its name."""
        now = datetime.now()
        content = letters.encode(letters.render(letter))
        with self.sending():
            used = itertools.chain(box.names(), box.archived(), self._read_if_known(box))
            numbers = itertools.count(last_number(used, now) + 1)
            names = (letters.numbered_name(now, number, letter.subject) for number in numbers)
            return box.publish(content, names)

    def send_text(self, box: Box, text: str, subject: str) -> str:
        """Writes `text` as it is, named for the minute and the subject. Returns the name."""
        now = datetime.now()
        content = letters.encode(text)
        with self.sending():
            # Under a name that was read once, a new letter would never be seen.
            read = self._read_if_known(box)
            names = (letters.timed_name(now, copy, subject) for copy in itertools.count(1))
            return box.publish(content, (name for name in names if name not in read))

    @contextmanager
    def sending(self) -> Iterator[None]:
        """Keeps other senders out while a name is chosen and used."""
        with explained(self.path), disk.locked(os.path.join(self.path, ".send.lock")):
            yield

    def _read_if_known(self, box: Box) -> frozenset[str]:
        with suppress(Error):  # A broken status file is the reader's to report, and stops no mail.
            return self.read_names(box)
        return frozenset()


def last_number(names: Iterable[str], day: datetime) -> int:
    """Returns the highest number among the day's letters."""
    today = f"{day:%Y-%m-%d}_"
    return max((letters.number_in(name) for name in names if name.startswith(today)), default=0)


def _fit_for_box(name: str) -> str:
    fits = re.fullmatch(r'[^-./\\:?*"<>|\s][^/\\:?*"<>|]*', name) and name.isprintable()
    if not fits or len(name.encode()) > 125:
        hint = "Use up to 125 bytes of letters, digits, - and _."
        raise Invalid(f"{name!r} cannot be part of a box's name.", hint, code="invalid_name")
    return name
