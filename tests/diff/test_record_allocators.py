"""`goldbar record`: every call is seen once, whichever allocator it goes to and however it gets there."""
import ctypes.util
import os
import platform
import shutil
import subprocess
import unittest

from tests.lib.case import FIXTURES
from tests.lib.recording import RecordCase, build, plugin

LAYER = str(FIXTURES / "record/layer.c")
JEMALLOC = "-DJEMALLOC", "-Wl,--no-as-needed", "-ljemalloc"
MIMALLOC = "-DMIMALLOC", "-Wl,--no-as-needed", "-lmimalloc"
INLINED = "-DKEEP=always_inline"
x86_only = unittest.skipUnless(platform.machine() == "x86_64", "code is patched only on x86-64")


def linked_in(library):
    return "-Wl,--whole-archive", f"-l:{library}", "-Wl,--no-whole-archive", "-Wl,--no-as-needed", "-lm", "-lstdc++"


def bump(*flags):
    return build("bump.c", "-fno-builtin", "-w", *flags, *(() if INLINED in flags else ["-DKEEP=noinline"]))


class Allocators(RecordCase):
    def check_account(self, *flags, launcher=(), warning=""):
        """The program's own account of its random calls is the trace's."""
        for seed in (1, 2):
            done = self.record(*launcher, build("allocators.c", *flags), "shuffle", seed)
            self.assertRegex(done.stderr, warning or "^$")
            mine = "--filter", '[stack]:~="!take" OR [stack]:~="!resize"'
            if launcher or any("layer" in flag for flag in flags):
                mine = "--filter", f"({mine[1]}) AND [size]:<>4242"
            counts, sizes = (self.sums("heap", "ended_by", column, *mine) for column in ("count", "size"))
            self.assertEqual([sum(counts.values()), sum(sizes.values()), counts["exit"], sizes["exit"]],
                             list(map(int, done.stdout.split())))

    def test_glibc(self):
        self.check_account()

    def test_glibc_that_checks(self):
        self.check_account(launcher=["env", "LD_PRELOAD=libc_malloc_debug.so.0", "MALLOC_CHECK_=3"])

    def test_jemalloc(self):
        self.check_account(*JEMALLOC)

    def test_mimalloc(self):
        self.check_account(*MIMALLOC)

    def test_tcmalloc(self):
        self.check_account("-DTCMALLOC", "-Wl,--no-as-needed", "-ltcmalloc_minimal")

    @x86_only
    def test_jemalloc_linked_in(self):
        self.check_account("-DJEMALLOC", *linked_in("libjemalloc_pic.a"))

    @x86_only
    def test_tcmalloc_linked_in(self):
        self.check_account("-DTCMALLOC", "-no-pie", *linked_in("libtcmalloc_minimal.a"))

    @x86_only
    def test_an_allocator_on_top_of_another(self):
        for flags in (), ("-DPOOL",):
            library = build(LAYER, "-fno-builtin", "-shared", "-fPIC", *flags)
            self.check_account(launcher=["env", f"LD_PRELOAD={library}"])
            self.assertEqual((self.count("[size]:=4242"), self.count("[size]:=65536")), (1, 0))
            self.check_account("-fno-builtin", *flags, LAYER)

    def test_resizing_in_place(self):
        for flags in JEMALLOC, MIMALLOC:
            self.record(build("allocators.c", *flags), "in_place")
            self.assertEqual(self.sums("heap", "ended_by", "size", "--filter", "[function]:=in_place"),
                             {"free": 100001, "exit": 100002})

    def test_a_function_of_six_arguments(self):
        source = self.write("six.c", """#include <mimalloc.h>
            int main (void) {
              char *block = mi_heap_recalloc_aligned_at (mi_heap_new (), mi_malloc (9), 7, 1001, 256, 24);
              return ((size_t) block + 24) % 256;
            }""")
        self.record(build(source, *MIMALLOC))
        mine = "[function]:=main AND ([size]:=9 OR [size]:=7007)"
        self.assertEqual(self.sums("heap", "ended_by", "size", "--filter", mine), {"free": 9, "exit": 7007})

    def test_destroying_a_heap_frees_its_blocks(self):
        self.assertEqual(self.record(build("allocators.c", *MIMALLOC), "destroy").stderr, "")
        self.assertEqual(self.sums("heap", "ended_by", "count", "--filter", "[size]:=333"), {"free": 100})

    def test_bound_by_name(self):
        self.env["GOLDBAR_RECORD_DEBUG"] = "no-patches"
        self.check_account(warning="libc.so.6 could not be patched, so its allocator was bound by name")
        self.goldbar("check", self.trace, "heap", "--max", "peak=1GB")
        self.check_account(*JEMALLOC, warning="libjemalloc")
        self.record(build("allocators.c", "-DJEMALLOC", *linked_in("libjemalloc_pic.a")), "shuffle", 1)
        self.assertIn("could not be patched", self.goldbar("check", self.trace, "heap", "--max", "peak=1GB",
                                                           status=1).stderr)

    @x86_only
    def test_libraries_that_bind_apart(self):
        self.assertEqual(self.record(build("family.c"), "apart", plugin("one", 1000), "one").stderr, "")
        self.assertEqual([stack[-2:] for stack in self.stacks(1000)], [["apart", "one"]] * 2)

    def check_blind(self, program, words, *arguments):
        self.assertIn(words, self.record(program, *arguments).stderr)
        self.assertIn(words, self.goldbar("check", self.trace, "heap", "--max", "peak=1GB", status=1).stderr)

    def test_a_nameless_allocator_is_a_gap(self):
        program = build("allocators.c", "-DJEMALLOC", *linked_in("libjemalloc_pic.a"), "-s", "-Wl,--exclude-libs,ALL")
        self.check_blind(program, "it has jemalloc linked in", "in_place")

    @x86_only
    def test_a_stripped_jemalloc_is_a_gap_only_if_its_own_functions_are_called(self):
        self.check_blind(build("allocators.c", "-DJEMALLOC", *linked_in("libjemalloc_pic.a"), "-s"),
                         "calls jemalloc's own functions", "in_place")
        self.assertEqual(self.record(build("allocators.c", *linked_in("libjemalloc_pic.a"), "-s"), "shuffle", 1).stderr,
                         "")

    @x86_only
    def test_a_stripped_operator_new_is_a_gap(self):
        self.check_blind(build("objects.cpp", "-s", "-static-libstdc++", *linked_in("libtcmalloc_minimal.a")[:3]),
                         "the name of its operator new")

    def test_emptying_an_arena_gives_an_upper_bound(self):
        program = build("allocators.c", *JEMALLOC)
        for way in "name", "numbers":
            self.assertEqual(self.record(program, "destroy", "purge", way).stderr, "")
            for request in "reset", "destroy":
                self.assertIn(f"called arena.N.{request}", self.record(program, "destroy", request, way).stderr)
        self.goldbar("check", self.trace, "heap", "--max", "leaked=1", status=1)
        self.goldbar("check", self.trace, "heap", "--max", "leaked=1GB")

    @x86_only
    def test_an_inlined_allocator_is_a_gap(self):
        self.assertEqual(self.record(bump()).stderr, "")
        self.check_blind(bump(INLINED), "inlined the allocator into main")
        self.assertEqual(self.record(bump("-DMIMIC", "-g0")).stderr, "")
        self.check_blind(bump(INLINED, "-DMIMIC", "-g0"), "inlined the allocator into main")

    @x86_only
    def test_an_address_that_is_handed_out_twice_is_a_gap(self):
        self.assertIn("some frees were not seen", self.record(bump(), "rewind").stderr)
        self.goldbar("check", self.trace, "heap", "--max", "leaked=1", status=1)

    @x86_only
    def test_functions_that_the_loader_chooses(self):
        self.load_allocator("-DCHOSEN")

    @x86_only
    def test_calls_from_inside_an_allocator_pass_its_layers_once(self):
        self.assertEqual(self.record(bump("-DMIMIC"), "tables").stderr, "")
        self.assertEqual(self.sums("heap", "ended_by", "size"), {"free": 501, "exit": 502 + 504})

    @x86_only
    @unittest.skipUnless(ctypes.util.find_library("tbbmalloc_proxy"), "needs TBB")
    def test_tbb(self):
        self.check_account(launcher=["env", "LD_PRELOAD=libtbbmalloc_proxy.so.2"])

    def load_allocator(self, *flags, launcher=()):
        library = bump("-shared", "-fPIC", "-Wl,-Bsymbolic", *flags)
        self.assertNotIn("goldbar:", self.record(*launcher, bump("-DHOST"), library).stderr)
        self.assertEqual(self.stacks(502)[-1][-2:], ["main", "main"])

    @x86_only
    def test_a_plugin_that_is_linked_to_start_elsewhere(self):
        self.load_allocator("-Wl,-Ttext-segment=0x10000000")

    @x86_only
    @unittest.skipUnless(shutil.which("gdb"), "needs gdb")
    def test_under_a_debugger(self):
        self.load_allocator(launcher=["gdb", "-nx", "-batch", "-ex", "run", "--args"])

    @x86_only
    @unittest.skipUnless(shutil.which("rustc"), "needs rustc")
    def test_a_global_allocator_of_rust(self):
        def compile_with(*flags):
            subprocess.run(["rustc", *flags, "-o", self.tmp / "global", FIXTURES / "record/global.rs"], check=True)
            return self.tmp / "global"

        self.assertEqual(self.record(compile_with()).stderr, "")
        self.assertEqual(self.count("[size]:=501"), 1)
        self.check_blind(compile_with("--cfg", "own"), "The Rust heap of global")

    @unittest.skipUnless(shutil.which("go"), "needs go")
    def test_gos_heap_is_a_gap(self):
        source = self.write("main.go", 'package main\nimport "C"\nfunc main() {}\n')
        subprocess.run(["go", "build", "-o", "program", source], cwd=self.tmp, check=True,
                       env={**os.environ, "GOCACHE": str(self.tmp / "cache"), "HOME": str(self.tmp)})
        self.check_blind(self.tmp / "program", "The Go heap of program")


@x86_only
class OwnNames(RecordCase):
    def check(self, status):
        return self.goldbar("check", self.trace, "heap", "--max", "peak=1GB", status=status).stderr

    def test_rpmalloc_and_snmalloc_are_the_heap(self):
        for prefix in "rp", "sn_":
            self.assertEqual(self.record(build("own-names.c", f"-DPREFIX={prefix}", "-DMEASURES"), "call").stderr, "")
            self.assertEqual(self.sums("heap", "ended_by", "size", "--filter", "[size]:>700"),
                             {"free": 701, "exit": 702})
            self.check(0)

    def test_another_is_a_gap_once_it_is_called(self):
        for prefix in "GC_", "dl", "sn_", "never_heard_of_":
            program = build("own-names.c", f"-DPREFIX={prefix}")
            self.assertEqual(self.record(program).stderr, "")
            self.check(0)
            self.record(program, "call")
            self.assertRegex(self.check(1), f"lacks the blocks from {prefix}malloc.*--allocator")

    def test_an_allocator_that_has_no_entry_left_is_a_gap_once_it_is_called(self):
        program = build("own-names.c", "-DPREFIX=unused_", "-Dunused_malloc=_mi_malloc_generic")
        self.assertEqual(self.record(program).stderr, "")
        self.record(program, "call")
        self.assertIn("from mimalloc, which the compiler inlined", self.check(1))

    def test_a_program_without_sections(self):
        for style in "gnu", "sysv":
            image = bytearray(build("own-names.c", "-DPREFIX=xx", "-fno-builtin", "-DSERVES",
                                    f"-Wl,--hash-style={style}").read_bytes())
            image[40:48], image[60:64] = bytes(8), bytes(4)
            (self.tmp / style).write_bytes(image)
            (self.tmp / style).chmod(0o755)
            self.assertEqual(self.record(f"./{style}", "call").stderr, "")
            self.assertEqual((self.count("[size]:=701"), self.count("[size]:=702")), (1, 1))

    def test_many_frees_of_unknown_blocks_are_a_gap(self):
        self.record(build("own-names.c", "-DPREFIX=rp"), "call", "unknown")
        self.assertIn("whose allocation was not seen", self.check(1))

    def test_naming_it_leaves_no_gap(self):
        for prefix in "rp", "GC_", "never_heard_of_":
            done = self.record(build("own-names.c", f"-DPREFIX={prefix}"), "call",
                               options=["--allocator", f"{prefix}malloc(size)/{prefix}free(address)"])
            self.assertEqual(done.stderr, "")
            self.assertEqual(self.sums("custom", "ended_by", "size"), {"free": 701, "exit": 702})

    def test_one_that_serves_malloc_or_wraps_it_is_no_gap(self):
        for way in "-DSERVES", "-DWRAPS":
            self.assertEqual(self.record(build("own-names.c", "-DPREFIX=xx", "-fno-builtin", way), "call").stderr, "")
            self.assertEqual((self.count("[size]:=701"), self.count("[size]:=702")), (1, 1))

    def test_one_that_is_switched_to_malloc_is_no_gap(self):
        program = build("own-names.c", "-DPREFIX=never_heard_of_")
        for options in [], ["--sample=1"]:
            self.assertIn("lacks the blocks", self.record(program, "call", options=options).stderr)
            self.assertNotIn("lacks", self.record("env", "USE_MALLOC=1", program, "call", options=options).stderr)
            rows = self.rows("heap", "stack", "--filter", "[size]:=701 OR [size]:=702")
            self.assertEqual([[frame.split("!")[1] for frame in row["stack"][-2:]] for row in rows],
                             [["main", "never_heard_of_malloc"]] * 2)

    @unittest.skipUnless(ctypes.util.find_library("gc"), "needs Boehm's collector")
    def test_boehms_collector(self):
        program = build("own-names.c", "-DPREFIX=GC_", "-DELSEWHERE", "-Wl,--no-as-needed", "-l:libgc.so.1")
        self.assertEqual(self.record(program).stderr, "")
        self.record(program, "call")
        self.assertIn("lacks the blocks from GC_malloc", self.check(1))

    def test_boehms_collector_linked_in_and_stripped(self):
        if not os.path.isabs(subprocess.getoutput("gcc -print-file-name=libgc.a")):
            self.skipTest("needs libgc.a")
        self.record(build("own-names.c", "-DPREFIX=GC_", "-DELSEWHERE", "-s", *linked_in("libgc.a")), "call")
        self.assertIn("it has bdwgc linked in", self.check(1))


@x86_only
class Operators(RecordCase):
    def check_objects(self, *flags):
        program = build("operators.cpp", *flags)
        done = self.record(program)
        self.assertEqual((done.stderr, done.stdout), ("", subprocess.check_output(program, text=True)))
        rows = self.rows("heap", "size,ended_by,function", "--filter", "[size]:>501 AND [size]:<504")
        self.assertEqual(sorted((row["size"], row["ended_by"], row["function"][:5]) for row in rows),
                         [(502, "exit", "go_on")] * 10 + [(503, "free", "go_on")] * 10)
        self.assertEqual(self.count('[stack]:~="run_out" AND [ended_by]:=exit'), 0)

    def test_running_out_of_memory(self):
        for library in "stdc++", "jemalloc", "tcmalloc_minimal":
            self.env["TCMALLOC_LARGE_ALLOC_REPORT_THRESHOLD"] = str(1 << 62)
            self.check_objects("-Wl,--no-as-needed", f"-l{library}")
            self.assertEqual(self.count("[size]:=501 AND [ended_by]:=free"), 1)

    def test_a_pool_behind_new(self):
        self.check_objects("-DOWN_POOL")


@x86_only
class Named(RecordCase):
    def blocks(self):
        return sorted((row["allocator"], row["size"], row["ended_by"])
                      for row in self.rows("custom", "allocator,size,ended_by"))

    def name(self, program, *descriptions, status=0):
        options = [word for description in descriptions for word in ("--allocator", description)]
        return self.record(program, options=options, status=status).stderr

    def test_awkward_entries(self):
        names = "with_immediate", "with_call", "with_indirect_call", "with_padding"
        for flags in (), ("-no-pie",):
            self.assertEqual(self.name(build("entries.c", *flags), *(f"{name}(size)" for name in names),
                                       "with_branch(size)/give(address)/grow(address,size)"), "")
            self.assertEqual(self.blocks(), [
                ("with_branch", 10, "exit"), ("with_branch", 20, "free"), ("with_branch", 21, "exit"),
                ("with_call", 11, "exit"), ("with_immediate", 9, "exit"), ("with_indirect_call", 12, "exit"),
                ("with_padding", 13, "exit")])

    def test_arguments_on_the_stack_and_a_sized_free(self):
        self.name(build("entries.c"), "with_many (_,_,_,_,_,_, count, size) / give_part(address,size)")
        self.assertEqual(self.blocks(), [("with_many", 40, "free"), ("with_many", 60, "exit")])

    def test_what_cannot_be_hooked_is_a_gap(self):
        for name, words in (("with_loop", "could not be patched"), ("entered_from_afar", "could not be patched"),
                            ("absent", "no program or library has a function of that name")):
            self.assertIn(words, self.name(build("entries.c"), f"{name}(size)"))
            self.assertIn(words, self.goldbar("check", self.trace, "custom", "--max", "peak=1GB", status=1).stderr)

    def test_an_inlined_function_is_a_gap(self):
        self.assertEqual(self.name(bump(), "take_part(size)"), "")
        self.assertIn("take_part may be missing: the compiler inlined it into main",
                      self.name(bump(INLINED), "take_part(size)"))

    def test_members_of_a_class(self):
        program = build("operators.cpp")
        self.assertEqual(self.name(program, "game::Pool::take(_,size)/game::Pool::give(_,address)"), "")
        self.assertEqual(self.blocks(),
                         [("game::Pool::take", 11, "free")] * 10 + [("game::Pool::take", 12, "exit")] * 10)
        self.assertIn("several functions of that name", self.name(program, "game::Pool::grab(_,size)"))
        self.assertEqual(self.name(program, "_ZN4game4Pool4grabEmm(_,count,size)"), "")
        self.assertEqual([size for _, size, _ in self.blocks()], [12] * 10)

    def test_wrong_descriptions(self):
        for description in "", "take", "take()", "take(bytes)", "give(address)", "a(size,size)", "(size)", "a(size)/":
            self.assertIn("does not describe an allocator", self.name("true", description, status=2))
