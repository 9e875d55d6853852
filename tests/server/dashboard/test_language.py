"""Both languages say everything."""

import re
from pathlib import Path

import pytest

from agentpost.office.mail import control
from agentpost.server import dashboard
from agentpost.server.dashboard.language import LANGUAGES, choose
from tests.driving import advance

ENGLISH, CHINESE = LANGUAGES["en"], LANGUAGES["zh"]


def test_chinese_has_exactly_the_phrases_in_use_with_their_parts():
    folder = Path(dashboard.__file__).parent
    source = "".join(
        file.read_text(encoding="utf-8") for file in [*folder.glob("*.py"), *folder.rglob("*.html")]
    )
    used = {phrase for _, phrase in re.findall(r"""\b(?:_|say)\(\s*(["'])(.*?)\1""", source)}
    assert used | {"{n} d", "{n} h", "{n} min"} == CHINESE.words.keys()
    for english, chinese in CHINESE.words.items():
        assert set(re.findall(r"{\w+}", english)) == set(re.findall(r"{\w+}", chinese))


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
    said = {mail.delivery.reason for mail in office.held() + office.dead()}
    assert len(said) == 9
    said |= {mail.subject for mail in alice.peek(limit=99) if mail.purpose == "notice"}
    assert [text for text in said if CHINESE.reason(text) == text] == []
    assert CHINESE.reason("an agent's own {0} words") == "an agent's own {0} words"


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
    counts = [ENGLISH.say("{n} message|{n} messages", n=n) for n in (1, 1200)]
    assert counts == ["1 message", "1,200 messages"]
