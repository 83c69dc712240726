"""`goldbar record` loses neither its recording nor anyone's files."""
import os
import shlex
import shutil
import signal
import socket
import subprocess

from tests.lib.case import GOLDBAR
from tests.lib.recording import RecordCase, build, plugin, wait_until


class KeepingCase(RecordCase):
    def files(self, folder="."):
        found = (path.relative_to(self.tmp / folder) for path in (self.tmp / folder).rglob("*") if path.is_file())
        return sorted(str(path) for path in found if path.parts[0] != "cache")

    def assertHolds(self, trace, size):
        self.trace = trace
        self.assertEqual(self.count(f"[size]:={size}"), 10)


class Folders(KeepingCase):
    def record_then(self, script, *options, **more):
        """Leaks ten blocks of 4,321 bytes, runs the script, and leaks ten of 4,322."""
        return self.goldbar("record", "-q", *options, "--", "sh", "-c", f'"$0" child 4321; {script}; "$0" child 4322',
                            build("heap.c"), **more)

    def test_the_trace_is_where_it_was_asked_for(self):
        for script in ("rm work/*", "rm -r work", "mv work old", "for f in work/*; do mv $f $f.other; done",
                       """perl -e 'rename "work", "old"; mkdir "work"'"""):
            for options, kind in ([], b"SQLite"), (["--raw"], b"GOLDBA"):
                with self.subTest(script=script, options=options):
                    (self.tmp / "work").mkdir(exist_ok=True)
                    self.assertEqual(self.record_then(script, "-o", "work/t", *options).stderr, "")
                    self.assertEqual(self.files(), ["work/t"])
                    self.assertEqual((self.tmp / "work/t").read_bytes()[:6], kind)
                    self.assertHolds("work/t", 4321)
                    self.assertHolds("work/t", 4322)
                    subprocess.run(["rm", "-rf", "work", "old"], cwd=self.tmp, check=True)

    def test_the_working_directory_is_renamed(self):
        (self.tmp / "work").mkdir()
        self.record_then("mv ../work ../new", cwd=self.tmp / "work")
        self.assertEqual(self.files(), ["new/sh.goldbar"])
        self.assertHolds("new/sh.goldbar", 4321)

    def test_the_working_directory_is_removed(self):
        (self.tmp / "work").mkdir()
        self.record_then("rm -r ../work", cwd=self.tmp / "work")
        self.assertEqual(self.files(), ["work/sh.goldbar"])
        self.assertHolds("work/sh.goldbar", 4321)

    def test_a_file_takes_the_place_of_the_folder(self):
        for folder in "work", "spare":
            (self.tmp / folder).mkdir()
        done = self.record_then("rm -r work; echo mine >work", "-o", "work/t.goldbar",
                                env={**self.env, "TMPDIR": str(self.tmp / "spare")})
        [trace] = (self.tmp / "spare").glob("*/*")
        self.assertIn(f"the trace is {trace}", done.stderr)
        self.assertHolds(trace, 4321)
        self.assertEqual((trace.parent.stat().st_mode & 0o77, (self.tmp / "work").read_text()), (0, "mine\n"))


class Names(KeepingCase):
    def record_together(self, *options):
        """Three recordings overlap, and leak blocks of 501, 502 and 503 bytes.  Returns what each said."""
        processes = [subprocess.Popen([GOLDBAR, "record", *options, "--", "sh", "-c",
                                       f'"$0" child {size}; echo ready; read x', build("heap.c")],
                                      cwd=self.tmp, env=self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                      stderr=subprocess.PIPE) for size in (501, 502, 503)]
        for process in processes:
            self.meet(self.enterContext(process))
        return [process.communicate(b"\n")[1].decode() for process in processes]

    def test_recordings_at_once_never_share_a_name(self):
        for options, stem, suffix in (([], "sh", "goldbar"), (["--raw"], "sh", "capture"),
                                      (["-o", "t.goldbar"], "t", "goldbar"), (["--raw", "-o", "t.raw"], "t", "raw")):
            with self.subTest(options=options):
                said = self.record_together(*options)
                self.assertEqual(self.files(), [f"{stem}.2.{suffix}", f"{stem}.3.{suffix}", f"{stem}.{suffix}"])
                for size, text in enumerate(said, 501):
                    self.assertHolds(text.split()[-1], size)
                    (self.tmp / self.trace).unlink()

    def test_an_abandoned_capture_is_left_alone(self):
        for name in "true.goldbar.capture", "t.goldbar.capture":
            self.write(name, "all that is left")
        self.goldbar("record", "true")
        self.goldbar("record", "-o", "t.goldbar", "true")
        self.assertEqual(self.files(), ["t.goldbar", "t.goldbar.capture", "true.2.goldbar", "true.goldbar.capture"])

    def test_a_file_that_the_program_makes_is_not_replaced(self):
        self.goldbar("record", "sh", "-c", "echo mine >sh.goldbar")
        done = self.goldbar("record", "-o", "built", "sh", "-c", "cp /bin/true built")
        self.assertIn("the trace is built.2", done.stderr)
        self.assertEqual(self.files(), ["built", "built.2", "sh.2.goldbar", "sh.goldbar"])
        self.assertEqual((self.tmp / "sh.goldbar").read_text(), "mine\n")
        subprocess.run([self.tmp / "built"], check=True)

    def test_inputs_are_refused_before_the_program_runs(self):
        script, data = self.write("bin/job", "#!/bin/sh\ntouch ran\n"), self.write("data", "precious")
        script.chmod(0o755)
        library = shutil.copy(plugin("first", 16), self.tmp / "libfirst.so")
        (self.tmp / "soft").symlink_to(script)
        os.link(script, self.tmp / "hard")
        before = {name: (self.tmp / name).read_bytes() for name in self.files()}
        env = {**self.env, "PATH": f"{script.parent}:{self.env['PATH']}"}
        for output, *command in ((script, "job"), ("soft", "job"), ("hard", "job"), (script, "./soft"),
                                 (library, "job"), (data, "job", "--input=data"), (data, "job")):
            for options in [], ["--raw"]:
                with open(data if len(command) == 1 else os.devnull) as typed:
                    done = self.goldbar("record", *options, "-o", output, *command, env=env, stdin=typed, status=1)
                self.assertIn("would overwrite", done.stderr)
        self.assertEqual({name: (self.tmp / name).read_bytes() for name in self.files()}, before)

    def test_no_command_overwrites_a_binary_that_names_its_frames(self):
        program = shutil.copy(build("heap.c"), self.tmp)
        self.record(program, "child", 5, options=["--raw"])
        for command in ["import", self.trace], ["table", self.trace, "heap"]:
            self.assertIn("would overwrite", self.goldbar(*command, "-o", program, status=1).stderr)
        self.assertEqual((self.tmp / "heap").read_bytes(), build("heap.c").read_bytes())


class Endings(KeepingCase):
    def test_the_summary_names_the_signal(self):
        done = self.goldbar("record", "sh", "-c", "kill -SEGV $$", status=139)
        self.assertIn("killed by signal 11, SIGSEGV", done.stderr)
        self.assertNotIn("killed", self.goldbar("record", "sh", "-c", "exit 139", status=139).stderr)

    def test_an_interrupted_conversion_says_how_to_finish(self):
        self.trace = "my trace.goldbar"
        # A symbol server that never answers keeps the end of the job open.
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        server.settimeout(120)
        self.env["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{server.getsockname()[1]}"
        (self.tmp / "cache").mkdir(exist_ok=True)
        for signals in [signal.SIGINT], [signal.SIGTERM], [signal.SIGHUP, signal.SIGINT]:
            with self.subTest(signals=signals):
                self.env["DEBUGINFOD_CACHE_PATH"] = str(self.tmp / "cache" / signals[0].name)
                process = self.start(build("heap.c", "-g0"), "churn", "300000")
                self.assertEqual(process.stdout.readline(), b"done\n")
                self.enterContext(server.accept()[0])
                wait_until(lambda: "gb-interrupt" in subprocess.getoutput(f"cat /proc/{process.pid}/task/*/comm"))
                for number in signals:
                    process.send_signal(number)
                said = process.communicate()[1].decode()
                self.assertIn(-process.returncode, signals)
                self.assertEqual([name for name in self.files() if ".rows" not in name], ["my trace.goldbar.capture"])
                urls = self.env.pop("DEBUGINFOD_URLS")
                self.goldbar(*shlex.split(said.partition("Finish it with: goldbar ")[2]))
                self.assertEqual(self.sums("heap", "function", "count")["churn"], 300000)
                self.env["DEBUGINFOD_URLS"] = urls
                for name in self.files():
                    (self.tmp / name).unlink()

    def test_a_capture_is_read_while_it_is_written(self):
        process = self.start(build("endless.c"))
        self.meet(process)
        self.trace += ".capture"
        counts = [0]
        for _ in range(3):
            done = self.goldbar("table", self.trace, "heap", "--filter", "[size]:=777", "--columns", "count,leaked",
                                "--group", "process", "--format", "csv")
            self.assertRegex(done.stderr, r"\A[^\n]*still running[^\n]*\n\Z")
            count, leaked = map(int, done.stdout.split()[-1].split(",")[-2:])
            self.assertLessEqual(leaked, 2 * 777)
            self.assertGreater(count, counts[-1])
            counts.append(count)
        self.assertIn("still running", self.goldbar("check", self.trace, "heap", "--max", "peak=1GB", status=1).stderr)
