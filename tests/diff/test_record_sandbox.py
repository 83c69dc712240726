"""`goldbar record`: programs that restrict themselves, check themselves or run on odd stacks."""
import platform
import shutil
import subprocess
import unittest

from tests.lib.recording import RecordCase, build

MB = 1 << 20


@unittest.skipUnless(platform.machine() == "x86_64", "the fixtures are for x86-64")
class Sandboxes(RecordCase):
    def check_work(self, *arguments, churned=1000, workers=1):
        done = self.record(build("sandbox.c"), *arguments)
        self.assertEqual([self.count("[size]:=600 AND [ended_by]:=free"),
                          self.count('[size]:=601 AND [stack]:~="!work"')], [churned * workers, 100 * workers])
        return done.stderr

    def test_a_filter_that_allows_next_to_nothing(self):
        self.assertEqual(self.check_work("tight", 1500000, churned=1500000), "")

    def test_strict_mode(self):
        self.assertEqual(self.check_work("strict", 100000, churned=100000), "")

    def test_no_counter(self):
        for clock in "", "no-tsc":
            self.env["GOLDBAR_RECORD_DEBUG"] = clock
            self.assertEqual(self.check_work("no_counter"), "")

    def test_threads_and_children_under_a_filter(self):
        self.check_work("family", workers=4)
        self.goldbar("check", self.trace, "heap", "--max", "peak=1GB")

    def test_a_filter_outlasts_exec(self):
        self.assertEqual(self.check_work("inherited", build("sandbox.c"), "work"), "")

    def test_no_writable_code(self):
        self.assertEqual(self.check_work("no_writable_code", "mprotect", build("sandbox.c"), "work"), "")
        self.assertIn("bound by name", self.check_work("no_writable_code", "all", build("sandbox.c"), "work"))


class Sanitizers(RecordCase):
    def check(self, compiler, sanitizer):
        source = self.write("main.c", """#include <stdio.h>
            #include <stdlib.h>
            #include <string.h>
            const char *__asan_default_options (void) { return "exitcode=9"; }
            void *volatile kept[2];
            int main (void) { kept[0] = malloc (901); kept[1] = strdup ("word"); puts (kept[1]); free (kept[1]); }""")
        subprocess.run([compiler, f"-fsanitize={sanitizer}", "-g", source, "-o", "main"], cwd=self.tmp, check=True)
        # Older sanitizers cannot live with much randomness in addresses.
        done = self.record("setarch", "-R", "./main")
        self.assertEqual((done.stdout, done.stderr), ("word\n", ""))
        ours = "[process_name]:=main AND ([size]:=901 OR [size]:=5)"
        self.assertEqual(self.sums("heap", "ended_by", "size", "--filter", ours), {"exit": 901, "free": 5})

    def test_address_sanitizer_with_options_of_its_own(self):
        self.check("gcc", "address")

    def test_thread_sanitizer(self):
        self.check("gcc", "thread")

    @unittest.skipUnless(shutil.which("clang"), "needs clang")
    def test_memory_sanitizer(self):
        self.check("clang", "memory")


@unittest.skipUnless(platform.machine() == "x86_64", "the fixtures are for x86-64")
class OddStacks(RecordCase):
    def test_roots_are_reached_without_usual_tables(self):
        self.record(build("frames.c"), "odd_tables")
        for size, between in (701, "without_table"), (702, "by_other_register"), (703, "0x"), (707, "on_other_stack"):
            stacks = self.stacks(size)
            self.assertEqual([(stack[0], *stack[-4:-2], stack[-2][:len(between)], stack[-1]) for stack in stacks],
                             [("_start", "main", "odd_tables", between, "take")] * 2)

    def test_false_tables_neither_crash_nor_invent_frames(self):
        self.assertEqual(self.record(build("frames.c"), "false_tables").stderr, "")
        self.assertEqual(self.stacks(704), [["switch_stacks", "take"]] * 3)
        self.assertEqual({tuple(stack[-2:]) for stack in self.stacks(705)}, {("with_false_pointer", "take")})

    def test_look_alike_stacks_are_told_apart(self):
        for flags in (), ("-fno-omit-frame-pointer",), ("-O0",):
            self.record(build("frames.c", *flags), "wander")
            rows = self.table(self.trace, "heap", "--group", "size,stack", "--columns", "count")
            self.assertEqual(sum(row["count"] for row in rows), 60000)
            for row in rows:
                turns = [frame[-1] for frame in row["stack"] if "!turn_" in frame]
                self.assertEqual((row["stack"][0], int("1" + "".join(turns), 4)), ("frames!_start", row["size"]))

    def test_the_main_stack_grows(self):
        for arguments in (), ("and allocate",):
            self.record(build("frames.c"), "grow", *arguments)
            self.assertTrue(3 * MB < self.sums("thread-stacks", "process_name", "peak")["frames"] < 3.2 * MB)
