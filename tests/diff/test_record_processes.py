"""`goldbar record`: every process is followed to its end, or named with the reason why not."""
import os
import platform
import re
import shutil
import subprocess
import unittest

from tests.lib.case import GOLDBAR
from tests.lib.recording import RecordCase, build, plugin, wait_until

needs_root = unittest.skipUnless(os.geteuid() == 0, "needs root")


class Processes(RecordCase):
    def test_killed_workers_end_when_they_end(self):
        self.assertEqual(self.record(build("family.c"), "killed").stderr, "")
        self.assertEqual(self.sums("heap", "process_name", "peak"), {"family": 1000000})

    def test_counters_cover_every_process(self):
        process = self.start(build("family.c"), "crowd", "1100")
        self.meet(process)
        wait_until(lambda: len(self.table(f"{self.trace}.capture", "counters", "--group", "pid")) == 1101)
        self.assertEqual(process.communicate(b"x")[1], b"")
        self.assertEqual(len(self.sums("counters", "pid", "count")), 1101)

    def test_counters_outlast_the_first_thread(self):
        process = self.start(build("family.c"), "behead")
        self.meet(process)
        self.assertIn("first thread has ended", self.goldbar(
            "record", "-p", self.table(f"{self.trace}.capture", "heap", "--group", "pid")[0]["pid"], status=1).stderr)
        wait_until(lambda: any(row["size"] > 20000000 for row in self.table(f"{self.trace}.capture", "counters",
                                                                            "--columns", "time,size")))
        self.assertEqual(process.communicate(b"x")[1], b"")

    def test_children_that_are_left_are_always_told_of(self):
        for arguments in [(), ("spawn",)] * 4:
            process = self.start(build("family.c"), "abandon", *arguments)
            process.wait()
            self.assertIn(b"left children running", process.communicate()[1])

    def test_a_leftover_child_joins_no_later_recording(self):
        first = self.start("sh", "-c", 'exec 3<&0; (read -r _ <&3; "$0" keep 802; echo ready) &', build("family.c"))
        first.wait()
        second = self.start("sh", "-c", "echo ready; read -r _")
        self.meet(second)
        self.assertEqual(first.communicate(b"\n")[0], b"ready\n")
        second.communicate(b"\n")
        self.assertEqual(set(self.sums("heap", "process_name", "count")), {"sh"})

    def test_arguments_of_children_only_on_request(self):
        self.env["WORD"] = "invented-secret"
        for options, expected in ((), 0), (("--arguments",), 1):
            self.record("sh", "-c", '/bin/true "$WORD"; :', "typed", options=("--raw", *options))
            commands = self.goldbar("sql", self.trace, "SELECT command FROM processes").stdout
            self.assertEqual((commands.count("invented-secret"), commands.count("typed")), (expected, 1))
            self.assertEqual(b"invented-secret" in (self.tmp / self.trace).read_bytes(), bool(expected))

    def test_a_recording_inside_a_recording(self):
        self.record(GOLDBAR, "record", "-qo", "inner.goldbar", build("family.c"), "keep", 803)
        self.trace = "inner.goldbar"
        self.assertEqual(self.count("[size]:=803"), 1)


class Names(RecordCase):
    def test_a_library_in_memory(self):
        self.assertEqual(self.record(build("family.c"), "from_memory", plugin("one", 1000), "one").stderr, "")
        self.assertEqual([stack[-1] for stack in self.stacks(1000)], ["one"])

    @unittest.skipUnless(platform.machine() == "x86_64", "names x86-64's loader")
    def test_run_by_the_loader(self):
        self.assertEqual(self.record("/lib64/ld-linux-x86-64.so.2", build("family.c"), "keep", 804).stderr, "")
        (row,) = self.rows("heap", "process_name,stack", "--filter", "[size]:=804")
        self.assertEqual((row["process_name"], row["stack"][-1]), ("family", "family!keep"))


class Containers(RecordCase):
    def setUp(self):
        super().setUp()
        self.unshare = ["unshare", "--map-root-user", "--mount", "--pid", "--fork", "--mount-proc"]
        if subprocess.run([*self.unshare, "true"], capture_output=True).returncode != 0:
            self.skipTest("namespaces cannot be made")

    def test_two_containers_with_the_same_pids(self):
        (self.tmp / "inside").mkdir()
        script = 'mount -t tmpfs none inside && cp "$0" inside/app && inside/app keep "$1"; true'
        both = '"$@" 20000001 & "$@" 20000002; wait'
        done = self.record("sh", "-c", both, "sh", *self.unshare, "sh", "-c", script,
                           build("family.c", "-Wl,--build-id=none"), options=["--resident"])
        self.assertEqual(done.stderr, "")
        rows = self.rows("heap", "pid,stack", "--filter", "[size]:>20000000")
        self.assertEqual(([row["stack"][-1] for row in rows], len({row["pid"] for row in rows})), (["app!keep"] * 2, 2))
        resident = self.sums("resident", "pid", "size", "--filter", '[stack]:~="app!keep"')
        self.assertEqual([round(size / 1e6) for size in resident.values()], [20, 20])

    def test_killed_workers_in_a_container(self):
        self.assertEqual(self.record(*self.unshare, build("family.c"), "killed").stderr, "")
        self.assertEqual(self.sums("heap", "process_name", "peak")["family"], 1000000)

    def test_the_recorders_files_are_read_only_or_hidden(self):
        program = build("family.c")
        spawn = "import os, sys; os.waitpid(os.posix_spawn(sys.argv[1], sys.argv[1:], {}), 0)"
        inside = f"{program} keep 20000001; /usr/bin/python3 -Sc '{spawn}' {program} keep 20000002; ls /proc/self/fd"
        for hide in (f"mount -o bind,ro {self.tmp} {self.tmp}", f"mount -t tmpfs none {self.tmp}",
                     f"mount -t tmpfs none {self.tmp} && mount -t tmpfs none {GOLDBAR.parent}"):
            done = self.record(*self.unshare, "sh", "-c", f'{hide} && cd / && exec sh -c "$0"', inside)
            self.assertEqual((done.stdout.split(), done.stderr), (["0", "1", "2", "3"], ""))
            rows = self.rows("heap", "size,stack", "--filter", "[size]:>20000000", "--sort", "size")
            self.assertEqual([(row["size"], row["stack"][-1]) for row in rows],
                             [(20000001, "family!keep"), (20000002, "family!keep")])

    def test_a_static_program_is_not_blamed_on_its_container(self):
        program = build(self.write("still.c", "int main (void) { return 0; }"), "-static")
        done = self.record(*self.unshare, "sh", "-c", f"mount -o bind,ro {self.tmp} {self.tmp} && cd / && {program}")
        self.assertRegex(done.stderr, r"\A.*was run but not recorded: it is statically linked.*\n\Z")

    def test_chroot(self):
        libraries = re.findall(r"/\S+", subprocess.check_output(["ldd", "/bin/echo"], text=True))
        for path in "/bin/echo", *libraries:
            shutil.copy(path, self.write(f"root{path}", "")).chmod(0o755)
        done = self.record(*self.unshare, "chroot", "root", "/bin/echo", "hello")
        self.assertEqual(done.stdout, "hello\n")
        self.assertRegex(done.stderr, r"\A.*/bin/echo was run but not recorded: it ran in a chroot.*\n\Z")


class Unfollowed(RecordCase):
    def check(self, command, cause, output):
        done = self.record(*command)
        self.assertEqual(done.stdout, output)
        self.assertRegex(done.stderr, rf"\A.* was run but not recorded: {cause}.*\n\Z")
        self.assertIn(cause, self.goldbar("check", self.trace, "heap", "--max", "peak=1GB", status=1).stderr)

    def hello(self, *command):
        source = self.write("hello.c", '#include <stdio.h>\nint main (void) { return puts ("hello") < 0; }')
        subprocess.run([*command, source, "-o", "hello"], cwd=self.tmp, check=True)

    @unittest.skipUnless(shutil.which("musl-gcc"), "needs musl-gcc")
    def test_musl(self):
        self.hello("musl-gcc")
        for command in ["./hello"], ["sh", "-c", "./hello; :"]:
            self.check(command, "it uses musl", "hello\n")

    def test_a_script_of_a_static_interpreter(self):
        self.hello("gcc", "-static")
        self.write("script", f"#! {self.tmp}/hello -x\n").chmod(0o755)
        for command in ["./script"], ["env", "-i", "./script"]:
            self.check(command, "it is statically linked", "hello\n")

    @needs_root
    def test_another_user(self):
        self.check([build("family.c"), "as_nobody", "/bin/echo", "hello"], "it ran as another user", "hello\n")
        self.assertEqual(self.count("[size]:=801"), 1)

    def test_ldd_lists_the_same_libraries_and_is_no_gap(self):
        script = "(ldd /bin/ls; LD_TRACE_LOADED_OBJECTS=1 /bin/ls) | sed 's/(0x.*//'"
        recorded = self.record("sh", "-c", script)
        self.assertIn("libc.so", recorded.stdout)
        self.assertEqual((recorded.stdout, recorded.stderr), (subprocess.getoutput(script) + "\n", ""))

    def test_a_failed_exec_is_no_gap(self):
        self.hello("gcc", "-static")
        (self.tmp / "hello").chmod(0o644)
        self.assertEqual(self.record("sh", "-c", "./hello 2>/dev/null; :").stderr, "")


class CopyOnWrite(RecordCase):
    @needs_root
    def test_a_full_disk_that_copies_on_write(self):
        with open(self.tmp / "image", "wb") as image:
            image.truncate(32 << 20)
        (self.tmp / "disk").mkdir()
        private = ["unshare", "--mount", "sh", "-ec"]
        mount = "mount -o loop image disk"
        if subprocess.run([*private, f"mkfs.btrfs -q --mixed image; {mount}"], cwd=self.tmp,
                          capture_output=True).returncode != 0:
            self.skipTest("Btrfs cannot be mounted")
        fill = 'sync -f disk; cat /dev/zero >disk/filler 2>/dev/null; sync -f disk; "$0" churn 3000000; rm disk/filler'
        script = f"""{mount}; "$0" record -qo disk/whole -- "$1" churn 50000; cp disk/whole .
                     "$0" record -o disk/cut -- sh -c '{fill}' "$1"; cp disk/cut ."""
        done = subprocess.run([*private, script, GOLDBAR, build("heap.c")], cwd=self.tmp, env=self.env,
                              capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stdout), (0, "done\n" * 2), done.stderr)
        self.trace = "whole"
        self.assertEqual((self.sums("heap", "ended_by", "count"), self.warnings()), ({"free": 50000}, []))
        self.trace = "cut"
        self.assertWarned("No space left")
