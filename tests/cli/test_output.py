"""Mail stays text in a terminal."""

import json
import os
import termios

import pytest

HOSTILE = "\x1b]0;owned\x07\x1b[2J\x9b31m\rover\u202e\u2028\x08"


@pytest.fixture(autouse=True)
def two_agents(cli, alice, bob):
    cli.env["AGENTPOST_AGENT"] = "alice"


@pytest.mark.slow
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
