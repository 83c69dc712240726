"""record --kernel, on programs that the tests start."""
import os
import re
import shutil
import subprocess
from pathlib import Path

from tests.lib.case import GOLDBAR, SHARED, needs_shared
from tests.lib.physical import MIB, PhysicalCase

UNDER_PIPE = '[stack]:="kernel!alloc_pipe_info"'


class KernelTest(PhysicalCase):
    def record(self, *command):
        done = self.goldbar("record", "--kernel", "-o", "k.goldbar", "--", *command, status=None)
        if done.returncode == 1 and re.search("needs root|This kernel", done.stderr):
            self.skipTest(done.stderr.strip())
        self.assertEqual(done.returncode, 0, done.stderr)
        if "kallsyms" in done.stderr:
            self.skipTest("the kernel hides its symbols")
        return self.tmp / "k.goldbar"

    def perf(self, *arguments):
        """perf mounts tracefs if it must, so it gets a mount namespace of its own."""
        if not shutil.which("perf"):
            self.skipTest("perf is not installed")
        done = subprocess.run(["unshare", "--mount", "perf", *map(str, arguments)], cwd=self.tmp,
                              env=self.env,
                              capture_output=True, text=True)
        if done.returncode != 0:
            self.skipTest(f"perf cannot run here: {done.stderr.strip()}")
        return done

    def test_children_and_user_stacks_without_frame_pointers(self):
        mounts = Path("/proc/self/mounts").read_text().count("tracefs")
        trace = self.record(self.compile("piper.c", "-fomit-frame-pointer"))
        rows = self.table(trace, "pool", "--group", "process,stack", "--columns", "count", "--filter",
                          UNDER_PIPE)
        counts = self.sums(trace, "pool", "process", "--filter", UNDER_PIPE, column="count")
        self.assertEqual(sorted(counts.values()), [14, 100])
        for row in rows:
            self.assertRegex(row["process"], r"^piper \(\d+\)$")
            self.assertNotIn("goldbar", " ".join(row["stack"]))
            if os.uname().machine == "x86_64":
                self.assertRegex(";".join(row["stack"]), r"piper!main;piper!open_pipes.*;libc.*;kernel!")
        self.assertGreaterEqual(self.sums(trace, "pool", "ended_by", "--filter", UNDER_PIPE,
                                          column="count")["free"], 100)
        self.assertIn("kmalloc", self.sums(trace, "stack-counts", "event", column="count"))
        self.assertIn("another task is unseen", self.warnings(trace))
        self.assertEqual(self.table(trace, "problems", "--columns", "kind"), [])
        self.assertEqual(Path("/proc/self/mounts").read_text().count("tracefs"), mounts)

    def test_a_program_that_is_gone_by_the_end_keeps_its_names(self):
        program = self.compile("piper.c", "-Wl,--build-id=none")
        trace = self.record("sh", "-c", f"{program}; sleep 0.3; rm {program}")
        self.assertTrue(self.table(trace, "pool", "--columns", "size", "--filter", '[stack]:="piper!main"'))

    def test_without_permission_it_names_the_setting_and_runs_nothing(self):
        if os.geteuid() != 0 or not shutil.which("setpriv"):
            self.skipTest("it takes root and setpriv to give up privileges")
        level = Path("/proc/sys/kernel/perf_event_paranoid")
        if not level.exists() or int(level.read_text()) < 0:
            self.skipTest("this kernel lets anyone, or no one, trace")
        done = subprocess.run(["setpriv", "--bounding-set=-all", "--inh-caps=-all", GOLDBAR, "record",
                               "--kernel",
                               "-o", "k.goldbar", "--", "touch", "ran"],
                              cwd=self.tmp, env=self.env, capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, "CAP_PERFMON.*perf_event_paranoid=-1")
        self.assertEqual([path.name for path in self.tmp.iterdir() if path.is_file()], [])

    @needs_shared
    def test_kernel_mem(self):
        program = self.compile(SHARED / "workloads" / "kernel_mem.c", "-fno-omit-frame-pointer")
        trace = self.record(program, 1000)
        self.assertNotIn("lost events", self.warnings(trace))
        self.assertEqual(sum(self.sums(trace, "pool", "tag", "--filter", UNDER_PIPE,
                                       column="count").values()), 2000)
        large = self.sums(trace, "pool", "ended_by", "--filter", '[tag]:="kmalloc-large"', column="count")
        self.assertNotIn("overwritten", large)

        with self.subTest("against perf stat"):
            events, names = self.info(trace)["events"], ("kmalloc", "kmem_cache_alloc")
            report = self.perf("stat", "-x,", "-e", ",".join("kmem:" + name for name in names), program,
                               1000).stderr
            for name in names:
                truth = int(re.search(rf"^(\d+),,kmem:{name},", report, re.M)[1])
                self.assertAlmostEqual(events[name], truth, delta=truth * 0.05, msg=name)

        with self.subTest("huge pages"):
            huge = self.table(trace, "contiguous", "--columns", "stack,ended_by", "--filter",
                              f"[size]:={2 * MIB}")
            if not huge:
                self.skipTest("no huge pages were granted")
            self.assertEqual(["kernel_mem!main" in row["stack"] for row in huge], [True] * 4)

    def test_perf_script_of_the_same_program_agrees(self):
        program = self.compile("piper.c")
        self.perf("record", "-o", "perf.data", "--no-buildid-cache", "-m", "8M", "-g", "-e",
                  "kmem:kmalloc,kmem:kfree,kmem:kmem_cache_alloc,kmem:kmem_cache_free", program)
        script = self.write("script.txt", self.perf("script", "-i", "perf.data").stdout)
        self.assertNotIn("skipped", self.warnings(script))
        recorded = self.sums(self.record(program), "pool", "tag", "--filter", UNDER_PIPE)
        self.assertEqual(self.sums(script, "pool", "tag", "--filter", UNDER_PIPE), recorded)
        self.assertTrue(recorded)
