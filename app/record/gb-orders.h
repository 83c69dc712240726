/* gb-orders.h: what the options tell the library in the program to do. */
#pragma once

#include "record/gb-companions.h"
#include "record/gb-shared-file.h"

gboolean gb_orders_have_scans (const GbRecordOptions *options);

/* The capture's GB_CAPTURE_ flags.  @companions ends with an empty one. */
guint32 gb_orders_choose_flags (const GbRecordOptions *options, const GbCompanion *companions);

/* Sets what the flags cannot say: the sampler's interval and seed, and the named allocators. */
void gb_orders_write (const GbRecordOptions *options, GbSharedFile *shared);

/* The GB_WANT_ bits.  Blocks can only end once a recording @has_started. */
guint32 gb_orders_choose_wanted (const GbRecordOptions *options, gboolean has_started,
                                 gboolean is_paused);
