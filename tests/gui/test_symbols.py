"""The Xbox walkthrough, and symbols loading in the background."""
import shutil

from tests.gui.page_case import PageCase
from tests.lib import server
from tests.lib.case import FIXTURES

ZW = "ntdll.dll!ZwAllocateVirtualMemory"


class Symbols(PageCase):
    def open(self, *options):
        return self.start(shutil.copy(FIXTURES / "windows" / "title.etl", self.tmp), *options)

    def configure(self, path):
        self.command("t", "Configure Symbol Paths…", "c")
        self.app.wait_for_dialog("Configure Symbol Paths")
        self.app.type(str(path))
        self.app.wait_equal(lambda: self.text_of("Symbol paths"), str(path))

    def test_xbox_walkthrough(self):
        app = self.open("commit", "--group", "process", "--columns", "stack,impacting_size")
        self.cell("title.exe (1784)")
        app.wait_for_text("their PDB files were not found")
        self.configure(FIXTURES / "windows" / "pdb")
        self.press("Save")
        app.wait_for_main_window()
        self.command("t", "Load Symbols", "l")

        self.press("VirtualAlloc Commit LifeTimes")
        headers = app.wait(app.headers)
        app.drag(headers["Commit Stack"], app.point(headers["Gold bar"], -2))
        app.wait_equal(lambda: list(app.headers()), ["Process", "Commit Stack", "Gold bar", "Impacting Size"])
        app.click(self.cell("title.exe (1784)"), 3)
        app.choose("Expand All", "a")
        app.click(self.cell(ZW), 3)
        app.choose("View Callers By Function", "r")
        callers = {ZW: "664.00 MB", "kernelx.dll!+0x1234": "512.00 MB", "title.exe!XMemAlloc": "128.00 MB",
                   "ntdll.dll!RtlAllocateHeap": "24.00 MB"}
        app.wait_equal(lambda: [row for row in self.lines() if row[0] in callers], list(callers.items()))
        app.screenshot("callers")

        self.command("t", "Symbol Status", "s")
        app.wait_equal(lambda: [row[:3] for row in self.lines("Modules")],
                       [("kernelx.dll", "Not found", "0 of 1"), ("ntdll.dll", "Loaded", "3 of 3"),
                        ("title.exe", "Loaded", "6 of 6")])
        self.assertIn(str(FIXTURES / "windows" / "pdb"), self.text_of("Details"))
        app.screenshot("symbols")

    def test_the_table_works_while_a_server_keeps_us_waiting(self):
        silent = server.Server(self)
        silent.otherwise = server.silence
        self.env["GOLDBAR_SYMBOL_TIMEOUT"] = "600"
        app = self.open("commit", "--group", "process,memory_class", "--columns", "size")
        self.cell("Title")
        self.configure(silent.url)
        self.press("Save and Load")
        app.wait_for_main_window()
        app.wait(lambda: silent.requests)

        app.click(self.cell("Title"))
        app.key("ctrl+i")
        app.wait_equal(lambda: self.lines()[-1], ("Total", "512.00 MB"))
        app.wait(app.meters)
        self.press("Cancel")
        app.wait(lambda: not app.meters())

        # The window must also close in the middle of a search.
        silent.requests.clear()
        self.command("t", "Load Symbols", "l")
        app.wait(lambda: silent.requests)
