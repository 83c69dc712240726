/* gb-live-room.c: pieces are cut from slabs, and reused only at the size that they had. */
#include "store/writer/live/gb-live-room-private.h"

#include "base/containers/gb-memory.h"

#define SMALLEST_SLAB 2048
#define LARGEST_SLAB (8 << 20)

struct GbLiveRoom
{
  GPtrArray *slabs;
  char *next;
  gsize left;
  gsize size;
  gpointer spare[GB_LIVE_ROOM_ORDERS]; /* each begins with the next */
};

GbLiveRoom *
gb_live_room_new (void)
{
  GbLiveRoom *self = g_new0 (GbLiveRoom, 1);

  self->slabs = g_ptr_array_new_with_free_func (g_aligned_free);
  return self;
}

void
gb_live_room_free (GbLiveRoom *self)
{
  g_ptr_array_unref (self->slabs);
  g_free (self);
}

gpointer
gb_live_room_take (GbLiveRoom *self, guint order)
{
  gsize size = (gsize) GB_LIVE_ROOM_UNIT << order;
  gpointer piece = self->spare[order];

  if (piece != NULL)
    {
      self->spare[order] = *(gpointer *) piece;
      return memset (piece, 0, size);
    }
  if (size > self->left)
    {
      self->left = MAX (CLAMP (self->size / 2, SMALLEST_SLAB, LARGEST_SLAB), size);
      self->left = self->left > GB_HUGE_PAGE ? LARGEST_SLAB : self->left;
      self->next = g_aligned_alloc (1, self->left,
                                    self->left == LARGEST_SLAB ? GB_HUGE_PAGE : GB_LIVE_ROOM_UNIT);
      g_ptr_array_add (self->slabs, gb_advise_large (self->next, self->left));
    }
  piece = self->next;
  self->next += size;
  self->left -= size;
  self->size += size;
  return memset (piece, 0, size);
}

void
gb_live_room_give_back (GbLiveRoom *self, gpointer piece, guint order)
{
  *(gpointer *) piece = self->spare[order];
  self->spare[order] = piece;
}

gsize
gb_live_room_get_size (const GbLiveRoom *self)
{
  return self->size;
}
