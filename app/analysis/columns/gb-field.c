/* gb-field.c: the aggregations, and the ids and titles of fields. */
#include "analysis/columns/gb-field.h"

#include "analysis/columns/gb-column-internal.h"
#include "analysis/trace/gb-estimates.h"

static const struct
{
  const char *id;
  const char *alias;
  const char *title;
} aggregates[] = {
  [GB_AGGREGATE_SUM] = { "sum", "total", N_ ("Sum") },
  [GB_AGGREGATE_AVERAGE] = { "avg", "average", N_ ("Average") },
  [GB_AGGREGATE_MIN] = { "min", "minimum", N_ ("Min") },
  [GB_AGGREGATE_MAX] = { "max", "maximum", N_ ("Max") },
  [GB_AGGREGATE_UNIQUE] = { "unique", "UniqueCount", N_ ("Unique Count") },
};

gboolean
gb_column_can_aggregate (const GbColumn *self, GbAggregate aggregate)
{
  gboolean is_amount = self->type >= GB_TYPE_COUNT && !gb_column_info (self)->is_name;

  if (aggregate == GB_AGGREGATE_DEFAULT)
    return TRUE;
  if (!gb_column_can_group (self))
    return FALSE;
  if (aggregate == GB_AGGREGATE_MIN || aggregate == GB_AGGREGATE_MAX)
    return is_amount || self->type == GB_TYPE_ADDRESS;
  return is_amount || aggregate == GB_AGGREGATE_UNIQUE;
}

gboolean
gb_field_parse (GbField *self, const GbTable *table, const char *text, GError **error)
{
  g_auto (GStrv) words = g_strsplit (text, ":", 2);
  const GbColumnInfo *info = gb_column_find (table, words[0] ? words[0] : "", error);

  if (info == NULL)
    return FALSE;
  *self = (GbField){ &info->column, GB_AGGREGATE_DEFAULT };
  if (words[1] == NULL)
    return TRUE;

  if (info->role == GB_COLUMN_SIZE && gb_names_match (words[1], "peak"))
    return gb_field_parse (self, table, "peak", error);
  for (guint i = GB_AGGREGATE_SUM; i < G_N_ELEMENTS (aggregates); i++)
    if (gb_names_match (words[1], aggregates[i].id)
        || gb_names_match (words[1], aggregates[i].alias))
      {
        self->aggregate = i;
        return gb_column_can_aggregate (self->column, i)
               || gb_fail (error, GB_ERROR_USAGE, _ ("The column %s has no “%s”"), self->column->id,
                           words[1]);
      }
  return gb_fail (error, GB_ERROR_USAGE,
                  _ ("There is no aggregation “%s”. Use sum, avg, min, max or unique"), words[1]);
}

char *
gb_field_dup_id (const GbField *self)
{
  return g_strjoin (":", self->column->id, aggregates[self->aggregate].id, NULL);
}

char *
gb_field_dup_title (const GbField *self, const GbTable *table)
{
  const char *title = self->column->title;

  for (const char *const *pair = gb_table_info (table)->column_titles; pair && *pair; pair += 2)
    if (g_str_equal (pair[0], self->column->id))
      title = pair[1];
  if (self->aggregate == GB_AGGREGATE_DEFAULT)
    return g_strdup (_ (title));
  return g_strdup_printf ("%s (%s)", _ (title), _ (aggregates[self->aggregate].title));
}

GbType
gb_field_get_type (const GbField *self)
{
  return self->aggregate == GB_AGGREGATE_UNIQUE ? GB_TYPE_COUNT : self->column->type;
}

gboolean
gb_field_adds_up (const GbField *self)
{
  const GbColumnInfo *info = gb_column_info (self->column);

  return info->source == GB_FROM_MEASURE && info->role != GB_COLUMN_PEAK
         && self->aggregate <= GB_AGGREGATE_SUM;
}

gboolean
gb_field_is_scaled (const GbField *self)
{
  return gb_column_info (self->column)->source == GB_FROM_MEASURE
         && self->aggregate <= GB_AGGREGATE_SUM;
}

gboolean
gb_field_is_amount (const GbField *self)
{
  return gb_field_get_type (self) >= GB_TYPE_COUNT
         && (self->aggregate != GB_AGGREGATE_DEFAULT
             || gb_column_info (self->column)->source == GB_FROM_MEASURE);
}

gboolean
gb_field_is_scaled_in_row (const GbField *self, GbTrace *trace)
{
  return gb_field_is_scaled (self)
         && (gb_column_info (self->column)->role != GB_COLUMN_SIZE
             || !gb_trace_has_sampled_blocks (trace));
}
