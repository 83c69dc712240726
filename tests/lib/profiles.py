"""Writers of heap profiles: pprof's protobuf, jemalloc's text and DHAT's JSON."""
import json
from typing import Iterable, Sequence

GO_TYPES = ("alloc_objects/count", "alloc_space/bytes", "inuse_objects/count", "inuse_space/bytes")
INTERVAL = 512 << 10


def varint(number: int) -> bytes:
    number &= 2 ** 64 - 1
    out = bytearray()
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    out.append(number)
    return bytes(out)


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(*values: int | bytes) -> bytes:
    """Its fields are numbered from 1."""
    return b"".join(field(number, value) for number, value in enumerate(values, 1))


class Pprof:
    """With a stride above 1, ids are sparse.  The strings come last, as Go writes them."""

    def __init__(self, types: Sequence[str] = GO_TYPES, period: int = INTERVAL, stride: int = 1) -> None:
        self.strings = {"": 0}
        self.ids: dict[object, int] = {}
        self.stride = stride
        self.parts = [field(1, message(*map(self.string, kind.split("/")))) for kind in types]
        self.set(12, period)

    def string(self, text: str) -> int:
        return self.strings.setdefault(text, len(self.strings))

    def set(self, number: int, value: int | str) -> None:
        self.parts.append(field(number, self.string(value) if isinstance(value, str) else value))

    def mapping(self, number: int, start: int, end: int, offset: int, path: str, build_id: str = "") -> None:
        self.parts.append(field(3, message(number, start, end, offset, self.string(path), self.string(build_id))))

    def location(self, frame: str | tuple[int, int]) -> int:
        """A frame is "outer+inlined", or a mapping and an address."""
        if frame not in self.ids:
            number = self.ids[frame] = (len(self.ids) + 1) * self.stride
            if isinstance(frame, tuple):
                self.parts.append(field(4, message(number, *frame)))
                return number
            lines = b""
            for depth, name in enumerate(reversed(frame.split("+"))):
                function = number + (depth << 40)
                self.parts.append(field(5, message(function, self.string(name), 0, self.string(f"/src/{name}.go"))))
                lines += field(4, message(function, len(name)))
            self.parts.append(field(4, field(1, number) + lines))
        return self.ids[frame]

    def sample(self, stack: Sequence[str | tuple[int, int]], values: Iterable[int],
               labels: dict[str, str | int] = {}, packed: bool = True) -> None:
        """The stack runs outermost first."""
        lists = [self.location(frame) for frame in reversed(stack)], values
        body = (message(*(b"".join(map(varint, numbers)) for numbers in lists)) if packed else
                b"".join(field(n, number) for n, numbers in enumerate(lists, 1) for number in numbers))
        for name, value in labels.items():
            body += field(3, message(self.string(name), *((0, value) if isinstance(value, int) else
                                                          (self.string(value),))))
        self.parts.append(field(2, body))

    def encode(self) -> bytes:
        return b"".join(self.parts) + b"".join(field(6, text.encode()) for text in self.strings)


def jemalloc(rows: Sequence[tuple[Sequence[int], Sequence[int]]], interval: int = INTERVAL,
             maps: str = "00400000-00500000 r-xp 00001000 08:01 7 /gone/app\n") -> str:
    """A row is addresses, innermost first, and four counts."""
    def counts(numbers: Iterable[int]) -> str:
        text = "{}: {} [{}: {}]\n".format(*numbers)
        return f"  t*: {text}  t0: {text}"

    total = counts(sum(row[1][i] for row in rows) for i in range(4))
    stacks = "".join(f"@ {' '.join(map(hex, addresses))}\n{counts(numbers)}" for addresses, numbers in rows)
    return f"heap_v2/{interval}\n{total}{stacks}\nMAPPED_LIBRARIES:\n{maps}"


def dhat(mode: str = "heap") -> str:
    return json.dumps({
        "dhatFileVersion": 2, "mode": mode, "verb": "Allocated", "bklt": True, "bkacc": True, "tu": "instrs",
        "Mtu": "Minstr", "tuth": 500, "cmd": "./app -v", "pid": 77, "te": 900, "tg": 400,
        "pps": [dict(tb=300, tbk=3, tl=9, mb=200, mbk=2, gb=200, gbk=2, eb=100, ebk=1, rb=7, wb=8, fs=[1, 2, 4]),
                dict(tb=50, tbk=1, tl=9, mb=0, mbk=0, gb=0, gbk=0, eb=0, ebk=0, rb=1, wb=2, acc=[-50, 1], fs=[3, 4])],
        "ftbl": ["[root]", "0x48407B4: malloc (in /usr/libexec/valgrind/vgpreload_dhat-amd64-linux.so)",
                 "0x109150: Cache::add(int) (cache.cpp:12)", "0x4900010: parse (in /opt/libparse.so)",
                 "0x109200: main (main.cpp:5)"]}, indent=1)


def go_heap() -> Pprof:
    profile = Pprof()
    profile.mapping(1, 0x400000, 0x500000, 0x1000, "/gone/app", "ab12")
    profile.sample(["main.main", "main.serve+main.remember"], [30, 3000, 20, 2000], {"bytes": 100, "tenant": "a"})
    profile.sample(["main.main", "main.parse"], [500, 8000, 0, 0], {"bytes": 16}, packed=False)
    profile.sample(["main.main", (1, 0x400123)], [1, 64, 1, 64])
    return profile
