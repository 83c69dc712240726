"""What the tests of the pages and dialogs share."""
from tests.gui.driver import BUTTONS, FIELDS, TABLES, WindowCase, children, role, text, walk, xdotool
from tests.gui.driver import name as own_name
from tests.lib.case import ROOT

EXAMPLE = ROOT / "data" / "example" / "example.goldbar"


def size_text(size):
    """As the window writes bytes."""
    for power, unit in ((30, "GB"), (20, "MB"), (10, "KB")):
        if size >> power:
            return f"{size / (1 << power):,.2f} {unit}"
    return f"{size} B"


class PageCase(WindowCase):
    def start(self, *args):
        self.app, self.found = self.launch(*args), {}
        return self.app

    def open_page(self, name):
        """Closes the first tab, whose table could be taken for the page's."""
        button = self.first(BUTTONS, name)
        self.app.key("ctrl+w", "F9")
        self.app.wait(lambda: not self.app.find_all(TABLES))
        button.do_action(0)

    def first(self, roles, name):
        """Unlike App.find(), stops at the first match."""
        return self.app.wait(lambda: next(
            node for node in walk(self.app.root, closed=TABLES) if role(node) in roles
            and text(node) == name and self.app.box(node).width > 0), repr(name))

    def press(self, name):
        self.first(BUTTONS, name).do_action(0)

    def node(self, roles, name):
        """Remembers what it finds, since a search walks the whole window."""
        if name not in self.found:
            self.found[name] = self.first(roles, name)
        return self.found[name]

    def row_nodes(self, name):
        return children(self.node(TABLES, name))[1:]

    def lines(self, name="Summary table"):
        """The rows in sight, without their empty cells."""
        return [tuple(filter(None, map(own_name, children(row)))) for row in self.row_nodes(name)]

    def cell(self, label, name="Summary table"):
        return self.app.wait(lambda: next(cell for row in self.row_nodes(name) for cell in children(row)
                                          if cell.get_name() == label), f"the cell {label!r}")

    def follow_link(self, label, name):
        """Clicks Show in the first row that has this cell."""
        row = self.cell(label, name).get_parent()
        self.app.click(next(cell for cell in children(row) if cell.get_name() == "Show"))

    def text_of(self, name):
        node, reader = self.node(FIELDS, name), self.app.atspi.Text
        return reader.get_text(node, 0, reader.get_character_count(node))

    def command(self, menu, label, mnemonic):
        self.app.key(f"alt+{menu}")
        self.app.choose(label, mnemonic)

    def fill(self, mnemonic, name, words):
        """Replaces the text of a field."""
        self.app.key(f"alt+{mnemonic}", "ctrl+a", "BackSpace")
        self.app.type(str(words))
        self.app.wait_equal(lambda: self.text_of(name), str(words))

    def pick(self, mnemonic, *keys):
        """Moves through a drop-down's list and chooses."""
        def windows():
            return len(xdotool("search", "--onlyvisible", "--pid", self.app.process.pid).split())
        self.app.wait_equal(windows, 1)
        self.app.key(f"alt+{mnemonic}")
        self.app.wait_equal(windows, 2)
        self.app.key(*keys, "Return")
