/* gb-answer.c: a view's fields and order, on one side or two. */
#include "analysis/pivot/gb-answer-internal.h"

#include "analysis/trace/gb-align-internal.h"
#include "analysis/view/gb-expr.h"
#include "analysis/view/gb-profile-view.h"
#include "base/containers/gb-sort.h"

/* The index of @field among those from @first on, appended if it is not there. */
static guint
find_or_add (GArray *fields, guint first, GbField field)
{
  for (guint i = first; i < fields->len; i++)
    if (g_array_index (fields, GbField, i).column == field.column
        && g_array_index (fields, GbField, i).aggregate == field.aggregate)
      return i;
  return g_array_append_val (fields, field)->len - 1;
}

static guint
choose_weight (GbAnswer *self, GArray *fields)
{
  const GbField *all = (const GbField *) fields->data;
  gboolean is_histogram =
      self->view->chart == GB_CHART_BARS && self->view->sort != NULL && self->sort < self->n_groups;
  gboolean counts = self->view->table->shape == GB_SHAPE_EVENTS || is_histogram;

  if (self->view->sort != NULL && self->sort >= self->n_groups
      && gb_field_adds_up (&all[self->sort]))
    return self->sort;
  for (guint pass = 0; pass < 2; pass++)
    for (guint i = self->n_groups; i < fields->len; i++)
      if (gb_field_adds_up (&all[i])
          && (pass > 0 || (all[i].column->type == GB_TYPE_COUNT) == counts))
        return i;
  return find_or_add (
      fields, self->n_groups,
      (GbField){ &gb_column_find (self->view->table, counts ? "count" : "size", NULL)->column });
}

/* The view has been normalized, so its names parse. */
static void
choose_fields (GbAnswer *self)
{
  const GbView *view = self->view;
  GArray *fields = g_array_new (FALSE, FALSE, sizeof (GbField));
  GbField field;

  for (guint i = 0; view->group[i] && gb_field_parse (&field, view->table, view->group[i], NULL);
       i++)
    g_array_append_val (fields, field);
  self->n_groups = fields->len;
  for (guint i = 0;
       view->columns[i] && gb_field_parse (&field, view->table, view->columns[i], NULL); i++)
    g_array_append_val (fields, field);
  self->n_shown = fields->len - self->n_groups;

  self->descending = view->sort == NULL || view->sort[0] == '-';
  if (view->sort != NULL
      && gb_field_parse (&field, view->table, view->sort + self->descending, NULL))
    self->sort = find_or_add (fields, 0, field);
  self->weight = choose_weight (self, fields) - self->n_groups;
  self->n_fields = fields->len - self->n_groups;
  self->fields = (GbField *) g_array_free (fields, FALSE);

  self->peak = -1;
  for (guint f = 0; f < self->n_fields; f++)
    if (gb_column_info (gb_answer_field (self, f)->column)->role == GB_COLUMN_PEAK)
      self->peak = f;
  /* A weight that is not shown should not decide an order that a shown peak can. */
  if (view->sort == NULL)
    self->sort =
        self->n_groups
        + (self->weight >= self->n_shown && self->peak >= 0 ? (guint) self->peak : self->weight);
}

static gboolean
choose_snapshot (GbView *view, GbTrace *trace, const char *name, GError **error)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  g_autofree char *quoted = gb_expr_quote (name);
  g_autofree char *query = g_strconcat ("[snapshot]:=", quoted, NULL);

  gb_view_add_filter (view, query);
  for (guint i = 1; i < catalog->traits->len; i++)
    if (g_strcmp0 (gb_catalog_string (catalog, gb_catalog_traits (catalog, i)->snapshot), name)
        == 0)
      return TRUE;
  return gb_fail (error, GB_ERROR_USAGE,
                  _ ("There is no snapshot “%s”. Group the table by snapshot to list them"), name);
}

static gboolean
add_side (GbAnswer *self, GbTrace *trace, const GbRange *range, const char *snapshot,
          const GbField *fields, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbView) view = gb_view_copy (self->view);
  GbPlan *plan = snapshot == NULL || choose_snapshot (view, trace, snapshot, error)
                     ? gb_plan_new (trace, view, range, error)
                     : NULL;
  GbSummary *side =
      plan ? gb_summary_new (plan, fields, self->n_groups, self->n_fields, cancellable, error)
           : NULL;

  if (side != NULL)
    self->sides[self->n_sides++] = side;
  return side != NULL;
}

GbAnswer *
gb_answer_new (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
               GCancellable *cancellable, GError **error)
{
  g_autoptr (GbAnswer) self = g_new0 (GbAnswer, 1);

  self->view = gb_view_copy (view);
  if (!gb_view_normalize (self->view, error) || !gb_view_check_labels (self->view, trace, error))
    return NULL;
  choose_fields (self);
  self->omits_unchanged = baseline != NULL && baseline->omits_unchanged && self->n_groups > 0;

  /* Ids differ from run to run, so a comparison goes by names. */
  g_autofree GbField *read =
      g_memdup2 (self->fields, (self->n_groups + self->n_fields) * sizeof (GbField));
  for (guint i = 0; baseline != NULL && i < self->n_groups; i++)
    if (gb_column_info (read[i].column)->role == GB_COLUMN_PROCESS)
      read[i].column = &gb_column_get (GB_COLUMN_PROCESS_NAME)->column;
    else if (gb_column_info (read[i].column)->role == GB_COLUMN_THREAD
             && gb_trace_get_store (baseline->trace) != gb_trace_get_store (trace))
      read[i].column = &gb_column_get (GB_COLUMN_THREAD_NAME)->column;
  for (guint i = 0; i < self->n_groups; i++)
    if (read[i].column->type != self->fields[i].column->type)
      self->fields[i] = read[i];

  g_autoptr (GbTrace) base = baseline ? gb_trace_dup_aligned (baseline->trace, trace) : NULL;
  for (guint i = 0;
       baseline != NULL && gb_trace_get_store (baseline->trace) != gb_trace_get_store (trace)
       && i < self->n_groups;
       i++)
    if (gb_column_info (read[i].column)->role == GB_COLUMN_SITE)
      {
        gb_fail (error, GB_ERROR_USAGE,
                 _ ("Each trace numbers its own call sites. Group by stack instead"));
        return NULL;
      }

  if (!add_side (self, trace, &view->range, baseline ? baseline->new_snapshot : NULL, read,
                 cancellable, error)
      || (baseline != NULL
          && !add_side (self, base, &baseline->range, baseline->snapshot, read, cancellable,
                        error)))
    return NULL;
  return g_steal_pointer (&self);
}

gboolean
gb_answer_load (GbAnswer *self, GCancellable *cancellable, GError **error)
{
  for (guint side = 0; side < self->n_sides; side++)
    if (!gb_summary_load (self->sides[side], TRUE, cancellable, error))
      return FALSE;
  return TRUE;
}

void
gb_answer_free (GbAnswer *self)
{
  for (guint side = 0; side < self->n_sides; side++)
    gb_summary_free (self->sides[side]);
  gb_view_free (self->view);
  g_free (self->fields);
  g_free (self);
}

GbValue
gb_answer_get_value (const GbAnswer *self, const gint64 *cells, const GbSlice *slices, guint field,
                     GPtrArray *frames)
{
  const GbField *shown = gb_answer_field (self, field);
  GbType type = gb_field_get_type (shown);
  gint64 now = cells[field];
  gint64 before = self->n_sides > 1 ? cells[self->n_fields + field] : GB_ABSENT;
  guint side = slices[0].n == 0 && before != GB_ABSENT;

  if (!gb_field_is_amount (shown))
    return gb_getter_get_value (&self->sides[side]->slots[self->n_groups + field].getter,
                                side ? before : now, frames);
  if ((now == GB_ABSENT && before == GB_ABSENT)
      || (self->n_sides > 1 && gb_column_may_lack (gb_column_info (shown->column))
          && (now == GB_ABSENT || before == GB_ABSENT)))
    return (GbValue){ type, TRUE };
  return (GbValue){ type, FALSE,
                    (now == GB_ABSENT ? 0 : now) - (before == GB_ABSENT ? 0 : before) };
}

GbValue
gb_answer_get_side_value (const GbAnswer *self, const gint64 *cells, guint field, guint side)
{
  gint64 number = cells[side * self->n_fields + field];

  return (GbValue){ gb_field_get_type (gb_answer_field (self, field)), number == GB_ABSENT,
                    number != GB_ABSENT ? number : 0 };
}

gboolean
gb_answer_differs (const GbAnswer *self, const gint64 *cells)
{
  for (guint f = 0; f < self->n_fields; f++)
    if (gb_field_is_amount (gb_answer_field (self, f))
        && gb_answer_get_side_value (self, cells, f, 0).number
               != gb_answer_get_side_value (self, cells, f, 1).number)
      return TRUE;
  return FALSE;
}

GbValue
gb_answer_get_row_value (const GbAnswer *self, guint slot, gint64 value, GPtrArray *frames)
{
  const GbGetter *getter = &self->sides[0]->slots[slot].getter;

  if (self->fields[slot].aggregate == GB_AGGREGATE_UNIQUE)
    return (GbValue){ GB_TYPE_COUNT, FALSE, value != gb_getter_get_none (getter) };
  return gb_getter_get_value (getter, value, frames);
}

typedef struct
{
  GbValueFunc get;
  gpointer user_data;
  gboolean descending;
  GPtrArray *frames[2];
} Ordering;

static int
compare_indexes (gconstpointer a, gconstpointer b, gpointer user_data)
{
  Ordering *self = user_data;
  GbValue left = self->get (*(const guint32 *) a, self->frames[0], self->user_data);
  GbValue right = self->get (*(const guint32 *) b, self->frames[1], self->user_data);
  int order = gb_value_compare (&left, &right);

  return self->descending && !left.absent && !right.absent ? -order : order;
}

guint32 *
gb_order_by_value (guint n, GbValueFunc get, gboolean descending, gpointer user_data)
{
  g_autoptr (GPtrArray) left = g_ptr_array_new ();
  g_autoptr (GPtrArray) right = g_ptr_array_new ();
  GbType type = n > 0 ? get (0, left, user_data).type : GB_TYPE_COUNT;
  g_autofree GbPair *pairs = NULL;
  guint32 *order = g_new (guint32, n + 1);

  if (type == GB_TYPE_TEXT || type == GB_TYPE_STACK)
    {
      for (guint i = 0; i < n; i++)
        order[i] = i;
      g_qsort_with_data (order, n, sizeof *order, compare_indexes,
                         &(Ordering){ get, user_data, descending, { left, right } });
      return order;
    }

  pairs = g_new (GbPair, n);
  for (guint i = 0; i < n; i++)
    {
      GbValue value = get (i, left, user_data);
      guint64 key = gb_order_of (type, value.number);

      pairs[i] = (GbPair){ value.absent ? G_MAXUINT64
                           : descending ? G_MAXUINT64 - 1 - key
                                        : key,
                           i };
    }
  gb_sort_pairs (pairs, n);
  for (guint i = 0; i < n; i++)
    order[i] = pairs[i].value;
  return order;
}
