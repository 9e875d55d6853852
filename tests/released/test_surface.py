"""What a release has offered, every later one offers."""

from pathlib import Path

from tests.released.surface import surface

PINNED = set((Path(__file__).parent / "surface.txt").read_text(encoding="utf-8").splitlines())


def test_no_public_name_option_or_route_has_gone():
    assert sorted(PINNED - set(surface())) == []


def test_nothing_has_become_public_by_accident():
    assert sorted(set(surface()) - PINNED) == []
