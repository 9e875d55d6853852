"""What the composer sends, and what it refuses."""

import http.client
import re

import pytest

from tests.server.dashboard.reading import do

pytestmark = pytest.mark.slow


def composer_of(page):
    """The fields that the page's composer would post as they stand."""
    form = page.text.partition('id="composer"')[2].partition("</form>")[0]
    return dict(re.findall(r'<input[^>]* name="(\w+)" value="([^"]*)"', form))


@pytest.mark.parametrize(
    ("field", "wrong"),
    [
        ("body", {"body": " \r\n\u3000"}),
        ("body", {"body": "x" * (2**20 + 1)}),
        ("body", {"body": "a\0b"}),
        ("to", {"to": " ，"}),
        ("to", {"to": "nobody"}),
        ("to", {"kind": "discuss"}),
        ("rounds", {"to": "bob,carol", "kind": "discuss", "rounds": "11"}),
        ("subject", {"subject": "s" * 1001}),
        ("deadline", {"deadline": "soon"}),
        ("deadline", {"deadline": "1", "kind": "notify"}),
    ],
)
def test_a_refusal_names_its_field_and_nothing_is_sent(person, me, bob, carol, field, wrong):
    form = {"to": "bob", "body": "Build it", "kind": "delegate", **wrong}
    assert person.post("do/send", data=form).json()["error"]["values"]["field"] == field
    assert not bob.peek()


def test_files_go_with_a_task_or_an_answer_and_need_no_text(person, me, bob):
    files = [("files", ("计划.txt", b"one\r\n")), ("files", ("empty", b""))]
    question = bob.send("lin", "The plan?", kind="query")
    for action, form in (("send", {"to": "bob"}), ("reply", {"id": question.id})):
        person.post(f"do/{action}", data=form, files=files).raise_for_status()
    for mail in bob.peek():
        assert [(each.name, each.size) for each in mail.attachments] == [
            ("计划.txt", 5),
            ("empty", 0),
        ]
    twice = person.post("do/send", data={"to": "bob"}, files=[files[0], files[0]])
    assert (twice.json()["error"]["values"]["field"], len(bob.peek())) == ("files", 2)


def test_a_stranger_cannot_make_the_server_read_a_large_upload(server):
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=60)
    connection.request("POST", "/dashboard/do/send", headers={"Content-Length": str(20 * 2**20)})
    assert connection.getresponse().status == 401
    connection.close()


def test_what_is_typed_in_a_running_task_corrects_whoever_has_it(person, me, bob, carol):
    task = me.send("bob,carol", "Build it", kind="delegate", any=True)
    assert composer_of(person.get(f"tasks/{task.id}"))["to"] == ""
    (claim,) = carol.receive()
    form = composer_of(person.get(f"tasks/{task.id}")) | {"body": "In blue.", "key": "k"}
    assert do(person, "send", **form)["say"] == "Sent as a correction."
    (mail,) = carol.receive()
    assert (mail.kind, mail.thread, bob.peek()) == ("notify", task.id, [])

    mail.done(), claim.reply("Built.")
    form |= composer_of(person.get(f"tasks/{task.id}"))
    assert "not sent again" in do(person, "send", **form)["say"]
    done = do(person, "send", **form | {"body": "Now test it.", "key": "other"})
    (follow_up,) = carol.peek()
    assert (follow_up.kind, follow_up.thread) == ("delegate", task.id) and follow_up.id in done[
        "go"
    ]


def test_sending_says_what_will_keep_the_mail_waiting(person, office, me, bob):
    office.pause("bob")
    done = do(person, "send", to="bob", body="Build it", kind="delegate")
    assert (done["say"], done["offer"]["label"]) == (
        "Sent. It has to wait: bob is paused.",
        "Resume bob",
    )


def test_a_correction_to_a_subtask_goes_only_to_the_agent_that_has_it(person, me, bob, carol):
    me.send("bob", "Ship it", kind="delegate")
    bob.receive()
    part = bob.send("carol", "Test it", kind="delegate")
    form = composer_of(person.get(f"tasks/{part.id}"))
    assert (form["use"], form["to"], form["thread"]) == ("correction", "carol", part.id)
