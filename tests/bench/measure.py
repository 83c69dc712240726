"""The cost of a command: wall time, CPU time, memory, and the time until a window is at rest."""
import contextlib
import os
import re
import select
import statistics
import subprocess
import time
from pathlib import Path
from typing import Callable, Iterator, NamedTuple, Sequence

Command = Sequence[str | Path]
REST_SECONDS = 0.6


class Cost(NamedTuple):
    wall: float
    cpu: float  # of the command and all that it waited for
    megabytes: float
    inside: float  # the wall time of the watched program alone
    output: str


def descendants(pid: int) -> Iterator[int]:
    yield pid
    with contextlib.suppress(OSError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            for child in (task / "children").read_text().split():
                yield from descendants(int(child))


def watch(root: int, program: str) -> float:
    """Waits for a process under root to run the program, and returns for how long it does."""
    while os.waitid(os.P_PID, root, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
        for pid in descendants(root):
            with contextlib.suppress(OSError):
                if os.path.samefile(f"/proc/{pid}/exe", program):
                    started, handle = time.perf_counter(), os.pidfd_open(pid)
                    select.select([handle], [], [])
                    os.close(handle)
                    return time.perf_counter() - started
        time.sleep(0.0005)
    raise RuntimeError(f"{program} never ran")


def read_peak(pid: int) -> float:
    """The most megabytes that the process has had so far, or 0 once it has ended."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def follow_peak(pid: int) -> float:
    peak = 0.0
    while os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
        peak = max(peak, read_peak(pid))
        time.sleep(0.02)
    return peak


def run(command: Command, env: dict[str, str] | None = None, program: str | None = None, own: bool = False) -> Cost:
    """The memory is that of the largest process, or with `own`, the command's without its children's."""
    with open(os.memfd_create("output"), "w+", errors="replace") as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, env={**os.environ, **(env or {})}, stdin=subprocess.DEVNULL,
                                   stdout=output, stderr=output)
        inside = watch(process.pid, program) if program else 0
        peak = follow_peak(process.pid) if own else None
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    if process.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{text[-2000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, peak or usage.ru_maxrss / 1024, inside, text)


def medians(runs: int, *jobs: Callable[[], Cost]) -> list[Cost]:
    """Runs the jobs in turn, so that a change in the machine's speed touches all alike."""
    rounds = [[job() for job in jobs] for _ in range(runs)]
    return [Cost(statistics.median(c.wall for c in costs), statistics.median(c.cpu for c in costs),
                 statistics.median(c.megabytes for c in costs), statistics.median(c.inside for c in costs),
                 costs[-1].output) for costs in zip(*rounds)]


def until_at_rest(command: Command, env: dict[str, str]) -> Cost:
    """Starts a window and ends it once it has stopped working. The wall time is until it stopped."""
    started = busy = time.perf_counter()
    process = subprocess.Popen(command, env={**os.environ, **env}, stdin=subprocess.DEVNULL,
                               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    ticks = 0
    try:
        while time.perf_counter() - busy < REST_SECONDS:
            time.sleep(0.02)
            if process.poll() is not None:
                raise RuntimeError(f"{command} ended by itself")
            fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
            # A blinking cursor costs a tick now and then, which is not work.
            if int(fields[11]) + int(fields[12]) > ticks + 1:
                ticks, busy = int(fields[11]) + int(fields[12]), time.perf_counter()
        peak = read_peak(process.pid)
    finally:
        process.kill()
        process.wait()
    return Cost(busy - started, ticks / os.sysconf("SC_CLK_TCK"), peak, 0, "")
