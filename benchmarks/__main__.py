"""`python -m benchmarks` prints both tables. `python -m benchmarks NAME ...` runs one module."""

import os
import platform
import subprocess
import sys
from importlib.metadata import version

print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
print(", ".join(f"{name} {version(name)}" for name in ("agentpost", "apsw", "litequeue")))
for name, *arguments in [sys.argv[1:]] if sys.argv[1:] else [["table"], ["features"]]:
    print(flush=True)
    if status := subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *arguments]):
        sys.exit(status)
