/* gb-pagemap.h: which pages of a mapping are in RAM, at a cost that follows their number. */
#pragma once

#include "record/snapshot/gb-mapping.h"

#include <gio/gio.h>

#define GB_PAGEMAP_PRESENT (G_GUINT64_CONSTANT (1) << 63)
#define GB_PAGEMAP_SWAPPED (G_GUINT64_CONSTANT (1) << 62)
#define GB_PAGEMAP_FILE (G_GUINT64_CONSTANT (1) << 61)  /* or shared memory */
#define GB_PAGEMAP_GUARD (G_GUINT64_CONSTANT (1) << 58) /* by MADV_GUARD_INSTALL; Linux 6.15 */
#define GB_PAGEMAP_EXCLUSIVE (G_GUINT64_CONSTANT (1) << 56)
#define GB_PAGEMAP_FRAME(entry) ((entry) & ((G_GUINT64_CONSTANT (1) << 55) - 1)) /* 0 if hidden */

typedef void (*GbPageFunc) (guint64 address, guint64 entry, gpointer user_data);

/* Calls @func for each present page of @mapping, in order, with its entry in the pagemap @fd.
 * FALSE if the process went away or @cancellable was cancelled. */
gboolean gb_pagemap_walk (int fd, const GbMapping *mapping, guint64 page_size, GbPageFunc func,
                          gpointer user_data, GCancellable *cancellable);

/* Moves @address to the next page that is present or swapped, or to @end.  FALSE if the kernel
 * cannot. */
gboolean gb_pagemap_skip_hole (int fd, guint64 *address, guint64 end);
