from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import agentpost
from agentpost.client.search import catch_up, search
from agentpost.office.mail import control
from agentpost.office.search import search as operations
from agentpost.office.values.model import Caller, File
from agentpost.value import replace
from tests.driving import advance

pytestmark = pytest.mark.stores("sqlite", "postgres")

BODIES = {
    "build": "The Build is green: see foo_bar.py, v1.2.3 (café).",
    "zh": "数据库迁移失败了，请看API接口。",
    "apart": "数据 和 据库 rebuild bar foo",
    "syntax": 'NOT this OR "that" * 100% a:b ^x',
    "others": "テストです 한국어로 हिन्दी Привет 🎉 ＦＵＬＬ Straße",
    "long": "a" * 60,
}
FINDS = {
    "build": ["build"],
    "BUILD green?": ["build"],
    "build red": [],
    "buil": [],
    "cafe": ["build"],
    "foo_bar": ["build"],
    "foo bar": ["apart", "build"],
    "v1.2.3": ["build"],
    "v1.3": [],
    "库": ["apart", "zh"],
    "迁移": ["zh"],
    "数据库": ["zh"],
    "失败，迁移": ["zh"],
    "了请": [],
    "api": ["zh"],
    "Api接口": ["zh"],
    "NOT": ["syntax"],
    "build OR this": [],
    '"that': ["syntax"],
    "*": ["syntax"],
    "%": ["syntax"],
    "buil*": [],
    "terms:build": [],
    "' OR 1=1 --": [],
    "§notify": [],
    "スト 국어 हिन्दी привет 🎉 full STRASSE": ["others"],
    "a" * 60: ["long"],
    "a" * 59: [],
}


def index(desk):
    while desk.call(operations.index_mail):
        pass


@pytest.mark.parametrize("indexed", [False, True])
def test_words_are_found_and_are_never_syntax(desk, alice, bob, indexed):
    names = {alice.send("bob", body).id: name for name, body in BODIES.items()}
    if indexed:
        index(desk)
    assert {text: [names[m.id] for m in search(desk, text)] for text in FINDS} == FINDS


def test_the_subject_the_data_and_file_names_are_searched(desk, alice, bob):
    file = File(name="周报.pdf", content=b"secret")
    sent = alice.send("bob", "body", subject="Title", data={"log": "one\ntwo"}, attach=file)
    index(desk)
    assert [m.id for m in search(desk, "title body two 周报 pdf")] == [sent.id]
    assert search(desk, "secret") == search(desk, "media_type") == []


@pytest.mark.parametrize("text", ["", "report"])
def test_agent_kind_and_time_narrow_a_search(url, desk, alice, bob, carol, text):
    first = alice.send("bob", "report", kind="query")
    advance(url, 3600)
    second = bob.send("carol", "report")
    index(desk)
    between = first.sent_at + timedelta(minutes=30)

    def found(**options):
        return [m.id for m in search(desk, text, **options)]

    assert found(agent="BOB") == [second.id, first.id]
    assert found(agent="alice") == found(kind="query") == found(until=between) == [first.id]
    assert found(agent="carol") == found(since=between) == [second.id]
    assert found(agent="postmaster") == found(agent="carol", kind="query") == []


def test_pages_cover_indexed_and_newer_mail_once_each(desk, alice, bob):
    sent = alice.send_many([("bob", f"page {n}") for n in range(450)])
    index(desk)
    sent += alice.send_many([("bob", "page"), ("bob", "other"), ("bob", "page")])
    found = []
    while page := search(desk, "page", limit=230, before=found[-1] if found else None):
        found += [m.id for m in page]
    assert found == [m.id for m in reversed(sent) if m.body != "other"]


@pytest.mark.parametrize("indexed", [False, True])
def test_an_agent_finds_only_mail_that_it_sent_or_got(desk, alice, bob, carol, indexed):
    got, sent = alice.send("bob", "secret"), bob.send("carol", "secret")
    alice.send("carol", "secret")
    desk.call(control.mute_agent, "alice")
    assert alice.send("bob", "secret").held
    if indexed:
        index(desk)
    confined = desk.acting_for(replace(Caller(), agent="bob", operator=False))
    for text in "secret", "":
        assert [m.id for m in search(confined, text)] == [sent.id, got.id]
        assert [m.id for m in search(confined, text, agent="alice")] == [got.id]


def test_sending_leaves_the_index_to_searchers_who_fill_it_in_steps(desk, alice, bob):
    alice.send_many([("bob", "word " * 20_000)] * 30)
    assert desk.call(operations.unindexed) == 30
    steps = []
    catch_up(desk, lambda done, total: steps.append(done))
    assert steps[:3] == [2, 4, 6]


@pytest.mark.parametrize(
    "options",
    [{"text": "a\0"}, {"text": "x" * 1001}, {"kind": "shout"}, {"limit": 0}, {"agent": "alise"}],
)
def test_a_bad_search_is_refused(desk, alice, options):
    with pytest.raises((agentpost.Invalid, agentpost.NotFound)):
        search(desk, **options)


@settings(max_examples=60)
@given(st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=12))
def test_any_text_finds_the_message_that_says_it(desk, alice, bob, text):
    sent = alice.send("bob", f"before {text} after")
    index(desk)
    assert [m.id for m in search(desk, text, limit=1)] == [sent.id]
