"""The page behind a link, on a real server."""

import contextlib
import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from agentpost.alerts import addresses, links
from agentpost.errors import Invalid
from agentpost.extensions.alerts.pending import pending_alerts
from agentpost.office.agents import tokens
from agentpost.office.approvals import approvals, denials
from agentpost.office.mail import control, events, replies, threads
from agentpost.office.turns import deferring
from agentpost.server.running import Server
from tests.alerts.receivers import subscribe
from tests.driving import eventually

pytestmark = pytest.mark.slow

PUBLIC = "https://post.example.org"


@pytest.fixture
def server(url, me, receiver):
    with Server(url, public_url=f"{PUBLIC}/") as running:
        yield running


@pytest.fixture
def phone(server):
    """Reaches the server as through a proxy for the public URL."""
    headers = {"Host": "post.example.org", "Origin": PUBLIC}
    options = {"timeout": 60, "trust_env": False, "verify": False}
    with httpx.Client(base_url=server.url, headers=headers, **options) as client:
        yield client


@pytest.fixture
def link_to(url, server, desk, receiver):
    """The path of the link that an alert for a message has."""

    def make(id, language="en"):
        found = desk.call(pending_alerts, "me")
        item = next(each for each in found.items if each.message == id)
        link = links.make(subscribe(url, receiver, language=language), item, found.now)
        assert link.startswith(f"{PUBLIC}/alert/")
        return link.removeprefix(PUBLIC)

    return make


@pytest.fixture
def asked(alice, me):
    return alice.send("me", "Drop <b>it</b>?", kind="query")


@pytest.fixture
def approval(desk, me, alice):
    """Has alice's turn ask for one more, of a text that no alert has room for."""
    me.send("alice", "Tidy up.", kind="delegate")
    claim, turn = alice.receive()[0].claim, desk.speaking_as("alice")
    action = f"Drop <b>{'W' * 600}</b>\n\n  \u202e; reboot"
    return lambda: turn.call(approvals.request_approval, claim, "Bash", action, 600)


def refused(phone, link, status, why):
    for response in (phone.get(link), phone.post(link, data={"body": "Mine."})):
        assert (response.status_code, why in response.text) == (status, True), response.text
        assert "Drop" not in response.text and "<form" not in response.text


@pytest.mark.stores("sqlite", "postgres")
def test_fetching_changes_nothing_and_a_double_tap_sends_one_answer(
    phone, link_to, asked, desk, alice
):
    link, before = link_to(asked.id), desk.call(events.log).cursor
    assert "Drop &lt;b&gt;it&lt;/b&gt;?" in phone.get(link, params={"body": "Yes."}).text
    assert phone.head(link).status_code == 200
    assert "Write something first." in phone.post(link, data={"body": " "}).text
    assert desk.call(events.log).cursor == before

    with ThreadPoolExecutor() as pool:
        taps = pool.map(lambda _: phone.post(link, data={"body": "是。\r\nGo."}), range(2))
        assert sorted(tap.status_code for tap in taps) == [200, 200]
    (answer,) = alice.receive()
    assert (answer.sender, answer.body, answer.reply_to) == ("me", "是。\nGo.", asked.id)
    assert alice.receive() == []
    assert "Sent to alice." in phone.post(link, data={"body": "是。\nGo."}).text
    refused(phone, link, 410, "already been answered")
    assert "was not sent" in phone.post(link, data={"body": "No, wait."}).text


def test_a_link_that_is_altered_anywhere_does_nothing(phone, link_to, asked, office):
    link = link_to(asked.id)
    start = len("/alert/")
    changed = [f"{link[:n]}{'ab'[link[n] == 'a']}{link[n + 1 :]}" for n in range(start, len(link))]
    for other in (
        *changed[::6],
        changed[-1],
        link[:-1],
        link + "a",
        link + "/x",
        "/alert/中",
        "/alert/",
    ):
        refused(phone, other, 404, "was altered")
    assert office.status(asked.id).status == "pending"
    assert "链接无效" in phone.get(link[:-1], headers={"Accept-Language": "zh-CN,en;q=0.8"}).text


def test_a_link_ends_after_a_day_or_with_its_address(phone, link_to, asked, url, office, later):
    link = link_to(asked.id, "zh")
    later(links.LIFETIME + 1)
    refused(phone, link, 410, "链接已过期")
    assert "Mine." in phone.post(link, data={"body": "Mine."}).text

    link = link_to(asked.id)
    assert phone.get(link).status_code == 200
    addresses.remove(*addresses.listed(url))
    refused(phone, link, 404, "has been removed")
    assert office.status(asked.id).status == "pending"


def test_a_link_opens_no_other_door(phone, link_to, asked):
    link = link_to(asked.id)
    assert not phone.get(link).cookies
    bearer = {"Authorization": f"Bearer {link.rpartition('/')[2]}"}
    assert phone.post("/v1/agents", json={}, headers=bearer).status_code == 401
    assert phone.get("/dashboard/").status_code == 401


@pytest.mark.stores("sqlite", "postgres")
def test_a_link_releases_its_own_message_only(phone, link_to, office, desk, alice, bob):
    desk.call(control.mute_agent, "alice")
    first, second = alice.send("bob", "Drop one."), alice.send("bob", "Drop two.")
    link, other = link_to(first.id), link_to(second.id)
    assert "Released." in phone.post(link, data={"id": second.id, "body": "Hello."}).text
    assert [office.status(m.id).status for m in (first, second)] == ["pending", "held"]
    assert "Released." in phone.post(link).raise_for_status().text
    assert "back in its recipient" in phone.get(link).text

    office.configure("operator", "bob")
    refused(phone, other, 403, "no longer the operator")


def test_release_says_beforehand_that_it_reopens_a_thread(phone, link_to, office, desk, alice, bob):
    desk.call(control.mute_agent, "alice")
    held = alice.send("bob", "One more thing.")
    link = link_to(held.id)
    page = phone.get(link).text
    assert "reopen" not in page and 'name="thread" value="open"' in page

    desk.call(threads.close_thread, held.id)
    asked_again = phone.post(link, data={"thread": "open"})

    assert asked_again.status_code == 409 and "nothing has been released" in asked_again.text
    assert "Release, and reopen the thread" in asked_again.text
    assert office.status(held.id).status == "held" and office.thread(held.id).closed
    assert "the thread is open again" in phone.post(link).text
    assert not office.thread(held.id).closed


@pytest.mark.parametrize("by_model", [True, False])
def test_a_result_names_its_task_and_lists_each_denial_once_in_the_pages_language(
    phone, link_to, desk, me, alice, by_model
):
    me.send("alice", "Tidy the <logs>.", subject="Spring cleaning", kind="delegate")
    claim, turn = alice.receive()[0].claim, desk.speaking_as("alice")
    turn.call(denials.record_denial, claim, "Bash", "rm *.log *.old", code="not_permitted")
    result = turn.call(replies.reply, claim, "Done.", data={"files": 3}, by_model=by_model)

    link = link_to(result.id, "zh")
    page = phone.get(link).text

    assert page.count("Spring cleaning") == 1 and "Tidy the &lt;logs&gt;." in page
    assert page.count("rm *.log *.old") == 1 and "1 次工具调用被拒绝" in page and "files" in page
    assert not re.search("denied|permission|postmaster", page)
    assert "it needs a permission" in phone.get(link, params={"language": "en"}).text


def test_a_notice_of_no_result_names_its_task_and_takes_no_answer(phone, link_to, desk, me, alice):
    me.send("alice", "Tidy the logs.", kind="delegate")
    claim, turn = alice.receive()[0].claim, desk.speaking_as("alice")
    turn.call(denials.record_denial, claim, "Bash", "rm *.log", code="not_permitted")
    turn.call(deferring.conclude, claim, "只做了一半。", by_model=True, ending="unconfirmed")
    link = link_to(me.peek()[0].id, "zh")

    page = phone.get(link).text

    assert "Tidy the logs." in page and "只做了一半。" in page and page.count("rm *.log") == 1
    assert not re.search("denied|permission|<form|unconfirmed", page)
    assert phone.post(link, data={"body": "Go on."}).status_code == 409
    assert alice.receive() == []


def test_marks_that_rendering_drops_can_be_read_in_the_source(phone, link_to, me, alice):
    link = link_to(alice.send("me", "May I edit __init__.py?", kind="query").id)
    assert "?source" in (page := phone.get(link).text) and "__init__" not in page
    assert "__init__.py" in phone.get(f"{link}?source").text


def test_a_question_shows_the_tasks_above_it_only_to_whoever_may_read_them(
    phone, link_to, office, me, alice, bob, carol
):
    carol.send("alice", "Ship 2.4", kind="delegate")
    alice.receive()
    alice.send("bob", "Migrate the table", kind="delegate")
    bob.receive()
    link = link_to(bob.send("me", "May I drop it?", kind="query").id)
    assert re.search(
        "(?s)carol → alice.*Ship 2.4.*Migrate the table.*drop it", phone.get(link).text
    )

    office.configure("operator", "carol")

    page = phone.get(link).text
    assert "drop it" in page and "Ship" not in page and "Migrate" not in page


def test_a_link_retries_one_death_and_not_the_next(phone, link_to, office, alice, bob, later):
    office.configure("attempts", "1")
    sent = alice.send("bob", "Drop it.")
    bob.receive()[0].fail("No disk.")
    link = link_to(sent.id)
    assert "No disk." in phone.get(link).text
    assert all("tried again" in phone.post(link).text for _ in range(2))
    later(1)
    bob.receive()[0].fail("No disk.")
    refused(phone, link, 410, "stopped since this link was made")


def test_an_answer_that_is_refused_stays_in_the_form(phone, link_to, asked, office):
    link = link_to(asked.id)
    office.configure("max_body", "1024")
    response = phone.post(link, data={"body": "x" * 1100})
    assert response.status_code == 413 and f"{'x' * 1100}</textarea>" in response.text
    assert office.status(asked.id).status == "pending"


def test_only_the_approve_button_of_a_link_approves(phone, link_to, approval, desk, later):
    def state(asked):
        return desk.call(approvals.approval, asked.id).state

    first, second, third = approval(), approval(), approval()
    yes, no, late = (link_to(each.id) for each in (first, second, third))
    phone.get(yes, params={"decision": "approve"})
    assert state(first) == "waiting"

    assert "Approved." in phone.post(yes, data={"decision": "approve"}).text
    assert "Refused." in phone.post(no, data={"body": "yes"}).text
    later(31)
    assert [state(each) for each in (first, second, third)] == ["approved", "refused", "lapsed"]
    refused(phone, yes, 410, "already been approved")
    assert "Approved." in phone.post(yes, data={"decision": "approve"}).raise_for_status().text
    assert "Refused." in phone.post(no).raise_for_status().text
    assert "already been refused" in phone.post(no, data={"decision": "approve"}).text
    refused(phone, late, 410, "This approval has lapsed")


def test_an_a2a_card_advertises_the_public_url(phone, server, desk):
    bearer = {"Authorization": f"Bearer {desk.call(tokens.create_token, 'me').secret}"}
    card = phone.get("/a2a/me/.well-known/agent-card.json", headers=bearer | {"Host": "localhost"})
    assert card.json()["supportedInterfaces"][0]["url"] == f"{PUBLIC}/a2a/me"


def test_there_are_links_only_while_a_server_has_a_public_url(url, me):
    with Server(url, public_url=PUBLIC), Server(url):
        assert links.public_url(url) == PUBLIC
    assert links.public_url(url) is None


@pytest.mark.parametrize(
    "wrong",
    ["", "post.example.org", "ftp://a", "https://", "http://a:x", "http://u:p@a", "http://a?b"],
)
def test_a_public_url_that_no_link_could_begin_with_is_refused(url, wrong):
    with pytest.raises(Invalid, match="public URL"):
        Server(url, public_url=wrong)


@pytest.mark.browser
@pytest.mark.stores("sqlite", "postgres")
@pytest.mark.parametrize(
    ("kind", "language", "label", "button", "sent"),
    [
        ("ntfy", "en", "Your answer", "Send", "Sent to alice."),
        ("webhook", "zh", "你的回答", "发送", "已发给 alice。"),
    ],
)
def test_a_question_is_answered_from_a_phone(
    url, office, me, alice, receiver, kind, language, label, button, sent
):
    from axe_playwright_python.sync_playwright import Axe

    from tests.server.dashboard.chromium import launched

    subscribe(url, receiver, kind=kind, language=language)
    with Server(url) as server, links.published(url, server.url), launched() as browser:
        site, words = "https://example.org/report", f"<script>alert(1)</script> {'W' * 300}"
        asked = alice.send("me", f"**Look:** {site} {words}", kind="query")
        eventually(lambda: receiver.texts)
        size = {"width": 360, "height": 640}
        with contextlib.closing(browser.new_context(viewport=size, is_mobile=True)) as context:
            page, errors = context.new_page(), []
            page.on("console", lambda line: errors.append(line.text))
            page.goto(receiver.link())
            assert page.inner_text("article").strip() == f"Look: {site} {words}"
            assert page.get_by_role("link", name=site).get_attribute("href") == site
            assert (page.evaluate("document.documentElement.scrollWidth"), errors) == (360, [])
            assert Axe().run(page).violations_count == 0
            assert office.status(asked.id).status == "pending"

            page.get_by_label(label).fill("Yes.\n好。")
            page.keyboard.press("Tab")
            assert page.inner_text(":focus") == button
            page.keyboard.press("Enter")
            page.get_by_role("heading", name=sent).wait_for()
            assert page.reload().status == 200  # That posts the form again.
            page.get_by_role("heading", name=sent).wait_for()
    assert (alice.receive()[0].body, len(receiver.texts)) == ("Yes.\n好。", 1)


@pytest.mark.browser
@pytest.mark.stores("sqlite", "postgres")
def test_a_tool_call_is_read_whole_and_approved_from_a_phone(url, desk, approval, receiver):
    from axe_playwright_python.sync_playwright import Axe

    from tests.server.dashboard.chromium import launched

    subscribe(url, receiver, language="zh")
    with Server(url) as server, links.published(url, server.url), launched() as browser:
        size = {"width": 360, "height": 640}
        with contextlib.closing(browser.new_context(viewport=size, is_mobile=True)) as context:
            page, asked = context.new_page(), approval()
            (alert,) = eventually(lambda: receiver.texts)
            assert "alice 请求使用 Bash" in alert and "reboot" not in alert
            page.goto(receiver.link())
            assert page.text_content("pre") == asked.action
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            desk.speaking_as("alice").call(approvals.await_approval, asked.id)
            assert Axe().run(page).violations_count == 0

            page.get_by_role("button", name="批准").click()
            page.get_by_role("heading", name="已批准").wait_for()
    assert desk.call(approvals.approval, asked.id).state == "approved"
