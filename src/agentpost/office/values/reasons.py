"""Why a delivery stands as it does: a code with values, from which its English is made.

Only the code is ever compared. To add one, give it a sentence here and an entry in zh.po.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

Values = Mapping[str, str | int]

SENTENCES = {
    # How a recipient has ended it.
    "answered": "",
    "completed": "",
    "no_result": "",
    "failed": "",
    "unconfirmed": "its reader did not say whether it was done",
    "no_speaker": "all its speakers have failed or left",
    # Why it was withdrawn.
    "cancelled": "",
    "chain_cancelled": "its chain was cancelled",
    "parent_cancelled": "the request that it served was cancelled",
    "parent_failed": "the request that it served has failed",
    "prerequisite_failed": "it was to follow a request that has ended badly: {id}",
    "agent_left": "{name} has left",
    "passed_over": "the discussion has gone on without it",
    "expired": "",
    "stands_by": "it went to another recipient",
    "left_out": "another recipient took it while this copy was held",
    "took_part": "it took part in the discussion",
    "not_heard": "the discussion ended without its view",
    # Why its last attempt did not end it.
    "attempt_failed": "",
    "exit_status": "Exit status {n}",
    "timed_out": "Timed out after {time}",
    "outage": "",
    "terminal_closed": "the terminal {name} has closed",
    "lease_ran_out": "its reader's lease ran out",
    "never_confirmed": (
        "its sender was delivering it by other means, and never said whether it arrived"
    ),
    # Why it is still open.
    "turn_over": "",
    "in_discussion": "it is being discussed, for up to {n} rounds",
    "resumed": "all that it waited for has ended",
    "asked_back": "its reader has asked a question: {id}",
    "unconfirmed_answer": "the letter {id} may be its answer",
    "barred_http": "it came over HTTP, so it does not wake {name}",
    "barred_folder": "it came from a linked folder, so it does not wake {name}",
    # Why no one works on it at this moment. These are not stored: see tasks/waiting.py.
    "held": "it is held until a person releases it",
    "needs_approval": "{name} waits for a person to approve a tool call",
    "question_open": "{name} has asked a question, and waits for the answer",
    "letter_unconfirmed": "{name} has written a letter that may be the answer",
    "subtasks": "{name} waits for its subtasks",
    "speaker": "it is the turn of {name} to speak",
    "follows": "it follows a request that has no result yet",
    "delayed": "it is not due yet",
    "backing_off": "its last attempt has failed, and it will be tried again",
    "queued": "it is in line behind other mail for {name}",
    "agent_paused": "{name} is paused",
    "agent_failing": "{name} keeps failing, so its mail is kept back",
    "agent_at_limit": "{name} is at a limit of its host or model",
    "agent_capped": "{name} is at its daily cap ({rule})",
    "agent_down": "the host or model of {name} is down",
    "no_reader": "no one is listening as {name}",
    "unread_in_folder": "it lies unread in the folder of {name}",
    "person_to_answer": "it waits for {name}, who is a person",
    "barred_terminal": "it waits for the next prompt in the terminal of {name}",
    "barred_interrupted": "a person has interrupted it, and it waits in the terminal of {name}",
    "with_person": "{name} has read it, and waits for the person at its terminal",
    "kept_for_resume": "the terminal {name} has closed, and is shown this if it is resumed",
    # Why it is held.
    "agent_muted": "{name} is muted",
    "thread_muted": "its thread is muted",
    "closed": "its thread was closed by {name}",
    "closed_by_person": "its thread was closed by a person",
    "max_turns": "its thread has used its {n} turns",
    "budget": "its chain has used its budget of {n} messages",
    "chain_depth": "{n} messages in a row have each caused the next",
    "chain_messages": "one message has led to {n} others",
    "echo_messages": "one message has set off {n} forwards of forwards",
    "repeats": "{sender} has just sent {recipient} the same text {n} times",
    # What came of an approval, or why a tool call was denied without one.
    "approved": "{name} approved it",
    "refused": "{name} refused it",
    "only_read": "{name} read it, and did not answer",
    "unanswered": "no one answered within {time}",
    "turn_ended": "its turn has ended",
    "task_ended": "its task has ended",
    "unreadable": "{name} could not read it",
    "approval_lapsed": "",
    "withdrawn": "it was cancelled",
    "not_permitted": "it needs a permission that was not given",
    "given_up": "its earlier approvals got no answer",
    "too_long_to_show": "it is too long to be shown",
    "no_operator": "no operator is set who could approve it",
    # A reason that an earlier format stored as a sentence.
    "other": "",
}
"""The English of each code. An empty one leaves the saying to the state, or to an agent's words."""

GOOD_RESULTS = ("answered", "completed")
BAD_RESULTS = ("failed", "unconfirmed")
STEPPED_ASIDE = ("stands_by", "left_out", "took_part", "not_heard")
"""A copy that was cancelled only because another recipient took the mail, or gave its result."""
LAPSES = ("unanswered", "turn_ended", "task_ended", "unreadable", "approval_lapsed")
"""An approval that was cancelled because no one waits for it any more."""
WAITS_FOR_PROMPT = ("barred_terminal", "barred_interrupted")
"""Unread mail that a terminal is told of only when its person next speaks."""
INTERRUPTIONS = ("asked_back", "unconfirmed_answer")
"""An open request that needs its sender, whose `ask` therefore stops waiting."""


class Reason(NamedTuple):
    """A code, the values that its sentence names, and an agent's own `words` on the matter.

    The value `cause` is the code of a failure that lies behind it, whose values it has too.
    """

    code: str
    values: Values = MappingProxyType({})
    words: str = ""

    @property
    def sentence(self) -> str:
        """The code in English, without the agent's words."""
        own, cause = SENTENCES.get(self.code), SENTENCES.get(str(self.values.get("cause")))
        return ": ".join(part.format_map(self.values) for part in (own, cause) if part)

    @property
    def text(self) -> str:
        """The code in English, followed by the agent's words."""
        return ": ".join(part for part in (self.sentence, self.words) if part)

    @property
    def shown_values(self) -> dict[str, str | int]:
        """The values as callers get them, with the agent's words under `text`."""
        return {**self.values, "text": self.words} if self.words else dict(self.values)


NONE = Reason("")


class Hold(NamedTuple):
    """What a `rule` says when it stops a message. All holds of one `episode` are reported once."""

    rule: str
    why: Reason
    episode: str
    remedy: str
