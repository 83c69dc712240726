/* gb-memory.h: large arrays on huge pages.
 *
 * An array of many megabytes that is filled once and read at random spends more time in page faults
 * and address translation than in its own work.  All of this is advice, which the kernel may
 * ignore.
 */
#pragma once

#include <glib.h>

#define GB_HUGE_PAGE (2 << 20)

/* Call before first touching @memory.  Does nothing for a small @size.  Returns @memory. */
gpointer gb_advise_large (gpointer memory, gsize size);

/* As g_new() and g_new0(); free with g_free(). */
#define gb_new_large(type, n) ((type *) gb_advise_large (g_new (type, n), (n) * sizeof (type)))
#define gb_new_large0(type, n) ((type *) gb_advise_large (g_new0 (type, n), (n) * sizeof (type)))

/* Hands back to the system what has been freed, after work that took much for a while. */
void gb_trim_memory (void);

/* Replaces @array by a copy with room for @n elements, which does not clear new ones. */
void gb_array_reserve (GArray **array, gsize n);

/* As g_array_append_val() and g_array_set_size(), for an array that may come to hold millions. */
#define gb_array_push(array, value) gb_array_push_bytes (array, &(value))
void gb_array_push_bytes (GArray *array, gconstpointer value);
void gb_array_extend (GArray *array, guint length);
