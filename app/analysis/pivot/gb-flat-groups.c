/* gb-flat-groups.c: each distinct combination of the group columns.
 *
 * In a comparison the two sides' groups are matched by a 128-bit hash of their names, since the
 * names of a million deep stacks would not fit in memory.
 */
#include "analysis/pivot/gb-flat-groups-private.h"

#include "base/containers/gb-containers.h"

#include <xxhash.h>

typedef struct
{
  GbSlice slices[2]; /* empty on a side that lacks it */
} Group;

struct GbFlatGroups
{
  const GbAnswer *answer;
  GArray *groups;
  gint64 *cells;
  guint32 *order;
  guint n_listed;
};

typedef struct
{
  XXH128_hash_t name;
  guint32 group;
} Match;

/* Sorts the side's items and returns the GbSlices of equal values. */
static GArray *
cut_into_slices (GbSummary *side)
{
  g_autofree gint64 *values = g_new (gint64, side->n_items + 1);
  GArray *slices = g_array_new (FALSE, FALSE, sizeof (GbSlice));

  g_array_append_vals (slices, &(GbSlice){ 0, side->n_items }, 1);
  for (guint column = 0; column < side->n_groups; column++)
    {
      g_autoptr (GArray) coarser = slices;

      slices = g_array_new (FALSE, FALSE, sizeof (GbSlice));
      for (guint s = 0; s < coarser->len; s++)
        {
          GbSlice slice = g_array_index (coarser, GbSlice, s);

          gb_summary_sort (side, slice, column, values);
          for (guint32 first = slice.first, end = first; first < slice.first + slice.n; first = end)
            {
              while (end < slice.first + slice.n && values[end] == values[first])
                end++;
              g_array_append_vals (slices, &(GbSlice){ first, end - first }, 1);
            }
        }
    }
  return slices;
}

static GbValue
get_group_value (const GbSummary *side, GbSlice slice, guint column, GPtrArray *frames)
{
  return gb_getter_get_value (&side->slots[column].getter,
                              gb_summary_get_value (side, column, side->items[slice.first]),
                              frames);
}

static XXH128_hash_t
hash_names (const GbSummary *side, GbSlice slice, GString *text, GPtrArray *frames)
{
  g_string_truncate (text, 0);
  for (guint column = 0; column < side->n_groups; column++)
    {
      GbValue value = get_group_value (side, slice, column, frames);

      gb_value_append_plain (&value, 1, text);
      g_string_append_c (text, '\0');
    }
  return XXH3_128bits (text->str, text->len);
}

static void
find_groups (GbFlatGroups *self)
{
  g_autoptr (GArray) matches = gb_array_new_numbered (sizeof (Match));
  g_autoptr (GbIntern) index = gb_intern_new (matches, sizeof (XXH128_hash_t));
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GPtrArray) frames = g_ptr_array_new ();

  for (guint side = 0; side < self->answer->n_sides; side++)
    {
      g_autoptr (GArray) slices = cut_into_slices (self->answer->sides[side]);

      for (guint s = 0; s < slices->len; s++)
        {
          GbSlice slice = g_array_index (slices, GbSlice, s);
          guint32 group = self->groups->len;

          if (self->answer->n_sides > 1)
            {
              Match match = { hash_names (self->answer->sides[side], slice, text, frames), group };
              guint32 at = gb_intern_add (index, &match);
              guint32 known = g_array_index (matches, Match, at).group;

              if (known < group && g_array_index (self->groups, Group, known).slices[side].n == 0)
                group = known;
            }
          g_array_set_size (self->groups, MAX (self->groups->len, group + 1));
          g_array_index (self->groups, Group, group).slices[side] = slice;
        }
    }
}

static gint64 *
get_cells (const GbFlatGroups *self, guint group)
{
  return self->cells + (gsize) group * gb_answer_n_cells (self->answer);
}

static gboolean
fill_cells (GbFlatGroups *self, guint side, GCancellable *cancellable, GError **error)
{
  const GbAnswer *answer = self->answer;
  const GbSummary *summary = answer->sides[side];
  const Group *groups = (const Group *) self->groups->data;
  guint n = self->groups->len;
  g_autofree guint32 *by_fact = NULL;
  g_autofree gint64 *peaks = NULL;

  for (guint g = 0; g < n; g++)
    gb_summary_aggregate (summary, groups[g].slices[side],
                          get_cells (self, g) + side * answer->n_fields);
  if (answer->peak < 0)
    return TRUE;

  by_fact = gb_summary_new_groups (summary);
  peaks = g_new0 (gint64, n);
  for (guint g = 0; g < n; g++)
    gb_summary_assign (summary, groups[g].slices[side], g, by_fact);
  if (!gb_summary_find_peaks (summary, by_fact, n, NULL, peaks, cancellable, error))
    return FALSE;
  for (guint g = 0; g < n; g++)
    get_cells (self, g)[side * answer->n_fields + answer->peak] = peaks[g];
  return TRUE;
}

static GbValue
get_value (const GbFlatGroups *self, guint group, guint slot, GPtrArray *frames)
{
  const GbSlice *slices = g_array_index (self->groups, Group, group).slices;
  guint side = slices[0].n == 0;

  if (slot >= self->answer->n_groups)
    return gb_answer_get_value (self->answer, get_cells (self, group), slices,
                                slot - self->answer->n_groups, frames);
  return get_group_value (self->answer->sides[side], slices[side], slot, frames);
}

static GbValue
get_sort_value (guint group, GPtrArray *frames, gpointer user_data)
{
  const GbFlatGroups *self = user_data;

  return get_value (self, group, self->answer->sort, frames);
}

static GbFlatGroups *
new_unordered (const GbAnswer *answer, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbFlatGroups) self = g_new0 (GbFlatGroups, 1);

  self->answer = answer;
  self->groups = g_array_new (FALSE, TRUE, sizeof (Group));
  find_groups (self);
  self->cells = g_new (gint64, (gsize) self->groups->len * gb_answer_n_cells (answer));
  for (guint side = 0; side < answer->n_sides; side++)
    if (!fill_cells (self, side, cancellable, error))
      return NULL;
  return g_steal_pointer (&self);
}

GbFlatGroups *
gb_flat_groups_new (const GbAnswer *answer, GCancellable *cancellable, GError **error)
{
  GbFlatGroups *self = new_unordered (answer, cancellable, error);

  if (self == NULL)
    return NULL;
  self->order = gb_order_by_value (self->groups->len, get_sort_value, answer->descending, self);
  for (guint i = 0; i < self->groups->len; i++)
    if (!answer->omits_unchanged || gb_answer_differs (answer, get_cells (self, self->order[i])))
      self->order[self->n_listed++] = self->order[i];
  return self;
}

gboolean
gb_flat_groups_mark_changes (const GbAnswer *answer, guint8 *changed[2], GCancellable *cancellable,
                             GError **error)
{
  g_autoptr (GbFlatGroups) self = new_unordered (answer, cancellable, error);

  for (guint side = 0; self != NULL && side < 2; side++)
    {
      const GbSummary *summary = answer->sides[side];

      changed[side] = g_new0 (guint8, summary->facts->n_facts + 1);
      for (guint g = 0; g < self->groups->len; g++)
        {
          GbSlice slice = g_array_index (self->groups, Group, g).slices[side];
          gboolean differs = gb_answer_differs (answer, get_cells (self, g));

          for (guint i = 0; i < slice.n; i++)
            changed[side][summary->items[slice.first + i]] = differs;
        }
    }
  return self != NULL;
}

void
gb_flat_groups_free (GbFlatGroups *self)
{
  g_array_unref (self->groups);
  g_free (self->cells);
  g_free (self->order);
  g_free (self);
}

guint
gb_flat_groups_get_count (const GbFlatGroups *self)
{
  return self->n_listed;
}

GbValue
gb_flat_groups_get_value (const GbFlatGroups *self, guint position, guint slot, GPtrArray *frames)
{
  return get_value (self, self->order[position], slot, frames);
}

GbValue
gb_flat_groups_get_side_value (const GbFlatGroups *self, guint position, guint field, guint side)
{
  return gb_answer_get_side_value (self->answer, get_cells (self, self->order[position]), field,
                                   side);
}
