"""Writes binary .etl traces for tests.

    trace = Trace()
    trace.process(0, 1784, "game.exe")
    trace.thread(0, 1784, 324)
    trace.image(0, 1784, 0x400000, 0x10000, "C:\\game.exe", pdb=("game.pdb", guid, 1))
    trace.virtual_alloc(10, 1784, 324, 0x10000000, 4096, COMMIT, stack=[0x401000, 0x402000])
    trace.write(path)

Times are microseconds from the start of the trace.  Stacks are addresses, innermost first; the
kernel's frames and the program's become separate records, as Windows writes them.
"""
import collections
import struct
import uuid

COMMIT, RESERVE, DECOMMIT, RELEASE = 0x1000, 0x2000, 0x4000, 0x8000
GRAPHICS, TITLE = 0x10000000, 0x40000000
START, END, DC_START, DC_END = 1, 2, 3, 4
LZNT1, XPRESS, XPRESS_HUFFMAN = 2, 3, 4
IMAGE_ID = uuid.UUID("b3e675d7-2554-4f18-830b-2762732560de")
PIX = uuid.UUID("8819ca17-7faa-4184-afb7-a4120ca793cd")
KERNEL_MEMORY = uuid.UUID("d1d93ef7-e1f2-4f45-9943-03d245fe6c00")
DOTNET = uuid.UUID("e13c0d23-ccbc-4e12-931b-d9cc2eee27e4")
DOTNET_RUNDOWN = uuid.UUID("a669021c-c450-4609-a035-5af59af4df18")
EVENT_TRACING = uuid.UUID("b675ec37-bdb6-4648-bc92-f3fdc74d3ca2")
HEAP_SNAPSHOT = uuid.UUID("901d2afa-4ff6-46d7-8d0e-53645e1a47f5")
SEQUENTIAL, CIRCULAR, IN_MEMORY = 0x1, 0x2, 0x400
BUFFER_HEADER = 72


def wide(text):
    return text.encode("utf-16-le", "surrogatepass") + b"\0\0"


def matches(data, start, end, reach, longest):
    """Greedy LZ77 over data[start:end]: yields a byte or (distance, length)."""
    seen, at = {}, start
    while at < end:
        earlier, length = seen.get(data[at:at + 3]), 0
        seen[data[at:at + 3]] = at
        if earlier is not None and at - earlier <= reach(at):
            limit = min(end - at, longest(at))
            while length < limit and data[earlier + length] == data[at + length]:
                length += 1
        yield (at - earlier, length) if length >= 3 else data[at]
        at += length if length >= 3 else 1


def xpress(data):
    """The plain LZ77 of MS-XCA."""
    out, flags_at, nibble_at = bytearray(), 0, None
    for index, token in enumerate(matches(data, 0, len(data), lambda at: 8192, lambda at: 0xFFFF)):
        if index % 32 == 0:
            flags_at = len(out)
            out += bytes(4)
        if isinstance(token, int):
            out.append(token)
            continue
        bit = 31 - index % 32
        out[flags_at + bit // 8] |= 1 << bit % 8
        distance, extra = token[0], token[1] - 3
        out += struct.pack("<H", (distance - 1) << 3 | min(extra, 7))
        if extra >= 7 and nibble_at is None:
            nibble_at = len(out)
            out.append(min(extra - 7, 15))
        elif extra >= 7:
            out[nibble_at] |= min(extra - 7, 15) << 4
            nibble_at = None
        if extra >= 22:
            out += bytes([extra - 22]) if extra < 277 else struct.pack("<BH", 255, extra)
    return bytes(out)


def lznt1(data):
    out = bytearray()
    for start in range(0, len(data), 4096):
        end, chunk, flags_at = min(start + 4096, len(data)), bytearray(), 0

        def length_bits(at):
            return 16 - max(4, (at - start - 1).bit_length())

        at = start
        tokens = matches(data, start, end, lambda at: 4096, lambda at: (1 << length_bits(at)) + 2)
        for index, token in enumerate(tokens):
            if index % 8 == 0:
                flags_at = len(chunk)
                chunk.append(0)
            if isinstance(token, int):
                chunk.append(token)
                at += 1
            else:
                chunk[flags_at] |= 1 << index % 8
                chunk += struct.pack("<H", (token[0] - 1) << length_bits(at) | token[1] - 3)
                at += token[1]
        stored = len(chunk) >= end - start
        body = data[start:end] if stored else chunk
        out += struct.pack("<H", (0x3000 if stored else 0xB000) | len(body) - 1) + body
    return bytes(out)


def xpress_huffman(data):
    """Gives all 512 symbols nine bits, so that each is its own code."""
    out = bytearray()
    for start in range(0, len(data), 65536):
        out += b"\x99" * 256
        slots, bits, used = [len(out), len(out) + 2], 0, 0
        out += bytes(4)

        def put(value, width):
            nonlocal bits, used
            bits, used = bits << width | value, used + width
            if used > 16:
                used -= 16
                struct.pack_into("<H", out, slots.pop(0), bits >> used)
                bits &= (1 << used) - 1
                slots.append(len(out))
                out.extend(bytes(2))

        for token in matches(data, start, min(start + 65536, len(data)), lambda at: 65535, lambda at: 65535):
            if isinstance(token, int):
                put(token, 9)
                continue
            distance, extra = token[0], token[1] - 3
            width = distance.bit_length() - 1
            put(256 + 16 * width + min(extra, 15), 9)
            if extra >= 15:
                out += bytes([extra - 15]) if extra < 270 else struct.pack("<BH", 255, extra)
            put(distance - (1 << width), width)
        struct.pack_into("<H", out, slots[0], bits << 16 - used)
    return bytes(out)


class Trace:
    """clock is 1 (a counter of the given frequency), 2 (system time) or 3 (cycles at the given MHz)."""

    def __init__(self, width=8, clock=1, frequency=10 ** 7, mhz=3000, compression=None, buffer_size=8192):
        self.width, self.clock, self.frequency, self.mhz = width, clock, frequency, mhz
        self.compression, self.buffer_size = compression, buffer_size
        self.origin = 5_000_000_000
        self.start = self.boot = 133_000_000_000_000_000
        self.seconds = 0  # for which the header says that the session ran
        self.mode, self.first_sequence = SEQUENTIAL, None
        self.events_lost = self.buffers_lost = 0
        self.kernel = 0xFFFFF80001000000 if width == 8 else 0x82000000
        self.streams = collections.defaultdict(list)

    def ticks(self, time):
        rate = {1: self.frequency, 2: 10 ** 7, 3: self.mhz * 10 ** 6}[self.clock]
        return self.origin + int(time * rate // 10 ** 6)

    def pack(self, layout, *values):
        """As struct.pack, little-endian and unaligned, with P for a pointer."""
        return struct.pack("<" + layout.replace("P", "I" if self.width == 4 else "Q"), *values)

    def pointers(self, values):
        return self.pack("P" * len(values), *values)

    # Records by their kind of header.  Those with a thread take a stack.

    def add(self, time, record, cpu=0):
        self.streams[cpu].append((self.ticks(time), record))

    def system_record(self, time, hook, pid, tid, body, version=2):
        return self.pack("HBBHHIIqQ", version, 1 + (self.width == 8), 0xC0, 32 + len(body), hook, tid, pid,
                         self.ticks(time), 0) + body

    def system(self, time, hook, pid, tid, body, version=2, cpu=0, stack=None):
        self.add(time, self.system_record(time, hook, pid, tid, body, version), cpu)
        self.split_stack(time, pid, tid, stack, cpu)

    def perfinfo(self, time, hook, body, version=2, cpu=0):
        self.add(time, self.pack("HBBHHq", version, 16 + (self.width == 8), 0xC0, 16 + len(body), hook,
                                 self.ticks(time)) + body, cpu)

    def classic(self, time, guid, opcode, pid, tid, body, version=2, cpu=0):
        self.add(time, self.pack("HBBBBHIIq16s8x", 48 + len(body), 10 * self.width // 4, 0xC0, opcode, 0,
                                 version, tid, pid, self.ticks(time), guid.bytes_le) + body, cpu)

    def event(self, time, provider, number, pid, tid, body, version=0, cpu=0, stack=None, inline_stack=None):
        """inline_stack is carried in the record itself, as an extended item."""
        if inline_stack:
            item = bytes(8) + self.pointers(inline_stack)
            padding = bytes(-len(item) % 8)
            body = self.pack("HHHH", 8 + len(item + padding), 5 + (self.width == 8), 0,
                             len(item)) + item + padding + body
        self.add(time, self.pack("HBBHHIIq16sHB37x", 80 + len(body), 18 + (self.width == 8), 0xC0,
                                 bool(inline_stack), 0, tid, pid, self.ticks(time), provider.bytes_le,
                                 number, version) + body, cpu)
        self.split_stack(time, pid, tid, stack, cpu)

    # Stacks.  `of` is the time of the event that they belong to.

    def stack(self, time, of, pid, tid, frames, cpu=0):
        self.perfinfo(time, 0x1820, self.pack("qII", self.ticks(of), pid, tid) + self.pointers(frames),
                      cpu=cpu)

    def split_stack(self, time, pid, tid, frames, cpu=0):
        top = 8 * self.width - 1
        for side in (1, 0):
            half = [address for address in frames or () if address >> top == side]
            if half:
                self.stack(time, time, pid, tid, half, cpu)

    def stack_key(self, time, of, pid, tid, key, kernel=False, cpu=0):
        self.perfinfo(time, 0x1825 if kernel else 0x1826, self.pack("qIIP", self.ticks(of), pid, tid, key),
                      cpu=cpu)

    def define_key(self, time, key, frames, hook=0x1823, cpu=0):
        self.perfinfo(time, hook, self.pointers([key, *frames]), cpu=cpu)

    # What exists.

    def process(self, time, pid, name, how=DC_START, parent=4, command="", **options):
        sid = self.pack("PP", 1, 0) + bytes.fromhex("010100000000000512000000")
        body = self.pack("PIIIiPI", 0x1000 * pid + 0x80, pid, parent, 1, 0, 0x100000 + 0x1000 * pid, 0)
        body += sid + name.encode("cp1252") + b"\0" + wide(command) + wide("") * 2
        self.system(time, 0x0300 + how, parent if how == START else pid, 8, body, 4, **options)

    def thread(self, time, pid, tid, how=DC_START, user_stack=(0, 0), name=None, **options):
        """user_stack is (lowest address, one past the highest)."""
        body = self.pack("IIPPPPPPPIBBBB", pid, tid, 0, 0, user_stack[1], user_stack[0], 3, 0, 0, 0,
                         8, 5, 2, 0)
        self.system(time, 0x0500 + how, pid, tid, body + (wide(name) if name else b""), 3, **options)

    def image(self, time, pid, base, size, path, how=DC_START, pdb=None, tid=8, cpu=0, stack=None):
        """pdb is (its name, its GUID as a string or UUID, its age)."""
        if pdb:
            name, guid, age = pdb
            body = self.pack("PI16sI", base, pid, uuid.UUID(str(guid)).bytes_le, age) + name.encode() + b"\0"
            self.classic(time, IMAGE_ID, 36, pid, tid, body, cpu=cpu)
        body = self.pack("PPIII4xP16x", base, size, pid, 0, 0, base) + wide(path)
        self.system(time, 0x030A if how == START else 0x1400 + how, pid, tid, body, cpu=cpu, stack=stack)

    def file_name(self, time, key, path, hook=0x0424):
        self.perfinfo(time, hook, self.pack("P", key) + wide(path))

    def map_file(self, time, pid, base, size, key, how=START, version=3):
        offset = self.pack("Q", 0) * (version >= 3)
        self.system(time, 0x0424 + how, pid, 8, self.pack("PPQP", base, key, 0, size) + offset
                    + self.pack("I", pid), version)

    def region(self, time, pid, base, size, committed, how=DC_START):
        self.system(time, 0x0280 + (how == DC_END), 4, 8,
                    self.pack("PPIIP", base, size, pid, RESERVE, committed))

    def method(self, time, pid, module, address, size, name, how=START, runtime=4):
        """Version 2 of the runtime has no provider for its rundown."""
        owner, _, member = name.rpartition(".")
        body = self.pack("QQQIII", 1, module, address, size, 0, 8) + wide(owner) + wide(member) + wide("void ()")
        is_rundown = how in (DC_START, DC_END)
        self.event(time, DOTNET_RUNDOWN if is_rundown and runtime > 2 else DOTNET,
                   (139 if is_rundown and runtime == 2 else 143) + (how in (END, DC_END)), pid, 8,
                   body + (self.pack("HQ", 9, 0) if runtime > 2 else b""), version=2 * (runtime > 2))

    def assembly(self, time, pid, module, path, how=START, runtime=4):
        provider, number = (DOTNET, 152) if how in (START, END) else (DOTNET, 149) if runtime == 2 else (
            DOTNET_RUNDOWN, 153)
        self.event(time, provider, number + (how in (END, DC_END)), pid, 8,
                   self.pack("QQII", module, 1, 8, 0) + wide(path) + wide(""))

    def wrap(self, time):
        """Says that the events are whole from that time on, or with 0 that none was overwritten."""
        self.perfinfo(0, 0x0052, self.pack("I4xqq", 2, 0, self.ticks(time) - 1 if time else 0))

    # What happens.

    def sample(self, time, pid, tid):
        self.perfinfo(time, 0x0F2E, self.pack("PII", 1, tid, 1))

    def interrupt(self, time):
        self.perfinfo(time, 0x0F43, self.pack("qPI", self.ticks(time), self.kernel, 0))

    def ready_thread(self, time, pid, tid):
        self.system(time, 0x0532, pid, tid, bytes(8))

    def virtual_alloc(self, time, pid, tid, base, size, flags=COMMIT, **options):
        self.system(time, 0x0262, pid, tid, self.pack("PPII", base, size, pid, flags), **options)

    def virtual_free(self, time, pid, tid, base, size, flags=DECOMMIT, **options):
        self.system(time, 0x0263, pid, tid, self.pack("PPII", base, size, pid, flags), **options)

    def heap_alloc(self, time, pid, tid, heap, address, size, **options):
        self.system(time, 0x1021, pid, tid, self.pack("PPPI", heap, size, address, 2), **options)

    def heap_free(self, time, pid, tid, heap, address, **options):
        self.system(time, 0x1024, pid, tid, self.pack("PPI", heap, address, 2), **options)

    def heap_realloc(self, time, pid, tid, heap, old_address, address, size, **options):
        self.system(time, 0x1022, pid, tid, self.pack("PPPPPI", heap, address, old_address, size, 0, 2),
                    **options)

    def heap_destroy(self, time, pid, tid, heap):
        self.system(time, 0x1023, pid, tid, self.pack("P", heap))

    def pool(self, time, pid, tid, tag, address, size, paged=False, free=False, **options):
        body = self.pack("I4sPP", paged, tag.encode("latin-1"), size, address)
        self.system(time, 0x0E22 if free else 0x0E20, pid, tid, body, **options)

    def contiguous(self, time, pid, tid, size, **options):
        self.system(time, 0x0271, pid, tid, self.pack("QQ", tid, size), **options)

    def pix(self, time, pid, tid, allocator, address, size, metadata=0, free=False, **options):
        self.event(time, PIX, 16 + free, pid, tid, self.pack("HPQQ", allocator, address, size, metadata),
                   **options)

    def hard_fault(self, time, tid, address, size, file_key, cpu=0):
        self.perfinfo(time, 0x0220, self.pack("qQPPII", self.ticks(time) - 1, 0, address, file_key, tid,
                                              size), cpu=cpu)

    def page_identity(self, use, mm_list, owner, key=0, frame=1):
        return self.pack("QPP", use | mm_list << 4 | key << 9, frame, owner)

    # The file.

    def buffer(self, records, cpu, header=False, sequence=0):
        body = b"".join(record + bytes(-len(record) % 8) for record in records)
        used, flags = BUFFER_HEADER + len(body), 0x20
        if not self.compression:
            body = body.ljust(self.buffer_size - BUFFER_HEADER, b"\xff")
        elif not header:
            body = {LZNT1: lznt1, XPRESS: xpress, XPRESS_HUFFMAN: xpress_huffman}[self.compression](body)
            flags |= 0x40
        return struct.pack("<I20xq8xHHIIHH16x", BUFFER_HEADER + len(body), sequence, cpu, 1,
                           self.compression or 0, used, flags, 4 * header) + body

    def header(self, n_buffers=0):
        body = self.pack("IBBxxIIqIIIIIIII", self.buffer_size, 10, 0, 19045, 2,
                         self.start + self.seconds * 10 ** 7, 156250, 0,
                         self.mode | 0x04000000 * bool(self.compression), n_buffers, 1, self.width,
                         self.events_lost, self.mhz)
        body = body.ljust(232 + 2 * self.width, b"\0")
        body += self.pack("qqqII", self.boot, self.frequency, self.start, self.clock, self.buffers_lost)
        body += wide("NT Kernel Logger") + wide("test.etl")
        return self.buffer([self.system_record(0, 0, 4, 8, body)], 0, header=True)

    def buffers(self):
        """The header's buffer, then all those of one CPU after another: not in time order."""
        out = []

        def flush(records, cpu):
            sequence = 0 if self.first_sequence is None else self.first_sequence + len(out)
            out.append(self.buffer(records, cpu, sequence=sequence))

        for cpu, stream in sorted(self.streams.items()):
            records, used = [], BUFFER_HEADER
            for _, record in sorted(stream, key=lambda entry: entry[0]):
                if records and used + len(record) + 7 > self.buffer_size:
                    flush(records, cpu)
                    records, used = [], BUFFER_HEADER
                records.append(record)
                used += len(record) + -len(record) % 8
            flush(records, cpu)
        return [self.header(len(out) + 1)] + out

    def write(self, path):
        with open(path, "wb") as out:
            out.writelines(self.buffers())
        return path
