"""The window on a recording that `goldbar record` is making."""
import os
import re
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

from tests.gui.driver import BUTTONS, App, xdotool
from tests.gui.test_dialogs import DialogCase
from tests.lib import recording
from tests.lib.case import GOLDBAR


class Following(DialogCase):
    def record(self, *options):
        self.trace = self.tmp / "live.goldbar"
        self.recorder = self.enterContext(subprocess.Popen(
            [GOLDBAR, "record", "-q", "-o", self.trace, *options, "--", self.program, "my orders"],
            cwd=self.folder, env=self.env, stderr=subprocess.DEVNULL))
        self.addCleanup(self.orders.close)
        self.order(1 << 20)

    def follow(self, *options):
        return self.start(self.trace, "heap", "--group", "stack", "--columns", "size", "--filter", "obey", *options)

    def wait_for_size(self, megabytes):
        self.app.wait_equal(lambda: self.app.rows()[-1][-1], f"{megabytes}.00 MB")

    def test_record_opens_a_window_that_outlives_it(self):
        self.record("--live")
        self.app = app = App(["true"], self.env, self.tmp)
        app.process.wait()
        recording.wait_until(lambda: xdotool("search", "--name", self.trace.name))
        pid = int(xdotool("search", "--name", self.trace.name, "getwindowpid"))
        self.assertIn(str(self.trace), Path(f"/proc/{pid}/cmdline").read_text())
        self.addCleanup(os.kill, pid, signal.SIGKILL)
        app.process = SimpleNamespace(pid=pid, poll=lambda: None)
        app.attach()
        app.wait(lambda: "Live" in app.labels())
        self.order(2 << 20)
        app.wait(lambda: "3.00 MB" in app.rows()[-1])
        app.screenshot("record-live")
        self.recorder.send_signal(signal.SIGTERM)
        self.recorder.wait()
        app.wait(lambda: "Live" not in app.labels())
        self.assertIn("3.00 MB", app.rows()[-1])
        self.assertNotIn("still running", "".join(app.labels()))

    def test_buttons_take_a_snapshot_and_a_scan(self):
        self.record()
        app = self.follow()
        self.wait_for_size(1)
        self.press("Snapshot")
        self.order(2 << 20)
        self.wait_for_size(3)
        self.press("Find Holders")
        app.find(BUTTONS, re.compile("^Holders"))
        app.screenshot("asked")
        self.orders.close()
        self.assertEqual(self.recorder.wait(), 7)
        app.wait(lambda: "Live" not in app.labels())
        self.assertEqual(self.table(self.trace, "holders", "--snapshot", "scan-2", "--group", "root", "--columns",
                                    "size", "--filter", "obey"),
                         [{"root": "obedient!kept", "size": 2 << 20}, {"root": "none", "size": 1 << 20}])
        self.assertTrue(self.table(self.trace, "resident", "--snapshot", "snapshot-1", "--group", "process"))

    def test_a_flame_graph_keeps_its_zoom_and_its_box(self):
        self.record()
        app = self.follow("--chart", "flame")
        flame = app.find(named="Flame graph")
        self.wait_for_size(1)
        box = app.box(flame)
        app.click((box.x + box.width // 2, box.y + 28))
        zoom = app.wait_for_text("zoomed into")
        app.key("Down")
        place = app.wait(lambda: (said := flame.get_description()).endswith("1.00 MB") and said)
        self.order(2 << 20)
        app.wait_equal(flame.get_description, place.replace("1.00 MB", "3.00 MB"))
        self.assertIn(zoom, app.labels())

    def test_a_closed_row_stays_closed(self):
        def sizes():
            return [row[-1] for row in app.rows() if row[0] != "Total"]
        self.record()
        app = self.follow()
        self.wait_for_size(1)
        app.click(app.cell(app.rows()[0][0]))
        app.key("Left")
        app.wait_equal(sizes, ["1.00 MB"])
        self.order(2 << 20)
        app.wait_equal(sizes, ["3.00 MB"])

    def test_no_click_is_lost_to_a_refresh(self):
        self.record()
        app = self.follow()
        self.wait_for_size(1)
        rows = {label: (app.point(app.cell(label), 0.5), app.cell(label).get_parent())
                for label in ("obedient!main", "obedient!obey")}
        for point, row in 6 * list(rows.values()):
            app.click(point)
            app.wait(lambda: app.has_state(row, "SELECTED"))

    def test_a_killed_recorder_leaves_what_it_had(self):
        self.record()
        app = self.follow()
        self.wait_for_size(1)
        os.kill(self.recorder.pid, signal.SIGSTOP)
        self.order(2 << 20)
        self.recorder.kill()
        self.wait_for_size(3)
        app.wait_for_text("not finished")
        self.assertNotIn("Live", app.labels())

    def test_a_range_that_is_forgotten_is_not_shown(self):
        self.record("--keep", "1")
        recording.wait_until(lambda: "forgotten" in "".join(self.info(self.trace)["warnings"]))
        app = self.follow()
        self.wait_for_size(1)
        app.drag(app.point(app.timeline(), 0.3), app.point(app.timeline(), 0.5))
        app.wait_for_text("Held still")
        app.key("Return")
        app.wait_for_text("forgotten the range")
        self.wait_for_size(1)
