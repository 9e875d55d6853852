"""docs/errors.md lists the codes that the source raises, each under its class, and no others."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import pytest

from agentpost import errors

ROOT = Path(__file__).parents[1]


def listed():
    """Each code on the page, with the heading above it."""
    page = (ROOT / "docs/errors.md").read_text(encoding="utf-8")
    return [
        (code, section.partition("\n")[0])
        for section in page.split("\n## ")
        for cell in re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
        for code in re.findall("`(.*?)`", cell)
    ]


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


def test_the_page_lists_each_code_once(raised):
    codes = [code for code, _ in listed()]

    assert set(codes) == set(raised)
    assert len(codes) == len(raised)


def test_each_code_stands_under_its_class(raised):
    page = (ROOT / "docs/errors.md").read_text(encoding="utf-8")
    for code, heading in listed():
        (row,) = re.findall(rf"^\| [^|]*`{code}`.*", page, re.MULTILINE)
        assert raised[code] <= {heading, *re.findall(r"`([A-Z]\w+)`", row)}, code
