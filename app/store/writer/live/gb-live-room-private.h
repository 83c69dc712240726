/* gb-live-room-private.h: the memory of one live set, in pieces whose sizes are powers of two. */
#pragma once

#include <glib.h>

#define GB_LIVE_ROOM_UNIT 16 /* bytes, and the alignment of every piece */
#define GB_LIVE_ROOM_ORDERS 11

typedef struct GbLiveRoom GbLiveRoom;

GbLiveRoom *gb_live_room_new (void);
void gb_live_room_free (GbLiveRoom *self);

/* A zeroed piece of 2^@order units. */
gpointer gb_live_room_take (GbLiveRoom *self, guint order);
void gb_live_room_give_back (GbLiveRoom *self, gpointer piece, guint order);

/* Bytes, also of the pieces that were given back. */
gsize gb_live_room_get_size (const GbLiveRoom *self);
