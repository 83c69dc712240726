"""Which anonymous memory a snapshot calls Heap, UserStack or Anonymous."""
import os
import shutil
import subprocess
import unittest
from collections import Counter
from pathlib import Path

from tests.lib import procfs
from tests.lib.case import FIXTURES
from tests.lib.physical import MIB, PhysicalCase
from tests.lib.procfs import PAGE

ARENA = 64 * MIB // PAGE
THP = Path("/sys/kernel/mm/transparent_hugepage/enabled")


class MadeUpTest(PhysicalCase):
    """A made-up /proc has no mem files, as a real one has none for a user who may not trace."""

    def setUp(self):
        super().setUp()
        self.machine = procfs.Machine()
        self.process = self.machine.process(5, "p")

    def add(self, first, touched, length, permissions="rw-p", flags="rd wr nr", **options):
        frames = self.machine.anonymous(touched) + [None] * (length - touched)
        self.process.mappings.append(procfs.Mapping(first, frames, permissions, flags=flags, **options))

    def pages(self):
        sizes = self.sums(self.snapshot(self.machine, "-p", 5), "resident", "category")
        return {category: size // PAGE for category, size in sizes.items()}

    def test_arenas_by_their_shape(self):
        self.add(ARENA, 1, 2 * ARENA)  # two full ones, merged
        self.add(4 * ARENA, 2, 600, flags="rd wr nr hg")  # one in three parts
        self.add(4 * ARENA + 600, 4, 100)
        self.add(4 * ARENA + 700, 0, ARENA - 700, "---p", "nr")
        self.add(5 * ARENA, 8, 100)  # the front of a far larger reservation
        self.add(5 * ARENA + 100, 0, 2 * ARENA - 100, "---p", "nr")
        self.add(8 * ARENA, 16, ARENA, flags="rd wr")
        self.add(9 * ARENA + 512, 32, ARENA)
        self.assertEqual(self.pages(), {"Heap": 1 + 2 + 4, "Anonymous": 8 + 16 + 32})

    def test_names_win_over_shapes_and_stack_pointers(self):
        names = {"[anon: glibc: malloc arena]": "Heap", "[anon: glibc: malloc]": "Heap", "[anon:mimalloc]": "Heap",
                 "[anon: glibc: pthread stack: 7]": "UserStack", "[anon: glibc: pthread user stack: 8]": "UserStack",
                 "[anon:stack_and_tls:9]": "UserStack", "[anon: Go: heap]": "Anonymous"}
        expected = Counter()
        for i, (name, category) in enumerate(names.items()):
            self.add(1000 * (i + 1), 1 << i, 100, name=name)
            expected[category] += 1 << i
        self.process.stack_pointers.append(7000 * PAGE + 8)
        self.assertEqual(self.pages(), expected)


@unittest.skipIf(THP.exists() and "[always]" in THP.read_text(), "huge pages round every size up")
class RealTest(PhysicalCase):
    def check(self, command, expected, slack=MIB / 2, **env):
        with subprocess.Popen(command, env={**self.env, **env}, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as held:
            line = held.stdout.readline()
            if line == b"unsupported\n":
                self.skipTest("the kernel has no guard regions")
            self.assertEqual(line, b"ready\n")
            self.goldbar("snapshot", "-p", held.pid, "-o", "s.goldbar")
        sizes = self.sums("s.goldbar", "resident", "category")
        for category in ("Heap", "UserStack", "Anonymous"):
            self.assertAlmostEqual(sizes.get(category, 0), expected.get(category, 0) * MIB, delta=slack, msg=category)

    def test_full_arenas(self):
        self.check([self.compile("regions.c"), "arenas"], {"Heap": 132})

    def test_arenas_with_transparent_huge_pages(self):
        self.check([self.compile("regions.c"), "arenas"], {"Heap": 132}, 5 * MIB,
                   GLIBC_TUNABLES="glibc.malloc.hugetlb=1")

    def test_arenas_that_wanted_hugetlb_pages(self):
        if os.geteuid() != 0 or Path("/proc/sys/vm/nr_hugepages").read_text() != "0\n":
            self.skipTest("this needs root, and a machine with no hugetlb pool")
        self.check([self.compile("regions.c"), "arenas"], {"Heap": 132}, GLIBC_TUNABLES="glibc.malloc.hugetlb=2")

    @unittest.skipUnless(os.geteuid() == 0, "reading another process's memory may need root")
    def test_a_pool_with_the_shape_of_an_arena(self):
        self.check([self.compile("regions.c"), "aligned-pool"], {"Anonymous": 8})

    def test_a_running_thread_with_a_guard_region(self):
        self.check([self.compile("regions.c"), "marked-guard"], {"UserStack": 2})

    def test_stacks_with_other_guards(self):
        program = self.compile("regions.c")
        for kind in ("own-guard", "no-guard", "wide-guard"):
            with self.subTest(kind):
                self.check([program, kind], {"UserStack": 2})

    def test_a_fiber_in_a_pool(self):
        self.check([self.compile("regions.c"), "fiber"], {"Anonymous": 8})

    @unittest.skipUnless(shutil.which("go"), "Go is not installed")
    def test_a_goroutine_in_go_s_heap(self):
        subprocess.run(["go", "build", "-o", "sleeper", FIXTURES / "physical" / "sleeper.go"],
                       cwd=self.tmp, env=self.env, check=True)
        self.check([self.tmp / "sleeper"], {"Anonymous": 20}, 4 * MIB)
