"""Blame: the user's own function and line, and stacks made short for people."""
import fnmatch
import gzip
import re
import shutil
import subprocess
import unittest

from tests.lib.case import FIXTURES, SHARED, Case, needs_shared
from tests.lib.heap_trace import HeapTrace
from tests.lib.recording import RecordCase

PUSH = "game.exe!std::vector<int,std::allocator<int> >::push_back"
ALLOCATE = "game.exe!std::_Allocate<16,std::_Default_allocate_traits,0>"
HEAP = ("game.exe!operator new", "ucrtbase.dll!_malloc_base", "ntdll.dll!RtlAllocateHeap",
        "ntdll.dll!RtlpAllocateHeapInternal")
START = ("ntdll.dll!RtlUserThreadStart", "kernel32.dll!BaseThreadInitThunk", "game.exe!__scrt_common_main_seh")


class Programs(RecordCase):
    def assertBlamed(self, source, *compiler):
        """The lines that name a function in a comment hold all but a little of the heap."""
        path = FIXTURES / "blame" / source
        subprocess.run([compiler[0], "-g", path, *compiler[1:], "-o", self.tmp / "main"], check=True)
        self.record("./main")
        marked = {number: found[1] for number, line in enumerate(path.read_text().splitlines(), 1)
                  if (found := re.search(r"\S +(?://|/\*) (\S+)", line))}
        sizes = self.sums("heap", "blame_line", "size")
        for number, name in marked.items():
            self.assertGreater(sizes.pop(f"{path}:{number}", 0), 200000, (number, sizes))
            text = self.goldbar("table", self.trace, "heap", "--group", "blame", "--columns", "size",
                                "--filter", f'[blame_line]:="{path}:{number}"').stdout
            shown = text.splitlines()[2].split(maxsplit=2)[2]
            self.assertTrue(fnmatch.fnmatchcase(shown, name), (shown, name))
        self.assertLess(sum(sizes.values()), 110000, sizes)
        self.assertLess(max(map(len, self.goldbar("table", self.trace, "heap").stdout.splitlines())), 160)

    def test_libstdcxx(self):
        self.assertBlamed("library.cpp", "g++", "-O0", "-pthread")

    def test_libstdcxx_inlined(self):
        self.assertBlamed("library.cpp", "g++", "-O2", "-pthread")

    @unittest.skipUnless(shutil.which("clang++"), "clang++ is not installed")
    def test_libcxx(self):
        if subprocess.run(["clang++", "-stdlib=libc++", "-E", "-xc++", "-"], input=b"#include <new>",
                          capture_output=True).returncode != 0:
            self.skipTest("libc++ is not installed")
        self.assertBlamed("library.cpp", "clang++", "-O0", "-stdlib=libc++", "-pthread")
        self.assertBlamed("library.cpp", "clang++", "-O2", "-stdlib=libc++", "-pthread")

    @unittest.skipUnless(shutil.which("rustc"), "rustc is not installed")
    def test_rust(self):
        self.assertBlamed("library.rs", "rustc")
        self.assertBlamed("library.rs", "rustc", "-O")

    def test_glib_and_a_wrapper(self):
        flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "glib-2.0"], text=True).split()
        self.assertBlamed("library.c", "gcc", "-O2", *flags)
        lines = (FIXTURES / "blame" / "library.c").read_text().splitlines()
        row, = self.rows("heap", "line,function", "--filter", "[size]:=400000")
        self.assertEqual(row["function"], "xmalloc")
        self.assertIn("= malloc (size)", lines[int(row["line"].rpartition(":")[2]) - 1])

        for pattern in "fill_table", "fill_*", "main!fill_table":
            self.assertGreater(self.sums("heap", "blame", "size", "--not-mine", pattern)["main"], 200000)
        self.assertEqual(self.sums("heap", "blame", "size", "--mine", "xmalloc")["xmalloc"], 400000)
        for pattern in "library.c", "fixtures/blame/":
            blamed = self.sums("heap", "blame", "size", "--not-mine", pattern, "--mine", "main!main")
            self.assertGreater(blamed["main"], 600000)

    @unittest.skipUnless(shutil.which("go"), "go is not installed")
    def test_pprof_has_files_and_lines(self):
        flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "glib-2.0"], text=True).split()
        subprocess.run(["gcc", "-g", FIXTURES / "blame" / "library.c", *flags, "-o", self.tmp / "main"], check=True)
        self.record("./main")
        line = self.rows("heap", "blame_line", "--filter", "[size]:=400000")[0]["blame_line"]
        for flip in (), ("--callers", "xmalloc"), ("--callees", "main"):
            self.goldbar("export", self.trace, "heap", "--columns", "size", *flip, "--format", "pprof", "-o", "p.gz")
            self.assertIn(b"library.c", gzip.decompress((self.tmp / "p.gz").read_bytes()))
            top = subprocess.check_output(["go", "tool", "pprof", "-symbolize=none", "-lines", "-unit=B", "-top",
                                           self.tmp / "p.gz"], text=True)
            self.assertRegex(top, rf" 400000B .* main!use_malloc {re.escape(line)}\n")


class Windows(Case):
    def setUp(self):
        super().setUp()
        trace = HeapTrace()
        trace.block(1, None, 5000, *START, "game.exe!main", "game.exe!Level::load", PUSH, ALLOCATE, *HEAP)
        trace.block(2, None, 300, *START, "game.exe!main", "Qt6Gui.dll!QImage::create", *HEAP[1:])
        trace.block(3, None, 20, *START[:2], "Qt6Gui.dll!QFontCache::insert", "Qt6Core.dll!QString::append", *HEAP[1:])
        trace.block(4, None, 1)
        self.trace = self.write("game.txt", trace.text())

    def blamed(self, *options):
        rows = self.table(self.trace, "heap", "--group", "blame", "--columns", "size", *options)
        return {row["blame"]: row["size"] for row in rows}

    def tree(self, *options):
        text = self.goldbar("table", self.trace, "heap", "--group", "stack", "--columns", "count", "--filter",
                            "[size]:=5000", *options).stdout
        return [line.split(maxsplit=1)[1] for line in text.splitlines()[2:]]

    def test_without_a_frame_of_mine_a_library_is_told_apart_inside(self):
        self.assertEqual(self.blamed(), {"Level::load": 5000, "main": 300, "QFontCache::insert": 20, None: 1})

    def test_claiming_a_module_leaves_its_containers_and_wrappers_out(self):
        self.assertEqual(self.blamed("--mine", "Qt6*.dll", "--mine", "game.exe"),
                         {"Level::load": 5000, "QImage::create": 300, "QFontCache::insert": 20, None: 1})

    def test_a_class_is_disowned_by_its_name(self):
        self.assertEqual(self.blamed("--not-mine", "Level")["main"], 5300)

    def test_a_pattern_that_matches_nothing_is_pointed_out(self):
        self.assertIn("“Lvel” matches no", self.goldbar("table", self.trace, "heap", "--not-mine", "Lvel").stderr)
        self.assertEqual(self.goldbar("table", self.trace, "heap", "--not-mine", "Level").stderr, "")

    def test_text_folds_library_frames_and_scripts_get_them_all(self):
        whole = [*START, "game.exe!main", "game.exe!Level::load", PUSH, ALLOCATE, *HEAP]
        self.assertEqual(self.tree(), ["ntdll.dll!RtlUserThreadStart (+2 frames)", "game.exe!main",
                                       "game.exe!Level::load", "game.exe!std::vector<…>::push_back (+5 frames)"])
        self.assertEqual(self.tree("--full-names"), whole)
        self.assertEqual(self.table(self.trace, "heap", "--columns", "stack,size")[0]["stack"], whole)


@needs_shared
class Corpus(Case):
    def test_a_qt_program_under_heaptrack_and_massif(self):
        files = {"heaptrack/heaptrack.heaptrack_gui.99454.zst": "heap", "massif/massif.out.kate": "snapshots"}
        for path, table in files.items():
            rows = self.table(SHARED / "corpus" / path, table, "--group", "blame,blame_line", "--columns", "size")
            library = [row for row in rows if re.match(r"(std::|__gnu_cxx::|QArrayData|QString::|QVector<|qMalloc)",
                                                       row["blame"] or "")]
            self.assertLess(sum(row["size"] for row in library), sum(row["size"] for row in rows) / 100)
            self.assertGreater(len(rows), 10)
