/* gb-getter.c: reading any column through its row, and putting its values in order. */
#include "analysis/columns/gb-getter-internal.h"

#include "base/containers/gb-sort.h"
#include "base/gb-simd.h"
#include "base/gb-units.h"

#define SIGN ((guint64) 1 << 63)

GbGetter
gb_getter_make (GbTrace *trace, const GbColumnInfo *info)
{
  GbGetter self = { info, trace, gb_trace_get_catalog (trace), info->needs };

  if (info->source == GB_FROM_FREE_KEY)
    self.needs |= GB_PART_BIT (GB_PART_FREE_KEY);
  if (info->source == GB_FROM_MEASURE)
    self.needs |= GB_PART_BIT (GB_PART_SIZE);
  if (info->prepare != NULL)
    info->prepare (&self);
  return self;
}

static void
fill_measures (const GbGetter *self, const GbRows *rows, const guint64 *counts,
               const guint64 *sizes, gint64 *values)
{
  for (guint i = 0; i < rows->n; i++)
    values[i] = gb_getter_measure (self, rows->keys[i], rows->variants[i], counts ? counts[i] : 1,
                                   sizes[i]);
}

void
gb_getter_fill (const GbGetter *self, const GbRows *rows, gint64 *values)
{
  const guint64 *keys = self->info->source == GB_FROM_FREE_KEY ? rows->free_keys : rows->keys;

  if (self->info->fill != NULL)
    self->info->fill (self, rows, values);
  else if (self->info->source == GB_FROM_MEASURE)
    fill_measures (self, rows, rows->samples ? NULL : rows->counts, gb_rows_get_own_sizes (rows),
                   values);
  else
    for (guint i = 0; i < rows->n; i++)
      values[i] =
          rows->variants[i] == GB_DROPPED ? 0 : gb_getter_at (self, keys[i], rows->variants[i]);
}

void
gb_getter_fill_cells (const GbGetter *self, const GbRows *rows, gint64 *values)
{
  if (self->info->source == GB_FROM_MEASURE && self->info->fill == NULL)
    fill_measures (self, rows, rows->counts, rows->sizes, values);
  else
    gb_getter_fill (self, rows, values);
}

const char *
gb_getter_get_text (const GbGetter *self, gint64 value)
{
  return self->info->name_value ? self->info->name_value (value)
                                : gb_catalog_string (self->catalog, value);
}

GbValue
gb_getter_get_value (const GbGetter *self, gint64 value, GPtrArray *frames)
{
  GbValue result = { .type = self->info->column.type, .absent = value == GB_ABSENT };

  if (result.absent)
    return result;
  if (result.type == GB_TYPE_STACK)
    {
      gb_stacks_list_labels (self->stacks, value, frames);
      result.frames = (const char *const *) frames->pdata;
      result.n_frames = frames->len;
    }
  else if (result.type == GB_TYPE_TEXT)
    result.text = gb_getter_get_text (self, value);
  /* A size class sorts by its number. */
  if (result.type > GB_TYPE_STACK || result.type == GB_TYPE_LABEL
      || self->info->role == GB_COLUMN_SIZE_CLASS)
    result.number = value;
  return result;
}

static inline guint64
order_of (GbType type, gint64 value)
{
  if (value == GB_ABSENT)
    return G_MAXUINT64;
  if (type >= GB_TYPE_COUNT)
    return (guint64) value ^ SIGN;
  /* Unsigned values close the gap that GB_ABSENT leaves, so that the largest is not taken for it.
   */
  return (guint64) value - ((guint64) value > (guint64) GB_ABSENT);
}

guint64
gb_order_of (GbType type, gint64 value)
{
  return order_of (type, value);
}

GB_VECTORIZED static void
order_all (GbType type, gint64 *values, gsize n)
{
  for (gsize i = 0; i < n; i++)
    values[i] = order_of (type, values[i]);
}

void
gb_order_all (GbType type, gint64 *values, gsize n)
{
  order_all (type, values, n);
}

gint64
gb_order_to_value (GbType type, guint64 order)
{
  return (gint64) (type >= GB_TYPE_COUNT ? order ^ SIGN : order + (order >= (guint64) GB_ABSENT));
}

int
gb_value_compare (const GbValue *a, const GbValue *b)
{
  guint64 left = gb_order_of (a->type, a->absent ? GB_ABSENT : a->number);
  guint64 right = gb_order_of (b->type, b->absent ? GB_ABSENT : b->number);

  if (left != right || a->absent)
    return (left > right) - (left < right);
  if (a->type == GB_TYPE_TEXT)
    return gb_compare_naturally (a->text, b->text);
  for (guint i = 0; i < MIN (a->n_frames, b->n_frames); i++)
    if (a->frames[i] != b->frames[i] && !g_str_equal (a->frames[i], b->frames[i]))
      return gb_compare_naturally (a->frames[i], b->frames[i]);
  return (a->n_frames > b->n_frames) - (a->n_frames < b->n_frames);
}

typedef struct
{
  const GbGetter *getter;
  GPtrArray *frames[2];
} Ranking;

static int
compare_distinct (gconstpointer a, gconstpointer b, gpointer user_data)
{
  Ranking *ranking = user_data;
  GbValue left =
      gb_getter_get_value (ranking->getter, ((const GbPair *) a)->key, ranking->frames[0]);
  GbValue right =
      gb_getter_get_value (ranking->getter, ((const GbPair *) b)->key, ranking->frames[1]);

  return gb_value_compare (&left, &right);
}

void
gb_getter_rank (const GbGetter *self, gint64 *values, gsize n)
{
  GbType type = self->info->column.type;
  g_autoptr (GPtrArray) left = g_ptr_array_new ();
  g_autoptr (GPtrArray) right = g_ptr_array_new ();
  g_autofree GbPair *all = NULL;
  g_autofree GbPair *distinct = NULL;
  gsize n_distinct = 0;

  if (type != GB_TYPE_TEXT && type != GB_TYPE_STACK)
    {
      gb_order_all (type, values, n);
      return;
    }

  all = g_new (GbPair, n);
  distinct = g_new (GbPair, n);
  for (gsize i = 0; i < n; i++)
    all[i] = (GbPair){ values[i], i };
  gb_sort_pairs (all, n);
  for (gsize i = 0; i < n; i++)
    if (i == 0 || all[i].key != all[i - 1].key)
      distinct[n_distinct++] = (GbPair){ all[i].key, i };
  g_qsort_with_data (distinct, n_distinct, sizeof (GbPair), compare_distinct,
                     &(Ranking){ self, { left, right } });
  for (gsize rank = 0; rank < n_distinct; rank++)
    for (gsize i = distinct[rank].value; i < n && all[i].key == distinct[rank].key; i++)
      values[all[i].value] = (gint64) all[i].key == GB_ABSENT ? G_MAXUINT64 : rank;
}
