"""The Allocators, Allocator Events, Footprint and SQL pages."""
import json

from tests.gui.driver import FIELDS
from tests.gui.page_case import EXAMPLE, PageCase, size_text
from tests.lib import etl, procfs
from tests.lib.physical import PhysicalCase

TOTALS, OUTSTANDING = "Totals by Allocator and Process", "Top Outstanding Allocations"


class Allocators(PageCase):
    def test_totals_agree_with_the_command_line_and_links_to_rows(self):
        app = self.start(EXAMPLE)
        self.open_page("Allocators")
        wanted = [(row["allocator"], row["process"], f"{row['count']:,}", size_text(row["size"]),
                   size_text(row["peak"]), size_text(row["leaked"]), "Show")
                  for row in self.table(EXAMPLE, "custom", "--group", "allocator,process",
                                        "--columns", "count,size,peak,leaked", "--sort", "-peak")]
        app.wait_equal(lambda: self.lines(TOTALS)[:len(wanted)], wanted)
        app.wait(lambda: "Stack of the Earlier Block" in self.text_of("Stack"))
        later, earlier = self.text_of("Stack").split("Stack of the Earlier Block")
        problem, = self.table(EXAMPLE, "problems", "--columns", "stack,other_stack")
        self.assertIn("\n".join(reversed(problem["stack"])), later)
        self.assertIn("\n".join(reversed(problem["other_stack"])), earlier)
        app.screenshot("allocators")

        leak, = self.table(EXAMPLE, "heap", "--group", "stack", "--columns", "leaked", "--limit", 1)
        self.follow_link("Heap", OUTSTANDING)
        app.wait(lambda: size_text(leak["leaked"]) in self.lines()[-1] and "0x" in "".join(self.lines()[0]))

    def test_events_follow_the_allocator(self):
        trace = etl.Trace()
        trace.process(0, 10, "game.exe")
        trace.thread(0, 10, 11)
        trace.pix(1000, 10, 11, 1, 0x1000, 64, stack=[0x401000])
        trace.pix(2000, 10, 11, 2, 0x2000, 32)
        trace.heap_alloc(3000, 10, 11, 0x100, 0x9000, 16)
        trace.pix(4000, 10, 11, 1, 0x1000, 64, free=True)
        trace.heap_free(5000, 10, 11, 0x100, 0x9000)
        app = self.start(trace.write(self.tmp / "game.etl"))

        def addresses():
            return [next(cell for cell in row if cell.startswith("0x")) for row in self.lines()[:-1]]
        self.open_page("Allocator Events")
        app.wait_equal(addresses, ["0x1000", "0x2000", "0x1000"])
        app.key("Down")
        app.wait(lambda: "?!0x401000" in self.text_of("Details").partition("Stack")[2])
        self.pick("a", "Down", "Down")
        app.wait_equal(addresses, ["0x2000"])
        self.pick("a", "End", "Up")
        app.wait_equal(addresses, ["0x9000", "0x9000"])


class Footprint(PageCase, PhysicalCase):
    def test_owners_baseline_report_and_link(self):
        before = self.snapshot(procfs.small_machine(game_heap=10), name="before")
        after = self.snapshot(procfs.small_machine(game_heap=40), name="after")
        app = self.start(after)

        def figures(label):
            return next(row[1:] for row in self.lines("Footprint") if row[0] == label)

        def pages(count):
            return size_text(count * procfs.PAGE)
        self.open_page("Footprint")
        app.wait_equal(lambda: figures("game (100)"), (pages(80), "Show"))
        app.click(self.cell("game (100)", "Footprint"))
        app.key("Right")
        app.wait_equal(lambda: figures("Heap"), (pages(40), "Show"))

        self.press("Another Trace…")
        app.choose_file("Choose a Baseline", before)
        app.wait_equal(lambda: figures("game")[:3], (pages(80), pages(50), "+" + pages(30)))
        app.screenshot("footprint")
        self.press("Save as JSON…")
        app.choose_file("Save the Report", self.tmp / "report.json")
        app.wait((self.tmp / "report.json").exists)
        printed = self.goldbar("footprint", after, "--baseline", before, "--limit", 20, "--format", "json")
        self.assertEqual(json.loads((self.tmp / "report.json").read_text()), json.loads(printed.stdout))

        self.follow_link("game", "Footprint")
        app.wait(lambda: self.lines()[-1][:2] == ("Total", pages(80)))


class Sql(PageCase):
    def ask(self, query):
        self.app.click(self.node(FIELDS, "Query"))
        self.app.key("ctrl+a")
        self.app.type(query)
        self.app.wait_equal(lambda: self.text_of("Query"), query)
        self.app.key("ctrl+Return")

    def test_range_mistakes_scrolling_export_and_cancel(self):
        app = self.start(EXAMPLE, "heap", "--range", "1:2")
        self.press("SQL")
        self.app.key("F9")
        self.ask("SELECT count(*), '<b>' FROM heap")
        whole = sum(row["count"] for row in self.table(EXAMPLE, "heap", "--range", "1:2", "--group", "type",
                                                       "--columns", "count"))
        app.wait_equal(lambda: self.lines("Result"), [(str(whole), "<b>")])

        self.ask("SELECT 1, bogus FROM heap")
        app.wait_for_text("no such column: bogus (line 1, column 11)")
        app.screenshot("sql-mistake")

        numbers = "WITH n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n{}) SELECT {} FROM n"
        self.ask(numbers.format(" LIMIT 50000", "i, '=x' AS t"))
        app.wait_for_text("50,000 rows")
        app.click(self.cell("1", "Result"))
        app.key("End", "shift+Up", "ctrl+c")
        app.wait_equal(lambda: self.lines("Result")[-1], ("50000", "=x"))
        app.screenshot("sql-rows")
        self.press("Export CSV…")
        app.choose_file("Export", self.tmp / "rows.csv")
        app.wait((self.tmp / "rows.csv").exists)
        self.assertEqual((self.tmp / "rows.csv").read_text().splitlines(),
                         ["i,t"] + [f"{i},'=x" for i in range(1, 50001)])
        app.click(self.node(FIELDS, "Query"))
        app.wait_equal(lambda: app.key("ctrl+a", "ctrl+v") or self.text_of("Query"), "i\tt\n49999\t'=x\n50000\t'=x\n")

        self.ask(numbers.format("", "max(i)"))
        app.wait(app.meters)
        self.press("Cancel")
        app.wait(lambda: not app.meters())
        self.ask("SELECT 7")
        app.wait_equal(lambda: self.lines("Result"), [("7",)])

        # The window must also close in the middle of a query.
        self.ask(numbers.format("", "max(i)"))
        app.wait_for_text("Running the query")
