"""`goldbar record`: commit, mappings and resident size, against the kernel's own figures."""
import ctypes.util
import platform
import unittest

from tests.lib.recording import RecordCase, build, functions, plugin

MB = 1 << 20


@unittest.skipUnless(platform.machine() == "x86_64", "glibc's own calls are intercepted only on x86-64")
class Commit(RecordCase):
    def excesses(self):
        """VmData less the trace's commit, at each of the program's marks."""
        blocks = self.rows("commit", "pid,start,end,size")
        marks = self.rows("events", "time,description", "--filter", "[event]:=Mark", "--sort", "time")
        for mark in marks:
            pid, kilobytes = map(int, mark["description"].split())
            yield kilobytes * 1024 - sum(block["size"] for block in blocks if int(block["pid"]) == pid
                                         and block["start"] < mark["time"] <= (block["end"] or float("inf")))

    def tour(self, *flags, **more):
        return self.record(build("commit.c", *flags), "tour", "data file", plugin("one", 1000), **more)

    def test_commit_follows_vmdata_to_the_byte(self):
        self.assertEqual(self.tour().stderr, "")
        own, *others = self.excesses()
        self.assertTrue(0 < own < MB, own)
        self.assertEqual(others[:-2], [own] * 17)
        for forked in others[-2:]:
            self.assertTrue(0 < forked <= own, forked)

    def test_random_calls(self):
        for seed in (1, 2):
            self.record(build("commit.c"), "shuffle", seed)
            excesses = list(self.excesses())
            self.assertEqual(excesses, [excesses[0]] * max(300, len(excesses)))

    def test_rare_and_partly_failed_calls(self):
        self.record(build("commit.c"), "rarities")
        excesses = list(self.excesses())
        self.assertEqual(excesses, [excesses[0]] * 7)

    def test_system_v_segments(self):
        self.record(build("commit.c"), "segments")
        self.assertEqual(self.sums("mappings", "ended_by", "size", "--filter", "[path]:~=SYSV"),
                         {"free": 2 * MB, "exit": 3 * MB})

    def test_other_allocators(self):
        for name in ("jemalloc", "tcmalloc_minimal"):
            with self.subTest(name):
                if not (library := ctypes.util.find_library(name)):
                    self.skipTest(f"lib{name} is not installed")
                self.tour("-Wl,--no-as-needed", f"-l:{library}")
                excesses = list(self.excesses())
                self.assertEqual(len(excesses), 20)
                self.assertEqual([excess for excess in excesses if not 0 <= excess < MB], [])

    def test_stacks_pass_through_glibc(self):
        self.tour()
        stacks = [functions(row["stack"]) for row in self.rows("commit", "stack", "--filter", "[stack]:~=!tour")]
        for name in ("malloc", "realloc", "pthread_create", "dlopen", "sbrk"):
            self.assertTrue(any(name in frame for stack in stacks for frame in stack), name)
        self.assertEqual({stack[0] for stack in stacks}, {"_start"})

    def test_other_tables(self):
        self.tour()
        first = "--filter", f"[pid]:={min(self.rows('images', 'start,pid'), key=lambda row: row['start'])['pid']}"
        self.assertEqual(self.sums("mappings", "path", "size", *first)[str(self.tmp / "data file")], 13 * MB)
        self.assertEqual({path.rpartition("/")[2] for path in self.sums("images", "path", "count")},
                         {"commit", "libc.so.6", "ld-linux-x86-64.so.2", "linux-vdso.so.1", "one.so"})
        stacks = self.rows("thread-stacks", "stack", *first, "--sort", "start")
        self.assertEqual(["commit!tour" in row["stack"] for row in stacks], [False, True])
        for table, columns in ("events", "stack"), ("commit", "stack"), ("mappings", "path"):
            self.assertNotRegex(str(self.rows(table, columns)), "preload|libunwind|capture|dev/zero")

    def test_resident_size_is_sampled(self):
        self.record("/usr/bin/python3", "-c", """if True:
            import struct, os, time
            block = b"x" * (64 << 20)
            capture = os.environ["GOLDBAR_CAPTURE"]
            for _ in range(3):
                size = os.stat(capture).st_size
                while os.stat(capture).st_size == size:
                    time.sleep(0.01)
            """)
        self.assertTrue(64 * MB < max(row["size"] for row in self.rows("counters", "size")) < 90 * MB)

    def test_unseen_calls_give_a_warning(self):
        self.assertRegex(self.record(build("commit.c"), "unseen").stderr, r"the kernel counted [\d.]+ MB")

    def test_without_patches_the_programs_own_calls_are_seen(self):
        self.env["GOLDBAR_RECORD_DEBUG"] = "no-patches"
        self.assertIn("Commit is incomplete", self.tour().stderr)
        self.assertEqual(self.sums("commit", "function", "size")["tour"], (16 + 5 + 7) * MB)
