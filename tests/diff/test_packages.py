"""Goldbar built afresh from a git URL, and from a release tarball into a .deb, with every source gone.

Two unoptimized builds cover all the routes.  With ccache, they share their objects, also between runs,
so they take turns.
"""
import fcntl
import os
import re
import shutil
import unittest
from pathlib import Path

from tests.lib.case import BUILD, ROOT
from tests.lib.installed import COMMAND_LINE_FILES, WINDOW_FILES, InstalledCase, list_files

SOURCES = ("app", "data", "docs", "po", "tests", ".ci", ".gitignore", "meson.build", "meson_options.txt",
           "README.md", "LICENSE")
QUICK = "-Dbuildtype=plain"


class Packages(InstalledCase):
    def setUp(self):
        super().setUp()
        fcntl.flock(self.enterContext(open(BUILD / "packages.lock", "w")), fcntl.LOCK_EX)
        self.work = self.tmp / "work"
        self.origin = self.work / "origin"
        self.origin.mkdir(parents=True)
        self.run_tool("cp", "-r", *(ROOT / name for name in SOURCES if (ROOT / name).exists()), self.origin)
        self.env.update(CCACHE_DIR=str(BUILD / "packages-ccache"), CCACHE_BASEDIR=str(self.work))
        git = ("git", "-C", self.origin, "-c", "user.name=Test", "-c", "user.email=test@example.invalid")
        self.run_tool(*git, "init")
        self.run_tool(*git, "add", ".")
        self.run_tool(*git, "commit", "-m", "The tree under test")

    def hide_gtk(self):
        """From here on, pkg-config knows every library but GTK."""
        visible = self.work / "pkgconfig"
        visible.mkdir()
        folders = self.run_tool("pkg-config", "--variable=pc_path", "pkg-config").stdout.strip()
        for folder in f"{self.env.pop('PKG_CONFIG_PATH', '')}:{folders}".strip(":").split(":"):
            for path in Path(folder).glob("*.pc"):
                if not path.name.startswith("gtk") and not (visible / path.name).exists():
                    (visible / path.name).symlink_to(path)
        self.env["PKG_CONFIG_LIBDIR"] = str(visible)

    def test_a_clone_builds_and_installs_without_gtk(self):
        clone, prefix = self.work / "clone", self.tmp / "prefix"
        self.hide_gtk()
        self.run_tool("git", "clone", self.origin.as_uri(), clone)
        self.run_tool("meson", "setup", "build", QUICK, "-Dgui=false", f"--prefix={prefix}", cwd=clone)
        self.run_tool("meson", "install", "-C", "build", cwd=clone)
        shutil.rmtree(self.work)

        self.assertEqual(list_files(prefix), COMMAND_LINE_FILES)
        self.assertNotIn("libgtk", self.run_tool("ldd", prefix / "bin" / "goldbar").stdout)
        self.check_records(prefix)

    @unittest.skipUnless(shutil.which("dpkg-deb"), "this system has no dpkg")
    def test_a_release_tarball_builds_a_deb(self):
        self.run_tool("meson", "setup", "build", cwd=self.origin)
        self.run_tool("meson", "dist", "-C", "build", "--no-tests", "--formats=gztar", cwd=self.origin)
        tarball, = (self.origin / "build" / "meson-dist").glob("*.tar.gz")
        self.run_tool("tar", "-xf", tarball, cwd=self.work)
        shutil.rmtree(self.origin)
        source, = self.work.glob("goldbar-*")
        manual = {f"share/doc/goldbar/{name}" for name in list_files(source / "docs") | {"copyright"}}
        package = shutil.move(self.run_tool(source / "data" / "deb" / "build", QUICK).stdout.strip(), self.tmp)
        shutil.rmtree(self.work)

        self.check_control(package, source.name.removeprefix("goldbar-"))
        self.run_tool("dpkg-deb", "--raw-extract", package, "root")
        self.run_tool("md5sum", "--check", "DEBIAN/md5sums", cwd=self.tmp / "root")
        prefix = self.tmp / "root" / "usr"
        self.run_tool("gunzip", prefix / "share/man/man1/goldbar.1.gz")
        self.assertEqual(list_files(prefix), COMMAND_LINE_FILES | WINDOW_FILES | manual)
        self.check_window([prefix / "bin" / "goldbar", self.check_records(prefix)], PATH=os.defpath)

    def check_control(self, package, version):
        def field(name):
            return self.run_tool("dpkg-deb", "--field", package, name).stdout.strip()
        self.assertEqual((field("Package"), field("Version"), field("Suggests")),
                         ("goldbar", version, "libdebuginfod1"))
        self.assertLessEqual({"libc6", "libgtk-4-1", "libadwaita-1-0", "libgtksourceview-5-0", "libsqlite3-0",
                              "libcurl4"},
                             {part.split()[0] for part in field("Depends").split(",")})
        listing = self.run_tool("dpkg-deb", "--contents", package).stdout.splitlines()
        self.assertEqual([line for line in listing if not re.match(r"[-d]rw.r-.r-. root/root ", line)], [])
