/* gb-past-private.h: the part of a tape that comes before the trace proved long enough for one. */
#pragma once

#include "store/writer/gb-taper-private.h"

/* Tapes the steps of @layer before @end from its rows, which must all have been submitted.  FALSE
 * if it had to give up. */
gboolean gb_tape_past (GbEncoder *encoder, GbLayer layer, GbTick end);
