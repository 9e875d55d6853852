"""A small team, whose manager has claimed its owner's task."""

import pytest


@pytest.fixture
def owner(office):
    return office.join("owner")


@pytest.fixture
def manager(office):
    return office.join("manager")


@pytest.fixture
def dev(office):
    return office.join("dev")


@pytest.fixture
def qa(office):
    return office.join("qa")


@pytest.fixture
def task(owner, manager):
    owner.send("manager", "Ship it.", kind="delegate")
    return manager.receive()[0]
