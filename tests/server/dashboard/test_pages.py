"""What the pages say and what the buttons do, over HTTP."""

import html
import re

import pytest

from agentpost import File
from agentpost.office.admin import configure
from agentpost.office.reports import windows
from agentpost.server.dashboard import pages
from tests.driving import listening
from tests.server.dashboard.reading import do, text_of

pytestmark = pytest.mark.slow


def test_an_empty_post_office_says_how_to_begin(url, server, person):
    page = person.get(server.url, follow_redirects=True)
    assert f"agentpost join alice bob --url {url}" in text_of(page)
    assert "script-src 'self';" in page.headers["content-security-policy"]
    assert "unsafe" not in page.headers["content-security-policy"]


def test_the_overview_begins_with_what_needs_attention(person, day):
    shown = text_of(person.get(""))
    order = ["Needs you 6", "Ship 2.4 today?", "Deploy 2.4 to staging", "Retry"]
    order += ["used its 2 turns", "Release", "no one is listening as analyst", "Overdue"]
    order += ["Your requests", "Team", "Latest threads"]
    assert re.search(".*".join(map(re.escape, order)), shown), shown


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_link_leads_to_a_page(server, person, day, language):
    person.headers["Accept-Language"] = language
    seen, ahead = set(), {"/dashboard/"}
    while ahead:
        seen.add(path := ahead.pop())
        page = person.get(server.url + path)
        assert page.status_code == 200, path
        ahead |= set(map(html.unescape, re.findall(r'(?:href|src)="([^"#]+)', page.text))) - seen
    assert len(seen) > 40


def test_a_thread_shows_turns_receipts_and_causes(person, day):
    task = text_of(person.get(f"threads/{day.task.id}"))
    for part in ("coder Done", "May the offset live", "resume.patch 2.6 KiB", "Fix uploads"):
        assert part in task
    assert "Dead After 3 attempts: registry: disk full" in text_of(
        person.get(f"threads/{day.dead.id}")
    )


def test_a_long_body_is_shown_whole_when_asked(person, alice, bob):
    long = "word " * 100_000 + "THE END"
    for sent in (alice.send("bob", long), alice.send("bob", "short", data={"text": long})):
        cut = person.get(f"threads/{sent.id}").text
        assert "THE END" not in cut and f"?whole={sent.id}" in cut
        assert "THE END" in person.get(f"threads/{sent.id}", params={"whole": sent.id}).text


def test_search_and_filters_come_from_the_address(person, day):
    assert "翻译上传功能的<mark>帮助</mark>文档" in person.get("threads?q=帮助").text
    questions = text_of(person.get("threads?agent=analyst&kind=query"))
    assert "How many uploads" in questions and "Ship 2.4" not in questions
    assert "Nothing matches" in person.get("threads?q=zugzwang").text
    assert "coder" not in text_of(person.get("agents?q=SHIPS"))


def test_a_first_search_of_much_mail_shows_its_progress(monkeypatch, person, alice, bob):
    monkeypatch.setattr(pages.threads, "_INDEXING", 0)
    alice.send_many([("bob", f"needle{n} " + "hay " * 2000) for n in range(80)])
    assert "Preparing the search" in person.get("threads?q=needle42").text
    assert any("<mark>needle42" in person.get("threads?q=needle42").text for _ in range(10))


def test_a_page_says_when_it_covers_only_the_latest_mail(monkeypatch, person, alice, bob):
    alice.send_many([("bob", f"task {n}") for n in range(5)], kind="delegate")
    assert "the latest" not in text_of(person.get("activity"))
    assert "looked through" not in text_of(person.get("tasks"))
    monkeypatch.setattr(windows, "WINDOW", 3)
    assert "cover the latest" in text_of(person.get("activity"))
    assert "looked through" in text_of(person.get("tasks"))


def test_a_bad_address_gets_a_page_that_says_why(person, alice):
    for path, status, said in [
        ("threads/nonsense", 404, "is not a message id"),
        ("threads?agent=alicia", 404, 'Did you mean "alice"?'),
        ("threads?kind=%00", 400, "There is no kind"),
        ("threads?q=%00", 400, "NUL"),
        ("threads?before=1", 404, "is not a message id"),
        ("activity?span=7", 400, "A span cannot be"),
        ("activity?span=-1", 400, "whole number"),
        ("mail/lost", 404, "dead, held, overdue or unread"),
        ("mail/dead?skip=999999", 400, "whole number"),
        ("tasks?before=1", 404, "is not a message id"),
        ("mail/unread", 400, "cannot be the name"),
        ("changes?after=1", 404, "is not a message id"),
        ("attachment", 404, "is not a message id"),
        ("static/1/..%2Fzh.po", 404, "no such page"),
    ]:
        page = person.get(path)
        assert (page.status_code, said in text_of(page)) == (status, True), path


def test_an_attachment_is_only_ever_saved(person, alice, bob):
    sent = alice.send("bob", "see", attach=File(name="页 #1?.html", content=b"<script></script>"))
    (target,) = re.findall(r'"/dashboard/(attachment[^"]*)', person.get(f"threads/{sent.id}").text)
    got = person.get(html.unescape(target))
    assert got.content == b"<script></script>"
    assert got.headers["content-type"] == "application/octet-stream"
    assert got.headers["content-disposition"].startswith("attachment;")
    assert "sandbox" in got.headers["content-security-policy"]


def test_a_person_is_named_once_and_then_writes_as_that_agent(server, person, bob):
    assert "What should the agents call you?" in person.get("write").text
    do(person, "introduce", name="小林")
    assert server.desk.call(configure.rules).operator == "小林"
    form = {"to": "bob", "body": "one\r\ntwo", "kind": "query", "key": "k"}
    assert do(person, "send", **form)["go"] == do(person, "send", **form)["go"]
    (mail,) = bob.receive(limit=5)
    assert (mail.sender, mail.body, mail.kind) == ("小林", "one\ntwo", "query")


def test_a_person_with_a_page_open_is_listening(person, office, alice):
    do(person, "introduce", name="lin")
    (cursor,) = re.findall(r'data-cursor="(\w+)"', person.get("").text)
    assert alice.send("lin", "anyone?").warnings
    assert person.get("changes", params={"after": cursor}).status_code == 204
    assert listening(office, "lin")


def test_closing_and_muting_hold_mail_until_undone(person, alice, bob):
    first = alice.send("bob", "hello")
    for action, undo, form in (
        ("close", "reopen", {"id": first.id}),
        ("mute-thread", "unmute-thread", {"id": first.id}),
        ("mute-agent", "unmute-agent", {"agent": "alice"}),
    ):
        do(person, action, **form)
        assert alice.send("bob", action, thread=first.id).held
        assert f"do/{undo}" in person.get(f"threads/{first.id}").text + person.get("agents").text
        do(person, undo, **form)
        assert not alice.send("bob", undo, thread=first.id).held


def test_an_open_breaker_is_shown_and_closed(person, alice, bob):
    alice.send_many([("bob", f"job {n}") for n in range(4)])
    for mail in bob.receive(limit=3):
        mail.fail("broken")
    assert "bob keeps failing" in text_of(person.get("")) and not bob.receive()
    do(person, "resume", agent="bob")
    assert bob.receive()


def test_marking_notes_as_read_leaves_questions(person, day):
    (notes,) = re.findall(r'name="id" value="([^"]+)"', person.get("mail/unread?agent=you").text)
    do(person, "read", id=notes)
    assert [mail.id for mail in day.team["you"].peek()] == [day.question.id]


def test_a_refusal_comes_back_in_the_post_offices_words(person, day):
    refused = person.post("do/retry", data={"id": day.task.id})
    assert (refused.status_code, refused.json()["error"]["code"]) == (409, "wrong_state")


def test_the_first_message_of_a_long_thread_is_shown_by_every_link_to_it(person, alice, bob):
    first = alice.send("bob", "word " * 2000 + "THE END")
    alice.send_many([("bob", f"Note {n}") for n in range(60)], thread=first.id)
    page = person.get(f"threads/{first.id}").text
    assert f'id="m-{first.id}"' in page
    (whole,) = re.findall(r'"/dashboard/([^"#]*)[^"]*">Show the whole message', page)
    assert "THE END" in person.get(whole).text


def test_the_guide_stays_until_its_question_is_answered(person, alice, bob):
    alice.send("bob", "Is the build green?", kind="query")
    assert "Let a program answer it" in person.get("").text
    bob.receive()[0].reply("Yes.")
    assert "Let a program answer it" not in person.get("").text


def test_the_source_is_offered_where_markdown_has_taken_characters(person, alice, bob):
    code, plain = alice.send("bob", "__init__.py a*b*c"), alice.send("bob", "1 < 2 & so on")
    assert "Source__init__.py a*b*c" in text_of(person.get(f"threads/{code.id}"))
    assert "Source" not in text_of(person.get(f"threads/{plain.id}"))


def test_a_hit_far_down_or_in_a_files_name_is_shown(person, alice, bob):
    alice.send("bob", "see", attach=File(name="needle.txt", content=b""))
    far = alice.send("bob", "hay " * 2000 + "needle")
    found = person.get("threads?q=needle").text
    assert found.count("<mark>needle</mark>") == 2 and f"?whole={far.id}" in found
