"""pprof, jemalloc and DHAT files, against a model and against those tools' own figures."""
import collections
import gzip
import json
import math
import random
import re
import shutil
import subprocess
import unittest

from tests.lib import profiles
from tests.lib.case import ROOT, SHARED, Case, expected_figures, needs_shared
from tests.lib.profiles import Pprof
from tests.lib.recording import build, functions

MEASURES = ("allocations", "allocated", "count", "size")
HOARD = """#include <stdlib.h>
void *volatile kept;
__attribute__ ((noinline)) void hoard (void) { kept = malloc (%d); }
__attribute__ ((noinline)) void churn (void) { free (kept = malloc (70000)); }
int main (void) { for (int i = 0; i < 300; i++) churn (), hoard (); return 0; }
"""


class HeapProfileCase(Case):
    def sums(self, trace, group, column, *options):
        rows = self.table(trace, "profile", "--group", group, "--columns", column, *options)
        return {row[group]: row[column] for row in rows}

    def total(self, trace, column, *options):
        return sum(self.sums(trace, "process", column, *options).values())

    def findings(self, trace):
        report = json.loads(self.goldbar("report", trace, "--format", "json").stdout)
        return {finding["id"]: finding for finding in report["findings"]}

    def refusal(self, content):
        return self.goldbar("info", self.write("refused", content), status=1).stderr

    def hoarder(self, size=100000, *flags):
        return build(self.write(f"hoard{size}.c", HOARD % size), "-O1", *flags, name="hoard")


class Pprofs(HeapProfileCase):
    def test_sums_by_stack_are_the_models(self):
        for seed in range(4):
            chance, profile = random.Random(seed), Pprof(stride=(1, 4099)[seed % 2])
            model = collections.defaultdict(lambda: [0] * 4)
            for _ in range(200):
                stack = chance.choices(["a", "b", "c+d", "e+a+b"], k=chance.randint(1, 4))
                values = [chance.randrange(-5 * (seed == 3), 2 ** chance.randint(1, 45)) for _ in MEASURES]
                profile.sample(stack, values, packed=chance.random() < 0.5)
                sums = model[tuple("+".join(stack).split("+"))]
                sums[:] = map(sum, zip(sums, values))
            path = self.write(f"{seed}.pb", (bytes, gzip.compress)[seed // 2](profile.encode()))
            rows = self.table(path, "profile", "--group", "stack", "--columns", ",".join(MEASURES))
            self.assertEqual({tuple(functions(row["stack"])): [row[m] for m in MEASURES] for row in rows}, model)

    def test_labels_lines_and_estimates(self):
        path = self.write("heap.pb", profiles.go_heap().encode())
        self.assertEqual(self.sums(path, "tenant", "size"), {"a": 2000, None: 64})
        self.assertEqual(self.sums(path, "blame_line", "allocated", "--filter", "[bytes]:>50"),
                         {"/src/main.remember.go:13": 3000})
        self.assertIn("~", self.goldbar("table", path, "profile").stdout)
        rows = json.loads(self.goldbar("sql", path, "SELECT sum(size) AS s FROM profile WHERE tenant = 'a'",
                                       "--format", "json").stdout)
        self.assertEqual(rows, [{"s": 2000}])

    def test_a_measure_that_the_file_lacks_is_absent(self):
        profile = Pprof(["inuse_space/bytes"], period=0)
        profile.sample(["main"], [4096])
        path = self.write("rust.pb", profile.encode())
        self.assertEqual(self.sums(path, "blame", "count"), {"main": None})
        self.goldbar("check", path, "profile", "--max", "count=1", status=1)
        self.goldbar("check", path, "profile", "--max", "size=4095", status=3)

    def test_tcmallocs_allocation_profile_is_not_live_memory(self):
        for default, live in ("space", 800), ("objects", None):
            profile = Pprof(["objects/count", "space/bytes"])
            profile.set(14, default)
            profile.sample(["main"], [2, 800])
            self.assertEqual(self.sums(self.write(default, profile.encode()), "blame", "size"), {"main": live})

    def test_a_difference_is_reported_as_one(self):
        profile = profiles.go_heap()
        profile.sample(["main.shrinks"], [0, 0, -1, -64])
        live = self.findings(self.write("delta.pb", profile.encode()))["live"]
        self.assertEqual((live["bytes"], live["standard_error"]), (2000, None))
        self.assertIn("net change", live["headline"])

    def test_dropped_frames(self):
        profile = Pprof()
        profile.set(7, "my_.*")
        profile.sample(["my_start", "main", "my_alloc", "inner"], [1, 1, 1, 1])
        row, = self.table(self.write("heap.pb", profile.encode()), "profile", "--group", "stack", "--columns", "size")
        self.assertEqual(functions(row["stack"]), ["my_start", "main"])

    def test_other_kinds_are_refused_by_name(self):
        for types, name in ((["samples/count", "cpu/nanoseconds"], "CPU"), (["goroutine/count"], "goroutine")):
            profile = Pprof(types)
            profile.sample(["main"], [1] * len(types))
            self.assertIn(name, self.refusal(gzip.compress(profile.encode())))

    def test_a_cut_file_never_passes_a_budget(self):
        whole = profiles.go_heap().encode()
        for length in range(1, len(whole), 23):
            self.goldbar("check", self.write(f"cut{length}", whole[:length]), "profile", "--max", "size=1GB", status=1)

    def test_our_export_reads_back(self):
        example = ROOT / "data/example/example.goldbar"
        self.goldbar("export", example, "heap", "--group", "stack", "--columns", "size,count,at_peak,lost",
                     "--format", "pprof", "-o", "heap.pb.gz")
        for column in "size", "count", "at_peak", "lost":
            rows = self.table(example, "heap", "--group", "blame_line", "--columns", column)
            self.assertEqual(self.sums("heap.pb.gz", "blame_line", column), {r["blame_line"]: r[column] for r in rows})
        self.assertNotIn("live", self.findings("heap.pb.gz"))

    @unittest.skipUnless(shutil.which("nm"), "needs binutils")
    def test_only_a_binary_with_the_build_id_lends_names(self):
        program = self.hoarder(100000, "-Wl,--build-id=0x1234abcd")
        address = int(re.search(r"(\w+) T hoard", subprocess.check_output(["nm", program], text=True))[1], 16)
        for build_id, name in ("1234abcd", "hoard"), ("1234abce", f"hoard!+0x{address + 4:x}"):
            profile = Pprof(["inuse_space/bytes"])
            profile.mapping(1, 0, 2 ** 64 - 1, 0, "/gone/hoard", build_id)
            profile.sample([(1, address + 4)], [10])
            path = self.write(build_id, profile.encode())
            self.assertEqual(self.sums(path, "blame", "size", "--symbols", program.parent), {name: 10})


class Jemalloc(HeapProfileCase):
    def test_each_stack_is_scaled_by_itself(self):
        chance = random.Random(1)
        counts = [(n, n * chance.randint(8, 2 ** chance.randint(4, 24))) for n in chance.choices(range(1, 90), k=300)]
        path = self.write("a.heap", profiles.jemalloc([([0x400010 + i], [n, b, 0, 0])
                                                       for i, (n, b) in enumerate(counts)]))
        for column, at in ("count", 0), ("size", 1):
            right = sum(pair[at] / (1 - math.exp(-pair[1] / pair[0] / profiles.INTERVAL)) for pair in counts)
            self.assertAlmostEqual(self.total(path, column), right, delta=1.01)
        self.assertEqual(set(self.sums(path, "process", "allocated").values()), {None})

    def test_a_cut_dump_is_a_gap(self):
        text = profiles.jemalloc([([0x400010 + i], [1, 4096, 0, 0]) for i in range(9)], interval=1)
        self.goldbar("check", self.write("whole.heap", text), "profile", "--max", "size=36KB")
        for length in text.rindex("@"), text.rindex("@") + 20:
            self.goldbar("check", self.write(f"{length}.heap", text[:length]), "profile", "--max", "size=1GB", status=1)

    @unittest.skipUnless(shutil.which("jeprof"), "needs libjemalloc-dev")
    def test_against_jeprof(self):
        program = self.hoarder()
        subprocess.run([program], cwd=self.tmp, check=True, env={
            "LD_PRELOAD": "libjemalloc.so.2", "MALLOC_CONF": "prof:true,prof_final:true,prof_accum:true"})
        dump, = self.tmp.glob("*.heap")
        for column, option in ("size", "--inuse_space"), ("allocated", "--alloc_space"):
            said = subprocess.run(["jeprof", "--text", "--show_bytes", option, program, dump], capture_output=True,
                                  text=True, check=True).stdout
            self.assertAlmostEqual(self.total(dump, column), int(re.search(r"Total: (\d+)", said)[1]), delta=1)
        self.assertEqual(self.sums(dump, "blame", "size")["churn"], 0)

        # Another program at the same path.
        moved = self.write("moved.heap", dump.read_text().replace(str(program), "/gone/hoard"))
        self.assertIn("churn", self.sums(moved, "blame", "size", "--symbols", program.parent))
        other = self.hoarder(100001, "-O0", "-fstack-protector-all")
        shutil.rmtree(self.tmp / "cache")  # which keeps the names
        self.assertFalse({"churn", "hoard", "main"} & set(self.sums(moved, "blame", "size", "--symbols", other.parent)))


class Dhat(HeapProfileCase):
    def test_frames_and_measures(self):
        rows = self.table(self.write("dhat.out.77", profiles.dhat()), "profile", "--group", "blame,blame_line",
                          "--columns", "size,allocated,at_peak,bytes_read", "--sort", "-allocated")
        self.assertEqual([list(row.values()) for row in rows],
                         [["Cache::add(int)", "cache.cpp:12", 100, 300, 200, 7], ["parse", None, 0, 50, 0, 1]])

    def test_refusals(self):
        self.assertIn("copy mode", self.refusal(profiles.dhat("copy")))
        self.assertIn("cut short", self.refusal(profiles.dhat()[:-40]))
        self.assertIn("nested", self.refusal('{"dhatFileVersion": 2, "pps": ' + "[" * 100000))

    @unittest.skipUnless(shutil.which("valgrind"), "needs Valgrind")
    def test_against_valgrind(self):
        said = subprocess.run(["valgrind", "--tool=dhat", "--dhat-out-file=out", self.hoarder()], cwd=self.tmp,
                              capture_output=True, text=True, check=True).stderr.replace(",", "")
        for column, title in ("allocated", "Total"), ("at_peak", "At t-gmax"), ("size", "At t-end"):
            self.assertEqual(self.total("out", column), int(re.search(rf"{title}: +(\d+)", said)[1]))
        self.assertEqual(self.sums("out", "blame", "size"), {"hoard": 300 * 100000, "churn": 0})


class Series(HeapProfileCase):
    def setUp(self):
        super().setUp()
        for n in 1, 2, 10:
            profile = Pprof()
            profile.sample(["main", "grows"], [n, n << 30, n, n << 30])
            profile.sample(["main", "steady"], [n, n << 20, 1, 1 << 20])
            self.write(f"dumps/heap.{n}.pb.gz", gzip.compress(profile.encode()))
        self.write("dumps/notes.txt", "taken on Monday\n")

    def test_a_view_lists_the_last_in_numeric_order(self):
        self.assertEqual(self.sums("dumps", "blame", "size"), {"grows": 10 << 30, "steady": 1 << 20})
        self.assertEqual(self.sums("dumps", "snapshot", "count"),
                         {"heap.1.pb.gz": 2, "heap.2.pb.gz": 3, "heap.10.pb.gz": 11})

    def test_the_difference_of_any_two(self):
        rows = json.loads(self.goldbar("diff", "dumps", "dumps", "profile", "--base-snapshot", "heap.1.pb.gz",
                                       "--snapshot", "heap.2.pb.gz", "--group", "blame", "--columns", "size",
                                       "--format", "json").stdout)
        self.assertEqual([(row["blame"], row["size"]) for row in rows], [("grows", 1 << 30)])

    def test_the_report_names_what_grew(self):
        growth = self.findings("dumps")["growth"]
        self.assertEqual([(site["blame"], site["bytes"]) for site in growth["sites"]], [("grows", 9 << 30)])

    def test_growth_tells_the_lines_of_a_function_apart(self):
        for n in 1, 2:
            text = profiles.dhat().replace("parse (in /opt/libparse.so)", "Cache::add(int) (cache.cpp:30)")
            self.write(f"lines/{n}.json", text.replace('"eb": 0', f'"eb": {n * 7}').replace('"eb": 100', f'"eb": {n}'))
        self.assertEqual([(site["blame_line"], site["bytes"]) for site in self.findings("lines")["growth"]["sites"]],
                         [("cache.cpp:30", 7), ("cache.cpp:12", 1)])

    def test_growth_ends_before_jemallocs_dump_at_exit(self):
        for name, size in ("0.i0", 100), ("1.i1", 200), ("2.i2", 300), ("3.f", 50):
            self.write(f"je/app.7.{name}.heap", profiles.jemalloc([([0x400010], [1, size, 0, 0])], interval=1))
        growth = self.findings("je")["growth"]
        self.assertEqual((growth["bytes"], growth["sites"][0]["bytes"]), (200, 200))

    def test_a_rise_over_a_baseline_is_explained(self):
        said = self.goldbar("check", "dumps/heap.2.pb.gz", "profile", "--baseline", "dumps/heap.1.pb.gz",
                            "--max", "size=+5%", status=3).stdout
        self.assertRegex(said, r"grew most.*\n +\+1.00 GB  grows  grows.go:5\n\Z")

    def test_a_damaged_member_is_a_gap(self):
        self.goldbar("check", "dumps", "profile", "--max", "size=11GB")
        self.write("dumps/heap.3.pb.gz", gzip.compress(profiles.go_heap().encode()[:-9]))
        self.assertIn("heap.3.pb.gz", self.goldbar("check", "dumps", "profile", "--max", "size=11GB", status=1).stderr)


@needs_shared
class Corpus(HeapProfileCase):
    def test_stated_figures(self):
        columns = {"alloc_objects (count)": "allocations", "alloc_space (bytes)": "allocated", "inuse_space": "size",
                   "inuse_objects (count)": "count", "inuse_space (bytes)": "size", "inuse_objects": "count",
                   "totalBytes": "allocated", "totalBlocks": "allocations", "atTGmaxBytes": "at_peak",
                   "atTEndBytes": "size", "atTEndBlocks": "count", "readsBytes": "bytes_read",
                   "writesBytes": "bytes_written"}
        for path in (path for kind in ("pprof", "jemalloc", "dhat") for path in (SHARED / "corpus" / kind).iterdir()):
            if "-copy-" in path.name:
                self.goldbar("info", path, status=1)
                continue
            for name, figure in expected_figures(f"{path.parent.name}/{path.name}").items():
                kind, _, function = name.partition(" flat of ")
                if function:
                    self.assertEqual(self.sums(path, "function", columns[f"{kind} (bytes)"])[function], int(figure))
                elif name in columns:
                    self.assertEqual(self.total(path, columns[name]), int(figure), (path.name, name))
