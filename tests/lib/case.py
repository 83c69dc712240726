"""The base of every test that runs the built programs.

Run one module from the top folder: /usr/bin/python3 -m pytest tests/diff/test_xperf.py
GOLDBAR_BUILD names the build folder, if it is not build/.
"""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GOLDBAR_BUILD", ROOT / "build")).resolve()
GOLDBAR = BUILD / "app" / "goldbar"
FIXTURES = ROOT / "tests" / "fixtures"
SHARED = ROOT.parent / "shared"

needs_shared = unittest.skipUnless((SHARED / "corpus").is_dir(), "the reference folder ../shared is absent")


def expected_figures(name):
    """The corpus's stated figures for one of its files, such as "etl/smallEtlFile.etl"."""
    rows = (line.split("\t") for line in (SHARED / "corpus" / "expected.tsv").read_text().splitlines())
    return {row[1]: row[2] for row in rows if row[0] == name}


class Case(unittest.TestCase):
    """Each test has a scratch folder, self.tmp, which also holds Goldbar's cache and settings."""

    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="goldbar-test-")
        self.addCleanup(scratch.cleanup)
        self.tmp = Path(scratch.name)
        unwanted = ("DISPLAY", "WAYLAND_DISPLAY", "DEBUGINFOD_URLS", "_NT_SYMBOL_PATH", "LANGUAGE")
        self.env = {name: value for name, value in os.environ.items() if name not in unwanted}
        self.env["LC_ALL"] = "C.UTF-8"
        for kind in ("CACHE", "CONFIG", "DATA", "STATE"):
            self.env[f"XDG_{kind}_HOME"] = str(self.tmp / kind.lower())

    def goldbar(self, *args, status=0, timeout=300, **options):
        """Runs goldbar and checks its exit status, unless that is None."""
        options = {"env": self.env, "cwd": self.tmp, "stdin": subprocess.DEVNULL, **options}
        done = subprocess.run([GOLDBAR, *map(str, args)], capture_output=True, text=True,
                              timeout=timeout, **options)
        if status is not None:
            self.assertEqual(done.returncode, status, f"{done.args}\n{done.stderr}")
        return done

    def table(self, trace, table, *options):
        return json.loads(self.goldbar("table", trace, table, *options, "--format", "json").stdout)

    def info(self, trace, *options):
        return json.loads(self.goldbar("info", trace, *options, "--format", "json").stdout)

    def write(self, name, content):
        path = self.tmp / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path
