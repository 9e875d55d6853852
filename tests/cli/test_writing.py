"""`send`, `ask` and `reply`, run as real processes."""

import os
import re
import signal
import subprocess

import pytest

import agentpost
from tests.driving import AGENTPOST

FIELDS = {"id", "sender", "recipients", "kind", "subject", "body", "data", "thread", "reply_to"}
FIELDS |= {"expects_reply", "sent_at"}


@pytest.fixture(autouse=True)
def two_agents(cli, alice, bob):
    cli.env["AGENTPOST_AGENT"] = "alice"


def test_a_question_is_sent_read_and_answered(cli):
    sent = cli.json("send", "bob", "绿了吗？", "--kind", "query", "--data", '{"build": 41}')
    (mail,) = cli.json("inbox", "--as", "bob")
    answer = cli.json("reply", mail["claim"], "Yes.", "--as", "bob")

    assert sent.keys() >= FIELDS and mail.keys() >= FIELDS | {"claim", "attempt"}
    assert re.fullmatch("[2-9a-kmnp-z]{12}", sent["id"]) and mail["claim"].startswith(sent["id"])
    assert (mail["body"], mail["data"]) == ("绿了吗？", {"build": 41})
    assert (answer["reply_to"], answer["thread"]) == (sent["id"], sent["id"])
    assert cli.json("status", sent["id"])["status"] == "replied"
    assert [m["body"] for m in cli.json("thread", answer["id"])] == ["绿了吗？", "Yes."]


def test_ask_prints_the_answer_alone(cli, bob):
    asking = cli.start("ask", "bob", "green?")
    bob.receive(wait=60)[0].reply("Yes.")

    assert (asking.communicate()[0], asking.returncode) == ("Yes.\n", 0)


def test_ask_exits_3_on_a_timeout_with_the_questions_id(cli, bob, carol):
    error = cli.json("ask", "bob", "green?", "--timeout", "0.05", status=3)["error"]
    several = cli.json("ask", "bob,carol", "green?", "--timeout", "0.05", status=3)

    assert (error["code"], error["id"]) == ("timeout", bob.receive()[0].id)
    assert [(each["recipient"], each["message"]) for each in several] == [
        ("bob", None),
        ("carol", None),
    ]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_answer_to_an_ask_that_was_stopped_goes_to_the_inbox(cli, alice, bob, how):
    asking = cli.start("ask", "bob", "green?")
    (question,) = bob.receive(wait=60)
    asking.send_signal(how)
    assert "Traceback" not in asking.communicate()[1]

    question.reply("Yes.")

    assert [mail.body for mail in alice.receive()] == ["Yes."]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("第一行\nline 2\n\n", "utf-8"),
        ("第一行\r\nline 2\r\n", "utf-8-sig"),
        ("第一行\r\nline 2\n", "utf-16"),
        ("第一行\nline 2", "utf-8"),
    ],
)
def test_piped_text_keeps_its_line_ends_however_it_was_saved(cli, text, encoding):
    piped = text.encode(encoding)
    sent = cli.json("send", "bob", "-", input=piped, env={"LC_ALL": "C", "PYTHONUTF8": "0"})

    assert sent["body"] == text


@pytest.mark.parametrize(
    ("words", "piped", "status", "code"),
    [
        (["send", "bobb", "x"], None, 1, "unknown_agent"),
        (["send", "../bob", "x"], None, 1, "invalid_name"),
        (["send", "bob", "x", "--as", "alicia"], None, 1, "unknown_agent"),
        (["send", "bob", b"\xff\xfe!"], None, 1, "invalid_text"),
        (["send", "bob", "-"], "构建失败了，请看日志".encode()[:-1], 1, "invalid_text"),
        (["send", "bob", "-"], b"a\0b", 1, "invalid_text"),
        (["send", "bob", "x", "--data", "{"], None, 1, "invalid_data"),
        (["send", "bob", "x", "--data", "[" * 100_000], None, 1, "invalid_data"),
        (["send", "bob", "x", "--data", '{"x": "\\ud800"}'], None, 1, "invalid_text"),
        (["send", "bob", "x", "--attach", "/dev/zero"], None, 1, "too_large"),
        (["send", "bob", "x", "--attach", "."], None, 1, "unreadable_file"),
        (["send", "bob", "x", "--thread", "nope"], None, 1, "unknown_message"),
        (["send", "bob", "x", "--url", "redis://x"], None, 1, "invalid_url"),
        (["send", "bob", "x", "--delay", "nan"], None, 2, "usage"),
        (["log", "--since", "2026"], None, 2, "usage"),
        (["send", "bob"], None, 2, "usage"),
        (["sned", "bob", "x"], None, 2, "usage"),
        (["join", "carol", "a b"], None, 1, "invalid_name"),
        (["inbox", "--limit", "0"], None, 1, "invalid"),
        (["done", "222222222222.222222"], None, 1, "unknown_message"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_error_and_changes_nothing(cli, office, bob, words, piped, status, code):
    error = cli.json(*words, input=piped, status=status)["error"]

    assert error["code"] == code and error["message"] and error["hint"]
    assert (len(office.agents()), bob.peek()) == (2, [])


def test_an_endless_pipe_is_refused(url):
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        words = ["send", "bob", "-", "--as", "alice", "--url", url]
        done = subprocess.run([*AGENTPOST, *words], stdin=endless.stdout, capture_output=True)
        endless.kill()

    assert (done.returncode, done.stdout) == (1, b"") and b"over the limit of 1 MiB" in done.stderr


@pytest.mark.slow
def test_a_person_follows_up_on_what_ask_has_printed(office, bob, cli):
    me = office.join("me")
    screen, terminal = os.openpty()
    words = [*AGENTPOST, "ask", "bob", "How long?", "--as", "me"]
    with subprocess.Popen(words, stdout=terminal, stderr=subprocess.PIPE, env=cli.env) as ask:
        answer = bob.receive(wait=60)[0].reply("A day.")
        hint = ask.stderr.read().decode()
    os.close(screen), os.close(terminal)

    cli(*re.search("To follow up: agentpost (.*)", hint)[1].replace("TEXT", "Why?").split())

    assert [(mail.body, mail.thread) for mail in bob.receive()] == [("Why?", answer.thread)]
    assert me.peek() == []


def test_a_blank_message_in_the_name_of_a_person_is_refused(office, alice, bob):
    with pytest.raises(agentpost.Invalid, match="blank"):
        office.join("me").send("bob", " \n", kind="delegate")
    alice.send("bob", "", kind="delegate")  # A program may only want to start another.

    assert [mail.sender for mail in bob.peek()] == ["alice"]
