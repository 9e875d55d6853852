"""Installs agentpost into Python for Windows, and has Wine run the tests in inside/ with it."""

import contextlib
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.namespace import Namespace
from tests.released.release import uv

pytestmark = [pytest.mark.windows, pytest.mark.timeout(1200)]
PYTHON = "3.12.14"
# Programs written in Rust, such as pydantic's core, get random bytes from a library that Wine 8
# lacks. This one has no code: it points to the older function that does the same.
FORWARD = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """The folder of python.exe, with the present code and its locked dependencies."""
    assert shutil.which("wine"), "These tests need Wine: apt-get install wine wine64"
    root = tmp_path_factory.mktemp("windows")
    folder, locked, definition = root / "python", root / "locked.txt", root / "forward.def"
    conda = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge"]
    subprocess.run([*conda, "--platform=win-64", "-p", folder, f"python={PYTHON}"], check=True)
    uv("export", "--frozen", "--no-dev", "--no-editable", "--no-hashes", "--output-file", locked)
    options = ["--no-config", "--target", folder / "Lib/site-packages", "--python-version", PYTHON]
    options += ["--python-platform", "windows", "--reinstall-package", "agentpost"]
    uv("pip", "install", *options, "--requirements", locked, "pytest", "pytest-timeout")
    definition.write_text(FORWARD)
    link = ["ld", "-m", "i386pep", "--shared", "--entry", "0", definition]
    subprocess.run([*link, "-o", folder / "bcryptprimitives.dll"], check=True)
    return folder


def test_the_commands_and_a_worker_run_on_windows(python, tmp_path):
    with contextlib.closing(Namespace(tmp_path, python)) as space:
        space.env |= {
            "WINEPATH": f"Z:{python};Z:{python}/Library/bin".replace("/", "\\"),
            # No Mono, Gecko or debugger. Python does without WMI, in which Wine 8 crashes.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe,wbemprox=",
            "WINEDEBUG": "-all",
        }
        assert space.start("wine", "winecfg", "-v", "win10").wait() == 0
        shutil.copytree(Path(__file__).with_name("inside"), space.folder, dirs_exist_ok=True)
        # Python for Windows cannot start with a file of Linux as its output, but can with a pipe.
        command = "wine python -m pytest -v --timeout=200 --durations=5 --tb=short windows_*.py"
        run = space.start("bash", "-c", f"set -o pipefail; : | {command} 2>&1 | cat")
        status = run.wait(900)
        print(printed := space.log.read_text(errors="replace"))
        shutil.rmtree(space.home / ".wine/drive_c/windows")  # 700 MB
        assert status == 0 and "platform win32" in printed
