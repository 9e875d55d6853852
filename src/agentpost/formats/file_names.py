"""The names under which attachments are saved.

The post office has refused folders and control characters in them. Windows forbids more, and there
`a:b` is a hidden part of the file `a`, and `nul.txt` a device.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

_FORBIDDEN = r'[:?*"<>|]|[. ]$'
_DEVICE = r"^(?=(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$))"


def for_saving(names: Iterable[str], *, windows: bool = os.name == "nt") -> dict[str, str]:
    """Return a distinct file name for each of a message's attachments."""
    saved = {name: os.path.basename(name) for name in names}
    taken = {name.casefold() for name in saved}
    if windows:
        for name, wanted in saved.items():
            allowed = re.sub(f"(?i){_FORBIDDEN}|{_DEVICE}", "_", wanted)
            if allowed != wanted:
                while allowed.casefold() in taken:
                    allowed = f"_{allowed}"
                taken.add(allowed.casefold())
                saved[name] = allowed
    # The names are in UTF-8, whatever the locale.
    return {name: os.fsdecode(file.encode()) for name, file in saved.items()}
