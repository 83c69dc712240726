"""The window: opening, the Graph Explorer, tabs, comparing, rules and what is remembered."""
import contextlib
import os
import re
import sqlite3
import subprocess
import sys
import threading

from tests.gui import desktop
from tests.gui.driver import BUTTONS, FIELDS, GUI, xdotool
from tests.gui.story_case import WHOLE, StoryCase
from tests.lib.case import FIXTURES, ROOT
from tests.lib.story import HEADER, MB, story

COMMIT = "VirtualAlloc Commit LifeTimes"


class Opening(StoryCase):
    def test_dialog_then_recent_files(self):
        self.app = app = self.launch()
        app.click(app.find(BUTTONS, "Open a Trace…"))
        app.choose_file("Open Trace", self.trace)
        app.wait_equal(self.description, WHOLE)
        app.find(BUTTONS, re.compile("^Peak: .*70.00 MB"))
        app.close()

        self.app = app = self.launch()
        app.click(app.find(BUTTONS, "story.txt"))
        app.wait_equal(self.description, WHOLE)

    def test_dropping_a_trace(self):
        self.app = app = self.launch()
        app.resize(900, 600)
        source = subprocess.Popen([sys.executable, ROOT / "tests" / "gui" / "drag_source.py", self.trace],
                                  env=self.env, stderr=subprocess.DEVNULL)
        self.addCleanup(desktop.end, source)
        xid = app.wait(lambda: xdotool("search", "--onlyvisible", "--pid", source.pid).split())[0]
        xdotool("windowmove", "--sync", xid, 950, 200)
        app.drag((1030, 300), (450, 100), before_release=lambda: app.wait_for_drag(source.pid))
        app.wait_equal(self.description, WHOLE)

    def test_a_damaged_cache_is_imported_again(self):
        self.info(self.trace)
        store, = (self.tmp / "cache").rglob("*.goldbar")
        with contextlib.closing(sqlite3.connect(store)) as database, database:
            database.execute("UPDATE blobs SET data = zeroblob(length(data))")
        app = self.open("--range", "level:menu")
        app.wait_equal(lambda: app.find(BUTTONS, "Total").get_description(), "70.00 MB")

    def test_a_file_that_is_no_trace_changes_nothing(self):
        app = self.open()
        picture = self.write("<b>&.png", b"\x89PNG\r\n\x1a\n" + bytes(99))
        app.key("ctrl+o")
        app.choose_file("Open Trace", picture)
        self.assertIn("heaptrack", app.wait_for_text("<b>&.png"))
        app.wait_equal(self.total, "71.00 MB")

    def test_a_cut_trace_opens_with_a_warning(self):
        self.trace = self.write("cut.txt", story().split("0x40000000")[0])
        warnings = self.info(self.trace)["warnings"]
        app = self.open()
        app.wait_for_text(warnings[0])
        self.assertEqual(self.total(), "70.00 MB")
        app.press("Details")
        dialog = app.wait_for_dialog("Properties and Notes")
        self.assertLessEqual(set(warnings), set(app.labels(dialog)))

    def endless_trace(self):
        """A pipe that gives rows, slowly, until its reader goes."""
        path = self.tmp / "endless.txt"
        os.mkfifo(path)
        stop = threading.Event()
        writer = os.open(path, os.O_RDWR | os.O_NONBLOCK)

        def feed():
            os.write(writer, HEADER.encode())
            while not stop.wait(0.002):
                try:
                    os.write(writer, b"Mark, 1, again\n" * 200)
                except BlockingIOError:
                    pass
            os.close(writer)
        thread = threading.Thread(target=feed)
        thread.start()
        self.addCleanup(thread.join)
        self.addCleanup(stop.set)
        return path

    def test_loading_can_be_cancelled(self):
        app = self.launch(self.endless_trace())
        app.wait_for_text("Reading")
        app.press("Cancel")
        app.find(BUTTONS, "Open a Trace…")

    def test_escape_cancels_loading(self):
        app = self.launch(self.endless_trace())
        app.wait_for_text("Reading")
        app.key("Escape")
        app.find(BUTTONS, "Open a Trace…")

    def test_quitting_while_loading(self):
        app = self.launch(self.endless_trace())
        app.wait_for_text("Reading")
        app.key("ctrl+q")
        self.assertEqual(app.process.wait(120), 0)

    def busy_trace(self):
        """Each zoom starts a pivot and a graph that need a pass over a million blocks."""
        head = "v 10400 3\nX busy\n" + "".join(f"i {n:x} 0\nt {n:x} 0\na {n:x} {n:x}\n" for n in range(1, 17))
        churn = "".join(f"{sign} {kind:x}\n" for sign in "+-" for kind in range(16)) * 640
        return self.write("busy", head + "".join(f"c {ms:x}\n{churn}" for ms in range(100)) + "# ips: 16\n")

    def test_slow_answers_show_their_progress(self):
        app = self.launch(self.busy_trace(), "heap", "--group", "function", "--columns", "peak,lifetime:avg")
        app.wait(lambda: app.rows())
        app.click(app.timeline())
        app.wait(lambda: app.key(*["ctrl+plus", "ctrl+minus"] * 8) or app.find_all("progress bar", "Working"))
        app.wait(lambda: not app.find_all("progress bar"))

    def test_closing_and_quitting_during_queries(self):
        trace = self.busy_trace()
        for last_keys in (("ctrl+w", "ctrl+q"), ("ctrl+q",)):
            app = self.launch(trace, "heap", "--group", "function", "--columns", "peak,lifetime:avg")
            app.wait(lambda: app.rows())
            app.click(app.timeline())
            app.key("ctrl+plus", "ctrl+plus", "ctrl+minus", *last_keys)
            self.assertEqual(app.process.wait(120), 0)

    def test_wrong_usage_and_no_display(self):
        def run(*args):
            done = subprocess.run([GUI, *args], env={**self.env, "DISPLAY": ""}, capture_output=True,
                                  text=True, timeout=120)
            return done.returncode, done.stderr
        for args, status, words in (([self.trace, "heap", "--group", "colour"], 2, "colour"),
                                    (["--group", "stack"], 2, "one trace"), ([self.trace], 1, "no display")):
            self.assertEqual(run(*args)[0], status)
            self.assertIn(words, run(*args)[1])


class Workspace(StoryCase):
    def tabs(self):
        return self.app.tabs()

    def change(self):
        return self.app.rows()[-1][-1]

    def test_a_click_shows_a_graph_at_full_size(self):
        app = self.open()
        height = app.box(app.table()).height
        for title, size in ((COMMIT, "8.00 MB"), ("Heap Allocations", "71.00 MB")):
            app.click(app.find(BUTTONS, title))
            app.wait(lambda: size in app.rows()[-1] and app.box(app.table()).height == height)
            self.assertEqual((len(app.find_all(named="Timeline")), self.tabs()), (1, ["Heap Allocations", COMMIT]))

    def test_a_table_that_scrolls_sideways_lets_the_tab_keys_pass(self):
        app = self.open(columns="size,count,peak,at_peak,leaked,impacting_size,size:max,size:min,size:avg,start,end,"
                        "lifetime:max,lifetime:min,lifetime:avg,thread:unique,address:unique,start:min,end:max")
        app.click(app.find(BUTTONS, COMMIT))
        app.wait(lambda: "8.00 MB" in app.rows()[-1])
        app.key("ctrl+Prior")
        app.click(app.cell("game.exe (10)"))
        app.key("ctrl+Next")
        app.wait(lambda: "Commit Stack" in app.headers())

    def test_graphs_stack_on_one_time_axis(self):
        app = self.open()
        app.click(app.find(BUTTONS, "Memory Overview"), 3)
        app.choose("Add to This Tab", "a")
        app.timeline(1)
        app.drag(self.at(6.5), self.at(7.5))
        app.wait(lambda: len(self.times(1)) == 4 and self.times(0) == self.times(1))
        app.key("Return")
        app.wait_equal(self.total, "2.00 MB")

        app.drag(app.find(BUTTONS, COMMIT), app.point(app.timeline(0), down=0.05),
                 before_release=app.wait_for_drag)
        app.timeline(2)
        app.wait(lambda: len(app.rows(1)) and "8.00 MB" in app.rows(0)[-1])
        self.assertEqual({tuple(self.times(i)) for i in range(3)}, {tuple(self.times(1))})
        self.assertEqual(len({(app.box(node).x, app.box(node).width)
                              for node in app.find_all(named="Timeline")}), 1)

        app.key("ctrl+0")
        app.wait_equal(lambda: [self.description(i) for i in range(3)], [WHOLE] * 3)

    def test_tabs_and_zoom_come_back(self):
        app = self.open("--range", "level:menu")
        app.key("F2")
        self.answer("Rename Tab", "<i>Level</i>")
        app.wait_equal(self.tabs, ["<i>Level</i>"])
        app.wait_for_main_window()
        app.key("ctrl+n")
        app.wait_for_text("Add a Graph")
        app.click(app.find(BUTTONS, COMMIT))
        app.wait_equal(self.tabs, ["<i>Level</i>", COMMIT])
        app.key("ctrl+k")
        app.wait_equal(self.tabs, ["<i>Level</i>", COMMIT, COMMIT])
        app.key("ctrl+w")
        app.wait_equal(self.tabs, ["<i>Level</i>", COMMIT])
        app.close()

        self.app = app = self.launch(self.trace)
        app.wait_equal(self.tabs, ["<i>Level</i>", COMMIT])
        app.wait(lambda: "8.00 MB" in app.rows()[-1])
        app.key("ctrl+Prior")
        app.wait_equal(lambda: (self.times(), self.total()), ([2.5, 7], "70.00 MB"))

    def test_compare_with_another_trace(self):
        base = self.write("base.txt", story(leak=MB // 4, game="game.exe (77)"))
        app = self.open()
        self.menu("alt+t", "Compare with Another Trace…", "a")
        app.choose_file("Choose the Baseline", base)
        app.wait_equal(self.change, "+768.00 KB")
        app.close()

        self.app = app = self.launch(self.trace)
        app.wait_equal(self.change, "+768.00 KB")
        app.press("Stop Comparing")
        app.wait_equal(self.total, "71.00 MB")

    def test_a_comparison_warns_as_diff_does(self):
        app = self.open()
        self.menu("alt+t", "Compare with Another Trace…", "a")
        app.choose_file("Choose the Baseline", FIXTURES / "text" / "app.massif")
        app.wait_for_text("The traces count time in different units (and 1 more note)")
        app.screenshot("comparison-warning")

    def test_compare_two_ranges(self):
        app = self.open("--range", "menu:")
        app.key("ctrl+shift+n")
        app.wait_equal(self.change, "0 B")
        app.click(app.find(FIELDS, "Baseline range"))
        app.key("ctrl+a")
        app.type(":1.5")
        app.key("Return")
        app.wait_equal(self.change, "-1.00 MB")

    def test_suppressions_and_tags_load_and_a_broken_file_changes_nothing(self):
        app = self.open(group="stack_tag", columns="leaked")
        self.assertEqual(self.total(), "3.00 MB")
        self.menu("alt+t", "Load Leak Suppressions…", "u")
        app.choose_file("Load Leak Suppressions", self.write("known.supp", "leak:Scan\n"))
        app.wait_equal(self.total, "1.00 MB")
        app.wait_for_text("Suppressions: known.supp")

        tags = '<Tag Name=""><Tag Name="Loading"><Entrypoint Module="*" Method="Load"/></Tag></Tag>'
        for name, content in (("good", tags), ("bad", "<Tag>\n<Tag></Oops>")):
            self.menu("alt+t", "Load Stack Tags…", "t")
            app.choose_file("Load Stack Tags", self.write(f"{name}.stacktags", content))
        self.assertIn("2", app.wait_for_text("bad.stacktags"))
        app.cell("Loading")
        app.close()

        self.app = app = self.launch(self.trace)
        app.wait_equal(self.total, "1.00 MB")
        self.menu("alt+t", "Remove All Rules", "m")
        app.wait_equal(self.total, "3.00 MB")

    def test_a_profile_opens_its_views(self):
        app = self.open()
        self.menu("alt+t", "Apply WPA Profile…", "w")
        app.choose_file("Apply WPA Profile", FIXTURES / "profiles" / "game.wpaProfile")
        app.wait(lambda: self.tabs()[1] == COMMIT)
        app.find(BUTTONS, "Details")

    def test_theme_is_chosen_and_kept(self):
        app = self.launch()
        self.app = app
        app.wait(lambda: app.brightness() > 0.8)
        self.menu("alt+v", "Appearance", "a")
        app.choose("Dark", "d")
        app.wait(lambda: app.brightness() < 0.35)
        app.close()
        app = self.launch()
        app.wait(lambda: 0.1 < app.brightness() < 0.35)

    def test_shortcuts_window_and_about(self):
        app = self.open()
        app.key("F1")
        labels = app.labels(app.wait_for_dialog("Keyboard Shortcuts"))
        self.assertLessEqual({"Duplicate Tab", "Ctrl+K", "View Callers", "Go to the peak"}, set(labels))
        app.key("Escape")
        app.wait_for_main_window()
        self.menu("alt+h", "About Goldbar", "a")
        app.wait_for_text("A memory-trace analyzer")

    def test_fits_a_small_screen_at_double_scale(self):
        app = self.open(GDK_SCALE="2")
        self.assertEqual(self.description(), WHOLE)
        hints = subprocess.check_output(["xprop", "-id", app.xid, "WM_NORMAL_HINTS"], text=True)
        width, _, height = hints.split("minimum size: ")[1].split()[:3]
        self.assertLessEqual(int(width), 2 * 800)
        self.assertLessEqual(int(height), 2 * 600)
