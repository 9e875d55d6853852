"""The words by which writers name the three types of letter."""

from __future__ import annotations

import re
from typing import Literal

LetterType = Literal["notice", "reply", "request"]

_TYPE_WORDS: dict[LetterType, str] = {
    "notice": "notice notification notify announcement broadcast info fyi 通知 通告 公告",
    "reply": "reply response answer result 回复 回覆 答复 答覆 回信 回答 结果",
    "request": "request question query task 请求 請求 询问 詢問 提问 任务 任務",
}
_TYPE_OF = {word: type for type, words in _TYPE_WORDS.items() for word in words.split()}


def type_named(value: str) -> LetterType | None:
    """Returns the one type that a value names, whatever markup or translation is around it."""
    types = {_TYPE_OF.get(word) for word in re.findall(r"[^\W_]+", value.lower())}
    return types.pop() if len(types) == 1 else None
