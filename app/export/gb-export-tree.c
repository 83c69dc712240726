/* gb-export-tree.c: a view as an indented tree for people.
 *
 * Numbers come first, because names are long.  As in WPA, only a branch takes an indent, so a run
 * of frames reads straight down.  Stacks can be very deep: nothing here recurses.
 */
#include "export/gb-export.h"

#include "analysis/pivot/gb-pivot.h"
#include "analysis/trace/gb-blame.h"
#include "analysis/trace/gb-estimates.h"
#include "base/gb-units.h"
#include "export/gb-row-writer.h"

#include <math.h>

#define LONG_TREE 250       /* lines */
#define MAX_SMALL_GROUPS 30 /* shown closed under one parent, before the rest are folded */
#define MAX_INDENT 240
#define PAGE_ROWS 16
#define LONGEST_PAGE 4096

typedef struct Line Line;
struct Line
{
  Line *parent;
  char *label;
  GStrv cells;
  GbValue sides[2]; /* in a comparison, the weight before and after */
  gboolean is_frame;
  gboolean is_library; /* a frame that may be folded into a run */
  gboolean under_mine; /* it is, or is below, a frame of the user's */
  gboolean leads_out;  /* it, or something under it, is no library frame */
  gboolean is_merged;  /* into the run that its parent is part of */
  guint n_merged;      /* frames in the longest run under it */
  guint n_children;
  guint n_written; /* of its children */
  char *indent;    /* what its children start with */

  /* Its children that are too small to show. */
  guint64 n_folded;
  gint64 *folded; /* their sum in each column */
};

typedef struct
{
  const GbView *view;
  GbPivot *pivot;
  GbField *fields;
  guint n_fields;
  gboolean compares;
  int weight;   /* an index into the fields, or -1 */
  double whole; /* what shares are of */
  double share;
  gboolean has_folded;
  gboolean has_total;    /* FALSE if the top rows, such as snapshots, must not be added up */
  GPtrArray *lines;      /* the total first */
  guint n_library_lines; /* of those, the ones that will likely be merged */
} Tree;

static void
line_free (gpointer data)
{
  Line *line = data;

  g_free (line->label);
  g_strfreev (line->cells);
  g_free (line->indent);
  g_free (line->folded);
  g_free (line);
}

static gint64
get_number (const GbCell *cell)
{
  return g_ascii_strtoll (cell->plain, NULL, 10);
}

static char *
dup_signed (const char *text, gboolean is_rise)
{
  return g_strconcat (is_rise ? "+" : "", text, NULL);
}

static Line *
add_line (Tree *self, Line *parent, const char *label, const GbCell *cells)
{
  Line *line = g_new0 (Line, 1);

  line->parent = parent;
  line->label = g_strdup (*label != '\0' ? label : _ ("n/a"));
  line->cells = g_new0 (char *, self->n_fields + 1);
  for (guint i = 0; cells != NULL && i < self->n_fields; i++)
    line->cells[i] =
        dup_signed (cells[i].text, self->compares && gb_field_is_amount (&self->fields[i])
                                       && get_number (&cells[i]) > 0);
  line->sides[0] = line->sides[1] = (GbValue){ .absent = TRUE };
  if (cells != NULL && self->compares && self->weight >= 0 && *cells[self->weight].text != '\0')
    {
      line->sides[0] = cells[self->weight].before;
      line->sides[1] = cells[self->weight].after;
    }
  if (parent != NULL)
    parent->n_children++;
  g_ptr_array_add (self->lines, line);
  return line;
}

static void
fold_into (Tree *self, Line *parent, const GbRow *row)
{
  if (parent->n_folded++ == 0)
    parent->folded = g_new0 (gint64, self->n_fields);
  for (guint i = 0; i < self->n_fields; i++)
    parent->folded[i] = (gint64) ((guint64) parent->folded[i] + get_number (&row->cells[i]));
}

/* Drops the library frames under the first of each run, unless they part ways for the user's code.
 */
static void
merge_library_runs (Tree *self)
{
  g_autoptr (GPtrArray) merged = g_ptr_array_new_with_free_func (line_free);
  Line **lines = (Line **) self->lines->pdata;
  guint n_kept = 1;

  for (guint i = 1; i < self->lines->len; i++)
    {
      Line *line = lines[i], *above = line->parent;
      Line *head = above->is_merged ? above->parent : above;

      line->parent = head;
      line->is_merged =
          line->is_library && above->is_library && (above->n_children == 1 || !above->leads_out);
      if (!line->is_merged)
        {
          lines[n_kept++] = line;
          continue;
        }
      line->n_merged = (above->is_merged ? above->n_merged : 0) + line->is_frame;
      head->n_merged = MAX (head->n_merged, line->n_merged);
      g_ptr_array_add (merged, line);
    }

  while (self->lines->len > n_kept)
    g_ptr_array_steal_index (self->lines, self->lines->len - 1);
  for (guint i = 0; i < n_kept; i++)
    lines[i]->n_children = 0;
  for (guint i = 1; i < n_kept; i++)
    lines[i]->parent->n_children++;
}

/* Called after the last child of @line. */
static void
close_line (Tree *self, Line *line)
{
  g_autofree char *count = NULL;
  g_autofree char *label = NULL;
  Line *rest;

  if (line->parent != NULL)
    line->parent->leads_out |= line->leads_out;

  /* A line for every twig along a run of frames would turn the run into a staircase. */
  if (line->n_folded == 0 || (line->parent != NULL && line->n_children == 0)
      || (line->is_frame && line->n_children == 1))
    return;
  count = gb_format_count ((gint64) line->n_folded);
  label = g_strdup_printf (_ ("(%s more)"), count);
  rest = add_line (self, line, label, NULL);
  rest->is_library = line->is_library && !line->leads_out;
  for (guint i = 0; i < self->n_fields; i++)
    {
      GbValue sum = { .type = gb_field_get_type (&self->fields[i]), .number = line->folded[i] };
      g_autofree char *text =
          gb_field_adds_up (&self->fields[i]) && (self->has_total || line->parent != NULL)
              ? gb_value_format (&sum, 1, gb_view_get_unit (self->view, self->view->columns[i]))
              : g_strdup ("");

      rest->cells[i] = dup_signed (text, self->compares && *text != '\0' && sum.number > 0);
    }
}

static gboolean
is_small (Tree *self, const GbRow *row)
{
  double share = self->has_total || row->depth > 0 ? self->share : 1;
  double weight = self->share > 0 ? fabs ((double) get_number (&row->cells[self->weight])) : 0;

  return self->share > 0 && (weight == 0 || weight < share * self->whole);
}

/* @open holds the total and the lines above the last row. */
static void
take_row (Tree *self, GPtrArray *open, const GbRow *row, gboolean small)
{
  Line *parent, *line;

  while (open->len > row->depth + 1)
    close_line (self, g_ptr_array_steal_index (open, open->len - 1));
  parent = open->pdata[open->len - 1];
  self->has_folded |= small;
  if (small && (row->kind != GB_ROW_GROUP || parent->n_children >= MAX_SMALL_GROUPS))
    {
      fold_into (self, parent, row);
      return;
    }
  line = add_line (self, parent, row->shown, row->cells);
  line->is_frame = row->kind == GB_ROW_FRAME;
  line->under_mine = parent->under_mine || row->owner == GB_OWNER_MINE;
  line->is_library = row->kind == GB_ROW_SELF
                         ? parent->is_library
                         : row->owner != 0 && !self->view->full_names
                               && gb_owner_folds (row->owner, line->under_mine);
  line->leads_out = !line->is_library;
  self->n_library_lines += line->is_library && parent->is_library;
  g_ptr_array_add (open, line);
}

/* Takes rows from @page until one has to be opened or closed, which renumbers those after it. */
static gboolean
take_page (Tree *self, GPtrArray *open, const GbPage *page, guint64 *next,
           GCancellable *cancellable, GError **error)
{
  for (guint i = 0; i < page->n_rows; i++)
    {
      const GbRow *row = &page->rows[i];
      gboolean small = is_small (self, row);
      guint64 at = (*next)++;

      take_row (self, open, row, small);
      if (small && row->expanded)
        {
          gb_pivot_collapse (self->pivot, at);
          break;
        }
      if (!small && row->expandable && !row->expanded && !row->holds_leaves)
        return gb_pivot_expand (self->pivot, at, NULL, cancellable, error);
    }
  return TRUE;
}

/* Makes the lines anew, opening only the rows that are large enough.  Gives up past @max_lines. */
static gboolean
collect_lines (Tree *self, guint max_lines, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) open = g_ptr_array_new ();
  guint n_wanted = PAGE_ROWS;
  guint64 next = 0;

  g_ptr_array_set_size (self->lines, 0);
  self->n_library_lines = 0;
  do
    {
      g_autoptr (GbPage) page = gb_pivot_read (self->pivot, next, n_wanted, cancellable, error);

      if (page == NULL)
        return FALSE;
      if (open->len == 0)
        g_ptr_array_add (open, add_line (self, NULL, _ ("Total"), page->totals));
      if (!take_page (self, open, page, &next, cancellable, error))
        return FALSE;
      /* Finding the start of a page costs its depth, so pages grow while they are used whole. */
      n_wanted = next == page->first + n_wanted ? MIN (2 * n_wanted, LONGEST_PAGE) : PAGE_ROWS;
    }
  while (next < gb_pivot_get_n_rows (self->pivot)
         && self->lines->len - self->n_library_lines <= max_lines);
  while (open->len > 0)
    close_line (self, g_ptr_array_steal_index (open, open->len - 1));
  merge_library_runs (self);
  return TRUE;
}

/* The pivot's weight if that is shown, else the first size or count, else -1. */
static int
choose_weight (Tree *self)
{
  const GbField *weight = gb_pivot_get_weight (self->pivot);
  int first = -1;

  for (int i = (int) self->n_fields - 1; i >= 0; i--)
    {
      const GbField *field = &self->fields[i];
      GbType type = gb_field_get_type (field);

      if (weight && field->column == weight->column && field->aggregate == weight->aggregate)
        return i;
      if (type == GB_TYPE_BYTES || type == GB_TYPE_COUNT)
        first = i;
    }
  return first;
}

/* Adds up the top rows regardless of sign: the total of a comparison may well be 0.  Where
 * there is no total, the largest row stands for it and is the only one opened. */
static gboolean
measure_whole (Tree *self, GCancellable *cancellable, GError **error)
{
  self->weight = choose_weight (self);
  for (guint64 at = 0; self->weight >= 0 && at < gb_pivot_get_n_rows (self->pivot); at += PAGE_ROWS)
    {
      g_autoptr (GbPage) page = gb_pivot_read (self->pivot, at, PAGE_ROWS, cancellable, error);

      if (page == NULL)
        return FALSE;
      self->has_total = *page->totals[self->weight].text != '\0';
      for (guint i = 0; i < page->n_rows; i++)
        {
          double weight = fabs ((double) get_number (&page->rows[i].cells[self->weight]));

          self->whole = self->has_total ? self->whole + weight : MAX (self->whole, weight);
        }
    }
  return TRUE;
}

static gboolean
has_stack (const GbView *view)
{
  GbField field;

  for (guint i = 0; view->group[i] != NULL; i++)
    if (gb_field_parse (&field, view->table, view->group[i], NULL)
        && field.column->type == GB_TYPE_STACK)
      return TRUE;
  return FALSE;
}

static gboolean
grow_tree (Tree *self, double min_share, GCancellable *cancellable, GError **error)
{
  static const double shares[] = { 0, 0.01, 0.02, 0.05, 0.1 };
  gboolean is_automatic;

  if (!measure_whole (self, cancellable, error))
    return FALSE;
  is_automatic = min_share < 0 && self->weight >= 0 && has_stack (self->view);
  self->share = self->weight >= 0 ? MAX (min_share, 0) : 0;

  /* Peaks take a sweep of the trace for each opening, but just one for them all. */
  if (((!is_automatic && self->share == 0)
       || g_strv_contains ((const char **) self->view->columns, "peak"))
      && !gb_pivot_expand_all (self->pivot, G_MAXUINT, cancellable, error))
    return FALSE;

  for (guint i = 0; is_automatic && i + 1 < G_N_ELEMENTS (shares); self->share = shares[++i])
    if (!collect_lines (self, LONG_TREE, cancellable, error))
      return FALSE;
    else if (self->lines->len <= LONG_TREE)
      return TRUE;
  return collect_lines (self, G_MAXUINT, cancellable, error);
}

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
dup_indented_label (Line *line)
{
  Line *parent = line->parent;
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
write_lines (Tree *self, FILE *stream, gboolean is_sampled, GError **error)
{
  g_autoptr (GbRowWriter) writer = start_writer (stream, self->view, self->compares, self->weight);

  for (guint i = 0; i < self->lines->len; i++)
    {
      Line *line = self->lines->pdata[i];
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
          g_autofree char *shown = dup_signed (text, is_change && values[i].number > 0);
          GbValue sides[2];

          if (is_change && i == 0)
            {
              gb_result_get_sides (result, i, &sides[0], &sides[1]);
              add_sides (writer, sides, gb_trace_get_time_scale (trace),
                         gb_view_get_unit (view, view->columns[i]));
            }
          add_cell (writer, &fields[i], shown, is_sampled);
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
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (line_free);
  g_autoptr (GbPivot) pivot = NULL;
  Tree self = { .view = view,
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

      /* A single block has its true size. */
      is_sampled &= baseline != NULL || view->table->shape != GB_SHAPE_BLOCKS;
      return result != NULL && write_list (stream, trace, view, result, is_sampled, error);
    }
  for (guint i = 0; i < n_fields; i++)
    if (!gb_field_parse (&fields[i], view->table, view->columns[i], error))
      return FALSE;
  self.pivot = pivot = gb_pivot_new (trace, view, baseline, cancellable, error);
  return pivot != NULL && grow_tree (&self, min_share, cancellable, error)
         && write_lines (&self, stream, is_sampled, error);
}
