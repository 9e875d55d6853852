"""The Git repository around a folder, read from its files so that no `git` need be started."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from agentpost.store.gitignore import add_lines
from agentpost.value import Value


class WorkTree(Value):
    """A checkout in `folder`. `shared` is the Git folder that all its repository's trees use.

    It `is_linked` if `git worktree add` made it.
    """

    folder: str
    shared: str
    is_linked: bool

    def main(self) -> str | None:
        """Return the folder of the repository's first work tree, unless the repository is bare."""
        parent, name = os.path.split(self.shared)
        return parent if name == ".git" else None

    def others(self) -> list[str]:
        """Return the folders of the repository's other work trees, the main one first."""
        records, found = os.path.join(self.shared, "worktrees"), [self.main()]
        with contextlib.suppress(OSError):
            for name in sorted(os.listdir(records)):
                link = _follow(os.path.join(records, name, "gitdir"))
                found.append(link and os.path.dirname(link))
        return [folder for folder in found if folder and folder != self.folder]


def upwards(folder: str) -> Iterator[str]:
    """Yield the folder, and each one above it."""
    while True:
        yield folder
        if folder == (folder := os.path.dirname(folder)):
            return


def work_trees(folder: str) -> Iterator[WorkTree]:
    """Yield the work trees that hold a folder, a real path.

    A submodule's comes before its project's.
    """
    for each in upwards(folder):
        mark = os.path.join(each, ".git")
        if os.path.isdir(mark):
            yield WorkTree(folder=each, shared=os.path.realpath(mark), is_linked=False)
        elif own := _follow(mark, "gitdir: "):
            # A copy of a work tree names the repository too, but the repository does not name it.
            is_known = _follow(os.path.join(own, "gitdir")) == mark
            shared = _follow(os.path.join(own, "commondir")) if is_known else None
            yield WorkTree(folder=each, shared=shared or own, is_linked=shared is not None)


def keep_uncommitted(file: str) -> None:
    """Keep `git add -A` from taking a file, a real path. No file of the project is changed."""
    tree = next(work_trees(os.path.dirname(file)), None)
    if tree is None or "\n" in file:
        return
    path = os.path.relpath(file, tree.folder).replace(os.sep, "/")
    pattern = "/" + "".join(f"\\{c}" if c in "\\*?[ " else c for c in path)
    with contextlib.suppress(OSError):
        os.makedirs(os.path.join(tree.shared, "info"), exist_ok=True)
        add_lines(os.path.join(tree.shared, "info", "exclude"), [pattern])


def _follow(file: str, prefix: str = "") -> str | None:
    """Return the real path that one of Git's files names."""
    try:
        with open(file, "rb") as stream:
            line = os.fsdecode(stream.readline(2**13)).rstrip("\r\n")
        return os.path.realpath(os.path.join(os.path.dirname(file), line.removeprefix(prefix)))
    except (OSError, ValueError):
        return None
