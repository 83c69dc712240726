"""Blocks that forked children inherit, in invented captures and in real daemons."""
import collections
import itertools
import random
import struct

from tests.lib import capture
from tests.lib.capture import CUSTOM_ALLOC, CUSTOM_FREE, EXITING, FORK, FREE, MALLOC, REAPED, RELEASE
from tests.lib.recording import RecordCase, build

ADDRESSES = range(0x1000, 0x1100, 16)
ARENA = range(0x8000, 0x8030)


class Family:
    """Invents a recording, and works out what it means by copying each process's memory at each fork."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.recording = capture.Recording()
        self.numbers = itertools.count(2)
        self.memory = {1: {}}  # of the living: an address, or an allocator and a byte, to its block
        self.parents = {1: None}
        self.silent = {}  # forked, but yet to log
        self.blocks = []
        self.recording.begin(1)

    def new_block(self, process, place, **facts):
        self.blocks.append({"owner": process, "ended_by": "never", **facts})
        self.memory[process][place] = self.blocks[-1]

    def drop(self, process, place):
        block = self.memory[process].pop(place, None)
        if block is not None and block["owner"] == process and block["ended_by"] == "never":
            block["ended_by"] = "free"

    def use_heap(self, process):
        address = self.chance.choice(ADDRESSES)
        if address in self.memory[process]:
            self.recording.add(process, self.chance.choice([FREE, FREE, RELEASE]), address)
            self.drop(process, address)
        else:
            size = len(self.blocks) + 1
            self.new_block(process, address, size=size, start=self.recording.add(process, MALLOC, address, size))

    def use_arena(self, process):
        allocator, first = self.chance.randrange(2), self.chance.choice(ARENA)
        places = [(allocator, byte) for byte in range(first, first + self.chance.randint(1, 12))]
        if any(place in self.memory[process] for place in places):
            self.recording.custom(process, CUSTOM_FREE, allocator, first, len(places))
            for place in places:
                self.drop(process, place)
        else:
            start = self.recording.custom(process, CUSTOM_ALLOC, allocator, first, len(places))
            for place in places:
                self.new_block(process, place, byte=place, start=start)

    def fork(self, process):
        child = next(self.numbers)
        self.recording.add(process, FORK, size=child)
        self.memory[child] = dict(self.memory[process])
        self.parents[child] = self.silent[child] = process

    def line(self, process):
        return [] if process is None else [process, *self.line(self.parents[process])]

    def precedence(self, owner, heir):
        up, down = self.line(owner), self.line(heir)
        between = (set(up) ^ set(down) | {next((it for it in up if it in down), None)}) - {owner, heir}
        return owner not in down, sum(it in self.memory for it in between), heir

    def end(self, process):
        how = self.chance.choice(["exit", "exec", "killed"])
        if how == "exec":
            successor = next(self.numbers)
            self.recording.begin(successor, pid=self.recording.pids[process])
            self.memory[successor], self.parents[successor] = {}, None
        elif how == "exit":
            self.recording.add(process, EXITING)
        else:
            self.recording.side(capture.SIDE_EXIT, struct.pack("<QQ", process, 0))
        for place, block in self.memory.pop(process).items():
            if block["owner"] == process and block["ended_by"] == "never":
                heirs = [heir for heir, memory in self.memory.items() if memory.get(place) is block]
                block["owner"] = min(heirs, key=lambda heir: self.precedence(process, heir), default=process)
                block["ended_by"] = "never" if heirs else "exit"

    def speak(self, process):
        if process in self.silent:
            self.recording.begin(process, self.silent.pop(process))

    def play(self, steps):
        for _ in range(steps):
            process = self.chance.choice(list(self.memory))
            self.speak(process)
            self.chance.choices([self.use_heap, self.use_arena, self.fork, self.end],
                                [12, 8, 2 * (len(self.memory) < 7), 1.5 * (len(self.memory) > 1)])[0](process)
        for process in list(self.silent):
            self.speak(process)


def number_of(row):
    return int(row["process"].split()[0][1:])


class Invented(RecordCase):
    def read(self, recording, **header):
        self.trace = self.write("invented.capture", recording.file(**header))

    def owners(self):
        return {row["size"]: (number_of(row), row["ended_by"]) for row in self.rows("heap", "size,process,ended_by")}

    def test_families_agree_with_a_model_that_copies(self):
        for seed in range(25):
            with self.subTest(seed=seed):
                family = Family(seed)
                family.play(500)
                self.read(family.recording)
                self.assertEqual(
                    {row["size"]: (number_of(row), row["ended_by"], round(row["start"] * 1e6))
                     for row in self.rows("heap", "size,process,ended_by,start")},
                    {it["size"]: (it["owner"], it["ended_by"], it["start"]) for it in family.blocks if "size" in it})
                self.assertEqual(
                    collections.Counter(
                        ((int(row["allocator"]), int(row["address"], 16) + byte), number_of(row), row["ended_by"],
                         round(row["start"] * 1e6))
                        for row in self.rows("custom", "allocator,address,size,process,ended_by,start")
                        for byte in range(row["size"])),
                    collections.Counter((it["byte"], it["owner"], it["ended_by"], it["start"])
                                        for it in family.blocks if "byte" in it))
                self.assertEqual(self.warnings(), [])

    def start_family(self, *sizes):
        recording = capture.Recording()
        recording.begin(1)
        for size in sizes:
            recording.add(1, MALLOC, 0x1000 * size, size)
        return recording

    def test_the_eldest_child_that_still_has_a_block_gets_it(self):
        recording = self.start_family(1, 2, 3)
        for child in 2, 3:
            recording.add(1, FORK, size=child)
            recording.begin(child, 1)
        recording.add(1, MALLOC, 0x4000, 4)
        for child, address in (2, 0x2000), (2, 0x3000), (3, 0x3000):
            recording.add(child, FREE, address)
        recording.add(1, EXITING)
        recording.add(2, FREE, 0x1000)
        self.read(recording)
        self.assertEqual(self.owners(), {1: (2, "free"), 2: (3, "never"), 3: (1, "exit"), 4: (1, "exit")})

    def test_a_double_fork_whose_daemon_logs_last(self):
        recording = self.start_family(1, 2)
        recording.add(1, FORK, size=2)
        recording.begin(2, 1)
        recording.add(2, FORK, size=3)
        recording.add(1, REAPED, size=2)
        recording.add(1, EXITING)
        recording.begin(3, 2)
        recording.add(3, FREE, 0x1000)
        self.read(recording)
        self.assertEqual((self.owners(), self.warnings()), ({1: (3, "free"), 2: (3, "never")}, []))

    def test_children_that_failed_execed_or_were_reaped_get_nothing(self):
        recording = self.start_family(1)
        for child in 2, 3, 4:
            recording.add(1, FORK, size=child)
        recording.begin(3, 1)
        recording.begin(4, 1)
        recording.begin(5, pid=4)
        recording.add(5, MALLOC, 0x5000, 5)
        recording.add(1, REAPED, size=3)
        reaped = recording.add(1, REAPED, size=4)
        recording.add(1, MALLOC, 0x2000, 2)
        recording.add(1, EXITING)
        self.read(recording)
        self.assertEqual(self.owners(), {1: (1, "exit"), 2: (1, "exit"), 5: (5, "exit")})
        self.assertEqual(self.rows("heap", "end", "--filter", "[size]:=5"), [{"end": reaped / 1e6}])

    def test_custom_blocks_keep_their_allocator_and_are_freed_by_address(self):
        recording = self.start_family()
        recording.add(1, capture.ALLOCATOR_NAME, size=7, payload=b"Level")
        for address, size in (0x100, 10), (0x200, 20), (0x300, 30), (0x400, 0):
            recording.custom(1, CUSTOM_ALLOC, 7, address, size)
        recording.add(1, FORK, size=2)
        recording.begin(2, 1)
        recording.custom(2, CUSTOM_FREE, 7, 0x100, 0)
        recording.add(1, EXITING)
        recording.custom(2, CUSTOM_FREE, 7, 0x200, 0)
        self.read(recording)
        self.assertEqual({row["size"]: (number_of(row), row["allocator"], row["ended_by"])
                          for row in self.rows("custom", "size,process,allocator,ended_by")},
                         {10: (1, "Level", "exit"), 20: (2, "Level", "free"), 30: (2, "Level", "never"),
                          0: (2, "Level", "never")})

    def test_in_version_1_blocks_end_with_their_process(self):
        recording = self.start_family(1)
        recording.begin(2, 1)
        recording.add(1, EXITING)
        recording.add(2, FREE, 0x1000)
        self.read(recording, version=1)
        self.assertEqual((self.owners(), self.warnings()), ({1: (1, "exit")}, []))

    def test_forks_cost_nothing_for_each_block(self):
        """Copying or even visiting the blocks at each fork would take minutes."""
        recording = self.start_family()
        for block in range(1, 200001):
            recording.add(1, MALLOC, 16 * block, 1)
        for child in range(2, 30002):
            recording.add(1, FORK, size=child)
            recording.begin(child, 1)
            recording.add(child, FREE, 16 * child)
            recording.add(1, REAPED, size=child)
        self.read(recording)
        done = self.goldbar("table", self.trace, "heap", "--group", "process", "--columns", "leaked", "--format", "csv",
                            timeout=30)
        self.assertEqual((done.stdout.split("\n")[1:], done.stderr), (["p1 (1),200000", ""], ""))


class Daemons(RecordCase):
    def check(self, how):
        done = self.record(build("daemon.c"), how, options=["--wait-children"])
        self.assertEqual(done.stderr, "")
        daemon = f"daemon ({done.stdout.strip()})"
        for table in "heap", "custom":
            self.assertEqual(
                self.table(self.trace, table, "--group", "process,ended_by", "--columns", "count,size",
                           "--filter", "[function]:=load", "--sort", "count"),
                [{"process": daemon, "ended_by": "exit", "count": 400, "size": 400 * 1000},
                 {"process": daemon, "ended_by": "free", "count": 600, "size": 600 * 1000}])

    def test_the_parent_exits(self):
        self.check("exit")

    def test_the_parent_calls_exec(self):
        self.check("exec")

    def test_daemon_3(self):
        self.check("daemon")

    def test_a_double_fork(self):
        self.check("twice")

    def test_a_dump_of_a_daemon_has_its_totals(self):
        self.record(build("daemon.c"), "exit", options=["--wait-children"])
        self.goldbar("dump", self.trace, "-o", "dump.txt")
        view = "heap", "--group", "ended_by", "--columns", "count", "--filter", "[size]:=1000"
        self.assertEqual(self.table("dump.txt", *view), self.table(self.trace, *view))
