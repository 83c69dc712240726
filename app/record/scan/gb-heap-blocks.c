/* gb-heap-blocks.c: the sizes of the few large blocks are in a list of their own. */
#include "record/scan/gb-heap-blocks.h"

#include "base/containers/gb-memory.h"
#include "base/containers/gb-sort.h"

void
gb_heap_blocks_init (GbHeapBlocks *self, gsize room)
{
  *self = (GbHeapBlocks){ gb_new_large (GbHeapBlock, room + 1), 0,
                          g_array_new (FALSE, FALSE, sizeof (GbPair)) };
}

void
gb_heap_blocks_clear (GbHeapBlocks *self)
{
  g_clear_pointer (&self->items, g_free);
  g_clear_pointer (&self->large, g_array_unref);
}

static inline void
append (GbHeapBlocks *self, guint64 address, guint64 size)
{
  if (size >= GB_LARGE_BLOCK)
    g_array_append_vals (self->large, &(GbPair){ self->n, size }, 1);
  self->items[self->n++] = (GbHeapBlock){ MIN (size, GB_LARGE_BLOCK), address };
}

gboolean
gb_heap_blocks_add (GbHeapBlocks *self, guint64 address, guint64 size)
{
  if (address >> GB_BLOCK_ADDRESS_BITS != 0)
    return FALSE;
  if (self->n > 0 && G_UNLIKELY (gb_heap_blocks_holds (self, self->n - 1, address)))
    {
      guint64 start = gb_heap_blocks_get_start (self, --self->n);

      if (self->items[self->n].small_size == GB_LARGE_BLOCK)
        g_array_set_size (self->large, self->large->len - 1);
      if (start < address)
        append (self, start, address - start);
    }
  append (self, address, size);
  return TRUE;
}

guint64
gb_heap_blocks_get_large_size (const GbHeapBlocks *self, gsize block)
{
  const GbPair *at = (const GbPair *) self->large->data;

  for (guint n = self->large->len; n > 1; n -= n / 2)
    at += at[n / 2].key <= block ? n / 2 : 0;
  return at->value;
}

gsize
gb_heap_blocks_find (const GbHeapBlocks *self, guint64 address)
{
  gsize low = 0, high = self->n;

  while (low < high)
    {
      gsize middle = low + (high - low) / 2;

      if (gb_heap_blocks_get_start (self, middle) <= address)
        low = middle + 1;
      else
        high = middle;
    }
  return low - (low > 0 && gb_heap_blocks_holds (self, low - 1, address));
}
