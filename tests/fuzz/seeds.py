"""Writes the first inputs of every fuzz target into FOLDER/TARGET/, the same each time.

Usage, from the top folder: python3 -m tests.fuzz.seeds FOLDER
"""
import bz2
import gzip
import io
import lzma
import random
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from tests.lib import capture, etl, heap_trace, pdb, procfs, profiles
from tests.lib.case import FIXTURES, ROOT

Seeds = dict[str, bytes]
PID, TID, BASE, HEAP = 1784, 324, 0x400000, 0x500000
SEPARATOR = b"\n--\n"


def numbered(*texts: str) -> Seeds:
    return {str(n): text.encode() for n, text in enumerate(texts)}


def text_fixture(name: str) -> Seeds:
    data, stem = (FIXTURES / name).read_bytes(), Path(name).name.split(".")[0]
    return {stem: data, stem + "-utf16": data.decode().replace("\n", "\r\n").encode("utf-16")}


def add_etl_allocations(trace: etl.Trace) -> None:
    stack = [trace.kernel + 8, BASE + 1, BASE + 0x100]
    trace.virtual_alloc(1, PID, TID, 0x1000000, 0x8000, etl.COMMIT | etl.TITLE, stack=stack)
    trace.virtual_free(2, PID, TID, 0x1002000, 0x1000)
    trace.heap_alloc(3, PID, TID, HEAP, 0x9000, 24, cpu=1)
    trace.stack_key(3, 3, PID, TID, 0x77, cpu=1)
    trace.system(4, 0x1022, PID, TID, trace.pack("5PI", HEAP, 0xA000, 0x9000, 48, 24, 2))
    trace.heap_alloc(5, PID, TID, HEAP, 0xB000, 100, stack=stack[1:])
    trace.heap_free(6, PID, TID, HEAP, 0xA000)
    trace.pool(7, PID, TID, "Leak", 0x9000, 64, stack=stack)
    trace.pool(8, 4, 8, "Leak", 0x9000, 64, free=True)
    trace.contiguous(9, PID, TID, 65536)
    trace.pix(10, PID, TID, 7, 0x1000, 100, inline_stack=stack[1:])
    trace.pix(11, PID, TID, 7, 0x1010, 200)
    trace.pix(12, PID, TID, 7, 0x1000, 30, free=True)
    trace.hard_fault(13, TID, 0x1000000, 4096, 0xF0)
    trace.define_key(14, 0x77, stack[1:])


def etl_trace(**options: int) -> bytes:
    trace = etl.Trace(buffer_size=1024, **options)
    trace.image(0, 0, trace.kernel, 0x10000, "nt.sys")
    trace.process(0, PID, "game.exe")
    trace.thread(0, PID, TID, user_stack=(0x20000, 0x24000), name="main")
    trace.image(0, PID, BASE, 0x10000, "game.exe", pdb=("game.pdb", etl.PIX, 1))
    add_etl_allocations(trace)
    trace.perfinfo(20, 0x0270, trace.pointers([1] * 22))
    trace.perfinfo(21, 0x027D, trace.pack("II4P", 1, PID, 10, 20, 99, 5), 1)
    trace.event(22, etl.KERNEL_MEMORY, 2, 4, 8, trace.pack("II8P", 1, PID, *range(8)), 2)
    trace.perfinfo(23, 0x0223, trace.page_identity(0, 6, 0x1000000, 0x1000 * PID + 0x80))
    trace.perfinfo(24, 0x0284, trace.pack("PP", PID, 1) + trace.page_identity(1, 6, 0xF0, 0, 9) + bytes(8))
    trace.perfinfo(25, 0x0264, trace.pack("PIIIPP", HEAP, 0, PID, 1, HEAP, 8192))
    trace.file_name(26, 0xF0, "game.exe")
    trace.thread(27, PID, TID, etl.END)
    trace.process(28, PID, "game.exe", etl.END)
    return b"".join(trace.buffers())


def program_records(forked_from: int) -> bytes:
    records = capture.Records()
    records.add(capture.PROCESS, payload=struct.pack("<II", 100, forked_from) + b"app\0/bin/app\0app\0-v\0")
    records.add(capture.THREAD_NAME, size=101, payload=b"main")
    records.add(capture.MODULE, BASE, 0x10000, payload=struct.pack("<QII", BASE, 0, 2) + b"ID/bin/app")
    records.add(capture.OWN, 0x800000, 0x1000)
    records.stack(1, [BASE + 0x100, 0x7000010, BASE + 1])
    records.map(0, 0x10000, 0x4000)
    for call in range(1, 8):
        records.map(call, 0x900000 + 0x1000 * call, 0x3000, 3 if call != 3 else 17, 0x901000, b"/file")
    for op, address in ((capture.MALLOC, 0x10010), (capture.NEW, 0x10100), (capture.RELEASE, 0x10010),
                        (capture.REALLOC, 0x11000), (capture.FREE, 0x10100)):
        records.add(op, address, 200, 1)
    records.add(capture.ALLOCATOR_NAME, size=1, payload=b"Arena")
    for op in (capture.CUSTOM_ALLOC, capture.CUSTOM_ALLOC, capture.CUSTOM_FREE):
        records.add(op, records.address + 16, 64, 1, struct.pack("<QQ", 5, 1))
    records.add(capture.MARK, payload=b"level")
    records.add(capture.FORK, size=2)
    records.add(capture.REAPED, size=3)
    records.add(capture.THREAD, size=105)
    records.add(capture.NOTICE, size=1)
    records.add(capture.EXEC, size=101, payload=b"/bin/other")
    records.add(capture.EXITING, size=0x8000)
    return bytes(records.data)


def side_records() -> list[tuple[int, int, bytes]]:
    """Each is a kind, a time in microseconds and the bytes."""
    names = (struct.pack("<BIIB", 0, 1, 4096, 1) + b"\1gpu\0\1gpu_submit\0" + struct.pack("<BBIIQ", 2, 0, 1, 2, 16)
             + struct.pack("<BBIIQ", 2, 1, 1, 0, 32) + struct.pack("<BIIBII", 3, 0, 2, 3, 1, 1))
    events = b"".join(struct.pack("<3B5IQQ", 4, point, 0, 100, 101, 1, 2, 1, 0x5000 + point // 8, 8)
                      for point in range(11))
    scan = struct.pack("<I5sQ", 3, b"exit", 0), b"app!list\0", capture.varint(0x11000 << 2 | 2) + b"\1", b""
    return [(0x200, 0, names), (0x200, 2, events + struct.pack("<BQ", 5, 3) + b"\6Lost\0"), (1, 2, b"A warning"),
            (2, 2, b"name\0value"), (6, 3, struct.pack("<QQ", 1, 8192)), (0x100, 4, capture.resident_set()),
            (10, 5, struct.pack("<Q", 1) + b"7000000 40 JS:*hoard /srv/main.js:3:15\n0x7000000 20 py::f:/a.py\n"),
            *((0x300 + kind, 6, struct.pack("<I", 1) + data) for kind, data in enumerate(scan)),
            (3, 7, b""), (4, 8, b""), (5, 9, struct.pack("<QQ", 1, 0))]


def capture_seeds() -> dict[str, Seeds]:
    streams = {1: program_records(0), 2: program_records(1)}
    whole = capture.file(*(capture.chunk(capture.CLOCK_CHUNK, struct.pack("<QQ", at, at)) for at in (1, 9999)),
                         *(capture.buffer(n, records, stamp=1000 * n * n) for n, records in streams.items()),
                         *(capture.side(kind, 1000 * time, data) for kind, time, data in side_records()))
    programs = [bytes([n]) + records for n, records in streams.items()]
    sides = [struct.pack("<BHB", 0, kind, time) + data for kind, time, data in side_records()]
    parts = {"programs": programs, "kernel": sides[:2], "resident": sides[5:6], "all": programs + sides}
    return {"capture": {"recorded": whole},
            "capture-records": {name: SEPARATOR.join(some) for name, some in parts.items()}}


def containers(data: bytes, name: str = "trace") -> Seeds:
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr(zipfile.ZipInfo("notes"), "text")
        archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    with tarfile.open(fileobj=tarred, mode="w") as tar:
        member = tarfile.TarInfo(name)
        member.size = len(data)
        tar.addfile(member, io.BytesIO(data))
    return {"gz": gzip.compress(data, mtime=0), "bz2": bz2.compress(data, 1), "xz": lzma.compress(data, preset=0),
            "zst": capture.zstd_frame(data), "zip": zipped.getvalue(), "tar": tarred.getvalue()[:2048]}


def chunks() -> Seeds:
    plane = bytes(range(40))
    return {f"{delta}-{width}": struct.pack("<IQ3B", 40, 1000, delta, 4, width) + b"".join(
        struct.pack("<I", len(body)) + body for body in [plane, capture.zstd_frame((b"\1", 40))] * 4)
        for delta in (0, 1) for width in (0, 1, 3, 8)}


def store_edits() -> Seeds:
    chance = random.Random(1)
    return {f"{example}-{place}": bytes([example]) + (bytes([place, chance.randrange(16), chance.randrange(40)])
                                                      + chance.randbytes(9) if place else b"")
            for example in range(6) for place in (0, 1, 7, 8, 12, 13, 24)}


def presets() -> Seeds:
    files = [*sorted((ROOT / "data" / "presets").glob("*.ini")), FIXTURES / "cli" / "presets-v1.ini"]
    return {f"{path.stem}-{n}": b"[" + group for path in files
            for n, group in enumerate((b"\n" + path.read_bytes()).split(b"\n[")[1:])}


def elf_programs() -> Seeds:
    """Tiny programs with their code at 0x1000, and each way of keeping names.  The target also reads
    each as its own .dwp package."""
    script = """
        build() { c++ -O1 -nostdlib -static -ffile-prefix-map="$PWD"=/src \
                      -Wl,-n,--no-warn-rwx-segments,-Ttext=0x1000,-e0 "$@" ../in.cpp; }
        build -gdwarf-4 -Wl,--build-id=none -o dwarf-4
        build -gdwarf-5 -Wl,--build-id -o dwarf-5
        objcopy --compress-debug-sections=zlib dwarf-5 zlib
        objcopy --strip-debug dwarf-5 symtab
        xz -0 <symtab >../symtab.xz
        objcopy --strip-all --add-gnu-debuglink=dwarf-5 --add-section .gnu_debugdata=../symtab.xz dwarf-5 mini
        for version in 4 5; do
            build -gdwarf-$version -gsplit-dwarf -o split-$version
            llvm-dwp -o ../package *.dwo
            for name in info.dwo abbrev.dwo str.dwo str_offsets.dwo rnglists.dwo cu_index; do
                : >../section
                objcopy --dump-section .debug_$name=../section ../package 2>/dev/null
                objcopy --add-section .debug_$name=../section split-$version
            done
            rm *.dwo
        done
    """
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "out"
        folder.mkdir()
        (folder.parent / "in.cpp").write_bytes((FIXTURES / "symbols" / "tiny.cpp").read_bytes())
        subprocess.run(["sh", "-ec", script], cwd=folder, check=True)
        return {path.name: path.read_bytes() for path in folder.iterdir()}


def pdbs() -> Seeds:
    small = pdb.read_streams((FIXTURES / "symbols" / "small.pdb").read_bytes())
    with tempfile.TemporaryDirectory() as scratch:
        source = (FIXTURES / "symbols" / "sites.cpp").read_text()
        sites = pdb.build(scratch, "game.exe", source, "c++", flags=["-O1"]).pdb.read_bytes()
    return {"small": pdb.write_streams(small), "compressed": pdb.write_msfz(small),
            "sites": pdb.write_streams(pdb.read_streams(sites))}


def late_symbols() -> Seeds:
    """GVariants of the type a(ussu): each tuple ends with its strings' ends, and the array with its tuples'."""
    tuples = [struct.pack("<I8s4sI2B", location, b"Load::f", b"a.c", 7, 16, 12) for location in (1, 1, 2)]
    return {"three": b"\0\0".join(tuples) + bytes([22, 46, 70])}


def proc_files() -> Seeds:
    """In the order of gb-fuzz-machine.c."""
    names = ("100/smaps", "100/status", "100/comm", "100/mountinfo", "100/task/100/syscall", "100/pagemap",
             "meminfo", "slabinfo", "modules", "vmallocinfo", "kpageflags")
    machine = procfs.small_machine()
    machine.files["100/mountinfo"] = "30 20 254:0 / /data rw - tmpfs tmpfs rw\n"
    with tempfile.TemporaryDirectory() as scratch:
        proc = machine.write(scratch)
        files = [(proc / name).read_bytes()[:4096] for name in names]
    return {"root": SEPARATOR.join(files), "user": SEPARATOR.join(files[:7])}


def tracefs() -> Seeds:
    """Not a target: the formats against which perf's records are read."""
    def describe(name: str, number: int, *fields: str) -> bytes:
        return (f"name: {name}\nID: {number}\nformat:\n"
                "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n" + "".join(
                    f"\tfield:{field};\toffset:{8 + 8 * n};\tsize:{8 if 'long' in field else 4};\tsigned:0;\n"
                    for n, field in enumerate(fields)) + "\n").encode()

    pointer, frame, name = "unsigned long ptr", "unsigned long pfn", "__data_loc char[] name"
    events = {"kmem/kmalloc": [pointer, "unsigned long bytes_alloc"], "kmem/kfree": [pointer],
              "kmem/kmem_cache_alloc": [pointer, "unsigned long bytes_alloc", name],
              "kmem/mm_page_alloc": [frame, "int order"], "kmem/mm_page_free": [frame, "int order"],
              "cma/cma_alloc_finish": [frame, "unsigned long count", name, "int errorno"]}
    return {f"events/{path}/format": describe(path.split("/")[1], number, *fields)
            for number, (path, fields) in enumerate(events.items(), 1)}


def perf_records() -> Seeds:
    """The text of kallsyms, then a part for each record: its type, its flags and its body."""
    kernel, stack = 0xFFFFFFFF81000000, 0x7000
    kallsyms = (b"ffffffff81000000 T _stext\nffffffff81000100 t perf_trace_kmalloc\n"
                b"ffffffff81000200 T _etext\nffffffff81000300 t gpu_submit\t[gpu]")

    def sample(pid: int, event: int) -> bytes:
        chain = [2**64 - 128, kernel + 0x110, kernel + 0x310, 2**64 - 512, BASE + 0x10, BASE + 0x20]
        raw = struct.pack("<5Q4s", event, 0x5000, 2, 4 << 16 | 40, 0, b"gpu")
        return (struct.pack("<IHIIQ7QI", 9, 0, pid, pid, 0, len(chain), *chain, len(raw)) + raw
                + struct.pack("<7Q", 2, stack, stack, 16, stack + 16, BASE + 0x20, 16))

    tasks = [struct.pack("<IH4I", 7, 0, 11, 10, 11, 10), struct.pack("<IHII8s", 3, 1 << 13, 11, 11, b"tool"),
             struct.pack("<IHII3Q8xQ16x16s", 10, 0, 11, 11, BASE, 0x1000, 0, 6, b"/gone/tool"), sample(11, 1),
             struct.pack("<IH4I", 4, 0, 11, 10, 11, 10), struct.pack("<IHQQ", 2, 0, 0, 5)]
    return {"samples": SEPARATOR.join([kallsyms, *(sample(10, event) for event in range(1, 7))]),
            "tasks": SEPARATOR.join([kallsyms, *tasks])}


def profile_seeds() -> dict[str, Seeds]:
    sparse = profiles.Pprof(["objects/count", "space/bytes"], stride=4099)
    sparse.set(7, "tc_.*")
    sparse.sample(["main", "load+tc_malloc"], [-2, -800], {"request": 400})
    dump = profiles.jemalloc([([0x400010, 0x400120], [2, 96, 5, 240]), ([0x7000], [1, 1 << 20, 1, 1 << 20])])
    symbols = "--- symbol\nbinary=/bin/app\n0x000000000040011f main--load\n---\n--- heap\n"
    return {"pprof": {"go": profiles.go_heap().encode(), "sparse": sparse.encode()},
            "jemalloc": numbered(dump, symbols + dump), "dhat": numbered(profiles.dhat())}


def list_seeds() -> dict[str, Seeds]:
    plain, heaptrack = etl_trace(), text_fixture("text/app.heaptrack")
    packers = {"lznt1": etl.lznt1, "xpress": etl.xpress, "xpress-huffman": etl.xpress_huffman}
    return {
        "etl": {"plain": plain, "narrow": etl_trace(width=4, clock=3),
                **{f"packed-{kind}": etl_trace(compression=kind, clock=2) for kind in (2, 3, 4)}},
        **{name: {str(size): struct.pack("<H", size // 3) + pack((plain * 20)[:size]) for size in (400, 4500)}
           for name, pack in packers.items()},
        "xperf": {**text_fixture("text/game.xperf.txt"), "heap": heap_trace.game().text().encode()},
        "heaptrack": {**heaptrack, "format-0": b"X app\ns app\ns f\ni 1 1 2\nt 1 0\n+ 8 1 a0\nc 5\n+ 9 1 a0\n- a0\n"},
        "massif": text_fixture("text/app.massif"),
        **profile_seeds(),
        "perf-script": text_fixture("physical/drivers.perf.txt"),
        "snapshot": {"machine": capture.resident_set()},
        **capture_seeds(),
        "container": containers(heaptrack["app"]),
        "chunk": chunks(),
        "store": store_edits(),
        "pdb": pdbs(),
        "undecorate": numbered(
            "?push_back@?$vector@HV?$allocator@H@std@@@std@@QEAAXAEBH@Z", "??0Cache@game@@QEAA@XZ", "_Load@8",
            "??R<lambda_1>@?0??main@@YAHXZ@QEBA@H@Z", "??$f@$0BA@P6AHPEBD@ZY01M$$QEAUS@@@?A0x1f@@YAXXZ",
            "??BS@@QEBAPEQT@@HXZ", "??__Eglobal@@YAXXZ", "??_GS@@UEAAPEAXI@Z", "??$g@$1?x@@3HA$$V@@YAXXZ"),
        "elf": elf_programs(),
        "unpack": {"cabinet": pdb.cabinet("game.pdb", plain), **containers(heaptrack["app"], "bin/Game.pdb")},
        "symbol-path": numbered("srv*C:\\cache*https://example.invalid/symbols/;~/pdbs\n/opt/pdbs",
                                "cache*/var/pdbs; symsrv*symsrv.dll**/mnt/store*http://example.invalid"),
        "late-symbols": late_symbols(),
        "proc": proc_files(),
        "perf-records": perf_records(),
        "tracefs": tracefs(),
        "query": numbered(
            '[process]:="game.exe (1784)" AND NOT ([size]:<4KB OR [stack]:~=Cache)', "main [end]:=null", "0.5:1.25",
            '[callers:main]:^"a;b" OR [modules]:$game.exe', "[address]:>=0x1000 [lifetime]:<=1.5ms [type]:<>AIFO",
            '[function]:~<"a\\"b" OR [thread]:~>4 OR [module-callees:game.exe]:=x'),
        "sql": numbered("SELECT process, sum(size) AS s, count(*) FROM heap GROUP BY 1 ORDER BY s DESC LIMIT 3",
                        "select * from commit c, \"events\" where c.size > 5 /* a */ and stack like '%a''%'; -- b",
                        "WITH t AS (SELECT max(peak), [stack] FROM `heap` GROUP BY stack) SELECT * FROM t"),
        "view": presets(),
        "presets": {"v1": (FIXTURES / "cli" / "presets-v1.ini").read_bytes(),
                    "typed": "# Mine\r\n[Large]\r\ngroup = process \r\nColumns=size\r\n".encode("utf-16")},
        "profile": {**text_fixture("profiles/game.wpaProfile"), **text_fixture("profiles/old.wpaProfile")},
        "stack-tags": text_fixture("profiles/game.stacktags"),
        "suppressions": text_fixture("profiles/game.supp"),
    }


def main(folder: Path) -> None:
    for target, seeds in list_seeds().items():
        for name, data in seeds.items():
            (folder / target / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / target / name).write_bytes(data)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
