/* gb-lookup.h: a batch of addresses in one module that want names.
 *
 * Readers go through their records once and search the sorted addresses for each, so that nothing
 * is indexed or demangled that no stack uses.
 */
#pragma once

#include "base/containers/gb-strings.h"
#include "base/gb-error.h"

/* Strings are ids in the lookup's pool, and 0 is unknown. */
typedef struct
{
  guint32 function;
  guint32 file;
  guint32 line;
} GbName;

typedef struct
{
  const guint64 *addresses; /* ascending; may repeat */
  guint n_addresses;
  GbStrings *strings;

  /* Called for each address that has names, by ascending @index, with the physical function first
   * and the innermost inlined one last.  Never called by a reader that fails. */
  void (*found) (guint index, const GbName *names, guint n_names, gpointer data);
  gpointer data;
  GCancellable *cancellable;
} GbLookup;

/* The index of the first of the @n ascending @addresses that is not below @address, or @n. */
static inline guint
gb_addresses_find (const guint64 *addresses, guint n, guint64 address)
{
  guint low = 0;

  while (low < n)
    {
      guint middle = low + (n - low) / 2;

      if (addresses[middle] < address)
        low = middle + 1;
      else
        n = middle;
    }
  return low;
}
