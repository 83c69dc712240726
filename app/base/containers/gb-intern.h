/* gb-intern.h: a hash index that keeps the records of a GArray distinct.
 *
 * Records are compared as bytes, so they must have no padding, and their size must be a multiple
 * of 4.  Element 0 of the array means "none" and is never indexed.  Not thread-safe.
 */
#pragma once

#include <glib.h>

typedef struct GbIntern GbIntern;

/* Borrows @records, which must already hold element 0.  Only the first @key_size bytes of a
 * record identify it. */
GbIntern *gb_intern_new (GArray *records, gsize key_size);
void gb_intern_free (GbIntern *self);

/* The index of the record equal to @record, which is appended if it is new. */
guint32 gb_intern_add (GbIntern *self, const void *record);

/* The index of the record equal to @record, or 0. */
guint32 gb_intern_find (const GbIntern *self, const void *record);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbIntern, gb_intern_free)
