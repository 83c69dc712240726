"""A private desktop for real-window tests: Xvfb, openbox, D-Bus and the AT-SPI registry.

One desktop serves a whole test process, since libatspi connects only once.  The bus activates no
services, so the processes started here are all that there is to end.
"""
import atexit
import ctypes
import functools
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

LIBC = ctypes.CDLL(None)
PR_SET_PDEATHSIG = 1
SCREEN = os.environ.get("GOLDBAR_TEST_SCREEN", "1600x1000")
REGISTRIES = ("/usr/libexec/at-spi2-registryd", "/usr/lib/at-spi2-core/at-spi2-registryd",
              "/usr/lib/at-spi2-registryd")
BUS_CONFIG = """<busconfig>
  <type>session</type>
  <listen>unix:path={socket}</listen>
  <auth>EXTERNAL</auth>
  <policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
  </policy>
  <limit name="max_replies_per_connection">50000</limit>
  <limit name="max_match_rules_per_connection">50000</limit>
</busconfig>
"""
# No bindings, so that every key and click reaches the program.
OPENBOX_CONFIG = """<openbox_config xmlns="http://openbox.org/3.4/rc">
  <focus><focusNew>yes</focusNew></focus>
  <keyboard><keybind key="W-F12"><action name="Raise"/></keybind></keyboard>
  <mouse><context name="Root"/></mouse>
  <applications><application class="Weston*"><decor>no</decor></application></applications>
  <desktops><number>1</number></desktops>
</openbox_config>
"""


def end(process):
    """Ends a process that we started, politely at first."""
    if process.poll() is None:
        process.terminate()
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def end_with_parent():
    """For preexec_fn: a test run that is killed leaves nothing behind."""
    LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def _start(argv, **options):
    process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                               preexec_fn=end_with_parent, **options)
    atexit.register(end, process)
    return process


def _first_line(process):
    with process.stdout:
        line = process.stdout.readline().strip()
    if not line:
        raise RuntimeError(f"{process.args[0]} did not start")
    return line


def _wait_for_success(argv, wanted=""):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        done = subprocess.run(argv, capture_output=True, text=True)
        if done.returncode == 0 and wanted in done.stdout:
            return
        time.sleep(0.05)
    raise RuntimeError(f"The desktop did not come up: {argv}")


def start_weston(case, backend, *options):
    """A compositor of 1366 by 768 for one test.  Returns its process, and the variables that lead a program to it."""
    socket = f"weston-{time.monotonic_ns()}"
    config = case.write("weston.ini", "[core]\nidle-time=0\n[shell]\npanel-position=none\nstartup-animation=none\n"
                        "[input-method]\npath=\n")
    process = subprocess.Popen(["weston", f"--backend={backend}-backend.so", "--use-pixman", "--width=1366",
                                "--height=768", f"--socket={socket}", f"--config={config}", *options], env=case.env,
                               stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                               preexec_fn=end_with_parent)
    case.addCleanup(end, process)
    _wait_for_success(["test", "-S", Path(case.env["XDG_RUNTIME_DIR"], socket)])
    return process, {"GDK_BACKEND": "wayland", "WAYLAND_DISPLAY": socket}


@functools.cache
def start():
    """Starts the desktop and returns its variables, which are also set for this process."""
    registry = next((path for path in REGISTRIES if os.path.exists(path)), None)
    tools = ("Xvfb", "openbox", "dbus-daemon", "dbus-send", "xdotool")
    missing = [tool for tool in tools if not shutil.which(tool)] + ([] if registry else ["at-spi2-core"])
    if missing:
        raise RuntimeError(f"Real-window tests need {', '.join(missing)}")

    folder = Path(tempfile.mkdtemp(prefix="goldbar-desktop-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    (folder / "bus.xml").write_text(BUS_CONFIG.format(socket=folder / "bus"))
    (folder / "openbox.xml").write_text(OPENBOX_CONFIG)

    piped = {"stdout": subprocess.PIPE, "text": True}
    display = _first_line(_start(["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset",
                                  "-screen", "0", f"{SCREEN}x24"], **piped))
    bus = _first_line(_start(["dbus-daemon", "--nofork", "--print-address",
                              f"--config-file={folder / 'bus.xml'}"], **piped))
    variables = {"DISPLAY": f":{display}", "DBUS_SESSION_BUS_ADDRESS": bus, "AT_SPI_BUS_ADDRESS": bus,
                 "XDG_RUNTIME_DIR": str(folder), "GDK_BACKEND": "x11", "GSK_RENDERER": "cairo",
                 "GSETTINGS_BACKEND": "memory", "GIO_USE_VFS": "local", "GTK_A11Y": "atspi"}
    os.environ.update(variables)

    _start(["openbox", "--sm-disable", "--config-file", folder / "openbox.xml"],
           stdout=subprocess.DEVNULL, env={**os.environ, "XDG_CACHE_HOME": str(folder)})
    _start([registry], stdout=subprocess.DEVNULL)
    _wait_for_success(["xdotool", "get_num_desktops"])
    _wait_for_success(["dbus-send", "--session", "--print-reply", "--dest=org.freedesktop.DBus", "/",
                       "org.freedesktop.DBus.NameHasOwner", "string:org.a11y.atspi.Registry"], "true")
    return variables
