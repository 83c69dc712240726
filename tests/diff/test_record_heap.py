"""`goldbar record`: the heap, its stacks, children and custom allocators."""
import ctypes.util
import platform
import re
import shutil
import subprocess
import unittest

from tests.lib.case import ROOT, SHARED, needs_shared
from tests.lib.recording import RecordCase, build, functions, plugin

WORKLOADS = SHARED / "workloads"
SQL = """CREATE TABLE t AS WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 2000)
SELECT i, hex(i * 37) k FROM c; CREATE INDEX k ON t(k); SELECT length(group_concat(lower(k))) FROM t;"""


class Heap(RecordCase):
    def check_family(self, *arguments, launcher=()):
        self.assertEqual(self.record(*launcher, build("heap.c"), "family", *arguments).stderr, "")
        rows = self.rows("heap", "size,ended_by,stack", "--filter", "[stack]:~=!family")
        expected = [(size, "exit") for size in range(1001, 1011)]
        expected += [(size, "free") for size in range(2001, 2004 + len(arguments))]
        self.assertEqual(sorted((row["size"], row["ended_by"]) for row in rows), expected)
        for row in rows:
            self.assertEqual(row["stack"][0], "heap!_start")
            self.assertEqual(row["stack"][-2:], ["heap!main", "heap!family"])

    def check_objects(self, *command):
        self.assertEqual(self.record(*command).stderr, "")
        rows = self.rows("heap", "size,ended_by,function", "--filter", "[size]:>600 AND [size]:<800")
        mine = sorted((row["size"], row["ended_by"]) for row in rows if "make_objects" in row["function"])
        self.assertEqual(mine, [(size, "exit") for size in (601, 602, 603, 604, 640)]
                         + [(size, "free") for size in (701, 702, 768)])

    def check_allocator(self, name):
        if not (library := ctypes.util.find_library(name)):
            self.skipTest(f"lib{name} is not installed")
        self.check_objects(build("objects.cpp", "-Wl,--no-as-needed", f"-l:{library}"))
        self.check_family(launcher=["env", f"LD_PRELOAD={library}"])

    def test_malloc_family(self):
        self.check_family("with pvalloc")
        events = self.info(self.trace)["events"]
        for name in ("calloc", "posix_memalign", "valloc", "pvalloc"):
            self.assertEqual(events[name], 1, name)
        # Before glibc 2.38 these two are one function.
        self.assertEqual(events.get("memalign", 0) + events["aligned_alloc"], 2)

    def test_without_the_fast_paths(self):
        self.env["GOLDBAR_RECORD_DEBUG"] = "libunwind,no-tsc"
        self.check_family()

    def test_new_and_delete(self):
        self.check_objects(build("objects.cpp"))

    def test_static_cxx_library(self):
        self.check_objects(build("objects.cpp", "-static-libstdc++"))

    def test_cxx_plugin_of_a_c_program(self):
        self.check_objects(build("awkward.c"), "plugins", build("objects.cpp", "-shared", "-fPIC"), "make_objects")

    def test_jemalloc(self):
        self.check_allocator("jemalloc")

    def test_tcmalloc(self):
        self.check_allocator("tcmalloc_minimal")

    def test_free_stacks_on_request(self):
        for options, expected in ((), []), (("--free-stacks",), ["main", "family"]):
            self.record(build("heap.c"), "family", options=options)
            rows = self.rows("heap", "free_stack", "--filter", "[size]:>2000 AND [size]:<2004")
            self.assertEqual([functions(row["free_stack"] or [])[-2:] for row in rows], [expected] * 3)

    def test_recycled_addresses_give_no_false_leak(self):
        self.env["GLIBC_TUNABLES"] = "glibc.malloc.arena_max=1"
        for clock in ("", "no-tsc"):
            self.env["GOLDBAR_RECORD_DEBUG"] = clock
            self.assertEqual(self.record(build("heap.c"), "race").stderr, "")
            self.assertEqual(self.sums("heap", "ended_by", "count", "--filter", "[stack]:~=!trade"), {"free": 160000})

    def test_a_thousand_threads(self):
        self.assertEqual(self.record(build("heap.c"), "crowd").stderr, "")
        self.assertEqual(self.sums("heap", "thread_name", "count", "--filter", "[size]:=777"),
                         {f"t{i}": 1 for i in range(1000)})
        self.assertEqual(list(self.sums("heap", "thread", "count", "--filter", "[size]:=778").values()), [1] * 300)

    def test_children(self):
        program = build("heap.c")
        self.assertEqual(self.record(program, "children", program).stderr, "")
        rows = self.rows("heap", "size,pid,process_name,leaked", "--filter", "[function]:~=leak")
        self.assertEqual(sorted(row["leaked"] for row in rows), sorted(list(range(101, 109)) * 10))
        self.assertEqual({row["process_name"] for row in rows}, {"heap"})
        pids = {row["size"]: row["pid"] for row in rows}
        self.assertEqual((pids[108], len(set(pids.values()))), (pids[101], 7))
        ends = self.sums("heap", "end", "size", "--filter", "[size]:=101")
        starts = self.sums("heap", "start", "size", "--filter", "[size]:=108")
        self.assertLessEqual(max(ends), min(starts))

    def test_compiler_driver_shows_its_children(self):
        self.record("g++", "-c", self.write("x.cpp", "int f () { return 1; }"))
        self.assertLessEqual({"g++", "cc1plus", "as"}, set(self.sums("heap", "process_name", "count")))

    @unittest.skipUnless(shutil.which("valgrind") and shutil.which("sqlite3"), "needs valgrind and sqlite3")
    def test_counts_agree_with_valgrind(self):
        command = ["sqlite3", "-batch", "-init", "/dev/null", ":memory:", SQL]
        theirs = subprocess.run(["valgrind", "--run-libc-freeres=no", *command], env=self.env, capture_output=True,
                                text=True, stdin=subprocess.DEVNULL)
        figures = re.search(r"in use at exit: (\d+) bytes.*?(\d+) allocs (\d+) frees (\d+) bytes",
                            theirs.stderr.replace(",", ""), re.S)
        self.assertEqual(self.record(*command).stdout, theirs.stdout)
        counts = self.sums("heap", "ended_by", "count")
        sizes = self.sums("heap", "ended_by", "size")
        self.assertEqual([sizes["exit"], sum(counts.values()), counts["free"], sum(sizes.values())],
                         [int(figure) for figure in figures.groups()])


class Stacks(RecordCase):
    def test_deep_stacks_are_whole_or_say_so(self):
        self.record(build("heap.c"), "deep", 100, 5000, 1000, 4000, 4200, 100, 101)
        for levels in (100, 101, 1000, 4000):
            for stack in self.stacks(5000 + levels):
                self.assertEqual((stack[0], stack.count("descend")), ("_start", levels))
        for levels in (4200, 5000):
            self.assertEqual(self.stacks(5000 + levels), [["[frames left out]"] + ["descend"] * 4096])
        self.assertWarned("too deep")

    def test_unloaded_libraries_keep_their_names(self):
        one, two = plugin("one", 1000), plugin("two", 2000)
        self.record(build("awkward.c"), "plugins", one, "one", "./two.so", "two", one, "one",
                    options=("-C", two.parent))
        self.assertEqual([stack[-3:] for stack in self.stacks(1000)], [["main", "plugins", "one"]] * 2)
        self.assertEqual([stack[-3:] for stack in self.stacks(2000)], [["main", "plugins", "two"]])
        images = self.rows("images", "path,ended_by,stack", "--filter", "[ended_by]:=free", "--sort", "start")
        self.assertEqual([row["path"] for row in images], [str(one), str(two), str(one)])
        self.assertIn("awkward!plugins", images[0]["stack"])

    @unittest.skipUnless(platform.machine() == "x86_64", "the cached unwinder is for x86-64")
    def test_both_unwinders_agree_on_real_programs(self):
        self.env.update(GOLDBAR_RECORD_DEBUG="check-stacks", PYTHONMALLOC="malloc")
        commands = [["/usr/bin/python3", "-c", "import ast; ast.unparse(ast.parse(open(ast.__file__).read()))"],
                    ["g++", "-O1", "-S", self.write("x.cpp", "#include <map>\nint f (std::map<int, int> m) "
                                                             "{ return m[1]; }")]]
        commands += [["sqlite3", ":memory:", SQL]] if shutil.which("sqlite3") else []
        for command in commands:
            with self.subTest(command[0]):
                self.assertNotIn("differ", self.record(*command, options=("--free-stacks",)).stderr)
                self.assertGreater(int(self.info(self.trace)["properties"]["checked_stacks"]), 10000)


class Custom(RecordCase):
    def test_allocators_marks_and_problems(self):
        self.assertEqual(self.record(build("custom.c", "-DUSE_PIX")).stderr, "")
        arena = "--filter", "[allocator]:=Arena"
        for span, change in ("fill:trim", 1000), ("trim:reset", -130), ("reset:rest", -870):
            self.assertEqual(self.sums("custom", "allocator", "impacting_size", *arena, "--range", span),
                             {"Arena": change})
        pix = self.rows("custom", "size,metadata,ended_by,function", "--filter", "[allocator]:=3", "--sort", "size")
        self.assertEqual([(row["size"], int(str(row["metadata"]), 0), row["ended_by"]) for row in pix],
                         [(200, 77, "free"), (300, 78, "exit")])
        self.assertTrue(all(row["function"].endswith("pix_take") for row in pix), pix)

        same, other = self.rows("problems", "time,kind,stack,other_stack,description", "--sort", "time")
        self.assertEqual((same["kind"], same["stack"][-1], same["other_stack"][-1]),
                         ("double-allocation", "custom!second_owner", "custom!first_owner"))
        self.assertNotIn("report the free first", same["description"])
        self.assertIn("report the free first", other["description"])

    @unittest.skipUnless(shutil.which("heaptrack"), "needs heaptrack_api.h")
    def test_heaptrack_api(self):
        self.record(build("custom.c"))
        rows = self.rows("custom", "size,ended_by", "--filter", "[allocator]:=heaptrack_api", "--sort", "size")
        self.assertEqual([tuple(row.values()) for row in rows], [(11, "free"), (22, "exit"), (33, "free")])

    def test_a_forked_child_keeps_allocator_names(self):
        source = self.write("named.c", """#include <goldbar.h>
            #include <sys/wait.h>
            #include <unistd.h>
            int main (int argc, char **argv) {
              if (argc == 1) goldbar_name_allocator (1, "Pool");
              if (argc == 1 && (fork () || fork ())) return wait (NULL) < 0;
              goldbar_record_alloc (1, argv, argc, 0);
              return argc == 1 && execl (argv[0], argv[0], "again", NULL); }""")
        self.record(build(source))
        self.assertEqual(self.sums("custom", "allocator", "size"), {"Pool": 1, "1": 2})

    def test_every_way_of_building(self):
        for flags in ("-O0",), ("-no-pie", "-fno-pie"), ("-x", "c++"):
            with self.subTest(flags):
                program = build("custom.c", "-DUSE_PIX", *flags)
                subprocess.run(program, check=True, env=self.env)
                self.record(program)
                self.assertEqual([row["stack"][-1].partition("(")[0] for row in
                                  self.rows("custom", "stack", "--filter", "[allocator]:=3")], ["custom!pix_take"] * 2)

    def test_headers_compile_without_warnings(self):
        source = self.write("use.c", "#include <stdlib.h>\n#include <pixmemory.h>\nvoid f (UINT64 m);\n"
                            "void f (UINT64 m) { void *p = malloc (1); PIXRecordMemoryAllocationEvent (1, p, 1, m);"
                            " free (p); PIXRecordMemoryFreeEvent (1, p, 1, m); }\n")
        for language in (["-std=c99"], ["-xc++", "-std=c++98"],
                         ["-xc++", "-std=c++11", "-Wold-style-cast", "-Wzero-as-null-pointer-constant"]):
            for defines in [], ["-DUSE_PIX"], ["-DUSE_PIX", "-DGOLDBAR_DISABLE"]:
                subprocess.run(["gcc", *language, *defines, "-O2", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion",
                                "-Werror", f"-I{ROOT}/app/include", "-c", source, "-o", self.tmp / "use.o"], check=True)

    @needs_shared
    def test_the_pix_walkthrough_compiles_as_written(self):
        text = next((SHARED / "reference").glob("001_*")).read_text()
        example = text[text.index('#include "pixmemory.h"'):text.index("Note The current")]
        source = self.write("title.c", "#include <stdlib.h>\n#define TITLE_ALLOCATOR 9\n#define layer_allocate malloc\n"
                            "static void layer_free (void *block, int flags) {}\n" + example +
                            "int main (void) { TitleFree (TitleAllocate (50, 1), 50, 1); TitleAllocate (60, 2); }")
        self.record(build(source, "-DUSE_PIX"))
        self.assertEqual(self.sums("custom", "ended_by", "size"), {"free": 50, "exit": 60})


@needs_shared
class StatedTruths(RecordCase):
    def leaks(self, *options):
        return {name.rpartition("!")[2]: size
                for name, size in self.sums("heap", "function", "leaked", *options).items() if size}

    def test_blind_spots(self):
        program = build(WORKLOADS / "blind_spots.c")
        self.env["MALLOC_ARENA_MAX"] = "1"
        for mode, leaks in (("memalign", {"main": 4096000}), ("pvalloc", {"main": 4096000}), ("realloc0", {}),
                            ("kill", {"main": 100000}), ("deep", {"down": 100000})):
            self.record(program, mode, 1000, status=137 if mode == "kill" else 0)
            self.assertEqual(self.leaks(), leaks, mode)
        self.assertEqual(self.stacks(100)[0][-102:], ["main"] + ["down"] * 101)
        self.record(program, "race", 20000)
        self.assertEqual(self.sums("heap", "ended_by", "count"), {"free": 240000, "exit": 4})
        self.assertNotIn("racer", self.leaks())

    def test_fork_exec(self):
        self.record(build(WORKLOADS / "fork_exec.c"), 100)
        self.assertEqual(self.leaks(), {"in_parent": 10000, "in_fork": 20000, "in_fork_exec": 30000,
                                        "in_self_exec": 40000})

    def test_phases(self):
        self.record(build(WORKLOADS / "phases.c"), 100)
        start = min(self.sums("heap", "end", "count", "--filter", "[function]:~=load_menu"))
        end = min(self.sums("heap", "end", "count", "--filter", "[function]:~=load_level"))
        window = "--range", f"{start - 0.1:.6f}:{end - 0.1:.6f}"
        kept = self.sums("heap", "function", "count", *window, "--filter", "[type]:=AIFO")
        self.assertEqual(kept, {"load_level": 201, "cache_put": 101})
        self.assertEqual(self.sums("heap", "function", "impacting_size", *window)["cache_put"], 0)

    def test_mt_malloc(self):
        self.record(build(WORKLOADS / "mt_malloc.c"), 200000)
        self.assertEqual(self.sums("heap", "ended_by", "count"), {"free": 199800, "exit": 204})
        self.assertEqual(len(self.table(self.trace, "heap", "--group", "stack", "--columns", "count",
                                        "--filter", "[function]:~=leaf")), 256)
        self.assertLess((self.tmp / self.trace).stat().st_size, 16 * 200000)

    def test_vm_commit(self):
        done = self.record(build(WORKLOADS / "vm_commit.c"), 16, "grep VmData /proc/$TARGET/status")
        peak = self.sums("commit", "process_name", "peak")["vm_commit"]
        self.assertAlmostEqual(peak, int(done.stdout.split()[1]) * 1024, delta=1 << 20)
