"""Runs a command, and prints its wall time, its CPU time and its peak memory in megabytes.

Linux starts a child's peak at its parent's, and the benchmarks' own process grows large. So this
small one stands between them.
"""

import os
import sys
import time

started = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
if status:
    sys.exit(f"Its exit status was {os.waitstatus_to_exitcode(status)}.")
