/* gb-page.c: rows of a pivot as text that another thread can show. */
#include "analysis/pivot/gb-page-private.h"

#include "analysis/pivot/gb-outline-private.h"
#include "analysis/trace/gb-estimates.h"

typedef struct
{
  GbNodes *nodes;
  const GbPageScale *scale;
  GbPage *page;
  GPtrArray *frames;
  GString *text;
  const char **units;
} Printer;

static gboolean
is_summable (const GbSummary *summary)
{
  GbShape shape = summary->plan->table->table.shape;
  GbGetter snapshot = gb_getter_make (summary->plan->trace, gb_column_get (GB_COLUMN_SNAPSHOT));

  for (guint i = 1; shape == GB_SHAPE_SNAPSHOTS && i < summary->n_items; i++)
    if (gb_getter_at (&snapshot, gb_fact_key (summary->facts, summary->items[i]), 0)
        != gb_getter_at (&snapshot, gb_fact_key (summary->facts, summary->items[0]), 0))
      return FALSE;
  return shape != GB_SHAPE_COUNTERS;
}

/* Gains and losses can cancel in a total, so a top-level row may be the larger. */
GbPageScale *
gb_page_scale_new (GbNodes *nodes)
{
  const GbNode *root = nodes->root;
  GbPageScale *self = g_malloc0 (sizeof *self + nodes->answer->n_fields * sizeof (double));

  self->is_summable = is_summable (nodes->answer->sides[0]);
  for (guint f = 0; f < nodes->answer->n_fields; f++)
    if (gb_field_adds_up (gb_answer_field (nodes->answer, f)) || (int) f == nodes->answer->peak)
      for (guint i = 0; i <= root->n_children; i++)
        {
          const GbNode *node = i < root->n_children ? root->children[i] : root;
          gint64 number =
              gb_answer_get_value (nodes->answer, node->cells, node->slices, f, NULL).number;

          self->full[f] = MAX (self->full[f], (double) ABS (number));
        }
  return self;
}

static GbCell
print_cell (Printer *self, guint field, const GbValue *value)
{
  const GbAnswer *answer = self->nodes->answer;
  GbTrace *trace = answer->sides[0]->plan->trace;
  gint64 time_scale = gb_trace_get_time_scale (trace);
  double scale = self->scale->full[field];

  gb_value_append_plain (value, time_scale, g_string_truncate (self->text, 0));
  return (GbCell){ gb_view_format (answer->view, trace, gb_answer_field (answer, field)->column,
                                   value, self->units[field]),
                   g_strdup (self->text->str),
                   scale > 0 ? CLAMP (value->number / scale, -1, 1) : 0 };
}

static void
mark_if_sampled (const GbAnswer *answer, GbCell *cell)
{
  for (guint side = 0; side < answer->n_sides && *cell->text != '\0'; side++)
    if (gb_trace_find_sampling (answer->sides[side]->plan->trace, answer->view->table) != NULL)
      {
        g_autofree char *text = cell->text;

        cell->text = g_strconcat (GB_ESTIMATE_MARK, text, NULL);
        return;
      }
}

/* Readings of different counters have no common average, least or most. */
static gboolean
mixes_counters (const GbAnswer *answer, const GbNode *node)
{
  const GbSummary *summary = answer->sides[0];
  const GbSlice *slice = &node->slices[0];
  GbGetter counter;

  if (answer->view->table->shape != GB_SHAPE_COUNTERS)
    return FALSE;
  counter =
      gb_getter_make (summary->plan->trace, gb_column_find (answer->view->table, "counter", NULL));
  for (guint i = 1; i < slice->n; i++)
    if (gb_getter_at (&counter, gb_fact_key (summary->facts, summary->items[slice->first + i]), 0)
        != gb_getter_at (&counter, gb_fact_key (summary->facts, summary->items[slice->first]), 0))
      return TRUE;
  return FALSE;
}

static GbCell *
print_group (Printer *self, const GbNode *node)
{
  const GbAnswer *answer = self->nodes->answer;
  GbCell *cells = g_new (GbCell, answer->n_shown + 1);
  gboolean is_mixed = mixes_counters (answer, node);

  for (guint f = 0; f < answer->n_shown; f++)
    {
      GbValue value = gb_answer_get_value (answer, node->cells, node->slices, f, self->frames);

      value.absent |= node->parent == NULL && !self->scale->is_summable
                      && gb_field_adds_up (gb_answer_field (answer, f));
      value.absent |= is_mixed && value.type == GB_TYPE_BYTES;
      cells[f] = print_cell (self, f, &value);
      if (gb_field_is_scaled (gb_answer_field (answer, f)))
        mark_if_sampled (answer, &cells[f]);
      if (answer->n_sides > 1 && gb_field_is_amount (gb_answer_field (answer, f)))
        {
          cells[f].before = gb_answer_get_side_value (answer, node->cells, f, 1);
          cells[f].after = gb_answer_get_side_value (answer, node->cells, f, 0);
        }
    }
  return cells;
}

/* A row stands for the frames of its run that have no rows of their own. */
static char *
dup_shown (GbNodes *nodes, GbNode *node)
{
  g_autofree char *shown = gb_nodes_dup_shown (nodes, node);
  GbNode *next = gb_nodes_follow_run (nodes, node);
  guint n_frames = 1;

  for (; next != NULL && (!node->is_open || next->is_folded); n_frames++)
    next = gb_nodes_follow_run (nodes, next);
  return n_frames > 1 ? gb_format_folded_run (shown, n_frames) : g_steal_pointer (&shown);
}

static void
print_node (Printer *self, GbNode *node, guint64 parent)
{
  GbNodes *nodes = self->nodes;

  self->page->rows[self->page->n_rows++] = (GbRow){
    .kind = node->kind,
    .parent = parent,
    .depth = node->depth - 1,
    .column = node->column,
    .indent = node->indent,
    .expandable = gb_outline_can_open (nodes, node),
    .expanded = node->is_open,
    .holds_leaves = gb_outline_can_open (nodes, node) && gb_nodes_is_last (nodes, node),
    .label = gb_nodes_dup_label (nodes, node),
    .shown = dup_shown (nodes, node),
    .owner = gb_nodes_get_owner (nodes, node),
    .module = g_strdup (gb_nodes_get_module (nodes, node)),
    .cells = print_group (self, node),
  };
}

static char *
label_leaf (GbTrace *trace, const GbRows *rows, guint index)
{
  GbValue address = { GB_TYPE_ADDRESS, FALSE, rows->addresses[index] };
  GbValue time = { GB_TYPE_TIME, FALSE, rows->start_times[index] };
  g_autofree char *where = gb_value_dup_label (&address, trace);
  g_autofree char *when = gb_value_dup_label (&time, trace);

  if (address.number == 0)
    /* Translators: a time and its unit. */
    return g_strdup_printf (_ ("at %s %s"), when, gb_trace_get_time_unit (trace));
  /* Translators: an address, a time and its unit. */
  return g_strdup_printf (_ ("%s at %s %s"), where, when, gb_trace_get_time_unit (trace));
}

static void
print_leaves (Printer *self, GbNode *node, const GbRows *rows)
{
  const GbAnswer *answer = self->nodes->answer;
  g_autofree gint64 *values = g_new (gint64, rows->n);
  GbRow *printed = self->page->rows + self->page->n_rows;
  guint64 parent = gb_outline_get_row (self->nodes, node);

  for (guint i = 0; i < rows->n; i++)
    printed[i] = (GbRow){
      .kind = GB_ROW_LEAF,
      .parent = parent,
      .depth = node->depth,
      .column = MAX (node->column, 0),
      .indent = node->indent + (node->parent != NULL),
      .label = label_leaf (answer->sides[0]->plan->trace, rows, i),
      .origin = gb_rows_get_origin (rows, i, answer->view->table->shape == GB_SHAPE_BLOCKS),
      .cells = g_new (GbCell, answer->n_shown + 1),
    };
  for (guint i = 0; i < rows->n; i++)
    printed[i].shown = g_strdup (printed[i].label);
  for (guint f = 0; f < answer->n_shown; f++)
    {
      gb_getter_fill_cells (&answer->sides[0]->slots[answer->n_groups + f].getter, rows, values);
      for (guint i = 0; i < rows->n; i++)
        {
          GbValue value =
              gb_answer_get_row_value (answer, answer->n_groups + f, values[i], self->frames);

          printed[i].cells[f] = print_cell (self, f, &value);
          if (gb_field_is_scaled_in_row (gb_answer_field (answer, f),
                                         answer->sides[0]->plan->trace))
            mark_if_sampled (answer, &printed[i].cells[f]);
        }
    }
  self->page->n_rows += rows->n;
}

GbPage *
gb_page_new (GbNodes *nodes, const GbPageScale *scale, guint64 first, guint n_rows,
             GCancellable *cancellable, GError **error)
{
  const GbView *view = nodes->answer->view;
  g_autoptr (GbPage) page = g_new0 (GbPage, 1);
  g_autoptr (GPtrArray) frames = g_ptr_array_new ();
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree const char **units = g_new0 (const char *, nodes->answer->n_shown + 1);
  Printer printer = { nodes, scale, page, frames, text, units };

  for (guint f = 0; f < nodes->answer->n_shown; f++)
    units[f] = gb_view_get_unit (view, view->columns[f]);
  page->n_total = nodes->root->n_below;
  page->first = MIN (first, page->n_total);
  page->n_cells = nodes->answer->n_shown;
  page->totals = print_group (&printer, nodes->root);
  n_rows = MIN (n_rows, page->n_total - page->first);
  page->rows = g_new (GbRow, n_rows + 1);

  for (GbPlace place = { NULL }; page->n_rows < n_rows;)
    {
      guint64 row = page->first + page->n_rows;
      /* Finding a row costs its depth, so a run of first children is followed instead. */
      gboolean descends = place.node != NULL && place.leaf == GB_NO_ROW && place.node->is_open
                          && place.node->n_children > 0 && !place.node->children[0]->is_folded;
      const GbRows *rows;

      place = descends ? (GbPlace){ place.node->children[0], GB_NO_ROW }
                       : gb_outline_locate (nodes, row);
      if (place.leaf == GB_NO_ROW)
        print_node (&printer, place.node,
                    descends ? row - 1 : gb_outline_get_row (nodes, place.node->parent));
      else if ((rows =
                    gb_leaves_read (place.node->leaves, place.leaf,
                                    MIN (n_rows - page->n_rows, place.node->n_below - place.leaf),
                                    cancellable, error)))
        print_leaves (&printer, place.node, rows);
      else
        return NULL;
    }
  return g_steal_pointer (&page);
}

static void
free_cells (GbCell *cells, guint n)
{
  for (guint i = 0; i < n; i++)
    {
      g_free (cells[i].text);
      g_free (cells[i].plain);
    }
  g_free (cells);
}

void
gb_page_free (GbPage *self)
{
  for (guint i = 0; i < self->n_rows; i++)
    {
      g_free (self->rows[i].label);
      g_free (self->rows[i].shown);
      g_free (self->rows[i].module);
      free_cells (self->rows[i].cells, self->n_cells);
    }
  free_cells (self->totals, self->totals != NULL ? self->n_cells : 0);
  g_free (self->rows);
  g_free (self);
}
