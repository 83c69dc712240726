/* gb-text-tree.c: chooses the lines of a tree for people: small branches and library frames fold.
 *
 * Stacks can be very deep: nothing here recurses.
 */
#include "export/gb-text-tree-private.h"

#include "analysis/trace/gb-blame.h"
#include "analysis/trace/gb-estimates.h"
#include "base/gb-units.h"

#include <math.h>

#define LONG_TREE 250       /* lines */
#define MAX_SMALL_GROUPS 30 /* shown closed under one parent, before the rest are folded */
#define PAGE_ROWS 16
#define LONGEST_PAGE 4096

void
gb_text_line_free (gpointer data)
{
  GbTextLine *line = data;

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

char *
gb_text_dup_signed (const char *text, gboolean is_rise)
{
  return g_strconcat (is_rise ? "+" : "", text, NULL);
}

/* That of an estimate is put back as the line is written, before any sign. */
static const char *
skip_mark (const char *text)
{
  return g_str_has_prefix (text, GB_ESTIMATE_MARK) ? text + strlen (GB_ESTIMATE_MARK) : text;
}

static GbTextLine *
add_line (GbTextTree *self, GbTextLine *parent, const char *label, const GbCell *cells)
{
  GbTextLine *line = g_new0 (GbTextLine, 1);

  line->parent = parent;
  line->label = g_strdup (*label != '\0' ? label : _ ("n/a"));
  line->cells = g_new0 (char *, self->n_fields + 1);
  for (guint i = 0; cells != NULL && i < self->n_fields; i++)
    line->cells[i] = gb_text_dup_signed (
        gb_field_is_scaled (&self->fields[i]) ? skip_mark (cells[i].text) : cells[i].text,
        self->compares && gb_field_is_amount (&self->fields[i]) && get_number (&cells[i]) > 0);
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
fold_into (GbTextTree *self, GbTextLine *parent, const GbRow *row)
{
  if (parent->n_folded++ == 0)
    parent->folded = g_new0 (gint64, self->n_fields);
  for (guint i = 0; i < self->n_fields; i++)
    parent->folded[i] = (gint64) ((guint64) parent->folded[i] + get_number (&row->cells[i]));
}

/* Drops the library frames under the first of each run, unless they part ways for the user's code.
 */
static void
merge_library_runs (GbTextTree *self)
{
  g_autoptr (GPtrArray) merged = g_ptr_array_new_with_free_func (gb_text_line_free);
  GbTextLine **lines = (GbTextLine **) self->lines->pdata;
  guint n_kept = 1;

  for (guint i = 1; i < self->lines->len; i++)
    {
      GbTextLine *line = lines[i], *above = line->parent;
      GbTextLine *head = above->is_merged ? above->parent : above;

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
close_line (GbTextTree *self, GbTextLine *line)
{
  g_autofree char *count = NULL;
  g_autofree char *label = NULL;
  GbTextLine *rest;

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

      rest->cells[i] = gb_text_dup_signed (text, self->compares && *text != '\0' && sum.number > 0);
    }
}

static gboolean
is_small (GbTextTree *self, const GbRow *row)
{
  double share = self->has_total || row->depth > 0 ? self->share : 1;
  double weight = self->share > 0 ? fabs ((double) get_number (&row->cells[self->weight])) : 0;

  return self->share > 0 && (weight == 0 || weight < share * self->whole);
}

/* @open holds the total and the lines above the last row. */
static void
take_row (GbTextTree *self, GPtrArray *open, const GbRow *row, gboolean small)
{
  GbTextLine *parent, *line;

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
take_page (GbTextTree *self, GPtrArray *open, const GbPage *page, guint64 *next,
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
collect_lines (GbTextTree *self, guint max_lines, GCancellable *cancellable, GError **error)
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
choose_weight (GbTextTree *self)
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
measure_whole (GbTextTree *self, GCancellable *cancellable, GError **error)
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

gboolean
gb_text_tree_grow (GbTextTree *self, double min_share, GCancellable *cancellable, GError **error)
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
