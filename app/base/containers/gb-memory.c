/* gb-memory.c: large arrays on huge pages. */
#include "base/containers/gb-memory.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGE (3 << 20)

gpointer
gb_advise_large (gpointer memory, gsize size)
{
  /* Whole pages from the block's first, so that its mapping stays one and realloc can move it. */
  gsize lead = size >= LARGE ? (guintptr) memory % sysconf (_SC_PAGESIZE) : 0;

  if (size >= LARGE)
    madvise ((char *) memory - lead, size + lead, MADV_HUGEPAGE);
  return memory;
}

void
gb_trim_memory (void)
{
  malloc_trim (0);
}

void
gb_array_reserve (GArray **array, gsize n)
{
  g_autoptr (GArray) old = *array;
  guint size = g_array_get_element_size (old);

  *array = g_array_sized_new (FALSE, FALSE, size, MAX (n, old->len));
  gb_advise_large ((*array)->data, n * size);
  g_array_append_vals (*array, old->data, old->len);
}

static inline void
advise_if_moved (GArray *array, const char *before)
{
  if (G_UNLIKELY (array->data != before))
    gb_advise_large (array->data, malloc_usable_size (array->data));
}

void
gb_array_push_bytes (GArray *array, gconstpointer value)
{
  const char *before = array->data;

  advise_if_moved (g_array_append_vals (array, value, 1), before);
}

void
gb_array_extend (GArray *array, guint length)
{
  const char *before = array->data;

  advise_if_moved (g_array_set_size (array, length), before);
}
