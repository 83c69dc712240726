"""Writes xperf text dumps for tests, through the same calls as tests.lib.etl.Trace.

So one test can ask the same of both formats.  Frames are named as Goldbar names those of an .etl
trace that has no symbols.
"""
from tests.lib.etl import COMMIT, DC_END, DC_START, DECOMMIT, END, RELEASE, RESERVE, START

PHASES = {START: "Start", END: "End", DC_START: "DCStart", DC_END: "DCEnd"}
MAPPINGS = {START: "MapFile", END: "UnmapFile", DC_START: "MapFileDCStart", DC_END: "MapFileDCEnd"}
FLAGS = {RESERVE: "RESERVE", COMMIT: "COMMIT", DECOMMIT: "DECOMMIT", RELEASE: "RELEASE"}
HEADER = ["BeginHeader", "Interrupt, TimeStamp, ElapsedTime, CPU, Vector",
          "ReadyThread, TimeStamp, Process Name ( PID), ThreadID", "EndHeader"]


class Dump:
    kernel = 0xFFFFF80001000000

    def __init__(self, late=0):
        """The dump starts `late` microseconds after time 0, or does not say when if that is None."""
        self.late = late
        self.rows, self.names, self.images, self.files, self.whole_from = [], {}, [], {}, 0

    def own(self, time):
        return time - (self.late or 0)

    def row(self, time, name, pid, *cells):
        who = f'{self.names.get(pid, "Unknown")} ({pid})'
        self.rows.append((time, ", ".join(map(str, (name, self.own(time), who, *cells)))))

    def frame(self, address):
        for base, size, path in self.images:
            if base <= address < base + size:
                return "{}!+{:#x}".format(path.split("\\")[-1], address - base)
        return f"?!{address:#x}"

    def stack(self, time, of, pid, tid, frames, cpu=0):
        self.rows += [(time, f"Stack, {self.own(of)}, {tid}, {number}, {address:#018x}, {self.frame(address)}")
                      for number, address in enumerate(frames, 1)]

    def split_stack(self, time, pid, tid, frames):
        for side in (1, 0):
            self.stack(time, time, pid, tid, [address for address in frames or () if address >> 63 == side])

    def call(self, time, name, pid, tid, *numbers, cpu=0, stack=None):
        self.row(time, name, pid, tid, *map(hex, numbers))
        self.split_stack(time, pid, tid, stack)

    def process(self, time, pid, name, how=DC_START):
        self.names[pid] = name
        self.row(time, "P-" + PHASES[how], pid, 4)

    def thread(self, time, pid, tid, how=DC_START, user_stack=(0, 0)):
        self.call(time, "T-" + PHASES[how], pid, tid, 0, 0, user_stack[1], user_stack[0])

    def image(self, time, pid, base, size, path, how=DC_START):
        self.images.append((base, size, path))
        self.row(time, "I-" + PHASES[how], pid, hex(base), hex(base + size), 0, 0, 0, f'"{path}"')

    def file_name(self, time, key, path):
        self.files[key] = path

    def map_file(self, time, pid, base, size, key, how=START):
        self.row(time, MAPPINGS[how], pid, hex(base), hex(size), "0x0", f'"{self.files[key]}"')

    def virtual(self, name, time, pid, tid, base, size, flags, cpu=0, stack=None):
        words = " ".join(word for bit, word in FLAGS.items() if flags & bit)
        self.row(time, name, pid, hex(base), hex(base + size), words)
        self.split_stack(time, pid, tid, stack)

    def virtual_alloc(self, time, pid, tid, base, size, flags=COMMIT, **options):
        self.virtual("VirtualAlloc", time, pid, tid, base, size, flags, **options)

    def virtual_free(self, time, pid, tid, base, size, flags=DECOMMIT, **options):
        self.virtual("VirtualFree", time, pid, tid, base, size, flags, **options)

    def heap_alloc(self, time, pid, tid, heap, address, size, **options):
        self.call(time, "HeapAlloc", pid, tid, heap, address, size, **options)

    def heap_realloc(self, time, pid, tid, heap, old_address, address, size, **options):
        self.call(time, "HeapRealloc", pid, tid, heap, address, old_address, size, **options)

    def heap_free(self, time, pid, tid, heap, address, **options):
        self.call(time, "HeapFree", pid, tid, heap, address, **options)

    def heap_destroy(self, time, pid, tid, heap):
        self.call(time, "HeapDestroy", pid, tid, heap)

    def sample(self, time, pid, tid):
        self.call(time, "SampledProfile", pid, tid)

    def ready_thread(self, time, pid, tid):
        self.call(time, "ReadyThread", pid, tid)

    def interrupt(self, time):
        self.rows.append((time, f"Interrupt, {self.own(time)}, 1, 0, 80"))

    def wrap(self, time):
        """Says that the events are whole from that time on."""
        self.whole_from = time

    def buffers(self):
        rows = [text for _, text in sorted(self.rows, key=lambda row: row[0])]
        start = [] if self.late is None else [f"OS Version: 10.0.19045, Trace Start: {133 * 10 ** 15 + 10 * self.late}"]
        reliable = f"FirstReliableEventTimeStamp, {max(self.own(self.whole_from), 0)}"
        return [f"{line}\r\n".encode() for line in (*HEADER, *start, reliable, *rows)]
