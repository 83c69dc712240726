"""The layout of app/, as docs/architecture.md states it."""
import collections
import functools
import graphlib
import re
import unittest
from pathlib import PurePath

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
    "document": ENGINE | {"import", "symbols", "settings"},
    "workflow": ENGINE | {"import", "record", "draw", "document"},
    "cli": ENGINE | {"workflow", "document", "settings", "sql", "export", "draw", "record", "capture"},
    "ui": ENGINE | {"workflow", "document", "settings", "sql", "export", "draw", "record", "capture"},
}
OUTSIDE = {
    r"g[dst]k/|adwaita|gtksourceview": {"ui"},
    r"cairo|pango": {"draw", "ui"},
    r"sqlite3": {"store", "sql", "export"},
    r"glib|gio/": set(MAY_INCLUDE) - {"include", "capture", "preload"},
}
# Lowest first.
ANALYSIS_ROOMS = ["schema", "trace", "columns", "view", "scan", "pivot", "series", "report"]
MOST_SOURCES = 20
# These have reports, sample queries or options of their own.
MAJOR_TABLES = {"heap", "commit", "custom", "pool", "resident", "events", "profile"}


@functools.cache
def sources():
    """The text of each C file without its comments, by its path in app/."""
    return {PurePath(path.relative_to(ROOT / "app")):
            re.sub(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\])')|/\*.*?\*/""", r"\1", path.read_text(), flags=re.S)
            for path in sorted((ROOT / "app").rglob("*.[ch]"))}


def includes():
    for path, text in sources().items():
        for name in re.findall(r'^\s*#\s*include\s+["<]([^">]+)', text, re.M):
            yield path, name


def own_includes():
    return [(path, PurePath(name)) for path, name in includes() if PurePath(name) in sources()]


def reach(header):
    """The folder that may include a header, with all that lies in it."""
    if header.name.endswith("-private.h"):
        return header.parent
    return PurePath(header.parts[0] if header.name.endswith("-internal.h") else ".")


def module(path):
    """x.c, x.h, x-private.h and x-internal.h are one module."""
    return re.sub(r"(-private|-internal)?\.[ch]$", "", path.name)


def calls():
    """Each source with the sources whose functions it names.  A shared header would hide these from includes()."""
    homes = {name: path for path, text in sources().items() if path.suffix == ".c"
             for name in re.findall(r"^(?!static).+\n(gb_\w+) \(", text, re.M)}
    return [(path, homes[name]) for path, text in sources().items() if path.suffix == ".c"
            for name in set(re.findall(r"\bgb_\w+", text)) & homes.keys()]


def find_cycles():
    """One cycle, if there is any, among the modules of each folder."""
    graphs = collections.defaultdict(lambda: collections.defaultdict(set))
    for path, used in own_includes() + calls():
        if path.parent == used.parent and module(path) != module(used):
            graphs[str(path.parent)][module(path)].add(module(used))
    cycles = {}
    for folder, graph in graphs.items():
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            cycles[folder] = " -> ".join(reversed(error.args[1]))
    return cycles


def define_types(text):
    """The Gb names that a text gives to a struct, an enum or another type."""
    found = re.findall(r"^\} (Gb\w+);|^struct _?(Gb\w+)$"
                       r"|^typedef (?!struct )[^;({]*?(?:\(\*)?\b(Gb\w+)[;)]", text, re.M)
    return {"".join(groups) for groups in found}


class Layout(unittest.TestCase):
    maxDiff = None

    def test_folders_include_only_what_lies_below_them(self):
        seen = [(path, name) for path, name in includes() if name.split("/")[0] in MAY_INCLUDE]
        self.assertGreater(len(seen), 100)
        self.assertEqual([f"{path}: {name}" for path, name in seen
                          if name.split("/")[0] not in MAY_INCLUDE[path.parts[0]] | {path.parts[0]}], [])
        self.assertEqual([f"{path}: {name}" for path, name in includes() if ".." in name], [])

    def test_libraries_stay_in_their_folders(self):
        self.assertEqual([f"{path}: {name}" for path, name in includes() for pattern, folders in OUTSIDE.items()
                          if re.match(pattern, name) and path.parts[0] not in folders], [])

    def test_the_rooms_of_analysis_include_only_what_lies_below_them(self):
        ranks = [(path, header, ANALYSIS_ROOMS.index(path.parts[1]), ANALYSIS_ROOMS.index(header.parts[1]))
                 for path, header in own_includes() + calls() if path.parts[0] == header.parts[0] == "analysis"]
        self.assertGreater(len(ranks), 50)
        self.assertEqual([f"{path}: {header}" for path, header, upper, lower in ranks if lower > upper], [])

    def test_private_headers_stay_private(self):
        self.assertEqual([f"{path}: {header}" for path, header in own_includes()
                          if not path.is_relative_to(reach(header))], [])

    def test_no_header_passes_on_one_that_is_more_private(self):
        self.assertEqual([f"{path}: {header}" for path, header in own_includes()
                          if path.suffix == ".h" and not reach(path).is_relative_to(reach(header))], [])

    def test_no_header_is_private_only_by_a_comment(self):
        self.assertEqual([str(path) for path in sources() if path.suffix == ".h" and reach(path) == PurePath(".")
                          and re.search(r"Private\s+(\* )?to", (ROOT / "app" / path).read_text())], [])

    def test_the_modules_of_a_folder_make_no_cycle(self):
        self.assertEqual(find_cycles(), {})

    def test_no_folder_is_crowded(self):
        counts = collections.Counter(str(path.parent) for path in sources() if path.suffix == ".c")
        self.assertEqual({folder: count for folder, count in counts.items() if count > MOST_SOURCES}, {})

    def test_each_type_name_has_one_meaning(self):
        homes = collections.defaultdict(list)
        for path, text in sources().items():
            for name in define_types(text):
                homes[name].append(str(path))
        self.assertLessEqual({"GbTable", "GbTrace", "GbWindow", "GbTick", "GbJobFunc"}, set(homes))
        self.assertEqual({name: paths for name, paths in homes.items() if len(paths) > 1}, {})

    def test_a_minor_table_is_named_in_at_most_three_files(self):
        tables = re.findall(r'^  \{ \{ "([\w-]+)"', sources()[PurePath("analysis/schema/gb-table.c")], re.M)
        self.assertLess(MAJOR_TABLES, set(tables))

        def names(text):
            """Whole literals, the lists of tables in the table of columns, and SQL's literals."""
            lists = re.findall(r'(?:\.tables =|#define \w+) "([a-z -]+)"', text)
            return {*re.findall(r"""["']([a-z-]+)["']""", text), *" ".join(lists).split()}
        named = {str(path): names(text) for path, text in sources().items()
                 if "analysis" in MAY_INCLUDE[path.parts[0]] | {path.parts[0]}}
        homes = {table: [path for path in named if table in named[path]] for table in set(tables) - MAJOR_TABLES}
        self.assertEqual({table: paths for table, paths in homes.items() if len(paths) > 3}, {})

    def test_importers_do_not_include_each_other(self):
        importers = {path.parent.name for path in (ROOT / "app" / "import").rglob("gb-*-importer.c")}
        self.assertIn("xperf", importers)
        self.assertEqual([f"{path}: {name}" for path, name in includes() for other in importers
                          if path.parts[0] == "import" and name.startswith(f"import/{other}/")
                          and path.parts[1] != other], [])
