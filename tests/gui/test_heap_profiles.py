"""The window offers a heap profile only what the file can answer."""
from tests.gui.driver import BUTTONS
from tests.gui.page_case import PageCase
from tests.lib import profiles


def dump(size):
    return profiles.jemalloc([([0x400010], [1, size, 0, 0])])


class HeapProfiles(PageCase):
    def test_one_profile_has_its_own_measures_and_no_time(self):
        app = self.start(self.write("one.heap", dump(64 << 20)), "profile")
        app.wait(lambda: any("~64.00 MB" in row for row in self.lines()))
        self.assertEqual([title for title in app.headers() if title not in ("", "Gold bar")],
                         ["Stack", "Size", "Count"])
        self.assertEqual([label for label in app.labels() if "Showing" in label or "changed" in label], [])
        app.click(app.find(BUTTONS, "Flame"))
        app.wait_equal(lambda: len(app.menu_items()), 3)  # bars, the flame graph and the budget

    def test_a_series_opens_on_its_growth(self):
        for n in 1, 2, 3:
            self.write(f"dumps/{n}.heap", dump(n << 26))
        app = self.start(self.tmp / "dumps")
        app.wait_for_text("+128.00 MB over 3 snapshots")
        app.timeline()
