"""Adds up the reports of tests/run's stages, and prints the total.

A stage NAME leaves NAME.status in the folder of reports, empty until it has ended.  Its runner adds JUnit's NAME.xml,
and `meson test` also NAME.json, which alone tells of a program that crashed after some of its tests had passed.
"""
import json
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def get_outcome(case: ElementTree.Element) -> str:
    kinds = {child.tag for child in case}
    return "failed" if kinds & {"failure", "error"} else "skipped" if "skipped" in kinds else "passed"


def count_programs(log: Path, cases: list[ElementTree.Element]) -> Counter[str]:
    """Meson's verdict on a program can be worse than those on its tests, and one that ran none has failed."""
    outcomes: Counter[str] = Counter()
    for program in map(json.loads, log.read_text().splitlines()):
        name = program["name"].split()[-1]
        own = Counter(get_outcome(case) for case in cases if case.get("classname", "").endswith("." + name))
        if not own["failed"] and (not own or program["result"] not in ("OK", "SKIP")):
            own["failed"] = 1
        outcomes += own
    return outcomes


def count_stage(status: Path) -> Counter[str]:
    report, log = status.with_suffix(".xml"), status.with_suffix(".json")
    outcomes: Counter[str] = Counter()
    try:
        if not status.stem.startswith("build"):
            cases = list(ElementTree.parse(report).iter("testcase"))
            outcomes = count_programs(log, cases) if log.exists() else Counter(map(get_outcome, cases))
    except (OSError, ValueError, ElementTree.ParseError) as error:
        print(f"{status.stem} left no usable report: {error}")
        outcomes["failed"] = 1
    if status.read_text().strip() != "0":
        outcomes["failed"] = max(outcomes["failed"], 1)
    return outcomes


def main(folder: Path) -> int:
    total: Counter[str] = Counter()
    for status in sorted(folder.glob("*.status")):
        outcomes = count_stage(status)
        if outcomes["failed"]:
            print(f"FAIL {status.stem}: {outcomes['failed']}")
        total += outcomes
    print(f"{total['skipped']} skipped")
    print(f"{total['passed']} passed, {total['failed']} failed")
    return int(total["failed"] > 0 or total["passed"] == 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
