"""`goldbar record --sample`: estimates are unbiased, as good as stated, and the same through every door."""
import json
import math
import statistics
import subprocess

from tests.lib.case import FIXTURES
from tests.lib.recording import RecordCase, build

INTERVAL = 4096
JEMALLOC = "-Wl,--no-as-needed", "-ljemalloc"

# What sampled.cpp does in one trial: for each function, (how many, size, whether they are kept, are temporary).
WORK = {
    "small": [(2000, 40, True, False)],
    "alternating": [(64, 1000, False, False), (64, 24, True, False)],
    "medium": [(40, 4096, True, False)],
    "objects": [(400, 100, False, True), (400, 201, True, False)],
    "growing": [(30, 500, False, True), (30, 1000, False, True), (30, 2000, False, True), (30, 4000, True, False)],
    "overlapping": [(400, 300, False, False)],
    "large": [(1, 200001, False, None), (1, 200003, True, False)],
}
MINE = " OR ".join(f'[stack]:~="!{name}("' for name in WORK)
MEASURES = {
    "size": lambda size, kept, temporary: size,
    "leaked": lambda size, kept, temporary: size * kept,
    "count": lambda size, kept, temporary: 1,
    "temporary": lambda size, kept, temporary: int(bool(temporary)),
}


def chance(size, interval=INTERVAL):
    return -math.expm1(-max(size, 1) / interval)


def expect(site, measure):
    """The true value for one trial, and the variance of its estimate."""
    truth = variance = 0
    for n, size, kept, temporary in WORK[site]:
        value, p = MEASURES[measure](size, kept, temporary), chance(size)
        rounding = (1 / p % 1) * (1 - 1 / p % 1) * p if measure in ("count", "temporary") else 0
        truth += n * value
        variance += n * value ** 2 * ((1 - p) / p + rounding)
    return truth, variance


class SampleCase(RecordCase):
    def sample(self, *arguments, seed=1, interval=INTERVAL, flags=(), launcher=(), options=()):
        self.env = {**self.env, "GOLDBAR_SAMPLE_SEED": str(seed)}
        return self.record(*launcher, build("sampled.cpp", *flags), *arguments,
                           options=[f"--sample={interval}", *options])


class Statistics(SampleCase):
    def check_trials(self, mode, trial_column, n=150, **how):
        self.sample(mode, n, **how)
        rows = self.table(self.trace, "heap", "--group", f"{trial_column},blame", "--columns", ",".join(MEASURES),
                          "--filter", MINE)
        found = {(row[trial_column], row["blame"].partition("(")[0]): row for row in rows}
        trials = {trial for trial, _ in found}
        self.assertEqual(len(trials), n)
        scores = []
        for site in WORK:
            for measure in MEASURES:
                if (site, measure) == ("large", "temporary"):
                    continue
                truth, variance = expect(site, measure)
                values = [found.get((trial, site), {measure: 0})[measure] for trial in trials]
                if variance < 1:
                    self.assertEqual(set(values), {truth}, (site, measure))
                    continue
                mine = [(value - truth) / math.sqrt(variance) for value in values]
                self.assertLess(abs(statistics.mean(mine)) * math.sqrt(n), 4.5, (site, measure))
                self.assertAlmostEqual(statistics.stdev(mine), 1, delta=0.3, msg=(site, measure))
                scores += mine if measure == "size" else []
        self.assertAlmostEqual(statistics.mean(abs(score) < 1.96 for score in scores), 0.95, delta=0.035)

    def test_forked_children(self):
        self.check_trials("forks", "pid")

    def test_threads(self):
        self.check_trials("threads", "thread")

    def test_jemalloc(self):
        self.check_trials("threads", "thread", flags=JEMALLOC)

    def test_tcmalloc(self):
        self.check_trials("threads", "thread", flags=("-Wl,--no-as-needed", "-ltcmalloc_minimal"))

    def test_mimalloc(self):
        self.check_trials("threads", "thread", flags=("-Wl,--no-as-needed", "-lmimalloc"))

    def test_an_allocator_on_top_of_another(self):
        library = build(str(FIXTURES / "record/layer.c"), "-fno-builtin", "-shared", "-fPIC")
        self.check_trials("forks", "pid", launcher=["env", f"LD_PRELOAD={library}"])

    def test_the_reports_error_over_many_seeds(self):
        truth, scores = 8 * sum(expect(site, "leaked")[0] for site in WORK), []
        interval = 256 << 10  # far above most blocks, where the stated bound is tight
        self.record(build("sampled.cpp"), "threads", 8)
        exact = self.peak()
        self.assertIsNone(exact["standard_error"])
        self.assertGreater(exact["bytes"], truth)
        for seed in range(30):
            self.sample("threads", 8, seed=seed, interval=interval)
            peak = self.peak()
            scores.append((peak["bytes"] - exact["bytes"]) / peak["standard_error"])
        self.assertGreaterEqual(sum(abs(score) < 2 for score in scores), 25)
        self.assertAlmostEqual(statistics.stdev(scores), 1, delta=0.45)

    def peak(self):
        report = json.loads(self.goldbar("report", self.trace, "--format", "json").stdout)
        return next(finding for finding in report["findings"] if finding["id"] == "peak")

    def test_a_seed_repeats_and_none_does_not(self):
        def picked():
            return [row["size"] for row in self.rows("heap", "start,size", "--sort", "start", "--filter", MINE)]

        runs = []
        for seed in 7, 7, 8, "", "":
            self.sample("forks", 1, seed=seed)
            runs.append(tuple(picked()))
        self.assertEqual((runs[0], len(set(runs))), (runs[1], 4))


class Blocks(SampleCase):
    def test_a_child_frees_what_it_inherited(self):
        self.sample("inherit", options=["--wait-children"])
        left = self.sums("heap", "size", "leaked", "--filter", "[size]:=1000 OR [size]:=1001")
        self.assertEqual(left[1000], 0)
        self.assertAlmostEqual(left[1001], 1001000, delta=4 * math.sqrt(1001000 * INTERVAL))

    def test_more_samples_than_can_be_remembered(self):
        self.sample("crowd", interval=16)
        (row,) = self.table(self.trace, "heap", "--group", "ended_by", "--columns", "count", "--filter",
                            '[stack]:~="!crowd("')
        self.assertEqual(row["ended_by"], "free")
        self.assertAlmostEqual(row["count"], 600000, delta=2000)
        self.assertEqual(len(self.warnings()), 1)

    def test_every_size_is_its_own(self):
        for interval in 1, 1000, 1 << 16:
            self.sample("threads", 20, interval=interval)
            rows = self.table(self.trace, "heap", "--group", "size", "--columns", "scaled_size:min,scaled_size:max",
                              "--filter", MINE)
            sizes = {size for blocks in WORK.values() for _, size, _, _ in blocks}
            self.assertLessEqual({row["size"] for row in rows}, sizes)
            self.assertGreater(len(rows), 8)
            for row in rows:
                size, least, most = row.values()
                self.assertEqual({least, most}, {round(size / chance(size, interval))})

    def test_free_stacks(self):
        self.sample("threads", 2, options=["--free-stacks"])
        rows = self.rows("heap", "free_stack", "--filter", "[size]:=300 OR [size]:=2000")
        self.assertEqual({row["free_stack"][-1].partition("!")[2] for row in rows}, {"overlapping()", "growing()"})

    def test_commit_stays_exact_and_pages_are_not_called_free(self):
        self.record(build("sampled.cpp"), "forks", 1, options=["--no-scan"])
        exact = self.sums("commit", "event", "size", "--filter", MINE)
        self.sample("forks", 1, options=["--resident"])
        self.assertEqual(self.sums("commit", "event", "size", "--filter", MINE), exact)
        self.assertNotIn("commit", self.info(self.trace)["sampled"])
        self.assertNotIn("Free heap", self.sums("resident", "description", "size"))
        self.assertWarned("resident pages have the stack of their mapping")
        self.assertEqual(set(self.sums("heap", "pid", "lost").values()), {None})

    def test_bad_options(self):
        for options, words in ((["--sample=0"], "1 byte to 1 GB"), (["--sample=2GB"], "1 byte to 1 GB"),
                               (["--sample=often"], "often"), (["--sample", "--holders"], "every block"),
                               (["--sample", "--events", "commit"], "needs the heap")):
            self.assertIn(words, self.record("true", options=options, status=2).stderr)
        self.record("true", options=["--sample"])
        self.assertWarned("512")


class Doors(SampleCase):
    def setUp(self):
        super().setUp()
        self.sample("threads", 3)
        self.blocks = self.rows("heap", "size,scaled_size,count,leaked,temporary,ended_by,event")
        self.total = {name: sum(row[name] for row in self.blocks)
                      for name in ("scaled_size", "count", "leaked", "temporary")}

    def sql(self, query):
        return [list(row.values())
                for row in json.loads(self.goldbar("sql", self.trace, query, "--format", "json").stdout)]

    def test_groups_add_up_their_rows(self):
        for group in "process", "size_class", "stack":
            rows = self.table(self.trace, "heap", "--group", group, "--columns", "size,count,leaked,temporary")
            self.assertEqual([sum(row[name] for row in rows) for name in ("size", "count", "leaked", "temporary")],
                             list(self.total.values()))

    def test_filters_classes_and_averages_go_by_own_sizes(self):
        count = sum(row["count"] for row in self.blocks if row["size"] == 40)
        for query in "[size]:=40", "[leaked]:=40", '[size_class]:="33-64 B" AND [size]:<41':
            (row,) = self.table(self.trace, "heap", "--group", "size_class", "--columns",
                                "count,size:min,size:avg,size:max", "--filter", query)
            self.assertEqual(list(row.values()), ["33-64 B", count, 40, 40, 40])
        (row,) = self.table(self.trace, "heap", "--group", "process", "--columns", "size:avg")
        self.assertAlmostEqual(list(row.values())[1],
                               sum(row["size"] * row["count"] for row in self.blocks) / self.total["count"], delta=0.5)

    def test_events(self):
        counts = self.sums("events", "event", "count")
        self.assertEqual(counts["calloc"], sum(row["count"] for row in self.blocks if row["event"] == "calloc"))
        self.assertEqual(self.sums("events", "event", "count", "--filter", "[size]:=300"),
                         dict.fromkeys(("malloc", "free"), self.count("[size]:=300")))

    def test_sql(self):
        totals = [list(self.total.values())]
        sums = "sum(size), sum(count), sum(leaked), sum(temporary)"
        self.assertEqual(self.sql(f"SELECT {sums} FROM heap"), totals)
        self.assertEqual(self.sql(f"SELECT {sums} FROM heap h WHERE h.start >= 0"), totals)
        self.assertEqual(self.sql(f"SELECT {sums} FROM pivot('heap', 'blame')"), totals)
        self.assertEqual(self.sql("SELECT count(*), min(size) FROM heap WHERE leaked > 1000"),
                         [[sum(row["leaked"] > 1000 for row in self.blocks),
                           min(row["size"] for row in self.blocks if row["leaked"])]])
        self.assertIn("scaled_size",
                      self.goldbar("sql", self.trace, "SELECT sum(size) FROM (SELECT * FROM heap)", status=2).stderr)

    def test_dump(self):
        self.assertIn("stands for", self.goldbar("dump", self.trace, "-o", "dump.txt").stderr)
        rows = self.table("dump.txt", "heap", "--group", "type", "--columns", "size")
        self.assertEqual(sum(row["size"] for row in rows), self.total["scaled_size"])

    def test_a_raw_capture(self):
        self.sample("forks", 2)
        stored = self.sums("heap", "blame", "size", "--filter", MINE)
        self.trace = "raw.capture"
        self.sample("forks", 2, options=["--raw"])
        self.assertEqual(self.sums("heap", "blame", "size", "--filter", MINE), stored)

    def test_estimates_are_marked(self):
        for command in (["table", self.trace, "heap"], ["diff", self.trace, self.trace, "heap"],
                        ["graph", self.trace, "heap", "-o", "graph.pdf"], ["sql", self.trace, "SELECT 1"],
                        ["export", self.trace, "heap", "--format", "pprof", "-o", "out.pb"]):
            self.assertIn("estimates", self.goldbar(*command).stderr, command)
        self.assertIn(b"Estimated from a sample", subprocess.check_output(["pdftotext", self.tmp / "graph.pdf", "-"]))
        listed = self.goldbar("table", self.trace, "heap", "--group", "", "--columns", "size,count", "--filter",
                              "[size]:=40").stdout
        self.assertRegex(listed, r"\n *40 B +~10[23]\n")
