"""The direction of includes between the folders of app/, as docs/architecture.md states it."""
import re
import unittest

from tests.lib.case import ROOT

ENGINE = {"base", "store", "analysis"}
MAY_INCLUDE = {
    "include": set(),
    "capture": set(),
    "preload": {"capture", "include"},
    "base": set(),
    "record": {"base", "capture", "symbols"},
    "symbols": {"base"},
    "store": {"base"},
    "import": {"base", "store", "capture"},
    "analysis": {"base", "store"},
    "settings": ENGINE,
    "sql": ENGINE,
    "export": ENGINE,
    "draw": ENGINE,
    "document": ENGINE | {"import", "symbols", "settings", "record", "capture"},
    "workflow": {"base", "record", "document"},
    "cli": ENGINE | {"workflow", "document", "settings", "sql", "export", "draw", "record", "capture"},
    "ui": ENGINE | {"workflow", "document", "settings", "sql", "export", "draw", "record", "capture"},
}
OUTSIDE = {
    r"g[dst]k/": {"ui"},
    r"cairo|pango": {"draw", "ui"},
    r"sqlite3": {"store", "sql", "export"},
    r"glib|gio/": set(MAY_INCLUDE) - {"include", "capture", "preload"},
}


def includes():
    for path in sorted((ROOT / "app").rglob("*.[ch]")):
        for name in re.findall(r'^\s*#\s*include\s+["<]([^">]+)', path.read_text(), re.M):
            yield path.relative_to(ROOT / "app"), name


class Layout(unittest.TestCase):
    def test_folders_include_only_what_lies_below_them(self):
        seen = [(path, name) for path, name in includes() if name.split("/")[0] in MAY_INCLUDE]
        self.assertGreater(len(seen), 100)
        self.assertEqual([f"{path}: {name}" for path, name in seen
                          if name.split("/")[0] not in MAY_INCLUDE[path.parts[0]] | {path.parts[0]}], [])
        self.assertEqual([f"{path}: {name}" for path, name in includes() if ".." in name], [])

    def test_libraries_stay_in_their_folders(self):
        self.assertEqual([f"{path}: {name}" for path, name in includes() for pattern, folders in OUTSIDE.items()
                          if re.match(pattern, name) and path.parts[0] not in folders], [])

    def test_private_headers_stay_private(self):
        self.assertEqual([f"{path}: {name}" for path, name in includes()
                          if name.endswith("-private.h") and not name.startswith(path.parts[0] + "/")], [])

    def test_importers_do_not_include_each_other(self):
        importers = {path.parent.name for path in (ROOT / "app" / "import").rglob("gb-*-importer.c")}
        self.assertIn("xperf", importers)
        self.assertEqual([f"{path}: {name}" for path, name in includes() for other in importers
                          if path.parts[0] == "import" and name.startswith(f"import/{other}/")
                          and path.parts[1] != other], [])
