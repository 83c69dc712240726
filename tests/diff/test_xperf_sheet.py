"""xperf dumps that a spreadsheet opened and saved again as CSV."""
import csv
import io
import itertools
import re
import shutil
import subprocess
import unittest

from tests.lib.case import FIXTURES, Case

CLEAN = (FIXTURES / "text" / "game.xperf.txt").read_text(encoding="utf-8") + """\
                P-Start,       1100,        "Unknown" (  50), 4, 1, 0x1, 0x2, 0x0, S-1-5-18, "C:\\a b" "q" 1,2, "", ""
                P-Start,       1102,            c.exe (  52), 4, 1, 0x1, 0x2, 0x0, S-1-5-18, "c d.exe", "", ""
                P-Start,       1103,            d.exe (  53), 4, 1, 0x1, 0x2, 0x0, S-1-5-18, d.exe a,b;c, "", ""
                P-Start,       1104,            e.exe (  54), 4, 1, 0x1, 0x2, 0x0, S-1-5-18, e a,b, "E_1.0_x64__8w", "A"
P-Start, 1105, f.exe (55), 4, 1, 0x1, 0x2, 0x0, S-1-5-18, "f.exe" -a, "F_1.0_x64__8w", "A"
I-Start, 1106, "Unknown" (50), 0x1000, 0x2000, 0x0, 0x0, 0x0, "C:\\a.dll", , "\\Device\\a.dll"
T-Start, 1107, "Unknown" (50), 7, 0x0, 0x0, 0x9000, 0x8000, 0x0, 0, 8, 5, 2, 0, a.dll!f, "Mixer"
T-Start, 1108, f.exe (55), 8, 0x0, 0x0, 0x9000, 0x8000, 0x0, 0, 8, 5, 2, 0, "Unknown"!0x10, ""
HeapAlloc, 1109, f.exe (55), 8, 0x500000, 0x500300, 0x00000100, LOWFRAG
MapFile, 1110, f.exe (55), 0x20000000, 0x20000, 0x0, "C:\\a.pak"
              HeapAlloc,    1359642,        "Unknown" (  50),       1204, 0x500000, 0x500200, 0x00000100, LOWFRAG
                  Stack,    1359642,       1204,   1, 0x401234, game.exe!F<a, true, 1, b>::G<c,false,2,d>
                  Stack,    1359642,       1204,   2, 0x401235,        "Unknown"!0x401235
                   Mark,    1359643, 1.5
ContiguousMemoryGeneration,    2000000,            c.exe (  52),         41, 0, 4096
"""


def convert(cell, number):
    """A cell as a spreadsheet shows it."""
    if re.fullmatch(r" *\d+", cell):
        return number(int(cell))
    if re.fullmatch(r" *\d+\.\d+", cell):
        return cell.strip().replace(".", number(0)[1:2] or ".")
    return cell.strip().upper() if cell.strip() in ("true", "false") else cell


def save(text, number=None, pad=False, split=",", trim=False, **dialect):
    rows = [line.split(split) for line in text.splitlines()]
    width = max(map(len, rows)) + (split != ",")
    out = io.StringIO()
    for row in rows:
        row = [convert(cell, number) if number else cell for cell in row]
        row = [cell.strip() if trim else cell for cell in row]
        csv.writer(out, **dialect).writerow(row + [""] * (width - len(row) if pad else 0))
    return out.getvalue()


class Sheets(Case):
    def read(self, text):
        """All that Goldbar takes from a dump."""
        path = self.write("t.csv", text)
        return self.info(path), self.goldbar("dump", path).stdout.splitlines()

    def test_separators_quotes_and_padding(self):
        expected = self.read(CLEAN)
        self.assertEqual(expected[0]["warnings"], [])
        for delimiter, quoting, pad, number in itertools.product(",;\t", (csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
                                                                 (False, True), (None, str)):
            with self.subTest(delimiter=delimiter, quoting=quoting, pad=pad, number=number):
                self.assertEqual(self.read(save(CLEAN, number, pad, delimiter=delimiter, quoting=quoting)), expected)

    def test_excerpts_titles_and_excel_s_hint(self):
        excerpt = CLEAN[CLEAN.index("              T-DCStart"):]
        for delimiter in ",;\t":
            with self.subTest(delimiter):
                self.assertEqual(self.read(save(excerpt, str, True, delimiter=delimiter)), self.read(excerpt))
                self.assertEqual(self.read(f"sep={delimiter}\r\n" + save(CLEAN, str, True, delimiter=delimiter)),
                                 self.read(CLEAN))
                titled = "Run 2; the game\n" + CLEAN
                self.assertEqual(self.read(save(titled, str, True, delimiter=delimiter)), self.read(titled))

    def test_each_line_in_one_cell(self):
        for text, pad in ((CLEAN.replace(";", ""), False), (CLEAN, True)):
            self.assertEqual(self.read(save(text, pad=pad, split=";", delimiter=";")), self.read(text))

    def test_formatted_numbers(self):
        expected = self.read(CLEAN)
        for shape, marks in itertools.product(("{:,}", "{:.2f}", "{:,.1f}"), (",.", ".,", "\u00a0,", "'.")):
            def number(value):
                return shape.format(value).translate(str.maketrans(",.", marks)) if value != 2 else "2"
            with self.subTest(shape=shape, marks=marks):
                self.assertEqual(self.read(save(CLEAN, number, True, delimiter=";")), expected)

    def test_a_number_that_is_lost_is_named(self):
        saved = save(CLEAN, str, True, delimiter=";")
        for whole, shown in ((";1359642;", ";1,35964E+06;"), ("; 0x500200;", ";5.002E+15;"), (";4096;", ";#####;"),
                             (";1204;", ";1E+03;")):
            with self.subTest(shown):
                line = saved[:saved.index(whole)].count("\n") + 1
                said = self.goldbar("info", self.write("t", saved.replace(whole, shown)), status=1).stderr
                self.assertIn(f'Line {line} has "{shown.strip(";").replace(",", ".")}"', said)
        said = self.goldbar("info", self.write("t", "BeginHeader\nEndHeader\nP-End;1,000;a (1)\n"), status=1).stderr
        self.assertIn('Line 3 has "1.000"', said)

    def test_a_rounded_number_that_is_not_read_does_no_harm(self):
        saved = save(CLEAN, str, True).replace(", 0x1, 0x2, ", ",1.8E+19, 0x2, ")
        self.assertEqual(self.read(saved), self.read(CLEAN))

    def test_trimmed_cells_matter_only_in_names_with_commas(self):
        plain = re.sub(r"\(x86\), |, b>|, 0>|, loaded|, old|<a, true.*| 1,2| a,b", "", CLEAN).replace("Start<a", "S")
        plain = plain.replace("Pool<Vector", "Pool")
        self.assertEqual(self.read(save(plain, str, True, trim=True)), self.read(plain))
        warning, = self.read(save(CLEAN, str, True, trim=True))[0]["warnings"]
        self.assertRegex(warning, "spreadsheet.*names.*line 11")

    def test_notes_beside_the_dump(self):
        expected = self.read(CLEAN)
        for delimiter, title in itertools.product(",;\t", (0, 1, None)):
            with self.subTest(delimiter=delimiter, title=title):
                lines = save(CLEAN, str, True, delimiter=delimiter).splitlines()
                first = 10 if title is None else title
                noted = [i >= first and (title is not None or "Mark" in line or "Stack" in line)
                         for i, line in enumerate(lines)]
                self.assertEqual(self.read("".join(f"{line}{delimiter}{'seen' * is_noted}\n"
                                                   for line, is_noted in zip(lines, noted))), expected)

    def test_a_space_after_each_separator(self):
        excerpt = CLEAN[CLEAN.index("              HeapAlloc,        300"):]
        self.assertEqual(self.read(CLEAN.replace(",", ", ")), self.read(CLEAN))
        for text, delimiter in itertools.product((CLEAN, excerpt), ",;"):
            with self.subTest(delimiter=delimiter, whole=text is CLEAN):
                text = text.replace(";", "")
                saved = save(text, str, True, delimiter=delimiter).replace(delimiter, delimiter + " ")
                self.assertEqual(self.read(saved), self.read(text))

    def test_retyped_names_of_rows_and_columns(self):
        for retype in (str.upper, str.lower, lambda name: re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name) + ".",
                       lambda name: "".join(chr(ord(c) + 0xFEE0) if c.isalpha() else c for c in name)):
            text = re.sub(r"(?m)^ *(Heap\w+|Virtual\w+|[PTI]-\w+|Stack|Mark)(?=,)|TimeStamp(?=, .*,)|Command Line"
                          r"|HeapHandle|BaseAddr", lambda match: retype(match[0]), CLEAN)
            with self.subTest(retype("HeapAlloc")):
                self.assertEqual(self.read(text), self.read(CLEAN))

    def test_what_cannot_be_made_out_is_named(self):
        for clean, edited, said in (("Command Line", "Cmd", 'P-DCStart has no column "Command Line"'),
                                    ("Address, Size", "Address, Bytes", 'HeapAlloc has no column "Size"'),
                                    ("Command Line", "Command Line,Notes", 'P-DCStart has a column "Notes"'),
                                    ("Image!Function", "Image!Function,Notes", 'Stack has a column "Notes"'),
                                    ("HeapAlloc,        300", "HeapAloc, 300", 'only as events, such as "HeapAloc"'),
                                    ("VirtualFree", "VirtualFre", 'were skipped, such as "VirtualFre"')):
            with self.subTest(edited):
                self.assertIn(said, " ".join(self.read(CLEAN.replace(clean, edited))[0]["warnings"]))

    def test_a_full_sheet_has_lost_rows(self):
        rows = "HeapAlloc,1, a.exe (1),2, 0x100, 0x10, 0x10, LOWFRAG,\n" + ",,,,,,,,\n" * (2 ** 20 - 1)
        self.assertIn("1,048,576", " ".join(self.info(self.write("t", rows))["warnings"]))
        self.assertEqual(self.info(self.write("u", rows[:-9]))["warnings"], [])

    def test_cells_that_span_fields_and_lines_as_libreoffice_makes_them(self):
        clean = ('I-Start, 1, "Unknown" (1), 0x1000, 0x2000, 0x0, 0x0, 0x0, "C:\\a.dll", , "a"\n'
                 'T-Start, 2, a (2), 3, 0x0, 0x0, 0x9000, 0x8000, "Unknown"!0x1, ""\n'
                 'MapFile, 3, a (2), 0x20000, 0x1000, 0x0, "b.pak"\nMark, 4, end\n')
        saved = ('I-Start,1,"Unknown"" (1), 0x1000, 0x2000, 0x0, 0x0, 0x0, ""C:\\a.dll", ,a,,,,\n'
                 'T-Start,2, a (2),3, 0x0, 0x0, 0x9000, 0x8000,"Unknown""!0x1, ""\n'
                 'MapFile, 3, a (2), 0x20000, 0x1000, 0x0, ""b.pak"\nMark,4, end,,,,,,\n')
        self.assertEqual(self.read(saved), self.read(clean))

    def test_a_clean_dump_keeps_its_odd_commas_and_quotes(self):
        names = ["a,", "b,,", 'c,"d"', "e;", "TRUE", "1,000"]
        path = self.write("t", CLEAN + "".join(f"Mark, 3000000, {name}\n" for name in names))
        self.assertEqual([mark["name"] for mark in self.info(path)["marks"]][2:], names)

    @unittest.skipUnless(shutil.which("soffice"), "LibreOffice is not installed")
    def test_libreoffice(self):
        for opened, saved in ((44, "44,34,76"), (44, "59,34,76,1,,0,true"), (44, "9,34,76"), (59, "59,34,76")):
            with self.subTest(opened=opened, saved=saved):
                subprocess.run(["soffice", f"-env:UserInstallation={self.tmp.as_uri()}/office", "--headless",
                                f"--infilter=CSV:{opened},34,76",
                                "--convert-to", f"csv:Text - txt - csv (StarCalc):{saved}",
                                "--outdir", self.tmp / "out", self.write("a.csv", CLEAN)],
                               env=self.env, check=True, capture_output=True)
                self.assertEqual(self.read((self.tmp / "out" / "a.csv").read_bytes()), self.read(CLEAN))
