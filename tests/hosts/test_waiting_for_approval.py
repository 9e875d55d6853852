"""A turn's clock and its end, while it waits for the operator. They are the same for every host."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import agentpost
from tests.driving import eventually
from tests.hosts.test_acp import SHELL, Helper

pytestmark = pytest.mark.slow


@pytest.fixture
def helper(office, url, tmp_path):
    helper = Helper(office, url, tmp_path)
    office.configure("operator", "alice")
    return helper


def test_the_wait_does_not_count_against_the_timeout(helper, office):
    helper.send({"ask": SHELL})
    with ThreadPoolExecutor() as pool:
        report = pool.submit(helper.wake, timeout=5, approvals=True)
        (asked,) = eventually(office.approvals)
        time.sleep(5.5)
        office.approve(asked.id)

    assert (report.result().ending, report.result().detail) == ("replied", "allow_once")


def test_cancelling_the_task_ends_its_approval(helper, office):
    sent = helper.send({"ask": SHELL})
    with ThreadPoolExecutor() as pool:
        pool.submit(helper.wake, approvals=True)
        (asked,) = eventually(office.approvals)
        office.cancel(sent.id)

    with pytest.raises(agentpost.StaleClaim, match="its turn has ended"):
        office.approve(asked.id)
