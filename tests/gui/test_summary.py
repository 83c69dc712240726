"""From the Summary to an answer, and what the window says in plain words."""
import json
import re
import shutil

from tests.gui.driver import BUTTONS, FIELDS
from tests.gui.page_case import EXAMPLE, PageCase, size_text
from tests.lib.case import FIXTURES
from tests.lib.heap_trace import HeapTrace


class Answers(PageCase):
    def test_one_click_leads_to_the_line_of_the_peak_or_to_the_largest_holder(self):
        most, = self.table(EXAMPLE, "heap", "--group", "blame,blame_line", "--columns", "at_peak", "--limit", 1)
        size, line = size_text(most["at_peak"]), most["blame_line"].rpartition(":")[2]
        app = self.start(EXAMPLE)
        link = app.find(BUTTONS, f"{size} {most['blame']} lantern.c:{line}")
        app.screenshot("summary")
        app.click(link)
        app.wait(lambda: f"{size} at line {line}" in app.find(FIELDS, "Source").get_description())
        self.assertIn(f"Peak: {most['blame']}", app.tabs())
        self.assertIn("Live at the peak", app.labels())
        source = app.find(FIELDS, "Source")
        # Its gold shade reaches across the text.
        app.wait(lambda: app.measure(source, "maxima.r", "-scale", "1x40!", "-fx", "r-b") > 0.08)
        app.screenshot("source")

        root, = self.table(EXAMPLE, "holders", "--group", "root", "--columns", "size", "--limit", 1,
                           "--filter", "[snapshot]:=exit AND [root]:<>none")
        self.press("Summary")
        app.press(re.compile(re.escape(f"{size_text(root['size'])} {root['root']}")))
        app.wait(lambda: app.rows()[0][0] == root["root"] and size_text(root["size"]) in app.rows()[0])

    def test_a_function_opens_to_its_callers_and_library_frames_fold(self):
        frames = ("game.exe!main", "game.exe!std::sort", "game.exe!std::less", "game.exe!Take")
        trace = self.write("game.txt", HeapTrace().block(1, None, 64, *frames, "game.exe!Grow").text())
        app = self.start(trace, "heap", "--group", "function,stack", "--columns", "size")
        app.wait_equal(lambda: [line[0] for line in self.lines()],
                       ["Grow", "game.exe!Grow", "game.exe!Take", "game.exe!std::less (+1 frame)", "game.exe!main",
                        "Total"])

    def test_a_findings_table_opens_to_callers_and_then_to_the_largest_block(self):
        trace = HeapTrace()
        for time, size in enumerate((10, 900, 50), 1):
            trace.block(time, None, size, "game.exe!main", "game.exe!Grow")
        app = self.start(self.write("game.txt", trace.text()))
        app.press(re.compile("^Peak: "))
        app.click(self.cell("game.exe!main"))
        app.key("Right")
        app.wait_equal(lambda: [line[-1] for line in self.lines() if " at " in line[0]], ["900 B", "50 B", "10 B"])

    def test_the_legend_goes_by_peak_and_not_by_churn(self):
        trace = HeapTrace().block(1, None, 500, "game.exe!Keep")
        for time in range(2, 12, 2):
            trace.block(time, time + 1, 200, "game.exe!Churn")
        app = self.start(self.write("game.txt", trace.text()))
        self.assertLess(app.box(app.find(BUTTONS, "Keep")).x, app.box(app.find(BUTTONS, "Churn")).x)

    def test_every_figure_of_a_sample_is_marked(self):
        self.goldbar("record", "--sample=4KB", "-o", "sampled.goldbar", "--", "/usr/bin/python3", "-Sc",
                     "a = [bytes(9000) for _ in range(999)]")
        app = self.start("sampled.goldbar", "heap", "--group", "function", "--columns", "size")
        app.wait(lambda: self.lines()[-1][1].startswith("~"))
        app.wait(lambda: app.find(BUTTONS, "Other").get_description().startswith("~"))
        app.key("Home", "ctrl+b")
        app.wait_for_text("Inclusive ~")
        app.key("ctrl+b", "ctrl+shift+n")
        app.wait_equal(lambda: [cell[0] for cell in app.rows()[-1][2:]], ["~"] * 3)

    def test_every_finding_is_shown_and_a_dropped_graph_opens(self):
        findings = json.loads(self.goldbar("report", EXAMPLE, "--format", "json").stdout)["findings"]
        self.assertGreater(len(findings), 4)
        app = self.start(EXAMPLE)
        app.wait(lambda: {finding["headline"] for finding in findings} <= set(app.labels()))

        app.drag(app.find(BUTTONS, "Committed Memory"), app.timeline(), before_release=app.wait_for_drag)
        app.wait_equal(app.tabs, ["Summary", "Committed Memory"])

    def test_a_frame_can_be_called_not_mine(self):
        trace = self.write("game.txt", HeapTrace().block(1, None, 64, "game.exe!Load", "game.exe!Take").text())
        app = self.start(trace, "heap", "--group", "blame", "--columns", "size")
        app.click(self.cell("Take"), 3)
        app.choose("This Is Not My Code", "i")
        self.cell("Load")
        app.close()
        self.start(trace)
        self.cell("Load")

    def test_the_flame_graph_has_a_choice_of_measure(self):
        app = self.start(EXAMPLE)
        self.press("Flame Graph")
        flame = app.find(named="Flame graph")
        app.wait_equal(flame.get_description, "At Peak; All")
        app.click(app.find(BUTTONS, "At Peak"))
        app.choose("Count", "c")
        app.wait_equal(flame.get_description, "Count; All")


class Words(PageCase):
    def test_a_linux_trace_and_its_filters(self):
        app = self.start(EXAMPLE, "commit", "--preset", "Leaks by Stack", "--filter", "[size]:>=4KB AND NOT [pid]:=1")
        app.wait(lambda: {"Committed Memory", "Never freed", "Size ≥ 4KB and not Process Id is 1"} <= set(app.labels()))
        self.assertEqual([label for label in app.labels() if "VirtualAlloc" in label], [])

    def test_a_windows_trace_is_not_told_to_build_with_gcc(self):
        self.start(shutil.copy(FIXTURES / "windows" / "title.etl", self.tmp)).wait_for_text("private PDB files")

    def test_a_trace_that_states_its_length_ends_there(self):
        trace = self.write("bare.heaptrack", "v 10400 3\ni 1 0\nt 1 0\na 10 1\n+ 0\nc db1\n")
        self.start(trace, "heap").wait_for_text("Showing 0 s to 3.506 s")

    def test_events_are_not_called_lines(self):
        self.start(EXAMPLE, "events").find(BUTTONS, "Over Time")

    def test_red_grew_and_blue_shrank_in_the_table_and_the_flame_graph(self):
        trace = self.write("game.txt", HeapTrace().block(1, 2, 2000, "a!Old").block(5, 6, 3000, "a!New").text())
        app = self.start(trace, "heap", "--group", "function", "--columns", "size", "--range", ":3", "--chart", "flame")
        self.cell("Old")
        app.key("ctrl+shift+n", "ctrl+r")
        app.wait_for_dialog("Zoom to Range")
        app.key("ctrl+a")
        app.type("4:")
        app.key("Return")
        flame = app.find(named="Flame graph")
        for label, left, sign in (("+2.93 KB", 0.2, 1), ("-1.95 KB", 0.8, -1)):
            app.wait(lambda: sign * app.measure(app.cell(label), "mean.r-mean.b") > 0.03)
            app.wait(lambda: sign * app.measure(flame, "mean.r-mean.b", part=(left, 0, 0.1, 0.2)) > 0.03)

    def test_size_classes_are_bars_in_their_own_order(self):
        trace = self.write("game.txt", HeapTrace().block(1, None, 10).block(2, None, 5000).block(3, None, 5000).text())
        bars = self.start(trace, "heap", "--preset", "Sizes by Class").find(named="Bar chart")
        self.app.wait_equal(bars.get_description, "Count; 1-16 B: 1")

    def test_different_counters_are_never_averaged(self):
        app = self.start(EXAMPLE, "counters", "--group", "process", "--columns", "size:avg,count")
        rows = self.table(EXAMPLE, "counters", "--group", "process", "--columns", "counter:unique,count")
        mixed = [(row["process"], str(row["count"])) for row in rows if row["counter:unique"] > 1]
        self.assertTrue(mixed)
        app.wait(lambda: set(mixed) <= set(self.lines()))


class Upgrading(PageCase):
    def test_what_the_first_release_saved_comes_back(self):
        saved = FIXTURES / "compatibility" / "v1"
        trace = self.write("game.txt", HeapTrace().block(1, None, 64, "game.exe!main").block(2, 3, 900).text())
        self.start(trace).find(BUTTONS, re.compile("^Peak"))
        self.app.close()
        state, = (self.tmp / "cache").rglob("*.state")
        state.write_bytes((saved / "window.state").read_bytes())
        old = self.tmp / "old" / "goldbar" / "window.ini"
        old.parent.mkdir(parents=True)
        old.write_text((saved / "window.ini").read_text())

        self.app = app = self.launch(trace, XDG_STATE_HOME=str(self.tmp / "old"))
        app.wait_equal(lambda: self.lines()[-1], ("Total", "64 B", "1"))
        self.assertEqual(app.tabs(), ["SQL", "Kept"])
        self.assertEqual(list(app.headers()), ["Ended By", "Gold bar", "Size", "Count"])
        app.wait(lambda: app.brightness() < 0.35)
        app.key("ctrl+shift+w")
        app.find(BUTTONS, "first.txt")
