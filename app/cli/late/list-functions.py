#!/usr/bin/env python3
"""Prints `LATE (function, "soname")` for each function of the shared libraries that the archives call.

    list-functions.py LIBRARY.so... ARCHIVE.a...
"""
import re
import subprocess
import sys


def find(pattern: str, *command: str) -> set[str]:
    return set(re.findall(pattern, subprocess.check_output(command, text=True), re.M))


def main() -> None:
    archives = [path for path in sys.argv[1:] if path.endswith(".a")]
    called = find(r"^(\w+) U", "nm", "--portability", "--undefined-only", *archives)
    for library in (path for path in sys.argv[1:] if path not in archives):
        [soname] = find(r"SONAME +(\S+)", "objdump", "--private-headers", library)
        for name in sorted(called & find(r"^(\w+)\S* T", "nm", "--portability", "--dynamic", library)):
            print(f'LATE ({name}, "{soname}")')


if __name__ == "__main__":
    main()
