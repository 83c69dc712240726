"""The total that tests/run prints, from real runs of pytest and `meson test` on made-up tests."""
import shutil
import subprocess
import sys

from tests.lib.case import ROOT, Case

GOOD = """import os, unittest
class T(unittest.TestCase):
    def test_good(self): pass
    def test_skipped(self): self.skipTest("why")
"""


class Total(Case):
    def total(self):
        done = subprocess.run([sys.executable, "-m", "tests.total", self.tmp / "reports"], cwd=ROOT, text=True,
                              capture_output=True)
        return done.returncode, *done.stdout.splitlines()[-2:]

    def stage(self, *command):
        self.write("reports/s.status", "")
        status = subprocess.run(command, cwd=self.tmp, capture_output=True).returncode
        self.write("reports/s.status", f"{status}\n")

    def pytest(self, source):
        self.write("test_it.py", source)
        self.stage(sys.executable, "-B", "-m", "pytest", "-n1", "--junitxml=reports/s.xml", "test_it.py")
        return self.total()

    def test_python(self):
        self.assertEqual(self.pytest(GOOD), (0, "1 skipped", "1 passed, 0 failed"))
        for body in ("with self.subTest(1): self.fail()", "os._exit(0)"):
            self.assertEqual(self.pytest(f"{GOOD}    def test_z(self):\n        {body}\n"),
                             (1, "1 skipped", "1 passed, 1 failed"))
        self.assertEqual(self.pytest("import nothing_of_this_name\n"), (1, "0 skipped", "0 passed, 1 failed"))

    def test_programs(self):
        scripts = {"good": "echo 1..2; echo ok 1; echo 'ok 2 # SKIP why'", "bad": "echo 1..1; echo not ok 1; exit 1",
                   "crash": "echo 1..2; echo ok 1; kill -ABRT $$", "leak": "echo 1..1; echo ok 1; exit 23",
                   "silent": "true"}
        self.write("meson.build", "project('p')\n" + "".join(
            f"test('{name}', find_program('sh'), args: ['-c', '''{script} '''], protocol: 'tap')\n"
            for name, script in scripts.items()))
        subprocess.run(["meson", "setup", "b"], cwd=self.tmp, check=True, capture_output=True)
        self.stage("meson", "test", "-C", "b")
        shutil.copy(self.tmp / "b/meson-logs/testlog.junit.xml", self.tmp / "reports/s.xml")
        shutil.copy(self.tmp / "b/meson-logs/testlog.json", self.tmp / "reports/s.json")
        self.assertEqual(self.total(), (1, "1 skipped", "3 passed, 4 failed"))

    def test_stages_without_reports(self):
        for name, status in (("build", "0"), ("build-asan", "1"), ("unended", ""), ("unreported", "0")):
            self.write(f"reports/{name}.status", status)
        self.assertEqual(self.total(), (1, "0 skipped", "0 passed, 3 failed"))

    def test_no_tests_are_no_success(self):
        self.write("reports/build.status", "0")
        self.assertEqual(self.total(), (1, "0 skipped", "0 passed, 0 failed"))
