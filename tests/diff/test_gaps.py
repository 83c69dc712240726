"""A budget does not pass on what a trace is known to miss."""
import gzip
import json
import subprocess

from tests.lib.case import FIXTURES, Case

TEXT = FIXTURES / "text"
LOST = "OS Version: 10.0, Events Lost: 3, Buffers lost: 0"


class GapCase(Case):
    def assert_blind(self, trace, table, *options, saying):
        done = self.goldbar("check", trace, table, "--max", "size=100GB", *options, status=1)
        self.assertRegex(done.stdout, rf"(?s)\ABLIND {table} size .*{saying}")
        self.assertIn("--partial", done.stderr)
        self.goldbar("check", trace, table, "--max", "size=100GB", *options, "--partial")


class Files(GapCase):
    def test_whole_files_pass(self):
        for name, table in ("app.heaptrack", "heap"), ("app.massif", "snapshots"), ("game.xperf.txt", "commit"):
            self.goldbar("check", TEXT / name, table, "--max", "size=100GB")
            self.assertEqual(self.info(TEXT / name)["gaps"], [])

    def test_cut_files(self):
        for path, table, saying in [
            (TEXT / "app.heaptrack", "heap", "closing lines"),
            (TEXT / "app.massif", "snapshots", "cut short"),
            (TEXT / "game.xperf.txt", "commit", "middle of a line"),
            (FIXTURES / "physical" / "drivers.perf.txt", "pool", "cut short"),
        ]:
            with self.subTest(path.name):
                data = path.read_bytes()
                self.assert_blind(self.write("cut", data[:data.index(b"\n", len(data) * 3 // 4) + 3]), table,
                                  saying=saying)

    def test_a_cut_compressed_file(self):
        packed = gzip.compress((TEXT / "game.xperf.txt").read_bytes())
        self.assert_blind(self.write("cut.gz", packed[:-40]), "commit", saying="compressed file")

    def test_lost_events_stay_lost_in_a_store(self):
        trace = self.write("lost.txt", (TEXT / "game.xperf.txt").read_text() + LOST + "\n")
        self.goldbar("import", trace, "-o", "lost.goldbar")
        self.assert_blind("lost.goldbar", "commit", saying=r"lost.*\(3\)")
        self.assertIn("The largest", self.goldbar("check", trace, "commit", "--max", "peak=1", status=1).stdout)
        self.goldbar("check", trace, "commit", "--max", "peak=1", "--partial", status=3)

    def test_a_dump_keeps_the_gaps(self):
        cut = self.write("cut", (TEXT / "app.heaptrack").read_text().rpartition("\n+ ")[0] + "\n")
        self.goldbar("dump", cut, "-o", "dump.txt")
        self.assert_blind("dump.txt", "heap", saying="closing lines")
        self.assertEqual(self.info("dump.txt")["gaps"], self.info(cut)["gaps"])

    def test_a_table_that_was_not_recorded(self):
        for partial in (), ("--partial",):
            done = self.goldbar("check", TEXT / "app.heaptrack", "pool", "--max", "peak=1GB", *partial, status=1)
            self.assertIn("no pool data", done.stderr)
            self.assertEqual(done.stdout, "")
        self.goldbar("check", TEXT / "game.xperf.txt", "problems", "--max", "count=100")
        self.goldbar("check", TEXT / "app.heaptrack", "problems", "--max", "count=0")


class Programs(GapCase):
    def test_a_static_child_blinds_only_budgets_that_cover_it(self):
        source = self.write("a.c", "#include <stdlib.h>\nint main (void) { return !malloc (1000); }\n")
        subprocess.run(["cc", "-static", source, "-o", self.tmp / "hidden"], check=True)
        subprocess.run(["cc", source, "-o", self.tmp / "seen"], check=True)
        self.goldbar("record", "-o", "t", "--", "sh", "-c", "./hidden; ./seen; true")
        self.assert_blind("t", "heap", saying="hidden")
        self.assert_blind("t", "heap", "--filter", "[process]:=hidden", saying="hidden")
        self.goldbar("check", "t", "heap", "--filter", "[process]:=seen", "--max", "peak=1000")


class SlabCaches(GapCase):
    def setUp(self):
        super().setUp()
        events = ["kmalloc: call_site=f+0x1 ptr=0x9000 bytes_alloc=64 node=-1"] + [
            f"kmem_cache_alloc: call_site=f+0x1 ptr={address} name={name} bytes_alloc=256 node=-1"
            for address, name in [("0xa000", "filp"), ("0xb000", "maple_node"), ("0xc000", "own"), ("0xc000", "own")]]
        self.trace = self.write("script.txt", "".join(f"  task 7 [000] 10.{i:06}: kmem:{event}\n"
                                                      for i, event in enumerate(events)))

    def check(self, tag, budget, status):
        return self.goldbar("check", self.trace, "pool", "--filter", f"[tag]:={tag}", "--max", budget,
                            status=status).stdout

    def test_an_upper_bound_can_prove_a_budget_but_not_break_it(self):
        self.assertIn("at most 64 B", self.check("kmalloc-64", "leaked=64", 0))
        self.assertIn("RCU", self.check("kmalloc-64", "leaked=63", 1))
        self.assertIn("unseen", self.check("own", "leaked=255", 1))
        self.check("kmalloc-64", "size=63", 3)
        self.check("filp", "leaked=255", 3)
        self.assertIn("bulk allocations", self.check("maple_node", "leaked=1GB", 1))

    def test_info_and_sql_list_them(self):
        expected = {"kmalloc-64": "too high", "maple_node": "either way", "own": "too high"}
        gaps = self.info(self.trace)["gaps"]
        self.assertEqual({gap["tag"]: gap["effect"] for gap in gaps}, expected)
        self.assertEqual({gap["tables"][0] for gap in gaps}, {"pool"})
        self.assertRegex(self.goldbar("info", self.trace).stdout, r"Gaps:\n.*pool.*frees are missing.*kmalloc-64: ")
        rows = json.loads(self.goldbar("sql", self.trace, "SELECT * FROM gaps", "--format", "json").stdout)
        self.assertEqual(rows, [{**gap, "tables": ",".join(gap["tables"])} for gap in gaps])


class Timelines(Case):
    def draw(self, header, span):
        text = (TEXT / "game.xperf.txt").read_text().replace("EndHeader", header + "\nEndHeader")
        self.goldbar("graph", self.write("game.txt", text), "commit", "--range", span, "-o", "game.png")
        return (self.tmp / "game.png").read_bytes()

    def test_only_the_incomplete_time_of_a_touched_table_is_shaded(self):
        heap, commit = (f"Goldbar/Gap, TimeStamp, {layers}, 0, 20000, Wrapped" for layers in (1, 8))
        self.assertNotEqual(self.draw(commit, ":"), self.draw("", ":"))
        self.assertEqual(self.draw(heap, ":"), self.draw("", ":"))
        self.assertEqual(self.draw(commit, "20us:"), self.draw("", "20us:"))


class Comparisons(Case):
    def test_diff_and_graph_warn_alike(self):
        base, new = TEXT / "app.massif", TEXT / "app.heaptrack"
        graph = "graph", new, "heap", "--flame", "--baseline", base, "-o", "a.svg"
        for command in ("diff", base, new, "heap"), graph:
            self.assertRegex(self.goldbar(*command).stderr, "(?s)different units.*baseline has no heap data")
        self.assertNotIn("baseline", self.goldbar("diff", new, new, "heap").stderr)
