"""Short seeded runs. `python -m benchmarks.faults` makes the long ones."""

import functools

import pytest

from tests.faults import planted, trial, workload
from tests.faults.venues import VENUES
from tests.released.release import Release

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return Release(tmp_path_factory.mktemp("release"), 2)


@pytest.mark.parametrize(
    "name",
    ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres), "http", "letters", "roles"],
)
def test_the_promises_hold_under_faults(tmp_path, release, name):
    verdict = trial.run(VENUES[name], tmp_path, seed=1, messages=500, kills=20, release=release)
    assert verdict.violations[:10] == []
    # A run in which nothing went wrong would prove nothing.
    assert {"killed", "stale_claim", "already_finished", "key_reused"} <= verdict.errors.keys()
    assert verdict.endings["dead"]
    assert verdict.endings["done"] > 300
    assert verdict.deferred
    assert verdict.suspended
    done = ("turns interrupted", "pauses", "tasks done", "discussions concluded")
    assert all(verdict.woken[each] for each in done), verdict.woken
    assert verdict.inherited == workload.HELD
    assert verdict.faults["kill of an upgrader"]
    if name == "sqlite":
        assert verdict.errors["disk_full"]


@pytest.mark.parametrize("name", planted.BUGS)
def test_the_checker_finds_a_planted_bug(tmp_path, name):
    bug = planted.BUGS[name]
    venue = functools.partial(VENUES[bug.venue], mounted=False)

    crews = {8: ["deferring"], 9: ["woken"]}.get(bug.promise, [])

    def is_found(seed):
        (work := tmp_path / str(seed)).mkdir()
        options = {"bug": name, "faults": bug.faults, "crews": crews}
        found = trial.run(venue, work, seed=seed, messages=400, kills=0, **options).violations
        return any(each.promise == bug.promise and bug.shows_as in each.text for each in found)

    # A bug shows only if the processes happen to interleave so, as they do in most runs.
    assert any(map(is_found, range(1, 7)))
