"""Names from PDBs that lld-link wrote, against llvm-pdbutil, and the search for them."""
import contextlib
import json
import os
import re
import shutil
import sqlite3
import struct
import subprocess
import tempfile
import unittest
import uuid
import zipfile

from tests.lib import pdb, server
from tests.lib.case import FIXTURES, SHARED, Case, needs_shared
from tests.lib.etl import Trace

BASE = 0x400000
SOURCE = """\
static int Hidden(int x)
{
    x += 1;
    return x * 3;
}
int LoadLevel(int x)
{
    return Hidden(x) + 1;
}
static int AlsoHidden(int x) { return x - 1; }
int Main(int x) { return LoadLevel(x) + AlsoHidden(x); }
int NtClose(int x) { return x; }
int ZwClose(int x) __attribute__((alias("NtClose")));
"""


@pdb.needs_pdb_tools
class PdbCase(Case):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="goldbar-test-")
        cls.addClassCleanup(folder.cleanup)
        cls.game = pdb.build(folder.name, "game.exe", SOURCE)
        cls.bytes = cls.game.pdb.read_bytes()

    def trace(self, rvas=None, identity=None, name="traces/t.etl", module="game.exe"):
        """One commit for each return address, in order; by default one in Main."""
        trace = Trace()
        trace.process(0, 10, "game.exe")
        trace.thread(0, 10, 11)
        trace.image(0, 10, BASE, 0x100000, f"C:\\game\\{module}", pdb=identity or self.game.identity)
        for n, rva in enumerate(rvas or [self.game.return_address("Main")], 1):
            trace.virtual_alloc(n, 10, 11, 0x10000000 + n * 4096, 4096, stack=[BASE + rva])
        return self.write(name, b"".join(trace.buffers()))

    def load(self, trace, *options):
        """The function of each commit, or None, and what was said on standard error."""
        done = self.goldbar("table", trace, "commit", "--columns", "address,stack", "--sort", "address",
                            "--format", "json", *options)
        names = [row["stack"][-1].removeprefix("game.exe!") for row in json.loads(done.stdout)]
        return [None if name.startswith("+0x") else name for name in names], done.stderr

    def names(self, rvas, data, identity=None):
        self.write("traces/" + (identity or self.game.identity)[0], data)
        return self.load(self.trace(rvas, identity))[0]

    def forget(self):
        shutil.rmtree(self.tmp / "cache", ignore_errors=True)


class Names(PdbCase):
    def test_every_byte_agrees_with_pdbutil(self):
        owners = {start + n: name
                  for name, (start, size) in self.game.procedures.items() for n in range(size)}
        self.assertEqual(set(owners.values()), {"Hidden", "LoadLevel", "AlsoHidden", "Main", "NtClose"})
        owners[min(owners) - 1] = owners[max(owners) + 1] = None
        self.assertEqual(self.names([rva + 1 for rva in owners], self.bytes), list(owners.values()))

    def test_system_call_has_two_names(self):
        self.write("traces/game.pdb", self.bytes)
        trace = self.trace([self.game.return_address("ZwClose")], module="ntdll.dll")
        for name in ("ZwClose", "NtClose"):
            rows = self.table(trace, "commit", "--group", "stack", "--columns", "size", "--callers", name)
            self.assertEqual(rows, [{"stack": ["ntdll.dll!NtClose"], "size": 4096}])

    def test_scattered_blocks(self):
        for block in (512, 8192):
            self.forget()
            data = pdb.write_streams(pdb.read_streams(self.bytes), block)
            self.assertEqual(self.names(None, data), ["Main"])

    def test_publics_do_not_name_static_functions(self):
        bare = pdb.build(self.tmp / "bare", "game.exe", SOURCE, private=False)
        self.assertEqual(bare.procedures, {})
        self.assertEqual(bare.publics, self.game.publics)
        rvas = [self.game.return_address(name) for name in ("LoadLevel", "Hidden", "Main", "ZwClose")]
        self.assertEqual(self.names(rvas, bare.pdb.read_bytes(), bare.identity),
                         ["LoadLevel", None, "Main", "NtClose"])

    @unittest.skipUnless(shutil.which("llvm-undname"), "llvm-undname is absent")
    def test_decorated_names_agree_with_undname(self):
        def squeezed(text):
            text = text.replace("`void __cdecl outer(struct game::Mesh &, struct game::Mesh &)'", "`outer'")
            text = re.sub(r"&int |&void __cdecl (game::tick)\(.*?\)", lambda m: "&" + (m[1] or ""), text)
            return re.sub(r"\b(struct|union|enum) | ", "", text)

        source = (FIXTURES / "symbols" / "names.cpp").read_text()
        for target in ("x86_64", "i686"):
            program = pdb.build(self.tmp / target, "game.exe", source, "c++", target, private=False)
            names = self.names([rva + 1 for rva in program.publics.values()], program.pdb.read_bytes(),
                               program.identity)
            ours = dict(zip(program.publics, names))
            decorated = [name for name in ours if name.startswith("?")]
            self.assertGreater(len(decorated), 25)
            self.assertEqual({ours[name] for name in ours if name not in decorated},
                             {"plain", "plain_stdcall", "plain_fastcall", "plain_vectorcall"})
            output = subprocess.run(["llvm-undname", *decorated], capture_output=True, text=True).stdout
            for name, theirs in zip(decorated, output.splitlines()[1::3], strict=True):
                after_convention = r"(?:cdecl|thiscall|stdcall)" + re.escape(squeezed(ours[name])) + r"\("
                self.assertRegex(squeezed(theirs), after_convention, name)

    def with_debug_streams(self, entries):
        """The PDB with new streams for entries of its debug table; an int names another entry."""
        streams = pdb.read_streams(self.bytes)
        table = len(streams[3]) - struct.unpack_from("<I", streams[3], 48)[0]
        for entry, content in entries.items():
            if isinstance(content, int):
                content = streams[struct.unpack_from("<H", streams[3], table + content * 2)[0]]
            struct.pack_into("<H", streams[3], table + entry * 2, len(streams))
            streams.append(content)
        return pdb.write_streams(streams)

    def test_rearranged_image(self):
        main, hidden = self.game.procedures["Main"][0], self.game.procedures["Hidden"][0]
        omap = struct.pack("<8I", 0x5000, main, 0x5010, 0, 0x5020, hidden, 0x5030, 0)
        moved = struct.pack("<8sII24x", b".text", 0x1000, 0x5000)
        data = self.with_debug_streams({10: 5, 5: moved, 3: omap})
        self.assertEqual(self.names([0x5004, 0x5014, 0x5024, main + 4], data), ["Main", None, "Hidden", None])

    def test_rearranged_image_without_original_headers(self):
        main = self.game.procedures["Main"][0]
        data = self.with_debug_streams({3: struct.pack("<4I", 0x5000, main, 0x5010, 0)})
        self.assertEqual(self.names([0x5004, 0x5014, main + 4], data), ["Main", None, None])

    def test_compressed(self):
        rvas = [self.game.return_address(name) for name in self.game.procedures]
        for chunk_size in (700, 1 << 20):
            self.forget()
            data = pdb.write_msfz(pdb.read_streams(self.bytes), chunk_size)
            self.assertEqual(self.names(rvas, data), list(self.game.procedures))

    def test_compressed_and_unreadable(self):
        data = pdb.write_msfz(pdb.read_streams(self.bytes), 1 << 20)
        huge = data[:-4] + struct.pack("<I", 1 << 31)
        for broken, reason in ((data[:32] + b"\1" + data[33:], "(MSFZ) PDB of a newer kind"),
                               (data[:-9], "cut short"), (huge, "more than Goldbar allows"),
                               (data.replace(b"\x28\xb5\x2f\xfd", b"????", 1), "damaged")):
            self.write("traces/game.pdb", broken)
            names, said = self.load(self.trace())
            self.assertEqual(names, [None])
            self.assertIn(reason, said)

    def test_output_spares_the_pdb(self):
        found = self.write("traces/game.pdb", self.bytes)
        trace = self.trace()
        for _ in ("names from the PDB", "names from the cache"):
            self.assertNotEqual(self.goldbar("table", trace, "commit", "-o", found, status=None).returncode, 0)
            self.assertEqual(found.read_bytes(), self.bytes)
            self.assertEqual(self.load(trace)[0], ["Main"])

    def test_no_section_headers(self):
        self.write("traces/game.pdb", self.with_debug_streams({5: b""}))
        names, said = self.load(self.trace())
        self.assertEqual(names, [None])
        self.assertIn("no section headers", said)

    def test_age_is_that_of_the_image(self):
        streams = pdb.read_streams(self.bytes)
        struct.pack_into("<I", streams[1], 8, 0x1C)
        struct.pack_into("<I", streams[3], 8, 0x1A)
        identity = ("game.pdb", self.game.guid, 0x1A)
        self.assertEqual(self.names(None, pdb.write_streams(streams), identity), ["Main"])


@unittest.skipUnless(shutil.which("llvm-symbolizer"), "llvm-symbolizer is absent")
class InlineSites(PdbCase):
    def chains(self, program, rvas):
        """For each RVA, its (function, file, line)s from the innermost out."""
        trace = self.trace([rva + 1 for rva in rvas], program.identity)
        self.goldbar("import", trace, "--symbols", program.pdb.parent, "-o", "t.goldbar")
        chains = {rva: [] for rva in rvas}
        with contextlib.closing(sqlite3.connect(self.tmp / "t.goldbar")) as store:
            for offset, *frame in store.execute(
                    "SELECT offset, name.text, file.text, line FROM locations"
                    " JOIN symbols ON symbols.id BETWEEN first_symbol AND first_symbol + n_symbols - 1"
                    " JOIN strings name ON name.id = function LEFT JOIN strings file ON file.id = file"
                    " ORDER BY symbols.id DESC"):
                chains[offset - 1].append(tuple(frame))
        return chains

    def symbolize(self, image, rvas):
        output = subprocess.check_output(["llvm-symbolizer", "--relative-address", "--output-style=JSON",
                                          "-e", image, *map(hex, rvas)])
        return [answer["Symbol"] for answer in json.loads(output)]

    def test_every_byte_agrees_with_llvm_symbolizer(self):
        """Lines are checked against the DWARF of the same code: LLVM 14 misplaces those of inline sites."""
        source = (FIXTURES / "symbols" / "sites.cpp").read_text()
        for target, level in (("x86_64", "-O0"), ("x86_64", "-O2"), ("i686", "-O1")):
            program = pdb.build(self.tmp / (target + level), "game.exe", source, "c++", target,
                                flags=[level, "-gdwarf"])
            twin = program.image.with_name("twin.exe")
            pdb.link(program.image.with_suffix(".obj"), twin, "/debug:dwarf")
            rvas = [start + n for start, size in program.procedures.values() for n in range(size)]
            ours, n_lines = self.chains(program, rvas), 0
            for rva, from_pdb, from_dwarf in zip(rvas, self.symbolize(program.image, rvas),
                                                 self.symbolize(twin, rvas), strict=True):
                where = (target, level, hex(rva))
                self.assertEqual([frame[0] for frame in ours[rva][:-1]],
                                 [frame["FunctionName"] for frame in from_pdb[:-1]], where)
                if from_dwarf[0]["Line"] != 0:
                    n_lines += 1
                    self.assertEqual([(os.path.basename(file), line) for _, file, line in ours[rva]],
                                     [(os.path.basename(f["FileName"]), f["Line"]) for f in from_dwarf], where)
            self.assertGreater(n_lines, len(rvas) * 0.8)
            self.assertIn(["plain", "game::level::twice", "game::level::Pool<double>::grow",
                           "game::level::Cell::fill", "load"],
                          [[frame[0] for frame in chain] for chain in ours.values()])

    def test_folded_functions_keep_their_own_inlines_and_lines(self):
        source = "void *volatile sink;\n" + "".join(
            f"static void in_{name}(void) {{ sink = 0; }}\nvoid {name}(void) {{ sink = 0; in_{name}(); }}\n"
            for name in "bac")
        program = pdb.build(self.tmp / "folded", "game.exe", source, flags=["-O2"], link_flags=["/opt:icf"])
        ((start, size),) = set(program.procedures.values())
        chain = self.chains(program, [start + size - 2])[start + size - 2]
        self.assertEqual([(name, line) for name, _, line in chain], [("in_a", 4), ("a", 5)])


class Search(PdbCase):
    def test_layouts(self):
        key, packed = self.game.key, pdb.cabinet("game.pdb", self.bytes)
        self.write("elsewhere/real.pdb", self.bytes)
        for n, (path, data) in enumerate({
            "game.pdb": self.bytes,
            "GAME.PDB": self.bytes,
            "game.pd_": packed,
            f"game.pdb/{key}/game.pdb": self.bytes,
            f"Game.PDB/{key.lower()}/GAME.pdb": self.bytes,
            f"game.pdb/{key}/game.pd_": packed,
            f"ga/game.pdb/{key}/game.pdb": self.bytes,
            f"game.pdb/{key}/file.ptr": b"PATH:..\\..\\..\\elsewhere\\real.pdb\r\n",
        }.items()):
            with self.subTest(path):
                self.forget()
                self.write(f"störe {n}/{path}", data)
                self.assertEqual(self.load(self.trace(), "--symbols", f"absent;störe {n}"), (["Main"], ""))

    def test_beside_the_trace(self):
        for n, path in enumerate(("game.pdb", "Symbols/game.pdb", "t.etl.NGENPDB" / self.game.store_path())):
            self.forget()
            self.write(f"{n}/{path}", self.bytes)
            self.assertEqual(self.load(self.trace(name=f"{n}/t.etl"))[0], ["Main"])

    def test_inside_the_archive(self):
        other = pdb.build(self.tmp / "other", "game.exe", pdb.functions("Other"))
        with zipfile.ZipFile(self.tmp / "t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(self.trace(), "t.etl")
            archive.write(other.pdb, "old/game.pdb")
            archive.writestr(f"symbols\\game.pdb\\{self.game.key.lower()}\\Game.pdb", self.bytes)
        self.assertEqual(self.load("t.zip"), (["Main"], ""))

    @needs_shared
    def test_identity_of_microsofts_pdbs(self):
        done = self.goldbar("table", SHARED / "corpus" / "etl" / "net.4.5.x86.etl.zip", "images")
        self.assertRegex(done.stderr,
                         r"51e2934144ba15628ba5a31be2dae7dc1.mscorlib.ni.pdb.*is an NGEN PDB")

    def test_environment_and_saved_paths(self):
        self.write("store/game.pdb", self.bytes)
        self.assertEqual(self.load(self.trace()), ([None], ""))
        self.env["_NT_SYMBOL_PATH"] = f"SRV*{self.tmp}/store"
        self.assertEqual(self.load(self.trace())[0], ["Main"])
        self.forget()
        del self.env["_NT_SYMBOL_PATH"]
        self.write("config/goldbar/symbols.ini", f"[Symbols]\nversion=1\npaths={self.tmp}/store;\n")
        self.assertEqual(self.load(self.trace())[0], ["Main"])

    def test_missing_is_told_when_asked_for(self):
        said = self.load(self.trace(), "--symbols", "absent")[1]
        self.assertIn("No PDB was found for 1 module: game.exe", said)

    def test_other_build_is_refused_by_name(self):
        self.write("store/game.pdb", self.bytes)
        for identity, reason in ((("game.pdb", uuid.UUID(int=7), 1), "GUID is " + self.game.key[:32]),
                                 (("game.pdb", self.game.guid, 2), "age is 1, but the trace needs 2")):
            names, said = self.load(self.trace(identity=identity), "--symbols", "store")
            self.assertEqual(names, [None])
            self.assertIn("store/game.pdb", said)
            self.assertIn(reason, said)

    def test_search_goes_on_past_bad_files(self):
        self.write("traces/game.pdb", self.bytes[:len(self.bytes) // 2])
        self.write("empty/game.pdb", b"")
        self.write("cut/game.pd_", pdb.cabinet("game.pdb", self.bytes)[:200])
        (self.tmp / "pipe").mkdir()
        os.mkfifo(self.tmp / "pipe" / "game.pdb")
        names, said = self.load(self.trace(), "--symbols", "empty;cut;pipe")
        self.assertEqual(names, [None])
        self.assertIn("cut short", said)
        self.assertEqual(self.load(self.trace(), "--symbols", f"empty;cut;pipe;{self.game.pdb.parent}"),
                         (["Main"], ""))

    def test_names_are_kept_and_imported(self):
        store, trace = self.write("store/game.pdb", self.bytes), self.trace()
        self.goldbar("import", trace, "--symbols", "store", "-o", "named.goldbar")
        self.assertEqual(self.load(trace, "--symbols", "store")[0], ["Main"])
        store.unlink()
        self.assertEqual(self.load(trace)[0], ["Main"])
        self.forget()
        trace.unlink()
        self.assertEqual(self.load("named.goldbar")[0], ["Main"])


class Servers(PdbCase):
    def setUp(self):
        super().setUp()
        self.server = server.Server(self)
        self.path = f"/{self.game.store_path()}"
        self.kept = self.tmp / "kept" / self.game.store_path()

    def fetch(self, trace=None):
        return self.load(trace or self.trace(), "--symbols", f"srv*{self.tmp}/kept*{self.server.url}/")

    def test_download_is_cached(self):
        self.server.answers[self.path] = self.bytes
        self.assertEqual(self.fetch(), (["Main"], ""))
        self.assertEqual(self.kept.read_bytes(), self.bytes)
        self.forget()
        self.assertEqual(self.fetch(), (["Main"], ""))
        self.assertEqual(self.server.requests, [self.path])

    def test_damaged_cache_heals(self):
        self.server.answers[self.path] = self.bytes
        self.write(self.kept, self.bytes[:5000])
        self.assertEqual(self.fetch(), (["Main"], ""))
        self.assertEqual(self.kept.read_bytes(), self.bytes)

    def test_unwritable_cache(self):
        self.server.answers[self.path] = self.bytes
        self.write("kept", "a file, where a folder should be")
        self.assertEqual(self.fetch()[0], ["Main"])

    def test_cache_syntax(self):
        self.server.answers[self.path] = self.bytes
        url, default = self.server.url, "cache/goldbar/symbols"
        for path, folder in ((url, default), (f"srv*{url}", default), (f"srv**{url}", default),
                             (f"srv*C:\\symbols*{url}", default), (f"cache*a;srv*{url}", "a"),
                             (f"symsrv*symsrv.dll*b*{url}", "b")):
            with self.subTest(path):
                self.forget()
                self.assertEqual(self.load(self.trace(), "--symbols", path)[0], ["Main"])
                self.assertTrue((self.tmp / folder / self.game.store_path()).is_file())

    def test_cabinet_and_lower_case(self):
        for path, data in ((self.path[:-1] + "_", pdb.cabinet("game.pdb", self.bytes)),
                           (self.path.lower(), self.bytes)):
            self.forget()
            self.server.answers = {path: data}
            self.assertEqual(self.fetch(), (["Main"], ""))
            self.assertEqual(self.kept.read_bytes(), self.bytes)
            self.kept.unlink()

    def test_two_tiers(self):
        for path, data in ((self.path, self.bytes), (self.path.lower(), self.bytes),
                           (self.path[:-1] + "_", pdb.cabinet("game.pdb", self.bytes))):
            self.forget()
            self.server.answers = {"/ga" + path: data}
            self.assertEqual(self.fetch(), (["Main"], ""))
            self.kept.unlink()

    def test_redirect(self):
        self.server.answers = {self.path: server.redirect("/blob"), "/blob": self.bytes}
        self.assertEqual(self.fetch(), (["Main"], ""))

    def test_failures_leave_nothing(self):
        other = pdb.build(self.tmp / "other", "game.exe", pdb.functions("Other"))
        for answer, reason in ((server.status(404), "No PDB was found"), (server.status(503), "status 503"),
                               (server.body(self.bytes, 10000), "transfer was cut short"),
                               (server.redirect(self.path), "download failed"),
                               (b"<html>Please sign in to see this page</html>", "not a PDB"),
                               (other.pdb.read_bytes(), "GUID is")):
            with self.subTest(reason):
                self.server.answers[self.path] = answer
                names, said = self.fetch()
                self.assertEqual(names, [None])
                self.assertIn(reason, said)
                self.assertFalse((self.tmp / "kept").exists())

    def test_silent_server_is_asked_once(self):
        self.env["GOLDBAR_SYMBOL_TIMEOUT"] = "1"
        self.server.otherwise = server.silence
        self.assertIn("did not answer in time", self.fetch()[1])
        self.assertLessEqual(len(self.server.requests), 1)

    def test_password_is_not_shown(self):
        self.server.otherwise = server.status(401)
        said = self.load(self.trace(), "--symbols", self.server.url.replace("//", "//me:secret@"))[1]
        self.assertIn("status 401", said)
        self.assertNotIn("secret", said)

    def test_a_trace_names_no_server(self):
        self.server.otherwise = self.bytes
        identity = (f"{self.server.url}/game.pdb", self.game.guid, 1)
        self.assertEqual(self.load(self.trace(identity=identity))[0], [None])
        self.assertEqual(self.server.requests, [])

    def test_a_trace_cannot_steer_paths(self):
        self.server.otherwise = self.bytes
        for name in ("../../up.pdb", "..\\..\\up.pdb", f"{self.tmp}/up.pdb", "a/..", ".", "a?b#c%2f.pdb"):
            self.fetch(self.trace(identity=(name, self.game.guid, 1)))
        written = {path.relative_to(self.tmp) for path in self.tmp.rglob("*") if path.is_file()}
        self.assertEqual({str(path) for path in written if path.parts[0] not in ("cache", "traces")},
                         {f"kept/{name}/{self.game.key}/{name}" for name in ("up.pdb", "a?b#c%2f.pdb")})
        self.assertEqual(self.server.requests,
                         [f"/{name}/{self.game.key}/{name}" for name in ("up.pdb", "a?b#c%2f.pdb")])
