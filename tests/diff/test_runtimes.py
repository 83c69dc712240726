"""Generated code is named from perf maps, and the report shows a runtime's own heap."""
import json
import os
import platform
import shutil
import subprocess
import unittest
from pathlib import Path

from tests.lib.recording import RecordCase, build

NODE = """const kept = [];
function hoard() { kept.push(Buffer.alloc(100000), new Array(5000).fill(0)); }
for (let i = 0; i < 300; i++) hoard();
console.log(`/tmp/perf-${process.pid}.map`);
"""
GO = """package main
import "C"
var kept [][]byte
func main() { for i := 0; i < 1000; i++ { kept = append(kept, make([]byte, 100000)) } }
"""


class RuntimeCase(RecordCase):
    def record_with_map(self, *command):
        """The program prints its map's path.  Without the map, the trace must have the names."""
        Path(self.record(*command).stdout.strip()).unlink()

    def findings(self):
        report = json.loads(self.goldbar("report", self.trace, "--format", "json").stdout)
        return {finding["id"]: finding for finding in reversed(report["findings"])}


@unittest.skipUnless(platform.machine() == "x86_64", "the generated code is x86-64")
class PerfMaps(RuntimeCase):
    def blame(self, size):
        return {(row["blame"], row["blame_line"])
                for row in self.rows("heap", "blame,blame_line", "--filter", f"[size]:={size}")}

    def test_a_reused_address_has_the_name_of_its_time(self):
        self.record_with_map(build("jit.c"), "plain", "JS:*first /srv/a.js:3:15", 1001,
                             "py::Cache.add:/srv/b.py", 1002)
        self.assertEqual(self.blame(1001), {("first", "/srv/a.js:3")})
        self.assertEqual(self.blame(1002), {("Cache.add", "/srv/b.py")})
        self.assertEqual([stack[-3:] for stack in self.stacks(1001)], [["main", "run", "first"]] * 3)

    def test_every_line_end(self):
        for end in "\r", "\r\n":
            self.record_with_map(build("jit.c"), "plain", f"first{end}1000 10 other{end}", 1001)
            self.assertEqual(self.blame(1001), {("first", None)})

    def test_a_map_that_is_written_at_exit(self):
        self.record_with_map(build("jit.c"), "late", "void [App] Shop::Add(int32)[OptimizedTier1]", 1001)
        self.assertEqual(self.blame(1001), {("Shop::Add(int32)", None)})

    def test_a_runtimes_own_library_is_not_blamed(self):
        for name in "py::dumps:/opt/py/lib/python3.13/json/__init__.py", "Builtin:ArrayPush", "void java.util.A.b()":
            self.record_with_map(build("jit.c"), "plain", name, 1001)
            self.assertEqual({function for function, _ in self.blame(1001)}, {"run"})

    def test_a_link_is_not_followed(self):
        self.record_with_map(build("jit.c"), "link", "planted", 1001)
        self.assertNotIn("planted", sum(self.stacks(1001), []))
        self.assertWarned("was not read")


class OwnHeaps(RuntimeCase):
    def assertHeap(self, least, step):
        finding = self.findings()["runtime_heap"]
        self.assertTrue(least < finding["bytes"] <= max(self.sums("commit", "process", "peak").values()))
        self.assertIn(step, finding["headline"])
        self.assertNotIn("no_lines", self.findings())

    def test_python(self):
        self.env.pop("PYTHONMALLOC", None)
        self.record("/usr/bin/python3", "-S", "-c", "kept = [bytes(400) for _ in range(50000)]")
        self.assertHeap(400 * 50000, "PYTHONMALLOC=malloc")

    @unittest.skipUnless(shutil.which("node"), "needs Node")
    def test_node(self):
        script = self.write("main.js", NODE)
        self.record_with_map("node", "--perf-basic-prof", "--interpreted-frames-native-stack", script)
        site = self.findings()["peak"]["sites"][0]
        self.assertEqual((site["blame"], site["blame_line"]), ("hoard", f"{script}:2"))
        self.assertGreaterEqual(site["bytes"], 300 * 100000)
        self.assertHeap(300 * 5000 * 4, "Its table names")

    @unittest.skipUnless(shutil.which("go") and platform.machine() == "x86_64", "needs Go on x86-64")
    def test_a_stripped_go_program(self):
        subprocess.run(["go", "build", "-ldflags=-s -w", self.write("main.go", GO)], cwd=self.tmp, check=True,
                       env={**os.environ, "CGO_ENABLED": "1"})
        self.record("./main")
        self.assertHeap(1000 * 100000, "runtime/pprof")

    def test_a_native_program_has_none(self):
        self.record("/bin/sh", "-c", ":")
        self.assertNotIn("runtime_heap", self.findings())
