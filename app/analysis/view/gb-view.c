/* gb-view.c: a question about one table, and the ways to change it. */
#include "analysis/view/gb-view.h"

#include "analysis/view/gb-expr.h"

#define COLUMN_LIMIT 200

static void
list_insert (GStrv *list, guint position, const char *text)
{
  char *copy = g_strdup (text);
  guint n = g_strv_length (*list);

  position = MIN (position, n);
  *list = g_renew (char *, *list, n + 2);
  memmove (*list + position + 1, *list + position, (n + 1 - position) * sizeof (char *));
  (*list)[position] = copy;
}

static void
list_remove_at (GStrv list, guint position)
{
  guint n = g_strv_length (list);

  if (position >= n)
    return;
  g_free (list[position]);
  memmove (list + position, list + position + 1, (n - position) * sizeof (char *));
}

static guint
list_find (GStrv list, const char *text)
{
  guint at = 0;

  while (list[at] != NULL && !g_str_equal (list[at], text))
    at++;
  return at;
}

static gboolean
list_has (GStrv list, const char *text)
{
  return list[list_find (list, text)] != NULL;
}

static gboolean
lists_equal (GStrv a, GStrv b)
{
  return g_strv_equal ((const char *const *) a, (const char *const *) b);
}

GbView *
gb_view_new (const GbTable *table)
{
  GStrv empty = (char *[]){ NULL };

  return gb_view_copy (&(GbView){ .table = table,
                                  .group = empty,
                                  .columns = empty,
                                  .range = GB_RANGE_WHOLE,
                                  .filters = empty,
                                  .units = empty,
                                  .hidden_series = empty });
}

GbView *
gb_view_copy (const GbView *self)
{
  GbView *copy = g_memdup2 (self, sizeof *self);

  copy->name = g_strdup (self->name);
  copy->group = g_strdupv (self->group);
  copy->columns = g_strdupv (self->columns);
  copy->filters = g_strdupv (self->filters);
  copy->flip_name = g_strdup (self->flip_name);
  copy->sort = g_strdup (self->sort);
  copy->units = g_strdupv (self->units);
  copy->hidden_series = g_strdupv (self->hidden_series);
  return copy;
}

void
gb_view_free (GbView *self)
{
  g_free (self->name);
  g_strfreev (self->group);
  g_strfreev (self->columns);
  g_strfreev (self->filters);
  g_free (self->flip_name);
  g_free (self->sort);
  g_strfreev (self->units);
  g_strfreev (self->hidden_series);
  g_free (self);
}

gboolean
gb_view_equal (const GbView *a, const GbView *b)
{
  return g_strcmp0 (a->name, b->name) == 0 && a->table == b->table
         && lists_equal (a->group, b->group) && lists_equal (a->columns, b->columns)
         && a->range.from == b->range.from && a->range.to == b->range.to
         && lists_equal (a->filters, b->filters) && a->flip == b->flip
         && g_strcmp0 (a->flip_name, b->flip_name) == 0 && !a->by_module == !b->by_module
         && g_strcmp0 (a->sort, b->sort) == 0 && a->limit == b->limit && a->chart == b->chart
         && !a->full_names == !b->full_names && a->budget == b->budget
         && lists_equal (a->units, b->units) && lists_equal (a->hidden_series, b->hidden_series);
}

static void
replace_text (char **text, char *replacement)
{
  g_free (*text);
  *text = replacement;
}

static gboolean
normalize_list (GbView *self, GStrv list, GError **error)
{
  GbField field;

  if (g_strv_length (list) > COLUMN_LIMIT)
    return gb_fail (error, GB_ERROR_USAGE, _ ("A view can have at most %d columns"), COLUMN_LIMIT);
  for (guint i = 0; list[i] != NULL;)
    {
      if (!gb_field_parse (&field, self->table, list[i], error))
        return FALSE;
      if (list == self->group
          && (field.aggregate != GB_AGGREGATE_DEFAULT || !gb_column_can_group (field.column)))
        return gb_fail (error, GB_ERROR_USAGE,
                        _ ("“%s” is worked out for each group, so rows cannot be grouped by it"),
                        list[i]);
      /* Two columns may not share an id, and the sum of a grouped size is worth having. */
      if (list != self->group && list_has (self->group, field.column->id)
          && gb_field_adds_up (&field))
        field.aggregate = GB_AGGREGATE_SUM;
      replace_text (&list[i], gb_field_dup_id (&field));
      if (list_find (list, list[i]) < i || (list != self->group && list_has (self->group, list[i])))
        list_remove_at (list, i);
      else
        i++;
    }
  return TRUE;
}

gboolean
gb_view_normalize (GbView *self, GError **error)
{
  if (!normalize_list (self, self->group, error) || !normalize_list (self, self->columns, error))
    return FALSE;
  if (self->sort != NULL)
    {
      gboolean descending = self->sort[0] == '-';
      g_autofree char *id = NULL;
      GbField field;

      if (!gb_field_parse (&field, self->table, self->sort + (descending || self->sort[0] == '+'),
                           error))
        return FALSE;
      id = gb_field_dup_id (&field);
      replace_text (&self->sort, g_strconcat (descending ? "-" : "", id, NULL));
    }
  for (guint i = 0; self->filters[i] != NULL; i++)
    if (!gb_expr_check (self->table, self->filters[i], NULL, error))
      return FALSE;
  return self->flip == GB_FLIP_NONE || (self->flip_name != NULL && self->flip_name[0] != '\0')
         || gb_fail (error, GB_ERROR_USAGE, _ ("Callers and callees need the name of a frame"));
}

gboolean
gb_view_place_column (GbView *self, const char *id, gboolean grouped, guint position)
{
  g_autofree char *canonical = NULL;
  GbField field;

  if (!gb_field_parse (&field, self->table, id, NULL)
      || (grouped
          && (field.aggregate != GB_AGGREGATE_DEFAULT || !gb_column_can_group (field.column))))
    return FALSE;
  canonical = gb_field_dup_id (&field);
  list_remove_at (self->group, list_find (self->group, canonical));
  list_remove_at (self->columns, list_find (self->columns, canonical));
  list_insert (grouped ? &self->group : &self->columns, position, canonical);
  return TRUE;
}

void
gb_view_remove_column (GbView *self, const char *id)
{
  g_autofree char *name = g_strdup (id);

  list_remove_at (self->group, list_find (self->group, name));
  list_remove_at (self->columns, list_find (self->columns, name));
  if (self->sort != NULL && g_str_equal (self->sort + (self->sort[0] == '-'), name))
    g_clear_pointer (&self->sort, g_free);
}

void
gb_view_add_filter (GbView *self, const char *query)
{
  if (!list_has (self->filters, query))
    list_insert (&self->filters, G_MAXUINT, query);
}

void
gb_view_remove_filter (GbView *self, guint index)
{
  list_remove_at (self->filters, index);
}

const char *
gb_view_get_stack_column (const GbView *self)
{
  return list_find (self->group, "held_by") < list_find (self->group, "stack") ? "held_by"
                                                                               : "stack";
}

void
gb_view_set_flip (GbView *self, GbFlip flip, const char *name, gboolean by_module)
{
  replace_text (&self->flip_name, flip != GB_FLIP_NONE ? g_strdup (name) : NULL);
  self->flip = flip;
  self->by_module = by_module;
  if (flip != GB_FLIP_NONE && !list_has (self->group, gb_view_get_stack_column (self)))
    gb_view_place_column (self, "stack", TRUE, G_MAXUINT);
}

static guint
find_unit (const GbView *self, const char *id)
{
  guint at = 0;

  while (self->units[at] != NULL
         && !(g_str_has_prefix (self->units[at], id) && self->units[at][strlen (id)] == '='))
    at++;
  return at;
}

const char *
gb_view_get_unit (const GbView *self, const char *id)
{
  const char *entry = self->units[find_unit (self, id)];

  return entry ? entry + strlen (id) + 1 : NULL;
}

void
gb_view_set_unit (GbView *self, const char *id, const char *unit)
{
  g_autofree char *entry = unit ? g_strconcat (id, "=", unit, NULL) : NULL;

  list_remove_at (self->units, find_unit (self, id));
  if (entry != NULL)
    list_insert (&self->units, G_MAXUINT, entry);
}

char *
gb_view_format (const GbView *self, GbTrace *trace, const GbColumn *column, const GbValue *value,
                const char *unit)
{
  if (self->full_names)
    return gb_value_format (value, gb_trace_get_time_scale (trace), unit);
  return gb_column_format_short (column, trace, value, unit);
}
