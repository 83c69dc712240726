"""heaptrack files of every format, against a plain replay and against heaptrack's own figures."""
import random
import re
import sqlite3

from tests.lib.case import FIXTURES, SHARED, Case, expected_figures, needs_shared

APP = FIXTURES / "text" / "app.heaptrack"
END = "# strings: 0\n# ips: 0\n"


class Heaptrack(Case):
    def totals(self, path):
        [row] = self.table(path, "heap", "--group", "process", "--columns",
                           "count,size,temporary,peak,leaked")
        return row

    def test_rust_names(self):
        text = APP.read_text().replace("Load", "_RNvNtCs1234_4game5level4load")
        text = text.replace("Grow", "game::Pool$LT$T$GT$::grow::h0123456789abcdef")
        text = re.sub(r"(?m)^s \w+ (.*)$", lambda match: f"s {len(match[1]):x} {match[1]}", text)
        rows = self.table(self.write("rust.heaptrack", text), "heap", "--columns", "start,size,stack")
        self.assertEqual(rows[1]["stack"], ["app!main", "app!game::level::load", "app!game::Pool<T>::grow"])

    def test_blocks_pair_newest_first(self):
        inner = ["app!main", "app!Load", "app!Grow"]
        rows = self.table(APP, "heap", "--columns", "start,end,size,stack")
        self.assertEqual([tuple(row.values()) for row in rows], [
            (0, 0.02, 16, ["app!main"]), (0, None, 256, inner), (0.01, 0.01, 256, inner),
            (0.02, 0.02, 256, inner)])

    def test_title_or_prompt_above_the_version(self):
        for above in ("me@box:~$ zstdcat heaptrack.app.zst\n", "X marks the leak\ns is for slow\n\n```\n"):
            path = self.write("t", above + APP.read_text())
            self.assertEqual(self.table(path, "heap"), self.table(APP, "heap"))
            self.assertEqual(self.info(path)["warnings"], self.info(APP)["warnings"])

    def test_facts(self):
        info = self.info(APP)
        self.assertEqual((info["format"], info["duration"]), ("heaptrack", 0.021))
        self.assertEqual((info["events"]["malloc"], info["events"]["free"]), (4, 3))
        [warning] = info["warnings"]
        self.assertIn("lifetimes are estimates", warning)
        self.assertEqual(self.totals(APP),
                         {"process": "app", "count": 4, "size": 784, "temporary": 1, "peak": 528,
                          "leaked": 256})
        self.assertEqual([row["size"] for row in self.table(APP, "counters", "--columns", "time,size")],
                         [0x20000, 0x28000])

    def test_every_format_agrees_with_a_replay(self):
        rng = random.Random(5)
        sizes, live, old, new = [rng.randrange(1, 999) for _ in range(20)], [], [], []
        want = {"process": "app", "count": 0, "size": 0, "peak": 0, "leaked": 0}
        temporary, last_kind, last_address = [0, 0], 0, 0
        kind = 0
        for address in range(1, 6000):
            if not live or rng.random() < 0.55:
                kind = rng.choice((kind, rng.randrange(20)))
                live.append((kind, address))
                old.append(f"+ {sizes[kind]:x} 1 {address:x}\n")
                new.append(f"+ {kind:x}\n")
                want["count"] += 1
                want["size"] += sizes[kind]
                want["leaked"] += sizes[kind]
                want["peak"] = max(want["peak"], want["leaked"])
                last_kind, last_address = kind, address
            else:
                freed, place = live.pop(rng.choice((-1, rng.randrange(len(live)))))
                old.append(f"- {place:x}\n")
                new.append(f"- {freed:x}\n")
                want["leaked"] -= sizes[freed]
                temporary = [temporary[0] + (place == last_address), temporary[1] + (freed == last_kind)]
                last_kind = last_address = 0
        kinds = [f"a {size:x} 1\n" for size in sizes]
        for version, number in (("", 0), ("v 10100\n", 0), ("v 10200\n", 1), ("v 10200 2\n", 2),
                                ("v 10400 3\n", 3)):
            with self.subTest(version):
                strings = "s 3 app\ns 3 a b\n" if number == 3 else "s app\ns a b\n"
                path = self.write("t", "".join([version, "X ./app\n", strings, "i 10 1 2\nt 1 0\n",
                                                *(kinds + new if number else old), END]))
                self.assertEqual(self.totals(path), dict(want, temporary=temporary[number > 0]))
                self.assertEqual(self.table(path, "heap", "--group", "stack", "--columns",
                                            "count")[0]["stack"],
                                 ["app!a b"])

    def test_trailing_spaces(self):
        path = self.write("t", APP.read_text().replace("\n", " \r\n"))
        self.assertEqual(self.table(path, "heap", "--columns", "end,stack"),
                         self.table(APP, "heap", "--columns", "end,stack"))

    def test_lines_read_ahead_mean_what_they_do_one_by_one(self):
        """A trailing space keeps a line from being read ahead."""
        rng = random.Random(9)
        lines = ["v 10400 3", "X app", "s 3 app", "i 10 1 1", "t 1 0"]
        for n_kinds in range(1, 9000):
            lines += [f"t 1 {rng.randrange(2)}", f"a {rng.randrange(1 << rng.randrange(1, 40)):x} {n_kinds:x}"]
            for _ in range(rng.randrange(9)):
                line = f"{rng.choice('++-')} {rng.randrange(n_kinds + 1):0{rng.randrange(10)}x}"
                at = rng.randrange(len(line) * 20)
                stray = rng.choice([*"/:`gAF@,)\té", "", "\n"])
                lines.append(line[:at] + stray + line[at + 1:] if at < len(line) else line)
        text = "\n".join(lines) + "\n"
        paths = [self.write("ahead", text + END), self.write("one", text.replace("\n", " \n") + END)]
        got, want = ((self.table(path, "heap", "--columns", "size,temporary,leaked"), self.info(path)["warnings"])
                     for path in paths)
        self.assertGreater(len(want[0]), 20000)
        self.assertTrue(got == want)

    def test_import_opens_after_a_tool_changed_its_journal_mode(self):
        path = self.write("app.goldbar", "")
        self.goldbar("import", APP, "-o", path)
        db = sqlite3.connect(path)
        self.assertEqual(db.execute("PRAGMA journal_mode = WAL").fetchone(), ("wal",))
        db.close()
        self.assertEqual(self.totals(path), self.totals(APP))

    def test_command_with_line_ends(self):
        text = APP.read_text().replace("--fast", "-c import x\na = 1\ns = 2\nt 1 0\nprint(a)")
        self.assertEqual(self.table(self.write("t", text), "heap", "--columns", "size,stack"),
                         self.table(APP, "heap", "--columns", "size,stack"))

    def test_cut_number_is_not_taken_for_another(self):
        path = self.write("t", "v 10400 3\nX app\n" + "a 8 0\n" * 32 + "+ 1f\n+ 1")
        self.assertEqual(self.totals(path)["count"], 1)
        self.assertIn("leaks may be overstated", " ".join(self.info(path)["warnings"]))

    def test_damaged_line_keeps_its_number(self):
        path = self.write("t", APP.read_text().replace("a 10 1", "a 1? 1"))
        self.assertEqual(self.totals(path)["size"], 768)
        self.assertIn("from line 18 on", " ".join(self.info(path)["warnings"]))

    def test_nothing_counts_after_a_second_recording_begins(self):
        for start in ("X b", "v 10400 3"):
            path = self.tmp / "two"
            path.write_text(f"v 10400 3\nX a\nI 1000 100\na 10 0\n+ 0\n{start}\n" + "+ 0\n" * 20 + END)
            rows = self.table(path, "heap", "--group", "process", "--columns", "count,size")
            self.assertEqual([(row["count"], row["size"]) for row in rows], [(1, 16)])

    def test_refusals(self):
        for text, words in (("v 10400 3\nx 3 app\nX app\nm 1 -\n", "heaptrack_interpret"),
                            ("v 20000 4\n", "format 4")):
            self.assertIn(words, self.goldbar("info", self.write("t", text), status=1).stderr)

    @needs_shared
    def test_corpus(self):
        for name in ("david.18594.gz", "embedded_lsan_suppressions.84207.zst", "heaptrack_gui.99454.zst",
                     "test_sysroot.expected"):
            with self.subTest(name):
                name = "heaptrack/heaptrack." + name
                want, path = expected_figures(name), SHARED / "corpus" / name
                got, info = self.totals(path), self.info(path)
                resident = self.table(path, "counters", "--group", "counter", "--columns", "size:max")
                figures = {
                    "calls": got["count"], "frees": info["events"].get("free", 0),
                    "temporary": got["temporary"],
                    "allocated_bytes": got["size"], "peak": got["peak"], "leaked_unsuppressed": got["leaked"],
                    "runtime_ms": round(info["duration"] * 1000),
                    "peak_rss": resident[0]["size:max"] if resident else 0}
                self.assertEqual(figures, {key: int(want[key]) for key in figures})
                stated = [key for key in ("command", "file_version", "system_memory") if key in want]
                self.assertEqual([info["properties"][key] for key in stated], [want[key] for key in stated])
                self.assert_peak_time(path, int(want["peak"]), int(want["peak_time_ms"]) / 1000)

    def assert_peak_time(self, path, peak, time):
        """The peak is first reached at this time, and not a nanosecond earlier."""
        def peak_before(end):
            rows = self.table(path, "heap", "--group", "process", "--columns", "peak", f"--range=:{end:.9f}")
            return sum(row["peak"] for row in rows)

        self.assertLess(peak_before(time), peak)
        self.assertEqual(peak_before(time + 1e-9), peak)

    @needs_shared
    def test_corpus_function(self):
        rows = self.table(SHARED / "corpus/heaptrack/heaptrack.heaptrack_gui.99454.zst", "heap",
                          "--group", "module,function", "--columns", "count,at_peak,leaked")
        self.assertIn({"module": "libQt5Core.so.5", "function": "QHashData::allocateNode(int)", "count": 5214,
                       "at_peak": 56152, "leaked": 32}, rows)
