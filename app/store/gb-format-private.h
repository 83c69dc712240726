/* gb-format-private.h: the plain tables of a store, in every version. */
#pragma once

#include "store/gb-chunk.h"

#define GB_STORE_APPLICATION_ID 0x476f6c64 /* "Gold" */
#define GB_STORE_VERSION 2

typedef struct
{
  GbTick n_ticks;
  GbTick end_tick; /* of the whole trace, before any trailing exits */
  guint64 duration;
  GbTick kept_tick;  /* what had ended before this is forgotten */
  guint64 kept_from; /* and so only ranges from this time on are whole */
} GbExtent;

/* All that the plain tables hold.  Stacks and keys are too many for that, and go into chunks. */
typedef struct
{
  GbCatalog catalog; /* borrowed */
  GArray *chunks;    /* GbChunk, from index 1 */
  GArray *extent;    /* one GbExtent, at index 1 */
} GbContents;

#define GB_STORED_NUMBER (-1)
#define GB_STORED_STRING (-2)

typedef struct
{
  guint since; /* the version that added it */
  const char *name;
  guint offset;
  guint size;
  gssize target; /* where in GbContents the array that it indexes is; or one of the two above */
} GbStoredField;

typedef struct
{
  guint since;
  const char *name;
  gssize array;                /* where in GbContents its records are */
  const GbStoredField *fields; /* ends with a NULL name */
} GbStoredTable;

/* One version of the format: those of the tables and fields that are no newer than it. */
typedef struct
{
  const GbStoredTable *tables; /* ends with a NULL name */
  guint version;
} GbFormat;

extern const GbFormat gb_format_newest;

gboolean gb_format_has_field (const GbFormat *self, const char *table_name, const char *field_name);
