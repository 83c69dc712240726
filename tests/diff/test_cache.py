"""Opening and saving: the cache, and that no kill or full disk loses or fakes a file."""
import contextlib
import gzip
import itertools
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import zipfile
from pathlib import Path

from tests.lib import procfs
from tests.lib.case import Case, FIXTURES, GOLDBAR
from tests.lib.heap_trace import busy, game

QUESTION = ("heap", "--columns", "size,stack", "--sort", "start")


class TraceCase(Case):
    def setUp(self):
        super().setUp()
        trace, blocks = busy(4, 300)
        self.trace = self.write("busy.txt", trace.text())
        self.expected = [{"size": size, "stack": list(stack)} for stack, size, _ in blocks]
        self.cache = self.tmp / "cache" / "goldbar" / "traces"
        (self.tmp / "tmp").mkdir()
        self.env["TMPDIR"] = str(self.tmp / "tmp")

    def assert_answers(self, trace, **options):
        done = self.goldbar("table", trace, *QUESTION, "--format", "json", **options)
        self.assertEqual(json.loads(done.stdout), self.expected)
        return done.stderr

    def entries(self):
        return sorted(self.cache.glob("*.goldbar"))

    def leftovers(self):
        return list(self.tmp.rglob(".goldbar-*"))


class Cache(TraceCase):
    def test_the_second_open_uses_the_entry(self):
        self.assert_answers(self.trace)
        (entry,) = self.entries()
        inode = entry.stat().st_ino
        self.assertEqual(self.assert_answers(self.trace), "")
        self.assertEqual([path.stat().st_ino for path in self.entries()], [inode])

    def test_a_change_that_keeps_size_and_time_is_seen(self):
        big = busy(5, 3000)[0].block(15.0001, None, 0x77777, "a.dll!needle").text()
        path = self.write("big.txt", big)
        for size in 0x77777, 0x88888:
            before = path.stat()
            path.write_text(big.replace("0x77777,", f"{size:#x},"))
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
            self.assertEqual(
                self.table(path, "heap", "--columns", "size", "--filter", "needle"), [{"size": size}]
            )

    def test_another_build_imports_afresh(self):
        self.assert_answers(self.trace)
        self.assert_answers(self.trace, executable=shutil.copy(GOLDBAR, self.tmp))
        self.assertEqual(len(self.entries()), 2)

    def test_the_least_recently_used_entry_goes_first(self):
        traces = [self.write(f"{i}.txt", game().text()) for i in range(3)]
        self.info(traces[0])
        (first,) = self.entries()
        self.env["GOLDBAR_CACHE_SIZE"] = str(first.stat().st_size * 5 // 2)
        self.info(traces[1])
        (second,) = set(self.entries()) - {first}
        for age, entry in enumerate((first, second), 1):
            os.utime(entry, (age, age))
        self.info(traces[0])
        self.info(traces[2])
        self.assertEqual((len(self.entries()), first.exists(), second.exists()), (2, True, False))

    def test_it_can_be_switched_off(self):
        self.assertEqual(self.assert_answers(self.trace, env={**self.env, "GOLDBAR_CACHE_SIZE": "0"}), "")
        self.assertEqual(self.entries() + list((self.tmp / "tmp").iterdir()), [])

    def test_an_unwritable_cache(self):
        self.write("cache", "a file where the folder should be")
        self.assertIn("cache cannot be written", self.assert_answers(self.trace))
        self.assertEqual(list((self.tmp / "tmp").iterdir()), [])

    def test_an_entry_that_does_not_open_is_replaced(self):
        self.assert_answers(self.trace)
        (entry,) = self.entries()
        whole = entry.read_bytes()
        for damaged in b"", whole[: len(whole) // 2], bytes(len(whole)):
            entry.write_bytes(damaged)
            self.assert_answers(self.trace)
            self.assert_answers(entry)

    def test_damage_to_any_chunk_is_healed(self):
        self.assert_answers(self.trace)
        (entry,) = self.entries()
        whole = entry.read_bytes()
        found_by_a_query = 0
        for blob in itertools.count(1):
            entry.write_bytes(whole)
            with contextlib.closing(sqlite3.connect(entry)) as db, db:
                if not db.execute(
                    "UPDATE blobs SET data = zeroblob(length(data)) WHERE id = ?", (blob,)
                ).rowcount:
                    break
            found_by_a_query += "reading the trace again" in self.assert_answers(self.trace)
        self.assertGreater(found_by_a_query, 0)

    def test_several_goldbars_at_once(self):
        for limit in "4GB", "1":
            traces = [shutil.copy(self.trace, self.tmp / f"{limit}-{i}.txt") for i in range(2)] * 3
            programs = [
                subprocess.Popen(
                    [GOLDBAR, "table", trace, *QUESTION, "--format", "json"],
                    text=True,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    env={**self.env, "GOLDBAR_CACHE_SIZE": limit},
                )
                for trace in traces
            ]
            for program in programs:
                self.assertEqual(json.loads(program.communicate()[0]), self.expected)
        self.assertEqual(self.leftovers(), [])


class Import(TraceCase):
    def setUp(self):
        super().setUp()
        self.store = self.tmp / "a.goldbar"
        self.goldbar("import", self.trace, "-o", self.store)

    def test_the_store_stands_alone_and_is_never_changed(self):
        self.trace.unlink()
        before = self.store.read_bytes()
        self.assert_answers(self.store)
        self.goldbar("import", self.store, "-o", "copy.goldbar")
        self.assert_answers("copy.goldbar")
        self.assertEqual((self.store.read_bytes(), self.entries()), (before, []))

    def test_a_folder_that_may_only_be_read(self):
        # Without its capabilities, root obeys permissions too.
        prefix = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
        if prefix and not shutil.which("setpriv"):
            self.skipTest("setpriv is not installed")

        def run(*arguments):
            return subprocess.run([*prefix, GOLDBAR, *arguments], env=self.env, capture_output=True, text=True)
        self.store.chmod(0o444)
        self.tmp.chmod(0o555)
        self.addCleanup(self.tmp.chmod, 0o700)
        for trace in self.store, self.trace:
            done = run("table", trace, *QUESTION, "--format", "json")
            self.assertEqual(json.loads(done.stdout), self.expected, done.stderr)
        done = run("import", self.trace, "-o", self.tmp / "b.goldbar")
        self.assertEqual(done.returncode, 1)
        self.assertIn("Permission denied", done.stderr)

    def test_a_packed_store(self):
        packed = gzip.compress(self.store.read_bytes())
        self.assert_answers(self.write("a.gz", packed))
        self.goldbar("info", self.write("cut.gz", packed[:-100]), status=1)
        with zipfile.ZipFile(self.tmp / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("README", "See the trace.")
            archive.write(self.store, "traces/a.goldbar")
        self.assert_answers("a.zip")
        self.goldbar("import", "a.zip", "-o", "b.goldbar")
        self.assert_answers("b.goldbar")

    def test_into_a_pipe(self):
        piped = subprocess.run([GOLDBAR, "import", self.trace, "-o", "-"], env=self.env, capture_output=True)
        self.assert_answers(self.write("piped.goldbar", piped.stdout))

    def test_a_damaged_store_of_the_users_is_reported_and_kept(self):
        with contextlib.closing(sqlite3.connect(self.store)) as db, db:
            db.execute("UPDATE blobs SET data = zeroblob(length(data)) WHERE id = 1")
        self.assertIn("damaged", self.goldbar("import", self.store, "-o", "b.goldbar", status=1).stderr)
        self.assertEqual((self.store.exists(), (self.tmp / "b.goldbar").exists()), (True, False))

    def test_a_failed_import_keeps_the_earlier_file(self):
        self.goldbar("import", self.write("notes.txt", "Buy milk.\n"), "-o", self.store, status=1)
        self.goldbar("import", self.trace, status=2)
        self.assert_answers(self.store)
        self.assertEqual(self.leftovers(), [])


class Faults(TraceCase):
    SAVES = [
        "import busy.txt",
        "import a.goldbar",
        "table a.goldbar heap --format json",
        "export a.goldbar heap --format pprof",
        "export a.goldbar heap --format sqlite",
        "export a.goldbar heap --format folded",
        "dump a.goldbar",
        "graph a.goldbar heap --format png",
        "graph a.goldbar heap --format pdf",
        "sql a.goldbar SELECT(1)",
        "snapshot --proc machine/proc",
        "footprint machine.goldbar --format html",
    ]

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="goldbar-test-")
        cls.addClassCleanup(folder.cleanup)
        cls.library = Path(folder.name) / "fail-nth-write.so"
        subprocess.run(
            ["cc", "-shared", "-fPIC", "-o", cls.library, FIXTURES / "cli" / "fail-nth-write.c"], check=True
        )

    def faulty(self, point, number=None, under=""):
        options = self.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        return {
            **self.env,
            "LD_PRELOAD": str(self.library),
            "ASAN_OPTIONS": options,
            "FAULT_AT": str(point),
            "FAULT_UNDER": str(self.tmp.resolve() / under),
            **({"FAULT_SIGNAL": str(int(number))} if number else {}),
        }

    def sweep_saves(self, number, status):
        """Yields after each fault, at every point until one is past the save's last write."""
        self.goldbar("import", self.trace, "-o", "a.goldbar")
        proc = procfs.small_machine().write(self.tmp / "machine")
        self.goldbar("snapshot", "--proc", proc, "-o", "machine.goldbar")
        for save in self.SAVES:
            output = self.write("out", "the earlier file")
            for point in itertools.count(1):
                done = self.goldbar(*save.split(), "-o", output, env=self.faulty(point, number), status=None)
                if done.returncode == 0:
                    break
                self.assertEqual(
                    (done.returncode, output.read_bytes()), (status, b"the earlier file"), (save, point)
                )
                yield done
            self.assertGreater(point, 3)
            self.assertEqual(self.leftovers(), [])
            if save.startswith("import"):
                self.assert_answers(output)

    def test_a_killed_save_keeps_the_earlier_file(self):
        for _ in self.sweep_saves(signal.SIGKILL, -signal.SIGKILL):
            self.assertEqual(len(self.leftovers()), 1)

    def test_a_full_disk_keeps_the_earlier_file(self):
        for done in self.sweep_saves(None, 1):
            self.assertRegex(done.stderr, "No space left|disk is full")
            self.assertEqual(self.leftovers(), [])

    def sweep_recordings(self, number):
        """Whatever the point, the output is whole, or else the earlier file is and record fails."""
        source = self.write("p.c", "void *malloc (unsigned long); int main (void) { return !malloc (4321); }")
        subprocess.run(["cc", "-fno-builtin", "-o", self.tmp / "p", source], check=True)
        for point in itertools.count(1):
            output = self.write(f"{point}/out", "the earlier file")
            done = self.goldbar("record", "-q", "-o", output, "--", "./p", status=None,
                                env=self.faulty(point, number, under=str(point)))
            replaced = output.read_bytes() != b"the earlier file"
            if replaced:
                self.assertEqual(self.table(output, "heap", "--columns", "size"), [{"size": 4321}], point)
            else:
                self.assertNotEqual(done.returncode, 0, point)
            if done.returncode == 0 and not done.stderr:
                break
            yield done, replaced, output.with_name("out.capture")
        self.assertGreater(point, 3)

    def test_a_killed_recording_leaves_its_capture(self):
        captures = [capture for _, _, capture in self.sweep_recordings(signal.SIGKILL)]
        # The first points come before the program has run.
        for capture in captures[len(captures) // 2:]:
            self.assertEqual(self.table(capture, "heap", "--columns", "size"), [{"size": 4321}], capture)

    def test_a_recording_survives_a_full_disk(self):
        kept = []
        for done, replaced, capture in self.sweep_recordings(None):
            self.assertRegex(done.stderr, "No space left|disk is full")
            if capture.exists():
                kept.append(self.table(capture, "heap", "--columns", "size"))
                # The disk can fill before the program gets to its block, and then the recording says so.
                if kept[-1] or "The recording ended early" not in done.stderr:
                    self.assertEqual(kept[-1], [{"size": 4321}])
        self.assertIn([{"size": 4321}], kept)
        self.assertTrue(replaced or capture.name in done.stderr, done.stderr)

    def test_a_terminated_save_leaves_nothing(self):
        self.goldbar(
            "import", self.trace, "-o", "out", env=self.faulty(2, signal.SIGTERM), status=-signal.SIGTERM
        )
        self.assertEqual((self.leftovers(), (self.tmp / "out").exists()), ([], False))

    def test_a_killed_open_leaves_no_entry(self):
        for point in itertools.count(1):
            if (
                self.goldbar(
                    "info", self.trace, env=self.faulty(point, signal.SIGKILL), status=None
                ).returncode
                == 0
            ):
                break
            self.assertEqual((self.entries(), len(self.leftovers())), ([], 1))
        self.assertGreater(point, 3)
        self.assertEqual(self.leftovers(), [])
        self.assert_answers(self.trace)

    def test_a_full_cache_still_answers(self):
        for point in itertools.count(1):
            said = self.assert_answers(self.trace, env=self.faulty(point, under="cache"))
            if self.entries():
                break
            self.assertIn("cache cannot be written", said)
            self.assertEqual(self.leftovers(), [])
        self.assertGreater(point, 3)

    def test_no_room_anywhere(self):
        self.assertIn("no room", self.goldbar("info", self.trace, env=self.faulty(1), status=1).stderr)
