"""Files of every released format version give the same answers for ever, and files of a later version are refused.

Never change the fixtures to make these tests pass.  A new version gets a folder of its own, from
tests/fixtures/compatibility/make.py.
"""
import gzip
import json
import struct

from tests.fixtures.compatibility.make import CAPTURE_VERSION_AT, STORE_VERSION_AT
from tests.lib.case import FIXTURES, Case

V1 = FIXTURES / "compatibility" / "v1"
PAGE = 4096
PRESETS = "config/goldbar/presets/heap.ini"
# A capture has no symbols of its own, and words its problems when it is read.
NOT_IN_A_CAPTURE = {"stack", "function", "line", "module", "free_stack", "other_stack", "description"}


def list_tables(answers):
    return {table for kept in answers.values() for table in kept["tables"]}


class CompatibilityCase(Case):
    folder = V1

    def read(self, name):
        return gzip.decompress((self.folder / f"{name}.gz").read_bytes())

    def unpack(self, name):
        return self.write(name, self.read(name))

    def sums(self, trace, table, group, column, *options):
        return {row[group]: row[column]
                for row in self.table(trace, table, "--group", group, "--columns", column, *options)}


class KeptAnswers(CompatibilityCase):
    """Every row, as the Goldbar that wrote the file gave it."""

    def check_tables(self, trace, tables, without=frozenset()):
        for table, rows in tables.items():
            columns = [column for column in rows[0] if column not in without]

            def flatten(rows):
                return sorted(json.dumps([row[column] for column in columns]) for row in rows)
            with self.subTest(trace=trace.name, table=table):
                now, then = flatten(self.table(trace, table, "--columns", ",".join(columns))), flatten(rows)
                self.assertEqual((len(now), [pair for pair in zip(now, then) if pair[0] != pair[1]][:3]),
                                 (len(then), []), columns)

    def test_stores(self):
        answers = json.loads(self.read("answers.json"))
        first = json.loads(gzip.decompress((V1 / "answers.json.gz").read_bytes()))
        self.assertEqual(len(list_tables(first) & list_tables(answers)), 16)
        for name, kept in answers.items():
            trace = self.unpack(name)
            info = self.info(trace)
            self.assertEqual({key: info[key] for key in kept["info"]}, kept["info"])
            self.check_tables(trace, kept["tables"])
            self.assertEqual(trace.read_bytes(), self.read(name), "reading changed the file")

    def test_a_store_opens_in_a_folder_that_cannot_be_written(self):
        trace = self.write("locked/windows.goldbar", self.read("windows.goldbar"))
        trace.chmod(0o444)
        trace.parent.chmod(0o555)
        self.addCleanup(trace.parent.chmod, 0o755)
        before = trace.parent.stat().st_mtime_ns  # Root is not stopped by the modes.
        self.assertEqual(self.sums(trace, "heap", "process", "peak"), {"game.exe (1784)": 1200})
        self.assertEqual((trace.parent.stat().st_mtime_ns, list(trace.parent.iterdir())), (before, [trace]))

    def test_a_copy_keeps_its_version(self):
        trace, copy = self.unpack("windows.goldbar"), self.tmp / "copy.goldbar"
        self.goldbar("import", trace, "-o", copy)
        self.assertEqual(*(struct.unpack_from(">I", path.read_bytes(), STORE_VERSION_AT) for path in (trace, copy)))
        self.assertEqual(self.info(copy), self.info(trace))

    def test_the_capture_gives_what_its_store_holds(self):
        kept = json.loads(self.read("answers.json"))["linux.goldbar"]
        self.check_tables(self.unpack("linux.capture"), kept["tables"], NOT_IN_A_CAPTURE)


class StatedAnswers(CompatibilityCase):
    """Figures worked out from sample.c and make.py, which no Goldbar computed."""

    def test_linux(self):
        for trace in self.unpack("linux.goldbar"), self.unpack("linux.capture"):
            span = ("--range", "begin:loaded")
            self.assertEqual(self.sums(trace, "heap", "type", "count", *span, "--filter", "[size]:=1000"),
                             {"AIFO": 3})
            self.assertEqual(self.sums(trace, "custom", "ended_by", "size"),
                             {"free": 256, "overwritten": 128, "exit": 512})
            self.assertEqual(self.sums(trace, "problems", "allocator", "count"), {"Arena": 1})
            self.assertEqual(list(self.sums(trace, "resident", "snapshot", "count")), ["loaded"])

    def test_names_are_inside_the_store(self):
        trace = self.unpack("linux.goldbar")
        leaked = self.sums(trace, "heap", "function", "leaked")
        self.assertEqual((leaked["keep"], leaked["work"], leaked["main"]), (3000, 0, 777))
        self.assertEqual(self.sums(trace, "heap", "function", "temporary")["work"], 5)
        self.assertEqual(self.sums(trace, "commit", "ended_by", "size", "--callees", "map"),
                         {"free": 4 * PAGE, "exit": 12 * PAGE})

    def test_windows(self):
        trace = self.unpack("windows.goldbar")
        for question, answer in {
            ("heap", "type", "impacting_size", "--range", "level:menu"): {"AOFO": 0, "AOFI": -300, "AIFO": 500},
            ("heap", "process", "peak"): {"game.exe (1784)": 1200},
            ("commit", "ended_by", "size"): {"free": 2 * PAGE, "never": 6 * PAGE},
            ("title-memory", "memory_class", "leaked"): {"Title": 6 * PAGE, "Legacy": 0x10000 + 0x4000},
            ("pool", "tag", "leaked"): {"Vide": 96, "File": 0},
            ("contiguous", "driver", "size"): {"video.sys": 1 << 20},
            ("custom", "metadata", "leaked"): {"5": 1536, "6": 512},
            ("faults", "path", "size"): {"level.pak": 2 * PAGE},
            ("resident", "mm_list", "size"): {"Active": PAGE, "Standby": 2 * PAGE},
        }.items():
            with self.subTest(question):
                self.assertEqual(self.sums(trace, *question), answer)

    def test_budgets_know_what_was_missed(self):
        done = self.goldbar("check", self.unpack("lost.goldbar"), "commit", "--max", "peak=100GB", status=1)
        self.assertRegex(done.stdout, r"Events were lost.*\(3\)")
        for name in "linux.goldbar", "linux.capture":
            trace = self.unpack(name)
            self.goldbar("check", trace, "heap", "--max", "peak=1GB")
            self.assertIn("at most", self.goldbar("check", trace, "pool", "--max", "peak=1GB",
                                                  "--filter", "[tag]:~<kmalloc").stdout)

    def test_presets(self):
        self.write(PRESETS, (V1 / "heap.ini").read_bytes())
        trace = self.unpack("windows.goldbar")
        self.assertEqual(self.table(trace, "heap", "--preset", "Large Blocks"),
                         [{"ended_by": "never", "size": 900, "size:max": 500, "count": 2}])
        self.assertEqual(self.table(trace, "heap", "--preset", "Who Calls It"),
                         [{"stack": ["game.exe!+0x1010", "game.exe!+0x3000"], "size": 700}])
        self.goldbar("check", trace, "heap", "--preset", "Large Blocks", status=3)


class SinceVersion2:
    def test_scans(self):
        trace = self.unpack("holders.goldbar")
        self.assertEqual(self.sums(trace, "heap", "reach", "leaked", "--filter", "[function]:=keep"),
                         {"reachable": 3000})
        self.assertEqual(self.sums(trace, "holders", "root", "size", "--filter", "[function]:=keep",
                                   "--snapshot", "loaded"), {"sample!kept": 3000})

    def test_estimates(self):
        trace = self.unpack("sampled.goldbar")
        self.assertEqual(self.info(trace)["sampled"]["heap"], 16)
        self.assertEqual(self.sums(trace, "heap", "function", "leaked")["keep"], 3000)

    def test_a_profile(self):
        self.assertEqual(self.sums(self.unpack("profile.goldbar"), "profile", "tenant", "size"), {"a": 2000, None: 64})


for later in sorted(set(V1.parent.glob("v*")) - {V1}):
    name = f"Answers_{later.name.replace('-', '_')}"
    globals()[name] = type(name, (KeptAnswers, StatedAnswers, SinceVersion2), {"folder": later})


class LaterVersions(CompatibilityCase):
    """The version is one more than what this Goldbar writes."""

    def check_refused(self, name, fresh, layout, offset):
        data = bytearray(self.read(name))
        later = struct.unpack_from(layout, fresh.read_bytes(), offset)[0] + 1
        struct.pack_into(layout, data, offset, later)
        trace = self.write(name, bytes(data))
        for command in ("info",), ("table", "heap"), ("import", "-o", "out.goldbar"):
            done = self.goldbar(command[0], trace, *command[1:], status=1)
            self.assertRegex(done.stderr, rf"newer Goldbar.* version {later}\b")
            self.assertEqual(done.stdout, "")
        self.assertFalse((self.tmp / "out.goldbar").exists())
        self.assertEqual(trace.read_bytes(), data)

    def test_a_store(self):
        self.goldbar("import", FIXTURES / "text" / "app.massif", "-o", "fresh")
        self.check_refused("linux.goldbar", self.tmp / "fresh", ">I", STORE_VERSION_AT)

    def test_a_capture(self):
        self.goldbar("record", "--raw", "-o", "fresh", "--", "true")
        self.check_refused("linux.capture", self.tmp / "fresh", "<I", CAPTURE_VERSION_AT)

    def test_a_file_of_presets_and_a_single_preset(self):
        trace, text = self.unpack("windows.goldbar"), (V1 / "heap.ini").read_text()
        for group in "[Goldbar Presets]", "[Large Blocks]":
            self.write(PRESETS, text.replace(f"{group}\nVersion=1", f"{group}\nVersion=2"))
            done = self.goldbar("table", trace, "heap", "--preset", "Large Blocks", status=None)
            self.assertNotEqual(done.returncode, 0)
            self.assertRegex(done.stderr, "by a newer (version of )?Goldbar")
            self.assertEqual(done.stdout, "")
