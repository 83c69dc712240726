"""xperf text dumps: what rows mean, which stack belongs to which, and damage."""
import json
import subprocess
import sys

from tests.lib.case import FIXTURES, GOLDBAR, SHARED, Case, needs_shared

GAME = FIXTURES / "text" / "game.xperf.txt"
WHO = "Café (x86), 2.exe (40)"


def alloc(time, address, tid=2, who="a.exe (1)"):
    return f"HeapAlloc, {time}, {who}, {tid}, 0x100, {address:#x}, 0x10, LOWFRAG"


def free(time, address):
    return f"HeapFree, {time}, a.exe (1), 2, 0x100, {address:#x}, , LOWFRAG"


def commit(time, address, who="a.exe (1)"):
    return f"VirtualAlloc, {time}, {who}, {address:#x}, {address + 4096:#x}, COMMIT"


def stack(time, frames, tid=2):
    return f"Stack, {time}, {tid}, {frames}"


class Meanings(Case):
    def rows(self, table, columns):
        return [tuple(row.values()) for row in self.table(GAME, table, "--columns", columns)]

    def test_commit_is_rounded_and_split(self):
        frames = ["game.exe!Pool<Vector, 0>::Grow", "ntdll.dll!ZwAllocateVirtualMemory",
                  "ntoskrnl.exe!NtAllocateVirtualMemory"]
        self.assertEqual(sorted(self.rows("commit", "address,size,end,thread,stack")), [
            ("0x10000000", 4096, None, "41", frames), ("0x10001000", 4096, 0.0005, "41", frames),
            ("0x10002000", 8192, None, "41", frames)])

    def test_heap(self):
        self.assertEqual(sorted(self.rows("heap", "start,end,size,process,thread_name,stack")), [
            (0.0003, 0.0004, 256, WHO, "Loader",
             ['"Unknown"!0x0000000000990000', "game.exe!0x0000000000401234"]),
            (0.0004, None, 384, WHO, "Loader", [])])

    def test_other_tables(self):
        self.assertEqual(sorted(self.rows("images", "start,size,path")),
                         [(0, 0x20000, r"C:\Windows\ntdll.dll"),
                          (0.00001, 0x10000, r"C:\Games, old\game.exe")])
        self.assertEqual(self.rows("thread-stacks", "start,size"), [(0, 0x4000)])
        self.assertEqual(self.rows("mappings", "size,path"), [(0x20000, r"C:\level.pak")])
        self.assertEqual(self.rows("contiguous", "size,ended_by"), [(65536, "never")])
        self.assertEqual(self.rows("faults", "event,detail,path"),
                         [("HardFault", None, r"C:\Games, old\game.exe"), ("PageFault", "DemandZero", None)])
        self.assertIn(("RegQueryKey", WHO, "Key::operator<"),
                      self.rows("stack-counts", "event,process,function"))
        self.assertEqual(self.info(GAME)["warnings"], [])

    def test_marks_name_ranges(self):
        events = self.table(GAME, "events", "--range", "Level 1, loaded:0.000701", "--columns", "event")
        self.assertEqual([row["event"] for row in events], ["Mark", "HardFault"])

    def test_a_json_document_can_be_searched_as_text(self):
        name = 'a" : 0.10000000000000001,\\" : 0.10000000000000001'
        path = self.write("t.txt", f"HeapAlloc, 1, a.exe (4), 8, 0x1, 0x10, 1\nMark, 100000, {name}\n")
        text = self.goldbar("info", path, "--format", "json").stdout
        self.assertIn('"heap": 1', text)
        self.assertIn('"time": 0.1\n', text)
        self.assertEqual(self.info(path)["marks"][0]["name"], name)

    def test_control_characters_in_a_json_document(self):
        name = "a\x1f\x1b\x7f\x9b\u202e\"\\é"
        text = self.goldbar("info", self.write("t", f"{alloc(1, 16)}\nMark, 701, {name}\n"), "--format", "json").stdout
        self.assertEqual(json.loads(text)["marks"], [{"name": name, "time": 0.000701}])
        self.assertTrue(text.replace("\n", "").isprintable())

    def test_encodings(self):
        expected = self.table(GAME, "events", "--columns", "time,event,process,stack")
        text = GAME.read_text(encoding="utf-8").replace("\n", "\r\n")
        for encoding in ("cp1252", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"):
            with self.subTest(encoding):
                path = self.write(encoding, text.encode(encoding))
                self.assertEqual(self.table(path, "events", "--columns", "time,event,process,stack"),
                                 expected)

    def test_release_of_no_bytes_and_failed_allocation(self):
        path = self.write("t", "VirtualAlloc, 1, a.exe (1), 0x10000, 0x30000, RESERVE\n"
                               f"{commit(2, 0x20000)}\n{commit(3, 0x30000)}\n{alloc(4, 0)}\n"
                               "VirtualFree, 5, a.exe (1), 0x10000, 0x10000, RELEASE\n")
        self.assertEqual(self.table(path, "commit", "--columns", "ended_by"),
                         [{"ended_by": "free"}, {"ended_by": "never"}])
        self.assertEqual(self.table(path, "heap", "--columns", "size"), [])

    def test_image_first_seen_at_its_end_and_thread_without_process(self):
        end = 'I-End, 5, a.exe (1), 0x1000, 0x3000, 0x0, 0x0, 0x0, "a.dll"\n'
        path = self.write("t", end + end + 'CSwitch, 6, "Unknown" (  -1), 77\n')
        self.assertEqual(self.table(path, "images", "--columns", "start,end"), [{"start": 0, "end": 0.000005}])
        self.assertEqual(self.table(path, "events", "--columns", "time,thread")[-1]["thread"], "77")

    def test_reused_pid_is_a_new_process(self):
        path = self.write("t", "\n".join([
            alloc(1, 0x10), "P-End, 2, a.exe (1)", "P-Start, 3, a.exe (1)", free(4, 0x10), alloc(5, 0x20),
            alloc(6, 0x30, who='"Unknown" (1)'), alloc(7, 0x40, who='"Unknown" (9)'), ""]))
        rows = self.table(path, "heap", "--columns", "process,ended_by")
        self.assertEqual([tuple(row.values()) for row in rows], [
            ("a.exe (1)", "exit"), ("a.exe (1)", "never"), ("a.exe (1)", "never"), ("Unknown (9)", "never")])


class Stacks(Case):
    def stacks(self, *lines):
        """The stack of each event, outermost first."""
        rows = self.table(self.write("t", "\n".join(lines) + "\n"), "events", "--columns", "time,stack")
        return [" ".join(row["stack"] or []) for row in rows]

    def test_one_line_stack_keeps_commas_in_names(self):
        frames = ["a.exe!M<int, B>::operator!=", "My App (x86).exe!f(int, char)", "a.exe!K::operator<"]
        self.assertEqual(self.stacks(alloc(1, 16), stack(1, ", ".join(frames))), [" ".join(frames[::-1])])

    def test_file_order_breaks_ties(self):
        self.assertEqual(self.stacks(free(1, 8), alloc(1, 16), alloc(1, 32),
                                     *(stack(1, "a!" + f) for f in "fgh")),
                         ["a!f", "a!g", "a!h"])

    def test_stackless_free_does_not_take_the_next_stack(self):
        self.assertEqual(self.stacks(free(1, 8), alloc(1, 16), stack(1, "a!f")), ["", "a!f"])

    def test_kernel_parts_join_their_own_user_parts(self):
        self.assertEqual(
            self.stacks(alloc(1, 16), stack(1, "k.sys!a"), alloc(1, 32), stack(1, "k.sys!b"), alloc(9, 48),
                        stack(1, "a!f"), stack(1, "a!g")), ["a!f k.sys!a", "a!g k.sys!b", ""])

    def test_numbering_may_go_on_after_other_rows(self):
        self.assertEqual(self.stacks(alloc(1, 16), stack(1, "1, 0x10, a!f"), alloc(2, 32),
                                     stack(1, "2, 0x20, a!g")),
                         ["a!g a!f", ""])

    def test_threadless_rows_prefer_the_threads_own_process(self):
        self.assertEqual(
            self.stacks(alloc(1, 16), alloc(2, 16, 4, "b.exe (3)"), commit(5, 0x1000),
                        commit(5, 0x1000, "b.exe (3)"),
                        stack(5, "b!g", 4), stack(5, "a!f"))[2:], ["a!f", "b!g"])

    def test_undeclared_row_is_kept_for_its_stack(self):
        self.assertEqual(self.stacks("Odd, 1, a.exe (1), 2", "Odd, 2, a.exe (1), 2", stack(2, "a!f")),
                         ["a!f"])

    def test_more_rows_than_the_window_holds(self):
        lines = (f"{alloc(t, 16 * t)}\n{stack(t - 100, f'a!f{t % 2}')}\n" for t in range(101, 150101))
        rows = self.table(self.write("t", "".join(lines)), "heap", "--group", "function", "--columns",
                          "count")
        self.assertEqual({row["function"]: row["count"] for row in rows},
                         {"f0": 74950, "f1": 74950, None: 100})


class Damage(Case):
    def warnings(self, text):
        return " ".join(self.info(self.write("t", text))["warnings"])

    def test_cut_dump_warns(self):
        text = GAME.read_text(encoding="utf-8")
        self.assertIn("leaks may be overstated", self.warnings(text[:text.index("DECOMMIT") + 4]))

    def test_damaged_rows_are_counted_and_change_nothing(self):
        lines = [alloc(1, 16), alloc(2, 32).replace("0x10,", "0xZZ,"),
                 "VirtualAlloc, 3, a.exe (1), 0x2000, 0x1000, COMMIT",
                 alloc(10 ** 30, 48), stack(7, "a!f"), ""]
        warnings = self.warnings("\n".join(lines))
        self.assertIn("from line 2 on", warnings)
        self.assertIn("belong to no event", warnings)
        self.assertEqual(self.info(self.tmp / "t")["events"], {"HeapAlloc": 1})

    def test_second_dump_is_skipped(self):
        self.assertIn("second recording", self.warnings(GAME.read_text(encoding="utf-8") * 2))
        self.assertEqual(self.table(self.tmp / "t", "events"), self.table(GAME, "events"))

    def test_lost_events_are_shown(self):
        self.assertIn("were lost",
                      self.warnings(GAME.read_text(encoding="utf-8").replace("Lost: 0", "Lost: 12")))

    def test_depth_limit(self):
        path = self.write("t", f"{alloc(1, 16)}\n{stack(1, ', '.join(['a!f'] * 70000))}\n")
        self.assertIn("65536 frames", self.goldbar("info", path, status=1).stderr)


@needs_shared
class Reference(Case):
    def test_contiguous_excerpt(self):
        path = SHARED / "corpus" / "xperf" / "contiguous-excerpt.txt"
        [row] = self.table(path, "stack-counts", "--group", "process,event,stack", "--columns", "count")
        self.assertEqual((row["process"], row["event"], len(row["stack"]), row["count"]),
                         ("alloccontmemexe.exe (1784)", "ContiguousMemoryGeneration", 12, 1))
        self.assertEqual(self.table(path, "contiguous", "--columns", "size"), [{"size": 67108864}])

    def test_cswitch_excerpt(self):
        self.assertEqual(self.info(SHARED / "corpus" / "xperf" / "cswitch-sample.csv")["events"],
                         {"CSwitch": 3})

    def test_model(self):
        done = subprocess.run([sys.executable, SHARED / "tools" / "model_check.py", GOLDBAR, "--seeds",
                               "1:7"],
                              capture_output=True, text=True, env=self.env)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
