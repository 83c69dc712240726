"""Where a recording's names come from: debug files in all their places, and files that have changed."""
import ctypes.util
import lzma
import shutil
import subprocess
import unittest

from tests.lib import server
from tests.lib.case import Case

BUILD_ID = "0123456789abcdef0123456789abcdef01234567"
LIBRARY = """
#include <stdlib.h>
void *volatile sink;
static inline __attribute__((always_inline)) void inlined(void) { sink = malloc(12345); }
void before(void) { sink = 0; }
static __attribute__((noinline)) void hidden(void) { inlined(); }
void exported(void) { hidden(); sink = 0; }
"""
PROGRAM = """
#include <dlfcn.h>
#include <stdio.h>
int main(void)
{
    void *library = dlopen("./libgame.so", RTLD_NOW);
    ((void (*)(void)) dlsym(library, "exported"))();
    dlclose(library);
    rename("next.so", "libgame.so");
    return 0;
}
"""
FULL = ["exported", "hidden", "inlined"]
STRIPPED = ["exported", None]


class ElfCase(Case):
    def setUp(self):
        super().setUp()
        self.write("game.c", LIBRARY)
        self.write("main.c", PROGRAM)
        self.shell("cc main.c -o main -ldl")
        self.build()

    def shell(self, script):
        subprocess.run(["sh", "-ec", script], cwd=self.tmp, check=True)

    def build(self, build_id="0x" + BUILD_ID, flags=""):
        self.shell(f"cc -g -O0 -shared -fPIC {flags} game.c -o libgame.so -Wl,--build-id={build_id}")

    def separate(self, path, link=False):
        (self.tmp / path).parent.mkdir(parents=True, exist_ok=True)
        self.shell(f"objcopy --only-keep-debug --compress-debug-sections libgame.so {path}; strip libgame.so")
        if link:
            self.shell(f"objcopy --add-gnu-debuglink={path} libgame.so")

    def record(self, *options):
        self.goldbar("record", "-o", "t.goldbar", *options, "--", "./main")
        return self.names()

    def names(self, *options, trace="t.goldbar"):
        """The library's functions in the stack of its allocation, None for those with no name."""
        (row,) = self.table(trace, "heap", "--group", "stack", "--filter", "[size]:=12345", *options)
        names = [frame.split("!", 1)[1] for frame in row["stack"] if frame.startswith("libgame.so!")]
        return [None if name.startswith("+0x") else name for name in names]


class ElfSymbols(ElfCase):
    def test_unloaded_library(self):
        self.assertEqual(self.record(), FULL)

    def test_split_dwarf(self):
        self.build(flags="-gsplit-dwarf")
        self.assertEqual(self.record(), FULL)

    def test_static_function_does_not_take_its_neighbours_name(self):
        self.shell("strip libgame.so")
        self.assertEqual(self.record(), STRIPPED)

    def test_debug_link(self):
        self.separate(".debug/game.debug", link=True)
        self.assertEqual(self.record(), FULL)

    def test_debug_link_by_checksum(self):
        self.build("none")
        self.separate("game.debug", link=True)
        self.assertEqual(self.record(), FULL)
        self.shell("echo changed >> game.debug")
        self.assertEqual(self.record(), STRIPPED)

    def test_mini_debug_info(self):
        self.shell("objcopy --only-keep-debug libgame.so mini; strip -g mini; strip libgame.so")
        self.write("mini.xz", lzma.compress((self.tmp / "mini").read_bytes()))
        self.shell("objcopy --add-section .gnu_debugdata=mini.xz libgame.so")
        self.assertEqual(self.record(), ["exported", "hidden"])

    def test_replaced_file_is_not_used(self):
        self.shell("cc -g -shared -fPIC -Dhidden=impostor game.c -o next.so -Wl,--build-id")
        self.assertEqual((self.record(), self.info("t.goldbar")["warnings"]), (FULL, []))

    def test_file_that_is_replaced_later_is_not_used(self):
        self.goldbar("record", "--raw", "-o", "t.goldbar", "--", "./main")
        self.shell("cc -g -shared -fPIC -Dhidden=impostor game.c -o libgame.so -Wl,--build-id")
        self.assertEqual(self.names(), [None, None])
        self.assertRegex("\n".join(self.info("t.goldbar")["warnings"]), "libgame.so.*build id differs")

    def test_build_id_finds_the_debug_file_of_a_replaced_file(self):
        self.separate(f"debug/.build-id/{BUILD_ID[:2]}/{BUILD_ID[2:]}.debug")
        self.env["GOLDBAR_DEBUG_PATH"] = str(self.tmp / "debug")
        self.assertEqual(self.record(), FULL)
        self.write("next.so", "no longer a library")
        self.assertEqual(self.record(), FULL)

    @unittest.skipUnless(ctypes.util.find_library("debuginfod"), "libdebuginfod is absent")
    def test_debuginfod_only_when_set(self):
        self.separate("away/game.debug")
        debuginfod = server.Server(self)
        debuginfod.answers[f"/buildid/{BUILD_ID}/debuginfo"] = (self.tmp / "away" / "game.debug").read_bytes()
        self.assertEqual(self.record(), STRIPPED)
        self.env.update(DEBUGINFOD_URLS=debuginfod.url, DEBUGINFOD_CACHE_PATH=str(self.tmp / "fetched"))
        self.assertEqual(self.record(), FULL)

    @unittest.skipUnless(shutil.which("dwz"), "dwz is absent")
    def test_shared_debug_file(self):
        self.shell("cp libgame.so twin.so; dwz -m common.debug -r libgame.so twin.so;"
                   "objcopy --compress-debug-sections libgame.so")
        self.assertEqual(self.record(), FULL)

    @unittest.skipUnless(shutil.which("dwz"), "dwz is absent")
    def test_shared_file_of_another_build_is_not_used(self):
        for flags in ("", "--dwarf-5"):
            for name, output in (("outlaws", "other.debug"), ("inlined", "common.debug")):
                self.build(flags=f"-Dinlined={name}")
                self.shell(f"cp libgame.so twin.so; dwz {flags} -m {output} -r libgame.so twin.so")
            self.assertEqual(self.record(), FULL)
            self.shell("mv other.debug common.debug")
            self.assertEqual(self.record(), ["exported", "hidden"])

    def test_split_dwarf_of_another_build_is_not_used(self):
        self.build(flags="-gsplit-dwarf -gdwarf-4 -Dinlined=outlaws")
        self.shell("dwp -o libgame.so.dwp *.dwo; mkdir old; cp *.dwo old")
        self.build(flags="-gsplit-dwarf -gdwarf-4")
        self.assertEqual(self.record(), FULL)
        self.shell("mv old/* .")
        self.assertEqual(self.record(), ["exported", "hidden"])

    def test_output_spares_symbol_files(self):
        self.separate("game.debug", link=True)
        self.record("--raw")
        for victim in ("game.debug", "libgame.so", "main"):
            before = (self.tmp / victim).read_bytes()
            for command in (["table", "t.goldbar", "heap"], ["import", "t.goldbar"], ["record"]):
                tail = ["--", "sh", "-c", "./mai?"] if command == ["record"] else []
                self.assertNotEqual(self.goldbar(*command, "-o", victim, *tail, status=None).returncode, 0)
                self.assertEqual((self.tmp / victim).read_bytes(), before)


class LateSymbols(ElfCase):
    def test_debug_file_appears_beside_the_library(self):
        for options in ([], ["--raw"]):
            self.build()
            self.separate("away/game.debug", link=True)
            self.assertEqual(self.record(*options), STRIPPED)
            self.shell("mv away/game.debug .")
            self.assertEqual(self.names(), FULL)
            self.shell("rm game.debug")
            self.assertEqual(self.names(), FULL)

    def test_places_along_the_symbol_path(self):
        self.shell("cp libgame.so whole.so")
        self.separate("away/game.debug")
        self.assertEqual(self.record(), STRIPPED)
        self.shell("rm libgame.so")
        for n, (source, place) in enumerate((
                ("away/game.debug", f".build-id/{BUILD_ID[:2]}/{BUILD_ID[2:]}.debug"),
                ("away/game.debug", "libgame.so.debug"), ("whole.so", "libgame.so"),
                ("whole.so", f"./{self.tmp}/libgame.so"))):
            shutil.rmtree(self.tmp / "cache", ignore_errors=True)
            self.write(f"{n}/{place}", (self.tmp / source).read_bytes())
            self.assertEqual(self.names("--symbols", n), FULL, place)
        shutil.rmtree(self.tmp / "cache")
        self.assertEqual(self.names("--symbols", "away/game.debug"), FULL)

    def test_other_build_is_not_used(self):
        self.shell("strip libgame.so; mkdir new; cc -g -shared -fPIC game.c -o new/libgame.so -Wl,--build-id")
        self.assertEqual(self.record(), STRIPPED)
        self.assertEqual(self.names("--symbols", "new"), STRIPPED)

    def test_warning_goes_when_the_file_is_back(self):
        self.goldbar("record", "-o", "t.capture", "--raw", "--", "./main")
        self.shell("mkdir away; mv libgame.so away")
        self.goldbar("import", "t.capture", "-o", "t.goldbar")
        self.assertEqual(self.names(), [None, None])
        self.assertIn("libgame.so have no names", "".join(self.info("t.goldbar")["warnings"]))
        self.assertEqual(self.goldbar("import", "t.goldbar", "--symbols", "away", "-o", "u.goldbar").stderr, "")
        self.shell("rm -rf away cache")
        self.assertEqual(self.names(trace="u.goldbar"), FULL)
        self.assertEqual(self.info("u.goldbar")["warnings"], [])

    def test_package_arrives(self):
        self.build(flags="-gsplit-dwarf -gdwarf-4")
        self.shell("mkdir away; dwp -o away/libgame.so.dwp *.dwo; rm *.dwo")
        self.assertEqual(self.record(), ["exported", "hidden"])
        self.assertEqual(self.names("--symbols", "away"), FULL)
