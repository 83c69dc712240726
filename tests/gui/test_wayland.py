"""The window under Weston, which runs inside the private X server so that the same pointer drives it."""
from tests.gui import desktop, test_graph, test_pane, test_table
from tests.gui.driver import GUI, App, WindowCase, children, xdotool
from tests.gui.page_case import EXAMPLE
from tests.gui.pane_case import PaneCase
from tests.gui.story_case import StoryCase


class WaylandCase(WindowCase):
    backend = "x11"

    def launch(self, *args, **variables):
        """On so small a screen the window is maximized, so its coordinates are Weston's."""
        _, wayland = desktop.start_weston(self, self.backend)
        app = App([GUI, *map(str, args)], {**self.env, **wayland, **variables}, self.tmp)
        self.addCleanup(app.close)
        app.find_root()
        app.wait_equal(lambda: app.box(children(app.root)[0]).width, 1366)
        if self.backend == "x11":
            app.xid = app.wait(lambda: xdotool("search", "--onlyvisible", "--class", "Weston").split())[0]
            # Weston 10 learns where the pointer is as it enters, and from then on only adds up motions.  If
            # Weston opens under the pointer it can take that place for 0, 0, so the pointer enters anew.
            xdotool("mousemove", 0, 0, "mousemove", "--window", app.xid, 1, 1)
        return app


class Starting(WaylandCase):
    backend = "headless"

    def test_a_small_screen_gets_a_maximized_window(self):
        self.launch(EXAMPLE).wait_for_text("bake_lightmaps")


class Table(WaylandCase, PaneCase):
    titles, drag_header = test_table.Columns.titles, test_table.Columns.drag_header
    test_dragging_across_the_bar_regroups = test_table.Columns.test_dragging_across_the_bar_regroups
    test_callers_callees_and_the_way_back = test_pane.Stacks.test_callers_callees_and_the_way_back


class Graph(WaylandCase, StoryCase):
    test_drag_selects_and_the_table_follows = test_graph.Timeline.test_drag_selects_and_the_table_follows_the_zoom
