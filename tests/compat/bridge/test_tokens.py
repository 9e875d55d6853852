"""What an agent's token can put into the history and onto the disk through the bridge's routes."""

import pytest

from agentpost.client import admin
from agentpost.extensions.bridge import conversations, tracked_mail, tracking
from agentpost.office.mail import events
from agentpost.office.values.model import Caller, Draft

pytestmark = pytest.mark.stores("sqlite", "postgres")


@pytest.fixture
def token(desk, alice, bob):
    return desk.acting_for(Caller(agent="alice", operator=False, origin="http"))


@pytest.mark.parametrize(
    ("outcome", "came_of_it"), [("answered", "it arrived"), ("failed", "that failed: bob is rude")]
)
def test_what_came_of_carried_mail_is_recorded_as_its_senders_word(
    office, desk, token, outcome, came_of_it
):
    draft = Draft(to=("bob",), body="Well?", kind="query")
    id = token.call(tracked_mail.send_tracked, draft, carried=True).sent.id

    token.call(tracked_mail.record_carriage, id, outcome, "bob is rude")

    said = f"alice says that it sent this to bob by other means, and {came_of_it}"
    history = [(e.type, e.agent, e.detail) for e in desk.call(events.log, thread=id).events]
    assert history == [("sent", "alice", ""), ("carried", "alice", said)]
    assert office.status(id).deliveries[0].reason == (said if outcome == "failed" else "")


def test_what_is_tracked_without_mail_shows_in_the_history_and_is_pruned(desk, token, later):
    token.call(tracking.track, "old", "", "x" * 2000, "elsewhere")
    token.call(conversations.start_conversation, "old", "bob", 5)
    later(3600)
    token.call(tracking.track, "new", "", "x", "elsewhere")
    token.call(conversations.start_conversation, "new", "bob", 5)

    admin.prune(desk, 1800)

    first, _ = desk.call(events.log, type="tracked").events
    assert (first.agent, first.detail) == ("alice", "2,000 characters, sent by other means")
    assert [each.run_id for each in token.call(tracking.list_tracked, True)] == ["new"]
    assert [each.id for each in token.call(conversations.conversations)] == ["new"]
