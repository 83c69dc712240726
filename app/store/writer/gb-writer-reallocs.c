/* gb-writer-reallocs.c: the bytes that realloc copies.
 *
 * The two halves of a realloc come as separate calls, with other threads' in between.
 */
#include "store/writer/gb-writer-private.h"

/* glibc moves a block that has its own mapping by remapping its pages. */
#define LEAST_MAPPED (128 * 1024 - 32)
#define IS_AT_MAPPING(address) ((address) % 4096 == 16)

void
gb_writer_note_realloc (GbWriter *self, const GbHeapCall *call)
{
  guint32 thread = gb_catalog_key (self->catalog, call->key)->thread;
  GbReleased *slot, old;

  if (thread >= self->released->len)
    g_array_set_size (self->released, thread + 1);
  slot = &g_array_index (self->released, GbReleased, thread);
  old = *slot;
  *slot = (GbReleased){ call->address, call->is_free ? self->freed_size : 0 };

  if (call->is_free || old.size == 0 || call->size == 0 || old.address == call->address
      || (old.size >= LEAST_MAPPED && IS_AT_MAPPING (old.address) && IS_AT_MAPPING (call->address))
      || gb_catalog_find_sampling (self->catalog, GB_LAYER_BIT (GB_LAYER_HEAP)) != NULL)
    return;
  gb_writer_row (self, GB_LAYER_COPIES, call->key, call->address, MIN (old.size, call->size), 0);
}
