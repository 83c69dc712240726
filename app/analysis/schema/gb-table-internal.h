/* gb-table-internal.h: how tables relate to what is stored. */
#pragma once

#include "analysis/schema/gb-table.h"
#include "store/gb-chunk.h"

typedef struct
{
  GbTable table;
  const char *alias; /* another title that WPA has for it, or NULL */

  GbLayer layer;
  gboolean has_block_events; /* also the starts and ends of blocks that are their own events */

  /* Which rows of those it lists.  NULL for all. */
  gboolean (*lists) (const GbCatalog *catalog, const GbTraits *traits);
  gboolean needs_stack; /* of the rows that lists() takes, only those with a stack */

  const char *const *column_titles; /* pairs of a column's id and its title here; or NULL */
} GbTableInfo;

#define gb_table_info(table) ((const GbTableInfo *) (table))

/* TRUE if rows with @key belong in the table, given that they are in its layers. */
gboolean gb_table_lists_key (const GbTableInfo *self, const GbCatalog *catalog, guint32 key);

/* Ignores case, spaces, - and _.  @b may end at a | too. */
gboolean gb_names_match (const char *a, const char *b);
