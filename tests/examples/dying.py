"""Runs the table server, and sends it SIGKILL just before or after the Nth call of one method.

python dying.py CLASS.METHOD before|after N OPTIONS...

A window ends once the stand-ins have said all that they will, so a slow machine changes no bet.
"""

import itertools
import os
import pkgutil
import runpy
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

SERVER = Path(__file__).parents[2] / "examples" / "table_server"

if __name__ == "__main__":
    _, target, when, nth, *options = sys.argv
    sys.path.insert(0, str(SERVER))
    import stand_ins

    stand_ins.time = SimpleNamespace(sleep=lambda _: None)
    owner, _, name = target.rpartition(".")
    method, calls = pkgutil.resolve_name(target), itertools.count(1)

    def fatal(*arguments, **named):
        if next(calls) != int(nth):
            return method(*arguments, **named)
        try:
            if when == "after":
                method(*arguments, **named)
        finally:  # Also where the wallet refuses.
            os.kill(os.getpid(), signal.SIGKILL)

    setattr(pkgutil.resolve_name(owner), name, fatal)
    sys.argv[1:] = options
    runpy.run_path(str(SERVER), run_name="__main__")
