/* gb-containers.h: the ways in which Goldbar sets up GLib's arrays and hash tables. */
#pragma once

#include <glib.h>

/* An array for things that are numbered from 1, so that 0 can mean none.  It starts with a zeroed
 * element 0, and elements that are added by resizing are zeroed too. */
static inline GArray *
gb_array_new_numbered (gsize element_size)
{
  return g_array_set_size (g_array_new (FALSE, TRUE, element_size), 1);
}

/* In place of g_int64_hash(), which in GLib 2.74 keeps only the low half.  Addresses often share
 * that. */
static inline guint
gb_hash_uint64 (gconstpointer key)
{
  return *(const guint64 *) key * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15) >> 32;
}
