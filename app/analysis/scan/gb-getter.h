/* gb-getter.h: a column, ready to be read from one trace.  Private to analysis/.
 *
 * A getter borrows all that it points to, and reading changes nothing, so threads can share it.
 */
#pragma once

#include "analysis/scan/gb-rows.h"
#include "analysis/scan/gb-stacks.h"

typedef struct
{
  const GbColumnInfo *info;
  GbTrace *trace;
  guint needs;            /* GB_PART_BITs and GB_NEED_*s */
  const GbStacks *stacks; /* of a stack column; the caller sets it */
  const GbFrameTable *frames;
  const guint32 *stack_facts;
} GbGetter;

GbGetter gb_getter_make (GbTrace *trace, const GbColumnInfo *info);

/* For a column from the key, the free's key or the variant. */
gint64 gb_getter_at (const GbGetter *self, guint32 key, guint variant);

/* For a measure: its value for rows of one key and variant, with this @count and @size. */
static inline gint64
gb_getter_measure (const GbGetter *self, guint32 key, guint variant, gint64 count, gint64 size)
{
  switch (self->info->id)
    {
    case GB_COLUMN_COUNT:
      return count;
    case GB_COLUMN_IMPACTING_SIZE:
      return size * (!!(variant & GB_STARTS_INSIDE) - !!(variant & GB_ENDS_INSIDE));
    case GB_COLUMN_LEAKED:
      if ((variant & GB_FLAG_ENDED_BY) < GB_ENDED_EXIT)
        return 0;
      return self->stack_facts
                     && self->stack_facts[gb_catalog_key (&self->trace->catalog, key)->stack]
                 ? 0
                 : size;
    case GB_COLUMN_TEMPORARY:
      return variant & GB_FLAG_TEMPORARY ? count : 0;
    case GB_COLUMN_AT_PEAK:
      return variant & GB_LIVE_AT_PEAK ? size : 0;
    default:
      return size;
    }
}

/* For any column: its value for each of @rows.  That of a dropped row is meaningless. */
void gb_getter_fill (const GbGetter *self, const GbRows *rows, gint64 *values);

/* The value that stands for none. */
static inline gint64
gb_getter_get_none (const GbGetter *self)
{
  return self->stacks != NULL || self->info->id == GB_COLUMN_SITE ? 0 : GB_ABSENT;
}

/* Of a text column's value that is not absent. */
const char *gb_getter_get_text (const GbGetter *self, gint64 value);

/* TRUE if a text column's values are small numbers in their natural order, rather than strings. */
gboolean gb_getter_is_enumeration (const GbGetter *self);

/* A stack's frames go into @frames, which the result then borrows. */
GbValue gb_getter_get_value (const GbGetter *self, gint64 value, GPtrArray *frames);

/* Maps a number to a key that sorts as people expect, with an absent one last; and back. */
guint64 gb_order_of (GbType type, gint64 value);
gint64 gb_order_to_value (GbType type, guint64 order);

/* Replaces each of @values by its gb_order_of(). */
void gb_order_all (GbType type, gint64 *values, gsize n);

/* Replaces each of @values by a key that sorts as people expect, whatever the column's type. */
void gb_getter_rank (const GbGetter *self, gint64 *values, gsize n);
int gb_value_compare (const GbValue *a, const GbValue *b);
