"""Writes raw captures and resident sets for tests, to the layouts in app/capture."""
import struct

MALLOC, REALLOC, NEW, FREE, RELEASE = 1, 3, 9, 11, 15
(STACK, THREAD, THREAD_NAME, PROCESS, EXITING, EXEC, MODULE, OWN, MAP, CUSTOM_ALLOC, CUSTOM_FREE,
 ALLOCATOR_NAME, MARK, NOTICE, FORK, REAPED) = range(16, 32)
SIDE_EXIT, SIDE_RESIDENT_SIZE, SIDE_GAP = 5, 6, 7
FRAME_CUT = 1
BUFFER_ROOM = 65536 - 32
BUFFER_CHUNK, SIDE_CHUNK, CLOCK_CHUNK = 2, 3, 4
ZSTD_BLOCK = 1 << 17


def zstd_frame(*parts):
    """A frame of plain blocks for bytes, and of run-length blocks for (byte, count)."""
    blocks = []
    for part in parts:
        if isinstance(part, bytes):
            blocks += [(0, len(piece), piece) for at in range(0, len(part), ZSTD_BLOCK)
                       for piece in [part[at:at + ZSTD_BLOCK]]]
        else:
            blocks += [(1, min(ZSTD_BLOCK, part[1] - at), part[0]) for at in range(0, part[1], ZSTD_BLOCK)]
    return b"\x28\xb5\x2f\xfd\0\x38" + b"".join(
        (size << 3 | kind << 1 | (n == len(blocks))).to_bytes(3, "little") + body
        for n, (kind, size, body) in enumerate(blocks, 1))


def zigzag(step):
    return 2 * step if step >= 0 else -2 * step - 1


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def frame_steps(frames, before=0):
    return b"".join(varint(zigzag(b - a)) for a, b in zip([before, *frames], frames))


class Records:
    """The records of one buffer, 100 ns apart."""

    def __init__(self):
        self.data, self.address = b"", 0

    def add(self, op, address=None, size=0, stack=0, payload=b"", step=100):
        address = self.address if address is None else address
        head, fields = op, b""
        for shift, value in ((5, step), (8, zigzag(address - self.address)), (11, size), (14, stack)):
            code = min((value.bit_length() + 7) // 8, 7)
            head |= code << shift
            fields += value.to_bytes(code + (code == 7), "little")
        self.data += struct.pack("<H", head) + fields
        self.data += struct.pack("<H", len(payload)) + payload if op >= STACK else b""
        self.address = address

    def stack(self, number, frames):
        self.add(STACK, size=number, payload=frame_steps(frames))

    def map(self, call, address, size, flags=3, source=0, path=b""):
        self.add(MAP, address, size, 1, struct.pack("<QII", source, call, flags) + path)


def chunk(kind, fixed, body=b""):
    length = len(fixed) + len(body)
    check = (kind * 0x9E3779B1 ^ length) & 0xFFFFFFFF
    for byte in fixed:
        check = (check ^ byte) * 16777619 & 0xFFFFFFFF
    return struct.pack("<4I", 0xB4C7D19E, kind, length, check) + fixed + body + bytes(-length % 8)


def buffer(stream, records, sequence=0, stamp=1000):
    fixed = struct.pack("<HHIIIQII", len(records), 0, 1 + stream // 2, stream, sequence, stamp,
                        100 + stream // 2, 100 + stream)
    return chunk(BUFFER_CHUNK, fixed, zstd_frame(records))


def side(kind, time, data):
    record = struct.pack("<QII", time, kind, len(data)) + data
    return chunk(SIDE_CHUNK, struct.pack("<QQ", time, len(record)), zstd_frame(record))


def file(*chunks, version=1, ending=1, lost_events=0):
    """A finished capture of heap, commit and custom events."""
    body = b"".join(chunks)
    return b"GOLDBARCAPTURE\r\n" + struct.pack("<6I6Q", version, 88, 7, 4096, ending, 0, 1, 0, lost_events, 0, 0,
                                               88 + len(body)) + body


class Recording:
    """A capture of version 2 whose records are a microsecond apart, in the order of the calls.

    Each process has one thread, and its number is also its stream's and, unless one is given, its pid.
    """

    def __init__(self):
        self.now, self.buffers, self.pids, self.sides = 1, {}, {}, []

    def add(self, process, op, address=None, size=0, stack=0, payload=b""):
        """Returns the record's time in microseconds."""
        self.now += 1000
        buffers = self.buffers.setdefault(process, [])
        if not buffers or len(buffers[-1]["records"].data) + len(payload) + 40 > BUFFER_ROOM:
            buffers.append({"records": Records(), "first": self.now, "last": self.now})
        buffers[-1]["records"].add(op, address, size, stack, payload, self.now - buffers[-1]["last"])
        buffers[-1]["last"] = self.now
        return self.now // 1000

    def begin(self, process, forked_from=0, pid=None):
        self.pids[process] = pid or process
        self.add(process, THREAD, size=self.pids[process])
        self.add(process, PROCESS, payload=struct.pack("<II", 0, forked_from) + f"p{process}\0\0".encode())

    def custom(self, process, op, allocator, address, size, metadata=0):
        return self.add(process, op, address, size, payload=struct.pack("<QQ", metadata, allocator))

    def side(self, kind, data):
        self.now += 1000
        self.sides.append(side(kind, self.now, data))

    def file(self, **header):
        chunks = [chunk(BUFFER_CHUNK, struct.pack("<HHIIIQII", len(data), 0, process, process, sequence, it["first"],
                                                  self.pids[process], self.pids[process]), zstd_frame(data))
                  for process, buffers in self.buffers.items() for sequence, it in enumerate(buffers)
                  for data in [it["records"].data]]
        return file(*chunks, *self.sides, **{"version": 2, **header})


def resident_set():
    """One process with a heap page that it half owns, an image, and free memory."""
    def pages(owner, page_list, category, text, address, size, *runs):
        return (struct.pack("<4B", 2, owner, page_list, category) + text + b"\0"
                + struct.pack("<QQI", address, size, len(runs)) + b"".join(struct.pack("<QII", *r) for r in runs))

    return (b"\x89GBPAGES" + struct.pack("<IIQ", 1, 4096, 1 << 30) + b"level\0"
            + struct.pack("<BI", 1, 100) + b"app\0" + struct.pack("<3Q", 16384, 8192, 0)
            + pages(0, 0, 0, b"[heap]", 0x10000, 6144, (0x10000, 1, 4096), (0x11000, 1, 2048))
            + pages(0, 0, 1, b"", 0x900000, 8192, (0x900000, 2, 4096))
            + pages(1, 0, 3, b"/bin/app", 0x400000, 8192, (0x400000, 2, 4096))
            + pages(2, 3, 12, b"", 0, 1 << 20) + b"\3A warning\0\0")
