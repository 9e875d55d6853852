"""Bytes become the text that was saved, or an error that names the cause."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentpost.errors import Invalid
from agentpost.text import decode, decode_standard_input

# What makes a detector think of another encoding, or of a binary file.
MISLEADING = ["\x1b$B", "~{", "+AGE-", '<meta charset="gbk">', "# coding: big5\n", "%PDF-"]
MISLEADING += ['<meta charset="utf-16">', "GIF89a", "лл", "é", "请", "📬", "\x01", "\r\n"]
texts = st.lists(st.text() | st.sampled_from(MISLEADING)).map("".join)
texts = texts.filter(lambda text: "\0" not in text and not text.startswith("\ufeff"))


@given(text=texts)
def test_valid_utf8_comes_out_as_it_was_written(text):
    assert decode(text.encode(), "It") == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
@given(text=texts)
def test_a_byte_order_mark_says_what_follows(encoding, text):
    assert decode(f"\ufeff{text}".encode(encoding), "It") == text


@pytest.mark.parametrize("around", ["{}", "**From**: hermes\n\nThe build is green. {}\n"])
@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", "收到，谢谢！"),
        ("gbk", "请根据需求设计产品规格"),
        ("gbk", "請檢查報告並回覆"),
        ("big5", "請檢查報告並回覆。"),
        ("shift_jis", "レポートを確認して返信してください。"),
        ("euc_kr", "작업이 끝났습니다."),
        ("cp1251", "Сборка прошла успешно."),
        ("cp1252", "It’s done."),
        ("cp1252", "Grüße aus München!"),
    ],
)
def test_a_sentence_is_read_as_windows_saves_it(around, encoding, words):
    text = around.format(words)
    assert decode(text.encode(encoding), "It") == text


@pytest.mark.parametrize(
    "raw", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "构建失败了，请看日志".encode()[:-1]]
)
def test_what_is_no_text_is_refused_with_the_way_out(raw):
    with pytest.raises(Invalid, match=r"x\.md is not valid UTF-8 \(at byte.*Convert it to UTF-8"):
        decode(raw, "x.md")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@given(text=texts)
def test_standard_input_is_read_as_unicode(encoding, text):
    assert decode_standard_input(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("encoding", "cause"), [("gbk", "not valid UTF-8"), ("utf-32", "such as UTF-32")]
)
def test_standard_input_in_another_encoding_is_refused_with_the_way_out(encoding, cause):
    with pytest.raises(Invalid, match=f"{cause}.*Convert it to UTF-8 from its encoding"):
        decode_standard_input("请根据需求设计产品规格".encode(encoding))
