/* gb-inquest.c: findings ask the engine the same questions that their views do. */
#include "analysis/report/findings/gb-inquest-private.h"

#include "analysis/schema/gb-names.h"
#include "analysis/schema/gb-table-internal.h"
#include "analysis/view/gb-expr.h"
#include "base/gb-units.h"

#define LEAST_SHARE 100 /* one in so many */

static void
set_list (GStrv *list, const char *text)
{
  g_strfreev (*list);
  *list = g_strsplit (text, ",", -1);
}

GbView *
gb_inquest_new_view (const GbTable *table, const char *group, const char *columns,
                     const char *filter)
{
  GbView *view = gb_view_new (table);

  set_list (&view->group, group);
  set_list (&view->columns, columns);
  if (filter != NULL)
    gb_view_add_filter (view, filter);
  return view;
}

GbView *
gb_inquest_regroup (const GbView *view, const char *group)
{
  GbView *copy = gb_view_copy (view);

  set_list (&copy->group, group);
  return copy;
}

void
gb_inquest_narrow (GbView *view, const char *column, const char *text)
{
  g_autofree char *quoted = text != NULL ? gb_expr_quote (text) : g_strdup ("null");
  g_autofree char *query = g_strdup_printf ("[%s]:=%s", column, quoted);

  gb_view_add_filter (view, query);
}

const GbTable *
gb_inquest_find_table (GbInquest *self, const char *id)
{
  const GbTable *table = gb_table_find (id, NULL);

  return gb_trace_has_table (self->trace, table) ? table : NULL;
}

const GbTable *
gb_inquest_find_layer (GbInquest *self, GbLayer layer)
{
  for (const GbTable *const *table = gb_table_list (); *table != NULL; table++)
    if (gb_table_info (*table)->layer == layer && gb_trace_has_table (self->trace, *table))
      return *table;
  return NULL;
}

GPtrArray *
gb_inquest_list_tables (GbInquest *self)
{
  gboolean has_heap = gb_inquest_find_table (self, "heap") != NULL;
  GPtrArray *tables = g_ptr_array_new ();

  for (const GbTable *const *table = gb_table_list (); *table != NULL; table++)
    if ((*table)->allocator.depth != 0 && gb_trace_has_table (self->trace, *table)
        && !(has_heap && g_str_equal ((*table)->id, "commit")))
      g_ptr_array_add (tables, (gpointer) *table);
  return tables;
}

static GArray *
read_sums (GbInquest *self, GbResult *result)
{
  GArray *sums = g_array_new (FALSE, FALSE, sizeof (GbSum));
  const GbValue *values;
  guint n_cells;

  if (result == NULL)
    return sums;
  gb_result_get_fields (result, &n_cells);
  g_assert (n_cells <= GB_MOST_CELLS);
  while ((values = gb_result_next (result, &self->error)) != NULL)
    {
      GbSum sum = { 0 };

      for (guint i = 0; i < n_cells; i++)
        {
          sum.texts[i] = values[i].text;
          sum.numbers[i] = values[i].absent ? GB_UNKNOWN : values[i].number;
        }
      g_array_append_val (sums, sum);
    }
  return sums;
}

GArray *
gb_inquest_ask (GbInquest *self, const GbView *view, guint limit, gboolean compares)
{
  GbBaseline baseline = { self->baseline, self->baseline_range };
  g_autoptr (GbResult) result = NULL;
  GbView limited = *view;

  limited.limit = limit;
  if (self->error == NULL)
    result = gb_result_new (self->trace, &limited, compares ? &baseline : NULL, self->cancellable,
                            &self->error);
  return read_sums (self, result);
}

gint64
gb_inquest_total (GbInquest *self, GbTrace *trace, const GbView *view, const char *column)
{
  g_autoptr (GbResult) result = NULL;
  g_autoptr (GArray) sums = NULL;
  GbView whole = *view;

  whole.columns = (char *[]){ (char *) column, NULL };
  if (self->error == NULL)
    result = gb_result_new_total (trace, &whole, NULL, self->cancellable, &self->error);
  sums = read_sums (self, result);
  return sums->len > 0 ? gb_sum_at (sums, 0)->numbers[0] : GB_UNKNOWN;
}

GbFinding *
gb_inquest_add (GbInquest *self, const char *id, const char *title, GbView *view)
{
  GbFinding *finding = g_new (GbFinding, 1);

  *finding = (GbFinding){ id,
                          g_strdup (title),
                          .bytes = GB_UNKNOWN,
                          .standard_error = GB_UNKNOWN,
                          .count = GB_UNKNOWN,
                          .culprits = g_ptr_array_new (),
                          .view = view };
  g_ptr_array_add (self->findings, finding);
  return finding;
}

GbCulprit *
gb_finding_add_line (GbFinding *self, const char *name, gint64 bytes)
{
  GbCulprit *culprit = g_new (GbCulprit, 1);

  *culprit = (GbCulprit){
    .bytes = bytes, .standard_error = GB_UNKNOWN, .count = GB_UNKNOWN, .name = g_strdup (name)
  };
  culprit->amount = g_strdup (bytes != GB_UNKNOWN ? gb_size_text (bytes) : "");
  g_ptr_array_add (self->culprits, culprit);
  return culprit;
}

GbCulprit *
gb_finding_add_site (GbFinding *self, const char *blame, const char *blame_line, gint64 bytes)
{
  g_autofree char *name = blame != NULL ? gb_shorten_function (blame) : g_strdup (_ ("(no stack)"));
  GbCulprit *culprit = gb_finding_add_line (self, name, bytes);

  culprit->blame = g_strdup (blame);
  culprit->blame_line = g_strdup (blame_line);
  culprit->place = blame_line != NULL ? gb_shorten_line (blame_line) : NULL;
  culprit->view = gb_inquest_regroup (self->view, "stack");
  gb_inquest_narrow (culprit->view, "blame", blame);
  if (!self->compares)
    gb_inquest_narrow (culprit->view, "blame_line", blame_line);
  return culprit;
}

void
gb_inquest_add_sites (GbInquest *self, GbFinding *finding, gint64 total, gboolean with_both)
{
  g_autoptr (GbView) view = gb_view_copy (finding->view);
  g_autoptr (GArray) sums = NULL;
  gboolean is_bytes, counted;
  GbField field;

  gb_field_parse (&field, view->table, view->columns[0], NULL);
  is_bytes = field.column->type == GB_TYPE_BYTES;
  counted = with_both && is_bytes;
  g_free (view->sort);
  view->sort = g_strconcat ("-", view->columns[0], NULL);
  if (with_both)
    gb_view_place_column (view, is_bytes ? "count" : "size", FALSE, 1);
  sums = gb_inquest_ask (self, view, GB_MOST_CULPRITS, FALSE);

  for (guint i = 0; i < sums->len; i++)
    {
      const GbSum *sum = gb_sum_at (sums, i);
      gint64 amount = sum->numbers[2], other = with_both ? sum->numbers[3] : GB_UNKNOWN;
      GbCulprit *culprit;

      if (amount <= 0 || (i > 0 && amount < total / LEAST_SHARE))
        break;
      culprit =
          gb_finding_add_site (finding, sum->texts[0], sum->texts[1], is_bytes ? amount : other);
      culprit->count = is_bytes ? other : amount;
      if (!is_bytes)
        {
          g_free (culprit->amount);
          culprit->amount = gb_format_count (amount);
        }
      culprit->remark = counted ? gb_inquest_format_blocks (culprit->count)
                                : g_strdup_printf ("%.0f%%", 100.0 * amount / MAX (total, amount));
    }
}

const char *
gb_inquest_spell (char room[32], GbType type, gint64 number)
{
  g_autofree char *text =
      type == GB_TYPE_BYTES ? gb_format_size (number, NULL) : gb_format_count (number);

  g_strlcpy (room, text, 32);
  return room;
}

char *
gb_inquest_format_time (GbInquest *self, gint64 time)
{
  gint64 scale = gb_trace_get_time_scale (self->trace), step = 1;
  g_autofree char *number = NULL;

  while (step < scale && time / step >= 1000)
    step *= 10;
  number = scale == 1 ? gb_format_count (time) : gb_format_time (time / step * step, scale);
  return g_strconcat (number, " ", gb_trace_get_time_unit (self->trace), NULL);
}

char *
gb_inquest_format_blocks (gint64 count)
{
  return g_strdup_printf (g_dngettext (NULL, "%s block", "%s blocks", count),
                          gb_count_text (count));
}
