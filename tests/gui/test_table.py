"""The summary table, under a real pointer and keyboard."""
from tests.gui.pane_case import PaneCase
from tests.lib.heap_trace import FRAME, LOAD, MAIN, NEW, SOUND, TEXTURE, HeapTrace

ALL = ("3,150,888", "5")


class Columns(PaneCase):
    def titles(self):
        return list(self.app.headers())

    def drag_header(self, title, onto, across):
        headers = self.app.headers()
        self.app.drag(headers[title], self.app.point(headers[onto], across))

    def test_dragging_across_the_bar_regroups(self):
        app = self.open(group="process", columns="ended_by,size,count,peak")
        self.drag_header("Ended By", "Process", 0.1)
        app.wait_equal(self.titles, ["Ended By", "Process", "Gold bar", "Size (B)", "Count", "Peak"])
        app.wait_equal(lambda: [row[:3] for row in self.body() if row[0] in ("free", "never")],
                       [("free", "3,145,792", "3"), ("never", "5,096", "2")])

        self.drag_header("Peak", "Ended By", 0.1)  # refused, so not a step to undo

        self.drag_header("Gold bar", "Ended By", 0.1)
        app.wait_equal(lambda: self.titles()[:3], ["Gold bar", "Ended By", "Process"])
        app.wait_equal(lambda: [row[2] for row in self.body()], ["1,000", "2,097,152", "4,096", "1,048,576", "64"])

        app.key("ctrl+z", "ctrl+z")
        app.wait_equal(lambda: self.titles()[:3], ["Process", "Gold bar", "Ended By"])

    def test_keyboard_moves_and_sorts_columns(self):
        app = self.open(group="process", columns="ended_by,size")
        app.key("ctrl+h", "Right", "Right", "ctrl+Left")
        app.wait_equal(self.titles, ["Process", "Ended By", "Gold bar", "Size (B)"])
        app.wait_equal(lambda: [c for c in self.first_cells() if c in ("free", "never")], ["free", "never"])
        app.key("Right", "Right", "Return")
        app.wait_equal(lambda: [c for c in self.first_cells() if c in ("free", "never")], ["never", "free"])

    def test_menu_chooses_columns_aggregation_and_unit(self):
        app = self.open(group="process")
        self.context(app.headers()["Size (B)"], "Unit", "u")
        app.choose("KB", "k")
        app.wait_equal(self.total, ("3,077.039", "5"))

        self.context(app.headers()["Size (KB)"], "Aggregation", "a")
        app.choose("Maximum", "x")
        app.wait_equal(self.total, ("2.00 MB", "5"))

        self.context(app.headers()["Count"], "Hide Column", "h")
        app.wait_equal(self.titles, ["Process", "Gold bar", "Size (Max)"])

        app.click(app.headers()["Process"], 3)
        self.tab_to(app.find("check box", "Never Freed"))
        app.key("space")
        app.wait_equal(self.total, ("2.00 MB", "4.98 KB"))

    def test_click_sorts_and_edge_resizes(self):
        app = self.open(group="ended_by")
        app.click(app.headers()["Size (B)"])
        app.wait_equal(self.first_cells, ["never", "free"])

        before = app.box(app.headers()["Count"])
        edge = (before.x + before.width - 3, before.y + 10)
        app.drag(edge, (edge[0] + 80, edge[1]))
        app.wait_equal(lambda: app.box(app.headers()["Count"]).width, before.width + 80)
        self.assertEqual(self.first_cells(), ["never", "free"])

    def test_keys_stay_put_when_scrolling_sideways(self):
        app = self.open(group="process", columns="size,count,peak,at_peak,leaked,impacting_size,size:max,size:min,"
                        "size:avg,lifetime:max,lifetime:min,lifetime:avg,thread:unique,address:unique")

        def places():
            return [app.box(app.headers()[title]).x for title in ("Process", "Gold bar", "Count")]
        before = places()
        app.click(app.cell("game.exe (100)"), 7, times=3)
        app.wait(lambda: places()[2] < before[2])
        self.assertEqual(places()[:2], before[:2])


class Rows(PaneCase):
    def collapse(self):
        self.context(self.app.cell(MAIN), "Collapse All", "l")
        self.app.wait_equal(self.first_cells, [MAIN])

    def test_right_follows_the_heaviest_path_to_a_block(self):
        app = self.open()
        self.assertEqual(self.total(), ALL)
        self.collapse()
        self.select(MAIN)
        for expected in (MAIN, LOAD, LOAD, TEXTURE, TEXTURE, NEW):
            rows = self.body(), self.selected()
            app.key("Right")
            app.wait(lambda: (self.body(), self.selected()) != rows and self.selected() == [expected], expected)
        app.wait(lambda: app.key("Right") or self.selected()[0].startswith("0x"))
        self.assertEqual([row[1] for row in self.body() if row[0].startswith("0x")], ["2,097,152", "1,048,576"])

    def test_expander_and_selection_survive_sorting_and_zooming(self):
        app = self.open()
        self.collapse()
        box = app.box(app.cell(MAIN))
        app.click((box.x + 10, box.y + box.height // 2))
        app.wait_equal(self.body, [(MAIN, *ALL), (LOAD, "3,149,824", "3"), (NEW, "1,000", "1"), (FRAME, "64", "1")])
        self.select(FRAME)
        app.click(app.cell(LOAD), holding="ctrl")
        app.wait_equal(self.selected, [LOAD, FRAME])

        app.click(app.headers()["Size (B)"])
        app.wait_equal(self.selected, [FRAME, LOAD])

        graph = app.timeline()
        app.drag(app.point(graph, 0.3), app.point(graph, 0.5))
        app.key("ctrl+period")
        app.wait_equal(self.selected, [LOAD])
        self.assertNotIn(FRAME, self.first_cells())
        app.key("ctrl+0")
        app.wait_equal(self.selected, [FRAME, LOAD])

    def test_opening_a_row_moves_the_selection_below_it(self):
        app = self.open()
        self.collapse()
        app.click(app.cell(MAIN), times=2)
        self.select(FRAME)
        box = app.box(app.cell(LOAD))
        app.click((box.x + 24, box.y + box.height // 2))
        app.wait_equal(self.first_cells, [MAIN, LOAD, TEXTURE, SOUND, NEW, FRAME])
        self.assertEqual(self.selected(), [FRAME])

    def test_copy_keeps_names_as_text(self):
        formula, markup = "=cmd!x", "a.dll!<b>bold</b>&amp;"
        app = self.open("--full-names", trace=HeapTrace().block(1, None, 3000, formula).block(2, None, 2000, markup)
                        .block(3, None, 1500, MAIN))
        self.select(formula)
        app.click(app.cell(markup), holding="shift")
        app.wait_equal(self.selected, [formula, markup])
        app.key("ctrl+c")
        self.assertEqual(self.wait_for_clipboard("cmd"),
                         f"Stack\tSize\tCount\n'{formula}\t3000\t1\n{markup}\t2000\t1\n")

    def test_far_rows_are_read_on_demand(self):
        trace = HeapTrace()
        for size in range(1, 5001):
            trace.block(size / 1000, None, size)
        app = self.open("--sort", "size", trace=trace, group="", columns="size,count")
        app.click(app.cell("3"))
        app.key("End")
        app.wait_equal(lambda: self.first_cells()[-2:], ["4,999", "5,000"])
        app.key("Up", "Up")
        app.wait_equal(self.selected, ["4,998"])
        app.key("Home")
        app.wait_equal(lambda: self.first_cells()[:2], ["1", "2"])


class Snapshots(PaneCase):
    def test_massif_opens_bottom_up_on_its_largest_snapshot(self):
        text = "desc: (none)\ncmd: ./app\ntime_unit: i\n"
        for index, size in enumerate((700, 900, 800, 600)):
            text += (f"#-----------\nsnapshot={index}\n#-----------\ntime={index * 1500000000}\n"
                     f"mem_heap_B={size}\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=detailed\n"
                     f"n1: {size} (heap allocation functions) malloc/new/new[], --alloc-fns, etc.\n"
                     f" n1: {size} 0x401{size}: Hold{size} (app.c:10)\n  n0: {size} 0x402000: main (app.c:20)\n")
        self.app = self.launch(self.write("massif.out.1", text))
        self.app.wait_equal(lambda: [cell.split("!")[-1] for cell in self.first_cells()[:5]],
                            ["1", "heap", "Hold900", "Hold900", "main"])
        self.app.wait_for_text("to 4,500,000,000 instr.")
        self.app.screenshot("massif")
