/* gb-edges-private.h: pointers to blocks, while a scan gathers them.
 *
 * Some pointers into a block's middle are as good as one to its start.  That depends on what the
 * block holds, which may not have been read yet, so an edge keeps the kind of its offset until the
 * end.  The kinds are those that Valgrind knows.
 */
#pragma once

#include "record/scan/gb-heap-blocks.h"

#define GB_OFFSET_BITS 3
#define GB_MOST_BLOCKS (G_MAXUINT32 >> GB_OFFSET_BITS)
#define GB_MOST_EDGES (G_MAXUINT32 - 2 * GB_MOST_BLOCKS)

/* Each is also a bit in a block's shape, set if such a pointer counts as one to its start. */
typedef enum
{
  GB_AT_START,
  GB_AFTER_COUNT,  /* new[]'s cookie, or a length */
  GB_AFTER_HEADER, /* the length, capacity and count of an old std::string */
  GB_AT_WORD,      /* a second base class */
  GB_AT_BYTE,
} GbOffsetKind;

typedef struct
{
  guint32 *items;
  gsize n; /* past the limit, edges are only counted */
  gsize room;
} GbEdges;

static inline guint32
gb_edge_make (const GbHeapBlocks *blocks, guint32 block, guint64 value)
{
  guint64 offset = value - gb_heap_blocks_get_start (blocks, block);

  return block << GB_OFFSET_BITS
         | (offset == 0       ? GB_AT_START
            : offset == 8     ? GB_AFTER_COUNT
            : offset == 24    ? GB_AFTER_HEADER
            : offset % 8 == 0 ? GB_AT_WORD
                              : GB_AT_BYTE);
}

static inline void
gb_edges_add (GbEdges *self, guint32 edge)
{
  if (G_UNLIKELY (self->n == self->room) && self->room < GB_MOST_EDGES)
    {
      self->room = MIN (self->room + self->room / 2, GB_MOST_EDGES);
      self->items = g_renew (guint32, self->items, self->room);
    }
  if (G_LIKELY (self->n < self->room))
    self->items[self->n] = edge;
  self->n++;
}
