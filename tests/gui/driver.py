"""Drives goldbar-gui as a user would: reads through AT-SPI and acts through xdotool.

    class Tests(WindowCase):
        def test_rows(self):
            app = self.launch(trace, "heap", "--group", "process")
            app.wait(lambda: app.rows()[0][0] == "game (7)")

A test fails if the program logs a warning or a critical (but for LATE_TOOLTIP), or does not exit cleanly when asked.
With GOLDBAR_SCREENSHOTS set to a folder, screenshot() writes there, as does a wait that fails.
"""
import functools
import itertools
import os
import re
import subprocess
import time
from pathlib import Path

from tests.gui import desktop
from tests.lib.case import BUILD, Case

GUI = BUILD / "app" / "goldbar-gui"
PATIENCE = float(os.environ.get("GOLDBAR_TEST_PATIENCE", 60))
COMPLAINT = re.compile(r"-(CRITICAL|WARNING|ERROR) \*\*|Sanitizer|runtime error:")
# GTK 4.8 never frees a GtkMenuButton's menu that is open when its window closes, and a tooltip that is due then
# asks that menu for the surface it has lost.  A program of nothing but such a button logs the same two lines.
LATE_TOOLTIP = re.compile(r"\s+".join(
    rf"\(\S+\): {domain}-CRITICAL \*\*: [\d:.]+ {function}: assertion 'GDK_IS_SURFACE \(surface\)' failed"
    for domain, function in (("Gdk", "gdk_surface_get_device_position"), ("Gtk", "_gtk_widget_find_at_coords"))))
TABLES = ("tree table", "table")
# AT-SPI and GTK have both renamed roles over the years.
BUTTONS = ("push button", "button", "toggle button")
MENU_ITEMS = ("menu item", "check menu item", "radio menu item")
FIELDS = ("text", "entry")
LEAVES = ("label", "image", "scroll bar", "separator")


def xdotool(*args):
    return subprocess.run(["xdotool", *map(str, args)], capture_output=True, text=True, timeout=120).stdout


def children(node):
    return [child for i in range(node.get_child_count()) if (child := node.get_child_at_index(i))]


@functools.lru_cache(maxsize=20000)
def role(node):
    """Each question is a round trip, and a role never changes."""
    return node.get_role_name()


def walk(node, closed=()):
    """The node and all below it, but not what is inside the roles of closed."""
    yield node
    if role(node) not in closed and role(node) not in LEAVES:
        for child in children(node):
            yield from walk(child, closed)


@functools.lru_cache(maxsize=20000)
def is_furniture(node):
    """What surrounds the tabs, and so holds no table or graph."""
    return role(node) in BUTTONS + ("menu bar",) or node.get_name() in ("Graph Explorer", "AdwTabBar", "AdwGizmo")


def walk_content(node):
    """As walk(), in a fraction of the round trips."""
    yield node
    if role(node) not in TABLES + LEAVES and not is_furniture(node):
        for child in children(node):
            yield from walk_content(child)


def name(node):
    """The node's own name.  GTK 4.8 names an unlabelled widget after its class, which is no name."""
    found = node.get_name() or ""
    # It also names a button with a mnemonic twice: "_Open Open".
    if "_" in found and found[:len(found) // 2].replace("_", "") == found[len(found) // 2 + 1:]:
        return found[len(found) // 2 + 1:]
    return "" if re.fullmatch(r"(Gtk|Gb|Adw)[A-Z]\w+", found) else found


def text(node):
    """The first name at or below the node."""
    return next(filter(None, map(name, walk(node))), "")


class App:
    """One running goldbar-gui.  Points are (x, y) in the coordinates of its main window."""

    def __init__(self, argv, env, folder):
        import gi
        gi.require_version("Atspi", "2.0")
        from gi.repository import Atspi, GLib
        self.atspi, self.glib = Atspi, GLib
        Atspi.set_timeout(int(PATIENCE * 1000), int(PATIENCE * 1000))
        self.log = folder / f"window-{time.monotonic_ns()}.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(argv, env=env, cwd=folder, stdin=subprocess.DEVNULL,
                                            stdout=log, stderr=log)
        self.root = self.xid = None

    def find_root(self):
        pid = self.process.pid
        self.root = self.wait(lambda: next((app for app in children(self.atspi.get_desktop(0))
                                            if app.get_process_id() == pid), None))
        self.root.set_cache_mask(self.atspi.Cache.NONE)

    def attach(self):
        pid = self.process.pid
        self.find_root()

        def active_window():
            xid = xdotool("getactivewindow").strip()
            return xid and xdotool("getwindowpid", xid).strip() == str(pid) and xid
        self.xid = self.wait(active_window, "the window to have the keyboard")
        self.wait(lambda: self.box(self._content()).width > 0)

    def wait(self, probe, what=None):
        """Returns the first true answer of probe(), which may trip over widgets that come and go."""
        deadline = time.monotonic() + PATIENCE
        while True:
            while self.glib.MainContext.default().iteration(False):
                pass
            try:
                if last := probe():
                    return last
            except (self.glib.Error, LookupError, StopIteration, AttributeError, ValueError) as error:
                last = error
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.screenshot(f"failure-{self.process.pid}")
                raise AssertionError(f"Gave up waiting for {what or 'a condition'}: last {last!r}, "
                                     f"exit status {self.process.poll()}\n{self.log.read_text()}")
            time.sleep(0.1)

    def wait_equal(self, probe, expected):
        """Waits until probe() gives expected; a failure says what it gave instead."""
        seen = [None]

        def matches():
            seen[0] = probe()
            return seen[0] == expected
        try:
            self.wait(matches, repr(expected))
        except AssertionError as error:
            raise AssertionError(f"Saw {seen[0]!r}. {error}") from None

    # Reading

    def box(self, node):
        return node.get_extents(self.atspi.CoordType.WINDOW)

    def has_state(self, node, state):
        """state is a name such as "FOCUSED", "SELECTED", "EXPANDED" or "PRESSED"."""
        return node.get_state_set().contains(getattr(self.atspi.StateType, state))

    def find_all(self, roles=None, named=None, within=None):
        """Nodes outside tables, by a role or a tuple of roles, and by a name or a pattern."""
        return list(self._search(roles, named, within))

    def _search(self, roles, named, within):
        roles = (roles,) if isinstance(roles, str) else roles

        def is_named(node):
            found = text(node) if roles else name(node)
            return named.search(found) if isinstance(named, re.Pattern) else found == named
        return (node for node in walk(within or self.root, closed=TABLES)
                if (not roles or role(node) in roles) and (named is None or is_named(node)))

    def find(self, roles=None, named=None, within=None):
        """Waits for the first such node that has a size."""
        return self.wait(lambda: next(node for node in self._search(roles, named, within)
                                      if self.box(node).width > 0), f"{roles} named {named!r}")

    def labels(self, within=None):
        return [name(node) for node in self.find_all("label", within=within)]

    def wait_for_text(self, part):
        """Waits for a label that contains part, and returns its whole text."""
        return self.wait(lambda: next(label for label in self.labels() if part in label), repr(part))

    def meters(self):
        """The progress bars of jobs.  Newer GTKs give that role to a pane's spinner too."""
        return [node for node in self.find_all("progress bar") if name(node) != "Working"]

    def tabs(self):
        """Their titles.  libadwaita 1.2 gives a tab no role, and names it after its class."""
        return [text(node).removesuffix(" Close Tab") for node in walk(self.root, closed=TABLES)
                if role(node) == "page tab" or role(node) == "filler" and node.get_name() == "AdwTab"]

    def timeline(self, index=0):
        return self.wait(lambda: self._nth(index, lambda node: role(node) == "image" and name(node) == "Timeline"),
                         "the timeline")

    def table(self, index=0):
        return self._nth(index, lambda node: role(node) in TABLES)

    def _nth(self, index, test):
        return list(itertools.islice(filter(test, walk_content(self.root)), index + 1))[index]

    def headers(self, index=0):
        """Header cells by title, left to right."""
        cells = [cell for cell in children(children(self.table(index))[0]) if self.box(cell).width > 0]
        return {text(cell): cell for cell in sorted(cells, key=lambda cell: self.box(cell).x)}

    def row_nodes(self, index=0):
        """The rows in sight, top to bottom."""
        table = self.table(index)
        header, *rest = children(table)
        top, bottom = (box.y + box.height for box in map(self.box, (header, table)))
        placed = [(self.box(node), node) for node in rest]
        return [row for box, row in sorted(placed, key=lambda pair: pair[0].y)
                if box.height > 0 and top <= box.y + box.height // 2 < bottom]

    def rows(self, index=0):
        """The texts of the cells in sight."""
        return [[name(cell) for cell in children(row)] for row in self.row_nodes(index)]

    def cell(self, label, index=0):
        """Waits for the first cell in sight with this text."""
        return self.wait(lambda: next(cell for row in self.row_nodes(index) for cell in children(row)
                                      if name(cell) == label), f"the cell {label!r}")

    # Acting

    def point(self, node, across=0.5, down=0.5):
        box = self.box(node)
        return int(box.x + box.width * across), int(box.y + box.height * down)

    def _content(self):
        """The widest child of the main window, which reaches both of its edges."""
        return max(children(children(self.root)[0]), key=lambda node: self.box(node).width)

    def place(self, target):
        """In the X window.  GTK's own coordinates start inside a border that varies by version."""
        x, y = target if isinstance(target, tuple) else self.point(target)
        width = int(re.search(r"WIDTH=(\d+)", xdotool("getwindowgeometry", "--shell", self.xid))[1])
        content = self.box(self._content())
        inset = (width - content.width) // 2 - content.x
        return x + inset, y + inset

    def _motion(self, target):
        return "mousemove", "--window", self.xid, *self.place(target)

    def move(self, target):
        """A target is a node or a point."""
        xdotool(*self._motion(target))

    def click(self, target, button=1, times=1, holding=None):
        """Buttons 4 and 5 turn the wheel.  holding is a key such as "ctrl"."""
        clicks = ("click", "--repeat", times, "--delay", 40, button)
        if holding:
            clicks = ("keydown", holding, *clicks, "keyup", holding)
        xdotool(*self._motion(target), "sleep", 0.05, *clicks)

    def drag(self, source, target, button=1, before_release=None):
        """Moves in steps, as GTK starts a drag only after several motions."""
        *move, x0, y0 = self._motion(source)
        *move, x1, y1 = self._motion(target)
        script = [*move, x0, y0, "sleep", 0.05, "mousedown", button]
        for step in range(1, 9):
            script += ["sleep", 0.04, *move, x0 + (x1 - x0) * step // 8, y0 + (y1 - y0) * step // 8]
        xdotool(*script, "sleep", 0.05)
        try:
            if before_release:
                before_release()
        finally:
            xdotool("mouseup", button)

    def key(self, *keys):
        xdotool("key", "--delay", 30, *keys)

    def type(self, words):
        xdotool("type", "--delay", 15, "--", words)

    def press(self, label, within=None):
        """Activates a button through AT-SPI, which also reaches dialogs and popovers."""
        self.find(BUTTONS, label, within).do_action(0)

    def menu_items(self):
        """The labels in open menus; newer GTKs give only empty ones."""
        return [text(node).replace("_", "") for node in walk(self.root, closed=("table row",))
                if role(node) in MENU_ITEMS and role(node.get_parent()) != "menu bar"
                and self.box(node).width > 0]

    def choose(self, label, mnemonic):
        """Picks an item of the menu that is opening, by its mnemonic."""
        self.wait(lambda: (items := self.menu_items()) and (label in items or not any(items)),
                  f"the menu item {label!r}")
        self.key(mnemonic)

    def wait_for_dialog(self, title):
        """Waits for a window with this title to have the keyboard, and returns it."""
        self.wait(lambda: xdotool("getactivewindow", "getwindowname").strip() == title, repr(title))
        return self.wait(lambda: children(self.root)[1:][-1])

    def wait_for_main_window(self):
        self.wait(lambda: xdotool("getactivewindow").strip() == self.xid and len(children(self.root)) == 1)

    def choose_file(self, title, path):
        """Gives a path to the file dialog that is opening."""
        dialog = self.wait_for_dialog(title)
        self.key("ctrl+l")
        # Typing would race with the dialog's own completion.
        self.atspi.EditableText.set_text_contents(self.find(FIELDS, within=dialog), str(path))
        button = self.find(BUTTONS, re.compile("^(Open|Save)$"), dialog)

        def accepted():
            if xdotool("getactivewindow", "getwindowname").strip() != title:
                return True
            # The dialog ignores this until it has read the folder.
            button.do_action(0)
            time.sleep(0.3)
        self.wait(accepted, "the file dialog to close")
        self.wait_for_main_window()

    def wait_for_drag(self, pid=None):
        """For before_release: waits for the icon of a drag and drop, which is a window."""
        pid = pid or self.process.pid
        self.wait(lambda: len(xdotool("search", "--onlyvisible", "--pid", pid).split()) > 1)
        for step in (1, -1, 1, -1):
            xdotool("sleep", 0.1, "mousemove_relative", "--", step, 0)

    def measure(self, node, formula, *operators, part=(0, 0, 1, 1)):
        """An ImageMagick formula over a node's pixels.  part is left, top, width and height, as shares."""
        box = self.box(node)
        x, y = self.place(self.point(node, *part[:2]))
        crop = f"{int(box.width * part[2])}x{int(box.height * part[3])}+{x}+{y}"
        pixels = subprocess.check_output(["import", "-silent", "-window", self.xid, "-crop", crop, "ppm:-"])
        return float(subprocess.check_output(["convert", "ppm:-", *operators, "-format", f"%[fx:{formula}]", "info:"],
                                             input=pixels))

    def brightness(self):
        """Of the whole window, from 0 to 1."""
        return float(subprocess.check_output(["import", "-silent", "-window", self.xid, "-resize", "1x1!",
                                              "-format", "%[fx:intensity]", "info:"]))

    def screenshot(self, title):
        if folder := os.environ.get("GOLDBAR_SCREENSHOTS"):
            Path(folder).mkdir(parents=True, exist_ok=True)
            place = dict(line.split("=") for line in
                         xdotool("getwindowgeometry", "--shell", self.xid or 0).split())
            crop = ["-crop", "{WIDTH}x{HEIGHT}+{X}+{Y}".format(**place), "+repage"] if place else []
            subprocess.run(["import", "-silent", "-window", "root", *crop, f"{folder}/{title}.png"])

    def resize(self, width, height):
        xdotool("windowmove", self.xid, 0, 0, "windowsize", self.xid, width, height)
        self.wait(lambda: 0 <= width - self.box(self._content()).width <= 24)

    def close(self, status=0):
        """Asks the program to end, as the desktop does at logout, and checks how it went."""
        desktop.end(self.process)
        log = self.log.read_text(errors="replace")
        if COMPLAINT.search(LATE_TOOLTIP.sub("", log, count=1)) or self.process.returncode != status:
            raise AssertionError(f"goldbar-gui ended with status {self.process.returncode}:\n{log}")


class WindowCase(Case):
    def setUp(self):
        variables = desktop.start()
        super().setUp()
        self.env.update(variables)
        self.env["HOME"] = str(self.tmp)

    def launch(self, *args, **variables):
        """Starts goldbar-gui, with more environment variables if given, and waits for its window."""
        app = App([GUI, *map(str, args)], {**self.env, **variables}, self.tmp)
        self.addCleanup(app.close)
        app.attach()
        return app
