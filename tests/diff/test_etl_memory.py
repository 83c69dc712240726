"""The tables that an .etl trace's memory records fill, from traces built to the published layouts."""
import random

from tests.diff.test_etl import BASE, GAME, HEAP, MAIN, EtlCase, game
from tests.lib import etl, pdb
from tests.lib.etl import COMMIT, RELEASE, RESERVE

PAGE = 4096
ACTIVE, STANDBY, FREE = 6, 2, 1


class Allocations(EtlCase):
    def test_published_payloads(self):
        """From the unit tests of fdoray/libtrace, with the values that they state."""
        trace = etl.Trace()
        trace.system(1, 0x0262, 4, 8, bytes.fromhex("00403B0000000000 0060000000000000 04180000 00100000"))
        trace.system(2, 0x0263, 4, 8, bytes.fromhex("00403B0000000000 00F0000000000000 04180000 00400000"))
        trace.system(4, 0x020B, 4, 8, bytes.fromhex("20E0FAFFFF070000 D6FE170300F8FFFF"))
        trace.width = 4
        trace.virtual_alloc(0, 0xDD8, 8, 0x1420000, 0x80000)
        trace.system(3, 0x0263, 4, 8, bytes.fromhex("00004201 00000400 D80D0000 00800000"))
        path = self.save(trace)
        self.assertEqual(self.rows(path, "events", "event,pid,address,size", "--sort", "time")[-4:], [
            ("VirtualAlloc", "6148", "0x3b4000", 0x6000), ("VirtualFree", "6148", "0x3b4000", 0xF000),
            ("VirtualFree", "3544", "0x1420000", 0x40000), ("PageFault", "4", "0x7fffffae020", 0)])
        self.assertEqual(self.groups(path, "commit", "pid,ended_by", "size"),
                         {("6148", "free"): 0x6000, ("3544", "free"): 0x40000, ("3544", "never"): 0x40000})
        self.assertEqual(self.rows(path, "faults", "detail"), [("DemandZero",)])

    def test_rounding_rundown_and_frees_of_size_zero(self):
        trace = game()
        trace.system(1, 0x0280, 4, 8, trace.pack("PPIIP", 0x200000, 16 * PAGE, GAME, COMMIT, 16 * PAGE))
        trace.virtual_alloc(2, GAME, MAIN, 0x100000, 16 * PAGE, RESERVE)
        trace.virtual_alloc(3, GAME, MAIN, 0x100FFF, 2)
        trace.virtual_alloc(4, GAME, MAIN, 0x203000, 3 * PAGE)
        trace.virtual_alloc(5, GAME, MAIN, 0x110000, PAGE, RESERVE | COMMIT)
        trace.virtual_alloc(6, GAME, MAIN, 0x120000, PAGE, 0x80000)
        for base in (0x100000, 0x200000, 0x900000):
            trace.virtual_free(7, GAME, MAIN, base, 0, RELEASE)
        path = self.save(trace)
        self.assertEqual(self.rows(path, "commit", "address,size,ended_by", "--sort", "start"),
                         [("0x100000", 2 * PAGE, "free"), ("0x203000", 3 * PAGE, "free"),
                          ("0x110000", PAGE, "never")])
        self.assertWarns(path, "no size")

    def test_title_and_legacy_memory(self):
        trace = game()
        trace.thread(0, GAME, 328, user_stack=(0x20000, 0x24000))
        trace.virtual_alloc(1, GAME, MAIN, 0x1000000, 100 * PAGE, COMMIT | etl.TITLE)
        trace.virtual_alloc(2, GAME, MAIN, 0x2000000, 200 * PAGE, RESERVE | COMMIT | etl.GRAPHICS)
        trace.virtual_alloc(3, GAME, MAIN, 0x3000000, 7 * PAGE)
        # These commit an image's pages and a stack's, before and after their own records.
        trace.virtual_alloc(4, GAME, MAIN, BASE + 15 * PAGE, 2 * PAGE)
        trace.virtual_alloc(5, GAME, MAIN, 0x40000, 3 * PAGE)
        trace.thread(6, GAME, 332, etl.START, user_stack=(0x41000, 0x43000))
        trace.process(9, GAME, "game.exe", etl.DC_END)
        path = self.save(trace)
        self.assertEqual(self.groups(path, "commit", "memory_class", "size"),
                         {"Title": 300 * PAGE, "Legacy": 12 * PAGE})
        self.assertEqual(self.groups(path, "title-memory", "memory_class,usage", "impacting_size"), {
            ("Title", "Commits"): 300 * PAGE, ("Legacy", "Commits"): 9 * PAGE,
            ("Legacy", "Executable Images"): 16 * PAGE, ("Legacy", "Thread Stacks"): 6 * PAGE})
        self.assertEqual(self.groups(path, "title-memory", "process", "peak"),
                         {"game.exe (1784)": 331 * PAGE})

    @pdb.needs_pdb_tools
    def test_what_passes_through_xmemalloc_is_title_memory(self):
        program = pdb.build(self.tmp / "pdbs", "xmem.dll", pdb.functions("Main", "XMemAlloc", "Commit"))
        main, xmem, commit = (0x800000 + program.return_address(name)
                              for name in ("Main", "XMemAlloc", "Commit"))
        trace = game()
        trace.image(0, GAME, 0x800000, 0x10000, "xmem.dll", pdb=program.identity)
        trace.virtual_alloc(1, GAME, MAIN, 0x1000000, 3 * PAGE, stack=[commit, xmem, main])
        trace.virtual_alloc(2, GAME, MAIN, 0x2000000, 5 * PAGE, stack=[commit, main])
        for table, images in (("commit", 0), ("title-memory", 32)):
            sizes = self.groups(self.save(trace), table, "memory_class", "size", "--symbols", "pdbs")
            self.assertEqual(sizes, {"Title": 3 * PAGE, "Legacy": (5 + images) * PAGE})

    def test_a_thread_stack_grows_and_ends(self):
        trace = game()
        trace.thread(1, GAME, 328, etl.START, user_stack=(0x23000, 0x24000))
        trace.thread(2, GAME, 332, etl.START, user_stack=(0x32000, 0x34000))
        trace.thread(3, GAME, 332, etl.END, user_stack=(0x30000, 0x34000))
        trace.thread(4, GAME, 328, etl.DC_END, user_stack=(0x20000, 0x24000))
        self.assertEqual(self.groups(self.save(trace), "thread-stacks", "thread,ended_by", "size"),
                         {("328", "never"): 4 * PAGE, ("332", "free"): 2 * PAGE})

    def test_pool_outlives_its_process_and_names_its_driver(self):
        trace = game()
        driver = trace.kernel + 0x100000
        trace.image(1, 4, driver, PAGE, "\\SystemRoot\\leaky.sys", etl.START)
        trace.pool(2, GAME, MAIN, "Lea\xeb", 0x9000, 64, stack=[trace.kernel + 1, driver + 2, BASE])
        trace.pool(3, GAME, MAIN, "Io\0\0", 0xA000, 32, paged=True)
        trace.process(4, GAME, "game.exe", etl.END)
        trace.pool(5, 4, 8, "Io\0\0", 0xA000, 32, paged=True, free=True)
        self.assertEqual(self.rows(self.save(trace), "pool", "process,tag,paged,driver,ended_by", "--sort",
                                   "start"),
                         [("game.exe (1784)", "Leak", "NonPaged", "leaky.sys", "never"),
                          ("game.exe (1784)", "Io", "Paged", None, "free")])

    def test_a_driver_of_a_32_bit_kernel_is_every_process_s_too(self):
        trace = game(width=4)
        trace.image(1, 4, trace.kernel + 0x100000, PAGE, "leaky.sys", etl.START)
        trace.pool(2, GAME, MAIN, "Leak", 0x9000, 64, stack=[trace.kernel + 0x100002, BASE])
        self.assertEqual(self.rows(self.save(trace), "pool", "driver"), [("leaky.sys",)])

    def test_contiguous_memory_from_both_providers_counts_once(self):
        trace = game()
        trace.contiguous(1, GAME, MAIN, 65536)
        trace.event(2, etl.KERNEL_MEMORY, 11, GAME, MAIN,
                    trace.pack("6QP", 5, 65536, 0, 0, 0, 0x7000, 0x9000))
        trace.event(3, etl.KERNEL_MEMORY, 14, GAME, MAIN, trace.pack("PP", 0x9000, 65536))
        self.assertEqual(self.rows(self.save(trace), "contiguous", "address,size,ended_by"),
                         [("0x9000", 65536, "free")])

    def test_pix_partial_frees_and_double_allocations(self):
        trace = game()
        trace.pix(1, GAME, MAIN, 7, 0x1000, 100, metadata=0xAB, stack=[BASE + 1])
        trace.pix(2, GAME, MAIN, 7, 0x1000, 30, free=True)
        trace.pix(3, GAME, MAIN, 7, 0x1000 + 90, 20, stack=[BASE + 2])
        trace.pix(4, GAME, MAIN, 8, 0x1000, 500)
        path = self.save(trace)
        self.assertEqual(self.groups(path, "custom", "allocator,ended_by", "size"),
                         {("7", "free"): 30, ("7", "overwritten"): 10, ("7", "never"): 80,
                          ("8", "never"): 500})
        self.assertEqual(self.rows(path, "problems", "kind,stack,other_stack"),
                         [("double-allocation", ["game.exe!+0x2"], ["game.exe!+0x1"])])

    def test_a_trace_with_no_memory_events_says_how_to_record_them(self):
        info = self.info(self.save(game()))
        self.assertEqual(info["tables"]["images"], 2)
        self.assertRegex(info["warnings"][0], "xperf -on .*VIRT_ALLOC.*wpr -start")

    def test_a_trace_with_heap_snapshots_says_so(self):
        trace = game()
        trace.event(1, etl.HEAP_SNAPSHOT, 100, GAME, MAIN, trace.pack("III8x", 1, 0, 8))
        trace.event(2, etl.HEAP_SNAPSHOT, 200, GAME, MAIN, trace.pack("II", 1, 8))
        info = self.info(self.save(trace))
        [warning] = info["warnings"]
        self.assertRegex(warning, "holds heap snapshots.*cannot read the blocks")
        self.assertEqual(info["events"][f"Provider/{etl.HEAP_SNAPSHOT}"], 2)

    def test_published_mapping(self):
        """From a comment in Siemens-Healthineers/ETWAnalyzer, with the values that it states."""
        trace = etl.Trace()
        trace.perfinfo(1, 0x0425, bytes.fromhex("00007E3EB9020000 70FB3F2C0882FFFF 000000000000C100"
                                                "0010000000000000 0000000000000000 80190000"), 3)
        trace.file_name(2, 0xFFFF82082C3FFB70, "view")
        self.assertEqual(self.rows(self.save(trace), "mappings", "pid,address,size,path"),
                         [("6528", "0x2b93e7e0000", 0x1000, "view")])

    def test_mapped_files_of_every_layout(self):
        for width in (4, 8):
            trace = game(width=width)
            trace.map_file(1, GAME, 0x100000, 3 * PAGE, 0xE0, version=2)
            trace.map_file(2, GAME, 0x200000, PAGE, 0xF0)
            trace.file_name(9, 0xE0, "level.pak")
            self.assertEqual(self.rows(self.save(trace), "mappings", "address,size,path,pid", "--sort", "start"),
                             [("0x100000", 3 * PAGE, "level.pak", "1784"), ("0x200000", PAGE, None, "1784")])

    def test_pool_outlives_an_exit_but_custom_blocks_leak_in_it(self):
        trace = game()
        trace.pool(1, GAME, MAIN, "Proc", 0x9000, 64)
        trace.pix(1, GAME, MAIN, 7, 0x1000, 100)
        trace.thread(2, GAME, MAIN, etl.END)
        trace.pool(3, GAME, MAIN, "Proc", 0x9000, 64, free=True)
        trace.pix(3, GAME, MAIN, 7, 0x1000, 100, free=True)
        trace.process(4, GAME, "game.exe", etl.END)
        self.assertEqual([self.rows(self.save(trace), table, "ended_by") for table in ("pool", "custom")],
                         [[("free",)], [("exit",)]])


class TotalCommit(EtlCase):
    def pages(self, trace):
        return [(round(time * 1e6), int(pid), size // PAGE) for time, pid, size in self.rows(
            self.save(trace), "counters", "time,pid,size", "--filter", '[counter]:="Total Commit"', "--sort",
            "time")]

    def test_it_starts_from_the_rundown(self):
        trace = game()
        trace.region(1, GAME, 0x100000, 16 * PAGE, 16 * PAGE)
        trace.region(2, GAME, 0x200000, 16 * PAGE, 5 * PAGE)
        trace.region(3, GAME, 0x300000, 16 * PAGE, 0)
        trace.virtual_alloc(10, GAME, MAIN, 0x100000, 4 * PAGE)
        trace.virtual_alloc(11, GAME, MAIN, 0x300000, 2 * PAGE)
        trace.virtual_free(12, GAME, MAIN, 0x100000, 3 * PAGE)
        trace.virtual_alloc(13, GAME, MAIN, 0x200000, 14 * PAGE)
        trace.virtual_free(14, GAME, MAIN, 0x200000, 0, RELEASE)
        trace.virtual_alloc(15, 77, 78, 0x100000, PAGE)
        trace.process(20, 88, "new.exe", etl.START)
        trace.virtual_alloc(21, 88, 89, 0x100000, 7 * PAGE)
        trace.region(30, 77, 0x100000, 16 * PAGE, 9 * PAGE, etl.DC_END)
        self.assertEqual(self.pages(trace), [(3, GAME, 21), (11, GAME, 23), (12, GAME, 20), (13, GAME, 31),
                                             (14, GAME, 15), (21, 88, 7), (30, 77, 9)])
        self.assertEqual(self.groups(self.save(trace), "commit", "pid", "size")["1784"], 20 * PAGE)

    def test_it_follows_a_model_of_pages(self):
        for seed in range(5):
            rng, trace, held, wanted = random.Random(seed), game(), set(), []
            for region in range(4):
                held |= set(range(256 + 16 * region, 272 + 16 * region)) if region % 2 else set()
                trace.region(1, GAME, (256 + 16 * region) * PAGE, 16 * PAGE, region % 2 * 16 * PAGE)
            wanted.append((1, GAME, len(held)))
            for time in range(2, 200):
                first, count, commits = rng.randrange(250, 320), rng.randint(1, 20), rng.random() < 0.5
                (trace.virtual_alloc if commits else trace.virtual_free)(time, GAME, MAIN, first * PAGE,
                                                                         count * PAGE)
                (held.update if commits else held.difference_update)(range(first, first + count))
                wanted += [(time, GAME, len(held))] * (len(held) != wanted[-1][2])
            self.assertEqual(self.pages(trace), wanted)


class Counters(EtlCase):
    def readings(self, trace):
        return sorted(self.rows(self.save(trace), "counters", "time,counter,size,pid"))

    def test_page_lists(self):
        for width in (4, 8):
            trace = game(width=width)
            trace.perfinfo(1_000_000, 0x0270, trace.pointers([1, 2, 3, 4, 5] + [10] * 8 + [99] * 9))
            trace.event(2_000_000, etl.KERNEL_MEMORY, 1, 4, 8,
                        b"\2" + trace.pointers([1, 2, 3, 4, 5, 40, 40, 99, 99, 99, 6, 7, 8, 9]))
            lists = dict(Zeroed=1, Free=2, Modified=3, ModifiedNoWrite=4, Bad=5, Standby=80)
            more = {"PagedPool": 6, "NonPagedPool": 7, "MDL": 8, "System commit": 9}
            self.assertEqual(self.readings(trace),
                             sorted((time, kind, pages * PAGE, None)
                                    for time, kinds in ((1, lists), (2, lists | more))
                                    for kind, pages in kinds.items()))

    def test_each_process_until_it_exits(self):
        trace = game()
        trace.perfinfo(1_000_000, 0x027D,
                       trace.pack("I" + "I4P" * 2, 2, GAME, 10, 20, 99, 5, 4, 1, 2, 99, 3), 1)
        trace.event(2_000_000, etl.KERNEL_MEMORY, 2, 4, 8,
                    trace.pack("II8P", 1, GAME, 11, 21, 99, 6, 9, 9, 9, 9), 2)
        trace.perfinfo(3_000_000, 0x0320,
                       trace.pack("4I11P", GAME, 0, 0, 0, *[99] * 6, 1234, 5678, 99, 99, 5678))
        trace.process(4_000_000, GAME, "game.exe", etl.END)
        trace.process(5_000_000, 4, "System", etl.DC_END)
        readings = self.readings(trace)
        for counter, sizes in (("Working set", [10 * PAGE, 11 * PAGE, 1234, 0]),
                               ("Commit", [20 * PAGE, 21 * PAGE, 5678, 0]),
                               ("Private working set", [5 * PAGE, 6 * PAGE, 0])):
            self.assertEqual([row[2] for row in readings if row[1::2] == (counter, "1784")], sizes)
        self.assertIn((1, "Commit", 2 * PAGE, "4"), readings)

    def test_the_working_sets_of_the_system_are_no_processes(self):
        trace = game()
        trace.perfinfo(1_000_000, 0x027D, trace.pack("I" + "i4P" * 3, 3, -1, 10, 0, 0, 0, -2, 20, 0, 0, 0, -3,
                                                     30, 0, 0, 0))
        trace.perfinfo(2, 0x0284, trace.pack("qP", -2, 1) + trace.page_identity(4, ACTIVE, 0x9000) + bytes(8))
        self.assertEqual(self.readings(trace), [(1, "Paged pool working set", 20 * PAGE, None),
                                                (1, "System PTE working set", 30 * PAGE, None),
                                                (1, "System cache working set", 10 * PAGE, None)])
        path = self.save(trace)
        self.assertEqual(self.groups(path, "resident", "process", "count"), {"N/A": 1})
        self.assertNotIn("42949", str(self.info(path)["processes"]))


class Resident(EtlCase):
    KEY, DIRECTORY = 0x1000 * GAME + 0x80, 0x100000 + 0x1000 * GAME

    def test_a_destroyed_heap_loses_its_ranges_for_good(self):
        trace, other = game(), HEAP + 0x100000
        create, reserve, destroy = 0x0265, 0x0266, 0x0268
        for time, (hook, *fields) in enumerate([
                (create, HEAP, PAGE), (reserve, HEAP, HEAP + 8 * PAGE, PAGE), (create, other, PAGE),
                (destroy, HEAP), (create, HEAP, PAGE)], 1):
            trace.system(time, hook, GAME, MAIN, trace.pointers(fields))
        for frame, address in enumerate((HEAP, HEAP + 8 * PAGE, other)):
            trace.perfinfo(10 + frame, 0x0223, trace.page_identity(0, ACTIVE, address, self.KEY, frame))
        self.assertEqual(self.groups(self.save(trace), "resident", "category,mm_list", "count"),
                         {("Win32Heap", "Active"): 2, ("VirtualAlloc_PreTrace", "Active"): 1})

    def test_lists_owners_and_categories(self):
        for width in (4, 8):
            trace = game(width=width)
            trace.thread(0, GAME, 328, user_stack=(0x20000, 0x24000))
            trace.virtual_alloc(1, GAME, MAIN, 0x1000000, 4 * PAGE)
            pages = [(0, ACTIVE, 0x1000000, self.KEY), (0, ACTIVE, 0x1001000, self.DIRECTORY),
                     (0, ACTIVE, HEAP + PAGE, self.KEY), (0, ACTIVE, 0x21000, self.KEY),
                     (0, 3, 0x7000000, self.KEY), (0, ACTIVE, BASE, self.KEY), (3, ACTIVE, 0, self.KEY),
                     (1, ACTIVE, 0xF1, 0), (1, STANDBY, 0xE0, 0), (1, STANDBY, 0xE2, 0),
                     (5, ACTIVE, 0x9000, 0), (6, ACTIVE, trace.kernel, 0), (0, FREE, 0, 0),
                     (0, ACTIVE, 0, 0x33)]
            for frame, page in enumerate(pages):
                trace.perfinfo(10 + frame, 0x0223, trace.page_identity(*page, frame))
            trace.perfinfo(50, 0x0264, trace.pack("PIIIPP", HEAP, 0, GAME, 1, HEAP, 2 * PAGE))
            trace.file_name(60, 0xF0, "game.exe")
            trace.file_name(60, 0xE0, "level.pak")
            path, own = self.save(trace), "game.exe (1784)"
            self.assertEqual(self.groups(path, "resident", "mm_list,process,category,description", "count"), {
                ("Active", own, "VirtualAlloc", None): 2, ("Active", own, "Win32Heap", None): 1,
                ("Active", own, "UserStack", None): 1, ("Modified", own, "VirtualAlloc_PreTrace", None): 1,
                ("Active", own, "CopyOnWriteImage", "C:\\game.exe"): 1, ("Active", own, "PageTable", None): 1,
                ("Active", "Shared", "Image", "game.exe"): 1,
                ("Standby", "Shared", "MapFile", "level.pak"): 2,
                ("Active", "N/A", "NonPagedPool", None): 1, ("Free", "N/A", None, None): 1,
                ("Active", "N/A", "Driver", "\\SystemRoot\\ntoskrnl.exe"): 1,
                ("Active", "N/A", "VirtualAlloc_PreTrace", None): 1})
            self.assertEqual(self.groups(path, "resident", "snapshot", "size"), {"1": len(pages) * PAGE})
            self.assertWarns(path, "match no process")

    def test_a_frame_counts_once_in_each_snapshot(self):
        trace = game()
        for time, frames in ((10, (1, 2, 3)), (20, (1, 2)), (5_000_000, (9,))):
            for frame in frames:
                trace.perfinfo(time, 0x0275, trace.page_identity(1, ACTIVE, 0xF0, 0, frame))
        entries = b"".join(trace.page_identity(1, ACTIVE, 0xF0, 0, frame) + bytes(8) for frame in (9, 10))
        for pid in (GAME, 4):
            trace.perfinfo(5_000_001, 0x0284, trace.pack("PP", pid, 2) + entries)
        self.assertEqual(self.groups(self.save(trace), "resident", "snapshot", "count"),
                         {"1": 3, "2": 2, "3": 2})

    def test_the_rundown_of_active_pages_lists_one_page_in_each_record(self):
        for width in (4, 8):
            trace = game(width=width)
            trace.perfinfo(1, 0x0223, trace.page_identity(1, ACTIVE, 0xF0, 0, 1))
            for frame in (1, 2, 3):
                trace.perfinfo(2, 0x0285, trace.page_identity(1, ACTIVE, 0xF0, 0, frame))
            self.assertEqual(self.groups(self.save(trace), "resident", "snapshot", "count"), {"1": 3})

    def test_what_does_not_fit_is_refused(self):
        trace = game()
        page = trace.page_identity(4, ACTIVE, 0x9000)
        trace.perfinfo(1, 0x0223, page)
        trace.perfinfo(2, 0x0223, page * 2)
        trace.perfinfo(3, 0x0223, trace.page_identity(15, ACTIVE, 0x9000, 0, 2))
        trace.perfinfo(4, 0x0284, trace.pack("PP", GAME, 2) + page + bytes(8))
        path = self.save(trace)
        self.assertEqual(self.groups(path, "resident", "category", "size"), {"PagedPool": PAGE})
        self.assertRegex(self.info(path)["warnings"][0], r"Resident-set records.*\b3\b")
