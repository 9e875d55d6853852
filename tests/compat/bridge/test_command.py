import re
import subprocess
import sys
from pathlib import Path

import pytest

from agentpost.compat.bridge.command import main
from agentpost.office.values import headers


@pytest.fixture
def command(capsys):
    def run(*words, status=0):
        assert main(list(words)) == status
        return capsys.readouterr().out

    return run


def test_the_installed_command_sends_standard_input(su_er):
    program = Path(sys.executable).with_name("agent-bridge")
    subprocess.run(
        [program, "send", "su-er", "-", "--as", "dev"], input="你好".encode(), check=True
    )
    assert [(m.sender, m.kind, m.body) for m in su_er.peek()] == [("dev", "notify", "你好")]


def test_send_waits_and_history_shows_it_with_no_control_characters(command, listen):
    listen("su-er", lambda mail: "fine\x1b[2J")
    assert command("send", "su-er", "how?", "--wait").endswith("fine\\x1b[2J\n")
    shown = command("history", "su-er", "--limit", "1")
    assert "│ fine\\x1b[2J" in shown and "how?" not in shown


def test_failures_exit_with_1_and_name_the_cause(command, su_er):
    assert "AGENT_NOT_FOUND" in command("send", "suer", "hi", status=1)
    late = command("send", "su-er", "hi", "--wait", "--timeout", "0.02", status=1)
    assert late.startswith("❌") and "agentpost run --as su-er" in late


def test_a_conversation_goes_on_from_one_call_to_the_next(command, listen):
    got = listen("su-er")
    thread = re.search(r"conv_\S+", command("conversation", "su-er"))[0]
    for said in ("one", "two"):
        assert f"re: {said}" in command("send", "su-er", said, "--thread", thread)
    assert [mail.turn for mail in got] == [1, 2]
    command("send", "su-er", "[END]", "--thread", thread)
    assert "is closed" in command("send", "su-er", "more", "--thread", thread, status=1)


def test_type_writes_a_header(command, su_er):
    command("send", "su-er", "写周报", "--type", "DELEGATE")
    (mail,) = su_er.peek()
    read = headers.read(mail.body)
    assert (mail.kind, read.claimed_sender, read.body) == ("delegate", "main", "写周报")


def test_list_and_config_show_what_openclaw_allows(command, configure):
    configure(enabled=True, allow=["main", "su-er"])
    assert re.search(r"^su-er +🐙 SU-ER .*✅.*\ntuan .*❌", command("list"), re.MULTILINE)
    assert "启用状态：✅ 已启用\n通信白名单：main, su-er\n会话可见性：all\n" in command("config")
    configure(enabled=False)
    assert "启用状态：❌ 未启用" in command("config")


def test_the_commands_of_bridge_api_are_there_too(command, listen):
    listen("su-er")
    assert command("ping", "-t", "su-er").startswith("✅")
    assert command("notify", "-t", "su-er", "-m", "news").startswith("✅")
    assert "re: hi" in command("ask", "--target", "su-er", "--message", "hi")
    assert '"replied": 2' in command("stats")


@pytest.mark.slow
def test_each_module_runs_as_a_program(command, listen):
    def python(*words):
        done = subprocess.run([sys.executable, *words], capture_output=True, check=True)
        return done.stdout.decode()

    listen("su-er")
    thread = re.search(r"conv_\S+", command("conversation", "su-er"))[0]
    command("send", "su-er", "one", "--thread", thread)

    assert python("-m", "conversation_manager", "list") == (
        f"📋 活跃对话线程：1\n  {thread}: main → su-er (1 轮)\n"
    )
    assert python("-m", "message_tracker", "stats").endswith(
        "  等待中：0\n  历史记录：1\n  状态分布：{'replied': 1}\n"
    )
    assert "su-er" in python("-c", "from bridge_api import main; main()", "list")
    assert "su-er" in python("-m", "bridge_core", "list")
