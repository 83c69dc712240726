/* gb-column-text.c: a column's values with the names of code made short. */
#include "analysis/columns/gb-column.h"
#include "analysis/schema/gb-names.h"
#include "analysis/trace/gb-blame.h"

char *
gb_column_shorten (const GbColumn *self, const char *text)
{
  if (self->names == GB_NAMES_FUNCTION || self->type == GB_TYPE_STACK)
    return gb_shorten_function (text);
  return self->names == GB_NAMES_LINE ? gb_shorten_line (text) : g_strdup (text);
}

char *
gb_column_format_short (const GbColumn *self, GbTrace *trace, const GbValue *value,
                        const char *unit)
{
  if (!value->absent && value->type == GB_TYPE_TEXT)
    return gb_column_shorten (self, value->text);
  if (!value->absent && value->type == GB_TYPE_STACK && value->n_frames > 0)
    {
      g_auto (GStrv) lines = gb_trace_fold_stack (trace, value->frames, value->n_frames);

      return g_strjoinv (";", lines);
    }
  return gb_value_format (value, gb_trace_get_time_scale (trace), unit);
}
