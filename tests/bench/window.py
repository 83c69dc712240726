"""Frames a second and stalls in the real window, driven by real pointer and key events."""
import os
import re
import subprocess
import time
from pathlib import Path

from tests.gui import desktop
from tests.gui.driver import BUTTONS, GUI, App, xdotool
from tests.lib.case import BUILD

SECONDS = 3
EVENT_MILLISECONDS = 8


class Session:
    def __init__(self, folder: Path, *arguments: str | Path) -> None:
        self.log = folder / "frames.log"
        env = {**os.environ, **desktop.start(), "LD_PRELOAD": str(BUILD / "tests/bench/libframes.so"),
               "GOLDBAR_FRAME_LOG": str(self.log)}
        self.app = App([GUI, *arguments], env, folder)
        self.app.attach()
        self.app.wait(lambda: self.app.rows() if len(arguments) > 1 else self.app.timeline())

    def longest_stall(self, since: float, on_processor: bool = False) -> float:
        """In milliseconds.  The watchdog logs none under 30."""
        lines = [line.split() for line in self.log.read_text().splitlines()]
        return max((int(line[2 + on_processor]) / 1000 for line in lines
                    if line[0] == "stall" and int(line[1]) / 1e6 >= since), default=0)

    def rest(self) -> None:
        """Waits until the window has used no processor time for half a second."""
        def ticks() -> int:
            fields = Path(f"/proc/{self.app.process.pid}/stat").read_text().rpartition(")")[2].split()
            return int(fields[11]) + int(fields[12])
        before = -2
        while ticks() > before + 1:
            before = ticks()
            time.sleep(0.5)

    def during(self, *script: object) -> tuple[float, float, float]:
        """While xdotool runs the script: frames a second, the main thread's milliseconds for each, and the longest
        stall."""
        def busy() -> float:
            return int(Path(f"/proc/{self.app.process.pid}/schedstat").read_text().split()[0]) / 1e6
        self.rest()
        before, started = busy(), time.monotonic()
        xdotool(*script)
        used, ended = busy() - before, time.monotonic()
        time.sleep(0.5)
        lines = [line.split() for line in self.log.read_text().splitlines()]
        frames = [line for line in lines if line[0] == "frame" and started <= int(line[1]) / 1e6 <= ended]
        return len(frames) / (ended - started), used / len(frames), self.longest_stall(started)


def time_summary(trace: Path, folder: Path) -> float:
    """Seconds from launch to the first frame that has a finding."""
    log = folder / "summary.log"
    log.write_text("")
    env = {**os.environ, **desktop.start(), "LD_PRELOAD": str(BUILD / "tests/bench/libframes.so"),
           "GOLDBAR_FRAME_LOG": str(log)}
    started = time.monotonic()
    process = subprocess.Popen([GUI, trace], env=env, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while not (found := re.search(r"^finding (\d+)\n", log.read_text(), re.M)):
            if process.poll() is not None or time.monotonic() - started > 600:
                raise RuntimeError(f"The Summary of {trace} never came")
            time.sleep(0.1)
    finally:
        desktop.end(process)
    return int(found[1]) / 1e6 - started


def wheel(button: int, times: int) -> list[object]:
    return ["click", "--repeat", times, "--delay", EVENT_MILLISECONDS, button]


def measure(store: Path, folder: Path) -> dict[str, tuple[float, float, float]]:
    turns = SECONDS * 1000 // EVENT_MILLISECONDS
    results = {}

    session = Session(folder, store, "heap", "--group", "function,stack", "--columns", "at_peak,size,count")
    session.app.move(session.app.timeline())
    in_and_out = (wheel(4, 12) + wheel(5, 12)) * (turns // 24)
    results["zooming a graph by function"] = session.during("keydown", "ctrl", *in_and_out, "keyup", "ctrl")
    session.app.close()

    session = Session(folder, store, "heap", "--columns", "start,size,address,type,function")
    session.app.move(session.app.table())
    results["scrolling every block"] = session.during(*wheel(5, turns))
    session.app.close()
    return results


# Each step is a button to press, or keys.
WALKTHROUGH: dict[str, re.Pattern[str] | tuple[str, ...]] = {
    "from the Summary to the source": re.compile("^Peak: "),
    "opening the heap": re.compile("^Heap Allocations$"),
    "following the heaviest path": ("ctrl+t", "Home", *["Right"] * 12),
    "showing source, callers and callees": ("ctrl+d", "ctrl+b"),
    "viewing callers": ("ctrl+b", "ctrl+d", "alt+Up"),
    "regrouping": ("alt+Left", "ctrl+h", "ctrl+Right", "ctrl+t"),
    "zooming and going to the peak": ("ctrl+plus", "ctrl+plus", "ctrl+0", "ctrl+shift+p"),
    "finding": ("ctrl+f", "a", "F3", "Escape"),
    "comparing ranges": ("ctrl+shift+n", "ctrl+0"),
    "opening the flame graph": re.compile("^Flame Graph$"),
    "opening Allocators": re.compile("^Allocators$"),
    "opening Allocator Events": re.compile("^Allocator Events$"),
    "opening SQL": re.compile("^SQL$"),
    "running a query": ("ctrl+Return",),
    "closing the trace": ("ctrl+shift+w",),
}


def walk(store: Path, folder: Path) -> dict[str, tuple[float, float]]:
    """Each step's longest stall, by the clock and by processor time, with nothing saved from an earlier opening."""
    for state in Path(os.environ["XDG_CACHE_HOME"]).rglob("*.state"):
        state.unlink()
    session, stalls = Session(folder, store), {}
    for name, step in WALKTHROUGH.items():
        session.rest()
        button = None if isinstance(step, tuple) else session.app.find(BUTTONS, step)
        started = time.monotonic()
        if isinstance(step, tuple):
            xdotool("key", "--delay", 150, *step)
        elif button is not None:
            button.do_action(0)
        session.rest()
        stalls[name] = session.longest_stall(started), session.longest_stall(started, on_processor=True)
    session.app.close()
    return stalls
