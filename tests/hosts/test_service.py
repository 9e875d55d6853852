"""Service units carry their command unchanged."""

import plistlib

from agentpost.hosts import service

COMMAND = ["/opt/my tools/python", "run", "--as", "审稿", "--url", '/srv/100% "$HOME" <a&b>']


def test_systemd_is_kept_from_expanding_or_splitting_words():
    lines = service.systemd(COMMAND, {"PATH": "/a b:/$c"}).splitlines()
    start = r'ExecStart="/opt/my tools/python" run --as 审稿 --url "/srv/100%% \"$$HOME\" <a&b>"'
    assert start in lines
    assert 'Environment="PATH=/a b:/$c"' in lines


def test_launchd_reads_back_the_same_command():
    job = plistlib.loads(service.launchd(COMMAND, {"PATH": "/bin"}).encode())
    assert job["ProgramArguments"] == COMMAND
    assert job["EnvironmentVariables"] == {"PATH": "/bin"}
