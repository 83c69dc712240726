"""Measures every target of docs/performance.md once, in about five minutes at the default size.

Run it on an idle machine. The workloads are those of the reference folder beside the checkout.
"""
import argparse
import re
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

from tests.bench.main import SOURCES, Bench, Workload, heading, open_bench, row
from tests.bench.measure import Cost, medians, run
from tests.lib.case import BUILD, GOLDBAR

QUERIES = BUILD / "tests/bench/queries"
DEBIAN = Path("/usr")
PARTS = ("scale", "queries", "stacks", "peers")
# What the query program calls a row, its title, and its targets in ms at 100M and at 1B.
ROWS = (
    ("reopen", "Reopen, default table", 150, 500),
    ("range", "New range", 50, 300),
    ("graph", "Graph of the total", 400, 1000),
    ("graph by function", "Stacked graph by function", 400, 1000),
    ("graph by blame", "Stacked graph by blame", 400, 1000),
    ("peak column", "Peak column", 500, 2000),
    ("filter by size", "Filter by size", 300, 2000),
    ("report", "`report`", 1000, 3000),
)


def verdict(is_met: bool) -> str:
    return "yes" if is_met else "no"


def ask(store: Path, runs: int, *table: str) -> tuple[dict[str, tuple[float, float]], float]:
    """The median ms and ms of CPU of each query, and the most megabytes."""
    costs = [run([QUERIES, store, *table]) for _ in range(runs)]
    lines = [line.split("\t") for cost in costs for line in cost.output.splitlines()]
    return ({name: (statistics.median(float(wall) for other, wall, _ in lines if other == name),
                    statistics.median(float(cpu) for other, _, cpu in lines if other == name))
             for name, _, _ in lines}, max(cost.megabytes for cost in costs))


def invent(shape: str, millions: int) -> Workload:
    return Workload(f"{shape}-{millions}M", [str(BUILD / "tests/bench/shapes"), shape, str(millions * 10**6)])


def scale(bench: Bench, sizes: list[int]) -> None:
    heading("Recording, with one block in fifty live", "Trace", "CPU added, ns a block", "Memory of goldbar, MB",
            "Bytes a block")
    for millions in sorted({10, *sizes}):
        work = invent("live", millions)
        store = bench.folder / f"{work.name}.goldbar"
        store.unlink(missing_ok=True)
        alone, cost = run(work.command), run([GOLDBAR, "record", "-o", store, "--", *work.command], own=True)
        count = bench.totals(store)[0]
        bench.agree(count, millions * 10**6 + 1, 0)
        row(work.name, f"{(cost.cpu - alone.cpu) / count * 1e9:.0f}", f"{cost.megabytes:.0f}",
            f"{store.stat().st_size / count:.1f}")


def replay(bench: Bench, millions: int) -> Path:
    store = bench.folder / f"replayed-{millions}M.goldbar"
    if not store.exists():
        cost = run([BUILD / "tests/bench/replay", str(millions * 10**6), store])
        print(f"\nWriting {store.stem} takes {cost.cpu / millions * 1000:.0f} ns a block and {cost.megabytes:.0f} MB.")
    return store


def queries(bench: Bench, store: Path, millions: int) -> None:
    run(["dd", f"if={store}", "of=/dev/null", "bs=1M"])  # into the page cache
    bench.agree(bench.totals(store)[0], millions * 10**6 + 1, 0)
    plain = ask(store, 1)[0]["plain read"]
    times, megabytes = ask(store, bench.runs, "heap")
    report = medians(bench.runs, partial(run, [GOLDBAR, "report", store]))[0]
    times["report"] = (1000 * report.wall, 1000 * report.cpu)
    heading(f"Queries on {store.stem}", "Measure", "ms", "Against a plain read", "CPU, ms",
            f"Target at {'100M' if millions <= 100 else '1B'}, ms", "Met")
    row("Reading and decompressing every row, on one thread", f"{plain[0]:.0f}", "1", f"{plain[1]:.0f}", "", "")
    for name, title, *targets in ROWS:
        (wall, cpu), target = times[name], targets[millions > 100]
        row(title, f"{wall:.0f}", f"{wall / plain[0]:.3f}", f"{cpu:.0f}", target, verdict(wall <= target))
    total, by_function = medians(bench.runs, *(
        partial(run, [GOLDBAR, "graph", store, "heap", "--group", group, "--chart", "stacked", "-o",
                      bench.folder / "graph.png"]) for group in ("process", "function")))
    print(f"\nBrowsing takes {max(megabytes, report.megabytes):.0f} MB. `goldbar graph` takes {total.wall:.2f} s for "
          f"the total, and {by_function.wall / total.wall:.1f} times that by function.")


def stacks(bench: Bench) -> None:
    store = bench.trace(invent("stacks", 10), ".goldbar")
    plain, (wall, cpu) = ask(store, 1)[0]["plain read"], ask(store, bench.runs, "heap")[0]["reopen"]
    print(f"\nA million distinct stacks reopen in {wall:.0f} ms, with {cpu:.0f} ms of CPU: "
          f"{wall / plain[0]:.2f} times a plain read.")


def record_with(prefix: Path, work: Workload, output: Path) -> Cost:
    script = (SOURCES / "heaptrack-record").read_text().replace("/usr/lib/heaptrack", f"{prefix}/lib/heaptrack")
    return run(["bash", "-c", script, "heaptrack-record", output, *work.command], work.env)


def peers(bench: Bench, prefixes: list[Path]) -> None:
    heading("Beside heaptrack", "Workload", "Peer", "CPU that recording adds, s: Goldbar / heaptrack", "Ratio",
            "First open, s: Goldbar / heaptrack_print", "Times faster", "By CPU")
    for work in bench.workloads():
        alone, ours = medians(bench.runs, partial(run, work.command, work.env), partial(bench.ours, work))
        for prefix in prefixes:
            printer = prefix / "bin/heaptrack_print"
            trace, store = bench.folder / f"{work.name}.zst", bench.folder / "imported.goldbar"
            added = ours.cpu - alone.cpu, record_with(prefix, work, trace).cpu - alone.cpu
            opened, printed = medians(bench.runs, partial(run, [GOLDBAR, "import", trace, "-o", store]),
                                      partial(run, [printer, trace]))
            calls = re.findall(r"^calls to allocation functions: (\d+)", printed.output, re.M)
            bench.agree(bench.totals(store)[0], int(calls[0]), 0)
            row(work.name, subprocess.check_output([printer, "--version"], text=True).split()[-1],
                "{:.2f} / {:.2f}".format(*added), f"{added[0] / added[1]:.2f}",
                f"{opened.wall:.2f} / {printed.wall:.2f}", f"{printed.wall / opened.wall:.1f}",
                f"{printed.cpu / opened.cpu:.1f}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/bench/run targets", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--size", type=int, action="append", default=[], metavar="MILLIONS",
                        help="of allocations in a long trace, at 12 bytes of disk each; 100 by default; repeatable")
    parser.add_argument("--replayed", type=int, action="append", default=[], metavar="MILLIONS",
                        help="also query a long trace that is written without running its program; repeatable")
    parser.add_argument("--heaptrack", type=Path, action="append", default=[], metavar="PREFIX",
                        help="where a heaptrack is installed, in place of Debian's; may be repeated")
    parser.add_argument("--runs", type=int, default=3, help="how many runs give each median")
    parser.add_argument("--workload", action="append", default=[], help="only this one; may be repeated")
    parser.add_argument("--folder", type=Path, help="keep the recordings here; queries and stacks use them again")
    args = parser.parse_args()
    parts, sizes = args.parts or PARTS, args.size or [100]
    if set(parts) - set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    with open_bench(parser, args) as bench:
        if "scale" in parts:
            scale(bench, sizes)
        for millions in sizes if "queries" in parts else []:
            queries(bench, bench.trace(invent("live", millions), ".goldbar"), millions)
        for millions in args.replayed:
            queries(bench, replay(bench, millions), millions)
        if "stacks" in parts:
            stacks(bench)
        if "peers" in parts:
            peers(bench, [prefix.resolve() for prefix in args.heaptrack] or [DEBIAN])
    return int(bench.disagreements > 0)


if __name__ == "__main__":
    sys.exit(main())
