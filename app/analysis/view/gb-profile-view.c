/* gb-profile-view.c: what a view means for a trace of profiles. */
#include "analysis/view/gb-profile-view.h"

#include "analysis/trace/gb-sums-internal.h"
#include "analysis/view/gb-term-internal.h"
#include "base/gb-path.h"

static const GbColumnInfo *
find_column (const GbView *self, const char *id)
{
  GbField field;

  return gb_field_parse (&field, self->table, id, NULL) ? gb_column_info (field.column) : NULL;
}

static void
add_ids (GPtrArray *list, const GbView *view, GStrv ids)
{
  for (guint i = 0; ids[i] != NULL; i++)
    if (find_column (view, ids[i]) != NULL)
      g_ptr_array_add (list, (gpointer) find_column (view, ids[i]));
}

static void
add_term (GPtrArray *list, const GbTerm *term)
{
  for (guint i = 0; term->operands != NULL && i < term->operands->len; i++)
    add_term (list, term->operands->pdata[i]);
  if (term->operands == NULL)
    g_ptr_array_add (list, (gpointer) term->column);
}

/* The GbColumnInfos that the view groups or filters by. */
static GPtrArray *
list_used (const GbView *self, gboolean with_shown)
{
  GPtrArray *list = g_ptr_array_new ();

  add_ids (list, self, self->group);
  if (with_shown)
    add_ids (list, self, self->columns);
  for (guint i = 0; self->filters[i] != NULL; i++)
    {
      g_autoptr (GbTerm) term = gb_term_parse (self->table, self->filters[i], NULL, NULL);

      if (term != NULL)
        add_term (list, term);
    }
  return list;
}

static gboolean
tells_profiles_apart (const GbView *self)
{
  g_autoptr (GPtrArray) used = list_used (self, self->group[0] == NULL);

  return g_ptr_array_find (used, gb_column_get (GB_COLUMN_SNAPSHOT), NULL)
         || g_ptr_array_find (used, gb_column_get (GB_COLUMN_TIME), NULL);
}

gboolean
gb_trace_is_one_profile (GbTrace *trace)
{
  return gb_trace_get_catalog (trace)->profiles->len == 2;
}

const GbProfileFile *
gb_view_choose_profile (const GbView *self, GbTrace *trace, const GbRange *range)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);

  if (!self->table->has_sums || self->lists_all_profiles || tells_profiles_apart (self))
    return NULL;
  for (guint i = catalog->profiles->len - 1; i > 0; i--)
    if ((gint64) gb_catalog_profile (catalog, i)->time < range->to)
      return gb_catalog_profile (catalog, i);
  return NULL;
}

char *
gb_view_describe_choice (const GbView *self, GbTrace *trace, const GbRange *range)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  const GbProfileFile *file = gb_view_choose_profile (self, trace, range);

  if (file == NULL || catalog->profiles->len <= 2)
    return NULL;
  return g_strdup_printf (_ ("Snapshot %u of %u: %s"),
                          (guint) (file - gb_catalog_profile (catalog, 0)),
                          catalog->profiles->len - 1, gb_catalog_string (catalog, file->name));
}

gboolean
gb_range_find_profile (GbRange *self, GbTrace *trace, const char *name, GError **error)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  const char *names[] = { name, gb_base_name (name) };
  guint n = catalog->profiles->len - 1;
  guint64 at = 0;

  for (guint pass = 0; pass < G_N_ELEMENTS (names); pass++)
    for (guint i = 1; i <= n && at == 0; i++)
      if (g_str_equal (gb_catalog_string (catalog, gb_catalog_profile (catalog, i)->name),
                       names[pass]))
        at = i;
  if (n == 0)
    return gb_fail (error, GB_ERROR_USAGE, _ ("The trace holds no profiles"));
  if (at == 0 && !g_ascii_string_to_unsigned (name, 10, 1, n, &at, NULL))
    return gb_fail (error, GB_ERROR_USAGE,
                    _ ("There is no snapshot “%s”. Give a file's name, or a number from 1 to %u"),
                    name, n);
  self->from = (gint64) gb_catalog_profile (catalog, at)->time;
  self->to = self->from + 1;
  return TRUE;
}

static gboolean
is_lacking (const GbColumnInfo *info, GbTrace *trace)
{
  return info != NULL && info->is_of_sums
         && !(gb_trace_get_measures (trace) & GB_MEASURE_BIT (info->sum));
}

void
gb_view_fit (GbView *self, GbTrace *trace)
{
  g_autofree const GbColumn **offered = NULL;

  if (!self->table->has_sums || !gb_trace_has_table (trace, self->table))
    return;
  for (guint i = g_strv_length (self->columns); i > 0; i--)
    if (is_lacking (find_column (self, self->columns[i - 1]), trace))
      gb_view_remove_column (self, self->columns[i - 1]);
  if (self->columns[0] != NULL)
    return;
  offered = gb_trace_list_columns (trace, self->table, FALSE);
  for (guint i = 0; offered[i] != NULL; i++)
    if (gb_column_info (offered[i])->is_of_sums)
      gb_view_place_column (self, offered[i]->id, FALSE, G_MAXUINT);
}

gboolean
gb_view_suits (const GbView *self, GbTrace *trace)
{
  if (!self->table->has_sums)
    return TRUE;
  if (tells_profiles_apart (self) && gb_trace_get_catalog (trace)->profiles->len <= 2)
    return FALSE;
  return self->sort == NULL
         || !is_lacking (find_column (self, self->sort + (*self->sort == '-')), trace);
}

gboolean
gb_view_check_labels (const GbView *self, GbTrace *trace, GError **error)
{
  g_autoptr (GPtrArray) used = self->table->has_sums ? list_used (self, TRUE) : NULL;

  if (used != NULL && self->sort != NULL)
    add_ids (used, self, (char *[]){ self->sort + (*self->sort == '-'), NULL });
  for (guint i = 0; used != NULL && i < used->len; i++)
    if (!gb_column_check_label (used->pdata[i], trace, self->table, error))
      return FALSE;
  return TRUE;
}

const GbColumn *
gb_view_choose_measure (const GbView *self, GbTrace *trace)
{
  g_autofree const GbColumn **offered = gb_trace_list_columns (trace, self->table, FALSE);
  g_autoptr (GPtrArray) candidates = g_ptr_array_new ();

  if (self->sort != NULL)
    add_ids (candidates, self, (char *[]){ self->sort + (*self->sort == '-'), NULL });
  add_ids (candidates, self, self->columns);
  for (guint i = 0; offered[i] != NULL; i++)
    g_ptr_array_add (candidates, (gpointer) offered[i]);
  for (guint i = 0; i < candidates->len; i++)
    {
      const GbColumnInfo *info = candidates->pdata[i];

      if (info->is_of_sums && info->column.type == GB_TYPE_BYTES && !is_lacking (info, trace))
        return &info->column;
    }
  return &gb_column_find (self->table, "size", NULL)->column;
}
