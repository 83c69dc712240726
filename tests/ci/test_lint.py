"""The formatter, the linters and the type checker, over every source.  Each must exit with 0."""
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lib.case import BUILD, ROOT

# Programs that exist to be recorded are compiled by gcc alone, and only borrow the build's flags here.
BORROWED = (f"-I{ROOT}/app/include", "-Wno-macro-redefined", "-Wno-unknown-attributes", "-Wno-missing-prototypes")
GCC_ONLY = r" -fno-(reorder-blocks-and-partition|tree-loop-distribute-patterns)"


def list_files(*patterns: str) -> list[str]:
    found = (path for folder in ("app", "data", "tests") for pattern in patterns
             for path in (ROOT / folder).rglob(pattern))
    return sorted(str(path.relative_to(ROOT)) for path in found if path.is_file())


def is_shell_script(name: str) -> bool:
    with open(ROOT / name, "rb") as file:
        return name.endswith((".sh", ".bash")) or bool(re.match(rb"#!.*\b(ba)?sh\b", file.readline(80)))


def check(*command: str) -> None:
    subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, check=True)


def test_clang_format() -> None:
    check("clang-format", "--dry-run", "--Werror", *list_files("*.[ch]", "*.cpp"))


def test_shellcheck() -> None:
    check("shellcheck", "-x", ".ci/run", *filter(is_shell_script, list_files("*")))


def test_flake8() -> None:
    check(sys.executable, "-m", "flake8", *list_files("*.py"))


def test_mypy() -> None:
    typed = [name for name in list_files("*.py") if not re.match(r"tests/(ci|diff|gui|lib|fixtures)/", name)]
    check(sys.executable, "-m", "mypy", "--strict", "--allow-untyped-calls", "--follow-imports=silent", *typed)


@pytest.mark.parametrize("folder", sorted({name.rpartition("/")[0] for name in list_files("*.c")}))
def test_clang_tidy(folder: str, tmp_path: Path) -> None:
    commands = "compile_commands.json"
    (tmp_path / commands).write_text(re.sub(GCC_ONLY, "", (BUILD / commands).read_text()))
    flags = ("-Wno-error", *(BORROWED if folder.startswith(("data/example", "tests/fixtures")) else ()))
    check("clang-tidy", "-p", str(tmp_path), "--quiet", *(f"--extra-arg={flag}" for flag in flags),
          *sorted(str(path) for path in (ROOT / folder).glob("*.c")))
