"""Bytes become the text that was saved, or an error that names the cause."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentpost.errors import Invalid
from agentpost.formats.text import decode, decode_document

# What makes a detector think of another encoding, or of a binary file.
MISLEADING = ["\0", "\x1b$B", "~{", "+AGE-", '<meta charset="gbk">', "# coding: big5\n", "%PDF-"]
MISLEADING += ['<meta charset="utf-16">', "GIF89a", "лл", "é", "请", "📬", "\x01", "\n"]
texts = st.lists(st.text() | st.sampled_from(MISLEADING)).map("".join)
texts = texts.filter(lambda text: not text.startswith("\ufeff"))
either = pytest.mark.parametrize("read", [decode, decode_document])


def sentences(*pieces):
    return st.lists(st.sampled_from(pieces), min_size=2, unique=True).map(" ".join)


@pytest.mark.slow
@either
@settings(max_examples=500)
@given(text=texts)
def test_valid_utf8_comes_out_as_it_was_written(read, text):
    assert read(text.encode(), "It") == text.replace("\r\n", "\n")


@either
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@given(text=texts.filter(lambda text: "\0" not in text))
def test_a_byte_order_mark_says_what_follows(read, encoding, text):
    assert read(f"\ufeff{text}".encode(encoding), "It") == text.replace("\r\n", "\n")


@pytest.mark.parametrize("around", ["{}", "**From**: hermes\n\nThe build is green, see {}.\n"])
@pytest.mark.parametrize("words", ["請檢查報告並回覆", "好", "产品文档", "评审", "收到，谢谢！"])
def test_a_document_in_gbk_is_read_however_little_of_it_is_chinese(around, words):
    text = around.format(words)
    assert decode_document(text.encode("gbk"), "It") == text


OTHERS = {
    "cp1252": sentences("Résumés prêts.", "It’s done.", "Grüße aus München!", "A naïve señor."),
    "cp1251": sentences("Проверьте отчёты.", "Сборка прошла успешно.", "Ответьте, пожалуйста."),
    "big5": sentences("請檢查報告並回覆。", "謝謝你的幫忙。", "今天下班前把這個問題處理好。"),
    "shift_jis": sentences("レポートを確認して返信してください。", "ありがとう。", "終わった。"),
    "euc_kr": sentences("보고서를 확인하고 답장해 주세요.", "감사합니다.", "작업이 끝났습니다."),
}


@either
@pytest.mark.parametrize("encoding", OTHERS)
@given(data=st.data())
def test_an_encoding_that_is_not_read_is_refused_with_the_way_out(read, encoding, data):
    with pytest.raises(Invalid, match=r"x\.md (is not|seems to be in).*Convert it to UTF-8"):
        read(data.draw(OTHERS[encoding]).encode(encoding), "x.md")


def test_a_legacy_encoding_that_can_be_told_is_named():
    with pytest.raises(Invalid, match="big5"):
        decode_document("請檢查報告並回覆，謝謝你的幫忙".encode("big5"), "It")
