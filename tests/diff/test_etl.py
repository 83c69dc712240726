"""The .etl reader: real traces, the brute-force model, containers, clocks, stacks and damage."""
import collections
import itertools
import random
import runpy
import struct
import subprocess
import sys
import zipfile

from tests.lib import etl
from tests.lib.case import GOLDBAR, SHARED, Case, expected_figures, needs_shared

GAME, MAIN, BASE, HEAP = 1784, 324, 0x400000, 0x500000
GUID = "51e29341-44ba-1562-8ba5-a31be2dae7dc"


def game(writer=etl.Trace, **options):
    """A trace of one running program."""
    trace = writer(**options)
    trace.image(0, 0, trace.kernel, 0x10000, "\\SystemRoot\\ntoskrnl.exe")
    trace.process(0, GAME, "game.exe")
    trace.thread(0, GAME, MAIN)
    trace.image(0, GAME, BASE, 0x10000, "C:\\game.exe")
    return trace


def busy(count=400, **options):
    """Allocation i is i bytes at microsecond i, on either of two processors."""
    trace = game(**options)
    for i in range(1, count + 1):
        trace.heap_alloc(i, GAME, MAIN, HEAP, 0x1000 * i, i, cpu=i % 2, stack=[BASE + i % 7, BASE + 0x100])
    return trace


def count_borrowed_frames(path):
    """The user frames that kernel halves with none of their own gain, found forwards in time."""
    oracle = runpy.run_path(str(SHARED / "tools" / "etl_oracle.py"))
    records = sorted(oracle["read"](oracle["load"](path))[1], key=lambda record: record.ts)
    meanings, waiting, gained = collections.defaultdict(list), collections.defaultdict(set), {}
    for record in records:
        if record.kind in ("StackWalk/KeyDelete", "StackWalk/KeyRundown"):
            key, *frames = oracle["frames"](record, 0)
            meanings[key, frames[-1] >> 63].append((record.ts, frames))
    for record in records:
        if record.kind in ("Thread/Start", "Thread/End"):
            waiting.pop(oracle["fields"](record, "II")[1], None)
        if not record.kind.startswith("StackWalk/Stack"):
            continue
        (time, _, tid), frames = oracle["fields"](record, "qII"), oracle["frames"](record, 16)
        if record.kind != "StackWalk/Stack":
            known = meanings[frames[0], record.kind.endswith("Kernel")]
            frames = next(meaning for defined, meaning in known if defined >= record.ts)
        if frames[-1] >> 63 and tid != 0:
            waiting[tid].add(time)
        elif not frames[0] >> 63:
            gained.update({(tid, earlier): len(frames) for earlier in waiting.pop(tid, ())})
            gained[tid, time] = 0
    return sum(gained.values())


class EtlCase(Case):
    def save(self, trace):
        self.saved = getattr(self, "saved", 0) + 1
        return self.write(f"{self.saved}.etl", trace if isinstance(trace, bytes)
                          else b"".join(trace.buffers()))

    def rows(self, path, table, columns, *options):
        return [tuple(row.values()) for row in self.table(path, table, "--columns", columns, *options)]

    def groups(self, path, table, group, column, *options):
        rows = self.rows(path, table, column, "--group", group, *options)
        return {row[:-1] if len(row) > 2 else row[0]: row[-1] for row in rows}

    def assertWarns(self, path, text):
        self.assertIn(text, "\n".join(self.info(path)["warnings"]))


@needs_shared
class Reference(EtlCase):
    NAMES = {"PerfInfo/Sample": "SampledProfile", "Image/Load": "I-Start", "Image/Unload": "I-End",
             "Memory/HardFault": "HardFault", "Thread/CSwitch": "CSwitch", "Process/Defunct": "P-Zombie",
             "Process/PerfCtr": "ProcessPerfCtr", "Process/PerfCtrRundown": "ProcessPerfCtrRundown",
             **{f"FileIo/File{how}": f"FileName{how}" for how in ("Create", "Delete", "Rundown")},
             **{f"DiskIo/{what}{how}": f"Disk{what}{how}" for what in ("Read", "Write", "Flush")
                for how in ("", "Init")},
             **{f"{group}/{how}": f"{group[0]}-{how}" for group in ("Process", "Thread", "Image")
                for how in ("Start", "End", "DCStart", "DCEnd")}}

    def test_corpus_event_counts(self):
        paths = [p for p in (SHARED / "corpus" / "etl").iterdir() if p.suffix != ".txt"]
        self.assertGreaterEqual(len(paths), 8)
        for path in paths:
            with self.subTest(path.name):
                info = self.info(path)
                wanted = {self.NAMES.get(kind, kind): int(count)
                          for kind, count in expected_figures(f"etl/{path.name}").items()
                          if "(" not in kind and not kind.startswith(("StackWalk", "ImageID"))}
                self.assertEqual({name: info["events"].get(name) for name in wanted}, wanted)
                self.assertEqual(info["format"], "etl")
                self.assertIn("VIRT_ALLOC", info["warnings"][-1])
                self.assertEqual(len(info["warnings"]) > 1, path.name == "filtrace-etw.etl", info["warnings"])

    def test_corpus_stacks_and_sizes(self):
        for name in ("net.4.5.2.x64.etl.zip", "net.4.5.x86.etl.zip"):
            with self.subTest(name):
                path, figures = SHARED / "corpus" / "etl" / name, expected_figures(f"etl/{name}")
                wanted = {self.NAMES.get(kind[11:-1], kind[11:-1]): int(count)
                          for kind, count in figures.items() if kind.startswith("(stacks on")}
                # Providers carry stacks of their own, which the figures leave out.
                rows = [row for row in self.rows(path, "stack-counts", "count", "--group", "event,stack")
                        if not row[0].startswith("Provider/")]
                self.assertEqual({event: sum(row[2] for row in rows if row[0] == event)
                                  for event, _, _ in rows}, wanted)
                self.assertEqual(sum(len(stack) * count for _, stack, count in rows),
                                 int(figures["(frames)"]) + count_borrowed_frames(path))
                sizes = self.groups(path, "events", "event", "size")
                for kind in ("Memory/HardFault", "Image/Load", "Image/Unload"):
                    self.assertEqual(sizes[self.NAMES[kind]], int(figures[f"{kind} (byte total)"]))

    def test_corpus_hard_faults_and_dotnet_frames(self):
        path = SHARED / "corpus" / "etl" / "net.4.5.2.x64.etl.zip"
        faults = self.rows(path, "faults", "stack")
        self.assertEqual([stack for stack, in faults if stack[0].startswith("ntoskrnl")], [])
        callers = self.groups(path, "stack-counts", "process", "count", "--callers",
                              "Test.x64.exe!Test.Program.Main")
        self.assertEqual(list(callers), ["Test.x64.exe (3676)"])
        self.assertGreater(callers["Test.x64.exe (3676)"], 4900)

    def test_corpus_marks(self):
        rows = self.rows(SHARED / "corpus" / "etl" / "TraceLoggingTester.7z", "events", "description",
                         "--filter", "[event]:=Mark", "--sort", "time")
        self.assertEqual(rows[:2], [("Wpr_Initiated_Rundown",), ("General",)])

    def test_model(self):
        done = subprocess.run([sys.executable, SHARED / "tools" / "model_check.py", GOLDBAR, "--format",
                               "etl",
                               "--seeds", "2:4"], capture_output=True, text=True, env=self.env)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)


class Container(EtlCase):
    def test_widths_and_compression(self):
        for width in (4, 8):
            for compression in (None, etl.XPRESS, etl.LZNT1, etl.XPRESS_HUFFMAN):
                with self.subTest(width=width, compression=compression):
                    path = self.save(busy(1500, width=width, compression=compression, buffer_size=1 << 17))
                    self.assertEqual(self.rows(path, "heap", "size,stack", "--sort", "start"),
                                     [(i, ["game.exe!+0x100", f"game.exe!+0x{i % 7}"])
                                      for i in range(1, 1501)])
                    self.assertEqual(self.info(path)["warnings"], [])

    def test_unknown_compression_is_named(self):
        data = bytearray(b"".join(busy(compression=etl.XPRESS).buffers()))
        data[0x2C] = 9
        self.assertIn("method 9", self.goldbar("info", self.save(bytes(data)), status=1).stderr)

    def test_clocks(self):
        for options in (dict(clock=1, frequency=2143632), dict(clock=2, frequency=7),
                        dict(clock=3, mhz=4999)):
            with self.subTest(options):
                trace = game(**options)
                trace.contiguous(2_500_000, GAME, MAIN, 1)
                trace.contiguous(86_400_000_000, GAME, MAIN, 2)
                self.assertEqual(self.rows(self.save(trace), "contiguous", "start", "--sort", "start"),
                                 [(2.5,), (86400,)])

    def test_buffers_in_any_order(self):
        header, *buffers = busy(buffer_size=1024).buffers()
        random.Random(1).shuffle(buffers)
        self.assertEqual(self.rows(self.save(header + b"".join(buffers)), "heap", "start,size", "--sort",
                                   "start"),
                         [(i / 1e6, i) for i in range(1, 401)])

    def test_records_out_of_order_in_a_buffer(self):
        trace = game()
        trace.heap_alloc(10, GAME, MAIN, HEAP, 0x1000, 8, cpu=1)
        trace.heap_free(20, GAME, MAIN, HEAP, 0x1000, cpu=1)
        swapped = trace.buffer([record for _, record in reversed(trace.streams.pop(1))], 1)
        self.assertEqual(self.rows(self.save(b"".join(trace.buffers()) + swapped), "heap", "ended_by"),
                         [("free",)])

    def test_inside_a_zip(self):
        with zipfile.ZipFile(self.tmp / "trace.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("notes.txt", "not a trace")
            archive.writestr("test.etl", b"".join(busy().buffers()))
        self.assertEqual(self.info(self.tmp / "trace.zip")["tables"]["heap"], 400)

    def test_more_events_than_fit_the_spool_in_memory(self):
        trace = game(buffer_size=1 << 20)
        for i in range(1, 4):
            trace.contiguous(100 * i, GAME, MAIN, i, stack=[BASE + i])
            trace.perfinfo(100 * i + 1, 0x0F01, b"")
            trace.streams[0] += trace.streams[0][-1:] * 200_000
        self.assertEqual(self.rows(self.save(trace), "contiguous", "size,stack", "--sort", "start"),
                         [(i, [f"game.exe!+0x{i}"]) for i in range(1, 4)])


class Stacks(EtlCase):
    def stacks(self, trace):
        return [row[0] for row in self.rows(self.save(trace), "contiguous", "stack", "--sort", "size")]

    def test_user_half_comes_much_later_on_another_processor(self):
        trace = game()
        trace.contiguous(10, GAME, MAIN, 1, stack=[trace.kernel + 1, trace.kernel + 2])
        trace.contiguous(11, GAME, MAIN, 2, stack=[trace.kernel + 3, BASE + 4])
        trace.stack(600_000_000, 10, GAME, MAIN, [BASE + 1, 0x70000000], cpu=3)
        self.assertEqual(self.stacks(trace), [
            ["?!0x70000000", "game.exe!+0x1", "ntoskrnl.exe!+0x2", "ntoskrnl.exe!+0x1"],
            ["game.exe!+0x4", "ntoskrnl.exe!+0x3"]])

    def test_keys_are_defined_late_and_recycled(self):
        for width in (4, 8):
            trace = game(width=width)
            for size, time in ((1, 10), (2, 20), (3, 40), (4, 70)):
                trace.contiguous(time, GAME, MAIN, size)
                trace.stack_key(time + 1, time, GAME, MAIN, 0x77)
            trace.stack_key(10, 10, GAME, MAIN, 0x77, kernel=True)
            trace.define_key(30, 0x77, [BASE + 1, BASE + 2], cpu=1)
            trace.define_key(50, 0x77, [trace.kernel + 5], hook=0x1824)
            trace.define_key(60, 0x77, [BASE + 3], hook=0x1824)
            self.assertEqual(self.stacks(trace), [["game.exe!+0x2", "game.exe!+0x1", "ntoskrnl.exe!+0x5"],
                                                  ["game.exe!+0x2", "game.exe!+0x1"], ["game.exe!+0x3"], []])
            self.assertWarns(self.save(trace), "never defines")

    def test_events_of_one_tick_keep_their_own_stacks(self):
        trace = game(clock=2)
        for size in range(1, 601):
            trace.contiguous(10, GAME, MAIN, size, stack=[trace.kernel + size, BASE + size] * (size % 3 > 0))
        self.assertEqual(self.stacks(trace),
                         [[f"game.exe!+{size:#x}", f"ntoskrnl.exe!+{size:#x}"] * (size % 3 > 0)
                          for size in range(1, 601)])

    def test_events_with_no_thread_in_their_header(self):
        trace = game()
        trace.thread(0, GAME, 328)
        for cpu, tid in ((0, MAIN), (1, 328)):
            trace.perfinfo(10, 0x0262, trace.pack("PPII", 0x10000 << cpu, 4096 << cpu, GAME, etl.COMMIT),
                           cpu=cpu)
            trace.stack(11, 10, GAME, tid, [BASE + cpu], cpu=cpu)
            trace.perfinfo(20, 0x0F2E, trace.pack("PI4x", 1, 0), cpu=cpu)
            trace.stack(22 - cpu, 20, 0, 0, [trace.kernel + cpu], cpu=cpu)
        path = self.save(trace)
        self.assertEqual(self.rows(path, "commit", "size,thread,stack", "--sort", "size"),
                         [(4096, "324", ["game.exe!+0x0"]), (8192, "328", ["game.exe!+0x1"])])
        self.assertEqual(self.groups(path, "stack-counts", "event,module", "count"),
                         {("SampledProfile", "ntoskrnl.exe"): 2, ("VirtualAlloc", "game.exe"): 2})

    def test_stack_in_an_extended_item(self):
        for width in (4, 8):
            trace = game(width=width)
            trace.pix(10, GAME, MAIN, 7, 0x2000, 64, inline_stack=[BASE + 1, BASE + 2, BASE + 3])
            self.assertEqual(self.rows(self.save(trace), "custom", "size,stack"),
                             [(64, ["game.exe!+0x3", "game.exe!+0x2", "game.exe!+0x1"])])

    def test_a_key_and_a_provider_event_complete_kernel_halves_too(self):
        trace = game()
        trace.contiguous(10, GAME, MAIN, 1, stack=[trace.kernel + 1])
        trace.contiguous(11, GAME, MAIN, 2)
        trace.stack_key(11, 11, GAME, MAIN, 0x77, kernel=True)
        trace.stack_key(12, 10, GAME, MAIN, 0x88)
        trace.event(20, etl.KERNEL_MEMORY, 11, GAME, MAIN, trace.pack("6QP", 0, 3, 0, 0, 0, 0, 0x9000),
                    inline_stack=[trace.kernel + 3])
        trace.event(21, etl.EVENT_TRACING, 18, GAME, MAIN, b"", inline_stack=[BASE + 2])
        trace.contiguous(30, GAME, MAIN, 4, stack=[trace.kernel + 4])
        trace.stack_key(31, 30, GAME, MAIN, 0x99)
        trace.contiguous(40, GAME, MAIN, 5, stack=[BASE + 5])
        trace.define_key(50, 0x77, [trace.kernel + 2])
        trace.define_key(50, 0x88, [BASE + 1])
        rows = self.rows(self.save(trace), "events", "size,stack", "--filter", "[event]:~=Cont", "--sort",
                         "time")
        self.assertEqual(rows, [(1, ["game.exe!+0x1", "ntoskrnl.exe!+0x1"]),
                                (2, ["game.exe!+0x1", "ntoskrnl.exe!+0x2"]),
                                (3, ["game.exe!+0x2", "ntoskrnl.exe!+0x3"]), (4, ["ntoskrnl.exe!+0x4"]),
                                (5, ["game.exe!+0x5"])])

    def test_a_late_user_half_does_not_make_interrupts_a_kind_with_stacks(self):
        trace = game()
        trace.interrupt(1)
        trace.interrupt(10)
        trace.stack(11, 10, GAME, MAIN, [BASE + 1])
        trace.perfinfo(10, 0x0F2E, trace.pack("PII", 1, MAIN, 1), cpu=1)
        trace.sample(20, GAME, MAIN)
        trace.interrupt(20)
        trace.stack(20, 20, GAME, MAIN, [BASE + 1])
        self.assertEqual(self.groups(self.save(trace), "stack-counts", "event", "count"), {"SampledProfile": 2})

    def test_a_coarse_clock_and_kinds_with_and_without_stacks(self):
        trace, wanted = game(clock=2), []
        for i in range(1, 401):
            trace.heap_alloc(10, GAME, MAIN, HEAP, 16 * i, i, stack=[BASE + i])
            trace.heap_free(10, GAME, MAIN, HEAP, 16 * i, stack=[BASE + 0x1000 + i])
            trace.ready_thread(10, GAME, MAIN)
            wanted.append((i, [f"game.exe!+{i:#x}"], [f"game.exe!+{0x1000 + i:#x}"]))
        self.assertEqual(self.rows(self.save(trace), "heap", "size,stack,free_stack", "--sort", "size"), wanted)

    def test_dotnet_methods_name_the_frames_of_their_moment(self):
        trace, code = game(), 0x7000000
        trace.assembly(1, GAME, 0xA, "C:\\Game.dll")
        trace.method(10, GAME, 0xA, code, 0x100, "Game.World.Load")
        trace.method(20, GAME, 0xA, code, 0x100, "Game.World.Load", etl.END)
        trace.method(30, GAME, 0xF, code, 0x80, "dynamicClass.Stub")
        trace.method(30, 99, 0xA, code + 0x200, 0x100, "Other.Process")
        trace.method(90, GAME, 0xB, code + 0x100, 0x100, "Lib.Old.Run", etl.DC_END)
        trace.method(90, GAME, 0xB, BASE + 0x100, 0x100, "Lib.Precompiled", etl.DC_END)
        trace.assembly(91, GAME, 0xB, "C:\\Lib.dll", etl.DC_END)
        for time in (5, 15, 25, 35):
            trace.contiguous(time, GAME, MAIN, time, stack=[code + 0x10, code + 0x200, code + 0x210, BASE + 0x110])
        self.assertEqual(self.stacks(trace), [
            ["game.exe!Lib.Precompiled", "?!0x7000210", "Lib.dll!Lib.Old.Run", frame]
            for frame in ("?!0x7000010", "Game.dll!Game.World.Load", "?!0x7000010", "?!dynamicClass.Stub")])

    def test_every_dotnet_rundown_names_frames(self):
        for width, runtime, (how, time) in itertools.product((4, 8), (2, 4), ((etl.DC_START, 1), (etl.DC_END, 90))):
            with self.subTest(width=width, runtime=runtime, how=how):
                trace, code = game(width=width), 0x7000000
                trace.method(time, GAME, 0xA, code, 0x100, "Game.World.Load", how, runtime)
                trace.assembly(time + 1, GAME, 0xA, "C:\\Game.dll", how, runtime)
                # The neighbouring ids have no names, and some mean other things to the other provider.
                for provider, number in ((etl.DOTNET, 137), (etl.DOTNET, 138), (etl.DOTNET, 141), (etl.DOTNET, 145),
                                         (etl.DOTNET_RUNDOWN, 141), (etl.DOTNET_RUNDOWN, 142),
                                         (etl.DOTNET_RUNDOWN, 149), (etl.DOTNET_RUNDOWN, 152), (etl.DOTNET, 154)):
                    trace.event(5, provider, number, GAME, 8,
                                trace.pack("QQQIII", 0xA, 0xA, code, 0x400, 0, 8) + etl.wide("No") * 3)
                trace.contiguous(10, GAME, MAIN, 1, stack=[code + 0x10, code + 0x200])
                self.assertEqual(self.stacks(trace), [["?!0x7000200", "Game.dll!Game.World.Load"]])

    def test_stacks_with_no_event_or_no_frames_are_only_counted(self):
        trace = game()
        trace.contiguous(10, GAME, MAIN, 1)
        trace.stack(11, 10, GAME, MAIN, [])
        trace.stack(12, 9, GAME, MAIN, [BASE])
        trace.stack(13, 10, GAME, 999, [BASE])
        self.assertEqual(self.stacks(trace), [[]])
        self.assertWarns(self.save(trace), "no frames")
        self.assertWarns(self.save(trace), "match no event")

    def test_frames_follow_the_images_of_their_moment(self):
        trace = game()
        for size, time in ((1, 5), (2, 15), (3, 25), (4, 35)):
            trace.contiguous(time, GAME, MAIN, size, stack=[0x600010])
        trace.image(10, GAME, 0x600000, 0x1000, "old.dll", etl.END)
        trace.image(20, GAME, 0x600000, 0x1000, "new.dll", etl.START)
        trace.image(30, GAME, 0x600000, 0x1000, "new.dll", etl.END)
        self.assertEqual(self.stacks(trace),
                         [["old.dll!+0x10"], ["?!0x600010"], ["new.dll!+0x10"], ["?!0x600010"]])


class Identity(EtlCase):
    def test_names_that_come_only_at_the_end(self):
        trace = etl.Trace()
        trace.hard_fault(10, MAIN, 0x401000, 8192, 0xF0)
        trace.stack(11, 10, GAME, MAIN, [BASE + 8])
        trace.process(100, GAME, "café.exe", etl.DC_END, command="café --fast")
        trace.thread(100, GAME, MAIN, etl.DC_END, (0x2C000, 0x30000), name="Render \U0001F3AE")
        trace.image(100, GAME, BASE, 0x10000, "C:\\café.exe", etl.DC_END, pdb=("D:\\out\\café.pdb", GUID, 26))
        trace.file_name(101, 0xF0, "\\Device\\level.pak")
        path = self.save(trace)
        self.assertEqual(self.rows(path, "faults", "process,thread_name,size,path,stack"),
                         [("café.exe (1784)", "Render \U0001F3AE", 8192, "\\Device\\level.pak",
                           ["café.exe!+0x8"])])
        self.assertEqual(self.rows(path, "images", "start,size,ended_by"), [(0, 0x10000, "never")])
        self.assertEqual(self.rows(path, "thread-stacks", "start,size"), [(0, 0x4000)])
        modules = self.goldbar("sql", path, "SELECT debug_name, debug_id FROM modules", "--format", "csv")
        self.assertEqual(modules.stdout.splitlines()[1:],
                         ["D:\\out\\café.pdb,51E2934144BA15628BA5A31BE2DAE7DC1A"])

    def test_file_keys_are_reused(self):
        trace = game()
        trace.hard_fault(10, MAIN, 0x1000, 1, 0xF0)
        trace.file_name(20, 0xF0, "first", hook=0x0423)
        trace.file_name(30, 0xF0, "second", hook=0x0420)
        trace.hard_fault(40, MAIN, 0x1000, 2, 0xF0)
        trace.file_name(50, 0xF0, "second")
        self.assertEqual(self.groups(self.save(trace), "faults", "path", "size"), {"first": 1, "second": 2})

    def test_a_parent_allocates_in_a_child_with_a_reused_pid(self):
        trace = game()
        trace.process(0, 50, "old.exe")
        trace.virtual_alloc(10, 50, 500, 0x10000, 4096)
        trace.process(20, 50, "old.exe", etl.END)
        trace.virtual_free(25, 50, 500, 0x10000, 4096)
        trace.system(30, 0x0262, GAME, MAIN, trace.pack("PPII", 0x10000, 8192, 50, etl.COMMIT),
                     stack=[BASE + 1])
        trace.process(40, 50, "new.exe", etl.START, parent=GAME)
        trace.virtual_alloc(45, 50, 500, 0x20000, 12288)
        trace.process(50, 50, "third.exe", etl.START)
        trace.virtual_alloc(60, 50, 500, 0x10000, 16384)
        self.assertEqual(self.rows(self.save(trace), "commit", "process,size,ended_by,stack", "--sort",
                                   "size"), [
            ("old.exe (50)", 4096, "exit", []), ("new.exe (50)", 8192, "exit", ["game.exe!+0x1"]),
            ("new.exe (50)", 12288, "exit", []), ("third.exe (50)", 16384, "never", [])])

    def test_events_have_the_names_of_xperf(self):
        names = {0x0F43: "Interrupt", 0x0F44: "DPC", 0x0532: "ReadyThread", 0x010C: "DiskReadInit",
                 0x0443: "FileIoRead", 0x061A: "TcpSend", 0x080B: "UdpRecv", 0x0F70: "PerfInfo/112"}
        trace = etl.Trace()
        for time, hook in enumerate(names, 1):
            trace.perfinfo(time, hook, bytes(8))
        self.assertEqual(self.rows(self.save(trace), "events", "event", "--sort", "time")[1:],
                         [(name,) for name in names.values()])

    def test_marks_bound_a_range(self):
        trace = busy()
        trace.perfinfo(100, 0x0F22, b"menu\0")
        trace.perfinfo(200, 0x0F22, etl.wide("level"))
        self.assertEqual(self.groups(self.save(trace), "heap", "type", "count", "--range", "menu:level"),
                         {"AOFO": 99, "AIFO": 100})


class Damage(EtlCase):
    def sizes(self, data):
        return {row[0] for row in self.rows(self.save(data), "heap", "size")}

    def test_losses_are_shown(self):
        trace = busy()
        trace.events_lost, trace.buffers_lost = 12, 3
        warnings = self.info(self.save(trace))["warnings"]
        self.assertRegex(warnings[0], "lost events.*12")
        self.assertRegex(warnings[1], "lost whole buffers.*3")

    def test_check_does_not_pass_on_a_trace_that_misses_events(self):
        lossy, short, buffers = busy(), busy(), busy().buffers()
        lossy.events_lost = 1
        short.system(20, 0x1021, GAME, MAIN, b"")
        damaged = buffers[:2] + [bytes(len(buffers[2]))] + buffers[3:]
        for trace, status in ((busy(), 0), (lossy, 1), (short, 1), (b"".join(damaged), 1),
                              (b"".join(buffers[:-1]), 1), (b"".join(buffers)[:-4000], 1)):
            self.goldbar("check", self.save(trace), "heap", "--max", "leaked=1M", status=status)

    def test_a_damaged_buffer_costs_only_itself(self):
        for compression in (None, etl.XPRESS):
            buffers = busy(compression=compression).buffers()
            lost = set(range(1, 401)) - self.sizes(b"".join(buffers[:2] + buffers[3:]))
            self.assertTrue(0 < len(lost) < 100)
            length = len(buffers[2])
            for offset, junk in ((0, bytes(4)), (0, b"\xff" * 4), (0, struct.pack("<I", length + 40)),
                                 (0, struct.pack("<I", 1 << 24)), (0x30, b"\xff" * 4),
                                 (72, b"\xff\xff\xee\xee" * 4),
                                 (0, bytes(length))):
                with self.subTest(compression=compression, offset=offset, junk=junk[:4]):
                    data = b"".join(buffers[:2] + [buffers[2][:offset], junk, buffers[2][offset + len(junk):]]
                                    + buffers[3:])
                    self.assertLessEqual(set(range(1, 401)) ^ self.sizes(data), lost)
                    self.assertRegex(self.info(self.save(data))["warnings"][0], r"Damaged buffers.*\b1\b")

    def test_a_cut_file_opens_up_to_the_cut(self):
        for compression in (None, etl.XPRESS, etl.LZNT1, etl.XPRESS_HUFFMAN):
            buffers = busy(compression=compression).buffers()
            whole, counts = b"".join(buffers[:2]), []
            for extra in (0, 30, len(buffers[2]) // 2, len(buffers[2]) * 3 // 4):
                data = whole + buffers[2][:extra]
                sizes = self.sizes(data)
                self.assertEqual(sizes, set(range(2, max(sizes) + 1, 2)))
                self.assertWarns(self.save(data), "cut short")
                counts.append(len(sizes))
            self.assertTrue(counts[0] == counts[1] < counts[2] < counts[3], (compression, counts))

    def test_a_cut_header_is_refused(self):
        done = self.goldbar("info", self.save(busy().buffers()[0][:200]), status=1)
        self.assertIn("cut short", done.stderr)

    def test_unused_space_is_no_damage(self):
        self.assertEqual(self.info(self.save(b"".join(busy().buffers()) + bytes(20000)))["warnings"], [])

    def test_short_payloads_and_wild_times_are_counted(self):
        trace = busy(10)
        for hook in (0x0262, 0x1021, 0x0E20, 0x0271, 0x0220, 0x0270, 0x027D, 0x0301, 0x0501, 0x030A):
            trace.system(20, hook, GAME, MAIN, b"\1\0\0\0")
        trace.heap_alloc(10 ** 17, GAME, MAIN, HEAP, 0x10, 1)
        info = self.info(self.save(trace))
        self.assertRegex("\n".join(info["warnings"]), r"impossible times.*\b1\b.*\n.*layout.*\b10\b")
        self.assertEqual(info["tables"]["heap"], 10)

    def test_a_bomb_is_refused(self):
        trace = etl.Trace(compression=etl.XPRESS)
        body = bytes.fromhex("00000040 ff 0700 0f ff 0000") + struct.pack("<I", (1 << 24) - 76)
        bomb = struct.pack("<I44xIH18x", 72 + len(body), 1 << 24, 0x40) + body
        self.assertIn("expand",
                      self.goldbar("info", self.save(trace.header() + bomb * 1000), status=1).stderr)

    def test_random_damage_never_crashes(self):
        rng = random.Random(3)
        for compression in (None, etl.XPRESS):
            clean = b"".join(busy(60, compression=compression, buffer_size=1024).buffers())
            for _ in range(15):
                data = bytearray(clean)
                for _ in range(20):
                    data[rng.randrange(80, len(data))] = rng.randrange(256)
                done = self.goldbar("info", self.save(bytes(data)), status=None)
                self.assertIn(done.returncode, (0, 1), done.stderr)
                self.assertNotIn("CRITICAL", done.stderr)
