"""Importing while recording: the same trace as afterwards, readable meanwhile, and whole after a kill."""
import contextlib
import ctypes.util
import json
import os
import random
import re
import signal
import sqlite3
import struct
import subprocess
import threading
import time
import unittest
from pathlib import Path

from tests.lib import server
from tests.lib.case import GOLDBAR
from tests.lib.recording import RecordCase, build, wait_until

DEBT = b"!gb.rows"  # in a capture's first page, says that it has holes
BLOCKS = "process,thread,address,size,start,end,stack,ended_by"
EVERYTHING = {"heap": BLOCKS + ",temporary,reach", "commit": BLOCKS, "mappings": BLOCKS, "images": BLOCKS,
              "events": "process,thread,event,time,address,size,stack"}
PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT, WAIT_FOR_THREADS = 17, 0x4206, 0x4207, 0x40000000


class LiveCase(RecordCase):
    def debug(self, words):
        self.env["GOLDBAR_RECORD_DEBUG"] = words

    def ask(self, process, count):
        process.stdin.write(b"%d\n" % count)
        self.meet(process)

    def kill(self, process):
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()

    def completed(self):
        return struct.unpack("q", (self.tmp / "completed").read_bytes())[0]

    def has_holes(self):
        with open(self.tmp / f"{self.trace}.capture", "rb") as capture:
            return DEBT in capture.read(4096)

    def disk(self):
        return sum(path.stat().st_blocks * 512 for path in self.tmp.glob(f"{self.trace}*"))

    def passed(self, *options):
        return self.sums("heap", "function", "count", *options).get("pass_through", 0)

    def clear(self):
        for path in self.tmp.glob("*.goldbar*"):
            path.unlink()

    def assertSameAsCapture(self):
        """Compares the trace with what its whole capture gives by itself."""
        whole = bytearray((self.tmp / f"{self.trace}.capture").read_bytes())
        whole[:4096] = whole[:4096].replace(DEBT, bytes(8))
        (self.tmp / "whole.goldbar").write_bytes(whole)
        for table, columns in EVERYTHING.items():
            got, right = (sorted(self.goldbar("table", trace, table, "--columns", columns, "--format", "csv")
                                 .stdout.splitlines()) for trace in (self.trace, "whole.goldbar"))
            self.assertGreater(len(right), 2)
            self.assertEqual([pair for pair in zip(got, right) if pair[0] != pair[1]][:3], [], table)
            self.assertEqual(len(got), len(right), table)
        self.assertEqual(self.warnings(), self.info("whole.goldbar")["warnings"])

    def assertWellPaired(self):
        self.assertEqual(self.count('[ended_by]:="overwritten"'), 0)
        self.assertNotRegex("\n".join(self.warnings()), "match no|amage|gaps|out of order")


class Following(LiveCase):
    def test_the_trace_is_that_of_the_capture(self):
        for seed, words in enumerate(["keep-capture", "keep-capture,hasty", "keep-capture,no-tsc"]):
            with self.subTest(words=words):
                self.debug(words)
                self.record(build("live.c"), "crowd", str(seed), "15000")
                self.assertEqual(self.count("[size]:=777"), self.completed())
                self.assertWellPaired()
                self.assertSameAsCapture()
                self.clear()

    def test_a_slow_realloc_is_waited_for(self):
        self.debug("keep-capture")
        self.assertEqual(self.record(build("live.c", "-DSLOW_REALLOC"), "stall").stdout, "same address\n")
        rows = self.rows("heap", "function,ended_by", "--filter", "[size]:=5000")
        self.assertEqual(sorted(row["ended_by"] for row in rows), ["exit", "free"])
        self.assertWellPaired()

    def test_capture_is_given_back(self):
        process = self.start(build("live.c"), "steady")
        self.meet(process)
        capture = self.tmp / f"{self.trace}.capture"
        total = 0
        while capture.stat().st_size < 30 << 20:
            self.ask(process, 500000)
            total += 500000
        wait_until(lambda: capture.stat().st_blocks * 512 < 14 << 20)
        process.communicate()
        self.assertEqual([path.name for path in self.tmp.glob("out*")], [self.trace])
        self.assertEqual(self.passed(), total)

    @contextlib.contextmanager
    def import_held(self, process):
        """Stops the thread of goldbar that imports, while it sleeps between two rounds."""
        # The eldest: a thread that it has just started still has its name.
        task = next(task for task in Path(f"/proc/{process.pid}/task").iterdir()
                    if (task / "comm").read_text() == "gb-follower\n")
        thread, ptrace = int(task.name), ctypes.CDLL(None).ptrace
        if ptrace(PTRACE_SEIZE, thread, None, None) != 0:
            self.skipTest("cannot trace a child")
        wait_until(lambda: (task / "stat").read_text().split()[2] == "S")
        ptrace(PTRACE_INTERRUPT, thread, None, None)
        os.waitpid(thread, WAIT_FOR_THREADS)
        try:
            yield
        finally:
            ptrace(PTRACE_DETACH, thread, None, None)

    def test_an_import_that_falls_behind_stalls_nothing_and_catches_up(self):
        self.debug("hasty")
        process = self.start(build("live.c"), "steady")
        self.meet(process)
        rows, = self.tmp.glob("*.rows")
        with self.import_held(process):
            before = rows.stat().st_size
            self.ask(process, 1500000)
            self.assertLess(rows.stat().st_size, before + (1 << 20))
        wait_until(lambda: rows.stat().st_size > before + (2 << 20))
        wait_until(lambda: self.passed() == 1500000)
        self.assertEqual(process.communicate()[1].count(b"warning"), 0)
        self.assertEqual(self.passed(), 1500000)

    @unittest.skipUnless(ctypes.util.find_library("debuginfod"), "libdebuginfod is absent")
    def test_a_download_of_names_outlasts_the_program(self):
        subprocess.run(["objcopy", "--only-keep-debug", build("live.c"), "served"], cwd=self.tmp, check=True)
        subprocess.run(["strip", build("live.c"), "-o", "live"], cwd=self.tmp, check=True)
        notes = subprocess.check_output(["readelf", "-n", self.tmp / "live"], text=True)
        debuginfod, asked, ended = server.Server(self), threading.Event(), threading.Event()

        def answer_late(handler):
            asked.set()
            ended.wait(120)
            server.body((self.tmp / "served").read_bytes())(handler)
        debuginfod.answers[f"/buildid/{notes.split('Build ID: ')[1].split()[0]}/debuginfo"] = answer_late
        self.env["DEBUGINFOD_URLS"] = debuginfod.url
        process = self.start("./live", "steady")
        self.assertTrue(asked.wait(120))
        process.stdin.close()
        wait_until(lambda: not self.is_recording())
        time.sleep(1.5)  # the client looks once a second whether it is to give up
        ended.set()
        self.assertEqual(process.wait(), 0)
        del self.env["DEBUGINFOD_URLS"]
        self.assertEqual(self.stacks(4321)[0][-1], "hoard")

    def test_the_folder_is_emptied_after_capture_was_given_back(self):
        self.debug("hasty")
        process = self.start(build("live.c"), "steady")
        self.meet(process)
        self.ask(process, 200000)
        wait_until(self.has_holes)
        self.clear()
        self.ask(process, 200000)
        self.assertEqual(process.communicate()[1].count(b"warning"), 0)
        self.assertEqual([path.name for path in self.tmp.glob("out*")], [self.trace])
        self.assertEqual(self.passed(), 400000)


class Crashes(LiveCase):
    def run_and_kill(self, seed):
        process = self.start(build("live.c"), "crowd", str(seed), "1000000000")
        self.meet(process)
        wait_until(self.has_holes)
        time.sleep(random.Random(seed).uniform(0, 0.15))
        self.kill(process)

    def test_every_completed_call_is_left(self):
        self.debug("hasty")
        for seed in range(6):
            with self.subTest(seed=seed):
                self.run_and_kill(seed)
                self.assertIn(self.sums("heap", "function", "count", "--filter", "[size]:=777")["counted"]
                              - self.completed(), range(5))
                self.assertWarned("not finished")
                self.assertWellPaired()
                self.clear()

    def test_the_program_alone_is_killed(self):
        self.debug("hasty")
        for seed in range(2):
            with self.subTest(seed=seed):
                process = self.start(build("live.c"), "crowd", str(seed), "1000000000")
                self.meet(process)
                wait_until(self.has_holes)
                time.sleep(random.Random(seed).uniform(0, 0.15))
                program, = (pid for pid in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
                            if Path(f"/proc/{pid}/comm").read_text() == "live\n")
                os.kill(int(program), signal.SIGKILL)
                process.communicate()
                self.assertEqual([path.name for path in self.tmp.glob("out*")], [self.trace])
                self.assertIn(self.count("[size]:=777") - self.completed(), range(5))
                self.assertWellPaired()
                self.clear()

    def test_goldbar_is_killed_as_it_finishes(self):
        self.debug("hasty")
        for seed in range(4):
            with self.subTest(seed=seed):
                process = self.start(build("live.c"), "steady")
                self.meet(process)
                self.ask(process, 100000)
                wait_until(self.has_holes)
                process.stdin.write(b"50000\n")
                process.stdin.close()
                self.meet(process)
                time.sleep(random.Random(seed).uniform(0, 0.12))
                process.kill()
                process.wait()
                self.assertEqual(self.passed(), 150000)
                self.assertWellPaired()
                self.clear()

    def test_what_is_left_is_the_trace_of_the_capture(self):
        self.debug("hasty,keep-capture")
        for seed in range(2):
            with self.subTest(seed=seed):
                self.run_and_kill(seed)
                self.assertSameAsCapture()
                self.clear()

    def test_a_capture_without_its_rows_says_what_it_needs(self):
        self.debug("hasty")
        self.run_and_kill(0)
        rows, = self.tmp.glob("*.rows")
        os.truncate(rows, rows.stat().st_size // 2)
        self.assertIn("damaged", self.goldbar("info", self.trace, status=1).stderr)
        rows.unlink()
        self.assertIn(rows.name, self.goldbar("info", self.trace, status=1).stderr)

    def test_the_disk_fills(self):
        self.debug("hasty")
        (self.tmp / "small").mkdir()
        script = (f"mount -t tmpfs -o size=9m tmpfs small || exit 77; yes 20000 | head -200 | "
                  f"{GOLDBAR} record -q -o small/{self.trace} {build('live.c')} steady >said; cp -a small/. .")
        done = subprocess.run(["unshare", "-m", "sh", "-c", script], cwd=self.tmp, env=self.env, capture_output=True)
        if done.returncode != 0:
            self.skipTest("cannot mount a small file system")
        self.assertEqual((self.tmp / "said").read_text(), "ready\n" * 201)
        self.assertWarned("No space left")
        self.assertWellPaired()
        self.assertGreater(self.passed(), 100000)
        self.assertIn(self.sums("heap", "function", "count", "--live-at", "end")["pass_through"], (511, 512))


class Reading(LiveCase):
    def test_each_command_sees_all_that_is_done(self):
        (self.tmp / self.trace).write_text("an earlier trace")
        process = self.start(build("live.c"), "steady")
        self.meet(process)
        total = 0
        for count in 10, 70000, 3:
            self.ask(process, count)
            total += count
            self.assertEqual(self.passed(), total)
        self.assertEqual(self.sums("heap", "function", "leaked")["hoard"], 4321)
        self.assertIn("pass_through", self.goldbar("report", self.trace).stdout)
        query = "SELECT sum(count) AS n FROM heap WHERE function = 'pass_through'"
        self.assertEqual(json.loads(self.goldbar("sql", self.trace, query, "--format", "json").stdout), [{"n": total}])
        self.goldbar("graph", self.trace, "heap", "-o", "now.svg")
        self.goldbar("import", self.trace, "-o", "copy.goldbar")
        self.assertWarned("still running")
        self.assertIn("still running", self.goldbar("check", self.trace, "heap", "--max", "peak=1GB", status=1).stderr)
        self.goldbar("check", self.trace, "heap", "--last", "600", "--max", "peak=1GB")
        self.goldbar("check", self.trace, "heap", "--last", "600", "--max", "peak=1KB", status=3)
        self.assertEqual((self.tmp / self.trace).read_text(), "an earlier trace")

        self.ask(process, 5)
        process.communicate()
        self.assertEqual(self.passed(), total + 5)
        self.trace = "copy.goldbar"
        self.assertEqual(self.passed(), total)

    def test_last_ends_at_the_present(self):
        process = self.start(build("live.c"), "steady")
        self.meet(process)
        self.ask(process, 2000)
        time.sleep(0.3)
        self.assertEqual(self.passed("--last", "0.2"), 512)
        self.assertEqual(self.passed("--last", "600"), 2000)
        self.assertIn("not both", self.goldbar("table", self.trace, "heap", "--last", "1", "--range", ":",
                                               status=2).stderr)

    def test_a_busy_program_is_read_in_a_consistent_state(self):
        self.debug("hasty")
        process = self.start(build("live.c"), "crowd", "1", "1000000000")
        self.meet(process)
        query = ("SELECT sum(count) AS n, sum(count * (ended_by = 'never')) AS live, "
                 "sum(ended_by = 'overwritten') AS wrong FROM heap WHERE size = 777")
        counts = []
        while len(counts) < 3:
            row, = json.loads(self.goldbar("sql", self.trace, query, "--format", "json").stdout)
            if row["n"]:
                self.assertLessEqual(row["n"], self.completed() + 4)
                self.assertLessEqual(row["live"], 512 + 4)
                self.assertEqual(row["wrong"], 0)
                counts.append(row["n"])
        self.assertEqual(counts, sorted(counts))


class Keeping(LiveCase):
    def keep_busy(self, process):
        sizes = []
        for _ in range(40):
            self.ask(process, 20000)
            time.sleep(0.06)
            sizes.append(self.disk())
        return sizes

    def forget(self):
        process = self.start(build("live.c"), "steady", options=["--keep", "0.3"])
        self.meet(process)
        return process, self.keep_busy(process)

    def assertStaysLevel(self, sizes):
        self.assertLess(min(sizes[-10:]), max(sizes[10:20]) + (1 << 20))

    def test_what_is_kept_is_exact(self):
        self.debug("keep-capture")
        self.forget()[0].communicate()
        whole_from, = {gap["whole_from"] for gap in self.info(self.trace)["gaps"]} - {None}
        self.assertGreater(whole_from, 1)
        self.assertWarned(f"whole from {whole_from:.9f}".rstrip("0"))
        self.assertLess(self.passed(), 400000)
        for options in ["--columns", BLOCKS], ["--group", "function,type", "--columns", "count,size,at_peak,peak"]:
            got, right = (sorted(self.goldbar("table", *words, *options, "--format", "csv").stdout.splitlines())
                          for words in ([self.trace, "heap"],
                                        [f"{self.trace}.capture", "heap", "--range", f"{whole_from:.9f}:"]))
            self.assertEqual(got[:3] + got[-3:], right[:3] + right[-3:])
            self.assertTrue(got == right)
        for options in ["--range", "0.5:"], ["--range", ":hoarded"], ["--live-at", "0.5"], ["--last", "600"]:
            self.assertIn("forgotten", self.goldbar("table", self.trace, "heap", *options, status=2).stderr)
        self.goldbar("check", self.trace, "heap", "--max", "peak=1GB", status=1)
        self.goldbar("check", self.trace, "heap", "--last", "0.1", "--max", "peak=1GB")

    def test_new_threads_take_the_records_of_forgotten_ones(self):
        process = self.start(build("live.c"), "requests", options=["--keep", "0.2"])
        self.meet(process)
        for _ in range(2):
            self.ask(process, 1500)
            now = self.info(self.trace)["duration"]
            while all((gap["whole_from"] or 0) <= now for gap in self.info(self.trace)["gaps"]):
                time.sleep(0.1)
        self.ask(process, 1500)
        process.communicate()
        rows = self.table(self.trace, "heap", "--columns", "thread,size", "--filter", '[function]:="deep"')
        self.assertGreater(len(rows), 512)
        for row in rows:
            self.assertEqual(row["size"], 16 + int(re.findall(r"\d+", row["thread"])[-1]) % 4096)
        with contextlib.closing(sqlite3.connect(self.tmp / self.trace)) as store:
            self.assertLess(store.execute("SELECT count(*) FROM threads").fetchone()[0], 3200)

    def test_the_disk_stays_level_and_a_kill_loses_no_live_block(self):
        process, sizes = self.forget()
        self.assertStaysLevel(sizes)
        self.assertEqual(self.stacks(4321)[0][-2:], ["steady", "hoard"])
        self.kill(process)
        self.assertEqual(self.stacks(4321)[0][-2:], ["steady", "hoard"])
        self.assertEqual(self.sums("heap", "function", "count", "--live-at", "end")["pass_through"], 512)
        self.assertWarned("forgotten")

    def test_a_slow_reader_keeps_its_own_rows_and_no_others(self):
        process = self.start(build("live.c"), "steady", options=["--keep", "0.6"])
        self.meet(process)
        self.ask(process, 300000)
        query = "SELECT size FROM heap UNION ALL SELECT sum(size) FROM heap WHERE address + 0 > 0"
        reader = self.enterContext(subprocess.Popen([GOLDBAR, "sql", self.trace, query, "--format", "csv"],
                                                    cwd=self.tmp, env=self.env, stdout=subprocess.PIPE))
        self.assertEqual(reader.stdout.readline(), b"size\n")
        self.assertStaysLevel(self.keep_busy(process))
        process.communicate()
        self.goldbar("import", self.trace, "-o", "verified.goldbar")
        *sizes, total = map(int, reader.stdout.read().split())
        self.assertEqual((reader.wait(), sum(sizes)), (0, total))

    def test_mistakes_are_refused(self):
        for options in ["--keep", "0"], ["--keep", "long"], ["--keep", "1", "--raw"]:
            self.assertIn("--keep", self.record("true", options=options, status=2).stderr)
        self.assertEqual(list(self.tmp.glob("out*")), [])
