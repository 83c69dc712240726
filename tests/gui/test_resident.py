"""Step 6 of the working-set walkthrough, in the window, on a made-up machine."""
from tests.gui.driver import WindowCase
from tests.lib import procfs
from tests.lib.physical import PhysicalCase


class WorkingSets(WindowCase, PhysicalCase):
    def test_find_the_process_with_the_largest_private_working_set(self):
        app = self.launch(self.snapshot(procfs.small_machine(game_heap=10)), "resident")
        app.resize(1280, 1000)

        def listed(*labels):
            """The page counts of the rows that end with these labels, top to bottom."""
            rows = [[cell for cell in row if cell] for row in app.rows()]
            return [(row[-3], int(row[-1].replace(",", ""))) for row in rows if row[-3] in labels]

        def active_owners():
            rows = listed("Active", "N/A", "Shared", "game (100)", "shell (200)")
            return rows[rows.index(("Active", 212)) + 1:][:4]

        def expand(label):
            app.click(app.cell(label))
            app.key("Right")

        app.cell("Free")
        app.key("ctrl+p")
        app.wait(app.menu_items)
        app.key("Down", "Return")
        app.wait_equal(lambda: listed("Free", "Standby", "Active"), [("Standby", 300), ("Active", 212)])
        app.wait_for_text("Pages with known content")

        expand("Active")
        owners = [("N/A", 106), ("Shared", 51), ("game (100)", 50), ("shell (200)", 5)]
        app.wait_equal(active_owners, owners)
        app.click(app.headers()["Size"])
        app.wait_equal(active_owners, owners[::-1])
        app.click(app.headers()["Size"])
        app.wait_equal(active_owners, owners)

        expand("game (100)")
        app.wait_equal(lambda: listed("Anonymous", "CopyOnWriteImage"),
                       [("Anonymous", 25), ("CopyOnWriteImage", 2)])
        app.screenshot("working-sets")
