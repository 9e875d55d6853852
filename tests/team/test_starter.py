"""`agentpost init`."""

import re

import pytest

from agentpost.team import file


@pytest.mark.slow
def test_with_no_host_the_file_works_and_so_do_its_examples(project):
    said = project("init", env={"PATH": str(project.folder)}).stdout

    assert "No host was found" in said
    assert project.set_up()[:2] == ["join me", "set operator to me"]
    opened = re.sub(r"^# (?=\[|\w+ = )", "", project.file.read_text(), flags=re.MULTILINE)
    team = file.parse(str(project.folder), opened.encode())
    assert [agent.name for agent in team.agents] == ["me", "dev", "helper", "shouter"]


def test_a_file_is_never_replaced(project):
    assert "exists already" in project.write("# mine")("init", status=1).stderr
    assert project.file.read_text() == "# mine"


def test_up_with_no_file_points_to_init(project):
    assert "agentpost init" in project("up", status=1).stderr
