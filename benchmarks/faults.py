"""The long fault runs. They mount a tmpfs, so they need root on Linux."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from tests.faults import trial
from tests.faults.venues import VENUES

# Messages and kills. The slower ways in get fewer.
SIZES = {
    "sqlite": (100_000, 1000),
    "postgres": (10_000, 200),
    "http": (10_000, 200),
    "letters": (3000, 200),
    "roles": (2000, 200),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--on", action="append", choices=VENUES, help="default: all")
    parser.add_argument("--messages", type=int)
    parser.add_argument("--kills", type=int)
    parser.add_argument("--seed", type=int, default=1)
    arguments, failed = parser.parse_args(), False
    for name in arguments.on or VENUES:
        work = Path(tempfile.mkdtemp(prefix="agentpost-faults-")).resolve()
        messages = arguments.messages or SIZES[name][0]
        kills = SIZES[name][1] if arguments.kills is None else arguments.kills
        verdict = trial.run(VENUES[name], work, seed=arguments.seed, messages=messages, kills=kills)
        print(
            f"{name}: {verdict.messages:,} messages and {verdict.calls:,} calls "
            f"in {verdict.seconds:.0f} s, {len(verdict.violations)} violations"
        )
        for title in ("faults", "errors", "endings"):
            counts = getattr(verdict, title).most_common()
            print(f"  {title}: {', '.join(f'{what} {n:,}' for what, n in counts)}", flush=True)
        for promise, text in verdict.violations[:20]:
            print(f"  promise {promise}: {text}")
        if verdict.violations:
            print(f"  The history is kept in {work}")
            failed = True
        else:
            shutil.rmtree(work)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
