"""Both languages say everything."""

import re
from pathlib import Path

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

import agentpost
from agentpost.errors import NotFound
from agentpost.office import notices
from agentpost.office.mail import claims, control
from agentpost.office.values import reasons
from agentpost.server.browser_language import choose
from agentpost.translation.language import speaking
from agentpost.value import replace
from tests.driving import advance

ENGLISH, CHINESE = speaking("en"), speaking("zh")
SOURCE = Path(agentpost.__file__).parent


def test_chinese_has_exactly_the_phrases_in_use_with_their_parts():
    folders = [
        SOURCE / name for name in ("server/dashboard", "server/alert_page", "alerts", "translation")
    ]
    methods = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]
    calls = {"_": None, "say": None, "_say": None, "ngettext": (1, 2)}
    used = {found[2] for f in folders for found in extract_from_dir(f, methods, keywords=calls)}
    with (SOURCE / "translation/zh.po").open("rb") as source:
        entries = [each for each in read_po(source) if each.id]
    assert used == {each.id for each in entries if not each.context}
    for each in entries:
        assert each.string and not each.fuzzy
        parts = [set(re.findall(r"{\w+}", str(text))) for text in (each.id, each.string)]
        assert parts[0] == parts[1]


def test_an_error_is_translated_by_its_code_and_values_whatever_its_english():
    error = NotFound("Who?", "Look again.", code="unknown_agent", values={"name": "{bbo}"})
    said = CHINESE.error(error)
    assert (said.message, said.hint) == (
        "没有名为 {bbo} 的智能体。",
        "要添加它：agentpost join {bbo}",
    )
    assert (type(said), said.code, error.message) == (NotFound, "unknown_agent", "Who?")
    assert ENGLISH.error(error).message == "Who?"
    for other in (NotFound("Who?", code="unknown_agent"), NotFound("Who?", values={"name": "a"})):
        assert CHINESE.error(other).message == "没有找到：Who?"


def chinese_entries(prefix):
    with (SOURCE / "translation/zh.po").open("rb") as source:
        coded = [each for each in read_po(source) if (each.context or "").startswith(prefix)]
    return {each.context.removeprefix(prefix): each.id for each in coded}


def test_every_notice_and_every_reason_has_its_chinese():
    assert chinese_entries("notice.").keys() == notices.WORDINGS.keys()
    assert chinese_entries("advice.").keys() == notices.WORDINGS.keys()
    assert chinese_entries("reason.") == {c: text for c, text in reasons.SENTENCES.items() if text}


def test_a_reason_is_translated_by_its_code_and_an_agents_words_never(office, alice, bob):
    office.configure("attempts", 1)
    alice.send_many([("bob", "One."), ("bob", "Two.")])
    coded, posing = bob.receive(limit=2)

    failed = bob._desk.call(
        claims.fail, coded.claim, "no {disk}", code="exit_status", values={"n": 2}
    )

    assert (failed.reason, CHINESE.reason(failed)) == (
        "Exit status 2: no {disk}",
        "退出状态 2：no {disk}",
    )
    assert CHINESE.reason(posing.fail("its thread is muted")) == "its thread is muted"
    quoted = [CHINESE.body(notice).partition("\n\n")[2] for notice in alice.peek()]
    assert quoted == ["退出状态 2：no {disk}", "its thread is muted"]


def test_what_the_server_refuses_before_the_dashboard_is_in_chinese_too(person):
    refused = person.get("", headers={"Host": "other.example.org", "Accept-Language": "zh"})
    assert refused.json()["error"]["message"] == "服务器不接受这个主机名。"


def test_the_most_particular_translation_of_a_code_is_chosen():
    error = NotFound("Who?", code="unknown_agent", values={"name": "bbo", "near": "bob"})
    assert CHINESE.error(error).hint == "你是不是想找 bob？"


@pytest.mark.slow
def test_what_a_person_can_get_wrong_is_answered_in_chinese(person, office, alice, bob, carol):
    office.configure("operator", "alice")
    office.configure("allow", "alice:bob,alice:carol,bob:*")
    office.configure("max_body", "1000")
    office.join("dave")
    person.headers["Accept-Language"] = "zh-CN"
    asked, other = bob.send("alice", "Well?", kind="query"), bob.send("carol", "Hello.")
    sent = [("send", {"to": to, "body": "Hi."}) for to in ("bbo", "@all", "bob carol", "dave")]
    for action, form in [
        *sent,
        ("send", {"to": "、", "body": "Hi."}),
        ("send", {"to": "bob", "body": "x" * 2000}),
        ("approve", {"id": asked.id}),
        ("nonsense", {}),
        ("reply", {"id": asked.id, "body": " "}),
        ("reply", {"id": other.id, "body": "Mine."}),
        ("retry", {"id": asked.id}),
        ("close", {"id": "nonsense"}),
        ("introduce", {"name": "a b"}),
    ]:
        error = person.post(f"do/{action}", data=form).json()["error"]
        assert all(re.search("^$|[一-龥]", error[part]) for part in ("message", "hint")), error
    assert person.post("do/send", data={"to": "bob、carol", "body": "你好"}).is_success
    assert [reader.peek()[-1].body for reader in (bob, carol)] == ["你好", "你好"]


def test_a_mistyped_name_is_answered_in_the_browsers_language(person, office, alice):
    office.configure("operator", "alice")
    person.headers["Accept-Language"] = "zh-CN"
    refused = person.post("do/send", data={"to": "bbo", "body": "Hello."})
    assert refused.json()["error"]["message"] == "没有名为 bbo 的智能体。"
    assert "<p>没有名为 bbo 的智能体。</p>" in person.get("tasks?agent=bbo").text


def test_a_notice_is_in_chinese_in_lists_too(person, office, alice, bob):
    office.configure("attempts", 1)
    office.configure("operator", "alice")
    alice.send("bob", "Hello.")
    bob.receive()[0].fail("broken")
    person.headers["Accept-Language"] = "zh-CN"
    for path in ("mail/unread?agent=alice", "threads?agent=postmaster"):
        page = person.get(path).text
        assert "消息没有处理完" in page and "Dead: " not in page


def test_a_notice_is_translated_by_its_code_and_an_agents_subject_never(alice):
    data = {"notice": "paused", "recipient": "bob"}
    sent = alice.send("alice", "", subject="Paused: carol keeps failing", data=data)
    assert CHINESE.subject(sent) == sent.subject
    assert CHINESE.subject(replace(sent, purpose="notice")) == "已熔断：bob 连续失败"
    assert CHINESE.subject(replace(sent, purpose="notice", data={})) == sent.subject


def test_what_the_post_office_says_of_stopped_mail_is_translated(url, office, alice, bob):
    def forward(count, **rules):
        for name, value in rules.items():
            office.configure(name, value)
        alice.send("bob", "start", priority="urgent", new_chain=True)
        with bob.receive()[0]:
            bob.send_many([("alice", "same")] * count)
        for name in rules:
            office.configure(name, None)

    forward(3), forward(1, chain_depth=1), forward(1, chain_messages=1)
    forward(2, echo_depth=1, echo_messages=1)
    alice.send("bob", "talk", kind="collaborate", max_turns=1, priority="urgent")
    talk = bob.receive()[0].reply("on")
    alice.send("bob", "over the limit", thread=talk.id)
    bob.send("alice", "[END]", thread=talk.id)
    alice.send("bob", "after the end", thread=talk.id)
    office._desk.call(control.mute_thread, talk.id)
    alice.send("bob", "in a muted thread", thread=talk.id)
    office.configure("attempts", 1)
    alice.send("bob", "slow", kind="query", deadline=1)
    bob.receive(lease=5, limit=99)
    alice.send("bob", "stale", expires=1)
    office._desk.call(control.mute_agent, "alice")
    alice.send("bob", "muted")
    advance(url, 60)
    stopped = [mail.delivery for mail in office.held() + office.dead()]
    assert len({each.code for each in stopped}) == 9
    for notice in (mail for mail in alice.peek(limit=99) if mail.purpose == "notice"):
        assert ENGLISH.body(notice) == notice.body and CHINESE.subject(notice) != notice.subject
        assert not re.search("(?<!`)\\b(the|is|it)\\b", CHINESE.body(notice)), notice.body
    assert [each.code for each in stopped if CHINESE.reason(each) == each.reason] == []


@pytest.mark.parametrize(
    ("chosen", "accepted", "tag"),
    [
        (None, "zh-CN,zh;q=0.9,en;q=0.8", "zh-Hans"),
        (None, "de, en-GB;q=0.8, zh;q=0.5", "en"),
        ("en", "zh-CN", "en"),
        ("nonsense", "", "en"),
    ],
)
def test_the_persons_choice_comes_before_the_browsers(chosen, accepted, tag):
    assert choose(chosen, accepted).tag == tag


def test_times_and_counts_read_naturally():
    lengths = [ENGLISH.duration(s) for s in (0, 0.042, 2.54, 60, 90, 600, 86400 * 3)]
    assert lengths == ["0 s", "42 ms", "2.5 s", "1 min", "90 s", "10 min", "3 d"]
    moments = [ENGLISH.ago(s) for s in (0, 119, 7200, -30)]
    assert moments == ["just now", "1 min ago", "2 h ago", "in 30 s"]
    counts = [ENGLISH.count("{n} message", "{n} messages", n) for n in (1, 1200)]
    assert counts == ["1 message", "1,200 messages"]
