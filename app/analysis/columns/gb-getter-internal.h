/* gb-getter-internal.h: what a column is, and how to read it from one trace.
 *
 * A getter borrows all that it points to, and reading changes nothing, so threads can share it.
 */
#pragma once

#include "analysis/columns/gb-rows-internal.h"
#include "analysis/schema/gb-table-internal.h"
#include "analysis/trace/gb-stacks-internal.h"

/* Inside the engine every value is 64 bits: a number, a string's id or a node of a frame tree.
 * This one, which no time, size or likely metadata equals, stands for none. */
#define GB_ABSENT (G_MININT64 + 0x5ab5e47)

#define GB_MAX_COLUMNS 96

/* What a column's value depends on.  The first two can be read from stored totals. */
typedef enum
{
  GB_FROM_KEY,
  GB_FROM_VARIANT,
  GB_FROM_FREE_KEY,
  GB_FROM_ROW,
  GB_FROM_MEASURE, /* a row's count or size, or none of it, by its key and variant */
} GbDependence;

/* The columns that the engine itself asks for, or has a faster way to read.  A new one is ordinary.
 */
typedef enum
{
  GB_COLUMN_ORDINARY,
  GB_COLUMN_PROCESS,
  GB_COLUMN_PROCESS_NAME,
  GB_COLUMN_THREAD,
  GB_COLUMN_THREAD_NAME,
  GB_COLUMN_STACK,
  GB_COLUMN_HELD_BY,
  GB_COLUMN_SNAPSHOT,
  GB_COLUMN_SITE,
  GB_COLUMN_SIZE_CLASS,
  GB_COLUMN_TIME,
  GB_COLUMN_START,
  GB_COLUMN_END,
  GB_COLUMN_COUNT,
  GB_COLUMN_SIZE,
  GB_COLUMN_IMPACTING_SIZE,
  GB_COLUMN_AT_PEAK,
  GB_COLUMN_PEAK,
  GB_COLUMN_LABEL, /* any of a profile's, which are not in the table of columns */
} GbColumnRole;

typedef struct GbGetter GbGetter;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is for the reader. */
typedef struct
{
  GbColumn column;
  guint shapes;        /* every table of these has it: a bit for each GbShape */
  const char *tables;  /* and so do these: ids parted by spaces, or NULL */
  const char *aliases; /* WPA's titles, joined by |; or NULL */
  GbColumnRole role;
  gboolean is_name; /* a number that is never added up, with 0 for none */

  /* It comes from scans, so their gaps touch it.  Such a measure is absent where there was none. */
  gboolean needs_scan;

  gboolean is_of_sums; /* a measure of the table with has_sums, and of no other */
  GbMeasure sum;       /* which one */

  GbDependence source;
  guint needs; /* of a column from the row: GB_PART_BITs and GB_NEED_*s */

  /* Optional.  Finds what the functions below look things up in. */
  void (*prepare) (GbGetter *self);

  /* A column from the key, the free's key or the variant has this.  So has a measure that depends
   * on the key: keys with equal values here must measure alike. */
  gint64 (*at) (const GbGetter *self, const GbKey *key, guint variant);
  gsize trait; /* for a string of GbTraits, its offset */

  /* A column from the row has this.  Any other may, if it is faster. */
  void (*fill) (const GbGetter *self, const GbRows *rows, gint64 *values);

  /* A measure has this: its value for rows of one key and variant, with this count and size. */
  gint64 (*measure) (const GbGetter *self, const GbKey *key, guint variant, gint64 count,
                     gint64 size);

  /* For a text whose values are small numbers in their natural order, rather than strings. */
  const char *(*name_value) (gint64 value);
} GbColumnInfo;

/* For a measure: whether some rows may have no value. */
#define gb_column_may_lack(info) ((info)->needs_scan || (info)->is_of_sums)

struct GbGetter
{
  const GbColumnInfo *info;
  GbTrace *trace;
  const GbCatalog *catalog;
  guint needs;            /* GB_PART_BITs and GB_NEED_*s */
  const GbStacks *stacks; /* of a stack column; the caller sets it */

  /* For prepare() to fill. */
  const GbFrameTable *frames;
  const guint32 *lookup;
  const guint32 *of_place; /* see gb-blame-internal.h */
  const gint64 *sums;
  guint32 strings[2];
};

GbGetter gb_getter_make (GbTrace *trace, const GbColumnInfo *info);

static inline gint64
gb_getter_at (const GbGetter *self, guint32 key, guint variant)
{
  return self->info->at (self, gb_catalog_key (self->catalog, key), variant);
}

static inline gint64
gb_getter_measure (const GbGetter *self, guint32 key, guint variant, gint64 count, gint64 size)
{
  return self->info->measure (self, gb_catalog_key (self->catalog, key), variant, count, size);
}

/* For any column: its value for each of @rows.  That of a dropped row is meaningless. */
void gb_getter_fill (const GbGetter *self, const GbRows *rows, gint64 *values);

/* The same as a list shows them.  There a sampled block's measures, other than its size, are what
 * it stands for, so that they add up to its group's.  Filters and groups go by its own. */
void gb_getter_fill_cells (const GbGetter *self, const GbRows *rows, gint64 *values);

/* The value that stands for none. */
static inline gint64
gb_getter_get_none (const GbGetter *self)
{
  return self->stacks != NULL || self->info->is_name ? 0 : GB_ABSENT;
}

/* Of a text column's value that is not absent. */
const char *gb_getter_get_text (const GbGetter *self, gint64 value);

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
