"""The reference in docs/reference/ says what the source says."""

from tools.reference import FOLDER, pages


def test_the_reference_is_current():
    written = {path.name: path.read_text(encoding="utf-8") for path in FOLDER.iterdir()}

    assert written == pages(), "The reference is out of date. Run: ./dev docs"
