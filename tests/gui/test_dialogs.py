"""File > Record and File > Take Snapshot, on programs that the tests start."""
import os
import re
import subprocess
import uuid

from tests.gui import desktop
from tests.gui.driver import BUTTONS
from tests.gui.page_case import PageCase
from tests.lib import recording
from tests.lib.case import FIXTURES


class DialogCase(PageCase):
    def setUp(self):
        super().setUp()
        self.program = recording.build(FIXTURES / "pages" / "obedient.c")
        self.folder = self.tmp / "work"
        self.folder.mkdir()
        os.mkfifo(self.folder / "my orders")
        self.orders = os.fdopen(os.open(self.folder / "my orders", os.O_RDWR), "wb", 0)
        self.addCleanup(self.orders.close)

    def order(self, size):
        self.orders.write(b"%d\n" % size)
        recording.wait_until((self.folder / str(size)).exists)


class Record(DialogCase):
    def open_dialog(self):
        self.start().key("ctrl+shift+r")
        self.app.wait_for_dialog("Record")
        self.fill("g", "Arguments", "'my orders'")
        self.fill("f", "Folder", self.folder)

    def leaks(self):
        rows = self.table(self.tmp / "obedient.goldbar", "heap", "--columns", "size", "--filter", "obey")
        return sorted(row["size"] for row in rows)

    def test_start_and_stop_while_the_program_runs(self):
        self.open_dialog()
        app = self.app
        self.fill("p", "Program", "./<b>absent")
        app.key("Return")
        app.wait_for_text("<b>absent")

        self.fill("p", "Program", self.program)
        app.key("alt+d", "alt+p", "Return")
        app.wait_for_text("Not recording")
        self.order(1000)
        self.press("Start Recording")
        app.wait(lambda: "Recording" in app.labels())
        self.order(2 << 20)
        self.press("Stop Recording")
        app.wait_for_text("Not recording")
        self.order(3000)
        self.orders.close()

        app.find(BUTTONS, re.compile("^2.00 MB obey"))
        app.wait(lambda: not list(self.tmp.glob("*.capture")))
        self.assertEqual(self.leaks(), [2 << 20])

    def test_the_table_follows_the_program_which_runs_on_after_finish(self):
        self.open_dialog()
        app = self.app
        self.fill("p", "Program", self.program)
        app.key("Return")

        def held():
            return int(float(app.rows()[-1][3].removesuffix(" MB")))

        def selected():
            return [row.get_name() for row in app.row_nodes() if app.has_state(row, "SELECTED")]
        self.order(1 << 20)
        app.wait_equal(held, 1)
        app.click(app.cell("obedient!main"))
        self.order(2 << 20)
        app.wait_equal(lambda: (held(), selected()), (3, ["obedient!main"]))
        self.press("Mark")
        app.wait(lambda: "mark-1" in self.goldbar("info", self.tmp / "obedient.goldbar").stdout)
        app.screenshot("recording")

        app.drag(app.point(app.timeline(), 0.3), app.point(app.timeline(), 0.5))
        app.wait_for_text("Held still")
        self.order(4 << 20)
        output = self.tmp / "obedient.goldbar"
        app.wait(lambda: 4 << 20 in self.leaks())
        self.assertEqual(held(), 3)
        app.key("Escape")
        app.wait_equal(held, 7)

        self.press("Finish")
        app.wait(output.exists)
        self.order(2000)
        self.assertEqual(self.leaks(), [1 << 20, 2 << 20, 4 << 20])
        self.assertEqual(len(self.table(output, "heap", "--columns", "size", "--range", "mark-1:",
                                        "--filter", "[type]:=AIFO")), 1)

    def test_sampling_and_forgetting_reach_the_recorder(self):
        self.open_dialog()
        app = self.app
        self.write("work/churn.py", "import select\norders = open('my orders')\n"
                   "while not select.select([orders], [], [], 0.001)[0]:\n    [bytes(4000) for _ in range(300)]\n")
        self.fill("g", "Arguments", "churn.py")
        self.fill("p", "Program", "/usr/bin/python3")
        app.key("alt+l")
        app.type("lots")
        app.key("Return")
        app.wait_for_text("Sampling needs a size")
        app.key("ctrl+a")
        app.type("3 KB")
        app.key("alt+e")
        app.type("0")
        app.key("Return")
        app.wait_for_text("after how many seconds")
        app.screenshot("record")
        app.key("ctrl+a")
        app.type("0.1")
        app.key("Return")
        app.wait(lambda: "Recording" in app.labels())
        app.wait(lambda: all(part in self.goldbar("info", self.tmp / "python3.goldbar").stdout
                             for part in ("3.00 KB", "whole from")))

    def test_quitting_keeps_what_was_recorded(self):
        self.open_dialog()
        self.fill("p", "Program", self.program)
        self.app.key("Return")
        self.order(1000)
        self.app.close()
        self.order(2000)
        self.assertEqual(self.leaks(), [1000])


class Attach(DialogCase):
    def test_a_process_is_found_recorded_and_left_running(self):
        # The search must match nothing but this process.
        word = uuid.uuid4().hex
        (self.folder / word).symlink_to("my orders")
        process = subprocess.Popen([self.program, word], cwd=self.folder)
        self.addCleanup(desktop.end, process)
        self.order(1000)
        app = self.start()
        app.key("ctrl+shift+a")
        app.wait_for_dialog("Attach to a Process")
        app.type(word)
        app.wait_equal(lambda: (self.text_of("Search"), [row[:2] for row in self.lines("Processes")]),
                       (word, [("obedient", str(process.pid))]))
        app.screenshot("attach")
        app.key("Return")
        app.wait(lambda: "Recording" in app.labels())
        self.order(2 << 20)
        app.wait(lambda: "2.00 MB" in app.rows()[-1])
        self.assertEqual(app.find_all(BUTTONS, "End Program"), [])
        app.screenshot("attached")
        self.press("Stop and Detach")
        app.wait((self.tmp / "obedient.goldbar").exists)
        self.order(3000)
        self.assertEqual(self.table(self.tmp / "obedient.goldbar", "heap", "--columns", "size", "--filter", "obey"),
                         [{"size": 2 << 20}])


class Snapshot(DialogCase):
    def test_a_chosen_process_opens_on_its_footprint(self):
        process = subprocess.Popen([self.program, "my orders"], cwd=self.folder)
        self.addCleanup(desktop.end, process)
        self.order(1000)
        taken = self.write("snapshot.goldbar", "precious")
        app = self.start()
        self.command("f", "Take Snapshot…", "s")
        app.wait_for_dialog("Take Snapshot")
        self.fill("p", "Process ids", "seven")
        # Nothing may be pressed while the dialog could still mean the whole machine.
        some = app.find(("radio button", "check box"), re.compile("Only some processes"))
        app.wait(lambda: app.has_state(some, "CHECKED"))
        app.key("Return")
        app.wait_for_text("Enter process ids")

        self.fill("p", "Process ids", process.pid)
        self.fill("a", "Save as", taken)
        app.key("Return")
        app.wait_for_text("That file exists")
        self.assertEqual(taken.read_text(), "precious")
        app.key("Return")
        self.cell(f"obedient ({process.pid})", "Footprint")
        self.assertEqual({row["process"] for row in self.table(taken, "resident", "--group", "process")},
                         {f"obedient ({process.pid})", "Shared"})
