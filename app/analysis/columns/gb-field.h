/* gb-field.h: a column with an aggregation, as a view names it. */
#pragma once

#include "analysis/columns/gb-column.h"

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

/* TRUE if a group's value is scaled up where the rows are a sample. */
gboolean gb_field_is_scaled (const GbField *self);

/* The same for one row of @trace.  A sampled block has its own size. */
gboolean gb_field_is_scaled_in_row (const GbField *self, GbTrace *trace);

/* TRUE if a group's value is the sum of its rows'. */
gboolean gb_field_adds_up (const GbField *self);

/* TRUE if a comparison shows it as a difference. */
gboolean gb_field_is_amount (const GbField *self);
