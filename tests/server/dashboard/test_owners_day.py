"""An owner's day in the browser, with real workers behind it and no terminal."""

import sys

import pytest
from playwright.sync_api import expect

from tests.driving import eventually, listening
from tests.server.dashboard.browsing import PHONE

pytestmark = [pytest.mark.browser, pytest.mark.timeout(600)]

MANAGER = """
import subprocess, sys
task = sys.stdin.read()
if task.startswith("Ship"):
    ask = [sys.executable, "-m", "agentpost", "ask", "dev", "Build slowly", "--timeout", "5m"]
    print("Shipped.", subprocess.run(ask, capture_output=True, text=True).stdout)
elif task.startswith("Announce"):
    print("Announced.")
"""
DEV = """
import os, sys, time
task, go_on = sys.stdin.read(), sys.argv[1]
if "slowly" in task:
    for step in ("Compiling", "Linking"):
        print(f"{step} <main.c>", file=sys.stderr, flush=True)
        while not os.path.exists(f"{go_on}-{step}"):
            time.sleep(0.05)
elif "Deploy" in task and not os.path.exists(f"{go_on}-room"):
    sys.exit("Copying the files\\nerror: the disk is full")
print("It is built." if "Build" in task else "It is deployed.")
"""


@pytest.fixture
def start(cli, office):
    def started(name, *program):
        office.join(name)
        cli.start("run", "--as", name, "--", *map(str, program))
        eventually(lambda: listening(office, name))

    return started


class Keys:
    """Works a page with the keyboard alone."""

    def __init__(self, page):
        self._page = page

    def go_to(self, target):
        expect(target).to_be_visible()
        for _ in range(80):
            if target.evaluate("it => it === document.activeElement"):
                return expect(target).to_be_in_viewport()
            self._page.keyboard.press("Tab")
        pytest.fail(f"The Tab key does not reach {target}.")

    def press(self, target):
        self.go_to(target)
        self._page.keyboard.press("Enter")

    def type(self, target, text):
        self.go_to(target)
        self._page.keyboard.press("Control+A")
        self._page.keyboard.type(text)

    def send(self):
        self._page.keyboard.press("Control+Enter")


def test_a_day_by_keyboard_alone(open_page, start, office, me, tmp_path):
    office.configure("attempts", 1)
    start("manager", sys.executable, "-c", MANAGER)
    start("dev", sys.executable, "-c", DEV, tmp_path / "go")
    office.pause("manager")
    page = open_page()
    keys, said, tree = Keys(page), page.get_by_role("status"), page.locator("#tree")

    def button(name, within=page):
        return within.get_by_role("button", name=name, exact=True)

    def ask(name, words):
        keys.type(page.get_by_label("Ask for something"), words)
        keys.type(page.get_by_label("To", exact=True), name)
        keys.send()
        expect(page.get_by_label("Ask for something")).to_have_value("")
        return page.locator("#requests li", has_text=words)

    # A request is stuck, says why, and is set going from its own page.
    row = ask("manager", "Ship 2.4")
    expect(row).to_contain_text("manager is paused")
    keys.press(row.get_by_role("link", name="Ship 2.4"))
    part = tree.locator("li", has_text="Build slowly")
    keys.press(button("Resume manager", tree))
    keys.press(button("Watch", part))
    expect(part.get_by_role("group")).to_contain_text("Compiling <main.c>")
    keys.type(page.get_by_label("Send manager a correction"), "Call it 2.4.0")
    (tmp_path / "go-Compiling").touch()
    expect(part.get_by_role("group")).to_contain_text("Linking")
    keys.send()
    expect(said).to_have_text("Sent as a correction.")
    (tmp_path / "go-Linking").touch()
    expect(page.locator(".message.answer")).to_contain_text("Shipped. It is built.")

    # After the result, the same box follows up.
    keys.type(page.get_by_label("Follow up with manager"), "Announce it")
    keys.send()
    expect(page.locator(".message.answer").last).to_contain_text("Announced.")
    keys.press(page.get_by_role("link", name="Overview"))
    expect(page.locator("#requests li", has_text="Ship 2.4")).to_contain_text("It is built.")

    # A failure needs the owner, who reads its turn and tries again.
    ask("dev", "Deploy it")
    failure = page.locator("#attention li", has_text="Deploy it")
    expect(failure).to_contain_text("error: the disk is full")
    keys.press(failure.get_by_role("link"))
    keys.press(button("Read its turns"))
    expect(tree.get_by_role("group")).to_contain_text("Copying the files")
    (tmp_path / "go-room").touch()
    keys.press(button("Retry"))
    expect(page.locator(".message.answer")).to_contain_text("It is deployed.")

    # A task that got no result stays until it has been seen, and a cancel asks first.
    keys.press(page.get_by_role("link", name="Overview"))
    expect(ask("manager", "Do nothing")).to_contain_text("No result")
    page.reload()
    keys.press(button("Mark as seen"))
    expect(page.get_by_text("Nothing needs you.")).to_be_visible()
    office.pause("dev")
    keys.press(ask("dev", "Build another").get_by_role("link"))
    keys.press(button("Cancel", tree))
    keys.press(button("Cancel 1 message"))
    expect(said).to_have_text("Cancelled 1 message.")


def test_a_morning_on_a_chinese_phone(open_page, start, office, me):
    start("甲", "echo", "用 SQLite。")
    start("乙", "echo", "同意。")
    page = open_page(viewport=PHONE, locale="zh-CN", has_touch=True)

    def ask(kind, words):
        page.get_by_label("要交代什么事").fill(words)
        page.get_by_label("收件人").fill("甲，乙")
        page.get_by_label("类型").select_option(kind)

    ask("discuss", "用哪个数据库？")
    page.get_by_label("轮数").fill("1")
    page.get_by_role("button", name="发送").tap()
    page.locator("#requests li", has_text="已完成").get_by_role("link").tap()
    expect(page.locator(".message .bubble")).to_have_text(
        ["用哪个数据库？", "用 SQLite。", "同意。", "用 SQLite。"]
    )
    expect(page.get_by_label("向 甲 继续跟进")).to_be_in_viewport()

    office.pause(["甲", "乙"])
    page.get_by_role("link", name="概览").tap()
    ask("any", "看看这个")
    # It is larger than what a browser that is not signed in may send.
    file = {"name": "日志.bin", "mimeType": "application/octet-stream", "buffer": bytes(6 * 2**20)}
    page.get_by_label("添加附件").set_input_files(file)
    page.get_by_role("button", name="选项").tap()
    page.get_by_label("限时", exact=True).fill("2")
    page.get_by_role("button", name="发送").tap()
    row = page.locator("#requests li", has_text="看看这个")
    expect(row).to_contain_text("现在谁都接不了")
    (task,) = office.agent("乙").peek()
    assert (task.deadline - task.sent_at).total_seconds() == 7200
    assert [(each.name, each.size) for each in task.attachments] == [("日志.bin", 6 * 2**20)]
    row.get_by_role("button", name="恢复").tap()
    expect(row).to_contain_text("已完成")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
