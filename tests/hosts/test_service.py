"""Service units carry their command unchanged."""

import plistlib
import subprocess

from agentpost.hosts import service

COMMAND = ["/opt/my tools/python", "run", "--as", "审稿", "--url", '/srv/100% "$HOME" <a&b>']


def test_systemd_is_kept_from_expanding_or_splitting_words():
    lines = service.systemd(COMMAND, {"PATH": "/a b:/$c"}).splitlines()
    start = r'ExecStart="/opt/my tools/python" run --as 审稿 --url "/srv/100%% \"$$HOME\" <a&b>"'
    assert start in lines
    assert 'Environment="PATH=/a b:/$c"' in lines


def test_launchd_reads_back_the_same_command():
    job = plistlib.loads(service.launchd(COMMAND, {"PATH": "/bin"}).encode())
    assert job["ProgramArguments"][-len(COMMAND) :] == COMMAND
    assert job["EnvironmentVariables"] == {"PATH": "/bin"}


def test_a_launchd_job_is_not_throttled_and_gets_the_users_keys(tmp_path):
    def printed():
        return subprocess.check_output(job["ProgramArguments"], env={"HOME": home}, text=True)

    home = tmp_path / "my home"
    command = ["/bin/sh", "-c", 'printf "%s\\n" "$MODEL_KEY" "$@"', "sh", *COMMAND]
    job = plistlib.loads(service.launchd(command, {}).encode())
    assert job["ProcessType"] == "Interactive"
    assert printed().splitlines() == ["", *COMMAND]
    (home / ".config").mkdir(parents=True)
    (home / ".config/agentpost.env").write_text("# mine\nMODEL_KEY=dummy\n")
    assert printed().splitlines() == ["dummy", *COMMAND]
