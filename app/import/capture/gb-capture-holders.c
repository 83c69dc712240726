/* gb-capture-holders.c: gives each block the path of the stacks that allocated its dominators.
 *
 * A list whose items come from several stacks would have a path as long as itself.  So a deep path
 * that comes to a stack again goes back to where it had that stack, and a very deep one stops.
 */
#include "import/capture/gb-capture-holders.h"

#include "base/containers/gb-memory.h"

#define EXACT_DEPTH 32
#define MOST_DEPTH 128
#define MOST_HOLDS (1 << 18) /* that one scan adds; further paths stop short */
#define ON_THE_WAY G_MAXUINT32

typedef struct
{
  guint32 root;
  guint32 depth;
} Place;

typedef struct
{
  GbWriter *writer;
  const GbCatalog *catalog;
  const GbScannedBlock *entries;
  guint32 n_entries;
  const GArray *roots;
  guint32 *stacks; /* of each entry */
  guint32 *holds;  /* of each entry; 0 until it is known */
  guint32 first_new_hold;
  GArray *way;
} Paths;

void
gb_capture_name_reaches (GbWriter *writer, guint32 names[GB_N_REACHES])
{
  names[GB_BLOCK_REACHABLE] = gb_writer_string (writer, GB_REACH_REACHABLE);
  names[GB_BLOCK_POSSIBLY_LOST] = gb_writer_string (writer, GB_REACH_POSSIBLY_LOST);
  names[GB_BLOCK_LOST] = gb_writer_string (writer, GB_REACH_LOST);
  names[GB_BLOCK_INDIRECTLY_LOST] = gb_writer_string (writer, GB_REACH_INDIRECTLY_LOST);
}

/* Also finds the nearest step that has @stack. */
static Place
locate (const GbCatalog *catalog, guint32 hold, guint32 stack, guint32 *same)
{
  Place place = { 0 };

  for (*same = 0; hold != 0; hold = gb_catalog_hold (catalog, hold)->parent, place.depth++)
    if ((place.root = gb_catalog_hold (catalog, hold)->root) == 0 && *same == 0
        && gb_catalog_hold (catalog, hold)->stack == stack)
      *same = hold;
  return place;
}

/* The path of what a block holds, given its own path and its stack. */
static guint32
extend (const Paths *self, guint32 hold, guint32 stack)
{
  const GbHold *last = gb_catalog_hold (self->catalog, hold);
  guint32 same, depth;

  if (last->root == 0 && last->stack == stack)
    return hold;
  depth = locate (self->catalog, hold, stack, &same).depth;
  if (depth >= EXACT_DEPTH && same != 0)
    return same;
  return gb_writer_hold (self->writer, &(GbHold){ hold, .stack = stack },
                         depth < MOST_DEPTH
                             && self->catalog->holds->len - self->first_new_hold < MOST_HOLDS)
             ?: hold;
}

static gboolean
find_path (Paths *self, guint32 at)
{
  g_array_set_size (self->way, 0);
  for (; self->holds[at] == 0 && !self->entries[at].is_by_root; at = self->entries[at].holder)
    {
      self->holds[at] = ON_THE_WAY;
      g_array_append_val (self->way, at);
      if (self->entries[at].holder >= self->n_entries)
        return FALSE;
    }
  if (self->holds[at] == 0)
    {
      guint32 number = self->entries[at].holder;
      GbHold root = { .root = number < self->roots->len
                                  ? g_array_index (self->roots, guint32, number)
                                  : 0 };

      self->holds[at] = root.root != 0 ? gb_writer_hold (self->writer, &root, TRUE) : ON_THE_WAY;
    }
  if (self->holds[at] == ON_THE_WAY)
    return FALSE;
  for (guint i = self->way->len; i-- > 0;)
    {
      guint32 below = g_array_index (self->way, guint32, i);

      self->holds[below] = extend (self, self->holds[at], self->stacks[at]);
      at = below;
    }
  return TRUE;
}

/* The entry for @block, from *@at on, or NULL. */
static const GbScannedBlock *
match (const Paths *self, const GbBlock *block, guint32 *at)
{
  while (*at < self->n_entries && self->entries[*at].address < block->address)
    ++*at;
  return *at < self->n_entries && self->entries[*at].address == block->address ? &self->entries[*at]
                                                                               : NULL;
}

static void
note_stacks (Paths *self, const GArray *blocks)
{
  for (guint32 i = 0, at = 0; i < blocks->len; i++)
    if (match (self, &g_array_index (blocks, GbBlock, i), &at) != NULL)
      self->stacks[at] =
          gb_catalog_key (self->catalog, g_array_index (blocks, GbBlock, i).key)->stack;
}

static void
write_rows (const Paths *self, const GArray *blocks, guint32 snapshot)
{
  struct
  {
    guint32 from, hold, reach, key;
  } recent[256] = { 0 };
  guint32 names[GB_N_REACHES], unused;

  gb_capture_name_reaches (self->writer, names);
  for (guint32 i = 0, at = 0; i < blocks->len; i++)
    {
      const GbBlock *block = &g_array_index (blocks, GbBlock, i);
      const GbScannedBlock *entry = match (self, block, &at);
      guint32 hold = entry != NULL ? self->holds[at] : 0;
      guint slot = (block->key * 31 + hold) % G_N_ELEMENTS (recent);

      if (entry == NULL)
        continue;
      if (recent[slot].from != block->key || recent[slot].hold != hold
          || recent[slot].reach != entry->reach)
        {
          GbKey key = *gb_catalog_key (self->catalog, block->key);
          GbTraits traits = { .snapshot = snapshot,
                              .reach = names[entry->reach],
                              .root = locate (self->catalog, hold, 0, &unused).root,
                              .hold = hold };

          recent[slot].from = block->key;
          recent[slot].hold = hold;
          recent[slot].reach = entry->reach;
          recent[slot].key = gb_writer_key (self->writer, key.process, key.thread, key.stack,
                                            gb_writer_traits (self->writer, &traits));
        }
      gb_writer_row (self->writer, GB_LAYER_HOLDERS, recent[slot].key, block->address, block->size,
                     0);
    }
}

gboolean
gb_capture_write_holders (GbWriter *writer, guint32 process, const char *snapshot,
                          const GArray *entries, const GArray *roots)
{
  const GbCatalog *catalog = gb_writer_get_catalog (writer);
  g_autoptr (GArray) own = gb_writer_list_live (writer, GB_LAYER_HEAP, process);
  g_autoptr (GArray) inherited = gb_writer_list_inherited (writer, process);
  g_autofree guint32 *stacks = gb_new_large0 (guint32, entries->len + 1);
  g_autofree guint32 *holds = gb_new_large0 (guint32, entries->len + 1);
  g_autoptr (GArray) way = g_array_new (FALSE, FALSE, sizeof (guint32));
  Paths self = { writer,
                 catalog,
                 (const GbScannedBlock *) entries->data,
                 entries->len,
                 roots,
                 stacks,
                 holds,
                 catalog->holds->len,
                 way };

  note_stacks (&self, inherited);
  note_stacks (&self, own);
  for (guint32 i = 0; i < entries->len; i++)
    if (holds[i] == 0 && !find_path (&self, i))
      return FALSE;
  write_rows (&self, own, gb_writer_string (writer, snapshot));
  return TRUE;
}
