"""`goldbar sql` agrees with `goldbar table`, changes nothing, and points out mistakes."""
import json
import re

from tests.diff.test_etl import BASE, GAME, HEAP, MAIN, busy
from tests.lib import etl
from tests.lib.case import ROOT, Case


class Sql(Case):
    def setUp(self):
        super().setUp()
        trace = busy(50)
        for i in range(1, 30, 2):
            trace.heap_free(60 + i, GAME, MAIN, HEAP, 0x1000 * i)
        trace.virtual_alloc(20, GAME, MAIN, 0x100000, 16384, stack=[BASE + 9])
        trace.virtual_free(70, GAME, MAIN, 0x100000, 4096)
        trace.pool(30, GAME, MAIN, "Leak", trace.kernel + 0x900000, 64)
        trace.pix(31, GAME, MAIN, 7, 0x2000, 64, metadata=2 ** 64 - 1)
        trace.pix(32, GAME, MAIN, 7, 0x2000, 64)
        trace.perfinfo(33, 0x0223, trace.page_identity(4, 6, 0x9000))
        trace.perfinfo(34, 0x0270, trace.pointers(range(22)))
        trace.perfinfo(40, 0x0F22, b"=level\0")
        trace.process(100, GAME, "game.exe", etl.DC_END)
        self.trace = trace.write(self.tmp / "game.etl")

    def sql(self, query, *options):
        return json.loads(self.goldbar("sql", self.trace, query, *options, "--format", "json").stdout)

    def assertSameRows(self, got, wanted):
        """A stack is a list in `table`, and one string in SQL."""
        self.assertCountEqual(got, [{name: ";".join(value) if isinstance(value, list) else value
                                     for name, value in row.items()} for row in wanted])

    def test_each_view_has_its_tables_columns_and_rows(self):
        tables = self.info(self.trace)["tables"]
        self.assertGreater(len(tables), 9)
        for table in tables:
            for options in ((), ("--range", "0.000025:0.000075")):
                with self.subTest(table=table, options=options):
                    view = table.replace("-", "_")
                    columns = [row["name"] for row in self.sql(f"PRAGMA table_info({view})")]
                    self.assertSameRows(self.sql(f"SELECT * FROM {view}", *options),
                                        self.table(self.trace, table, "--columns", ",".join(columns),
                                                   *options))

    def test_known_figures(self):
        self.assertEqual(self.sql("SELECT count(*), sum(size), sum(leaked) AS leaked, max(start) FROM heap"),
                         [{"count(*)": 50, "sum(size)": 1275, "leaked": 1275 - 225, "max(start)": 0.00005}])
        self.assertEqual(self.sql("SELECT count(*) AS n, sum(size) AS size FROM mappings"),
                         [dict(n=0, size=None)])
        self.assertEqual(self.sql("SELECT number(address) + size AS end FROM commit WHERE ended_by = 'free'"),
                         [dict(end=0x101000)])

    def test_addresses_are_numbers_that_are_shown_in_hex(self):
        self.assertEqual(self.sql("SELECT address, address / 4096 AS page FROM heap ORDER BY address LIMIT 1 OFFSET 9"),
                         [dict(address="0xa000", page=10)])
        for condition, n in {"address = 0x5000": 1, "address = '0x5000'": 1, "'0x5000' >= address": 5,
                             "address IN ('0x1000', '0x2000')": 2, "address BETWEEN '0x9000' AND '0x10000'": 8,
                             "address = 0x5000 AND '0x1' || '' = '0x1'": 1}.items():
            self.assertEqual(self.sql(f"SELECT count(*) AS n FROM heap WHERE {condition}"), [dict(n=n)], condition)
        kernel, = self.table(self.trace, "pool", "--columns", "address")
        self.assertEqual(self.sql(f"SELECT address FROM pool WHERE number(address) = {kernel['address']}"), [kernel])

    def test_events_come_in_time_order(self):
        times = [row["time"] for row in self.sql("SELECT time FROM events")]
        self.assertEqual(times, sorted(times))

    def test_named_views(self):
        self.assertSameRows(self.sql("SELECT * FROM stack_counts_by_type"),
                            self.table(self.trace, "stack-counts", "--group", "event,process,stack",
                                       "--columns", "count"))
        self.assertEqual(self.sql("SELECT count(*) AS n FROM stack_counts_by_type"), [dict(n=8)])
        self.assertCountEqual(self.sql("SELECT size, end FROM commit_lifetimes"),
                              [dict(size=4096, end=0.00007), dict(size=12288, end=None)])
        rows = self.sql("SELECT source, sum(impacting_size) AS n FROM impacting_size GROUP BY 1",
                        "--range", "0.000055:")
        self.assertEqual({row["source"]: row["n"] for row in rows},
                         dict(heap=-225, commit=-4096, custom=0, pool=0))

    def test_lists(self):
        self.assertEqual(self.sql("SELECT process_name, thread FROM processes JOIN threads USING (process)"
                                  " WHERE pid = 1784"), [dict(process_name="game.exe", thread="324")])
        self.assertEqual(self.sql("SELECT module FROM modules ORDER BY 1"),
                         [dict(module="game.exe"), dict(module="ntoskrnl.exe")])
        self.assertEqual(self.sql("SELECT time, name FROM marks"), [dict(time=0.00004, name="=level")])
        self.assertEqual(self.sql("SELECT count(*) AS n FROM marks"), [dict(n=1)])

    def test_pivot(self):
        self.assertSameRows(
            self.sql("SELECT type, stack, count, peak, at_peak FROM pivot('heap', 'type, stack', '0.00003:',"
                     " '[size]:>5')"),
            self.table(self.trace, "heap", "--group", "type,stack", "--columns", "count,peak,at_peak",
                       "--range", "0.00003:", "--filter", "[size]:>5"))
        self.assertEqual(self.sql("SELECT t.column1 AS name, peak FROM (VALUES ('heap'), ('commit')) t,"
                                  " pivot(t.column1)"),
                         [dict(name="heap", peak=1275), dict(name="commit", peak=16384)])
        for arguments in ("", "'nothing'", "'heap', 'nothing'", "'heap', 'peak'", "'heap', '', 'x'",
                          "'heap', '', '', '[['"):
            self.assertEqual(self.goldbar("sql", self.trace, f"SELECT * FROM pivot({arguments})",
                                          status=2).stdout, "")

    def test_formats(self):
        query = "SELECT name, -1 AS n, NULL AS none, 0.5 AS half, x'00ff' AS blob, char(27) AS esc FROM marks"
        self.assertEqual(self.goldbar("sql", self.trace, query, "--format", "csv").stdout.splitlines(),
                         ["name,n,none,half,blob,esc", "'=level,-1,,0.5,00ff,\\x1b"])
        self.assertEqual(self.goldbar("sql", self.trace, query).stdout.splitlines()[1].split(),
                         ["=level", "-1", "0.5", "00ff", "\\x1b"])

    def test_nothing_can_be_written_or_reached(self):
        for query in ("DELETE FROM processes", "DROP VIEW heap", "CREATE TABLE t (x)",
                      "CREATE TEMP TABLE t (x)",
                      "ATTACH 'other.db' AS other", "VACUUM INTO 'other.db'", "PRAGMA writable_schema = 1",
                      "UPDATE sqlite_master SET sql = ''", "SELECT load_extension('other')", "BEGIN",
                      "SELECT 1; DELETE FROM marks", "CREATE VIRTUAL TABLE t USING fts5 (x)"):
            with self.subTest(query):
                self.assertEqual(self.goldbar("sql", self.trace, query, status=2).stdout, "")
        self.assertFalse((self.tmp / "other.db").exists())

    def test_mistakes_are_pointed_out(self):
        for query, message, place in (("SELECT 'é', sise FROM heap", "no such column: sise",
                                       "line 1, column 13"),
                                      ("SELECT 1\nFROM commit WHERE )", "syntax error", "line 2, column 19"),
                                      ("SELECT * FROM heep", "no such table: heep", "line 1, column 15"),
                                      ('SELECT "sise" FROM heap', "no such column", "column 8"),
                                      ("SELECT (", "incomplete input", "column 9"),
                                      ("/* */", "empty", "")):
            with self.subTest(query):
                self.assertRegex(self.goldbar("sql", self.trace, query, status=2).stderr,
                                 f"{message}.*{place}")

    def test_the_manuals_queries_run(self):
        queries = re.findall(r"```sql\n(.*?)```", (ROOT / "docs" / "sql.md").read_text(), re.DOTALL)
        self.assertGreater(len(queries), 2)
        for query in queries:
            with self.subTest(query):
                self.assertNotEqual(self.sql(query), [])
