"""Several .etl files or xperf dumps of one recording, and sessions that wrapped."""
import gzip
import io
import tarfile
import zipfile

from tests.diff.test_etl import BASE, GAME, HEAP, MAIN, EtlCase, game
from tests.lib import etl, pdb, xperf

SECOND = 10 ** 7  # of a FILETIME


def content(trace):
    return trace if isinstance(trace, bytes) else b"".join(trace.buffers())


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, trace in members.items():
            archive.writestr(name, content(trace))
    return out.getvalue()


def add_kernel_events(trace):
    trace.virtual_alloc(10, GAME, MAIN, 0x100000, 4096, stack=[BASE + 1])
    trace.process(3000, GAME, "game.exe", etl.END)
    return trace


def add_heap_events(trace, late=0):
    """The session's own times start `late` microseconds after the kernel's."""
    trace.heap_alloc(2000 - late, GAME, MAIN, HEAP, 0x10, 100)
    trace.stack(2010 - late, 2000 - late, GAME, MAIN, [BASE + 2])
    return trace


class Dumps(EtlCase):
    def sessions(self, late=1500):
        heap = xperf.Dump(late)
        heap.images = [(BASE, 0x10000, "game.exe")]
        return add_kernel_events(game(xperf.Dump)), add_heap_events(heap)

    def blocks(self, path):
        return [self.rows(path, table, "start,size,process_name,stack,end") for table in ("commit", "heap")]

    WHOLE = [[(10e-6, 4096, "game.exe", ["game.exe!+0x1"], 3e-3)], [(2e-3, 100, "game.exe", ["game.exe!+0x2"], 3e-3)]]

    def test_dumps_are_merged_by_their_starts(self):
        kernel, heap = self.sessions()
        folder = self.tmp / "recording"
        folder.mkdir()
        (folder / "heap.txt").write_bytes(content(heap).decode().encode("utf-16"))
        (folder / "kernel.txt.gz").write_bytes(gzip.compress(content(kernel)))
        (folder / "notes.txt").write_text("Recorded on Monday")
        for path in (folder, self.save(zipped({"a.txt": kernel, "b.txt": heap}))):
            self.assertEqual(self.blocks(path), self.WHOLE)
            self.assertEqual(self.info(path)["warnings"], [])

    def test_a_merged_dump_beside_its_parts_counts_once(self):
        kernel, heap = self.sessions()
        merged = add_heap_events(add_kernel_events(game(xperf.Dump)))
        path = self.save(zipped({"heap.txt": heap, "kernel.txt": kernel, "merged.txt": merged, "copy.txt": merged}))
        self.assertEqual(self.blocks(path), self.WHOLE)
        self.assertEqual(sum("count once" in warning for warning in self.info(path)["warnings"]), 3)

    def test_what_does_not_belong_is_named_and_left_out(self):
        kernel, heap = self.sessions()
        later, undated = xperf.Dump(5_000_000), xperf.Dump(None)
        later.heap_alloc(5_000_001, GAME, MAIN, HEAP, 0x20, 7)
        undated.heap_alloc(1, GAME, MAIN, HEAP, 0x30, 7)
        path = self.save(zipped({"kernel.txt": kernel, "later.txt": later, "undated.txt": undated,
                                 "other.etl": game(), "heap.txt": heap}))
        self.assertEqual(self.blocks(path), self.WHOLE)
        for warning in ("later.txt was not recorded together", "undated.txt was left out, since", "not other.etl"):
            self.assertWarns(path, warning)

    def test_colour_codes_are_not_part_of_a_line(self):
        lines = add_heap_events(add_kernel_events(game(xperf.Dump))).buffers()
        path = self.save(b"".join(b"\033[1;32m" + line.replace(b"\r", b"\033[0m\r") for line in lines))
        self.assertEqual(self.blocks(path), self.WHOLE)
        self.assertEqual(self.info(path)["warnings"], [])


class Sessions(EtlCase):
    def assertWhole(self, path):
        self.assertEqual(self.rows(path, "heap", "start,size,process,stack,end"),
                         [(0.002, 100, "game.exe (1784)", ["game.exe!+0x2"], 0.003)])
        self.assertEqual(self.rows(path, "commit", "start,size"), [(0.00001, 4096)])

    def test_every_container(self):
        kernel, heap = content(add_kernel_events(game())), content(add_heap_events(etl.Trace()))
        members = {"metadata.xml": b"<Package/>", "A/heap.etl": heap, "notes.txt": b"text", "B/KERNEL.ETL": kernel}
        with tarfile.open(self.tmp / "t.tar.gz", "w:gz") as archive:
            for name, data in members.items():
                archive.add(self.write(f"folder/{name}", data), name)
        nested = zipped({"in.zip": zipped({"heap.etl.gz": gzip.compress(heap)}), "kernel.etl": kernel})
        for path in (self.write("t.diagsession", zipped(members)), self.tmp / "t.tar.gz", self.tmp / "folder",
                     self.write("nested.zip", nested)):
            self.assertWhole(path)
            self.assertEqual(self.info(path)["warnings"], [])

    def test_sessions_that_start_apart_or_have_other_clocks(self):
        for options, origin in (({}, 5_000_010_000), ({}, 77), (dict(clock=3, mhz=2500), 10 ** 13),
                                (dict(frequency=2_000_000), 10 ** 9), (dict(width=4, clock=2), 133 * 10 ** 15)):
            heap = etl.Trace(**options)
            heap.origin, heap.start = origin, heap.start + SECOND // 1000
            members = {"heap.etl": add_heap_events(heap, 1000), "kernel.etl": add_kernel_events(game())}
            self.assertWhole(self.save(zipped(members)))

    def test_counters_of_one_rate_need_not_be_the_same(self):
        kernel, heap = game(), etl.Trace()
        heap.start += SECOND // 2
        path = self.save(zipped({"heap.etl": add_heap_events(heap), "kernel.etl": kernel}))
        self.assertEqual(self.rows(path, "heap", "start"), [(0.502,)])

    def test_a_session_that_has_fallen_silent_still_runs(self):
        kernel, heap = game(frequency=2_000_000), etl.Trace()
        kernel.virtual_alloc(10, GAME, MAIN, 0x100000, 4096)
        kernel.seconds, heap.start = 100, heap.start + 90 * SECOND
        path = self.save(zipped({"heap.etl": add_heap_events(heap), "kernel.etl": kernel}))
        self.assertEqual(self.rows(path, "heap", "start,process"), [(90.002, "game.exe (1784)")])

    def test_each_session_has_its_own_stack_keys(self):
        kernel, heap = game(), etl.Trace()
        for number, (trace, log) in enumerate(((kernel, kernel.sample), (heap, heap.ready_thread)), 1):
            log(number, GAME, MAIN)
            trace.stack_key(number, number, GAME, MAIN, 0x70)
            trace.define_key(10 + number, 0x70, [BASE + number])
        path = self.save(zipped({"heap.etl": heap, "kernel.etl": kernel}))
        self.assertEqual(self.rows(path, "stack-counts", "event,stack"),
                         [("SampledProfile", ["game.exe!+0x1"]), ("ReadyThread", ["game.exe!+0x2"])])

    def test_a_merged_file_beside_its_parts_counts_once(self):
        members = {"heap.etl": add_heap_events(etl.Trace()), "kernel.etl": add_kernel_events(game()),
                   "merged.etl": add_heap_events(add_kernel_events(game()))}
        path = self.save(zipped({**members, "copy.etl": members["merged.etl"]}))
        self.assertWhole(path)
        self.assertEqual(self.info(path)["events"]["HeapAlloc"], 1)
        self.assertWarns(path, "heap.etl are also in merged.etl")

    def test_sessions_that_share_only_their_rundown_both_count(self):
        self.assertWhole(self.save(zipped({"a.etl": add_kernel_events(game()), "b.etl": add_heap_events(game())})))

    def test_another_recording_is_left_out_by_name(self):
        later, elsewhere = etl.Trace(), etl.Trace()
        later.origin, later.start = later.origin + 30 * SECOND, later.start + 30 * SECOND
        elsewhere.boot -= 3600 * SECOND
        for other in (later, elsewhere):
            other.heap_alloc(5, GAME, MAIN, HEAP, 0x20, 7)
            path = self.save(zipped({"kernel.etl": add_kernel_events(game()), "other.etl": other,
                                     "heap.etl": add_heap_events(etl.Trace())}))
            self.assertWhole(path)
            self.assertWarns(path, "other.etl was not recorded together with kernel.etl")

    def test_a_rundown_of_methods_may_follow_the_rest(self):
        kernel, rundown = game(), etl.Trace()
        kernel.contiguous(10, GAME, MAIN, 1, stack=[0x7000010])
        rundown.origin, rundown.start = rundown.origin + 20 * SECOND, rundown.start + 20 * SECOND
        rundown.method(1, GAME, 0xA, 0x7000000, 0x100, "Game.Run", etl.DC_END)
        path = self.save(zipped({"clr.etl": rundown, "kernel.etl": kernel}))
        self.assertEqual(self.rows(path, "contiguous", "function"), [("Game.Run",)])

    def test_loss_in_any_session_is_a_gap(self):
        kernel, lossy = add_kernel_events(game()), add_heap_events(etl.Trace())
        lossy.events_lost = 5
        for heap, cause in ((lossy, "lost events"), (content(lossy)[:200], "heap.etl was left out")):
            for members in ({"kernel.etl": kernel, "heap.etl": heap}, {"heap.etl": heap, "kernel.etl": kernel}):
                done = self.goldbar("check", self.save(zipped(members)), "commit", "--max", "size=1M", status=1)
                self.assertIn(cause, done.stderr)

    def test_a_folder_is_read_afresh_and_never_overwritten(self):
        kernel = self.write("folder/kernel.etl", content(add_kernel_events(game())))
        self.assertNotIn("heap", self.info(kernel.parent)["tables"])
        self.write("folder/heap.etl", content(add_heap_events(etl.Trace())))
        self.goldbar("import", kernel.parent, "-o", kernel, status=1)
        self.goldbar("import", kernel.parent, "-o", kernel.parent / "all.goldbar")
        self.assertWhole(kernel.parent)

    @pdb.needs_pdb_tools
    def test_symbols_in_the_folder_are_found(self):
        program, trace = pdb.build(self.tmp / "folder", "lib.dll", pdb.functions("Main")), game()
        trace.image(0, GAME, 0x800000, 0x10000, "lib.dll", pdb=program.identity)
        trace.contiguous(1, GAME, MAIN, 1, stack=[0x800000 + program.return_address("Main")])
        trace.write(self.tmp / "folder" / "kernel.etl")
        self.assertEqual(self.rows(self.tmp / "folder", "contiguous", "function"), [("Main",)])

    def test_too_many_files_are_refused(self):
        empty = content(etl.Trace(buffer_size=1024))
        done = self.goldbar("info", self.save(zipped({f"{i}.etl": empty for i in range(257)})), status=1)
        self.assertIn("more than 256", done.stderr)


class Wrapped(EtlCase):
    def sizes(self, trace, delay=0):
        """Processor 1 has lost what it logged before microsecond 50.  Processor 2 was idle."""
        for time, cpu in ((10, 0), (50, 1), (60, 0)):
            trace.heap_alloc(delay + time, GAME, MAIN, HEAP, 16 * time, time, cpu=cpu)
        trace.process(delay + 90, GAME, "game.exe", etl.DC_END)
        trace.ready_thread(delay + 95, 4, 8)
        trace.streams[2].append(trace.streams[0].pop())
        path = self.save(trace)
        sizes = [size for size, in self.rows(path, "heap", "size", "--sort", "size")]
        self.assertEqual("wrapped" in str(self.info(path)["warnings"]), len(sizes) < 3)
        return sizes

    def test_the_mode_and_the_numbers_of_the_buffers_tell(self):
        for mode, first_sequence, wanted in ((etl.SEQUENTIAL, 9, [10, 50, 60]), (etl.CIRCULAR, 1, [10, 50, 60]),
                                             (etl.CIRCULAR, 2, [50, 60]), (etl.IN_MEMORY, None, [50, 60])):
            trace = game()
            trace.mode, trace.first_sequence = mode, first_sequence
            self.assertEqual(self.sizes(trace), wanted, (mode, first_sequence))

    def test_what_windows_says_it_dropped_wins(self):
        for whole_from, wanted in ((0, [10, 50, 60]), (55, [60])):
            trace = game()
            trace.mode = etl.IN_MEMORY
            trace.wrap(whole_from)
            self.assertEqual(self.sizes(trace), wanted)

    def test_a_merged_trace_with_no_opening_rundown_that_starts_in_silence(self):
        self.assertEqual(self.sizes(etl.Trace()), [10, 50, 60])
        self.assertEqual(self.sizes(game(), 60_000_000), [10, 50, 60])
        self.assertEqual(self.sizes(etl.Trace(), 60_000_000), [50, 60])
