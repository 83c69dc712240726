"""The template is current, the German translation is complete, and it shows in the window.

After a message changes, run po/update and translate what is then empty or fuzzy in po/de.po.
"""
import json
import subprocess

from tests.gui.driver import WindowCase
from tests.lib.case import ROOT, Case
from tests.lib.german import make_german_locale
from tests.lib.story import story

PO = ROOT / "po"
EXAMPLE = ROOT / "data" / "example" / "example.goldbar"


def list_messages(catalog, *options):
    """A catalog's entries without its header or comments, whatever their order and wrapping."""
    text = subprocess.check_output(["msgattrib", "--no-wrap", *options, catalog], encoding="utf-8")
    entries = ("\n".join(line for line in entry.splitlines() if not line.startswith("#"))
               for entry in text.split("\n\n")[1:])
    return sorted(entries)


class Catalogs(Case):
    def test_the_list_of_files_and_the_template_are_current(self):
        subprocess.run([PO / "update", self.tmp], check=True, capture_output=True)
        self.assertEqual((PO / "POTFILES").read_text(), (self.tmp / "POTFILES").read_text(), "run po/update")
        kept, fresh = set(list_messages(PO / "goldbar.pot")), set(list_messages(self.tmp / "goldbar.pot"))
        self.assertGreater(len(fresh), 1000)
        self.assertEqual(sorted(kept ^ fresh), [], "run po/update")

    def test_german_is_complete(self):
        self.assertEqual(list_messages(PO / "de.po", "--untranslated"), [])
        self.assertEqual(list_messages(PO / "de.po", "--only-fuzzy"), [])
        done = subprocess.run(["msgcmp", PO / "de.po", PO / "goldbar.pot"], capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertIn("Model-written", (PO / "de.po").read_text(encoding="utf-8").split("\n\n")[0])

    def test_every_built_in_preset_is_a_message(self):
        messages = "\n".join(list_messages(PO / "goldbar.pot"))
        names = {line[1:-1] for path in (ROOT / "data" / "presets").glob("*.ini")
                 for line in path.read_text().splitlines() if line.startswith("[")}
        self.assertGreater(len(names), 50)
        self.assertEqual([name for name in names if f'msgctxt "preset"\nmsgid "{name}"' not in messages], [])

    def test_translations_keep_their_formats_and_access_keys(self):
        languages = (PO / "LINGUAS").read_text().split()
        self.assertEqual(sorted(languages), sorted(path.stem for path in PO.glob("*.po")))
        for language in languages:
            done = subprocess.run(["msgfmt", "--check", "--check-accelerators=_", "-o", self.tmp / "out.mo",
                                   PO / f"{language}.po"], capture_output=True, text=True)
            self.assertEqual((done.returncode, done.stderr), (0, ""))


class CommandLine(Case):
    def test_people_get_german_and_scripts_get_the_same_as_ever(self):
        german = {**self.env, **make_german_locale(self.tmp)}
        view = ("table", EXAMPLE, "heap", "--group", "process", "--columns", "Impacting Size,lifetime:avg")
        self.assertIn("Wirksame Größe", self.goldbar(*view, env=german).stdout)
        self.assertIn("Es gibt keine Tabelle „haep“",
                      self.goldbar("table", EXAMPLE, "haep", env=german, status=2).stderr)

        for command in (
            (*view, "--format", "json"),
            (*view, "--format", "csv", "--range", "0.001:0.5", "--filter", "[size]:>1.5KB"),
            ("table", EXAMPLE, "heap", "--preset", "Leaks by Stack", "--format", "csv"),
            ("table", EXAMPLE, "heap", "--group", "type,impact,ended_by,size_class,stack_tag", "--format", "csv"),
            ("sql", EXAMPLE, "SELECT avg(lifetime), sum(leaked) FROM heap", "--format", "json"),
            ("export", EXAMPLE, "heap", "--format", "folded"),
        ):
            with self.subTest(command):
                self.assertEqual(self.goldbar(*command, env=german).stdout, self.goldbar(*command).stdout)
        info = json.loads(self.goldbar("info", EXAMPLE, "--format", "json", env=german).stdout)
        self.assertEqual(info, self.info(EXAMPLE))


class Window(WindowCase):
    def test_the_welcome_page_and_its_menu_are_german(self):
        app = self.launch(**make_german_locale(self.tmp))
        app.wait_for_text("Finden Sie heraus, was den Speicher belegt")
        app.key("alt+d")
        app.choose("Öffnen…", "f")
        app.wait_for_dialog("Trace öffnen")

    def test_a_preset_has_a_german_title_and_keeps_its_name(self):
        app = self.launch(self.write("game.txt", story()), "heap", "--preset", "Largest Blocks",
                          **make_german_locale(self.tmp))
        app.wait_for_text("Größte Blöcke")

    def test_a_trace_is_shown_in_german_with_the_same_numbers(self):
        view = (self.write("game.txt", story()), "heap", "--group", "process", "--columns", "impacting_size,count")
        counts = [str(row["count"]) for row in self.table(*view)]
        app = self.launch(*view, **make_german_locale(self.tmp))
        app.wait_equal(lambda: list(app.headers()), ["Prozess", "Goldbalken", "Wirksame Größe", "Anzahl"])
        app.find(named="Zeitleiste")
        app.wait_equal(lambda: [row[-1] for row in app.rows()][:len(counts)], counts)
        app.screenshot("german")
