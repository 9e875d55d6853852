"""A post office that format 1 stored, with mail in every state, opens whole.

format-1/ was written by the first release and never changes. messages.json is what it showed then.
In the dump is what that release made of the export in PostgreSQL.
"""

import pytest

from tests.driving import advance
from tests.released import stored
from tests.released.stored import as_json, includes

SHOWN = stored.read(stored.folder_of(1) / "messages.json")
IDS = {each["message"]["body"]: each["message"]["id"] for each in SHOWN}

pytestmark = stored.EACH_SOURCE


@pytest.fixture(autouse=True)
def restored(url, source):
    """The stored post office, with its clock set back to just after it was written."""
    stored.restore(url, 1, source, stored.seconds_to(SHOWN) + 60)


def test_every_message_and_status_reads_as_it_did(office):
    for then in SHOWN:
        id = then["message"]["id"]
        now = as_json({"message": office.message(id), "status": office.status(id)})
        assert includes(now, then), id

    states = {each["state"] for then in SHOWN for each in then["status"]["deliveries"]}
    assert states == {"unread", "in_progress", "done", "held", "dead", "expired", "cancelled"}


def test_its_agents_rules_keys_and_files_are_there(office, cli):
    alice = office.agent("alice")

    assert {a.name: (a.about, a.groups) for a in office.agents()}["审查员"] == ("评审", ("team",))
    assert cli.json("config").items() >= {"attempts": 2, "operator": "carol"}.items()
    assert alice.send("bob", "keyed", key="k-1", data={"n": [1, "二"]}).id == IDS["keyed"]
    assert office.attachment(IDS["附件在此"], "报告.bin") == bytes(range(256))
    assert [message.id for message in office.search("附件")] == [IDS["附件在此"]]
    assert office.thread(IDS["turn 1"]).reason == "enough"


def test_its_mail_goes_on(office, url):
    bob = office.agent("bob")
    office.release(IDS["held"])
    office.retry(IDS["dead"])
    office.retry(IDS["expired"])
    bob.done(due := bob.receive(limit=99))
    advance(url, 2 * 86400)

    assert [mail.body for mail in due] == ["urgent", "dead", "expired", "held", "keyed", "附件在此"]
    assert [mail.body for mail in bob.receive(limit=99)] == ["in progress", "delayed"]
