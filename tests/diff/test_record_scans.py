"""`goldbar record`: which blocks are lost, and who holds the rest."""
import ctypes.util
import json
import os
import random
import re
import shutil
import signal
import struct
import subprocess
import time
import unittest

from tests.lib import capture
from tests.lib.case import FIXTURES, ROOT
from tests.lib.recording import RecordCase, build, wait_until

MINE = "([size]:>1000 AND [size]:<1010) OR ([size]:>2000 AND [size]:<2010)"


def program(name, *flags):
    return build(FIXTURES / "scan" / name, *flags)


def closure(starts, edges):
    seen, pending = set(), list(starts)
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            pending += [to for source, to in edges if source == node]
    return seen


class Graph:
    """Random blocks and pointers, and what the manual says of them, worked out by brute force."""

    def __init__(self, seed):
        chance = random.Random(seed)
        self.makers = [chance.randrange(3) for _ in range(120)]
        self.roots = [f"root{i}" for i in range(4)]
        sources = [*self.roots * 3, *(chance.randrange(120) for _ in range(chance.randrange(100, 190)))]
        self.pointers = [(source, chance.randrange(120), chance.choice((0, 0, 0, 0, 37))) for source in sources]
        self.every = [(source, to) for source, to, _ in self.pointers]
        exact = [(source, to) for source, to, offset in self.pointers if offset == 0]
        self.reachable, self.held = closure(self.roots, exact), closure(self.roots, self.every)
        self.holding = [edge for edge in exact if edge[0] in self.reachable]
        self.holding += [edge for edge in self.every if edge[0] in self.held and edge[1] not in self.reachable]
        self.under = {node: self.held - closure(set(self.roots) - {node}, [e for e in self.holding if node not in e])
                      for node in self.held}

    @staticmethod
    def size(block):
        return 5000 + 24 * block * block

    def script(self):
        lines = [f"b {maker} {self.size(i)}" for i, maker in enumerate(self.makers)]
        lines += [f"g {source[-1]} {to} {offset}" if source in self.roots else f"p {source} {to} {offset}"
                  for source, to, offset in self.pointers]
        return "\n".join(lines)

    def reach(self, block, addresses):
        if block in self.held:
            return "reachable" if block in self.reachable else "possibly lost"
        sources = closure([block], [(to, source) for source, to in self.every])
        is_first = sources <= closure([block], self.every) and block == min(sources, key=addresses.get)
        return "lost" if is_first else "indirectly lost"

    def path(self, block):
        above = sorted((node for node in self.under if node != block and block in self.under[node]),
                       key=lambda node: -len(self.under[node]))
        names = [f"graph!{node}" if node in self.roots else f"graph!make{self.makers[node]}" for node in above]
        names = names if above and above[0] in self.roots else ["several", *names]
        return [name for i, name in enumerate(names) if i == 0 or name != names[i - 1]]


class ScanCase(RecordCase):
    def verdicts(self):
        return {row["size"]: row["reach"] for row in self.rows("heap", "size,reach", "--filter", MINE)}

    def assertVerdicts(self, lost, held):
        self.assertEqual(self.verdicts(), {**dict.fromkeys(lost, "lost"), **dict.fromkeys(held, "reachable")})

    def check(self, *options, status):
        done = self.goldbar("check", self.trace, "heap", "--max", "lost=0", *options, status=status)
        return done.stdout + done.stderr


class Graphs(ScanCase):
    def check_graphs(self, *flags):
        for seed in range(3):
            graph = Graph(seed)
            with open(self.write("script", graph.script())) as script:
                self.record(program("graph.c", *flags), options=["--holders"], stdin=script)
            only = ("--filter", "[blame]:~<make", "--sort", "size")
            rows = self.rows("holders", "size,address,reach,root,held_by", *only)
            self.assertEqual([row["size"] for row in rows], [graph.size(i) for i in range(120)])
            addresses = {i: int(row["address"], 16) for i, row in enumerate(rows)}
            reaches = [graph.reach(i, addresses) for i in range(120)]
            self.assertEqual([row["reach"] for row in rows], reaches)
            self.assertEqual([row["reach"] for row in self.rows("heap", "size,reach", *only)], reaches)
            for i, row in enumerate(rows):
                self.assertEqual(row["held_by"] if i in graph.held else row["held_by"][:1],
                                 graph.path(i) if i in graph.held else ["none"])
                self.assertEqual(row["root"], row["held_by"][0])
            self.assertEqual(sum(self.sums("heap", "process", "lost").values()),
                             sum(graph.size(i) for i in range(120) if i not in graph.held))

    def check_allocator(self, name):
        if not (library := ctypes.util.find_library(name)):
            self.skipTest(f"lib{name} is not installed")
        self.check_graphs("-Wl,--no-as-needed", f"-l:{library}")
        self.record(program("roots.c", "-Wl,--no-as-needed", f"-l:{library}"), "threads")
        self.assertVerdicts([1001, 1002, 1003], [2001, 2002, 2003])
        self.assertEqual(sum(self.sums("heap", "process", "lost").values()), 1001 + 1002 + 1003)
        self.record(program("roots.c", "-Wl,--no-as-needed", f"-l:{library}"), "mappings", timeout=60)
        self.assertVerdicts([1001], [2001, 2002, 2004])
        self.check_reuse("-Wl,--no-as-needed", f"-l:{library}")

    def check_reuse(self, *flags):
        self.record(program("roots.c", *flags), "reuse")
        self.assertEqual(self.sums("heap", "size", "lost", "--filter", "[size]:=1008"), {1008: 150 * 1008})

    def test_glibc(self):
        self.check_graphs()
        self.check_reuse()

    def test_jemalloc(self):
        self.check_allocator("jemalloc")

    def test_tcmalloc(self):
        self.check_allocator("tcmalloc_minimal")

    def test_mimalloc(self):
        self.check_allocator("mimalloc")


class Roots(ScanCase):
    def test_a_local_of_main_holds_nothing_once_main_has_returned(self):
        for level in ("-O0", "-O2"):
            self.record(program("roots.c", level), "return")
            self.assertVerdicts([1001], [])
        self.assertIn("OVER  heap lost is 1,001 B", self.check(status=3))

    def test_the_callers_of_exit_hold_their_blocks(self):
        for mode in ("exit", "_exit"):
            self.record(program("roots.c"), mode)
            self.assertVerdicts([1001], [2001])

    def test_running_threads_hold_blocks_and_ended_ones_do_not(self):
        self.record(program("roots.c"), "threads", options=["--holders", "--events", "heap"])
        self.assertVerdicts([1001, 1002, 1003], [2001, 2002, 2003])
        roots = {row["size"]: re.sub(r"\d+", "N", row["root"]) for row in self.rows("holders", "size,root")}
        self.assertEqual([roots[size] for size in (1001, 2001, 2002, 2003)],
                         ["none", "stack of thread N", "storage of thread N", "stack of thread N"])
        self.assertNotIn("commit", self.info(self.trace)["tables"])

    def test_threads_that_are_always_moving_blocks(self):
        for _ in range(4):
            self.assertEqual(self.record(program("roots.c"), "moving").stderr, "")
            self.check(status=0)

    def test_a_main_thread_that_has_ended_holds_nothing(self):
        self.record(program("roots.c"), "orphan")
        self.assertVerdicts([1001], [2001])

    def test_mappings(self):
        self.record(program("roots.c"), "mappings", timeout=60)
        self.assertVerdicts([1001], [2001, 2002, 2004])

    def test_inherited_blocks_hold_a_childs_own(self):
        for mode in ("fork", "daemon"):
            self.record(program("roots.c"), mode, options=["--wait-children"])
            self.assertVerdicts([1001], [2001, 2002])
            self.assertEqual(sum(self.sums("heap", "process", "lost").values()), 1001)

    def test_usual_pointers_into_the_middle(self):
        self.record(program("objects.cpp"))
        rows = self.rows("heap", "size,reach", "--filter", "[size]:>2000 AND [size]:<3000")
        self.assertEqual({row["size"]: row["reach"] for row in rows},
                         {2009: "reachable", 2016: "reachable", 2100: "possibly lost"})

    def test_suppressions(self):
        self.record(program("roots.c"), "exit")
        self.check("--suppressions", self.write("known.supp", "leak:lose\n"), status=0)

    def test_a_raw_capture_keeps_the_verdicts(self):
        self.record(program("roots.c"), "exit", options=["--raw", "--holders"])
        self.assertVerdicts([1001], [2001])
        self.assertEqual(self.sums("holders", "root", "size"), {"none": 1001, "stack of the main thread": 2001})

    @unittest.skipUnless(shutil.which("valgrind"), "Valgrind is not installed")
    def test_against_valgrind(self):
        many = [build(ROOT / "tests/bench/holding.c"), "150000"]  # enough for several threads to read
        for command in ([program("objects.cpp")], ["sort", "/etc/passwd"], ["ls", "-l", "/"], many):
            said = subprocess.run(["valgrind", *command], capture_output=True, text=True, env=self.env).stderr
            self.record(*command)
            theirs = [int(size.replace(",", "")) for size in re.findall(r"(?:definitely|indirectly) lost: (\S+)", said)]
            self.assertIn("HEAP SUMMARY", said)
            self.assertEqual(list(self.sums("heap", "process", "lost").values()), [sum(theirs)], command)


class Unscanned(ScanCase):
    def test_no_scan(self):
        self.record(program("roots.c"), "return", options=["--no-scan"])
        self.assertEqual(list(self.sums("heap", "process", "lost").values()), [None])
        self.assertIn("without a scan", self.check(status=1))
        self.goldbar("check", self.trace, "heap", "--filter", "[reach]:=lost", "--max", "size=0", status=1)
        self.goldbar("record", "--no-scan", "--holders", "--", "true", status=2)

    def test_a_killed_process_blinds_only_its_own_budget(self):
        self.record("sh", "-c", f"{program('roots.c')} kill; true")
        self.assertEqual(self.sums("heap", "process_name", "lost"), {"sh": 0, "roots": None})
        self.assertIn("was killed", self.check(status=1))
        self.check("--filter", "[process_name]:=sh", status=0)
        self.check("--partial", status=0)
        self.goldbar("check", self.trace, "heap", "--max", "peak=1GB", status=0)
        self.assertEqual(self.warnings(), [])

    def test_a_process_that_calls_exec_is_not_judged(self):
        self.record(program("roots.c"), "exec", "ls")
        self.assertEqual(self.sums("heap", "process_name", "lost"), {"ls": 0, "roots": None})
        self.assertIn("1 process called exec", self.check(status=0))
        self.check("--filter", "[process_name]:=roots", status=1)

    def test_blocks_from_a_pause_hold_others(self):
        process = self.start(program("roots.c"), "pause")
        for number, is_recording in ((signal.SIGUSR1, False), (signal.SIGUSR2, True)):
            self.meet(process)
            process.send_signal(number)
            wait_until(lambda: self.is_recording() == is_recording)
            process.stdin.write(b"x")
        self.assertEqual(process.wait(), 0)
        self.assertVerdicts([1001], [2001])
        self.assertIn("may have missed lost blocks", self.check(status=1))


class Signals(ScanCase):
    def test_a_server_is_scanned_and_ends_by_its_signal(self):
        for manner in ("default", "handler", "once"):
            for number, send in ((signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)):
                with self.subTest(manner=manner, number=number):
                    process = self.start(program("roots.c"), "serve", manner)
                    self.meet(process)
                    send(process.pid, number)
                    self.assertEqual(process.wait(), 128 + number)
                    self.assertVerdicts([1001], [2001, 2002, 2003])

    def test_a_sandbox_without_signal_calls_changes_no_status(self):
        process = self.start(program("roots.c"), "sandbox")
        self.meet(process)
        process.terminate()
        self.assertEqual(process.wait(), 128 + signal.SIGTERM)
        self.check(status=1)

    def test_an_interrupt_skips_a_long_scan(self):
        process = self.start(program("roots.c"), "long")
        self.meet(process)
        process.stdin.write(b"x")
        time.sleep(0.7)
        os.killpg(process.pid, signal.SIGINT)
        self.assertEqual(process.wait(), 7)
        self.assertEqual(self.verdicts(), {1001: None})
        self.assertWarned("The scan was interrupted")

    def test_the_parent_sees_a_death_by_signal(self):
        script = ("import subprocess, sys; child = subprocess.Popen(sys.argv[1:], stdin=-1, stdout=-1); "
                  "child.stdout.readline(); child.terminate(); print(child.wait())")
        done = self.record("/usr/bin/python3", "-c", script, program("roots.c"), "serve", "default")
        self.assertEqual(done.stdout, f"{-signal.SIGTERM}\n")
        self.assertEqual(self.sums("heap", "process_name", "lost")["roots"], 1001)


class Holders(ScanCase):
    def setUp(self):
        super().setUp()
        process = self.start(program("roots.c"), "grow", options=["--holders=0.02"])
        self.meet(process)
        time.sleep(0.5)
        process.stdin.write(b"x")
        self.assertEqual(process.wait(), 0)

    def test_snapshots(self):
        sizes = self.sums("holders", "snapshot", "size", "--filter", "[root]:=roots!cache")
        self.assertEqual([sizes[name] // 2017 for name in ("first", "later", "later (2)", "exit")], [10, 30, 60, 60])
        self.assertTrue(any(name.startswith("scan ") for name in sizes), sizes)
        grown = self.goldbar("diff", self.trace, self.trace, "holders", "--base-snapshot", "first", "--snapshot",
                             "exit", "--group", "root", "--columns", "size", "--format", "json").stdout
        self.assertEqual({row["root"]: row["size"] for row in json.loads(grown) if row["size"]},
                         {"roots!cache": 50 * 2017})

    def test_paths_are_stacks(self):
        def paths(*options, query=""):
            rows = self.table(self.trace, "holders", "--group", "held_by", "--columns", "count",
                              "--filter", f"[snapshot]:=exit AND [root]:=roots!cache {query}", *options)
            return {";".join(row["held_by"]): row["count"] for row in rows}

        self.assertEqual(paths(), {"roots!cache": 1, "roots!cache;roots!remember": 119})
        self.assertEqual(paths("--callers", "remember"), {"roots!remember;roots!cache": 119})
        self.assertEqual(paths("--callees", "remember"), {"roots!remember": 119})
        self.assertEqual(paths("--by", "module"), {"roots": 120})
        self.assertEqual(paths(query='[held_by callers:remember]:^"roots!remember"'),
                         {"roots!cache;roots!remember": 119})
        self.goldbar("export", self.trace, "holders", "--group", "held_by", "--columns", "count", "--filter",
                     "[snapshot]:=exit", "--format", "folded", "-o", "folded")
        self.assertIn("roots!cache;roots!remember 119\n", (self.tmp / "folded").read_text())


class Records(ScanCase):
    """Scans in invented captures."""

    def open(self, holders):
        """Block i is held by block holders[i], or by the root if that is None."""
        recording = capture.Recording()
        recording.begin(1)
        for number in (1, 2):
            recording.add(1, capture.STACK, size=number, payload=capture.frame_steps([0x5000 + number]))
        blocks = b""
        for i, holder in enumerate(holders):
            recording.add(1, capture.MALLOC, 16 * (i + 1), i + 1, stack=1 + i % 2)
            blocks += capture.varint(16 << 2) + capture.varint(1 if holder is None else capture.zigzag(holder - i) << 1)
        for kind, data in enumerate((struct.pack("<I5sQ", 3, b"exit", 0), b"app!list\0", blocks, b"")):
            recording.side(0x300 + kind, struct.pack("<I", 1) + data)
        self.write(self.trace, recording.file())

    def test_a_list_from_two_stacks_has_a_short_path(self):
        self.open([None, *range(999)])
        rows = self.rows("holders", "size,held_by", "--sort", "size")
        self.assertEqual([len(row["held_by"]) for row in rows[:32]], list(range(1, 33)))
        self.assertEqual((len(rows), max(len(row["held_by"]) for row in rows)), (1000, 32))

    def test_holders_that_form_no_tree_are_damage(self):
        for holders in ([1, 0], [None, 1], [None, 7], [None, -3]):
            self.open(holders)
            self.assertEqual(self.rows("holders", "size"), [])
            self.assertWarned("Damaged parts")
