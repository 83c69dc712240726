"""Whatever the recorder can write, the importer reads.  The captures here are invented."""
import struct

from tests.lib import capture
from tests.lib.capture import FREE, MALLOC, RELEASE, STACK
from tests.lib.recording import RecordCase

SIDE_PAUSE, SIDE_RESUME = 3, 4
HEAP, COMMIT = 1, 2


class CaptureCase(RecordCase):
    def setUp(self):
        super().setUp()
        self.recording = capture.Recording()
        self.recording.begin(1)

    def read(self, data=None, **header):
        self.trace = self.write(f"{len(list(self.tmp.iterdir()))}.capture", data or self.recording.file(**header))


class Records(CaptureCase):
    def test_a_deep_stack_in_several_records_with_frames_left_out(self):
        frames = [0x10000 + 0x100000 * (n % 7) + n for n in range(4097)]
        frames[2000] = capture.FRAME_CUT
        for kept in range(0, len(frames), 800):
            self.recording.add(1, STACK, size=1, stack=kept,
                               payload=capture.frame_steps(frames[kept:kept + 800], frames[kept - 1] if kept else 0))
        self.recording.add(1, MALLOC, 0x10, 5, stack=1)
        for version, cut in (2, "[frames left out]"), (1, "[stack cut at 256 frames]"):
            self.read(version=version)
            [row] = self.rows("heap", "stack")
            self.assertEqual(row["stack"].pop(2000), f"?!{cut}")
            self.assertEqual([int(frame[2:], 16) for frame in row["stack"]], frames[:2000] + frames[2001:])

    def test_a_quiet_free_ends_a_block_or_nothing(self):
        self.recording.add(1, MALLOC, 0x10, 5)
        for address in 0x10, 0x10, 0x20:
            self.recording.add(1, RELEASE, address)
        self.read()
        self.assertEqual((self.sums("heap", "ended_by", "size"), self.warnings()), ({"free": 5}, []))
        self.recording.add(1, FREE, 0x20)
        self.read()
        self.assertWarned("match no block in the trace change no total (1)")

    def test_a_block_from_a_pause_may_be_freed_after_it(self):
        self.recording.add(1, MALLOC, 0x10, 5)
        self.recording.side(SIDE_PAUSE, b"")
        self.recording.side(SIDE_RESUME, b"")
        self.recording.add(1, FREE, 0x20)
        self.read()
        self.assertEqual((self.sums("heap", "ended_by", "size"), self.warnings()), ({"never": 5}, []))


class Gaps(CaptureCase):
    def setUp(self):
        super().setUp()
        self.recording.begin(2)
        for address in range(16, 16 * 30000, 16):
            self.recording.add(1 + address // 16 % 2, MALLOC, address, 1)

    def check(self, *options, status):
        return self.goldbar("check", self.trace, "heap", "--max", "peak=1GB", *options, status=status).stderr

    def test_no_budget_passes_on_part_of_a_recording(self):
        whole = self.recording.file()
        self.read(whole)
        self.check(status=0)
        self.recording.buffers[1][0]["records"].data += b"\0"
        for data, words in ((whole[:-100], "cut short"), (self.recording.file(), "Damaged"),
                            (whole[:32] + b"\0" + whole[33:], "not finished"),
                            (whole[:32] + b"\3" + whole[33:], "not finished"),
                            (whole[:32] + struct.pack("<II", 2, 28) + whole[40:], "No space left"),
                            (whole[:56] + b"\7" + whole[57:], "could not be logged")):
            self.read(data)
            self.assertIn(words, self.check(status=1))
            self.check("--partial", status=0)

    def test_the_launcher_names_a_process_and_what_it_lacks(self):
        self.recording.side(capture.SIDE_GAP, struct.pack("<II", 1, COMMIT) + b"No commit in the first")
        self.recording.side(capture.SIDE_GAP, struct.pack("<II", 2, HEAP) + b"No heap in the second")
        self.read()
        self.assertIn("No heap in the second", self.check(status=1))
        self.check("--filter", '[process]:="p1 (1)"', status=0)


class Sizes(CaptureCase):
    def read_threads(self, n_threads, rounds, padding):
        """All the threads run at once.  In turn, each frees the one block and allocates it again."""
        records, parts = capture.Records(), []
        for _ in range(rounds):
            records.add(FREE, 0x1000, step=n_threads * 10)
            records.add(MALLOC, 0x1000, 3, step=1)
            records.add(capture.OWN, payload=bytes(padding), step=1)
            parts += [records.data[:len(records.data) - padding], (b"\0", padding)]
            records.data = b""
        length, body = sum(len(part) + padding for part in parts[::2]), capture.zstd_frame(*parts)
        first = capture.Records()
        first.add(MALLOC, 0x1000, 3, step=1)
        headers = (struct.pack("<HHIIIQII", length, 0, 1, 2 + n, 0, 10 * n, 100, n) for n in range(n_threads))
        self.read(capture.file(capture.buffer(1, first.data, stamp=1),
                               *(capture.chunk(capture.BUFFER_CHUNK, header, body) for header in headers), version=2))
        self.assertEqual((self.sums("heap", "ended_by", "count"), self.warnings()),
                         ({"free": n_threads * rounds, "never": 1}, []))

    def test_two_hundred_thousand_threads(self):
        self.read_threads(200000, 2, 1)

    def test_sixteen_thousand_threads_with_full_buffers(self):
        self.read_threads(16000, 20, 3000)

    def test_an_idle_recording_of_millions_of_parts(self):
        self.recording.add(1, MALLOC, 0x10, 5)
        self.recording.now += 30 * 86400 * 10**9
        self.recording.add(1, FREE, 0x10)
        records = capture.Records()
        records.add(capture.OWN)
        self.recording.sides = [capture.buffer(9, records.data)] * (2**22 + 1)
        self.read()
        [row] = self.rows("heap", "lifetime")
        self.assertEqual(round(row["lifetime"]), 30 * 86400)
