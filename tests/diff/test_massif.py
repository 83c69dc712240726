"""Massif's snapshots and trees."""
import collections

from tests.lib.case import FIXTURES, SHARED, Case, expected_figures, needs_shared

APP = FIXTURES / "text" / "app.massif"
GROW = "?!Pool::Grow(unsigned long (*)(int))"


class Massif(Case):
    def snapshots(self, path):
        snapshots = collections.defaultdict(dict)
        for row in self.table(path, "snapshots", "--group", "snapshot,time,detail,kind", "--columns", "size"):
            snapshots[int(row["snapshot"])].update({row["kind"]: row["size"], "time": row["time"],
                                                    "detail": row["detail"]})
        return snapshots

    def test_every_snapshot_appears(self):
        self.assertEqual(self.snapshots(APP), {
            0: dict(time=0, detail="empty", heap=0, extra=0, stacks=0),
            1: dict(time=7, detail="peak", heap=1000, extra=24, stacks=512),
            2: dict(time=7, detail="empty", heap=400, extra=8, stacks=0)})
        self.assertEqual(self.info(APP)["warnings"], [])

    def test_tree_becomes_stacks(self):
        rows = self.table(APP, "snapshots", "--filter", "[detail]:=peak AND [kind]:=heap", "--columns",
                          "size,stack")
        self.assertEqual({row["size"]: row["stack"] for row in rows}, {
            400: ["?!main", GROW], 300: ["libc (old).so!(below main)", GROW], 290: ["?!0x403000"],
            10: ["?!(below Massif's threshold)"]})

    def test_peak_is_a_mark(self):
        rows = self.table(APP, "snapshots", "--range", ":peak", "--group", "snapshot", "--columns", "size")
        self.assertEqual(rows, [{"snapshot": "0", "size": 0}])

    def test_cut_tree_keeps_its_total(self):
        text = APP.read_text()
        path = self.write("t", text[:text.index("  n0: 300") + 8])
        self.assertEqual(self.snapshots(path)[1]["heap"], 1000)
        self.assertIn("cut short", " ".join(self.info(path)["warnings"]))

    def test_title_or_prompt_above_the_header(self):
        for above in ("me@box:~$ cat massif.out.1234\n", "Memory of the game\n\n```\n"):
            path = self.write("t", above + APP.read_text())
            self.assertEqual(self.snapshots(path), self.snapshots(APP))
            self.assertEqual(self.info(path)["warnings"], [])

    def test_second_recording_is_skipped(self):
        text = APP.read_text()
        other = text.replace("./app", "./other").replace("time_unit: ms", "time_unit: i")
        for second in (other, other[other.index("snapshot=0"):]):
            path = self.write("t", text + second)
            self.assertEqual(self.snapshots(path), self.snapshots(APP))
            self.assertEqual(self.info(path)["properties"], self.info(APP)["properties"])
            [warning] = self.info(path)["warnings"]
            self.assertIn("second recording", warning)

    def test_heaptrack_dialect(self):
        header, body = APP.read_text().replace("time_unit: ms", "time_unit: s").split("#-----------\n", 1)
        path = self.write("t",
                          "#-----------\n" + body.replace("time=7", "time=0.07").replace("%", "") + header)
        self.assertEqual([s["time"] for _, s in sorted(self.snapshots(path).items())], [0, 0.07, 0.07])

    @needs_shared
    def test_corpus(self):
        for path in sorted((SHARED / "corpus" / "massif").iterdir()):
            with self.subTest(path.name):
                want, snapshots = expected_figures("massif/" + path.name), self.snapshots(path)
                number = next((n for n, s in snapshots.items() if s["detail"] == "peak"), "none marked")
                got = {"snapshots": len(snapshots), "peak snapshot": number,
                       "snapshots with a tree": sum(s["detail"] != "empty" for s in snapshots.values()),
                       "largest heap in any snapshot": max(s["heap"] for s in snapshots.values()),
                       "last snapshot heap": snapshots[max(snapshots)]["heap"]}
                for label, s in (("peak", snapshots.get(number, snapshots[0])), ("snapshot 0", snapshots[0])):
                    got.update({f"{label} time": s["time"], f"{label} heap": s["heap"],
                                f"{label} stacks": s["stacks"],
                                f"{label} heap_extra": s["extra"],
                                f"{label} total": s["heap"] + s["extra"] + s["stacks"]})
                self.assertEqual({key: str(got[key]) for key in want}, want)
                self.assertEqual(self.info(path)["warnings"], [])


class Pasted(Case):
    def test_no_break_spaces_in_the_trees(self):
        clean = FIXTURES / "text" / "app.massif"
        lines = clean.read_text(encoding="utf-8").splitlines(keepends=True)
        pasted = self.write("t", "".join(line.replace(" ", "\u00a0") if line[0] in " n" else line for line in lines))
        view = ("snapshots", "--group", "snapshot,stack", "--columns", "size")
        self.assertEqual(self.table(pasted, *view), self.table(clean, *view))
        self.assertEqual(self.info(pasted)["warnings"], self.info(clean)["warnings"])
