"""The report: each finding is true, names the right line, and agrees with the table behind it."""
import html.parser
import json
import random
import re
import shlex

from tests.lib.case import FIXTURES, Case
from tests.lib.heap_trace import MAIN, MB, NEW, HeapTrace, busy, game
from tests.lib.recording import RecordCase, build, wait_until

PLANTED = FIXTURES / "blame" / "planted.c"


class ReportCase(Case):
    def findings(self, trace, *options):
        report = json.loads(self.goldbar("report", trace, *options, "--format", "json").stdout)
        return {finding["id"]: finding for finding in reversed(report["findings"])}

    def total(self, command):
        """Of the first data column that the command prints."""
        words = shlex.split(command)[1:]
        column = words[words.index("--columns") + 1].split(",")[0]
        return sum(row[column] or 0 for row in json.loads(self.goldbar(*words, "--format", "json").stdout))


def shaped(chance, shape):
    """Ten seconds in which game.exe!site has that shape, beside a little steady work."""
    trace, size = HeapTrace(), chance.randint(2000, 50000)
    n, closing = chance.randint(300, 600), chance.choice([None, 10])
    teeth, load = chance.choice([2, 3, 4, 7, 12, 24, 47, 48, 49]), chance.uniform(1, 8.3)
    for i in range(n):
        time = 10 * i / n
        end = closing and closing + i / n
        start, end = {
            "steady": (time, time + chance.uniform(0.2, 1)),
            "sawtooth": (time, (i * teeth // n + 1) * 10 / teeth),
            "plateau": (load * i / n, end),
            "growing": (time, end),
            "growing under a sawtooth": (time, end if i % 2 else (i * 20 // n + 1) / 2),
        }[shape]
        trace.block(start, end, chance.randint(size // 2, size), MAIN, "game.exe!site", NEW)
        trace.block(time, time + 0.001, 64, MAIN, NEW)
    return trace


def doubling(chance, filled, factor=2):
    """Ten seconds, in the first so many of which an array is filled at a steady rate."""
    trace, size, total = HeapTrace(), 64, chance.uniform(1.1, 1.8) * MB
    start = 0
    while size < total:
        trace.block(start, filled * size / total + 0.02, size, MAIN, "game.exe!site", NEW)
        start, size = filled * size / total, int(size * factor)
    trace.block(start, 10.1, size, MAIN, "game.exe!site", NEW)
    return trace


class Growth(ReportCase):
    def growths(self, shape):
        return [self.findings(self.write(f"{seed}.txt", shaped(random.Random(seed), shape).text())).get("growth")
                for seed in range(12)]

    def test_steady(self):
        self.assertEqual(self.growths("steady"), [None] * 12)

    def test_sawtooth(self):
        self.assertEqual(self.growths("sawtooth"), [None] * 12)

    def test_load_then_plateau(self):
        self.assertEqual(self.growths("plateau"), [None] * 12)

    def test_an_array_that_doubles(self):
        for seed in range(8):
            for filled, sites in (10, ["site"]), (4.8, []):
                text = doubling(random.Random(seed), filled, 2 - seed % 2 / 2).text()
                trace = self.write(f"{seed}-{filled}.txt", text)
                self.assertEqual([site["blame"] for site in self.findings(trace).get("growth", {}).get("sites", [])],
                                 sites, (seed, filled))

    def test_growth_is_found_and_its_table_agrees(self):
        for shape in "growing", "growing under a sawtooth":
            for growth in self.growths(shape):
                self.assertEqual([site["blame"] for site in growth["sites"]], ["site"])
                self.assertEqual(self.total(growth["sites"][0]["command"]), growth["bytes"])


class Traces(ReportCase):
    def test_figures_are_those_of_the_blocks(self):
        trace, blocks = busy(5, 500)
        path = self.write("busy.txt", trace.text())
        findings = self.findings(path)
        self.assertEqual(findings["never_freed"]["bytes"], sum(size for _, size, leaked in blocks if leaked))
        self.assertNotIn("lost", findings)
        self.assertIn("no_lines", findings)
        for name in "peak", "never_freed":
            self.assertEqual(self.total(findings[name]["command"]), findings[name]["bytes"])
            for site in findings[name]["sites"]:
                self.assertEqual(self.total(site["command"]), site["bytes"])

    def test_change(self):
        old, new = self.write("old.txt", game().text()), self.write("new.txt", game(leak=MB).text())
        change = self.findings(new, "--baseline", old)["peak_change"]
        self.assertEqual([(site["blame"], site["bytes"]) for site in change["sites"]], [("sound", MB - 4096)])
        self.assertEqual(self.total(change["command"]), MB - 4096)
        self.assertIn("no_change", self.findings(old, "--baseline", old))

    def test_gaps_come_first(self):
        cut = self.write("cut.txt", game().text()[:-6].replace("Mark, 9000000,", "HeapAlloc, 9000000, game"))
        self.assertRegex(self.goldbar("report", cut).stdout, r"^Not seen .*\n(  \S.*\n)+Peak ")

    def test_a_traces_text_stays_text(self):
        name = 'x<script>alert(1)</script>&amp;\x1b[31m\' onclick=\'a'
        path = self.write("<b>.txt", HeapTrace().block(1, None, MB, f"a.exe!{name}").mark(2, "end").text())
        self.assertNotIn("\x1b", self.goldbar("report", path).stdout)
        tags, attributes = set(), {}

        class Parser(html.parser.HTMLParser):
            def handle_starttag(self, tag, pairs):
                tags.add(tag)
                for key, value in pairs:
                    attributes.setdefault(key, []).append(value)

        Parser().feed(self.goldbar("report", path, "--format", "html").stdout)
        self.assertFalse(tags & {"script", "link", "img"})
        self.assertLessEqual({"svg", "path"}, tags)
        self.assertFalse(attributes.keys() & {"onclick", "src", "href"})
        self.assertIn("1.00 MB  a.exe!" + name.replace("\x1b", "\\x1b"), attributes["title"])

    def test_an_unknown_format_is_refused(self):
        self.assertIn("text, json or html", self.goldbar("report", "none.txt", "--format", "pdf", status=2).stderr)


class Recordings(ReportCase, RecordCase):
    def test_record_names_each_planted_line(self):
        said = self.goldbar("record", "-o", self.trace, "--", build(PLANTED)).stderr
        self.assertLessEqual(len(said.splitlines()), 40)
        findings = self.findings(self.trace)
        for number, line in enumerate(PLANTED.read_text().splitlines(), 1):
            for name in re.findall(r"\w+", line.partition("; /*")[2]):
                # Growth is judged by the clock, which a busy machine upsets: Growth has it.
                if name != "growth":
                    self.assertEqual(findings[name]["sites"][0]["blame_line"], f"{PLANTED}:{number}", name)
                    self.assertRegex(said, rf"\n{findings[name]['title']} .*\n.* planted\.c:{number} ")
        self.assertEqual((findings["lost"]["bytes"], findings["lost"]["sites"][0]["count"]), (200 * 1000, 200))
        self.assertEqual(findings["never_freed"]["bytes"], 200 * 20000)
        for name in "lost", "never_freed":
            self.assertEqual(self.total(findings[name]["command"]), findings[name]["bytes"])

    def test_the_global_that_holds_most_is_named(self):
        self.record(build(PLANTED), options=["--holders"])
        root, = self.findings(self.trace)["held"]["sites"]
        self.assertEqual((root["name"], root["blame"], root["bytes"]), ("planted!cache", "remember", 200 * 20000))
        self.assertEqual(self.total(root["command"]), root["bytes"])

    def test_a_global_that_destructors_empty_is_named_from_an_earlier_scan(self):
        source = self.write("cache.cpp", """#include <cstdio>
            #include <vector>
            std::vector<char> cache (5000000);
            int main () { std::puts ("ready"); std::fflush (stdout); std::getchar (); }""")
        process = self.start(build(source), options=["--holders=0.05"])
        self.meet(process)
        wait_until(lambda: "5000000" in self.goldbar("table", self.trace, "holders", "--columns", "size",
                                                     "--format", "csv", status=None).stdout)
        process.communicate(b"\n")
        root = self.findings(self.trace)["held"]["sites"][0]
        self.assertEqual((root["name"], root["bytes"]), ("cache!cache", 5000000))

    def test_without_a_scan_nothing_is_said_of_lost_blocks(self):
        self.record(build(PLANTED), options=["--no-scan"])
        findings = self.findings(self.trace)
        self.assertNotIn("lost", findings)
        self.assertEqual(findings["never_freed"]["bytes"], 200 * 21000)

    def test_realloc_copies_are_those_that_the_program_saw(self):
        count, size = map(int, self.record(build(FIXTURES / "blame" / "moving.c")).stdout.split())
        copied = self.findings(self.trace)["copied"]
        self.assertEqual((copied["count"], copied["bytes"], self.total(copied["command"])), (count, size, size))

    def test_a_program_that_loads_and_then_sleeps_does_not_grow(self):
        self.record("/usr/bin/perl", "-e", "push @kept, 'x' x 1000 for 1 .. 5000; select undef, undef, undef, 1")
        self.assertNotIn("growth", self.findings(self.trace))

    def test_the_scan_at_exit_is_no_part_of_the_run(self):
        self.record(build(PLANTED), options=["--holders"])
        start, end = map(float, self.info(self.trace)["properties"]["last_scan"].split(":"))
        last = self.rows("heap", "start", "--sort", "-start", "--limit", "1")[0]["start"]
        self.assertLessEqual(last, start)
        self.assertLessEqual(end, self.rows("holders", "time")[0]["time"])
        self.assertLess(start, end)

    def test_small_survivors_pin_pages(self):
        self.record(build(FIXTURES / "blame" / "pinning.c"), options=["--resident"])
        site = self.findings(self.trace)["resident"]["sites"][0]
        self.assertEqual((site["blame"], site["count"]), ("survivor", 5000))
        self.assertAlmostEqual(site["bytes"], 20000 * 1016, delta=MB)
        self.assertEqual(self.total(site["command"]), site["bytes"])

    def test_what_a_forked_worker_inherits_is_not_called_free_heap(self):
        script = "push @a, 1 x 1000 for 1 .. 20000; if (fork) { wait } else { tr/1/2/ for @a; @own = 1 .. 9999 }"
        self.record("/usr/bin/perl", "-e", script, options=["--resident"])
        self.assertEqual(len(self.sums("resident", "snapshot", "size")), 2)
        self.assertNotIn("resident", self.findings(self.trace))

    def test_a_heap_that_fills_its_pages_needs_no_explaining(self):
        self.record(build(PLANTED), options=["--resident"])
        self.assertNotIn("resident", self.findings(self.trace))
