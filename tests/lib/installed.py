"""What any installation of Goldbar must be able to do, however it came to be in its prefix."""
import json
import shlex
import subprocess
from pathlib import Path

from tests.gui.driver import App, WindowCase
from tests.lib.case import FIXTURES

APP_ID = "org.goldbar.Goldbar"
COMMAND_LINE_FILES = {
    "bin/goldbar", "include/goldbar/goldbar.h", "include/goldbar/pixmemory.h", "share/pkgconfig/goldbar.pc",
    "share/bash-completion/completions/goldbar", "share/locale/de/LC_MESSAGES/goldbar.mo",
    "share/goldbar/example/example.goldbar", "share/goldbar/example/lantern.c", "share/man/man1/goldbar.1",
}
WINDOW_FILES = {
    "bin/goldbar-gui", f"share/applications/{APP_ID}.desktop", f"share/metainfo/{APP_ID}.metainfo.xml",
    f"share/mime/packages/{APP_ID}.xml", f"share/icons/hicolor/scalable/apps/{APP_ID}.svg",
    f"share/icons/hicolor/symbolic/apps/{APP_ID}-symbolic.svg", "share/goldbar/gschemas.compiled",
}


def list_files(prefix):
    """The files under a prefix, but for the recording library, whose folder differs between systems."""
    return {str(path.relative_to(prefix)) for path in prefix.rglob("*")
            if path.is_file() and path.name != "libgoldbar-preload.so"}


class InstalledCase(WindowCase):
    def run_tool(self, *argv, cwd=None, **variables):
        """Runs a program that must succeed, with more environment variables if given."""
        done = subprocess.run(list(map(str, argv)), cwd=cwd or self.tmp, env={**self.env, **variables},
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=1500)
        self.assertEqual(done.returncode, 0, f"{done.args}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}")
        return done

    def check_records(self, prefix):
        """Builds a program against the prefix's headers, records it, and returns the trace."""
        flags = self.run_tool("pkg-config", "--define-prefix", "--cflags", "goldbar",
                              PKG_CONFIG_LIBDIR=str(prefix / "share" / "pkgconfig")).stdout
        self.assertEqual([Path(flag.removeprefix("-I")).resolve() for flag in shlex.split(flags)],
                         [prefix / "include" / "goldbar"])
        self.run_tool("cc", "-g", *shlex.split(flags), FIXTURES / "install" / "keeper.c", "-o", "keeper")
        goldbar, trace = prefix / "bin" / "goldbar", self.tmp / "keeper.goldbar"
        self.run_tool(goldbar, "record", "-o", trace, "--", "./keeper")

        def leaks(table, group):
            done = self.run_tool(goldbar, "table", trace, table, "--group", group, "--columns", "leaked",
                                 "--format", "json")
            return {row[group]: row["leaked"] for row in json.loads(done.stdout)}
        self.assertEqual(leaks("heap", "function")["keep"], 3000)
        self.assertEqual(leaks("custom", "allocator"), {"Arena": 512})

        maps = self.run_tool(goldbar, "record", "-o", "cat.goldbar", "--", "cat", "/proc/self/maps").stdout
        self.assertIn(str(next(prefix.rglob("libgoldbar-preload.so"))), maps)
        return trace

    def check_window(self, argv, **variables):
        """Starts a command that opens keeper's trace, and waits for a line of it in the Summary."""
        app = App(list(map(str, argv)), {**self.env, **variables}, self.tmp)
        self.addCleanup(app.close)
        app.attach()
        app.wait_for_text("keeper.c:")
