"""`goldbar record`: the program runs as it would have, and trouble costs no completed call."""
import os
import random
import resource
import shutil
import signal
import subprocess
import unittest

from tests.lib.case import BUILD, GOLDBAR
from tests.lib.recording import RecordCase, build, wait_until


class Unharmed(RecordCase):
    def awkward(self, *arguments):
        done = self.record(build("awkward.c"), *arguments)
        self.assertEqual(done.stderr, "")
        return done.stdout

    def test_it_inherits_what_it_would_have(self):
        def prepare():
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])

        command = [build("awkward.c"), "inheritance", "--resident", "--", "-o", "", "a b"]
        with open(os.devnull) as extra:
            for setting in {}, {"preexec_fn": prepare, "pass_fds": [extra.fileno()]}:
                plain = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, **setting)
                self.assertEqual(self.record(*command, **setting).stdout, plain.stdout)

    def test_streams_and_status(self):
        done = self.record("sh", "-c", "cat; echo oops >&2; exit 7", status=7, stdin=None, input="typed")
        self.assertEqual((done.stdout, done.stderr), ("typed", "oops\n"))

    def test_errno(self):
        self.awkward("keeps_errno")

    def test_longjmp(self):
        self.awkward("jumps")
        self.assertEqual([stack.count("leap") for stack in self.stacks(401)], [1, 2, 3, 4, 5, 6])
        self.assertEqual(self.stacks(402)[0][-3:], ["main", "jumps", "take"])

    def test_signal_handlers(self):
        self.awkward("handlers")
        self.assertEqual([("handlers" in stack, stack[-2:]) for stack in self.stacks(403)],
                         [(True, ["on_signal", "take"])] * 4)

    def test_handlers_that_interrupt_the_recorder(self):
        allocations, ticks = map(int, self.awkward("storm").split())
        self.assertEqual(self.count("[size]:=404 AND [ended_by]:=free"), allocations)
        self.assertEqual(self.sums("custom", "function", "count"), {"on_tick": ticks})

    def test_handlers_that_jump_out_of_the_recorder(self):
        self.assertNotRegex(self.record(build("awkward.c"), "escapes").stderr, "wrong|gaps")
        self.assertEqual([stack[-3:] for stack in self.stacks(405)], [["main", "escapes", "take"]] * 100)

    def test_swapcontext(self):
        self.awkward("contexts")
        self.assertEqual([stack[1:] for stack in self.stacks(406)], [["fiber", "take"]] * 10)
        self.assertEqual([stack[-3:] for stack in self.stacks(407)], [["main", "contexts", "take"]] * 10)

    def test_alloca(self):
        self.awkward("allocas")
        self.assertEqual([stack[stack.index("allocas") + 1] for stack in self.stacks(408)],
                         ["roomy_caller", "stretch"] * 16)
        self.assertEqual([stack[-4:] for stack in self.stacks(409)], [["main", "allocas", "realign", "take"]] * 2)

    def test_address_sanitizer(self):
        done = self.record("env", "ASAN_OPTIONS=detect_leaks=0", build("heap.c", "-fsanitize=address"), "child", 123)
        self.assertEqual((done.stderr, self.count("[size]:=123 AND [function]:=leak")), ("", 10))

    def test_closing_every_descriptor(self):
        self.awkward("descriptors", self.tmp / "empty")
        self.assertEqual([self.count(f"[size]:={size}") for size in (410, 12, 11)], [1, 100, 50000])

    def test_forking_beside_busy_threads(self):
        self.record(build("awkward.c"), "busy_forks")
        self.assertEqual(list(self.sums("heap", "pid", "count", "--filter", "[size]:=411").values()), [1] * 20)


class Endings(RecordCase):
    def test_a_crash_loses_nothing(self):
        for number in signal.SIGKILL, signal.SIGSEGV:
            self.record(build("heap.c"), "die", int(number), status=128 + number,
                        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)))
            self.assertEqual(self.sums("heap", "ended_by", "leaked"), {"exit": 3000000})

    def test_ctrl_c_loses_nothing(self):
        process = self.start(build("heap.c"), "churn", "30000", "1")
        self.meet(process)
        os.killpg(process.pid, signal.SIGINT)
        self.assertEqual(process.wait(), 130)
        self.assertEqual(self.sums("heap", "ended_by", "count"), {"free": 30000})

    def test_a_signal_arrives_once(self):
        for send in os.kill, os.killpg:
            process = self.start(build("awkward.c"), "interrupts")
            self.meet(process)
            send(process.pid, signal.SIGINT)
            self.meet(process)
            # Once goldbar has obeyed a later signal, it has dealt with this one.
            process.send_signal(signal.SIGUSR1)
            wait_until(lambda: not self.is_recording())
            process.communicate(b"x")
            self.assertEqual(process.returncode, 41)

    def test_killed_goldbar_leaves_a_capture(self):
        process = self.start(build("heap.c"), "churn", "100000", "1000000")
        self.meet(process)
        process.kill()
        process.wait()
        self.assertEqual(process.communicate(b"x")[0], b"done\n")
        self.trace += ".capture"
        self.assertEqual(self.info(self.trace)["format"], "capture")
        self.assertWarned("not finished")
        self.assertTrue(100000 <= self.sums("heap", "function", "count")["churn"] < 200000)

    def check_cut_off(self, done, reason):
        self.assertEqual(done.stdout, "done\n")
        self.assertRegex(done.stderr, f"ended early.*{reason}")
        counts = self.sums("heap", "ended_by", "count")
        self.assertTrue(1000 < counts.pop("free") < 2000000)
        self.assertIn(counts, ({}, {"never": 1}))

    def test_file_size_limit(self):
        limit = 5 << 20
        self.check_cut_off(self.record(build("heap.c"), "churn", 2000000, preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (limit, limit))), "File too large")

    def test_full_disk(self):
        (self.tmp / "disk").mkdir()
        private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
        mount = "mount -t tmpfs -o size=5m none disk"
        if subprocess.run([*private, mount], cwd=self.tmp, capture_output=True).returncode != 0:
            self.skipTest("a private tmpfs cannot be mounted")
        script = f'{mount} && "$0" record -o disk/{self.trace} -- "$1" churn 2000000 && cp disk/{self.trace} .'
        self.check_cut_off(subprocess.run([*private, script, GOLDBAR, build("heap.c")], cwd=self.tmp, env=self.env,
                                          capture_output=True, text=True, check=True), "No space left")

    def test_raw_capture_replaces_the_target_of_a_link(self):
        target = self.write("elsewhere/old.capture", "old")
        (self.tmp / self.trace).symlink_to(target)
        self.record(build("heap.c"), "churn", 10, options=["--raw"])
        self.assertTrue((self.tmp / self.trace).is_symlink())
        self.assertEqual(self.info(target)["format"], "capture")
        self.assertEqual(list(target.parent.iterdir()), [target])

    def test_damaged_captures(self):
        self.record(build("heap.c"), "churn", 60000, options=["--raw"])
        whole = (self.tmp / self.trace).read_bytes()
        self.assertEqual((self.count("[size]:>0"), self.warnings()), (60000, []))
        chance = random.Random(1)
        packed = whole.index(b"\x9e\xd1\xc7\xb4\x02\0\0\0")
        for place in (chance.randrange(packed, len(whole) - 4096) for _ in range(3)):
            for damaged in whole[:place], whole[:place] + chance.randbytes(100) + whole[place + 100:]:
                self.trace = self.write(f"{len(damaged)}-{place}", damaged)
                self.assertWarned("totals may be wrong")
                self.assertLessEqual(set(self.sums("heap", "function", "count")), {"churn", None})
        self.assertIn("inside its header", self.goldbar("info", self.write("a", whole[:30]), status=1).stderr)
        newer = self.write("b", whole[:16] + b"\3" + whole[17:])
        self.assertIn("version 3", self.goldbar("info", newer, status=1).stderr)


class Control(RecordCase):
    def play(self, states, *options):
        """Runs a round of the program in each state, True for recording."""
        process = self.start(build("heap.c"), "rounds", str(len(states)), options=options)
        for state in states:
            self.meet(process)
            # Two signals that are both pending may be handled in either order.
            if self.is_recording() != state:
                process.send_signal(signal.SIGUSR2 if state else signal.SIGUSR1)
            wait_until(lambda: self.is_recording() == state)
            process.stdin.write(b"x")
        self.meet(process)
        process.communicate(b"x")
        self.assertEqual(process.returncode, 0)
        return [self.sums("heap", "ended_by", "count", "--filter", f"[size]:={300 + round}")
                for round in range(len(states))]

    def test_start_stop_and_start_again(self):
        self.assertEqual(self.play([False, True, False, True], "--paused"),
                         [{}, {"free": 50, "exit": 50}, {}, {"exit": 100}])
        self.assertEqual(sorted(row["size"] >> 20 for row in self.rows("commit", "size", "--filter", "[size]:>1MB")),
                         [1, 2, 3, 4])

    def test_a_last_pause_is_the_end(self):
        self.assertEqual(self.play([True, False]), [{"never": 100}, {}])

    def test_never_started(self):
        self.assertEqual(self.play([False], "--paused"), [{}])
        self.assertWarned("paused from start to end")

    def test_choosing_events(self):
        for events in ["heap"], ["commit"], ["custom"], ["heap", "custom"]:
            self.record(build("custom.c"), options=["--events", ",".join(events)])
            tables = self.info(self.trace)["tables"]
            self.assertEqual([name for name in ("heap", "commit", "custom") if tables.get(name)], events)

    def test_waiting_for_children(self):
        self.record("sh", "-c", '(sleep 0.1; "$0" child 123) &', build("heap.c"), options=["--wait-children"])
        self.assertEqual(self.count("[size]:=123 AND [function]:=leak"), 10)

    def test_summary_and_default_name(self):
        for name in "heap.goldbar", "heap.2.goldbar":
            done = self.goldbar("record", build("heap.c"), "child", 100)
            self.assertRegex(done.stderr, rf"Heap +count 10,(.|\n)*goldbar open {name}\n$")
        self.assertEqual(sorted(path.name for path in self.tmp.glob("heap*")), ["heap.2.goldbar", "heap.goldbar"])

    def test_the_output_replaces_neither_the_program_nor_its_script(self):
        script = self.write("game/run", "#!/bin/sh\n")
        script.chmod(0o755)
        for arguments in ["-C", "game", "./run"], ["sh", "game/run"], ["-C", "game", "sh", "run"]:
            self.assertIn("overwrite the input", self.goldbar("record", "-o", script, *arguments, status=1).stderr)
            self.assertEqual(script.read_text(), "#!/bin/sh\n")

    def test_mistakes_start_nothing(self):
        program = shutil.copy(build("heap.c"), self.tmp)
        for arguments, status, words in (
                ([], 2, "record"), (["no-such-program"], 1, "Cannot run"), ([self.write("text", "")], 1, "Cannot run"),
                (["--events", "hep", "true"], 2, "hep"), (["--resident=x", "true"], 2, "seconds"),
                (["-o", "no/folder", "touch", "ran"], 1, "no/folder"), (["-o", ".", "touch", "ran"], 1, "."),
                (["-C", "nowhere", "true"], 1, "nowhere"), (["-o", program, program], 1, "heap")):
            self.assertIn(words, self.goldbar("record", *arguments, status=status).stderr)
        self.assertEqual(sorted(path.name for path in self.tmp.iterdir()), ["heap", "text"])

    def test_static_program(self):
        program = build("heap.c", "-static")
        done = self.record(program, "churn", 1)
        self.assertEqual(done.stdout, "done\n")
        self.assertIn("statically linked", done.stderr)
        self.assertIn(f"{program} was run but not recorded", self.record("env", program, "churn", 1).stderr)

    @unittest.skipUnless(os.geteuid() == 0, "giving a file to another user needs root")
    def test_setuid_program(self):
        program = shutil.copy("/bin/true", self.tmp)
        os.chown(program, 65534, 65534)
        os.chmod(program, 0o4755)
        self.assertIn("setuid", self.record(program).stderr)

    def test_malloc_in_the_executable(self):
        source = self.write("own.c", "#include <stddef.h>\nvoid *__libc_malloc (size_t);\n"
                            "void *malloc (size_t size) { return __libc_malloc (size); }\n"
                            "void *volatile kept; int main (void) { kept = malloc (77); }")
        self.assertEqual((self.record(build(source)).stderr, self.count("[size]:=77")), ("", 1))

    def test_moved_to_a_folder_with_a_space(self):
        folder = self.tmp / "my tools"
        (folder / "preload").mkdir(parents=True)
        shutil.copy(BUILD / "app/preload/libgoldbar-preload.so", folder / "preload")
        subprocess.run([shutil.copy(GOLDBAR, folder), "record", "-qo", self.trace, build("heap.c"), "child", "9"],
                       cwd=self.tmp, env={**self.env, "XDG_RUNTIME_DIR": str(self.tmp)}, check=True)
        self.assertEqual(self.count("[size]:=9"), 10)
