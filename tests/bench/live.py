"""What a recording holds on disk and in memory as it goes, and how long its user waits."""
import contextlib
import json
import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from tests.bench.measure import Command, run
from tests.lib.case import GOLDBAR


class Course(NamedTuple):
    wall: float
    disk: list[int]  # bytes, at even intervals
    memory: list[int]  # goldbar's resident bytes, at the same moments


def find_last_call(store: Path) -> float:
    """The time of the program's last call to its allocator. Its scan, and any catching up for that, come later."""
    rows = json.loads(subprocess.check_output([GOLDBAR, "table", store, "heap", "--group", "ended_by", "--columns",
                                               "start:max,end:max", "--format", "json"]))
    return float(max(row["end:max" if row["ended_by"] in ("free", "realloc") else "start:max"] for row in rows))


def time_wait(store: Path, options: list[str], command: Command, env: dict[str, str]) -> tuple[float, float]:
    """The seconds until the program's last call, and all the rest that `record` takes."""
    store.unlink(missing_ok=True)
    wall = run([GOLDBAR, "record", *options, "-o", store, "--", *command], env).wall
    length = find_last_call(store)
    return length, wall - length


def measure_disk(folder: Path) -> int:
    total = 0
    for path in folder.iterdir():
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_blocks * 512
    return total


def follow(store: Path, options: list[str], command: Command) -> Course:
    """Records to a store that is alone in its folder."""
    store.parent.mkdir(exist_ok=True)
    store.unlink(missing_ok=True)
    disk, memory = [], []
    started = time.perf_counter()
    with subprocess.Popen([GOLDBAR, "record", "-q", *options, "-o", store, "--", *command]) as process:
        while process.returncode is None:
            disk.append(measure_disk(store.parent))
            memory.append(int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE"))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.02)
    if process.returncode != 0:
        raise RuntimeError(f"{command} failed")
    return Course(time.perf_counter() - started, disk, memory)


def describe_thirds(samples: list[int]) -> str:
    """The most in each third of the run, in MB."""
    n = len(samples)
    return ", ".join(f"{max(samples[n * i // 3:n * (i + 1) // 3]) / 2 ** 20:.0f}" for i in range(3))
