"""Small windows, long names and deep trees."""
from tests.gui.driver import BUTTONS, FIELDS, TABLES, xdotool
from tests.gui.page_case import EXAMPLE
from tests.gui.pane_case import PaneCase
from tests.lib.heap_trace import LOAD, MAIN, HeapTrace


class Width(PaneCase):
    def overhang(self):
        """How far the columns reach beyond the table."""
        table, last = self.app.box(self.app.table()), self.app.box(list(self.app.headers().values())[-1])
        return max(last.x + last.width - table.x - table.width, 0)

    def test_names_and_numbers_stay_beside_the_details(self):
        self.app = app = self.launch(EXAMPLE, "heap")
        app.resize(1366, 768)
        app.click(app.cell("lantern!main"))
        app.key("ctrl+d")
        app.find(FIELDS, "Source")
        sidebar = app.box(app.find(BUTTONS, "Summary")).width
        for width in (1366, 800):
            app.resize(width, 768)
            app.wait(lambda: self.overhang() == 0 and app.box(app.headers()["Stack"]).width >= 130)
        app.wait(lambda: not app.find_all(BUTTONS, "SQL"))
        app.screenshot("narrow")
        app.resize(1366, 768)
        app.wait_equal(lambda: app.box(app.find(BUTTONS, "Summary")).width, sidebar)

    def test_a_number_is_whole_or_absent(self):
        """Two numbers that begin differently must look alike in a column too narrow for either."""
        trace = HeapTrace().block(1, None, 88888888, MAIN).block(2, None, 11111111, LOAD)
        app = self.open(trace=trace)
        app.key("ctrl+h", "Right", "Right", *["shift+Left"] * 2, "ctrl+t")

        def ink(label):
            return app.measure(app.cell(label), "(1-mean)*w*h", "-colorspace", "gray", "-threshold", "65%",
                               part=(0.05, 0.2, 0.9, 0.6))
        app.wait(lambda: 0 < ink("88,888,888") < 20 and 0 < ink("11,111,111") < 20)

    def test_long_names_leave_the_graph_in_sight(self):
        """The graph is all colour, so what is white is the card under the pointer."""
        trace = HeapTrace().mark(9, "quit")
        for i in range(8):
            trace.block(0, None, 4096, f"game.exe!engine::{'Assets::' * 20}Load{i}(int, char const*)")
        app = self.open("--chart", "stacked", trace=trace, group="function")
        app.find(BUTTONS, f"engine::{'Assets::' * 20}Load0")
        app.move(app.point(app.timeline(), 0.3, 0.3))
        app.wait(lambda: 0.05 < app.measure(app.timeline(), "mean", "-colorspace", "gray", "-threshold", "96%",
                                            part=(0.1, 0.4, 0.85, 0.4)) < 0.3)

    def test_a_long_name_gets_the_spare_width_and_a_tooltip_that_fits(self):
        long = f"engine::{'Assets::' * 60}Load"
        self.trace = self.write("game.txt", HeapTrace().block(1, None, 64, f"game.exe!{long}").text())
        self.app = app = self.launch(self.trace, "heap", "--columns", "size,function")
        app.wait(lambda: self.overhang() == 0 and app.box(app.headers()["Function"]).width > 600)

        app.press("Summary")
        app.move(app.find(BUTTONS, f"64 B {long}"))
        tip, = app.wait(lambda: set(xdotool("search", "--onlyvisible", "--pid", app.process.pid).split()) - {app.xid})
        self.assertLess(int(xdotool("getwindowgeometry", "--shell", tip).split("WIDTH=")[1].split()[0]), 800)

    def test_allocators_give_their_lists_the_whole_of_a_narrow_window(self):
        app = self.launch(EXAMPLE)
        app.press("Allocators")
        totals, stack = app.find(TABLES, "Totals by Allocator and Process"), app.find(FIELDS, "Stack")
        app.resize(800, 700)
        app.wait(lambda: app.box(totals).width > 750 and app.box(stack).y > app.box(totals).y)
        app.resize(1366, 700)
        app.wait(lambda: app.box(stack).x > 1000)

    def test_the_legend_lists_every_line(self):
        trace = HeapTrace()
        for i in range(12):
            trace.block(i + 1, None, 100 + i, f"game.exe!Function{i}")
        app = self.open(trace=trace, group="function")
        app.resize(800, 600)
        app.wait(lambda: 0 < app.box(app.find(BUTTONS, "Other")).y < app.box(app.table()).y)


class Keys(PaneCase):
    def test_ancestors_stay_in_sight(self):
        trace = HeapTrace().block(1, None, 1, MAIN, "game.exe!Other")
        for i in range(400):
            trace.block(1, None, 1000 - i, MAIN, LOAD, f"game.exe!Part{i}")
        app = self.open(trace=trace)
        self.select("game.exe!Part0")
        app.key("End")
        app.wait(lambda: "game.exe!Part399" in self.first_cells())
        self.assertEqual(self.first_cells()[:2], [MAIN, LOAD])

    def test_focusing_the_table_leaves_the_headers(self):
        app = self.open()
        self.select(MAIN)
        app.key("ctrl+h")
        app.wait(lambda: app.has_state(app.headers()["Stack"], "FOCUSED"))
        app.key("ctrl+t")
        app.wait(lambda: app.has_state(app.row_nodes()[0], "FOCUSED"))

    def test_right_leaves_a_menu_open(self):
        app = self.open()
        app.click(app.cell(LOAD), 3)
        app.wait(app.menu_items)
        app.key("Right", "t")
        app.wait_equal(self.total, ("3,149,824", "3"))

    def test_a_query_outlives_the_window(self):
        app = self.open()
        app.press("SQL")
        app.click(self.field("Query"))
        app.key("ctrl+a")
        app.type("SELECT 42")
        app.wait_equal(lambda: self.text_of("Query"), "SELECT 42")
        app.close()
        self.app = self.launch(self.trace)
        self.app.wait_equal(lambda: self.text_of("Query"), "SELECT 42")
