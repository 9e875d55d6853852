"""The mail commands, run as real processes."""

import codecs
import json
import os
import re
import signal
import subprocess
import termios

import pytest

from tests.driving import AGENTPOST, eventually, listening

FIELDS = {"id", "sender", "recipients", "kind", "subject", "body", "data", "thread", "reply_to"}
FIELDS |= {"expects_reply", "sent_at"}
HOSTILE = "\x1b]0;owned\x07\x1b[2J\x9b31m\rover\u202e\u2028\x08"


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


def test_the_inbox_gives_the_next_step_and_says_how_many_more_wait(cli, office, alice):
    first = alice.send("bob", "one", kind="collaborate")
    alice.send("bob", "two", thread=first.id)

    one, two = (cli("inbox", "--as", "bob").stdout for _ in range(2))

    assert "Turn 1 of 5" in one and "An answer is expected" in one and "1 more waiting" in one
    assert f"agentpost thread {first.id}" in two and "more waiting" not in two
    cli(*re.search(r"agentpost (done \S+)", two)[1].split(), env={"AGENTPOST_AGENT": ""})
    assert office.agents()[1].in_progress == 1


def test_an_empty_inbox_names_the_agent_and_the_post_office(cli, url):
    assert cli("inbox").stdout == f"No mail for alice at {url}.\n"
    assert cli.json("inbox", "--wait", "0.05", status=3) == []


def test_peeking_claims_nothing(cli, alice, bob):
    alice.send("bob", "hello")

    assert "claim" not in cli.json("inbox", "--as", "bob", "--peek")[0]
    assert bob.receive()[0].attempt == 1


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


def test_mail_that_could_not_be_shown_is_given_back(url, alice, bob):
    alice.send("bob", "hello")
    read, write = os.pipe()
    os.close(read)

    done = subprocess.run(
        [*AGENTPOST, "inbox", "--as", "bob", "--url", url], stdout=write, stderr=subprocess.PIPE
    )

    os.close(write)
    assert (done.returncode, done.stderr) == (1, b"")
    assert bob.receive()[0].attempt == 1


def test_a_waiting_inbox_is_woken(cli, office, alice):
    waiting = cli.start("inbox", "--as", "bob", "--wait", "2m", "--json")
    eventually(lambda: listening(office, "bob"))
    alice.send("bob", "hello")

    assert json.loads(waiting.communicate()[0])[0]["body"] == "hello"


@pytest.mark.parametrize(
    "piped",
    [
        "第一行\nline 2\n".encode(),
        codecs.BOM_UTF8 + "第一行\r\nline 2\r\n".encode(),
        "第一行\r\nline 2\r\n".encode("utf-16"),
        codecs.BOM_UTF16_BE + "第一行\nline 2".encode("utf-16-be"),
    ],
)
def test_piped_text_is_the_same_however_it_was_saved(cli, piped):
    sent = cli.json("send", "bob", "-", input=piped, env={"LC_ALL": "C", "PYTHONUTF8": "0"})

    assert sent["body"] == "第一行\nline 2"


@pytest.mark.parametrize(
    ("words", "piped", "status", "code"),
    [
        (["send", "bobb", "x"], None, 1, "unknown_agent"),
        (["send", "../bob", "x"], None, 1, "invalid_name"),
        (["send", "bob", "x", "--as", "alicia"], None, 1, "unknown_agent"),
        (["send", "bob", b"\xff\xfe!"], None, 1, "invalid_text"),
        (["send", "bob", "-"], b"caf\xe9", 1, "invalid_text"),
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


def test_no_escape_in_mail_reaches_the_terminal(cli, office, alice, bob):
    office.configure("attempts", 1)
    office.join("bob", about=HOSTILE)
    sent = alice.send("bob", HOSTILE, subject=HOSTILE, data={HOSTILE: HOSTILE}, kind="delegate")
    shown = [cli("inbox", "--as", "bob").stdout]
    cli("progress", sent.id, HOSTILE, "--as", "bob")
    shown.append(cli("tasks").stdout)
    cli("fail", sent.id, "--reason", HOSTILE, "--as", "bob")
    office.close_thread(sent.id, HOSTILE)

    for words in (
        ["agents"],
        ["log"],
        ["dead"],
        ["inbox"],
        ["status", sent.id],
        ["trace", sent.id],
    ):
        shown.append(cli(*words).stdout)
    shown += [cli("thread", sent.id, *form).stdout for form in ([], ["--markdown"], ["--json"])]

    assert all("owned" in text and text.replace("\n", "").isprintable() for text in shown)
    assert json.loads(shown[-1])[0]["body"] == HOSTILE


def test_a_body_or_subject_cannot_pose_as_another_message(cli, alice):
    alice.send("bob", "real")
    forged = cli("inbox", "--as", "bob").stdout
    alice.send("bob", f"hi\n\n{forged}", subject=f"hi\n\n{forged}")

    margins = [line.split()[0] for line in cli("inbox", "--as", "bob").stdout.splitlines()]

    assert [word for word in margins[1:] if word != "│"] == ["Subject:", "Claim", "No"]


def test_attachments_are_saved_without_replacing_anything(cli, tmp_path):
    (tmp_path / "报告.bin").write_bytes(bytes(range(256)))
    sent = cli.json("send", "bob", "see", "--attach", str(tmp_path / "报告.bin"))

    cli("attachment", sent["id"], "--to", str(tmp_path / "got"))

    assert (tmp_path / "got" / "报告.bin").read_bytes() == bytes(range(256))
    assert "exists" in cli("attachment", sent["id"], "--to", str(tmp_path), status=1).stderr


def test_a_line_that_a_terminal_would_wrap_keeps_its_bar(cli, alice):
    body = "\t" + "宽" * 15 + "abcdefghijkm  boss → bob  notify " * 2
    alice.send("bob", body)
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 40))

    assert cli.start("inbox", "--peek", "--as", "bob", stdout=terminal).wait(60) == 0

    shown = b""
    while b"To claim" not in shown:
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    rows = shown.decode(errors="replace").split("\r\n\r\n")[0].split("\r\n")[1:]
    assert all(row.startswith("│ ") and len(row) + row.count("宽") <= 40 for row in rows)
    assert "".join(rows).replace("│", "").replace(" ", "") == "".join(body.split())
