"""Timing whole processes, start-up and children included, and printing ratios with their spread."""

import os
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

from roundproof_sandbox.processes import spawn, stop

TURN_SECONDS = 0.25
ROUNDPROOF = [sys.executable, "-m", "roundproof_cli"]
_LAUNCHER = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launcher.py"))]
Result = TypeVar("Result")


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    """Peak resident memory of its largest process."""


def cost_of(*command: object) -> Cost:
    words = list(map(str, command))
    launched = subprocess.run([*_LAUNCHER, *words], capture_output=True, check=False)
    if launched.returncode:
        cause = launched.stderr[-2000:].decode(errors="replace")
        raise SystemExit(f"This failed: {' '.join(words)}\n{cause}")
    return Cost(*map(float, launched.stdout.split()))


def compile_sources(*folders: Path) -> None:
    """An installed package has its bytecode, so no program is charged for compiling."""
    cost_of(sys.executable, "-m", "compileall", *folders)


def cpu_so_far(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def in_turns(times: int, *contenders: Callable[[], Result]) -> list[list[Result]]:
    """Each contender's results. Taking turns lets a noisy spell fall on all alike."""
    rounds = [[contender() for contender in contenders] for _ in range(times)]
    return [list(results) for results in zip(*rounds, strict=True)]


class Contender(NamedTuple):
    command: Sequence[object]
    is_done: Callable[[str], bool] = lambda _log: False
    """For a program that does not end by itself. It is given what the program has logged."""


def side_by_side(contenders: Sequence[Contender]) -> list[float]:
    """The CPU time of each. One runs while the others are paused, so all meet the same noise."""
    seconds: dict[int, float] = {}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        running = []
        for number, contender in enumerate(contenders):
            log = folder / f"{number}.log"
            process = spawn(list(map(str, contender.command)), log)
            stack.callback(_end, process)
            process.send_signal(signal.SIGSTOP)
            running.append((number, contender, process, log))
        while waiting := [each for each in running if each[0] not in seconds]:
            for number, contender, process, log in waiting:
                os.kill(process.pid, signal.SIGCONT)
                time.sleep(TURN_SECONDS)
                os.kill(process.pid, signal.SIGSTOP)
                used = cpu_so_far(process.pid)  # Before `poll`, which removes an ended process.
                if process.poll():
                    raise SystemExit(f"This failed: {process.args}\n{log.read_text()}")
                if process.returncode == 0 or contender.is_done(log.read_text()):
                    seconds[number] = used
    return [seconds[number] for number in sorted(seconds)]


def _end(process: subprocess.Popen) -> None:
    process.send_signal(signal.SIGCONT)
    stop(process, 10)


def spread(values: Sequence[float], layout: str = ",.2f") -> str:
    middle = f"{statistics.median(values):{layout}}"
    return f"{middle} ({min(values):{layout}} to {max(values):{layout}})" if values[1:] else middle


def report(what: str, values: Sequence[float], layout: str = ",.2f") -> None:
    print(f"  {what:<66} {spread(values, layout)}", flush=True)


def report_ratio(what: str, ours: Sequence[float], theirs: Sequence[float]) -> None:
    report(f"RATIO {what}", [one / other for one, other in zip(ours, theirs, strict=True)])
