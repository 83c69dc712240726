"""What Windows' events mean.  Each test runs on an .etl trace and on an xperf dump of the same events."""
import itertools
import random

from tests.diff.test_etl import BASE, GAME, HEAP, MAIN, EtlCase, game
from tests.diff.test_etl_sessions import zipped
from tests.lib import etl, xperf
from tests.lib.etl import DC_END, END, RELEASE, START

PAGE, WORKER = 4096, 328


class Rules:
    def game(self):
        trace = game(self.writer)
        trace.thread(0, GAME, WORKER)
        return trace

    def blocks(self, trace, table, columns="size,ended_by"):
        """Also holds Goldbar's own dump of the trace to the same answer."""
        path, dump = self.save(trace), self.tmp / f"{self.saved}.txt"
        rows = self.rows(path, table, columns, "--sort", "size")
        self.goldbar("dump", path, "-o", dump)
        self.assertEqual(self.rows(dump, table, columns, "--sort", "size"), rows)
        return rows

    def commit_stacks(self, trace):
        return [" ".join(stack) for _, stack in self.blocks(trace, "commit", "size,stack")]

    def commit(self, trace, time, pages, tid=MAIN, **options):
        trace.virtual_alloc(time, GAME, tid, pages << 24, pages * PAGE, **options)

    # Stacks

    def test_one_user_half_completes_every_waiting_kernel_half(self):
        for named in (10, 12):
            trace = self.game()
            for pages, time in enumerate((10, 11, 12), 1):
                self.commit(trace, time, pages, stack=[trace.kernel + pages])
            self.commit(trace, 13, 4, WORKER, stack=[trace.kernel + 4])
            self.commit(trace, 14, 5)
            trace.stack(20, named, GAME, MAIN, [BASE + 1, BASE + 2], cpu=1)
            self.commit(trace, 30, 6, stack=[trace.kernel + 6])
            self.assertEqual(self.commit_stacks(trace), [
                *(f"game.exe!+0x2 game.exe!+0x1 ntoskrnl.exe!+0x{i}" for i in (1, 2, 3)), "ntoskrnl.exe!+0x4", "",
                "ntoskrnl.exe!+0x6"])

    def test_a_later_thread_with_the_same_id_completes_nothing(self):
        trace = self.game()
        self.commit(trace, 10, 1, WORKER, stack=[trace.kernel + 1])
        trace.thread(11, GAME, WORKER, END)
        trace.thread(12, GAME, WORKER, START)
        self.commit(trace, 13, 2, WORKER, stack=[BASE + 2])
        self.assertEqual(self.commit_stacks(trace), ["ntoskrnl.exe!+0x1", "game.exe!+0x2"])

    def test_kernel_halves_of_many_threads_follow_a_model(self):
        rng, trace, wanted = random.Random(1), self.game(), {}
        waiting = {tid: [] for tid in range(1000, 1000 + 4 * 251 * 3, 502)}
        for time in range(1, 600):
            tid = rng.choice(list(waiting))
            if waiting[tid] and rng.random() < 0.3:
                trace.stack(time, rng.choice(waiting[tid]), GAME, tid, [BASE + time], cpu=rng.randrange(3))
                wanted.update({at: f"game.exe!+{time:#x} {wanted[at]}" for at in waiting[tid]})
                waiting[tid] = []
            else:
                self.commit(trace, time, time, tid, stack=[trace.kernel + time], cpu=rng.randrange(3))
                waiting[tid].append(time)
                wanted[time] = f"ntoskrnl.exe!+{time:#x}"
        self.assertEqual(self.commit_stacks(trace), list(wanted.values()))

    def test_an_event_that_only_shares_a_tick_takes_no_stack(self):
        trace = self.game()
        owners = {"SampledProfile": trace.sample, "ReadyThread": trace.ready_thread}
        others = (trace.interrupt, lambda time: trace.heap_free(time, GAME, MAIN, HEAP, 0x10))
        time = 0
        for owner in owners.values():
            for other in others:
                for order in ("xos", "oxs", "osx", "os", "oxs"):
                    time += 10
                    for step in order:
                        if step == "s":
                            trace.stack(time, time, GAME, MAIN, [BASE + 1])
                        else:
                            owner(time, GAME, MAIN) if step == "o" else other(time)
        self.assertEqual(self.groups(self.save(trace), "stack-counts", "event", "count"),
                         {name: 10 for name in owners})

    def test_kinds_that_have_stacks_are_learnt_wherever_their_stacks_are_logged(self):
        for seed in range(12):
            rng, trace = random.Random(seed), self.game()
            kinds = {"SampledProfile": trace.sample, "ReadyThread": trace.ready_thread,
                     "HeapAlloc": lambda *who: trace.heap_alloc(*who, HEAP, 16 * who[0], 1),
                     "HeapFree": lambda *who: trace.heap_free(*who, HEAP, 8),
                     "VirtualAlloc": lambda *who: trace.virtual_alloc(*who, who[0] << 16, PAGE)}
            owners = rng.sample(list(kinds), 2)
            others = [kind for kind in kinds if kind not in owners]
            # Each kind is alone in a tick once: before all ties, or after them.
            alone = [[kind] for kind in kinds]
            ties = [rng.sample([rng.choice(owners), *rng.sample(others, 2)], 3) for _ in range(20)]
            wanted = {}
            for time, tick in enumerate(alone + ties if seed % 2 else ties + alone, 1):
                for kind in tick:
                    kinds[kind](10 * time, GAME, MAIN)
                trace.interrupt(10 * time + 1)
                for kind in set(tick) & set(owners):
                    trace.stack(10 * time + 2, 10 * time, GAME, MAIN, [BASE + 1], cpu=seed // 2 % 2)
                    wanted[kind] = wanted.get(kind, 0) + 1
            self.assertEqual(self.groups(self.save(trace), "stack-counts", "event", "count"), wanted, seed)

    # Exits

    def fill(self, trace):
        self.commit(trace, 1, 1)
        trace.heap_alloc(2, GAME, MAIN, HEAP, 0x10, 1)
        trace.heap_alloc(2, GAME, MAIN, HEAP + 1, 0x10, 2)
        trace.file_name(0, 0xF0, "level.pak")
        trace.map_file(3, GAME, 0x900000, PAGE, 0xF0)

    def empty(self, trace, time, tid=MAIN):
        trace.virtual_free(time, GAME, tid, 1 << 24, PAGE, RELEASE)
        trace.heap_free(time, GAME, tid, HEAP, 0x10)
        trace.heap_destroy(time, GAME, tid, HEAP + 1)
        trace.map_file(time, GAME, 0x900000, PAGE, 0xF0, END)
        trace.image(time, GAME, BASE, 0x10000, "C:\\game.exe", END)

    def endings(self, trace):
        path = self.save(trace)
        return {how for table in ("commit", "heap", "mappings", "images")
                for how in self.groups(path, table, "ended_by", "count", "--filter", f"[pid]:={GAME}")}

    def test_what_is_released_after_the_last_thread_was_leaked(self):
        trace = self.game()
        self.fill(trace)
        trace.thread(10, GAME, WORKER, END)
        trace.thread(11, GAME, MAIN, END)
        self.empty(trace, 12)
        trace.process(13, GAME, "game.exe", END)
        self.assertEqual(self.endings(trace), {"exit"})
        self.assertEqual(self.blocks(trace, "commit", "size,leaked,end"), [(PAGE, PAGE, 13e-6)])
        self.assertEqual(self.info(self.save(trace))["events"]["VirtualFree"], 1)

    def test_what_is_released_before_it_was_freed(self):
        for is_main_end_lost in (False, True):
            trace = self.game()
            self.fill(trace)
            trace.thread(10, GAME, WORKER, END)
            self.empty(trace, 11)
            if not is_main_end_lost:
                trace.thread(12, GAME, MAIN, END)
            trace.process(13, GAME, "game.exe", END)
            self.assertEqual(self.endings(trace), {"free"})

    def test_the_only_known_thread_need_not_be_the_last(self):
        trace = self.writer()
        trace.thread(1, GAME, WORKER, START)
        self.commit(trace, 2, 1, WORKER)
        trace.thread(3, GAME, WORKER, END)
        trace.virtual_free(4, GAME, MAIN, 1 << 24, PAGE)
        self.assertEqual(self.blocks(trace, "commit"), [(PAGE, "free")])

    # Heaps

    def test_every_way_to_log_a_realloc_that_moves(self):
        for logged in ("af", "fa", "f", "a", ""):
            trace = self.game()
            trace.heap_alloc(1, GAME, MAIN, HEAP, 0x10, 1)
            for time, step in enumerate(logged, 2):
                if step == "a":
                    trace.heap_alloc(time, GAME, MAIN, HEAP, 0x20, 2, stack=[BASE + 2])
                else:
                    trace.heap_free(time, GAME, MAIN, HEAP, 0x10)
            trace.heap_realloc(5, GAME, MAIN, HEAP, 0x10, 0x20, 2, stack=[BASE + 2])
            self.assertEqual(self.blocks(trace, "heap", "size,ended_by,stack"),
                             [(1, "free", []), (2, "never", ["game.exe!+0x2"])], logged)

    def test_a_realloc_spares_the_block_that_took_its_old_address(self):
        trace = self.game()
        trace.heap_alloc(1, GAME, MAIN, HEAP, 0x10, 1)
        trace.heap_free(2, GAME, MAIN, HEAP, 0x10)
        trace.heap_alloc(3, GAME, WORKER, HEAP, 0x10, 2)
        trace.heap_realloc(4, GAME, MAIN, HEAP, 0x10, 0x20, 3)
        trace.heap_realloc(5, GAME, MAIN, HEAP, 0x20, 0, 4)
        self.assertEqual(self.blocks(trace, "heap"), [(1, "free"), (2, "never"), (3, "never")])

    # What was there before, and what was overwritten

    def test_mappings_and_threads_that_precede_the_trace(self):
        trace = self.game()
        trace.file_name(0, 0xF0, "level.pak")
        for time, pages, how in ((0, 1, etl.DC_START), (5, 2, END), (6, 2, END), (7, 3, START), (8, 3, END),
                                 (9, 1, DC_END), (9, 4, DC_END)):
            trace.map_file(time, GAME, pages << 24, pages * PAGE, 0xF0, how)
        trace.thread(5, GAME, 999, END, user_stack=(0x10000, 0x12000))
        self.assertEqual(self.blocks(trace, "mappings", "size,start,end,path"), [
            (pages * PAGE, start, end, "level.pak")
            for pages, start, end in ((1, 0, None), (2, 0, 5e-6), (3, 7e-6, 8e-6), (4, 0, None))])
        self.assertEqual(self.blocks(trace, "thread-stacks", "size,start,end"), [(2 * PAGE, 0, 5e-6)])

    def test_a_wrapped_trace_counts_from_where_it_is_whole(self):
        trace = self.game()
        trace.wrap(100)
        trace.file_name(0, 0xF0, "level.pak")
        for pages, time in ((1, 99), (2, 100), (3, 101)):
            self.commit(trace, time, pages)
            trace.heap_alloc(time, GAME, MAIN, HEAP, 16 * pages, pages * PAGE)
            trace.map_file(time, GAME, pages << 28, pages * PAGE, 0xF0)
            trace.thread(time, GAME, 4 * time, START, user_stack=(pages << 20, (pages << 20) + pages * PAGE))
        for table in ("commit", "heap", "mappings", "thread-stacks"):
            self.assertEqual(self.blocks(trace, table), [(2 * PAGE, "never"), (3 * PAGE, "never")])
        path = self.save(trace)
        self.assertRegex("\n".join(self.info(path)["warnings"]), r"wrapped.*from 0\.000100 s")
        self.assertEqual(self.info(path)["events"]["HeapAlloc"], 3)
        self.goldbar("check", path, "heap", "--max", "leaked=1M", status=1)

    def test_a_thread_whose_end_was_overwritten_does_not_hide_an_exit(self):
        trace = self.game()
        trace.wrap(100)
        self.commit(trace, 50, 2, WORKER)
        self.commit(trace, 100, 1)
        trace.thread(101, GAME, MAIN, END)
        trace.virtual_free(102, GAME, MAIN, 1 << 24, PAGE, RELEASE)
        trace.process(103, GAME, "game.exe", END)
        self.assertEqual(self.blocks(trace, "commit"), [(PAGE, "exit")])


def invent_history(seed, kernel, heap, whole_from):
    """Logs a machine that reuses its ids and addresses at once.  Returns each table's blocks by size."""
    rng, running, blocks = random.Random(seed), {}, {"commit": {}, "heap": {}}
    clock = iter(range(10, 10 ** 6, 10))

    def begin(table, pid, tid, place):
        time = next(clock)
        size = time * PAGE if table == "commit" else time
        running[pid][table][place] = size
        if time >= whole_from:
            blocks[table][size] = [running[pid]["name"], "never", [f"{running[pid]['name']}!+{time:#x}"]]
        return time, size, dict(stack=[BASE + time], cpu=rng.randrange(3))

    def end(table, pid, tid, place, how):
        blocks[table].get(running[pid][table].pop(place), [0, 0])[1] = how
        if table == "commit":
            kernel.virtual_free(next(clock), pid, tid, place << 27, 1 << 27, RELEASE, cpu=rng.randrange(3))
        else:
            heap.heap_free(next(clock), pid, tid, HEAP, 16 * place, cpu=rng.randrange(3))

    for step in range(300):
        pid, table, place = rng.choice((100, 104, 108)), rng.choice(list(blocks)), rng.randrange(1, 5)
        if pid not in running:
            running[pid] = {"name": f"p{step}.exe", "threads": [], "commit": {}, "heap": {}}
            kernel.process(next(clock), pid, running[pid]["name"], START)
            kernel.images = []
            kernel.image(next(clock), pid, BASE, 0x10000, running[pid]["name"], START)
        process, dice = running[pid], rng.random()
        kernel.images = heap.images = [(BASE, 0x10000, process["name"])]
        if not process["threads"] or dice < 0.05:
            tid = min(set(range(200, 600, 4)).difference(*(other["threads"] for other in running.values())))
            process["threads"].append(tid)
            kernel.thread(next(clock), pid, tid, START)
        tid = rng.choice(process["threads"])
        if dice > 0.88:
            process["threads"].remove(tid)
            kernel.thread(next(clock), pid, tid, END)
            if not process["threads"]:
                for table in blocks:
                    for place in list(process[table]):
                        end(table, pid, tid, place, "exit")
                kernel.process(next(clock), pid, running.pop(pid)["name"], END)
        elif place in process[table] and (table == "commit" or dice < 0.5 or place + 4 in process[table]):
            end(table, pid, tid, place, "free")
        elif place in process[table]:
            end(table, pid, tid, place, "free")
            time, size, options = begin(table, pid, tid, place + 4)
            heap.heap_realloc(time, pid, tid, HEAP, 16 * place, 16 * (place + 4), size, **options)
        elif table == "heap":
            time, size, options = begin(table, pid, tid, place)
            heap.heap_alloc(time, pid, tid, HEAP, 16 * place, size, **options)
        else:
            time, size, options = begin(table, pid, tid, place)
            kernel.virtual_alloc(time, pid, tid, place << 27, size, **options)
    return blocks


class Histories(EtlCase):
    def test_every_way_to_store_a_history_gives_its_blocks(self):
        for seed in range(10):
            kernel, heap = ((etl.Trace(), None), (etl.Trace(width=4, compression=etl.XPRESS), None),
                            (xperf.Dump(), None), (etl.Trace(), etl.Trace(width=4, clock=3)),
                            (xperf.Dump(), xperf.Dump(late=7)))[seed % 5]
            heap = heap or kernel
            whole_from = seed // 5 * 1005
            heap.wrap(whole_from)
            wanted = invent_history(seed, kernel, heap, whole_from)
            path = self.save(kernel if heap is kernel else zipped({"heap": heap, "kernel": kernel}))
            for table, blocks in wanted.items():
                rows = self.rows(path, table, "size,process_name,ended_by,stack")
                self.assertEqual({size: list(rest) for size, *rest in rows}, blocks, (seed, table))


class Etl(Rules, EtlCase):
    writer = etl.Trace

    def test_where_buffers_end_does_not_decide_who_takes_a_stack(self):
        """The one allocation with a tick to itself shows that allocations have no stacks."""
        for before, n_ticks in itertools.product(range(24), (20, 120)):
            trace = game(buffer_size=1024)
            alone = 10 * (n_ticks // 2 - 4 + before // 3) + 5
            for time in range(10, 10 * n_ticks + 1, 10):
                trace.ready_thread(time, GAME, MAIN)
                if time > 10:
                    trace.heap_alloc(time, GAME, MAIN, HEAP, 16 * time, 1)
                trace.stack(time, time, GAME, MAIN, [BASE + 1] * (1 + (before + time) % 3))
            trace.heap_alloc(alone, GAME, MAIN, HEAP, 8, 1)
            self.assertEqual(self.groups(self.save(trace), "stack-counts", "event", "count"),
                             {"ReadyThread": n_ticks}, (before, n_ticks))


class Xperf(Rules, EtlCase):
    writer = xperf.Dump

    def test_hindsight_reaches_across_the_halves_of_the_window(self):
        trace, filler = self.game(), (1 << 17) + 200_000
        trace.rows += [(1, "Interrupt, 1, 1, 0, 80")] * filler
        self.commit(trace, 10, 1, stack=[trace.kernel + 1])
        self.commit(trace, 11, 2, stack=[trace.kernel + 2])
        trace.rows += [(12, "Interrupt, 12, 1, 0, 80")] * 100_000
        trace.stack(13, 10, GAME, MAIN, [BASE + 1])
        trace.rows += [(14, "Interrupt, 14, 1, 0, 80")] * 200_000
        self.assertEqual(self.rows(self.save(trace), "commit", "stack", "--sort", "size"),
                         [(["game.exe!+0x1", f"ntoskrnl.exe!+0x{i}"],) for i in (1, 2)])

    def test_an_exit_may_outlast_the_window(self):
        trace = self.game()
        self.fill(trace)
        trace.thread(8, GAME, WORKER, END)
        trace.heap_free(9, GAME, MAIN, HEAP, 0x10)
        trace.thread(10, GAME, MAIN, END)
        self.empty(trace, 11)
        trace.rows += [(12, "Interrupt, 12, 1, 0, 80")] * (1 << 18)
        trace.process(13, GAME, "game.exe", END)
        path = self.save(trace)
        self.assertEqual(self.rows(path, "commit", "ended_by"), [("exit",)])
        self.assertEqual(self.rows(path, "heap", "ended_by", "--sort", "size"), [("free",), ("exit",)])

    def test_heap_snapshots_are_named(self):
        trace = self.game()
        trace.call(1, "Microsoft-Windows-Heap-Snapshot/HeapSnapshot/win:Info", GAME, MAIN)
        self.assertWarns(self.save(trace), "holds heap snapshots")
