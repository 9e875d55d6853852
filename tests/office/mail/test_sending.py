"""Sending: addresses, content, order, keys, and what is refused."""

import unicodedata

import pytest

import agentpost
from agentpost import File
from agentpost.office.agents import directory
from agentpost.office.mail import control

pytestmark = pytest.mark.stores("sqlite", "postgres", "http")


def bodies(mail):
    return [each.body for each in mail]


def test_a_message_arrives_as_it_was_sent(office, alice, bob):
    body = "  第一行\r\nline 2 🙂 %s :x ? \\ ' \"\n"
    data = {"n": 2**70, "ok": True, "list": [1.5, None, "中"]}
    file = File(name="报告 1.csv", content=bytes(range(256)))
    sent = alice.send("bob", body, subject="周报", kind="delegate", data=data, attach=file)

    (mail,) = bob.receive()

    assert (mail.id, mail.sender, mail.recipients) == (sent.id, "alice", ("bob",))
    assert (mail.body, mail.subject, mail.data, mail.kind) == (body, "周报", data, "delegate")
    assert (mail.thread, mail.reply_to, mail.expects_reply, mail.attempt) == (
        sent.id,
        None,
        True,
        1,
    )
    assert [(a.name, a.size, a.media_type) for a in mail.attachments] == [
        ("报告 1.csv", 256, "text/csv")
    ]
    assert mail.attachment("报告 1.csv") == file.content
    assert office.message(sent.id).sent_at == sent.sent_at == mail.sent_at


def test_each_recipient_has_its_own_copy(office, alice, bob, carol):
    sent = alice.send(["bob", "carol", "BOB"], "hello", kind="query")
    bob.receive()[0].reply("hi")

    status = office.status(sent.id)

    assert {d.recipient: d.status for d in status.deliveries} == {
        "bob": "replied",
        "carol": "pending",
    }
    assert status.status == "pending"
    assert bodies(carol.receive(limit=5)) == ["hello"]


def test_a_group_is_its_members_but_for_the_sender(office, desk):
    alice, *_ = (office.join(name, groups=["Team"]) for name in ("alice", "bob", "carol", "dave"))
    desk.call(directory.join, "dave", leave_groups=("team",))

    assert alice.send("@team", "hello").recipients == ("bob", "carol")
    with pytest.raises(agentpost.NotFound, match='Did you mean "@team"'):
        alice.send("@teem", "hello")


def test_a_misspelt_name_is_refused_with_the_nearest_and_nothing_is_sent(office, alice, bob):
    office.join("reviewer")

    with pytest.raises(agentpost.NotFound, match='Did you mean "reviewer"') as refused:
        alice.send("bob,revewer", "please look")

    assert refused.value.code == "unknown_agent"
    assert bob.receive() == []


def test_names_ignore_letter_case_and_unicode_form(office, alice):
    zoe, chinese = office.join("Zoë"), office.join("审查员")

    alice.send(unicodedata.normalize("NFD", "ZOË") + "，审查员", "hello")

    assert office.join("ｚｏë").name == "Zoë"
    assert bodies(zoe.receive()) == bodies(chinese.receive()) == ["hello"]


@pytest.mark.parametrize(
    "name",
    ["", "../x", "a b", "a,b", "@x", "-x", "a\0", "a\x1b[0m", "x" * 65, "Postmaster", "\ud800"],
)
def test_an_unsafe_name_cannot_join(office, alice, name):
    with pytest.raises(agentpost.Invalid):
        office.join(name)

    assert [agent.name for agent in office.agents()] == ["alice"]


def nested(depth):
    value = {}
    for _ in range(depth):
        value = {"x": value}
    return value


@pytest.mark.parametrize(
    ("body", "options"),
    [
        ("a\0b", {}),
        ("\udcff", {}),
        (b"bytes", {}),
        ("中" * (2**20 // 3 + 1), {}),
        ("x", {"subject": "\0"}),
        ("x", {"data": nested(40)}),
        ("x", {"data": nested(5000)}),
        ("x", {"data": {"x": "\0"}}),
        ("x", {"data": {"x": float("nan")}}),
        ("x", {"data": {"x": object()}}),
        ("x", {"data": [1]}),
        ("x", {"kind": "shout"}),
        ("x", {"priority": "high"}),
        ("x", {"delay": -1}),
        ("x", {"expires": "soon"}),
        ("x", {"key": ""}),
        ("x", {"max_turns": 0}),
        ("x", {"attach": File(name="../x", content=b"")}),
        ("x", {"attach": [File(name="x", content=b""), File(name="X", content=b"")]}),
        ("x", {"attach": "/no/such/file"}),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else "",
)
def test_bad_content_is_refused_and_changes_nothing(alice, bob, body, options):
    with pytest.raises(agentpost.Invalid):
        alice.send("bob", body, **options)

    assert bob.receive() == []


def test_size_limits_are_exact_and_settable(office, alice, bob):
    alice.send("bob", "x" * 2**20)
    office.configure("max_body", "1KiB")
    office.configure("max_attachments", "1KiB")

    alice.send("bob", "x" * 1024, attach=File(name="a", content=b"x" * 1024))
    with pytest.raises(agentpost.Invalid, match=r"1 KiB.*max_body"):
        alice.send("bob", "x" * 1025)
    with pytest.raises(agentpost.Invalid, match=r"1 KiB.*max_attachments"):
        alice.send("bob", "x", attach=File(name="a", content=b"x" * 1025))


def test_mail_comes_by_priority_and_then_in_order(alice, bob):
    for body, priority in zip(
        "abcde", ("low", "normal", "urgent", "normal", "urgent"), strict=True
    ):
        alice.send("bob", body, priority=priority)

    assert bodies(bob.peek()) == bodies(bob.receive(limit=9)) == list("cebda")


def test_the_order_holds_when_the_clock_goes_back(alice, bob, later):
    alice.send("bob", "first")
    later(-86400)
    alice.send("bob", "second")

    assert bodies(bob.receive(limit=9)) == ["first", "second"]


def test_delayed_mail_waits_for_its_time(alice, bob, later):
    alice.send("bob", "later", delay="10m")
    alice.send("bob", "now")

    assert bodies(bob.receive(limit=9)) == ["now"]
    later(601)
    assert bodies(bob.receive(limit=9)) == ["later"]


def test_expired_mail_is_kept_and_reported_though_its_reader_never_looks(office, alice, bob, later):
    sent = alice.send("bob", "lunch?", expires="1h")
    later(3601)

    (notice,) = alice.receive(limit=9)

    assert (notice.sender, notice.data["message"]) == ("postmaster", sent.id)
    assert office.status(sent.id).status == "expired"
    assert bob.receive() == []
    office.retry(sent.id)
    assert bodies(bob.receive()) == ["lunch?"]


def test_a_used_key_returns_the_first_message(alice, bob, carol):
    first = alice.send("bob", "deploy", key="k", data={"a": 1, "b": 2})
    again = alice.send("Bob", "deploy", key="k", data={"b": 2, "a": 1})
    others = carol.send("bob", "deploy", key="k")

    assert (again.id, again.duplicate, first.duplicate) == (first.id, True, False)
    assert [mail.id for mail in bob.receive(limit=9)] == [first.id, others.id]


@pytest.mark.parametrize(
    "change",
    [{"body": "y"}, {"to": "alice"}, {"subject": "s"}, {"kind": "query"}, {"data": {"a": 1}}],
)
def test_a_used_key_with_other_content_is_refused(alice, bob, change):
    alice.send("bob", "x", key="k")

    with pytest.raises(agentpost.Refused) as refused:
        alice.send(**{"to": "bob", "body": "x", "key": "k", **change})

    assert refused.value.code == "key_reused"


def test_a_batch_is_sent_whole_or_not_at_all(alice, bob):
    with pytest.raises(agentpost.NotFound):
        alice.send_many([("bob", "one"), ("nobody", "two")])
    for _ in range(2):
        alice.send_many([("bob", "three"), ("bob", "four")], key="batch")

    assert bodies(bob.receive(limit=9)) == ["three", "four"]


def test_the_sender_is_told_that_no_one_listens_and_since_when(alice, bob, later):
    assert "never seen" in alice.send("bob", "one").warnings[0]
    bob.receive()[0].done()
    later(3 * 86400)

    assert alice.send("bob", "two").warnings == (
        "No one is listening as bob (last seen 3d ago); the mail will wait.",
    )


def test_agents_shows_what_each_is_for_and_its_mail(office, alice):
    bob = office.join("bob", about="Runs the builds", groups=["ci"])
    alice.send_many([("bob", str(number)) for number in range(4)])
    bob.receive(limit=2)[0].done()
    office.join("bob")

    info = office.agents()[1]

    assert (info.name, info.about, info.groups) == ("bob", "Runs the builds", ("ci",))
    assert (info.unread, info.in_progress, info.listening) == (2, 1, False)
    assert info.last_seen is not None


def test_a_delay_outlasts_a_hold(office, desk, alice, bob, later):
    desk.call(control.mute_agent, "alice")
    sent = alice.send("bob", "tomorrow", delay="1d")
    office.release(sent.id)
    assert bob.receive() == []

    later(86401)

    assert [mail.id for mail in bob.receive()] == [sent.id]


def test_a_repeated_send_returns_its_first_message_though_its_group_has_emptied(
    office, desk, alice
):
    office.join("bob", groups=["devs"])
    first = alice.send("@devs", "hello", key="k")
    desk.call(directory.join, "bob", leave_groups=("devs",))

    again = alice.send("@devs", "hello", key="k")

    assert (again.id, again.recipients, again.duplicate) == (first.id, ("bob",), True)
    with pytest.raises(agentpost.NotFound):
        alice.send("@devs", "hello", key="another")


def test_recipients_may_be_listed_as_in_chinese(alice, bob, carol):
    assert alice.send("bob、carol，bob", "你好").recipients == ("bob", "carol")
