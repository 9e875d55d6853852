"""Attachments are saved under names that the system takes for plain files."""

from agentpost.formats.file_names import for_saving


def test_on_windows_no_name_is_a_device_a_stream_or_anothers():
    saved = {
        "报告 1.csv": "报告 1.csv",
        "console.log": "console.log",
        "C:run.cmd": "C_run.cmd",
        "nul": "_nul",
        "Com1 .txt": "_Com1 .txt",
        "notes.": "notes_",
        "a?b": "_a_b",
        "a*b": "__a_b",
        "A_b": "A_b",
    }
    assert for_saving(saved, windows=True) == saved
    assert list(for_saving(saved, windows=False).values()) == list(saved)
