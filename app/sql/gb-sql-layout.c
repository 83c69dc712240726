/* gb-sql-layout.c: derives SQL's columns from the engine's, so that a new one needs no change here.
 */
#include "sql/gb-sql-layout.h"

static void
column_clear (gpointer data)
{
  g_free (((GbSqlColumn *) data)->name);
}

static void
add (GArray *columns, const char *prefix, const char *name, GbField field, GbSqlRole role)
{
  GbSqlColumn column = { g_strconcat (prefix, name, NULL), field, role };

  g_array_append_val (columns, column);
}

/* Addresses and amounts are left out: they have about as many values as there are rows. */
static gboolean
is_key (const GbColumn *column)
{
  return gb_column_can_group (column) && !gb_column_can_aggregate (column, GB_AGGREGATE_SUM)
         && !g_str_equal (column->id, "address");
}

/* Elsewhere a row may stand for many things, and `count` counts those. */
static gboolean
counts_rows (const GbTable *table)
{
  return table->shape == GB_SHAPE_BLOCKS
         || (table->shape == GB_SHAPE_EVENTS && !gb_table_is_weighted (table));
}

static void
add_summaries (GArray *columns, const GbTable *table, const GbColumn *column)
{
  static const struct
  {
    const char *prefix;
    GbAggregate aggregate;
  } summaries[] = {
    { "_sum_", GB_AGGREGATE_SUM },
    { "_min_", GB_AGGREGATE_MIN },
    { "_max_", GB_AGGREGATE_MAX },
  };
  gboolean is_amount = column->type == GB_TYPE_COUNT || column->type == GB_TYPE_BYTES;

  /* A group's peak is not made from those of its rows, and SQLite rounds as it adds up times. */
  if ((!is_amount && column->type != GB_TYPE_TIME) || g_str_has_suffix (column->id, "peak"))
    return;
  for (gsize i = is_amount ? 0 : 1; i < G_N_ELEMENTS (summaries); i++)
    if (gb_column_can_aggregate (column, summaries[i].aggregate))
      add (columns, summaries[i].prefix, column->id, (GbField){ column, summaries[i].aggregate },
           GB_SQL_SUMMARY);
  if (g_str_equal (column->id, "count") && counts_rows (table))
    add (columns, "", GB_SQL_ROW_COUNT, (GbField){ column }, GB_SQL_SUMMARY);
}

static void
add_pivot_columns (GArray *columns, GbTrace *trace)
{
  static const char *const arguments[GB_SQL_N_ARGUMENTS] = { "table", "group", "range", "filter" };
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < GB_SQL_N_ARGUMENTS; i++)
    add (columns, "_", arguments[i], (GbField){ 0 }, GB_SQL_ARGUMENT);
  for (const GbTable *const *table = gb_table_list (); *table != NULL; table++)
    {
      g_autofree const GbColumn **own = gb_trace_list_columns (trace, *table, TRUE);

      for (guint i = 0; own[i] != NULL; i++)
        if (g_hash_table_add (seen, (gpointer) own[i]->id))
          add (columns, "", own[i]->id, (GbField){ own[i] }, GB_SQL_PLAIN);
    }
}

GArray *
gb_sql_list_columns (GbTrace *trace, const GbTable *table, GbSqlMode mode)
{
  GArray *columns = g_array_new (FALSE, FALSE, sizeof (GbSqlColumn));
  g_autofree const GbColumn **own = NULL;

  g_array_set_clear_func (columns, column_clear);
  if (mode == GB_SQL_PIVOT)
    {
      add_pivot_columns (columns, trace);
      return columns;
    }

  own = gb_trace_list_columns (trace, table, TRUE);
  for (guint i = 0; own[i] != NULL; i++)
    add (columns, "", own[i]->id, (GbField){ own[i] },
         mode == GB_SQL_ROWS ? GB_SQL_PLAIN
         : is_key (own[i])   ? GB_SQL_KEY
                             : GB_SQL_BARRED);
  for (guint i = 0; mode == GB_SQL_GROUPS && own[i] != NULL; i++)
    add_summaries (columns, table, own[i]);
  return columns;
}

char *
gb_sql_dup_name (const char *prefix, const GbTable *table)
{
  return g_strdelimit (g_strconcat (prefix, table->id, NULL), "-", '_');
}
