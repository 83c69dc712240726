"""`goldbar record -p`: a running program is recorded, and goes on as if it had not been."""
import os
import platform
import random
import re
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from tests.lib.case import BUILD, GOLDBAR
from tests.lib.recording import RecordCase, build, wait_until

needs_root = unittest.skipUnless(os.geteuid() == 0, "needs root")
ABOVE_EVERY_PID = 1 << 23
GETTID, SOCKETPAIR = "186", "53"


@unittest.skipUnless(platform.machine() == "x86_64", "attaching needs x86-64")
class Attaching(RecordCase):
    def spawn(self, *command):
        process = subprocess.Popen(command, cwd=self.tmp, env=self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE, bufsize=0)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def serve(self, *command):
        server = self.spawn(*command)
        self.meet(server)
        return server

    def ask(self, server):
        server.stdin.write(b"x")
        return server.stdout.readline().decode().strip()

    def attach(self, server, pid=None, *options):
        """Returns once the hooks are in place."""
        recorder = self.spawn(GOLDBAR, "record", "-qo", self.trace, "-p", str(pid or server.pid), *options)
        wait_until(lambda: self.ask(server) == "patched" or recorder.poll() is not None)
        self.assertIsNone(recorder.poll(), recorder.poll() is not None and recorder.stderr.read())
        return recorder

    def cycle(self, server, pid=None):
        recorder = self.attach(server, pid)
        for _ in range(5):
            self.ask(server)
        recorder.send_signal(signal.SIGTERM)
        warnings = recorder.communicate()[1].decode()
        self.assertEqual((recorder.returncode, self.ask(server)), (0, "ready"))
        self.assertRegex(warnings, r"\A.*was running already.*\n\Z")
        # The round that first saw the hooks may have been under way.
        self.assertIn(self.count('[stack]:~="server!grow" AND [ended_by]:=never'), range(500, 601))
        self.assertLessEqual(self.count('[stack]:~="server!churn" AND [ended_by]:<>free'), 3)

    def finish(self, server):
        self.assertEqual((server.communicate()[1], server.returncode), (b"", 0))

    def test_again_and_again_on_a_busy_server(self):
        server = self.serve(build("server.c"), "serve", "3")
        sizes = []
        for _ in range(4):
            self.cycle(server)
            maps = Path(f"/proc/{server.pid}/maps").read_text()
            self.assertNotIn("capture", maps)
            sizes.append((len(os.listdir(f"/proc/{server.pid}/fd")), maps.count("r-xp 00000000 00:00")))
        self.assertEqual(len(set(sizes)), 1)
        self.assertTrue(any(row["size"] >= 77 << 20 for row in self.rows("commit", "size")))
        self.assertNotRegex(str(self.rows("mappings", "path")), "zero|capture")
        budget = self.goldbar("check", self.trace, "heap", "--max", "peak=1GB", status=1)
        self.assertIn("running already", budget.stderr)
        self.finish(server)

    def test_jemalloc(self):
        server = self.serve(build("server.c", "-Wl,--no-as-needed", "-ljemalloc"), "serve", "2")
        self.cycle(server)
        self.finish(server)

    def test_a_program_that_is_never_idle(self):
        server = self.serve(build("server.c"), "busy")
        for _ in range(3):
            self.goldbar("record", "-qo", self.trace, "-p", server.pid, "--duration", "0.02")
            self.assertGreater(self.count('[stack]:~="server!churn"'), 0)
        self.assertIsNone(server.poll())

    def test_killing_goldbar_at_any_moment(self):
        # In the instant between a stop and its hiding, a kill leaves EINTR, as SIGSTOP would.
        server = self.serve(build("server.c"), "serve", "3", "lenient")
        chance = random.Random(1)
        for _ in range(25):
            recorder = self.spawn(GOLDBAR, "record", "-qo", "killed", "-p", str(server.pid), "--duration", "0.01")
            wait_until(lambda: recorder.poll() is not None or re.search(r"TracerPid:\s+[1-9]", "".join(
                path.read_text() for path in Path(f"/proc/{server.pid}/task").glob("*/status"))))
            time.sleep(chance.random() * 0.02)
            recorder.kill()
            recorder.wait()
            self.assertIn(self.ask(server), ("ready", "patched"), server.poll())
        self.goldbar("record", "-qo", self.trace, "-p", server.pid, "--duration", "0.01")
        self.cycle(server)
        self.finish(server)

    def test_the_program_ends_first(self):
        server = self.serve(build("server.c"), "serve", "0")
        recorder = self.attach(server)
        self.ask(server)
        self.finish(server)
        self.assertEqual(recorder.wait(), 0)
        self.assertIn(self.count("[size]:=1001 AND [ended_by]:=exit"), range(100, 201))

    def test_a_program_that_an_earlier_goldbar_started(self):
        first = self.start(build("server.c"), "serve", "1", options=["--duration", "0.1"])
        self.meet(first)
        first.wait()
        pid = self.rows("images", "pid")[0]["pid"]
        self.goldbar("record", "-qo", self.trace, "-p", pid, "--duration", "0.01")
        self.assertGreater(len(self.rows("images", "path")), 2)
        self.assertEqual(first.communicate()[1].count(b"line"), 0)

    @needs_root
    def test_another_user_in_a_container(self):
        (self.tmp / "root/proc").mkdir(parents=True)
        shutil.copy(build("server.c"), self.tmp / "root")
        for path in re.findall(r"/\S+", subprocess.check_output(["ldd", build("server.c")], text=True)):
            shutil.copy(path, self.write(f"root{path}", "")).chmod(0o755)
        box = self.serve("unshare", "-mpf", "--kill-child", "sh", "-c",
                         "mount -t proc none root/proc && exec chroot --userspec=65534:65534 root /server serve 2")
        pid = int(Path(f"/proc/{box.pid}/task/{box.pid}/children").read_text())
        self.cycle(box, pid)
        self.cycle(box, pid)
        self.finish(box)

    @needs_root
    def test_seccomp(self):
        server = self.serve(build("server.c"), "sandboxed", GETTID, "1")
        self.cycle(server)
        self.finish(server)
        server = self.serve(build("server.c"), "sandboxed", SOCKETPAIR, "1")
        self.check_refused(server.pid, "seccomp filter forbids")
        self.finish(server)

    def check_refused(self, pid, words):
        self.assertIn(words, self.goldbar("record", "-o", "refused", "-p", pid, status=1).stderr)
        self.assertEqual(list(self.tmp.glob("refused*")), [])

    def test_no_safe_moment(self):
        server = self.serve(build("server.c"), "never_safe")
        self.check_refused(server.pid, "no safe moment")
        self.assertEqual((server.communicate(b"x")[1], server.returncode), (b"", 0))

    def test_refusals(self):
        server = self.serve(build("server.c"), "serve", "0")
        recorder = self.attach(server)
        self.check_refused(server.pid, "another goldbar is recording it")
        recorder.terminate()
        self.assertEqual(recorder.wait(), 0)
        for arguments in ["-p", server.pid, "true"], ["-p", "-4"], ["--duration", "soon", "true"]:
            self.goldbar("record", *arguments, status=2)
        self.finish(server)
        self.check_refused(ABOVE_EVERY_PID, "no such process")
        self.check_refused(self.serve(build("family.c", "-static"), "crowd", "0").pid, "dynamically linked")

    @needs_root
    def test_without_permission(self):
        server = self.serve(build("server.c"), "serve", "0")
        self.tmp.chmod(0o777)
        (self.tmp / "preload").mkdir()
        shutil.copy(BUILD / "app/preload/libgoldbar-preload.so", self.tmp / "preload")
        done = subprocess.run([shutil.copy(GOLDBAR, self.tmp), "record", "-p", str(server.pid)], cwd=self.tmp,
                              env=self.env, user=65534, capture_output=True, text=True)
        self.assertRegex(done.stderr, "belongs to another user.*CAP_SYS_PTRACE")
