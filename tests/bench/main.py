"""Measures Goldbar beside heaptrack, and prints the tables of docs/performance.md.

Run it on an idle machine. The workloads are those of the reference folder beside the checkout.
`tests/bench/run targets` is a shorter run with options of its own.
"""
import argparse
import contextlib
import gzip
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Iterator, NamedTuple

from tests.bench import live, measure, window
from tests.bench.measure import Cost, medians, run
from tests.gui import desktop
from tests.lib.case import BUILD, GOLDBAR, ROOT, SHARED
from tests.lib.profiles import Pprof

SOURCES = SHARED / "workloads"
PYTHON = {"PYTHONMALLOC": "malloc", "PYTHONHASHSEED": "0"}
HEAPTRACKS_OWN_BLOCK = 72704
SAMPLE_INTERVAL = 512 << 10
PARTS = ("record", "wait", "steady", "sample", "scans", "profiles", "open", "launch", "queries", "scale", "shapes",
         "window", "walkthrough", "dump")
QUERIES = ("reopen", "range", "regroup", "callers", "expand", "sort", "graph by function", "filter by size",
           "peak column", "group by size class", "sort every block")


class Workload(NamedTuple):
    name: str
    command: list[str]
    env: dict[str, str] = {}


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


class Bench:
    def __init__(self, folder: Path, runs: int, names: list[str], duration: int) -> None:
        self.folder, self.runs, self.names, self.duration = folder, runs, names, duration
        self.disagreements = 0

    def generate(self, name: str, *command: str | Path) -> str:
        path = self.folder / name
        if not path.exists():
            path.write_bytes(subprocess.check_output(command))
        return str(path)

    def workloads(self) -> list[Workload]:
        """About ten million allocations each, but for the compiler, which makes far fewer."""
        script = self.generate("script.sql", "sh", SOURCES / "sqlite_gen.sh", "800000")
        source = self.generate("heavy.cpp", "sh", SOURCES / "cxx_gen.sh", "40")
        source = self.generate("heavy.ii", "g++", "-std=c++17", "-E", source)
        compiler = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
        threads = self.folder / "mt_malloc"
        subprocess.run(["cc", "-O2", "-g", "-pthread", SOURCES / "mt_malloc.c", "-o", threads], check=True)
        every = [
            Workload("sqlite", ["/usr/bin/sqlite3", "-batch", "-init", "/dev/null", ":memory:", f".read {script}"]),
            Workload("py_json", ["/usr/bin/python3", "-S", str(SOURCES / "py_json.py"), "165"], PYTHON),
            Workload("py_ast", ["/usr/bin/python3", str(SOURCES / "py_ast.py"), "200"], PYTHON),
            Workload("cxx", [compiler, "-quiet", "-fpreprocessed", "-std=c++17", "-O1", "-frandom-seed=1", source,
                             "-o", "/dev/null"]),
            Workload("mt_malloc", [str(threads), "10000000"]),
        ]
        return [workload for workload in every if not self.names or workload.name in self.names]

    def ours(self, work: Workload) -> Cost:
        output = self.folder / f"{work.name}.goldbar"
        output.unlink(missing_ok=True)
        return run([GOLDBAR, "record", "-o", output, "--", *work.command], work.env, work.command[0])

    def theirs(self, work: Workload) -> Cost:
        command: list[str | Path] = ["bash", SOURCES / "heaptrack-record", self.folder / f"{work.name}.zst"]
        return run([*command, *work.command], work.env, work.command[0])

    def trace(self, work: Workload, suffix: str) -> Path:
        path = self.folder / (work.name + suffix)
        if not path.exists():
            (self.theirs if suffix == ".zst" else self.ours)(work)
        return path

    def totals(self, store: Path, table: str = "heap") -> tuple[int, int]:
        output = subprocess.run([GOLDBAR, "table", store, table, "--group", "type", "--columns", "count,size",
                                 "--format", "json"], capture_output=True, check=True).stdout
        rows = json.loads(output)
        return sum(r["count"] for r in rows), sum(r["size"] for r in rows)

    def agree(self, ours: float, theirs: float, tolerance: float) -> str:
        self.disagreements += abs(ours - theirs) > tolerance * theirs
        return "equal" if ours == theirs else f"{ours - theirs:+,}"

    def record(self) -> None:
        heading("Recording", "Workload", "Allocations", "Count and bytes against heaptrack's",
                "CPU added, s: Goldbar / heaptrack", "Ratio", "Time added inside, s", "Ratio", "Bytes an allocation")
        for work in self.workloads():
            alone, ours, theirs = medians(self.runs, partial(run, work.command, work.env, work.command[0]),
                                          partial(self.ours, work), partial(self.theirs, work))
            store = self.trace(work, ".goldbar")
            count, size = self.totals(store)
            their_count, their_size = self.totals(self.trace(work, ".zst"))
            cpu = ours.cpu - alone.cpu, theirs.cpu - alone.cpu
            inside = ours.inside - alone.inside, theirs.inside - alone.inside
            # Two runs differ a little, in their environment and their addresses.
            row(work.name, f"{count:,}",
                f"{self.agree(count, their_count - 1, 0.001)}, "
                f"{self.agree(size, their_size - HEAPTRACKS_OWN_BLOCK, 0.005)}",
                "{:.2f} / {:.2f}".format(*cpu), f"{cpu[0] / cpu[1]:.2f}",
                "{:.2f} / {:.2f}".format(*inside), f"{inside[0] / inside[1]:.2f}",
                f"{store.stat().st_size / count:.1f}")

    def wait(self) -> None:
        heading("The wait after a program's last call", "Workload", "Run, s", "Wait, s (share of the run)",
                "With `--no-scan`", "With the report")
        for work in self.workloads():
            rounds = [[live.time_wait(self.folder / "waited.goldbar", options, work.command, work.env)
                       for options in map(str.split, ("-q", "-q --no-scan", ""))] for _ in range(self.runs)]
            row(work.name, f"{statistics.median(times[0][0] for times in rounds):.1f}",
                *(f"{statistics.median(wait for _, wait in times):.2f} "
                  f"({statistics.median(wait / length for length, wait in times):.0%})" for times in zip(*rounds)))

    def steady(self) -> None:
        heading(f"100,000 blocks a second for {self.duration} s", "Options", "Wait, s", "Store, MB",
                "Peak disk against the store", "Most on disk in each third, MB", "Most in memory, MB")
        store, blocks = self.folder / "steady" / "steady.goldbar", 100_000 * self.duration
        for options in list[str](), ["--keep", f"{self.duration / 10:g}"]:
            course = live.follow(store, options, [BUILD / "tests/bench/shapes", "steady", str(blocks)])
            size = store.stat().st_size
            if not options:
                self.agree(self.totals(store)[0], blocks + 1, 0)
            row(f"`{' '.join(options)}`" if options else "none", f"{course.wall - live.find_last_call(store):.2f}",
                f"{size / 2 ** 20:.0f}", f"{max(course.disk) / size:.2f}", live.describe_thirds(course.disk),
                live.describe_thirds(course.memory))

    def sample(self) -> None:
        heading("Sampling", "Workload", "Added by `--sample`, with its import", "Added with jemalloc underneath",
                "Added by jemalloc's profiler", "Bytes allocated against an exact recording's")
        store = self.folder / "sampled.goldbar"
        record: list[str | Path] = [GOLDBAR, "record", "-q", "--sample", "-o", store, "--"]
        jemalloc = ["env", "LD_PRELOAD=libjemalloc.so.2"]
        profiler = f"MALLOC_CONF=prof:true,prof_final:true,prof_prefix:{self.folder}/jemalloc"
        ways: list[measure.Command] = [jemalloc, [*jemalloc, profiler], [*record, *jemalloc], [], record]
        for work in self.workloads():
            replaced, profiled, both, alone, sampled = (cost.cpu for cost in medians(self.runs, *(
                partial(run, [*before, *work.command], work.env) for before in ways)))
            estimate, truth = self.totals(store)[1], self.totals(self.trace(work, ".goldbar"))[1]
            self.agree(estimate, truth, 0.005 + 4 * (SAMPLE_INTERVAL / truth) ** 0.5)
            row(work.name, *(f"{ratio - 1:+.1%}"
                             for ratio in (sampled / alone, both / replaced, profiled / replaced, estimate / truth)))

    def scans(self) -> None:
        source, blocks, store = ROOT / "tests/bench/holding.c", 4_000_000, self.folder / "holding.goldbar"
        plain, sanitized = self.folder / "holding", self.folder / "holding-lsan"
        subprocess.run(["cc", "-O2", "-g", source, "-o", plain], check=True)
        subprocess.run(["cc", "-O2", "-g", "-fsanitize=leak", source, "-o", sanitized], check=True)
        record: list[str | Path] = [GOLDBAR, "record", "-q", "-o", store]
        ways: list[list[str]] = [["--no-scan"], ["--holders"], []]
        unscanned, holders, ours, lsan, valgrind = medians(
            self.runs, *(partial(run, [*record, *more, "--", plain, str(blocks)]) for more in ways),
            partial(run, [sanitized, str(blocks)], {"LSAN_OPTIONS": "exitcode=0"}),
            partial(run, ["valgrind", plain, str(blocks)]))
        rows = run([GOLDBAR, "table", store, "heap", "--group", "process", "--columns", "lost", "--format", "json"])
        theirs = re.findall(r"(?:definitely|indirectly) lost: (\S+)", valgrind.output)
        lost = self.agree(json.loads(rows.output)[0]["lost"], sum(int(n.replace(",", "")) for n in theirs), 0.001)
        heading("Scans", "4 million live blocks", "Seconds, elapsed / CPU", "Against LeakSanitizer",
                "Against Valgrind", "Bytes a block for the scan")
        for name, cost in (("`record --no-scan`", unscanned), ("`record`", ours), ("`record --holders`", holders)):
            row(name, f"{cost.wall:.2f} / {cost.cpu:.2f}",
                *(f"{cost.wall / peer.wall:.2f} / {cost.cpu / peer.cpu:.2f}" for peer in (lsan, valgrind)),
                f"{(cost.megabytes - unscanned.megabytes) * 2 ** 20 / blocks:.0f}")
        shell: list[str | Path] = ["--", "sh", "-c", f"for i in $(seq 200); do {plain} 100; done"]
        without, scanned = medians(self.runs, partial(run, [*record, "--no-scan", *shell]),
                                   partial(run, [*record, *shell]))
        print(f"\nLost bytes against Valgrind's: {lost}. "
              f"A scan adds {(scanned.wall - without.wall) * 1000 / 200:.1f} ms, and "
              f"{(scanned.cpu - without.cpu) * 1000 / 200:.1f} ms of CPU, to a process with 100 blocks.")

    def profiles(self) -> None:
        """100,000 stacks of 8 to 24 frames through 5,000 functions, each with ten sizes of block."""
        path, chance, profile = self.folder / "million.pb.gz", random.Random(1), Pprof()
        stack: list[str] = []
        for _ in range(100_000):
            stack = stack[:chance.randint(max(len(stack) - 8, 0), len(stack))][:20]
            stack += [f"app.f{chance.randrange(5000)}" for _ in range(max(8 - len(stack), chance.randint(1, 4)))]
            for size in range(16, 176, 16):
                live = chance.randrange(1000)
                profile.sample(stack, [3 * live, 3 * live * size, live, live * size], {"bytes": size})
        path.write_bytes(gzip.compress(profile.encode(), 1))

        def first_open() -> Cost:
            shutil.rmtree(self.folder / "cache" / "goldbar", ignore_errors=True)
            return run([GOLDBAR, "table", path, "profile", "--group", "function", "--columns", "size",
                        "--format", "csv"])

        ours, theirs = medians(self.runs, first_open,
                               partial(run, ["go", "tool", "pprof", "-top", "-symbolize=none", "-unit=B", path]))
        total = sum(map(int, re.findall(r"^app\.f\d+,(\d+)", ours.output, re.M)))
        heading("A profile of a million samples, first open", "Total against pprof's",
                "Seconds: Goldbar / `go tool pprof -top`", "Times faster", "CPU, s", "Memory, MB")
        row(self.agree(total, int(re.findall(r"of (\d+)B total", theirs.output)[0]), 0),
            f"{ours.wall:.2f} / {theirs.wall:.2f}", f"{theirs.wall / ours.wall:.1f}",
            f"{ours.cpu:.2f} / {theirs.cpu:.2f}", f"{ours.megabytes:.0f} / {theirs.megabytes:.0f}")

    def open(self) -> None:
        heading("First open of a heaptrack file", "Workload", "Count against heaptrack_print's",
                "goldbar import, s", "heaptrack_print, s", "Times faster", "Memory, MB")
        for work in self.workloads():
            trace, store = self.trace(work, ".zst"), self.folder / f"{work.name}-imported.goldbar"
            ours, theirs = medians(self.runs, partial(run, [GOLDBAR, "import", trace, "-o", store]),
                                   partial(run, ["heaptrack_print", trace]))
            calls = int(re.findall(r"^calls to allocation functions: (\d+)", theirs.output, re.M)[0])
            row(work.name, self.agree(self.totals(store)[0], calls, 0), f"{ours.wall:.2f}", f"{theirs.wall:.2f}",
                f"{theirs.wall / ours.wall:.1f}", f"{ours.megabytes:.0f} / {theirs.megabytes:.0f}")

    def first_launch(self, program: str | Path, trace: Path) -> Cost:
        shutil.rmtree(self.folder / "cache" / "goldbar", ignore_errors=True)
        return measure.until_at_rest([program, trace], desktop.start())

    def first_summary(self, trace: Path) -> Cost:
        shutil.rmtree(self.folder / "cache" / "goldbar", ignore_errors=True)
        return Cost(window.time_summary(trace, self.folder), 0, 0, 0, "")

    def launch(self) -> None:
        heading("Launch to the Summary's peak, and until the window is at rest; first open", "Workload", "Summary, s",
                "At rest, s", "heaptrack_gui at rest, s", "Times faster, to the Summary", "Memory, MB")
        for work in self.workloads():
            trace = self.trace(work, ".zst")
            first, ours, theirs = medians(self.runs, partial(self.first_summary, trace),
                                          partial(self.first_launch, GOLDBAR, trace),
                                          partial(self.first_launch, "heaptrack_gui", trace))
            row(work.name, f"{first.wall:.2f}", f"{ours.wall:.2f}", f"{theirs.wall:.2f}",
                f"{theirs.wall / first.wall:.1f}", f"{ours.megabytes:.0f} / {theirs.megabytes:.0f}")

    def query(self, name: str, store: Path, table: str = "heap") -> None:
        costs = [run([BUILD / "tests/bench/queries", store, table, "all"]) for _ in range(self.runs)]
        times = [dict(line.split("\t")[:2] for line in cost.output.splitlines()) for cost in costs]
        middles = [sorted(float(t[query]) for t in times)[len(times) // 2] for query in QUERIES]
        row(name, *(f"{ms:.0f}" for ms in middles), f"{max(cost.megabytes for cost in costs):.0f}")

    def queries(self) -> None:
        heading("Queries on the recordings, ms", "Trace", *QUERIES, "MB")
        for work in self.workloads():
            self.query(work.name, self.trace(work, ".goldbar"))

    def synthetic(self, title: str, shapes: list[tuple[str, int]]) -> None:
        heading(title, "Trace", "Blocks", "Recording's CPU, ns a block", "Memory, MB", "Bytes a block")
        works = [Workload(f"{shape}-{n // 10**6}M", [str(BUILD / "tests/bench/shapes"), shape, str(n)])
                 for shape, n in shapes]
        tables = ["commit" if shape == "fragments" else "heap" for shape, _ in shapes]
        for work, table in zip(works, tables):
            alone, cost = run(work.command), self.ours(work)
            store = self.trace(work, ".goldbar")
            count = self.totals(store, table)[0]
            row(work.name, f"{count:,}", f"{(cost.cpu - alone.cpu) / count * 1e9:.0f}", f"{cost.megabytes:.0f}",
                f"{store.stat().st_size / count:.1f}")
        heading(f"{title}: queries, ms", "Trace", *QUERIES, "MB")
        for work, table in zip(works, tables):
            self.query(work.name, self.trace(work, ".goldbar"), table)

    def scale(self) -> None:
        self.synthetic("Scale, with one block in fifty live", [("live", 10**6), ("live", 10**7), ("live", 10**8)])

    def shapes(self) -> None:
        self.synthetic("Hard shapes", [("leaky", 10**7), ("stacks", 10**7), ("processes", 10**7),
                                       ("fragments", 10**6)])

    def window(self) -> None:
        heading("The window", "Workload", "Action", "Frames a second", "Main thread, ms a frame",
                "Longest stall, ms")
        for work in self.workloads()[:2]:
            for action, (rate, busy, stall) in window.measure(self.trace(work, ".goldbar"), self.folder).items():
                row(work.name, action, f"{rate:.0f}", f"{busy:.1f}", f"{stall:.0f}" if stall else "under 30")

    def walkthrough(self) -> None:
        heading("The window at 100 million allocations", "Step", "Longest stall, ms", "Processor time, ms",
                "Under 100")
        work = Workload("live-100M", [str(BUILD / "tests/bench/shapes"), "live", str(10**8)])
        for step, (stall, busy) in window.walk(self.trace(work, ".goldbar"), self.folder).items():
            row(step, f"{stall:.0f}" if stall else "under 30", f"{busy:.0f}", "yes" if stall < 100 else "no")

    def dump(self) -> None:
        heading("Reading xperf text", "Size, MB", "Seconds", "MB a second", "Memory, MB")
        text, store = self.folder / "dump.txt", self.folder / "dump.goldbar"
        for n in (130_000, 1_300_000):
            trace = self.trace(Workload(f"live-{n}", [str(BUILD / "tests/bench/shapes"), "live", str(n)]), ".goldbar")
            run([GOLDBAR, "dump", trace, "-o", text])
            cost = medians(self.runs, partial(run, [GOLDBAR, "import", text, "-o", store]))[0]
            self.agree(self.totals(store)[1], self.totals(trace)[1], 0)
            size = text.stat().st_size / 2**20
            row(f"{size:,.0f}", f"{cost.wall:.1f}", f"{size / cost.wall:.0f}", f"{cost.megabytes:.0f}")
        text.unlink()


@contextlib.contextmanager
def open_bench(parser: argparse.ArgumentParser, args: argparse.Namespace, duration: int = 0) -> Iterator[Bench]:
    if not SOURCES.is_dir():
        parser.error(f"the workloads are not in {SOURCES}")
    with tempfile.TemporaryDirectory(prefix="goldbar-bench-") as scratch:
        folder = (args.folder or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        os.environ.update({f"XDG_{kind}_HOME": str(folder / kind.lower())
                           for kind in ("CACHE", "CONFIG", "DATA", "STATE")}, DEBUGINFOD_URLS="")
        bench = Bench(folder, args.runs, args.workload, duration)
        yield bench
    if bench.disagreements:
        print(f"\n{bench.disagreements} totals disagree", file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--runs", type=int, default=3, help="how many runs give each median")
    parser.add_argument("--workload", action="append", default=[], help="only this one; may be repeated")
    parser.add_argument("--duration", type=int, default=60, help="seconds for each run of the part steady")
    parser.add_argument("--folder", type=Path, help="keep the recordings here, and use those that are there")
    args = parser.parse_args()
    if set(args.parts) - set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    with open_bench(parser, args, args.duration) as bench:
        for part in args.parts or PARTS:
            getattr(bench, part)()
    return int(bench.disagreements > 0)


if __name__ == "__main__":
    sys.exit(main())
