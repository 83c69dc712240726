/* gb-sample.h: how a sampled heap block is stored.
 *
 * A block of z bytes that was picked with a chance of p stands for 1 / p blocks.  Its row holds
 * z / p as its size, so that every sum, peak and level is an estimate as it is.  Its key's
 * GbTraits.sample holds what is needed besides to get back z, and a whole number for 1 / p.  That
 * takes few values, so keys do not multiply with sizes.
 */
#pragma once

#include <glib.h>

typedef struct
{
  guint64 size;  /* its own */
  guint64 count; /* rounded up or down by chance, so that sums of it are unbiased too */
} GbSample;

/* Returns the size to store, and sets the @mark for GbTraits.sample, which is never 0 and fits a
 * byte.  @chance has random bits. */
guint64 gb_sample_encode (guint64 interval, guint64 size, guint32 chance, guint8 *mark);

/* With a @mark of 0, the row is exact. */
GbSample gb_sample_decode (guint64 interval, guint64 stored, guint8 mark);
