"""The commands that print and check views: their options, formats, notes and exit statuses."""
import csv
import io
import json
import os
import pty
import re
import shutil
import subprocess

from tests.lib.case import Case, GOLDBAR
from tests.lib.heap_trace import FRAME, LOAD, MAIN, MB, NEW, SOUND, TEXTURE, HeapTrace, busy, game

PEAK = 3 * MB + 5096


class GameCase(Case):
    def setUp(self):
        super().setUp()
        self.trace = self.write("game.txt", game().text())

    def sizes(self, *options):
        return [
            row["size"]
            for row in self.table(self.trace, "heap", "--columns", "size", "--sort", "size", *options)
        ]

    def refused(self, *args, saying, status=2):
        done = self.goldbar(*args, status=status)
        self.assertIn(saying, done.stderr)
        self.assertEqual(done.stdout, "")


class Formats(GameCase):
    def test_json_types(self):
        rows = self.table(
            self.trace, "heap", "--columns", "start,end,size,address,thread,stack,type", "--sort", "start"
        )
        self.assertEqual(
            rows[0],
            {
                "start": 1,
                "end": None,
                "size": 1000,
                "address": "0x10000",
                "thread": "101",
                "stack": [MAIN, NEW],
                "type": "AIFO",
            },
        )
        self.assertEqual(rows[4]["end"], 7.0005)

    def test_csv(self):
        done = self.goldbar(
            "table",
            self.trace,
            "heap",
            "--group",
            "stack",
            "--columns",
            "impacting_size,count",
            "--range",
            "5:",
            "--sort",
            "impacting_size",
            "--limit",
            "1",
            "--format",
            "csv",
        )
        self.assertEqual(
            list(csv.reader(io.StringIO(done.stdout))),
            [["stack", "impacting_size", "count"], [";".join([MAIN, LOAD, TEXTURE, NEW]), str(-3 * MB), "2"]],
        )

    def test_text_is_a_tree(self):
        done = self.goldbar(
            "table", self.trace, "heap", "--group", "process,stack", "--columns", "size,count"
        )
        self.assertEqual(
            done.stdout.splitlines(),
            [
                "   Size  Count  Process / Stack",
                "3.00 MB      5  Total",
                "3.00 MB      5  game.exe (100)",
                "3.00 MB      5  `- game.exe!main",
                "3.00 MB      3     |- game.exe!load",
                "3.00 MB      2     |  |- game.exe!texture",
                "3.00 MB      2     |  |  crt.dll!malloc",
                "4.00 KB      1     |  `- audio.dll!sound",
                "4.00 KB      1     |     crt.dll!malloc",
                "1,000 B      1     |- crt.dll!malloc",
                "   64 B      1     `- game.exe!frame",
                "   64 B      1        crt.dll!malloc",
            ],
        )

    def test_folded_branches_are_summed_and_announced(self):
        text = self.goldbar(
            "table",
            self.trace,
            "heap",
            "--group",
            "function,stack",
            "--columns",
            "size,count",
            "--callers",
            "malloc",
            "--min-share",
            "0.1%",
            "--units",
            "size=B",
        ).stdout
        self.assertRegex(text, r"1,064 +2 .*\(2 more\)")
        self.assertIn("Size (B)", text)
        self.assertIn("under 0.1% of Size are folded", text)

    def test_a_long_tree_is_cut_down_unless_asked(self):
        trace, blocks = busy(1, 3000)
        command = (
            "table",
            self.write("busy.txt", trace.text()),
            "heap",
            "--group",
            "stack",
            "--columns",
            "count",
        )
        short = self.goldbar(*command).stdout
        self.assertLess(len(short.splitlines()), 260)
        self.assertRegex(short, r"3,000  Total")
        self.assertIn("--min-share 0", short)
        whole = self.goldbar(*command, "--min-share", "0").stdout
        prefixes = {stack[:n] for stack, _, _ in blocks for n in range(1, len(stack) + 1)}
        self.assertEqual(sum("!" in line for line in whole.splitlines()), len(prefixes))

    def test_text_without_groups_is_a_list(self):
        lines = self.goldbar(
            "table", self.trace, "heap", "--columns", "size,function", "--sort", "-size", "--limit", "2"
        ).stdout.splitlines()
        self.assertEqual(
            [line.split()[:2] for line in lines], [["Size", "Function"], ["2.00", "MB"], ["1.00", "MB"]]
        )

    def test_output_file(self):
        self.assertEqual(
            self.goldbar("table", self.trace, "heap", "--format", "json", "-o", "x.json").stdout, ""
        )
        self.assertEqual(json.loads((self.tmp / "x.json").read_text()), self.table(self.trace, "heap"))

    def test_a_table_without_data(self):
        for form, empty in ("json", "[]\n"), ("csv", "tag,size\n"), ("text", ""):
            done = self.goldbar(
                "table", self.trace, "pool", "--group", "tag", "--columns", "size", "--format", form
            )
            self.assertEqual(done.stdout, empty)
            self.assertIn("has no pool data", done.stderr)

    def test_no_format_follows_the_locale(self):
        if not (shutil.which("localedef") and os.path.exists("/usr/share/i18n/locales/de_DE")):
            self.skipTest("the locales package is absent")
        subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", self.tmp / "de_DE"], check=True)
        german = {**self.env, "LOCPATH": str(self.tmp), "LC_ALL": "de_DE"}
        for form in "csv", "json":
            command = (
                "table",
                self.trace,
                "heap",
                "--columns",
                "end,size",
                "--range",
                "0.5:",
                "--format",
                form,
            )
            self.assertEqual(self.goldbar(*command, env=german).stdout, self.goldbar(*command).stdout)

    def test_utf8_arguments_under_the_c_locale(self):
        trace = self.write("é.txt", HeapTrace().block(1, None, 5, MAIN, "a.dll!größe").text())
        done = self.goldbar(
            "table", trace, "heap", "--callers", "größe", "--format", "json", env={**self.env, "LC_ALL": "C"}
        )
        self.assertEqual(json.loads(done.stdout)[0]["stack"], ["a.dll!größe", MAIN])

    def test_info(self):
        info = self.info(self.trace)
        self.assertEqual(info["processes"], ["game.exe (100)"])
        self.assertAlmostEqual(info["duration"], 9, places=5)
        self.assertEqual((info["tables"]["heap"], info["tables"]["events"]), (5, 11))
        self.assertNotIn("pool", info["tables"])
        self.assertEqual(info["events"], {"HeapAlloc": 5, "HeapFree": 3, "Mark": 3})
        self.assertEqual(
            info["marks"],
            [{"name": "menu", "time": 1.5}, {"name": "level", "time": 5}, {"name": "quit", "time": 9}],
        )
        self.assertEqual(info["warnings"], [])
        text = self.goldbar("info", self.trace).stdout
        self.assertIn(f"Format: {info['format']}\n", text)
        self.assertRegex(text, r"5  HeapAlloc")

    def test_warnings_go_to_standard_error(self):
        cut = self.write("cut.txt", game().text() + "HeapAlloc, 9500000, game.e")
        done = self.goldbar("info", cut, "--format", "json")
        warnings = json.loads(done.stdout)["warnings"]
        self.assertTrue(warnings)
        for warning in warnings:
            self.assertIn(warning, done.stderr)


class ViewOptions(GameCase):
    def test_range_by_time_and_by_mark(self):
        self.assertEqual(self.sizes("--range", "6.5:"), [64, 1000, 4096, MB])
        self.assertEqual(self.sizes("--range", ":menu"), [1000])

    def test_filters_add_up(self):
        self.assertEqual(self.sizes("--filter", "[size]:>1KB", "--filter", "[size]:<2MB"), [4096, MB])

    def test_the_leak_question(self):
        self.assertEqual(self.sizes("--range", "menu:level", "--alive-at", "7"), [4096, MB])
        self.assertEqual(self.sizes("--range", "menu:level", "--alive-at", "quit"), [4096])
        self.assertEqual(self.sizes("--alive-at", "end"), [1000, 4096])

    def test_live_at(self):
        self.assertEqual(self.sizes("--live-at", "6"), [1000, 4096, MB])
        self.assertEqual(self.sizes("--live-at", "end"), [1000, 4096])
        self.assertEqual(sum(self.sizes("--live-at", "peak")), PEAK)
        self.assertIn("at 4 s", self.goldbar("table", self.trace, "heap", "--live-at", "peak").stderr)

    def test_live_at_among_events_of_one_time(self):
        self.trace = self.write(
            "ties.txt",
            "HeapAlloc, 1, a (1), 2, 0x10, 0x100, 0x1, LOWFRAG\n"
            "Mark, 5, now\n"
            "HeapAlloc, 5, a (1), 2, 0x10, 0x200, 0x20, LOWFRAG\n"
            "HeapFree, 5, a (1), 2, 0x10, 0x100, , LOWFRAG\n"
            "HeapFree, 5, a (1), 2, 0x10, 0x200, , LOWFRAG\n"
            "HeapAlloc, 5, a (1), 2, 0x10, 0x300, 0x4, LOWFRAG\n",
        )
        for moment, sizes in ("now", [1]), ("peak", [1, 32]), ("end", [4]):
            self.assertEqual(self.sizes("--live-at", moment), sizes, moment)

    def test_flips(self):
        def stacks(*options):
            return sorted(row["stack"] for row in self.table(self.trace, "heap", *options))

        self.assertEqual(stacks("--callers", "sound"), [[SOUND, LOAD, MAIN]])
        self.assertEqual(stacks("--callees", "frame"), [[FRAME, NEW]])
        self.assertEqual(
            stacks("--by", "module"), [["game.exe", "audio.dll", "crt.dll"], ["game.exe", "crt.dll"]]
        )
        self.assertEqual(
            self.table(self.trace, "heap", "--group", "process", "--columns", "size", "--callers", "load"),
            [{"process": "game.exe (100)", "size": 3 * MB + 4096}],
        )

    def test_titles_name_columns_too(self):
        self.assertEqual(
            self.table(
                self.trace,
                "heap",
                "--group",
                "Impacting Type",
                "--columns",
                "Impacting Size",
                "--sort",
                "-Impacting Size",
            )[0],
            {"impact": "Impacting", "impacting_size": 5096},
        )

    def test_options_change_a_preset(self):
        self.assertEqual(
            self.table(self.trace, "heap", "--group", "process"),
            [
                {
                    "process": "game.exe (100)",
                    "at_peak": PEAK,
                    "impacting_size": 5096,
                    "size": PEAK + 64,
                    "count": 5,
                }
            ],
        )
        self.assertEqual(
            self.table(
                self.trace, "heap", "--preset", "leaks by stack", "--group", "process", "--columns", "count"
            ),
            [{"process": "game.exe (100)", "count": 2}],
        )
        self.assertEqual(
            [row["count"] for row in self.table(self.trace, "heap", "--preset", "Short-Lived Churn")], [1]
        )

    def test_a_users_preset(self):
        self.write("config/goldbar/presets/heap.ini", "[Mine]\nTable=heap\nGroup=module\nColumns=count\n")
        self.assertEqual(
            self.table(self.trace, "heap", "--preset", "Mine"), [{"module": "crt.dll", "count": 5}]
        )
        self.write("config/goldbar/presets/heap.ini", "[Mine]\nTable=heap\nnonsense\nColumns=count\n")
        self.refused("table", self.trace, "heap", "--preset", "Mine", saying="heap.ini, line 3")
        self.assertTrue(self.table(self.trace, "heap"))

    def test_suppressions(self):
        rows = self.table(
            self.trace,
            "heap",
            "--group",
            "process",
            "--columns",
            "leaked",
            "--suppressions",
            self.write("known.txt", "leak:sound\n"),
        )
        self.assertEqual(rows[0]["leaked"], 1000)

    def test_stack_tags(self):
        tags = self.write(
            "a.stacktags", '<Tag Name=""><Tag Name="Audio"><Entrypoint Module="audio.dll"/></Tag></Tag>'
        )
        self.assertIn(
            {"stack_tag": "Audio", "size": 4096},
            self.table(self.trace, "heap", "--group", "stack_tag", "--columns", "size", "--stack-tags", tags),
        )

    def test_mistakes_are_wrong_usage(self):
        for options, saying in [
            ("--group nonsense", "nonsense"),
            ("--columns=", "at least one"),
            ("--range 5", "5"),
            ("--range nowhere:", "nowhere"),
            ("--sort nonsense", "nonsense"),
            ("--limit -1", "--limit"),
            ("--by line", "--by"),
            ("--callers a --callees b", "not both"),
            ("--callers=", "need a name"),
            ("--preset None", "Leaks by Stack"),
            ("--format xml", "--format"),
            ("--chart pie", "--chart"),
            ("--budget lots", "--budget"),
            ("--units count=MB", "not a unit"),
            ("--units MB", "--units"),
            ("--min-share 200", "--min-share"),
            ("--colums size", "Did you mean --columns?"),
            ("--group", "--group"),
            ("extra", "too many"),
            ("--alive-at never", "never"),
        ]:
            with self.subTest(options):
                self.refused("table", self.trace, "heap", *options.split(), saying=saying)
        self.refused("table", self.trace, "heep", saying="heap")
        self.refused("table", self.trace, saying="Usage: goldbar table")
        self.refused("table", self.trace, "events", "--live-at", "1", saying="blocks")

    def test_a_mistake_in_a_query_is_pointed_at(self):
        query = "[size]:>1 AND [nonsense]:=2"
        lines = self.goldbar("table", self.trace, "heap", "--filter", query, status=2).stderr.splitlines()
        self.assertEqual(lines[1].strip(), query)
        self.assertIn(lines[2].index("^") - lines[1].index("[nonsense]"), (0, 1))

    def test_unusable_input(self):
        self.refused("table", "missing.txt", "heap", saying="missing.txt", status=1)
        (self.tmp / "empty").mkdir()
        self.refused("info", self.tmp / "empty", saying="Is a directory", status=1)
        self.refused("info", self.write("notes.txt", "Buy milk.\n"), saying="Goldbar", status=1)
        for option in "--profile", "--stack-tags", "--suppressions":
            self.refused("table", self.trace, "heap", option, "absent", saying="absent", status=1)

    def test_every_preset_of_every_table_runs(self):
        def names(*args):
            rows = json.loads(self.goldbar("list", *args, "--format", "json").stdout)
            return [row["name"] for row in rows if row["kind"] != "column"]

        for table in names():
            self.assertTrue(names(table), table)
            for preset in names(table):
                with self.subTest(table=table, preset=preset):
                    self.assertNotIn(
                        "WARNING", self.goldbar("table", self.trace, table, "--preset", preset).stderr
                    )


class Diff(GameCase):
    def diff(self, *args):
        return json.loads(self.goldbar("diff", *args, "--format", "json").stdout)

    def test_other_pids_and_addresses_do_not_split_rows(self):
        new = self.write("new.txt", game(leak=10000, pid=7, base=0x900000).text())
        rows = self.diff(self.trace, new, "heap", "--group", "process,stack", "--columns", "leaked")
        self.assertEqual(rows, [{"process": "game.exe", "stack": [MAIN, LOAD, SOUND, NEW], "leaked": 5904,
                                 "leaked_before": 4096, "leaked_after": 10000}])
        self.assertEqual(
            self.diff(new, self.trace, "heap", "--columns", "leaked,count"),
            [{"leaked": -5904, "count": 0, "leaked_before": 11000, "leaked_after": 5096, "count_before": 5,
              "count_after": 5}]
        )
        self.assertRegex(self.goldbar("diff", self.trace, new, "heap").stdout, r"5\.77 KB.*audio\.dll!sound")

    def test_only_what_changed_is_listed_even_where_changes_cancel(self):
        def run(name, texture, sound):
            trace = HeapTrace().block(1, None, 7, MAIN, FRAME).block(2, None, texture, MAIN, LOAD, TEXTURE)
            return self.write(name, trace.block(3, None, sound, MAIN, LOAD, SOUND).text())

        question = run("old.txt", 100, 300), run("new.txt", 300, 100), "heap", "--group", "stack", "--columns", "size"
        lines = [line.replace(" B", "").split() for line in self.goldbar("diff", *question).stdout.splitlines()]
        self.assertEqual([[*line[:3], line[-1]] for line in lines[1:]], [
            ["407", "407", "0", "Total"], ["407", "407", "0", MAIN], ["400", "400", "0", LOAD],
            ["100", "300", "+200", TEXTURE], ["300", "100", "-200", SOUND]])
        self.assertEqual([row["size"] for row in self.diff(*question)], [200, -200])
        self.assertEqual([row["size"] for row in self.diff(*question, "--all")], [200, 0, -200])
        self.assertEqual(len(self.goldbar("diff", self.trace, self.trace, "heap").stdout.splitlines()), 2)

    def test_marks_are_found_in_each_trace(self):
        later = self.write("later.txt", game(shift=20).text())
        self.assertEqual(
            self.diff(self.trace, later, "heap", "--range", "menu:level", "--columns", "size")[0]["size"], 0
        )

    def test_two_ranges_of_one_trace(self):
        self.assertEqual(
            self.diff(
                self.trace,
                self.trace,
                "heap",
                "--base-range",
                ":2.5",
                "--range",
                "level:",
                "--columns",
                "peak",
            ),
            [{"peak": MB + 4096, "peak_before": 2 * MB + 1000, "peak_after": PEAK}],
        )

    def test_a_moment_of_one_trace_is_refused(self):
        self.refused("diff", self.trace, self.trace, "heap", "--live-at", "1", saying="one trace")


class Check(GameCase):
    def check(self, *options, status):
        return self.goldbar("check", self.trace, "heap", *options, status=status).stdout

    def test_a_rise_from_a_baseline(self):
        old = ("--baseline", self.write("old.txt", game(leak=3000, shift=20).text()))
        for budget in "leaked=+27.4%", "leaked=+1096", "count=+0%":
            self.check(*old, "--max", budget, status=0)
        for budget in "leaked=+27.3%", "leaked=+1095", "peak=+0%":
            self.assertRegex(self.check(*old, "--max", budget, status=3), r"grew most.*\n +\+1\.07 KB  sound\n$")
        self.check(*old, "--range", "level:", "--max", "count=+0", status=0)
        self.refused("check", self.trace, "heap", "--max", "peak=+5%", saying="needs --baseline")
        self.refused("check", self.trace, "heap", *old, "--max", "peak=5%", saying="+5%")

    def test_a_baseline_must_be_whole(self):
        cut = self.write("cut.txt", game().text()[:-6].replace("Mark, 9000000,", "HeapAlloc, 9000000, game"))
        self.check("--baseline", cut, "--max", "peak=+5%", status=1)
        self.check("--baseline", cut, "--max", "peak=+5%", "--partial", status=0)

    def test_the_budget_itself_is_allowed(self):
        self.assertNotIn("OVER", self.check("--max", f"peak={PEAK}", "--max", "count=5", status=0))
        self.assertIn(f"{PEAK:,} bytes", self.check("--max", f"peak={PEAK - 1}", status=3))

    def test_blames_the_stacks_of_the_broken_budget(self):
        text = self.check("--max", "peak=1GB", "--max", "leaked=1KB", "--limit", "1", status=3)
        self.assertRegex(text, r"ok +heap peak .*\nOVER +heap leaked")
        self.assertEqual(re.findall(r"\S+!\S+", text), [NEW, SOUND, LOAD, MAIN])

    def test_view_options_apply(self):
        self.check("--range", "level:", "--max", "impacting_size=0", status=0)
        self.check("--filter", "sound", "--max", "size=4KB", status=0)
        self.check("--max", "lifetime:max=3s", status=3)
        self.check("--budget", "3MB", status=3)
        self.check("--budget", "4MB", status=0)

    def test_mistakes(self):
        for options, saying in [
            ("", "--max"),
            ("--max peak", "COLUMN=SIZE"),
            ("--max peak=big", "big"),
            ("--max stack=1", "no total"),
            ("--max count=1KB", "1KB"),
            ("--max lifetime=1", "lifetime:max"),
        ]:
            self.refused("check", self.trace, "heap", *options.split(), saying=saying)


class Snapshots(Case):
    def setUp(self):
        super().setUp()
        snapshots = (
            f"#-----------\nsnapshot={i}\n#-----------\ntime={i}\nmem_heap_B={size}\nmem_heap_extra_B=0\n"
            "mem_stacks_B=0\nheap_tree=empty\n"
            for i, size in enumerate([100] * 40 + [700, 300])
        )
        self.trace = self.write("massif.out", "desc: (none)\ncmd: ./a\ntime_unit: i\n" + "".join(snapshots))

    def test_check_takes_the_largest(self):
        self.assertIn("is 700 B", self.goldbar("check", self.trace, "snapshots", "--max", "size=700").stdout)
        self.goldbar("check", self.trace, "snapshots", "--max", "size=699", status=3)

    def test_folded_snapshots_are_not_added_up(self):
        text = self.goldbar("table", self.trace, "snapshots", "--min-share", "1").stdout
        self.assertRegex(text, r"(?m)^ +\(12 more\)$")
        self.assertEqual(text.count("- heap"), 1)


class HostileNames(Case):
    NAMES = [
        "=cmd|'calc'!A0",
        "@SUM(1)!x",
        "+1!x",
        "-1!x",
        'a.dll!say"hi"',
        "a.dll!\x1b]0;title\x07\x1b[2J",
        "a.dll!\u009b31m\u202egpj",
        "a.dll!back\\slash",
    ]

    def setUp(self):
        super().setUp()
        trace = HeapTrace(process="\x1b[31m=red").mark(0.5, "\x1b[2J")
        for i, name in enumerate(self.NAMES):
            trace.block(i + 1, None, 100 - i, name)
        self.trace = self.write("\x1b[2J.txt", trace.text() + "\x1b[2J\n")

    def test_json_is_exact(self):
        self.assertEqual([row["stack"][0] for row in self.table(self.trace, "heap")], self.NAMES)

    def test_csv_has_no_formulas(self):
        text = self.goldbar(
            "table", self.trace, "heap", "--group", "stack", "--columns", "size", "--format", "csv"
        )
        cells = [row[0] for row in csv.reader(io.StringIO(text.stdout))][1:]
        self.assertEqual(cells[:5], ["'" + name for name in self.NAMES[:4]] + [self.NAMES[4]])

    def test_nothing_passes_control_characters(self):
        for command in [
            "info",
            "info --format json",
            "table heap",
            "table heap --format csv",
            "table pool",
            "table heap --format json",
            "table heap --columns stack,process",
            "table heap --range x:",
            "check heap --max size=0",
            "export heap --format folded",
        ]:
            with self.subTest(command):
                name, *rest = command.split()
                done = self.goldbar(name, self.trace, *rest, status=None)
                self.assertTrue(done.stdout + done.stderr)
                self.assertNotRegex(done.stdout + done.stderr, "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


class Streams(GameCase):
    def run_into(self, stdout, *args):
        return subprocess.run(
            [GOLDBAR, *args], stdout=stdout, stderr=subprocess.PIPE, text=True, env=self.env
        )

    def test_a_closed_pipe_is_quiet_and_keeps_the_status(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        done = self.run_into(writer, "table", self.trace, "heap")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertEqual(self.run_into(writer, "check", self.trace, "heap", "--max", "size=1").returncode, 3)

    def test_a_full_disk_is_an_error(self):
        big = self.write("busy.txt", busy(2, 2000)[0].text())
        with open("/dev/full", "w") as full:
            for args in ("info", self.trace), ("table", big, "heap", "--format", "json"):
                done = self.run_into(full, *args)
                self.assertEqual(done.returncode, 1)
                self.assertIn("No space left", done.stderr)

    def test_an_output_never_overwrites_an_input(self):
        before = self.trace.read_bytes()
        self.write("other.txt", before)
        (self.tmp / "soft").symlink_to(self.trace)
        os.link(self.trace, self.tmp / "hard")
        for name in "game.txt", "soft", "hard":
            for command in ["import game.txt", "table game.txt heap", "export game.txt heap --format sqlite",
                            "dump game.txt", "sql game.txt SELECT(1)", "diff game.txt other.txt heap",
                            "diff other.txt game.txt heap", "graph game.txt heap --format svg",
                            "graph other.txt heap --flame --format svg --baseline game.txt"]:
                self.refused(*command.split(), "-o", name, saying="overwrite the input", status=1)
        with open(self.trace, "a") as appended:
            self.assertEqual(self.run_into(appended, "table", self.trace, "heap").returncode, 1)
        self.assertEqual(self.trace.read_bytes(), before)
        pdb = self.write("game.pdb", "symbols")
        self.refused("import", self.trace, "--symbols", pdb, "-o", pdb, saying="overwrite the input", status=1)
        self.write("known.txt", "leak:x\n")
        self.refused(
            "table",
            self.trace,
            "heap",
            "--suppressions",
            "known.txt",
            "-o",
            "known.txt",
            saying="overwrite the input",
            status=1,
        )

    def test_a_trace_from_a_pipe(self):
        done = self.goldbar(
            "table", "/dev/stdin", "heap", "--format", "json", stdin=None, input=game().text()
        )
        self.assertEqual(json.loads(done.stdout), self.table(self.trace, "heap"))

    def test_progress_shows_on_a_terminal_while_the_trace_is_read(self):
        terminal, line = pty.openpty()
        self.addCleanup(os.close, terminal)
        with subprocess.Popen(
            [GOLDBAR, "info", "/dev/stdin"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=line,
            env={**self.env, "TERM": "xterm"},
        ) as program:
            os.close(line)
            self.assertIn(b"%", os.read(terminal, 1000))
            self.assertIn(b"HeapAlloc", program.communicate(game().text().encode())[0])


class Program(GameCase):
    def test_version_and_help(self):
        self.assertRegex(self.goldbar("--version").stdout, r"^goldbar \d+\.\d+\.\d+\n$")
        self.assertEqual(self.goldbar("help", "table").stdout, self.goldbar("table", "--help").stdout)

    def test_a_mistyped_command(self):
        self.refused("tabel", self.trace, "heap", saying="Did you mean table?")
        self.refused("xyzzy", saying="neither a command nor a file")

    def test_xperfs_spelling_of_dump(self):
        self.goldbar("-i", self.trace, "-o", "out.txt")
        switches = "-symbols verbose -tle -tti -target human -a dumper -stacktimeshifting".split()
        self.goldbar("-quiet", "-i", self.trace, "-o", "same.txt", *switches)
        self.assertEqual((self.tmp / "same.txt").read_bytes(), (self.tmp / "out.txt").read_bytes())
        self.assertIn("-a heap", self.goldbar("-i", self.trace, "-a", "heap", status=2).stderr)
        self.assertEqual((self.tmp / "out.txt").read_text(), self.goldbar("dump", self.trace).stdout)

    def test_it_does_not_load_gtk(self):
        self.assertNotIn("libgtk", subprocess.run(["ldd", GOLDBAR], capture_output=True, text=True).stdout)

    def test_open_without_a_display(self):
        self.refused(saying="no display", status=1)
        self.refused(self.trace, saying="no display", status=1)
        self.refused("missing.etl", saying="Cannot open missing.etl", status=1)
        self.refused("open", self.trace, "heap", "--group", "nonsense", saying="nonsense")

    def test_open_finds_the_window_program(self):
        (self.tmp / "bin").mkdir()
        moved = shutil.copy(GOLDBAR, self.tmp / "bin")
        args = ["game.txt", "heap", "--filter", "[size]:>1 AND x", "--range=1:2"]

        def start(*first):
            return subprocess.run(
                [moved, *first, *args],
                capture_output=True,
                text=True,
                cwd=self.tmp,
                env={**self.env, "DISPLAY": "unused", "PATH": str(self.tmp / "path")},
            )

        self.assertIn("goldbar-gui is neither", start().stderr)
        for place in "path", "bin":
            self.write(f"{place}/goldbar-gui", f'#!/bin/sh\nprintf "%s\\n" {place} "$@"\n').chmod(0o755)
            self.assertEqual(start().stdout.splitlines(), [place, *args])
            self.assertEqual(start("open").stdout.splitlines(), [place, *args])
