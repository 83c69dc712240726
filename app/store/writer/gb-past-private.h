/* gb-past-private.h: the part of a tape that comes before the trace proved long enough for one. */
#pragma once

#include "store/writer/gb-taper-private.h"
#include "store/writer/live/gb-live-set-internal.h"

#define GB_PAST_WINDOW ((GbTick) 1 << 22)

/* Tapes the steps of @layer in the window of ticks that begins at @from: those of its rows, which
 * must all have been submitted, and the starts of its @live blocks, which may be NULL.  No other
 * reel of the layer may be open.  FALSE if it had to give up. */
gboolean gb_tape_past (GbEncoder *encoder, GbLayer layer, GbTick from, const GArray *live);
