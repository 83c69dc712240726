"""The pane around the table: callers, filters, undo, presets, find, leaks, details and exports."""
import json
import re
import signal
import subprocess

from tests.gui.driver import BUTTONS, xdotool
from tests.gui.page_case import EXAMPLE
from tests.gui.pane_case import PaneCase
from tests.lib.case import FIXTURES, GOLDBAR
from tests.lib.heap_trace import FRAME, LOAD, MAIN, NEW, SOUND, TEXTURE, HeapTrace, game

ALL = ("3,150,888", "5")


class Stacks(PaneCase):
    def test_callers_callees_and_the_way_back(self):
        app = self.open()
        self.context(app.cell(NEW), "View Callers By Function", "r")
        app.wait_for_text(f"Callers of {NEW}")
        app.wait_equal(lambda: self.body()[:2], [(NEW, *ALL), (TEXTURE, "3,145,728", "2")])

        self.context(app.cell(SOUND), "View Callees By Module", "u")
        app.wait_equal(self.body, [("audio.dll", "4,096", "1"), ("crt.dll", "4,096", "1")])

        app.click(app.find(("push button", "button"), "Back to All Stacks"))
        app.wait_equal(lambda: self.body()[0], (MAIN, *ALL))

    def test_find_opens_closed_rows(self):
        app = self.open()
        self.context(app.cell(MAIN), "Collapse All", "l")
        app.wait_equal(self.first_cells, [MAIN])
        app.key("ctrl+f")
        self.field("Find")
        app.type("SOUND")
        app.wait_equal(self.selected, [SOUND])
        app.type("x")
        app.wait_for_text("Not found")

        def selected_size():
            return next(size for row, (_, size, _) in zip(app.row_nodes(), self.body())
                        if app.has_state(row, "SELECTED"))
        app.key("ctrl+a")
        app.type("malloc")
        app.wait_equal(self.selected, [NEW])
        app.wait(lambda: any(re.fullmatch("[1-4] of 4", label) for label in app.labels()))
        first = selected_size()
        app.key("F3")
        app.wait(lambda: selected_size() != first and self.selected() == [NEW])
        app.key("shift+F3")
        app.wait_equal(selected_size, first)

    def test_flame_box_reveals_its_row_and_has_the_menu(self):
        app = self.open("--chart", "flame")
        self.context(app.cell(MAIN), "Collapse All", "l")
        app.wait_equal(self.first_cells, [MAIN])
        flame = app.find(named="Flame graph")
        box = app.box(flame)
        third_level = (box.x + box.width // 3, box.y + 45)
        app.click(third_level)
        app.wait_equal(self.selected, [LOAD])
        self.context((third_level[0], third_level[1] + 17), "View Callees By Function", "e")
        app.wait_equal(lambda: self.body()[0], (TEXTURE, "3,145,728", "2"))


class Filters(PaneCase):
    def test_filter_to_and_out_with_undo_and_redo(self):
        app = self.open()
        self.context(app.cell(LOAD), "Filter To Selection", "t")
        app.wait_equal(self.total, ("3,149,824", "3"))
        app.wait_for_text(f"Only {LOAD}")
        self.context(app.cell(TEXTURE), "Filter Out Selection", "o")
        app.wait_equal(self.total, ("4,096", "1"))

        app.key("ctrl+z")
        app.wait_equal(self.total, ("3,149,824", "3"))
        app.key("ctrl+shift+z")
        app.wait_equal(self.total, ("4,096", "1"))
        app.press("Remove Filter")
        app.wait_equal(self.total, ("5,160", "3"))

    def test_filter_bar_points_at_a_mistake(self):
        app = self.open()
        self.prompt("Filter", "[size]:<5000 AND [colour]:=red", "ctrl+shift+f")
        app.wait_for_text("colour")
        self.assertIn(app.atspi.Text.get_caret_offset(self.field("Filter")), (17, 18))
        self.assertEqual(self.total(), ALL)

        app.key("ctrl+a")
        app.type("[size]:<5000")
        app.key("Return")
        app.wait_equal(self.total, ("5,160", "3"))
        self.prompt("Filter", "nowhere", "ctrl+shift+f")
        app.wait_for_text("Nothing matches the filters")

    def test_table_follows_the_zoom(self):
        app = self.open(group="type")
        self.assertEqual(sorted(self.body()), [("AIFI", "3,145,792", "3"), ("AIFO", "5,096", "2")])
        app.key("ctrl+shift+g")
        app.wait(lambda: not app.find_all("tree table"))
        graph = app.timeline()
        app.drag(app.point(graph, 0.3), app.point(graph, 0.5))
        self.context(app.point(graph, 0.4), "Summary Table", "t")
        app.wait(lambda: "AOFO" in self.first_cells() and "AIFI" not in self.first_cells())
        app.key("ctrl+z")
        app.wait_equal(self.total, ALL)

    def test_survivors_and_live_blocks(self):
        app = self.open()
        self.fill_leak_form("menu", "level", "7")
        app.wait_equal(self.total, ("1,052,672", "2"))
        app.wait_for_text("Allocated from “menu” to “level”, alive at 7 s")

        app.key("ctrl+shift+l")
        self.tab_to(self.field("Live at"))
        app.type("nowhen")
        app.key("Return")
        app.wait_for_text("nowhen")
        app.key("ctrl+a")
        app.type("2.5")
        app.key("Return")
        app.wait_equal(self.total, ("2,098,152", "2"))

    def test_peak_of_a_view_that_has_gone_is_dropped(self):
        trace = HeapTrace().block(1, None, 100, MAIN).block(2, 3, 5000, MAIN)
        for _ in range(20000):
            trace.block(4, 4, 1, MAIN)
        app = self.open(trace=trace)
        self.prompt("Filter", "[size]:<5000", "ctrl+shift+f")
        app.wait_equal(self.total, ("20,100", "20,001"))
        app.key("ctrl+shift+l")
        self.tab_to(app.find(BUTTONS, "Live at the Peak"))

        # The window finds the question and Undo waiting together.
        app.process.send_signal(signal.SIGSTOP)
        try:
            app.key("space", "ctrl+z")
        finally:
            app.process.send_signal(signal.SIGCONT)

        # An answer that is quick enough comes first, and is then what Undo takes back.
        app.key("ctrl+shift+c")
        self.wait_for_clipboard("goldbar table")
        self.assertNotIn("Live at the peak", app.labels())
        app.wait(lambda: self.total() in (("25,100", "20,002"), ("20,100", "20,001")))

    def test_live_at_a_peak_that_shares_its_time(self):
        trace = HeapTrace().block(1, None, 100, MAIN).block(2, 2, 5000, MAIN).block(3, None, 20, MAIN)
        app = self.open(trace=trace)
        app.key("ctrl+shift+l")
        app.press("Live at the Peak")
        app.wait_equal(self.total, ("5,100", "2"))

        # The copy of a tab knows which filter the next answer replaces.
        app.key("ctrl+k")
        app.wait(lambda: len(app.tabs()) == 2)
        app.click(app.cell(MAIN))
        app.key("ctrl+shift+l")
        app.press("Show Live Blocks")
        app.wait_for_text("Live at the end")
        app.wait_equal(self.total, ("120", "2"))

    def test_comparison_drops_the_leak_filter(self):
        base = self.write("base.txt", HeapTrace().block(1, 2, 888, MAIN, NEW).text())
        app = self.open()
        self.fill_leak_form("menu", "level", "7")
        app.wait_equal(self.total, ("1,052,672", "2"))
        app.key("alt+t")
        app.choose("Compare with Another Trace…", "a")
        app.choose_file("Choose the Baseline", base)
        app.wait_equal(self.total, ("888", "3,150,888", "+3,150,000", "+4"))
        self.assertEqual(list(app.headers())[2:], ["Before", "After", "Size Change (B)", "Count Change"])
        app.wait(lambda: "the baseline is dashed" in app.timeline().get_description())

        app.click(app.find(BUTTONS, "More"))
        items = app.wait(app.menu_items)
        self.assertTrue("Export CSV…" in items or not any(items), items)
        self.assertNotIn("Export pprof…", items)

    def test_comparison_of_ranges_names_the_baseline_and_signs_its_cells(self):
        app = self.open()
        app.key("ctrl+shift+n")
        app.wait_for_text("Compared with game.txt from 0 s to the end")
        app.wait_equal(self.total, (ALL[0], ALL[0], "0", "0"))
        app.click(self.field("Baseline range"))
        app.type(":1.5")
        app.key("Return")
        app.wait_for_text("Compared with game.txt from 0 s to “menu”")
        app.wait(lambda: all(cell.startswith("+") for cell in self.total()[2:]))
        app.screenshot("comparison-of-ranges")

    def test_a_baseline_between_marks_goes_by_their_names(self):
        self.app = app = self.launch(EXAMPLE, "heap", "--range", "caves:citadel")
        self.assertRegex(app.wait_for_text("Showing"), r"^Showing \d\.\d{1,6} s to \d\.\d{1,6} s$")
        app.key("ctrl+shift+n")
        app.wait_for_text("from “caves” to “citadel”")
        self.assertEqual(self.text_of("Baseline range"), "caves:citadel")

    def fill_leak_form(self, *words):
        self.app.key("ctrl+shift+l")
        for name, word in zip(("Allocated from", "Allocated until", "Still alive at"), words):
            self.tab_to(self.field(name))
            self.app.type(word)
        self.app.key("Return")


class Sharing(PaneCase):
    def test_presets_are_saved_used_by_the_command_and_deleted(self):
        app = self.open("--filter", "[size]:<5000", group="ended_by")
        app.key("ctrl+p")
        app.choose("Save as Preset…", "s")
        self.field("Preset name")
        app.type("Small_ones")
        app.key("Return")

        def status():
            return self.goldbar("table", self.trace, "heap", "--preset", "Small_ones", status=None).returncode
        app.wait_equal(status, 0)
        self.assertEqual(self.table(self.trace, "heap", "--preset", "Small_ones"),
                         [{"ended_by": "never", "size": 5096, "count": 2},
                          {"ended_by": "free", "size": 64, "count": 1}])

        app.key("ctrl+p")
        app.choose("Delete This Preset", "d")
        app.wait_equal(status, 2)

        app.key("ctrl+p")
        app.wait(app.menu_items)
        app.key("Return")
        app.wait_equal(lambda: list(app.headers())[:3], ["Process", "Stack", "Gold bar"])

    def run_copied_command(self):
        self.app.key("ctrl+shift+c")
        command = self.wait_for_clipboard("goldbar table")
        printed = subprocess.run(["sh", "-c", command + " --format json"], capture_output=True, check=True,
                                 env={**self.env, "PATH": f"{GOLDBAR.parent}:{self.env['PATH']}"})
        return json.loads(printed.stdout)

    def test_copied_command_prints_the_same_rows(self):
        app = self.open()
        self.context(app.cell(FRAME), "Filter To Selection", "t")
        app.wait_equal(self.total, ("64", "1"))
        self.assertEqual(self.run_copied_command(), [{"stack": [MAIN, FRAME, NEW], "size": 64, "count": 1}])

    def test_copied_command_keeps_the_tags_of_a_profile(self):
        view = (FIXTURES / "profiles" / "game.txt", "commit", "--profile", FIXTURES / "profiles" / "game.wpaProfile")
        self.app = self.launch(*view)
        self.app.wait(self.total)
        self.assertEqual(self.run_copied_command(), self.table(*view))

    def test_export_writes_what_is_shown(self):
        app = self.open(group="ended_by")
        app.click(app.find(("push button", "button", "toggle button"), "More"))
        app.choose("Export CSV…", "c")
        app.wait_equal(lambda: xdotool("getactivewindow", "getwindowname").strip(), "Export")
        app.key("ctrl+a")
        app.type(str(self.tmp / "out.csv"))
        app.key("Return")
        app.wait((self.tmp / "out.csv").exists, "the file")
        self.assertEqual((self.tmp / "out.csv").read_text().split(),
                         ["ended_by,size,count", "free,3145792,3", "never,5096,2"])


class Exporting(PaneCase):
    def export(self, label, mnemonic, title, path, replace=False):
        self.app.click(self.app.find(BUTTONS, "More"))
        self.app.choose(label, mnemonic)
        self.app.wait_equal(lambda: xdotool("getactivewindow", "getwindowname").strip(), title)
        self.app.key("ctrl+a")
        self.app.type(str(path))
        self.app.key("Return")
        if replace:
            self.app.wait(lambda: self.app.find_all(BUTTONS, "Replace"), "the question")
            self.app.key("alt+r")

    def export_image(self, path, replace=False):
        self.export("Export Image…", "i", "Export as PNG, SVG or PDF", path, replace)

    def digest(self, name):
        """Of the pixels below the title, in which the command names the file."""
        return subprocess.check_output(["convert", self.tmp / name, "-chop", "0x33", "-format", "%w %h %#",
                                        "info:"])

    def test_image_is_the_one_that_the_command_draws(self):
        for chart in ("stacked", "flame"):
            options = ("--chart", chart, "--range", "1.5:", "--budget", "2MB")
            app = self.open(*options)
            self.export_image(self.tmp / f"{chart}.png")
            app.wait((self.tmp / f"{chart}.png").exists, "the image")
            self.goldbar("graph", self.trace, "heap", "--group", "stack", "--columns", "size,count",
                         *options, "-o", self.tmp / "command.png")
            self.assertEqual(self.digest(f"{chart}.png"), self.digest("command.png"), chart)
            app.close()

    def test_image_does_not_replace_the_trace(self):
        trace = self.write("trace.svg", game().text())
        self.app = self.launch(trace, "heap")
        self.app.wait(self.total)
        self.export_image(trace, replace=True)
        self.app.wait_for_text("Nothing was exported")
        self.assertEqual(trace.read_text(), game().text())

    def test_rows_do_not_replace_the_suppressions(self):
        rules = self.write("known.supp", "leak:Sound\n")
        app = self.open("--suppressions", rules)
        self.export("Export CSV…", "c", "Export", rules, replace=True)
        app.wait_for_text("Nothing was exported")
        self.assertEqual(rules.read_text(), "leak:Sound\n")


class Reopening(PaneCase):
    def test_reload_of_a_changed_file_keeps_the_view_and_the_rules(self):
        app = self.open("--symbols", self.tmp, "--suppressions", self.write("known.supp", "leak:Sound\n"))
        self.write("game.txt", HeapTrace().block(1, 2, 888, MAIN, NEW).text())
        app.key("F5")
        app.wait_equal(self.total, ("888", "1"))
        app.key("ctrl+shift+c")
        self.assertRegex(self.wait_for_clipboard("goldbar table"), "--suppressions .*known.supp --symbols")

    def test_open_rows_and_named_filters_come_back(self):
        app = self.open()
        self.context(app.cell(TEXTURE), "Filter Out Selection", "o")
        app.wait_equal(self.total, ("5,160", "3"))
        self.context(app.cell(MAIN), "Expand All", "a")
        opened = [MAIN, LOAD, SOUND, NEW, NEW, FRAME, NEW]
        app.wait_equal(self.first_cells, opened)
        app.close()

        self.app = self.launch(self.trace)
        self.app.wait_equal(self.first_cells, opened)
        self.app.wait_for_text(f"Without {TEXTURE}")


class Details(PaneCase):
    def test_block_shows_its_stack_and_history(self):
        app = self.open("--sort=-size", group="")
        app.click(app.cell("2,097,152"), times=2)
        app.wait(lambda: "History of This Address" in self.text_of("Details"))
        self.assertIn("\n".join(("Allocation Stack", NEW, TEXTURE, LOAD, MAIN)), self.text_of("Details"))
        self.assertIn("2.00 MB from 2 s to 6 s", self.text_of("Details"))
        app.key("Down")
        app.wait(lambda: "1.00 MB from 4 s to 8 s" in self.text_of("Details"))

    def test_function_shows_its_source_lines(self):
        source = self.write("pool.c", "void\nfill (void)\n{\n  small = take (16);\n  large = take (<4096>);\n}\n")
        names = ["game", "fill", str(source)]
        trace = self.write("game.heaptrack", "\n".join([
            "v 10400 3", *(f"s {len(name):x} {name}" for name in names),
            "i 1000 1 2 3 4", "i 1010 1 2 3 5", "t 1 0", "t 2 0", "a 10 1", "a 1000 2",
            "+ 0", "+ 0", "+ 1", "c a", ""]))
        self.app = app = self.launch(trace, "heap", "--group", "stack", "--columns", "size")
        self.select("game!fill")
        app.key("ctrl+d")
        app.wait_equal(lambda: self.text_of("Source"), source.read_text())
        self.assertEqual(self.field("Source").get_description(), "32 B at line 4; 4.00 KB at line 5")

    def test_at_peak_by_line_and_by_caller_is_the_tables_peak(self):
        """load is at its own highest on line 1, long before the table is."""
        names = ["game", "load", "play", str(self.write("game.c", "a\nb\nc\n"))]
        trace = self.write("game.heaptrack", "\n".join([
            "v 10400 3", *(f"s {len(name):x} {name}" for name in names),
            "i 1000 1 2 4 1", "i 1010 1 2 4 2", "i 1020 1 3 4 3", "t 3 0", "t 1 1", "t 2 1",
            "a 32 2", "a a 3", "a 64 1", "+ 0", "- 0", "+ 1", "+ 2", "c a", ""]))
        self.app = app = self.launch(trace, "heap", "--group", "function", "--columns", "at_peak")
        self.select("load")
        app.key("ctrl+d", "ctrl+b")
        app.wait_equal(lambda: self.field("Source").get_description(), "10 B at line 2")
        app.wait_for_text("Inclusive 10 B · Self 10 B")
        app.wait_equal(lambda: [tuple(filter(None, row)) for row in app.rows(0)],
                       [("game!load", "10 B"), ("game!play", "10 B"), ("Total", "10 B")])

    def test_a_nameless_function_has_its_module_in_the_legend(self):
        trace = self.write("bare.heaptrack", "v 10400 3\ns 9 libgfx.so\ni a0 1\ni b0 1\nt 1 0\nt 2 0\n"
                           "a 10 1\na 20 2\n+ 0\n+ 1\nc a\n")
        self.launch(trace, "heap", "--group", "function", "--columns", "size").find(BUTTONS, "libgfx.so!0xb0")

    def test_a_nameless_heaptrack_frame_has_its_module_and_address(self):
        trace = self.write("bare.heaptrack", "v 10400 3\ns 9 libgfx.so\ni 7f25e59da50d 1\nt 1 0\na 10 1\n+ 0\nc a\n")
        self.app = self.launch(trace, "heap", "--group", "function", "--columns", "size")
        self.app.cell("libgfx.so!0x7f25e59da50d")
        self.assertEqual(self.table(trace, "heap", "--group", "stack", "--columns", "size"),
                         [{"stack": ["libgfx.so!0x7f25e59da50d"], "size": 16}])
