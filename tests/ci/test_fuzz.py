"""A short, seeded pass of every fuzz target."""
import subprocess

from tests.lib.case import ROOT


def test_fuzz() -> None:
    subprocess.run([ROOT / "tests" / "fuzz" / "run", "--short"], stdin=subprocess.DEVNULL, check=True)
