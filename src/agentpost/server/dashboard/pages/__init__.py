"""The pages and their buttons, with one module for each subject.

A module lists its pages by their paths in `PAGES`, and may list what its buttons do in `ACTIONS`.
"""

import importlib
import pkgutil

from agentpost.server.dashboard.visit import Action, Page

PAGES: dict[str, Page] = {}
ACTIONS: dict[str, Action] = {}

for _found in pkgutil.iter_modules(__path__, f"{__name__}."):
    _subject = importlib.import_module(_found.name)
    PAGES |= getattr(_subject, "PAGES", {})
    ACTIONS |= getattr(_subject, "ACTIONS", {})
