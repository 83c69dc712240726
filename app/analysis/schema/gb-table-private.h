/* gb-table-private.h: how tables and columns relate to what is stored.  Private to analysis/. */
#pragma once

#include "analysis/schema/gb-table.h"
#include "store/gb-chunk.h"

/* Inside the engine every value is 64 bits: a number, a string's id or a node of a frame tree.
 * This one, which no time, size or likely metadata equals, stands for none. */
#define GB_ABSENT (G_MININT64 + 0x5ab5e47)

typedef enum
{
  GB_TABLE_HEAP,
  GB_TABLE_COMMIT,
  GB_TABLE_CUSTOM,
  GB_TABLE_POOL,
  GB_TABLE_CONTIGUOUS,
  GB_TABLE_IMAGES,
  GB_TABLE_MAPPINGS,
  GB_TABLE_THREAD_STACKS,
  GB_TABLE_TITLE_MEMORY,
  GB_TABLE_RESIDENT,
  GB_TABLE_SNAPSHOTS,
  GB_TABLE_COUNTERS,
  GB_TABLE_FAULTS,
  GB_TABLE_STACK_COUNTS,
  GB_TABLE_EVENTS,
  GB_TABLE_PROBLEMS,
  GB_N_TABLES
} GbTableId;

typedef struct
{
  GbTable table;
  GbTableId id;
  GbLayer layer;
  gboolean has_block_events; /* also the starts and ends of blocks that are their own events */
} GbTableInfo;

typedef enum
{
  GB_COLUMN_PROCESS,
  GB_COLUMN_PROCESS_NAME,
  GB_COLUMN_PID,
  GB_COLUMN_THREAD,
  GB_COLUMN_THREAD_NAME,
  GB_COLUMN_STACK,
  GB_COLUMN_FUNCTION,
  GB_COLUMN_MODULE,
  GB_COLUMN_STACK_TAG,
  GB_COLUMN_EVENT,
  GB_COLUMN_HEAP,
  GB_COLUMN_FLAGS,
  GB_COLUMN_MEMORY_CLASS,
  GB_COLUMN_USAGE,
  GB_COLUMN_ALLOCATOR,
  GB_COLUMN_TAG,
  GB_COLUMN_PAGED,
  GB_COLUMN_DRIVER,
  GB_COLUMN_PATH,
  GB_COLUMN_KIND,
  GB_COLUMN_COUNTER,
  GB_COLUMN_DETAIL,
  GB_COLUMN_OTHER_STACK,
  GB_COLUMN_SNAPSHOT,
  GB_COLUMN_MM_LIST,
  GB_COLUMN_CATEGORY,
  GB_COLUMN_DESCRIPTION,
  GB_COLUMN_SITE,
  GB_COLUMN_TYPE,
  GB_COLUMN_IMPACT,
  GB_COLUMN_ENDED_BY,
  GB_COLUMN_FREE_STACK,
  GB_COLUMN_FREE_THREAD,
  GB_COLUMN_ADDRESS,
  GB_COLUMN_METADATA,
  GB_COLUMN_SIZE_CLASS,
  GB_COLUMN_TIME,
  GB_COLUMN_START,
  GB_COLUMN_END,
  GB_COLUMN_LIFETIME,
  GB_COLUMN_COUNT,
  GB_COLUMN_SIZE,
  GB_COLUMN_IMPACTING_SIZE,
  GB_COLUMN_LEAKED,
  GB_COLUMN_TEMPORARY,
  GB_COLUMN_AT_PEAK,
  GB_COLUMN_PEAK,
  GB_N_COLUMNS
} GbColumnId;

/* What a column's value depends on.  The first two can be read from stored totals. */
typedef enum
{
  GB_FROM_KEY,
  GB_FROM_VARIANT,
  GB_FROM_FREE_KEY,
  GB_FROM_ROW,
  GB_FROM_MEASURE, /* a row's count or size, or none of it, by its key and variant */
} GbDependence;

typedef struct
{
  GbColumn column;
  GbColumnId id;
  GbDependence source;
  guint tables;        /* a bit for each GbTableId */
  const char *aliases; /* WPA's titles, joined by | */
} GbColumnInfo;

#define gb_table_info(table) ((const GbTableInfo *) (table))
#define gb_column_info(column) ((const GbColumnInfo *) (column))

const GbTable *gb_table_get (GbTableId id);
const GbColumnInfo *gb_column_get (GbColumnId id);
const GbColumnInfo *gb_column_find (const GbTable *table, const char *name, GError **error);

/* Ignores case, spaces, - and _.  @b may end at a | too. */
gboolean gb_names_match (const char *a, const char *b);
