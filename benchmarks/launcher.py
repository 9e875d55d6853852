"""Runs the command on each line of its input, and prints its time and peak memory.

A child's peak starts at its parent's size, so commands are started by this small process.
"""

import json
import os
import sys
import time

for line in sys.stdin:
    words, environment, input_file = json.loads(line)
    streams = [
        (os.POSIX_SPAWN_OPEN, 0, input_file, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
        (os.POSIX_SPAWN_OPEN, 2, sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600),
    ]
    start = time.perf_counter()
    _, status, usage = os.wait4(
        os.posix_spawn(words[0], words, environment, file_actions=streams), 0
    )
    print(json.dumps([status, time.perf_counter() - start, usage.ru_maxrss / 1024]), flush=True)
