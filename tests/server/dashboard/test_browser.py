"""The dashboard in Chromium, against a real `agentpost serve`."""

import contextlib
import http.server
import json
import re
import threading
import time
from urllib.parse import urlsplit

import httpx
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from agentpost import File
from agentpost.office.approvals import approvals
from agentpost.server.dashboard import markdown
from tests.driving import eventually
from tests.server.dashboard import scene
from tests.server.dashboard.browsing import DESK, PHONE, TABLET, Served

pytestmark = [pytest.mark.browser, pytest.mark.stores("sqlite", "postgres")]


@pytest.fixture
def other_site():
    """A second server on loopback, which notes what is asked of it."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        site.asked, site.url = [], f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, args=(0.05,)).start()
        yield site
        site.shutdown()


def test_the_links_secret_leaves_the_address_and_reaches_no_log(served, page):
    assert page.url == served.at("")
    assert "token" not in page.evaluate("document.cookie")
    expect(page.get_by_text("No mail yet")).to_be_visible()
    page.go_back()
    assert "token" not in page.url
    assert served.link.rpartition("=")[2] not in served.stop()


def test_a_message_from_another_process_appears_within_a_second(page, alice, bob):
    # The best of several, so that a loaded machine passes and a page that only polls does not.
    def delay(number):
        alice.send("bob", f"Greeting {number}.")
        began = time.monotonic()
        page.locator("#latest").get_by_text(f"Greeting {number}.").wait_for()
        return time.monotonic() - began

    assert any(delay(number) < 1 for number in range(5) if number or delay("first"))


def test_a_waiting_ask_gets_the_answer_that_is_typed_here(cli, page, me, alice):
    asking = cli.start("ask", "lin", "May I deploy?", "--as", "alice", "--json")
    expect(page.locator("#attention")).to_contain_text("May I deploy?")
    expect(page).to_have_title("(1) Overview · agentpost")
    page.get_by_label("Answer alice").fill("可以，\n请部署。")
    page.keyboard.press("Control+Enter")
    answer = json.loads(asking.communicate(timeout=60)[0])
    assert (answer["sender"], answer["body"]) == ("lin", "可以，\n请部署。")
    expect(page.get_by_label("Answer alice")).to_have_count(0)


def test_stuck_mail_is_retried_released_and_cancelled(day, page, office):
    attention = page.locator("#attention")
    for button, message, reader in (
        ("Retry", day.dead, "deployer"),
        ("Release", day.held, "reviewer"),
    ):
        attention.get_by_role("button", name=button).click()
        expect(attention.get_by_role("button", name=button)).to_have_count(0)
        assert [mail.id for mail in day.team[reader].receive()] == [message.id]
    for answer in ("Go back", "Cancel 1 message"):
        assert office.status(day.late.id).status == "timeout"
        attention.get_by_role("button", name="Cancel").click()
        page.get_by_role("dialog").get_by_role("button", name=answer).click()
    expect(page.get_by_role("status")).to_have_text("Cancelled 1 message.")
    assert office.status(day.late.id).status == "cancelled"


def test_hostile_mail_is_inert_on_every_page(served, page, office, me, alice, other_site):
    far, run = other_site.url, "window.ran=1"
    html = f"\"'></title></textarea><script>{run}</script><img src={far}/img onerror={run}>"
    body = (
        f"{html}\n\n[click](javascript:{run}) <javascript:{run}> ![pixel]({far}/pixel)\n\n"
        f"<iframe src={far}/frame></iframe><style>@import '{far}/css';</style>\n\n"
        f"<meta http-equiv=refresh content='0;{far}/go'>\n\n```{html}\n{html}\n```"
    )
    office.join("alice", about=html)
    office.configure("attempts", 1)
    file = File(name=f"<img src=x onerror={run}>.svg", content=f"<svg onload='{run}'/>".encode())
    hostile = {"subject": html, "kind": "delegate", "data": {html: html}, "attach": file}
    dead = alice.send("lin", body, **hostile)
    me.receive()[0].fail(html)
    alice.send("lin", body, **hostile)
    expect(page.locator(".question")).to_contain_text("<script>")  # As a live update, too.
    search = "threads?q=" + html.replace("#", "")
    paths = ["", "threads", search, "tasks?who=all", "agents", "mail/dead", "mail/unread?agent=lin"]
    for path in [*paths, f"threads?agent={html}", f"threads/{dead.id}"]:
        assert page.locator("main :is(script, img, iframe, style, meta, [onerror])").count() == 0
        page.goto(served.at(path))
        expect(page.locator("main")).to_contain_text("<script>")
        assert page.locator("a[href^='javascript' i]").count() == 0
        assert page.evaluate("window.ran") is None
    with page.expect_download():
        page.locator(".files a").click()
    assert (page.evaluate("window.ran"), other_site.asked) == (None, [])


def test_a_page_on_another_port_cannot_use_the_cookie(served, page, office, alice, bob, other_site):
    sent = alice.send("bob", "hello")
    page.goto(other_site.url)
    page.set_content(
        f"<form method=post action={served.at('do/cancel')}>"
        f"<button name=id value={sent.id}>Win</button></form>"
    )
    page.get_by_role("button").click()
    expect(page.locator("body")).to_contain_text("foreign_origin")
    assert office.status(sent.id).status == "pending"


def test_the_cookie_that_another_port_is_sent_opens_no_page(served, page):
    cookies = {each["name"]: each["value"] for each in page.context.cookies()}
    assert httpx.get(served.at("threads"), cookies=cookies, trust_env=False).status_code == 401
    assert page.goto(served.at("threads")).status == 200


def test_a_forced_reload_does_not_sign_out(served, page):
    with page.expect_response(lambda response: response.status == 401):
        page.context.new_cdp_session(page).send("Page.reload", {"ignoreCache": True})
    expect(page.get_by_text("No mail yet")).to_be_visible()


def test_updates_keep_the_place_in_a_list(served, page, alice, bob):
    sent = alice.send_many([("bob", f"Note {n}") for n in range(25)])
    page.goto(served.at("threads"))
    page.evaluate("scrollTo(0, 500)")
    row = page.locator(f"#t-{sent[12].id}")
    place = row.bounding_box()["y"]
    page.evaluate("row => getSelection().selectAllChildren(row)", row.element_handle())
    alice.send_many([("bob", f"Newer {n}") for n in range(8)])
    expect(page.get_by_text("Newer 7")).to_be_attached()
    assert row.bounding_box()["y"] == pytest.approx(place, abs=1)
    assert "Note 12" in page.evaluate("String(getSelection())")


def test_a_page_that_was_updated_equals_one_that_is_new(url, page, office):
    def shape():
        # Without times, which move on between the two.
        return page.evaluate(
            "[...document.querySelectorAll('main *:not(svg *)')]"
            ".map(each => `${each.tagName} ${each.getAttribute('id')} ${each.className}`)"
        )

    day = scene.play(url, office, errands=6)
    expect(page.locator(".question")).to_be_visible()
    page.locator("#latest").get_by_role("link", name="Load-test the upload path").focus()
    day.team["planner"].send("tester", "This moves it to the top", thread=day.late.id)
    office.retry(day.dead.id)
    day.team["coder"].send("tester", "The last change")
    expect(page.locator("#latest")).to_contain_text("The last change")
    expect(page.locator("#latest a:focus")).to_have_text("Load-test the upload path")
    updated = shape()
    page.reload()
    assert updated == shape()


def test_a_half_written_reply_outlasts_updates_and_reloads(served, page, office, me, alice, bob):
    first = alice.send("bob", "long\n\n" * 30)
    page.goto(served.at(f"threads/{first.id}"))
    draft = page.get_by_label("Write in this thread")
    expect(draft).to_be_in_viewport()
    draft.fill("I think that")
    place = draft.bounding_box()["y"]
    bob.send("alice", "Meanwhile…", thread=first.id)
    expect(page.get_by_text("Meanwhile…")).to_be_attached()
    assert draft.bounding_box()["y"] == pytest.approx(place, abs=1)
    page.keyboard.type(" we")
    page.reload()
    expect(draft).to_have_value("I think that we")
    # A question takes the place of this form, but not while there is text in it.
    bob.send("lin", "Well?", kind="query", thread=first.id)
    expect(page.get_by_label("Answer bob")).to_be_attached()
    page.get_by_role("button", name="Send").click()
    assert eventually(lambda: bob.peek()[1:])[0].body == "I think that we"


def test_a_refusal_stands_beside_its_field_and_what_was_typed_stays(served, page, office, bob):
    def is_refused(label, words):
        page.get_by_role("button", name="Send").click()
        field = page.get_by_label(label, exact=True)
        expect(field).to_have_accessible_description(re.compile(words))
        expect(field).to_be_focused()

    office.configure("max_body", "1000"), office.configure("max_attachments", "1000")
    page.goto(served.at("write"))
    page.get_by_label("What should the agents call you?").fill("lin")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Your name: lin")).to_be_visible()
    page.get_by_label("To", exact=True).fill("bobb")
    is_refused("Ask for something…", "Write something first")
    page.get_by_label("Ask for something").fill("很" * 400)
    is_refused("Ask for something…", "over the limit of 1000 B")
    page.get_by_label("Ask for something").fill("Are you there?")
    large = {"name": "large.txt", "mimeType": "text/plain", "buffer": b"x" * 2000}
    page.get_by_label("Attach files").set_input_files(large)
    is_refused("Attach files", "The attachments are over the limit")
    page.get_by_role("button", name="Remove large.txt").click()
    is_refused("To", 'Did you mean "bob"')
    cursor = page.locator("main").get_attribute("data-cursor")
    office.join("newcomer")  # A live update takes nothing away.
    expect(page.locator("main")).not_to_have_attribute("data-cursor", cursor)
    expect(page.get_by_role("alert").last).to_contain_text('Did you mean "bob"')
    page.get_by_label("To", exact=True).fill("bob")
    page.get_by_role("button", name="Send").click()
    expect(page.locator(".message")).to_contain_text("Are you there?")
    bob.receive()[0].reply("I am.")
    expect(page.locator(".answer")).to_contain_text("I am.")


def test_it_says_when_it_is_disconnected_and_catches_up(cli, served, page, alice, bob):
    served.stop()
    expect(page.get_by_role("alert")).to_contain_text("Disconnected")
    alice.send("bob", "While you were away")
    Served(cli, urlsplit(served.url).port)
    expect(page.locator("#latest")).to_contain_text("While you were away")
    expect(page.locator("#offline")).to_be_hidden()


def test_a_page_that_fails_says_so_and_not_that_it_is_disconnected(
    browser, server, alice, bob, monkeypatch
):
    with contextlib.closing(browser.new_context()) as context:
        page = context.new_page()
        page.goto(server.dashboard)
        expect(page.get_by_text("Live")).to_be_visible()
        with monkeypatch.context() as broken:
            broken.setattr(markdown, "in_order", None)
            alice.send("bob", "This cannot be drawn")
            expect(page.locator("#outdated")).to_be_visible()
            expect(page.locator("#offline")).to_be_hidden()
            expect(page.get_by_text("Disconnected", exact=True)).to_be_hidden()
            assert "The server has a fault." in page.context.new_page().goto(page.url).text()
        expect(page.locator("#latest")).to_contain_text("This cannot be drawn")
        expect(page.locator("#outdated")).to_be_hidden()


def test_an_open_page_is_signed_out_when_its_token_is_revoked(cli, page):
    (token,) = cli.json("token", "list")
    cli("token", "revoke", token["id"])
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_language_theme_and_filters_are_kept(day, page):
    page.get_by_role("button", name="中文").click()
    page.get_by_role("button", name="切换浅色或深色").click()
    page.get_by_role("link", name="会话", exact=True).click()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.type("upload")
    page.keyboard.press("Enter")
    page.wait_for_url("**/threads?q=upload")
    page.get_by_label("类型").click()
    page.get_by_label("类型").select_option("query")
    page.wait_for_url("**/threads?q=upload&kind=query")


def test_every_field_of_a_draft_is_kept_and_it_is_sent_once(served, page, me, bob):
    def lose_the_response():
        page.evaluate(
            """() => { const real = fetch; window.fetch = async (url, options) => {
                const response = await real(url, options);
                if (options.method === "POST") throw new Error("lost");
                return response; }; }"""
        )

    page.goto(served.at("write"))
    page.get_by_label("To", exact=True).fill("bob")
    page.get_by_label("Subject").fill("Release")
    page.get_by_label("Kind").select_option("query")
    page.get_by_label("Ask for something").fill("Ship it.")
    lose_the_response()
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("status")).to_contain_text("nothing will be sent twice")
    page.get_by_role("button", name="中文").click()
    expect(page.get_by_label("主题")).to_have_value("Release")
    page.get_by_role("button", name="发送").click()
    expect(page.get_by_role("status")).to_contain_text("没有重复发送")
    assert [(m.subject, m.kind, m.body) for m in bob.peek()] == [("Release", "query", "Ship it.")]


def test_a_draft_is_not_shown_to_whoever_signs_in_next(cli, served, page, me, bob):
    token = cli.json("token", "create", "bob")["secret"]
    page.goto(served.at("write"))
    page.get_by_label("Ask for something").fill("A secret")
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Token").fill(token)
    assert "A secret" not in page.evaluate("JSON.stringify(sessionStorage)")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Ask for something")).to_have_value("")
    page.get_by_label("Ask for something").fill("Another")
    page.evaluate("hash => location.hash = hash", urlsplit(served.link).fragment)
    expect(page.get_by_role("heading", name="Write as lin")).to_be_visible()
    expect(page.get_by_label("Ask for something")).to_have_value("")


def test_back_shows_the_search_that_gave_the_results(served, page, alice, bob):
    alice.send_many([("bob", "apples"), ("bob", "pears")])
    page.goto(served.at("threads"))
    for word in ("apples", "pears"):
        page.get_by_label("Search the mail").fill(word)
        page.keyboard.press("Enter")
        expect(page.locator("mark")).to_have_text(word)
    page.go_back()
    expect(page.locator("mark")).to_have_text("apples")
    expect(page.get_by_label("Search the mail")).to_have_value("apples")


def test_what_is_being_read_stays_and_newest_reaches_the_end(served, page, me, alice, bob):
    first = alice.send("bob", "Start")
    notes = alice.send_many([("bob", f"Note {n}.") for n in range(40)], thread=first.id)
    page.goto(served.at(f"threads/{notes[-1].id}"))
    reading = page.get_by_text("Note 16.")
    place = reading.bounding_box()["y"]
    alice.send_many([("bob", f"More {n}.") for n in range(90)], thread=first.id)
    expect(page.get_by_text("More 20.")).to_be_attached()
    assert reading.bounding_box()["y"] == pytest.approx(place, abs=1)
    page.get_by_role("link", name="Newest").click()
    expect(page.get_by_text("More 89.")).to_be_in_viewport()


def test_a_draft_follows_its_request_from_correction_to_follow_up(served, page, me, bob):
    task = me.send("bob", "Build it", kind="delegate")
    (claim,) = bob.receive()
    page.goto(served.at(f"tasks/{task.id}"))
    page.get_by_label("Send bob a correction").fill("Now test")
    notes = {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"Both cases."}
    page.get_by_label("Attach files").set_input_files(notes)
    page.get_by_role("button", name="Options").click()
    page.get_by_label("Kind").select_option("query")
    page.get_by_label("Send bob a correction").focus()
    claim.reply("Built.")
    expect(page.get_by_label("Follow up with bob")).to_be_focused()
    page.keyboard.type(" it")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Now test it")
    (mail,) = bob.peek()
    assert (mail.kind, mail.thread, mail.attachments[0].name) == ("query", task.id, "notes.txt")
    assert eventually(lambda: not me.peek())


def test_a_question_that_is_answered_elsewhere_leaves_only_its_draft(page, me, alice):
    alice.send("lin", "May I?", kind="query")
    page.get_by_label("Answer alice").fill("Let me think")
    me.receive()[0].reply("Yes.")
    expect(page.get_by_label("Your draft")).to_have_value("Let me think")
    expect(page.locator(".question")).to_have_count(0)
    page.get_by_role("button", name="Discard").click()
    expect(page.get_by_label("Your draft")).to_have_count(0)


def test_closing_offers_to_cancel_what_is_still_owed(served, page, office, me, bob):
    task = me.send("bob", "Build it", kind="delegate")
    page.goto(served.at(f"threads/{task.id}"))
    page.get_by_text("Controls").click()
    page.get_by_role("button", name="Close the thread").click()
    for role in ("status", "dialog"):
        page.get_by_role(role).get_by_role("button", name="Cancel and stop").click()
    expect(page.get_by_role("status")).to_have_text("Closed, and 1 message cancelled.")
    assert office.status(task.id).status == "cancelled"


def test_a_tool_call_is_approved_and_the_next_is_not_by_the_same_click(page, desk, office, me, bob):
    first, second = (scene.ask_approval(office, "bob", action) for action in ("make", "reboot"))
    expect(page).to_have_title("(2) Overview · agentpost")
    page.evaluate(
        """new MutationObserver(([change]) => window.paused = change.target.closest("div").id)
            .observe(document.body, {subtree: true, attributeFilter: ["disabled"]})"""
    )
    page.locator(f"#approval-{first.id}").get_by_role("button", name="Approve").click()
    assert eventually(lambda: page.evaluate("window.paused")) == f"decide-{second.id}"
    page.get_by_label("Why not?").fill("Not now.")
    page.get_by_role("button", name="Refuse").click()
    expect(page.get_by_text("Nothing needs you.")).to_be_visible()
    reasons = [desk.call(approvals.approval, each.id).reason for each in (first, second)]
    assert reasons == ["lin approved it", "lin refused it: Not now."]


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize(
    ("viewport", "scheme", "locale"),
    [(DESK, "light", "en"), (TABLET, "light", "en"), (PHONE, "dark", "zh-CN")],
)
def test_every_page_fits_and_passes_axe(served, open_page, office, day, viewport, scheme, locale):
    wide = office.join("w" * 64, about="x" * 900)
    sprawl = wide.send("@team", "y" * 900 + "\n\n    " + "z" * 900, subject="s" * 900, kind="query")
    page = open_page(viewport=viewport, color_scheme=scheme, locale=locale)
    paths = [
        "",
        "threads",
        "threads?q=upload",
        "tasks?who=all",
        "agents",
        "write",
        "mail/held",
        "nowhere",
    ]
    paths += [
        "cost",
        "blocked",
        "approvals",
        f"tasks/{day.task.id}?open={day.task.id}.coder",
        "you",
    ]
    paths += [f"threads/{each.id}" for each in (day.task, day.dead, day.question, sprawl)]
    endless = wide.send("you", "word " * 13_000, new_chain=True)
    paths += [f"threads/{endless.id}?whole={endless.id}"]
    for path in [*paths, "mail/unread?agent=you", "signed out"]:
        if path == "signed out":
            page.context.clear_cookies()
        if path in ("", "approvals"):
            scene.ask_approval(office, "w" * 64, "v" * 900)
        page.goto(served.at(path.replace("signed out", "")))
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"], path
        if viewport is TABLET:  # Only the layout differs.
            continue
        found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
        assert found.violations_count == 0, (path, found.generate_report())
