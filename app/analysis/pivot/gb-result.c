/* gb-result.c: a view's answer as flat rows: groups, sorted leaves, or rows as they are stored. */
#include "analysis/pivot/gb-result.h"

#include "analysis/pivot/gb-flat-groups-private.h"
#include "analysis/pivot/gb-leaves-internal.h"

struct GbResult
{
  GbAnswer *answer;
  GCancellable *cancellable;
  guint n_slots;
  guint64 n_rows;
  guint64 position;
  GbValue *values;
  GPtrArray *frames; /* a list for each slot */

  /* One of these three is the source. */
  GbFlatGroups *groups;
  GbLeaves *leaves;
  GbScanner *scanner;
  GArray *tasks;
  guint n_tasks_done;

  GbRows rows;
  guint next_row;
  gint64 *columns; /* the values of those rows, slot after slot */
  GbOrigin origin;
};

static GbResult *
result_new (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
            GCancellable *cancellable, GError **error)
{
  GbAnswer *answer = gb_answer_new (trace, view, baseline, cancellable, error);
  GbResult *self;

  if (answer == NULL)
    return NULL;
  self = g_new0 (GbResult, 1);
  self->answer = answer;
  self->cancellable = cancellable ? g_object_ref (cancellable) : NULL;
  self->n_slots = answer->n_groups + answer->n_shown;
  self->values = g_new0 (GbValue, self->n_slots + 1);
  self->frames = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  for (guint i = 0; i < self->n_slots; i++)
    g_ptr_array_add (self->frames, g_ptr_array_new ());
  return self;
}

static gboolean
load_groups (GbResult *self, GError **error)
{
  if (!gb_answer_load (self->answer, self->cancellable, error)
      || !(self->groups = gb_flat_groups_new (self->answer, self->cancellable, error)))
    return FALSE;
  self->n_rows = gb_flat_groups_get_count (self->groups);
  return TRUE;
}

static gboolean
load_leaves (GbResult *self, GError **error)
{
  GbSummary *summary = self->answer->sides[0];

  if (!gb_summary_load (summary, FALSE, self->cancellable, error))
    return FALSE;
  self->leaves = gb_leaves_new (self->answer, (GbSlice){ 0, summary->n_items });
  self->n_rows = gb_summary_count_rows (summary, (GbSlice){ 0, summary->n_items });
  return TRUE;
}

GbResult *
gb_result_new (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
               GCancellable *cancellable, GError **error)
{
  g_autoptr (GbResult) self = result_new (trace, view, baseline, cancellable, error);

  /* Single blocks of two traces have nothing to be matched by, so they compare as one total. */
  if (self == NULL || !(view->group[0] || baseline ? load_groups : load_leaves) (self, error))
    return NULL;
  if (view->limit > 0)
    self->n_rows = MIN (self->n_rows, view->limit);
  return g_steal_pointer (&self);
}

static GbView
without_groups (const GbView *view)
{
  static char *none[] = { NULL };
  GbView copy = *view;

  copy.group = none;
  copy.sort = NULL;
  return copy;
}

GbResult *
gb_result_new_total (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
                     GCancellable *cancellable, GError **error)
{
  GbView whole = without_groups (view);
  g_autoptr (GbResult) self = result_new (trace, &whole, baseline, cancellable, error);

  return self != NULL && load_groups (self, error) ? g_steal_pointer (&self) : NULL;
}

GbResult *
gb_result_new_unordered (GbTrace *trace, const GbView *view, GCancellable *cancellable,
                         GError **error)
{
  GbView whole = without_groups (view);
  GbResult *self = result_new (trace, &whole, NULL, cancellable, error);
  guint needs = GB_ALL_PARTS;

  if (self == NULL)
    return NULL;
  for (guint slot = 0; slot < self->n_slots; slot++)
    needs |= self->answer->sides[0]->slots[slot].getter.needs;
  self->scanner = gb_scanner_new (self->answer->sides[0]->plan, needs);
  self->tasks = gb_scan_list_tasks (self->answer->sides[0]->plan, needs);
  return self;
}

void
gb_result_free (GbResult *self)
{
  g_clear_pointer (&self->groups, gb_flat_groups_free);
  g_clear_pointer (&self->leaves, gb_leaves_free);
  g_clear_pointer (&self->scanner, gb_scanner_free);
  g_clear_pointer (&self->tasks, g_array_unref);
  g_clear_object (&self->cancellable);
  g_ptr_array_unref (self->frames);
  g_free (self->values);
  g_free (self->columns);
  gb_answer_free (self->answer);
  g_free (self);
}

const GbField *
gb_result_get_fields (GbResult *self, guint *n_fields)
{
  if (n_fields != NULL)
    *n_fields = self->n_slots;
  return self->answer->fields;
}

guint
gb_result_count_groups (GbResult *self)
{
  return self->answer->n_groups;
}

static void
take_rows (const GbRows *rows, guint worker, gpointer user_data)
{
  GbResult *self = user_data;

  self->rows = *rows;
  self->next_row = 0;
  self->columns = g_renew (gint64, self->columns, (gsize) self->n_slots * rows->n);
  for (guint slot = 0; slot < self->n_slots; slot++)
    gb_getter_fill_cells (&self->answer->sides[0]->slots[slot].getter, rows,
                          self->columns + (gsize) slot * rows->n);
}

/* FALSE at the end, or with @error set. */
static gboolean
read_more_rows (GbResult *self, GError **error)
{
  const GbRows *rows;

  if (g_cancellable_set_error_if_cancelled (self->cancellable, error))
    return FALSE;
  if (self->scanner != NULL)
    return self->n_tasks_done < self->tasks->len
           && gb_scanner_read (self->scanner,
                               &g_array_index (self->tasks, GbScanTask, self->n_tasks_done++),
                               take_rows, 0, self, error);

  rows =
      gb_leaves_read (self->leaves, self->position,
                      MIN (self->n_rows - self->position, GB_LEAF_BATCH), self->cancellable, error);
  if (rows != NULL)
    take_rows (rows, 0, self);
  return rows != NULL;
}

const GbValue *
gb_result_next (GbResult *self, GError **error)
{
  guint row;

  if (self->scanner == NULL && self->position == self->n_rows)
    return NULL;
  if (self->groups != NULL)
    {
      if (self->position % 1024 == 0
          && g_cancellable_set_error_if_cancelled (self->cancellable, error))
        return NULL;
      for (guint slot = 0; slot < self->n_slots; slot++)
        self->values[slot] = gb_flat_groups_get_value (self->groups, self->position, slot,
                                                       self->frames->pdata[slot]);
      self->position++;
      return self->values;
    }

  do
    while (self->next_row == self->rows.n)
      {
        if (!read_more_rows (self, error))
          return NULL;
      }
  while (self->rows.variants[row = self->next_row++] == GB_DROPPED);

  for (guint slot = 0; slot < self->n_slots; slot++)
    self->values[slot] = gb_answer_get_row_value (self->answer, slot,
                                                  self->columns[(gsize) slot * self->rows.n + row],
                                                  self->frames->pdata[slot]);
  self->origin =
      gb_rows_get_origin (&self->rows, row, self->answer->view->table->shape == GB_SHAPE_BLOCKS);
  self->position++;
  return self->values;
}

const GbOrigin *
gb_result_get_origin (GbResult *self)
{
  return self->groups ? NULL : &self->origin;
}

gboolean
gb_result_compares (GbResult *self)
{
  return self->answer->n_sides > 1;
}

void
gb_result_get_sides (GbResult *self, guint index, GbValue *before, GbValue *after)
{
  guint field = index - self->answer->n_groups;

  *before = gb_flat_groups_get_side_value (self->groups, self->position - 1, field, 1);
  *after = gb_flat_groups_get_side_value (self->groups, self->position - 1, field, 0);
}
