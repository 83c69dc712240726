"""What the tests of the window and of its graphs share."""
import re

from tests.gui.driver import FIELDS, WindowCase
from tests.lib.story import story

WHOLE = "0 s to 10 s"


class StoryCase(WindowCase):
    def setUp(self):
        super().setUp()
        self.trace = self.write("story.txt", story())

    def open(self, *options, group="process", columns="size", **variables):
        self.app = self.launch(self.trace, "heap", "--group", group, "--columns", columns, *options,
                               **variables)
        self.app.wait(self.total)
        return self.app

    def total(self, index=0):
        return next(filter(None, self.app.rows(index)[-1][1:]))

    def description(self, index=0):
        return self.app.timeline(index).get_description()

    def times(self, index=0):
        """The range in seconds, then the selection if there is one."""
        return [float(time) for time in re.findall(r"([\d.]+) s\b", self.description(index))]

    def at(self, seconds, index=0):
        """A point in the timeline, near enough to that time."""
        start, end = self.times(index)[:2]
        box = self.app.box(self.app.timeline(index))
        left, right = box.x + 66, box.x + box.width - 8
        return int(left + (right - left) * (seconds - start) / (end - start)), box.y + box.height // 2

    def menu(self, key, label, mnemonic):
        self.app.key(key)
        self.app.choose(label, mnemonic)

    def answer(self, title, words):
        """Types over the field of the dialog that is opening."""
        self.app.find(FIELDS, title, self.app.wait_for_dialog(title))
        self.app.key("ctrl+a")
        self.app.type(words)
        self.app.key("Return")
