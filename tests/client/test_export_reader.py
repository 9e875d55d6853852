"""A line of an import has a limit, so that no input can use up the memory."""

import contextlib
import io
import subprocess

import pytest

import agentpost
from agentpost.client import admin, export_reader

START = b'{"record":"agentpost","format":2}\n'


@pytest.mark.slow
def test_an_endless_line_from_a_pipe_is_refused(cli):
    process = cli.start("import", "-", stdin=subprocess.PIPE, text=False, bufsize=0)
    written = 0
    with contextlib.suppress(BrokenPipeError), process.stdin as pipe:
        pipe.write(START)
        while written < 2**28:
            written += pipe.write(b"x" * 2**20)

    assert b"Line 2 cannot be imported. It is longer than 64" in process.stderr.read()
    assert written < 66 * 2**20


@pytest.mark.parametrize("allowed_by", ["the export", "the post office", None])
def test_a_line_may_be_as_long_as_the_rules_need(office, alice, new_url, monkeypatch, allowed_by):
    monkeypatch.setattr(export_reader, "_LONGEST_LINE", 1000)
    monkeypatch.setattr(export_reader, "largest_json", lambda rules: rules.max_body // 1000)
    alice.send("alice", "x" * 2000)
    with agentpost.connect(new_url()) as other:
        other.join("alice")
        if allowed_by:
            (office if allowed_by == "the export" else other).configure("max_body", "8MiB")
        admin.export(office._desk, (file := io.BytesIO()).write)
        file.seek(0)

        if allowed_by:
            assert admin.import_(other._desk, file).messages == 1
        else:
            with pytest.raises(agentpost.Invalid, match="It is longer than"):
                admin.import_(other._desk, file)
