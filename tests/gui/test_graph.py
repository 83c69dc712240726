"""The timeline and the flame graph, under a real pointer and keyboard."""
from tests.gui.driver import BUTTONS
from tests.gui.story_case import WHOLE, StoryCase
from tests.lib.story import GAME, TOOL


class Timeline(StoryCase):
    def test_drag_selects_and_the_table_follows_the_zoom(self):
        app = self.open()
        self.assertEqual((self.description(), self.total()), (WHOLE, "71.00 MB"))

        app.drag(self.at(6.5), self.at(7.5))
        start, end = app.wait(lambda: self.times()[2:] and self.times()[3] > 7.3 and self.times()[2:])
        self.assertAlmostEqual(start, 6.5, delta=0.2)
        self.assertAlmostEqual(end, 7.5, delta=0.2)
        app.click(self.at(7), 3)
        app.choose("Zoom to Selection", "z")
        app.wait_equal(self.total, "2.00 MB")
        self.assertEqual([round(time) for time in self.times()], [round(start), round(end)])

        app.press("Show Whole Trace")
        app.wait_equal(lambda: (self.description(), self.total()), (WHOLE, "71.00 MB"))

    def test_wheel_zooms_at_the_pointer_and_pans(self):
        app = self.open()
        app.click(self.at(9), 4, times=8, holding="ctrl")
        app.wait_equal(self.total, "3.00 MB")
        start, end = app.wait(lambda: self.times()[1] - self.times()[0] < 1.3 and self.times())
        self.assertAlmostEqual(end - start, 10 / 1.3 ** 8, delta=0.01)
        self.assertAlmostEqual(start + 0.9 * (end - start), 9, delta=0.2)

        app.click(self.at(9), 4, times=10, holding="shift")
        app.wait_equal(self.total, "2.00 MB")
        app.wait(lambda: abs(self.times()[1] - start) < 0.02)

    def test_keys_zoom_select_and_find_the_peak(self):
        app = self.open(columns="impacting_size")
        app.click(self.at(5))
        app.wait(lambda: "selected" in self.description())
        app.key("Escape", "plus")
        app.wait_equal(self.times, [2.5, 7.5])
        app.key("Home")
        app.wait_equal(self.times, [0, 5])
        app.wait_equal(self.total, "6.00 MB")
        app.key("ctrl+Right", "shift+Right", "shift+Right")
        app.wait_equal(self.times, [0, 5, 0.1, 0.3])
        app.key("0", "p")
        app.wait_equal(self.times, [0, 3, 3, 3])
        app.wait_for_text("Showing 0 s to 3 s")
        app.wait_equal(self.total, "70.00 MB")

    def test_zoom_between_marks(self):
        app = self.open()
        app.click(self.at(4), 3)
        app.choose("Zoom Fully Out", "f")
        app.wait(lambda: not app.menu_items())
        app.click(self.at(5), 3)
        app.choose("Zoom to Marks", "m")
        app.choose("Start At", "s")
        app.choose("menu", "m")
        app.wait_equal(self.times, [7, 10])
        app.drag(self.at(8), self.at(9))
        app.wait(lambda: len(self.times()) == 4)
        app.key("Escape")

        app.key("ctrl+r")
        self.answer("Zoom to Range", "level:nowhere")
        app.wait_for_text("nowhere")
        self.answer("Zoom to Range", "level:menu")
        app.wait_equal(self.times, [2.5, 7])
        app.wait_equal(self.total, "70.00 MB")

    def test_legend_has_peaks_and_hides_series(self):
        app = self.open()

        def shown():
            return [app.has_state(app.find(BUTTONS, name), "PRESSED") for name in ("Total", GAME, TOOL)]
        self.assertEqual([app.find(BUTTONS, name).get_description() for name in ("Total", GAME, TOOL)],
                         ["70.00 MB", "68.00 MB", "2.00 MB"])
        app.click(app.find(BUTTONS, GAME))
        app.wait_equal(shown, [True, False, True])
        app.click(app.find(BUTTONS, TOOL), 3)
        app.wait_equal(shown, [False, False, True])
        self.assertEqual(self.total(), "71.00 MB")
        app.key("ctrl+z", "ctrl+z")
        app.wait_equal(shown, [True, True, True])

    def test_a_stack_has_the_peaks_of_its_lines_with_or_without_the_others(self):
        app = self.open("--chart", "stacked")

        def legend():
            return [(button.get_description(), app.has_state(button, "PRESSED"))
                    for button in (app.find(BUTTONS, name) for name in (GAME, TOOL))]
        app.wait_equal(legend, [("68.00 MB", True), ("2.00 MB", True)])
        app.click(app.find(BUTTONS, GAME))
        app.wait_equal(legend, [("68.00 MB", False), ("2.00 MB", True)])

    def test_selected_rows_are_shaded(self):
        app = self.open()
        app.click(app.cell(TOOL))
        app.wait(lambda: "shaded" in self.description())


class Flame(StoryCase):
    def test_click_zooms_keys_walk_and_search_measures(self):
        app = self.open("--chart", "flame", group="stack")
        flame = app.find(named="Flame graph")
        app.wait_equal(flame.get_description, "Size; All")
        box = app.box(flame)

        app.click((box.x + box.width // 2, box.y + 28))
        app.wait_for_text("zoomed into game.exe!main")
        app.click((box.x + box.width // 2, box.y + 28), 3)
        items = app.wait(app.menu_items)
        self.assertTrue("View Callers By Function" in items or not any(items), items)
        app.key("Escape")
        app.wait(lambda: not app.menu_items())
        app.click((box.x + box.width // 2, box.y + 28))
        app.key("Down")
        app.wait(lambda: flame.get_description().endswith("game.exe!Spike: 64.00 MB"))
        app.key("Escape")
        app.wait_equal(flame.get_description, "Size; All")

        app.key("ctrl+f")
        app.type("LOAD")
        app.wait_for_text(f"{400 / 71:.1f}% matches")
        app.key("Return")
        app.wait(lambda: flame.get_description().endswith("game.exe!Load: 4.00 MB"))

    def test_bars_are_ordered_by_size(self):
        app = self.open("--chart", "bars")
        bars = app.find(named="Bar chart")
        app.wait_equal(bars.get_description, f"Size; {GAME}: 69.00 MB")
        box = app.box(bars)
        app.click((box.x + 20, box.y + 34))
        app.wait_equal(bars.get_description, f"Size; {TOOL}: 2.00 MB")
