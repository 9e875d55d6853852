"""The table of error codes has those that the source raises, each under its class, and no more."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import pytest

from agentpost import errors
from agentpost.error_codes import MEANINGS

ROOT = Path(__file__).parents[1]


def texts(node):
    if isinstance(node, ast.IfExp):
        return texts(node.body) + texts(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []


def assigned_to_code(target, value):
    """What `code = …` and `fault, code = …` can put in `code`."""
    if not isinstance(target, ast.Tuple):
        return texts(value) if ast.unparse(target) == "code" else []
    rows = [each.elts for each in ast.walk(value) if isinstance(each, ast.Tuple)]
    pairs = (zip(target.elts, row, strict=True) for row in rows if len(row) == len(target.elts))
    return [code for row in pairs for pair in row for code in assigned_to_code(*pair)]


@pytest.fixture(scope="module")
def raised():
    """Each code in the source, with the classes of `agentpost.errors` that are called with it."""
    found = defaultdict(set)
    for path in (ROOT / "src").rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(source)) if re.search(r"\bcode\b", source) else ():
            if isinstance(node, ast.Assign):
                for code in assigned_to_code(node.targets[0], node.value):
                    found[code] |= set()
            elif isinstance(node, ast.Call):
                for code in (c for k in node.keywords if k.arg == "code" for c in texts(k.value)):
                    found[code] |= {ast.unparse(node.func)} & set(vars(errors))
    return found


def test_the_table_has_each_code_once(raised):
    codes = [code for codes in MEANINGS.values() for code in codes]

    assert set(codes) == set(raised)
    assert len(codes) == len(raised)


def test_each_code_stands_under_its_class(raised):
    for kind, codes in MEANINGS.items():
        for code, meaning in codes.items():
            assert raised[code] <= {kind.__name__, *re.findall(r"`([A-Z]\w+)`", meaning)}, code
