/* gb-export-tree.c: a view as an indented tree for people.
 *
 * Numbers come first, because names are long.  As in WPA, only a branch takes an indent, so a run
 * of frames reads straight down.
 */
#include "export/gb-export.h"

#include "analysis/trace/gb-blame.h"
#include "analysis/trace/gb-estimates.h"
#include "export/gb-row-writer.h"
#include "export/gb-text-tree-private.h"

#define MAX_INDENT 240

static char *
dup_title (const GbView *view, const char *id)
{
  const char *unit = gb_view_get_unit (view, id);
  g_autofree char *title = NULL;
  GbField field;

  title = gb_field_parse (&field, view->table, id, NULL) ? gb_field_dup_title (&field, view->table)
                                                         : g_strdup (id);
  return unit != NULL ? g_strdup_printf ("%s (%s)", title, unit) : g_steal_pointer (&title);
}

/* The titles of the data columns, then one for the tree if there is one.  In a comparison, the
 * field
 * @detailed (-1 for none) is also shown before and after. */
static GbRowWriter *
start_writer (FILE *stream, const GbView *view, gboolean compares, int detailed)
{
  g_autoptr (GPtrArray) titles = g_ptr_array_new_null_terminated (4, g_free, TRUE);
  g_auto (GStrv) levels = g_new0 (char *, g_strv_length (view->group) + 1);
  GbField field;

  for (int i = 0; view->columns[i] != NULL; i++)
    {
      g_autofree char *title = dup_title (view, view->columns[i]);

      if (compares && i == detailed)
        {
          g_ptr_array_add (titles, g_strdup_printf (_ ("%s Before"), title));
          g_ptr_array_add (titles, g_strdup (_ ("After")));
          g_ptr_array_add (titles, g_strdup (_ ("Change")));
        }
      else if (compares && gb_field_parse (&field, view->table, view->columns[i], NULL)
               && gb_field_is_amount (&field))
        g_ptr_array_add (titles, g_strdup_printf (_ ("%s Change"), title));
      else
        g_ptr_array_add (titles, g_steal_pointer (&title));
    }
  for (guint i = 0; view->group[i] != NULL; i++)
    levels[i] = dup_title (view, view->group[i]);
  if (levels[0] != NULL)
    g_ptr_array_add (titles, g_strjoinv (" / ", levels));
  return gb_row_writer_new (stream, GB_FORMAT_TEXT, (const char **) titles->pdata, 1);
}

static void
add_sides (GbRowWriter *writer, const GbValue sides[2], gint64 time_scale, const char *unit)
{
  for (guint i = 0; i < 2; i++)
    {
      g_autofree char *text = gb_value_format (&sides[i], time_scale, unit);

      gb_row_writer_add_text (writer, text, TRUE);
    }
}

static gboolean
is_number (GbType type)
{
  return type != GB_TYPE_TEXT && type != GB_TYPE_STACK;
}

/* Sets the indent of @line's children as well. */
static char *
dup_indented_label (GbTextLine *line)
{
  GbTextLine *parent = line->parent;
  g_autofree char *more =
      line->n_merged > 0 ? gb_format_folded_run ("", line->n_merged + 1)
                         : g_strdup (line->n_folded > 0 && line->n_children == 0 ? " ..." : "");
  gboolean is_last, is_run;

  if (parent == NULL || parent->parent == NULL)
    {
      line->indent = g_strdup ("");
      return g_strconcat (line->label, more, NULL);
    }
  is_last = ++parent->n_written == parent->n_children;
  is_run = parent->is_frame && line->is_frame && parent->n_children == 1;
  line->indent = is_run || strlen (parent->indent) >= MAX_INDENT
                     ? g_strdup (parent->indent)
                     : g_strconcat (parent->indent, is_last ? "   " : "|  ", NULL);
  return g_strconcat (parent->indent,
                      is_run    ? ""
                      : is_last ? "`- "
                                : "|- ",
                      line->label, more, NULL);
}

static void
add_cell (GbRowWriter *writer, const GbField *field, const char *text, gboolean is_sampled)
{
  g_autofree char *marked = is_sampled && *text != '\0' && gb_field_is_scaled (field)
                                ? g_strconcat (GB_ESTIMATE_MARK, text, NULL)
                                : NULL;

  gb_row_writer_add_text (writer, marked ?: text, is_number (gb_field_get_type (field)));
}

static gboolean
write_lines (GbTextTree *self, FILE *stream, gboolean is_sampled, GError **error)
{
  g_autoptr (GbRowWriter) writer = start_writer (stream, self->view, self->compares, self->weight);

  for (guint i = 0; i < self->lines->len; i++)
    {
      GbTextLine *line = self->lines->pdata[i];
      g_autofree char *label = dup_indented_label (line);

      for (guint cell = 0; cell < self->n_fields; cell++)
        {
          if (self->compares && (int) cell == self->weight)
            add_sides (writer, line->sides, 1,
                       gb_view_get_unit (self->view, self->view->columns[cell]));
          add_cell (writer, &self->fields[cell], line->cells[cell], is_sampled);
        }
      gb_row_writer_add_text (writer, label, FALSE);
      if (!gb_row_writer_end_row (writer, error))
        return FALSE;
    }
  if (!gb_row_writer_finish (writer, error))
    return FALSE;
  if (self->has_folded)
    {
      g_autofree char *title = gb_field_dup_title (&self->fields[self->weight], self->view->table);
      char percent[G_ASCII_DTOSTR_BUF_SIZE];

      fputc ('\n', stream);
      if (!self->has_total)
        fputs (_ ("Only the largest row is opened.\n"), stream);
      fprintf (stream, _ ("Branches under %s%% of %s are folded; --min-share 0 shows them.\n"),
               g_ascii_formatd (percent, sizeof percent, "%g", self->share * 100), title);
    }
  if (is_sampled)
    fprintf (stream, _ ("%s%s marks an estimate from a sample.\n"), self->has_folded ? "" : "\n",
             GB_ESTIMATE_MARK);
  return gb_stream_check (stream, error);
}

static gboolean
write_list (FILE *stream, GbTrace *trace, const GbView *view, GbResult *result, gboolean is_sampled,
            GError **error)
{
  const GbField *fields = gb_result_get_fields (result, NULL);
  gboolean compares = gb_result_compares (result);
  g_autoptr (GbRowWriter) writer =
      start_writer (stream, view, compares, gb_field_is_amount (&fields[0]) ? 0 : -1);
  GError *failure = NULL;
  const GbValue *values;

  while (failure == NULL && (values = gb_result_next (result, &failure)) != NULL)
    {
      for (guint i = 0; view->columns[i] != NULL; i++)
        {
          g_autofree char *text = gb_view_format (view, trace, fields[i].column, &values[i],
                                                  gb_view_get_unit (view, view->columns[i]));
          gboolean is_change = compares && gb_field_is_amount (&fields[i]);
          g_autofree char *shown = gb_text_dup_signed (text, is_change && values[i].number > 0);
          GbValue sides[2];

          if (is_change && i == 0)
            {
              gb_result_get_sides (result, i, &sides[0], &sides[1]);
              add_sides (writer, sides, gb_trace_get_time_scale (trace),
                         gb_view_get_unit (view, view->columns[i]));
            }
          add_cell (writer, &fields[i], shown,
                    is_sampled && (compares || gb_field_is_scaled_in_row (&fields[i], trace)));
        }
      gb_row_writer_end_row (writer, &failure);
    }
  if (failure == NULL)
    return gb_row_writer_finish (writer, error);
  g_propagate_error (error, failure);
  return FALSE;
}

gboolean
gb_export_tree (FILE *stream, GbTrace *trace, const GbView *view, const GbBaseline *baseline,
                double min_share, GCancellable *cancellable, GError **error)
{
  guint n_fields = g_strv_length (view->columns);
  g_autofree GbField *fields = g_new0 (GbField, n_fields);
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (gb_text_line_free);
  g_autoptr (GbPivot) pivot = NULL;
  GbTextTree self = { .view = view,
                      .fields = fields,
                      .n_fields = n_fields,
                      .compares = baseline != NULL,
                      .lines = lines };
  gboolean is_sampled = gb_trace_find_sampling (trace, view->table) != NULL
                        || (baseline && gb_trace_find_sampling (baseline->trace, view->table));

  if (view->group[0] == NULL)
    {
      g_autoptr (GbResult) result = (baseline ? gb_result_new_total : gb_result_new) (
          trace, view, baseline, cancellable, error);

      return result != NULL && write_list (stream, trace, view, result, is_sampled, error);
    }
  for (guint i = 0; i < n_fields; i++)
    if (!gb_field_parse (&fields[i], view->table, view->columns[i], error))
      return FALSE;
  self.pivot = pivot = gb_pivot_new (trace, view, baseline, cancellable, error);
  return pivot != NULL && gb_text_tree_grow (&self, min_share, cancellable, error)
         && write_lines (&self, stream, is_sampled, error);
}
