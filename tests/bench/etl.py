#!/usr/bin/env python3
"""Measures `goldbar import` on .etl traces.

    tests/bench/etl.py [--megabytes 200] [--runs 3] [--folder DIR] [--baseline GOLDBAR]

It writes an uncompressed heap trace of that size and one ten times as large: four processors,
50,000 distinct stacks of 24 frames, and a stack for each allocation.  A baseline is another build to
compare with.  If the reference folder is beside the checkout, it also times every real trace there
against its reader, etl_oracle.py, whose target is ten times as fast.
"""
import argparse
import array
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from typing import Iterator, NamedTuple

sys.path[0] = str(Path(__file__).resolve().parents[2])
from tests.lib import etl  # noqa: E402
from tests.lib.case import GOLDBAR, SHARED  # noqa: E402

CPUS, DEPTH, BUFFER_SIZE, N_PATTERNS = 4, 24, 65536, 66
PID, BASE, HEAP, LIVE = 1784, 0x140000000, 0x500000, 1000
STEP_WORDS = 43  # an allocation, its stack and a free
STEPS = (BUFFER_SIZE - etl.BUFFER_HEADER) // (8 * STEP_WORDS)
TIME_FIELDS = ((2, 0), (9, 1), (10, 0), (38, 2))  # the word within a step, and its delay in ticks


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def make_patterns(cpu: int) -> list[bytearray]:
    """One processor's buffers, which are used in turn with new times."""
    rng, patterns, tid = random.Random(cpu), [], 100 + 4 * cpu
    period = N_PATTERNS * STEPS

    def address(step: int) -> int:
        return (cpu + 1 << 32) + 256 * (step % period)

    paths = [[BASE + 16 * rng.randrange(4000) for _ in range(DEPTH - 4)] for _ in range(100)]
    for first in range(0, period, STEPS):
        trace = etl.Trace(buffer_size=BUFFER_SIZE)
        for step in range(first, first + STEPS):
            stack = [BASE + 16 * rng.randrange(4000) for _ in range(4)] + rng.choice(paths)
            trace.heap_alloc(0, PID, tid, HEAP, address(step), rng.randrange(1, 256), stack=stack)
            trace.heap_free(0, PID, tid, HEAP, address(step - LIVE))
        patterns.append(bytearray(trace.buffer([record for _, record in trace.streams[0]], cpu)))
    return patterns


def write_trace(path: Path, megabytes: int) -> int:
    """Returns the number of records."""
    trace = etl.Trace(buffer_size=BUFFER_SIZE)
    trace.process(0, PID, "game.exe")
    trace.image(0, PID, BASE, 1 << 20, "game.exe")
    patterns = [make_patterns(cpu) for cpu in range(CPUS)]
    rounds = (megabytes << 20) // (CPUS * BUFFER_SIZE)
    with open(path, "wb") as out:
        out.writelines(trace.buffers())
        for turn in range(rounds):
            for cpu in range(CPUS):
                words = memoryview(patterns[cpu][turn % N_PATTERNS]).cast("q")
                start = trace.origin + 10 * STEPS * turn + 2 * cpu + 1
                for word, delay in TIME_FIELDS:
                    first = etl.BUFFER_HEADER // 8 + word
                    words[first:first + STEPS * STEP_WORDS:STEP_WORDS] = array.array(
                        "q", range(start + delay, start + delay + 10 * STEPS, 10))
                out.write(words)
    return 3 * STEPS * CPUS * rounds


def run(command: list[str | Path]) -> Cost:
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise subprocess.CalledProcessError(child.returncode, command)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure(runs: int, *commands: list[str | Path]) -> list[Cost]:
    """The medians of each command.  They take turns, so that a change of load falls on all alike."""
    rounds = [[run(command) for command in commands] for _ in range(runs)]
    return [Cost(*(float(statistics.median(each)) for each in zip(*costs))) for costs in zip(*rounds)]


def importing(path: Path, program: Path = GOLDBAR) -> list[str | Path]:
    return [program, "import", path, "-o", path.with_suffix(".goldbar")]


def unpack_real_traces(folder: Path) -> Iterator[tuple[str, Path]]:
    for archive in sorted((SHARED / "corpus" / "etl").glob("*")):
        target = folder / archive.name
        if archive.suffix == ".etl":
            target.mkdir()
            shutil.copy(archive, target)
        elif archive.suffix == ".zip":
            with zipfile.ZipFile(archive) as members:
                members.extractall(target, [name for name in members.namelist() if name.endswith(".etl")])
        elif archive.suffix == ".7z" and shutil.which("7z"):
            subprocess.run(["7z", "x", f"-o{target}", archive], check=True, stdout=subprocess.DEVNULL)
        for path in target.glob("*.etl"):
            yield archive.name, path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--folder", default="/var/tmp", help="where the traces are written")
    parser.add_argument("--baseline", type=Path, help="another goldbar, such as the last release")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=args.folder) as scratch:
        rates = []
        for megabytes in (args.megabytes, 10 * args.megabytes):
            path = Path(scratch) / "heap.etl"
            records = write_trace(path, megabytes)
            programs = [GOLDBAR, args.baseline] if args.baseline else [GOLDBAR]
            cost, *others = measure(args.runs, *(importing(path, program) for program in programs))
            rates.append(records / cost.wall)
            print(f"{megabytes} MB, {records:,} records: {cost.wall:.2f} s ({cost.cpu:.2f} s of CPU), "
                  f"{rates[-1] / 1e6:.1f} million records a second, {cost.megabytes:.0f} MB of memory")
            for other in others:
                print(f"  {cost.cpu / other.cpu:.2f} times the CPU time of the baseline, and "
                      f"{cost.wall / other.wall:.2f} times its wall time")
        print(f"A record costs {rates[0] / rates[1]:.2f} times as much at ten times the size")

        if not (SHARED / "corpus").is_dir():
            print("Real traces are skipped: the reference folder ../shared is absent")
            return
        [start] = measure(args.runs, [GOLDBAR, "--version"])
        print(f"Starting goldbar takes {1000 * start.cpu:.0f} ms of CPU")
        for name, path in unpack_real_traces(Path(scratch)):
            ours, peer = measure(args.runs, importing(path),
                                 [sys.executable, SHARED / "tools" / "etl_oracle.py", path])
            print(f"{name}, unpacked: {1000 * ours.cpu:.0f} ms of CPU, {peer.cpu / ours.cpu:.1f} times as "
                  f"fast as etl_oracle.py ({peer.wall / ours.wall:.1f} times by the wall clock)")


if __name__ == "__main__":
    main()
