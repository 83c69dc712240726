"""Builds Windows programs and their PDBs for tests, with clang and lld-link.

    game = build(folder, "game.exe", functions("Main", "LoadLevel"))
    trace.image(0, pid, base, 0x10000, "C:\\\\game.exe", pdb=game.identity)
    stack = [base + game.return_address("LoadLevel"), base + game.return_address("Main")]

What a Program says about its PDB comes from llvm-pdbutil, never from Goldbar.
"""
import re
import shutil
import struct
import subprocess
import unittest
import zlib
from pathlib import Path

needs_pdb_tools = unittest.skipUnless(all(map(shutil.which, ("clang", "lld-link", "llvm-pdbutil"))),
                                      "clang, lld-link or llvm-pdbutil is absent")


def functions(*names):
    """C source with one function of each name, a line each."""
    return "".join(f"int {name}(int x) {{ return x * {n + 2}; }}\n" for n, name in enumerate(names))


def link(code, image, *flags):
    subprocess.run(["lld-link", "/nodefaultlib", "/dll", "/noentry", "/opt:noref", "/force:unresolved", *flags,
                    f"/out:{image}", code], check=True, capture_output=True)


def build(folder, name, source, language="c", target="x86_64", private=True, flags=(), link_flags=()):
    """Links folder/name and its PDB.  Without private, the PDB has only public symbols."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    image = folder / name
    code = image.with_suffix(".c" if language == "c" else ".cpp")
    code.write_text(source)
    flags = [*flags, "-g", "-gcodeview"] if private else [*flags]
    flags += [] if language == "c" else ["-std=c++17", "-fno-exceptions", "-fno-rtti"]
    subprocess.run(["clang", f"--target={target}-pc-windows-msvc", "-ffunction-sections", "-w", *flags,
                    "-c", code, "-o", image.with_suffix(".obj")], check=True)
    link(image.with_suffix(".obj"), image, "/debug", *link_flags)
    return Program(image)


class Program:
    """procedures maps names to (RVA, size), and publics maps decorated names to RVAs."""

    def __init__(self, image):
        self.image, self.pdb = image, image.with_suffix(".pdb")
        text = subprocess.check_output(["llvm-pdbutil", "dump", "--summary", "--publics", "--symbols",
                                        "--section-headers", self.pdb], text=True)
        self.guid = re.search(r"GUID: \{(.*)\}", text)[1]
        self.age = int(re.search(r"Age: (\d+)", text)[1])
        self.key = f"{self.guid.replace('-', '').upper()}{self.age:X}"
        self.identity = (self.pdb.name, self.guid, self.age)

        starts = [0] + [int(start, 16) for start in re.findall(r"(\w+) virtual address", text)]
        self.procedures = {name: (starts[int(section)] + int(offset), int(size))
                           for name, section, offset, size in re.findall(
                               r"S_[GL]PROC32 .*? `(.*)`\n.*addr = (\d+):(\d+), code size = (\d+)", text)}
        self.publics = {name: starts[int(section)] + int(offset) for name, section, offset in re.findall(
            r"S_PUB32 .*? `(.*)`\n\s*flags = function, addr = (\d+):(\d+)", text)}

    def return_address(self, name):
        """An RVA that a stack could hold for the function."""
        return (self.procedures[name][0] if name in self.procedures else self.publics[name]) + 2

    def store_path(self, file=None):
        return Path(self.pdb.name, self.key, file or self.pdb.name)


def cabinet(name, data):
    """A cabinet that holds one file, compressed as MSZIP."""
    blocks = b""
    for start in range(0, len(data), 32768):
        piece, packer = data[start:start + 32768], zlib.compressobj(wbits=-15)
        packed = b"CK" + packer.compress(piece) + packer.flush()
        blocks += struct.pack("<IHH", 0, len(packed), len(piece)) + packed
    entry = struct.pack("<IIHHHH", len(data), 0, 0, 0x21, 0, 0x20) + name.encode() + b"\0"
    start = 36 + 8 + len(entry)
    header = struct.pack("<4s4xI4xI4xBBHHHHH", b"MSCF", start + len(blocks), 44, 3, 1, 1, 1, 0, 0, 0)
    return header + struct.pack("<IHH", start, -(-len(data) // 32768), 1) + entry + blocks


def read_streams(data):
    """The streams of a PDB, to change and give to write_streams()."""
    block, _, _, size, _, map_block = struct.unpack_from("<6I", data, 32)

    def gather(numbers, length):
        return b"".join(data[n * block:(n + 1) * block] for n in numbers)[:length]

    directory = gather(struct.unpack_from(f"<{-(-size // block)}I", data, map_block * block), size)
    count, *words = struct.unpack(f"<{size // 4}I", directory)
    streams, numbers = [], iter(words[count:])
    for length in (0 if length == 0xFFFFFFFF else length for length in words[:count]):
        streams.append(bytearray(gather([next(numbers) for _ in range(-(-length // block))], length)))
    return streams


def write_streams(streams, block=512):
    """Lays each stream's blocks out backwards, so that a reader must follow the directory."""
    blocks = [b""] * 3

    def place(data):
        pieces = [data[start:start + block] for start in range(0, len(data), block)]
        blocks.extend(reversed(pieces))
        return struct.pack(f"<{len(pieces)}I", *(len(blocks) - 1 - n for n in range(len(pieces))))

    directory = struct.pack(f"<{len(streams) + 1}I", len(streams), *map(len, streams))
    directory += b"".join(map(place, streams))
    map_block = place(place(directory))
    blocks[0] = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0" + struct.pack(
        "<5I", block, 1, len(blocks), len(directory), 0) + map_block
    return b"".join(bytes(piece).ljust(block, b"\0") for piece in blocks)


def write_msfz(streams, chunk_size=700):
    """The compressed container.  Chunks take turns at the three codecs, fragments straddle them, and each
    stream's first bytes lie outside them."""
    def pack(codec, data):
        if codec == 1:
            return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout
        packer = zlib.compressobj(wbits=-15)
        return packer.compress(data) + packer.flush() if codec else data

    file, run, directory, table = bytearray(80), b"", b"", b""
    for stream in streams:
        if stream:
            directory += struct.pack("<IQ", len(stream[:5]), len(file))
            file += stream[:5]
        if len(stream) > 5:
            chunk, offset = divmod(len(run), chunk_size)
            directory += struct.pack("<III", len(stream) - 5, offset, 1 << 31 | chunk)
            run += stream[5:]
        directory += struct.pack("<i", 0 if stream else -1)
    for n, start in enumerate(range(0, len(run), chunk_size)):
        data = run[start:start + chunk_size]
        packed = pack((n + 1) % 3, data)
        table += struct.pack("<QIII", len(file), (n + 1) % 3, len(packed), len(data))
        file += packed
    packed = pack(1, directory)
    struct.pack_into("<32s3Q6I", file, 0, b"Microsoft MSFZ Container\r\n\x1aALD", 0, len(file),
                     len(file) + len(packed), len(streams), 1, len(packed), len(directory),
                     len(table) // 20, len(table))
    return bytes(file + packed + table)
