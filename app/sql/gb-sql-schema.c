/* gb-sql-schema.c: made afresh on every connection, and never read from a trace. */
#include "sql/gb-sql-schema.h"

#include "analysis/report/gb-gaps.h"
#include "base/gb-path.h"
#include "sql/gb-sql-layout.h"

#define COMMIT_ALIAS "commit_lifetimes"
#define STACK_COUNT_COLUMNS "event, process, stack, count"
#define IMPACT_COLUMNS "process, impact, stack, count, size, impacting_size"

static void
bind_string (sqlite3_stmt *insert, int at, const char *text)
{
  sqlite3_bind_text (insert, at, text, -1, SQLITE_STATIC);
}

static void
bind_id (sqlite3_stmt *insert, int at, guint32 id)
{
  if (id != GB_NO_ID)
    sqlite3_bind_int64 (insert, at, id);
}

static void
bind_process (sqlite3_stmt *insert, GbTrace *trace, const GbCatalog *catalog, guint32 id)
{
  const GbProcess *process = gb_catalog_process (catalog, id);

  bind_string (insert, 1, gb_trace_get_process_label (trace, id));
  bind_string (insert, 2, gb_catalog_string (catalog, process->name));
  bind_id (insert, 3, process->pid);
  bind_string (insert, 4, gb_catalog_string (catalog, process->command));
  bind_string (insert, 5, gb_trace_get_process_label (trace, process->parent));
}

static void
bind_thread (sqlite3_stmt *insert, GbTrace *trace, const GbCatalog *catalog, guint32 id)
{
  const GbThread *thread = gb_catalog_thread (catalog, id);

  bind_string (insert, 1, gb_trace_get_process_label (trace, thread->process));
  bind_id (insert, 2, thread->tid);
  bind_string (insert, 3, gb_catalog_string (catalog, thread->name));
}

static void
bind_module (sqlite3_stmt *insert, GbTrace *trace, const GbCatalog *catalog, guint32 id)
{
  const GbModule *module = gb_catalog_module (catalog, id);
  const char *path = gb_catalog_string (catalog, module->path);

  bind_string (insert, 1, path != NULL ? gb_base_name (path) : NULL);
  bind_string (insert, 2, path);
  bind_string (insert, 3, gb_catalog_string (catalog, module->debug_name));
  bind_string (insert, 4, gb_catalog_string (catalog, module->debug_id));
}

static void
bind_mark (sqlite3_stmt *insert, GbTrace *trace, const GbCatalog *catalog, guint32 id)
{
  const GbMark *mark = gb_catalog_mark (catalog, id);

  sqlite3_bind_double (insert, 1, (double) mark->time / (double) gb_trace_get_time_scale (trace));
  bind_string (insert, 2, gb_catalog_string (catalog, mark->name));
  bind_string (insert, 3, gb_trace_get_process_label (trace, mark->process));
}

static void
bind_gap (sqlite3_stmt *insert, GbTrace *trace, const GbCatalog *catalog, guint32 id)
{
  const GbGap *gap = gb_catalog_gap (catalog, id);
  g_autofree const char **tables = gb_gap_list_tables (gap);

  sqlite3_bind_text (insert, 1, g_strjoinv (",", (char **) tables), -1, g_free);
  bind_string (insert, 2, gb_trace_get_process_label (trace, gap->process));
  bind_string (insert, 3, gb_catalog_string (catalog, gap->tag));
  bind_string (insert, 4, gb_gap_get_effect_id (gap));
  if (gap->whole_from > 0)
    sqlite3_bind_double (insert, 5,
                         (double) gap->whole_from / (double) gb_trace_get_time_scale (trace));
  if (gap->count > 0)
    sqlite3_bind_int64 (insert, 6, (gint64) gap->count);
  bind_string (insert, 7, gb_catalog_string (catalog, gap->text));
}

static const struct
{
  const char *name;
  const char *columns;
  const char *values;
  gsize records; /* the offset of their array in the catalog */
  void (*bind) (sqlite3_stmt *insert, GbTrace *trace, const GbCatalog *catalog, guint32 id);
} lists[] = {
  { "processes", "process TEXT, process_name TEXT, pid TEXT, command TEXT, parent TEXT",
    "?, ?, ?, ?, ?", offsetof (GbCatalog, processes), bind_process },
  { "threads", "process TEXT, thread TEXT, thread_name TEXT", "?, ?, ?",
    offsetof (GbCatalog, threads), bind_thread },
  { "modules", "module TEXT, path TEXT, debug_name TEXT, debug_id TEXT", "?, ?, ?, ?",
    offsetof (GbCatalog, modules), bind_module },
  { "marks", "time REAL, name TEXT, process TEXT", "?, ?, ?", offsetof (GbCatalog, marks),
    bind_mark },
  { "gaps", "tables TEXT, process TEXT, tag TEXT, effect TEXT, whole_from REAL, count, cause TEXT",
    "?, ?, ?, ?, ?, ?, ?", offsetof (GbCatalog, gaps), bind_gap },
};

guint
gb_sql_find_list (const char *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    if (g_ascii_strcasecmp (name, lists[i].name) == 0)
      return 1u << i;
  return 0;
}

static int
fill_list (sqlite3 *db, GbTrace *trace, guint list)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  const GArray *records = G_STRUCT_MEMBER (const GArray *, catalog, lists[list].records);
  g_autofree char *sql =
      g_strdup_printf ("INSERT INTO %s VALUES (%s)", lists[list].name, lists[list].values);
  sqlite3_stmt *insert;
  int code = sqlite3_prepare_v2 (db, sql, -1, &insert, NULL);

  for (guint32 id = 1; id < records->len && code == SQLITE_OK; id++)
    {
      sqlite3_clear_bindings (insert);
      lists[list].bind (insert, trace, catalog, id);
      sqlite3_step (insert);
      code = sqlite3_reset (insert);
    }
  sqlite3_finalize (insert);
  return code;
}

int
gb_sql_fill_lists (sqlite3 *db, GbTrace *trace, guint wanted)
{
  int code = SQLITE_OK;

  for (guint i = 0; i < G_N_ELEMENTS (lists) && code == SQLITE_OK; i++)
    if (wanted >> i & 1)
      code = fill_list (db, trace, i);
  return code;
}

const GbTable *
gb_sql_find_view (const GbToken *name)
{
  for (const GbTable *const *table = gb_table_list (); *table != NULL; table++)
    {
      g_autofree char *view = gb_sql_dup_name ("", *table);

      if (gb_token_names (name, view))
        return *table;
    }
  return gb_token_names (name, COMMIT_ALIAS) ? gb_table_find ("commit", NULL) : NULL;
}

/* number('0x1000') is 4096: SQLite's own casts do not read hex. */
static void
number_function (sqlite3_context *context, int n_values, sqlite3_value **values)
{
  gboolean is_integer = sqlite3_value_type (values[0]) == SQLITE_INTEGER;
  const char *text = is_integer ? NULL : (const char *) sqlite3_value_text (values[0]);
  gboolean is_hex = text != NULL && g_str_has_prefix (text, "0x");
  guint64 number;

  if (is_integer)
    sqlite3_result_value (context, values[0]);
  else if (text != NULL
           && g_ascii_string_to_unsigned (is_hex ? text + 2 : text, is_hex ? 16 : 10, 0,
                                          G_MAXUINT64, &number, NULL))
    sqlite3_result_int64 (context, (gint64) number);
}

int
gb_sql_create_schema (sqlite3 *db)
{
  g_autoptr (GString) sql = g_string_new (NULL);
  guint n_sources = 0;
  int code;

  for (const GbTable *const *table = gb_table_list (); *table != NULL; table++)
    {
      g_autofree char *name = gb_sql_dup_name ("", *table);

      g_string_append_printf (sql, "CREATE VIEW \"%s\" AS SELECT * FROM _rows_%s;", name, name);
    }
  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    g_string_append_printf (sql, "CREATE TABLE %s (%s);", lists[i].name, lists[i].columns);
  g_string_append (sql, "CREATE VIEW " COMMIT_ALIAS " AS SELECT * FROM _rows_commit;"
                        "CREATE VIEW stack_counts_by_type AS SELECT " STACK_COUNT_COLUMNS
                        " FROM pivot ('stack-counts', 'event,process,stack');"
                        "CREATE VIEW impacting_size AS ");
  for (const GbTable *const *table = gb_table_list (); *table != NULL; table++)
    if ((*table)->allocator.depth != 0)
      g_string_append_printf (sql,
                              "%sSELECT '%s' AS source, " IMPACT_COLUMNS
                              " FROM pivot ('%s', 'process,impact,stack')",
                              n_sources++ ? " UNION ALL " : "", (*table)->id, (*table)->id);

  code = sqlite3_create_function (db, "number", 1,
                                  SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
                                  number_function, NULL, NULL);
  return code == SQLITE_OK ? sqlite3_exec (db, sql->str, NULL, NULL, NULL) : code;
}

static void
add_line (GStrvBuilder *lines, const char *name, const char *columns)
{
  g_autoptr (GString) line = g_string_new (NULL);

  g_string_printf (line, "%s (%s)", name, columns);
  g_string_replace (line, " TEXT", "", 0);
  g_string_replace (line, " REAL", "", 0);
  g_strv_builder_add (lines, line->str);
}

GStrv
gb_sql_describe_schema (void)
{
  g_autoptr (GStrvBuilder) lines = g_strv_builder_new ();

  for (const GbTable *const *table = gb_table_list (); *table != NULL; table++)
    {
      g_autofree const GbColumn **columns = gb_table_list_columns (*table);
      g_autofree char *name = gb_sql_dup_name ("", *table);
      g_autoptr (GString) ids = g_string_new (NULL);

      for (guint i = 0; columns[i] != NULL; i++)
        g_string_append_printf (ids, "%s%s", i ? ", " : "", columns[i]->id);
      add_line (lines, name, ids->str);
      if (g_str_equal (name, "commit"))
        add_line (lines, COMMIT_ALIAS, ids->str);
    }
  add_line (lines, "stack_counts_by_type", STACK_COUNT_COLUMNS);
  add_line (lines, "impacting_size", "source, " IMPACT_COLUMNS);
  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    add_line (lines, lists[i].name, lists[i].columns);
  return g_strv_builder_end (lines);
}
