/* gb-sql-tables.c: each scan of a virtual table is one GbResult, of just the columns used.
 *
 * Simple constraints become the engine's filters.  A filter may let through more than its
 * constraint does, never less, and SQLite tests every constraint again.
 */
#include "sql/gb-sql-tables.h"

#include "analysis/pivot/gb-result.h"
#include "analysis/trace/gb-estimates.h"
#include "analysis/view/gb-expr.h"
#include "base/gb-units.h"
#include "sql/gb-sql-layout.h"

#include <math.h>

#define TIME_LIMIT 1e15 /* below this, a double is exact to well under one unit */

typedef struct
{
  GbSqlSource *source;
  const GbTable *table;
  GbSqlMode mode;
} Kind;

typedef struct
{
  sqlite3_vtab base;
  Kind kind;
  GArray *columns;
} Table;

/* A plan is a list of these as text: "=" and so on for a constraint, "u" for a column used. */
typedef struct
{
  char operation;
  guint column;
} Step;

typedef struct
{
  sqlite3_vtab_cursor base;
  GbResult *result;
  const GbValue *row;
  sqlite3_int64 row_id;
  int *slots; /* for each column, its place in the row, or -1 */
  GString *text;
} Scan;

#define column_at(table, i) (&g_array_index ((table)->columns, GbSqlColumn, i))

static const char *
declared_type (const GbSqlColumn *column)
{
  GbType type = column->field.column ? column->field.column->type : GB_TYPE_TEXT;

  return type == GB_TYPE_COUNT || type == GB_TYPE_BYTES ? "INTEGER"
         : type == GB_TYPE_ADDRESS                      ? GB_SQL_ADDRESS
         : type == GB_TYPE_TIME                         ? "REAL"
                                                        : "TEXT";
}

static int
table_disconnect (sqlite3_vtab *base)
{
  g_array_unref (((Table *) base)->columns);
  g_free (base);
  return SQLITE_OK;
}

static int
table_connect (sqlite3 *db, void *kind, int argc, const char *const *argv, sqlite3_vtab **out,
               char **message)
{
  g_autoptr (GString) sql = g_string_new ("CREATE TABLE x (");
  Table *self = g_new0 (Table, 1);
  int code;

  self->kind = *(Kind *) kind;
  self->columns = gb_sql_list_columns (self->kind.source->trace, self->kind.table, self->kind.mode);
  for (guint i = 0; i < self->columns->len; i++)
    g_string_append_printf (sql, "%s\"%s\" %s%s", i ? ", " : "", column_at (self, i)->name,
                            declared_type (column_at (self, i)),
                            column_at (self, i)->role >= GB_SQL_SUMMARY ? " HIDDEN" : "");
  code = sqlite3_declare_vtab (db, g_string_append_c (sql, ')')->str);
  if (code != SQLITE_OK)
    {
      table_disconnect (&self->base);
      return code;
    }
  *out = &self->base;
  return sqlite3_vtab_config (db, SQLITE_VTAB_INNOCUOUS);
}

/* ---- Planning */

static char
name_operation (sqlite3_index_info *info, int i)
{
  if (!info->aConstraint[i].usable || info->aConstraint[i].iColumn < 0
      || g_ascii_strcasecmp (sqlite3_vtab_collation (info, i), "BINARY") != 0)
    return 0;
  switch (info->aConstraint[i].op)
    {
    case SQLITE_INDEX_CONSTRAINT_EQ:
      return '=';
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE:
      return '<';
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE:
      return '>';
    default:
      return 0;
    }
}

static int
table_best_index (sqlite3_vtab *base, sqlite3_index_info *info)
{
  g_autoptr (GString) plan = g_string_new (NULL);
  Table *self = (Table *) base;
  gboolean may_filter = self->kind.mode != GB_SQL_PIVOT;
  int n_values = 0;

  for (guint i = 0; i < self->columns->len; i++)
    if (info->colUsed >> MIN (i, 63) & 1)
      {
        if (column_at (self, i)->role == GB_SQL_BARRED)
          return SQLITE_CONSTRAINT;
        /* A filter would move the moment of the table's peak. */
        may_filter &= !g_str_equal (column_at (self, i)->name, "at_peak");
        g_string_append_printf (plan, "u%u", i);
      }
  for (int i = 0; i < info->nConstraint; i++)
    {
      int column = info->aConstraint[i].iColumn;
      gboolean is_argument = column >= 0 && column_at (self, column)->role == GB_SQL_ARGUMENT
                             && info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ;
      char operation = name_operation (info, i);
      sqlite3_value *value;

      if (is_argument && operation == 0)
        return SQLITE_CONSTRAINT;
      /* Only constants: a value from IN or a join would cost a whole scan each. */
      if (!is_argument
          && (operation == 0 || !may_filter
              || sqlite3_vtab_rhs_value (info, i, &value) != SQLITE_OK))
        continue;
      info->aConstraintUsage[i].argvIndex = ++n_values;
      info->aConstraintUsage[i].omit = is_argument;
      g_string_append_printf (plan, "%c%d", operation, column);
    }

  /* A filter does not spare the scan, so these tables belong in a join's outer loop.  The same
   * cost keeps SQLite from scanning once for each side of an OR, and merging by row id. */
  info->estimatedCost = 1e12 - 1e6 * n_values;
  info->estimatedRows = 1000000;
  info->idxStr = sqlite3_mprintf ("%s", plan->str);
  info->needToFreeIdxStr = TRUE;
  return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static gboolean
next_step (const char **plan, Step *step)
{
  if (**plan == '\0')
    return FALSE;
  step->operation = **plan;
  step->column = g_ascii_strtoull (*plan + 1, (char **) plan, 10);
  return TRUE;
}

/* ---- From a plan to a view */

static void
append_to (GStrv *list, char *text)
{
  guint length = g_strv_length (*list);

  *list = g_renew (char *, *list, length + 2);
  (*list)[length] = text;
  (*list)[length + 1] = NULL;
}

static void
add_field (GStrv *list, const GbField *field)
{
  g_autofree char *id = gb_field_dup_id (field);

  if (!g_strv_contains ((const char *const *) *list, id))
    append_to (list, g_steal_pointer (&id));
}

/* For the columns that SQL sees as text. */
static char *
equality_to_query (const GbColumn *column, sqlite3_value *value)
{
  int type = sqlite3_value_type (value);
  gboolean is_usable =
      type == SQLITE_TEXT || (type == SQLITE_INTEGER && column->type == GB_TYPE_LABEL);
  const char *text = is_usable ? (const char *) sqlite3_value_text (value) : NULL;
  g_autofree char *quoted = NULL;

  /* Filters take the largest number for an absent one. */
  if (text == NULL || *text == '\0' || !g_utf8_validate (text, sqlite3_value_bytes (value), NULL)
      || g_ascii_strtoull (text, NULL, 0) == G_MAXUINT64)
    return NULL;
  quoted = gb_expr_quote (text);
  return g_strdup_printf ("[%s]:%c%s", column->id, column->type == GB_TYPE_STACK ? '$' : '=',
                          quoted);
}

/* NULL if there is no filter that is sure to keep all that the constraint does. */
static char *
constraint_to_query (GbTrace *trace, const GbColumn *column, char operation, sqlite3_value *value)
{
  const char *comparison = operation == '<' ? "<=" : operation == '>' ? ">=" : "=";
  int type = sqlite3_value_type (value);

  if (column->type == GB_TYPE_ADDRESS)
    return operation == '=' && type == SQLITE_INTEGER && sqlite3_value_int64 (value) != -1
               ? g_strdup_printf ("[%s]:=0x%llx", column->id, sqlite3_value_int64 (value))
               : NULL;
  if (column->type < GB_TYPE_COUNT && operation == '=')
    return equality_to_query (column, value);
  /* Filters go by a sampled block's own bytes, which only this column shows. */
  if (column->type == GB_TYPE_BYTES && !g_str_equal (column->id, "size")
      && gb_trace_has_sampled_blocks (trace))
    return NULL;
  if (column->type == GB_TYPE_BYTES && gb_column_can_group (column) && type == SQLITE_INTEGER
      && sqlite3_value_int64 (value) >= 0)
    return g_strdup_printf ("[%s]:%s%lld", column->id, comparison, sqlite3_value_int64 (value));
  if (column->type == GB_TYPE_TIME && operation != '='
      && (type == SQLITE_INTEGER || type == SQLITE_FLOAT))
    {
      gint64 scale = gb_trace_get_time_scale (trace);
      double bound =
          floor (sqlite3_value_double (value) * (double) scale) + (operation == '<' ? 2 : -1);
      g_autofree char *time =
          bound > 0 && bound < TIME_LIMIT ? gb_format_time ((gint64) bound, scale) : NULL;

      return time ? g_strdup_printf ("[%s]:%s%s", column->id, comparison, time) : NULL;
    }
  return NULL;
}

static GbView *
make_view (Table *self, const char *plan, sqlite3_value **values)
{
  GbView *view = gb_view_new (self->kind.table);
  Step step;

  view->range = self->kind.source->range;
  view->lists_all_profiles = TRUE;
  while (next_step (&plan, &step))
    {
      const GbSqlColumn *column = column_at (self, step.column);
      g_autofree char *query = NULL;

      if (step.operation == 'u')
        add_field (column->role == GB_SQL_KEY ? &view->group : &view->columns, &column->field);
      else
        query = constraint_to_query (self->kind.source->trace, column->field.column, step.operation,
                                     *values++);
      if (query != NULL && column->role != GB_SQL_SUMMARY
          && gb_expr_check (view->table, query, NULL, NULL))
        gb_view_add_filter (view, query);
    }
  /* Unlike a total, a grouping has no row when the table has none, as SQL expects. */
  for (guint i = 0; i < self->columns->len && view->group[0] == NULL; i++)
    if (column_at (self, i)->role == GB_SQL_KEY)
      add_field (&view->group, &column_at (self, i)->field);
  return view;
}

static gboolean
apply_arguments (GbView *view, GbSqlSource *source, const char *const *arguments, GError **error)
{
  const char *range = arguments[GB_SQL_ARGUMENT_RANGE], *filter = arguments[GB_SQL_ARGUMENT_FILTER];
  g_auto (GStrv) names = g_strsplit (arguments[GB_SQL_ARGUMENT_GROUP] ?: "", ",", 0);

  for (guint i = 0; names[i] != NULL; i++)
    {
      GbField field;

      if (!gb_field_parse (&field, view->table, g_strstrip (names[i]), error))
        return FALSE;
      add_field (&view->group, &field);
    }
  if (filter != NULL && *filter != '\0')
    gb_view_add_filter (view, filter);
  view->range = source->range;
  return range == NULL || *range == '\0'
         || gb_range_parse (&view->range, source->trace, range, error);
}

static gboolean
is_measure (const GbColumn *column)
{
  return column->type == GB_TYPE_BYTES
         || (column->type == GB_TYPE_COUNT && gb_column_can_aggregate (column, GB_AGGREGATE_SUM));
}

static GbView *
make_pivot_view (Table *self, const char *plan, sqlite3_value **values, GError **error)
{
  const char *arguments[GB_SQL_N_ARGUMENTS] = { NULL };
  g_autoptr (GbView) view = NULL;
  const GbTable *table;
  GbField field;
  Step step;

  for (const char *at = plan; next_step (&at, &step);)
    if (step.operation == '=')
      arguments[step.column] = (const char *) sqlite3_value_text (*values++);
  if (arguments[GB_SQL_ARGUMENT_TABLE] == NULL)
    {
      gb_fail (error, GB_ERROR_USAGE,
               _ ("pivot needs a table, as in pivot('heap', 'process,stack')"));
      return NULL;
    }
  if ((table = gb_table_find (arguments[GB_SQL_ARGUMENT_TABLE], error)) == NULL)
    return NULL;
  view = gb_view_new (table);
  if (!apply_arguments (view, self->kind.source, arguments, error))
    return NULL;

  while (next_step (&plan, &step))
    if (step.operation == 'u' && step.column >= GB_SQL_N_ARGUMENTS
        && gb_field_parse (&field, table, column_at (self, step.column)->name, NULL)
        && is_measure (field.column)
        && !g_strv_contains ((const char *const *) view->group, field.column->id))
      add_field (&view->columns, &field);
  return g_steal_pointer (&view);
}

static GbResult *
run_view (const Kind *kind, GbView *view, GError **error)
{
  GbSqlSource *source = kind->source;
  gboolean in_time_order = kind->mode == GB_SQL_ROWS && g_str_equal (view->table->id, "events")
                           && g_strv_contains ((const char *const *) view->columns, "time");

  if (view->columns[0] == NULL && !g_strv_contains ((const char *const *) view->group, "count"))
    append_to (&view->columns, g_strdup ("count"));
  if (in_time_order)
    view->sort = g_strdup ("time");
  if (!gb_view_normalize (view, error))
    return NULL;
  if (view->group[0] != NULL || in_time_order)
    return gb_result_new (source->trace, view, NULL, source->cancellable, error);
  if (kind->mode == GB_SQL_PIVOT)
    return gb_result_new_total (source->trace, view, NULL, source->cancellable, error);
  return gb_result_new_unordered (source->trace, view, source->cancellable, error);
}

/* ---- Scanning */

static int
scan_open (sqlite3_vtab *base, sqlite3_vtab_cursor **out)
{
  Scan *self = g_new0 (Scan, 1);

  self->slots = g_new (int, ((Table *) base)->columns->len);
  self->text = g_string_new (NULL);
  *out = &self->base;
  return SQLITE_OK;
}

static int
scan_close (sqlite3_vtab_cursor *base)
{
  Scan *self = (Scan *) base;

  g_clear_pointer (&self->result, gb_result_free);
  g_string_free (self->text, TRUE);
  g_free (self->slots);
  g_free (self);
  return SQLITE_OK;
}

static int
scan_next (sqlite3_vtab_cursor *base)
{
  GError **error = &((Table *) base->pVtab)->kind.source->error;
  Scan *self = (Scan *) base;

  self->row_id++;
  self->row = *error ? NULL : gb_result_next (self->result, error);
  return *error ? SQLITE_ERROR : SQLITE_OK;
}

static int
find_slot (GbResult *result, const GbSqlColumn *column)
{
  g_autofree char *wanted = column->field.column ? gb_field_dup_id (&column->field) : NULL;
  guint n_fields;
  const GbField *fields = gb_result_get_fields (result, &n_fields);

  for (guint i = 0; i < n_fields && wanted != NULL; i++)
    {
      g_autofree char *id = gb_field_dup_id (&fields[i]);

      if (g_str_equal (id, wanted))
        return (int) i;
    }
  return -1;
}

static int
scan_filter (sqlite3_vtab_cursor *base, int number, const char *plan, int n_values,
             sqlite3_value **values)
{
  Table *table = (Table *) base->pVtab;
  GError **error = &table->kind.source->error;
  Scan *self = (Scan *) base;
  g_autoptr (GbView) view = table->kind.mode == GB_SQL_PIVOT
                                ? make_pivot_view (table, plan, values, error)
                                : make_view (table, plan, values);

  g_clear_pointer (&self->result, gb_result_free);
  self->row = NULL;
  self->row_id = 0;
  if (view == NULL || (self->result = run_view (&table->kind, view, error)) == NULL)
    return SQLITE_ERROR;
  for (guint i = 0; i < table->columns->len; i++)
    self->slots[i] = find_slot (self->result, column_at (table, i));
  return scan_next (base);
}

static int
scan_is_done (sqlite3_vtab_cursor *base)
{
  return ((Scan *) base)->row == NULL;
}

static int
scan_column (sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
  GbTrace *trace = ((Table *) base->pVtab)->kind.source->trace;
  Scan *self = (Scan *) base;
  const GbValue *value = self->slots[column] >= 0 ? &self->row[self->slots[column]] : NULL;

  if (value == NULL || (value->absent && value->type != GB_TYPE_STACK))
    sqlite3_result_null (context);
  else if (value->type == GB_TYPE_COUNT || value->type == GB_TYPE_BYTES
           || value->type == GB_TYPE_ADDRESS)
    sqlite3_result_int64 (context, value->number);
  else if (value->type == GB_TYPE_TIME)
    sqlite3_result_double (context,
                           (double) value->number / (double) gb_trace_get_time_scale (trace));
  else
    {
      gb_value_append_plain (value, 1, g_string_truncate (self->text, 0));
      sqlite3_result_text64 (context, self->text->str, self->text->len, SQLITE_TRANSIENT,
                             SQLITE_UTF8);
    }
  return SQLITE_OK;
}

static int
scan_row_id (sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
  *id = ((Scan *) base)->row_id;
  return SQLITE_OK;
}

/* With no xCreate, a module is itself a table of its name. */
static const sqlite3_module module = {
  .xConnect = table_connect,
  .xBestIndex = table_best_index,
  .xDisconnect = table_disconnect,
  .xOpen = scan_open,
  .xClose = scan_close,
  .xFilter = scan_filter,
  .xNext = scan_next,
  .xEof = scan_is_done,
  .xColumn = scan_column,
  .xRowid = scan_row_id,
};

static int
add_table (sqlite3 *db, Kind kind)
{
  g_autofree char *name =
      kind.table == NULL
          ? g_strdup ("pivot")
          : gb_sql_dup_name (kind.mode == GB_SQL_ROWS ? "_rows_" : "_groups_", kind.table);

  return sqlite3_create_module_v2 (db, name, &module, g_memdup2 (&kind, sizeof kind), g_free);
}

int
gb_sql_add_tables (sqlite3 *db, GbSqlSource *source)
{
  int code = add_table (db, (Kind){ source, NULL, GB_SQL_PIVOT });

  for (const GbTable *const *table = gb_table_list (); *table != NULL; table++)
    for (GbSqlMode mode = GB_SQL_ROWS; mode <= GB_SQL_GROUPS && code == SQLITE_OK; mode++)
      code = add_table (db, (Kind){ source, *table, mode });
  return code;
}
