/* gb-table.h: the tables and columns that users can ask for.
 *
 * Ids are a promise to scripts: add freely, rename none.  Titles and help texts are marked with
 * N_() and must go through _().
 */
#pragma once

#include "base/gb-error.h"

typedef enum
{
  GB_TYPE_TEXT,
  GB_TYPE_LABEL, /* a number that names something (a thread id): text in JSON and SQL */
  GB_TYPE_STACK,
  GB_TYPE_ADDRESS,
  GB_TYPE_COUNT,
  GB_TYPE_BYTES,
  GB_TYPE_TIME, /* an instant or a duration; divide by gb_trace_get_time_scale() */
} GbType;

typedef enum
{
  GB_SHAPE_BLOCKS,    /* the graph is outstanding size */
  GB_SHAPE_EVENTS,    /* the graph is a count for each bin */
  GB_SHAPE_SNAPSHOTS, /* the graph is the size at each snapshot */
  GB_SHAPE_COUNTERS,  /* the graph holds each reading until the next */
} GbShape;

typedef struct
{
  const char *id; /* "stack-counts" */
  const char *title;
  const char *category; /* its heading in the Graph Explorer */
  const char *help;
  const char *hint; /* how to get such data, for a trace that has none */
  GbShape shape;
} GbTable;

typedef struct
{
  const char *id; /* "impacting_size" */
  const char *title;
  const char *help;
  GbType type;
} GbColumn;

/* NULL-terminated. */
const GbTable *const *gb_table_list (void);

/* By id or title, ignoring case and taking _ for -.  The error lists the ids. */
const GbTable *gb_table_find (const char *name, GError **error);

/* The table's columns, NULL-terminated; free the array with g_free(). */
const GbColumn **gb_table_list_columns (const GbTable *self);

/* FALSE for columns that exist only for a group, such as peak. */
gboolean gb_column_can_group (const GbColumn *self);

typedef enum
{
  GB_AGGREGATE_DEFAULT, /* counts and sizes add up; others show a value that all rows share */
  GB_AGGREGATE_SUM,
  GB_AGGREGATE_AVERAGE, /* rounded to the nearest byte or nanosecond */
  GB_AGGREGATE_MIN,
  GB_AGGREGATE_MAX,
  GB_AGGREGATE_UNIQUE,
} GbAggregate;

/* A column as a view shows it.  Written "size", "size:max", "lifetime:avg", "thread:unique";
 * "size:peak" is the column peak. */
typedef struct
{
  const GbColumn *column;
  GbAggregate aggregate;
} GbField;

/* Takes an id, Goldbar's title or WPA's, ignoring case. */
gboolean gb_field_parse (GbField *self, const GbTable *table, const char *text, GError **error);
gboolean gb_column_can_aggregate (const GbColumn *self, GbAggregate aggregate);
char *gb_field_dup_id (const GbField *self);

/* Translated, in WPA's words for @table: "Commit Stack", "Size (Max)". */
char *gb_field_dup_title (const GbField *self, const GbTable *table);
GbType gb_field_get_type (const GbField *self);

/* TRUE if a group's value is the sum of its rows'. */
gboolean gb_field_adds_up (const GbField *self);

/* One cell.  Text and frames belong to whatever returned the value. */
typedef struct
{
  GbType type;
  gboolean absent;
  gint64 number;             /* all types but text and stacks; read an address as unsigned */
  const char *text;          /* text */
  const char *const *frames; /* a stack, in the view's order; a missing stack has no frames */
  guint n_frames;
} GbValue;

/* For scripts: "4096", "1.25", "0x1000", frames joined by ";", and "" for an absent value. */
void gb_value_append_plain (const GbValue *self, gint64 time_scale, GString *out);

/* For people: "4.00 KB", "1,024", "n/a" for a missing stack.  @unit is NULL, or the column's own:
 * "B", "KB", "MB" or "GB" for bytes, "s", "ms", "us" or "ns" for times. */
char *gb_value_format (const GbValue *self, gint64 time_scale, const char *unit);
