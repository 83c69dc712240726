#!/usr/bin/python3
"""Attaches to a Redis under load and detaches, many times, beside heaptrack.

A client sets and gets values the whole time, and checks each answer. The pause of a cycle is the longest that it
waited for one. Exits with 1 if a request fails, a trace is empty, or the median pause misses its target.
"""
import argparse
import contextlib
import json
import os
import random
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Sequence

ROOT = Path(__file__).resolve().parents[2]
PAUSE_TARGET = 0.010
SECONDS = 0.1
Command = Sequence[str | Path]


class Client:
    def __init__(self, path: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(30)
        self.socket.connect(str(path))
        self.replies = self.socket.makefile("rb")
        self.random = random.Random(1)
        self.requests = 0

    def ask(self) -> float:
        key, value = self.random.randrange(50_000), self.random.randbytes(self.random.randrange(1, 400)).hex()
        expected = f"+OK\r\n${len(value)}\r\n{value}\r\n".encode()
        started = time.perf_counter()
        self.socket.sendall(f"SET k{key} {value}\r\nGET k{key}\r\n".encode())
        if self.replies.read(len(expected)) != expected:
            sys.exit(f"request {self.requests} failed")
        self.requests += 2
        return time.perf_counter() - started

    def longest_wait(self, command: Command) -> float:
        longest = 0.0
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL, start_new_session=True) as process:
            while process.poll() is None:
                longest = max(longest, self.ask())
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # what heaptrack leaves
        if process.returncode not in (0, 124):  # that of timeout
            sys.exit(f"{command} failed")
        return longest


def count_blocks(goldbar: Path, trace: Path) -> int:
    rows = subprocess.check_output([goldbar, "table", trace, "heap", "--group", "process", "--columns", "count",
                                    "--format", "json"], stderr=subprocess.DEVNULL)
    return sum(int(row["count"]) for row in json.loads(rows))


def print_row(name: str, waits: list[float]) -> None:
    print(f"| {name} | {len(waits)} | {statistics.median(waits) * 1000:.1f} | {max(waits) * 1000:.1f} |", flush=True)


def measure(goldbar: Path, cycles: int, folder: Path, pid: int) -> bool:
    client, trace = Client(folder / "socket"), folder / "redis.goldbar"
    print("| Tool | Cycles | Median pause, ms | Longest, ms |\n|---|---|---|---|")
    print_row("None", [client.longest_wait(["sleep", str(2 * SECONDS)]) for _ in range(20)])
    waits = []
    for _ in range(cycles):
        trace.unlink(missing_ok=True)
        waits.append(client.longest_wait([goldbar, "record", "-q", "-p", str(pid), "--duration", str(SECONDS),
                                          "-o", trace]))
        if count_blocks(goldbar, trace) == 0:
            sys.exit(f"cycle {len(waits)} recorded nothing")
    print_row("Goldbar", waits)
    requests = client.requests
    peer = ["timeout", "-s", "INT", "4", "heaptrack", "-o", str(folder / "peer"), "-p", str(pid)]
    # Last, and once: the server can hang when heaptrack is attached again.
    print_row("heaptrack", [client.longest_wait(peer)])
    print(f"\nNone of {requests:,} checked requests failed.")
    return statistics.median(waits) < PAUSE_TARGET


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--goldbar", type=Path, default=ROOT / "build/app/goldbar")
    parser.add_argument("--cycles", type=int, default=200)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="goldbar-bench-") as scratch:
        folder = Path(scratch)
        command: Command = ["redis-server", "--port", "0", "--unixsocket", folder / "socket", "--save", "",
                            "--dir", folder, "--lazyfree-lazy-server-del", "yes"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
            try:
                while server.poll() is None and not (folder / "socket").exists():
                    time.sleep(0.01)
                return int(not measure(args.goldbar, args.cycles, folder, server.pid))
            finally:
                server.kill()


if __name__ == "__main__":
    sys.exit(main())
