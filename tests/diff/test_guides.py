"""Runs the commands of every guide, as written, in a stand-in for the top folder.

A guide's sh blocks run in order in one shell, which stops at the first command that fails.  Commands that
need root, a display or the reader's own files belong in console blocks.  Those of the last kind run on
stand-ins for the files.
"""
import platform
import re
import shutil
import subprocess
import unittest

from tests.lib import procfs
from tests.lib.case import FIXTURES, GOLDBAR, ROOT
from tests.lib.physical import PhysicalCase

GUIDES = ROOT / "docs" / "guides"
ARENA = """#include <stddef.h>
typedef struct { char *base; size_t used; int frame_number; } Arena;
%s
int main (void)
{
  static char memory[64];
  Arena arena = { memory };

  arena_init (&arena);
  arena_alloc (&arena, 40);
  arena_reset (&arena);
  return !arena_alloc (&arena, 24);
}
"""


def list_blocks(guide, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", guide.read_text(), re.M | re.S)


class Guides(PhysicalCase):
    def run_script(self, script, folder):
        self.assertNotRegex(script, r"\bsudo\b|--system\b", "a test must not run this")
        done = subprocess.run(["sh", "-exc", script], cwd=folder, stdin=subprocess.DEVNULL,
                              env={**self.env, "PATH": f"{GOLDBAR.parent}:{self.env['PATH']}"},
                              capture_output=True, text=True, timeout=900)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def run_console(self, guide):
        lines = re.findall(r"^\$ (?!sudo |goldbar open )(.*\n)", "".join(list_blocks(guide, "console")), re.M)
        return self.run_script("".join(lines), self.tmp)

    @unittest.skipUnless(platform.machine() == "x86_64", "attaching needs x86-64")
    def test_watching_a_running_server(self):
        source = self.write("grows.c", """#include <stdlib.h>
            #include <sys/prctl.h>
            #include <unistd.h>
            void *volatile kept;
            int main (void) { prctl (PR_SET_PTRACER, PR_SET_PTRACER_ANY); for (;; usleep (2000)) {
              free (kept = malloc (30000));
              kept = malloc (20000); } }""")
        subprocess.run(["cc", "-g", source, "-o", "grows"], cwd=self.tmp, check=True)
        server = self.enterContext(subprocess.Popen(self.tmp / "grows"))
        self.addCleanup(server.kill)
        self.env["PID"] = str(server.pid)
        guide = (GUIDES / "watch-a-running-server.md").read_text()
        shorter = self.write("guide", re.sub(r"\b([136])0\b", r"\1", guide))
        report, table = self.run_console(shorter).stdout.split("Impacting Size")
        self.assertRegex(report, r"Growth(.|\n)*grows.c:7")
        self.assertRegex(table, r"\A.*\n(?:.*(?:Total|---).*\n)*.*grows.c:7")
        self.assertIsNone(server.poll())

    def test_the_commands_of_every_guide_succeed(self):
        guides = sorted(GUIDES.glob("*.md"))
        self.assertTrue(guides)
        for guide in guides:
            top = self.tmp / guide.stem
            top.mkdir()
            for name in "app", "data", "docs", "tests":
                (top / name).symlink_to(ROOT / name)
            (top / "build").symlink_to(GOLDBAR.parents[1])
            with self.subTest(guide.name):
                self.run_script("".join(list_blocks(guide, "sh")), top)

    def test_the_arena_of_the_allocator_guide(self):
        guide = GUIDES / "custom-allocator.md"
        self.write("game.c", ARENA % "".join(list_blocks(guide, "c")))
        self.write("goldbar.pc", f"Name: goldbar\nDescription: -\nVersion: 0\nCflags: -I{ROOT}/app/include\n")
        self.env["PKG_CONFIG_PATH"] = str(self.tmp)
        self.assertRegex(self.run_console(guide).stdout, r"2 +40 B +24 B +Frame arena")

    def test_accounting_for_ram(self):
        for name in "now", "boot":
            self.snapshot(procfs.small_machine(), name=name)
        shutil.move(self.compile("toucher.c", "-I", ROOT / "app" / "include"), self.tmp / "game")
        self.goldbar("import", FIXTURES / "physical" / "drivers.perf.txt", "-o", "kernel.goldbar")
        done = self.run_console(GUIDES / "account-for-ram.md")
        self.assertNotRegex(done.stderr, "has no .* data")
        for heading in "Process Private Pages", "exit of game", "Driver / ":
            self.assertIn(heading, done.stdout)
        self.assertIn("Baseline", (self.tmp / "report.html").read_text())
