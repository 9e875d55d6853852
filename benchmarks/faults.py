"""The long fault runs. They mount a tmpfs, so they need root on Linux."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from tests.faults import trial
from tests.faults.venues import VENUES
from tests.released.release import Release

# Messages and kills. The slower ways in get fewer.
SIZES = {
    "sqlite": (40_000, 700),
    "postgres": (6000, 200),
    "http": (6000, 200),
    "letters": (6000, 200),
    "roles": (6000, 200),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--on", action="append", choices=VENUES, help="default: all")
    parser.add_argument("--messages", type=int)
    parser.add_argument("--kills", type=int)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        release = Release(Path(folder), 2)
        sound = [run(name, release, arguments) for name in arguments.on or VENUES]
    return int(not all(sound))


def run(name: str, release: Release, arguments: argparse.Namespace) -> bool:
    """Make one run and print its figures. True if it has found nothing."""
    work = Path(tempfile.mkdtemp(prefix="agentpost-faults-")).resolve()
    messages = arguments.messages or SIZES[name][0]
    kills = SIZES[name][1] if arguments.kills is None else arguments.kills
    verdict = trial.run(
        VENUES[name], work, seed=arguments.seed, messages=messages, kills=kills, release=release
    )
    print(
        f"{name}: {verdict.messages:,} messages, {verdict.deferred:,} deferred tasks and "
        f"{verdict.calls:,} calls in {verdict.seconds:.0f} s, {len(verdict.violations)} violations"
    )
    for title in ("faults", "errors", "endings", "suspended", "woken"):
        counts = getattr(verdict, title).most_common()
        print(f"  {title}: {', '.join(f'{what} {n:,}' for what, n in counts)}", flush=True)
    for promise, text in verdict.violations[:20]:
        print(f"  promise {promise}: {text}")
    if verdict.violations:
        print(f"  The history is kept in {work}")
    else:
        shutil.rmtree(work)
    return not verdict.violations


if __name__ == "__main__":
    sys.exit(main())
