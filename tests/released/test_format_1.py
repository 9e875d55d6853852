"""A post office that format 1 stored, with mail in every state, opens whole.

format-1/ was written by the first release and never changes. messages.json is what it showed then.
"""

import gzip
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from agentpost.value import plain
from tests.driving import advance
from tests.released.stored import includes

STORED = Path(__file__).parent / "format-1"
SHOWN = json.loads((STORED / "messages.json").read_text(encoding="utf-8"))
IDS = {each["message"]["body"]: each["message"]["id"] for each in SHOWN}


pytestmark = pytest.mark.parametrize(
    ("store_kind", "source"),
    [
        ("sqlite", "folder"),
        ("sqlite", "export"),
        pytest.param("postgres", "export", marks=pytest.mark.postgres),
    ],
)


@pytest.fixture(autouse=True)
def restored(url, cli, source):
    """The stored post office, with its clock set back to just after it was written."""
    if source == "export":
        cli("join", "alice")
        set_back(url)
        cli("import", str(STORED / "export.jsonl"))
    else:
        Path(url).mkdir()
        Path(url, "mail.db").write_bytes(gzip.decompress((STORED / "mail.db.gz").read_bytes()))
        set_back(url)


def set_back(url):
    written = datetime.fromisoformat(SHOWN[-1]["message"]["sent_at"])
    advance(url, (written - datetime.now(UTC)).total_seconds() + 60)


def as_json(value):
    return json.loads(json.dumps(value, default=plain))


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
