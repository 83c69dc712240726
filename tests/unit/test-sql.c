/* test-sql.c: SQL gives the same answers whether or not the engine groups and filters for it. */
#include "sql/gb-sql.h"
#include "store/gb-writer.h"

#include "../lib/gb-test.h"

#include <sqlite3.h>

#define N_EVENTS 1500
#define STEP 1000003 /* nanoseconds between events */
#define pick(list) (list)[g_test_rand_int_range (0, G_N_ELEMENTS (list))]

static guint32
make_stack (GbWriter *writer)
{
  static const char *const names[] = { "main", "Load", "load", "a;b", "it's \"quoted\\\"" };
  guint32 module =
      gb_writer_module (writer, &(GbModule){ .path = gb_writer_string (writer, "game") });
  guint32 stack = 0;

  for (int depth = g_test_rand_int_range (0, 3); depth > 0; depth--)
    {
      GbSymbol symbol = { gb_writer_string (writer, pick (names)) };

      stack =
          gb_writer_stack (writer, stack, gb_writer_add_location (writer, module, 0, &symbol, 1));
    }
  return stack;
}

static guint32
make_key (GbWriter *writer, guint32 thread, const char *event)
{
  GbTraits traits = { .heap = 0x100, .event = gb_writer_string (writer, event) };

  return gb_writer_key (writer, gb_catalog_thread (gb_writer_get_catalog (writer), thread)->process,
                        thread, make_stack (writer), gb_writer_traits (writer, &traits));
}

static void
add_event (GbWriter *writer, guint32 thread)
{
  guint64 address = 0x1000 * g_test_rand_int_range (1, 30), size = g_test_rand_int_range (0, 200);

  switch (g_test_rand_int_range (0, 6))
    {
    case 0:
    case 1:
      gb_writer_alloc (writer, GB_LAYER_HEAP, make_key (writer, thread, "malloc"), address, size);
      break;
    case 2:
      gb_writer_free_block (writer, GB_LAYER_HEAP, make_key (writer, thread, "free"), address);
      break;
    case 3:
      gb_writer_claim (writer, GB_LAYER_COMMIT, make_key (writer, thread, NULL), address,
                       64 * size);
      break;
    case 4:
      gb_writer_release (writer, GB_LAYER_COMMIT, make_key (writer, thread, NULL), address,
                         99 * size);
      break;
    default:
      gb_writer_row (writer, GB_LAYER_RESIDENT, make_key (writer, thread, NULL), 0, 4096 * size,
                     size);
      gb_writer_counter (writer, make_key (writer, thread, NULL), size);
    }
}

static GbTrace *
make_trace (void)
{
  g_autofree char *path = gb_test_path ("sql.goldbar");
  g_autoptr (GError) error = NULL;
  g_autoptr (GbWriter) writer = gb_writer_new (path, &error);
  g_autoptr (GbStore) store = NULL;
  guint32 game = gb_writer_add_process (writer, 10, "game");
  guint32 threads[] = {
    0, gb_writer_add_thread (writer, game, 11), gb_writer_add_thread (writer, game, 12),
    gb_writer_add_thread (writer, gb_writer_add_process (writer, 10, "game"), 11),
    gb_writer_add_thread (writer, gb_writer_add_process (writer, 7, "Game"), 70)
  };

  for (gint64 i = 0; i < N_EVENTS; i++)
    {
      gb_writer_set_time (writer, i / 2 * STEP);
      add_event (writer, pick (threads));
    }
  gb_writer_exit (writer, gb_writer_key (writer, game, 0, 0, 0));
  g_assert_true (gb_writer_finish (writer, &error));
  store = gb_store_open (path, NULL, NULL, &error);
  g_assert_no_error (error);
  return gb_trace_new (store, NULL);
}

static int
compare_lines (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char **) a, *(char **) b);
}

/* Whether the last statement that SQLite ran read a view's groups, rather than its single rows. */
static gboolean ran_on_groups;

static int
on_statement (unsigned event, void *data, void *statement, void *text)
{
  ran_on_groups = strstr (text, "_groups_") != NULL;
  return 0;
}

static int
watch_connection (sqlite3 *db, char **message, const sqlite3_api_routines *api)
{
  return sqlite3_trace_v2 (db, SQLITE_TRACE_STMT, on_statement, NULL);
}

/* The column names and the sorted rows, with the type of each cell. */
static char *
answer (GbTrace *trace, GbRange range, const char *query, gboolean *is_pivoted)
{
  g_autoptr (GPtrArray) lines = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  g_autoptr (GString) line = g_string_new (NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (GbSql) sql = gb_sql_new (trace, &range, query, NULL, NULL, &error);
  const GbSqlCell *cells;

  if (error != NULL)
    g_error ("%s: %s", query, error->message);
  for (guint i = 0; i < gb_sql_get_n_columns (sql); i++)
    g_string_append_printf (line, " %s", gb_sql_get_column_name (sql, i));
  g_ptr_array_add (lines, g_strdup (line->str));
  while ((cells = gb_sql_next (sql, &error)) != NULL)
    {
      g_string_truncate (line, 0);
      for (guint i = 0; i < gb_sql_get_n_columns (sql); i++)
        g_string_append_printf (line, "%d:%s|", cells[i].type, cells[i].text);
      g_ptr_array_add (lines, g_strdup (line->str));
    }
  g_assert_no_error (error);
  *is_pivoted = ran_on_groups;
  g_ptr_array_sort (lines, compare_lines);
  return g_strjoinv ("\n", (char **) lines->pdata);
}

/* Runs @query with @view for its "@", and again behind a subquery that SQLite cannot see into.
 * Returns whether the engine did the grouping. */
static gboolean
compare_ways (GbTrace *trace, GbRange range, const char *query, const char *view)
{
  g_autofree char *opaque = g_strdup_printf ("(SELECT * FROM %s LIMIT -1 OFFSET 0)", view);
  g_autoptr (GString) fast = g_string_new (query);
  g_autoptr (GString) slow = g_string_new (query);
  g_autofree char *got = NULL;
  g_autofree char *wanted = NULL;
  gboolean is_pivoted;

  g_string_replace (fast, "@", view, 0);
  g_string_replace (slow, "@", opaque, 0);
  wanted = answer (trace, range, slow->str, &is_pivoted);
  g_assert_false (is_pivoted);
  got = answer (trace, range, fast->str, &is_pivoted);
  if (!g_str_equal (got, wanted))
    g_test_message ("%s", fast->str);
  g_assert_cmpstr (got, ==, wanted);
  return is_pivoted;
}

static void
test_random_queries (void)
{
  static const char *const views[] = { "heap",         "commit",   "pool",    "events",
                                       "stack_counts", "resident", "counters" };
  static const char *const keys[] = { "process",
                                      "pid",
                                      "thread",
                                      "stack",
                                      "function",
                                      "lower (process_name)",
                                      "length (stack) > 9",
                                      "size",
                                      "type",
                                      "ended_by",
                                      "free_stack",
                                      "size_class" };
  static const char *const sums[] = { "count(*)",
                                      "sum(size)",
                                      "SUM(t.\"count\") * 2",
                                      "min(size)",
                                      "max(size)",
                                      "count(DISTINCT stack)",
                                      "max(function)",
                                      "count(thread)",
                                      "sum(size + 1)",
                                      "sum(impacting_size)",
                                      "sum(leaked)",
                                      "max(end)",
                                      "min(lifetime)",
                                      "sum(peak)",
                                      "sum(at_peak)" };
  static const char *const conditions[] = { "1",
                                            "process = 'game (10)'",
                                            "process = 'game'",
                                            "process = 'GAME (10)' COLLATE NOCASE",
                                            "pid = 10",
                                            "thread = '11' OR thread IS NULL",
                                            "stack LIKE '%load%'",
                                            "stack = 'game!main;game!a;b'",
                                            "stack = ''",
                                            "function = 'it''s \"quoted\\\"'",
                                            "function IN ('main', 'Load')",
                                            "size > 100",
                                            "size <= 64 AND size >= 7",
                                            "size < 99.5",
                                            "address = '0x5000'",
                                            "type = 'AIFO'",
                                            "type = 'aifo'",
                                            "start >= 0.100000300",
                                            "start <= 0.100000300",
                                            "end > 0.2 AND end <= 0.749002247",
                                            "lifetime < 0.02",
                                            "free_thread = 12" };
  /* How many of each suit a table that has no blocks. */
  const int n_block_views = 3, n_keys = 8, n_sums = 9, n_conditions = 15;
  g_autoptr (GbTrace) trace = make_trace ();
  guint n_pivoted = 0;

  for (guint i = 0; i < GB_ROUNDS (400); i++)
    {
      int view = g_test_rand_int_range (0, G_N_ELEMENTS (views));
      gboolean any = view < n_block_views;
      GbRange range = i % 2 ? GB_RANGE_WHOLE : (GbRange){ 90 * STEP, 400 * STEP };
      const char *key = any ? pick (keys) : keys[g_test_rand_int_range (0, n_keys)];
      const char *sum = any ? pick (sums) : sums[g_test_rand_int_range (0, n_sums)];
      const char *condition =
          any ? pick (conditions) : conditions[g_test_rand_int_range (0, n_conditions)];
      g_autofree char *query =
          i % 5 == 0 ? g_strdup_printf ("SELECT %s, sum(count) FROM @ t WHERE %s", sum, condition)
                     : g_strdup_printf ("SELECT %s, %s FROM @ AS t WHERE %s GROUP BY 1", key, sum,
                                        condition);

      n_pivoted += compare_ways (trace, range, query, views[view]);
    }
  g_assert_cmpuint (n_pivoted, >, GB_ROUNDS (100));
}

static void
test_shapes (void)
{
  static const struct
  {
    const char *query;
    gboolean is_pivoted;
  } shapes[] = {
    { "select count(*) from @;", TRUE },
    { "SELECT DISTINCT process, type FROM @", TRUE },
    { "SELECT 1 FROM @ GROUP BY 'x'", TRUE },
    { "SELECT heap, site, sum(temporary) FROM @ GROUP BY 1, 2", TRUE },
    { "SELECT stack, sum(size) AS n FROM @ GROUP BY stack HAVING n > 9 ORDER BY n DESC, 1 LIMIT 3",
      TRUE },
    { "SELECT 'count(*)', /* from */ sum([size]) FROM @ -- , size", TRUE },
    { "SELECT sum(size), count(*) FROM @ WHERE process = 'game (10)' AND type = 'AIFO'", TRUE },
    { "SELECT thread, sum(leaked) FROM @ WHERE stack LIKE '%load%' OR pid IN (7) GROUP BY 1",
      TRUE },
    { "SELECT process FROM @", FALSE },
    { "SELECT max(process, thread) FROM @", FALSE },
    { "SELECT length(process) AS size, count(*) FROM @ WHERE size > 9 GROUP BY 1", FALSE },
    { "SELECT sum(size) FILTER (WHERE pid = 7) FROM @", FALSE },
    { "SELECT process, count(*) OVER () FROM @", FALSE },
    { "SELECT sum(DISTINCT size) FROM @", FALSE },
    { "SELECT sum(pid) FROM @", FALSE },
    { "SELECT avg(size), length(group_concat(pid)) FROM @", FALSE },
    { "SELECT count(*) FROM @, processes", FALSE },
    { "SELECT count(*) FROM @ h JOIN threads t ON h.thread = t.thread", FALSE },
    { "SELECT count(*) FROM @ WHERE process = 'Game (7)' OR thread = 12 OR size > 190", FALSE },
    { "SELECT count(*) FROM @ UNION ALL SELECT 1", FALSE },
    { "SELECT count(*) > 0 FROM @ WHERE random() % 2", FALSE },
  };
  g_autoptr (GbTrace) trace = make_trace ();

  for (gsize i = 0; i < G_N_ELEMENTS (shapes); i++)
    if (compare_ways (trace, GB_RANGE_WHOLE, shapes[i].query, "heap") != shapes[i].is_pivoted)
      g_test_fail_printf ("%s", shapes[i].query);
  g_assert_true (compare_ways (
      trace, GB_RANGE_WHOLE, "SELECT stack, sum(size) FROM @ WHERE impact = 'Impacting' GROUP BY 1",
      "commit_lifetimes"));
  /* Here a row stands for many pages. */
  g_assert_false (compare_ways (trace, GB_RANGE_WHOLE, "SELECT count(*) FROM @", "resident"));
}

static void
test_cancel (void)
{
  static const char *const queries[] = {
    "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n",
    "SELECT process, sum(size) FROM heap GROUP BY 1"
  };
  g_autoptr (GbTrace) trace = make_trace ();

  for (gsize i = 0; i < G_N_ELEMENTS (queries); i++)
    {
      g_autoptr (GCancellable) cancellable = g_cancellable_new ();
      g_autoptr (GError) error = NULL;
      g_autoptr (GbSql) sql =
          gb_sql_new (trace, &GB_RANGE_WHOLE, queries[i], NULL, cancellable, &error);

      g_assert_no_error (error);
      g_cancellable_cancel (cancellable);
      g_assert_null (gb_sql_next (sql, &error));
      g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
    }
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  sqlite3_auto_extension (G_CALLBACK (watch_connection));
  g_test_add_func ("/sql/random-queries", test_random_queries);
  g_test_add_func ("/sql/shapes", test_shapes);
  g_test_add_func ("/sql/cancel", test_cancel);
  return g_test_run ();
}
