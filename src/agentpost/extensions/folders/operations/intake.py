"""Enters mail that was found in a folder into the post office, together with its file's row."""

from __future__ import annotations

import time
from typing import Literal

from agentpost.errors import Error, Invalid, NotFound, Refused
from agentpost.extensions.folders import wording
from agentpost.extensions.folders.model import MAY_ANSWER, OPEN, Found, LinkRow, Step, SyncedFile
from agentpost.extensions.folders.operations import edits, links, posting, requests, synced_files
from agentpost.extensions.folders.operations.matching import Matcher, Place
from agentpost.office.engine import deliveries, idempotency
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import allowlist
from agentpost.office.values import ids, silence, validation
from agentpost.office.values.model import Draft, Kind
from agentpost.office.values.names import POSTMASTER, fold
from agentpost.value import replace

Result = Literal["posted", "recorded", "imported", "known"]

_KINDS: dict[str, Kind] = {
    "query": "query",
    "delegate": "delegate",
    "unknown": "collaborate",
    "other": "collaborate",
}
_LONGEST_SUBJECT = 1000


@operation("synced", access="local")
def take_in(tx: Transaction, link: LinkRow, batch: list[Found]) -> list[Result | Error]:
    """Enters a batch, and returns what became of each. Refused mail gets no row, so it is retried.

    A store across a network takes only the first, since what each reads depends on those before it.
    """
    results: list[Result | Error] = []
    for found in batch[:1] if tx.is_distant else batch:
        try:
            results.append(_known(tx, link, found) or _Intake(tx, link, found).take())
        except (Invalid, NotFound, Refused) as refusal:  # Each comes before its mail is written.
            results.append(refusal)
    return results


def _known(tx: Transaction, link: LinkRow, found: Found) -> Result | None:
    """Notes a file that makes no message: one that is back, renamed or copied, or that we wrote."""
    before = synced_files.find(tx, link.id, found.box, found.name)
    if before and _is_same(before, found) and not (before.ours and found.reuses_name):
        if edits.may_be_said_again(tx, before, found):
            return None
        _seen_again(tx, link, before, found)
    elif before:
        return None
    elif moved := synced_files.find(tx, link.id, found.box, found.renamed_from):
        synced_files.vacate(tx, moved)
        _remember(tx, found, moved.sender, moved.message)
        # Under its new name it is not listed as read.
        unread = moved.step == "read" and found.progress == "unread"
        _seen_again(tx, link, moved, replace(found, progress="read") if unread else found)
    elif (copied := synced_files.find(tx, link.id, found.box, found.copy_of)) and _is_same(
        copied, found
    ):
        _seen_again(tx, link, copied._replace(step="settled"), found)
    elif fold(found.sender) == POSTMASTER and _is_history(link, found):
        # A notice from an earlier link. It is no agent's mail, so its row names no message.
        synced_files.move(tx, _row(link, found, 0, POSTMASTER, found.recipient), "settled")
    else:
        return None
    return "known"


def _is_same(file: SyncedFile, found: Found) -> bool:
    """Whether the file is unchanged.

    One of ours always is, since a reader's edit is not new mail.
    """
    untouched = not file.modified and 0 < found.modified <= file.since
    return file.digest in (found.digest, found.former_digest) or bool(file.ours) or untouched


def _seen_again(tx: Transaction, link: LinkRow, file: SyncedFile, found: Found) -> None:
    file = file._replace(name=found.name, digest=found.digest)
    if not file.ours:
        file = file._replace(modified=found.modified, topic=wording.topic(found.subject))
    reader = tx.find_agent(file.agent)
    reads_here = reader and reader.folder == link.path
    if not reads_here and file.step == "settled" and found.progress == "unread":
        file = file._replace(step="to_mark")
    tx.session.put("folders.save_file", file)
    if reads_here and file.step in (*OPEN, "put_away"):
        synced_files.follow(tx, [(file, found.progress)])


class _Intake:
    """One letter or record that says something new."""

    def __init__(self, tx: Transaction, link: LinkRow, found: Found) -> None:
        if not found.sender:
            raise Invalid("It does not say who sent it.", 'Give it a "from".', code="invalid_name")
        self._tx, self._link, self._found, self._draft = tx, link, found, _draft(found)
        validation.draft(self._draft, tx.rules)
        self._to = tx.agent(found.recipient)
        self._sender = links.register(tx, link.path, found.sender)
        if found.odd_status and self._to.folder != link.path:
            raise Invalid(
                f"Its status {found.odd_status} does not say whether it has been read.",
                'Set it to "unread" to have it delivered, or to "done".',
                code="unknown_status",
            )
        self._matcher = Matcher(tx, link.id, found, self._sender.name, self._to.name)

    def take(self) -> Result:
        tx, found = self._tx, self._found
        before = synced_files.find(tx, self._link.id, found.box, found.name)
        if not before and (used := idempotency.find(tx, self._sender.name, _key(found))):
            # A copy of an earlier version, or mail that another link to the folder has taken.
            _seen_again(tx, self._link, self._row(used.message), found)
            return "known"
        if not before and found.conflicts:
            before = synced_files.find(tx, self._link.id, found.box, found.copy_of)
        if not before:
            return self._add(self._matcher.place)
        if (earlier := tx.find_message(before.message)) is None:  # It has been pruned.
            return self._add(self._matcher.place if found.reuses_name else Place())
        if before.name == found.name and _is_same(before, found) and not before.ours:
            return self._repeat(before)
        if before.name == found.name and edits.is_new_letter(
            tx, before, earlier, found, self._draft, self._matcher
        ):
            return self._overwrite(before, earlier)
        return self._correct(before, earlier)

    def _add(self, place: Place) -> Result:
        result, message, step = self._store(self._draft, place)
        is_request = self._draft.kind in ("query", "delegate") and not place.answers
        is_in_folder = step == "unread" or (step == "history" and self._found.progress == "read")
        self._save(self._row(message)._replace(owed=int(is_request and is_in_folder)), step)
        self._settle_debts(place)
        return result

    def _repeat(self, before: SyncedFile) -> Result:
        """Handles an answer that was saved again unchanged, perhaps for a later request."""
        last = before.correction or before.message
        if later := tuple(each for each in self._matcher.place.candidates if each.id > last):
            self._found = replace(self._found, progress="unread")  # Only its name has been read.
            return self._add(Place(thread=later[0].message.thread, may_answer=later))
        _seen_again(self._tx, self._link, before, self._found)
        return "known"

    def _overwrite(self, before: SyncedFile, earlier: MessageRow) -> Result:
        """Handles a new letter under a used name.

        With the same subject, it continues the thread.
        """
        tx, found, place = self._tx, self._found, self._matcher.place
        same = not (found.reuses_name or edits.is_retitled(before, earlier, found))
        is_placed = place.candidates or place.follows or self._matcher.names.thread
        if same and not is_placed and requests.is_active(tx, earlier):
            place = place._replace(thread=earlier.thread)
        result = self._add(place)
        synced_files.retire(tx, before, archived=found.reuses_name)
        return result

    def _correct(self, before: SyncedFile, earlier: MessageRow) -> Result:
        """Handles a letter that has been edited, by posting a correction."""
        tx, found, draft = self._tx, self._found, self._draft
        latest = tx.find_message(before.correction or earlier.id) or earlier
        in_place = before.name == found.name
        if draft.body == latest.body and not edits.is_retitled(before, earlier, found):
            _seen_again(tx, self._link, before if in_place else self._row(earlier.id), found)
            return "known"
        request = self._matcher.names.request(earlier.reply_to) if earlier.reply_to else None
        if request and earlier.purpose == "silence" and request.can_be_answered:
            return self._add(Place(answers=request))
        place = Place(follows=request.message) if request else Place(thread=earlier.thread)
        # It may be a new answer after all, which only its reader can tell.
        may_answer = tuple(r for r in self._matcher.place.candidates if not r.is_small_talk)
        place = place._replace(may_answer=may_answer)
        delivery = tx.delivery(earlier.id, before.agent)
        unseen = delivery and delivery.state == "unread" and not delivery.claims
        if in_place and unseen and not earlier.reply_to and draft.body.startswith(latest.body):
            result = self._add(place)  # No one need read its first part.
            synced_files.withdraw(tx, before, "its writer had not finished it")
            return result
        subject = f"{wording.CORRECTED} {draft.subject}"[:_LONGEST_SUBJECT]
        result, message, step = self._store(replace(draft, kind="notify", subject=subject), place)
        if not in_place:
            self._save(self._row(message), step)
            return result
        if before.correction and before.step in OPEN:
            replaced = before._replace(message=before.correction, correction=None)
            synced_files.withdraw(tx, replaced, "it was corrected again")
        step = before.step if step == "unread" and before.step == "read" else step
        self._save(self._row(earlier.id)._replace(correction=message, owed=before.owed), step)
        return result

    def _store(self, draft: Draft, place: Place) -> tuple[Result, int, Step]:
        """Makes a message of it. Returns what was done, the message, and its file's next step."""
        tx, found, sender, to = self._tx, self._found, self._sender, self._to
        draft = self._with_references(draft, place)
        is_old, unread = _is_history(self._link, found), found.progress == "unread"
        written_at = min(found.dated or found.modified, tx.now) if is_old else None
        if to.folder == self._link.path and (unread or not is_old):
            message = posting.record(tx, sender, to, draft, place, "unread", written_at=written_at)
            return "imported" if is_old else "recorded", message, "unread"
        if not unread:  # Someone has read it in the folder before the courier came.
            message = posting.record(tx, sender, to, draft, place, "done", written_at=written_at)
            return ("imported", message, "history") if is_old else ("recorded", message, "settled")
        if is_old and not (sender.muted_at or any(each.file.ours for each in place.candidates)):
            return "posted", self._deliver_old(draft, place, written_at), "to_mark"
        return "posted", posting.post(tx, sender, draft, place), "to_mark"

    def _deliver_old(self, draft: Draft, place: Place, written_at: int | None) -> int:
        """Delivers imported mail that is unread.

        The loop rules do not apply, but the allow list does.
        """
        tx, sender, to = self._tx, self._sender, self._to
        if silence.says_nothing(draft, failed=False):
            return posting.record(tx, sender, to, draft, place, "done", written_at=written_at)
        if not place.answers:
            allowlist.enforce(tx, sender.name, to.name)
        message = posting.record(tx, sender, to, draft, place, "unread", written_at=written_at)
        if delivery := tx.delivery(message, to.name):
            deliveries.schedule(tx, delivery)
        return message

    def _with_references(self, draft: Draft, place: Place) -> Draft:
        """Adds to its data the requests that it may answer, and the names that led to nothing."""
        if silence.says_nothing(draft, failed=False):
            return draft
        data = {**self._matcher.names.unknown, **(draft.data or {})}
        data.pop(MAY_ANSWER, None)  # A record may have any field, but this one is ours.
        if place.may_answer:
            data[MAY_ANSWER] = [ids.show(each.id) for each in place.may_answer]
        return replace(draft, data=data or None)

    def _settle_debts(self, place: Place) -> None:
        tx, found = self._tx, self._found
        if place.answers and place.answers.file.step == "put_away":
            synced_files.move(tx, place.answers.file, "settled")
        if (request := place.answers or place.settles) and not request.is_turn:
            requests.settle_debt(tx, request)
        if place.may_answer and _is_history(self._link, found):
            # No one is there to confirm old replies, whose requests would be owed for ever.
            tx.rows("folders.settle_imported_debts", sender=self._to.name, agent=self._sender.name)

    def _row(self, message: int) -> SyncedFile:
        row = _row(self._link, self._found, message, self._sender.name, self._to.name)
        label, thread_label = wording.label(self._found.own_id), self._matcher.names.thread_label
        return row._replace(label=label, thread_label=thread_label)

    def _save(self, file: SyncedFile, step: Step) -> None:
        _remember(self._tx, self._found, file.sender, file.message)
        synced_files.move(self._tx, file, step)
        if step == "unread" and self._found.progress != "unread":
            synced_files.follow(self._tx, [(file._replace(step=step), self._found.progress)])


def _row(link: LinkRow, found: Found, message: int, sender: str, agent: str) -> SyncedFile:
    return SyncedFile(
        link=link.id,
        box=found.box,
        name=found.name,
        digest=found.digest,
        step="settled",
        message=message,
        sender=sender,
        agent=agent,
        since=int(time.time() * 1000),
        modified=found.modified,
        dated=found.dated,
        topic=wording.topic(found.subject),
    )


def _key(found: Found) -> str:
    return f"folder:{found.identity}"


def _remember(tx: Transaction, found: Found, sender: str, message: int) -> None:
    if message and not idempotency.find(tx, sender, _key(found)):
        idempotency.use(tx, sender, _key(found), idempotency.Key("", message, message, tx.now))


def _is_history(link: LinkRow, found: Found) -> bool:
    """Whether mail predates the link.

    So does any with a time in the future, which cannot be trusted.
    """
    until = link.history_until
    return until is not None and not until / 1000 < found.written_at <= time.time()


def _draft(found: Found) -> Draft:
    subject, body, data = found.subject, found.body, found.data
    if len(subject) > _LONGEST_SUBJECT:
        if body != subject:
            body = f"{subject}\n\n{body}"
        subject = subject[:_LONGEST_SUBJECT]
    # Fields and a signature are no content: with them, a silence marker would be delivered.
    if silence.is_silent(found.said or body):
        body, data = found.said or body, None
    kind = _KINDS.get(found.intent, "notify")
    return Draft(to=(found.recipient,), body=body, subject=subject, kind=kind, data=data)
